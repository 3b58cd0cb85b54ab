//! Structs as tuples.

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

/// A struct that is written and read as a tuple, with a layout fixed at compile time. Derive it.
///
/// Its bytes are those of its [`desc`](Self::desc): the contract dialect, fields in declaration order, and
/// only an `Option` nullable. A [`TupleReader`](super::TupleReader) reads other layouts as well.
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
/// All that a [`Row`](crate::Row#fields) takes, with any map key but an `Option`, and:
///
/// | Rust type | Stored as | Getter |
/// |---|---|---|
/// | `u8` to `u128`, `i128`; `usize` | the same; `u64` | the value |
/// | [`Time`](crate::Time), jiff's `civil::Time`; chrono's `NaiveTime` | `time` | `Time`; `Result<NaiveTime>` |
/// | [`Decimal`](crate::Decimal); that of `rust_decimal` | `decimal(p,s)`, from the attribute | `Decimal`; a `Result` of theirs |
/// | [`TimestampNs`](crate::TimestampNs), [`TimestampTzNs`](crate::TimestampTzNs), [`DurationNs`](crate::DurationNs) | `timestamp_ns`, `timestamptz_ns`, `duration_ns` | the value |
/// | `SystemTime`, jiff's `Timestamp` and `civil::DateTime`; chrono's `DateTime<Utc>` and `NaiveDateTime` | a timestamp in the unit of the attribute, which it must have | our type of that unit; a `Result` of theirs |
/// | `Vec<u8>`, `&[u8]` and the other bytes | `binary` | `&[u8]` |
/// | `[u8; N]` | `binary(N)` | `&[u8]` |
/// | `Uuid`, `Ipv4Addr`, `Ipv6Addr` | `binary(16)`, `binary(4)`, `binary(16)` | a `Result` of the value |
///
/// # Attributes
///
/// They go in `#[tuple(..)]`, or, but for `decimal`, `uuid`, `length` and the units, in `#[tupleview(..)]` to apply to `Row` too.
///
/// | Attribute | On | Effect |
/// |---|---|---|
/// | `skip` | field | Not stored. It is decoded as `Default::default()`. |
/// | `rename = "e-mail"` | field | The name in the schema. |
/// | `alias = "old"` | field | An earlier name, for a [reader](super::Reader). It may repeat. |
/// | `default`, `default = "path"` | field | For a reader, the value where the field is not stored: `Default::default()`, or `path()`. |
/// | `with = "Marker"` | field | Stored by a [conversion](super::Convert). The getter gives a `Result` of the value. |
/// | `decimal(12, 2)` | field | The precision and scale of its decimals. |
/// | `nanos` | field | Its timestamps keep every digit, and must lie in the years 1677 to 2262. A duration of `std::time`, jiff or chrono is stored as `duration_ns`. |
/// | `micros` | field | Its times are cut to microseconds. Without it, a duration or a time of day that has finer digits is refused when it is written. |
/// | `uuid` | field | A `Uuid` or a `[u8; 16]`, or an `Option` of one, is stored as `uuid`. |
/// | `length = 512` | field | A list, or an `Option` of one, is stored as `list<T,512>`. Any other number of items is an error. |
/// | `crate = "path"` | struct | Where this library is, if not at `::tupleview`. |
///
/// The view, `VisitTupleView`, is like [that of a `Row`](crate::Row#the-view). It also has `as_view`,
/// which gives the same bytes as a [`TupleView`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` needs `#[derive(Tuple)]`, over fields that a tuple can store"
)]
pub trait Tuple: Record<TupleFormat> {
    /// The descriptor, for all that takes one: handles, keys, [`Rows`](crate::Rows), files and an
    /// [`Evolution`](crate::Evolution). The first call makes it, and the process then keeps it.
    ///
    /// # Panics
    /// If the type, with all that is nested in it, passes the [`limits`](crate::limits) of a schema.
    #[inline]
    fn desc() -> &'static TupleDesc {
        Self::LAYOUTS.desc().expect("a derived type lies within the limits")
    }

    /// The schema of [`desc`](Self::desc).
    ///
    /// # Panics
    /// If the type, with all that is nested in it, passes the [`limits`](crate::limits) of a schema.
    fn tuple_schema() -> Schema {
        Self::desc().schema().clone()
    }

    /// Appends the tuple to `buffer`, allocating only as [`write_row`](crate::Row::write_row) does.
    ///
    /// # Errors
    /// A time or decimal does not fit its stored type, or the offsets cannot hold the tuple.
    /// `buffer` is then unchanged.
    #[inline]
    fn write_tuple(&self, buffer: &mut Vec<u8>) -> Result<()> {
        append(self, &Self::LAYOUTS.tuple, buffer)
    }

    /// The tuple in a new buffer.
    ///
    /// # Errors
    /// Those of [`write_tuple`](Self::write_tuple).
    fn to_tuple(&self) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        self.write_tuple(&mut buffer).map(|()| buffer)
    }

    /// Validates a tuple as [`TupleView::new`](crate::View::new) does, and gives the derived view.
    ///
    /// # Errors
    /// The first fault, with its field and byte offset.
    #[inline(always)]
    fn view_tuple(bytes: &[u8]) -> Result<TupleViewOf<'_, Self>> {
        Fields::open(Fixed::outermost(), bytes).map(Wrapper::wrap)
    }

    /// The derived view of a run-time view that has this type's schema, in O(1) and with no validation.
    /// The derived view's `as_view` is the way back.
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
    /// [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch): the view shows other fields.
    #[inline]
    fn view_of(view: TupleView<'_>) -> Result<MatchedViewOf<'_, Self>> {
        Self::LAYOUTS.desc()?.check_shown_by(view.layout())?;
        Ok(typed::<Self, _>(view))
    }

    /// The derived view of bytes that are known to be valid, in O(1), as
    /// [`TupleView::new_unchecked`](crate::View::new_unchecked) gives. A debug build still checks them.
    ///
    /// # Safety
    /// [`view_tuple`](Self::view_tuple) would accept `bytes`, as it does those that
    /// [`write_tuple`](Self::write_tuple) gave for this derived type.
    #[allow(unsafe_code)]
    #[inline(always)]
    unsafe fn view_tuple_unchecked(bytes: &[u8]) -> TupleViewOf<'_, Self> {
        // SAFETY: the caller makes the same promise.
        Wrapper::wrap(unsafe { Fields::open_unchecked(Fixed::outermost(), bytes) })
    }

    /// Validates and decodes a tuple at all levels, in linear time. Borrowed fields point into `bytes`.
    ///
    /// # Errors
    /// The first fault, with its field path and byte offset, or a value that its Rust type cannot hold.
    fn from_tuple<'a>(bytes: &'a [u8]) -> Result<Self>
    where
        Self: FromTuple<'a>,
    {
        Self::view_tuple(bytes)?.into_inner().decode()
    }

    /// The tuple of this type for a view of any version of it, as from a
    /// [`TupleReader`](super::TupleReader), whose own bytes are in the writer's layout.
    ///
    /// # Errors
    /// Those of [`from_tuple`](Self::from_tuple) and [`write_tuple`](Self::write_tuple).
    fn tuple_from_view<'a, P: Placement + 'a>(
        view: impl Wrapper<Inner = Fields<'a, Self, TupleFormat, P>>,
    ) -> Result<Vec<u8>>
    where
        Self: FromTuple<'a>,
    {
        view.into_inner().decode()?.to_tuple()
    }

    /// The [fingerprint](crate::TupleDesc::fingerprint) of this type's descriptor. It is a constant.
    ///
    /// It cannot see a change of meaning that keeps the schema, such as renumbered discriminants.
    #[inline(always)]
    fn tuple_fingerprint() -> u64 {
        const { fingerprint(&Self::LAYOUTS.tuple) }
    }

    /// As [`write_tuple`](Self::write_tuple), behind the [fingerprint](Self::tuple_fingerprint).
    ///
    /// Stamp every tuple that another version of the program may read: a bare one can be valid
    /// under another schema, and wrong.
    ///
    /// # Errors
    /// Those of [`write_tuple`](Self::write_tuple).
    #[inline]
    fn write_stamped(&self, buffer: &mut Vec<u8>) -> Result<()> {
        write_frame(Self::tuple_fingerprint() as i64, buffer, |buffer| self.write_tuple(buffer))
    }

    /// The stamped tuple in a new buffer.
    ///
    /// # Errors
    /// Those of [`write_tuple`](Self::write_tuple).
    fn to_stamped(&self) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        self.write_stamped(&mut buffer).map(|()| buffer)
    }

    /// Checks a stamp, with one comparison, and [views](Self::view_tuple) the tuple behind it.
    /// [`Versions`](super::Versions) takes those of other versions too.
    ///
    /// # Errors
    /// Those of [`TupleDesc::view_stamped`](crate::TupleDesc::view_stamped).
    #[inline(always)]
    fn view_stamped(message: &[u8]) -> Result<TupleViewOf<'_, Self>> {
        Self::view_tuple(open_stamp(Self::tuple_fingerprint(), message)?)
    }

    /// Checks a stamp, and [decodes](Self::from_tuple) the tuple behind it.
    ///
    /// # Errors
    /// Those of [`view_stamped`](Self::view_stamped) and [`from_tuple`](Self::from_tuple).
    fn from_stamped<'a>(message: &'a [u8]) -> Result<Self>
    where
        Self: FromTuple<'a>,
    {
        Self::from_tuple(open_stamp(Self::tuple_fingerprint(), message)?)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Record<TupleFormat>> Tuple for T {}

/// A [`Tuple`] that can be decoded from bytes that live for `'a`, as a bound for generic code.
///
/// The derive gives it to a struct whose skipped fields have a `Default`. One that borrows nothing
/// is `for<'a> FromTuple<'a>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be decoded",
    note = "it needs the derive, and its skipped fields need `Default`"
)]
pub trait FromTuple<'a>: Tuple + DecodeRecord<'a, TupleFormat> {}

#[diagnostic::do_not_recommend]
impl<'a, T: DecodeRecord<'a, TupleFormat>> FromTuple<'a> for T {}

/// The derived view of a `T`, such as `UserTupleView<'a>`, for generic code.
pub type TupleViewOf<'a, T> = <T as Record<TupleFormat>>::View<'a, Fixed<TupleFormat>>;
