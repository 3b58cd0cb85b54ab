//! What can be saved from a file of version 3 that is cut or damaged.

use std::fs;
use std::ops::Range;

use tupleview::file::{Losses, Salvage, TupleFile};
use tupleview::{ErrorKind, Result};

use crate::files::dense;
use crate::{PAGE, desc, earlier, notes, notes_desc, pages, with_a_bad_note, write, write_keyed};

pub fn open(bytes: &[u8]) -> Result<Salvage> {
    let path = tempfile::NamedTempFile::new().unwrap();
    fs::write(&path, bytes).unwrap();
    Salvage::open(&path)
}

/// The ids that are saved, and whether the schema was.
pub fn salvage(bytes: &[u8]) -> Result<(Vec<u64>, Losses, bool)> {
    let damaged = open(bytes)?;
    assert!(matches!(
        damaged.desc_for(desc("id:u64").schema()).unwrap_err().kind(),
        ErrorKind::SchemaMismatch(_)
    ));
    let mut writer =
        damaged.write_options().stream(Vec::new(), &damaged.desc_for(notes_desc().schema())?)?;
    let losses = damaged.copy_to(&mut writer)?;
    let file = TupleFile::from_bytes(writer.into_inner()?)?;
    Ok((
        file.scan().map(|row| row?.try_get("id")).collect::<Result<_>>()?,
        losses,
        damaged.stored_desc().is_some(),
    ))
}

/// The page size of the file that a salvage writes.
pub fn page_size_of(bytes: &[u8]) -> Result<usize> {
    let writer = open(bytes)?.write_options().stream(Vec::new(), &notes_desc())?;
    Ok(TupleFile::from_bytes(writer.into_inner()?)?.page_size())
}

/// Two rows in a page, one in a page of its own, then two again.
const LENGTHS: [usize; 5] = [2100, 2100, 9000, 2100, 2100];
const ROWS_BY_PAGE: [Range<u64>; 3] = [0..2, 2..3, 3..5];

fn all_but(lost: &Range<u64>) -> Vec<u64> {
    (0..5).filter(|row| !lost.contains(row)).collect()
}

#[test]
fn a_cut_at_any_page_keeps_the_schema_and_the_rows_before_it() -> Result<()> {
    let good = write_keyed(&notes(0, LENGTHS));
    let pages = dense::pages_of(&good);
    for (page, rows) in pages[1..].iter().zip([0, 2, 3, 5, 5, 5, 5, 5]) {
        for end in [page.start, page.start + 1, page.end - 1] {
            let (ids, losses, has_schema) = salvage(&good[..end])?;
            assert_eq!((ids, losses.rows, has_schema), (Vec::from_iter(0..rows), vec![], true));
            assert_eq!(losses.from_row, (end < pages[4].end).then_some(rows));
        }
    }
    assert!(salvage(&good[..pages[0].end - 1]).is_err());
    Ok(())
}

#[test]
fn a_byte_that_is_changed_inserted_or_missing_loses_only_the_rows_of_its_page() -> Result<()> {
    let good = write_keyed(&notes(0, LENGTHS));
    let accidents: [fn(&mut Vec<u8>, usize); 4] = [
        |bytes, at| bytes[at] ^= 1,
        |bytes, at| bytes.insert(at, b'T'),
        |bytes, at| drop(bytes.splice(at..at, [0; 5000])),
        |bytes, at| _ = bytes.remove(at),
    ];
    for (number, page) in pages(&good).into_iter().enumerate() {
        let lost = ROWS_BY_PAGE.get(number).unwrap_or(&(0..0));
        for (accident, at) in accidents.into_iter().flat_map(|it| [(it, 9), (it, 40)]) {
            let mut bytes = good.clone();
            accident(&mut bytes, page.start + at);
            let (ids, losses, has_schema) = salvage(&bytes)?;
            assert_eq!(ids, all_but(lost), "page {number}, byte {at}");
            assert!(losses.rows.iter().eq(Some(lost).filter(|lost| !lost.is_empty())));
            assert!(losses.from_row.is_none() && losses.stray_pages == 0 && has_schema);
        }
    }
    Ok(())
}

