//! Pages stay whole, and neither they nor files take bytes for what they are not.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tupleview::file::{TupleFile, WriteOptions};
use tupleview::page::{Frame, PageBuilder, PageView, RawPage};
use tupleview::{ErrorKind, Result, TupleBuilder, TupleDesc, TupleView, TupleViewMut};

use crate::{PAGE, desc};

const STOCK: &str = "id:i64, stock:i64";

fn bare_and_stamped(desc: &TupleDesc) -> Result<[Vec<u8>; 2]> {
    let (mut builder, mut bare, mut stamped) = (TupleBuilder::new(desc), Vec::new(), Vec::new());
    builder.set("id", 7)?.set("stock", 9)?.finish_into(&mut bare)?;
    builder.set("id", 7)?.set("stock", 9)?.finish_stamped(&mut stamped)?;
    Ok([bare, stamped])
}

#[test]
fn a_page_is_whole_however_its_builder_goes() -> Result<()> {
    let desc = desc(STOCK);
    let [tuple, _] = bare_and_stamped(&desc)?;
    let endings: [fn(PageBuilder<'_>) -> Result<()>; 4] = [
        |page| page.finish().record(0).map(drop),
        |_| Ok(()),
        |mut page| page.remove(0, 99),
        |_| panic!("while a page is open"),
    ];
    for end in endings {
        let mut frame = [0xAA; PAGE];
        PageBuilder::new(&mut frame, 0)?.push(0, 1, b"kept")?;
        let mut page = PageBuilder::resume(&mut frame)?;
        page.set_lsn(5).push(0, 2, &tuple)?;
        page.edit(0, 2, &desc)?.set("stock", 8)?;
        _ = catch_unwind(AssertUnwindSafe(|| end(page)));

        let page = PageView::new(&frame)?;
        assert_eq!((page.find(0, 1), page.faults().len()), (Some(&b"kept"[..]), 0));
        assert_eq!(TupleView::new(&desc, page.record(1)?)?.try_get::<i64>("stock")?, 8);
    }
    Ok(())
}

#[test]
fn a_frame_is_edited_as_a_page_that_is_checked_each_time() -> Result<()> {
    let (mut bytes, mut dice) = (vec![0; PAGE], fastrand::Rng::with_seed(1));
    PageBuilder::new(&mut bytes, 0)?.finish();
    let mut frame = Frame::new(bytes.clone())?;
    for step in 0..3000 {
        let (id, record, action) =
            (dice.u64(..20), vec![step as u8; dice.usize(..40) * dice.usize(..9)], dice.u8(..3));
        let change = |mut page: PageBuilder<'_>| match action {
            0 => page.push(0, id, &record).is_ok(),
            1 => page.replace(0, id, &record).is_ok(),
            _ => page.remove(0, id).is_ok(),
        };
        assert_eq!(change(frame.resume()), change(PageBuilder::resume(&mut bytes)?));
        assert_eq!(frame.view().as_bytes(), bytes);
        if step % 100 == 0 {
            frame = Frame::new(frame.into_inner())?;
        }
    }
    bytes[200] ^= 1;
    assert!(Frame::new(bytes).is_err());
    Ok(())
}

#[test]
fn a_frame_sees_records_that_overlap_and_clears_the_free_space() -> Result<()> {
    let mut bytes = vec![0; PAGE];
    let mut page = PageBuilder::new(&mut bytes, 0)?;
    (0..3).try_for_each(|id| page.push(0, id, &[7; 16]).map(drop))?;
    let second = page.finish().slot(1)?.offset().to_le_bytes();
    let first_slot = PAGE - 12 - 32;
    bytes[first_slot..first_slot + 4].copy_from_slice(&second);
    bytes[1000] = 9;
    let checksum = RawPage::new(&bytes)?.computed_checksum();
    bytes[PAGE - 4..].copy_from_slice(&checksum.to_le_bytes());

    let mut frame = Frame::new(&mut bytes[..])?;
    assert!(matches!(frame.resume().remove(0, 0).unwrap_err().kind(), ErrorKind::Corrupt(_)));
    assert_eq!(PageView::new(&bytes)?.as_bytes()[1000], 0);
    Ok(())
}

#[test]
fn both_halves_of_a_split_are_whole_without_finish() -> Result<()> {
    let (mut lower, mut upper) = ([0; PAGE], [0; PAGE]);
    {
        let mut page = PageBuilder::new(&mut lower, 0)?;
        (0..10).try_for_each(|id| page.push(0, id, &[1; 100]).map(drop))?;
        page.split_into(&mut PageBuilder::new(&mut upper, 1)?)?;
    }
    assert_eq!((PageView::new(&lower)?.len(), PageView::new(&upper)?.len()), (5, 5));
    Ok(())
}

