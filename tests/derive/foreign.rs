//! The types of the standard library and of other crates.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Debug;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::NonZero;

use tupleview::typed::{FromRow, FromTuple};
use tupleview::{Result, Row, Tuple};

#[derive(Row, Tuple, Debug, PartialEq)]
struct One<T> {
    value: T,
}

fn in_tuple<T: Debug + PartialEq>(value: T, stored: &str) -> Result<One<T>>
where
    One<T>: for<'a> FromTuple<'a>,
{
    let one = One { value };
    assert_eq!(One::<T>::tuple_schema().to_string(), format!("value:{stored}"));
    assert_eq!(One::from_tuple(&one.to_tuple()?)?, one);
    Ok(one)
}

fn in_both<T: Debug + PartialEq>(value: T, stored: &str) -> Result<()>
where
    One<T>: for<'a> FromTuple<'a> + for<'a> FromRow<'a>,
{
    let one = in_tuple(value, stored)?;
    assert_eq!(One::from_row(&one.to_row()?)?, one);
    Ok(())
}

#[test]
fn standard_types_round_trip() -> Result<()> {
    let v4 = Ipv4Addr::new(10, 0, 0, 1);
    in_both([IpAddr::from(v4), v4.to_ipv6_mapped().into()], "list<binary>")?;
    in_both(v4, "binary(4)")?;
    in_both(Ipv6Addr::LOCALHOST, "binary(16)")?;
    in_both(BTreeSet::from([String::from("a"), "b".into()]), "list<text>")?;
    in_both([[Some(1_i16); 2]; 0], "list<list<i16?>>")?;
    in_tuple(BTreeSet::from([1_u8]), "list<u8>")?;
    in_tuple([NonZero::<usize>::MAX], "list<u64>")?;

    let set = in_tuple((0..100).collect::<HashSet<i32>>(), "list<i32>")?;
    assert_eq!(set.to_tuple()?, One { value: Vec::from_iter(0..100) }.to_tuple()?);
    let odd = One { value: vec![0_u8; 5] }.to_tuple()?;
    assert_eq!(One::<IpAddr>::view_tuple(&odd)?.value().unwrap_err().field(), Some("value"));
    Ok(())
}

#[cfg(feature = "uuid")]
#[test]
fn a_uuid_is_its_bytes() -> Result<()> {
    let id = uuid::Uuid::from_u128(0x0102);
    in_both(id, "binary(16)")?;
    assert_eq!(One { value: id }.to_tuple()?, id.as_bytes());
    assert_eq!(One::<uuid::Uuid>::view_tuple(id.as_bytes())?.value()?, id);
    Ok(())
}

#[cfg(feature = "chrono")]
#[test]
fn chronos_types_are_our_times() -> Result<()> {
    use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

    #[derive(Row, Tuple, Debug, PartialEq)]
    struct Micros {
        #[tuple(micros)]
        zoned: DateTime<Utc>,
        #[tuple(micros)]
        naive: NaiveDateTime,
    }
    let micros = |zoned: DateTime<Utc>| Micros { zoned, naive: zoned.naive_utc() };

    let instant = DateTime::from_timestamp(-1, 999_999_000).unwrap();
    assert_eq!(Micros::tuple_schema().to_string(), "zoned:timestamptz, naive:timestamp");
    assert_eq!(Micros::from_tuple(&micros(instant).to_tuple()?)?, micros(instant));
    assert_eq!(Micros::from_row(&micros(instant).to_row()?)?, micros(instant));
    in_both(NaiveDate::MIN, "date")?;
    in_both(TimeDelta::microseconds(-5), "duration")?;
    in_tuple(instant.time(), "time")?;
    let finer = instant + TimeDelta::nanoseconds(999);
    assert_eq!(micros(finer).to_tuple()?, (-1_i64).to_le_bytes().repeat(2));

    let leap = NaiveTime::from_hms_milli_opt(12, 0, 59, 1500).unwrap();
    assert!(One { value: leap }.to_tuple().is_err());
    assert!(One { value: TimeDelta::MAX }.to_tuple().is_err());
    assert!(One::<NaiveDate>::from_tuple(&i32::MAX.to_le_bytes()).is_err());
    Ok(())
}

#[cfg(feature = "rust_decimal")]
#[test]
fn a_rust_decimal_is_exact_or_refused() -> Result<()> {
    #[derive(Tuple)]
    struct Fine<T> {
        #[tuple(decimal(38, 30))]
        value: T,
    }
    type Theirs = Fine<rust_decimal::Decimal>;

    let value = rust_decimal::Decimal::new(-12_345, 2);
    assert_eq!(Theirs::view_tuple(&Fine { value }.to_tuple()?)?.value()?, value);
    assert!(Fine { value: rust_decimal::Decimal::MAX }.to_tuple().is_err());
    assert!(
        Theirs::from_tuple(&Fine { value: tupleview::Decimal::new(1, 30)? }.to_tuple()?).is_err()
    );
    Ok(())
}

/// A bound of `Tuple` or `Row` alone lets a type be nested.
#[test]
fn generic_code_nests_any_derived_struct() -> Result<()> {
    fn nested<T: Tuple + Row>(value: T) -> Result<(Vec<u8>, Vec<u8>)> {
        let one = One { value };
        Ok((one.to_tuple()?, one.to_row()?))
    }

    let (tuple, row) = nested(One { value: 7_i32 })?;
    assert_eq!(One::<One<i32>>::view_tuple(&tuple)?.value()?.value(), 7);
    assert_eq!(One::<One<i32>>::view_row(&row)?.value()?.value(), 7);
    Ok(())
}
