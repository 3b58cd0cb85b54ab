//! No digit of a time is cut unless the program chose microseconds.

use std::fmt::Debug;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tupleview::file::{TupleFile, WriteOptions};
use tupleview::{
    ErrorKind, Fits, FromField, Result, Row, Stored, TimestampTz, Tuple, TupleBuilder, TupleDesc,
    TupleView,
};

const NANOS: i64 = 1_700_000_000_123_456_789;

fn system_time(nanos: i64) -> SystemTime {
    let distance = Duration::from_nanos(nanos.unsigned_abs());
    if nanos < 0 { UNIX_EPOCH - distance } else { UNIX_EPOCH + distance }
}

/// `coarse` is the name of the microsecond type.
fn assert_the_field_chooses<T>(coarse: &str, of_nanos: impl Fn(i64) -> T) -> Result<()>
where
    T: for<'a> FromField<'a, Outcome<T> = Result<T>> + Fits<T> + Copy + PartialEq + Debug,
{
    let desc = TupleDesc::new(&format!("fine:{coarse}_ns, coarse:{coarse}").parse()?)?;
    let (fine, mut builder) = (desc.column::<T>("fine")?, TupleBuilder::new(&desc));
    let mut writer = WriteOptions::new().key(["fine"]).stream(Vec::new(), &desc)?;
    for nanos in [-NANOS, -1, NANOS, NANOS + 1] {
        let time = of_nanos(nanos);
        let bytes = builder.set(fine, time)?.set("coarse", time)?.finish()?;
        assert_eq!(bytes, [nanos, nanos.div_euclid(1000)].map(i64::to_le_bytes).concat());
        let view = TupleView::new(&desc, bytes)?;
        assert_eq!(view.get(fine)?, time);
        assert_eq!(view.try_get::<T>("coarse")?, of_nanos(nanos - nanos.rem_euclid(1000)));
        writer.push(view)?;
    }
    let file = TupleFile::from_bytes(writer.into_inner()?)?;
    assert_eq!(file.find((of_nanos(NANOS),))?.count(), 1);
    assert_eq!(file.key_range((of_nanos(NANOS + 1),)..)?, 3..4);
    Ok(())
}

macro_rules! assert_the_attribute_chooses {
    ($type:ty, $coarse:literal, $of_nanos:expr) => {{
        #[derive(Stored, Debug, PartialEq)]
        struct Exact(#[stored(nanos)] $type);

        #[derive(Stored, Debug, PartialEq)]
        enum Event {
            At(#[stored(nanos)] $type),
        }

        #[derive(Tuple, Debug, PartialEq)]
        struct Times {
            #[tuple(micros)]
            cut: $type,
            #[tuple(nanos)]
            kept: Vec<Option<$type>>,
            exact: Exact,
            event: Event,
        }

        let (time, cut) = ($of_nanos(NANOS), $of_nanos(NANOS / 1000 * 1000));
        let times =
            |cut| Times { cut, kept: vec![Some(time)], exact: Exact(time), event: Event::At(time) };
        assert_eq!(Times::from_tuple(&times(time).to_tuple()?)?, times(cut));
        let schema =
            format!("cut:{0}, kept:list<{0}_ns?>, exact:{0}_ns, event:struct<At:{0}_ns?>", $coarse);
        assert_eq!(Times::tuple_schema().to_string(), schema);
        assert_the_field_chooses::<$type>($coarse, $of_nanos)?;
    }};
}

#[test]
fn system_time_keeps_its_nanoseconds() -> Result<()> {
    assert_the_attribute_chooses!(SystemTime, "timestamptz", system_time);
    Ok(())
}

#[cfg(feature = "chrono")]
#[test]
fn chronos_times_keep_their_nanoseconds() -> Result<()> {
    use chrono::{DateTime, NaiveDateTime, Utc};

    assert_the_attribute_chooses!(DateTime<Utc>, "timestamptz", DateTime::from_timestamp_nanos);
    let naive = |nanos| DateTime::from_timestamp_nanos(nanos).naive_utc();
    assert_the_attribute_chooses!(NaiveDateTime, "timestamp", naive);
    Ok(())
}

#[cfg(feature = "jiff")]
#[test]
fn jiffs_times_keep_their_nanoseconds() -> Result<()> {
    let instant = |nanos: i64| jiff::Timestamp::from_nanosecond(nanos.into()).unwrap();
    assert_the_attribute_chooses!(jiff::Timestamp, "timestamptz", instant);
    let civil = |nanos| jiff::tz::Offset::UTC.to_datetime(instant(nanos));
    assert_the_attribute_chooses!(jiff::civil::DateTime, "timestamp", civil);
    Ok(())
}

#[test]
fn a_time_past_2262_is_refused_in_nanoseconds_and_clamped_as_a_bound() -> Result<()> {
    let (desc, late) =
        (TupleDesc::new(&"at:timestamptz_ns".parse()?)?, UNIX_EPOCH + Duration::from_secs(1 << 34));
    let mut builder = TupleBuilder::new(&desc);
    assert!(matches!(builder.set("at", late).unwrap_err().kind(), ErrorKind::DoesNotFit { .. }));
    let mut writer = WriteOptions::new().key(["at"]).stream(Vec::new(), &desc)?;
    writer.push_bytes(builder.set("at", UNIX_EPOCH)?.finish()?)?;
    assert_eq!(TupleFile::from_bytes(writer.into_inner()?)?.key_range(..(late,))?, 0..1);
    Ok(())
}

#[test]
fn a_duration_is_cut_only_by_the_attribute_or_by_forys_format() -> Result<()> {
    #[derive(Tuple, Row, Debug, PartialEq)]
    struct Lap {
        plain: Duration,
        #[tuple(micros)]
        cut: Duration,
    }

    let (whole, odd) = (Duration::from_nanos(1000), Duration::from_nanos(1001));
    let lap = |plain, cut| Lap { plain, cut };
    assert_eq!(Lap::from_tuple(&lap(whole, odd).to_tuple()?)?, lap(whole, whole));
    assert_eq!(Lap::from_row(&lap(odd, odd).to_row()?)?, lap(whole, whole));
    let error = lap(odd, odd).to_tuple().unwrap_err();
    assert!(error.field() == Some("plain") && error.to_string().contains("#[tuple(micros)]"));
    Ok(())
}

#[test]
fn a_type_that_converts_to_a_time_takes_the_unit_of_its_field() -> Result<()> {
    #[derive(Debug, PartialEq, Clone, Copy)]
    struct Seen(SystemTime);

    impl tupleview::typed::Convert for Seen {
        type As<'a> = SystemTime;

        fn to_stored(seen: &Self) -> Result<SystemTime> {
            Ok(seen.0)
        }

        fn from_stored(time: SystemTime) -> Result<Self> {
            Ok(Self(time))
        }
    }
    tupleview::stored!(Seen);

    #[derive(Tuple)]
    struct Visit {
        #[tuple(nanos)]
        first: Seen,
        #[tuple(micros)]
        last: Seen,
        #[tuple(micros)]
        plain: SystemTime,
    }

    let seen = Seen(system_time(1001));
    let bytes = Visit { first: seen, last: seen, plain: seen.0 }.to_tuple()?;
    let view = Visit::view_tuple(&bytes)?;
    assert_eq!((view.first()?, view.last()?), (seen, Seen(system_time(1000))));
    assert_eq!(view.plain(), TimestampTz::from_micros(1));
    Ok(())
}
