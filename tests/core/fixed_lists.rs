//! A list of fixed length holds no other number of items, however it is written or read.

use tupleview::ErrorKind::{CountMismatch, InvalidSchema, SchemaMismatch, UnsupportedType};
use tupleview::{
    DataType, Evolution, ListView, Result, RowDesc, Schema, SparkDesc, TupleBuilder, TupleDesc,
    TupleView,
};

use crate::{assert_fails, contract, schema};

#[test]
fn the_length_is_in_the_text_and_the_fingerprint() -> Result<()> {
    assert_eq!("list< f32 , 3 >".parse::<DataType>()?, DataType::fixed_list(DataType::F32, 3));
    let text = "a:map<list<i8,1>,list<list<text?,2>?,16777216>>?";
    assert_eq!(schema(text).to_string(), text);
    for len in ["0", "16777217"] {
        assert_fails!(format!("a:list<i8,{len}>").parse::<Schema>(), InvalidSchema { .. });
    }
    for len in ["", "-1", "1,2", "99999999999"] {
        assert!(format!("a:list<i8,{len}>").parse::<Schema>().is_err(), "{len}");
    }
    let [plain, two, three] =
        ["", ",2", ",3"].map(|len| contract(&format!("a:list<i8{len}>")).fingerprint());
    assert!(plain != two && two != three);
    Ok(())
}

#[test]
fn only_the_contract_dialect_has_fixed_lists_uuids_and_durations_in_nanoseconds() {
    for text in ["a:list<f32,2>", "a:uuid", "a:duration_ns"] {
        assert_fails!(TupleDesc::mududb(&schema(text)), UnsupportedType { .. }, "a");
        assert_fails!(RowDesc::new(&schema(text)), UnsupportedType { .. }, "a");
        assert_fails!(SparkDesc::new(&schema(text)), UnsupportedType { .. }, "a");
    }
}

#[test]
fn a_builder_refuses_another_length() -> Result<()> {
    let plain = contract("v:list<f32>");
    let short = TupleBuilder::new(&plain).set("v", [1.0_f32])?.finish_owned()?;
    let mut builder = TupleBuilder::new(&contract("v:list<f32,2>"));
    let mut row = builder.start();
    assert_fails!(row.set("v", [1.0_f32; 3]), CountMismatch { expected: 2, found: 3 }, "v");
    assert_fails!(row.set("v", [1.0_f64; 0]), CountMismatch { expected: 2, found: 0 }, "v");
    assert_fails!(row.set("v", short.view().value("v")?), CountMismatch { .. }, "v");
    assert_fails!(row.list("v", 1), CountMismatch { .. }, "v");
    row.set("v", [1.0_f32, 2.0])?;
    assert_eq!(row.finish()?, TupleBuilder::new(&plain).set("v", [1.0_f32, 2.0])?.finish()?);
    Ok(())
}

#[test]
fn a_view_refuses_another_length_at_any_depth() -> Result<()> {
    let mut builder = TupleBuilder::new(&contract("v:list<i8>, all:list<list<i8>>"));
    let bytes = builder.set("v", [1_i8])?.set("all", [vec![1_i8, 2], vec![3]])?.finish()?;
    let (outer, inner) = (
        contract("v:list<i8,2>, all:list<list<i8>>"),
        contract("v:list<i8>, all:list<list<i8,2>>"),
    );
    let (view, handle) = (TupleView::new(&outer, bytes)?, outer.column::<ListView<i8>>("v")?);
    assert_fails!(view.verify(), CountMismatch { .. }, "v");
    assert_fails!(view.get(handle), CountMismatch { .. }, "v");
    assert_fails!(outer.peek(bytes, handle), CountMismatch { .. }, "v");
    assert_fails!(TupleView::new(&inner, bytes)?.verify(), CountMismatch { .. }, "all[1]");
    Ok(())
}

#[test]
fn a_plain_list_evolves_to_a_fixed_one_and_back() -> Result<()> {
    let (plain, fixed) = (contract("v:list<f32>"), contract("v:list<f64,2>"));
    let (reader, mut builder) = (Evolution::to(&fixed).reader(&plain)?, TupleBuilder::new(&plain));
    let handle = fixed.column::<ListView<f64>>("v")?;
    let row = reader.view(builder.set("v", [1.0_f32, 2.0])?.finish()?)?;
    assert_eq!(Vec::from_iter(row.get(handle)?.iter()?), [1.0, 2.0]);
    let row = reader.view(builder.set("v", [1.0_f32])?.finish()?)?;
    assert_fails!(row.get(handle), CountMismatch { .. }, "v");
    assert_fails!(row.verify(), CountMismatch { .. }, "v");

    Evolution::to(&contract("v:list<f64>")).reader(&fixed)?;
    assert_fails!(Evolution::to(&contract("v:list<f64,3>")).reader(&fixed), SchemaMismatch(_));
    Ok(())
}
