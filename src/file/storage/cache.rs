//! A cache of pages that have passed their checks, with a limit on their total size.
//!
//! Directory and index pages "settle" while there is room: they are never evicted, so reading one
//! takes no lock. If the whole table fits, all its pages settle. Other pages are "passing": they
//! share the remaining room and can be evicted.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use quick_cache::Weighter;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::fetch::Role;
use super::page::Page;
use super::pool::Pool;
use crate::limits::MIN_PAGE_BYTES;

/// Caps the number of pages that the tables are sized for, so that even a huge cache is cheap to
/// create.
const MOST_PAGES_PLANNED: usize = 1 << 20;

/// One `PARTS`th of the cache is reserved for passing pages.
const PARTS: usize = 16;

/// The number of a file among those that share the cache, and of a page in that file.
type Key = (u64, u64);

const SEATS_IN_BENCH: usize = 256;

/// A block of slots ("seats") for settled pages. It is allocated when its first seat is needed.
type Bench = OnceLock<Box<[OnceLock<(Key, Box<[u8]>)>; SEATS_IN_BENCH]>>;

#[derive(Clone)]
struct ByLength;

impl Weighter<Key, Arc<[u8]>> for ByLength {
    fn weight(&self, _: &Key, page: &Arc<[u8]>) -> u64 {
        page.len() as u64
    }
}

#[derive(Clone)]
pub struct Cache(Arc<Shared>);

struct Shared {
    bytes: usize,
    /// A page has only one seat that it can settle in. The number of benches is a power of two.
    benches: Box<[Bench]>,
    settled_bytes: Mutex<usize>,
    /// Whether there is room for the whole table, so that no page will ever have to go.
    holds_all: AtomicBool,
    passing: quick_cache::sync::Cache<Key, Arc<[u8]>, ByLength>,
    /// The bytes that have never been used.
    unused: AtomicUsize,
    /// Hashes of pages that were recently read but not cached. The upper half of a hash picks the
    /// slot, and the lower half is stored in it.
    passed_over: Box<[AtomicU32]>,
    /// The next unused file number. This is a mutex because some processors have no 64-bit atomics,
    /// and a smaller counter could wrap.
    files: Mutex<u64>,
    pool: Pool,
}

impl Cache {
    pub fn new(bytes: usize) -> Self {
        let most = (bytes / MIN_PAGE_BYTES).clamp(1, MOST_PAGES_PLANNED);
        let benches = most.div_ceil(SEATS_IN_BENCH).next_power_of_two();
        Self(Arc::new(Shared {
            bytes,
            benches: (0..benches).map(|_| Bench::new()).collect(),
            settled_bytes: 0.into(),
            holds_all: false.into(),
            passing: quick_cache::sync::Cache::with_weighter(most, bytes as u64, ByLength),
            unused: bytes.into(),
            passed_over: (0..most.div_ceil(4)).map(|_| AtomicU32::new(0)).collect(),
            files: 0.into(),
            pool: Pool::new(),
        }))
    }

    /// Reserves `count` consecutive file numbers, and returns the first.
    pub(in crate::file) fn add_files(&self, count: u64) -> u64 {
        let mut files = self.0.files.lock().unwrap_or_else(PoisonError::into_inner);
        *files += count;
        *files - count
    }

    /// Says how large all the files are that will share this cache.
    pub(in crate::file) fn expect_bytes(&self, total: u64) {
        self.0.holds_all.store(total <= self.room_to_settle() as u64, Relaxed);
    }

    fn room_to_settle(&self) -> usize {
        self.0.bytes - self.0.bytes / PARTS
    }

    #[inline(always)]
    pub(super) fn settles(&self, role: Role) -> bool {
        role == Role::Guide || self.0.holds_all.load(Relaxed)
    }

    /// Returns the pool of open files, which all users of this cache share.
    pub(super) fn pool(&self) -> &Pool {
        &self.0.pool
    }

    /// Neighbouring pages have neighbouring seats.
    #[inline(always)]
    fn seat_of(&self, (file, number): Key) -> (&Bench, usize) {
        let seat = (file.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32).wrapping_add(number) as usize;
        let benches = &self.0.benches;
        (&benches[(seat / SEATS_IN_BENCH) & (benches.len() - 1)], seat % SEATS_IN_BENCH)
    }

    #[inline(always)]
    pub(super) fn settled(&self, key: Key) -> Option<&[u8]> {
        let (bench, seat) = self.seat_of(key);
        let (own, page) = bench.get()?[seat].get()?;
        (*own == key).then_some(page)
    }

    #[inline]
    pub(super) fn passing(&self, key: Key) -> Option<Page<'static>> {
        self.0.passing.get(&key).map(Page::Cached)
    }

    /// Caches a page if it is worth keeping. Once the cache is full, a page that cannot settle is
    /// kept only if it is read twice within a short time. Random reads touch most pages only once,
    /// and caching such pages would cost more than it saves.
    pub(super) fn offer(&self, key @ (file, number): Key, role: Role, page: &[u8]) {
        let Shared { passing, unused, passed_over, .. } = &*self.0;
        let has_room =
            unused.fetch_update(Relaxed, Relaxed, |bytes| bytes.checked_sub(page.len())).is_ok();
        let is_wanted_again = || {
            let hash = xxh3_64_with_seed(&number.to_le_bytes(), file);
            passed_over[(hash >> 32) as usize % passed_over.len()].swap(hash as u32, Relaxed)
                == hash as u32
        };
        let has_settled = self.settles(role) && self.settle(key, page);
        if !has_settled && (has_room || is_wanted_again()) {
            passing.insert(key, page.into());
        }
    }

    fn settle(&self, key: Key, page: &[u8]) -> bool {
        let (Shared { bytes, settled_bytes, passing, .. }, (bench, seat)) =
            (&*self.0, self.seat_of(key));
        let mut settled_bytes = settled_bytes.lock().unwrap_or_else(PoisonError::into_inner);
        if *settled_bytes + page.len() > self.room_to_settle() {
            return false;
        }
        let seat = &bench.get_or_init(|| Box::new([const { OnceLock::new() }; _]))[seat];
        if seat.get().is_some() {
            return false;
        }
        *settled_bytes += page.len();
        // Resizing locks every shard, so skip it if the whole table fits in the cache anyway.
        if !self.settles(Role::Rows) {
            passing.set_capacity((bytes - *settled_bytes) as u64);
        }
        seat.set((key, page.into())).is_ok()
    }
}
