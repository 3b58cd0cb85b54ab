//! A few small cases that pass through every `unsafe` block but the mapping of a file, ARM's
//! kernels and the call of the CRC kernel for SSE 4.2. `.ci/run` runs them under Miri.

#![cfg(all(feature = "derive", feature = "std"))]
#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};

use tupleview::file::{TupleFile, WriteOptions};
use tupleview::typed::TypedFile;
use tupleview::{
    Builder, Decimal, Desc, Format, ListView, Result, Row, RowDesc, Sink, Time, ToField, Tuple,
    TupleBuilder, TupleDesc, TupleViewMut, Value, View,
};

/// Every length at which a copy or a test of text takes another way.
const LENGTHS: [usize; 9] = [0, 1, 3, 4, 16, 17, 64, 97, 140];

/// Reads all that `bytes` give. They are copied, so that Miri sees any access past their end.
fn read_all<F: Format>(desc: &Desc<F>, bytes: &[u8]) -> Result<()> {
    let bytes = Box::<[u8]>::from(bytes);
    let is_sound = |value: Result<Value<'_>>| match value {
        Ok(Value::Text(text)) => assert!(std::str::from_utf8(text.as_bytes()).is_ok()),
        Ok(Value::List(list)) => drop(list.verify()),
        _ => {}
    };
    let columns = (0..desc.schema().len()).map(|index| desc.column::<Value<'_>>(index).unwrap());
    columns.clone().for_each(|column| is_sound(desc.peek(&bytes, column)));
    let view = View::new(desc, &bytes)?;
    columns.for_each(|column| is_sound(view.get(column)));
    Ok(())
}

fn texts_of_every_length<F: Format>(desc: &Desc<F>) -> Result<()> {
    let (mut builder, column) = (Builder::new(desc), desc.column::<&str>("text")?);
    for text in LENGTHS.into_iter().flat_map(|len| ["a".repeat(len), "é".repeat(len / 2)]) {
        let bytes = Box::<[u8]>::from(builder.set(column, &text)?.finish()?);
        assert_eq!(View::new(desc, &bytes)?.get(column), text);
        assert_eq!(desc.peek(&bytes, column)?, text);
    }
    Ok(())
}

#[test]
fn texts() -> Result<()> {
    let schema = "text:text".parse()?;
    texts_of_every_length(&TupleDesc::new(&schema)?)?;
    texts_of_every_length(&TupleDesc::mududb(&schema)?)?;
    texts_of_every_length(&RowDesc::new(&schema)?)
}

fn damage<F: Format>(desc: &Desc<F>) -> Result<()> {
    let mut builder = Builder::new(desc);
    let mut row = builder.start();
    for field in desc.fields() {
        match field.data_type().to_string().as_str() {
            _ if field.is_nullable() => row.set_null(field.name()),
            "text" => row.set(field.name(), "çà et là"),
            "binary" => row.set(field.name(), [0xff_u8; 3]),
            "bool" => row.set(field.name(), true),
            "time" => row.set(field.name(), Time::from_micros(1)?),
            "list<text>" => row.set(field.name(), ["é", ""]),
            _ => row.set(field.name(), Decimal::new(-5, 1)?),
        }?;
    }
    let mut bytes = row.finish()?.to_vec();
    read_all(desc, &bytes)?;
    let slots_end = desc.fields().map(|field| field.slot().end).max().unwrap();
    let mut refused = 0;
    for at in (0..bytes.len()).step_by(7) {
        assert!(read_all(desc, &bytes[..at]).is_err() || at > slots_end);
        bytes[at] ^= 0x81;
        refused += usize::from(read_all(desc, &bytes).is_err());
        bytes[at] ^= 0x81;
    }
    assert!(refused > 0);
    Ok(())
}

#[test]
fn damaged_records() -> Result<()> {
    let common = "a:text, b:binary, c:text?, d:text, e:list<text>";
    damage(&TupleDesc::new(&format!("{common}, f:decimal(3,1), g:bool, h:time").parse()?)?)?;
    damage(&TupleDesc::mududb(&format!("{common}, f:decimal(3,1), h:time").parse()?)?)?;
    damage(&RowDesc::new(&format!("{common}, g:bool").parse()?)?)?;
    damage(&TupleDesc::new(&"g:bool, h:time".parse()?)?)?;
    damage(&TupleDesc::new(&"g:bool".parse()?)?)
}

