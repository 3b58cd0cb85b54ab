//! The types that can contain one another: `Value`, `OwnedValue`, `ListView` and `MapView`.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use super::from_field::{ColumnType, FromField, outcome};
use super::record::StructView;
use crate::check::{Array, CheckedCell, Expected};
use crate::error::Result;
use crate::format::for_scalar_types;
use crate::layout::{Node, Shape};
use crate::scalar::{
    Date, Decimal, Duration, DurationNs, Number, Time, Timestamp, TimestampNs, TimestampTz,
    TimestampTzNs,
};
use crate::schema::DataType;

/// A value of any type. It borrows its text, bytes and nested values.
///
/// Builders accept a `Value`, so you can use it to copy a field from one schema or format to
/// another. To keep a value for longer than its bytes live, call [`into_owned`](Self::into_owned).
///
/// # Order
///
/// Any two values can be compared, and values that are equal have the same hash. Types are grouped
/// into families, which sort in the order of this table. Values of different families are never
/// equal.
///
/// | Family | Order within it |
/// |---|---|
/// | NULL | NULL equals NULL. |
/// | bools | `false` comes first. |
/// | integers, floats and decimals | They compare by their exact values. Both zeros are equal. All NaNs are equal, and come after infinity. |
/// | dates | The earlier comes first. |
/// | times of day | The earlier comes first. |
/// | timestamps without a zone | The earlier comes first, whether it counts microseconds or nanoseconds. |
/// | timestamps with a zone | The earlier comes first, whether it counts microseconds or nanoseconds. |
/// | durations | They compare by their signed lengths, whatever their units. |
/// | texts | They compare byte by byte. |
/// | binaries and UUIDs | They compare byte by byte. |
/// | lists | They compare item by item. |
/// | maps | They compare entry by entry in stored order, the key before the value. |
/// | structs | They compare by all their field names, and then by their values. |
/// | lists, maps and structs whose outermost level is not valid | They compare by their stored bytes. |
///
/// Nothing is rounded, so the float `0.1` is a little more than the decimal `0.1`. To tell types or
/// the two zeros apart, match on the variants. Comparing and hashing take time linear in the bytes.
/// The hash may change between releases, so do not store it.
///
/// # Text
///
/// `Display` shows a text as it is, a binary in hex, dates and times as ISO 8601, a duration as
/// `90µs`, and NULL as `NULL`. Nested values look like `[1, 2]`, `{"key": 1}` and `{field: 1}`.
/// Inside them a text is quoted, a binary starts with `0x`, and a level that is not valid shows as
/// `<invalid>`.
///
/// ```
/// use tupleview::Value;
///
/// assert_eq!(Value::I32(1), Value::F64(1.0));
/// let mut values = [Value::Text("a"), Value::F32(2.5), Value::Null, Value::U8(2)];
/// values.sort();
/// assert_eq!(values.map(|value| value.to_string()), ["NULL", "2", "2.5", "a"]);
/// ```
#[derive(Clone, Copy)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant holds the `DataType` of the same name")]
pub enum Value<'a> {
    Null,
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    I128(i128),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    U128(u128),
    F32(f32),
    F64(f64),
    Decimal(Decimal),
    Date(Date),
    Time(Time),
    Timestamp(Timestamp),
    TimestampTz(TimestampTz),
    Duration(Duration),
    Text(&'a str),
    /// A `binary` or a `binary(n)`.
    Binary(&'a [u8]),
    List(ListView<'a>),
    Map(MapView<'a>),
    Struct(StructView<'a>),
    TimestampNs(TimestampNs),
    TimestampTzNs(TimestampTzNs),
    DurationNs(DurationNs),
    /// A UUID. It equals a `Binary` that has the same bytes.
    Uuid(&'a [u8; 16]),
}

/// A [`Value`] that owns all of its data. [`Value::into_owned`] returns it.
///
/// It is [compared, hashed](Value#order) and [displayed](Value#text) in the same way as a `Value`,
/// so it can be the key of a map. It can also be compared with a `Value`, if the `Value` is the
/// right-hand operand. Builders accept it.
///
/// ```
/// use std::collections::BTreeMap;
/// use tupleview::{OwnedValue, TupleBuilder, TupleDesc, TupleView, Value};
///
/// let desc = TupleDesc::new(&"city:text?".parse()?)?;
/// let mut builder = TupleBuilder::new(&desc);
/// let mut counts = BTreeMap::<OwnedValue, u32>::new();
/// for city in [Some("Oslo"), None, Some("Oslo")] {
///     let row = TupleView::new(&desc, builder.set("city", city)?.finish()?)?;
///     *counts.entry(row.value("city")?.into_owned()?).or_default() += 1;
/// }
/// assert_eq!(counts[&OwnedValue::Text("Oslo".into())], 2);
/// assert!(counts.keys().any(|city| *city == Value::Null));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant holds the `DataType` of the same name")]
pub enum OwnedValue {
    Null,
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    I128(i128),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    U128(u128),
    F32(f32),
    F64(f64),
    Decimal(Decimal),
    Date(Date),
    Time(Time),
    Timestamp(Timestamp),
    TimestampTz(TimestampTz),
    TimestampNs(TimestampNs),
    TimestampTzNs(TimestampTzNs),
    Duration(Duration),
    DurationNs(DurationNs),
    Uuid([u8; 16]),
    Text(String),
    /// A `binary` or a `binary(n)`.
    Binary(Vec<u8>),
    List(Vec<Self>),
    /// The entries in their stored order, with any repeated keys.
    Map(Vec<(Self, Self)>),
    /// The name and the value of each field, in order. The structs of a list share their names.
    Struct(Vec<(Arc<str>, Self)>),
}

/// A list whose items are read in place as `T`.
///
/// Opening a list only checks that its bytes have room for the number of items it claims, in O(1).
/// The items are checked on demand: [`get`](Self::get) checks one, and [`iter`](Self::iter) checks
/// all. `T` need not be an `Option` even if the schema allows NULL items, as schemas from Python
/// always do. Reading a NULL item is then an error.
///
/// ```
/// use tupleview::{ListView, TupleBuilder, TupleDesc, TupleView};
///
/// let desc = TupleDesc::new(&"scores:list<i32>".parse()?)?;
/// let scores = desc.column::<ListView<i32>>("scores")?;
/// let mut builder = TupleBuilder::new(&desc);
/// let bytes = builder.set(scores, [95, 87])?.finish()?;
///
/// let list = TupleView::new(&desc, bytes)?.get(scores)?;
/// assert_eq!(list.get(1)?, 87);
/// assert_eq!(list.iter()?.sum::<i32>(), 182);
/// assert_eq!(list.as_slice()?[0].get(), 95);
/// # Ok::<(), tupleview::Error>(())
/// ```
pub struct ListView<'a, T = Value<'a>> {
    /// The list or map field that the items belong to.
    pub(super) owner: &'a Node,
    pub(super) array: Array<'a>,
    pub(super) item: PhantomData<fn() -> T>,
}

/// A map whose keys are read in place as `K`, and whose values are read in place as `V`.
///
/// Opening a map only checks the number of keys and the number of values, in O(1). Entries keep
/// their stored order. The format neither sorts the keys nor forbids repeated keys.
///
/// ```
/// use std::collections::BTreeMap;
/// use tupleview::{MapView, RowBuilder, RowDesc, RowView};
///
/// let desc = RowDesc::new(&"stock:map<text,i64>".parse()?)?;
/// let mut builder = RowBuilder::new(&desc);
/// let bytes = builder.set("stock", BTreeMap::from([("bolt", 40), ("nut", 25)]))?.finish()?;
///
/// let stock: MapView<&str, i64> = RowView::new(&desc, bytes)?.try_get("stock")?;
/// assert_eq!(stock.get("nut")?, Some(25));
/// assert_eq!(stock.iter()?.next(), Some(("bolt", 40)));
/// # Ok::<(), tupleview::Error>(())
/// ```
pub struct MapView<'a, K = Value<'a>, V = Value<'a>> {
    pub(super) keys: ListView<'a, K>,
    pub(super) values: ListView<'a, V>,
}

impl ColumnType for Value<'_> {
    const EXPECTED: Expected = Expected::PRESENT.or_null();

    #[inline(always)]
    fn accepts(_: &Node) -> bool {
        true
    }
}

macro_rules! variants {
    ($($type:ty: $variant:ident),*) => {
        variants!(@all $($type: $variant,)* Decimal: Decimal, &'a str: Text, &'a [u8]: Binary);
    };
    (@all $($type:ty: $variant:ident),*) => {
        impl<'a> FromField<'a> for Value<'a> {
            outcome!(fallible);

            fn read(cell: CheckedCell<'a>) -> Result<Self> {
                if cell.is_null() {
                    return Ok(Self::Null);
                }
                match &cell.node().shape {
                    $(Shape::Scalar(DataType::$variant { .. }) => <$type>::read(cell).map(Self::$variant),)*
                    Shape::Scalar(DataType::FixedBinary(_)) => FromField::read(cell).map(Self::Binary),
                    Shape::Scalar(DataType::Uuid) => {
                        let bytes = <&[u8]>::read(cell)?;
                        bytes.try_into().map(Self::Uuid).map_err(|_| crate::Error::wrong_size(16, bytes.len()))
                    }
                    Shape::List(_) => FromField::read(cell).map(Self::List),
                    Shape::Map(_) => FromField::read(cell).map(Self::Map),
                    Shape::Struct(_) => FromField::read(cell).map(Self::Struct),
                    Shape::Scalar(DataType::List(_) | DataType::FixedList(..) | DataType::Map(..) | DataType::Struct(_)) => {
                        unreachable!("nested types have shapes of their own")
                    }
                }
            }
        }

        /// Shows the value without the name of its variant, so that a whole row stays readable.
        impl fmt::Debug for Value<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    Self::Null => f.write_str("NULL"),
                    $(Self::$variant(value) => value.fmt(f),)*
                    Self::Uuid(bytes) => write!(f, "{}", crate::scalar::uuid::Hyphenated(bytes)),
                    Self::List(list) => list.fmt(f),
                    Self::Map(map) => map.fmt(f),
                    Self::Struct(fields) => fields.fmt(f),
                }
            }
        }

        impl Value<'_> {
            /// Returns the name of the variant, for error messages.
            pub(crate) fn kind_name(&self) -> &'static str {
                match self {
                    Self::Null => "NULL",
                    $(Self::$variant(_) => stringify!($variant),)*
                    Self::Uuid(_) => "Uuid",
                    Self::List(_) => "a list",
                    Self::Map(_) => "a map",
                    Self::Struct(_) => "a struct",
                }
            }
        }

        $(impl<'a> From<$type> for Value<'a> {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        })*
    };
}

