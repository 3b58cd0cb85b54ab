//! Checks and reads one field of bytes that have not been validated.

use super::cell::CheckedCell;
use super::handle::{Expected, Handle};
use crate::error::Result;
use crate::format::{Format, Rules, in_dialect};
use crate::layout::{Cell, Layout, Place};

impl Handle {
    /// Checks only this field of `bytes`, and passes it to `read`. `layout` must not be a matched
    /// layout.
    #[inline(always)]
    pub(crate) fn peek<'a, F: Format, R>(
        &self,
        layout: &'a Layout,
        bytes: &'a [u8],
        expected: Expected,
        read: impl FnOnce(CheckedCell<'a>) -> Result<R>,
    ) -> Result<R> {
        in_dialect::<F, _, _, _>(
            read,
            #[inline(always)]
            |rules| self.proves(layout, rules, expected).then_some(()),
            #[inline(always)]
            |read, rules, ()| {
                peek_at(layout, rules, bytes, expected.refine(self.place(), rules), read)
            },
            #[inline(always)]
            |read| {
                let place = layout.shown()[self.ticket().index_in(layout)?];
                peek_at(layout, layout.rules(), bytes, place, read)
            },
        )
    }
}

#[inline(always)]
fn peek_at<'a, R>(
    layout: &'a Layout,
    rules: &'static Rules,
    bytes: &'a [u8],
    place: Place,
    read: impl FnOnce(CheckedCell<'a>) -> Result<R>,
) -> Result<R> {
    let cell = Cell::of_field(layout.nodes(), rules, bytes, place);
    let cell = CheckedCell::alone(cell, layout.min_size(), !place.nullable);
    read(cell.map_err(|error| layout.blame(place, error))?)
}
