//! Schema bytes, the hash and the comparison.

use tupleview::fory::{Compare, compare_schemas, schema_from_bytes, schema_hash, schema_to_bytes};
use tupleview::limits::{MAX_DEPTH, MAX_FIELDS, MAX_NAME_BYTES, MAX_SCHEMA_BYTES};
use tupleview::{DataType, Error, ErrorKind, Field, Schema};

use crate::{assert_fault, damaged, schema, unhex};

fn refused(hex: &str) -> Error {
    schema_from_bytes(&unhex(hex)).unwrap_err()
}

fn invalid(why: &'static str) -> ErrorKind {
    ErrorKind::InvalidSchema(why.into())
}

fn limit(what: &'static str, limit: usize) -> ErrorKind {
    ErrorKind::LimitExceeded { what, limit: limit as u64 }
}

fn one_field(name: &str) -> Schema {
    Schema::new([Field::new(name, DataType::Bool)]).unwrap()
}

fn numbered(types: impl IntoIterator<Item = DataType>) -> Schema {
    let field = |(index, data_type)| Field::new(format!("f{index}"), data_type);
    Schema::new(types.into_iter().enumerate().map(field)).unwrap()
}

#[track_caller]
fn assert_round_trip(schema: &Schema) {
    assert!(&schema_from_bytes(&schema_to_bytes(schema).unwrap()).unwrap() == schema);
}

#[test]
fn each_name_takes_the_encoding_that_fory_picks() {
    let names = [
        ("id", "05 a060"),
        ("item", "09 226460"),
        ("value", "0d d40ba100"),
        ("f1", "06 0ba8"),
        ("userId", "11 52448f5030"),
        ("a.b", "08 612e62"),
        ("a|b", "08 617c62"),
    ];
    for (name, hex) in names {
        let bytes = unhex(&format!("01 01 {hex} 01"));
        assert_eq!(schema_to_bytes(&one_field(name)).unwrap(), bytes, "{name}");
        assert_eq!(schema_from_bytes(&bytes).unwrap(), one_field(name));
    }
}

#[test]
fn names_of_every_length_and_alphabet_round_trip() {
    let mut random = fastrand::Rng::with_seed(1);
    for alphabet in ["az_$", "abcdefgZ", "aZ09$_", "a.|é字\0"] {
        let alphabet: Vec<char> = alphabet.chars().collect();
        for len in 1..300 {
            let name: String = (0..len).map(|_| random.choice(&alphabet).unwrap()).collect();
            assert_round_trip(&one_field(&name));
        }
    }
}

#[test]
fn what_fory_cannot_record_reads_back_as_fory_sees_it() {
    let ours = schema("at:timestamptz, tags:map<text,i8>");
    let read = schema_from_bytes(&schema_to_bytes(&ours).unwrap()).unwrap();
    assert_eq!(read, schema("at:timestamp, tags:map<text,i8?>"));
    assert_eq!(schema_hash(&ours).unwrap(), schema_hash(&read).unwrap());
}

#[test]
fn child_names_map_nullability_and_trailing_bytes_are_ignored() {
    let bytes = unhex("01 01  00 6d 18  40 78 15  00 79 02  ffff");
    assert_eq!(schema_from_bytes(&bytes).unwrap(), schema("m:map<text,i8?>"));
}

#[test]
fn types_that_fory_lacks_are_not_written_or_hashed() {
    for name in ["u8", "u16", "u32", "u64", "u128", "i128", "time", "decimal(9,2)", "binary(4)"] {
        let schema = schema(&format!("id:i8, a:list<struct<b:map<i8,{name}>>>"));
        for error in [schema_to_bytes(&schema).unwrap_err(), schema_hash(&schema).unwrap_err()] {
            assert!(
                matches!(error.kind(), ErrorKind::UnsupportedType { type_name, .. } if type_name == name)
            );
            assert_eq!(error.field(), Some("a[].b[].value"));
        }
    }
}

