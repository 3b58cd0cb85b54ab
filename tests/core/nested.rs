//! Lists, maps and structs in tuples of both dialects.

use std::collections::{BTreeMap, HashMap};

use serde_json::json;
use tupleview::ErrorKind::*;
use tupleview::{
    Builder, ListView, MapView, Result, StructView, TupleBuilder, TupleDesc, TupleView, Value,
};

use crate::vectors::{assert_values, build};
use crate::{assert_fails, contract, mududb, unhex};

/// A contract tuple whose one field has these bytes, which start at offset 8.
fn holding(hex: &str) -> Vec<u8> {
    let value = unhex(hex);
    [&8_u32.to_le_bytes()[..], &(value.len() as u32).to_le_bytes(), &value].concat()
}

/// Verifies a tuple whose one field has these bytes, behind their size in MuduDB's dialect.
fn verify(desc: &TupleDesc, hex: &str) -> Result<()> {
    let bytes = match desc.dialect() {
        tupleview::Dialect::MuduDb => {
            unhex(&format!("00000008 {size:08x} {size:08x} {hex}", size = 4 + unhex(hex).len()))
        }
        _ => holding(hex),
    };
    TupleView::new(desc, &bytes).expect("the tuple's own level is valid").verify()
}

#[test]
fn both_dialects_read_through_the_same_getters() {
    for desc in [contract, mududb].map(|desc| desc("orders:list<struct<qty:i32,tags:list<text>>>"))
    {
        let bytes = build(&desc, &json!([[[1, []], [2, ["a", "bc"]]]])).unwrap();
        let orders = desc.column::<ListView<StructView>>("orders").unwrap();
        let order = desc.nested("orders").unwrap();
        let (qty, tags) = (order.column::<i32>("qty"), order.column::<ListView<&str>>("tags"));

        let orders = TupleView::new(&desc, &bytes).unwrap().get(orders).unwrap();
        let (qty, tags) = (qty.unwrap(), orders.get(1).unwrap().get(tags.unwrap()).unwrap());
        assert!(orders.iter().unwrap().map(|order| order.unwrap().get(qty)).eq([1, 2]));
        assert_eq!((tags.len(), tags.get(1).unwrap()), (2, "bc"));
        assert_fails!(tags.get(2), OutOfRange { index: 2, len: 2, .. }, "orders[].tags");
    }
    assert_fails!(contract("xs:list<i8>").nested("xs"), WrongType { .. }, "xs");
}

#[test]
fn only_little_endian_lists_without_nulls_are_slices() {
    let first = |desc: TupleDesc, values| {
        let bytes = build(&desc, &values).unwrap();
        let list: ListView<i32> = TupleView::new(&desc, &bytes).unwrap().try_get(0).unwrap();
        list.as_slice().map(|items| (items.len(), items[0].get()))
    };
    assert_eq!(first(contract("xs:list<i32?>, odd:u8"), json!([[-5, 6, 7], 0])).unwrap(), (3, -5));
    assert_fails!(first(contract("xs:list<i32?>"), json!([[5, null]])), UnexpectedNull, "xs[1]");
    assert_fails!(first(mududb("xs:list<i32>"), json!([[5]])), Unsupported(_), "xs");
}

#[test]
fn one_bad_item_leaves_the_others_readable() {
    let desc = contract("xs:list<text>");
    let mut bytes = build(&desc, &json!([["a", "b", "c"]])).unwrap();
    bytes[56] = 0xff;
    let view = TupleView::new(&desc, &bytes).unwrap();
    let list: ListView<&str> = view.try_get("xs").unwrap();
    assert_eq!([0, 2].map(|index| list.get(index).unwrap()), ["a", "c"]);
    for result in [list.get(1).map(drop), list.iter().map(drop), list.verify(), view.verify()] {
        assert_fails!(result, InvalidUtf8, "xs[1]", 56);
    }
    assert!(format!("{view:?}").contains("not valid UTF-8"));
    assert!(!view.eq(&view));
}

