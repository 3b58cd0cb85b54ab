//! Reading one field of bytes that were not validated, and reading bytes on trust.

use serde_json::json;
use tupleview::ErrorKind::*;
use tupleview::{Decimal, ListView, RowDesc, StructView, Time, TupleView, Value};

use crate::vectors::build;
use crate::{assert_fails, contract, mududb, schema};

#[test]
fn a_fault_in_another_field_is_not_seen() {
    for desc in [contract, mududb].map(|make| make("id:i64, name:text, body:text")) {
        let mut bytes = build(&desc, &json!([7, "alice", "long"])).unwrap();
        *bytes.last_mut().unwrap() = 0xff;
        assert_fails!(TupleView::new(&desc, &bytes), InvalidUtf8, "body");
        assert_eq!(desc.peek(&bytes, desc.column::<i64>("id").unwrap()).unwrap(), 7);
        let [name, body] = ["name", "body"].map(|name| desc.column::<&str>(name).unwrap());
        assert_eq!(desc.peek(&bytes, name).unwrap(), "alice");
        assert_fails!(desc.peek(&bytes, body), InvalidUtf8, "body", bytes.len() as u64 - 1);
        assert_fails!(
            desc.peek(&bytes[..bytes.len() - 1], body),
            SlotOutOfBounds { .. },
            "body",
            8
        );
        assert_fails!(desc.peek(&bytes[..23], name), Truncated { needed: 24, found: 23 });
    }
}

#[test]
fn the_field_itself_is_held_to_every_rule() {
    let desc = contract("price:decimal(2,0), on:bool, at:time");
    let good = build(&desc, &json!(["99", true, "23:59:59"])).unwrap();
    let changed = |at: usize, byte| [&good[..at], &[byte], &good[at + 1..]].concat();
    let price = desc.column::<Decimal>("price").unwrap();
    assert_fails!(desc.peek(&changed(17, 100), price), DoesNotFit { .. }, "price", 17);
    assert_fails!(desc.peek(&changed(4, 15), price), WrongSize { .. }, "price", 0);
    assert_fails!(desc.peek(&changed(0, 16), price), SlotOutOfBounds { .. }, "price", 0);
    assert_fails!(
        desc.peek(&changed(8, 2), desc.column::<bool>("on").unwrap()),
        InvalidBool,
        "on",
        8
    );
    assert_fails!(
        desc.peek(&changed(16, 1), desc.column::<Time>("at").unwrap()),
        DoesNotFit { .. },
        "at"
    );

    let desc = mududb("name:text");
    let mut bytes = build(&desc, &json!(["alice"])).unwrap();
    bytes[11] = 4;
    assert_fails!(desc.peek(&bytes, desc.column::<&str>(0).unwrap()), WrongSize { .. }, "name", 8);
}

#[test]
fn a_fory_row_has_a_null_bit_for_a_required_field_too() {
    let desc = RowDesc::new(&schema("id:i64, note:text?, scores:list<i32>")).unwrap();
    let mut bytes = build(&desc, &json!([7, null, [95, 87]])).unwrap();
    assert_eq!(desc.peek(&bytes, desc.column::<Option<&str>>("note").unwrap()).unwrap(), None);
    let scores = desc.peek(&bytes, desc.column::<ListView<i32>>("scores").unwrap()).unwrap();
    assert_eq!(scores.get(1).unwrap(), 87);
    bytes[0] |= 1;
    assert_fails!(desc.peek(&bytes, desc.column::<i64>("id").unwrap()), UnexpectedNull, "id", 0);
    assert_fails!(
        desc.peek(&bytes, desc.column::<Option<i64>>("id").unwrap()),
        UnexpectedNull,
        "id"
    );
    assert_fails!(desc.peek(&bytes, desc.column::<Value>("id").unwrap()), UnexpectedNull, "id");
}

#[test]
fn a_nested_struct_can_be_peeked_at() {
    for desc in [contract, mududb].map(|make| make("at:struct<x:i32,label:text>")) {
        let bytes = build(&desc, &json!([[3, "home"]])).unwrap();
        let at = desc.peek(&bytes, desc.column::<StructView>("at").unwrap()).unwrap();
        let inner = desc.nested("at").unwrap();
        assert_eq!(inner.peek(at.as_bytes(), inner.column::<i32>("x").unwrap()).unwrap(), 3);
    }
}

#[cfg(debug_assertions)]
#[test]
#[should_panic(expected = "not valid")]
#[allow(unsafe_code)]
fn a_debug_build_catches_misplaced_trust() {
    let desc = contract("a:text");
    // SAFETY: the promise is broken, but this build panics before there is a view.
    _ = unsafe { TupleView::new_unchecked(&desc, &[0xff; 8]) };
}
