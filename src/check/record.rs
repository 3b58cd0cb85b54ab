//! A record that has passed validation, and the ways to its fields.

#![allow(unsafe_code)]

use super::cell::{CheckedCell, fixed_cell};
use super::handle::{Expected, Handle, foreign_handle};
use super::handles::{Expectations, Handles, Unlocked};
use super::source::LayoutSource;
use super::{exact, quick};
use crate::error::Result;
use crate::format::{Dialects, Rules, with_rules};
use crate::layout::{Cell, Fallback, Layout, Place};

/// Bytes that the exact pass accepts under the layout of `S`. Every view is one of these.
#[derive(Clone, Copy)]
pub(crate) struct Checked<'a, S> {
    source: S,
    bytes: &'a [u8],
}

impl<'a, S: LayoutSource<'a>> Checked<'a, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(source: S, bytes: &'a [u8]) -> Result<Self> {
        if !quick::record(source, bytes) {
            exact::record(source.layout(), bytes)?;
        }
        Ok(Self { source, bytes })
    }

    /// # Safety
    /// [`Self::new`] would accept `bytes`.
    #[inline(always)]
    pub unsafe fn new_unchecked(source: S, bytes: &'a [u8]) -> Self {
        debug_assert!(exact::record(source.layout(), bytes).is_ok(), "the bytes are not valid");
        Self { source, bytes }
    }

    /// The same record by way of another source. Panics if that has another layout.
    #[inline(always)]
    pub fn with_source<T: LayoutSource<'a>>(
        self,
        source: impl FnOnce(&'a Layout) -> T,
    ) -> Checked<'a, T> {
        let layout = self.layout();
        let source = source(layout);
        assert!(core::ptr::eq(source.layout(), layout));
        Checked { source, bytes: self.bytes }
    }

    #[inline(always)]
    pub fn layout(self) -> &'a Layout {
        self.source.layout()
    }

    #[inline(always)]
    pub fn source(self) -> S {
        self.source
    }

    #[inline(always)]
    pub fn base(self) -> usize {
        self.source.base()
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// Gives `read` the shown field at `index`. Panics if there is none.
    #[inline(always)]
    pub fn read_at<R>(self, index: usize, read: impl FnOnce(CheckedCell<'a>) -> R) -> R {
        let layout = self.layout();
        let place = layout.shown()[index];
        if !layout.stores(place) {
            return read_fallback(layout, place, read);
        }
        with_rules::<S::Format, _>(
            layout.rules(),
            // SAFETY: the layout shows and stores the place, and these are its rules.
            #[inline(always)]
            |rules| read(unsafe { self.cell(rules, place, place.nullable) }),
        )
    }

    /// Gives `read` the field of `handle`. Panics if that is of another layout.
    #[inline(always)]
    #[track_caller]
    pub fn read_by<R>(
        self,
        handle: &Handle,
        expected: Expected,
        read: impl FnOnce(CheckedCell<'a>) -> R,
    ) -> R {
        match self.try_read_by(handle, expected, read) {
            Ok(value) => value,
            Err(read) if S::Format::IS_OPEN => self.read_at(handle.index_in(self.layout()), read),
            Err(_) => foreign_handle(),
        }
    }

    /// Gives `read` back unless `handle` proves that such a field is stored, or is absent and NULL.
    #[inline(always)]
    pub fn try_read_by<R, F: FnOnce(CheckedCell<'a>) -> R>(
        self,
        handle: &Handle,
        expected: Expected,
        read: F,
    ) -> core::result::Result<R, F> {
        handle.unlock::<S::Format, _, _>(
            self.layout(),
            expected,
            read,
            // SAFETY: `unlock` gives the layout's rules, and a place that it shows and stores.
            #[inline(always)]
            |read, rules, place| Ok(read(unsafe { self.cell(rules, place, expected.may_be_null) })),
            #[inline(always)]
            |read| match expected.may_be_null && handle.is_absent_in(self.layout()) {
                true => Ok(read(CheckedCell::null(self.layout(), handle.place()))),
                false => Err(read),
            },
        )
    }

    /// Gives `read` the fields of `handles` if they prove that all are stored, and as expected.
    #[inline(always)]
    pub fn read_by_all<R>(
        self,
        handles: &Handles,
        expectations: Expectations,
        read: impl FnOnce(Cells<'a, '_, S>) -> R,
        otherwise: impl FnOnce() -> R,
    ) -> R {
        handles.unlock::<S::Format, _, _>(
            self.layout().id(),
            expectations,
            self,
            #[inline(always)]
            |record, fields| read(Cells { record, fields }),
            #[inline(always)]
            |_| otherwise(),
        )
    }

    /// # Safety
    /// The layout has these rules, and shows and stores `place`, which is required unless `may_be_null`.
    #[inline(always)]
    unsafe fn cell(
        self,
        rules: &'static Rules,
        place: Place,
        may_be_null: bool,
    ) -> CheckedCell<'a> {
        // Validation has found a required field's bit to be clear.
        let place = Place { null_mask: if may_be_null { place.null_mask } else { 0 }, ..place };
        // SAFETY: valid bytes hold the whole fixed area.
        let cell = unsafe { fixed_cell(self.layout(), rules, self.bytes, place) };
        // SAFETY: the exact pass checks the content of every shown field.
        unsafe { CheckedCell::new(Cell { base: self.base(), ..cell }) }
    }
}

/// The fields of a record that [`Handles`] have unlocked for its layout.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a, 'h, S> {
    record: Checked<'a, S>,
    fields: Unlocked<'h>,
}

impl<'a, S: LayoutSource<'a>> Cells<'a, '_, S> {
    #[inline(always)]
    pub fn get(self, index: usize) -> CheckedCell<'a> {
        let (place, may_be_null) = self.fields.place(index);
        // SAFETY: `unlock` gave the layout's rules, and places that it shows and stores.
        unsafe { self.record.cell(self.fields.rules, place, may_be_null) }
    }
}

/// Gives `read` what stands for a shown field that the bytes lack.
#[inline(never)]
fn read_fallback<'a, R>(
    layout: &'a Layout,
    place: Place,
    read: impl FnOnce(CheckedCell<'a>) -> R,
) -> R {
    let Fallback::Record(record) = &layout.node(place).fallback else {
        return read(CheckedCell::null(layout, place));
    };
    let (layout, bytes) = &**record;
    let cell = Cell::of_field(layout, layout.rules(), bytes, layout.places()[0]);
    read(CheckedCell::alone(cell, layout.min_size(), false).expect("a written default is valid"))
}
