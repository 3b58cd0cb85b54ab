//! A record that has passed validation, and the ways to read its fields.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::hint::assert_unchecked;

use super::cell::{CheckedCell, fixed_cell};
use super::handle::{Expected, Handle, Ticket};
use super::handles::{Expectations, Handles, Unlocked};
use super::source::{Borrowed, LayoutSource};
use super::{exact, quick};
use crate::error::Result;
use crate::format::{Dialects, Rules, TupleFormat, contract, with_rules};
use crate::kernel::rarely;
use crate::layout::{Cell, DefaultRecord, Layout, Node, Place, Route};

/// Bytes that the exact pass accepts under the layout of `S`. Every view of a record wraps this
/// type.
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
        } else if cfg!(fuzzing) {
            exact::record(source.layout(), bytes).expect("the quick pass accepted a bad record");
        }
        Ok(Self { source, bytes })
    }

    /// # Safety
    /// `bytes` must be such that [`Self::new`] would accept them.
    #[inline(always)]
    pub unsafe fn new_unchecked(source: S, bytes: &'a [u8]) -> Self {
        debug_assert!(exact::record(source.layout(), bytes).is_ok(), "the bytes are not valid");
        Self { source, bytes }
    }

    /// Returns the same record with another layout source. Panics if that source has another
    /// layout.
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
    pub fn base(self) -> usize {
        self.source.base()
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// Calls `run` out of line. The record's two parts are passed separately so that they go in
    /// registers. As one argument, the record would be stored to memory for every row, whether or
    /// not the call is made.
    #[inline(always)]
    pub fn apart<R>(self, run: impl FnOnce(Self) -> R) -> R {
        #[inline(never)]
        fn call<'a, S, R>(source: S, bytes: &'a [u8], run: impl FnOnce(Checked<'a, S>) -> R) -> R {
            run(Checked { source, bytes })
        }
        call(self.source, self.bytes, run)
    }

    /// Passes the field that `ticket` names to `read`, out of line in the same way as `apart`.
    /// Panics if the ticket is for another schema.
    #[inline(always)]
    #[track_caller]
    pub fn read_apart<R>(self, ticket: Ticket, read: impl FnOnce(CheckedCell<'a>) -> R) -> R {
        #[cold]
        #[inline(never)]
        #[track_caller]
        fn call<'a, S: LayoutSource<'a>, R>(
            source: S,
            bytes: &'a [u8],
            ticket: Ticket,
            read: impl FnOnce(CheckedCell<'a>) -> R,
        ) -> R {
            Checked { source, bytes }.read_at(ticket.index_or_panic(source.layout()), read)
        }
        let id = self.layout().id();
        let value = call(self.source, self.bytes, ticket, read);
        // Without this hint, later getters would load the id again, even on the fast path.
        // SAFETY: a layout does not change while it is borrowed.
        unsafe { assert_unchecked(self.layout().id() == id) };
        value
    }

    /// Passes the shown field at `index` to `read`. Panics if there is no such field.
    #[inline(always)]
    pub fn read_at<R>(self, index: usize, read: impl FnOnce(CheckedCell<'a>) -> R) -> R {
        let layout = self.layout();
        let place = layout.shown()[index];
        if !layout.stores(place) {
            return read_unstored(layout, index, read);
        }
        with_rules::<S::Format, _>(
            layout.rules(),
            // SAFETY: the layout shows and stores the place, and these are its rules.
            #[inline(always)]
            |rules| read(unsafe { self.cell(rules, self.bytes, place, place.nullable) }),
        )
    }

    /// Passes the field of `handle` to `read`, if the field needs no conversion and `expected`
    /// holds for it. If not, or if the handle is for another schema, returns `read` uncalled as the
    /// error.
    #[inline(always)]
    pub fn read_by<R, F: FnOnce(CheckedCell<'a>) -> R>(
        self,
        handle: &Handle,
        expected: Expected,
        read: F,
    ) -> core::result::Result<R, F> {
        let (layout, dialects) = (self.layout(), S::Format::DIALECTS);
        let (first, last) = (dialects[0], dialects[dialects.len() - 1]);
        // The paths for the first dialect and for a route share one inlined copy of `read`.
        let (record, place) = if handle.proves(layout, first, expected) {
            (self.bytes, handle.place())
        } else {
            rarely();
            if dialects.len() > 1 && handle.proves(layout, last, expected) {
                let place = expected.refine(handle.place(), last);
                // SAFETY: the handle proves all that this needs.
                return Ok(read(unsafe {
                    self.cell(last, self.bytes, place, expected.may_be_null)
                }));
            }
            match self.follow(handle.ticket().route(), expected) {
                Some((record, route)) => (record, route.place()),
                None => return Err(read),
            }
        };
        let place = expected.refine(place, first);
        // SAFETY: the handle proves all that this needs, or else the layout's own route does.
        Ok(read(unsafe { self.cell(first, record, place, expected.may_be_null) }))
    }

    /// Does the same as `read_by`, for the shown field at the position in `route`. If `route` has a
    /// signature, the layout must have that signature too.
    #[inline(always)]
    pub fn read_by_route<R, F: FnOnce(CheckedCell<'a>) -> R>(
        self,
        route: (usize, Option<u64>),
        expected: Expected,
        read: F,
    ) -> core::result::Result<R, F> {
        let Some((record, route)) = self.follow(route, expected) else { return Err(read) };
        let rules = S::Format::DIALECTS[0];
        let place = expected.refine(route.place(), rules);
        // SAFETY: the layout's own route proves all that this needs.
        Ok(read(unsafe { self.cell(rules, record, place, expected.may_be_null) }))
    }

    /// Returns the bytes that hold a shown field, and its route. Returns `None` unless the field is
    /// stored under the first dialect's rules and `expected` holds for it.
    #[inline(always)]
    fn follow(
        self,
        (index, signature): (usize, Option<u64>),
        expected: Expected,
    ) -> Option<(&'a [u8], &'a Route)> {
        let (route, rules) = (self.source.routes().get(index)?, S::Format::DIALECTS[0]);
        let record =
            route.follow(self.bytes, signature, rules, (expected.kind(), expected.may_be_null))?;
        Some((record, route))
    }

    /// Passes the fields of `handles` to `read`, if the handles prove that all the fields are
    /// stored and meet the expectations. Returns `None` otherwise.
    #[inline(always)]
    pub fn read_by_all<R>(
        self,
        handles: &Handles,
        expectations: Expectations,
        read: impl FnOnce(Cells<'a, '_, S>) -> R,
    ) -> Option<R> {
        handles.unlock::<S::Format, _, _>(
            self.layout().id(),
            expectations,
            self,
            #[inline(always)]
            |record, fields| Some(read(Cells { record, fields })),
            #[inline(always)]
            |_| None,
        )
    }

    /// # Safety
    /// The layout must show `place`, and the field must be required unless `may_be_null` is set.
    /// The field must be stored under `rules` in `record`. `record` must be the validated bytes if
    /// the layout stores the field, and the record of the field's route if not.
    #[inline(always)]
    unsafe fn cell(
        self,
        rules: &'static Rules,
        record: &'a [u8],
        place: Place,
        may_be_null: bool,
    ) -> CheckedCell<'a> {
        // Validation has found a required field's bit to be clear.
        let place = Place { null_mask: if may_be_null { place.null_mask } else { 0 }, ..place };
        // SAFETY: valid bytes hold the whole fixed area, and so does the record of a route.
        let cell = unsafe { fixed_cell(self.layout(), rules, record, place) };
        // SAFETY: the exact pass checks the content of every shown field, and that of a default.
        unsafe { CheckedCell::new(Cell { base: self.base(), ..cell }) }
    }
}

/// The fields of a record, once [`Handles`] have been proven to suit its layout.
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
        unsafe { self.record.cell(self.fields.rules, self.record.bytes, place, may_be_null) }
    }
}

