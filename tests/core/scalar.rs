//! Decimals, dates and times: their ranges, text and conversions.

use std::collections::HashSet;
use std::fmt::Display;
use std::str::FromStr;
use std::time::{self, SystemTime, UNIX_EPOCH};

use tupleview::ErrorKind::{DoesNotFit, InvalidInput};
use tupleview::{Date, Decimal, Duration, Error, Time, Timestamp, TimestampTz};

use crate::assert_fails;

const LARGEST: i128 = 10_i128.pow(38) - 1;
const DAY: i64 = 86_400_000_000;

#[track_caller]
fn parse<T: FromStr<Err = Error>>(text: &str) -> T {
    text.parse().unwrap()
}

#[track_caller]
fn assert_spelled<T: FromStr<Err = Error> + Display + PartialEq>(value: T, text: &str) {
    assert_eq!(value.to_string(), text);
    assert!(parse::<T>(text) == value, "{text}");
}

#[track_caller]
fn assert_malformed<T: FromStr<Err = Error>>(texts: &[&str]) {
    for text in texts {
        assert!(text.parse::<T>().is_err(), "{text:?} was accepted");
        assert_fails!(text.parse::<T>(), InvalidInput(_));
    }
}

#[test]
fn decimal_text_keeps_every_place() {
    for (unscaled, scale, text) in [
        (0, 0, "0"),
        (0, 2, "0.00"),
        (-5, 3, "-0.005"),
        (1250, 2, "12.50"),
        (LARGEST, 0, "99999999999999999999999999999999999999"),
        (-LARGEST, 38, "-0.99999999999999999999999999999999999999"),
    ] {
        assert_spelled(Decimal::new(unscaled, scale).unwrap(), text);
        assert_eq!(parse::<Decimal>(text).scale(), scale);
    }
    let loose = ["+1.5", ".5", "5.", "007", "-0"].map(|text| parse::<Decimal>(text).to_string());
    assert_eq!(loose, ["1.5", "0.5", "5", "7", "0"]);
    assert_malformed::<Decimal>(&["", ".", "-", "--1", "1.2.3", "1e3", "1,5", " 1", "1.-5", "١"]);
}

#[test]
fn a_decimal_has_at_most_38_digits() {
    for (unscaled, scale) in [(LARGEST + 1, 0), (-LARGEST - 1, 0), (i128::MIN, 0), (1, 39)] {
        assert_fails!(Decimal::new(unscaled, scale), DoesNotFit { .. });
    }
    for text in ["9".repeat(39), "9".repeat(100), format!("0.{}1", "0".repeat(256))] {
        assert_fails!(text.parse::<Decimal>(), DoesNotFit { .. });
    }
}

#[test]
fn rescaling_never_rounds() {
    let price = parse::<Decimal>("-1.50");
    assert_eq!(
        [1, 2, 4].map(|scale| price.rescale(scale).unwrap().unscaled()),
        [-15, -150, -15000]
    );
    for scale in [0, 38, 39, 255] {
        assert_fails!(price.rescale(scale), DoesNotFit { .. });
    }
    assert_fails!(Decimal::new(LARGEST, 0).unwrap().rescale(38), DoesNotFit { .. });
}

#[test]
fn decimals_compare_and_hash_by_value() {
    let (huge, tiny) = ("9".repeat(38), format!("0.{}1", "0".repeat(37)));
    let rising = ["-2", "-1.5", "-1.25", "-0.1", "0", &tiny, "0.9", "1.05", "1.5", &huge];
    assert!(rising.map(parse::<Decimal>).is_sorted_by(|low, high| low < high && low != high));
    assert_eq!(HashSet::from(["1.5", "1.50", "1.500", "15"].map(parse::<Decimal>)).len(), 2);
}