#[test]
fn a_null_item_needs_a_nullable_type_and_an_option() {
    let bytes = holding("0100000000000000 0100000000000000 07");
    let (nullable, required) = (contract("xs:list<i8?>"), contract("xs:list<i8>"));
    let view = |desc| TupleView::new(desc, &bytes).unwrap();
    let optional = |desc| view(desc).try_get::<ListView<Option<i8>>>(0).unwrap();
    let plain = view(&nullable).try_get::<ListView<i8>>(0).unwrap();
    assert_eq!(optional(&nullable).get(0).unwrap(), None);
    for result in [
        plain.get(0).map(drop),
        plain.iter().map(drop),
        optional(&required).get(0).map(drop),
        optional(&required).iter().map(drop),
    ] {
        assert_fails!(result, UnexpectedNull, "xs[0]", 16);
    }
}

#[test]
fn the_pointer_of_a_nested_null_is_never_followed() {
    let desc = contract("a:struct<x:text,y:text?>");
    let bytes = holding("0200000000000000 0200000018000000 ffffff7fffffff7f c3a9");
    assert_values(TupleView::new(&desc, &bytes).unwrap(), &json!([["é", null]]), "stale pointer");
}

#[test]
fn a_deep_fault_has_its_path_and_its_offset_in_the_tuple() {
    let desc = contract("a:struct<m:map<i8,list<struct<s:text>>>>");
    let mut bytes = build(&desc, &json!([[[[1, [["x"], ["?"]]]]]])).unwrap();
    let at = bytes.iter().rposition(|&byte| byte == b'?').unwrap();
    bytes[at] = 0xff;
    let view = TupleView::new(&desc, &bytes).unwrap();
    assert_fails!(view.verify(), InvalidUtf8, "a.m[0].value[1].s", at as u64);

    let outer: StructView = view.try_get("a").unwrap();
    let map: MapView<i8, ListView<StructView>> = outer.try_get("m").unwrap();
    assert_fails!(map.get(1).unwrap().unwrap().get(1), InvalidUtf8, "a.m[].value[].s", at as u64);
}

#[test]
fn a_fory_value_in_a_tuple_keeps_forys_rules() {
    let (zero, one) = ("0000000000000000", "0100000000000000");
    let list = |item: &str, hex: String| verify(&contract(&format!("a:list<{item}>")), &hex);
    assert_fails!(list("i8", "00".into()), Truncated { needed: 8, found: 1 }, "a", 9);
    assert_fails!(list("i8", "ff".repeat(8)), CountTooLarge { count: u64::MAX, .. }, "a", 8);
    assert_fails!(list("i16", format!("{one} {zero} 00")), CountTooLarge { count: 1, .. }, "a", 8);
    assert_fails!(list("i8", format!("{one} {one} 00")), UnexpectedNull, "a[0]", 16);
    assert_fails!(list("bool", format!("{one} {zero} 02")), InvalidBool, "a[0]", 24);
    let pointing = |slot| format!("{one} {zero} {slot} 0102");
    assert_fails!(list("text", pointing("0200000017000000")), SlotOutOfBounds { .. }, "a[0]", 24);
    assert_fails!(list("u128", pointing("0200000018000000")), WrongSize { .. }, "a[0]", 24);
    assert_fails!(list("binary(1)", pointing("0200000018000000")), WrongSize { .. }, "a[0]", 24);
    let aliased = format!("0200000000000000 {zero} 0100000020000000 0100000020000000 61");
    assert_fails!(list("text", aliased), Overlap { area: 1 }, "a[1]", 32);

    let map = |hex: String| verify(&contract("a:map<i8,i8>"), &hex);
    assert_fails!(map("08".into()), Truncated { needed: 8, found: 1 }, "a", 9);
    assert_fails!(map(format!("0900000000000000 {zero}")), SlotOutOfBounds { .. }, "a", 8);
    let uneven = format!("0800000000000000 {zero} {one} {zero} 07");
    assert_fails!(map(uneven), CountMismatch { expected: 0, found: 1 }, "a", 24);
    let null = format!("{one} {zero}");
    assert_fails!(verify(&contract("a:struct<x:i8>"), &null), UnexpectedNull, "a.x", 8);
}

