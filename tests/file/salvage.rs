//! What can be saved from a file that is cut or damaged.

use std::fs;
use std::ops::Range;

use tupleview::file::{Losses, Salvage, TupleFile};
use tupleview::{ErrorKind, Result};

use crate::{PAGE, desc, notes, notes_desc, write, write_keyed};

/// The ids that are saved, and whether the schema was.
fn salvage(bytes: &[u8]) -> Result<(Vec<u64>, Losses, bool)> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("damaged.tv");
    fs::write(&path, bytes).unwrap();
    let damaged = Salvage::open(&path)?;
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

/// Two rows in a page, one in an oversized one, then two again.
const LENGTHS: [usize; 5] = [1500, 1500, 9000, 1500, 1500];

#[test]
fn a_cut_at_any_page_keeps_the_rows_before_it() -> Result<()> {
    let tuples = notes(0, LENGTHS);
    for (good, head) in [(write(&notes_desc(), PAGE, &tuples), 0), (write_keyed(&tuples), 1)] {
        for pages in 1..good.len() / PAGE {
            let (ids, losses, has_schema) = salvage(&good[..pages * PAGE + 100])?;
            let (rows, is_whole) = ([0, 2, 2, 2, 3, 5, 5, 5][pages - head], pages > head + 5);
            assert_eq!((ids, losses.rows), (Vec::from_iter(0..rows), vec![]));
            assert_eq!(
                (losses.from_row, has_schema),
                ((!is_whole).then_some(rows), is_whole || head == 1)
            );
        }
    }
    assert!(salvage(&[0; PAGE]).is_err());
    Ok(())
}

#[test]
fn a_bad_page_loses_its_own_rows_and_no_others() -> Result<()> {
    let good = write_keyed(&notes(0, LENGTHS));
    let lost_by_page = [0..0, 0..2, 2..3, 2..3, 2..3, 3..5, 0..0, 0..0, 0..0];
    for (page, lost) in lost_by_page.into_iter().enumerate() {
        let mut bytes = good.clone();
        bytes[page * PAGE + 5] ^= 1;
        let (ids, losses, has_schema) = salvage(&bytes)?;
        assert_eq!(ids, Vec::from_iter((0..5).filter(|row| !lost.contains(row))), "page {page}");
        assert_eq!(losses.rows, Vec::from_iter(Some(lost).filter(|lost| !Range::is_empty(lost))));
        assert!(losses.from_row.is_none() && has_schema);
    }
    Ok(())
}

#[test]
fn a_stale_page_is_not_taken_and_a_bad_directory_hides_nothing() -> Result<()> {
    let [mut bytes, other] =
        [0, 1000].map(|first| write(&notes_desc(), 2 * PAGE, &notes(first, [5000; 300])));
    bytes[2 * PAGE..4 * PAGE].copy_from_slice(&other[2 * PAGE..4 * PAGE]);
    let last_leaf = bytes.len() - 4 * PAGE;
    bytes[last_leaf + 200] ^= 1;
    let (ids, losses, _) = salvage(&bytes)?;
    assert_eq!((ids.len(), losses.rows.first(), losses.rows.len()), (299, Some(&(1..2)), 1));
    Ok(())
}
