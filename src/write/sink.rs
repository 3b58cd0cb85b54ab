//! The place for one value in a container that is being written.

use alloc::vec::Vec;
use core::{fmt, slice};

use zerocopy::{FromZeros, IntoBytes};

use super::{ListBuilder, MapBuilder, StructBuilder, ToField, with_fixed_bytes};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel;
use crate::layout::{Encoding, Layout, Node, PREFIX, Place, Shape, Span, Stored, WORD};
use crate::schema::DataType;
use crate::value::Value;

/// Takes the value of one field, item, key or map value, for an implementation of
/// [`ToField`](crate::ToField).
pub struct Sink<'w> {
    pub(super) buffer: &'w mut Vec<u8>,
    pub(super) target: Target,
    /// The node is looked up on demand, as writing by handle never needs it.
    pub(super) nodes: &'w [Node],
    pub(super) index: usize,
    /// The holder's count of items, raised when the value is whole.
    pub(super) tally: Option<&'w mut usize>,
    /// Whether a builder opened here must put the way to itself in its errors. If not, it runs
    /// inside a `set` or `push`, which adds that on the way out.
    pub(super) names_itself: bool,
}

/// Positions in the buffer.
#[derive(Clone, Copy)]
pub(super) struct Target {
    /// Of the container.
    pub encoding: Encoding,
    pub container_at: usize,
    /// Of the value if `width` is not 0, else of its slot.
    pub at: usize,
    pub width: u32,
    /// False at the root, for the two halves of a map, and in MuduDB's lists.
    pub has_slot: bool,
    pub null_byte: usize,
    pub null_mask: u8,
    /// Whether the null bit or the value may be left from before. If not, both are zero.
    pub is_used: bool,
    /// Spares NULL a look at the node.
    pub is_known_nullable: bool,
}

impl Target {
    /// For a Fory value that is only appended, as part of what starts at `container_at`.
    #[inline(always)]
    pub fn appended(container_at: usize) -> Self {
        Self {
            encoding: Encoding::Fory,
            container_at,
            at: 0,
            width: 0,
            has_slot: false,
            null_byte: 0,
            null_mask: 0,
            is_used: false,
            is_known_nullable: false,
        }
    }
}

impl<'w> Sink<'w> {
    /// For a whole list or map at the end of `buffer`.
    pub(crate) fn of_root(node: &'w Node, buffer: &'w mut Vec<u8>) -> Self {
        let target = Target::appended(buffer.len());
        Self {
            buffer,
            target,
            nodes: slice::from_ref(node),
            index: 0,
            tally: None,
            names_itself: true,
        }
    }

    /// For a field of the record that starts at `start`.
    #[inline(always)]
    pub(crate) fn of_field(
        layout: &'w Layout,
        encoding: Encoding,
        buffer: &'w mut Vec<u8>,
        start: usize,
        place: Place,
    ) -> Self {
        let target = Target {
            encoding,
            container_at: start,
            at: start + place.offset as usize,
            width: place.width,
            has_slot: true,
            null_byte: start + usize::from(place.null_byte),
            null_mask: place.null_mask,
            is_used: true,
            is_known_nullable: false,
        };
        Self {
            buffer,
            target,
            nodes: &layout.nodes,
            index: place.index as usize,
            tally: None,
            names_itself: false,
        }
    }

    /// For a place that is all zeros, and is written once.
    #[inline(always)]
    pub(crate) fn unused(self) -> Self {
        Self { target: Target { is_used: false, ..self.target }, ..self }
    }

    #[inline(always)]
    fn is_nullable(&self) -> bool {
        self.target.is_known_nullable || self.node().nullable
    }

