//! Derived structs that a release wrote. `golden/released/README.md` describes them.
//!
//! Nothing in bare bytes says what unit a time has, so a change of one would go unseen elsewhere.

#![cfg(all(feature = "chrono", feature = "jiff", feature = "rust_decimal", feature = "uuid"))]

use std::fs;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use jiff::{SignedDuration, civil};
use tupleview::{Result, Row, Stored, Tuple, TupleDesc};

#[derive(Stored, Debug, PartialEq)]
#[repr(u8)]
enum Status {
    Open = 1,
    Shipped = 200,
}

#[derive(Stored, Debug, PartialEq)]
enum Payment {
    Cash,
    Card { last4: u16 },
    Voucher(String),
}

#[derive(Tuple, Debug, PartialEq)]
struct Everything {
    #[tuple(micros)]
    std_instant: SystemTime,
    std_duration: Duration,
    chrono_date: NaiveDate,
    chrono_time: NaiveTime,
    #[tuple(micros)]
    chrono_local: NaiveDateTime,
    #[tuple(micros)]
    chrono_instant: DateTime<Utc>,
    chrono_duration: TimeDelta,
    jiff_date: civil::Date,
    jiff_time: civil::Time,
    #[tuple(micros)]
    jiff_local: civil::DateTime,
    #[tuple(micros)]
    jiff_instant: jiff::Timestamp,
    jiff_duration: SignedDuration,
    own_date: tupleview::Date,
    own_time: tupleview::Time,
    own_local: tupleview::Timestamp,
    own_instant: tupleview::TimestampTz,
    own_local_ns: tupleview::TimestampNs,
    own_instant_ns: tupleview::TimestampTzNs,
    own_duration: tupleview::Duration,
    #[tuple(micros)]
    optional_instant: Option<DateTime<Utc>>,
    #[tuple(micros)]
    absent_instant: Option<SystemTime>,
    #[tuple(micros)]
    listed_instants: Vec<jiff::Timestamp>,
    #[tuple(decimal(12, 2))]
    own_decimal: tupleview::Decimal,
    #[tuple(decimal(28, 6))]
    rust_decimal: rust_decimal::Decimal,
    uuid: uuid::Uuid,
    status: Status,
    payments: Vec<Payment>,
}

#[derive(Row, Debug, PartialEq)]
struct Times {
    std_instant: SystemTime,
    std_duration: Duration,
    chrono_date: NaiveDate,
    chrono_local: NaiveDateTime,
    chrono_instant: DateTime<Utc>,
    chrono_duration: TimeDelta,
    jiff_date: civil::Date,
    jiff_local: civil::DateTime,
    jiff_instant: jiff::Timestamp,
    jiff_duration: SignedDuration,
    own_date: tupleview::Date,
    own_local: tupleview::Timestamp,
    own_instant: tupleview::TimestampTz,
    own_duration: tupleview::Duration,
    optional_instant: Option<DateTime<Utc>>,
    absent_instant: Option<SystemTime>,
    listed_instants: Vec<jiff::Timestamp>,
}

/// 2024-02-29T12:34:56.789012Z.
const MICROS: i64 = 1_709_210_096_789_012;

/// No two values are equal, and some lie beyond the years that 64 bits of nanoseconds hold.
fn times() -> Times {
    Times {
        std_instant: SystemTime::UNIX_EPOCH + Duration::from_micros(MICROS as u64),
        std_duration: Duration::from_micros(90_000_001),
        chrono_date: NaiveDate::from_ymd_opt(1969, 7, 20).unwrap(),
        chrono_local: "1500-01-02T03:04:05.000006".parse().unwrap(),
        chrono_instant: DateTime::from_timestamp_micros(MICROS + 1).unwrap(),
        chrono_duration: TimeDelta::microseconds(-1_500_002),
        jiff_date: civil::date(2000, 2, 29),
        jiff_local: civil::date(9999, 12, 31).at(23, 59, 59, 999_999_000),
        jiff_instant: jiff::Timestamp::from_microsecond(-1).unwrap(),
        jiff_duration: SignedDuration::from_micros(-86_400_000_003),
        own_date: tupleview::Date::from_days(19_782),
        own_local: tupleview::Timestamp::from_micros(MICROS + 2),
        own_instant: tupleview::TimestampTz::from_micros(MICROS + 3),
        own_duration: tupleview::Duration::from_micros(4),
        optional_instant: DateTime::from_timestamp_micros(-MICROS),
        absent_instant: None,
        listed_instants: [0, MICROS + 4]
            .map(|at| jiff::Timestamp::from_microsecond(at).unwrap())
            .into(),
    }
}

fn everything() -> Result<Everything> {
    let times = times();
    Ok(Everything {
        std_instant: times.std_instant,
        std_duration: times.std_duration,
        chrono_date: times.chrono_date,
        chrono_time: NaiveTime::from_hms_micro_opt(23, 59, 59, 999_999).unwrap(),
        chrono_local: times.chrono_local,
        chrono_instant: times.chrono_instant,
        chrono_duration: times.chrono_duration,
        jiff_date: times.jiff_date,
        jiff_time: civil::time(6, 7, 8, 9_000),
        jiff_local: times.jiff_local,
        jiff_instant: times.jiff_instant,
        jiff_duration: times.jiff_duration,
        own_date: times.own_date,
        own_time: tupleview::Time::from_micros(43_200_000_005)?,
        own_local: times.own_local,
        own_instant: times.own_instant,
        own_local_ns: tupleview::TimestampNs::from_nanos(MICROS * 1000 + 345),
        own_instant_ns: tupleview::TimestampTzNs::from_nanos(-678),
        own_duration: times.own_duration,
        optional_instant: times.optional_instant,
        absent_instant: times.absent_instant,
        listed_instants: times.listed_instants,
        own_decimal: tupleview::Decimal::new(-1250, 2)?,
        rust_decimal: rust_decimal::Decimal::new(3_141_593, 6),
        uuid: uuid::Uuid::from_u128(0x0011_2233_4455_6677_8899_aabb_ccdd_eeff),
        status: Status::Shipped,
        payments: vec![Payment::Cash, Payment::Card { last4: 4242 }, Payment::Voucher("Ø".into())],
    })
}

fn stored(name: &str) -> Vec<u8> {
    fs::read(format!("{}/golden/released/derived/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn a_tuple_of_every_time_type_reads_and_is_still_written_so() -> Result<()> {
    let bytes = stored("everything.tuple");
    assert_eq!(Everything::from_tuple(&bytes)?, everything()?);
    assert_eq!(everything()?.to_tuple()?, bytes);
    Ok(())
}

#[test]
fn that_tuple_keeps_its_schema_and_its_fingerprint() -> Result<()> {
    let desc = TupleDesc::from_bytes(&stored("everything.desc"))?;
    assert_eq!(&Everything::tuple_schema(), desc.schema());
    assert_eq!(Everything::tuple_fingerprint().to_le_bytes()[..], stored("everything.fingerprint"));
    Ok(())
}

#[test]
fn a_fory_row_of_times_reads_and_is_still_written_so() -> Result<()> {
    let (row, framed) = (stored("times.row"), stored("times.framed"));
    assert_eq!((Times::from_row(&row)?, Times::from_framed(&framed)?), (times(), times()));
    assert_eq!((times().to_row()?, times().to_framed()?), (row, framed));
    Ok(())
}
