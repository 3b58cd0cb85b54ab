//! Moving the upper half of a page to another.

use super::builder::PageBuilder;
use super::layout::{HEADER_BYTES, PageSlot, RECORD_ALIGN, SLOT_BYTES, TAILER_BYTES, slot_at};
use crate::error::{Error, Result};

impl PageBuilder<'_> {
    /// Splits the page, in linear time, by moving the records of its last slots to `upper`. About
    /// half of the bytes in use are moved.
    ///
    /// Returns the timestamp and tuple id of the first record that moved. Every record that stays
    /// has a smaller pair.
    ///
    /// `upper` is given this page's schema hash and tuple format version. You must set the links
    /// and the log sequence numbers of both pages yourself.
    ///
    /// # Errors
    /// Fails if `upper` is not empty or is smaller than this page, or if this page does not have at
    /// least two records that differ in timestamp or tuple id. It also fails if the slots of this
    /// page are out of order, if a record is misaligned, or if overlapping records add up to more
    /// than a page holds. Neither page is changed after an error.
    pub fn split_into(&mut self, upper: &mut PageBuilder<'_>) -> Result<(u64, u64)> {
        self.require_regular()?;
        if upper.header().first_free() as usize != HEADER_BYTES
            || !upper.view().is_empty()
            || upper.bytes.len() < self.bytes.len()
        {
            return Err(Error::invalid_input(
                "a page is split into an empty one of at least its size",
            ));
        }
        let (kept, first_moved) = self.middle()?;
        self.renew_lent();
        let (page, header) = (self.view(), *self.header());
        upper
            .set_schema_hash(header.schema_hash())
            .set_tuple_format_version(header.tuple_format_version());
        for (slot, record) in page.records().skip(kept) {
            upper.append(*slot, record);
        }

        // The records that stay are packed by copying them to the free space of `upper`, which has
        // room for them, and back again.
        let (start, mut staged) = (upper.header().first_free() as usize, 0);
        let free = &mut upper.bytes[..];
        for (_, record) in page.records().take(kept) {
            free[start + staged..][..record.len()].copy_from_slice(record);
            staged += record.len();
        }
        let slots_at = slot_at(self.bytes.len(), kept - 1);
        self.bytes[HEADER_BYTES..slots_at].fill(0);
        let (mut records, mut last) = (&free[start..], HEADER_BYTES..HEADER_BYTES);
        for index in 0..kept {
            let (slot, offset) = (self.slot_mut(index), last.end.next_multiple_of(RECORD_ALIGN));
            slot.offset.set(offset as u32);
            last = slot.range();
            self.bytes[last.clone()].copy_from_slice(&records[..last.len()]);
            records = &records[last.len()..];
        }
        free[start..start + staged].fill(0);
        self.set_extent(kept, last.start, last.end);
        Ok(first_moved)
    }

    /// Chooses where to split. Returns the number of slots that stay, and the id of the first slot
    /// that moves.
    fn middle(&self) -> Result<(usize, (u64, u64))> {
        let slots = self.view().slots();
        let space = |slot: &PageSlot| {
            u64::from(slot.size()).next_multiple_of(RECORD_ALIGN as u64) + SLOT_BYTES as u64
        };
        let total: u64 = slots.clone().map(space).sum();
        // The limit allows for the last record needing no padding. Only overlapping records can add
        // up to more.
        if total >= (self.bytes.len() - HEADER_BYTES - TAILER_BYTES + RECORD_ALIGN) as u64 {
            return Err(Error::corrupt("the page cannot be split: its records overlap"));
        }
        let mut below = 0;
        let cuts = slots.clone().zip(slots.skip(1)).zip(1..).filter_map(|((last, next), kept)| {
            below += space(last);
            (last.id() != next.id()).then(|| (total.abs_diff(2 * below), kept, next.id()))
        });
        let (_, kept, id) = cuts
            .min()
            .ok_or_else(|| Error::invalid_input("a page needs records of two ids to be split"))?;
        Ok((kept, id))
    }
}
