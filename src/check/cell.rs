//! A value that has passed its checks. It is the one place where bytes become a `&str` unchecked.

#![allow(unsafe_code)]

use core::hint::{assert_unchecked, select_unpredictable};
use core::ops::Deref;

use super::exact;
use crate::error::{Error, Result};
use crate::format::{Rules, fory};
use crate::layout::{Cell, Layout, Place, Shape};

/// A [`Cell`] that is NULL, or lies in bounds and holds a value of its kind. What is nested in the
/// value has not been checked.
#[derive(Clone, Copy)]
pub struct CheckedCell<'a>(Cell<'a>);

impl<'a> CheckedCell<'a> {
    /// # Safety
    /// `cell` is NULL, or `exact::content` would accept it.
    #[inline(always)]
    pub(super) unsafe fn new(cell: Cell<'a>) -> Self {
        Self(cell)
    }

    /// Checks one value of a container whose variable area starts at `min_size`.
    #[inline(always)]
    pub(crate) fn alone(cell: Cell<'a>, min_size: usize, required: bool) -> Result<Self> {
        exact::lone_field(cell, min_size, required)?;
        Ok(Self(cell))
    }

    /// Panics unless this is a text, and not NULL. Where the types tell, that costs nothing.
    #[inline(always)]
    pub(crate) fn text(self) -> &'a str {
        assert!(self.kind.is_text() && !self.is_null(), "the value is not a text");
        let bytes = self.content();
        debug_assert!(core::str::from_utf8(bytes).is_ok());
        // SAFETY: the content of a checked text that is not NULL is UTF-8, and the shared borrow
        // of the container has kept it so.
        unsafe { core::str::from_utf8_unchecked(bytes) }
    }

    /// Says in an error where the value lies.
    #[cold]
    pub(crate) fn blame(self, error: Error) -> Error {
        error.in_field(&self.node().path).at(self.base + self.range().start)
    }

    /// A decimal that lies behind a slot as a cell of its own, which is zero for a NULL. It takes no
    /// branch on which it is.
    #[inline(always)]
    pub(crate) fn decimal_or_zero(self) -> Option<Self> {
        const SIZE: usize = size_of::<i128>();
        if !self.rules.is_plain_decimal(self.kind, self.width) {
            return None;
        }
        debug_assert!(self.is_null() || self.container[self.range()].len() == SIZE);
        let stored = self.container.as_ptr().wrapping_add(self.span().offset as usize);
        let start = select_unpredictable(self.is_null(), const { &[0; SIZE] }.as_ptr(), stored);
        // SAFETY: a checked decimal that is not NULL has that many bytes in its container, and so
        // does the constant.
        let container = unsafe { core::slice::from_raw_parts(start, SIZE) };
        let (at, width) = (0, SIZE as u32);
        Some(Self(Cell { container, at, width, null_byte: 0, null_mask: 0, ..self.0 }))
    }

    /// An empty value in place of a NULL, if the node asks for that.
    #[inline(always)]
    pub(crate) fn or_empty(self) -> Self {
        if self.width != 0 || !self.node().null_is_empty || !self.is_null() {
            return self;
        }
        let container = match self.node().shape {
            Shape::Map(_) => fory::EMPTY_MAP,
            Shape::List(_) => fory::EMPTY_LIST,
            _ => fory::EMPTY_BYTES,
        };
        // It is no text to `text` unless the node says so too, and then it has no bytes.
        let (container, kind) = (container.as_flattened(), self.node().kind());
        let (rules, lacks_slot) = (fory::RULES, false);
        Self(Cell {
            container,
            rules,
            kind,
            lacks_slot,
            at: 0,
            null_byte: 0,
            null_mask: 0,
            ..self.0
        })
    }
}

impl<'a> Deref for CheckedCell<'a> {
    type Target = Cell<'a>;

    #[inline(always)]
    fn deref(&self) -> &Cell<'a> {
        &self.0
    }
}

/// A cell in which the compiler needs no bounds checks for the fixed area. A debug build keeps them.
///
/// # Safety
/// `bytes` hold a fixed area that has `place`.
#[inline(always)]
pub(super) unsafe fn fixed_cell<'a>(
    layout: &'a Layout,
    rules: &'static Rules,
    bytes: &'a [u8],
    place: Place,
) -> Cell<'a> {
    let cell = Cell::of_field(layout.nodes(), rules, bytes, place);
    // SAFETY: the field's own part and its null bit lie in the fixed area.
    unsafe {
        assert_unchecked(cell.at + place.fixed_size() <= bytes.len());
        assert_unchecked(cell.null_byte < bytes.len());
    }
    cell
}
