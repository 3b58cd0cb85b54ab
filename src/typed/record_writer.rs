//! What the derives write their fields with.

use alloc::vec::Vec;

use super::storable::Field;
use crate::build::Sink;
use crate::error::Result;
use crate::kernel;
use crate::layout::Layout;

/// Writes a record whose fields come once each and in order, which needs no bookkeeping.
pub struct RecordWriter<'w> {
    layout: &'static Layout,
    buffer: &'w mut Vec<u8>,
    start: usize,
}

impl<'w> RecordWriter<'w> {
    /// Appends a fixed area of zeros, and returns where it starts.
    #[inline(always)]
    pub(super) fn blank(layout: &'static Layout, buffer: &mut Vec<u8>) -> usize {
        let start = buffer.len();
        kernel::append_zeros(buffer, layout.min_size(), true);
        start
    }

    /// For the [blank](Self::blank) record at `start`.
    #[inline(always)]
    pub(super) fn new(layout: &'static Layout, buffer: &'w mut Vec<u8>, start: usize) -> Self {
        Self { layout, buffer, start }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn put<X: Field<S>, S>(&mut self, index: usize, value: &X) -> Result<()> {
        let Self { layout, start, .. } = *self;
        let place = layout.places()[index];
        let sink = Sink::of_field(layout, layout.rules(), self.buffer, start, place).unused();
        value.write(sink).map_err(|error| layout.blame(place, error))
    }
}
