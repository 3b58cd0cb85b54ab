//! Exact decimal numbers of up to 38 digits.

use alloc::format;
use alloc::string::ToString;
use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::str::FromStr;

use crate::error::{Error, Result};

const POWERS_OF_TEN: [u128; Decimal::MAX_DIGITS as usize + 1] = {
    let mut powers = [1; Decimal::MAX_DIGITS as usize + 1];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The range of unscaled values that a precision allows, in the form that is quickest to test.
#[derive(Clone, Copy)]
pub(crate) struct DecimalRange {
    largest: u128,
    /// The difference between the largest value and the smallest.
    distance: u128,
}

impl DecimalRange {
    #[inline(always)]
    pub const fn of_precision(precision: u8) -> Self {
        let largest = POWERS_OF_TEN[precision as usize] - 1;
        Self { largest, distance: 2 * largest }
    }

    #[inline(always)]
    pub fn holds(&self, unscaled: i128) -> bool {
        (unscaled as u128).wrapping_add(self.largest) <= self.distance
    }
}

/// The range of each precision. The table's length is a power of two, so that indexing needs no
/// bounds check.
const RANGES: &[DecimalRange; 64] = &{
    let (mut ranges, mut precision) = ([DecimalRange::of_precision(0); 64], 1);
    while precision <= Decimal::MAX_DIGITS {
        ranges[precision as usize] = DecimalRange::of_precision(precision);
        precision += 1;
    }
    ranges
};

/// An exact decimal number, `unscaled / 10^scale`. Decimals compare by value, so `1.5` equals
/// `1.50`.
///
/// ```
/// use tupleview::Decimal;
///
/// let price: Decimal = "-12.5".parse()?;
/// assert_eq!((price.unscaled(), price.scale()), (-125, 1));
/// assert_eq!(price.rescale(2)?.to_string(), "-12.50");
/// assert!(price.rescale(0).is_err());
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Copy, Default)]
pub struct Decimal {
    unscaled: i128,
    scale: u8,
}

impl Decimal {
    /// The most digits that a decimal can have, and the largest scale.
    pub const MAX_DIGITS: u8 = 38;

    /// Creates the number `unscaled / 10^scale`.
    ///
    /// # Errors
    /// Fails if `unscaled` has more than 38 digits, or if `scale` is above 38.
    pub fn new(unscaled: i128, scale: u8) -> Result<Self> {
        if scale > Self::MAX_DIGITS || !Self::has_digits(unscaled, Self::MAX_DIGITS) {
            return Err(too_many_digits());
        }
        Ok(Self { unscaled, scale })
    }

    /// Creates a decimal without checks, from parts already known to fit a decimal type.
    #[inline]
    pub(crate) const fn from_checked(unscaled: i128, scale: u8) -> Self {
        Self { unscaled, scale }
    }

    /// Whether `unscaled` has at most `precision` digits.
    #[inline(always)]
    pub(crate) fn has_digits(unscaled: i128, precision: u8) -> bool {
        RANGES[usize::from(precision) % RANGES.len()].holds(unscaled)
    }

    /// Returns the value multiplied by `10^scale`, which is its digits without the point.
    pub const fn unscaled(self) -> i128 {
        self.unscaled
    }

    /// Returns the number of digits after the point.
    pub const fn scale(self) -> u8 {
        self.scale
    }

    /// Returns the same number with `scale` digits after the point.
    ///
    /// # Errors
    /// Fails if the new scale would drop a digit other than zero, or if the result would need more
    /// than 38 digits.
    pub fn rescale(self, scale: u8) -> Result<Self> {
        let factor = *POWERS_OF_TEN
            .get(usize::from(scale.abs_diff(self.scale)))
            .ok_or_else(too_many_digits)? as i128;
        let unscaled = if scale >= self.scale {
            self.unscaled.checked_mul(factor).ok_or_else(too_many_digits)?
        } else if self.unscaled % factor == 0 {
            self.unscaled / factor
        } else {
            return Err(Error::does_not_fit(format_args!("{scale} decimal places")));
        };
        Self::new(unscaled, scale)
    }

    /// Returns the whole part, and the fraction in units of 10^-38. Equal numbers give the same
    /// pair, whatever their scales.
    fn normalized(self) -> (i128, i128) {
        let unit = POWERS_OF_TEN[usize::from(self.scale)] as i128;
        let widen = POWERS_OF_TEN[usize::from(Self::MAX_DIGITS - self.scale)] as i128;
        (self.unscaled / unit, self.unscaled % unit * widen)
    }
}

fn too_many_digits() -> Error {
    Error::does_not_fit("the 38 digits of a decimal")
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        self.normalized().cmp(&other.normalized())
    }
}

impl Hash for Decimal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.normalized().hash(state);
    }
}

/// Writes exactly `scale` digits after the point.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = usize::from(self.scale);
        let (magnitude, unit) = (self.unscaled.unsigned_abs(), POWERS_OF_TEN[places]);
        let digits = match places {
            0 => magnitude.to_string(),
            _ => format!("{}.{:0places$}", magnitude / unit, magnitude % unit),
        };
        f.pad_integral(self.unscaled >= 0, "", &digits)
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads digits with an optional sign and point. The scale is the number of digits after the point.
impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let mut digits = whole.bytes().chain(fraction.bytes());
        if whole.len() + fraction.len() == 0 || !digits.clone().all(|byte| byte.is_ascii_digit()) {
            return Err(Error::invalid_input("expected a decimal such as -12.50"));
        }
        let magnitude = digits
            .try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()));
        let (magnitude, scale) =
            magnitude.zip(fraction.len().try_into().ok()).ok_or_else(too_many_digits)?;
        Self::new(if text.starts_with('-') { -magnitude } else { magnitude }, scale)
    }
}
