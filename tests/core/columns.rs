//! Several handles as one: they read and write what one handle at a time does.

use fastrand::Rng;
use tupleview::{
    Builder, Decimal, Desc, ErrorKind, Format, ListView, Result, RowDesc, SchemaReader, SparkDesc,
    TupleBuilder, TupleDesc, TupleOptions, TupleView, View,
};

use crate::{assert_fails, contract, mududb, schema};

type Wanted = (i64, Option<i32>, &'static str, Option<&'static str>, f64, Option<&'static [u8]>);

const NAMES: [&str; 6] = ["id", "count", "name", "note", "weight", "blob"];

/// The same fields alone, in another order, with others between them, and past a bitmap's first word.
fn schemas() -> [String; 5] {
    let all = "id:i64, count:i32?, name:text, note:text?, weight:f64, blob:binary?";
    let many: String = (0..70).map(|n| format!("f{n}:i32?, ")).collect();
    [
        all.into(),
        "blob:binary?, weight:f64, note:text?, name:text, count:i32?, id:i64".into(),
        "a:i64?, id:i64, count:i32?, b:text?, name:text, note:text?, weight:f64, blob:binary?, c:f32?".into(),
        all.replace("id:i64", "id:i64, wide:i64?, wider:i64?, widest:i64?, more:i64?"),
        many + all,
    ]
}

fn assert_agrees_with_single_handles<F: Format>(desc: &Desc<F>) -> Result<()> {
    let (columns, mut dice) = (desc.columns::<Wanted>(NAMES)?, Rng::with_seed(1));
    let (mut builder, mut plain) = (Builder::new(desc), Builder::new(desc));
    let texts = [
        "",
        "é",
        "a text that is longer than any of the blocks that are copied at once, and then some",
    ];
    for _ in 0..200 {
        // What an earlier row leaves in the builder must not show.
        if dice.bool() {
            let mut earlier = builder.start();
            for field in desc.fields() {
                _ = earlier.set(field.name(), -1).is_ok()
                    || earlier.set(field.name(), "old").is_ok();
            }
        }
        let mut text = || texts.get(dice.usize(..4)).copied();
        let (name, note, blob) = (text().unwrap_or("x"), text(), text().map(str::as_bytes));
        let values =
            (dice.i64(..), dice.bool().then(|| dice.i32(..)), name, note, dice.f64(), blob);
        let row = plain.set("id", values.0)?.set("count", values.1)?.set("name", name)?;
        let expected =
            row.set("note", note)?.set("weight", values.4)?.set("blob", blob)?.finish()?;
        assert_eq!(builder.write(&columns, values)?, expected, "{desc:?}");
        assert_eq!(View::new(desc, expected)?.get(&columns), values);
    }
    Ok(())
}

#[test]
fn in_every_format_and_order() -> Result<()> {
    for text in schemas() {
        let schema = schema(&text);
        assert_agrees_with_single_handles(&contract(&text))?;
        assert_agrees_with_single_handles(&TupleDesc::with_options(
            &schema,
            &TupleOptions::new().padded(true),
        )?)?;
        assert_agrees_with_single_handles(&mududb(&text))?;
        assert_agrees_with_single_handles(&RowDesc::new(&schema)?)?;
        assert_agrees_with_single_handles(&SparkDesc::new(&schema)?)?;
    }
    Ok(())
}

fn assert_decimals_and_lists_agree<F: Format>(desc: &Desc<F>) -> Result<()> {
    let columns = desc.columns::<(Decimal, Option<Decimal>, ListView<i32>)>(["a", "b", "c"])?;
    let (mut builder, mut plain) = (Builder::new(desc), Builder::new(desc));
    let (a, b) = (Decimal::new(-15, 1)?, Decimal::new(7, 2)?);
    for b in [Some(b), None, Some(b)] {
        let expected = plain.set("a", a)?.set("b", b)?.set("c", [1, 2, 3])?.finish()?;
        assert_eq!(builder.write(&columns, (a, b, [1, 2, 3]))?, expected);
        let (read_a, read_b, list) = View::new(desc, expected)?.get(&columns);
        assert_eq!((read_a, read_b, list?.iter()?.sum::<i32>()), (a, b, 6));
        let too_long = (Decimal::new(1000, 0)?, b, [1]);
        assert_fails!(builder.write(&columns, too_long), ErrorKind::DoesNotFit { .. }, "a");
    }
    Ok(())
}

#[test]
fn with_decimals_and_lists() -> Result<()> {
    let text = "a:decimal(5,2), b:decimal(30,2)?, c:list<i32>";
    assert_decimals_and_lists_agree(&contract(text))?;
    assert_decimals_and_lists_agree(&mududb(text))?;
    assert_decimals_and_lists_agree(&SparkDesc::new(&schema(text))?)
}

#[test]
fn sixteen_fields_are_one_handle() -> Result<()> {
    let desc = contract(&Vec::from_iter((0..16).map(|n| format!("f{n}:i8"))).join(","));
    #[rustfmt::skip]
    let all = desc.columns::<(i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8)>(0..16)?;
    let mut builder = TupleBuilder::new(&desc);
    let bytes = builder.write(&all, (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))?;
    assert_eq!(bytes, Vec::from_iter(0..16));
    let (first, .., last) = TupleView::new(&desc, bytes)?.get(&all);
    assert_eq!((first, last), (0, 15));
    Ok(())
}

#[test]
fn names_come_in_a_borrowed_list() -> Result<()> {
    let (desc, slice, owned) =
        (contract("a:i8, b:i8"), &["b", "a"][..], ["b", "a"].map(String::from));
    for columns in [desc.columns::<(i8, i8)>(slice)?, desc.columns(&owned)?] {
        assert_eq!(TupleView::new(&desc, &[1, 2])?.get(&columns), (2, 1));
    }
    Ok(())
}

#[test]
fn mistakes_name_the_field() -> Result<()> {
    let desc = contract("id:i64, name:text, note:text?");
    assert_fails!(desc.columns::<(i64, i64)>(["id", "name"]), ErrorKind::WrongType { .. }, "name");
    assert_fails!(desc.columns::<(&str,)>(["note"]), ErrorKind::WrongType { .. }, "note");
    assert_fails!(desc.columns::<(i64,)>(["di"]), ErrorKind::UnknownField, "di");
    assert_fails!(desc.columns::<(i64, i64)>(["id", "id"]), ErrorKind::InvalidInput(_), "id");
    assert_fails!(desc.columns::<(i64,)>(["id", "name"]), ErrorKind::InvalidInput(_));

    let (mut builder, only_id) = (TupleBuilder::new(&desc), desc.columns::<(i64,)>(["id"])?);
    assert_fails!(builder.write(&only_id, (1,)), ErrorKind::MissingValue, "name");
    let loose = desc.columns::<(Option<i64>, &str)>(["id", "name"])?;
    assert_fails!(builder.write(&loose, (None, "a")), ErrorKind::UnexpectedNull, "id");
    assert_eq!(TupleView::new(&desc, builder.write(&loose, (Some(1), "a"))?)?.get(&only_id), (1,));
    Ok(())
}

#[test]
fn a_field_that_an_old_row_lacks_reads_as_null() -> Result<()> {
    let reader = SchemaReader::new(&contract("id:i32"), &schema("price:decimal(5,2)?, id:i32"))?;
    let view = reader.view(&[7, 0, 0, 0])?;
    assert_eq!(
        view.get(&view.layout().columns::<(Option<Decimal>, i32)>(["price", "id"])?),
        (None, 7)
    );
    Ok(())
}

#[test]
#[should_panic(expected = "another descriptor")]
fn reading_under_another_descriptor_panics() {
    let columns = contract("a:i64, b:i64").columns::<(i64,)>(["b"]).unwrap();
    TupleView::new(&contract("b:i64"), &[0; 8]).unwrap().get(&columns);
}

#[test]
fn writing_under_another_schema_is_an_error() {
    let columns = contract("a:i64, b:i64").columns::<(i64, i64)>(["a", "b"]).unwrap();
    let mut builder = TupleBuilder::new(&contract("a:i8"));
    assert_fails!(builder.write(&columns, (1, 2)), ErrorKind::SchemaMismatch(_));
}
