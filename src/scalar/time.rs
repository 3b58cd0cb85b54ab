//! Dates and times as the integers that are stored. The calendar is the proleptic Gregorian one.

use crate::error::{Error, Result};

pub(super) const MICROS_PER_SECOND: i64 = 1_000_000;
pub(crate) const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;

// The calendar repeats every 400 years. Splitting off whole cycles extends `datealgo`, whose range
// is smaller, to every day that an `i32` can count.
const YEARS_PER_CYCLE: i32 = 400;
const DAYS_PER_CYCLE: i32 = 146_097;

/// A date, stored as the number of days since 1970-01-01. Its text form is ISO 8601, such as
/// `2024-02-29` or `+12345-01-01`.
///
/// ```
/// let date = tupleview::Date::from_ymd(2024, 2, 29)?;
/// assert_eq!((date.days(), date.to_string().as_str()), (19782, "2024-02-29"));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(i32);

impl Date {
    /// Returns the date that is `days` days after 1970-01-01.
    pub const fn from_days(days: i32) -> Self {
        Self(days)
    }

    /// Returns the number of days since 1970-01-01.
    pub const fn days(self) -> i32 {
        self.0
    }

    /// Returns the date with this year, month (1 to 12) and day of the month.
    ///
    /// # Errors
    /// Fails if the calendar has no such day, or if the date is too far from 1970 for an `i32` of
    /// days (over five million years).
    pub fn from_ymd(year: i32, month: u8, day: u8) -> Result<Self> {
        let (cycles, year) = (year.div_euclid(YEARS_PER_CYCLE), year.rem_euclid(YEARS_PER_CYCLE));
        if !(1..=12).contains(&month) || !(1..=datealgo::days_in_month(year, month)).contains(&day)
        {
            return Err(Error::invalid_input("the calendar has no such day"));
        }
        let days = i64::from(cycles) * i64::from(DAYS_PER_CYCLE)
            + i64::from(datealgo::date_to_rd((year, month, day)));
        days.try_into().map(Self).map_err(|_| Error::does_not_fit("date"))
    }

    /// Returns the year, the month (1 to 12) and the day of the month.
    pub const fn ymd(self) -> (i32, u8, u8) {
        let (year, month, day) = datealgo::rd_to_date(self.0.rem_euclid(DAYS_PER_CYCLE));
        (year + self.0.div_euclid(DAYS_PER_CYCLE) * YEARS_PER_CYCLE, month, day)
    }
}

/// A time of day, stored as microseconds since midnight. Its text form looks like
/// `23:59:59.999999`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// Returns the time that is `micros` microseconds after midnight.
    ///
    /// # Errors
    /// Fails if `micros` is negative, or is a whole day or more.
    pub fn from_micros(micros: i64) -> Result<Self> {
        if Self::is_valid(micros) { Ok(Self(micros)) } else { Err(Error::does_not_fit("time")) }
    }

    #[inline]
    pub(crate) const fn is_valid(micros: i64) -> bool {
        0 <= micros && micros < MICROS_PER_DAY
    }

    /// Creates a time without a check, from a number that has already passed [`Self::is_valid`].
    #[inline]
    pub(crate) const fn from_checked(micros: i64) -> Self {
        Self(micros)
    }

    /// Returns the number of microseconds since midnight.
    pub const fn micros(self) -> i64 {
        self.0
    }
}

macro_rules! microsecond_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(i64);

        impl $name {
            /// Creates a value from a number of microseconds, which for a timestamp counts from
            /// 1970-01-01T00:00.
            pub const fn from_micros(micros: i64) -> Self {
                Self(micros)
            }

            /// Returns the number of microseconds, which for a timestamp counts from
            /// 1970-01-01T00:00.
            pub const fn micros(self) -> i64 {
                self.0
            }
        }
    };
}

microsecond_type! {
    /// A date and time with no zone, in microseconds since 1970-01-01T00:00.
    ///
    /// Its text form looks like `2024-02-29T12:34:56.000001`. Parsing also accepts a space in place
    /// of the `T`.
    Timestamp
}

microsecond_type! {
    /// An instant, in microseconds since 1970-01-01T00:00Z. No zone is stored.
    ///
    /// Its text form looks like `2024-02-29T12:34:56.000001Z`. Parsing also accepts an offset, such
    /// as `+02:00`, in place of the `Z`.
    TimestampTz
}

microsecond_type! {
    /// A signed length of time in microseconds.
    Duration
}

impl Timestamp {
    /// Combines a date and a time of day into a timestamp.
    ///
    /// # Errors
    /// Fails if the date is too far from 1970 for an `i64` of microseconds (over 292,000 years).
    pub fn new(date: Date, time: Time) -> Result<Self> {
        micros_since_epoch(date, time.micros()).map(Self)
    }

    /// Returns the date part of the timestamp.
    pub const fn date(self) -> Date {
        Date(self.0.div_euclid(MICROS_PER_DAY) as i32)
    }

    /// Returns the time of day.
    pub const fn time(self) -> Time {
        Time(self.0.rem_euclid(MICROS_PER_DAY))
    }

    /// Returns the instant at which a clock in UTC shows this date and time.
    pub const fn assume_utc(self) -> TimestampTz {
        TimestampTz(self.0)
    }
}

impl TimestampTz {
    /// Returns the date and time that a clock in UTC shows at this instant.
    pub const fn to_utc(self) -> Timestamp {
        Timestamp(self.0)
    }
}

pub(super) fn micros_since_epoch(date: Date, micros_into_day: i64) -> Result<i64> {
    let micros = i128::from(date.0) * i128::from(MICROS_PER_DAY) + i128::from(micros_into_day);
    micros.try_into().map_err(|_| Error::does_not_fit("timestamp"))
}
