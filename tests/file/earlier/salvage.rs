//! What can be saved from a file that is cut or damaged.

use std::ops::Range;

use tupleview::file::WriteOptions;
use tupleview::{ErrorKind, Result};

use super::{reseal, with_a_bad_note, write, write_keyed};
use crate::salvage::{open, page_size_of, salvage};
use crate::{PAGE, desc, notes, notes_desc};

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

#[test]
fn neighbouring_losses_are_one_and_an_invalid_row_is_lost_alone() -> Result<()> {
    let mut bytes = with_a_bad_note();
    bytes[5] ^= 1;
    let (ids, losses, _) = salvage(&bytes)?;
    assert_eq!((ids, losses.is_empty(), losses.rows), (vec![3, 4], false, vec![0..3, 5..6]));

    let mut bytes = write(&notes_desc(), PAGE, &notes(0, [1200; 10]));
    bytes[PAGE + 3000] = 0xff;
    reseal(&mut bytes, 1);
    bytes[2 * PAGE + 5] ^= 1;
    // With no directory to say that the second page is another.
    let (_, losses, _) = salvage(&bytes[..4 * PAGE])?;
    assert_eq!(
        (losses.rows.first(), losses.rows.len(), losses.from_row),
        (Some(&(5..9)), 1, Some(10))
    );
    Ok(())
}

#[test]
fn with_no_root_the_pages_vote_on_schema_and_page_size() -> Result<()> {
    let good = write(&notes_desc(), 2 * PAGE, &notes(0, [5000; 4]));
    // Whichever of two hashes or sizes is the greater, the odd page is outvoted.
    for (field, page_size) in ["a", "b", "c", "d", "e", "f"].into_iter().zip([2, 4].repeat(3)) {
        let mut bytes = good[..10 * PAGE].to_vec();
        let foreign =
            write(&desc(&format!("id:u64, {field}:text")), page_size * PAGE, &notes(0, [1]));
        bytes[..page_size * PAGE].copy_from_slice(&foreign[..page_size * PAGE]);
        let (ids, losses, _) = salvage(&bytes)?;
        assert_eq!((ids, losses.from_row), (Vec::from_iter(page_size as u64 / 2..4), None));
        assert_eq!(page_size_of(&bytes)?, 2 * PAGE);
    }
    Ok(())
}

#[test]
fn the_end_is_known_only_if_the_descriptor_follows_the_last_whole_page() -> Result<()> {
    let empty = write_keyed(&[]);
    assert!(salvage(&empty[..2 * PAGE])?.1.is_empty());
    let mut bytes = write_keyed(&notes(0, [3000; 2]));
    bytes[2 * PAGE + 5] ^= 1;
    assert_eq!(salvage(&bytes[..4 * PAGE])?.1.from_row, Some(1));
    Ok(())
}

#[test]
fn a_descriptor_of_two_pages_is_put_together() -> Result<()> {
    let desc = desc(&format!("{}:u8", "n".repeat(PAGE)));
    let bytes = write(&desc, PAGE, &[vec![1], vec![2]]);
    assert_eq!(open(&bytes[..3 * PAGE])?.stored_desc(), Some(&desc));
    Ok(())
}

#[test]
fn pages_that_claim_any_length_hide_no_later_page() -> Result<()> {
    let good = write(&notes_desc(), PAGE, &notes(0, [3000; 40]));
    for len in [0, 1, PAGE + 1, 20 * PAGE, 41 * PAGE, usize::MAX / 2 + 1] {
        let mut bytes = good.clone();
        (1..4).for_each(|page| {
            bytes[page * PAGE + 32..][..8].copy_from_slice(&(len as u64).to_le_bytes())
        });
        assert_eq!(salvage(&bytes)?.0.len(), 37);
    }
    Ok(())
}

#[test]
fn a_later_version_a_wrong_writer_and_a_full_disk_are_errors() -> Result<()> {
    let mut bytes = write(&notes_desc(), PAGE, &notes(0, [5 << 20]));
    let damaged = open(&bytes)?;
    let copy = |desc| damaged.copy_to(&mut WriteOptions::new().stream(&mut [][..], &desc)?);
    assert!(matches!(copy(desc("id:u64")).unwrap_err().kind(), ErrorKind::SchemaMismatch(_)));
    assert!(matches!(copy(notes_desc()).unwrap_err().kind(), ErrorKind::Io { .. }));

    let root = bytes.len() / PAGE - 1;
    bytes[root * PAGE + 128] = 4;
    reseal(&mut bytes, root);
    assert!(matches!(open(&bytes).unwrap_err().kind(), ErrorKind::UnsupportedFormatVersion { .. }));
    Ok(())
}
