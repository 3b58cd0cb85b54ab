//! A slow, plain reader of every kind of file, written from the specifications.
//!
//! It says what the library must refuse. It does not look inside a row or at the index's entries.

pub mod dense;
pub mod slotted;

use crc_fast::CrcAlgorithm::Crc64Xz;

use super::contents::Post;

/// What a file that opens holds.
#[derive(Debug)]
pub struct Reading<'a> {
    /// Each row, or `None` if a page on the way to it breaks a rule.
    pub rows: Vec<Option<&'a [u8]>>,
    /// Whether every page keeps every rule.
    pub is_sound: bool,
}

/// Reads a `.tv` file whose schema has so many fields. `None` means that it must not open.
pub fn read(file: &[u8], fields: u64) -> Option<Reading<'_>> {
    dense::read(file, fields).or_else(|| slotted::read(file, fields))
}

fn require(rule_holds: bool) -> Option<()> {
    rule_holds.then_some(())
}

/// The little-endian number of `size` bytes at `at`.
fn le(bytes: &[u8], at: usize, size: usize) -> Option<u64> {
    let mut word = [0; 8];
    word[..size].copy_from_slice(bytes.get(at..at + size)?);
    Some(u64::from_le_bytes(word))
}

fn slice(bytes: &[u8], start: u64, len: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(len).ok()?)
}

fn is_page_size(size: u64) -> bool {
    (1..=64 << 20).contains(&size) && size.is_multiple_of(4096)
}

/// Posts whose rows and positions both ascend.
fn posts(bytes: &[u8]) -> Option<Vec<Post>> {
    require(!bytes.is_empty() && bytes.len().is_multiple_of(20))?;
    let post = |bytes| Some((le(bytes, 0, 8)?, le(bytes, 8, 8)?, le(bytes, 16, 4)? as u32));
    let posts: Vec<Post> = bytes.chunks(20).map(post).collect::<Option<_>>()?;
    posts.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1).then_some(posts)
}

fn has_fingerprint(descriptor: &[u8], fingerprint: u64) -> Option<()> {
    require(crc_fast::checksum(Crc64Xz, descriptor) == fingerprint)
}

/// The count in a root's record of a section, and the section's own data if it is the index.
fn section(record: &[u8]) -> Option<(u64, Option<&[u8]>)> {
    let (count, is_index) = (le(record, 8, 8)?, record.starts_with(b"KEYS"));
    require(is_index || le(record, 4, 4)? == 0)?;
    Some((count, is_index.then(|| &record[16..])))
}

/// The positions of a key's fields must be those of different fields.
fn is_key(positions: &[u8], count: u64) -> Option<()> {
    let mut fields: Vec<u64> = positions.chunks(4).map(|it| le(it, 0, 4)).collect::<Option<_>>()?;
    fields.sort_unstable();
    require(*fields.last()? < count && fields.is_sorted_by(|a, b| a < b))
}
