//! Values whose type is known only at run time.

use core::fmt;

use super::from_field::outcome;
use super::{ColumnType, FromField, ListView, MapView, StructView};
use crate::error::Result;
use crate::layout::{Cell, Node, Shape, for_stored_types};
use crate::scalar::{Date, Decimal, Duration, Time, Timestamp, TimestampTz};
use crate::schema::DataType;

/// A value of any type. It borrows its text, bytes and nested values.
///
/// Builders accept it, so it also copies a field from one schema or format to another.
#[derive(Clone, Copy, PartialEq)]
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
}

impl ColumnType for Value<'_> {
    const NULLABLE: bool = true;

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

            fn read(cell: Cell<'a>) -> Result<Self> {
                if cell.is_null() {
                    return Ok(Self::Null);
                }
                match &cell.node().shape {
                    $(Shape::Scalar(DataType::$variant { .. }) => <$type>::read(cell).map(Self::$variant),)*
                    Shape::Scalar(DataType::FixedBinary(_)) => FromField::read(cell).map(Self::Binary),
                    Shape::List(_) => FromField::read(cell).map(Self::List),
                    Shape::Map(_) => FromField::read(cell).map(Self::Map),
                    Shape::Struct(_) => FromField::read(cell).map(Self::Struct),
                    Shape::Scalar(DataType::List(_) | DataType::Map(..) | DataType::Struct(_)) => {
                        unreachable!("nested types have shapes of their own")
                    }
                }
            }
        }

        /// Shows the value bare, so that a whole row stays readable.
        impl fmt::Debug for Value<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    Self::Null => f.write_str("NULL"),
                    $(Self::$variant(value) => value.fmt(f),)*
                    Self::List(list) => list.fmt(f),
                    Self::Map(map) => map.fmt(f),
                    Self::Struct(fields) => fields.fmt(f),
                }
            }
        }

        impl Value<'_> {
            /// The name of the variant, for messages.
            pub(crate) fn kind_name(&self) -> &'static str {
                match self {
                    Self::Null => "NULL",
                    $(Self::$variant(_) => stringify!($variant),)*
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

for_stored_types!(variants);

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