#[test]
fn a_mududb_list_is_filled_exactly_by_its_items() {
    let (numbers, texts) = (mududb("a:list<i32>"), mududb("a:list<text>"));
    assert_fails!(verify(&numbers, "00"), Truncated { needed: 8, found: 5 }, "a", 13);
    assert_fails!(verify(&numbers, "00000002 00000007"), CountTooLarge { count: 2, .. }, "a", 12);
    assert_fails!(verify(&numbers, "00000000 00000007"), WrongSize { expected: 8, .. }, "a", 12);
    assert_fails!(verify(&texts, "ffffffff 00000000"), CountTooLarge { .. }, "a", 12);
    assert_fails!(verify(&texts, "00000001 00000002 61"), SlotOutOfBounds { .. }, "a[0]", 16);
    assert_fails!(verify(&texts, "00000001 ffffffff"), SlotOutOfBounds { .. }, "a[0]", 16);
    assert_fails!(verify(&texts, "00000001 00000000 61"), NotContiguous { .. }, "a", 20);
    assert_fails!(verify(&texts, "00000002 00000001 61 000000"), Truncated { .. }, "a[1]", 24);
    assert_fails!(verify(&texts, "00000001 00000001 ff"), InvalidUtf8, "a[0]", 20);
    let no_size = "00000001 00000000";
    assert_fails!(verify(&mududb("a:list<binary>"), no_size), Truncated { .. }, "a[0]", 16);
    let negative = "00000001 7fffffffffffffff";
    assert_fails!(verify(&mududb("a:list<time>"), negative), DoesNotFit { .. }, "a[0]", 16);
}

#[test]
fn a_mududb_struct_is_filled_exactly_by_its_members() {
    let desc = mududb("a:struct<n:i32>");
    verify(&desc, "0000000c00000004 00000007").unwrap();
    assert_fails!(verify(&desc, "0000000c"), Truncated { needed: 12, found: 8 }, "a", 16);
    assert_fails!(verify(&desc, "0000000c00000003 000007"), WrongSize { .. }, "a.n", 12);
    assert_fails!(verify(&desc, "0000000d00000004 0000000007"), NotContiguous { .. }, "a.n", 12);
    assert_fails!(verify(&desc, "0000000c00000004 0000000700"), NotContiguous { .. }, "a", 24);
    let alone = unhex("00000011 0000000c00000004 00000007");
    assert_fails!(StructView::new(&desc.nested("a").unwrap(), &alone), WrongSize { .. }, "", 0);
    let (text, alone) =
        (mududb("a:struct<s:text>"), unhex("00000012 0000000c00000005 00000001 61"));
    assert_fails!(StructView::new(&text.nested("a").unwrap(), &alone), WrongSize { .. }, "", 0);
}

#[test]
fn an_item_of_a_mududb_list_is_lost_with_the_one_before_it() -> Result<()> {
    let (desc, bytes) =
        (mududb("a:list<text>"), unhex("00000008 00000010 00000010 00000002 00000009 00000000"));
    let list: ListView<'_, &str> = TupleView::new(&desc, &bytes)?.try_get("a")?;
    assert_fails!(list.get(1), SlotOutOfBounds { .. }, "a[0]");
    Ok(())
}

#[test]
fn a_nested_descriptor_builds_the_bytes_of_its_struct() {
    for desc in [contract, mududb].map(|desc| desc("a:struct<n:i32,s:text>")) {
        let bytes = build(&desc, &json!([[7, "x"]])).unwrap();
        let mut alone = Builder::new(&desc.nested("a").unwrap());
        let mut row = alone.set("s", "x").unwrap().set("n", 7).unwrap();
        assert_eq!(row.finish().unwrap(), &bytes[8..]);
    }
}