    #[inline(always)]
    pub(crate) fn node(&self) -> &'w Node {
        &self.nodes[self.index]
    }

    /// Writes NULL.
    ///
    /// # Errors
    /// The place is not nullable.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn null(mut self) -> Result<()> {
        if !self.is_nullable() {
            return Err(ErrorKind::UnexpectedNull.into());
        }
        let Target { at, width, null_byte, null_mask, .. } = self.target;
        match width as usize {
            _ if !self.target.is_used => {}
            0 | WORD => self.buffer[at..at + WORD].fill(0),
            width => self.buffer[at..at + width].fill(0),
        }
        self.buffer[null_byte] |= null_mask;
        self.count();
        Ok(())
    }

    /// Starts a list of exactly `len` items.
    ///
    /// # Errors
    /// The place is no list, or that many items are more than the offsets can hold.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn list(self, len: usize) -> Result<ListBuilder<'w>> {
        match &self.node().shape {
            Shape::List(item) => ListBuilder::start(self, item, len),
            _ => Err(self.refuse("a list")),
        }
    }

    /// Starts a map of exactly `len` entries.
    ///
    /// # Errors
    /// The place is no map.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn map(self, len: usize) -> Result<MapBuilder<'w>> {
        match &self.node().shape {
            Shape::Map(entry) => Ok(MapBuilder::start(self, entry, len)),
            _ => Err(self.refuse("a map")),
        }
    }

    /// Starts a struct.
    ///
    /// # Errors
    /// The place is no struct.
    pub fn structure(self) -> Result<StructBuilder<'w>> {
        match &self.node().shape {
            Shape::Struct(layout) => Ok(StructBuilder::start(Pending::new(self), layout)),
            _ => Err(self.refuse("a struct")),
        }
    }

    /// Has `value` write a field. An impl that returns `Ok` with nothing finished is an error.
    #[inline(always)]
    pub(crate) fn filled_by(self, value: &(impl ToField + ?Sized)) -> Result<()> {
        let mut written = 0;
        value.write_to(Sink { tally: Some(&mut written), ..self })?;
        if written == 0 { Err(ErrorKind::MissingValue.into()) } else { Ok(()) }
    }

    /// Takes as the value whatever `write` appends to the buffer.
    #[inline(always)]
    pub(crate) fn appended_by(self, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let pending = Pending::new(self);
        write(pending.sink.buffer)?;
        pending.finish()
    }

    #[inline(always)]
    fn refuse(&self, used_as: &'static str) -> Error {
        let node = self.node();
        node.wrong_type(used_as).in_field(if self.names_itself { &node.path } else { "" })
    }

    /// Writes a scalar of exactly the place's type.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn stored<T: Stored>(self, value: T) -> Result<()> {
        let bytes = value.to_bytes(self.target.encoding.is_mududb());
        if self.may_have_slot::<T>() {
            self.encoded(bytes.as_bytes())
        } else {
            self.inline(bytes.as_bytes())
        }
    }

    /// Writes such a scalar or NULL, with no branch on which it is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn stored_or_null<T: Stored>(mut self, value: Option<T>) -> Result<()> {
        if self.may_have_slot::<T>() || !self.is_nullable() {
            return match value {
                Some(value) => self.stored(value),
                None => self.null(),
            };
        }
        let Target { encoding, at, null_byte, null_mask, .. } = self.target;
        let bytes =
            value.map_or(T::Bytes::new_zeroed(), |value| value.to_bytes(encoding.is_mududb()));
        let buffer = self.buffer.as_mut_slice();
        buffer[at..at + size_of_val(&bytes)].copy_from_slice(bytes.as_bytes());
        let others = buffer[null_byte] & if self.target.is_used { !null_mask } else { u8::MAX };
        buffer[null_byte] = others | (null_mask & u8::from(value.is_none()).wrapping_neg());
        self.count();
        Ok(())
    }

    /// As in `Cell::scalar`, a constant for most types and formats.
    #[inline(always)]
    fn may_have_slot<T: Stored>(&self) -> bool {
        size_of::<T::Bytes>() > WORD || self.target.encoding == Encoding::MuduStruct
    }

    /// Writes a value that is already in its stored form.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn encoded(self, bytes: &[u8]) -> Result<()> {
        if self.target.width == 0 { self.append(None, bytes) } else { self.inline(bytes) }
    }

    #[inline(always)]
    fn inline(mut self, bytes: &[u8]) -> Result<()> {
        self.buffer[self.target.at..self.target.at + bytes.len()].copy_from_slice(bytes);
        self.mark_present();
        Ok(())
    }

    /// Writes to a place that is known to be text.
    #[inline(always)]
    pub(crate) fn text(self, text: &str) -> Result<()> {
        let prefix = self.target.encoding.is_mududb().then_some(text.len());
        self.append(prefix, text.as_bytes())
    }

    #[inline(always)]
    pub(crate) fn binary(self, bytes: &[u8]) -> Result<()> {
        if !matches!(self.node().scalar(), Some(DataType::Binary)) {
            return self.converted(Value::Binary(bytes));
        }
        let prefix = self.target.encoding.is_mududb().then_some(PREFIX + bytes.len());
        self.append(prefix, bytes)
    }

    /// Writes a scalar whose type may differ from the place's.
    #[inline(never)]
    pub(crate) fn converted(self, value: Value<'_>) -> Result<()> {
        with_fixed_bytes(self.node(), value, self.target.encoding.is_mududb(), |bytes| {
            self.encoded(bytes)
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn append(mut self, prefix: Option<usize>, bytes: &[u8]) -> Result<()> {
        let start = self.buffer.len();
        let len = bytes.len() + if prefix.is_some() { PREFIX } else { 0 };
        self.check_room(len as u64)?;
        if let Some(prefix) = prefix {
            kernel::append(self.buffer, &(prefix as u32).to_be_bytes(), false);
        }
        kernel::append(self.buffer, bytes, self.target.encoding == Encoding::Fory);
        self.attach(start, len);
        Ok(())
    }

    /// Refuses `more` bytes, of at most `isize::MAX`, if the container's offsets could not hold them.
    #[inline(always)]
    pub(super) fn check_room(&self, more: u64) -> Result<()> {
        let Target { encoding, container_at, .. } = self.target;
        let padding = if encoding == Encoding::Fory { WORD - 1 } else { 0 };
        if (self.buffer.len() - container_at) as u64 + more > (encoding.max_size() - padding) as u64
        {
            return Err(Error::limit("bytes in one tuple or row", encoding.max_size()));
        }
        Ok(())
    }

    /// Points the slot at a value in the buffer.
    #[inline(always)]
    fn attach(&mut self, start: usize, len: usize) {
        let Target { encoding, container_at, at, has_slot, .. } = self.target;
        if has_slot {
            let slot =
                encoding.slot(Span { offset: (start - container_at) as u32, len: len as u32 });
            self.buffer[at..at + WORD].copy_from_slice(slot.as_bytes());
        }
        self.mark_present();
    }

    #[inline(always)]
    fn mark_present(&mut self) {
        if self.target.is_used && self.target.null_mask != 0 {
            self.buffer[self.target.null_byte] &= !self.target.null_mask;
        }
        self.count();
    }

    #[inline(always)]
    fn count(&mut self) {
        if let Some(tally) = &mut self.tally {
            **tally += 1;
        }
    }
}

impl fmt::Debug for Sink<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sink({})", self.node().field_type())
    }
}

