//! The section that finds rows by key: what reader and writer share, and the search.
//!
//! An entry is a row's number under the upper bits of its key's hash. The index is the entries in
//! order, spread out with repeats so that each lies near the place that its hash points to.

use core::ops::{Deref, Range};

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::fetch::Fetch;
use super::mark::PageKind;
use crate::error::{Error, Result};
use crate::kernel::prefetch;
use crate::key::{KeyDesc, Order};
use crate::limits::MAX_KEY_FIELDS;
use crate::page::{HEADER_BYTES, PageView, max_record_len};
use crate::tuple::{TupleDesc, TupleView};

pub(super) const TAG: [u8; 4] = *b"KEYS";

/// The section's own part of the root. The number of each of the key's fields follows.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct IndexHead {
    pub places: U64,
    /// In every page of the index too. It ties them to this file's rows.
    pub seal: U64,
    pub is_in_order: U32,
}

/// A file's key, under a descriptor that shows its fields alone.
#[derive(Clone)]
pub(super) struct FileKey {
    shown: TupleDesc,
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

    #[inline(always)]
    pub fn view<'a>(&'a self, tuple: &'a [u8]) -> Result<TupleView<'a>> {
        TupleView::new(&self.shown, tuple)
    }
}

/// The bits of an entry that hold the row's number, in a file of so many rows.
pub(super) fn row_mask(rows: u64) -> u64 {
    u64::MAX.checked_shr(rows.saturating_sub(1).leading_zeros()).unwrap_or(0)
}

/// The place that an entry belongs at, if no other is in the way.
#[inline(always)]
pub(super) fn home(entry: u64, row_mask: u64, places: u64) -> u64 {
    ((u128::from(entry & !row_mask) * u128::from(places)) >> 64) as u64
}

pub(super) fn places_per_page(page_size: usize) -> u64 {
    (max_record_len(page_size) / size_of::<u64>()) as u64
}

pub(super) struct Index {
    pub key: FileKey,
    pub is_in_order: bool,
    pub pages: Range<u64>,
    pub rows: u64,
    pub row_mask: u64,
    places: u64,
    per_page: u64,
    seal: u64,
}

impl Index {
    pub fn read(
        body: &[u8],
        pages: Range<u64>,
        stored: &TupleDesc,
        rows: u64,
        page_size: usize,
    ) -> Result<Self> {
        let malformed = || Error::corrupt("the root's record of the key is malformed");
        let (head, fields) = IndexHead::ref_from_prefix(body).map_err(|_| malformed())?;
        let fields = <[U32]>::ref_from_bytes(fields).map_err(|_| malformed())?;
        let name = |field: &U32| Some(stored.schema().fields().get(field.get() as usize)?.name());
        let names = fields.iter().map(name).collect::<Option<Vec<_>>>().ok_or_else(malformed)?;
        let (places, per_page) = (head.places.get(), places_per_page(page_size));
        if places < rows || places.div_ceil(per_page) != pages.end - pages.start || names.is_empty()
        {
            return Err(malformed());
        }
        let key = FileKey::new(stored, names.into_iter()).map_err(|_| malformed())?;
        let (is_in_order, seal) = (head.is_in_order.get() != 0, head.seal.get());
        Ok(Self { key, is_in_order, pages, rows, row_mask: row_mask(rows), places, per_page, seal })
    }

