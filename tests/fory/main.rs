//! Apache Fory's Standard Row Format: rows, schemas and frames.

mod accept;
mod frames;
mod inferred;
mod refuse;
mod schema;
#[path = "../common/vectors.rs"]
mod spelling;
mod vectors;
mod views;
mod writers;

use tupleview::{CollectionDesc, Error, ErrorKind, RowBuilder, RowDesc, RowView, Schema, ToField};

fn schema(text: &str) -> Schema {
    text.parse().unwrap()
}

fn desc(text: &str) -> RowDesc {
    RowDesc::new(&schema(text)).unwrap()
}

fn collection(text: &str) -> CollectionDesc {
    CollectionDesc::new(&text.parse().unwrap()).unwrap()
}

/// A row whose first field is `value`.
fn row_of(desc: &RowDesc, value: impl ToField) -> Vec<u8> {
    RowBuilder::new(desc).set(0, value).unwrap().finish().unwrap().to_vec()
}

/// The fields of a row that is valid at every level.
#[track_caller]
fn shown(desc: &RowDesc, bytes: &[u8]) -> String {
    let row = RowView::new(desc, bytes).unwrap();
    row.verify().unwrap();
    format!("{row:?}")
}

/// Bytes from 8-byte words, of which nearly all of the format is made.
fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The word that points to `len` bytes at `offset`.
fn pointer(offset: u32, len: u32) -> u64 {
    u64::from(offset) << 32 | u64::from(len)
}

/// The word that holds up to 8 bytes, and zeros after them.
fn padded(bytes: impl AsRef<[u8]>) -> u64 {
    let mut word = [0; 8];
    word[..bytes.as_ref().len()].copy_from_slice(bytes.as_ref());
    u64::from_le_bytes(word)
}

/// A row of one field, which points to all of `value`.
fn row_around(value: &[u8]) -> Vec<u8> {
    [&words(&[0, pointer(16, value.len() as u32)]), value].concat()
}

/// Bytes from hex, in which spaces are free.
fn unhex(text: &str) -> Vec<u8> {
    hex::decode(text.split_whitespace().collect::<String>()).unwrap()
}

#[track_caller]
fn assert_fault(error: &Error, kind: ErrorKind, field: Option<&str>, offset: u64) {
    assert_eq!((error.kind(), error.field(), error.offset()), (&kind, field, Some(offset)));
}

#[track_caller]
fn assert_blames(error: Error, kind: ErrorKind, field: &str) {
    assert_eq!((error.kind(), error.field()), (&kind, Some(field)));
}

/// Every proper prefix of `bytes`, then `bytes` with each byte set to each other value.
fn damaged(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let prefixes = (0..bytes.len()).map(|len| bytes[..len].to_vec());
    prefixes.chain((0..bytes.len()).flat_map(move |at| {
        (1..=u8::MAX).map(move |flip| {
            let mut changed = bytes.to_vec();
            changed[at] ^= flip;
            changed
        })
    }))
}
