//! A record that is being built. Values are appended as they arrive, and are put in order at the
//! end if they arrived out of order.

use alloc::vec::Vec;

use super::sink::Sink;
use crate::error::{ErrorKind, Result};
use crate::format::{Rules, WORD};
use crate::kernel::Span;
use crate::layout::{Cell, Layout, Place};

/// What a builder remembers of the record at the end of its buffer.
#[derive(Clone, Copy)]
pub(crate) struct Draft {
    /// The values stay in order if the next variable-length field has its slot at this offset or
    /// later.
    next_slot: u32,
    out_of_order: bool,
    /// The number of bytes in the buffer that belong to values which were overwritten.
    dead: usize,
}

impl Draft {
    /// Values are appended with no spare room. So if the layout reserves room for some fields, the
    /// record starts as out of order, and `put_in_order` adds that room.
    #[inline]
    pub fn new(layout: &Layout) -> Self {
        Self { next_slot: 0, out_of_order: layout.reserves_room(), dead: 0 }
    }

    /// Resets the draft for a new record. This is enough only if the values of the previous record
    /// all came in order.
    #[inline(always)]
    pub fn rewind(&mut self) {
        self.next_slot = 0;
    }

    /// Appends a record in which every field that has a null bit is NULL.
    pub fn write_blank(layout: &Layout, buffer: &mut Vec<u8>) {
        let start = buffer.len();
        buffer.resize(start + layout.min_size(), 0);
        for place in layout.places() {
            buffer[start + usize::from(place.null_byte)] |= place.null_mask;
        }
    }

    #[inline(always)]
    pub fn sink<'w>(
        &mut self,
        layout: &'w Layout,
        rules: &'static Rules,
        buffer: &'w mut Vec<u8>,
        start: usize,
        place: Place,
    ) -> Sink<'w> {
        if place.width == 0 && place.offset < self.next_slot {
            self.step_back(layout, buffer, start, place.index);
        } else {
            self.step_on(place);
        }
        Sink::of_field(layout, rules, buffer, start, place)
    }

    /// Notes that the field at `place` is written next. It must lie after all fields written so
    /// far.
    #[inline(always)]
    pub fn step_on(&mut self, place: Place) {
        if place.width == 0 {
            self.next_slot = place.offset + 1;
        }
    }

    #[cold]
    fn step_back(&mut self, layout: &Layout, buffer: &mut Vec<u8>, start: usize, index: u32) {
        let place = layout.places()[index as usize];
        // Dropping dead bytes once they are the greater part bounds memory, at constant cost per byte.
        if self.dead > (buffer.len() - start) / 2 {
            self.put_in_order(layout, buffer, start);
        }
        self.out_of_order = true;
        self.dead += stored_len(layout, place, span(layout, &buffer[start..], place));
    }

    /// Returns the length that `record` will have once its values are in order.
    pub fn encoded_len(&self, layout: &Layout, record: &[u8]) -> usize {
        if !self.out_of_order {
            return record.len();
        }
        let values = layout
            .pointers()
            .iter()
            .map(|&place| stored_len(layout, place, span(layout, record, place)));
        layout.min_size() + values.sum::<usize>()
    }

    /// Makes the record canonical.
    #[inline(always)]
    pub fn tidy(&mut self, layout: &Layout, buffer: &mut Vec<u8>, start: usize) {
        if self.out_of_order {
            self.put_in_order(layout, buffer, start);
        }
    }

    /// Copies the values to the end of the buffer in order, then moves them down over the old ones.
    fn put_in_order(&mut self, layout: &Layout, buffer: &mut Vec<u8>, start: usize) {
        let (data_at, copies_at) = (layout.min_size(), buffer.len());
        for &place in layout.pointers() {
            let old = span(layout, &buffer[start..], place);
            if is_set(old) || layout.reserves(place) {
                let new =
                    Span { offset: (data_at + buffer.len() - copies_at) as u32, len: old.len };
                let (slot_at, value_at) =
                    (start + place.offset as usize, start + old.offset as usize);
                buffer[slot_at..slot_at + WORD].copy_from_slice(&layout.rules().slots.slot(new));
                let end = buffer.len() + stored_len(layout, place, old);
                buffer.extend_from_within(value_at..value_at + old.len as usize);
                buffer.resize(end, 0);
            }
        }
        buffer.drain(start + data_at..copies_at);
        (self.out_of_order, self.dead) = (false, 0);
    }
}

fn span(layout: &Layout, record: &[u8], place: Place) -> Span {
    Cell::of_field(layout.nodes(), layout.rules(), record, place).span()
}

/// Returns whether a slot points at a value. A value lies after its own slot, so its offset is
/// never 0, while NULL and unset fields have a slot of zeros.
fn is_set(span: Span) -> bool {
    span.offset != 0
}

fn stored_len(layout: &Layout, place: Place, span: Span) -> usize {
    match layout.reserves(place) {
        true => size_of::<i128>(),
        false => layout.rules().slots.padded(span.len.into()) as usize,
    }
}

/// Fails with the name of the first required field that has no value.
///
/// The bytes show whether a field was set, except for the fixed-length fields of a tuple. For
/// those, `was_set` is asked.
pub(super) fn check_required(
    layout: &Layout,
    record: &[u8],
    was_set: impl Fn(usize) -> bool,
) -> Result<()> {
    let has_value = |place: Place| match (place.null_mask, place.width) {
        (0, 0) => is_set(span(layout, record, place)),
        (0, _) => was_set(place.index as usize),
        _ => !Cell::of_field(layout.nodes(), layout.rules(), record, place).is_null(),
    };
    match layout
        .nodes()
        .iter()
        .zip(layout.places().iter())
        .find(|&(node, &place)| !node.nullable && !has_value(place))
    {
        Some((node, _)) => Err(node.name.blame(ErrorKind::MissingValue.into())),
        None => Ok(()),
    }
}
