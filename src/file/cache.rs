//! A file that is read by position, with the pages that have passed their checks in a bounded cache.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use quick_cache::Weighter;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::fetch::{Fetch, Rules};
use super::mark::PageKind;
use super::source::{ReadAt, fill};
use crate::error::{Error, Result};
use crate::limits::MIN_PAGE_BYTES;
use crate::page::PageView;

/// A cache of any size costs little to make.
const MOST_PAGES_PLANNED: usize = 1 << 20;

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
pub(super) struct Cache(Arc<Shared>);

struct Shared {
    pages: Pages,
    /// The bytes that have never been used.
    unused: AtomicUsize,
    /// Data pages that were lately read and not kept, each as a hash at the place that it chooses.
    passed_over: Box<[AtomicU32]>,
}

impl Cache {
    pub fn new(bytes: usize) -> Self {
        let most = (bytes / MIN_PAGE_BYTES).clamp(1, MOST_PAGES_PLANNED);
        Self(Arc::new(Shared {
            pages: Pages::with_weighter(most, bytes as u64, ByLength),
            unused: bytes.into(),
            passed_over: (0..most.div_ceil(4)).map(|_| AtomicU32::new(0)).collect(),
        }))
    }

    /// Once the cache is full, a data page must be read twice in a while. Most of those that random
    /// reads touch are not, and would only push out the index and the directory.
    fn offer(&self, key @ (file, number): (usize, u64), kind: PageKind, page: &Arc<[u8]>) {
        let Shared { pages, unused, passed_over } = &*self.0;
        let has_room =
            unused.fetch_update(Relaxed, Relaxed, |bytes| bytes.checked_sub(page.len())).is_ok();
        let is_wanted_again = || {
            let hash = xxh3_64_with_seed(&number.to_le_bytes(), file as u64);
            passed_over[(hash >> 32) as usize % passed_over.len()].swap(hash as u32, Relaxed)
                == hash as u32
        };
        if has_room || kind != PageKind::Data || is_wanted_again() {
            pages.insert(key, Arc::clone(page));
        }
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
        if let Some(bytes) = self.cache.0.pages.get(&key) {
            return Ok(bytes);
        }
        let bytes = self.unchecked(pages)?;
        self.rules
            .check(&bytes, number, kind)
            .and_then(more)
            .map_err(|error| error.in_page(number))?;
        // A descriptor is read once.
        if !matches!(kind, PageKind::Descriptor | PageKind::Head) {
            self.cache.offer(key, kind, &bytes);
        }
        Ok(bytes)
    }

    fn afresh(&self) -> Self {
        // Room for a way through the directory, in each of the cache's shards.
        let cache = Cache::new(self.rules.page_size.saturating_mul(64).min(256 << 20));
        Self { source: Arc::clone(&self.source), cache, ..*self }
    }
}
