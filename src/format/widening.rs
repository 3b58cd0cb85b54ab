//! Reading a stored number as a wider type, without loss.

use super::coding::{Coding, Scalar, Unscaled};
use super::kind::{Digits, Kind};
use super::rules::load;
use crate::scalar::Timestamp;
use crate::schema::DataType;

/// How the values of one type become those of another that holds them exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(2))]
pub struct Widening {
    from: Narrow,
    to: Wide,
}

/// The stored type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Narrow {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    Decimal,
    /// A timestamp or a duration, which becomes one of nanoseconds.
    Micros,
}

/// The wide type: either a float, or the number of zeros that are appended to the integer or to the
/// decimal's digits. It is kept to one byte because every cell carries a widening.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Wide(u8);

impl Wide {
    const SAME: Self = Self(0);
    const F32: Self = Self(u8::MAX - 1);
    const F64: Self = Self(u8::MAX);
}

impl Widening {
    /// Returns the widening from one type to another, if `to` holds every value of `from`. The
    /// nanosecond types are an exception: they are allowed although they hold only the values that
    /// [fit](Self::fits).
    pub(crate) fn between(from: &DataType, to: &DataType) -> Option<Self> {
        use DataType as T;
        // `bits` is the number of bits other than the sign, and `digits` the number of decimal
        // digits before the point.
        let (narrow, bits, digits) = match *from {
            T::I8 => (Narrow::I8, 7, 3),
            T::I16 => (Narrow::I16, 15, 5),
            T::I32 => (Narrow::I32, 31, 10),
            T::I64 => (Narrow::I64, 63, 19),
            T::U8 => (Narrow::U8, 8, 3),
            T::U16 => (Narrow::U16, 16, 5),
            T::U32 => (Narrow::U32, 32, 10),
            T::U64 => (Narrow::U64, 64, 20),
            T::F32 => (Narrow::F32, 0, 0),
            T::Decimal { precision, scale } => (Narrow::Decimal, 0, precision - scale),
            T::Timestamp | T::TimestampTz | T::Duration => (Narrow::Micros, 0, 0),
            _ => return None,
        };
        let wide = match (from, to) {
            (T::Timestamp, T::TimestampNs)
            | (T::TimestampTz, T::TimestampTzNs)
            | (T::Duration, T::DurationNs) => Wide(3),
            (T::F32, T::F64) => Wide::F64,
            (_, &T::Decimal { precision, scale }) if digits <= precision - scale => {
                if !from.is_integer() && narrow != Narrow::Decimal {
                    return None;
                }
                Wide(scale.checked_sub(Digits::of(from).scale)?)
            }
            _ if !from.is_integer() => return None,
            (_, T::F32) if bits <= f32::MANTISSA_DIGITS => Wide::F32,
            (_, T::F64) if bits <= f64::MANTISSA_DIGITS => Wide::F64,
            _ if to.is_integer() && to.size() > from.size() => {
                (to.is_signed_integer() || !from.is_signed_integer()).then_some(Wide::SAME)?
            }
            _ => return None,
        };
        Some(Self { from: narrow, to: wide })
    }

    /// Whether it only allows a decimal more digits, so that a value reads as it is stored.
    pub(crate) fn changes_nothing(self) -> bool {
        (self.from, self.to) == (Narrow::Decimal, Wide::SAME)
    }

    /// Whether validation must see that each value [fits](Self::fits).
    #[inline(always)]
    pub(crate) const fn can_overflow(self) -> bool {
        matches!(self.from, Narrow::Micros)
    }

    /// Whether nanoseconds hold a timestamp or a duration of so many microseconds.
    #[inline(always)]
    pub(crate) fn fits(micros: i64) -> bool {
        micros.checked_mul(1000).is_some()
    }

    /// Returns the bits of the wide value. `narrow` is the integer, the digits of the decimal or
    /// the bits of the float. The bytes of a NULL can be anything, so the arithmetic wraps and
    /// never panics.
    #[inline(always)]
    pub(crate) fn apply(self, narrow: i128) -> i128 {
        match self.to {
            Wide::SAME => narrow,
            Wide::F32 => (narrow as i32 as f32).to_bits().into(),
            Wide::F64 if self.from == Narrow::F32 => {
                f64::from(f32::from_bits(narrow as u32)).to_bits().into()
            }
            Wide::F64 => (narrow as i64 as f64).to_bits().into(),
            Wide(zeros) => narrow.wrapping_mul(10_i128.wrapping_pow(zeros.into())),
        }
    }

    /// Decodes the stored bytes of the narrow value, and returns the bits of the wide value.
    #[inline(never)]
    pub(crate) fn read(self, bytes: &[u8], coding: Coding, is_inline: bool) -> i128 {
        self.apply(match self.from {
            Narrow::I8 => i8::decode(load(bytes, 0), coding).into(),
            Narrow::I16 => i16::decode(load(bytes, 0), coding).into(),
            Narrow::I32 => i32::decode(load(bytes, 0), coding).into(),
            Narrow::I64 => i64::decode(load(bytes, 0), coding).into(),
            Narrow::U8 => u8::decode(load(bytes, 0), coding).into(),
            Narrow::U16 => u16::decode(load(bytes, 0), coding).into(),
            Narrow::U32 | Narrow::F32 => u32::decode(load(bytes, 0), coding).into(),
            Narrow::U64 => u64::decode(load(bytes, 0), coding).into(),
            Narrow::Micros => Timestamp::decode(load(bytes, 0), coding).micros().into(),
            Narrow::Decimal if !coding.shortens(Kind::Decimal) => {
                Unscaled::decode(load(bytes, 0), coding).0
            }
            Narrow::Decimal if is_inline => i64::decode(load(bytes, 0), coding).into(),
            Narrow::Decimal => Unscaled::widened(bytes).0,
        })
    }
}
