//! Rows to and from JSON, against the bytes of MuduDB and Fory and at the edges of each type.

#![cfg(feature = "json")]

use std::collections::BTreeMap;

use serde_json::Value as Json;
use serde_json::value::RawValue;
use tupleview::json::{self, ReadOptions};
use tupleview::{
    Builder, Desc, ErrorKind, Field, FieldType, Format, Result, RowDesc, Schema, TupleBuilder,
    TupleDesc, TupleView, View,
};

type Object<'a> = BTreeMap<&'a str, &'a RawValue>;

/// Decodes every row of a file of vectors, and encodes those that are canonical.
fn check_vectors<F: Format>(file: &str, describe: fn(&Schema) -> Result<Desc<F>>) {
    let text = std::fs::read_to_string(format!("{}/golden/{file}", env!("CARGO_MANIFEST_DIR")));
    let (text, mut encoded) = (text.unwrap(), 0);
    for case in serde_json::from_str::<Vec<Object>>(&text).unwrap() {
        let fields: Vec<Json> = serde_json::from_str(case["fields"].get()).unwrap();
        let schema = Schema::new(fields.iter().map(|field| {
            let data_type = field["type"].as_str().unwrap().parse().unwrap();
            let field_type = FieldType::new(data_type, field["nullable"] == true);
            Field::new(field["name"].as_str().unwrap(), field_type)
        }));
        let desc = describe(&schema.unwrap()).unwrap();
        for row in serde_json::from_str::<Vec<Object>>(case["rows"].get()).unwrap() {
            let values: Vec<&RawValue> = serde_json::from_str(row["values"].get()).unwrap();
            let object: Object = desc.fields().map(|field| field.name()).zip(values).collect();
            let object = serde_json::to_string(&object).unwrap();
            let bytes = hex::decode(row["hex"].get().trim_matches('"')).unwrap();

            // Printed again, because -0.0 equals 0.0.
            let normal = |json: &str| serde_json::from_str::<Json>(json).unwrap().to_string();
            let written = json::to_string(View::new(&desc, &bytes).unwrap()).unwrap();
            assert_eq!(normal(&written), normal(&object), "{}", case["name"]);
            if row.get("canonical").is_none_or(|canonical| canonical.get() == "true") {
                let mut builder = Builder::new(&desc);
                assert_eq!(json::read_row(&object, &mut builder).unwrap(), bytes, "{object}");
                encoded += 1;
            }
        }
    }
    assert!(encoded > 50);
}

#[test]
fn mududb_vectors_go_both_ways() {
    check_vectors("mududb/tuples.json", TupleDesc::mududb);
}

#[test]
fn fory_vectors_go_both_ways() {
    for producer in ["go", "java", "python", "rust"] {
        check_vectors(&format!("fory/{producer}.json"), RowDesc::new);
    }
}

fn through(options: &ReadOptions, schema: &str, object: &str) -> Result<String> {
    let desc = TupleDesc::new(&schema.parse()?)?;
    let mut builder = TupleBuilder::new(&desc);
    json::to_string(TupleView::new(&desc, options.read_row(object, &mut builder)?)?)
}

