//! Descriptors: what they tell, their options, their projections and their handles.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tupleview::ErrorKind::*;
use tupleview::{
    Dialect, ListView, MapView, RowDesc, StructView, TupleBuilder, TupleDesc, TupleOptions,
    TupleView, TupleViewMut, Value,
};

use crate::{assert_fails, contract, mududb, schema, unhex};

const MIXED: &str = "n:i32?, s:text, price:decimal(9,2)?, day:date";

fn places(desc: &TupleDesc) -> Vec<(&str, bool, std::ops::Range<usize>, Option<u32>)> {
    let fields = desc.fields();
    fields
        .map(|field| (field.name(), field.is_fixed_len(), field.slot(), field.null_bit()))
        .collect()
}

fn sizes(desc: &TupleDesc) -> [usize; 4] {
    [desc.fixed_count(), desc.var_count(), desc.total_fixed_size(), desc.min_tuple_size()]
}

fn in_mududb() -> TupleOptions {
    TupleOptions::new().dialect(Dialect::MuduDb)
}

#[test]
fn a_contract_descriptor_tells_where_each_field_lies() {
    let desc = contract(MIXED);
    let expected = [
        ("n", true, 24..28, Some(0)),
        ("s", false, 8..16, None),
        ("price", false, 16..24, Some(1)),
        ("day", true, 28..32, None),
    ];
    assert_eq!(places(&desc), expected);
    assert_eq!(sizes(&desc), [2, 2, 8, 32]);
    assert_eq!(desc.dialect(), Dialect::Contract);
    assert_eq!(sizes(&contract("")), [0; 4]);
}

#[test]
fn a_decimal_is_fixed_length_in_mududb() {
    let desc = mududb(MIXED);
    assert_eq!(places(&desc)[2], ("price", true, 20..36, Some(1)));
    assert_eq!((sizes(&desc), desc.dialect()), ([3, 1, 24, 40], Dialect::MuduDb));
}

#[test]
fn padding_counts_in_the_fixed_size_and_only_the_contract_has_it() {
    let (schema, padded) = (schema("n:i32, s:text"), TupleOptions::new().padded(true));
    let desc = TupleDesc::with_options(&schema, &padded).unwrap();
    assert_eq!((desc.is_padded(), sizes(&desc)), (true, [1, 1, 8, 16]));
    assert_fails!(TupleDesc::with_options(&schema, &in_mududb().padded(true)), InvalidInput(_));
}

#[test]
fn null_bits_must_number_the_nullable_fields() {
    let schema = schema("a:i32?, b:i32, c:i32?");
    let with = |options: TupleOptions, bits: &[Option<u32>]| {
        TupleDesc::with_options(&schema, &options.null_bits(bits.to_vec()))
    };
    let swapped = [Some(1), None, Some(0)];
    let desc = with(in_mududb(), &swapped).unwrap();
    let mut builder = TupleBuilder::new(&desc);
    let bytes = builder.set("b", 1).unwrap().set("c", 2).unwrap().finish().unwrap();
    assert_eq!(bytes, unhex("0200000000000000 00000000 00000001 00000002"));

    for (bits, field) in [
        (&[Some(0), None][..], ""),
        (&[Some(0), None, Some(1), None], ""),
        (&[Some(0), None, Some(0)], "c"),
        (&[Some(0), None, Some(2)], "c"),
        (&[Some(0), Some(1), Some(2)], "b"),
        (&[None, None, Some(0)], "a"),
    ] {
        assert_fails!(with(in_mududb(), bits), InvalidInput(_), field);
    }
    assert_fails!(with(TupleOptions::new(), &swapped), InvalidInput(_));
}