    /// One of the index's pages, counted from its first.
    #[inline(always)]
    pub fn page<'a, F: Fetch>(&self, pages: &'a F, index: u64) -> Result<Held<F::Bytes<'a>>> {
        let (number, first) = (self.pages.start + index, index * self.per_page);
        let len = self.per_page.min(self.places - first) as usize;
        let bytes =
            pages.page(number..number + 1, PageKind::Section, |page| self.check(page, len))?;
        Ok(Held { bytes, first, len })
    }

    #[inline(never)]
    fn check(&self, page: PageView<'_>, len: usize) -> Result<()> {
        if page.header().tuple_flags() != self.seal {
            return Err(Error::corrupt("the page is of the index of another file"));
        }
        let places = page.slots().map(|slot| (slot.offset() as usize, slot.size() as usize));
        if !places.eq([(HEADER_BYTES, len * size_of::<u64>())]) {
            return Err(Error::corrupt(
                "the page of the index does not hold one record of the right size",
            ));
        }
        Ok(())
    }

    /// The rows whose keys may have this hash.
    #[inline(always)]
    pub fn probe<B>(&self, hash: u64) -> Probe<B> {
        let least = (self.places > 0).then_some(hash & !self.row_mask);
        Probe { least, near: home(hash, self.row_mask, self.places), held: None }
    }

    /// Asks for the memory that a probe for `hash` reads first.
    #[inline(always)]
    pub fn prefetch(&self, pages: &impl Fetch, hash: u64) {
        let place = home(hash, self.row_mask, self.places);
        if place < self.places
            && let Ok(held) = self.page(pages, place / self.per_page)
        {
            let (entries, at) = (held.entries(), (place - held.first) as usize);
            prefetch(&entries[at.saturating_sub(1)].as_bytes()[0]);
            prefetch(&entries[(at + 5).min(entries.len() - 1)].as_bytes()[0]);
        }
    }
}

/// A checked page of the index.
pub(super) struct Held<B> {
    bytes: B,
    first: u64,
    len: usize,
}

impl<B: Deref<Target = [u8]>> Held<B> {
    #[inline(always)]
    pub fn entries(&self) -> &[U64] {
        <[U64]>::ref_from_prefix_with_elems(&self.bytes[HEADER_BYTES..], self.len)
            .expect("they fit a page")
            .0
    }
}

/// A search for the entries of one hash.
pub(super) struct Probe<B> {
    /// The least that the next entry can be, unless there is none.
    least: Option<u64>,
    near: u64,
    held: Option<Held<B>>,
}

impl<B: Deref<Target = [u8]>> Probe<B> {
    /// Rows come in order. After an error there are no more.
    #[inline(always)]
    pub fn next_row<'a, F: Fetch<Bytes<'a> = B>>(
        &mut self,
        index: &Index,
        pages: &'a F,
    ) -> Result<Option<u64>> {
        let Some(least) = self.least.take() else { return Ok(None) };
        let Some((place, entry)) = self.seek(index, pages, least)? else { return Ok(None) };
        let row = entry & index.row_mask;
        if (entry ^ least) & !index.row_mask != 0 {
            return Ok(None);
        }
        if row >= index.rows {
            return Err(Error::corrupt("the index lists a row that the file lacks"));
        }
        (self.least, self.near) =
            ((row < index.row_mask).then(|| entry + 1), (place + 1).min(index.places - 1));
        Ok(Some(row))
    }

    /// The first place whose entry is at least `least`, in time logarithmic in its distance.
    #[inline(always)]
    fn seek<'a, F: Fetch<Bytes<'a> = B>>(
        &mut self,
        index: &Index,
        pages: &'a F,
        least: u64,
    ) -> Result<Option<(u64, u64)>> {
        // It lies in `low..=high`, where `index.places` stands for none.
        let (mut low, mut high, mut found) = (0, index.places, None);
        let (mut place, mut step) = (self.near, 1);
        while low < high {
            let entry = self.entry(index, pages, place)?;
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

    #[inline(always)]
    fn entry<'a, F: Fetch<Bytes<'a> = B>>(
        &mut self,
        index: &Index,
        pages: &'a F,
        place: u64,
    ) -> Result<u64> {
        let held = match self.held.take() {
            Some(held) if place.wrapping_sub(held.first) < held.len as u64 => held,
            _ => index.page(pages, place / index.per_page)?,
        };
        let held = self.held.insert(held);
        Ok(held.entries()[(place - held.first) as usize].get())
    }
}
