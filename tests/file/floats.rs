//! Keys that are floats, and bounds that lie beyond a key's type.

use std::ops::Range;

use tupleview::file::{Dataset, FileReader, TupleFile, WriteOptions};
use tupleview::{
    Decimal, Duration, DurationNs, Result, Timestamp, TimestampNs, ToField, TupleBuilder,
    TupleView, Value,
};

use crate::{PAGE, bytes_of, desc, earlier};

/// A file whose key is all its fields but the last, which numbers the rows.
fn keyed<T: ToField, const N: usize>(schema: &str, keys: &[[T; N]]) -> Result<Vec<u8>> {
    let desc = desc(&format!("{schema}, row:u64"));
    let names = desc.fields().take(N).map(|field| field.name());
    let mut writer = WriteOptions::new().key(names).stream(Vec::new(), &desc)?;
    let mut builder = TupleBuilder::new(&desc);
    for (number, key) in keys.iter().enumerate() {
        let mut row = builder.start();
        (0..N).try_for_each(|index| row.set(index, &key[index]).map(drop))?;
        writer.push_bytes(row.set("row", number)?.finish()?)?;
    }
    writer.into_inner()
}

fn number(row: TupleView<'_>) -> usize {
    row.try_get::<u64>("row").unwrap() as usize
}

fn assert_found_as_in_sql<const N: usize>(schema: &str, keys: &[[Option<f64>; N]]) -> Result<()> {
    let current = TupleFile::from_bytes(keyed(schema, keys)?)?;
    let names = Vec::from_iter(current.desc().fields().take(N).map(|field| field.name()));
    let rows = Vec::from_iter(bytes_of(current.scan()).into_iter().map(Vec::from));
    assert_finds(earlier::write_with_key(current.desc(), PAGE, &names, &rows), keys)?;
    assert_finds(current.bytes().to_vec(), keys)
}

fn assert_finds<const N: usize>(bytes: Vec<u8>, keys: &[[Option<f64>; N]]) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.tv");
    std::fs::write(&path, &bytes).unwrap();
    let (file, reader) = (TupleFile::from_bytes(bytes)?, FileReader::open(&path)?);
    let table = Dataset::open(folder.path())?;
    let same = |(a, b): (&Option<f64>, &Option<f64>)| {
        a == b || (a.is_some_and(f64::is_nan) && b.is_some_and(f64::is_nan))
    };
    for (key, many) in keys.iter().zip(file.find_many(keys)) {
        let expected: Vec<_> =
            (0..keys.len()).filter(|&row| keys[row].iter().zip(key).all(same)).collect();
        let found: [Vec<_>; 4] = [
            file.find(key)?.map(|row| number(row.unwrap())).collect(),
            many?.map(|row| number(row.unwrap())).collect(),
            reader.find(key)?.map(|row| number(row.unwrap().view())).collect(),
            table.find(key)?.map(|row| number(row.unwrap().view())).collect(),
        ];
        assert_eq!(found, [(); 4].map(|()| expected.clone()), "{key:?}");
    }
    Ok(())
}

#[test]
fn both_zeros_are_one_key_and_so_are_all_nans() -> Result<()> {
    let odd_nan = f64::from(f32::from_bits(0x7fc1_0000));
    let values = [0.0, -0.0, f64::NAN, -f64::NAN, odd_nan, 1.5, f64::INFINITY].map(Some);
    let mut dice = fastrand::Rng::with_seed(1);
    let mut pick = || values.get(dice.usize(..=values.len())).copied().flatten();
    let singles: Vec<_> = (0..40).map(|_| [pick()]).collect();
    assert_found_as_in_sql("a:f64?", &singles)?;
    assert_found_as_in_sql("a:f32?", &singles)?;
    let pairs: Vec<_> = (0..150).map(|_| [pick(), pick()]).collect();
    assert_found_as_in_sql("a:f32?, b:f64?", &pairs)?;
    let zeros: Vec<_> = (0..20).map(|_| [(); 8].map(|()| values[dice.usize(..2)])).collect();
    assert_found_as_in_sql("a:f64, b:f64, c:f64, d:f64, e:f64, f:f64, g:f64, h:f64", &zeros)
}

/// The rows that are equal to `bound`. If none is, the empty range at which it would lie.
fn place_of(file: &TupleFile, bound: impl ToField + Copy) -> Range<u64> {
    let (start, end) = (file.key_range(..(bound,)).unwrap(), file.key_range(..=(bound,)).unwrap());
    assert_eq!(file.key_range((bound,)..).unwrap(), start.end..file.row_count().unwrap());
    start.end..end.end
}

fn sorted<T: ToField, const N: usize>(data_type: &str, keys: [T; N]) -> TupleFile {
    TupleFile::from_bytes(keyed(&format!("k:{data_type}"), &keys.map(|key| [key])).unwrap())
        .unwrap()
}