#[test]
fn descriptors_are_equal_exactly_when_their_options_are() {
    let schema = schema("a:i32?, b:i64?");
    let all = [
        TupleOptions::new(),
        TupleOptions::new().padded(true),
        in_mududb(),
        in_mududb().null_bits([Some(1), Some(0)]),
    ];
    let desc = |options| TupleDesc::with_options(&schema, options).unwrap();
    for ours in &all {
        for theirs in &all {
            assert_eq!(desc(ours) == desc(theirs), ours == theirs);
        }
    }
    assert_ne!(contract("a:i32"), contract("a:f32"));
    assert_ne!(contract("a:i32"), contract("b:i32"));
}

#[test]
fn an_unknown_version_is_refused_with_those_supported() {
    let options = |version| TupleOptions::new().row_format_version(version);
    let desc = |version| TupleDesc::with_options(&schema(""), &options(version));
    assert_fails!(desc(2), UnsupportedFormatVersion { found: 2, supported: [1], .. });
    assert_fails!(desc(0), UnsupportedFormatVersion { found: 0, .. });
}

#[test]
fn a_type_that_the_format_lacks_is_refused_by_field() {
    let in_mududb = |text: &str| TupleDesc::mududb(&schema(text));
    for lacking in "bool i8 i16 u8 u16 u32 u64 duration binary(2) map<text,text>".split(' ') {
        assert_fails!(in_mududb(&format!("ok:i32, a:{lacking}")), UnsupportedType { .. }, "a");
    }
    assert_fails!(in_mududb("a:list<struct<b:bool>>"), UnsupportedType { .. }, "a[].b");
    assert_fails!(in_mududb("a:list<i32?>"), UnsupportedType { .. }, "a[]");
    assert_fails!(in_mududb("a:struct<b:text?>"), UnsupportedType { .. }, "a.b");
    assert_fails!(TupleDesc::new(&schema("a:map<i8?,i8>")), UnsupportedType { .. }, "a");
    for lacking in "i128 u8 u16 u32 u64 u128 decimal(5,2) time binary(2)".split(' ') {
        assert_fails!(RowDesc::new(&schema(&format!("a:{lacking}"))), UnsupportedType { .. }, "a");
    }
}

#[test]
fn a_handle_needs_the_fields_exact_type() {
    let desc = contract("n:i32, s:text?, xs:list<i8>, m:map<text,i8>");
    assert_fails!(desc.column::<i64>("n"), WrongType { .. }, "n");
    assert_fails!(desc.column::<Option<u32>>("n"), WrongType { .. }, "n");
    assert_fails!(desc.column::<&str>("s"), WrongType { .. }, "s");
    assert_fails!(desc.column::<Option<&[u8]>>("s"), WrongType { .. }, "s");
    assert_fails!(desc.column::<ListView<&str>>("xs"), WrongType { .. }, "xs");
    assert_fails!(desc.column::<StructView>("xs"), WrongType { .. }, "xs");
    assert_fails!(desc.column::<MapView<i8, i8>>("m"), WrongType { .. }, "m");
    assert_fails!(desc.column::<MapView<&str, &str>>("m"), WrongType { .. }, "m");
    assert_fails!(desc.column::<i32>("N"), UnknownField, "N");
    assert_fails!(desc.column::<i32>(4), OutOfRange { index: 4, len: 4, .. });
    desc.column::<Option<i32>>(0).unwrap();
    desc.column::<Value>("s").unwrap();
}

#[test]
fn a_handle_survives_moves_and_clones_of_its_descriptor() {
    let desc = contract("n:u8");
    let n = desc.column::<u8>("n").unwrap();
    let moved = Box::new(desc.clone());
    drop(desc);
    assert_eq!(TupleView::new(&moved, &[7]).unwrap().get(n), 7);
}

#[track_caller]
fn assert_foreign<T>(call: impl FnOnce() -> T) {
    let payload = catch_unwind(AssertUnwindSafe(|| drop(call()))).unwrap_err();
    assert!(payload.downcast_ref::<String>().unwrap().contains("another descriptor"));
}

