//! The exact order of integers, floats and decimals among one another, and the hash that goes with it.

use core::cmp::Ordering;
use core::hash::{Hash, Hasher};

use super::number::Number;

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// The power of two that the last bit of a subnormal `f64` stands for.
const LEAST_EXPONENT: i32 = f64::MIN_EXP - f64::MANTISSA_DIGITS as i32;

/// The kinds of number, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Class {
    NegativeInfinity,
    Negative,
    Zero,
    Positive,
    Infinity,
    Nan,
}

/// The fraction `odd * 2^twos / 5^fives` in lowest terms, so that each magnitude has only one form.
#[derive(Clone, Copy, Default, Hash)]
struct Magnitude {
    odd: u128,
    twos: i32,
    /// At most the largest scale of a decimal, so `5^fives` is below 2^89.
    fives: u8,
}

impl Magnitude {
    /// Reduces `digits * 2^twos / 5^fives` to lowest terms. `digits` must not be zero.
    fn reduced(digits: u128, twos: i32, mut fives: u8) -> Self {
        let zeros = digits.trailing_zeros();
        let mut odd = digits >> zeros;
        while fives > 0 && odd.is_multiple_of(5) {
            (odd, fives) = (odd / 5, fives - 1);
        }
        Self { odd, twos: twos + zeros as i32, fives }
    }

    /// Multiplies both sides by both denominators, which leaves two binary numbers.
    fn compare(self, other: Self) -> Ordering {
        self.numerator_times_fives(other.fives).cmp(&other.numerator_times_fives(self.fives))
    }

    /// Returns `odd * 2^twos * 5^fives` as a 256-bit float: its exponent, and then its bits
    /// starting from the highest set bit.
    fn numerator_times_fives(self, fives: u8) -> (i32, u128, u128) {
        let (high, low, twos) = match wide_product(self.odd, 5_u128.pow(fives.into())) {
            (0, low) => (low, 0, self.twos),
            (high, low) => (high, low, self.twos + u128::BITS as i32),
        };
        let shift = high.leading_zeros();
        (twos - shift as i32, high << shift | low.unbounded_shr(u128::BITS - shift), low << shift)
    }
}

/// The upper and the lower half of `a * b`.
fn wide_product(a: u128, b: u128) -> (u128, u128) {
    let halves = |n: u128| (n >> u64::BITS, u128::from(n as u64));
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    // A product of two halves leaves room to add another half.
    let (first_carry, middle) = halves(a_high * b_low + halves(a_low * b_low).0);
    let (second_carry, _) = halves(a_low * b_high + middle);
    (a_high * b_high + first_carry + second_carry, a.wrapping_mul(b))
}

impl Number {
    /// Returns a form that is the same for all equal numbers, whatever their types.
    fn canonical(self) -> (Class, Magnitude) {
        let only = |class| (class, Magnitude::default());
        let (is_negative, digits, twos, fives) = match self {
            Self::Signed(n) => (n < 0, n.unsigned_abs(), 0, 0),
            Self::Unsigned(n) => (false, n, 0, 0),
            Self::Decimal(decimal) => {
                let (unscaled, scale) = (decimal.unscaled(), decimal.scale());
                (unscaled < 0, unscaled.unsigned_abs(), -i32::from(scale), scale)
            }
            Self::Float(f64::INFINITY) => return only(Class::Infinity),
            Self::Float(f64::NEG_INFINITY) => return only(Class::NegativeInfinity),
            Self::Float(x) if x.is_nan() => return only(Class::Nan),
            Self::Float(x) => {
                let bits = x.abs().to_bits();
                // Subnormal numbers have the exponent of the least normal ones, and no leading one.
                let steps = (bits >> FRACTION_BITS).saturating_sub(1);
                let mantissa = bits - (steps << FRACTION_BITS);
                (x < 0.0, mantissa.into(), LEAST_EXPONENT + steps as i32, 0)
            }
        };
        if digits == 0 {
            return only(Class::Zero);
        }
        let class = if is_negative { Class::Negative } else { Class::Positive };
        (class, Magnitude::reduced(digits, twos, fives))
    }

    fn compare_across_types(self, other: Self) -> Ordering {
        match (self.canonical(), other.canonical()) {
            ((Class::Positive, ours), (Class::Positive, theirs)) => ours.compare(theirs),
            ((Class::Negative, ours), (Class::Negative, theirs)) => theirs.compare(ours),
            ((ours, _), (theirs, _)) => ours.cmp(&theirs),
        }
    }
}

/// Numbers compare by value. `0.0` equals `-0.0`, and all NaNs are equal to each other and greater
/// than any other number.
impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        // The values of one column have one type, and need no common form.
        let within_type = match (self, other) {
            (Self::Signed(a), Self::Signed(b)) => Some(a.cmp(b)),
            (Self::Unsigned(a), Self::Unsigned(b)) => Some(a.cmp(b)),
            (Self::Float(a), Self::Float(b)) => a.partial_cmp(b),
            (Self::Decimal(a), Self::Decimal(b)) if a.scale() == b.scale() => {
                Some(a.unscaled().cmp(&b.unscaled()))
            }
            _ => None,
        };
        within_type.unwrap_or_else(|| self.compare_across_types(*other))
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.canonical().hash(state);
    }
}
