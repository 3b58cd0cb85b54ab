//! The memory that a builder reuses: the bytes of one whole record, and which fields it has.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hint::assert_unchecked;

use super::draft::{Draft, check_required};
use super::key::{SetKey, in_turn};
use super::pending::write_own_size;
use super::progress::Progress;
use super::sink::Sink;
use super::whole_row::{RowValues, RowWriter};
use crate::check::Unlocked;
use crate::error::{Error, Result};
use crate::format::{Format, WORD, in_dialect};
use crate::kernel;
use crate::layout::{Layout, Place};
use crate::view::{ColumnType, ColumnTypes, Columns};

/// A fixed area up to this size is blanked with a few stores, and no call.
const SMALL: usize = 64;

/// The record that a builder is filling. Every method must be given the layout that the record was
/// made for.
///
/// The caller keeps the [position](Progress::position) in a local variable, where it can stay in a
/// register, and stores it here only for the calls that leave the fast path.
#[derive(Clone)]
pub(super) struct Record {
    /// Copies of the layout's id and minimum size, kept here to save a load through the layout.
    layout_id: u64,
    min_size: usize,
    /// The record's bytes. The buffer is never shorter than the fixed area, and the bytes of that
    /// area that belong to no field are zero.
    buffer: Vec<u8>,
    /// A fixed area in which every field is NULL or zero, and zeros after it up to [`SMALL`].
    blank: Box<[u8]>,
    progress: Progress,
    draft: Draft,
    /// Once the position reaches this value, the record is complete with no check or reordering. It
    /// is `u64::MAX`, which no position reaches, after the record has left the fast path.
    quick_end: u64,
}

impl Record {
    pub fn new(layout: &Layout) -> Self {
        let mut buffer = Vec::new();
        Draft::write_blank(layout, &mut buffer);
        buffer.resize(buffer.len().max(SMALL), 0);
        Self {
            layout_id: layout.id(),
            min_size: layout.min_size(),
            blank: buffer.as_slice().into(),
            buffer,
            progress: Progress::new(layout),
            draft: Draft::new(layout),
            quick_end: u64::MAX,
        }
    }

    /// Makes the record blank, and returns the first position.
    #[inline(always)]
    pub fn clear(&mut self, layout: &Layout) -> u64 {
        if self.quick_end == u64::MAX {
            self.return_to_the_quick_way(layout);
        }
        self.draft.rewind();
        self.blank_out();
        self.layout_id
    }

    #[inline(never)]
    fn return_to_the_quick_way(&mut self, layout: &Layout) {
        self.progress.clear();
        self.draft = Draft::new(layout);
        if !layout.reserves_room() {
            self.quick_end = self.progress.complete_position;
        }
    }

    #[inline(always)]
    fn blank_out(&mut self) {
        match <&[u8; SMALL]>::try_from(&*self.blank) {
            Ok(blank) if self.buffer.capacity() >= SMALL => {
                // SAFETY: there is room for the block, and the fixed area is no longer than `blank`.
                unsafe {
                    self.buffer.as_mut_ptr().cast::<[u8; SMALL]>().write(*blank);
                    self.buffer.set_len(self.min_size);
                }
            }
            _ => self.blank_out_any(),
        }
    }

    #[inline(never)]
    fn blank_out_any(&mut self) {
        self.buffer.truncate(self.min_size);
        self.buffer.copy_from_slice(&self.blank[..self.min_size]);
        self.buffer.reserve(SMALL);
    }

    /// Stores `position` in the record, runs `step`, and reads the new position back. This takes
    /// the record off the fast path.
    #[inline(always)]
    pub fn at<R>(&mut self, position: &mut u64, step: impl FnOnce(&mut Self) -> R) -> R {
        (self.progress.position, self.quick_end) = (*position, u64::MAX);
        let outcome = step(self);
        *position = self.progress.position;
        outcome
    }

    #[inline(always)]
    pub fn set<F: Format, K: SetKey<V>, V>(
        &mut self,
        layout: &Layout,
        position: &mut u64,
        key: K,
        value: V,
    ) -> Result<()> {
        let now = *position;
        in_dialect::<F, _, _, _>(
            (self, position, value),
            #[inline(always)]
            |rules| key.place_in_turn(now, rules),
            #[inline(always)]
            |(this, position, value), rules, place| {
                this.draft.step_on(place);
                match K::write(&value, Sink::of_field(layout, rules, &mut this.buffer, 0, place)) {
                    Ok(()) => *position = now + 1,
                    Err(error) => {
                        return Err(
                            this.at(position, |this| this.failed(layout, place.index, error))
                        );
                    }
                }
                Ok(())
            },
            #[inline(always)]
            |(this, position, value)| {
                let index = key.shown_index(layout)?;
                this.at(position, |this| this.set_by_index::<K, V>(layout, index, value))
            },
        )
    }

