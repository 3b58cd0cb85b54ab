//! Conversions between our times and those of `std::time`, jiff and chrono, which count nanoseconds.
//!
//! A conversion to a microsecond type drops the finer digits as Fory's Java and Go libraries do:
//! instants round down, and durations round toward zero. A nanosecond type keeps every digit.

use super::{Duration, DurationNs};
use crate::error::{Error, Result};

macro_rules! conversions {
    ($(|$value:ident: $from:ty| -> $to:ty $body:block)*) => {$(
        impl TryFrom<$from> for $to {
            type Error = Error;

            fn try_from($value: $from) -> Result<Self> $body
        }
    )*};
}

/// Converts a type to and from both of our units, by way of its nanoseconds since 1970.
#[cfg(any(feature = "std", feature = "jiff", feature = "chrono"))]
macro_rules! timestamps {
    ($theirs:ty => $micros:ty, $nanos:ty, |$value:ident| $to:expr, |$count:ident| $from:expr) => {
        const _: () = {
            fn to_nanos($value: $theirs) -> Result<i128> {
                Ok($to)
            }

            fn from_nanos($count: i128) -> Result<$theirs> {
                let value: Option<$theirs> = $from;
                value.ok_or_else(|| Error::does_not_fit(stringify!($theirs)))
            }

            conversions! {
                |value: $theirs| -> $micros {
                    let micros = to_nanos(value)?.div_euclid(1000).try_into();
                    micros.map(Self::from_micros).map_err(|_| Error::does_not_fit("a timestamp"))
                }
                |value: $theirs| -> $nanos {
                    let beyond = |_| Error::does_not_fit("a nanosecond timestamp, from 1677 to 2262");
                    to_nanos(value)?.try_into().map(Self::from_nanos).map_err(beyond)
                }
                |stored: $micros| -> $theirs { from_nanos(i128::from(stored.micros()) * 1000) }
                |stored: $nanos| -> $theirs { from_nanos(stored.nanos().into()) }
            }
        };
    };
}

fn duration_of(micros: impl TryInto<i64>) -> Result<Duration> {
    micros.try_into().map(Duration::from_micros).map_err(|_| Error::does_not_fit("duration"))
}

/// `nanos` is `None` if the other library overflowed while counting the nanoseconds.
fn nanos_of(nanos: Option<impl TryInto<i64>>) -> Result<DurationNs> {
    let nanos = nanos.and_then(|nanos| nanos.try_into().ok());
    nanos.map(DurationNs::from_nanos).ok_or_else(|| Error::does_not_fit("duration_ns"))
}

conversions! {
    |duration: core::time::Duration| -> DurationNs { nanos_of(Some(duration.as_nanos())) }
    |duration: DurationNs| -> core::time::Duration {
        let negative = |_| Error::does_not_fit("an unsigned duration");
        duration.nanos().try_into().map(Self::from_nanos).map_err(negative)
    }
    |duration: core::time::Duration| -> Duration { duration_of(duration.as_micros()) }
    |duration: Duration| -> core::time::Duration {
        let negative = |_| Error::does_not_fit("an unsigned duration");
        duration.micros().try_into().map(Self::from_micros).map_err(negative)
    }
}

#[cfg(any(feature = "std", feature = "chrono"))]
const NANOS_PER_SECOND: i128 = 1_000_000_000;

#[cfg(feature = "std")]
mod with_std {
    use std::time::{Duration, SystemTime, UNIX_EPOCH};

    use super::NANOS_PER_SECOND;
    use crate::error::{Error, Result};
    use crate::scalar::{TimestampTz, TimestampTzNs};

    timestamps!(SystemTime => TimestampTz, TimestampTzNs,
        |time| match time.duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        },
        |nanos| {
            let (seconds, rest) = (nanos.abs() / NANOS_PER_SECOND, nanos.abs() % NANOS_PER_SECOND);
            let distance = Duration::new(seconds as u64, rest as u32);
            if nanos < 0 { UNIX_EPOCH.checked_sub(distance) } else { UNIX_EPOCH.checked_add(distance) }
        }
    );
}

#[cfg(feature = "jiff")]
mod with_jiff {
    use jiff::{SignedDuration, civil};

