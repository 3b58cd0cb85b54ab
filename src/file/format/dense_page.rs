//! The page of version 3. It ends where its last record ends.
//!
//! ```text
//! 0        32
//! | header | offset 0 | ... | offset n | record 0 | ... | record n - 1 |
//! ```
//!
//! Record `i` lies from offset `i` up to offset `i + 1`.

use core::ops::Range;

use zerocopy::little_endian::{U16, U32, U64};

use super::version::PageKind;
use crate::error::{Error, Result};
use crate::kernel::{Overlay, crc32c, overlay};
use crate::page::compare_checksums;

pub const MAGIC: [u8; 4] = *b"TVP3";
pub const HEADER_BYTES: usize = size_of::<Header>();
/// The checksum covers all that follows the magic number and itself.
const CHECKED_FROM: usize = 8;
/// The longest page whose offsets take two bytes.
pub(super) const MOST_NARROW_BYTES: usize = u16::MAX as usize;
const LABEL_BITS: u32 = 56;

/// The largest record that a page holds, whose own length must fit 32 bits.
pub const MAX_RECORD_BYTES: usize = u32::MAX as usize - HEADER_BYTES - 2 * size_of::<u32>();

overlay! {
    pub struct Header {
        magic: [u8; 4],
        pub checksum: U32,
        len: U32,
        /// The length with every bit flipped, so that a search for pages can trust the length.
        guard: U32,
        /// The label in the lower seven bytes, and the kind's letter in the highest.
        role: U64,
        pub owner: U64,
    }
}

/// What a page says that it is. docs/file-format.md lists the label and the owner of each kind.
#[derive(Clone, Copy, PartialEq)]
pub struct Identity {
    pub kind: PageKind,
    pub label: u64,
    pub owner: u64,
}

impl Header {
    /// The header that `bytes` start with, unless it is plainly damaged.
    #[inline]
    pub fn of(bytes: &[u8]) -> Option<&Self> {
        let (header, _) = Self::overlay_start(bytes)?;
        let is_sound = header.magic == MAGIC && header.len.get() == !header.guard.get();
        (is_sound && header.page_len() >= page_len(0, 0)).then_some(header)
    }

    #[inline]
    pub fn page_len(&self) -> u64 {
        self.len.get().into()
    }

    #[inline]
    pub fn identity(&self) -> Option<Identity> {
        let kind = PageKind::of_letter((self.role.get() >> LABEL_BITS) as u8)?;
        let label = self.role.get() & ((1 << LABEL_BITS) - 1);
        Some(Identity { kind, label, owner: self.owner.get() })
    }
}

/// The bytes in each offset of a page of this length: the fewest that hold the length, but at least two.
#[inline(always)]
fn width(page_len: usize) -> usize {
    2 + usize::from(page_len > MOST_NARROW_BYTES) + usize::from(page_len >> 24 != 0)
}

/// The length of a page with so many records, which have so many bytes in all.
#[inline(always)]
pub const fn page_len(records: u64, bytes: u64) -> u64 {
    let narrow = HEADER_BYTES as u64 + 2 * (records + 1) + bytes;
    if narrow <= MOST_NARROW_BYTES as u64 {
        narrow
    } else if (narrow + records + 1) >> 24 == 0 {
        narrow + records + 1
    } else {
        narrow + 2 * (records + 1)
    }
}

#[inline(always)]
fn offset(page: &[u8], index: usize) -> Option<usize> {
    let width = width(page.len());
    let bytes = page.get(HEADER_BYTES + index * width..)?.get(..width)?;
    Some(bytes.iter().rev().fold(0, |offset, &byte| offset << 8 | usize::from(byte)))
}

/// The number of records that a page claims, as far as it has room for their offsets.
#[inline]
pub fn count(page: &[u8]) -> usize {
    let offsets = offset(page, 0).unwrap_or(0).min(page.len()).saturating_sub(HEADER_BYTES);
    (offsets / width(page.len())).saturating_sub(1)
}

