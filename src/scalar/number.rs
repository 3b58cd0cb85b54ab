//! The one conversion between integers, floats and decimals. Nothing is ever rounded or cut.

use super::decimal::Decimal;

/// A number of any type. Each method gives `None` unless its result is exactly this number.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Signed(i128),
    Unsigned(u128),
    Float(f64),
    Decimal(Decimal),
}

impl Number {
    #[inline]
    pub fn to_integer<T: TryFrom<i128> + TryFrom<u128>>(self) -> Option<T> {
        match self {
            Self::Signed(n) => n.try_into().ok(),
            Self::Unsigned(n) => n.try_into().ok(),
            // The range is checked first because the cast saturates. It excludes its end because
            // `i128::MAX` rounds up to 2^127.
            Self::Float(x) => (x % 1.0 == 0.0 && (i128::MIN as f64..i128::MAX as f64).contains(&x))
                .then(|| (x as i128).try_into().ok())?,
            Self::Decimal(decimal) => decimal.rescale(0).ok()?.unscaled().try_into().ok(),
        }
    }

    /// Returns `None` for every decimal, since most decimal fractions have no exact binary form.
    #[inline]
    pub fn to_f64(self) -> Option<f64> {
        let (magnitude, float) = match self {
            Self::Signed(n) => (n.unsigned_abs(), n as f64),
            Self::Unsigned(n) => (n, n as f64),
            Self::Float(x) => return Some(x),
            Self::Decimal(_) => return None,
        };
        // Counts significant bits, because a cast there and back saturates and hides some rounding.
        let zeros = magnitude.leading_zeros() + magnitude.trailing_zeros();
        (zeros + f64::MANTISSA_DIGITS >= u128::BITS).then_some(float)
    }

    #[inline]
    pub fn to_f32(self) -> Option<f32> {
        self.to_f64().filter(|&x| f64::from(x as f32) == x || x.is_nan()).map(|x| x as f32)
    }

    #[inline]
    pub fn to_decimal(self, precision: u8, scale: u8) -> Option<Decimal> {
        let decimal = match self {
            Self::Decimal(decimal) => decimal,
            _ => Decimal::new(self.to_integer()?, 0).ok()?,
        };
        let scaled = decimal.rescale(scale).ok()?;
        Decimal::has_digits(scaled.unscaled(), precision).then_some(scaled)
    }
}
