//! Editing a full page, against the time of its checksum.

use tupleview::page::{Frame, PageBuilder, PageView, RawPage};
use tupleview::{Column, TupleDesc, TupleView};

use super::Settings;
use crate::Outcome;
use crate::race::{Contender, Race, Role, Timing};
use crate::shared::codec::{Codec, Rows};
use crate::shared::handles::NarrowTuple;
use crate::shared::workload::*;

const EDITS: usize = 1024;

#[inline(never)]
fn set_integers(page: &mut [u8], desc: &TupleDesc, id: Column<i64>, order: &[u32]) -> u64 {
    let mut frame = Frame::new(&mut *page).unwrap();
    for &record in order {
        let mut page = frame.resume();
        page.edit(0, record.into(), desc).unwrap().set(id, i64::from(record)).unwrap();
        page.finish();
    }
    let last = PageView::new(page).unwrap().find(0, order[EDITS - 1].into()).unwrap();
    TupleView::new(desc, last).unwrap().get(id) as u64
}

#[inline(never)]
fn churn(page: &mut [u8], rows: &Rows, order: &[u32]) -> u64 {
    let mut frame = Frame::new(&mut *page).unwrap();
    for &record in order {
        let mut page = frame.resume();
        page.remove(0, record.into()).unwrap();
        page.push(0, record.into(), rows[record as usize]).unwrap();
        page.finish();
    }
    let page = PageView::new(page).unwrap();
    page.position(0, order[EDITS - 1].into()).unwrap() as u64
}

/// With `resizes`, a record is removed and pushed again. Without, one of its integers is set.
pub fn edit(settings: &Settings, resizes: bool) -> Outcome<Vec<Timing>> {
    let mut codec = NarrowTuple::new(&Narrow::values(Script::Ascii), TupleDesc::new);
    let (packed, id, mut bytes) = (codec.pack(), codec.desc.column("id")?, vec![0; 4096]);
    let (rows, mut page) = (packed.rows(), PageBuilder::new(&mut bytes, 0)?);
    // A record's padding moves with it, so the page keeps room for that.
    let count = (0..)
        .take_while(|&n| page.fits(rows[n].len() + 8) && page.push(0, n as u64, rows[n]).is_ok())
        .count();
    let copy = page.finish().as_bytes().to_vec();
    let raw = RawPage::new(&copy)?;

    let ours = Contender::new("tupleview", Role::Ours, |order| match resizes {
        true => churn(&mut bytes, &rows, order),
        false => set_integers(&mut bytes, &codec.desc, id, order),
    });
    let checksums = |_: &[u32]| {
        (0..EDITS).map(|_| u64::from(std::hint::black_box(raw).computed_checksum())).sum()
    };
    let checksum = Contender::new("the page's CRC", Role::Rival, checksums)
        .expecting(|_| EDITS as u64 * u64::from(raw.stored_checksum()));
    let race = Race {
        rounds: settings.row_rounds,
        operations: EDITS,
        order: &|rng| (0..EDITS).map(|_| rng.u32(..count as u32)).collect(),
        expected: &|order| order[EDITS - 1].into(),
    };
    race.run(vec![ours, checksum])
}
