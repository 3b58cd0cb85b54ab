//! Each limit: what lies at it works, and what lies past it is refused.

use tupleview::ErrorKind::{self, LimitExceeded, Overlap};
use tupleview::limits::*;
use tupleview::{
    DataType, Field, Result, RowBuilder, RowDesc, Schema, TupleBuilder, TupleDesc, TupleView,
};

use crate::vectors::build;
use crate::{assert_fails, contract, kind_of, mududb, schema};

#[track_caller]
fn assert_past<T>(result: Result<T>, expected: usize) {
    let kind: ErrorKind = kind_of(result.map(drop));
    assert!(matches!(kind, LimitExceeded { limit, .. } if limit == expected as u64), "{kind}");
}

fn one_field(data_type: DataType) -> Result<Schema> {
    Schema::new([Field::new("a", data_type)])
}

#[test]
fn the_widest_schema_works_and_one_more_field_is_refused() {
    let text: Vec<_> = (0..MAX_FIELDS).map(|index| format!("f{index}:text?")).collect();
    let (text, last) = (text.join(","), format!("f{}", MAX_FIELDS - 1));
    let desc = contract(&text);
    let tuple =
        TupleBuilder::new(&desc).set(&last, "z").unwrap().set(0, "a").unwrap().finish_owned();
    assert_eq!(tuple.unwrap().view().try_get::<&str>(&last).unwrap(), "z");

    assert_past(format!("{text},more:i8").parse::<Schema>(), MAX_FIELDS);
    assert_past(one_field(DataType::Struct(desc.schema().clone())), MAX_FIELDS);
    let endless = (0..).map(|index: u64| Field::new(index.to_string(), DataType::I8));
    assert_past(Schema::new(endless), MAX_FIELDS);
}

#[test]
fn a_shared_struct_counts_each_time_that_it_is_used() {
    let doubled = (0..40).try_fold(Schema::default(), |inner, _| {
        Schema::new(["a", "b"].map(|name| Field::new(name, DataType::Struct(inner.clone()))))
    });
    assert_past(doubled, MAX_FIELDS);
}

#[test]
fn the_deepest_schema_works_and_one_more_level_is_refused() {
    for open in ["list<", "struct<a:"] {
        let text = |depth| format!("a:{}i32{}", open.repeat(depth), ">".repeat(depth));
        let values =
            (0..=MAX_DEPTH).fold(7.into(), |inner, _| serde_json::Value::Array(vec![inner]));
        for desc in [contract(&text(MAX_DEPTH)), mududb(&text(MAX_DEPTH))] {
            let bytes = build(&desc, &values).unwrap();
            let view = TupleView::new(&desc, &bytes).unwrap();
            crate::vectors::assert_values(view, &values, open);
            let walk = || {
                assert!(
                    view.verify().is_ok()
                        && view == view.as_struct()
                        && format!("{view:?}").contains('7')
                );
                let mut copy = tupleview::TupleBuilder::new(&desc);
                assert_eq!(copy.set(0, view.value(0).unwrap()).unwrap().finish().unwrap(), bytes);
                let value = view.value(0).unwrap();
                let owned = value.into_owned().unwrap();
                assert!(owned == value && owned.to_string() == value.to_string());
                assert_eq!(crate::values::hash_of(&owned), crate::values::hash_of(value));
                assert_eq!(copy.set(0, owned).unwrap().finish().unwrap(), bytes);
            };
            // A quarter of what a thread has by default.
            let small_stack = std::thread::Builder::new().stack_size(512 << 10);
            std::thread::scope(|scope| small_stack.spawn_scoped(scope, walk).unwrap().join())
                .unwrap();
        }
        assert_past(text(MAX_DEPTH + 1).parse::<Schema>(), MAX_DEPTH);
        assert_past(text(100_000).parse::<Schema>(), MAX_DEPTH);

        let deepest = schema(&text(MAX_DEPTH));
        let inner = deepest.fields()[0].data_type();
        assert_past(one_field(DataType::list(inner.clone())), MAX_DEPTH);
        assert_past(one_field(DataType::map(inner.clone(), DataType::I8)), MAX_DEPTH);
        assert_past(one_field(DataType::map(DataType::I8, inner.clone())), MAX_DEPTH);
        assert_past(one_field(DataType::Struct(deepest)), MAX_DEPTH);
    }
}