#[test]
fn bytes_between_pages_lose_nothing_in_any_version() -> Result<()> {
    let tuples = notes(0, LENGTHS);
    let (current, second) = (write_keyed(&tuples), earlier::write_keyed(&tuples));
    for (good, between) in [(&current, pages(&current)[1].start), (&second, 2 * PAGE)] {
        for at in [0, between, good.len()] {
            let bytes = [&good[..at], b"\r\nTVP3 EGAP", &good[at..]].concat();
            let (ids, losses, _) = salvage(&bytes)?;
            assert!(ids == [0, 1, 2, 3, 4] && losses.is_empty(), "{at}: {losses:?}");
        }
    }
    Ok(())
}

#[test]
fn whole_pages_that_are_left_behind_are_counted() -> Result<()> {
    for write in [write, earlier::write] {
        let [first, second] = [0, 10].map(|id| write(&notes_desc(), PAGE, &notes(id, [5000; 3])));
        let foreign = write(&desc("id:u64, other:text"), PAGE, &notes(0, [5000; 2]));
        for (other, stray_pages) in [(&second, 3), (&first, 3), (&foreign, 2)] {
            let (ids, losses, _) = salvage(&[&first[..], other].concat())?;
            assert_eq!(
                (ids, losses.stray_pages, losses.is_empty()),
                (vec![0, 1, 2], stray_pages, false)
            );
        }
    }
    Ok(())
}

#[test]
fn pages_that_changed_places_are_put_back_in_order() -> Result<()> {
    let good = write_keyed(&notes(0, LENGTHS));
    let mut pages = dense::pages_of(&good);
    pages.swap(1, 3);
    let (ids, losses, _) =
        salvage(&Vec::from_iter(pages.into_iter().map(|page| &good[page])).concat())?;
    assert!(ids == [0, 1, 2, 3, 4] && losses.is_empty(), "{losses:?}");
    Ok(())
}

#[test]
fn a_stale_page_is_not_taken_and_a_bad_directory_hides_nothing() -> Result<()> {
    let [mut bytes, other] =
        [0, 1000].map(|id| write(&notes_desc(), PAGE, &notes(id, [5000; 300])));
    let pages = pages(&bytes);
    bytes[pages[1].clone()].copy_from_slice(&other[pages[1].clone()]);
    bytes[pages[pages.len() - 2].start + 50] ^= 1;
    let (ids, losses, _) = salvage(&bytes)?;
    assert_eq!((ids.len(), losses.rows.first(), losses.stray_pages), (299, Some(&(1..2)), 1));
    Ok(())
}

#[test]
fn an_invalid_row_is_lost_alone() -> Result<()> {
    let (ids, losses, _) = salvage(&with_a_bad_note())?;
    assert_eq!((ids, losses.rows.first()), (vec![0, 1, 2, 3, 4], Some(&(5..6))));
    Ok(())
}

#[test]
fn the_page_size_and_the_key_are_kept() -> Result<()> {
    let bytes = write(&notes_desc(), 3 * PAGE, &notes(0, [1]));
    assert_eq!(page_size_of(&bytes[..bytes.len() - 1])?, 3 * PAGE);
    let good = write_keyed(&notes(0, LENGTHS));
    let damaged = open(&[b"shifted", &good[..]].concat())?;
    let mut writer = damaged.write_options().stream(Vec::new(), &notes_desc())?;
    assert!(damaged.copy_to(&mut writer)?.is_empty() && writer.into_inner()? == good);
    Ok(())
}

#[test]
fn a_later_version_is_an_error() {
    let mut bytes = write(&notes_desc(), PAGE, &notes(0, [1]));
    let root = pages(&bytes).pop().unwrap();
    bytes[root.start + 38] = 4;
    dense::reseal(&mut bytes[root]);
    assert!(matches!(open(&bytes).unwrap_err().kind(), ErrorKind::UnsupportedFormatVersion { .. }));
}

#[test]
fn a_root_that_claims_any_size_is_not_believed() -> Result<()> {
    let good = write(&notes_desc(), PAGE, &notes(0, [1]));
    let root = pages(&good).pop().unwrap();
    // The end of the data, and the length of the descriptor.
    for (at, claim) in [(62, u64::MAX - 60), (62, u64::MAX / 2 - 1000), (70, u32::MAX.into())] {
        let mut bytes = good.clone();
        bytes[root.start + at..][..8].copy_from_slice(&claim.to_le_bytes());
        dense::reseal(&mut bytes[root.clone()]);
        assert_eq!(salvage(&bytes)?.0, [0]);
    }
    Ok(())
}
