//! A file that is read by position. Whatever is read is checked, so a change to the file does no harm.

use std::ops::Range;
use std::sync::Arc;
use std::{fmt, io};

use bytes::Bytes;

use super::cache::Cache;
use super::fetch::{Fetch, Role, Window};
use super::page::{Buffer, Page};
use super::pool::Opener;
use super::source::ReadAt;
use crate::error::{Error, Result};

/// Enough to make a system call cheap, and little enough to stay in the processor's cache.
const WINDOW_BYTES: u64 = 256 << 10;

/// The storage of a [`FileReader`](crate::file::FileReader): pages are fetched with positioned
/// reads, and kept in a cache.
pub struct Positioned {
    source: Arc<dyn ReadAt>,
    size: u64,
    cache: Cache,
    /// The number of this file among those that share the cache.
    file: u64,
}

impl Positioned {
    pub(in crate::file) fn new(source: Arc<dyn ReadAt>, cache: &Cache) -> Result<Self> {
        Self::numbered(source, cache, cache.add_files(1))
    }

    /// Creates the storage for a file that the pool may close while other files are read. `number`
    /// must be reserved in the cache for this file, and can be reused each time the file is opened.
    pub(in crate::file) fn pooled(open: Opener, cache: &Cache, number: u64) -> Result<Self> {
        Self::numbered(cache.pool().source(number, open), cache, number)
    }

    fn numbered(source: Arc<dyn ReadAt>, cache: &Cache, file: u64) -> Result<Self> {
        let size = source.size().map_err(|cause| Error::io("read the file", &cause))?;
        Ok(Self { source, size, cache: cache.clone(), file })
    }

    /// Returns the length of a range. Fails if the range was not inside the file when it was
    /// opened.
    fn len_of(&self, bytes: &Range<u64>) -> Result<usize> {
        let len = bytes.end - bytes.start;
        let len = u32::try_from(len).ok().and_then(|len| isize::try_from(len).ok());
        let len = len.ok_or_else(|| Error::limit("bytes in one page", u32::MAX as usize))? as usize;
        if bytes.end > self.size {
            return Err(Error::truncated(len, self.size.saturating_sub(bytes.start) as usize));
        }
        Ok(len)
    }

    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        self.source.fill_at(buffer, offset).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => {
                Error::corrupt("the file was cut short after it was opened")
            }
            _ => Error::io("read the file", &cause),
        })
    }

    #[inline(never)]
    fn unsettled_page(
        &self,
        number: u64,
        bytes: Range<u64>,
        role: Role,
        check: impl FnOnce(&[u8]) -> Result<()>,
    ) -> Result<Page<'_>> {
        if let Some(page) = self.cache.passing((self.file, number)) {
            return Ok(page);
        }
        let page = self.read(bytes)?;
        check(&page)?;
        self.cache.offer((self.file, number), role, &page);
        Ok(page)
    }

    fn fill_window(&self, window: &mut Window, bytes: Range<u64>) -> Result<()> {
        let len = self.len_of(&bytes)?;
        window.clear();
        window.buffer.resize(len.max(window.buffer.len()), 0);
        self.fill(&mut window.buffer[..len], bytes.start).map(|()| window.holds = bytes)
    }
}

impl Fetch for Positioned {
    type Bytes<'a> = Page<'a>;

    const IS_IN_MEMORY: bool = false;

    fn size(&self) -> u64 {
        self.size
    }

    /// Always true, because checksums are how a reader detects that the file has changed.
    #[inline(always)]
    fn compares_checksums(&self) -> bool {
        true
    }

    fn expect_pages(&mut self, _: u64) {}

    fn afresh(&self) -> Self {
        // This is enough for each cache shard to hold a path through any directory.
        let cache = Cache::new(16 << 20);
        Self { source: Arc::clone(&self.source), file: cache.add_files(1), cache, size: self.size }
    }

    fn read(&self, bytes: Range<u64>) -> Result<Page<'_>> {
        let mut buffer = Buffer::new(self.len_of(&bytes)?);
        self.fill(&mut buffer.0, bytes.start).map(|()| Page::Fresh(buffer))
    }

    #[inline(always)]
    fn page(
        &self,
        number: u64,
        bytes: Range<u64>,
        role: Role,
        check: impl FnOnce(&[u8]) -> Result<()>,
    ) -> Result<Page<'_>> {
        match self.cache.settles(role).then(|| self.cache.settled((self.file, number))).flatten() {
            Some(page) => Ok(Page::Settled(page)),
            None => self.unsettled_page(number, bytes, role, check),
        }
    }

    #[inline]
    fn slide(&self, window: &mut Window, bytes: Range<u64>, end: u64) -> Result<Range<usize>> {
        if bytes.start < window.holds.start || bytes.end > window.holds.end {
            let end = end.min(bytes.start + WINDOW_BYTES).min(self.size).max(bytes.end);
            // If reading ahead fails, the bytes that are needed may still be readable.
            self.fill_window(window, bytes.start..end)
                .or_else(|_| self.fill_window(window, bytes.clone()))?;
        }
        Ok((bytes.start - window.holds.start) as usize..(bytes.end - window.holds.start) as usize)
    }

    #[inline(always)]
    fn in_window<'a>(&'a self, window: &'a Window) -> &'a [u8] {
        &window.buffer
    }

    #[inline(always)]
    fn check_once(&self, _: u64, check: impl FnOnce() -> Result<()>) -> Result<()> {
        check()
    }

    #[inline(always)]
    fn keeps_rows(&self) -> bool {
        self.cache.settles(Role::Rows)
    }

    #[inline(always)]
    fn peek(&self, number: u64, _: u64, within: u64) -> &[u8] {
        let page = self.cache.settled((self.file, number));
        page.and_then(|page| page.get(within as usize..)).unwrap_or_default()
    }

    fn share(&self, page: Page<'_>, part: Range<usize>) -> Bytes {
        match page {
            Page::Cached(page) => Bytes::from_owner(page).slice(part),
            page => Bytes::copy_from_slice(&page[part]),
        }
    }
}

impl fmt::Debug for Positioned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Positioned").field("size", &self.size).finish_non_exhaustive()
    }
}
