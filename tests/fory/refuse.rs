//! Rows that no Fory writer emits. Each is refused with its field path and byte offset.

use std::collections::BTreeMap;

use tupleview::ErrorKind::{
    CountMismatch, CountTooLarge, InvalidBool, InvalidUtf8, LimitExceeded, Overlap,
    SlotOutOfBounds, Truncated, UnexpectedNull, UnsupportedType,
};
use tupleview::limits::MAX_DEPTH;
use tupleview::{
    CollectionDesc, DataType, Error, ErrorKind, ListView, MapView, Result, RowBuilder, RowDesc,
    RowView, Schema, StructView, Value,
};

use crate::{assert_fault, desc, padded, pointer, row_around, row_of, schema, words};

/// Reads every value through the getters, which check a level at a time.
fn walk(value: Value<'_>) -> Result<()> {
    match value {
        Value::List(list) => list.iter()?.try_for_each(|item| walk(item?)),
        Value::Map(map) => walk(Value::List(map.keys())).and(walk(Value::List(map.values()))),
        Value::Struct(fields) => fields.fields().try_for_each(|(_, value)| walk(value?)),
        _ => Ok(()),
    }
}

/// The verdict of `verify`, with which the getters must agree.
#[track_caller]
fn check(desc: &RowDesc, bytes: &[u8]) -> Result<()> {
    let row = RowView::new(desc, bytes)?;
    let (verified, walked) = (row.verify(), walk(Value::Struct(row.as_struct())));
    let fault = |error: &Error| (error.kind().clone(), error.offset());
    assert_eq!(verified.as_ref().map_err(fault), walked.as_ref().map_err(fault));
    verified
}

#[track_caller]
fn assert_refused(schema: &str, bytes: &[u8], kind: ErrorKind, field: &str, offset: u64) {
    assert_fault(&check(&desc(schema), bytes).unwrap_err(), kind, Some(field), offset);
}

fn outside(offset: u64, len: u64, start: u64, end: u64) -> ErrorKind {
    SlotOutOfBounds { offset, len, start, end }
}

#[test]
fn a_row_cut_short() {
    let desc = desc("id:i64, name:text");
    let bytes = words(&[0, 7, pointer(24, 5), padded("alice")]);
    for len in 0..24 {
        let error = RowView::new(&desc, &bytes[..len as usize]).unwrap_err();
        assert_fault(&error, Truncated { needed: 24, found: len }, None, len);
    }
    for len in 24..29 {
        let error = RowView::new(&desc, &bytes[..len as usize]).unwrap_err();
        assert_fault(&error, outside(24, 5, 24, len), Some("name"), 16);
    }
}

#[test]
fn a_nested_value_cut_short() {
    let short = row_around(&[0; 7]);
    assert_refused("a:list<i8>", &short, Truncated { needed: 8, found: 7 }, "a", 23);
    assert_refused("a:map<i8,i8>", &short, Truncated { needed: 8, found: 7 }, "a", 23);
    assert_refused("a:struct<x:i8>", &short, Truncated { needed: 16, found: 7 }, "a", 23);

    let no_values = row_around(&words(&[8, 0]));
    assert_refused("a:map<i8,i8>", &no_values, Truncated { needed: 8, found: 0 }, "a", 32);
    let never_written = words(&[0, 0]);
    assert_refused("a:list<i8>", &never_written, Truncated { needed: 8, found: 0 }, "a", 0);
}

#[test]
fn a_pointer_outside_its_row() {
    let max = u32::MAX;
    let into_the_fixed_area = [(0, 1), (15, 2)];
    let past_the_end = [(16, 9), (24, 1), (25, 0), (1 << 31, 0)];
    let wrapping = [(max, 18), (17, max), (max, max)];
    for field in ["a:text", "a:binary", "a:list<i8>", "a:map<i8,i8>", "a:struct<>"] {
        for (offset, len) in [&into_the_fixed_area[..], &past_the_end, &wrapping].concat() {
            let bytes = words(&[0, pointer(offset, len), 0]);
            assert_refused(field, &bytes, outside(offset.into(), len.into(), 16, 24), "a", 8);
        }
    }
}

#[test]
fn a_pointer_that_leaves_its_container_but_stays_in_the_row() {
    let with_tail =
        |value: &[u64]| [row_around(&words(value)), words(&[padded("secret")])].concat();
    let list = with_tail(&[1, 0, pointer(24, 6)]);
    assert_refused("a:list<text>", &list, outside(24, 6, 24, 24), "a[0]", 32);
    let record = with_tail(&[0, pointer(16, 6)]);
    assert_refused("a:struct<x:text>", &record, outside(16, 6, 16, 16), "a.x", 24);
    let key_into_values = with_tail(&[24, 1, 0, pointer(24, 1), 1, 0, 7]);
    assert_refused("a:map<text,i8>", &key_into_values, outside(24, 1, 24, 24), "a[0].key", 40);
    let itself = with_tail(&[1, 0, pointer(0, 24)]);
    assert_refused("a:list<list<i8>>", &itself, outside(0, 24, 24, 24), "a[0]", 32);
    for keys_len in [17, 1 << 32, u64::MAX] {
        let map = with_tail(&[keys_len, 0, 0]);
        assert_refused("a:map<i8,i8>", &map, outside(8, keys_len, 8, 24), "a", 16);
    }
}

