//! The section that finds rows by key: what all versions share, and the search.
//!
//! An entry holds the upper bits of a key's hash, and in its lower bits a locator that leads to the
//! row. The index stores the entries in sorted order. Entries are repeated to spread them out, so
//! that each lies near its home: the place that its hash points to.

use core::ops::{Deref, Range};

use zerocopy::little_endian::{U32, U64};

use crate::DataType;
use crate::error::{Error, Result};
use crate::kernel::Overlay;
use crate::key::{KeyDesc, Order};
use crate::limits::MAX_KEY_FIELDS;
use crate::tuple::{TupleDesc, TupleView};

/// About 99 entries in 100 lie fewer than this many places after their home.
pub(super) const NEAR: usize = 16;

/// A table's key, under a descriptor that shows its fields alone.
#[derive(Clone)]
pub struct FileKey {
    pub shown: TupleDesc,
    pub desc: KeyDesc,
}

impl FileKey {
    pub fn new<'a>(
        stored: &TupleDesc,
        names: impl ExactSizeIterator<Item = &'a str>,
    ) -> Result<Self> {
        if names.len() > MAX_KEY_FIELDS {
            return Err(Error::limit("fields in a key", MAX_KEY_FIELDS));
        }
        let shown = stored.project(names)?;
        let fields = (0..shown.schema().len()).map(|index| (index, Order::ASCENDING));
        Ok(Self { desc: KeyDesc::new(&shown, fields)?, shown })
    }

    pub fn has_floats(&self) -> bool {
        let mut fields = self.desc.schema().fields().iter();
        fields.any(|field| matches!(field.data_type(), DataType::F32 | DataType::F64))
    }

    #[inline(always)]
    pub fn view<'a>(&'a self, tuple: &'a [u8]) -> Result<TupleView<'a>> {
        TupleView::new(&self.shown, tuple)
    }
}

/// Parses the numbers of the key's fields, which end the root's record of the index.
pub(super) fn read_key(numbers: &[u8], stored: &TupleDesc) -> Result<FileKey> {
    let numbers = U32::overlay_all(numbers).ok_or_else(malformed)?;
    let name = |field: &U32| Some(stored.schema().fields().get(field.get() as usize)?.name());
    let names = numbers.iter().map(name).collect::<Option<Vec<_>>>();
    let names = names.filter(|names| !names.is_empty()).ok_or_else(malformed)?;
    FileKey::new(stored, names.into_iter()).map_err(|_| malformed())
}

pub(super) fn malformed() -> Error {
    Error::corrupt("the root's record of the key is malformed")
}

#[cold]
pub(super) fn dangling() -> Error {
    Error::corrupt("the index lists a row that the file lacks")
}

/// The bits that the numbers below `count` need.
pub(super) fn mask_below(count: u64) -> u64 {
    u64::MAX.checked_shr(count.saturating_sub(1).leading_zeros()).unwrap_or(0)
}

pub struct Index {
    pub key: FileKey,
    pub is_in_order: bool,
    pub places: u64,
    /// The bits of an entry that hold its locator.
    pub mask: u64,
    /// Whether 0.0 and -0.0 share a hash, and all NaNs do too. Version 2 hashes a float by its
    /// bits.
    pub unites_floats: bool,
}

impl Index {
    /// The place that an entry belongs at, if no other is in the way.
    #[inline(always)]
    pub fn home(&self, entry: u64) -> u64 {
        ((u128::from(entry & !self.mask) * u128::from(self.places)) >> 64) as u64
    }

    /// Starts a search for the rows whose keys may have this hash.
    #[inline(always)]
    pub fn probe(&self, hash: u64) -> Probe {
        Probe { least: (self.places > 0).then_some(hash & !self.mask), near: self.home(hash) }
    }
}

/// A checked page of the index.
pub struct Entries<B> {
    pub(super) page: B,
    /// Where the entries start in the page.
    pub(super) start: usize,
    pub places: Range<u64>,
}

impl<B: Deref<Target = [u8]>> Entries<B> {
    /// The entries from one of its places on.
    #[inline(always)]
    pub fn starting_at(&self, place: u64) -> &[[u8; size_of::<U64>()]] {
        let offset = |place| self.start + (place - self.places.start) as usize * size_of::<U64>();
        self.page[offset(place)..offset(self.places.end)].as_chunks().0
    }
}

/// A search for the entries of one hash.
#[derive(Clone, Copy)]
pub struct Probe {
    /// The smallest value that the next entry can have, or `None` if the search is over.
    least: Option<u64>,
    pub near: u64,
}

impl Probe {
    /// A search that finds nothing.
    pub const SPENT: Self = Self { least: None, near: 0 };

    /// The next locator, in the order of the rows. After an error there are no more.
    #[inline(always)]
    pub fn next<B: Deref<Target = [u8]>>(
        &mut self,
        index: &Index,
        entries: impl Fn(u64) -> Result<Entries<B>>,
    ) -> Result<Option<u64>> {
        let Some(least) = self.least.take() else { return Ok(None) };
        let before = self.near.saturating_sub(1);
        let page = entries(before)?;
        let found = match seek_near(page.starting_at(before), least) {
            Some((distance, entry)) => Some((before + distance, entry)),
            None => seek_far(index.places, (before, page), least, entries)?,
        };
        let Some((place, entry)) = found.filter(|(_, entry)| (entry ^ least) & !index.mask == 0)
        else {
            return Ok(None);
        };
        let locator = entry & index.mask;
        (self.least, self.near) = ((locator < index.mask).then(|| entry + 1), place + 1);
        Ok(Some(locator))
    }
}

/// The first entry that is at least `least`, and its position, if the first few entries enclose it.
///
/// It takes no branch that is hard to predict, so the processor can start on the next key meanwhile.
#[inline(always)]
fn seek_near(entries: &[[u8; 8]], least: u64) -> Option<(u64, u64)> {
    let near = entries.first_chunk::<NEAR>()?;
    let entry = |at: usize| u64::from_le_bytes(near[at % NEAR]);
    let is_less = |at: usize| usize::from(entry(at) < least);
    let quarter = 4 * (is_less(3) + is_less(7) + is_less(11));
    let at = quarter + is_less(quarter) + is_less(quarter + 1) + is_less(quarter + 2);
    ((at > 0) & (entry(at) >= least)).then(|| (at as u64, entry(at)))
}

/// The first place whose entry is at least `least`, in time logarithmic in its distance from `place`.
#[inline(never)]
fn seek_far<B: Deref<Target = [u8]>>(
    places: u64,
    (mut place, mut page): (u64, Entries<B>),
    least: u64,
    entries: impl Fn(u64) -> Result<Entries<B>>,
) -> Result<Option<(u64, u64)>> {
    // The answer lies in `low..=high`. The value `places` means that there is no such entry.
    let (mut low, mut high, mut found, mut step) = (0, places, None, 1);
    while low < high {
        if !page.places.contains(&place) {
            page = entries(place)?;
        }
        let entry = u64::from_le_bytes(page.starting_at(place)[0]);
        if entry < least {
            low = place + 1;
            place = place.saturating_add(step);
        } else {
            (high, found) = (place, Some((place, entry)));
            place = place.wrapping_sub(step);
        }
        step = step.saturating_mul(2);
        if !(low..high).contains(&place) {
            place = low.midpoint(high);
        }
    }
    Ok(found)
}
