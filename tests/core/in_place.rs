//! Overwriting fields with `TupleViewMut`.

use serde_json::json;
use tupleview::ErrorKind::*;
use tupleview::{Decimal, TupleViewMut};

use crate::vectors::build;
use crate::{assert_fails, contract, mududb};

#[test]
fn a_fixed_field_changes_to_and_from_null() {
    for desc in [contract, mududb].map(|desc| desc("a:i32, b:i64?, c:i32?, s:text")) {
        let mut bytes = build(&desc, &json!([1, null, 3, "x"])).unwrap();
        let mut tuple = TupleViewMut::new(&desc, &mut bytes).unwrap();
        tuple.set(desc.column::<i32>("a").unwrap(), -1).unwrap();
        tuple.set("b", 2_u8).unwrap().set_null("c").unwrap();
        assert_eq!(format!("{tuple:?}"), r#"{"a": -1, "b": 2, "c": NULL, "s": "x"}"#);
        assert_eq!(bytes, build(&desc, &json!([-1, 2, null, "x"])).unwrap());
    }
}

#[test]
fn a_refused_change_touches_no_byte() {
    let desc = contract("n:u8, on:bool?, tag:binary(2), s:text?, d:decimal(3,1)");
    let before = build(&desc, &json!([1, null, "0102", "x", "1.5"])).unwrap();
    let mut bytes = before.clone();
    let mut tuple = TupleViewMut::new(&desc, &mut bytes).unwrap();
    assert_fails!(tuple.set("n", 256), DoesNotFit { .. }, "n");
    assert_fails!(tuple.set_null("n"), UnexpectedNull, "n");
    assert_fails!(tuple.set("on", 2), WrongType { .. }, "on");
    assert_fails!(tuple.set("tag", b"abc"), WrongSize { expected: 2, found: 3 }, "tag");
    assert_fails!(tuple.set("s", "yz"), Unsupported(_), "s");
    assert_fails!(tuple.set_null("s"), Unsupported(_), "s");
    assert_fails!(tuple.set("d", Decimal::new(1, 2).unwrap()), DoesNotFit { .. }, "d");
    assert_fails!(tuple.set("s", b"\xff"), WrongType { .. }, "s");
    assert_fails!(tuple.set_nested("s", [1]), WrongType { .. }, "s");
    assert_fails!(tuple.set("z", 0), UnknownField, "z");
    assert_eq!(bytes, before);
}

#[test]
fn only_a_valid_tuple_can_be_changed() {
    assert_fails!(TupleViewMut::new(&contract("on:bool"), &mut [2]), InvalidBool, "on", 0);
}

#[test]
fn a_value_behind_a_slot_gives_way_to_one_of_its_size() {
    let schema = "s:text, b:binary, d:decimal(3,1), l:list<i32>, n:text?";
    for desc in [contract(schema), mududb(schema)] {
        let mut bytes = build(&desc, &json!(["ab", "00", "1.5", [1, 2], null])).unwrap();
        let mut tuple = TupleViewMut::new(&desc, &mut bytes).unwrap();
        tuple.set("s", "é").unwrap().set("b", b"\xff").unwrap();
        tuple.set("d", Decimal::new(-7, 0).unwrap()).unwrap().set_nested("l", [3, 4]).unwrap();
        assert_fails!(tuple.set_nested("l", [1, 2, 3]), Unsupported(_), "l");
        assert_fails!(tuple.set_nested("l", ["a"]), WrongType { .. }, "l[0]");
        assert_fails!(tuple.set("n", ""), Unsupported(_), "n");
        assert_eq!(bytes, build(&desc, &json!(["é", "ff", "-7.0", [3, 4], null])).unwrap());
    }
}

#[test]
fn a_value_that_shares_its_bytes_with_a_text_is_left_alone() {
    let desc = contract("s:text, b:binary");
    let mut bytes = build(&desc, &json!(["a", "62"])).unwrap();
    bytes.copy_within(0..8, 8);
    for desc in [desc.clone(), desc.project(["b"]).unwrap()] {
        assert_fails!(
            TupleViewMut::new(&desc, &mut bytes).unwrap().set("b", b"\xff"),
            Unsupported(_),
            "b"
        );
    }
}