#[test]
fn names_and_schema_text_are_bounded() {
    let longest = Schema::new([Field::new("n".repeat(MAX_NAME_BYTES), DataType::I8)]).unwrap();
    assert_past(one_field(DataType::Struct(longest)), MAX_NAME_BYTES);
    let error = format!("{}:i8", "n".repeat(MAX_NAME_BYTES + 1)).parse::<Schema>().unwrap_err();
    assert!(error.to_string().len() < 1000 && error.field().unwrap().len() > MAX_NAME_BYTES);
    assert_past(" ".repeat(MAX_SCHEMA_BYTES + 1).parse::<Schema>(), MAX_SCHEMA_BYTES);
}

#[test]
fn the_fixed_area_is_bounded() {
    let desc = |text: String| TupleDesc::new(&schema(&text));
    assert_eq!(
        desc(format!("a:binary({MAX_FIXED_BYTES})")).unwrap().min_tuple_size(),
        MAX_FIXED_BYTES
    );
    assert_past(desc(format!("a:binary({MAX_FIXED_BYTES}), b:u8")), MAX_FIXED_BYTES);
    assert_past(desc(format!("a:binary({}), b:binary(2)", u32::MAX)), MAX_FIXED_BYTES);
}

#[test]
fn a_list_that_the_offsets_cannot_hold_is_refused_before_it_is_allocated() {
    let text = "numbers:list<i64>?, texts:list<text>?";
    let mut rows = RowBuilder::new(&RowDesc::new(&schema(text)).unwrap());
    for (name, len) in [("numbers", 1 << 29), ("texts", 1 << 30), ("numbers", usize::MAX)] {
        assert_past(rows.start().list(name, len), MAX_ROW_BYTES);
        for desc in [contract(text), mududb(text)] {
            let mut builder = TupleBuilder::new(&desc);
            let mut tuple = builder.start();
            assert_fails!(tuple.list(name, len), LimitExceeded { .. }, name);
            assert_eq!(tuple.finish().unwrap().len(), desc.min_tuple_size());
        }
    }
    assert_past(rows.start().list("numbers", 1 << 28), MAX_ROW_BYTES);
}

#[cfg(target_pointer_width = "64")]
#[test]
#[ignore = "needs 4 GiB of address space, though it touches almost none of it"]
fn a_tuple_longer_than_its_offsets_is_refused() {
    let (desc, zeros) = (contract("a:binary"), vec![0_u8; MAX_TUPLE_BYTES + 1]);
    TupleView::new(&desc, &zeros[1..]).unwrap();
    assert_past(TupleView::new(&desc, &zeros), MAX_TUPLE_BYTES);
    assert_past(TupleBuilder::new(&desc).set("a", &zeros[8..]), MAX_TUPLE_BYTES);
}

#[test]
fn aliased_lists_cannot_multiply_work() {
    // Each level holds two pointers to the one below: 2^60 lists in under 2 KiB.
    let slot =
        |first: usize, second: usize| [first, second].map(|n| (n as u32).to_le_bytes()).concat();
    let bomb = (0..60).fold(vec![0; 8], |inner, _| {
        [slot(2, 0), slot(0, 0), slot(inner.len(), 32), slot(inner.len(), 32), inner].concat()
    });
    let bytes = [slot(8, bomb.len()), bomb].concat();
    let desc = contract(&format!("a:{}i8{}", "list<".repeat(61), ">".repeat(61)));
    let view = TupleView::new(&desc, &bytes).unwrap();
    assert_fails!(view.verify(), Overlap { .. }, "a[1]");
    assert_fails!(TupleBuilder::new(&desc).set("a", view.value("a").unwrap()), Overlap { .. });
    assert!(format!("{view:?}").contains("overlap") && !view.eq(&view));
}
