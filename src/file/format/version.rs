//! The trait that every kind of file implements, and the types that all of them share.

use core::ops::Range;

use zerocopy::little_endian::{U32, U64};

use super::index::{Entries, Index};
use crate::error::{Error, ErrorKind, Result};
use crate::file::storage::Fetch;
use crate::kernel::{Crc64, Overlay, overlay};
use crate::layout::descriptor::Descriptor;
use crate::limits::{MAX_PAGE_BYTES, MAX_SCHEMA_BYTES, MIN_PAGE_BYTES};
use crate::page::compare_checksums;
use crate::tuple::TupleDesc;

const VERSIONS: &[u32] = &[1, 2, 3];

/// Room for the text of the largest schema, plus more than its null bits need.
pub const MOST_DESCRIPTOR_BYTES: usize = 2 * MAX_SCHEMA_BYTES;

/// What a page of a `.tv` file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[non_exhaustive]
pub enum PageKind {
    /// The page holds rows.
    Data = b'D',
    /// The page holds the descriptor (the schema and its layout), or a part of it.
    Descriptor = b'S',
    /// The page holds a part of the directory, which lists the data pages.
    Directory = b'I',
    /// The page holds a part of the map from row numbers to data pages.
    RowMap = b'M',
    /// The page is the last in the file. A reader finds all the other pages from it.
    Root = b'R',
    /// The page holds the copy of the descriptor at the start of the file, or a part of that copy.
    Head = b'H',
    /// The page holds a part of a section, such as the key index.
    Section = b'X',
}

impl PageKind {
    pub(super) fn of_letter(letter: u8) -> Option<Self> {
        use PageKind::*;
        let kinds = [Data, Descriptor, Directory, RowMap, Root, Head, Section];
        kinds.into_iter().find(|&kind| kind as u8 == letter)
    }
}

/// One kind of file.
pub trait Version {
    /// Returns the number of rows that can be addressed by number, and the error of the bad page
    /// that stopped the count, if one did.
    fn numbered_rows(&self, file: &impl Fetch) -> (u64, Option<&Error>);

    /// The data page that holds one of the numbered rows.
    fn span_of_row(&self, file: &impl Fetch, row: u64) -> Result<Span, Blocked>;

    /// The data page that takes up one of [`Facts::data_pages`].
    fn span_of_page(&self, file: &impl Fetch, number: u64) -> Result<Span, Blocked>;

    /// Checks that `page` is whole, and is the one that `span` describes.
    fn check_rows(&self, page: &[u8], span: &Span, checksums: bool) -> Result<()>;

    /// The checked page of the index that holds this place.
    fn entries<'a, F: Fetch>(&self, file: &'a F, place: u64) -> Result<Entries<F::Bytes<'a>>>;

    /// The data page and the slot that the lower bits of an entry of the index lead to.
    fn follow(&self, file: &impl Fetch, locator: u64) -> Result<(Span, usize)>;

    /// Does the reverse of [`Self::follow`]. Returns `None` if no locator can address the slot.
    fn locator(&self, span: &Span, slot: usize) -> Option<u64>;

    /// Returns the first index place in page `number`, or `None` if that is not an index page.
    fn first_place(&self, number: u64) -> Option<u64>;

    /// Returns the kind and the byte range of a page that is not a data page.
    fn locate_page(&self, number: u64) -> (PageKind, Range<u64>);

    /// Fully checks a page that is not a data page.
    fn check_other(&self, file: &impl Fetch, number: u64, page: &[u8]) -> Result<()>;
}

/// What opening a file finds out.
pub struct Facts {
    /// The format version, or 0 for a bare file.
    pub version: u32,
    /// The descriptor of the stored rows. It is never a projection.
    pub stored: TupleDesc,
    pub page_size: usize,
    pub page_count: u64,
    /// The numbers of the data pages. In versions 1 and 2 an oversized page takes several.
    pub data_pages: Range<u64>,
    pub data_page_count: u64,
    /// Where the first data page starts.
    pub data_offset: u64,
    pub index: Option<Index>,
    /// The root's checksum, which depends on every row. It is 0 for a bare file.
    pub checksum: u32,
}

/// Where a data page lies, and what the directory says of it.
#[derive(Clone)]
pub struct Span {
    pub number: u64,
    /// The number of the page after it.
    pub next: u64,
    pub bytes: Range<u64>,
    pub rows: Range<u64>,
    /// `None` for a page that no directory lists, as in a bare file. Then `rows` says nothing.
    pub checksum: Option<u32>,
}

impl Span {
    pub fn position(&self, slot: usize) -> Position {
        let row = self.checksum.map(|_| self.rows.start + slot as u64);
        Position { row, page: self.number, slot }
    }

