//! The `Row` trait, which stores a struct as a Fory row.

use alloc::vec::Vec;

use super::encode::append;
use super::placement::{Fixed, Placement};
use super::record::{DecodeRecord, Fields, Record};
use super::wrapper::Wrapper;
use crate::error::Result;
use crate::format::RowFormat;
use crate::format::fory::{LIST_ID, MAP_ID, STRUCT_ID, type_id};
use crate::fory::frame::{open_frame, write_frame};
use crate::fory::hash::{HASH_SEED, hash_step};
use crate::layout::{Layout, Node, Shape};
use crate::schema::{DataType, Field, FieldType, Schema};

/// A struct that is written and read as a Fory row, with a layout fixed at compile time. Implement
/// it with `#[derive(Row)]`.
///
/// The bytes, the schema and the schema hash match what Fory's Go and Java libraries produce for
/// the same struct.
///
/// ```
/// use tupleview::Row;
///
/// #[derive(Row, Debug, PartialEq)]
/// struct UserProfile { id: i64, username: String, email: Option<String>, scores: Vec<i32> }
///
/// let profile = UserProfile { id: 12345, username: "alice".into(), email: None, scores: vec![95, 87] };
/// let bytes = profile.to_row()?;
///
/// let view = UserProfile::view_row(&bytes)?; // validated once
/// assert_eq!(view.username(), "alice"); // cannot fail
/// assert_eq!(view.scores()?.get(1)?, 87); // a nested level is checked when it is opened
/// assert_eq!(UserProfile::from_row(&bytes)?, profile);
/// assert_eq!(UserProfile::row_schema().to_string(), "email:text?, id:i64, scores:list<i32>?, username:text?");
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// # Fields
///
/// | Rust type | Stored as | The getter returns |
/// |---|---|---|
/// | `bool`, `i8` to `i64`, `f32`, `f64` | the same type | the value |
/// | `isize` | `i64` | the value |
/// | [`Date`](crate::Date), [`Timestamp`](crate::Timestamp), [`TimestampTz`](crate::TimestampTz), [`Duration`](crate::Duration), or their counterparts in `std::time` and jiff | date, timestamp, duration | this crate's type |
/// | `String`, `&str`, `Box<str>`, `Arc<str>`, `Cow<str>` | text | `&str` |
/// | `char` | a text of one character | `Result<char>`, which is an error if the text is not one character |
/// | `Vec<u8>`, `&[u8]`, `Box<[u8]>`, `Cow<[u8]>`, `Bytes` | `list<i8>` | `Result<ListView<i8>>`, which has [`as_bytes`](crate::ListView::as_bytes) |
/// | `Vec<T>` | list | `Result<ListView<_>>` |
/// | `BTreeSet<T>`, `HashSet<T>` with `T: Ord` | a sorted list | `Result<ListView<_>>` |
/// | `[T; N]` | list | `Result<`[`ArrayView`](super::ArrayView)`<_, N>>`, which is an error if the list does not have `N` items |
/// | `BTreeMap<K, V>`, `HashMap<K, V>` with `K: Ord` | map, sorted by key | `Result<MapView<_, _>>` |
/// | a struct `S` that derives `Row` | struct | `Result<SRowView>` |
/// | `NonZero<_>` | the integer | a `Result` of the value |
/// | `IpAddr`, `Ipv4Addr`, `Ipv6Addr`, `Uuid` | `binary` of 4 or 16 bytes | a `Result` of the value |
/// | chrono's `NaiveDate`, `NaiveDateTime`, `DateTime<Utc>`, `TimeDelta` | date, timestamp, duration | a `Result` of the value |
/// | a type that derives [`Stored`](crate::Stored) or has a [conversion](super::Convert) | see those two pages | see those two pages |
/// | `Box<T>`, `Arc<T>` | the same as `T`. Decoded `Arc`s never share a value. | the same as for `T` |
/// | `Option<T>` | `T` or NULL | the same as for `T`, with the value in an `Option` |
///
/// A map key must be a bool, an integer, a date, a `char`, a text, or a struct of those types. A
/// time loses any digits finer than a microsecond, in the same way as in Go.
///
/// As in Go, the schema marks every field as nullable except bools, integers and floats. Even so, a
/// NULL in a field that is not an `Option` is an error, which names the field.
///
/// Fields are stored sorted by the lowerCamelCase form of their names. In the schema, each capital
/// letter inside a name becomes `_` followed by the letter in lower case.
///
/// # Attributes
///
/// Write attributes in `#[row(..)]`. An attribute that [`Tuple`](crate::Tuple) also has can go in
/// `#[tupleview(..)]` instead, where it applies to both derives.
///
/// | Attribute | On | Effect |
/// |---|---|---|
/// | `skip` | field | The field is not stored. Decoding sets it to `Default::default()`. |
/// | `rename = "i_d"` | field | Sets the field's name in the schema, exactly as written. For example, Go stores a field `ID` as `i_d`. |
/// | `alias = "old"` | field | Gives an earlier name of the field, which a [reader](super::Reader) also looks for. A field can have several aliases. |
/// | `default`, `default = "path"` | field | Gives the value that a reader uses if the bytes do not store the field: `Default::default()`, or `path()`. |
/// | `with = "Marker"` | field | Stores the field through a [conversion](super::Convert). The getter returns a `Result` of the value. |
/// | `null_as_empty` | field or struct | Reads a NULL text, list or map as an empty one, which helps because Go writes a nil slice as NULL. It applies inside nested lists and maps, but not inside a nested struct. |
/// | `binary` | field or struct | Stores bytes as `binary` and reads them as `&[u8]`, to match Python and the `fory` crate. A `[u8; N]` field needs this attribute. |
/// | `declaration_order` | struct | Stores the fields in declaration order, as the `fory` crate does, instead of sorting them. |
/// | `crate = "path"` | struct | Gives the path of this library, if it is not `::tupleview`. |
///
/// # The view
///
/// The derive generates a view type, `UserProfileRowView<'a>` in the example, which is `Copy`,
/// `Send`, `Sync` and `Debug`. It has a getter for each stored field, with that field's name and
/// visibility. It also has the methods `decode`, `verify` and `as_bytes`, each of which is left out
/// if a stored field has the same name.
///
/// If the view comes from a [reader](super::Reader), `as_bytes` returns bytes in the writer's
/// layout. You can also read a struct field of a run-time view as a derived view.
#[diagnostic::on_unimplemented(
    message = "`{Self}` needs `#[derive(Row)]`, over fields that a row can store"
)]
pub trait Row: Record<RowFormat> {
    /// Fory's [schema hash](crate::fory::schema_hash) of the schema that
    /// [`row_schema`](Self::row_schema) returns.
    const ROW_HASH: i64 = hash_nodes(HASH_SEED, Self::LAYOUTS.row.nodes());

