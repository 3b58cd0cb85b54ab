//! Page files: writing, reading, damage and migration.
#![cfg(feature = "std")]

#[path = "../common/commits/mod.rs"]
mod commits;
#[path = "../common/files/mod.rs"]
mod files;
#[path = "../common/model/mod.rs"]
mod model;

mod bare;
mod bytes;
#[cfg(feature = "json")]
mod changes;
#[cfg(feature = "json")]
mod columns;
mod damage;
mod earlier;
mod floats;
mod folders;
mod golden;
mod keys;
mod migrate;
mod one_table;
mod read;
mod reader;
mod released;
mod rights;
mod salvage;
#[cfg(feature = "json")]
mod tables;
#[cfg(feature = "json")]
mod versions;
mod write;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use tupleview::file::{TupleFile, WriteOptions};
use tupleview::{Result, TupleBuilder, TupleDesc, TupleView};

use crate::files::contents::Contents;
use crate::files::dense;
use crate::files::forge::Forger;
use crate::model::generate::Dice;

const PAGE: usize = 4096;

fn desc(schema: &str) -> TupleDesc {
    TupleDesc::new(&schema.parse().unwrap()).unwrap()
}

fn notes_desc() -> TupleDesc {
    desc("id:u64, note:text")
}

/// A tuple of [`notes_desc`] for each length of note. Ids count from `first_id`.
fn notes(first_id: u64, lengths: impl IntoIterator<Item = usize>) -> Vec<Vec<u8>> {
    let mut builder = TupleBuilder::new(&notes_desc());
    let tuple = |(id, len): (u64, usize)| {
        builder
            .set("id", id)
            .unwrap()
            .set("note", "n".repeat(len))
            .unwrap()
            .finish()
            .unwrap()
            .to_vec()
    };
    (first_id..).zip(lengths).map(tuple).collect()
}

fn write(desc: &TupleDesc, page_size: usize, tuples: &[Vec<u8>]) -> Vec<u8> {
    let mut writer = WriteOptions::new().page_size(page_size).stream(Vec::new(), desc).unwrap();
    for (row, tuple) in (0..).zip(tuples) {
        assert_eq!(writer.push_bytes(tuple).unwrap(), row);
    }
    writer.into_inner().unwrap()
}

/// As [`write`], with the notes as the key.
fn write_keyed(tuples: &[Vec<u8>]) -> Vec<u8> {
    let mut writer = WriteOptions::new().key(["note"]).stream(Vec::new(), &notes_desc()).unwrap();
    tuples.iter().for_each(|tuple| _ = writer.push_bytes(tuple).unwrap());
    writer.into_inner().unwrap()
}

/// Six rows in two pages. The last is not UTF-8, and every checksum is right.
fn with_a_bad_note() -> Vec<u8> {
    let (desc, mut rows) = (notes_desc(), notes(0, [1400; 6]));
    rows[5][100] = 0xff;
    dense::described(
        Contents { desc: &desc, page_size: PAGE, key: &[], rows: &rows },
        dense::MOST_ROWS,
        Forger::default(),
    )
}

/// Where each page of a sound file of version 3 lies, by its number.
fn pages(file: &[u8]) -> Vec<Range<usize>> {
    let mut pages = dense::pages_of(file);
    pages[..=TupleFile::from_bytes(file.to_vec()).unwrap().data_page_count() as usize]
        .rotate_left(1);
    pages
}

fn bytes_of<'a>(rows: impl Iterator<Item = Result<TupleView<'a>>>) -> Vec<&'a [u8]> {
    rows.map(|row| row.unwrap().as_bytes()).collect()
}

fn golden(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("golden").join(path)
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
