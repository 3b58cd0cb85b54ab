//! What the code that places and validates a value needs to know about the value's type.

use crate::schema::DataType;

/// A [`DataType`] reduced to what matters for storing and validating its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A scalar of this many bytes, all of whose bit patterns are values.
    Number(u8),
    Bool,
    Time,
    Decimal,
    FixedBinary(u32),
    Text,
    Binary,
    /// A list, map or struct.
    Nested,
}

impl Kind {
    #[inline(always)]
    pub const fn of(data_type: &DataType) -> Self {
        match (data_type, data_type.size()) {
            (DataType::Bool, _) => Self::Bool,
            (DataType::Time, _) => Self::Time,
            (DataType::Decimal { .. }, _) => Self::Decimal,
            (&DataType::FixedBinary(len), _) => Self::FixedBinary(len),
            (DataType::Uuid, _) => Self::FixedBinary(16),
            (DataType::Text, _) => Self::Text,
            (DataType::Binary, _) => Self::Binary,
            (_, Some(size)) => Self::Number(size as u8),
            (_, None) => Self::Nested,
        }
    }

    /// Returns the size of a value in bytes, if all values of this kind have the same size.
    #[inline(always)]
    pub const fn size(self) -> Option<u32> {
        match self {
            Self::Number(size) => Some(size as u32),
            Self::Bool => Some(1),
            Self::Time => Some(8),
            Self::Decimal => Some(16),
            Self::FixedBinary(len) => Some(len),
            Self::Text | Self::Binary | Self::Nested => None,
        }
    }

    /// Returns a number from 2 to 15, which differs for any two kinds that a getter's Rust type can
    /// tell apart.
    #[inline(always)]
    pub const fn class(self) -> u64 {
        match self {
            Self::Bool => 2,
            Self::Time => 3,
            Self::Decimal => 4,
            Self::Text => 5,
            // A number has 1, 2, 4, 8 or 16 bytes.
            Self::Number(size) => 6 + size.trailing_zeros() as u64,
            Self::FixedBinary(_) | Self::Binary | Self::Nested => 15,
        }
    }

    #[inline(always)]
    pub const fn is_text(self) -> bool {
        matches!(self, Self::Text)
    }
}

/// The digits of a decimal type. Any other type has zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digits {
    pub precision: u8,
    pub scale: u8,
}

impl Digits {
    pub const NONE: Self = Self { precision: 0, scale: 0 };

    pub const fn of(data_type: &DataType) -> Self {
        match *data_type {
            DataType::Decimal { precision, scale } => Self { precision, scale },
            _ => Self::NONE,
        }
    }
}
