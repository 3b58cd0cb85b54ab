//! Conversions between our times and those of `std::time` and jiff.
//!
//! Finer parts are dropped as Fory's Java and Go do: instants round down and durations toward zero.

use super::Duration;
use crate::error::{Error, Result};

impl TryFrom<core::time::Duration> for Duration {
    type Error = Error;

    fn try_from(duration: core::time::Duration) -> Result<Self> {
        duration
            .as_micros()
            .try_into()
            .map(Self::from_micros)
            .map_err(|_| Error::does_not_fit("duration"))
    }
}

impl TryFrom<Duration> for core::time::Duration {
    type Error = Error;

    fn try_from(duration: Duration) -> Result<Self> {
        duration
            .micros()
            .try_into()
            .map(Self::from_micros)
            .map_err(|_| Error::does_not_fit("an unsigned duration"))
    }
}

#[cfg(any(feature = "std", feature = "jiff"))]
fn instant_from_nanos(nanos: i128) -> Result<super::TimestampTz> {
    let micros =
        nanos.div_euclid(1000).try_into().map_err(|_| Error::does_not_fit("timestamptz"))?;
    Ok(super::TimestampTz::from_micros(micros))
}

#[cfg(feature = "std")]
mod system_time {
    use std::time::{Duration, SystemTime, UNIX_EPOCH};

    use crate::error::{Error, Result};
    use crate::scalar::TimestampTz;

    impl TryFrom<SystemTime> for TimestampTz {
        type Error = Error;

        fn try_from(time: SystemTime) -> Result<Self> {
            super::instant_from_nanos(match time.duration_since(UNIX_EPOCH) {
                Ok(after) => after.as_nanos() as i128,
                Err(before) => -(before.duration().as_nanos() as i128),
            })
        }
    }

    impl TryFrom<TimestampTz> for SystemTime {
        type Error = Error;

        fn try_from(instant: TimestampTz) -> Result<Self> {
            let distance = Duration::from_micros(instant.micros().unsigned_abs());
            let time = match instant.micros() {
                ..0 => UNIX_EPOCH.checked_sub(distance),
                0.. => UNIX_EPOCH.checked_add(distance),
            };
            time.ok_or_else(|| Error::does_not_fit("SystemTime"))
        }
    }
}

#[cfg(feature = "jiff")]
mod with_jiff {
    use jiff::{SignedDuration, civil};

    use crate::error::{Error, Result};
    use crate::scalar::{Date, Duration, Time, Timestamp, TimestampTz};

    macro_rules! conversions {
        ($(|$value:ident: $from:ty| -> $to:ty $body:block)*) => {$(
            impl TryFrom<$from> for $to {
                type Error = Error;

                fn try_from($value: $from) -> Result<Self> $body
            }
        )*};
    }

    conversions! {
        |date: civil::Date| -> Date { Date::from_ymd(date.year().into(), date.month() as u8, date.day() as u8) }
        |date: Date| -> civil::Date {
            let (year, month, day) = date.ymd();
            Self::new(year.try_into().map_err(beyond_jiff)?, month as i8, day as i8).map_err(beyond_jiff)
        }
        |time: civil::Time| -> Time { Time::from_micros(time.duration_since(civil::Time::midnight()).as_micros() as i64) }
        |time: Time| -> civil::Time { Self::midnight().checked_add(SignedDuration::from_micros(time.micros())).map_err(beyond_jiff) }
        |local: civil::DateTime| -> Timestamp { Timestamp::new(local.date().try_into()?, local.time().try_into()?) }
        |local: Timestamp| -> civil::DateTime { Ok(Self::from_parts(local.date().try_into()?, local.time().try_into()?)) }
        |instant: jiff::Timestamp| -> TimestampTz { super::instant_from_nanos(instant.as_nanosecond()) }
        |instant: TimestampTz| -> jiff::Timestamp { Self::from_microsecond(instant.micros()).map_err(beyond_jiff) }
        |duration: SignedDuration| -> Duration {
            duration.as_micros().try_into().map(Self::from_micros).map_err(|_| Error::does_not_fit("duration"))
        }
    }

    impl From<Duration> for SignedDuration {
        fn from(duration: Duration) -> Self {
            Self::from_micros(duration.micros())
        }
    }

    fn beyond_jiff<E>(_: E) -> Error {
        Error::does_not_fit("jiff's years -9999 to 9999")
    }
}
