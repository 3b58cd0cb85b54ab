//! One value in its container's bytes.

use core::ops::Range;

use super::{Encoding, Layout, Node, PREFIX, Place, Shape, Span, Stored, WORD, load};

/// A field of a record or an item of a list.
///
/// Its methods index the bytes, so the container's fixed area must have been checked, and for
/// anything but [`Self::is_null`] and [`Self::span`] the value's bounds too.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub(crate) container: &'a [u8],
    pub(crate) encoding: Encoding,
    /// Where the container starts in the outermost tuple or row, for errors.
    pub(crate) base: usize,
    /// Of the slot if there is one, else of the value.
    pub(crate) at: usize,
    pub(crate) width: u32,
    pub(crate) null_byte: usize,
    pub(crate) null_mask: u8,
    /// The node is looked up on demand, as the getters of plain scalars never need it.
    pub(crate) nodes: &'a [Node],
    pub(crate) index: usize,
}

impl<'a> Cell<'a> {
    /// Stands for a field that is not stored. It has no node, as nothing looks past a NULL.
    pub(crate) const NULL: Self = Self {
        container: &[1],
        encoding: Encoding::Fory,
        base: 0,
        at: 0,
        width: 0,
        null_byte: 0,
        null_mask: 1,
        nodes: &[],
        index: 0,
    };

    #[inline(always)]
    pub(crate) fn of_field(
        layout: &'a Layout,
        encoding: Encoding,
        container: &'a [u8],
        place: Place,
    ) -> Self {
        Self {
            container,
            encoding,
            base: 0,
            at: place.offset as usize,
            width: place.width,
            null_byte: place.null_byte.into(),
            null_mask: place.null_mask,
            nodes: &layout.nodes,
            index: place.index as usize,
        }
    }

    #[inline(always)]
    pub(crate) fn node(self) -> &'a Node {
        &self.nodes[self.index]
    }

    #[inline(always)]
    pub(crate) fn is_null(self) -> bool {
        self.container[self.null_byte] & self.null_mask != 0
    }

    /// An empty value in place of a NULL, if the node asks for that.
    #[inline(always)]
    pub(crate) fn or_empty(self) -> Self {
        if self.width != 0 || !self.node().null_is_empty || !self.is_null() {
            return self;
        }
        // A Fory slot, then what it points at.
        let container: &[[u8; WORD]] = match self.node().shape {
            Shape::Map(_) => &[[24, 0, 0, 0, 8, 0, 0, 0], [8, 0, 0, 0, 0, 0, 0, 0], [0; 8], [0; 8]],
            Shape::List(_) => &[[8, 0, 0, 0, 8, 0, 0, 0], [0; 8]],
            _ => &[[0; 8]],
        };
        let container = container.as_flattened();
        Self { container, null_mask: 0, nodes: self.nodes, index: self.index, ..Self::NULL }
    }

    /// Where a value outside the fixed area claims to lie.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn span(self) -> Span {
        if self.encoding == Encoding::MuduList {
            let prefix = u32::from_be_bytes(load(self.container, self.at));
            Span { offset: self.at as u32, len: prefix.saturating_add(self.uncounted_prefix()) }
        } else {
            self.encoding.span(load(self.container, self.at))
        }
    }

    /// MuduDB's prefix counts itself in every type but text.
    #[inline(always)]
    pub(crate) fn uncounted_prefix(self) -> u32 {
        if self.node().is_text() { PREFIX as u32 } else { 0 }
    }

    /// Where the value lies, with any prefix.
    #[inline(always)]
    pub(crate) fn range(self) -> Range<usize> {
        if self.width == 0 { self.span().range() } else { self.at..self.at + self.width as usize }
    }

    /// The content of a text or a binary of any length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn content(self) -> &'a [u8] {
        let Range { start, end } = self.span().range();
        &self.container[start + if self.encoding.is_mududb() { PREFIX } else { 0 }..end]
    }

    /// The bytes of a list, map or struct, and where they start in the outermost tuple or row.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn nested(self) -> (&'a [u8], usize) {
        let range = self.span().range();
        (&self.container[range.clone()], self.base + range.start)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn scalar<T: Stored>(self) -> T {
        // The first test is a constant for most types and formats, and spares them the second.
        let may_have_slot = size_of::<T::Bytes>() > WORD || self.encoding == Encoding::MuduStruct;
        let at =
            if may_have_slot && self.width == 0 { self.span().offset as usize } else { self.at };
        T::from_bytes(load(self.container, at), self.encoding.is_mududb())
    }
}
