//! Times in nanoseconds: timestamps from 1677 to 2262, and durations of up to 292 years.

use alloc::string::{String, ToString};
use core::fmt::{self, Debug, Display, Formatter};
use core::str::FromStr;

use super::time::{Duration, Timestamp, TimestampTz};
use crate::error::{Error, Result};

pub(crate) const NANOS_PER_MICRO: i64 = 1000;

macro_rules! nanosecond_types {
    ($($(#[$doc:meta])* $name:ident: $coarse:ident, $word:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(i64);

        impl $name {
            /// Creates a value from a number of nanoseconds, which for a timestamp counts from
            /// 1970-01-01T00:00.
            pub const fn from_nanos(nanos: i64) -> Self {
                Self(nanos)
            }

            /// Returns the number of nanoseconds, which for a timestamp counts from
            /// 1970-01-01T00:00.
            pub const fn nanos(self) -> i64 {
                self.0
            }

            fn of_parts(whole: $coarse, nanos: i64) -> Result<Self> {
                let nanos = i128::from(whole.micros()) * i128::from(NANOS_PER_MICRO) + i128::from(nanos);
                nanos.try_into().map(Self).map_err(|_| Error::does_not_fit($word))
            }
        }

        impl TryFrom<$coarse> for $name {
            type Error = Error;

            fn try_from(whole: $coarse) -> Result<Self> {
                Self::of_parts(whole, 0)
            }
        }

        /// Converts to microseconds without rounding. Fails if the value is not a whole number of
        /// microseconds.
        impl TryFrom<$name> for $coarse {
            type Error = Error;

            fn try_from(fine: $name) -> Result<Self> {
                let is_whole = fine.0 % NANOS_PER_MICRO == 0;
                is_whole.then(|| Self::from_micros(fine.0 / NANOS_PER_MICRO)).ok_or_else(|| Error::does_not_fit("whole microseconds"))
            }
        }

        impl Debug for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                Display::fmt(self, f)
            }
        }
    )*};
}

macro_rules! timestamp_texts {
    ($($name:ident: $zone:literal),*) => {$(
        impl Display for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                let (micros, nanos) = (self.0.div_euclid(NANOS_PER_MICRO), self.0.rem_euclid(NANOS_PER_MICRO));
                f.pad(&alloc::format!("{}{nanos:03}{}", Timestamp::from_micros(micros), $zone))
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                let (whole, nanos) = split_nanos(text)?;
                Self::of_parts(whole.parse()?, nanos)
            }
        }
    )*};
}

nanosecond_types! {
    /// A date and time with no zone, like [`Timestamp`] but in nanoseconds. Its text form has nine
    /// digits after the point.
    TimestampNs: Timestamp, "timestamp_ns";
    /// An instant, like [`TimestampTz`] but in nanoseconds. Its text form has nine digits after the
    /// point.
    TimestampTzNs: TimestampTz, "timestamptz_ns";
    /// A signed length of time, like [`Duration`] but in nanoseconds. Its text form looks like
    /// `1500ns`.
    DurationNs: Duration, "duration_ns";
}

timestamp_texts!(TimestampNs: "", TimestampTzNs: "Z");

impl Display for DurationNs {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(&alloc::format!("{}ns", self.0))
    }
}

impl FromStr for DurationNs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let nanos = text.strip_suffix("ns").and_then(|digits| digits.parse().ok());
        nanos.map(Self).ok_or_else(|| Error::invalid_input("expected a duration such as 1500ns"))
    }
}

/// Removes the digits finer than a microsecond from `text`. Returns the remaining text, and the
/// removed digits as a number of nanoseconds.
fn split_nanos(text: &str) -> Result<(String, i64)> {
    let Some((before, after)) = text.split_once('.') else { return Ok((text.to_string(), 0)) };
    let (fraction, zone) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
    let (micros, finer) = fraction.split_at(fraction.len().min(6));
    let mut digits = finer.bytes().chain([b'0'; 3]).map(|digit| i64::from(digit - b'0'));
    let nanos = digits.by_ref().take(3).fold(0, |nanos, digit| nanos * 10 + digit);
    if digits.any(|digit| digit != 0) {
        return Err(Error::does_not_fit("whole nanoseconds"));
    }
    Ok(([before, ".", micros, zone].concat(), nanos))
}