#[test]
fn lists() -> Result<()> {
    let desc = RowDesc::new(&"a:list<text>".parse()?)?;
    for items in [vec![], vec!["é"], vec!["ab"; 20]] {
        let bytes = Box::<[u8]>::from(Builder::new(&desc).set("a", &items)?.finish()?);
        let list: ListView<&str> = View::new(&desc, &bytes)?.try_get("a")?;
        assert_eq!(
            (Vec::from_iter(list.iter()?), list.get(0).ok()),
            (items.clone(), items.first().copied())
        );
    }
    Ok(())
}

#[derive(Tuple, PartialEq, Debug)]
struct Sample {
    ids: Vec<i32>,
    flags: Vec<Option<bool>>,
}

#[test]
fn lists_of_small_items() -> Result<()> {
    let desc = TupleDesc::new(&Sample::tuple_schema())?;
    for len in [0, 3, 65] {
        let flags = (0..len).map(|n| (n % 3 != 0).then_some(true)).collect();
        let sample = Sample { ids: (0..len).collect(), flags };
        let bytes = sample.to_tuple()?.into_boxed_slice();
        assert_eq!(Sample::from_tuple(&bytes)?, sample);
        let flags: ListView<Option<bool>> = View::new(&desc, &bytes)?.try_get("flags")?;
        assert!(flags.iter()?.eq(sample.flags));
    }
    Ok(())
}

/// Grows the builder's buffer, and then panics.
struct Unwinding;

impl ToField for Unwinding {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        sink.list(300)?.push(1)?;
        panic!("in the middle of a row")
    }
}

fn several_handles_as_one<F: Format>(desc: &Desc<F>) -> Result<()> {
    let plain = desc.columns::<(i64, Option<&str>)>(["id", "text"])?;
    let nested = desc.columns::<(i64, Value)>(["id", "list"])?;
    let mut builder = Builder::new(desc);
    for text in [None, Some("é".repeat(40)), Some("a".into())] {
        let bytes = Box::<[u8]>::from(builder.write(&plain, (7, &text))?);
        assert_eq!(View::new(desc, &bytes)?.get(&plain), (7, text.as_deref()));
        let unwinds = AssertUnwindSafe(|| drop(builder.write(&nested, (8, Unwinding))));
        assert!(catch_unwind(unwinds).is_err());
    }
    Ok(())
}

#[test]
fn columns() -> Result<()> {
    let common = "id:i64, text:text?, list:list<i32>?";
    let wide = "a:i128?, b:i128?, c:i128?";
    several_handles_as_one(&TupleDesc::new(&common.parse()?)?)?;
    several_handles_as_one(&TupleDesc::mududb(&format!("{common}, {wide}").parse()?)?)?;
    several_handles_as_one(&RowDesc::new(&common.parse()?)?)
}

#[test]
fn runs_of_decimals() -> Result<()> {
    let schema = "a:decimal(3,1), b:decimal(3,1)?, c:decimal(3,1)?, d:decimal(30,1)?";
    let desc = TupleDesc::new(&schema.parse()?)?;
    let all = desc.columns::<(Decimal, Option<Decimal>, Option<Decimal>, Option<Decimal>)>(0..4)?;
    let (mut builder, value) = (Builder::new(&desc), Decimal::new(-999, 1)?);
    for present in [0b000, 0b001, 0b011, 0b110] {
        let at = |bit: u8| (present >> bit & 1 == 1).then_some(value);
        let values = (value, at(0), at(1), at(2));
        let bytes = Box::<[u8]>::from(builder.write(&all, values)?);
        assert_eq!(View::new(&desc, &bytes)?.get(&all), values);
    }
    Ok(())
}

#[derive(Row, Tuple)]
struct User {
    id: i64,
    name: String,
    email: Option<String>,
}