    /// Catches a stale or foreign page, whose own checksum is right.
    #[inline]
    pub fn check_listed(&self, checksum: Option<u32>, rows: usize) -> Result<()> {
        let Some(listed) = self.checksum else { return Ok(()) };
        checksum.map_or(Ok(()), |checksum| check_link(listed, checksum))?;
        match (self.rows.end - self.rows.start, rows as u64) {
            (expected, found) if expected == found => Ok(()),
            (expected, found) => Err(ErrorKind::CountMismatch { expected, found }.into()),
        }
    }
}

#[inline]
pub(super) fn check_link(listed: u32, found: u32) -> Result<()> {
    compare_checksums("not the page that the directory lists: its", listed, found)
}

/// Where a record lies, for errors.
#[derive(Clone, Copy)]
pub struct Position {
    pub row: Option<u64>,
    pub page: u64,
    pub slot: usize,
}

/// A data page, by one of its rows or by its number.
#[derive(Clone, Copy)]
pub enum Seek {
    Row(u64),
    Page(u64),
}

/// The error of a bad page on the way to a data page, and the next data page that can be reached
/// without the bad page.
pub struct Blocked {
    pub error: Error,
    pub resume: Seek,
}

overlay! {
    /// A fence post of a directory. A page, or a node of pages, reaches from its post to the next one.
    #[derive(Clone, Copy)]
    pub struct Post {
        row: U64,
        /// An offset in version 3, and a page number before that.
        start: U64,
        /// The checksum of the page that starts here.
        pub checksum: U32,
    }
}

impl Post {
    #[inline]
    pub fn new(row: u64, start: u64, checksum: u32) -> Self {
        Self { row: row.into(), start: start.into(), checksum: checksum.into() }
    }

    #[inline(always)]
    pub fn row(&self) -> u64 {
        self.row.get()
    }

    #[inline(always)]
    pub fn start(&self) -> u64 {
        self.start.get()
    }

    /// Whether the two are at the same row and the same place.
    pub fn meets(&self, other: &Self) -> bool {
        (self.row, self.start) == (other.row, other.start)
    }

    pub fn is_before(&self, other: &Self) -> bool {
        self.row() < other.row() && self.start() < other.start()
    }
}

pub(super) fn disordered_posts() -> Error {
    Error::corrupt(
        "the directory's rows and pages do not ascend through the range that they must cover",
    )
}

pub(super) fn malformed_root() -> Error {
    Error::corrupt("the root page is malformed")
}

pub(super) fn miscounted_root() -> Error {
    Error::corrupt("the root's counts do not match the size of the file")
}

pub(super) fn overfull_root() -> Error {
    Error::corrupt("the root claims more rows or pages than the file can hold")
}

overlay! {
    /// Starts the root's record of a section. The rest of the record is the section's own.
    #[derive(Clone, Copy)]
    pub(super) struct Section {
        pub tag: [u8; 4],
        /// Not 0 if a reader that does not know the tag must refuse the file.
        pub is_required: U32,
        /// The section's length: in words in version 3, and in pages in version 2.
        pub len: U64,
    }
}

impl Section {
    pub const INDEX: [u8; 4] = *b"KEYS";

    pub fn read(record: &[u8]) -> Result<(&Self, &[u8])> {
        let (section, own) = Self::overlay_start(record).ok_or_else(malformed_root)?;
        if section.is_required.get() != 0 && section.tag != Self::INDEX {
            return Err(ErrorKind::UnknownSection { tag: section.tag }.into());
        }
        Ok((section, own))
    }
}

/// Reads the format version, which starts the first record of every root. It comes first so that a
/// new version is free to change everything after it.
pub(super) fn read_version(record: &[u8], expected: &[u32]) -> Result<u32> {
    let found = u32::from_le_bytes(*record.first_chunk().ok_or_else(malformed_root)?);
    if !VERSIONS.contains(&found) {
        let supported = VERSIONS;
        return Err(ErrorKind::UnsupportedFormatVersion { format: "file", found, supported }.into());
    }
    expected.contains(&found).then_some(found).ok_or_else(malformed_root)
}

pub(super) fn check_fingerprint(expected: u64, found: u64) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    let why = format!("the page's schema hash is {found:#018x}, not {expected:#018x}");
    Err(ErrorKind::SchemaMismatch(why.into()).into())
}

pub(super) fn check_descriptor(encoded: &[u8], fingerprint: u64) -> Result<()> {
    compare_checksums("the descriptor's", fingerprint, Crc64::of(encoded))
}

/// Parses the descriptor that a file stores.
pub fn describe(encoded: &[u8]) -> Result<TupleDesc> {
    Descriptor::read(encoded).and_then(TupleDesc::described)
}

pub fn check_page_size(size: u64) -> Result<usize> {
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
