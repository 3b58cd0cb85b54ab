//! The bytes of each fixed-size scalar: little-endian, or MuduDB's big-endian with some signs flipped.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::scalar::{Date, Duration, Time, Timestamp, TimestampTz};
use crate::schema::DataType;

/// A Rust type that stands for exactly one fixed-size [`DataType`].
pub trait Stored: Copy {
    type Bytes: FromBytes + IntoBytes + Immutable;

    fn is(data_type: &DataType) -> bool;

    /// For bytes that validation has held to the type's range.
    fn from_bytes(bytes: Self::Bytes, mududb: bool) -> Self;

    fn to_bytes(self, mududb: bool) -> Self::Bytes;
}

/// Calls `$each!` with every [`Stored`] type and the variant of `DataType` and `Value` for it.
macro_rules! for_stored_types {
    ($each:ident) => {
        $each! {
            bool: Bool, i8: I8, i16: I16, i32: I32, i64: I64, i128: I128,
            u8: U8, u16: U16, u32: U32, u64: U64, u128: U128, f32: F32, f64: F64,
            $crate::scalar::Date: Date, $crate::scalar::Time: Time, $crate::scalar::Timestamp: Timestamp,
            $crate::scalar::TimestampTz: TimestampTz, $crate::scalar::Duration: Duration
        }
    };
}
pub(crate) use for_stored_types;

/// A decimal's digits, which have a byte form of their own.
#[derive(Clone, Copy)]
pub(crate) struct Unscaled(pub i128);

macro_rules! stored {
    ($($type:ty: $variant:ident as $raw:ty, flip $flip:expr, $wrap:expr, $unwrap:expr;)*) => {$(
        impl Stored for $type {
            type Bytes = [u8; size_of::<$raw>()];

            #[inline(always)]
            fn is(data_type: &DataType) -> bool {
                matches!(data_type, DataType::$variant { .. })
            }

            #[inline(always)]
            fn from_bytes(bytes: Self::Bytes, mududb: bool) -> Self {
                $wrap(if mududb { <$raw>::from_be_bytes(bytes) ^ $flip } else { <$raw>::from_le_bytes(bytes) })
            }

            #[inline(always)]
            fn to_bytes(self, mududb: bool) -> Self::Bytes {
                let raw: $raw = $unwrap(self);
                if mududb { (raw ^ $flip).to_be_bytes() } else { raw.to_le_bytes() }
            }
        }
    )*};
}

macro_rules! stored_integers {
    ($($type:ty: $variant:ident),*) => {
        stored! { $($type: $variant as $type, flip 0, core::convert::identity, core::convert::identity;)* }
    };
}

stored_integers!(i8: I8, i16: I16, i32: I32, i64: I64, i128: I128, u8: U8, u16: U16, u32: U32, u64: U64, u128: U128);

stored! {
    bool: Bool as u8, flip 0, |byte| byte != 0, u8::from;
    f32: F32 as u32, flip 0, f32::from_bits, f32::to_bits;
    f64: F64 as u64, flip 0, f64::from_bits, f64::to_bits;
    Unscaled: Decimal as i128, flip i128::MIN, Unscaled, |Unscaled(digits)| digits;
    Date: Date as i32, flip i32::MIN, Date::from_days, Date::days;
    Time: Time as i64, flip i64::MIN, Time::from_checked, Time::micros;
    Timestamp: Timestamp as i64, flip i64::MIN, Timestamp::from_micros, Timestamp::micros;
    TimestampTz: TimestampTz as i64, flip i64::MIN, TimestampTz::from_micros, TimestampTz::micros;
    Duration: Duration as i64, flip 0, Duration::from_micros, Duration::micros;
}
