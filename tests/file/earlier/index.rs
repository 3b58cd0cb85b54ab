//! The index of version 2, damaged and forged.

use tupleview::file::TupleFile;
use tupleview::page::{PageBuilder, RawPage};
use tupleview::{ErrorKind, Result};

use super::{reseal, write_keyed};
use crate::keys::ids;
use crate::{PAGE, notes};

#[test]
fn every_flipped_bit_is_found_and_no_answer_is_wrong() {
    let mut bytes = write_keyed(&notes(0, [1, 2, 1]));
    assert_eq!(bytes.len(), 5 * PAGE);
    for at in 0..bytes.len() {
        bytes[at] ^= 1 << (at % 8);
        if let Ok(file) = TupleFile::from_bytes(bytes.clone()) {
            assert!(file.verify().next().is_some(), "byte {at}");
            assert!(ids(&file, 1).ok().is_none_or(|ids| ids == [0, 2]), "byte {at}");
        }
        bytes[at] ^= 1 << (at % 8);
    }
}

#[test]
fn the_index_of_another_file_is_an_error_and_a_forged_one_fails_verification() -> Result<()> {
    let (good, other) = (write_keyed(&notes(0, [2, 1])), write_keyed(&notes(0, [3, 4])));
    let mut bytes = good.clone();
    bytes[3 * PAGE..4 * PAGE].copy_from_slice(&other[3 * PAGE..4 * PAGE]);
    let file = TupleFile::from_bytes(bytes)?;
    assert_eq!((ids(&file, 1).unwrap_err().page(), file.verify().count()), (Some(3), 1));

    let order_at = RawPage::new(&good[4 * PAGE..])?.slot(2)?.offset() as usize + 32;
    let forgeries = [
        (3, 128, 1, "does not list"),
        (3, 135, 0xff, "out of order"),
        (4, order_at, 1, "key order"),
    ];
    for (page, at, bits, message) in forgeries {
        let mut bytes = good.clone();
        let byte = &mut bytes[page * PAGE + at];
        *byte = if bits == 1 { *byte ^ 1 } else { bits };
        rebuild(&mut bytes, page, &[]);
        let faults: Vec<_> = TupleFile::from_bytes(bytes)?.verify().collect();
        assert!(faults.len() == 1 && faults[0].to_string().contains(message), "{faults:?}");
    }
    Ok(())
}

/// Renews all the checksums of a page, and adds a record unless it is empty.
fn rebuild(file: &mut [u8], number: usize, more: &[u8]) {
    reseal(file, number);
    let mut page = PageBuilder::resume(&mut file[number * PAGE..][..PAGE]).unwrap();
    for (id, record) in (0..).zip(page.view().records().map(|it| it.1.to_vec()).collect::<Vec<_>>())
    {
        page.replace(0, id, &record).unwrap();
    }
    if !more.is_empty() {
        page.push(0, 9, more).unwrap();
    }
    page.finish();
}

#[test]
fn an_unknown_section_is_ignored_unless_it_is_required() -> Result<()> {
    let with_section = |is_required: u8| {
        let mut bytes = write_keyed(&notes(0, [1]));
        rebuild(&mut bytes, 4, &[&b"NEXT"[..], &[is_required, 0, 0, 0], &[0; 8], b"body"].concat());
        TupleFile::from_bytes(bytes)
    };
    let file = with_section(0)?;
    assert_eq!((ids(&file, 1)?, file.verify().count()), (vec![0], 0));
    assert!(matches!(
        with_section(1).unwrap_err().kind(),
        ErrorKind::UnknownSection { tag: [b'N', ..], .. }
    ));
    Ok(())
}

/// The file with one record of a page changed, under checksums that are right.
fn with_record(
    good: &[u8],
    page: usize,
    id: u64,
    change: impl FnOnce(&mut Vec<u8>),
) -> Result<TupleFile> {
    let mut bytes = good.to_vec();
    let mut page = PageBuilder::resume(&mut bytes[page * PAGE..][..PAGE])?;
    let mut record = page.view().find(0, id).unwrap().to_vec();
    change(&mut record);
    page.replace(0, id, &record)?;
    page.finish();
    TupleFile::from_bytes(bytes)
}

#[test]
fn a_forged_index_is_refused_where_it_is_used() -> Result<()> {
    let good = write_keyed(&notes(0, [1, 1, 1]));
    // Too few places for the rows, too many for the pages, no field, and no such field.
    let changes: [fn(&mut Vec<u8>); 4] =
        [|it| it[16] = 2, |it| it[17] = 9, |it| it.truncate(36), |it| it[36] = 2];
    for change in changes {
        assert!(
            with_record(&good, 4, 2, change)
                .unwrap_err()
                .to_string()
                .ends_with("the key is malformed")
        );
    }
    let refusal = |file| ids(&file, 1).unwrap_err().to_string();
    assert!(
        refusal(with_record(&good, 3, 0, |places| places.truncate(16))?)
            .ends_with("of the right size")
    );
    assert!(
        refusal(with_record(&good, 3, 0, |places| places[16] |= 3)?)
            .ends_with("a row that the file lacks")
    );
    Ok(())
}

#[test]
fn an_index_of_several_pages_is_held_to_the_rows() -> Result<()> {
    let good = write_keyed(&notes(0, 0..500));
    let file = with_record(&good, good.len() / PAGE - 2, 0, |places| {
        places.last_chunk_mut::<8>().unwrap().fill(0xff)
    })?;
    assert!(file.verify().any(|fault| fault.to_string().contains("does not list")));
    Ok(())
}
