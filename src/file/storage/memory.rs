//! A file that is all in memory or mapped. Each page is checked on first use and then remembered.

use core::fmt;
use core::ops::Range;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytes::Bytes;

use super::fetch::{Fetch, Role, Window};
use crate::error::{Error, Result};

/// The storage of a [`TupleFile`](crate::file::TupleFile): the whole file is in memory, or is
/// memory-mapped.
pub struct Memory {
    pub(in crate::file) bytes: Bytes,
    compares_checksums: bool,
    /// One bit per page, set once the page has passed its check. The bytes never change, so relaxed
    /// ordering is enough.
    checked: Box<[AtomicU32]>,
}

impl Memory {
    pub(in crate::file) fn new(bytes: Bytes, compares_checksums: bool) -> Self {
        Self { bytes, compares_checksums, checked: [].into() }
    }

    #[cold]
    fn past_the_end(&self, bytes: Range<u64>) -> Error {
        let found = self.size().saturating_sub(bytes.start);
        Error::truncated((bytes.end - bytes.start) as usize, found as usize)
    }
}

impl Fetch for Memory {
    type Bytes<'a> = &'a [u8];

    const IS_IN_MEMORY: bool = true;

    #[inline(always)]
    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    #[inline(always)]
    fn compares_checksums(&self) -> bool {
        self.compares_checksums
    }

    fn expect_pages(&mut self, count: u64) {
        self.checked = (0..count.div_ceil(32)).map(|_| AtomicU32::new(0)).collect();
    }

    fn afresh(&self) -> Self {
        let mut fresh = Self::new(self.bytes.clone(), true);
        fresh.expect_pages(32 * self.checked.len() as u64);
        fresh
    }

    #[inline(always)]
    fn read(&self, bytes: Range<u64>) -> Result<&[u8]> {
        if bytes.end > self.size() {
            return Err(self.past_the_end(bytes));
        }
        Ok(&self.bytes[bytes.start as usize..bytes.end as usize])
    }

    #[inline(always)]
    fn page(
        &self,
        number: u64,
        bytes: Range<u64>,
        _: Role,
        check: impl FnOnce(&[u8]) -> Result<()>,
    ) -> Result<&[u8]> {
        let page = self.read(bytes)?;
        self.check_once(number, || check(page)).map(|()| page)
    }

    #[inline(always)]
    fn slide(&self, _: &mut Window, bytes: Range<u64>, _: u64) -> Result<Range<usize>> {
        self.read(bytes.clone()).map(|_| bytes.start as usize..bytes.end as usize)
    }

    #[inline(always)]
    fn in_window<'a>(&'a self, _: &'a Window) -> &'a [u8] {
        &self.bytes
    }

    #[inline(always)]
    fn check_once(&self, number: u64, check: impl FnOnce() -> Result<()>) -> Result<()> {
        let (word, bit) = (&self.checked[number as usize / 32], 1 << (number % 32));
        if word.load(Relaxed) & bit == 0 {
            check()?;
            word.fetch_or(bit, Relaxed);
        }
        Ok(())
    }

    #[inline(always)]
    fn peek(&self, _: u64, start: u64, within: u64) -> &[u8] {
        self.bytes.get(start.wrapping_add(within) as usize..).unwrap_or_default()
    }

    fn share(&self, page: &[u8], part: Range<usize>) -> Bytes {
        self.bytes.slice_ref(&page[part])
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").field("size", &self.size()).finish_non_exhaustive()
    }
}
