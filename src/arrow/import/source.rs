//! An Arrow array that is bound to a field, and the loops that write its values.

use std::cell::Cell;
use std::ops::Range;

use arrow_array::Array;
use arrow_buffer::NullBuffer;

use crate::error::{Error, Result};
use crate::format::Scalar;
use crate::layout::{DefaultRecord, Layout, Place};
use crate::{Sink, ToField, View};

/// The values for one field. The loops are compiled separately for each conversion, so that the
/// conversion is inlined.
pub(super) trait Source: Send {
    fn write(&self, index: usize, sink: Sink<'_>, room: &Room) -> Result<()>;

    /// Writes a fixed-width field in every row of `block`.
    fn write_column(&self, layout: &Layout, place: Place, block: &mut Block) {
        // The block is already allocated, so no size limit is needed.
        let room = Room::new(u64::MAX);
        for (position, fault) in block.faults.iter_mut().enumerate() {
            let start = position * layout.min_size();
            let sink = Sink::of_field(layout, layout.rules(), &mut block.bytes, start, place);
            if let Err(error) = self.write(block.start + position, sink, &room) {
                fault.get_or_insert_with(|| layout.blame(place, error));
            }
        }
    }

    /// Writes the values in `items` as a list, or as one half of a map.
    fn write_list(&self, items: Range<usize>, sink: Sink<'_>, room: &Room) -> Result<()> {
        let mut list = sink.list(items.len())?;
        for index in items {
            list.push_with(|sink| self.write(index, sink, room))?;
        }
        list.finish()
    }
}

/// A column whose values are exactly those of its field, so that a list of them is one copy.
struct Same<'a, T, W> {
    values: &'a [T],
    each: Nullable<'a, W>,
}

impl<T: ToField + Sync, W> Source for Same<'_, T, W>
where
    W: Fn(usize, Sink<'_>, &Room) -> Result<()> + Send,
{
    #[inline(always)]
    fn write(&self, index: usize, sink: Sink<'_>, room: &Room) -> Result<()> {
        self.each.write(index, sink, room)
    }

    fn write_list(&self, items: Range<usize>, sink: Sink<'_>, room: &Room) -> Result<()> {
        let has_nulls = |nulls: &NullBuffer| nulls.slice(items.start, items.len()).null_count() > 0;
        match self.each.nulls.filter(|nulls| nulls.null_count() > 0).is_some_and(has_nulls) {
            true => self.each.write_list(items, sink, room),
            false => self.values[items].write_to(sink),
        }
    }
}

/// A source for a field whose type is exactly that of `values`, which are those of `array`.
pub(super) fn unchanged<'a, T: Scalar + ToField + Sync>(
    array: &'a dyn Array,
    values: &'a [T],
) -> Box<dyn Source + 'a> {
    let write_value = |index: usize, sink: Sink<'_>, _: &Room| sink.stored(values[index]);
    Box::new(Same { values, each: Nullable { nulls: array.nulls(), write_value } })
}

struct Nullable<'a, W> {
    nulls: Option<&'a NullBuffer>,
    write_value: W,
}

impl<W: Fn(usize, Sink<'_>, &Room) -> Result<()> + Send> Source for Nullable<'_, W> {
    #[inline(always)]
    fn write(&self, index: usize, sink: Sink<'_>, room: &Room) -> Result<()> {
        if self.nulls.is_some_and(|nulls| nulls.is_null(index)) {
            sink.null()
        } else {
            (self.write_value)(index, sink, room)
        }
    }
}

/// A source that is NULL where `array` is. `write_value` never sees what lies under a NULL.
pub(super) fn source<'a>(
    array: &'a dyn Array,
    write_value: impl Fn(usize, Sink<'_>, &Room) -> Result<()> + Send + 'a,
) -> Box<dyn Source + 'a> {
    Box::new(Nullable { nulls: array.nulls(), write_value })
}

/// A source for a field whose type is exactly `T`.
pub(super) fn scalars<'a, T: Scalar>(
    array: &'a dyn Array,
    value: impl Fn(usize) -> Result<T> + Send + 'a,
) -> Box<dyn Source + 'a> {
    source(array, move |index, sink, _| sink.stored(value(index)?))
}

pub(super) fn only_nulls<'a>() -> Box<dyn Source + 'a> {
    Box::new(Nullable { nulls: None, write_value: |_, sink: Sink<'_>, _: &Room| sink.null() })
}

pub(super) fn only_default<'a>(record: DefaultRecord) -> Box<dyn Source + 'a> {
    let write_value = move |_, sink: Sink<'_>, room: &Room| {
        room.claim(record.bytes().len())?;
        View(record.checked()).value(0)?.write_to(sink)
    };
    Box::new(Nullable { nulls: None, write_value })
}

/// One value of a source, for the setter of a struct.
pub(super) struct Member<'a> {
    pub source: &'a dyn Source,
    pub index: usize,
    pub room: &'a Room,
}

impl ToField for Member<'_> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        self.source.write(self.index, sink, self.room)
    }
}

/// The bytes that a row may still take. A few bytes of Arrow can stand for billions of items.
pub(super) struct Room {
    limit: u64,
    left: Cell<u64>,
}

impl Room {
    pub fn new(limit: u64) -> Self {
        Self { limit, left: Cell::new(limit) }
    }

    #[inline]
    pub fn claim(&self, bytes: usize) -> Result<()> {
        let left = self.left.get().checked_sub(bytes as u64);
        self.left.set(left.ok_or_else(|| crate::arrow::too_large(self.limit))?);
        Ok(())
    }
}

/// The fixed areas of consecutive rows, and the first fault of each row.
#[derive(Default)]
pub(super) struct Block {
    start: usize,
    bytes: Vec<u8>,
    faults: Vec<Option<Error>>,
}

impl Block {
    pub fn rows(&self) -> Range<usize> {
        self.start..self.start + self.faults.len()
    }

    pub fn reset(&mut self, layout: &Layout, rows: Range<usize>) {
        self.start = rows.start;
        self.bytes.clear();
        self.bytes.resize(rows.len() * layout.min_size(), 0);
        self.faults.clear();
        self.faults.resize(rows.len(), None);
    }

    pub fn take(&mut self, layout: &Layout, row: usize) -> Result<&[u8]> {
        let (position, size) = (row - self.start, layout.min_size());
        self.faults[position].take().map_or(Ok(&self.bytes[position * size..][..size]), Err)
    }
}
