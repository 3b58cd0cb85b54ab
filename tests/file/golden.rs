use std::collections::BTreeMap;
use std::fs;

use tupleview::file::{TupleFile, WriteOptions};
use tupleview::{
    Date, Decimal, MapView, Result, StructView, TimestampTzNs, TupleBuilder, TupleDesc,
    TupleOptions,
};

use crate::{PAGE, earlier, golden};

const SCHEMA: &str = "id:u32, ok:bool, price:decimal(10,2)?, day:date, note:text, \
    sizes:list<i16>, stock:map<text,i64>?, at:struct<x:f64,label:text?>";
const ROWS: u32 = 300;

fn golden_desc() -> TupleDesc {
    TupleDesc::with_options(&SCHEMA.parse().unwrap(), &TupleOptions::new().padded(true)).unwrap()
}

/// Short at first, then one to a page so that the directory needs pages of its own, with one oversized.
fn note(id: u32) -> String {
    "é".repeat(match id {
        200 => 3000,
        175.. => 1000,
        _ => id as usize % 9,
    })
}

fn price(id: u32) -> Option<Decimal> {
    (id % 2 == 1).then(|| Decimal::new(i128::from(id) * -101, 2).unwrap())
}

fn day(id: u32) -> Date {
    Date::from_ymd(1900 + id as i32, 2, 28).unwrap()
}

fn tuple(builder: &mut TupleBuilder, id: u32) -> Result<Vec<u8>> {
    let mut row = builder.start();
    row.set("id", id)?
        .set("ok", id.is_multiple_of(3))?
        .set("price", price(id))?
        .set("day", day(id))?;
    row.set("note", note(id))?.set("sizes", vec![-7_i16; id as usize % 4])?;
    row.set("stock", id.is_multiple_of(5).then(|| BTreeMap::from([("nut", id)])))?;
    let mut at = row.structure("at")?;
    at.set("x", f64::from(id) / 4.0)?;
    at.finish()?;
    Ok(row.finish()?.to_vec())
}

#[test]
fn the_file_of_version_1_reads_in_full() -> Result<()> {
    let file = TupleFile::open(golden("files/v1.tv"))?;
    assert_eq!(
        (file.desc(), file.row_count()?, file.verify().count()),
        (&golden_desc(), ROWS.into(), 0)
    );
    assert!(file.data_page_count() > 128);
    for id in 0..ROWS {
        let row = file.get(id.into())?;
        assert_eq!((row.try_get("id")?, row.try_get("ok")?), (id, id % 3 == 0));
        assert_eq!(
            (row.try_get("price")?, row.try_get("day")?, row.try_get("note")?),
            (price(id), day(id), &*note(id))
        );
        assert_eq!(
            format!("{:?}", row.value("sizes")?),
            format!("{:?}", vec![-7; id as usize % 4])
        );
        let stock = row.try_get::<Option<MapView<'_, &str, i64>>>("stock")?;
        assert_eq!(
            stock.and_then(|stock| stock.get("nut").unwrap()),
            (id % 5 == 0).then_some(id.into())
        );
        let at = row.try_get::<StructView<'_>>("at")?;
        assert_eq!((at.try_get("x")?, at.is_null("label")?), (f64::from(id) / 4.0, true));
    }
    Ok(())
}

#[test]
fn the_tests_write_version_1_as_its_release_did() {
    let mut builder = TupleBuilder::new(&golden_desc());
    let tuples: Vec<_> = (0..ROWS).map(|id| tuple(&mut builder, id).unwrap()).collect();
    assert!(
        earlier::write(&golden_desc(), PAGE, &tuples) == fs::read(golden("files/v1.tv")).unwrap()
    );
}

const KEYED_ROWS: i64 = 500;

fn instant(id: i64) -> TimestampTzNs {
    TimestampTzNs::from_nanos(id * 1_000_000_007 - 1)
}

fn team(id: i64) -> Option<String> {
    (id >= 100).then(|| format!("t{}", id / 100))
}

#[test]
fn the_file_of_version_2_reads_in_full_and_is_what_the_tests_write() -> Result<()> {
    let file = TupleFile::open(golden("files/v2.tv"))?;
    let mut builder = TupleBuilder::new(&crate::desc("id:i64, team:text?, at:timestamptz_ns"));
    let mut tuples = Vec::new();
    for id in 0..KEYED_ROWS {
        let row = file.find((team(id), id / 2))?.nth(id as usize % 2).unwrap()?;
        assert_eq!(row.try_get::<TimestampTzNs>("at")?, instant(id));
        let mut row = builder.set("id", id / 2)?.set("team", team(id))?.set("at", instant(id))?;
        tuples.push(row.finish()?.to_vec());
    }
    assert_eq!((file.key_range(("t2",)..("t4",))?, file.verify().count()), (200..400, 0));
    assert!(
        file.bytes()[..] == earlier::write_with_key(file.desc(), PAGE, &["team", "id"], &tuples)
    );
    Ok(())
}

const DENSE_ROWS: u32 = 600;

/// In key order. The NaNs and the zeros have several forms each.
fn weight(id: u32) -> Option<f64> {
    let first = [-f64::NAN, -1.5, -0.0, 0.0];
    match id {
        0 => None,
        1..5 => Some(first[id as usize - 1]),
        598.. => Some(f64::from_bits(0x7ff8_0000_0000_0000 + u64::from(id))),
        _ => Some(f64::from(id / 2)),
    }
}

/// One has a page to itself, whose offsets take three bytes.
fn body(id: u32) -> String {
    "é".repeat(if id == 300 { 33_000 } else { id as usize % 9 })
}

#[test]
fn the_file_of_version_3_reads_in_full_and_is_still_what_the_writer_gives() -> Result<()> {
    let desc = crate::desc("id:u32, weight:f64?, body:text");
    let mut writer = WriteOptions::new().key(["weight"]).stream(Vec::new(), &desc)?;
    let mut builder = TupleBuilder::new(&desc);
    for id in 0..DENSE_ROWS {
        let mut row = builder.set("id", id)?.set("weight", weight(id))?.set("body", body(id))?;
        writer.push_bytes(row.finish()?)?;
    }
    let written = writer.into_inner()?;
    let file = TupleFile::open(golden("files/v3.tv"))?;
    assert!(file.bytes()[..] == written && file.verify().count() == 0);
    for id in 0..DENSE_ROWS {
        let row = file.get(id.into())?;
        let bits = row.try_get::<Option<f64>>("weight")?.map(f64::to_bits);
        assert_eq!((row.try_get("id")?, bits), (id, weight(id).map(f64::to_bits)));
        assert_eq!(row.try_get::<&str>("body")?, body(id));
    }
    let ids = |key| file.find((key,))?.map(|row| row?.try_get("id")).collect::<Result<Vec<u32>>>();
    assert_eq!((ids(None)?, ids(Some(0.0))?), (vec![0], vec![3, 4]));
    assert_eq!((ids(Some(f64::NAN))?, ids(Some(150.0))?), (vec![1, 598, 599], vec![300, 301]));
    assert_eq!(file.key_range((10.0,)..(20.0,))?, 20..40);
    Ok(())
}