/// MuduDB's lists and structs start with their whole size.
#[inline(always)]
pub(super) fn write_own_size(value: &mut [u8]) {
    let size = value.len() as u32;
    value[..PREFIX].copy_from_slice(&size.to_be_bytes());
}

/// A nested value that is being appended. Dropping it unfinished takes its bytes away again.
pub(crate) struct Pending<'w> {
    pub sink: Sink<'w>,
    pub start: usize,
    finished: bool,
}

impl<'w> Pending<'w> {
    #[inline(always)]
    pub fn new(sink: Sink<'w>) -> Self {
        Self { start: sink.buffer.len(), sink, finished: false }
    }

    /// For a whole Fory row at the end of `buffer`.
    pub fn of_root(buffer: &'w mut Vec<u8>) -> Self {
        static ROOT: Node = Node::constant(Shape::Scalar(DataType::Binary));
        Self::new(Sink::of_root(&ROOT, buffer))
    }

    /// Adds the way to this value to an error, unless a caller will.
    #[inline(always)]
    pub fn locate(&self, error: Error) -> Error {
        if self.sink.names_itself { error.in_field(&self.sink.node().path) } else { error }
    }

    /// Hands the value to its container.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish(mut self) -> Result<()> {
        self.sink.check_room(0).map_err(|error| self.locate(error))?;
        if self.sink.target.encoding.is_mududb() {
            write_own_size(&mut self.sink.buffer[self.start..]);
        }
        // Fory's containers are whole words, so they need no padding.
        self.sink.attach(self.start, self.sink.buffer.len() - self.start);
        self.finished = true;
        Ok(())
    }
}

impl Drop for Pending<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.finished {
            self.sink.buffer.truncate(self.start);
        }
    }
}
