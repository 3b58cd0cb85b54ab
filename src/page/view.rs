//! A checked page.

use core::ops::Deref;

use zerocopy::FromBytes;

use super::RawPage;
use super::layout::{PageSlot, slot_at};
use crate::error::Result;

/// A page whose records can be read in O(1). The [module's page](super) has an example.
///
/// It derefs to a [`RawPage`], which gives the header, the slots and the checksums.
#[derive(Clone, Copy, Debug)]
pub struct PageView<'a>(RawPage<'a>);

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
        Self::checked(bytes, true)
    }

    /// Checks what [`new`](Self::new) does, apart from the CRC-32C, in time linear in the slots.
    ///
    /// # Errors
    /// The first fault, with its slot and byte offset where it has them.
    pub fn without_checksum(bytes: &'a [u8]) -> Result<Self> {
        Self::checked(bytes, false)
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
        check().map(|()| Self(page)).map_err(|fault| page.older_header().unwrap_or(fault))
    }

    /// For bytes that [`Self::checked`] has accepted.
    #[inline(always)]
    pub(crate) fn already_checked(bytes: &'a [u8]) -> Self {
        Self(RawPage { bytes })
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
        &self.0.bytes[slot.range()]
    }

    /// For an `index` that is known to be below [`Self::len`]. It saves the header's cache miss.
    #[inline(always)]
    pub(crate) fn known_record(&self, index: usize) -> &'a [u8] {
        let from_slot = &self.0.bytes[slot_at(self.0.bytes.len(), index)..];
        self.record_of(
            PageSlot::ref_from_prefix(from_slot).expect("a slot lies before the tailer").0,
        )
    }
}

impl<'a> Deref for PageView<'a> {
    type Target = RawPage<'a>;

    #[inline(always)]
    fn deref(&self) -> &RawPage<'a> {
        &self.0
    }
}
