//! What a `.tv` file adds to plain pages, for reader and writer alike. docs/file-format.md draws it.

use core::ops::Range;

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::error::{Error, Result};
use crate::limits::{MAX_PAGE_BYTES, MIN_PAGE_BYTES};
use crate::page::{SLOT_BYTES, max_record_len};
use crate::{Dialect, Schema, TupleDesc, TupleOptions};

/// The version of the `.tv` format that this release writes, and the only one that it reads.
pub const FORMAT_VERSION: u32 = 1;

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

/// The first record of the last page. The second is the directory's top node.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct Root {
    pub version: U32,
    pub fanout: U32,
    pub data_pages: U64,
    pub descriptor_len: U64,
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

/// Starts a descriptor. The null bit of each nullable field follows, and then the schema's text.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct DescriptorHead {
    dialect: u8,
    padded: u8,
    reserved: U16,
    nullable_count: U32,
}

pub(super) fn encode_descriptor(desc: &TupleDesc) -> Vec<u8> {
    let null_bits: Vec<U32> =
        desc.fields().filter_map(|field| field.null_bit()).map(U32::new).collect();
    let head = DescriptorHead {
        dialect: match desc.dialect() {
            Dialect::Contract => 0,
            Dialect::MuduDb => 1,
        },
        padded: desc.is_padded().into(),
        reserved: U16::ZERO,
        nullable_count: U32::new(null_bits.len() as u32),
    };
    [head.as_bytes(), null_bits.as_bytes(), desc.schema().to_string().as_bytes()].concat()
}

pub(super) fn decode_descriptor(bytes: &[u8]) -> Result<TupleDesc> {
    let malformed = || Error::corrupt("the stored descriptor is malformed");
    let (head, rest) = DescriptorHead::ref_from_prefix(bytes).map_err(|_| malformed())?;
    let dialect = match (head.dialect, head.padded, head.reserved.get()) {
        (0, 0 | 1, 0) => Dialect::Contract,
        (1, 0, 0) => Dialect::MuduDb,
        _ => return Err(malformed()),
    };
    let nullable_count = head.nullable_count.get() as usize;
    let (null_bits, text) =
        <[U32]>::ref_from_prefix_with_elems(rest, nullable_count).map_err(|_| malformed())?;
    let schema: Schema = str::from_utf8(text).map_err(|_| malformed())?.parse()?;
    if schema.fields().iter().filter(|field| field.is_nullable()).count() != nullable_count {
        return Err(malformed());
    }
    let mut null_bits = null_bits.iter().map(|bit| bit.get());
    let by_field = schema
        .fields()
        .iter()
        .map(|field| if field.is_nullable() { null_bits.next() } else { None });
    let options = TupleOptions::new().dialect(dialect).padded(head.padded == 1).null_bits(by_field);
    TupleDesc::with_options(&schema, &options)
        .map_err(|error| Error::corrupt(format!("in the descriptor: {error}")))
}

/// The schema hash of every page of a file with this descriptor.
pub(super) fn descriptor_hash(encoded: &[u8]) -> u64 {
    crc_fast::checksum(crc_fast::CrcAlgorithm::Crc64Xz, encoded)
}