#[test]
fn a_bound_beyond_the_keys_type_is_clamped() -> Result<()> {
    let bytes = sorted("u8?", [None, Some(0), Some(7), Some(255)]);
    assert_eq!([-1, 0, 255, 256].map(|n| place_of(&bytes, n)), [1..1, 1..2, 3..4, 4..4]);
    let shorts = sorted("i16", [i16::MIN, i16::MAX]);
    assert_eq!([i128::MIN, i128::MAX].map(|n| place_of(&shorts, n)), [0..0, 2..2]);
    assert_eq!(place_of(&sorted("i128", [i128::MAX]), u128::MAX), 1..1);
    assert_eq!(place_of(&sorted("u128", [0]), -1), 0..0);

    let floats = sorted("f32", [f32::NEG_INFINITY, -0.0, 0.0, 0.1, f32::MAX, f32::INFINITY]);
    let places = [-1e300, -1e-300, -0.0, 0.0, 1e-300, 0.1, 1e300].map(|x| place_of(&floats, x));
    assert_eq!(places, [1..1, 1..1, 1..3, 1..3, 3..3, 3..3, 5..5]);

    let decimal = |text: &str| text.parse::<Decimal>().unwrap();
    let prices = sorted("decimal(3,1)", ["-99.9", "-0.1", "0.0", "99.9"].map(decimal));
    let huge = "9".repeat(38);
    let places = ["-100", "-0.11", "-0.01", "0.000", "99.91", &huge];
    assert_eq!(
        places.map(|text| place_of(&prices, decimal(text))),
        [0..0, 1..1, 2..2, 2..3, 4..4, 4..4]
    );

    let micros = sorted("timestamp", [-1, 0].map(Timestamp::from_micros));
    let places = [-1001, -1000, -1, 1].map(|n| place_of(&micros, TimestampNs::from_nanos(n)));
    assert_eq!(places, [0..0, 0..1, 1..1, 2..2]);
    let nanos = sorted("timestamp_ns", [i64::MIN, i64::MAX].map(TimestampNs::from_nanos));
    assert_eq!(
        [i64::MIN, i64::MAX].map(|n| place_of(&nanos, Timestamp::from_micros(n))),
        [0..0, 2..2]
    );

    let spans = sorted("duration", [-1, 0].map(Duration::from_micros));
    let places = [-1001, -1000, -1, 1].map(|n| place_of(&spans, DurationNs::from_nanos(n)));
    assert_eq!(places, [0..0, 0..1, 1..1, 2..2]);
    let spans = sorted("duration_ns", [-1, 1000].map(DurationNs::from_nanos));
    let places = [i64::MIN, 1, i64::MAX].map(|n| place_of(&spans, Duration::from_micros(n)));
    assert_eq!(places, [0..0, 1..2, 2..2]);

    let uuids = sorted("uuid", [[1_u8; 16], [200; 16]]);
    assert_eq!([1, 2, 200].map(|n| place_of(&uuids, Value::Uuid(&[n; 16]))), [0..1, 1..1, 1..2]);
    assert_eq!(place_of(&uuids, [200_u8]), 1..1);

    let ids = sorted("binary(2)", [[1_u8, 0], [1, 5]]);
    assert_eq!([&[1_u8][..], &[1, 0, 0], &[2]].map(|id| place_of(&ids, id)), [0..0, 1..1, 2..2]);
    Ok(())
}

#[test]
fn a_clamped_field_decides_whatever_follows_it() -> Result<()> {
    let file = TupleFile::from_bytes(keyed("a:u8, b:u8", &[[0, 9], [1, 1], [1, 255], [255, 9]])?)?;
    assert_eq!(file.key_range((-1, 200)..(300, 0))?, 0..4);
    assert_eq!(file.key_range((1, -5)..=(1, 300))?, 1..3);
    Ok(())
}

#[test]
fn a_wrong_key_names_the_field_and_both_types() {
    let day = Value::Date(tupleview::Date::from_days(1));
    for (data_type, held, given, name) in [
        ("i64", Value::I64(1), Value::Text("1"), "text"),
        ("i64", Value::I64(1), Value::F64(1.5), "f64"),
        ("text", Value::Text("1"), Value::I32(1), "i32"),
        ("text", Value::Text("1"), Value::Binary(b"1"), "binary"),
        ("f64", Value::F64(1.0), day, "date"),
    ] {
        let file = sorted(data_type, [held]);
        for error in [file.find((given,)).unwrap_err(), file.key_range((given,)..).unwrap_err()] {
            let message = error.to_string();
            assert_eq!(error.field(), Some("k"), "{message}");
            assert!(message.contains(data_type) && message.contains(name), "{message}");
        }
    }
    let error = sorted("text", ["1"]).find((b"1",)).unwrap_err();
    assert_eq!(error.to_string(), r#"field "k": wrong type: the field is text, not binary"#);
}
