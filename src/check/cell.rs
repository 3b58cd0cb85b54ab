//! A value that has passed its checks. This is the only place where bytes become a `&str` without a
//! test for UTF-8.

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
    /// `cell` must be NULL, or `exact::content` must accept it.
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

    /// Returns the text. Panics if the value is NULL or not a text. The compiler removes that test
    /// where the getter's type already rules both out.
    #[inline(always)]
    pub(crate) fn text(self) -> &'a str {
        assert!(self.kind.is_text() && !self.is_null(), "the value is not a text");
        let bytes = self.content();
        debug_assert!(core::str::from_utf8(bytes).is_ok());
        // SAFETY: the content of a checked text that is not NULL is UTF-8, and the shared borrow
        // of the container has kept it so.
        unsafe { core::str::from_utf8_unchecked(bytes) }
    }

    /// Adds the value's path and offset to an error.
    #[cold]
    pub(crate) fn blame(self, error: Error) -> Error {
        error.in_field(&self.node().path).at(self.base + self.range().start)
    }

    /// Returns a cell that holds just the decimal's bytes, or zero if the decimal is NULL, without
    /// branching on which. Returns `None` unless the value is a plain decimal behind a slot.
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

    /// Replaces a NULL with an empty value, if the node has `null_is_empty` set.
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
        // The kind comes from the same node as the container. So the method `text` accepts this
        // cell only if the node is a text, in which case the value has no bytes to be invalid.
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

/// Returns the cell of a field, and tells the compiler that reads of the fixed area need no bounds
/// checks. A debug build keeps the checks.
///
/// # Safety
/// `bytes` must hold the whole fixed area of a layout that has `place`.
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
