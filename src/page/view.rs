//! A checked page.

use core::ops::{Deref, Range};

use super::layout::{PageSlot, slot_at};
use super::raw::RawPage;
use crate::error::Result;
use crate::kernel::Overlay;

/// A checked page, whose records can be read in O(1). The [module documentation](super) has an
/// example.
///
/// It dereferences to a [`RawPage`], which gives access to the header, the slots and the checksums.
#[derive(Clone, Copy, Debug)]
pub struct PageView<'a> {
    raw: RawPage<'a>,
    /// Whether it is known to be [regular](RawPage::is_regular).
    pub(super) is_regular: bool,
}

impl<'a> PageView<'a> {
    /// Checks all of `bytes` as one page, in linear time and with no allocation.
    ///
    /// This checks the magic number, the version, the CRC-32C and the header's counts, and that the
    /// LSNs in the header and the tailer agree. It also checks that no record is a fragment, that
    /// each record lies inside the record area, and that their total size fits in that area. The
    /// CRC-32C already covers the records, so only [`RawPage::faults`] checks each record's own
    /// checksum.
    ///
    /// # Errors
    /// Fails if `bytes` is shorter than 4096 bytes or longer than `u32::MAX` bytes, or if one of
    /// these checks fails. The error describes the first fault, with its slot and byte offset where
    /// they apply.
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

    /// Wraps bytes that [`Self::checked`] has already accepted.
    #[inline(always)]
    pub(crate) fn already_checked(bytes: &'a [u8]) -> Self {
        Self { raw: RawPage { bytes }, is_regular: false }
    }

    /// Finds out whether [`Self::find`] can use binary search. A scan does not need to know.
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

    /// Returns the number of records.
    #[inline]
    pub fn len(&self) -> usize {
        self.header().record_count() as usize
    }

    /// Returns whether the page has no records.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the record that slot `index` points to, in O(1).
    ///
    /// # Errors
    /// Fails if there is no such slot.
    #[inline]
    pub fn record(&self, index: usize) -> Result<&'a [u8]> {
        self.slot(index).map(|slot| self.record_of(slot))
    }

    /// Returns the record with this timestamp and tuple id. If several records match, it returns
    /// the record in the last matching slot, which is the one pushed most recently.
    ///
    /// This takes O(log n), or O(n) if the page's slots are not in order.
    #[inline]
    pub fn find(&self, timestamp: u64, tuple_id: u64) -> Option<&'a [u8]> {
        self.position(timestamp, tuple_id).map(|index| self.known_record(index))
    }

    /// Returns the slot index of the record that [`find`](Self::find) would return.
    #[inline(always)]
    pub fn position(&self, timestamp: u64, tuple_id: u64) -> Option<usize> {
        // The slots are stored in reverse order.
        let (slots, id) = (self.stored_slots(), (timestamp, tuple_id));
        let at = if self.is_regular {
            slots.partition_point(|slot| slot.id() > id)
        } else {
            slots.iter().position(|slot| slot.id() == id)?
        };
        (slots.get(at)?.id() == id).then(|| slots.len() - 1 - at)
    }

    /// Returns each slot together with its record, in slot order.
    pub fn records(
        &self,
    ) -> impl ExactSizeIterator<Item = (&'a PageSlot, &'a [u8])> + DoubleEndedIterator + Clone + use<'a>
    {
        let page = *self;
        self.slots().map(move |slot| (slot, page.record_of(slot)))
    }

    /// Returns the record of `slot`, which must be one of this page's slots.
    #[inline(always)]
    pub(crate) fn record_of(&self, slot: &PageSlot) -> &'a [u8] {
        &self.raw.bytes[slot.range()]
    }

    /// Returns the record at `index`, which must be below [`Self::len`]. It does not read the
    /// header, which saves a cache miss.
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