#[test]
fn every_date_has_iso_text() {
    for (days, text) in [
        (0, "1970-01-01"),
        (-1, "1969-12-31"),
        (11_016, "2000-02-29"),
        (-719_528, "0000-01-01"),
        (-719_529, "-0001-12-31"),
        (2_932_896, "9999-12-31"),
        (2_932_897, "+10000-01-01"),
        (i32::MAX, "+5881580-07-11"),
        (i32::MIN, "-5877641-06-23"),
    ] {
        assert_spelled(Date::from_days(days), text);
    }
    assert_fails!("+5881580-07-12".parse::<Date>(), DoesNotFit { .. });
    assert_fails!(Date::from_ymd(i32::MIN, 1, 1), DoesNotFit { .. });
    assert_malformed::<Date>(&[
        "1900-02-29",
        "2024-04-31",
        "2024-13-01",
        "2024-00-01",
        "2024-01-00",
    ]);
    assert_malformed::<Date>(&[
        "",
        "24-01-02",
        "2024-1-2",
        "01-02-2024",
        "12345-01-01",
        "-001-01-01",
    ]);
}

#[test]
fn a_time_lies_within_one_day_and_is_never_rounded() {
    assert_spelled(Time::from_micros(0).unwrap(), "00:00:00.000000");
    assert_spelled(Time::from_micros(DAY - 1).unwrap(), "23:59:59.999999");
    assert_fails!(Time::from_micros(-1), DoesNotFit { .. });
    assert_fails!(Time::from_micros(DAY), DoesNotFit { .. });
    let short = ["01:02", "00:00:03", "00:00:00.5", "00:00:00.000001000"];
    assert_eq!(
        short.map(|text| parse::<Time>(text).micros()),
        [3_720_000_000, 3_000_000, 500_000, 1]
    );
    assert_fails!("00:00:00.0000001".parse::<Time>(), DoesNotFit { .. });
    assert_malformed::<Time>(&[
        "24:00",
        "12:60",
        "23:59:60",
        "1:02",
        "12",
        "12:00:00.",
        "12:00:00.+1",
    ]);
    assert_malformed::<Time>(&["12:00:00.12345é", "12:00Z", "12:00.5"]);
}

#[test]
fn every_timestamp_has_iso_text() {
    for (micros, text) in [
        (-1, "1969-12-31T23:59:59.999999"),
        (1_709_210_096_000_001, "2024-02-29T12:34:56.000001"),
        (i64::MAX, "+294247-01-10T04:00:54.775807"),
        (i64::MIN, "-290308-12-21T19:59:05.224192"),
    ] {
        let local = Timestamp::from_micros(micros);
        assert_spelled(local, text);
        assert_spelled(local.assume_utc(), &format!("{text}Z"));
        assert_eq!(Timestamp::new(local.date(), local.time()).unwrap(), local);
    }
    assert_eq!(parse::<Timestamp>("1970-01-02 00:00").micros(), DAY);
    assert_fails!("+294247-01-10T04:00:54.775808".parse::<Timestamp>(), DoesNotFit { .. });
    assert_fails!(Timestamp::new(Date::from_days(i32::MIN), Time::default()), DoesNotFit { .. });
}

#[test]
fn a_zone_is_applied_and_neither_guessed_nor_dropped() {
    for text in ["00:00z", "01:30+01:30", "01:30+0130", "02:00+02", "00:00-00:00"] {
        assert_eq!(parse::<TimestampTz>(&format!("1970-01-02T{text}")).micros(), DAY, "{text}");
    }
    assert_eq!(parse::<TimestampTz>("1970-01-01 20:30-03:30").micros(), DAY);
    assert_malformed::<TimestampTz>(&["1970-01-02T00:00", "1970-01-02", "1970-01-02T00:00Z1", ""]);
    assert_malformed::<TimestampTz>(&[
        "1970-01-02T00:00+24",
        "1970-01-02T00:00+1",
        "1970-01-02T00:00+1é",
    ]);
    assert_malformed::<Timestamp>(&["1970-01-02T00:00Z", "1970-01-02T00:00+01", "1970-01-02"]);
}