/// Where a page claims that a record lies. In a checked page, each of its records lies within it.
#[inline(always)]
pub fn record(page: &[u8], slot: usize) -> Option<Range<usize>> {
    if page.len() > MOST_NARROW_BYTES {
        return wide_record(page, slot);
    }
    narrow_record(page, slot)
}

/// Like `record`, for a page whose offsets take two bytes. Other bytes may follow the page.
#[inline(always)]
pub(super) fn narrow_record(page: &[u8], slot: usize) -> Option<Range<usize>> {
    let at = HEADER_BYTES + 2 * usize::from(u16::try_from(slot).ok()?);
    let [start, end] = <[U16; 2]>::overlay(page.get(at..at + 4)?)?;
    Some(start.get().into()..end.get().into())
}

#[inline(never)]
fn wide_record(page: &[u8], slot: usize) -> Option<Range<usize>> {
    Some(offset(page, slot)?..offset(page, slot + 1)?)
}

/// The records of a checked page.
pub fn records(page: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    (0..count(page)).filter_map(|slot| page.get(record(page, slot)?))
}

/// Where the offsets lie.
pub fn offsets(page: &[u8]) -> Range<usize> {
    HEADER_BYTES..HEADER_BYTES + (count(page) + 1) * width(page.len())
}

/// Checks everything about a page that does not depend on the rest of the file.
#[inline]
pub fn check(page: &[u8], checksums: bool) -> Result<(&Header, Identity)> {
    let (header, _) =
        Header::overlay_start(page).ok_or_else(|| Error::truncated(HEADER_BYTES, page.len()))?;
    if header.magic != MAGIC {
        return Err(Error::corrupt("not a page: the magic number is wrong").at(0));
    }
    if checksums {
        compare_checksums("the page's", header.checksum.get(), crc32c(&page[CHECKED_FROM..]))?;
    }
    if Header::of(page).is_none_or(|header| header.page_len() != page.len() as u64) {
        return Err(Error::corrupt("the page's length is wrong").at(CHECKED_FROM));
    }
    if !has_sound_offsets(page) {
        let why = "the page's offsets do not ascend from their own end to the end of the page";
        return Err(Error::corrupt(why).at(HEADER_BYTES));
    }
    let identity =
        header.identity().ok_or_else(|| Error::corrupt("the page is of no known kind"))?;
    Ok((header, identity))
}

#[inline]
fn has_sound_offsets(page: &[u8]) -> bool {
    let (count, table) = (count(page), offsets(page));
    if (offset(page, 0), offset(page, count)) != (Some(table.end), Some(page.len())) {
        return false;
    }
    if page.len() > MOST_NARROW_BYTES {
        return (0..=count).map(|index| offset(page, index)).is_sorted();
    }
    // With no branch on the data, this becomes a few vector instructions.
    let (offsets, _) = page[table].as_chunks();
    let pairs = offsets.iter().zip(&offsets[1..]);
    pairs.fold(true, |ascend, (&a, &b)| ascend & (u16::from_le_bytes(a) <= u16::from_le_bytes(b)))
}

/// Appends a page and returns its checksum. The records lie end to end in `parts`, and end at `ends`.
pub fn write(out: &mut Vec<u8>, identity: Identity, ends: &[u32], parts: &[&[u8]]) -> u32 {
    let (start, bytes) = (out.len(), ends.last().copied().unwrap_or(0));
    let len = page_len(ends.len() as u64, bytes.into()) as u32;
    let header = Header {
        magic: MAGIC,
        checksum: U32::ZERO,
        len: len.into(),
        guard: (!len).into(),
        role: (u64::from(identity.kind as u8) << LABEL_BITS | identity.label).into(),
        owner: identity.owner.into(),
    };
    out.extend_from_slice(header.stored_bytes());
    let spare = size_of::<u32>() - width(len as usize);
    for end in [0].iter().chain(ends) {
        out.extend_from_slice(&(len - bytes + end).to_le_bytes());
        out.truncate(out.len() - spare);
    }
    parts.iter().for_each(|part| out.extend_from_slice(part));
    let checksum = crc32c(&out[start + CHECKED_FROM..]);
    out[start + MAGIC.len()..start + CHECKED_FROM].copy_from_slice(&checksum.to_le_bytes());
    checksum
}