#[test]
fn views_that_rest_on_an_earlier_check() -> Result<()> {
    let desc = TupleDesc::new(&User::tuple_schema())?;
    let user = User { id: 7, name: "zoë".into(), email: None };
    let (mut tuple, row) = (user.to_tuple()?, user.to_row()?);
    assert_eq!((User::view_tuple(&tuple)?.name(), User::view_row(&row)?.email()), ("zoë", None));
    // SAFETY: this type wrote both.
    let trusted = unsafe { (User::view_tuple_unchecked(&tuple), User::view_row_unchecked(&row)) };
    assert_eq!((trusted.0.name(), trusted.1.id()), ("zoë", 7));

    let mut edited = TupleViewMut::new(&desc, &mut tuple)?;
    let owned = TupleBuilder::new(&desc).copy_from(edited.set("id", 8)?.view())?.finish_owned()?;
    assert_eq!(format!("{:?}", owned.view()), r#"{"id": 8, "name": "zoë", "email": NULL}"#);
    Ok(())
}

#[test]
fn headers_and_slots_at_an_odd_address() -> Result<()> {
    use tupleview::page::{PageBuilder, PageView};

    let mut buffer = vec![0; 4097];
    let mut builder = PageBuilder::new(&mut buffer[1..], 9)?;
    builder.push(1, 2, b"record")?;
    builder.finish();
    let page = PageView::new(&buffer[1..])?;
    assert_eq!((page.header().page_id(), page.find(1, 2)), (9, Some(&b"record"[..])));
    Ok(())
}

#[test]
fn files() -> Result<()> {
    let desc = TupleDesc::new(&"name:text, id:i64".parse()?)?;
    let (mut builder, mut writer) =
        (TupleBuilder::new(&desc), WriteOptions::new().stream(Vec::new(), &desc)?);
    for id in 0..34 {
        writer.push_bytes(builder.set("name", "é")?.set("id", id)?.finish()?)?;
    }
    let users = TypedFile::<User>::new(TupleFile::from_bytes(writer.into_inner()?)?)?;
    let all = users.scan().map(|user| user.map(|user| (user.id(), user.name(), user.email())));
    assert!(all.map(Result::unwrap).eq((0..34).map(|id| (id, "é", None))));
    assert_eq!(users.get_many([33]).next().unwrap()?.id(), 33);
    Ok(())
}

#[test]
fn older_rows_and_rows_in_memory() -> Result<()> {
    let old = TupleDesc::new(&"id:i16, name:text?, all:list<i8>".parse()?)?;
    let now = "name:text?, id:i64, all:list<i32>, city:text, wide:i128?, price:decimal(5,1)?";
    let now = TupleDesc::new(&now.parse()?)?;
    let reader = tupleview::Evolution::to(&now).default("city", "Oslo").reader(&old)?;
    let unstored = now.columns::<(&str, Option<i128>, Option<tupleview::Decimal>)>(3..6_usize)?;
    let splice = tupleview::Splice::new([(&now, ["id", "name", "city"])])?;
    let (mut rows, mut spliced) = (tupleview::Rows::new(&now), tupleview::Rows::new(splice.desc()));
    let mut builder = Builder::new(&old);
    for (id, name) in [(2, Some("é")), (-1, None)] {
        let row = reader
            .view(builder.set(0, id)?.set(1, name)?.set(2, [id])?.finish_view()?.as_bytes())?;
        assert_eq!(row.get(&unstored), ("Oslo", None, None));
        assert_eq!(row.get(now.column::<ListView<i32>>("all")?)?.iter()?.next(), Some(id));
        rows.push(row)?;
    }
    rows.sort_by_key(&tupleview::key::KeyDesc::new(
        &now,
        [("id", tupleview::key::Order::ASCENDING)],
    )?);
    rows.iter().try_for_each(|row| spliced.push_spliced(&splice, [row]))?;
    let expected =
        r#"[{"id": -1, "name": NULL, "city": "Oslo"}, {"id": 2, "name": "é", "city": "Oslo"}]"#;
    assert_eq!(format!("{spliced:?}"), expected);
    Ok(())
}
