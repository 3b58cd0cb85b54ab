//! The ISO 8601 text of dates and times. Parsing is exact: it never rounds or drops a part.

use core::fmt::{self, Debug, Display, Formatter};
use core::str::FromStr;

use super::time::{
    Date, Duration, MICROS_PER_SECOND, Time, Timestamp, TimestampTz, micros_since_epoch,
};
use crate::error::{Error, Result};

const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
const FRACTION_DIGITS: usize = 6;

/// As `write!`, but with the formatter's width and alignment.
macro_rules! write_padded {
    ($f:ident, $($text:tt)*) => {
        match $f.width() {
            Some(_) => $f.pad(&alloc::format!($($text)*)),
            None => write!($f, $($text)*),
        }
    };
}

impl Display for Date {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.ymd() {
            (year @ 0..=9999, month, day) => write_padded!(f, "{year:04}-{month:02}-{day:02}"),
            (year, month, day) => write_padded!(f, "{year:+05}-{month:02}-{day:02}"),
        }
    }
}

impl Display for Time {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (seconds, fraction) =
            (self.micros() / MICROS_PER_SECOND, self.micros() % MICROS_PER_SECOND);
        write_padded!(
            f,
            "{:02}:{:02}:{:02}.{fraction:06}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        )
    }
}

impl Display for Timestamp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_padded!(f, "{}T{}", self.date(), self.time())
    }
}

impl Display for TimestampTz {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_padded!(f, "{}Z", self.to_utc())
    }
}

impl Debug for Duration {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}µs", self.micros())
    }
}

macro_rules! iso_text {
    ($($name:ident: $parse:ident, $expected:literal;)*) => {$(
        impl Debug for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                Display::fmt(self, f)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                $parse(text).unwrap_or_else(|| Err(Error::invalid_input(concat!("expected ", $expected))))
            }
        }
    )*};
}

iso_text! {
    Date: date, "a date such as 2024-02-29";
    Time: time, "a time such as 23:59 or 23:59:59.999999";
    Timestamp: timestamp, "a date and time with no zone, such as 2024-02-29T12:34:56";
    TimestampTz: instant, "a date and time with a zone, such as 2024-02-29T12:34:56Z";
}

/// The result of parsing: `None` if the text has the wrong form, and an error if it has the right
/// form but an impossible value.
type Parsed<T> = Option<Result<T>>;

fn date(text: &str) -> Parsed<Date> {
    let (rest, day) = text.rsplit_once('-')?;
    let (year, month) = rest.rsplit_once('-')?;
    let year_has_form = if year.starts_with(['+', '-']) { year.len() > 4 } else { year.len() == 4 };
    let year = year.parse().ok().filter(|_| year_has_form)?;
    Some(Date::from_ymd(year, two_digits(month, 100)?, two_digits(day, 100)?))
}

fn time(text: &str) -> Parsed<Time> {
    let (hour, rest) = text.split_once(':')?;
    let (minute, rest) = rest.split_once(':').unwrap_or((rest, "00"));
    let (second, fraction) = rest.split_once('.').unwrap_or((rest, "0"));
    let whole = minutes(hour, minute)? * MICROS_PER_MINUTE
        + i64::from(two_digits(second, 60)?) * MICROS_PER_SECOND;
    if fraction.is_empty() || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (kept, finer) = fraction.split_at(fraction.len().min(FRACTION_DIGITS));
    if finer.bytes().any(|digit| digit != b'0') {
        return Some(Err(Error::does_not_fit("whole microseconds")));
    }
    let micros = kept.parse::<i64>().ok()? * 10_i64.pow((FRACTION_DIGITS - kept.len()) as u32);
    Some(Time::from_micros(whole + micros))
}

fn timestamp(text: &str) -> Parsed<Timestamp> {
    Some(date_and_time(text, 0)?.map(Timestamp::from_micros))
}

fn instant(text: &str) -> Parsed<TimestampTz> {
    let (local, zone) = text.split_at(text.rfind(['Z', 'z', '+', '-'])?);
    let minutes_east = match zone.split_at(1) {
        ("Z" | "z", "") => 0,
        ("+", offset) => zone_minutes(offset)?,
        ("-", offset) => -zone_minutes(offset)?,
        _ => return None,
    };
    Some(date_and_time(local, minutes_east)?.map(TimestampTz::from_micros))
}

fn date_and_time(text: &str, minutes_east: i64) -> Parsed<i64> {
    let (day, clock) = text.split_once(['T', 't', ' '])?;
    let (day, clock) = (date(day)?, time(clock)?);
    Some(day.and_then(|day| {
        micros_since_epoch(day, clock?.micros() - minutes_east * MICROS_PER_MINUTE)
    }))
}

/// Reads `hh`, `hhmm` or `hh:mm`.
fn zone_minutes(text: &str) -> Option<i64> {
    match text.split_at_checked(2)? {
        (hour, "") => minutes(hour, "00"),
        (hour, minute) => minutes(hour, minute.strip_prefix(':').unwrap_or(minute)),
    }
}

fn minutes(hour: &str, minute: &str) -> Option<i64> {
    Some(i64::from(two_digits(hour, 24)?) * 60 + i64::from(two_digits(minute, 60)?))
}

fn two_digits(text: &str, below: u8) -> Option<u8> {
    let &[tens @ b'0'..=b'9', ones @ b'0'..=b'9'] = text.as_bytes() else { return None };
    Some((tens - b'0') * 10 + (ones - b'0')).filter(|&number| number < below)
}
