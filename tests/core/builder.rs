//! The builder of whole tuples.

use bytes::BytesMut;
use serde_json::json;
use tupleview::ErrorKind::*;
use tupleview::{
    Date, Decimal, Result, Sink, Timestamp, ToField, TupleBuilder, TupleDesc, TupleView,
};

use crate::vectors::{assert_values, build, set_all};
use crate::{assert_fails, contract, kind_of, mududb, unhex};

fn both_dialects() -> [TupleDesc; 2] {
    [contract, mududb].map(|desc| desc("id:i32, name:text, age:i32?, note:text?"))
}

/// How `value` reads back from a field of this type.
fn stored(field_type: &str, value: impl ToField) -> Result<String> {
    let desc = contract(&format!("a:{field_type}"));
    let tuple = TupleBuilder::new(&desc).set("a", value)?.finish_owned()?;
    Ok(format!("{:?}", tuple.view().value("a")?))
}

#[test]
fn order_and_overwriting_leave_no_trace() {
    for desc in both_dialects() {
        let mut builder = TupleBuilder::new(&desc);
        let mut tuple = builder.start();
        tuple.set("note", "secret").unwrap().set("age", 99).unwrap().set("name", "x").unwrap();
        tuple.set(1, "bob").unwrap().set("id", 7).unwrap();
        tuple.set_null("age").unwrap().set("note", None::<&str>).unwrap();
        let expected = build(&desc, &json!([7, "bob", null, null])).unwrap();
        assert_eq!(tuple.encoded_len(), expected.len());
        assert_eq!(tuple.finish().unwrap(), expected);
    }
}

#[test]
fn nothing_of_a_finished_or_dropped_tuple_reaches_the_next() {
    for desc in both_dialects() {
        let expected = build(&desc, &json!([0, "", null, null])).unwrap();
        let mut builder = TupleBuilder::new(&desc);
        for finishes in [true, true, false] {
            let mut tuple = builder.start();
            set_all(&mut tuple, &json!([-1, "secret", -1, "secret"])).unwrap();
            if finishes {
                tuple.finish().unwrap();
            }
            let mut next = builder.start();
            assert_fails!(next.finish(), MissingValue, "id");
            next.set("id", 0).unwrap();
            assert_fails!(next.finish(), MissingValue, "name");
            assert_eq!(next.set("name", "").unwrap().finish().unwrap(), expected);
        }
    }
}

#[test]
fn a_refused_call_names_the_field_and_changes_nothing() {
    for desc in both_dialects() {
        let values = json!([7, "bob", 30, "hi"]);
        let mut builder = TupleBuilder::new(&desc);
        let mut tuple = builder.start();
        set_all(&mut tuple, &values).unwrap();
        assert_fails!(tuple.set("id", "7"), WrongType { .. }, "id");
        assert_fails!(tuple.set("name", 7), WrongType { .. }, "name");
        assert_fails!(tuple.set("name", b"bob"), WrongType { .. }, "name");
        assert_fails!(tuple.set("age", i64::MAX), DoesNotFit { .. }, "age");
        assert_fails!(tuple.set_null("id"), UnexpectedNull, "id");
        assert_fails!(tuple.set("name", None::<&str>), UnexpectedNull, "name");
        assert_fails!(tuple.set("nome", "bob"), UnknownField, "nome");
        assert_fails!(tuple.set(4, 0), OutOfRange { index: 4, len: 4, .. });
        assert_eq!(tuple.finish().unwrap(), build(&desc, &values).unwrap());
    }
}

#[test]
fn a_refused_value_does_not_count_as_set() {
    let mut builder = TupleBuilder::new(&contract("n:u8"));
    let mut tuple = builder.start();
    assert_fails!(tuple.set("n", 256), DoesNotFit { .. });
    assert_fails!(tuple.finish(), MissingValue, "n");
}

#[test]
fn a_required_field_is_missed_beyond_the_first_64() {
    let text = (0..130).map(|index| format!("f{index}:u8")).collect::<Vec<_>>().join(",");
    let mut builder = TupleBuilder::new(&contract(&text));
    let mut tuple = builder.start();
    for index in 0..130 {
        assert_fails!(tuple.finish(), MissingValue, format!("f{index}"));
        tuple.set(index, index).unwrap();
    }
    assert_eq!(tuple.finish().unwrap(), Vec::from_iter(0..130));
}

