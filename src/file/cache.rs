//! A file that is read by position, with the pages that have passed their checks in a bounded cache.

use std::ops::Range;
use std::sync::Arc;

use quick_cache::Weighter;

use super::fetch::{Fetch, Rules};
use super::mark::PageKind;
use super::source::{ReadAt, fill};
use crate::error::{Error, Result};
use crate::limits::MIN_PAGE_BYTES;
use crate::page::PageView;

/// By the number of a file among those that share it, and of a page in that file.
type Pages = quick_cache::sync::Cache<(usize, u64), Arc<[u8]>, ByLength>;

#[derive(Clone)]
struct ByLength;

impl<K> Weighter<K, Arc<[u8]>> for ByLength {
    fn weight(&self, _: &K, page: &Arc<[u8]>) -> u64 {
        page.len() as u64
    }
}

#[derive(Clone)]
pub(super) struct Cache(Arc<Pages>);

impl Cache {
    pub fn new(bytes: usize) -> Self {
        Self(Arc::new(Pages::with_weighter(
            (bytes / MIN_PAGE_BYTES).max(1),
            bytes as u64,
            ByLength,
        )))
    }
}

pub(super) struct Cached {
    pub source: Arc<dyn ReadAt>,
    pub size: u64,
    pub rules: Rules,
    pub cache: Cache,
    /// Among the files that share the cache.
    pub number: usize,
}

impl Cached {
    /// The offset and the length of some pages.
    pub fn extent(&self, pages: &Range<u64>) -> Result<(u64, usize)> {
        let page_size = self.rules.page_size as u64;
        let len = u32::try_from((pages.end - pages.start) * page_size).ok();
        let len = len.and_then(|len| isize::try_from(len).ok());
        let too_long = || Error::limit("bytes in one page", u32::MAX as usize);
        Ok((pages.start * page_size, len.ok_or_else(too_long)? as usize))
    }
}

impl Fetch for Cached {
    type Bytes<'a> = Arc<[u8]>;

    fn rules(&self) -> &Rules {
        &self.rules
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn unchecked(&self, pages: Range<u64>) -> Result<Arc<[u8]>> {
        let read = self.extent(&pages).and_then(|(offset, len)| {
            let mut bytes: Arc<[u8]> = std::iter::repeat_n(0, len).collect();
            let buffer = Arc::get_mut(&mut bytes).expect("it has just been made");
            fill(&*self.source, buffer, offset).map(|()| bytes)
        });
        read.map_err(|error| error.in_page(pages.start))
    }

    fn page(
        &self,
        pages: Range<u64>,
        kind: PageKind,
        more: impl FnOnce(PageView<'_>) -> Result<()>,
    ) -> Result<Arc<[u8]>> {
        let key @ (_, number) = (self.number, pages.start);
        if let Some(bytes) = self.cache.0.get(&key) {
            return Ok(bytes);
        }
        let bytes = self.unchecked(pages)?;
        self.rules
            .check(&bytes, number, kind)
            .and_then(more)
            .map_err(|error| error.in_page(number))?;
        // A descriptor is read once.
        if !matches!(kind, PageKind::Descriptor | PageKind::Head) {
            self.cache.0.insert(key, Arc::clone(&bytes));
        }
        Ok(bytes)
    }

    fn afresh(&self) -> Self {
        // Room for a way through the directory, in each of the cache's shards.
        let cache = Cache::new(self.rules.page_size.saturating_mul(64).min(256 << 20));
        Self { source: Arc::clone(&self.source), cache, ..*self }
    }
}
