//! Reading valid tuples: getters, dynamic values, equality and owned tuples.

use bytes::Bytes;
use tupleview::ErrorKind::*;
use tupleview::{
    Column, Error, ListView, MapView, OwnedTuple, RowDesc, RowView, TupleBuilder, TupleDesc,
    TupleView, Value,
};

use crate::vectors::build;
use crate::{assert_fails, contract, mududb, unhex};

const USER: &str = "id:i64, name:text, email:text?";

fn alice() -> Vec<u8> {
    unhex("0100000000000000 2000000005000000 0000000000000000 0700000000000000 616c696365")
}

#[test]
fn a_field_reads_the_same_by_handle_index_and_name() {
    let (desc, bytes) = (contract(USER), alice());
    let view = TupleView::new(&desc, &bytes).unwrap();
    let name = desc.column::<&str>("name").unwrap();
    let by_key = [view.try_get::<&str>(name), view.try_get(1), view.try_get(&String::from("name"))];
    assert_eq!((view.get(name), by_key.map(Result::unwrap)), ("alice", ["alice"; 3]));
    assert_eq!(view.try_get::<Option<i64>>("id").unwrap(), Some(7));
    assert_eq!(view.try_get::<Option<&str>>("email").unwrap(), None);
    assert_eq!([0, 1, 2].map(|index| view.is_null(index).unwrap()), [false, false, true]);

    let fields: Vec<_> = view.fields().map(|(name, value)| (name, value.unwrap())).collect();
    assert_eq!(fields, [("id", Value::I64(7)), ("name", "alice".into()), ("email", Value::Null)]);
    assert!(matches!(fields[0].1, Value::I64(_)));
}

#[test]
fn a_checked_getter_says_what_is_wrong() {
    let (desc, bytes) = (contract(USER), alice());
    let view = TupleView::new(&desc, &bytes).unwrap();
    assert_fails!(view.try_get::<&str>("email"), UnexpectedNull, "email", 0);
    assert_fails!(view.try_get::<Option<i64>>("email"), WrongType { .. }, "email");
    assert_fails!(view.try_get::<&str>("id"), WrongType { .. }, "id");
    assert_fails!(view.is_null("nome"), UnknownField, "nome");
    assert_fails!(view.raw(3), OutOfRange { index: 3, len: 3, .. });
    let message = view.try_get::<i32>("id").unwrap_err().to_string();
    assert_eq!(message, r#"field "id": wrong type: the field is i64, not i32"#);
}

#[test]
fn text_is_borrowed_from_the_bytes_and_outlives_the_view() {
    fn name<'a>(desc: &'a TupleDesc, bytes: &'a [u8], column: Column<&'static str>) -> &'a str {
        TupleView::new(desc, bytes).unwrap().get(column)
    }
    let (desc, bytes) = (contract(USER), alice());
    let name = name(&desc, &bytes, desc.column("name").unwrap());
    assert!(std::ptr::eq(name.as_bytes(), &bytes[32..]));
}

#[test]
fn raw_bytes_are_as_stored() {
    let desc = mududb("n:i32, a:text?, b:text?");
    let bytes = unhex("0200000000000000 0000001c00000006 0000000000000000 00000007 000000026869");
    let view = TupleView::new(&desc, &bytes).unwrap();
    let expected = [Some(&b"\0\0\0\x07"[..]), Some(b"\0\0\0\x02hi"), None];
    assert_eq!([0, 1, 2].map(|index| view.raw(index).unwrap()), expected);
    assert_eq!(view.as_bytes(), bytes);
}

#[test]
fn debug_shows_the_fields() {
    let desc = contract("s:text, no:i8?, d:decimal(4,2), at:timestamptz, m:map<i8,list<bool>>");
    let values = serde_json::json!(["a\n", null, "1.5", "2024-02-29T12:00Z", [[1, [true]]]]);
    let bytes = build(&desc, &values).unwrap();
    assert_eq!(
        format!("{:?}", TupleView::new(&desc, &bytes).unwrap()),
        r#"{"s": "a\n", "no": NULL, "d": 1.50, "at": 2024-02-29T12:00:00.000000Z, "m": {1: [true]}}"#
    );
}

#[test]
fn views_are_equal_by_names_and_values_in_any_format() {
    let (desc, bytes) = (contract(USER), alice());
    let view = TupleView::new(&desc, &bytes).unwrap();
    let row_desc = RowDesc::new(desc.schema()).unwrap();
    for (name, equal) in [("alice", true), ("alicf", false)] {
        let row = build(&row_desc, &serde_json::json!([7, name, null])).unwrap();
        assert_eq!(view == RowView::new(&row_desc, &row).unwrap(), equal);
    }
    for other in [contract("id:i64, nick:text, email:text?"), desc.project(["id", "name"]).unwrap()]
    {
        assert_ne!(view, TupleView::new(&other, &bytes).unwrap());
    }
}

#[test]
fn an_owned_tuple_shares_its_frame_and_outlives_its_descriptor() {
    let desc = contract(USER);
    let name = desc.column::<&str>("name").unwrap();
    let frame = Bytes::from([b"hdr".to_vec(), alice()].concat());
    assert_fails!(OwnedTuple::new(&desc, frame.slice(3..30)), Truncated { .. });
    let tuple = OwnedTuple::new(&desc, frame.slice(3..)).unwrap();
    drop(desc);

    let copy = tuple.clone();
    assert_eq!((&copy, copy.as_bytes().as_ptr()), (&tuple, frame[3..].as_ptr()));
    assert_eq!(
        std::thread::spawn(move || copy.view().get(name).to_owned()).join().unwrap(),
        "alice"
    );
    assert_ne!(tuple, OwnedTuple::new(&contract(""), Bytes::new()).unwrap());
    assert_eq!(tuple.into_bytes(), alice());
}

const _: () = {
    const fn is_shared<T: Send + Sync + Clone>() {}
    const fn is_plain<T: Send + Sync + Copy>() {}
    is_shared::<(TupleDesc, OwnedTuple, TupleBuilder, Error)>();
    is_plain::<(TupleView, RowView, Column<&'static str>, Value, ListView, MapView)>();
};

#[test]
fn a_wrong_type_is_named_as_it_is_written() {
    let desc = crate::contract("tags:list<text>?");
    let error = desc.column::<tupleview::ListView<'_, Option<&str>>>("tags").unwrap_err();
    assert!(error.to_string().ends_with("Option<&str>>; use an Option"), "{error}");
    assert!(error.to_string().contains("is list<text>?, not ListView<"), "{error}");
}