    /// Returns the schema that Go and Java infer for this struct. Each call builds it again.
    ///
    /// # Panics
    /// Panics if the struct, including the types nested in it, exceeds the
    /// [`limits`](crate::limits) of a schema.
    fn row_schema() -> Schema {
        inferred_schema(&Self::LAYOUTS.row)
    }

    /// Appends this value to `buffer` as a row.
    ///
    /// It allocates only to grow `buffer`, to sort a `HashMap` or `HashSet`, or in a conversion
    /// that allocates, such as the one for `IpAddr`.
    ///
    /// # Errors
    /// Fails if a time does not fit its stored type, if a conversion fails, or if the row exceeds 2
    /// GiB. `buffer` is then unchanged.
    #[inline]
    fn write_row(&self, buffer: &mut Vec<u8>) -> Result<()> {
        append(self, &Self::LAYOUTS.row, buffer)
    }

    /// Writes this value as a row in a new buffer.
    ///
    /// # Errors
    /// Fails if a time does not fit its stored type, if a conversion fails, or if the row exceeds 2
    /// GiB.
    fn to_row(&self) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        self.write_row(&mut buffer).map(|()| buffer)
    }

    /// Validates a row as [`RowView::new`](crate::View::new) does, and returns the derived view.
    ///
    /// # Errors
    /// Fails if `bytes` is not a valid row of this struct. The error gives the field and byte
    /// offset of the first fault.
    #[inline(always)]
    fn view_row(bytes: &[u8]) -> Result<RowViewOf<'_, Self>> {
        Fields::open(Fixed::outermost(), bytes).map(Wrapper::wrap)
    }

    /// Returns the derived view of bytes that are known to be valid, in O(1). Like
    /// [`RowView::new_unchecked`](crate::View::new_unchecked), it skips validation, except in a
    /// debug build.
    ///
    /// # Safety
    /// `bytes` must be a row that [`view_row`](Self::view_row) would accept. The bytes that
    /// [`write_row`](Self::write_row) wrote for this derived type always are.
    #[allow(unsafe_code)]
    #[inline(always)]
    unsafe fn view_row_unchecked(bytes: &[u8]) -> RowViewOf<'_, Self> {
        // SAFETY: the caller makes the same promise.
        Wrapper::wrap(unsafe { Fields::open_unchecked(Fixed::outermost(), bytes) })
    }

    /// Validates a row and decodes it into the struct, nested values included, in linear time.
    /// Borrowed fields point into `bytes`.
    ///
    /// # Errors
    /// Fails if the row or a value nested in it is not valid, in which case the error gives the
    /// field path and byte offset of the first fault. Also fails if a stored value does not fit the
    /// Rust type of its field.
    fn from_row<'a>(bytes: &'a [u8]) -> Result<Self>
    where
        Self: FromRow<'a>,
    {
        Self::view_row(bytes)?.into_inner().decode()
    }

    /// Writes the values of `view` as a new row in this struct's own layout.
    ///
    /// Use it to upgrade a row that another version of the struct wrote: the bytes behind a view
    /// from a [`RowReader`](super::RowReader) are still in the writer's layout.
    ///
    /// # Errors
    /// Fails if the view cannot be decoded, because a nested value is not valid or a value does not
    /// fit its Rust type. Also fails if [`write_row`](Self::write_row) cannot write the decoded
    /// struct.
    fn row_from_view<'a, P: Placement + 'a>(
        view: impl Wrapper<Inner = Fields<'a, Self, RowFormat, P>>,
    ) -> Result<Vec<u8>>
    where
        Self: FromRow<'a>,
    {
        view.into_inner().decode()?.to_row()
    }

    /// Appends a framed message to `buffer`: [`ROW_HASH`](Self::ROW_HASH), followed by the row that
    /// [`write_row`](Self::write_row) writes. This is what Fory's `encode` produces.
    ///
    /// # Errors
    /// Fails if a time does not fit its stored type, if a conversion fails, or if the row exceeds 2
    /// GiB.
    fn write_framed(&self, buffer: &mut Vec<u8>) -> Result<()> {
        write_frame(Self::ROW_HASH, buffer, |buffer| self.write_row(buffer))
    }

    /// Writes this value as a [framed](Self::write_framed) message in a new buffer.
    ///
    /// # Errors
    /// Fails if a time does not fit its stored type, if a conversion fails, or if the row exceeds 2
    /// GiB.
    fn to_framed(&self) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        self.write_framed(&mut buffer).map(|()| buffer)
    }

    /// Checks that `message` starts with this struct's schema hash, then validates the row that
    /// follows and returns its [view](Self::view_row).
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) if the message has another
    /// hash. Also fails if `message` is too short to hold a hash, or if the row is not valid. The
    /// offset of a fault in the row counts from the end of the hash.
    #[inline]
    fn view_framed(message: &[u8]) -> Result<RowViewOf<'_, Self>> {
        Self::view_row(open_frame(Self::ROW_HASH, message)?)
    }

    /// Checks that `message` starts with this struct's schema hash, and [decodes](Self::from_row)
    /// the row that follows. This corresponds to Fory's `decode`.
    ///
    /// # Errors
    /// Fails if the hash is missing or belongs to another schema, if the row or a value nested in
    /// it is not valid, or if a stored value does not fit the Rust type of its field.
    fn from_framed<'a>(message: &'a [u8]) -> Result<Self>
    where
        Self: FromRow<'a>,
    {
        Self::from_row(open_frame(Self::ROW_HASH, message)?)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Record<RowFormat>> Row for T {}

/// A [`Row`] that can be decoded from bytes that live for `'a`. Use it as a bound in generic code.
///
/// The derive implements this trait if every skipped field of the struct implements `Default`. A
/// struct that borrows nothing satisfies `for<'a> FromRow<'a>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be decoded",
    note = "it needs the derive, and its skipped fields need `Default`"
)]
pub trait FromRow<'a>: Row + DecodeRecord<'a, RowFormat> {}

