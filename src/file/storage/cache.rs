//! The pages that have passed their checks, within a bound on their bytes.
//!
//! The pages of directories and indexes settle for good, as far as there is room, so that reading one
//! takes no lock. All other pages come and go in the room that is left.

use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use quick_cache::Weighter;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::fetch::Role;
use super::page::Page;
use super::pool::Pool;
use crate::limits::MIN_PAGE_BYTES;

/// A cache of any size costs little to make.
const MOST_PAGES_PLANNED: usize = 1 << 20;

/// One part in so many of the cache never holds settled pages.
const PARTS: usize = 16;

/// The number of a file among those that share the cache, and of a page in that file.
type Key = (u64, u64);

type Seat = OnceLock<(Key, Box<[u8]>)>;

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
    /// A page has only one seat that it can settle in. The seats are made when the first page settles.
    seats: OnceLock<Box<[Seat]>>,
    settled_bytes: AtomicUsize,
    passing: quick_cache::sync::Cache<Key, Arc<[u8]>, ByLength>,
    /// The bytes that have never been used.
    unused: AtomicUsize,
    /// Pages that were lately read and not kept, each as a hash at the place that it chooses.
    passed_over: Box<[AtomicU32]>,
    files: AtomicU64,
    pool: Pool,
}

fn planned_pages(bytes: usize) -> usize {
    (bytes / MIN_PAGE_BYTES).clamp(1, MOST_PAGES_PLANNED)
}

/// Neighbouring pages have neighbouring seats. The number of seats is a power of two.
#[inline(always)]
fn seat_of(seats: &[Seat], (file, number): Key) -> &Seat {
    let spread = file.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
    &seats[spread.wrapping_add(number) as usize & (seats.len() - 1)]
}

impl Cache {
    pub fn new(bytes: usize) -> Self {
        let most = planned_pages(bytes);
        Self(Arc::new(Shared {
            bytes,
            seats: OnceLock::new(),
            settled_bytes: 0.into(),
            passing: quick_cache::sync::Cache::with_weighter(most, bytes as u64, ByLength),
            unused: bytes.into(),
            passed_over: (0..most.div_ceil(4)).map(|_| AtomicU32::new(0)).collect(),
            files: 0.into(),
            pool: Pool::new(),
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

    #[inline(always)]
    pub(super) fn settled(&self, key: Key) -> Option<&[u8]> {
        let (own, page) = seat_of(self.0.seats.get()?, key).get()?;
        (*own == key).then_some(page)
    }

    #[inline]
    pub(super) fn passing(&self, key: Key) -> Option<Page<'static>> {
        self.0.passing.get(&key).map(Page::Cached)
    }

    /// Once the cache is full, a page that cannot settle must be read twice in a while. Most of those
    /// that random reads touch are not, and keeping them would cost more than it saves.
    pub(super) fn offer(&self, key @ (file, number): Key, role: Role, page: &[u8]) {
        let Shared { passing, unused, passed_over, .. } = &*self.0;
        let has_room =
            unused.fetch_update(Relaxed, Relaxed, |bytes| bytes.checked_sub(page.len())).is_ok();
        let is_wanted_again = || {
            let hash = xxh3_64_with_seed(&number.to_le_bytes(), file);
            passed_over[(hash >> 32) as usize % passed_over.len()].swap(hash as u32, Relaxed)
                == hash as u32
        };
        let has_settled = role == Role::Guide && self.settle(key, page);
        if !has_settled && (has_room || is_wanted_again()) {
            passing.insert(key, page.into());
        }
    }

    fn settle(&self, key: Key, page: &[u8]) -> bool {
        let Shared { bytes, seats, settled_bytes, passing, .. } = &*self.0;
        let empty =
            || (0..planned_pages(*bytes).next_power_of_two()).map(|_| Seat::new()).collect();
        let seat = seat_of(seats.get_or_init(empty), key);
        let with_page = |held| Some(held + page.len()).filter(|&sum| sum <= bytes - bytes / PARTS);
        if seat.get().is_some() || settled_bytes.fetch_update(Relaxed, Relaxed, with_page).is_err()
        {
            return false;
        }
        passing.set_capacity((bytes - settled_bytes.load(Relaxed)) as u64);
        seat.set((key, page.into())).is_ok()
    }
}
