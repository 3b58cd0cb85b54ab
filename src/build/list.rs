//! The builder of a list, in Fory's layout or MuduDB's.

use alloc::vec::Vec;
use core::fmt;

use super::pending::Pending;
use super::sink::{NodeOf, Sink, Target};
use super::to_field::ToField;
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Coding, Kind, LIST_HEADER, Lists, Scalar, WORD};
use crate::kernel;
use crate::layout::Node;
use crate::view::{ListView, Value};

impl<'w> Sink<'w> {
    /// Starts a list of exactly `len` items.
    ///
    /// # Errors
    /// Fails if the sink's type is not a list, if the type fixes a length other than `len`, or if
    /// `len` items are too many for the format's offsets.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn list(self, len: usize) -> Result<ListBuilder<'w>> {
        match self.node.list_item() {
            Some(item) => ListBuilder::start(self, item, len),
            None => Err(self.refuse("a list")),
        }
    }

    /// Writes a whole list at once. `item` describes the list's items, and must have exactly the
    /// type `T`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn scalars<T: Scalar>(self, item: &'w Node, items: &[T]) -> Result<()> {
        let rules = self.target.rules.nested();
        if rules.item_width(T::KIND, item.digits()) == 0 {
            let mut list = ListBuilder::start(self, item, items.len())?;
            items
                .iter()
                .try_for_each(|&item| list.push_with(|sink| sink.stored(item)).map(drop))?;
            return list.finish();
        }
        self.whole_list(
            item,
            items.len(),
            #[inline(always)]
            |buffer| match rules.coding {
                Coding::LittleEndian => {
                    kernel::append_each(buffer, items, |item| item.encode(Coding::LittleEndian))
                }
                coding => kernel::append_each(buffer, items, |item| item.encode(coding)),
            },
        )
    }

    /// Writes a copy of `list`, as one piece if its items are plain numbers that need no change.
    pub(super) fn copy_of_list(self, list: ListView<'_>) -> Result<()> {
        let (array, rules) = (list.array(), self.target.rules.nested());
        if let Some(item) = self.node.list_item()
            && matches!(item.kind(), Kind::Number(_))
            && item.scalar() == array.item.scalar()
            && rules.is(array.rules)
            && let Some(numbers) = array.plain_numbers()
        {
            return self.whole_list(item, list.len(), |buffer| buffer.extend_from_slice(numbers));
        }
        let mut copy = self.list(list.len())?;
        for item in list.iter()? {
            copy.push(item?)?;
        }
        copy.finish()
    }

    /// Writes a list whose `len` items are all added by `append`. The items must be stored inline,
    /// and none may be NULL.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn whole_list(
        self,
        item: &'w Node,
        len: usize,
        append: impl FnOnce(&mut Vec<u8>),
    ) -> Result<()> {
        let slots = self.target.rules.nested().slots;
        let ListBuilder { pending, .. } = ListBuilder::with_blank_items(self, item, len, false)?;
        let buffer = &mut *pending.sink.buffer;
        append(buffer);
        let end = pending.start + slots.padded((buffer.len() - pending.start) as u64) as usize;
        kernel::append_zeros(buffer, WORD, true);
        buffer.truncate(end);
        pending.finish()
    }
}

