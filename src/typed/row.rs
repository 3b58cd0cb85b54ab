//! Structs as Fory rows.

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

/// A struct that is written and read as a Fory row, with a layout fixed at compile time. Derive it.
///
/// Its bytes, schema and hash are those that Fory's Go and Java infer for the same struct.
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
/// | Rust type | Stored as | Getter |
/// |---|---|---|
/// | `bool`, `i8` to `i64`, `f32`, `f64`; `isize` | the same; `i64` | the value |
/// | [`Date`](crate::Date), [`Timestamp`](crate::Timestamp), [`TimestampTz`](crate::TimestampTz), [`Duration`](crate::Duration), or their kin in `std::time` and jiff | date, timestamp, duration | our type |
/// | `String`, `&str`, `Box<str>`, `Arc<str>`, `Cow<str>` | text | `&str` |
/// | `char` | a text of one character | `Result<char>`, an error for any other text |
/// | `Vec<u8>`, `&[u8]`, `Box<[u8]>`, `Cow<[u8]>`, `Bytes` | `list<i8>` | `Result<ListView<i8>>`, which has [`as_bytes`](crate::ListView::as_bytes) |
/// | `Vec<T>`; `BTreeSet<T>`, `HashSet<T>` with `T: Ord` | list; a set in order | `Result<ListView<_>>` |
/// | `[T; N]` | list | `Result<`[`ArrayView`](super::ArrayView)`<_, N>>`, an error for another length |
/// | `BTreeMap<K, V>`, `HashMap<K, V>` with `K: Ord` | map, in order of key | `Result<MapView<_, _>>` |
/// | a struct `S` that derives `Row` | struct | `Result<SRowView>` |
/// | `NonZero<_>`; `IpAddr`, `Ipv4Addr`, `Ipv6Addr`, `Uuid`; chrono's `NaiveDate`, `NaiveDateTime`, `DateTime<Utc>`, `TimeDelta` | the integer; `binary` of 4 or 16 bytes; date, timestamp, duration | a `Result` of the value |
/// | a type that derives [`Stored`](crate::Stored) or has a [conversion](super::Convert) | see there | |
/// | `Box<T>`, `Arc<T>` | as `T` is. Decoding gives each `Arc` a value of its own. | that of `T` |
/// | `Option<T>` | `T` or NULL | that of `T`, in an `Option` |
///
/// A map key is a bool, an integer, a date, a `char`, a text, or a struct of those. Times finer
/// than a microsecond are cut as Go cuts them. The schema marks all but bools, integers and floats
/// as nullable, as Go does, but NULL in a field that is no `Option` is an error that names it.
///
/// Fields are sorted by the lowerCamel form of their name, and a capital letter in a name is stored
/// as `_` and its lower case.
///
/// # Attributes
///
/// They go in `#[row(..)]`. Those that [`Tuple`](crate::Tuple) has too apply to both derives in
/// `#[tupleview(..)]`.
///
/// | Attribute | On | Effect |
/// |---|---|---|
/// | `skip` | field | Not stored. It is decoded as `Default::default()`. |
/// | `rename = "i_d"` | field | The name in the schema, exactly. Go calls its `ID` so. |
/// | `alias = "old"` | field | An earlier name, for a [reader](super::Reader). It may repeat. |
/// | `default`, `default = "path"` | field | For a reader, the value where the field is not stored: `Default::default()`, or `path()`. |
/// | `with = "Marker"` | field | Stored by a [conversion](super::Convert). The getter gives a `Result` of the value. |
/// | `null_as_empty` | either | A NULL text, list or map, at any depth above the next struct, reads as an empty one. Go writes a nil slice as NULL. |
/// | `binary` | either | Bytes are stored as `binary` and read as `&[u8]`, as by Python and the `fory` crate. A `[u8; N]` needs it. |
/// | `declaration_order` | struct | Fields are not sorted, as in the `fory` crate. |
/// | `crate = "path"` | struct | Where this library is, if not at `::tupleview`. |
///
/// # The view
///
/// `UserProfileRowView<'a>` is `Copy`, `Send`, `Sync` and `Debug`. It has a getter for each stored
/// field, with that field's name and visibility. It also has `decode`, `verify` and `as_bytes`,
/// unless a field takes the name. From a [reader](super::Reader), those bytes are in the writer's
/// layout. It can be read from a struct field of a run-time view too.
#[diagnostic::on_unimplemented(
    message = "`{Self}` needs `#[derive(Row)]`, over fields that a row can store"
)]
pub trait Row: Record<RowFormat> {
    /// Fory's [hash](crate::fory::schema_hash) of [`row_schema`](Self::row_schema).
    const ROW_HASH: i64 = hash_nodes(HASH_SEED, Self::LAYOUTS.row.nodes());

    /// The schema that Go and Java infer for this struct, built anew on each call.
    ///
    /// # Panics
    /// If the type, with all that is nested in it, passes the [`limits`](crate::limits) of a schema.
    fn row_schema() -> Schema {
        inferred_schema(&Self::LAYOUTS.row)
    }