#[test]
fn edit_takes_only_a_bare_record_under_the_descriptor_that_the_page_names() -> Result<()> {
    for make in [TupleDesc::new, TupleDesc::mududb] {
        let (stored, other) = (make(&STOCK.parse()?)?, make(&"stock:i64, id:i64".parse()?)?);
        let ([bare, mut stamped], mut frame) = (bare_and_stamped(&stored)?, [0; PAGE]);
        let mut page = PageBuilder::new(&mut frame, 0)?;
        page.push(0, 1, &bare)?;
        page.push(0, 2, &stamped)?;
        assert!(page.edit(0, 1, &other).is_ok(), "the page names none yet");
        assert!(page.edit(0, 2, &stored).unwrap_err().to_string().contains("stamped"));
        assert!(TupleViewMut::new(&stored, &mut stamped).is_err());

        page.set_schema_hash(stored.fingerprint());
        assert!(matches!(
            page.edit(0, 1, &other).unwrap_err().kind(),
            ErrorKind::SchemaMismatch(_)
        ));
        page.edit(0, 1, &stored.project(["stock"])?)?.set("stock", 1)?;
        page.edit(0, 1, &make(&STOCK.parse()?)?)?.set("id", 2)?;
    }
    Ok(())
}

#[cfg(feature = "mududb")]
#[test]
fn a_page_of_mududbs_names_the_descriptor_of_its_table() -> Result<()> {
    let folder =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("golden/mududb/all_types/data");
    let database = tupleview::mududb::Database::open(folder)?;
    let table = database.table("all_types")?;
    let (desc, file) = (table.desc().value_desc(), table.partitions()[0].value_file());
    let mut frame = file.page(0)?.as_bytes().to_vec();
    let slot = *PageView::new(&frame)?.slot(0)?;
    let (mut page, (timestamp, id)) =
        (PageBuilder::resume(&mut frame)?, (slot.timestamp(), slot.tuple_id()));
    assert!(page.edit(timestamp, id, table.desc().key_desc()).is_err());
    page.edit(timestamp, id, desc)?.set("total", 5)?;
    assert_eq!(TupleView::new(desc, page.finish().record(0)?)?.try_get::<i64>("total")?, 5);
    Ok(())
}

#[test]
fn a_file_refuses_a_stamped_tuple() -> Result<()> {
    for desc in
        [desc(STOCK), desc("id:i64, stock:i64?, note:text?"), TupleDesc::mududb(&STOCK.parse()?)?]
    {
        let [bare, stamped] = bare_and_stamped(&desc)?;
        let mut writer = WriteOptions::new().stream(Vec::new(), &desc)?;
        assert!(writer.push_bytes(&stamped).unwrap_err().to_string().contains("stamped"));
        if let Ok(shifted) = TupleView::new(&desc, &stamped) {
            assert!(writer.push(shifted).unwrap_err().to_string().contains("stamped"));
        }
        assert_eq!(writer.push_bytes(&bare)?, 0);
    }
    Ok(())
}

#[test]
fn a_tuple_may_start_with_the_number_that_is_its_fingerprint() -> Result<()> {
    let desc = desc("id:u64, stock:i64");
    let mut builder = TupleBuilder::new(&desc);
    let tuple = builder.set("id", desc.fingerprint())?.set("stock", 1)?.finish()?;
    assert_eq!(WriteOptions::new().stream(Vec::new(), &desc)?.push_bytes(tuple)?, 0);
    Ok(())
}

#[test]
fn a_file_stores_no_bytes_that_trail_a_tuple() -> Result<()> {
    for (schema, note) in [(STOCK, None), ("id:i64, stock:i64, a:text?, b:text?", Some("x"))]
        .into_iter()
        .chain([("id:i64, stock:i64, b:text?, a:text", Some(""))])
    {
        let desc = desc(schema);
        let mut builder = TupleBuilder::new(&desc);
        let mut row = builder.set("id", 7)?.set("stock", 9)?;
        if let Some(note) = note {
            row = row.set("a", note)?;
        }
        let tuple = row.finish()?;
        let longer = [tuple, b"a secret"].concat();

        let mut writer = WriteOptions::new().stream(Vec::new(), &desc)?;
        assert_eq!(writer.push_bytes(&longer).unwrap_err().offset(), Some(tuple.len() as u64));
        writer.push(TupleView::new(&desc, &longer)?)?;
        writer.push(TupleView::new(&desc.project(["id"])?, &longer)?)?;
        let file = TupleFile::from_bytes(writer.into_inner()?)?;
        assert_eq!([file.get(0)?.as_bytes(), file.get(1)?.as_bytes()], [tuple; 2]);
    }
    Ok(())
}
