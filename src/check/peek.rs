//! One field of bytes that have not been validated.

use super::cell::CheckedCell;
use super::handle::{Expected, Handle, foreign_handle};
use crate::error::Result;
use crate::format::{Format, Rules};
use crate::layout::{Cell, Layout, Place};

impl Handle {
    /// Checks this one field of `bytes`, and gives it to `read`. Panics for another layout.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn peek<'a, F: Format, R>(
        &self,
        layout: &'a Layout,
        bytes: &'a [u8],
        expected: Expected,
        read: impl FnOnce(CheckedCell<'a>) -> Result<R>,
    ) -> Result<R> {
        let check = {
            #[inline(always)]
            |read: _, rules, place| peek_at(layout, rules, bytes, place, read)
        };
        let found = self.unlock::<F, _, _>(
            layout,
            expected,
            read,
            #[inline(always)]
            |read, rules, place| Ok(check(read, rules, place)),
            Err,
        );
        match found {
            Ok(value) => value,
            Err(read) if F::IS_OPEN => {
                check(read, layout.rules(), layout.shown()[self.index_in(layout)])
            }
            Err(_) => foreign_handle(),
        }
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
    let cell = Cell::of_field(layout, rules, bytes, place);
    let cell = CheckedCell::alone(cell, layout.min_size(), !place.nullable);
    read(cell.map_err(|error| layout.blame(place, error))?)
}
