//! A checked page.

use core::ops::{Deref, Range};

use super::layout::{PageSlot, slot_at};
use super::raw::RawPage;
use crate::error::Result;
use crate::kernel::Overlay;

/// A page whose records can be read in O(1). The [module's page](super) has an example.
///
/// It derefs to a [`RawPage`], which gives the header, the slots and the checksums.
#[derive(Clone, Copy, Debug)]
pub struct PageView<'a> {
    raw: RawPage<'a>,
    /// Whether it is known to be [regular](RawPage::is_regular).
    pub(super) is_regular: bool,
}

impl<'a> PageView<'a> {
    /// Checks all of `bytes` as one page, in linear time and with no allocation.
    ///
    /// It checks the magic number, version and CRC-32C, the header's counts, that both LSNs agree,
    /// that every record is whole and lies in the record area, and that together they fit there.
    /// The CRC-32C covers the records, so their own checksums are left to [`RawPage::faults`].
    ///
    /// # Errors
    /// The first fault, with its slot and byte offset where it has them.
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        Self::checked(bytes, true).map(Self::searchable)
    }

    #[inline]
    pub(crate) fn checked(bytes: &'a [u8], checksum: bool) -> Result<Self> {
        let page = RawPage::new(bytes)?;
        let check = || {
            page.check_version()?;
            if checksum {
                page.check_checksum()?;
            }
            page.check_lsn()?;
            page.check_header()?;
            page.check_slots()
        };
        check()
            .map(|()| Self::already_checked(bytes))
            .map_err(|fault| page.older_header().unwrap_or(fault))
    }

    /// For bytes that [`Self::checked`] has accepted.
    #[inline(always)]
    pub(crate) fn already_checked(bytes: &'a [u8]) -> Self {
        Self { raw: RawPage { bytes }, is_regular: false }
    }

    /// Finds out whether [`Self::find`] can search by halves, which a scan has no need of.
    #[inline]
    pub(crate) fn searchable(self) -> Self {
        self.with_regularity(self.raw.is_regular())
    }

    #[inline]
    pub(super) fn with_regularity(self, is_regular: bool) -> Self {
        Self { is_regular, ..self }
    }

    #[inline]
    pub(super) fn free_space(&self) -> Range<usize> {
        let start = self.header().first_free() as usize;
        start..start + self.header().free_bytes() as usize
    }

    /// The number of records.
    #[inline]
    pub fn len(&self) -> usize {
        self.header().record_count() as usize
    }

    /// Whether there are no records.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The record of slot `index`, in O(1).
    ///
    /// # Errors
    /// There is no such slot.
    #[inline]
    pub fn record(&self, index: usize) -> Result<&'a [u8]> {
        self.slot(index).map(|slot| self.record_of(slot))
    }

    /// The record with this timestamp and tuple id. Of several it is the one in the last slot,
    /// which was pushed last.
    ///
    /// It takes O(log n), or O(n) on a page whose slots are not in order.
    #[inline]
    pub fn find(&self, timestamp: u64, tuple_id: u64) -> Option<&'a [u8]> {
        self.position(timestamp, tuple_id).map(|index| self.known_record(index))
    }

    /// The slot of the record that [`find`](Self::find) gives.
    #[inline(always)]
    pub fn position(&self, timestamp: u64, tuple_id: u64) -> Option<usize> {
        // They lie in memory with the last one first.
        let (slots, id) = (self.stored_slots(), (timestamp, tuple_id));
        let at = if self.is_regular {
            slots.partition_point(|slot| slot.id() > id)
        } else {
            slots.iter().position(|slot| slot.id() == id)?
        };
        (slots.get(at)?.id() == id).then(|| slots.len() - 1 - at)
    }

    /// Each slot with its record, in slot order.
    pub fn records(
        &self,
    ) -> impl ExactSizeIterator<Item = (&'a PageSlot, &'a [u8])> + DoubleEndedIterator + Clone + use<'a>
    {
        let page = *self;
        self.slots().map(move |slot| (slot, page.record_of(slot)))
    }

    /// For one of this page's slots.
    #[inline(always)]
    pub(crate) fn record_of(&self, slot: &PageSlot) -> &'a [u8] {
        &self.raw.bytes[slot.range()]
    }

    /// For an `index` that is known to be below [`Self::len`]. It saves the header's cache miss.
    #[inline(always)]
    pub(crate) fn known_record(&self, index: usize) -> &'a [u8] {
        let from_slot = &self.raw.bytes[slot_at(self.raw.bytes.len(), index)..];
        self.record_of(PageSlot::overlay_start(from_slot).expect("a slot lies before the tailer").0)
    }
}

impl<'a> Deref for PageView<'a> {
    type Target = RawPage<'a>;

    #[inline(always)]
    fn deref(&self) -> &RawPage<'a> {
        &self.raw
    }
}