#[test]
fn a_count_that_the_bytes_cannot_hold() {
    for (item, most) in [("bool", 8), ("i16", 4), ("f32", 2), ("i64", 1), ("text", 1)] {
        let field = format!("a:list<{item}>");
        check(&desc(&field), &row_around(&words(&[most, 0, 0]))).unwrap();
        for count in [most + 1, 1 << 31, 1 << 32 | 1, 1 << 61, u64::MAX] {
            let list = row_around(&words(&[count, 0, 0]));
            assert_refused(&field, &list, CountTooLarge { count, bytes: 24 }, "a", 16);
        }
    }
    let map = row_around(&words(&[8, 0, 5]));
    assert_refused("a:map<i8,i8>", &map, CountTooLarge { count: 5, bytes: 8 }, "a", 32);
}

#[test]
fn keys_and_values_that_differ_in_number() {
    for (expected, found) in [(2, 1), (1, 2), (0, 1), (1, 0)] {
        let map = row_around(&words(&[24, expected, 0, 0, found, 0, 0]));
        assert_refused("a:map<i8,i8>", &map, CountMismatch { expected, found }, "a", 48);
    }
}

#[test]
fn text_that_is_not_utf8() {
    // A stray byte, a cut character, an overlong form, a surrogate, and past U+10FFFF.
    for bad in [&b"a\xff"[..], b"a\xe5\xad", b"a\xc0\x80", b"a\xed\xa0\x80", b"a\xf4\x90\x80\x80"] {
        let (len, text) = (bad.len() as u32, padded(bad));
        let record = words(&[0, pointer(16, len), text]);
        let list = words(&[1, 0, pointer(24, len), text]);
        let map = [words(&[32]), list.clone(), words(&[1, 0, 7])].concat();
        assert_refused("a:text", &record, InvalidUtf8, "a", 17);
        assert_refused("a:struct<x:text>", &row_around(&record), InvalidUtf8, "a.x", 33);
        assert_refused("a:list<text>", &row_around(&list), InvalidUtf8, "a[0]", 41);
        assert_refused("a:map<text,i8>", &row_around(&map), InvalidUtf8, "a[0].key", 49);
    }
}

#[test]
fn texts_that_are_utf8_only_together() {
    let halves = words(&[0, pointer(24, 1), pointer(25, 2), padded("字")]);
    assert_refused("a:text, b:text", &halves, InvalidUtf8, "a", 24);
    let ends_in_padding = words(&[0, pointer(24, 2), pointer(32, 1), padded("字"), padded("x")]);
    assert_refused("a:text, b:text", &ends_in_padding, InvalidUtf8, "a", 24);
    let starts_in_padding = words(&[2, 0, pointer(32, 1), pointer(34, 2), padded("x字")]);
    assert_refused("a:list<text>", &row_around(&starts_in_padding), InvalidUtf8, "a[1]", 50);
}

#[test]
fn a_bool_that_is_neither_0_nor_1() {
    assert_refused("a:bool", &words(&[0, 2]), InvalidBool, "a", 8);
    let list = row_around(&words(&[2, 0, padded([1, 2])]));
    assert_refused("a:list<bool>", &list, InvalidBool, "a[1]", 33);
}

#[test]
fn a_null_where_the_schema_has_none() {
    assert_refused("a:i8?, b:i8", &words(&[0b11, 0, 0]), UnexpectedNull, "b", 0);
    assert_refused("a:struct<x:text>", &row_around(&words(&[1, 0])), UnexpectedNull, "a.x", 16);
    let tenth = row_around(&words(&[10, 1 << 9, 0, 0]));
    assert_refused("a:list<i8>", &tenth, UnexpectedNull, "a[9]", 25);
    let null_key = row_around(&words(&[24, 1, 1, 0, 1, 0, 0]));
    assert_refused("a:map<i8,i8?>", &null_key, UnexpectedNull, "a[0].key", 32);
    let null_value = row_around(&words(&[24, 1, 0, 0, 1, 1, 0]));
    assert_refused("a:map<i8,i8>", &null_value, UnexpectedNull, "a[0].value", 56);

    let wide: Vec<_> = (0..65).map(|index| format!("f{index}:i8")).collect();
    let bytes = words(&[&[0, 1], &[0; 65][..]].concat());
    assert_refused(&wide.join(","), &bytes, UnexpectedNull, "f64", 8);
}

#[test]
fn pointers_that_claim_the_same_bytes() {
    let row = words(&[0, pointer(24, 8), pointer(24, 8), 0]);
    assert_refused("a:text, b:list<i8>", &row, Overlap { area: 8 }, "b", 16);
    let list = row_around(&words(&[2, 0, pointer(32, 8), pointer(36, 1), 0]));
    assert_refused("a:list<binary>", &list, Overlap { area: 8 }, "a[1]", 40);
}