#[diagnostic::do_not_recommend]
impl<'a, T: DecodeRecord<'a, RowFormat>> FromRow<'a> for T {}

/// Names the derived view of a `T` in generic code. For a struct `User`, it is `UserRowView<'a>`.
pub type RowViewOf<'a, T> = <T as Record<RowFormat>>::View<'a, Fixed<RowFormat>>;

const fn hash_nodes(mut hash: i64, mut nodes: &[Node]) -> i64 {
    while let [node, rest @ ..] = nodes {
        let (id, children): (u8, &[Node]) = match &node.shape {
            Shape::Scalar(scalar) => (type_id(scalar).expect("a Row holds only Fory's types"), &[]),
            Shape::List(item) => (LIST_ID, core::slice::from_ref(item.held())),
            Shape::Map(entry) => (MAP_ID, entry.held()),
            Shape::Struct(layout) => (STRUCT_ID, layout.held().nodes()),
        };
        (hash, nodes) = (hash_nodes(hash_step(hash, id), children), rest);
    }
    hash
}

fn inferred_schema(layout: &Layout) -> Schema {
    Schema::new(layout.nodes().iter().map(|node| Field::new(&*node.name, inferred_type(node))))
        .expect("a derived type has distinct names and lies within the limits")
}

fn inferred_type(node: &Node) -> FieldType {
    use DataType::{Bool, F32, F64, I8, I16, I32, I64};
    let data_type = match &node.shape {
        Shape::Scalar(DataType::TimestampTz) => DataType::Timestamp,
        Shape::Scalar(scalar) => scalar.clone(),
        Shape::List(item) => DataType::list(inferred_type(item)),
        Shape::Map(entry) => {
            let [key, value] = entry.each_ref().map(|half| inferred_type(half).data_type().clone());
            DataType::map(key, value.nullable())
        }
        Shape::Struct(layout) => DataType::Struct(inferred_schema(layout)),
    };
    let is_primitive = matches!(data_type, Bool | I8 | I16 | I32 | I64 | F32 | F64);
    FieldType::new(data_type, node.nullable || !is_primitive)
}
