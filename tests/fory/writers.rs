//! Writing lists, maps and structs.

use std::collections::{BTreeMap, HashMap};

use tupleview::ErrorKind::{
    CountMismatch, DoesNotFit, InvalidInput, LimitExceeded, MissingValue, UnexpectedNull,
    UnknownField, WrongType,
};
use tupleview::{Result, RowBuilder, RowFormat, RowView, Scoped};

use crate::{assert_blames, collection, desc, padded, pointer, row_around, row_of, shown, words};

#[test]
fn empty_values_have_forys_forms() {
    let end = words(&[0, pointer(16, 0)]);
    assert_eq!(row_of(&desc("a:text"), ""), end);
    assert_eq!(row_of(&desc("a:binary"), b""), end);
    assert_eq!(row_of(&desc("a:struct<>"), RowView::new(&desc(""), &[]).unwrap()), end);
    assert_eq!(row_of(&desc("a:list<text>"), [""; 0]), row_around(&words(&[0])));
    let map = row_of(&desc("a:map<i8,i8>"), BTreeMap::<i8, i8>::new());
    assert_eq!(map, row_around(&words(&[8, 0, 0])));
    assert_eq!(RowBuilder::new(&desc("")).start().finish().unwrap(), b"");
}

#[test]
fn binary_and_a_list_of_bytes_are_different_layouts() {
    let bytes = padded([1, 2, 3]);
    assert_eq!(row_of(&desc("a:binary"), b"\x01\x02\x03"), words(&[0, pointer(16, 3), bytes]));
    assert_eq!(row_of(&desc("a:list<i8>"), [1_i8, 2, 3]), row_around(&words(&[3, 0, bytes])));
}

#[test]
fn bulk_converted_and_single_items_give_the_same_bytes() -> Result<()> {
    let desc = desc("a:list<i16>");
    let expected = row_around(&words(&[3, 0, padded([1, 0, 0xfe, 0xff, 3, 0])]));
    assert_eq!(row_of(&desc, [1_i16, -2, 3]), expected);
    assert_eq!(row_of(&desc, vec![1_i64, -2, 3]), expected);
    let mut builder = RowBuilder::new(&desc);
    let mut row = builder.start();
    let mut list = row.list("a", 3)?;
    list.push(1_u8)?.push(-2_i16)?.push(Some(3))?;
    list.finish()?;
    assert_eq!(row.finish()?, expected);
    Ok(())
}

#[test]
fn a_hash_map_is_written_in_order_of_key() {
    let desc = desc("a:map<i32,i32>");
    let entries = (0..50).map(|key| (key * 7 % 50, key));
    let (hashed, sorted): (HashMap<_, _>, BTreeMap<_, _>) =
        (entries.clone().collect(), entries.collect());
    assert_eq!(row_of(&desc, hashed), row_of(&desc, sorted));
}

#[test]
fn neither_order_nor_overwriting_shows_in_the_bytes() -> Result<()> {
    let desc = desc("a:text, b:struct<x:list<i8>,y:text?,z:text>, c:text?");
    let mut builder = RowBuilder::new(&desc);
    let mut row = builder.start();
    let mut b = row.set("a", "a")?.structure("b")?;
    b.set("x", [1])?.set("z", "z")?;
    b.finish()?;
    let tidy = row.finish()?.to_vec();

    let mut row = builder.start();
    let mut b = row.set("c", "withdrawn")?.structure("b")?;
    b.set("z", "a first draft")?.set("y", "withdrawn")?.set("x", [9; 30])?;
    b.set("z", "z")?.set_null("y")?.set("x", [1])?;
    b.finish()?;
    row.set("a", "another draft")?.set_null("c")?.set("a", "a")?;
    assert_eq!(row.encoded_len(), tidy.len());
    assert_eq!(row.finish()?, tidy);
    Ok(())
}

const NESTED: &str = "list:list<text>?, map:map<text,i8>?, record:struct<x:text,y:i8>?, tail:text?";

