//! Dates and times as the integers that are stored. The calendar is the proleptic Gregorian one.

use crate::error::{Error, Result};

pub(super) const MICROS_PER_SECOND: i64 = 1_000_000;
pub(crate) const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;

// The calendar repeats every 400 years, which carries `datealgo` over the whole range of an `i32`.
const YEARS_PER_CYCLE: i32 = 400;
const DAYS_PER_CYCLE: i32 = 146_097;

/// A day, counted from 1970-01-01. Its text is ISO 8601, such as `2024-02-29` or `+12345-01-01`.
///
/// ```
/// let date = tupleview::Date::from_ymd(2024, 2, 29)?;
/// assert_eq!((date.days(), date.to_string().as_str()), (19782, "2024-02-29"));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(i32);

impl Date {
    /// The day that lies `days` after 1970-01-01.
    pub const fn from_days(days: i32) -> Self {
        Self(days)
    }

    /// Days since 1970-01-01.
    pub const fn days(self) -> i32 {
        self.0
    }

    /// The day with this year, month (1 to 12) and day of the month.
    ///
    /// # Errors
    /// There is no such day, or it lies over five million years away.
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

    /// The year, month and day of the month.
    pub const fn ymd(self) -> (i32, u8, u8) {
        let (year, month, day) = datealgo::rd_to_date(self.0.rem_euclid(DAYS_PER_CYCLE));
        (year + self.0.div_euclid(DAYS_PER_CYCLE) * YEARS_PER_CYCLE, month, day)
    }
}

/// A time of day in microseconds since midnight. Its text is like `23:59:59.999999`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// The time that lies `micros` after midnight.
    ///
    /// # Errors
    /// `micros` is negative, or a whole day or more.
    pub fn from_micros(micros: i64) -> Result<Self> {
        if Self::is_valid(micros) { Ok(Self(micros)) } else { Err(Error::does_not_fit("time")) }
    }

    #[inline]
    pub(crate) const fn is_valid(micros: i64) -> bool {
        0 <= micros && micros < MICROS_PER_DAY
    }

    /// For a number that has already passed [`Self::is_valid`].
    #[inline]
    pub(crate) const fn from_checked(micros: i64) -> Self {
        Self(micros)
    }

    /// Microseconds since midnight.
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
            /// The value that is stored as `micros`.
            pub const fn from_micros(micros: i64) -> Self {
                Self(micros)
            }

            /// The stored number of microseconds.
            pub const fn micros(self) -> i64 {
                self.0
            }
        }
    };
}

microsecond_type! {
    /// A date and time with no zone, in microseconds since 1970-01-01T00:00.
    ///
    /// Its text is like `2024-02-29T12:34:56.000001`; parsing also takes a space for the `T`.
    Timestamp
}

microsecond_type! {
    /// An instant, in microseconds since 1970-01-01T00:00Z. No zone is stored.
    ///
    /// Its text is like `2024-02-29T12:34:56.000001Z`; parsing also takes an offset for the `Z`.
    TimestampTz
}

microsecond_type! {
    /// A signed length of time in microseconds.
    Duration
}

impl Timestamp {
    /// That time on that day.
    ///
    /// # Errors
    /// The day lies over 292,000 years away.
    pub fn new(date: Date, time: Time) -> Result<Self> {
        micros_since_epoch(date, time.micros()).map(Self)
    }

    /// The day.
    pub const fn date(self) -> Date {
        Date(self.0.div_euclid(MICROS_PER_DAY) as i32)
    }

    /// The time of day.
    pub const fn time(self) -> Time {
        Time(self.0.rem_euclid(MICROS_PER_DAY))
    }

    /// The instant at which a clock in UTC shows this date and time.
    pub const fn assume_utc(self) -> TimestampTz {
        TimestampTz(self.0)
    }
}

impl TimestampTz {
    /// The date and time in UTC.
    pub const fn to_utc(self) -> Timestamp {
        Timestamp(self.0)
    }
}

pub(super) fn micros_since_epoch(date: Date, micros_into_day: i64) -> Result<i64> {
    let micros = i128::from(date.0) * i128::from(MICROS_PER_DAY) + i128::from(micros_into_day);
    micros.try_into().map_err(|_| Error::does_not_fit("timestamp"))
}
