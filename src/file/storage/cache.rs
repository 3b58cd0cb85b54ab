//! The pages that have passed their checks, within a bound on their bytes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use quick_cache::Weighter;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::fetch::Role;
use super::pool::Pool;
use crate::limits::MIN_PAGE_BYTES;

/// A cache of any size costs little to make.
const MOST_PAGES_PLANNED: usize = 1 << 20;

/// By the number of a file among those that share it, and of a page in that file.
type Pages = quick_cache::sync::Cache<(u64, u64), Arc<[u8]>, ByLength>;

#[derive(Clone)]
struct ByLength;

impl<K> Weighter<K, Arc<[u8]>> for ByLength {
    fn weight(&self, _: &K, page: &Arc<[u8]>) -> u64 {
        page.len() as u64
    }
}

#[derive(Clone)]
pub struct Cache(Arc<Shared>);

struct Shared {
    pages: Pages,
    files: AtomicU64,
    pool: Pool,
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
            files: 0.into(),
            pool: Pool::new(),
            unused: bytes.into(),
            passed_over: (0..most.div_ceil(4)).map(|_| AtomicU32::new(0)).collect(),
        }))
    }

    /// A number that no other file in the cache has.
    pub(super) fn add_file(&self) -> u64 {
        self.0.files.fetch_add(1, Relaxed)
    }

    /// The files that those who share this cache keep open.
    pub(super) fn pool(&self) -> &Pool {
        &self.0.pool
    }

    #[inline]
    pub(super) fn get(&self, key: (u64, u64)) -> Option<Arc<[u8]>> {
        self.0.pages.get(&key)
    }

    /// Once the cache is full, a data page must be read twice in a while. Most of those that random
    /// reads touch are not, and would only push out the index and the directory.
    pub(super) fn offer(&self, key @ (file, number): (u64, u64), role: Role, page: &Arc<[u8]>) {
        let Shared { pages, unused, passed_over, .. } = &*self.0;
        let has_room =
            unused.fetch_update(Relaxed, Relaxed, |bytes| bytes.checked_sub(page.len())).is_ok();
        let is_wanted_again = || {
            let hash = xxh3_64_with_seed(&number.to_le_bytes(), file);
            passed_over[(hash >> 32) as usize % passed_over.len()].swap(hash as u32, Relaxed)
                == hash as u32
        };
        if has_room || role == Role::Guide || is_wanted_again() {
            pages.insert(key, Arc::clone(page));
        }
    }
}