/// Followed blindly, these 2 KiB are a tree of 2^63 leaves.
#[test]
fn aliased_lists_cannot_multiply_work() {
    let mut list = words(&[0]);
    for _ in 1..MAX_DEPTH {
        let both = pointer(32, list.len() as u32);
        list = [words(&[2, 0, both, both]), list].concat();
    }
    let field = format!("a:{}i8{}", "list<".repeat(MAX_DEPTH), ">".repeat(MAX_DEPTH));
    let bytes = row_around(&list);
    assert_refused(&field, &bytes, Overlap { area: list.len() as u64 - 32 }, "a[1]", 40);

    let desc = desc(&field);
    let row = RowView::new(&desc, &bytes).unwrap();
    assert!(format!("{row:?}").contains("values overlap"));
    assert_ne!(row, RowView::new(&desc, &bytes).unwrap());
    let copied = RowBuilder::new(&desc).set("a", row.value("a").unwrap()).map(drop);
    assert!(matches!(copied.unwrap_err().kind(), Overlap { .. }));
}

#[test]
fn a_deep_fault_has_its_whole_path_and_its_offset_in_the_row() {
    let desc = desc("orders:list<struct<notes:map<text,list<text>>>>");
    let mut builder = RowBuilder::new(&desc);
    let mut row = builder.start();
    let mut orders = row.list("orders", 2).unwrap();
    for last in ["good", "BAD"] {
        let mut order = orders.structure().unwrap();
        order.set("notes", BTreeMap::from([("k", ["x", "y", last])])).unwrap();
        order.finish().unwrap();
    }
    orders.finish().unwrap();
    let mut bytes = row.finish().unwrap().to_vec();
    let at = bytes.windows(3).position(|window| window == b"BAD").unwrap();
    bytes[at] = 0xff;
    let error = check(&desc, &bytes).unwrap_err();
    assert_fault(&error, InvalidUtf8, Some("orders[1].notes[0].value[2]"), at as u64);

    // A view does not carry the indexes that led to it, and the good values stay readable.
    let orders: ListView<StructView> = RowView::new(&desc, &bytes).unwrap().try_get(0).unwrap();
    let notes: MapView<&str, ListView<&str>> = orders.get(1).unwrap().try_get("notes").unwrap();
    let note = notes.get("k").unwrap().unwrap();
    assert_eq!(note.get(1).unwrap(), "y");
    let path = Some("orders[].notes[].value[2]");
    assert_fault(&note.get(2).unwrap_err(), InvalidUtf8, path, at as u64);
}

#[test]
fn any_damaged_byte_is_refused_in_place_or_gives_a_row_that_can_be_copied() {
    let desc = desc("a:map<text,list<list<bool?>?>?>");
    let lists = Some(vec![Some(vec![Some(true), None]), None, Some(vec![])]);
    let good = row_of(&desc, BTreeMap::from([("é", lists), ("z", None)]));
    let mut builder = RowBuilder::new(&desc);
    let (mut accepted, mut refused) = (0, 0);
    for bytes in crate::damaged(&good) {
        if let Err(error) = check(&desc, &bytes) {
            assert!(error.offset().unwrap() <= bytes.len() as u64, "{error}");
            refused += 1;
        } else {
            let row = RowView::new(&desc, &bytes).unwrap();
            let mut copy = builder.set("a", row.value("a").unwrap()).unwrap();
            assert_eq!(RowView::new(&desc, copy.finish().unwrap()).unwrap(), row);
            accepted += 1;
        }
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted} accepted, {refused} refused");
}

#[test]
fn types_that_fory_lacks() {
    let lacking = ["u8", "u16", "u32", "u64", "u128", "i128", "decimal(9,2)", "time", "binary(4)"];
    let places =
        [("@", "a"), ("list<@>", "a[]"), ("map<@,i8>", "a[].key"), ("struct<x:@?>", "a.x")];
    for name in lacking {
        for (place, path) in places {
            let text = format!("a:{}", place.replace('@', name));
            let error = RowDesc::new(&schema(&text)).unwrap_err();
            assert!(matches!(error.kind(), UnsupportedType { type_name, .. } if type_name == name));
            assert_eq!(error.field(), Some(path));
        }
    }
    let error = CollectionDesc::new(&"list<u8>".parse().unwrap()).unwrap_err();
    assert!(matches!(error.kind(), UnsupportedType { .. }), "{error}");
    let error = RowDesc::new(&schema("a:map<text?,i8>")).unwrap_err();
    assert!(error.to_string().ends_with("cannot carry a nullable map key"), "{error}");
}

#[test]
fn nesting_deeper_than_64() {
    let nested = |depth| (0..depth).fold(DataType::I8, |item, _| DataType::list(item));
    let too_deep = |error: Error| matches!(error.kind(), LimitExceeded { limit: 64, .. });
    CollectionDesc::new(&nested(64)).unwrap();
    assert!(too_deep(CollectionDesc::new(&nested(65)).unwrap_err()));
    assert!(too_deep(format!("a:{}", nested(65)).parse::<Schema>().unwrap_err()));
}