/// Passes to `read` the default or the NULL of a shown field that the bytes do not store.
#[inline(never)]
fn read_unstored<'a, R>(
    layout: &'a Layout,
    index: usize,
    read: impl FnOnce(CheckedCell<'a>) -> R,
) -> R {
    let route = &layout.routes()[index];
    let cell = Cell::of_field(layout.nodes(), contract::RULES, route.record(), route.place());
    // SAFETY: the record of a route is a `DefaultRecord`, which has these rules, or has a NULL.
    read(unsafe { CheckedCell::new(cell) })
}

impl DefaultRecord {
    /// Calls `write` to make the record that holds the default of `node`, and checks that record at
    /// every level.
    pub fn new(node: &Node, write: impl FnOnce(&Layout) -> Result<Vec<u8>>) -> Result<Self> {
        let layout = Layout::of_one(node)?;
        let bytes = write(&layout)?;
        Checked::new(Borrowed::<TupleFormat>::new(&layout, 0), &bytes)?.verify()?;
        // SAFETY: the layout comes from `Layout::of_one`, and the bytes have just been validated.
        Ok(unsafe { Self::new_unchecked(layout, bytes) })
    }

    #[cfg(feature = "std")]
    pub fn checked(&self) -> Checked<'_, Borrowed<'_, TupleFormat>> {
        Checked { source: Borrowed::new(self.layout(), 0), bytes: self.bytes() }
    }
}
