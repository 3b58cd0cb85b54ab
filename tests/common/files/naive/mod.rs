//! A slow, plain reader of every kind of file, written from the specifications.
//!
//! It says what the library must refuse. It does not look inside a row or at the index's entries.

pub mod dense;
mod parts;
pub mod slotted;

use parts::Reading;

/// Reads a `.tv` file whose schema has so many fields. `None` means that it must not open.
pub fn read(file: &[u8], fields: u64) -> Option<Reading<'_>> {
    dense::read(file, fields).or_else(|| slotted::read(file, fields))
}