type Writer = fn(&mut Scoped<'_, RowFormat>) -> Result<()>;

/// Writers that stop half way through a field of [`NESTED`], by being dropped or by failing.
const UNFINISHED: [Writer; 9] = [
    |row| row.list("list", 2)?.push("dropped").map(drop),
    |row| row.list("list", 2)?.finish(),
    |row| row.set("list", [Some("failed"), None]).map(drop),
    |row| row.map("map", 1)?.keys()?.push("dropped").map(drop),
    |row| row.map("map", 1)?.finish(),
    |row| row.map("map", 2)?.finish_with([("short", 1)]),
    |row| row.set("map", BTreeMap::from([("failed", 300)])).map(drop),
    |row| row.structure("record")?.set("x", "dropped").map(drop),
    |row| row.structure("record")?.finish(),
];

#[test]
fn a_dropped_or_failed_writer_leaves_nothing_and_keeps_the_earlier_value() -> Result<()> {
    let nothing: Writer = |_| Ok(());
    let earlier_values = |row: &mut Scoped<'_, RowFormat>| {
        row.set("list", ["kept"])?.set("map", BTreeMap::from([("kept", 1)]))?;
        let mut record = row.structure("record")?;
        record.set("x", "kept")?.set("y", 1)?;
        record.finish()
    };
    let mut builder = RowBuilder::new(&desc(NESTED));
    for before in [nothing, earlier_values] {
        let mut row = builder.start();
        before(&mut row)?;
        let expected = row.set("tail", "end")?.finish()?.to_vec();
        for (index, unfinished) in UNFINISHED.iter().enumerate() {
            let mut row = builder.start();
            before(&mut row)?;
            let _ = unfinished(&mut row);
            assert_eq!(row.set("tail", "end")?.finish()?, expected, "writer {index}");
        }
    }
    Ok(())
}

#[test]
fn an_item_that_is_dropped_or_fails_can_be_written_again() -> Result<()> {
    let desc = desc("a:list<map<text,list<i8>>>");
    let mut builder = RowBuilder::new(&desc);
    let mut row = builder.start();
    let mut maps = row.list("a", 1)?;
    maps.map(1)?.keys()?.push("dropped")?;
    maps.push(BTreeMap::from([("failed", [1, 300])])).unwrap_err();

    let mut map = maps.map(1)?;
    map.keys()?.push("dropped")?;
    let mut keys = map.keys()?;
    keys.push("k")?;
    keys.finish()?;
    map.values()?.push([9; 20])?;
    let mut values = map.values()?;
    values.list(3)?.push(9)?;
    values.push([1])?;
    values.finish()?;
    map.finish()?;
    maps.finish()?;
    assert_eq!(row.finish()?, row_of(&desc, [BTreeMap::from([("k", [1])])]));
    Ok(())
}

#[test]
fn a_required_field_whose_writer_was_dropped_is_missing() -> Result<()> {
    let mut builder = RowBuilder::new(&desc("a:list<i8>"));
    let mut row = builder.start();
    row.list("a", 1)?.push(1)?;
    assert_blames(row.finish().unwrap_err(), MissingValue, "a");
    Ok(())
}

#[test]
fn a_list_takes_exactly_the_announced_items() -> Result<()> {
    let mut builder = RowBuilder::new(&desc("a:list<text>"));
    let mut row = builder.start();
    let mut list = row.list("a", 1)?;
    let error = list.push("x")?.push("y").unwrap_err();
    assert_blames(error, CountMismatch { expected: 1, found: 2 }, "a");
    list.finish()?;
    let error = builder.start().list("a", 2)?.finish().unwrap_err();
    assert_blames(error, CountMismatch { expected: 2, found: 0 }, "a");
    Ok(())
}

#[test]
fn more_items_than_the_offsets_hold_are_refused_before_any_allocation() {
    let mut builder = RowBuilder::new(&desc("a:list<i64>"));
    for len in [1 << 28, usize::MAX / 8, usize::MAX] {
        let error = builder.start().list("a", len).unwrap_err();
        assert!(matches!(error.kind(), &LimitExceeded { limit, .. } if limit == i32::MAX as u64));
        assert_eq!(error.field(), Some("a"));
    }
}

