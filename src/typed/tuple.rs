//! The `Tuple` trait, which stores a struct as a tuple.

use alloc::vec::Vec;

use super::encode::append;
use super::fingerprint::fingerprint;
use super::placement::{Fixed, Placement};
use super::record::{DecodeRecord, Fields, MatchedViewOf, Record, typed};
use super::wrapper::Wrapper;
use crate::error::Result;
use crate::format::TupleFormat;
use crate::fory::frame::write_frame;
use crate::layout::descriptor::open_stamp;
use crate::schema::Schema;
use crate::tuple::{TupleDesc, TupleView};

/// A struct that is written and read as a tuple, with a layout fixed at compile time. Implement it
/// with `#[derive(Tuple)]`.
///
/// The bytes follow the descriptor that [`desc`](Self::desc) returns: they use the contract
/// dialect, the fields are in declaration order, and only `Option` fields are nullable. To read
/// tuples of another layout into the struct, use a [`TupleReader`](super::TupleReader).
///
/// ```
/// use tupleview::Tuple;
///
/// #[derive(Tuple, Debug, PartialEq)]
/// struct Visit<'a> { page: &'a str, hits: u32, referrer: Option<&'a str> }
///
/// let visit = Visit { page: "/docs", hits: 3, referrer: None };
/// let bytes = visit.to_tuple()?;
///
/// let view = Visit::view_tuple(&bytes)?; // validated once
/// assert_eq!((view.page(), view.hits(), view.referrer()), ("/docs", 3, None));
/// assert_eq!(Visit::from_tuple(&bytes)?, visit); // its text points into `bytes`
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// # Fields
///
/// A field can have any type that a [`Row`](crate::Row#fields) supports, and a map key can be any
/// of the field types except an `Option`. A tuple also supports these types:
///
/// | Rust type | Stored as | The getter returns |
/// |---|---|---|
/// | `u8` to `u128`, `i128` | the same type | the value |
/// | `usize` | `u64` | the value |
/// | [`Time`](crate::Time), jiff's `civil::Time` | `time` | `Time` |
/// | chrono's `NaiveTime` | `time` | `Result<NaiveTime>` |
/// | [`Decimal`](crate::Decimal) | `decimal(p,s)`, as the `decimal` attribute says | `Decimal` |
/// | `rust_decimal::Decimal` | `decimal(p,s)`, as the `decimal` attribute says | `Result<rust_decimal::Decimal>` |
/// | [`TimestampNs`](crate::TimestampNs), [`TimestampTzNs`](crate::TimestampTzNs), [`DurationNs`](crate::DurationNs) | `timestamp_ns`, `timestamptz_ns`, `duration_ns` | the value |
/// | `SystemTime`, jiff's `Timestamp` and `civil::DateTime` | a timestamp. The field must choose the unit with `micros` or `nanos`. | this crate's timestamp type for that unit |
/// | chrono's `DateTime<Utc>` and `NaiveDateTime` | a timestamp. The field must choose the unit with `micros` or `nanos`. | a `Result` of the chrono type |
/// | `Vec<u8>`, `&[u8]` and the other byte types | `binary` | `&[u8]` |
/// | `[u8; N]` | `binary(N)` | `&[u8]` |
/// | `Uuid`, `Ipv4Addr`, `Ipv6Addr` | `binary(16)`, `binary(4)`, `binary(16)` | a `Result` of the value |
///
/// # Attributes
///
/// Write attributes in `#[tuple(..)]`. To apply one to the `Row` derive as well, write it in
/// `#[tupleview(..)]`, which accepts all of them except `decimal`, `uuid`, `length`, `micros` and
/// `nanos`.
///
/// | Attribute | On | Effect |
/// |---|---|---|
/// | `skip` | field | The field is not stored. Decoding sets it to `Default::default()`. |
/// | `rename = "e-mail"` | field | Sets the field's name in the schema. |
/// | `alias = "old"` | field | Gives an earlier name of the field, which a [reader](super::Reader) also looks for. A field can have several aliases. |
/// | `default`, `default = "path"` | field | Gives the value that a reader uses if the bytes do not store the field: `Default::default()`, or `path()`. |
/// | `with = "Marker"` | field | Stores the field through a [conversion](super::Convert). The getter returns a `Result` of the value. |
/// | `decimal(12, 2)` | field | Sets the precision and scale of the decimals in the field. |
/// | `nanos` | field | Stores the field's timestamps in nanoseconds, so they keep every digit but must lie in the years 1677 to 2262. A duration of `std::time`, jiff or chrono is stored as `duration_ns`. |
/// | `micros` | field | Stores the field's times in microseconds, and drops any finer digits. Without a unit, writing a duration or a time of day that has finer digits fails. |
/// | `uuid` | field | Stores a `Uuid` or a `[u8; 16]`, or an `Option` of either, as `uuid`. |
/// | `length = 512` | field | Stores a list, or an `Option` of a list, as `list<T,512>`. A list with any other number of items is an error. |
/// | `crate = "path"` | struct | Gives the path of this library, if it is not `::tupleview`. |
///
/// The derived view, `VisitTupleView` in the example, works like [the view of a
/// `Row`](crate::Row#the-view). It also has an `as_view` method, which returns a [`TupleView`] of
/// the same bytes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` needs `#[derive(Tuple)]`, over fields that a tuple can store"
)]
pub trait Tuple: Record<TupleFormat> {
    /// Returns the descriptor of this struct, for use with handles, keys, [`Rows`](crate::Rows),
    /// files and an [`Evolution`](crate::Evolution). The first call builds the descriptor, which
    /// then lives until the process ends.
    ///
    /// # Panics
    /// Panics if the struct, including the types nested in it, exceeds the
    /// [`limits`](crate::limits) of a schema.
    #[inline]
    fn desc() -> &'static TupleDesc {
        Self::LAYOUTS.desc().expect("a derived type lies within the limits")
    }

    /// Returns the schema of this struct's [descriptor](Self::desc).
    ///
    /// # Panics
    /// Panics if the struct, including the types nested in it, exceeds the
    /// [`limits`](crate::limits) of a schema.
    fn tuple_schema() -> Schema {
        Self::desc().schema().clone()
    }

    /// Appends this value to `buffer` as a tuple.
    ///
    /// It allocates only to grow `buffer`, to sort a `HashMap` or `HashSet`, or in a conversion
    /// that allocates, such as the one for `IpAddr`.
    ///
    /// # Errors
    /// Fails if a value does not fit its stored type (a time, a decimal, or a list with a fixed
    /// `length`), if a conversion fails, or if the tuple is too large for its 32-bit offsets.
    /// `buffer` is then unchanged.
    #[inline]
    fn write_tuple(&self, buffer: &mut Vec<u8>) -> Result<()> {
        append(self, &Self::LAYOUTS.tuple, buffer)
    }

    /// Writes this value as a tuple in a new buffer.
    ///
    /// # Errors
    /// Fails if a value does not fit its stored type, if a conversion fails, or if the tuple is too
    /// large for its 32-bit offsets.
    fn to_tuple(&self) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        self.write_tuple(&mut buffer).map(|()| buffer)
    }

    /// Validates a tuple as [`TupleView::new`](crate::View::new) does, and returns the derived
    /// view.
    ///
    /// # Errors
    /// Fails if `bytes` is not a valid tuple of this struct. The error gives the field and byte
    /// offset of the first fault.
    #[inline(always)]
    fn view_tuple(bytes: &[u8]) -> Result<TupleViewOf<'_, Self>> {
        Fields::open(Fixed::outermost(), bytes).map(Wrapper::wrap)
    }

    /// Converts a run-time view that has this struct's schema into the derived view. It takes O(1),
    /// and does not validate the bytes again. The derived view's `as_view` method converts back.
    ///
    /// ```
    /// use tupleview::Tuple;
    ///
    /// #[derive(Tuple)]
    /// struct Score { city: String, points: i64 }
    ///
    /// let bytes = Score { city: "Oslo".into(), points: 3 }.to_tuple()?;
    /// let row = Score::view_tuple(&bytes)?.as_view();
    /// assert_eq!(row.try_get::<&str>("city")?, "Oslo");
    /// assert_eq!(Score::view_of(row)?.points(), 3);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) if the fields of `view` are
    /// not the fields of this struct.
    #[inline]
    fn view_of(view: TupleView<'_>) -> Result<MatchedViewOf<'_, Self>> {
        Self::LAYOUTS.desc()?.check_shown_by(view.layout())?;
        Ok(typed::<Self, _>(view))
    }

    /// Returns the derived view of bytes that are known to be valid, in O(1). Like
    /// [`TupleView::new_unchecked`](crate::View::new_unchecked), it skips validation, except in a
    /// debug build.
    ///
    /// # Safety
    /// `bytes` must be a tuple that [`view_tuple`](Self::view_tuple) would accept. The bytes that
    /// [`write_tuple`](Self::write_tuple) wrote for this derived type always are.
    #[allow(unsafe_code)]
    #[inline(always)]
    unsafe fn view_tuple_unchecked(bytes: &[u8]) -> TupleViewOf<'_, Self> {
        // SAFETY: the caller makes the same promise.
        Wrapper::wrap(unsafe { Fields::open_unchecked(Fixed::outermost(), bytes) })
    }

    /// Validates a tuple and decodes it into the struct, nested values included, in linear time.
    /// Borrowed fields point into `bytes`.
    ///
    /// # Errors
    /// Fails if the tuple or a value nested in it is not valid, in which case the error gives the
    /// field path and byte offset of the first fault. Also fails if a stored value does not fit the
    /// Rust type of its field.
    fn from_tuple<'a>(bytes: &'a [u8]) -> Result<Self>
    where
        Self: FromTuple<'a>,
    {
        Self::view_tuple(bytes)?.into_inner().decode()
    }

    /// Writes the values of `view` as a new tuple in this struct's own layout.
    ///
    /// Use it to upgrade a tuple that another version of the struct wrote: the bytes behind a view
    /// from a [`TupleReader`](super::TupleReader) are still in the writer's layout.
    ///
    /// # Errors
    /// Fails if the view cannot be decoded, because a nested value is not valid or a value does not
    /// fit its Rust type. Also fails if [`write_tuple`](Self::write_tuple) cannot write the decoded
    /// struct.
    fn tuple_from_view<'a, P: Placement + 'a>(
        view: impl Wrapper<Inner = Fields<'a, Self, TupleFormat, P>>,
    ) -> Result<Vec<u8>>
    where
        Self: FromTuple<'a>,
    {
        view.into_inner().decode()?.to_tuple()
    }

    /// Returns the [fingerprint](crate::TupleDesc::fingerprint) of this struct's descriptor, which
    /// is computed at compile time.
    ///
    /// The fingerprint does not reveal a change of meaning that leaves the schema the same, such as
    /// renumbering the discriminants of an enum.
    #[inline(always)]
    fn tuple_fingerprint() -> u64 {
        const { fingerprint(&Self::LAYOUTS.tuple) }
    }

    /// Appends a stamped tuple to `buffer`: this struct's [fingerprint](Self::tuple_fingerprint),
    /// followed by the tuple that [`write_tuple`](Self::write_tuple) writes.
    ///
    /// Stamp every tuple that another version of the program may read. A tuple without a stamp can
    /// pass validation under another schema, and then yields wrong values.
    ///
    /// # Errors
    /// Fails if a value does not fit its stored type, if a conversion fails, or if the tuple is too
    /// large for its 32-bit offsets.
    #[inline]
    fn write_stamped(&self, buffer: &mut Vec<u8>) -> Result<()> {
        write_frame(Self::tuple_fingerprint() as i64, buffer, |buffer| self.write_tuple(buffer))
    }

    /// Writes this value as a [stamped](Self::write_stamped) tuple in a new buffer.
    ///
    /// # Errors
    /// Fails if a value does not fit its stored type, if a conversion fails, or if the tuple is too
    /// large for its 32-bit offsets.
    fn to_stamped(&self) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        self.write_stamped(&mut buffer).map(|()| buffer)
    }

    /// Checks that `message` starts with this struct's fingerprint, which takes one comparison,
    /// then validates the tuple that follows and returns its [view](Self::view_tuple). To accept
    /// tuples from other versions of the struct too, use [`Versions`](super::Versions).
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) if the stamp is another
    /// fingerprint. Also fails if `message` is too short to hold a stamp, or if the tuple is not
    /// valid. The offset of a fault in the tuple counts from the end of the stamp.
    #[inline(always)]
    fn view_stamped(message: &[u8]) -> Result<TupleViewOf<'_, Self>> {
        Self::view_tuple(open_stamp(Self::tuple_fingerprint(), message)?)
    }

    /// Checks that `message` starts with this struct's fingerprint, and [decodes](Self::from_tuple)
    /// the tuple that follows.
    ///
    /// # Errors
    /// Fails if the stamp is missing or is another fingerprint, if the tuple or a value nested in
    /// it is not valid, or if a stored value does not fit the Rust type of its field.
    fn from_stamped<'a>(message: &'a [u8]) -> Result<Self>
    where
        Self: FromTuple<'a>,
    {
        Self::from_tuple(open_stamp(Self::tuple_fingerprint(), message)?)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Record<TupleFormat>> Tuple for T {}

/// A [`Tuple`] that can be decoded from bytes that live for `'a`. Use it as a bound in generic
/// code.
///
/// The derive implements this trait if every skipped field of the struct implements `Default`. A
/// struct that borrows nothing satisfies `for<'a> FromTuple<'a>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be decoded",
    note = "it needs the derive, and its skipped fields need `Default`"
)]
pub trait FromTuple<'a>: Tuple + DecodeRecord<'a, TupleFormat> {}

#[diagnostic::do_not_recommend]
impl<'a, T: DecodeRecord<'a, TupleFormat>> FromTuple<'a> for T {}

/// Names the derived view of a `T` in generic code. For a struct `User`, it is `UserTupleView<'a>`.
pub type TupleViewOf<'a, T> = <T as Record<TupleFormat>>::View<'a, Fixed<TupleFormat>>;