/// A builder that writes the items of a list in order. If it is dropped unfinished, the items
/// written so far are discarded.
///
/// You can pass a slice or a `Vec` straight to `set`. Use this builder for items that are produced
/// one at a time.
///
/// ```
/// use tupleview::{RowBuilder, RowDesc, RowView};
///
/// let desc = RowDesc::new(&"tags:list<text?>".parse()?)?;
/// let mut builder = RowBuilder::new(&desc);
/// let mut row = builder.start();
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
    fn start(sink: Sink<'w>, item: &'w Node, len: usize) -> Result<Self> {
        Self::with_blank_items(sink, item, len, true)
    }

    /// Writes the list's header and null bitmap. If `are_blank` is true, it also appends zeros for
    /// the items or their slots. Otherwise the buffer ends where the first item will start.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_blank_items(
        sink: Sink<'w>,
        item: &'w Node,
        len: usize,
        are_blank: bool,
    ) -> Result<Self> {
        let rules = sink.target.rules.nested();
        let width = rules.item_width(item.kind(), item.digits());
        let length = sink.node().length;
        let pending = Pending::new(sink);
        if length != 0 && len != length as usize {
            return Err(pending.locate(Error::count_mismatch(length as usize, len)));
        }
        // `u32::MAX` items already exceed every size limit, and capping the count there keeps the
        // sums below from overflowing.
        let count = (len as u64).min(u32::MAX.into());
        let header = match rules.lists {
            Lists::Slotted => count.to_le_bytes(),
            // The size, in the upper half, is filled in at the end.
            Lists::Packed => count.to_be_bytes(),
        };
        let items_offset = rules.items_at(count as usize);
        let least_size =
            items_offset as u64 + rules.slots.padded(count * rules.least_item_size(width) as u64);
        pending.sink.check_room(least_size).map_err(|error| pending.locate(error))?;
        let fixed_size = if !are_blank || (rules.packs_lists() && width == 0) {
            items_offset as u64
        } else {
            least_size
        };
        let start = pending.start;
        kernel::append_zeros(pending.sink.buffer, fixed_size as usize, false);
        pending.sink.buffer[start..start + LIST_HEADER].copy_from_slice(&header);
        Ok(Self { pending, item, len, written: 0, width, items_at: start + items_offset })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn next_sink(&mut self, names_itself: bool) -> Result<Sink<'_>> {
        let index = self.written;
        if index == self.len {
            return Err(self.pending.locate(Error::count_mismatch(self.len, index + 1)));
        }
        let rules = self.pending.sink.target.rules.nested();
        let target = Target {
            rules,
            container_at: self.pending.start,
            at: self.items_at + index * rules.least_item_size(self.width),
            width: self.width,
            has_slot: !rules.packs_lists(),
            null_byte: self.pending.start + LIST_HEADER + index / 8,
            null_mask: u8::from(self.item.nullable) << (index % 8),
            has_old_bit: false,
            has_old_bytes: false,
            nullable: self.item.nullable,
            kind: self.item.kind(),
            digits: self.item.digits(),
        };
        let names_itself = names_itself && self.pending.sink.names_itself;
        let (buffer, node) = (&mut *self.pending.sink.buffer, NodeOf::Item(self.item));
        Ok(Sink { buffer, target, node, tally: Some(&mut self.written), names_itself })
    }

    /// Writes the next item.
    ///
    /// # Errors
    /// Fails if the list already has all its items, or if the value does not suit the item type.
    /// The builder stays usable after an error.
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

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn blame(&self, error: Error) -> Error {
        self.pending.locate(error.in_field(&self.item.name).in_item(self.written))
    }

    /// Writes NULL as the next item.
    ///
    /// # Errors
    /// Fails if the list already has all its items, or if the item type is not nullable.
    pub fn push_null(&mut self) -> Result<&mut Self> {
        self.push(Value::Null)
    }

    /// Starts the next item, a list of exactly `len` items.
    ///
    /// # Errors
    /// Fails if this list already has all its items, if the item type is not a list or fixes a
    /// length other than `len`, or if `len` items are too many for the format's offsets.
    pub fn list(&mut self, len: usize) -> Result<ListBuilder<'_>> {
        self.next_sink(true)?.list(len)
    }

    /// Finishes the list, which becomes the value of the field or item that it was started for.
    ///
    /// # Errors
    /// Fails if fewer items were written than the length given at the start, or if the list is too
    /// large for the offsets of its container.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish(self) -> Result<()> {
        if self.written != self.len {
            return Err(self.pending.locate(Error::count_mismatch(self.len, self.written)));
        }
        self.pending.finish()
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