    /// Replaces the record with a row of `values`. If these columns need the builder's bookkeeping,
    /// it writes nothing and returns the values as the `Err`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn write_whole<F: Format, T: ColumnTypes, V: RowValues<T>>(
        &mut self,
        layout: &Layout,
        columns: &Columns<T>,
        values: V,
    ) -> core::result::Result<Result<()>, V> {
        let unset_bits = columns.unset_bits;
        columns.handles.unlock::<F, _, _>(
            self.layout_id,
            T::EXPECTATIONS,
            values,
            #[inline(always)]
            |values, fields| {
                // A field that is set has all its bytes replaced, so only the others need blanking.
                if unset_bits != 0 && !self.blank_out_but_for(unset_bits) {
                    return Err(values);
                }
                let min_size = self.min_size;
                // SAFETY: the buffer is never shorter than the fixed area. Sinks only append to it,
                // and cut that off again.
                Ok(unsafe {
                    kernel::in_registers(
                        &mut self.buffer,
                        #[inline(always)]
                        |buffer: &mut Vec<u8>| {
                            buffer.set_len(min_size);
                            if const { T::EXPECTATIONS.has_nullable() }
                                || fields.rules.has_bit_per_field()
                            {
                                buffer[..WORD].copy_from_slice(&unset_bits.to_le_bytes());
                            }
                            values.write_to(&mut InOrder { layout, fields, buffer })
                        },
                    )
                })
            },
            Err,
        )
    }

    /// Blanks the record, sets its null bitmap to `unset_bits` and returns true. If `unset_bits` is
    /// all ones, which marks columns that need bookkeeping, it does nothing and returns false.
    #[inline(never)]
    fn blank_out_but_for(&mut self, unset_bits: u64) -> bool {
        if unset_bits != u64::MAX {
            self.blank_out();
            self.buffer[..WORD].copy_from_slice(&unset_bits.to_le_bytes());
        }
        unset_bits != u64::MAX
    }

    #[inline(never)]
    fn set_by_index<K: SetKey<V>, V>(
        &mut self,
        layout: &Layout,
        index: usize,
        value: V,
    ) -> Result<()> {
        self.set_with(layout, layout.shown()[index], |sink| K::write(&value, sink))
    }

    #[inline(always)]
    pub fn set_with(
        &mut self,
        layout: &Layout,
        place: Place,
        write: impl FnOnce(Sink<'_>) -> Result<()>,
    ) -> Result<()> {
        match write(self.draft.sink(layout, layout.rules(), &mut self.buffer, 0, place)) {
            Ok(()) => self.progress.mark(place.index as usize),
            Err(error) => return Err(self.failed(layout, place.index, error)),
        }
        Ok(())
    }

    /// Handles a failed write, and names the field in the error. The draft has already advanced to
    /// this field, so the position must pass it too, or an earlier field could take the fast path.
    #[cold]
    fn failed(&mut self, layout: &Layout, index: u32, error: Error) -> Error {
        self.progress.pass_over(index as usize + 1);
        layout.blame(layout.places()[index as usize], error)
    }

    pub fn nested_sink<'w>(
        &'w mut self,
        layout: &'w Layout,
        position: &mut u64,
        place: Place,
    ) -> Sink<'w> {
        self.at(position, |this| this.progress.pass_over(place.index as usize + 1));
        let sink = self.draft.sink(layout, layout.rules(), &mut self.buffer, 0, place);
        Sink { names_itself: true, ..sink }
    }

    pub fn encoded_len(&self, layout: &Layout) -> usize {
        self.draft.encoded_len(layout, &self.buffer)
    }

    /// Makes the bytes canonical, if every required field has a value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn complete<F: Format>(&mut self, layout: &Layout, position: u64) -> Result<()> {
        if position < self.quick_end {
            self.at(&mut { position }, |this| this.check_and_tidy(layout))?;
        }
        if F::IS_OPEN && layout.rules().starts_with_size() {
            write_own_size(&mut self.buffer);
        }
        Ok(())
    }

    #[inline(never)]
    fn check_and_tidy(&mut self, layout: &Layout) -> Result<()> {
        // Nested builders do not mark their fields as set, so a missing mark means only that the
        // bytes must be checked.
        if !self.progress.is_complete() {
            check_required(layout, &self.buffer, |index| self.progress.is_marked(index))?;
        }
        self.draft.tidy(layout, &mut self.buffer, 0);
        Ok(())
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        &self.buffer
    }
}

/// Writes a row in which each field comes once, and the fields with slots come in stored order.
struct InOrder<'w> {
    layout: &'w Layout,
    /// The handles, unlocked for `layout`. `buffer` holds the fixed area of that layout.
    fields: Unlocked<'w>,
    buffer: &'w mut Vec<u8>,
}

impl RowWriter for InOrder<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put<T: ColumnType>(
        &mut self,
        index: usize,
        write: impl FnOnce(Sink<'_>) -> Result<()>,
    ) -> Result<()> {
        let (rules, (proven, _)) = (self.fields.rules, self.fields.place(index));
        // SAFETY: the field's own part and its null bit lie in the fixed area, and no sink cuts that.
        unsafe {
            assert_unchecked(proven.offset as usize + proven.fixed_size() <= self.buffer.len());
            assert_unchecked(usize::from(proven.null_byte) < self.buffer.len());
        }
        let place = in_turn::<T>(proven, rules);
        let sink = Sink::of_field(self.layout, rules, self.buffer, 0, place);
        write(sink.with_clear_bit()).map_err(|error| self.layout.blame(place, error))
    }
}