#[test]
fn a_handle_of_another_schema_is_an_error_in_every_call_that_can_give_one() {
    let desc = contract("n:u8?");
    let mut bytes = unhex("0000000000000000 07");
    for other in ["n:u8", "m:u8?", "n:u8?, m:u8", "m:u8, n:u8?"].map(contract) {
        let index = other.schema().index_of("n").unwrap_or(0);
        let n = other.column::<Option<u8>>(index).unwrap();
        let view = TupleView::new(&desc, &bytes).unwrap();
        assert_foreign(|| view.get(n));
        assert_fails!(view.try_get::<u8>(n), SchemaMismatch(_));
        assert_fails!(view.raw(n), SchemaMismatch(_));
        assert_fails!(view.is_null(n), SchemaMismatch(_));
        assert_fails!(desc.peek(&bytes, n), SchemaMismatch(_));
        assert_fails!(TupleBuilder::new(&desc).set(n, 1), SchemaMismatch(_));
        assert_fails!(TupleBuilder::new(&desc).set_null(n), SchemaMismatch(_));
        assert_fails!(TupleViewMut::new(&desc, &mut bytes).unwrap().set(n, 1), SchemaMismatch(_));
    }
}

#[test]
fn a_handle_works_under_any_descriptor_of_its_schema() -> tupleview::Result<()> {
    let text = "n:i32?, s:text";
    let wider = contract("s:text, hidden:i64, n:i32?");
    let all = [contract(text), contract(text), mududb(text), wider.project(["n", "s"])?];
    for (maker, user) in all.iter().flat_map(|maker| all[..3].iter().map(move |user| (maker, user)))
    {
        let (n, s) = (maker.column::<Option<i32>>("n")?, maker.column::<&str>("s")?);
        let both = maker.columns::<(&str, Option<i32>)>(["s", "n"])?;
        let mut builder = TupleBuilder::new(user);
        let mut bytes = builder.set(n, 7)?.set(s, "x")?.finish()?.to_vec();
        assert_eq!(builder.write(&both, ("x", 7))?, bytes);
        TupleViewMut::new(user, &mut bytes)?.set(n, 8)?;
        let view = TupleView::new(user, &bytes)?;
        assert_eq!((view.get(n), view.get(s), view.get(&both)), (Some(8), "x", ("x", Some(8))));
        assert_eq!((user.peek(&bytes, s)?, view.as_struct().get(n)), ("x", Some(8)));
    }
    Ok(())
}

#[test]
fn a_stale_handle_cannot_read_binary_as_text() {
    // The allocator is likely to put the second descriptor where the first one was.
    let stale = contract("a:text").column::<&str>("a").unwrap();
    let (desc, bytes) = (contract("a:binary"), unhex("0800000001000000 ff"));
    assert_foreign(|| TupleView::new(&desc, &bytes).unwrap().get(stale));
}

#[test]
fn a_projection_shows_its_fields_in_the_callers_order() {
    let desc = contract("a:u8, b:u8, c:u8");
    let projection = desc.project(["c", "a"]).unwrap();
    assert_eq!(projection.schema(), &schema("c:u8, a:u8"));
    assert_eq!(projection.min_tuple_size(), 3);
    assert_ne!(projection, desc);

    let view = TupleView::new(&projection, &[1, 2, 3]).unwrap();
    assert_eq!(format!("{view:?}"), r#"{"c": 3, "a": 1}"#);
    assert_eq!(view.get(projection.column::<u8>(0).unwrap()), 3);
    assert_fails!(view.value("b"), UnknownField, "b");
    assert_fails!(view.value(2), OutOfRange { len: 2, .. });

    assert_eq!(projection.project(["a"]).unwrap(), desc.project(["a"]).unwrap());
    assert_fails!(projection.project(["b"]), UnknownField, "b");
    assert_fails!(desc.project(["a", "a"]), InvalidSchema(_), "a");
}