#[test]
fn a_map_takes_its_keys_and_then_its_values_once_each() -> Result<()> {
    let mut builder = RowBuilder::new(&desc("a:map<i8,i8>"));
    let mut row = builder.start();
    let mut map = row.map("a", 0)?;
    let values_first = map.values().unwrap_err();
    map.keys()?.finish()?;
    for error in [values_first, map.keys().unwrap_err(), map.finish().unwrap_err()] {
        assert!(matches!(error.kind(), InvalidInput(_)), "{error}");
        assert_eq!(error.field(), Some("a"));
    }
    Ok(())
}

#[test]
fn a_refused_value_is_named_by_its_path() -> Result<()> {
    let mut builder = RowBuilder::new(&desc("a:map<text,list<i8>>, b:list<struct<x:i8>>"));
    let mut row = builder.start();
    let error = row.set("a", BTreeMap::from([("j", [1, 2]), ("k", [3, 300])])).unwrap_err();
    assert_blames(error, DoesNotFit { target: "i8".into() }, "a[1].value[1]");
    let error = row.map("a", 1)?.finish_with([(None::<&str>, [1])]).unwrap_err();
    assert_blames(error, UnexpectedNull, "a[0].key");

    let mut list = row.list("b", 1)?;
    assert_blames(list.push_null().unwrap_err(), UnexpectedNull, "b[0]");
    assert_blames(list.structure()?.set_null("x").unwrap_err(), UnexpectedNull, "b[].x");
    assert_blames(list.structure()?.finish().unwrap_err(), MissingValue, "b[].x");
    assert_blames(list.structure()?.set_null("y").unwrap_err(), UnknownField, "b[].y");
    let (on_struct, on_scalar) =
        (list.map(0).unwrap_err(), list.structure()?.list("x", 0).unwrap_err());
    for (error, path) in [(on_struct, "b[]"), (on_scalar, "b[].x")] {
        assert!(matches!(error.kind(), WrongType { .. }), "{error}");
        assert_eq!(error.field(), Some(path));
    }
    Ok(())
}

#[test]
fn rows_and_roots_go_behind_whatever_the_callers_buffer_holds() -> Result<()> {
    let (desc, list) = (desc("a:list<text>"), collection("list<text>"));
    let mut buffer = b"odd".to_vec();
    desc.append_to(&mut buffer).set("a", ["dropped"])?;
    desc.append_to(&mut buffer).finish().unwrap_err();
    list.encode([Some("failed"), None], &mut buffer).unwrap_err();
    list.append_to(&mut buffer).list(2)?.push("dropped")?;
    assert_eq!(buffer, b"odd");

    let mut row = desc.append_to(&mut buffer);
    row.set("a", ["x"])?;
    row.finish()?;
    list.encode(["x"], &mut buffer)?;
    let list = words(&[1, 0, pointer(24, 1), padded("x")]);
    assert_eq!(buffer, [&b"odd"[..], &row_around(&list), &list].concat());
    Ok(())
}

#[test]
fn no_byte_of_one_row_reaches_the_next() -> Result<()> {
    let desc = desc("a:list<i64?>, b:text?");
    let mut builder = RowBuilder::new(&desc);
    // Twice, because a builder alternates between two buffers.
    for _ in 0..2 {
        builder.set("a", [-1; 9])?.set("b", "an earlier secret")?.finish()?;
    }
    let expected = words(&[0b10, pointer(24, 32), 0, 2, 0b01, 0, 5]);
    assert_eq!(builder.set("a", [None, Some(5)])?.finish()?, expected);
    Ok(())
}

#[test]
fn a_copied_value_is_converted_and_made_canonical() -> Result<()> {
    let (narrow, wide) = (desc("a:list<i8?>"), desc("a:list<i64?>"));
    let untidy = row_around(&[words(&[2, 0b10]), vec![0xfe, 0xa5]].concat());
    let value = RowView::new(&narrow, &untidy)?.value("a")?;
    assert_eq!(row_of(&narrow, value), row_around(&words(&[2, 0b10, 0xfe])));
    assert_eq!(shown(&wide, &row_of(&wide, value)), r#"{"a": [-2, NULL]}"#);
    Ok(())
}