fn one(field_type: &str, value: &str) -> Result<String> {
    let object = format!(r#"{{"v":{value}}}"#);
    let row = through(&ReadOptions::new(), &format!("v:{field_type}"), &object)?;
    Ok(row[r#"{"v":"#.len()..row.len() - 1].to_owned())
}

#[test]
fn other_spellings_give_the_same_value() {
    for (field_type, given, written) in [
        ("u64", "18446744073709551615", "18446744073709551615"),
        ("i64", r#""-7""#, "-7"),
        ("i32", "1.000", "1"),
        ("i32", "12.5e2", "1250"),
        ("i8", "0e-999", "0"),
        ("u128", &u128::MAX.to_string(), &format!(r#""{}""#, u128::MAX)),
        ("i128", &i128::MIN.to_string(), &format!(r#""{}""#, i128::MIN)),
        ("decimal(9,8)", "-1e-7", r#""-0.00000010""#),
        ("decimal(3,1)", &format!("1.5{}", "0".repeat(60)), r#""1.5""#),
        ("f32", "0.1", "0.10000000149011612"),
        // Rounding to f64 first would land on the midpoint, and then on 1.
        ("f32", "1.00000005960464477539062500001", "1.0000001192092896"),
        ("f64", "-0", "-0.0"),
        ("f64", r#""-Infinity""#, r#""-inf""#),
        ("timestamp", r#""2024-02-29""#, r#""2024-02-29T00:00:00.000000""#),
        ("timestamptz", r#""2024-03-01 00:30+01:00""#, r#""2024-02-29T23:30:00.000000Z""#),
        ("date", r#""+12345-01-01""#, r#""+12345-01-01""#),
        ("binary(2)", r#""00FF""#, r#""00ff""#),
        ("text", r#""\u00e9\ud83d\ude00\u0000""#, r#""é😀\u0000""#),
        ("map<i8,list<bool?>>", r#"{"2": [null], "1": []}"#, "[[2,[null]],[1,[]]]"),
    ] {
        assert_eq!(one(field_type, given).unwrap(), written, "{field_type} {given}");
    }
}

#[test]
fn nothing_is_rounded_cut_or_guessed() {
    for (field_type, given, message) in [
        ("i8", "128", "does not fit i8"),
        ("u64", "-1", "does not fit u64"),
        ("i64", "1.5", "does not fit i64"),
        ("i64", "1e999999999", "does not fit i64"),
        ("i64", r#""""#, "expected a number"),
        ("i64", "true", "not a JSON bool"),
        ("decimal(4,2)", "1.234", "does not fit decimal(4,2)"),
        ("decimal(4,2)", "100", "does not fit decimal(4,2)"),
        ("f32", "1e39", "does not fit f32"),
        ("f64", "1e-400", "does not fit f64"),
        ("bool", "1", "not a JSON number"),
        ("text", "7", "not a JSON number"),
        ("text", r#""\ud800""#, "surrogate"),
        ("text", "null", "NULL where"),
        ("binary", "10", "not a JSON number"),
        ("binary", r#""abc""#, "hex"),
        ("time", r#""00:00:00.0000001""#, "microseconds"),
        ("timestamp", r#""2024-01-01T00:00Z""#, "no zone"),
        ("map<i8,i8>", "[[1]]", "pairs"),
        ("list<i8>", "{}", "not a JSON object"),
    ] {
        let error = one(field_type, given).unwrap_err();
        assert!(error.to_string().contains(message), "{field_type} {given}: {error}");
        assert_eq!(error.field(), Some("v"));
    }
}

#[test]
fn errors_give_the_path() {
    for (given, path) in [
        (r#"[{"a":1},{"a":"x"}]"#, "v[1].a"),
        (r#"[{"a":1,"b":2}]"#, "v[0].b"),
        (r#"[{"a":1,"\u0061":2}]"#, "v[0].a"),
        ("[{}]", "v[0].a"),
    ] {
        assert_eq!(one("list<struct<a:i8>>", given).unwrap_err().field(), Some(path));
    }
}

#[test]
fn a_refused_row_leaves_nothing_in_the_builder() {
    let desc = TupleDesc::new(&"a:i8?, b:i8".parse().unwrap()).unwrap();
    let mut builder = TupleBuilder::new(&desc);
    let deep = format!(r#"{{"a":1,"b":{}}}"#, "[".repeat(100_000));
    for bad in ["", "[1]", r#"{"a":1}"#, r#"{"a":1,"b":2} x"#, r#"{"a":1,"b":2,}"#, &deep] {
        json::read_row(bad, &mut builder).unwrap_err();
        let row = TupleView::new(&desc, builder.set("b", 2).unwrap().finish().unwrap()).unwrap();
        assert!(row.is_null("a").unwrap());
    }
}

#[test]
fn short_json_cannot_stand_for_a_huge_row() {
    let options = ReadOptions::new().max_bytes(2500);
    let wide: Vec<_> = (0..125).map(|index| format!("f{index}:i64?")).collect();
    let structs = format!("v:list<struct<{}>>", wide.join(","));
    for (schema, item) in [("v:list<binary(1000)?>", "null"), (&structs, "{}")] {
        let row =
            |len| through(&options, schema, &format!(r#"{{"v":[{}]}}"#, vec![item; len].join(",")));
        row(2).unwrap();
        assert!(matches!(row(3).unwrap_err().kind(), ErrorKind::LimitExceeded { .. }));
    }
}

#[test]
fn a_bad_nested_value_writes_nothing() {
    let desc = TupleDesc::new(&"id:i8, tags:list<text>".parse().unwrap()).unwrap();
    let mut builder = TupleBuilder::new(&desc);
    let mut bytes = json::read_row(r#"{"id":1,"tags":["z"]}"#, &mut builder).unwrap().to_vec();
    *bytes.iter_mut().find(|byte| **byte == b'z').unwrap() = 0xff;
    let mut out = Vec::new();
    let error = json::write_row(TupleView::new(&desc, &bytes).unwrap(), &mut out).unwrap_err();
    assert_eq!((error.kind(), error.field()), (&ErrorKind::InvalidUtf8, Some("tags[0]")));
    assert!(out.is_empty());
}

#[test]
fn uuids_vectors_and_durations_in_nanoseconds() -> Result<()> {
    let desc = TupleDesc::new(&"id:uuid?, v:list<f32,2>?, took:duration_ns?".parse()?)?;
    let again = |text: &str| {
        json::to_string(TupleView::new(
            &desc,
            json::read_row(text, &mut TupleBuilder::new(&desc))?,
        )?)
    };
    let row = r#"{"id":"67e55044-10b1-426f-9247-bb680e5fe0c8","v":[0.5,1.5],"took":-1001}"#;
    assert_eq!(again(row)?, row);
    let other = r#"{"id":"67E5504410B1426F9247BB680E5FE0C8","v":[0.5,1.5],"took":"-1001"}"#;
    assert_eq!(again(other)?, row);
    let refused = [
        ("id", r#""67e55044+10b1-426f-9247-bb680e5fe0c8""#),
        ("id", r#""67e55044""#),
        ("id", "67155044101142619247116801511018"),
        ("v", "[]"),
        ("v", "[1,2,3]"),
        ("took", "1.5"),
    ];
    for (field, value) in refused {
        assert_eq!(again(&format!("{{{field:?}:{value}}}")).unwrap_err().field(), Some(field));
    }
    Ok(())
}