    /// Appends the row to `buffer`, allocating only to grow it, to sort a `HashMap` or `HashSet`,
    /// or where a conversion does, as that of `IpAddr`.
    ///
    /// # Errors
    /// A time does not fit its stored type, or the row passes 2 GiB. `buffer` is then unchanged.
    #[inline]
    fn write_row(&self, buffer: &mut Vec<u8>) -> Result<()> {
        append(self, &Self::LAYOUTS.row, buffer)
    }

    /// The row in a new buffer.
    ///
    /// # Errors
    /// Those of [`write_row`](Self::write_row).
    fn to_row(&self) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        self.write_row(&mut buffer).map(|()| buffer)
    }

    /// Validates a row as [`RowView::new`](crate::View::new) does, and gives the derived view.
    ///
    /// # Errors
    /// The first fault, with its field and byte offset.
    #[inline(always)]
    fn view_row(bytes: &[u8]) -> Result<RowViewOf<'_, Self>> {
        Fields::open(Fixed::outermost(), bytes).map(Wrapper::wrap)
    }

    /// The derived view of bytes that are known to be valid, in O(1), as
    /// [`RowView::new_unchecked`](crate::View::new_unchecked) gives. A debug build still checks them.
    ///
    /// # Safety
    /// [`view_row`](Self::view_row) would accept `bytes`, as it does those that
    /// [`write_row`](Self::write_row) gave for this derived type.
    #[allow(unsafe_code)]
    #[inline(always)]
    unsafe fn view_row_unchecked(bytes: &[u8]) -> RowViewOf<'_, Self> {
        // SAFETY: the caller makes the same promise.
        Wrapper::wrap(unsafe { Fields::open_unchecked(Fixed::outermost(), bytes) })
    }

    /// Validates and decodes a row at all levels, in linear time. Borrowed fields point into `bytes`.
    ///
    /// # Errors
    /// The first fault, with its field path and byte offset, or a value that its Rust type cannot hold.
    fn from_row<'a>(bytes: &'a [u8]) -> Result<Self>
    where
        Self: FromRow<'a>,
    {
        Self::view_row(bytes)?.into_inner().decode()
    }

    /// The row of this type for a view of any version of it, as from a
    /// [`RowReader`](super::RowReader), whose own bytes are in the writer's layout.
    ///
    /// # Errors
    /// Those of [`from_row`](Self::from_row) and [`write_row`](Self::write_row).
    fn row_from_view<'a, P: Placement + 'a>(
        view: impl Wrapper<Inner = Fields<'a, Self, RowFormat, P>>,
    ) -> Result<Vec<u8>>
    where
        Self: FromRow<'a>,
    {
        view.into_inner().decode()?.to_row()
    }

    /// As [`write_row`](Self::write_row), behind [`ROW_HASH`](Self::ROW_HASH): Fory's `encode`.
    ///
    /// # Errors
    /// Those of [`write_row`](Self::write_row).
    fn write_framed(&self, buffer: &mut Vec<u8>) -> Result<()> {
        write_frame(Self::ROW_HASH, buffer, |buffer| self.write_row(buffer))
    }

    /// The framed message in a new buffer.
    ///
    /// # Errors
    /// Those of [`write_row`](Self::write_row).
    fn to_framed(&self) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        self.write_framed(&mut buffer).map(|()| buffer)
    }

    /// Checks a framed message's hash, and [views](Self::view_row) the row behind it.
    ///
    /// # Errors
    /// [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) for another hash, or the row's first
    /// fault, whose offset counts from the row.
    #[inline]
    fn view_framed(message: &[u8]) -> Result<RowViewOf<'_, Self>> {
        Self::view_row(open_frame(Self::ROW_HASH, message)?)
    }

    /// Checks a framed message's hash, and [decodes](Self::from_row) the row: Fory's `decode`.
    ///
    /// # Errors
    /// Those of [`view_framed`](Self::view_framed) and [`from_row`](Self::from_row).
    fn from_framed<'a>(message: &'a [u8]) -> Result<Self>
    where
        Self: FromRow<'a>,
    {
        Self::from_row(open_frame(Self::ROW_HASH, message)?)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Record<RowFormat>> Row for T {}

/// A [`Row`] that can be decoded from bytes that live for `'a`, as a bound for generic code.
///
/// The derive gives it to a struct whose skipped fields have a `Default`. One that borrows nothing
/// is `for<'a> FromRow<'a>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be decoded",
    note = "it needs the derive, and its skipped fields need `Default`"
)]
pub trait FromRow<'a>: Row + DecodeRecord<'a, RowFormat> {}

#[diagnostic::do_not_recommend]
impl<'a, T: DecodeRecord<'a, RowFormat>> FromRow<'a> for T {}

/// The derived view of a `T`, such as `UserRowView<'a>`, for generic code.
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
