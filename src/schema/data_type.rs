//! The types that a field can have.

use alloc::boxed::Box;

use super::Schema;

/// The type of a field, list item, map key or map value.
///
/// `Display` and `FromStr` use the spelling given on each variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataType {
    /// `bool`
    Bool,
    /// `i8`
    I8,
    /// `i16`
    I16,
    /// `i32`
    I32,
    /// `i64`
    I64,
    /// `i128`
    I128,
    /// `u8`
    U8,
    /// `u16`
    U16,
    /// `u32`
    U32,
    /// `u64`
    U64,
    /// `u128`
    U128,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `decimal(p,s)`: an exact [`Decimal`](crate::Decimal).
    Decimal {
        /// Digits in all, from 1 to 38.
        precision: u8,
        /// Digits after the point, at most `precision`.
        scale: u8,
    },
    /// `date`: a [`Date`](crate::Date).
    Date,
    /// `time`: a [`Time`](crate::Time) of day.
    Time,
    /// `timestamp`: a [`Timestamp`](crate::Timestamp), with no zone.
    Timestamp,
    /// `timestamptz`: a [`TimestampTz`](crate::TimestampTz), an instant in UTC.
    TimestampTz,
    /// `duration`: a [`Duration`](crate::Duration).
    Duration,
    /// `text`: UTF-8 of any length.
    Text,
    /// `binary`: bytes of any length.
    Binary,
    /// `binary(n)`: exactly `n` bytes, at least one.
    FixedBinary(u32),
    /// `list<T>`
    List(Box<FieldType>),
    /// `map<K,V>`: the key's type, then the value's.
    Map(Box<FieldType>, Box<FieldType>),
    /// `struct<a:T,b:T>`
    Struct(Schema),
}

/// The types whose whole spelling is one word.
pub(super) const PLAIN_TYPES: [(&str, DataType); 20] = [
    ("bool", DataType::Bool),
    ("i8", DataType::I8),
    ("i16", DataType::I16),
    ("i32", DataType::I32),
    ("i64", DataType::I64),
    ("i128", DataType::I128),
    ("u8", DataType::U8),
    ("u16", DataType::U16),
    ("u32", DataType::U32),
    ("u64", DataType::U64),
    ("u128", DataType::U128),
    ("f32", DataType::F32),
    ("f64", DataType::F64),
    ("date", DataType::Date),
    ("time", DataType::Time),
    ("timestamp", DataType::Timestamp),
    ("timestamptz", DataType::TimestampTz),
    ("duration", DataType::Duration),
    ("text", DataType::Text),
    ("binary", DataType::Binary),
];

impl DataType {
    /// `list<item>`. A [`DataType`] as the item is not nullable.
    pub fn list(item: impl Into<FieldType>) -> Self {
        Self::List(Box::new(item.into()))
    }

    /// `map<key,value>`. A [`DataType`] as either is not nullable.
    pub fn map(key: impl Into<FieldType>, value: impl Into<FieldType>) -> Self {
        Self::Map(Box::new(key.into()), Box::new(value.into()))
    }

    /// This type, allowing NULL.
    pub fn nullable(self) -> FieldType {
        FieldType::new(self, true)
    }

    /// Whether this is a list, map or struct.
    pub const fn is_nested(&self) -> bool {
        matches!(self, Self::List(_) | Self::Map(..) | Self::Struct(_))
    }

    /// The bytes that every value takes, or `None` where values differ in size.
    pub(crate) const fn size(&self) -> Option<u32> {
        Some(match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 | Self::Date => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
            Self::Time | Self::Timestamp | Self::TimestampTz | Self::Duration => 8,
            Self::I128 | Self::U128 | Self::Decimal { .. } => 16,
            Self::FixedBinary(len) => *len,
            Self::Text | Self::Binary | Self::List(_) | Self::Map(..) | Self::Struct(_) => {
                return None;
            }
        })
    }
}

/// A [`DataType`] and whether it allows NULL, which its text marks with a final `?`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldType {
    data_type: DataType,
    nullable: bool,
}

impl FieldType {
    /// Pairs a type with its nullability.
    pub fn new(data_type: DataType, nullable: bool) -> Self {
        Self { data_type, nullable }
    }

    /// The type of the values other than NULL.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// Whether NULL is allowed.
    pub fn is_nullable(&self) -> bool {
        self.nullable
    }
}

impl From<DataType> for FieldType {
    fn from(data_type: DataType) -> Self {
        Self::new(data_type, false)
    }
}
