//! Versions 1 and 2, which the library reads and the tests write.

mod damage;
mod directory;
mod index;
mod salvage;

use tupleview::TupleDesc;

use crate::files::contents::Contents;
use crate::files::forge::Forger;
use crate::files::slotted;
use crate::{PAGE, notes, notes_desc};

/// The bytes that the last release wrote.
pub fn write_with_key(
    desc: &TupleDesc,
    page_size: usize,
    key: &[&str],
    rows: &[Vec<u8>],
) -> Vec<u8> {
    slotted::described(Contents { desc, page_size, key, rows }, page_size / 32, Forger::default())
}

pub fn write(desc: &TupleDesc, page_size: usize, rows: &[Vec<u8>]) -> Vec<u8> {
    write_with_key(desc, page_size, &[], rows)
}

/// As [`write`], with the notes as the key.
pub fn write_keyed(rows: &[Vec<u8>]) -> Vec<u8> {
    write_with_key(&notes_desc(), PAGE, &["note"], rows)
}

/// Makes the checksum of a page of 4096 bytes right again, after a change to it.
pub fn reseal(file: &mut [u8], number: usize) {
    slotted::reseal(&mut file[number * PAGE..][..PAGE]);
}

/// Six rows in two pages. The last is not UTF-8, and every checksum is right.
fn with_a_bad_note() -> Vec<u8> {
    let mut rows = notes(0, [1200; 6]);
    rows[5][100] = 0xff;
    write(&notes_desc(), PAGE, &rows)
}