    use super::duration_of;
    use crate::error::{Error, Result};
    use crate::scalar::{Date, Duration, Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs};

    const EPOCH: civil::DateTime = civil::DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

    timestamps!(jiff::Timestamp => TimestampTz, TimestampTzNs,
        |instant| instant.as_nanosecond(),
        |nanos| jiff::Timestamp::from_duration(SignedDuration::from_nanos_i128(nanos)).ok()
    );
    timestamps!(civil::DateTime => Timestamp, TimestampNs,
        |local| local.duration_since(EPOCH).as_nanos(),
        |nanos| EPOCH.checked_add(SignedDuration::from_nanos_i128(nanos)).ok()
    );

    conversions! {
        |date: civil::Date| -> Date { Date::from_ymd(date.year().into(), date.month() as u8, date.day() as u8) }
        |date: Date| -> civil::Date {
            let (year, month, day) = date.ymd();
            Self::new(year.try_into().map_err(beyond_jiff)?, month as i8, day as i8).map_err(beyond_jiff)
        }
        |time: civil::Time| -> Time { Time::from_micros(time.duration_since(civil::Time::midnight()).as_micros() as i64) }
        |time: Time| -> civil::Time { Self::midnight().checked_add(SignedDuration::from_micros(time.micros())).map_err(beyond_jiff) }
        |duration: SignedDuration| -> Duration { duration_of(duration.as_micros()) }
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

#[cfg(feature = "chrono")]
mod with_chrono {
    use chrono::{DateTime, NaiveDateTime, NaiveTime, TimeDelta, Timelike, Utc};

    use super::{NANOS_PER_SECOND, duration_of};
    use crate::error::{Error, Result};
    use crate::scalar::{Duration, Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs};

    timestamps!(DateTime<Utc> => TimestampTz, TimestampTzNs,
        |instant| nanos_of(instant.timestamp(), instant.nanosecond())?,
        |nanos| instant_of(nanos)
    );
    timestamps!(NaiveDateTime => Timestamp, TimestampNs,
        |local| nanos_of(local.and_utc().timestamp(), local.nanosecond())?,
        |nanos| instant_of(nanos).map(|instant| instant.naive_utc())
    );

    conversions! {
        |time: NaiveTime| -> Time {
            let nanos = nanos_of(time.num_seconds_from_midnight().into(), time.nanosecond())?;
            Time::from_micros((nanos / 1000) as i64)
        }
        |delta: TimeDelta| -> Duration {
            duration_of((i128::from(delta.num_seconds()) * NANOS_PER_SECOND + i128::from(delta.subsec_nanos())) / 1000)
        }
    }

    impl From<Time> for NaiveTime {
        fn from(time: Time) -> Self {
            Self::MIN + TimeDelta::microseconds(time.micros())
        }
    }

    impl From<Duration> for TimeDelta {
        fn from(duration: Duration) -> Self {
            Self::microseconds(duration.micros())
        }
    }

    /// Returns the total nanoseconds. It refuses a leap second, which would otherwise turn into the
    /// second after it.
    fn nanos_of(seconds: i64, nanos: u32) -> Result<i128> {
        match i128::from(nanos) {
            NANOS_PER_SECOND.. => Err(Error::does_not_fit("a day without leap seconds")),
            nanos => Ok(i128::from(seconds) * NANOS_PER_SECOND + nanos),
        }
    }

    fn instant_of(nanos: i128) -> Option<DateTime<Utc>> {
        let seconds = nanos.div_euclid(NANOS_PER_SECOND).try_into().ok()?;
        DateTime::from_timestamp(seconds, nanos.rem_euclid(NANOS_PER_SECOND) as u32)
    }
}

#[cfg(feature = "jiff")]
conversions! {
    |duration: jiff::SignedDuration| -> DurationNs { nanos_of(Some(duration.as_nanos())) }
    |duration: DurationNs| -> jiff::SignedDuration { Ok(Self::from_nanos(duration.nanos())) }
}

#[cfg(feature = "chrono")]
conversions! {
    |duration: chrono::TimeDelta| -> DurationNs { nanos_of(duration.num_nanoseconds()) }
    |duration: DurationNs| -> chrono::TimeDelta { Ok(Self::nanoseconds(duration.nanos())) }
}
