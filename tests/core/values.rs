//! The order, hash and text of values, and their owned form.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value as Json, json};
use tupleview::{
    Date, Decimal, Duration, DurationNs, ErrorKind, OwnedValue, Result, Time, Timestamp,
    TimestampNs, TimestampTz, TimestampTzNs, TupleBuilder, TupleDesc, TupleView, Value,
};

use crate::model::generate::Dice;
use crate::model::{Kind, encode};
use crate::vectors::build;
use crate::{assert_fails, contract, mududb};

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Asserts all that follows from the order of two values, in both of their forms.
#[track_caller]
fn assert_order(a: Value<'_>, b: Value<'_>, expected: Ordering) {
    assert_eq!((a.cmp(&b), b.cmp(&a)), (expected, expected.reverse()), "{a:?} and {b:?}");
    assert_eq!((a == b, a.partial_cmp(&b)), (expected.is_eq(), Some(expected)), "{a:?} and {b:?}");
    assert_eq!(hash_of(a) == hash_of(b), expected.is_eq(), "{a:?} and {b:?}");
    let Ok(owned) = a.into_owned() else { return };
    assert_eq!((owned == b, owned.partial_cmp(&b)), (expected.is_eq(), Some(expected)));
    assert_eq!(hash_of(&owned), hash_of(a));
    if let Ok(other) = b.into_owned() {
        assert_eq!((owned == other, owned.cmp(&other)), (expected.is_eq(), expected));
    }
}

/// The values of a group are equal, and less than those of the next group.
#[track_caller]
fn assert_ascending(groups: &[&[Value<'_>]]) {
    let ranked =
        || (0..).zip(groups).flat_map(|(rank, group)| group.iter().map(move |value| (value, rank)));
    for (&a, a_rank) in ranked() {
        for (&b, b_rank) in ranked() {
            assert_order(a, b, u32::cmp(&a_rank, &b_rank));
        }
    }
}

fn decimal(text: &str) -> Value<'static> {
    Value::Decimal(text.parse().unwrap())
}

/// A tuple with one field, `a`.
struct Stored(TupleDesc, Vec<u8>);

impl Stored {
    fn new(data_type: &str, value: Json) -> Self {
        Self::under(contract(&format!("a:{data_type}")), value)
    }

    fn under(desc: TupleDesc, value: Json) -> Self {
        let bytes = build(&desc, &json!([value])).unwrap();
        Self(desc, bytes)
    }

    /// Puts a byte that is no UTF-8 in the place of the one `~`.
    fn spoilt(mut self, byte: u8) -> Self {
        *self.1.iter_mut().find(|stored| **stored == b'~').unwrap() = byte;
        self
    }

    fn view(&self) -> TupleView<'_> {
        TupleView::new(&self.0, &self.1).unwrap()
    }

    fn whole(&self) -> Value<'_> {
        Value::Struct(self.view().as_struct())
    }

    fn value(&self) -> Value<'_> {
        self.view().value(0).unwrap()
    }
}

#[test]
fn numbers_compare_exactly_at_the_edges_of_their_types() {
    use Value::{F32, F64, I8, I32, I64, I128, U8, U64, U128};
    let (nines, two_to) = ("9".repeat(38), |power| (1_u128 << power) as f64);
    assert_ascending(&[
        &[F64(f64::NEG_INFINITY), F32(f32::NEG_INFINITY)],
        &[F64(f64::MIN)],
        &[I128(i128::MIN), F64(-two_to(127))],
        &[I128(i128::MIN + 1)],
        &[decimal(&format!("-{nines}"))],
        &[I8(-1), F32(-1.0), decimal("-1.000")],
        &[I32(0), U8(0), F64(0.0), F64(-0.0), F32(-0.0), decimal("0.00")],
        &[F64(f64::from_bits(1))],
        &[F64(f64::MIN_POSITIVE.next_down())],
        &[F64(f64::MIN_POSITIVE)],
        &[Decimal::new(1, 38).unwrap().into()],
        &[decimal("0.1"), decimal("0.10")],
        &[decimal("0.10000000000000000555111512312578270211")],
        &[F64(0.1)],
        &[decimal("0.10000000000000000555111512312578270212")],
        &[F32(0.1), F64(0.1_f32.into()), decimal("0.100000001490116119384765625")],
        &[decimal(&format!("0.{nines}"))],
        &[I32(1), I64(1), U128(1), decimal("1.0"), F64(1.0)],
        &[I64(1 << 53), F64(two_to(53))],
        &[I64((1 << 53) + 1), U64((1 << 53) + 1)],
        &[U64(u64::MAX)],
        &[F32(u64::MAX as f32), I128(1 << 64)],
        &[F64(1e38)],
        &[decimal(&nines), U128(10_u128.pow(38) - 1)],
        &[I128(i128::MAX), U128(i128::MAX as u128)],
        &[U128(1 << 127), F64(two_to(127))],
        &[U128(u128::MAX)],
        &[F64(u128::MAX as f64)],
        &[F64(f64::MAX)],
        &[F64(f64::INFINITY), F32(f32::INFINITY)],
        &[F64(f64::NAN), F64(-f64::NAN), F32(f32::from_bits(0x7f80_0001))],
    ]);
}

