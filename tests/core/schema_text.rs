//! Schemas and their text.

use std::collections::HashSet;

use tupleview::ErrorKind::InvalidSchema;
use tupleview::{DataType, Field, FieldType, Schema};

use crate::{assert_fails, schema};

#[test]
fn every_type_has_its_spelling() {
    use DataType::*;
    let members = Schema::new([Field::new("a", I8), Field::new("b", Text.nullable())]).unwrap();
    let spellings = "bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 decimal(38,2) date time \
        timestamp timestamptz duration text binary binary(16) list<i8?> map<text,list<u8>?> \
        struct<a:i8,b:text?> struct<>";
    #[rustfmt::skip]
    let types = [
        Bool, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, F32, F64,
        Decimal { precision: 38, scale: 2 }, Date, Time, Timestamp, TimestampTz, Duration, Text,
        Binary, FixedBinary(16), DataType::list(I8.nullable()),
        DataType::map(Text, DataType::list(U8).nullable()), Struct(members), Struct(Schema::default()),
    ];
    assert_eq!(types.each_ref().map(ToString::to_string).join(" "), spellings);
    for (text, data_type) in spellings.split(' ').zip(types) {
        assert_eq!(text.parse::<DataType>().unwrap(), data_type);
        assert_eq!(format!("{text}?").parse::<FieldType>().unwrap(), data_type.nullable());
    }
}

#[test]
fn spaces_and_line_breaks_are_free() {
    let loose = " a : decimal ( 5 , 2 ) ? ,\r\n\tb:map < text , struct < x : binary (3) > ? >\n";
    assert_eq!(schema(loose).to_string(), "a:decimal(5,2)?, b:map<text,struct<x:binary(3)>?>");
    assert!(schema("").is_empty() && schema(" \n").is_empty());
}

#[test]
fn only_names_that_need_it_are_quoted() {
    for (name, text) in [
        ("_a1", "_a1"),
        ("text", "text"),
        ("1a", r#""1a""#),
        ("", r#""""#),
        ("a b,c:d", r#""a b,c:d""#),
        ("größe", r#""größe""#),
        ("\"\\\n\r\t\u{1b}", r#""\"\\\n\r\t\u001b""#),
    ] {
        let field = Field::new(name, DataType::I8);
        assert_eq!(field.to_string(), format!("{text}:i8"));
        assert_eq!(schema(&field.to_string()).fields(), [field]);
    }
}

#[test]
fn quoted_names_take_every_json_escape() {
    let quoted = r#""\"\\\/\b\f\n\r\t\u00e9\uD83D\ude00""#;
    let name: String = serde_json::from_str(quoted).unwrap();
    assert_eq!(schema(&format!("{quoted}:i8")).fields()[0].name(), name);
}

#[test]
fn a_mistake_is_named_with_its_field_and_offset() {
    for (text, field, offset, words) in [
        ("id:int", "id", 3, "unknown type `int`; the types are bool i8"),
        ("id:I64", "id", 3, "unknown type `I64`"),
        ("id:", "id", 3, "expected a type"),
        ("id", "id", 2, "expected `:`"),
        ("e-mail:text", "e", 1, "double quotes"),
        ("1a:i8", "", 0, "expected a field name"),
        ("a:i8,", "", 5, "expected a field name"),
        ("a:i8 b:i8", "", 5, "expected `,` or the end"),
        ("a:i8??", "", 5, "expected `,` or the end"),
        ("a:i8>", "", 4, "expected `,` or the end"),
        ("a:list", "a", 6, "expected `<`"),
        ("a:list<i8", "a", 9, "expected `>`"),
        ("a:map<i8>", "a", 8, "expected `,`"),
        ("a:struct<b:struct<c:x>>", "a.b.c", 20, "unknown type `x`"),
        ("a:binary(0)", "a", 2, "at least 1"),
        ("a:binary(4294967296)", "a", 9, "a number in range"),
        ("a:binary(-1)", "a", 9, "a number in range"),
        ("a:decimal", "a", 9, "expected `(`, a precision and a scale"),
        ("a:decimal(0,0)", "a", 2, "p from 1 to 38"),
        ("a:decimal(39,0)", "a", 2, "p from 1 to 38"),
        ("a:decimal(5,6)", "a", 2, "s from 0 to p"),
        (r#""a:i8"#, "", 5, "to close the name"),
        (r#""a\x":i8"#, "", 2, "an escape"),
        (r#""\u12":i8"#, "", 1, "an escape"),
        (r#""\ud83d":i8"#, "", 1, "an escape"),
        (r#""\ude00\ud83d":i8"#, "", 1, "an escape"),
    ] {
        assert_fails!(text.parse::<Schema>(), InvalidSchema(_), field, offset);
        let message = text.parse::<Schema>().unwrap_err().to_string();
        assert!(message.contains(words), "{text}: {message}");
    }
    assert_fails!("i8?".parse::<DataType>(), InvalidSchema(_), "", 2);
}

#[test]
fn a_name_may_repeat_only_on_another_level() {
    assert_fails!(r#"a:i8, b:i8, "a":text"#.parse::<Schema>(), InvalidSchema(_), "a");
    assert_fails!("s:struct<x:i8,x:i8>".parse::<Schema>(), InvalidSchema(_), "s.x");
    assert_eq!(schema("a:struct<a:i8>, A:i8").len(), 2);
}

#[test]
fn a_schema_made_in_code_keeps_the_same_rules() {
    let bad_decimal = DataType::Decimal { precision: 2, scale: 3 };
    for data_type in [
        DataType::FixedBinary(0),
        DataType::list(bad_decimal.clone()),
        DataType::map(bad_decimal.clone(), DataType::I8),
        DataType::map(DataType::I8, bad_decimal),
    ] {
        assert_fails!(Schema::new([Field::new("a", data_type)]), InvalidSchema(_), "a");
    }
}

#[test]
fn fields_are_found_by_exact_name() {
    let schema = schema("m:i8, z:text?, a:bool");
    let found = ["m", "z", "a", "M", ""].map(|name| schema.index_of(name));
    assert_eq!(found, [Some(0), Some(1), Some(2), None, None]);
    assert_eq!(schema.field("z"), Some(&Field::new("z", DataType::Text.nullable())));
}

#[test]
fn schemas_are_equal_by_names_types_nullability_and_order() {
    let texts = ["a:i8,b:i8", "b:i8,a:i8", "a:i8,b:i8?", "a:i8,b:u8", "a:i8", r#""a" : i8"#];
    assert_eq!(HashSet::from(texts.map(schema)).len(), texts.len() - 1);
    assert_ne!(schema(texts[0]), schema(texts[1]));
}