#[test]
fn rust_collections_are_written_whole() {
    let desc = contract("xs:list<list<i16?>>, bytes:list<u8>, wide:list<i128>, m:map<text,i8>");
    let unordered: HashMap<String, u64> = (0..9).map(|n| (n.to_string(), n)).collect();
    let mut builder = TupleBuilder::new(&desc);
    let mut row = builder.start();
    row.set("xs", vec![vec![Some(1), None], vec![]]).unwrap();
    row.set("bytes", b"ab").unwrap().set("wide", [-1_i128]).unwrap().set("m", &unordered).unwrap();
    let entries: Vec<_> = BTreeMap::from_iter(unordered).into_iter().collect();
    let expected = json!([[[1, null], []], [97, 98], ["-1"], entries]);
    assert_values(row.finish_owned().unwrap().view(), &expected, "collections");
}

#[test]
fn a_nested_value_is_copied_to_the_other_dialect_by_name() {
    let (from, to) =
        (contract("a:list<struct<n:i8,s:text>>"), mududb("a:list<struct<s:text,n:i64>>"));
    let bytes = build(&from, &json!([[[7, "x"]]])).unwrap();
    let value: Value = TupleView::new(&from, &bytes).unwrap().value("a").unwrap();
    let copy = TupleBuilder::new(&to).set("a", value).unwrap().finish_owned().unwrap();
    assert_values(copy.view(), &json!([[{"n": 7, "s": "x"}]]), "copy");
}

#[test]
fn a_nested_write_that_fails_names_the_place_and_keeps_the_old_value() {
    for desc in [contract, mududb].map(|desc| desc("xs:list<i32>, p:struct<n:i32,s:text>")) {
        let mut builder = TupleBuilder::new(&desc);
        let values = json!([[1], [2, "x"]]);
        let expected = build(&desc, &values).unwrap();
        let mut row = builder.start();
        crate::vectors::set_all(&mut row, &values).unwrap();

        assert_fails!(row.set("xs", [0, i64::MAX]), DoesNotFit { .. }, "xs[1]");
        assert_fails!(row.set("xs", [Some(0), None]), UnexpectedNull, "xs[1]");
        assert_fails!(row.structure("xs"), WrongType { .. }, "xs");
        assert_fails!(row.list("xs", 1).unwrap().finish(), CountMismatch { found: 0, .. }, "xs");
        assert_fails!(row.list("xs", 0).unwrap().push(1), CountMismatch { found: 1, .. }, "xs");
        let mut point = row.structure("p").unwrap();
        assert_fails!(point.set("s", 1), WrongType { .. }, "p.s");
        assert_fails!(point.set("z", 1), UnknownField, "p.z");
        point.set("s", "abandoned").unwrap();
        assert_fails!(point.finish(), MissingValue, "p.n");
        assert_eq!(row.finish().unwrap(), expected);
    }
}

#[test]
fn a_plain_slice_needs_alignment_and_the_machines_byte_order() -> Result<()> {
    use tupleview::ErrorKind;
    use tupleview::zerocopy::IntoBytes;

    let desc = contract("v:list<f64?>");
    let bytes = TupleBuilder::new(&desc).set("v", [0.5, 2.0])?.finish()?.to_vec();
    for shift in 0..8 {
        let mut aligned = [0_u64; 16];
        let buffer = &mut aligned.as_mut_bytes()[shift..][..bytes.len()];
        buffer.copy_from_slice(&bytes);
        let list: ListView<Option<f64>> = TupleView::new(&desc, buffer)?.try_get("v")?;
        match (cfg!(target_endian = "little"), shift % align_of::<f64>()) {
            (true, 0) => assert_eq!(list.as_native_slice()?, [0.5, 2.0]),
            (true, _) => assert_fails!(list.as_native_slice(), ErrorKind::Misaligned { .. }, "v"),
            _ => assert_fails!(list.as_native_slice(), ErrorKind::Unsupported(_), "v"),
        }
    }
    Ok(())
}