/// The sign and every digit of a finite number, with the point in a fixed place.
fn spelt_out(number: Value<'_>) -> (bool, String) {
    let text = match number {
        Value::F32(x) => format!("{x:.1074}"),
        Value::F64(x) => format!("{x:.1074}"),
        exact => format!("{exact:?}"),
    };
    let unsigned = text.trim_start_matches('-');
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = format!("{whole:0>309}{fraction:0<1074}");
    (text.starts_with('-') && digits.contains(|digit| digit != '0'), digits)
}

/// Numbers of all types that are equal or nearly so, as random ones would never be.
fn neighbours(rng: &mut Rng) -> Vec<Value<'static>> {
    let scale = if rng.bool() { 0 } else { rng.u8(..=38) };
    let digits = rng.i128(..) >> rng.u32(..128);
    let x: f64 = format!("{digits}e-{scale}").parse().unwrap();
    let mut numbers: Vec<Value<'_>> = vec![x.into(), x.next_up().into(), x.next_down().into()];
    numbers.extend([
        (x as f32).into(),
        (x as i128).into(),
        (x as u128).into(),
        Value::I128(digits),
    ]);
    numbers.push(f64::from_bits(rng.u64(..f64::MAX.to_bits())).copysign(x).into());
    numbers.extend(Decimal::new(digits, scale).map(Value::from));
    for places in [rng.usize(..=38), 38_usize.saturating_sub(format!("{:.0}", x.abs()).len())] {
        numbers.extend(format!("{x:.places$}").parse::<Decimal>().map(Value::from));
    }
    numbers
}

#[test]
fn numbers_compare_as_their_digits_do() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..400 {
        let numbers = neighbours(&mut rng);
        let spelt: Vec<_> = numbers.iter().map(|&number| (number, spelt_out(number))).collect();
        for (a, (a_is_negative, a_digits)) in &spelt {
            for (b, (b_is_negative, b_digits)) in &spelt {
                let expected = match (a_is_negative, b_is_negative) {
                    (false, false) => a_digits.cmp(b_digits),
                    (true, true) => b_digits.cmp(a_digits),
                    _ => b_is_negative.cmp(a_is_negative),
                };
                assert_order(*a, *b, expected);
            }
        }
    }
}

#[test]
fn families_have_the_documented_order_and_timestamps_compare_across_units() -> Result<()> {
    let [list, map, record] =
        ["list<i8>", "map<i8,i8>", "struct<>"].map(|data_type| Stored::new(data_type, json!([])));
    let invalid = Stored::new("list<text>", json!(["~"])).spoilt(0xff);
    assert_ascending(&[
        &[Value::Null],
        &[false.into()],
        &[true.into()],
        &[0.into()],
        &[f64::NAN.into()],
        &[Date::from_days(0).into()],
        &[Time::from_micros(0)?.into()],
        &[Timestamp::from_micros(i64::MIN).into()],
        &[TimestampNs::from_nanos(i64::MIN).into()],
        &[Timestamp::from_micros(-1).into(), TimestampNs::from_nanos(-1000).into()],
        &[TimestampNs::from_nanos(-999).into()],
        &[Timestamp::from_micros(i64::MAX).into()],
        &[TimestampTz::from_micros(-1).into(), TimestampTzNs::from_nanos(-1000).into()],
        &[TimestampTzNs::from_nanos(i64::MAX).into()],
        &[TimestampTz::from_micros(i64::MAX).into()],
        &[Duration::from_micros(-1).into(), DurationNs::from_nanos(-1000).into()],
        &[DurationNs::from_nanos(-999).into()],
        &["".into()],
        &["z".into()],
        &["é".into()],
        &[b"".into()],
        &[b"z".into()],
        &[list.value()],
        &[map.value()],
        &[record.value()],
        &[invalid.value()],
    ]);
    Ok(())
}