for_scalar_types!(variants);

impl Value<'_> {
    /// Returns the number, if this is an integer, a float or a decimal.
    #[inline]
    pub(crate) fn number(self) -> Option<Number> {
        Some(match self {
            Self::I8(n) => Number::Signed(n.into()),
            Self::I16(n) => Number::Signed(n.into()),
            Self::I32(n) => Number::Signed(n.into()),
            Self::I64(n) => Number::Signed(n.into()),
            Self::I128(n) => Number::Signed(n),
            Self::U8(n) => Number::Unsigned(n.into()),
            Self::U16(n) => Number::Unsigned(n.into()),
            Self::U32(n) => Number::Unsigned(n.into()),
            Self::U64(n) => Number::Unsigned(n.into()),
            Self::U128(n) => Number::Unsigned(n),
            Self::F32(x) => Number::Float(x.into()),
            Self::F64(x) => Number::Float(x),
            Self::Decimal(decimal) => Number::Decimal(decimal),
            _ => return None,
        })
    }
}

impl From<usize> for Value<'_> {
    fn from(number: usize) -> Self {
        Self::U64(number as u64)
    }
}

impl From<isize> for Value<'_> {
    fn from(number: isize) -> Self {
        Self::I64(number as i64)
    }
}

impl<'a, const N: usize> From<&'a [u8; N]> for Value<'a> {
    fn from(bytes: &'a [u8; N]) -> Self {
        Self::Binary(bytes)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Shows a value, or in its place the error from reading it.
pub(crate) struct Shown<T>(pub Result<T>);

impl<T: fmt::Debug> fmt::Debug for Shown<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Ok(value) => value.fmt(f),
            Err(error) => error.fmt(f),
        }
    }
}