#[test]
fn a_value_that_writes_nothing_is_refused() {
    struct Unfinished;

    impl ToField for Unfinished {
        fn write_to(&self, sink: Sink<'_>) -> Result<()> {
            sink.structure()?.set("x", 1).map(drop)
        }
    }
    let mut builder = TupleBuilder::new(&mududb("p:struct<x:i32>, q:struct<x:i32>?"));
    let mut tuple = builder.start();
    assert_fails!(tuple.set("p", Unfinished), _, "p");
    assert_fails!(tuple.set("q", Unfinished), _, "q");
    assert_fails!(tuple.finish(), MissingValue, "p");
    let mut builder = TupleBuilder::new(&contract("ps:list<struct<x:i32>>"));
    assert_fails!(builder.start().list("ps", 1).unwrap().push(Unfinished), MissingValue, "ps[0]");
}

#[test]
fn handles_take_references_to_the_fields_of_a_struct() -> Result<()> {
    for desc in both_dialects() {
        let (id, name) = (desc.column::<i32>("id")?, desc.column::<&str>("name")?);
        let (age, note) =
            (desc.column::<Option<i32>>("age")?, desc.column::<Option<&str>>("note")?);
        let user = &(7, std::borrow::Cow::from("bob"), Some(30), Some(String::from("hi")));
        let (user_id, user_name, user_age, user_note) = user;
        let mut builder = TupleBuilder::new(&desc);
        let mut tuple = builder.start();
        tuple.set(id, user_id)?.set(name, user_name)?.set(age, user_age)?.set(note, user_note)?;
        assert_eq!(tuple.finish()?, build(&desc, &json!([7, "bob", 30, "hi"]))?);
    }
    Ok(())
}

#[test]
fn any_integer_goes_in_a_field_that_holds_it() {
    macro_rules! bounds {
        ($($type:ident)*) => {$(
            let name = stringify!($type);
            for n in [$type::MIN, $type::MAX] {
                assert_eq!(stored(name, i128::from(n)).unwrap(), n.to_string());
                assert_eq!(stored("i128", n).unwrap(), n.to_string());
            }
            for n in [i128::from($type::MIN) - 1, i128::from($type::MAX) + 1] {
                assert_eq!(kind_of(stored(name, n)), DoesNotFit { target: name.into() });
            }
        )*};
    }
    bounds!(i8 i16 i32 i64 u8 u16 u32 u64);
    assert_eq!([stored("u128", 7_isize), stored("i8", 7_u128)].map(Result::unwrap), ["7", "7"]);
    assert_fails!(stored("u128", -1), DoesNotFit { .. });
    assert_fails!(stored("i128", u128::MAX), DoesNotFit { .. });
}

#[test]
fn floats_and_decimals_are_never_rounded() {
    assert_eq!(stored("f64", 0.1_f32).unwrap(), "0.10000000149011612");
    let exact = [0.5, -0.0, f64::INFINITY, f64::NAN].map(|x| stored("f32", x).unwrap());
    assert_eq!(exact, ["0.5", "-0.0", "inf", "NaN"]);
    assert_fails!(stored("f32", 0.1), DoesNotFit { .. }, "a");
    assert_fails!(stored("f32", 1e300), DoesNotFit { .. }, "a");

    let price = |text: &str| stored("decimal(4,2)", text.parse::<Decimal>().unwrap());
    assert_eq!(["1.5", "-99.990"].map(|text| price(text).unwrap()), ["1.50", "-99.99"]);
    assert_fails!(price("1.005"), DoesNotFit { .. }, "a");
    assert_fails!(price("100"), DoesNotFit { .. }, "a");
}

#[test]
fn no_value_changes_its_family() {
    for result in [
        stored("bool", 1),
        stored("i32", true),
        stored("i64", 1.0),
        stored("date", 1),
        stored("timestamp", Date::default()),
        stored("timestamptz", Timestamp::default()),
        stored("binary", "text"),
        stored("binary", [1_i32]),
        stored("list<i8>", 1),
    ] {
        assert_fails!(result, WrongType { .. }, "a");
    }
}

#[test]
fn fixed_binary_takes_exactly_its_size() {
    assert_eq!(stored("binary(2)", b"ab").unwrap(), "[97, 98]");
    assert_fails!(stored("binary(2)", b"a"), WrongSize { expected: 2, found: 1 }, "a");
    assert_fails!(stored("list<binary(2)>", [b"abc"]), WrongSize { found: 3, .. }, "a[0]");
}