#[test]
fn nested_values_compare_item_by_item_in_any_format() {
    let (stored, packed) = (Stored::new, Stored::under(mududb("a:list<i64>"), json!([1, 2])));
    assert_ascending(&[
        &[stored("list<i8?>", json!([null, 9])).value()],
        &[stored("list<i8>", json!([1])).value()],
        &[stored("list<f32>", json!([1.0, 2.0])).value(), packed.value()],
        &[stored("list<i8>", json!([2])).value()],
        &[stored("list<list<i8>>", json!([[1], [2]])).value()],
        &[stored("list<list<i8>>", json!([[1, 2]])).value()],
        &[stored("map<i8,i8>", json!([[1, 1], [9, 0]])).value()],
        &[stored("map<i8,i8>", json!([[1, 2], [2, 0]])).value()],
        &[stored("map<i8,i8>", json!([[2, 0], [1, 2]])).value()],
        &[stored("struct<a:i8>", json!([9])).value(), stored("u64", json!(9)).whole()],
        &[stored("struct<a:i8,b:i8>", json!([5, 0])).value()],
        &[stored("struct<a:i8,b:i8>", json!([5, 1])).value()],
        &[stored("struct<a:i8,c:i8>", json!([1, 0])).value()],
    ]);
}

#[test]
fn invalid_values_are_ordered_by_their_bytes_but_their_views_equal_nothing() {
    for (data_type, value, text) in [
        ("list<text>", json!(["~"]), "{a: <invalid>}"),
        ("map<text,i8>", json!([["~", 1]]), "{a: <invalid>}"),
        ("map<i8,text>", json!([[1, "~"]]), "{a: <invalid>}"),
        ("struct<b:text>", json!(["~"]), "{a: <invalid>}"),
        ("list<struct<b:text>>", json!([["b"], ["~"]]), r#"{a: [{b: "b"}, <invalid>]}"#),
        ("map<i8,list<text>>", json!([[1, ["~"]]]), "{a: {1: <invalid>}}"),
    ] {
        let [valid, low, same, high] =
            [b'~', 0xfe, 0xfe, 0xff].map(|byte| Stored::new(data_type, value.clone()).spoilt(byte));
        assert_ascending(&[&[valid.whole()], &[low.whole(), same.whole()], &[high.whole()]]);
        assert_eq!(low.whole().to_string(), text);
        assert!(low.whole().into_owned().is_err() && low.view() != same.view(), "{data_type}");
        match (low.view().value(0), same.view().value(0)) {
            (Ok(Value::List(low)), Ok(Value::List(same))) => assert_ne!(low, same),
            (Ok(Value::Map(low)), Ok(Value::Map(same))) => assert_ne!(low, same),
            (low, _) => assert!(low.is_err()),
        }
    }
}

#[test]
fn valid_views_are_equal_if_their_values_are() {
    let (narrow, wide) =
        (Stored::new("list<i8>", json!([1])), Stored::new("list<f64>", json!([1.0])));
    assert_eq!(narrow.view(), wide.view());
    assert_ne!(narrow.view(), Stored::new("list<f64>", json!([1.5])).view());
}

#[test]
fn random_records_keep_the_laws_of_order_when_they_are_damaged() {
    let (mut rng, mut invalid) = (Rng::with_seed(2), 0);
    for kind in [Kind::Contract, Kind::MuduDb].repeat(150) {
        let input: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(4000).collect();
        let mut dice = Dice(&input);
        let subject = dice.subject(kind);
        let desc = subject.tuple_desc();
        let good = encode::record(&subject, &dice.values(&subject.schema));

        let view = TupleView::new(&desc, &good).unwrap();
        let (mut builder, whole) = (TupleBuilder::new(&desc), Value::Struct(view.as_struct()));
        let owned = whole.into_owned().unwrap();
        assert_eq!(owned.to_string(), whole.to_string());
        let OwnedValue::Struct(fields) = owned else { panic!("{owned:?}") };
        let mut copy = builder.start();
        for (name, value) in &fields {
            copy.set(&**name, value).unwrap();
        }
        assert_eq!(copy.finish().unwrap(), good, "{subject:?}");

        let mut records = vec![good.clone(); 10];
        records[1..].iter_mut().for_each(|bytes| dice.damage(bytes));
        let views = records.iter().filter_map(|bytes| TupleView::new(&desc, bytes).ok());
        let mut views: Vec<_> = views.map(|view| view.as_struct()).collect();
        views.sort_by_key(|&view| Value::Struct(view));
        // The order is transitive if the steps between neighbours decide every pair.
        for (at, &first) in views.iter().enumerate() {
            let (mut expected, mut previous) = (Ordering::Equal, Value::Struct(first));
            for &later in &views[at..] {
                expected = expected.then(previous.cmp(&Value::Struct(later)));
                previous = Value::Struct(later);
                assert_order(Value::Struct(first), previous, expected);
                assert_eq!(first == later, expected.is_eq() && later.verify().is_ok());
            }
            assert_eq!(Value::Struct(first).into_owned().is_ok(), first.verify().is_ok());
            invalid += usize::from(first.verify().is_err());
        }
    }
    assert!(invalid > 20, "only {invalid} records had an invalid nested value");
}

#[test]
fn values_are_shown_as_people_write_them() {
    let nested = Stored::new(
        r#"struct<tags:list<text?>,"by day":map<date,binary>,price:decimal(5,2)>"#,
        json!([["a\"b", null], [["2024-02-29", "00ff"]], "1.50"]),
    );
    let list = Stored::new("list<f64>", json!([1.0, 2.5]));
    for (value, text) in [
        (Value::Null, "NULL"),
        (true.into(), "true"),
        ((-7).into(), "-7"),
        (0.1_f32.into(), "0.1"),
        (f64::NAN.into(), "NaN"),
        ("a \"b\"".into(), "a \"b\""),
        (b"\x00\xff".into(), "00ff"),
        (TimestampTzNs::from_nanos(1).into(), "1970-01-01T00:00:00.000000001Z"),
        (Duration::from_micros(90).into(), "90µs"),
        (DurationNs::from_nanos(-90).into(), "-90ns"),
        (list.value(), "[1, 2.5]"),
        (nested.value(), r#"{tags: ["a\"b", NULL], "by day": {2024-02-29: 0x00ff}, price: 1.50}"#),
    ] {
        assert_eq!(value.to_string(), text);
        assert_eq!(value.into_owned().unwrap().to_string(), text);
        assert_eq!(format!("{value:*^13}|{value:>12}"), format!("{text:*^13}|{text:>12}"));
    }
    assert_eq!(
        format!("{:6.2}|{:6.2}|{:3}", Value::F64(0.125), Value::Null, Value::U8(7)),
        "  0.12|NULL  |  7"
    );
}

#[test]
fn owned_values_outlive_their_bytes_and_serve_as_keys() -> Result<()> {
    fn is_free<T: Send + Sync + 'static>(value: T) -> T {
        value
    }
    let types = ["list<i8>", "list<u64>", "list<i8>"];
    let mut keys = Vec::new();
    for (data_type, item) in types.into_iter().zip([1, 1, 2]) {
        keys.push(is_free(Stored::new(data_type, json!([item])).value().into_owned()?));
    }
    assert!(
        matches!(&keys[1], OwnedValue::List(items) if matches!(items[..], [OwnedValue::U64(1)]))
    );
    let (hashed, sorted): (HashSet<_>, BTreeSet<_>) = keys.iter().map(|key| (key, key)).unzip();
    assert_eq!((hashed.len(), sorted.len()), (2, 2));
    assert!(hashed.contains(&OwnedValue::List(vec![OwnedValue::F32(2.0)])));

    let (wide, text) = (contract("a:list<i64>"), contract("a:list<text>"));
    assert_eq!(
        TupleBuilder::new(&wide).set(0, &keys[2])?.finish()?,
        Stored::new("list<i64>", json!([2])).1
    );
    assert_fails!(TupleBuilder::new(&text).set(0, &keys[2]), ErrorKind::WrongType { .. }, "a[0]");
    Ok(())
}

#[test]
fn the_structs_of_an_owned_list_share_their_names() -> Result<()> {
    let owned = Stored::new("list<struct<b:i8>>", json!([[1], [2]])).value().into_owned()?;
    let OwnedValue::List(items) = &owned else { panic!("{owned:?}") };
    let [OwnedValue::Struct(first), OwnedValue::Struct(second)] = &items[..] else {
        panic!("{owned:?}")
    };
    assert!(Arc::ptr_eq(&first[0].0, &second[0].0));
    Ok(())
}
