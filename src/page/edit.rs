//! Removing, replacing and changing the records of a page.

use core::ops::Range;

use super::builder::PageBuilder;
use super::layout::{HEADER_BYTES, PageSlot, RECORD_ALIGN, SLOT_BYTES, record_checksum, slot_at};
use crate::error::{Error, ErrorKind, Result};
use crate::tuple::{TupleDesc, TupleViewMut};

/// The record that is being edited. No other record overlaps it.
#[derive(Clone)]
struct Target {
    index: usize,
    range: Range<usize>,
}

impl Target {
    /// Returns whether the record of `other` has to move when this record changes its size. An
    /// empty record can have the same offset as this one, and does not move.
    #[inline(always)]
    fn lies_below(&self, other: &PageSlot) -> bool {
        other.range().end > self.range.start
    }
}

impl PageBuilder<'_> {
    /// Removes the record with this timestamp and tuple id, in time linear in the size of the page.
    /// The slots after its slot are renumbered.
    ///
    /// # Errors
    /// Fails with [`UnknownRecord`](ErrorKind::UnknownRecord) if there is no such record. Fails
    /// with [`Corrupt`](ErrorKind::Corrupt) if the slots are out of order, if a record is
    /// misaligned, or if records overlap in such a way that the edit would damage the page.
    pub fn remove(&mut self, timestamp: u64, tuple_id: u64) -> Result<()> {
        let target = self.resizable(timestamp, tuple_id)?;
        self.renew_lent();
        self.resize(&target, 0);
        let (len, count) = (self.bytes.len(), self.view().len());
        let (lowest, at) = (slot_at(len, count - 1), slot_at(len, target.index));
        self.bytes.copy_within(lowest..at, lowest + SLOT_BYTES);
        self.bytes[lowest..lowest + SLOT_BYTES].fill(0);
        self.settle(count - 1);
        Ok(())
    }

    /// Replaces the record that has this timestamp and tuple id with `record`, which may have
    /// another size. It takes time linear in the size of the page, and the record keeps its slot.
    ///
    /// # Errors
    /// Fails with [`UnknownRecord`](ErrorKind::UnknownRecord) if there is no such record, and with
    /// [`NoRoom`](ErrorKind::NoRoom) if the new record does not fit. Fails with
    /// [`Corrupt`](ErrorKind::Corrupt) if the slots are out of order, if a record is misaligned, or
    /// if records overlap in such a way that the edit would damage the page.
    pub fn replace(&mut self, timestamp: u64, tuple_id: u64, record: &[u8]) -> Result<()> {
        let target = self.resizable(timestamp, tuple_id)?;
        let (needed, available) = (record.len() as u64, self.room_at(&target) as u64);
        if needed > available {
            return Err(ErrorKind::NoRoom { needed, available }.into());
        }
        self.renew_lent();
        self.resize(&target, record.len());
        self.bytes[target.range.start..][..record.len()].copy_from_slice(record);
        self.slot_mut(target.index).checksum.set(record_checksum(record));
        self.settle(self.view().len());
        Ok(())
    }

    /// Returns the size of the largest record that [`replace`](Self::replace) would accept in place
    /// of the record with this timestamp and tuple id.
    ///
    /// # Errors
    /// Fails with [`UnknownRecord`](ErrorKind::UnknownRecord) if there is no such record. Fails
    /// with [`Corrupt`](ErrorKind::Corrupt) if the slots are out of order, if a record is
    /// misaligned, or if records overlap in such a way that replacing one would damage the page.
    pub fn room_to_replace(&self, timestamp: u64, tuple_id: u64) -> Result<usize> {
        self.resizable(timestamp, tuple_id).map(|target| self.room_at(&target))
    }

    /// Validates the record with this timestamp and tuple id as a tuple of `desc`, and returns a
    /// view that overwrites its fields in place. It takes time linear in the number of slots and in
    /// the size of the record.
    ///
    /// ```
    /// use tupleview::page::PageBuilder;
    /// use tupleview::{TupleDesc, TupleView};
    ///
    /// let (desc, mut buffer) = (TupleDesc::new(&"hits:i32".parse()?)?, [0; 4096]);
    /// let mut page = PageBuilder::new(&mut buffer, 0)?;
    /// page.push(1, 7, &[0; 4])?;
    /// page.edit(1, 7, &desc)?.set("hits", 42)?;
    /// assert_eq!(TupleView::new(&desc, page.finish().record(0)?)?.try_get::<i32>("hits")?, 42);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails if the page's [schema hash](Self::set_schema_hash) is set and does not match `desc`.
    /// For a page that MuduDB wrote, the matching descriptor is the one that `mududb::TableDesc`
    /// gives for it.
    ///
    /// It also fails if there is no such record, if the record is a stamped tuple or is not a valid
    /// tuple, if another record overlaps it, or if the page's slots are out of order or one of its
    /// records is misaligned.
    #[inline]
    pub fn edit<'e>(
        &'e mut self,
        timestamp: u64,
        tuple_id: u64,
        desc: &'e TupleDesc,
    ) -> Result<TupleViewMut<'e>> {
        let named = self.header().schema_hash();
        if named != 0 && !desc.is_named_by(named) {
            return Err(another_descriptor(named, desc));
        }
        let Target { index, range } = self.target(timestamp, tuple_id)?;
        if self.lent.is_some() {
            TupleViewMut::new(desc, &mut self.bytes[range.clone()])
                .map_err(|error| error.in_slot(index))?;
            self.renew_lent();
        }
        let tuple = TupleViewMut::new(desc, &mut self.bytes[range])
            .map_err(|error| error.in_slot(index))?;
        self.lent = Some(index);
        Ok(tuple)
    }

    #[inline]
    pub(super) fn require_regular(&self) -> Result<()> {
        let why =
            "the page cannot be edited: its slots are out of order, or a record is misaligned";
        if self.is_regular { Ok(()) } else { Err(Error::corrupt(why)) }
    }

    #[inline]
    fn target(&self, timestamp: u64, tuple_id: u64) -> Result<Target> {
        self.require_regular()?;
        let page = self.view();
        let unknown = || ErrorKind::UnknownRecord { timestamp, tuple_id };
        let index = page.position(timestamp, tuple_id).ok_or_else(unknown)?;
        let target = Target { index, range: page.slot(index)?.range() };
        let Range { start, end } = target.range;
        let overlaps =
            |slot: &&PageSlot| target.lies_below(slot) & ((slot.offset() as usize) < end);
        // The edit must not move an earlier record with the same id past this one, as slots with
        // equal ids are sorted by offset.
        let earlier = index.checked_sub(1).and_then(|earlier| page.slot(earlier).ok());
        let count_overlaps = || page.stored_slots().iter().filter(overlaps).count();
        if (!self.is_disjoint && count_overlaps() > usize::from(start < end))
            || earlier
                .is_some_and(|slot| slot.id() == (timestamp, tuple_id) && target.lies_below(slot))
        {
            return Err(
                Error::corrupt("the record cannot be edited: another overlaps it").in_slot(index)
            );
        }
        Ok(target)
    }

    /// Finds a record and checks that it can be resized. A page is valid only while the sizes of
    /// its records add up to no more than the space up to the end of the highest one. If some
    /// records overlap, shrinking or removing another record can break that rule.
    fn resizable(&self, timestamp: u64, tuple_id: u64) -> Result<Target> {
        let target = self.target(timestamp, tuple_id)?;
        if self.is_disjoint {
            return Ok(target);
        }
        let freed = aligned(target.range.len());
        let (total, end) = self.others(&target).fold((0, HEADER_BYTES), |(total, end), slot| {
            let moved_by = if target.lies_below(slot) { freed } else { 0 };
            (total + slot.range().len(), end.max(slot.range().end - moved_by))
        });
        if total > end - HEADER_BYTES {
            return Err(Error::corrupt("the page cannot be edited: its records overlap"));
        }
        Ok(target)
    }

    fn others(&self, target: &Target) -> impl Iterator<Item = &PageSlot> {
        let slots = self.view().slots().enumerate();
        slots.filter(|&(index, _)| index != target.index).map(|(_, slot)| slot)
    }

    /// Returns the end offset of the highest record above the target, or `None` if there is none.
    fn end_above(&self, target: &Target) -> Option<usize> {
        self.others(target)
            .filter(|slot| target.lies_below(slot))
            .map(|slot| slot.range().end)
            .max()
    }

    fn room_at(&self, target: &Target) -> usize {
        let slots_at = slot_at(self.bytes.len(), self.view().len() - 1);
        match self.end_above(target) {
            Some(end) => {
                aligned(target.range.len()) + (slots_at - end) / RECORD_ALIGN * RECORD_ALIGN
            }
            None => slots_at - target.range.start,
        }
    }

    /// Replaces the target with `len` zero bytes, and moves the records above it. The caller has
    /// checked that they fit.
    fn resize(&mut self, target: &Target, len: usize) {
        let (start, used) = (target.range.start, self.header().first_free() as usize);
        if let Some(end) = self.end_above(target) {
            let (from, to) = (aligned(target.range.end), aligned(start + len));
            self.bytes.copy_within(from..end, to);
            self.bytes[start..to].fill(0);
            for index in (0..self.view().len()).filter(|&index| index != target.index) {
                let slot = self.slot_mut(index);
                if target.lies_below(slot) {
                    slot.offset.set((slot.offset() as usize - from + to) as u32);
                }
            }
            let moved_end = end - from + to;
            self.bytes[moved_end..used.max(moved_end)].fill(0);
        } else {
            self.bytes[start..used].fill(0);
        }
        self.slot_mut(target.index).size.set(len as u32);
    }

    /// Works out the header's counts from the first `count` slots.
    fn settle(&mut self, count: usize) {
        let ranges = self.view().slots().take(count).map(PageSlot::range);
        let (last, end) = ranges.fold((HEADER_BYTES, HEADER_BYTES), |(last, end), range| {
            (last.max(range.start), end.max(range.end))
        });
        self.set_extent(count, last, end);
    }
}

#[cold]
fn another_descriptor(named: u64, desc: &TupleDesc) -> Error {
    let given = desc.fingerprint();
    let why = format!(
        "the page names the descriptor {named:#018x}, but the one given has the fingerprint {given:#018x}"
    );
    ErrorKind::SchemaMismatch(why.into()).into()
}

fn aligned(len: usize) -> usize {
    len.next_multiple_of(RECORD_ALIGN)
}
