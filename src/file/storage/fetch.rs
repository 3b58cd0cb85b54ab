//! What the formats need from a storage. They are written once, over this trait.

use core::ops::{Deref, Range};

use bytes::Bytes;

use crate::error::Result;

/// What a page is for, which tells a cache how much it is worth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Rows,
    /// It leads to many other pages, as one of a directory or of an index does.
    Guide,
}

/// The bytes that a reader who goes from front to back has read ahead.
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

    /// Says that every page number from now on is below `count`.
    fn expect_pages(&mut self, count: u64);

    /// The same file, with checksums, and with no page taken on trust.
    fn afresh(&self) -> Self;

    /// Any bytes, unchecked.
    fn read(&self, bytes: Range<u64>) -> Result<Self::Bytes<'_>>;

    /// The page of this number, which must pass `check` unless it has passed before.
    fn page(
        &self,
        number: u64,
        bytes: Range<u64>,
        role: Role,
        check: impl FnOnce(&[u8]) -> Result<()>,
    ) -> Result<Self::Bytes<'_>>;

    /// Makes `bytes` a part of [`Self::in_window`], and says which part. It may read on up to `end`.
    fn slide(&self, window: &mut Window, bytes: Range<u64>, end: u64) -> Result<Range<usize>>;

    fn in_window<'a>(&'a self, window: &'a Window) -> &'a [u8];

    /// Runs `check` for a page in a window, unless those very bytes have passed before.
    fn check_once(&self, number: u64, check: impl FnOnce() -> Result<()>) -> Result<()>;

    /// Whether [`Self::peek`] can give the data pages that have been read, so that looking ahead pays.
    #[inline(always)]
    fn keeps_rows(&self) -> bool {
        Self::IS_IN_MEMORY
    }

    /// Unchecked bytes from some way into the page of this number and start, as many as are at hand.
    fn peek(&self, number: u64, start: u64, within: u64) -> &[u8];

    /// Gives a part of a page an owner. It copies those bytes only if they cannot be shared.
    fn share(&self, page: Self::Bytes<'_>, part: Range<usize>) -> Bytes;

    fn share_whole(&self, page: Self::Bytes<'_>) -> Bytes {
        let whole = 0..page.len();
        self.share(page, whole)
    }
}
