//! What the files of all versions share.

use crc_fast::CrcAlgorithm::Crc64Xz;

use crate::files::contents::Post;
use crate::model::rules::{le, require};

/// What a file that opens holds.
#[derive(Debug)]
pub struct Reading<'a> {
    /// Each row, or `None` if a page on the way to it breaks a rule.
    pub rows: Vec<Option<&'a [u8]>>,
    /// Whether every page keeps every rule.
    pub is_sound: bool,
}

pub fn slice(bytes: &[u8], start: u64, len: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(len).ok()?)
}

/// Posts whose rows and positions both ascend.
pub fn posts(bytes: &[u8]) -> Option<Vec<Post>> {
    require(!bytes.is_empty() && bytes.len().is_multiple_of(20))?;
    let post = |bytes| Some((le(bytes, 0, 8)?, le(bytes, 8, 8)?, le(bytes, 16, 4)? as u32));
    let posts: Vec<Post> = bytes.chunks(20).map(post).collect::<Option<_>>()?;
    posts.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1).then_some(posts)
}

pub fn has_fingerprint(descriptor: &[u8], fingerprint: u64) -> Option<()> {
    require(crc_fast::checksum(Crc64Xz, descriptor) == fingerprint)
}

/// The count in a root's record of a section, and the section's own data if it is the index.
pub fn section(record: &[u8]) -> Option<(u64, Option<&[u8]>)> {
    let (count, is_index) = (le(record, 8, 8)?, record.starts_with(b"KEYS"));
    require(is_index || le(record, 4, 4)? == 0)?;
    Some((count, is_index.then(|| &record[16..])))
}

/// The positions of a key's fields must be those of different fields.
pub fn is_key(positions: &[u8], count: u64) -> Option<()> {
    let mut fields: Vec<u64> = positions.chunks(4).map(|it| le(it, 0, 4)).collect::<Option<_>>()?;
    fields.sort_unstable();
    require(*fields.last()? < count && fields.is_sorted_by(|a, b| a < b))
}
