//! The builder of a list, in Fory's layout or MuduDB's.

use core::{fmt, slice};

use zerocopy::IntoBytes;

use super::sink::{Pending, Target};
use super::{MapBuilder, Sink, StructBuilder, ToField};
use crate::check::LIST_HEADER;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel;
use crate::layout::{Encoding, Node, PREFIX, Stored, WORD, bitmap_size};
use crate::value::{ListView, Value};

/// Writes the items of a list in order. Dropping it unfinished leaves nothing behind.
///
/// A slice or `Vec` can simply be `set`; this is for items that are made one at a time.
///
/// ```
/// use tupleview::{RowBuilder, RowDesc, RowView};
///
/// let desc = RowDesc::new(&"tags:list<text?>".parse()?)?;
/// let mut row = RowBuilder::new(&desc);
/// let mut tags = row.list("tags", 2)?;
/// tags.push("go")?.push_null()?;
/// tags.finish()?;
/// assert_eq!(format!("{:?}", RowView::new(&desc, row.finish()?)?), r#"{"tags": ["go", NULL]}"#);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[must_use = "the list is discarded unless it is finished"]
pub struct ListBuilder<'w> {
    pending: Pending<'w>,
    item: &'w Node,
    len: usize,
    written: usize,
    width: u32,
    items_at: usize,
}

impl<'w> ListBuilder<'w> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn start(sink: Sink<'w>, item: &'w Node, len: usize) -> Result<Self> {
        let encoding = sink.target.encoding.of_list();
        let width = item.width(encoding);
        let pending = Pending::new(sink);
        // So many items pass every limit, and no more keep the sums below from overflowing.
        let count = (len as u64).min(u32::MAX.into());
        let (header, items_offset, items_size) = if encoding == Encoding::Fory {
            let stride = if width == 0 { WORD as u64 } else { width.into() };
            let padded = (count * stride + WORD as u64 - 1) & !(WORD as u64 - 1);
            (count.to_le_bytes(), LIST_HEADER + bitmap_size(count as usize), padded)
        } else {
            // The size, in the upper half, is filled in at the end.
            (count.to_be_bytes(), LIST_HEADER, count * u64::from(width))
        };
        let fixed_size = items_offset as u64 + items_size;
        let prefixes = if encoding.is_mududb() && width == 0 { count * PREFIX as u64 } else { 0 };
        pending.sink.check_room(fixed_size + prefixes).map_err(|error| pending.locate(error))?;
        let start = pending.start;
        kernel::append_zeros(pending.sink.buffer, fixed_size as usize);
        pending.sink.buffer[start..start + LIST_HEADER].copy_from_slice(&header);
        Ok(Self { pending, item, len, written: 0, width, items_at: start + items_offset })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_sink(&mut self, names_itself: bool) -> Result<Sink<'_>> {
        let index = self.written;
        if index == self.len {
            return Err(self.pending.locate(Error::count_mismatch(self.len, index + 1)));
        }
        let encoding = self.pending.sink.target.encoding.of_list();
        let is_fory = encoding == Encoding::Fory;
        let target = Target {
            encoding,
            container_at: self.pending.start,
            at: self.items_at
                + index * if self.width == 0 && is_fory { WORD } else { self.width as usize },
            width: self.width,
            has_slot: is_fory,
            null_byte: self.pending.start + LIST_HEADER + index / 8,
            null_mask: u8::from(self.item.nullable) << (index % 8),
            is_used: false,
            is_known_nullable: false,
        };
        let names_itself = names_itself && self.pending.sink.names_itself;
        let (buffer, nodes) = (&mut *self.pending.sink.buffer, slice::from_ref(self.item));
        Ok(Sink { buffer, target, nodes, index: 0, tally: Some(&mut self.written), names_itself })
    }

    /// Writes the next item.
    ///
    /// # Errors
    /// The list is full, or the value does not suit the items. The builder stays usable.
    #[inline(always)]
    pub fn push(&mut self, value: impl ToField) -> Result<&mut Self> {
        let index = self.written;
        self.push_with(
            #[inline(always)]
            |sink| value.write_to(sink),
        )?;
        if self.written == index {
            return Err(self.blame(ErrorKind::MissingValue.into()));
        }
        Ok(self)
    }

    #[inline(always)]
    pub(crate) fn push_with(
        &mut self,
        write: impl FnOnce(Sink<'_>) -> Result<()>,
    ) -> Result<&mut Self> {
        match write(self.next_sink(false)?) {
            Ok(()) => Ok(self),
            Err(error) => Err(self.blame(error)),
        }
    }

    #[inline(always)]
    fn blame(&self, error: Error) -> Error {
        self.pending.locate(error.in_field(&self.item.name).in_item(self.written))
    }

    /// Writes NULL as the next item.
    ///
    /// # Errors
    /// The list is full, or its items are not nullable.
    pub fn push_null(&mut self) -> Result<&mut Self> {
        self.push(Value::Null)
    }

    /// Starts the next item, a list of exactly `len` items.
    ///
    /// # Errors
    /// The list is full, or its items are no lists.
    pub fn list(&mut self, len: usize) -> Result<ListBuilder<'_>> {
        self.next_sink(true)?.list(len)
    }

    /// Starts the next item, a map of exactly `len` entries.
    ///
    /// # Errors
    /// The list is full, or its items are no maps.
    pub fn map(&mut self, len: usize) -> Result<MapBuilder<'_>> {
        self.next_sink(true)?.map(len)
    }

    /// Starts the next item, a struct.
    ///
    /// # Errors
    /// The list is full, or its items are no structs.
    pub fn structure(&mut self) -> Result<StructBuilder<'_>> {
        self.next_sink(true)?.structure()
    }

    /// Hands the list to its container.
    ///
    /// # Errors
    /// Fewer items were written than announced, or the container's offsets cannot hold the list.
    #[inline(always)]
    pub fn finish(self) -> Result<()> {
        if self.written != self.len {
            return Err(self.pending.locate(Error::count_mismatch(self.len, self.written)));
        }
        self.pending.finish()
    }

    /// Writes all `len` items at once. They have exactly the type of the list's items.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn finish_with<T: Stored>(mut self, items: &[T]) -> Result<()> {
        if self.width == 0 {
            items
                .iter()
                .try_for_each(|&item| self.push_with(|sink| sink.stored(item)).map(drop))?;
            return self.finish();
        }
        let mududb = self.pending.sink.target.encoding.is_mududb();
        let places =
            self.pending.sink.buffer[self.items_at..].chunks_exact_mut(size_of::<T::Bytes>());
        places
            .zip(items)
            .for_each(|(place, item)| place.copy_from_slice(item.to_bytes(mududb).as_bytes()));
        self.pending.finish()
    }

    pub(super) fn finish_with_copy(mut self, items: ListView<'_>) -> Result<()> {
        for item in items.iter()? {
            self.push(item?)?;
        }
        self.finish()
    }
}

impl fmt::Debug for ListBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ListBuilder")
            .field("written", &self.written)
            .field("len", &self.len)
            .finish()
    }
}
