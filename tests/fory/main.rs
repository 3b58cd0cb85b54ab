//! Apache Fory's Standard Row Format: rows, schemas and frames.

mod schema;
mod vectors;

use tupleview::{Error, ErrorKind, Schema};

fn schema(text: &str) -> Schema {
    text.parse().unwrap()
}

/// Bytes from hex, in which spaces are free.
fn unhex(text: &str) -> Vec<u8> {
    hex::decode(text.split_whitespace().collect::<String>()).unwrap()
}

#[track_caller]
fn assert_fault(error: &Error, kind: ErrorKind, field: Option<&str>, offset: u64) {
    assert_eq!((error.kind(), error.field(), error.offset()), (&kind, field, Some(offset)));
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
