//! The writer that derived code uses to write a struct's fields.

use alloc::vec::Vec;

use super::storable::Field;
use crate::build::Sink;
use crate::error::Result;
use crate::kernel;
use crate::layout::{Layout, Layouts};

/// Writes a record. Each field must be written once and in order, so no bookkeeping is needed.
pub struct RecordWriter<'w> {
    layout: &'w Layout,
    buffer: &'w mut Vec<u8>,
    start: usize,
}

impl<'w> RecordWriter<'w> {
    /// Appends a fixed area of zeros, and returns where it starts.
    #[inline(always)]
    pub(super) fn blank(layout: &Layout, buffer: &mut Vec<u8>) -> usize {
        let start = buffer.len();
        kernel::append_zeros(buffer, layout.min_size(), true);
        start
    }

    /// Creates a writer for the [blank](Self::blank) record at `start`.
    #[inline(always)]
    pub(super) fn new(layout: &'w Layout, buffer: &'w mut Vec<u8>, start: usize) -> Self {
        Self { layout, buffer, start }
    }

    /// Writes a whole record in a new buffer, such as the record that holds a field's default.
    pub fn alone(
        layout: &Layout,
        fill: impl FnOnce(RecordWriter<'_>) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        let start = RecordWriter::blank(layout, &mut buffer);
        fill(RecordWriter::new(layout, &mut buffer, start)).map(|()| buffer)
    }

    /// Writes a nested struct into `sink`.
    #[inline(always)]
    pub fn nested(
        layouts: &Layouts,
        sink: Sink<'_>,
        fill: impl FnOnce(RecordWriter<'_>) -> Result<()>,
    ) -> Result<()> {
        sink.appended_by(
            #[inline(always)]
            |buffer| {
                let start = RecordWriter::blank(&layouts.row, buffer);
                fill(RecordWriter::new(&layouts.row, buffer, start))
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn put<X: Field<S>, S>(&mut self, index: usize, value: &X) -> Result<()> {
        self.put_by(
            index,
            #[inline(always)]
            |sink| value.write(sink),
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn put_by(
        &mut self,
        index: usize,
        write: impl FnOnce(Sink<'_>) -> Result<()>,
    ) -> Result<()> {
        let Self { layout, start, .. } = *self;
        let place = layout.places()[index];
        let sink = Sink::of_field(layout, layout.rules(), self.buffer, start, place).unused();
        write(sink).map_err(|error| layout.blame(place, error))
    }

    /// Writes an enum's variant, and NULL for all the others.
    #[inline(always)]
    pub fn put_only(
        mut self,
        index: usize,
        write: impl FnOnce(Sink<'_>) -> Result<()>,
    ) -> Result<()> {
        for other in (0..self.layout.places().len()).filter(|&other| other != index) {
            self.put_by(other, |sink| sink.null())?;
        }
        self.put_by(index, write)
    }
}
