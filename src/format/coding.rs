//! The bytes of each fixed-size scalar.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::kind::{Digits, Kind};
use crate::scalar::{
    Date, Duration, DurationNs, Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs,
};
use crate::schema::DataType;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coding {
    LittleEndian,
    /// Big-endian. Decimals, dates, times and timestamps have their sign bit flipped, and other
    /// numbers do not.
    BigEndianSignFlipped,
    /// Little-endian, but a time counts nanoseconds, and a decimal is a word or has
    /// [its own size](decimal_size).
    NanosAndShortDecimals,
}

impl Coding {
    #[inline(always)]
    pub(crate) const fn is_big_endian(self) -> bool {
        matches!(self, Self::BigEndianSignFlipped)
    }

    /// Returns whether this coding stores a value of this kind in another unit, or in fewer bytes,
    /// than the value has in memory.
    #[inline(always)]
    pub(crate) const fn recodes(self, kind: Kind) -> bool {
        matches!((self, kind), (Self::NanosAndShortDecimals, Kind::Time | Kind::Decimal))
    }

    #[inline(always)]
    pub(crate) const fn shortens(self, kind: Kind) -> bool {
        self.recodes(kind) && matches!(kind, Kind::Decimal)
    }

    #[inline(always)]
    pub(crate) const fn has_word_for(self, digits: Digits) -> bool {
        self.shortens(Kind::Decimal) && digits.precision as u32 <= i64::MAX.ilog10()
    }

    /// Whether `len` bytes behind a slot can be a value of this kind.
    #[inline(always)]
    pub(crate) fn allows_size(self, kind: Kind, len: u32) -> bool {
        kind.size().is_none_or(|size| {
            if self.shortens(kind) { (1..=size).contains(&len) } else { len == size }
        })
    }
}

/// A Rust type that stands for exactly one fixed-size [`DataType`].
pub trait Scalar: Copy {
    type Bytes: FromBytes + IntoBytes + Immutable;

    const KIND: Kind;

    fn is(data_type: &DataType) -> bool;

    /// Decodes bytes that validation has already found to be within the type's range.
    fn decode(bytes: Self::Bytes, coding: Coding) -> Self;

    fn encode(self, coding: Coding) -> Self::Bytes;
}

/// Calls `$each!` with every [`Scalar`] type and the variant of `DataType` and `Value` for it.
macro_rules! for_scalar_types {
    ($each:ident) => {
        $each! {
            bool: Bool, i8: I8, i16: I16, i32: I32, i64: I64, i128: I128,
            u8: U8, u16: U16, u32: U32, u64: U64, u128: U128, f32: F32, f64: F64,
            $crate::scalar::Date: Date, $crate::scalar::Time: Time, $crate::scalar::Timestamp: Timestamp,
            $crate::scalar::TimestampTz: TimestampTz, $crate::scalar::Duration: Duration,
            $crate::scalar::TimestampNs: TimestampNs, $crate::scalar::TimestampTzNs: TimestampTzNs,
            $crate::scalar::DurationNs: DurationNs
        }
    };
}
pub(crate) use for_scalar_types;

/// A decimal's digits, which have a byte form of their own.
#[derive(Clone, Copy)]
pub(crate) struct Unscaled(pub i128);

impl Unscaled {
    /// Reads 1 to 16 bytes of big-endian two's complement.
    #[inline]
    pub fn widened(bytes: &[u8]) -> Self {
        let sign = i128::from(bytes[0] as i8 >> 7);
        Self(bytes.iter().fold(sign, |digits, &byte| digits << 8 | i128::from(byte)))
    }
}

/// The fewest bytes that hold these digits and their sign.
#[inline]
pub(crate) fn decimal_size(digits: i128) -> usize {
    (i128::BITS - (digits ^ digits >> 127).leading_zeros()) as usize / 8 + 1
}

const NANOS_PER_MICRO: i64 = 1000;

/// Converts to microseconds. If `nanos` is not a whole number of microseconds, it returns -1, which
/// validation refuses as a `Time`.
#[inline(always)]
fn time_from_nanos(nanos: i64) -> i64 {
    if nanos % NANOS_PER_MICRO == 0 { nanos / NANOS_PER_MICRO } else { -1 }
}

macro_rules! scalars {
    ($($type:ty: $variant:ident $({ $($digits:tt)* })? as $raw:ty, flip $flip:expr, $wrap:expr, $unwrap:expr;)*) => {$(
        impl Scalar for $type {
            type Bytes = [u8; size_of::<$raw>()];

            const KIND: Kind = Kind::of(const { &DataType::$variant $({ $($digits)* })? });

            #[inline(always)]
            fn is(data_type: &DataType) -> bool {
                matches!(data_type, DataType::$variant { .. })
            }

            #[inline(always)]
            fn decode(bytes: Self::Bytes, coding: Coding) -> Self {
                $wrap(match coding {
                    _ if matches!(Self::KIND, Kind::Time) && coding.recodes(Kind::Time) => {
                        time_from_nanos(<$raw>::from_le_bytes(bytes) as i64) as $raw
                    }
                    Coding::LittleEndian | Coding::NanosAndShortDecimals => <$raw>::from_le_bytes(bytes),
                    Coding::BigEndianSignFlipped => <$raw>::from_be_bytes(bytes) ^ $flip,
                })
            }

            #[inline(always)]
            fn encode(self, coding: Coding) -> Self::Bytes {
                let raw: $raw = $unwrap(self);
                match coding {
                    _ if matches!(Self::KIND, Kind::Time) && coding.recodes(Kind::Time) => {
                        ((raw as i64 * NANOS_PER_MICRO) as $raw).to_le_bytes()
                    }
                    Coding::LittleEndian | Coding::NanosAndShortDecimals => raw.to_le_bytes(),
                    Coding::BigEndianSignFlipped => (raw ^ $flip).to_be_bytes(),
                }
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty: $variant:ident),*) => {
        scalars! { $($type: $variant as $type, flip 0, core::convert::identity, core::convert::identity;)* }
    };
}

integers!(i8: I8, i16: I16, i32: I32, i64: I64, i128: I128, u8: U8, u16: U16, u32: U32, u64: U64, u128: U128);

scalars! {
    bool: Bool as u8, flip 0, |byte| byte != 0, u8::from;
    f32: F32 as u32, flip 0, f32::from_bits, f32::to_bits;
    f64: F64 as u64, flip 0, f64::from_bits, f64::to_bits;
    Unscaled: Decimal { precision: 38, scale: 0 } as i128, flip i128::MIN, Unscaled, |Unscaled(digits)| digits;
    Date: Date as i32, flip i32::MIN, Date::from_days, Date::days;
    Time: Time as i64, flip i64::MIN, Time::from_checked, Time::micros;
    Timestamp: Timestamp as i64, flip i64::MIN, Timestamp::from_micros, Timestamp::micros;
    TimestampTz: TimestampTz as i64, flip i64::MIN, TimestampTz::from_micros, TimestampTz::micros;
    Duration: Duration as i64, flip 0, Duration::from_micros, Duration::micros;
    TimestampNs: TimestampNs as i64, flip 0, TimestampNs::from_nanos, TimestampNs::nanos;
    TimestampTzNs: TimestampTzNs as i64, flip 0, TimestampTzNs::from_nanos, TimestampTzNs::nanos;
    DurationNs: DurationNs as i64, flip 0, DurationNs::from_nanos, DurationNs::nanos;
}
