//! The tree that leads to the pages of versions 1 and 2.

use tupleview::file::TupleFile;

use super::{write, write_keyed};
use crate::files::contents::Contents;
use crate::files::forge::Forger;
use crate::files::slotted;
use crate::{PAGE, bytes_of, notes, notes_desc};

/// The bytes of a note's tuple before the text.
const FIXED: usize = 16;

fn with_fanout(fanout: usize, rows: &[Vec<u8>]) -> Vec<u8> {
    let contents = Contents { desc: &notes_desc(), page_size: PAGE, key: &[], rows };
    slotted::described(contents, fanout, Forger::default())
}

#[test]
fn directories_of_every_shape_find_every_row() {
    let tuples = notes(0, [3000, 1, 2, 5000, 3000].repeat(9));
    for (fanout, rows) in (0..tuples.len()).flat_map(|rows| [(2, rows), (3, rows)]) {
        let file = TupleFile::from_bytes(with_fanout(fanout, &tuples[..rows])).unwrap();
        assert_eq!(file.verify().count(), 0);
        assert_eq!(bytes_of(file.scan()), tuples[..rows]);
        assert_eq!(bytes_of(file.get_many(0..rows as u64)), tuples[..rows]);
        let records = file.pages().flat_map(|page| page.unwrap().records());
        assert!(records.map(|(_, record)| record).eq(&tuples[..rows]));
    }
}

#[test]
fn a_bad_directory_page_at_any_level_is_one_fault_and_hides_only_its_rows() {
    let good = with_fanout(2, &notes(0, [5000; 16]));
    // After 16 pages of double size and the descriptor: nodes over 2 rows, then 4, then 8.
    let rows_below = [[2].repeat(8), [4].repeat(4), [8].repeat(2)].concat();
    for (number, hidden) in (33..).zip(rows_below) {
        let mut bytes = good.clone();
        bytes[number * PAGE + 100] ^= 1;
        let file = TupleFile::from_bytes(bytes).unwrap();
        assert_eq!(Vec::from_iter(file.verify().map(|fault| fault.page())), [Some(number as u64)]);
        assert_eq!(
            (file.scan().flatten().count(), file.scan().count()),
            (16 - hidden, 17 - hidden)
        );
    }
}

#[test]
fn the_head_is_no_data_page() {
    let file = TupleFile::from_bytes(write_keyed(&notes(0, [1]))).unwrap();
    assert!(file.page(0).unwrap_err().to_string().ends_with("holds the descriptor, and no rows"));
}

#[test]
fn the_directory_grows_a_level_at_129_pages() {
    for (data_pages, metadata_pages) in [(128, 2), (129, 4), (256, 4), (257, 5)] {
        let tuples = notes(0, vec![3000; data_pages]);
        let file = TupleFile::from_bytes(write(&notes_desc(), PAGE, &tuples)).unwrap();
        assert_eq!(file.page_count(), (data_pages + metadata_pages) as u64);
        assert_eq!(bytes_of(file.get_many(0..data_pages as u64)), tuples);
    }
}

#[test]
fn an_oversized_row_gets_the_smallest_page_that_holds_it() {
    let tuples =
        notes(0, [1, 3924 - FIXED, 3925 - FIXED, 1, 8020 - FIXED, 8021 - FIXED, 5 << 20, 1]);
    let file = TupleFile::from_bytes(write(&notes_desc(), PAGE, &tuples)).unwrap();
    let sizes: Vec<_> = file.pages().map(|page| page.unwrap().as_bytes().len() / PAGE).collect();
    assert_eq!(sizes, [1, 1, 2, 1, 2, 3, 1281, 1]);
    assert_eq!(bytes_of(file.scan()), tuples);
    assert_eq!((file.locate(2).unwrap(), file.locate(3).unwrap()), ((2, 0), (4, 0)));
    assert_eq!(file.inspect_page(2).unwrap().bytes.len(), 2 * PAGE);
    for error in [file.page(3).unwrap_err(), file.inspect_page(3).unwrap_err()] {
        assert_eq!(error.to_string(), "page 3 is only a part of the oversized page 2");
    }
}
