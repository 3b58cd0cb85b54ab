//! What the formats need from a storage. They are written once, over this trait.

use core::ops::{Deref, Range};

use bytes::Bytes;

use crate::error::Result;

/// What a page is for, which tells a cache how much it is worth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Rows,
    /// The page leads to many other pages, as directory and index pages do.
    Guide,
}

/// A read-ahead buffer for a reader that goes through a file from front to back.
#[derive(Clone, Debug, Default)]
pub struct Window {
    pub(super) buffer: Vec<u8>,
    /// The part of the file that the start of `buffer` holds.
    pub(super) holds: Range<u64>,
}

impl Window {
    /// Forgets the bytes and keeps the buffer, for another file.
    pub fn clear(&mut self) {
        self.holds = 0..0;
    }
}

/// The bytes of one file. Offsets are from the start of the file.
pub trait Fetch: Sized + Send + Sync + 'static {
    type Bytes<'a>: Deref<Target = [u8]> + Clone + Send;

    /// Whether [`Self::peek`] can give any byte of the file.
    const IS_IN_MEMORY: bool;

    fn size(&self) -> u64;

    fn compares_checksums(&self) -> bool;

    /// Tells the storage that all page numbers from now on will be below `count`.
    fn expect_pages(&mut self, count: u64);

    /// Returns a storage for the same file that compares checksums and checks every page again.
    fn afresh(&self) -> Self;

    /// Reads a range of bytes without checking them.
    fn read(&self, bytes: Range<u64>) -> Result<Self::Bytes<'_>>;

    /// Returns the page with this number. It runs `check` unless the page has already passed.
    fn page(
        &self,
        number: u64,
        bytes: Range<u64>,
        role: Role,
        check: impl FnOnce(&[u8]) -> Result<()>,
    ) -> Result<Self::Bytes<'_>>;

    /// Makes `bytes` available in [`Self::in_window`], and returns their range within that slice.
    /// It may read ahead as far as the offset `end`.
    fn slide(&self, window: &mut Window, bytes: Range<u64>, end: u64) -> Result<Range<usize>>;

    fn in_window<'a>(&'a self, window: &'a Window) -> &'a [u8];

    /// Runs `check` for a page in a window, unless those very bytes have passed before.
    fn check_once(&self, number: u64, check: impl FnOnce() -> Result<()>) -> Result<()>;

    /// Whether [`Self::peek`] can give the data pages that have been read, so that looking ahead pays.
    #[inline(always)]
    fn keeps_rows(&self) -> bool {
        Self::IS_IN_MEMORY
    }

    /// Returns unchecked bytes from `within` bytes into page `number`, which starts at offset
    /// `start`. It does no I/O, and returns only bytes that are already in memory, which may be
    /// none.
    fn peek(&self, number: u64, start: u64, within: u64) -> &[u8];

    /// Returns a part of a page as owned `Bytes`. The bytes are copied only if they cannot be
    /// shared.
    fn share(&self, page: Self::Bytes<'_>, part: Range<usize>) -> Bytes;

    fn share_whole(&self, page: Self::Bytes<'_>) -> Bytes {
        let whole = 0..page.len();
        self.share(page, whole)
    }
}
