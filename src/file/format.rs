//! What a `.tv` file adds to plain pages, for reader and writer alike. docs/file-format.md draws it.

use core::ops::Range;

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::error::{Error, Result};
use crate::limits::{MAX_PAGE_BYTES, MIN_PAGE_BYTES};
use crate::page::{SLOT_BYTES, max_record_len};
use crate::schema::DataType;

/// The newest version of the `.tv` format. A file that needs nothing of it is written as version 1.
pub const FORMAT_VERSION: u32 = 2;

pub(super) const VERSIONS: &[u32] = &[1, FORMAT_VERSION];

/// Whether version 1 has a type, and all that is nested in it.
pub(super) fn is_in_version_1(data_type: &DataType) -> bool {
    match data_type {
        DataType::TimestampNs | DataType::TimestampTzNs => false,
        DataType::List(item) => is_in_version_1(item.data_type()),
        DataType::Map(key, value) => {
            [key, value].iter().all(|half| is_in_version_1(half.data_type()))
        }
        DataType::Struct(schema) => {
            schema.fields().iter().all(|field| is_in_version_1(field.data_type()))
        }
        _ => true,
    }
}

pub(super) fn check_page_size(size: u64) -> Result<usize> {
    if size > MAX_PAGE_BYTES as u64 {
        return Err(Error::limit("bytes in a page", MAX_PAGE_BYTES));
    }
    if size == 0 || !size.is_multiple_of(MIN_PAGE_BYTES as u64) {
        return Err(Error::invalid_input(format!(
            "the page size {size} is not a positive multiple of {MIN_PAGE_BYTES}"
        )));
    }
    Ok(size as usize)
}

/// The most children that a directory node may have. The root page holds such a node and a [`Root`].
pub(super) fn max_fanout(page_size: usize) -> usize {
    page_size / SLOT_BYTES
}

/// The first record of the last page. The second is the directory's top node, and any others are
/// [sections](Section).
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct Root {
    pub version: U32,
    pub fanout: U32,
    pub data_pages: U64,
    pub descriptor_len: U64,
}

/// Starts a record of the root in version 2. The rest of the record is the section's own.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct Section {
    pub tag: [u8; 4],
    /// Not 0 if a reader that does not know the tag must refuse the file.
    pub is_required: U32,
    /// They follow those of the directory, in the order of the sections.
    pub pages: U64,
}

/// A fence post of the directory: child `i` of a node covers the rows and data pages from post `i`
/// up to post `i + 1`.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct Post {
    row: U64,
    page: U64,
    /// Of the page of the child that starts here.
    pub checksum: U32,
}

impl Post {
    #[inline]
    pub fn new(row: u64, page: u64, checksum: u32) -> Self {
        Self { row: row.into(), page: page.into(), checksum: checksum.into() }
    }

    #[inline(always)]
    pub fn row(&self) -> u64 {
        self.row.get()
    }

    #[inline(always)]
    pub fn page(&self) -> u64 {
        self.page.get()
    }
}

/// The pages that a descriptor of `len` bytes takes, after `data_end`.
pub(super) fn descriptor_pages(data_end: u64, len: u64, page_size: usize) -> Range<u64> {
    data_end..data_end.saturating_add(len.div_ceil(max_record_len(page_size) as u64))
}