#[test]
fn a_handle_takes_owned_borrowed_and_optional_values() {
    let desc = contract("a:text, b:text?, c:text?, d:binary, e:binary(2)?, n:i64?");
    let mut builder = TupleBuilder::new(&desc);
    let optional = |name| desc.column::<Option<&str>>(name).unwrap();
    let mut tuple = builder.start();
    tuple.set(desc.column::<&str>("a").unwrap(), String::from("a")).unwrap();
    tuple.set(optional("b"), Some("b")).unwrap().set(optional("c"), None).unwrap();
    tuple.set(desc.column::<&[u8]>("d").unwrap(), vec![1]).unwrap();
    let pair = desc.column::<Option<&[u8]>>("e").unwrap();
    assert_fails!(tuple.set(pair, &b"abc"[..]), WrongSize { .. }, "e");
    tuple.set(pair, b"ab").unwrap().set(desc.column::<Option<i64>>("n").unwrap(), 5).unwrap();
    assert_fails!(tuple.set(optional("a"), None), UnexpectedNull, "a");
    let expected = json!(["a", "b", null, "01", "6162", 5]);
    assert_values(tuple.finish_owned().unwrap().view(), &expected, "handles");
}

#[test]
fn a_tuple_is_finished_into_the_callers_buffer() {
    let mut builder = TupleBuilder::new(&contract("n:u16"));
    let (mut vec, mut bytes, mut slice) = (vec![9], BytesMut::from(&[9][..]), [9; 3]);
    assert_fails!(builder.start().finish_into(&mut vec), MissingValue, "n");
    assert_eq!(builder.set(0, 1).unwrap().finish_into(&mut vec).unwrap(), 2);
    assert_eq!(builder.set(0, 2).unwrap().finish_into(&mut bytes).unwrap(), 2);
    let mut tuple = builder.start();
    tuple.set(0, 3).unwrap();
    assert_fails!(tuple.finish_into(&mut slice[2..]), NoRoom { needed: 2, available: 1 });
    assert_eq!(tuple.finish_into(&mut slice[..2]).unwrap(), 2);
    assert_eq!([&vec[..], &bytes, &slice], [[9, 1, 0], [9, 2, 0], [3, 0, 9]]);
}

#[test]
fn a_copy_keeps_hidden_fields_and_drops_the_tuple_in_progress() {
    for desc in both_dialects() {
        let bytes = build(&desc, &json!([7, "bob", 30, null])).unwrap();
        let projection = desc.project(["id"]).unwrap();
        let mut builder = TupleBuilder::new(&desc);
        let mut tuple = builder.start();
        tuple.set("note", "dropped").unwrap();
        tuple.copy_from(TupleView::new(&projection, &bytes).unwrap()).unwrap();
        let changed = tuple.set("id", 8).unwrap().finish().unwrap();
        assert_eq!(changed, build(&desc, &json!([8, "bob", 30, null])).unwrap());
    }
}

#[test]
fn a_copy_is_canonical() {
    let desc = contract("a:text, b:text, n:u8?");
    let untidy = unhex("0100000000000000 1b00000001000000 1900000001000000 ee 62 ee 61 ee");
    let mut builder = TupleBuilder::new(&desc);
    let mut tuple = builder.start();
    tuple.copy_from(TupleView::new(&desc, &untidy).unwrap()).unwrap();
    let tidy = unhex("0100000000000000 1900000001000000 1a00000001000000 00 61 62");
    assert_eq!(tuple.finish().unwrap(), tidy);
}

#[test]
fn a_copy_needs_the_same_schema() {
    let mut builder = TupleBuilder::new(&contract("n:i32"));
    let mut tuple = builder.start();
    tuple.copy_from(TupleView::new(&contract("n:i32"), &[7, 0, 0, 0]).unwrap()).unwrap();
    for other in [contract("m:i32"), contract("n:f32")] {
        assert_fails!(tuple.copy_from(TupleView::new(&other, &[0; 4]).unwrap()), SchemaMismatch(_));
    }
    assert_eq!(tuple.finish().unwrap(), [7, 0, 0, 0]);
    let other_dialect = mududb("n:i32");
    let copy = builder.copy_from(TupleView::new(&other_dialect, &[0, 0, 0, 8]).unwrap());
    assert_eq!(copy.unwrap().finish().unwrap(), [8, 0, 0, 0]);
}

#[test]
fn a_value_can_be_overwritten_many_times() {
    for desc in both_dialects() {
        let mut builder = TupleBuilder::new(&desc);
        let mut tuple = builder.start();
        tuple.set("id", 7).unwrap().set("note", "kept").unwrap();
        // The dead bytes pass the live ones, and are dropped, again and again.
        for len in 0..200 {
            tuple.set("name", "x".repeat(len)).unwrap();
        }
        let expected = build(&desc, &json!([7, "x".repeat(199), null, "kept"])).unwrap();
        assert_eq!(tuple.finish().unwrap(), expected);
    }
}