#[test]
fn nullable_keys_and_empty_names_are_not_written() {
    let message = |text| schema_to_bytes(&schema(text)).unwrap_err().to_string();
    assert_eq!(
        message("m:map<text?,i8>"),
        r#"field "m": a Fory row cannot carry a nullable map key"#
    );
    assert_eq!(
        message(r#"s:struct<a:i8,"":i8>"#),
        r#"field "s": invalid schema: Fory cannot write the empty name of field 1"#
    );
}

#[test]
fn decimal_and_float16_are_refused_by_name() {
    for (name, hex) in [("decimal", "28 26 12"), ("float16", "11")] {
        let error = refused(&format!("01 01  00 61 16  09 226460 {hex}"));
        let kind = ErrorKind::UnsupportedType { format: "a Fory row", type_name: name.into() };
        assert_fault(&error, kind, Some("a[]"), 9);
    }
}

#[test]
fn malformed_bytes_are_refused_with_their_place() {
    let version =
        ErrorKind::UnsupportedFormatVersion { format: "Fory schema", found: 2, supported: &[1] };
    assert_fault(&refused("02 00"), version, None, 0);
    assert_fault(&refused(""), ErrorKind::Truncated { needed: 1, found: 0 }, None, 0);

    // Each of these is the one field of a struct `s`, and starts at byte 6.
    let in_struct = |field| refused(&format!("01 01  00 73 1b 01  {field}"));
    let illegal_code = || invalid("a name holds an illegal code");
    let faults = [
        ("fc 61 01", invalid("a field's header has its top bit set")),
        ("03 61 01", invalid("a name has an unknown encoding")),
        ("00 ff 01", ErrorKind::InvalidUtf8),
        ("01 80 01", invalid("a name is empty")),
        ("01 78 01", illegal_code()),   // code 30
        ("01 74 01", illegal_code()),   // a shift at the end
        ("05 f760 01", illegal_code()), // a shift before `_`
        ("3c ffffffff0f", limit("bytes of field names", MAX_NAME_BYTES)),
    ];
    for (field, kind) in faults {
        assert_fault(&in_struct(field), kind, Some("s"), 6);
    }
    let unknown = invalid("5 is not the id of a Fory row type");
    assert_fault(&in_struct("00 61 05"), unknown, Some("s.a"), 8);
    let cut = ErrorKind::Truncated { needed: 11, found: 9 };
    assert_fault(&in_struct("0c 61 62"), cut, Some("s"), 9);
    for varint in ["ffffffff1f", "808080808000"] {
        let error = refused(&format!("01 {varint}"));
        assert_fault(&error, invalid("a count or length is wider than 32 bits"), None, 1);
    }
    let repeated = refused("01 01  00 73 1b 02  00 61 01  00 61 02");
    assert_fault(&repeated, invalid("the name is repeated"), Some("s.a"), 5);
}

#[test]
fn a_count_that_the_bytes_cannot_hold_is_refused() {
    let kind = ErrorKind::CountTooLarge { count: u32::MAX.into(), bytes: 3 };
    assert_fault(&refused("01 01  00 73 1b ffffffff0f  00 61 01"), kind, Some("s"), 5);

    // The shortest field takes three bytes.
    assert_eq!(schema_from_bytes(&unhex("01 02  00 61 01  00 62 01")).unwrap().len(), 2);
    let kind = ErrorKind::CountTooLarge { count: 2, bytes: 5 };
    assert_fault(&refused("01 02  00 61 01  00 62"), kind, None, 1);
}

#[test]
fn nesting_stops_at_64_levels() {
    // One level of a list, a map's value and a struct, up to the name of the next level.
    for (level, name) in
        [("16 00 61", "[]"), ("18 00 61 01 00 61", "[].value"), ("1b 01 00 61", ".a")]
    {
        let nested = |depth| unhex(&format!("01 01 00 61 {} 01", level.repeat(depth)));
        assert_round_trip(&schema_from_bytes(&nested(MAX_DEPTH)).unwrap());
        let path = format!("a{}", name.repeat(MAX_DEPTH));
        let offset = nested(MAX_DEPTH).len() as u64 - 1;
        for depth in [MAX_DEPTH + 1, 20_000] {
            let error = schema_from_bytes(&nested(depth)).unwrap_err();
            assert_fault(&error, limit("levels of nesting", 64), Some(&path), offset);
        }
    }
}

#[test]
fn fields_names_and_bytes_stop_at_their_limits() {
    let mut widest = schema_to_bytes(&numbered(vec![DataType::I8; MAX_FIELDS])).unwrap();
    assert_eq!(schema_from_bytes(&widest).unwrap().len(), MAX_FIELDS);
    widest[1] += 1;
    assert_fault(&schema_from_bytes(&widest).unwrap_err(), limit("fields", MAX_FIELDS), None, 1);

    let mut longest = schema_to_bytes(&one_field(&".".repeat(MAX_NAME_BYTES))).unwrap();
    assert_eq!(schema_from_bytes(&longest).unwrap().fields()[0].name().len(), MAX_NAME_BYTES);
    let second_field = longest.len() as u64;
    longest[1] = 2;
    longest.extend(unhex("00 61 01"));
    let kind = limit("bytes of field names", MAX_NAME_BYTES);
    assert_fault(&schema_from_bytes(&longest).unwrap_err(), kind, None, second_field);

    let mut padded = unhex("01 01  00 61 01");
    padded.resize(MAX_SCHEMA_BYTES, 0);
    assert_eq!(schema_from_bytes(&padded).unwrap().len(), 1);
    padded.push(0);
    let error = schema_from_bytes(&padded).unwrap_err();
    assert_eq!(error.kind(), &limit("bytes in a schema", MAX_SCHEMA_BYTES));
}

#[test]
fn damaged_schema_bytes_are_refused_or_mean_another_schema() {
    let text =
        r#"userId:i64, f1:list<text?>, "é":map<i8,struct<a:date>?>, "a.rather.long.name":f32"#;
    let bytes = schema_to_bytes(&schema(text)).unwrap();
    let mut accepted = 0;
    for changed in damaged(&bytes) {
        match schema_from_bytes(&changed) {
            Ok(schema) => {
                assert_eq!(changed.len(), bytes.len(), "a prefix was accepted");
                assert_round_trip(&schema);
                accepted += 1;
            }
            Err(error) => assert!(error.offset().unwrap() <= changed.len() as u64, "{error}"),
        }
    }
    assert!(accepted > 0);
}

#[test]
fn the_hash_shifts_instead_of_wrapping() {
    let hash = |count| schema_hash(&numbered(vec![DataType::I64; count])).unwrap();
    assert_eq!([hash(0), hash(12), hash(20)], [17, 3386949970290763969, 2627256684647412568]);
}

#[test]
fn the_comparison_finds_what_the_hash_misses() {
    let widened = (0..20).map(|index| if index == 12 { DataType::I64 } else { DataType::I32 });
    let collisions = [
        (numbered(vec![DataType::I32; 20]), numbered(widened), "f12"),
        (schema("a:i8, b:i64"), schema("a:bool, b:duration"), "a"),
        (schema("s:struct<a:i8>, b:i8"), schema("s:struct<a:i8,b:i8>"), "s.b"),
        (schema("a:i8, b:i8"), schema("b:i8, a:i8"), "a"),
    ];
    for (ours, theirs, field) in collisions {
        assert_eq!(schema_hash(&ours).unwrap(), schema_hash(&theirs).unwrap());
        let error = compare_schemas(&ours, &theirs, Compare::IgnoreNullability).unwrap_err();
        assert_eq!(error.field(), Some(field));
    }
}

#[test]
fn the_comparison_names_the_first_difference() {
    let differences = [
        ("a:i8, b:i8, c:i8", "a:i8, x:i8, c:f32", "b", r#"expected it as field 1, found "x""#),
        ("a:i8, b:i8", "a:i8", "b", "expected 2 fields, found 1"),
        ("", "a:i8", "a", "expected 0 fields, found 1"),
        ("a:binary", "a:list<i8>", "a", "expected binary, found list<i8>"),
        ("m:map<i8,i8>", "m:map<text,f32>", "m[].key", "expected i8, found text"),
        ("m:map<i8,list<i8>>", "m:map<i8,list<f32>>", "m[].value[]", "expected i8, found f32"),
    ];
    for (ours, theirs, field, why) in differences {
        for compare in [Compare::Exact, Compare::IgnoreNullability] {
            let error = compare_schemas(&schema(ours), &schema(theirs), compare).unwrap_err();
            assert_eq!(error.kind(), &ErrorKind::SchemaMismatch(why.into()));
            assert_eq!(error.field(), Some(field));
        }
    }
}

#[test]
fn the_comparison_can_overlook_nullability_at_every_level() {
    let ours = schema("a:list<struct<b:map<i8,timestamptz>>>");
    compare_schemas(&ours, &schema("a:list<struct<b:map<i8,timestamp>>>"), Compare::Exact).unwrap();
    for (theirs, field) in [
        ("a:list<struct<b:map<i8,timestamp>>>?", "a"),
        ("a:list<struct<b:map<i8,timestamp>>?>", "a[]"),
        ("a:list<struct<b:map<i8,timestamp>?>>", "a[].b"),
        ("a:list<struct<b:map<i8,timestamp?>>>", "a[].b[].value"),
    ] {
        compare_schemas(&ours, &schema(theirs), Compare::IgnoreNullability).unwrap();
        let error = compare_schemas(&ours, &schema(theirs), Compare::Exact).unwrap_err();
        assert_eq!(error.field(), Some(field));
    }
}
