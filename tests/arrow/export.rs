//! Rows from the builder against arrays made by hand, in both directions.

use std::sync::Arc;

use arrow_array::builder::{Int64Builder, MapBuilder, MapFieldNames, StringBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::*;
use tupleview::{
    Builder, Date, Decimal, Desc, Duration, Format, RowDesc, Time, Timestamp, TimestampTz, ToField,
    TupleBuilder, TupleDesc,
};

use crate::{desc, reader_of, to_rows};

/// In every format that has the type, a row of `value` and a NULL row are `expected`, and back.
#[track_caller]
fn assert_pair(field_type: &str, value: impl ToField, expected: impl Array) {
    let schema = format!("x:{field_type}?").parse().unwrap();
    assert_pair_in(&TupleDesc::new(&schema).unwrap(), &value, &expected);
    TupleDesc::mududb(&schema).iter().for_each(|desc| assert_pair_in(desc, &value, &expected));
    RowDesc::new(&schema).iter().for_each(|desc| assert_pair_in(desc, &value, &expected));
}

#[track_caller]
fn assert_pair_in<F: Format>(desc: &Desc<F>, value: impl ToField, expected: &dyn Array) {
    let mut builder = Builder::new(desc);
    let present = builder.set("x", value).unwrap().finish().unwrap().to_vec();
    let rows = [present, builder.start().finish().unwrap().to_vec()];
    let batch = reader_of(desc, &rows).next().unwrap().unwrap();
    assert_eq!(batch.column(0).to_data(), expected.to_data());
    assert_eq!(to_rows(desc, &batch).into_iter().map(Result::unwrap).collect::<Vec<_>>(), rows);
}

fn pair<T>(value: T) -> Vec<Option<T>> {
    vec![Some(value), None]
}

#[test]
fn numbers() {
    assert_pair("bool", true, BooleanArray::from(pair(true)));
    assert_pair("i8", i8::MIN, Int8Array::from(pair(i8::MIN)));
    assert_pair("i16", i16::MIN, Int16Array::from(pair(i16::MIN)));
    assert_pair("i32", -2, Int32Array::from(pair(-2)));
    assert_pair("i64", i64::MIN, Int64Array::from(pair(i64::MIN)));
    assert_pair("u8", u8::MAX, UInt8Array::from(pair(u8::MAX)));
    assert_pair("u16", 258, UInt16Array::from(pair(258)));
    assert_pair("u32", u32::MAX, UInt32Array::from(pair(u32::MAX)));
    assert_pair("u64", u64::MAX, UInt64Array::from(pair(u64::MAX)));
    assert_pair("f32", -0.0_f32, Float32Array::from(pair(-0.0)));
    let payload = f64::from_bits(0x7ff8_0000_0000_1234);
    assert_pair("f64", payload, Float64Array::from(pair(payload)));
    let min = StringArray::from(pair("-170141183460469231731687303715884105728"));
    assert_pair("i128", i128::MIN, min);
    let max = StringArray::from(pair("340282366920938463463374607431768211455"));
    assert_pair("u128", u128::MAX, max);
    let price = Decimal128Array::from(pair(-1250)).with_precision_and_scale(9, 2).unwrap();
    assert_pair("decimal(9,2)", Decimal::new(-125, 1).unwrap(), price);
}

#[test]
fn dates_and_times() {
    assert_pair("date", Date::from_days(-3), Date32Array::from(pair(-3)));
    assert_pair("time", Time::from_micros(5).unwrap(), Time64MicrosecondArray::from(pair(5)));
    assert_pair("duration", Duration::from_micros(-7), DurationMicrosecondArray::from(pair(-7)));
    let micros = TimestampMicrosecondArray::from(pair(-9));
    assert_pair("timestamp", Timestamp::from_micros(-9), micros.clone());
    assert_pair("timestamptz", TimestampTz::from_micros(-9), micros.with_timezone("+00:00"));
}

#[test]
fn text_and_binary() {
    assert_pair("text", "naïve\0", StringArray::from(pair("naïve\0")));
    assert_pair("text", "", StringArray::from(pair("")));
    assert_pair("binary", b"\xff\0", BinaryArray::from(pair(&b"\xff\0"[..])));
    let fixed = FixedSizeBinaryArray::try_from_sparse_iter_with_size(pair(b"abc").into_iter(), 3);
    assert_pair("binary(3)", b"abc", fixed.unwrap());
    assert_pair("binary(300)", [7_u8; 300], BinaryArray::from(pair(&[7; 300][..])));
}

#[test]
fn lists_and_maps() {
    let items = vec![Some(1), None, Some(3)];
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>(pair(items.clone()));
    assert_pair("list<i32?>", items, lists);

    let names = MapFieldNames { entry: "entries".into(), key: "key".into(), value: "value".into() };
    let mut maps = MapBuilder::new(Some(names), StringBuilder::new(), Int64Builder::new());
    maps.keys().extend([Some("a"), Some("b")]);
    maps.values().extend([None, Some(2)]);
    [true, false].into_iter().for_each(|is_valid| maps.append(is_valid).unwrap());
    let entries = std::collections::BTreeMap::from([("a", None), ("b", Some(2))]);
    assert_pair("map<text,i64?>", entries, maps.finish());
}

/// Parquet has no way to store such a NULL.
#[test]
fn a_required_field_has_no_null_even_below_a_null_struct() {
    let desc = desc("x:struct<id:u128,inner:struct<n:i8>,note:text?>?");
    let rows = [TupleBuilder::new(&desc).start().finish().unwrap().to_vec()];
    let batch = reader_of(&desc, &rows).next().unwrap().unwrap();
    let outer = batch.column(0).as_struct();
    let null_counts: Vec<_> =
        outer.columns().iter().map(Arc::as_ref).map(Array::null_count).collect();
    assert_eq!((outer.null_count(), null_counts), (1, vec![0, 0, 1]));
    assert_eq!(outer.column(1).as_struct().column(0).null_count(), 0);
    assert_eq!(to_rows(&desc, &batch)[0].as_ref().unwrap(), &rows[0]);
}