#[test]
fn std_times_convert_with_instants_rounded_down() {
    let nanos = time::Duration::from_nanos(1500);
    assert_eq!(TimestampTz::try_from(UNIX_EPOCH + nanos).unwrap().micros(), 1);
    assert_eq!(TimestampTz::try_from(UNIX_EPOCH - nanos).unwrap().micros(), -2);
    let micro = time::Duration::from_micros(1);
    assert_eq!(SystemTime::try_from(TimestampTz::from_micros(-1)).unwrap(), UNIX_EPOCH - micro);
    assert_eq!(SystemTime::try_from(TimestampTz::from_micros(1)).unwrap(), UNIX_EPOCH + micro);

    assert_eq!(Duration::try_from(nanos).unwrap().micros(), 1);
    assert_eq!(time::Duration::try_from(Duration::from_micros(1)).unwrap(), micro);
    assert_fails!(Duration::try_from(time::Duration::MAX), DoesNotFit { .. });
    assert_fails!(time::Duration::try_from(Duration::from_micros(-1)), DoesNotFit { .. });
}

#[cfg(feature = "jiff")]
#[test]
fn jiff_times_convert_both_ways() {
    macro_rules! same_text {
        ($($ours:ty, $theirs:ty, $text:literal;)*) => {$(
            let (ours, theirs) = (parse::<$ours>($text), $text.parse::<$theirs>().unwrap());
            assert_eq!(<$ours>::try_from(theirs).unwrap(), ours);
            assert_eq!(<$theirs>::try_from(ours).unwrap(), theirs);
        )*};
    }
    same_text! {
        Date, jiff::civil::Date, "1600-02-29";
        Time, jiff::civil::Time, "23:59:59.999999";
        Timestamp, jiff::civil::DateTime, "1969-12-31T23:59:59.5";
        TimestampTz, jiff::Timestamp, "1969-12-31T23:59:59.5+05:30";
    }
    let before = jiff::SignedDuration::from_nanos(-1500);
    assert_eq!(Duration::try_from(before).unwrap().micros(), -1);
    assert_eq!(jiff::SignedDuration::from(Duration::from_micros(-1)).as_nanos(), -1000);
    assert_eq!(TimestampTz::try_from(jiff::Timestamp::UNIX_EPOCH + before).unwrap().micros(), -2);
    assert_fails!(Duration::try_from(jiff::SignedDuration::MAX), DoesNotFit { .. });
    assert_fails!(jiff::civil::Date::try_from(parse::<Date>("+10000-01-01")), DoesNotFit { .. });
    assert_fails!(jiff::Timestamp::try_from(TimestampTz::from_micros(i64::MAX)), DoesNotFit { .. });
}

#[test]
fn width_and_alignment_apply_to_the_whole_value() {
    let price: Decimal = "-1.50".parse().unwrap();
    assert_eq!(format!("[{price:7}] [{price:<7}] [{price:07}]"), "[  -1.50] [-1.50  ] [-001.50]");
    let at: TimestampTz = "1970-01-02T03:04:05Z".parse().unwrap();
    assert_eq!(format!("[{at:>29}]"), "[  1970-01-02T03:04:05.000000Z]");
    assert_eq!(format!("[{:12}]", at.to_utc().date()), "[1970-01-02  ]");
}

#[test]
fn nanoseconds_are_spelled_and_read_exactly() {
    use tupleview::{TimestampNs, TimestampTzNs};

    for nanos in [i64::MIN, -1, 0, 1_000, i64::MAX] {
        let (local, instant) = (TimestampNs::from_nanos(nanos), TimestampTzNs::from_nanos(nanos));
        assert_eq!(
            (local.to_string().parse().ok(), instant.to_string().parse().ok()),
            (Some(local), Some(instant))
        );
    }
    assert_eq!(TimestampNs::from_nanos(-1).to_string(), "1969-12-31T23:59:59.999999999");
    assert_eq!("1970-01-01 01:00:00.0000001+01".parse::<TimestampTzNs>().unwrap().nanos(), 100);
    for text in
        ["2263-01-01T00:00", "1970-01-01T00:00:00.0000000001", "1970-01-01T00:00:00.", "1.5"]
    {
        assert!(text.parse::<TimestampNs>().is_err(), "{text}");
    }
}
