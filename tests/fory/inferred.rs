//! Derived structs against what Fory infers from the same structs in Go, Java and Rust.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value as Json, json};
use tupleview::fory::schema_to_bytes;
use tupleview::{DataType, Date, Duration, Result, Row, RowDesc, Schema, Timestamp};

use crate::spelling::{Case, build, bytes_of, cases};

type Text = Option<String>;
type List<T> = Option<Vec<T>>;
type Map<K, V> = Option<BTreeMap<K, Option<V>>>;

macro_rules! structs {
    ($($(#[$options:meta])* $name:ident $(<$generic:ident>)? { $($fields:tt)* })*) => {$(
        #[derive(Row, Debug, PartialEq)]
        $(#[$options])*
        struct $name $(<$generic>)? { $($fields)* }
    )*};
}

// Many are declared out of order, which the derive must put right.
structs! {
    Scalars { v_i8: i8, v_i16: i16, v_i32: i32, v_i64: i64, v_f32: f32, v_f64: f64, v_bool: bool }
    Dates { v_date: Option<Date> }
    Timestamps { v_timestamp: Option<Timestamp> }
    Durations { v_duration: Option<Duration> }
    NullableInJava {
        v_i8: Option<i8>, v_i16: Option<i16>, v_i32: Option<i32>, v_i64: Option<i64>,
        v_f32: Option<f32>, v_f64: Option<f64>, v_bool: Option<bool>, v_text: Text,
        v_date: Option<Date>, v_timestamp: Option<Timestamp>,
    }
    NullableInGo {
        v_i8: Option<i8>, v_i16: Option<i16>, v_i32: Option<i32>, v_i64: Option<i64>,
        v_f32: Option<f32>, v_f64: Option<f64>, v_bool: Option<bool>, v_text: Text,
        v_date: Option<Date>, v_timestamp: Option<Timestamp>, v_duration: Option<Duration>,
    }
    Texts { tail: Text, head: Text }
    ByteArray { as_list: Option<Vec<u8>> }
    OneField { f000: Option<f64> }
    Wide {
        f000: Option<i16>, f001: Option<i64>, f002: Option<i64>, f003: Option<i16>,
        f004: Option<i8>, f005: Option<f32>, f006: Option<f32>, f007: Option<i16>,
        f008: Option<i64>, f009: Option<i64>, f010: Option<i64>, f011: Option<f32>,
        f012: Option<f64>, f013: Option<i64>, f014: Option<String>, f015: Option<bool>,
        f016: Option<i16>, f017: Option<i16>, f018: Option<i64>, f019: Option<i32>,
        f020: Option<i32>, f021: Option<i8>, f022: Option<i32>, f023: Option<f64>,
        f024: Option<i32>, f025: Option<i16>, f026: Option<String>, f027: Option<f64>,
        f028: Option<i32>, f029: Option<i8>, f030: Option<i8>, f031: Option<i16>,
        f032: Option<bool>, f033: Option<bool>, f034: Option<f64>, f035: Option<f64>,
        f036: Option<f64>, f037: Option<i16>, f038: Option<i16>, f039: Option<i8>,
        f040: Option<i32>, f041: Option<f64>, f042: Option<i16>, f043: Option<i64>,
        f044: Option<i32>, f045: Option<f64>, f046: Option<f32>, f047: Option<i16>,
        f048: Option<i32>, f049: Option<i64>, f050: Option<i16>, f051: Option<f32>,
        f052: Option<String>, f053: Option<i64>, f054: Option<i8>, f055: Option<i64>,
        f056: Option<i32>, f057: Option<String>, f058: Option<bool>, f059: Option<i64>,
        f060: Option<i8>, f061: Option<f32>, f062: Option<String>, f063: Option<i64>,
        f064: Option<bool>,
    }
    Items<T> { items: T }
    X { x: Option<i32> }
    Empties {
        lists: List<List<Text>>, a_text: Text, a_struct: Option<X>, a_map: Map<String, i64>,
        a_list: List<Option<i32>>,
    }
    Keys {
        by_i8: Map<i8, String>, by_i16: Map<i16, String>, by_i32: Map<i32, f64>,
        by_i64: Option<HashMap<i64, Text>>, by_bool: Map<bool, String>, by_date: Map<Date, f64>,
        by_text: Map<String, String>,
    }
    #[derive(Eq, PartialOrd, Ord)]
    Cell { x: i32, tag: String }
    Grid { grid: Map<Cell, String> }
    Nested16<T> { tail: i16, nested: T, before: Text }
    Nested32<T> { tail: i32, nested: T, before: Text }
    Inner { note: Text, flag: Option<bool> }
    Middle { size: Option<i64>, inner: Option<Inner> }
    Outer { name: Text, mid: Option<Middle>, id: i32 }
    Tagged { tags: List<Text>, id: i64 }
    Pair { b: i32, a: Text }
    Day { vals: List<Option<f32>>, day: Option<Date> }
    Index { ok: bool, index: Map<String, Day> }
    UserProfile { id: i64, username: String, email: Option<String>, scores: Vec<i32> }
    Stale { texts: List<Text>, longs: List<Option<i64>> }
    Names {
        user_name: i32, user: i32, aa: i32, a_b: i32, a1: i32, field2: i32, field10: i32, x9_y: i32,
        #[row(rename = "i_d")] id: i32,
        #[row(rename = "u_r_l")] url: i32,
        #[row(rename = "user_i_d")] user_id: i32,
        #[row(rename = "http_u_r_l2")] http_url2: i32,
    }

    #[row(declaration_order, binary)]
    RequiredInRust {
        v_bool: bool, v_i8: i8, v_i16: i16, v_i32: i32, v_i64: i64, v_f32: f32, v_f64: f64,
        v_text: String, v_binary: Vec<u8>, v_date: Date, v_timestamp: Timestamp, v_duration: Duration,
    }
    #[row(declaration_order, binary)]
    BothBytes { as_binary: Option<Vec<u8>>, as_list: List<i8> }
    Unit {}
    #[row(declaration_order)]
    Units { unit: Option<Unit>, units: List<Option<Unit>>, tail: Text }
}

/// What a struct says of itself, and what it writes after decoding a row or a frame.
struct Derived {
    schema: Schema,
    hash: i64,
    row: fn(&[u8]) -> Result<Vec<u8>>,
    frame: fn(&[u8]) -> Result<Vec<u8>>,
}

macro_rules! derived {
    ($type:ty) => {
        Derived {
            schema: <$type>::row_schema(),
            hash: <$type>::ROW_HASH,
            row: |row| <$type>::from_row(row)?.to_row(),
            frame: |frame| <$type>::from_framed(frame)?.to_framed(),
        }
    };
}

fn struct_for(producer: &str, case: &str) -> Derived {
    match case {
        "scalar_extremes" => derived!(Scalars),
        "date_extremes" => derived!(Dates),
        "timestamp_extremes" => derived!(Timestamps),
        "duration_extremes" => derived!(Durations),
        "all_types_nullable" if producer == "go" => derived!(NullableInGo),
        "all_types_nullable" => derived!(NullableInJava),
        "text_lengths" => derived!(Texts),
        "byte_array" => derived!(ByteArray),
        "fields_1" => derived!(OneField),
        "fields_65" => derived!(Wide),
        "list_bool" => derived!(Items<List<bool>>),
        "list_i8" => derived!(Items<List<i8>>),
        "list_i16_nullable" => derived!(Items<List<Option<i16>>>),
        "list_i32" => derived!(Items<List<i32>>),
        "list_f64" => derived!(Items<List<f64>>),
        "list_date_nullable" => derived!(Items<List<Option<Date>>>),
        "empty_vs_null" => derived!(Empties),
        "map_key_types" => derived!(Keys),
        "map_struct_keys" => derived!(Grid),
        "nested_list_list_list" => derived!(Nested16<List<List<List<Option<i16>>>>>),
        "nested_map_map_map" => {
            derived!(Nested16<Map<String, BTreeMap<i32, Map<String, f64>>>>)
        }
        "nested_struct_struct_struct" => derived!(Nested32<Option<Outer>>),
        "nested_list_struct_list" => derived!(Nested16<List<Option<Tagged>>>),
        "nested_map_list_struct" => derived!(Nested32<Map<String, Vec<Option<Pair>>>>),
        "nested_list_map_list" => derived!(Nested16<List<Map<i64, Vec<Option<i8>>>>>),
        "nested_struct_map_struct" => derived!(Nested16<Option<Index>>),
        "user_profile" => derived!(UserProfile),
        "stale_null_elements" => derived!(Stale),
        "names" => derived!(Names),
        _ => panic!("no struct for {producer}'s {case}"),
    }
}

fn case(producer: &str, name: &str) -> Case {
    let mut cases = cases(&format!("fory/{producer}.json")).into_iter();
    cases.find(|case| case.json["name"] == name).unwrap()
}

/// `value` with its maps in order of key. Rust's maps cannot keep Java's order.
fn sorted(data_type: &DataType, value: &Json) -> Json {
    match (data_type, value) {
        (DataType::List(item), Json::Array(items)) => {
            items.iter().map(|value| sorted(item.data_type(), value)).collect()
        }
        (DataType::Map(_, value), Json::Array(entries)) => {
            let mut entries: Vec<_> = entries.iter().map(|entry| (&entry[0], &entry[1])).collect();
            entries.sort_by_key(|(key, _)| (key.as_bool(), key.as_i64(), key.as_str()));
            entries.iter().map(|(k, v)| json!([k, sorted(value.data_type(), v)])).collect()
        }
        (DataType::Struct(schema), Json::Object(_)) => {
            let fields = schema.fields().iter();
            fields.map(|f| (f.name(), sorted(f.data_type(), &value[f.name()]))).collect()
        }
        _ => value.clone(),
    }
}

/// Checks every inferred case. Gives the rows that were reproduced, and those that were tidied.
fn reproduce(producer: &str) -> (usize, usize) {
    let (mut reproduced, mut tidied) = (0, 0);
    for case in cases(&format!("fory/{producer}.json")) {
        let Case { name, schema, json } = &case;
        let Some(inferred) = json["name"].as_str().unwrap().strip_prefix("inferred_") else {
            continue;
        };
        let derived = struct_for(producer, inferred);
        assert_eq!(derived.schema, *schema, "{name}");
        assert_eq!(schema_to_bytes(&derived.schema).unwrap(), bytes_of(&json["schema_hex"]));
        assert_eq!(json["schema_hash"], derived.hash.to_string(), "{name}");

        let desc = RowDesc::new(schema).unwrap();
        for row in case.rows() {
            let theirs = (bytes_of(&row["hex"]), bytes_of(&row["framed_hex"]));
            let ours = ((derived.row)(&theirs.0).expect(name), (derived.frame)(&theirs.1).unwrap());
            let values = desc.fields().zip(row["values"].as_array().unwrap());
            let values: Json = values.map(|(f, value)| sorted(f.data_type(), value)).collect();
            if row["canonical"] != false && values == row["values"] {
                assert_eq!(ours, theirs, "{name}");
                reproduced += 1;
            } else {
                let tidy = build(&desc, &values).unwrap();
                assert_eq!(ours, (tidy.clone(), [&theirs.1[..8], &tidy].concat()), "{name}");
                tidied += 1;
            }
        }
    }
    (reproduced, tidied)
}

#[test]
fn every_struct_of_go_is_reproduced() {
    assert_eq!(reproduce("go"), (128, 0));
}

#[test]
fn every_struct_of_java_is_reproduced_but_for_map_order_and_stale_bytes() {
    assert_eq!(reproduce("java"), (116, 7));
}

#[test]
fn values_land_in_the_fields_of_their_names() {
    let profile = UserProfile {
        id: 12345,
        username: "alice".into(),
        email: Some("alice@example.com".into()),
        scores: vec![95, 87],
    };
    for producer in ["go", "java"] {
        let theirs = &case(producer, "inferred_user_profile").json["rows"][0];
        assert_eq!(profile.to_framed().unwrap(), bytes_of(&theirs["framed_hex"]));
        assert_eq!(UserProfile::from_row(&bytes_of(&theirs["hex"])).unwrap(), profile);

        let Case { schema, json, .. } = case(producer, "inferred_names");
        let names = Names::from_row(&bytes_of(&json["rows"][0]["hex"])).unwrap();
        let Names { a_b, aa, field2, id, url, user_id, .. } = names;
        let expected = ["a_b", "aa", "field2", "i_d", "u_r_l", "user_i_d"]
            .map(|name| &json["rows"][0]["values"][schema.index_of(name).unwrap()]);
        assert_eq!(json!([a_b, aa, field2, id, url, user_id]), json!(expected));
    }
}

#[test]
fn declaration_order_and_binary_give_the_rows_of_the_fory_crate() {
    let structs = [
        ("all_types_required", derived!(RequiredInRust)),
        ("binary_vs_list_i8", derived!(BothBytes)),
        ("fields_0", derived!(Unit)),
        ("struct_without_fields", derived!(Units)),
    ];
    for (name, derived) in structs {
        let case = case("rust", name);
        assert!(!case.rows().is_empty());
        for theirs in case.rows().iter().map(|row| bytes_of(&row["hex"])) {
            assert_eq!((derived.row)(&theirs).expect(name), theirs, "{name}");
        }
    }
}
