//! The iterators of a typed file.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::record::{MatchedViewOf, typed};
use super::tuple::Tuple;
use crate::error::{Error, Result};
use crate::file::{GetMany, Scan};

/// The rows of [`TypedFile::scan`](super::TypedFile::scan) or [`TypedFile::scan_range`](super::TypedFile::scan_range).
#[must_use = "a scan reads nothing until it is iterated"]
pub struct TypedScan<'a, T> {
    // The reference tells callers that `T: 'a`.
    pub(super) row: PhantomData<&'a fn() -> T>,
    pub(super) rows: Scan<'a>,
}

/// The rows of [`TypedFile::get_many`](super::TypedFile::get_many).
#[must_use = "no row is read until this is iterated"]
pub struct TypedGetMany<'a, T, I> {
    // The reference tells callers that `T: 'a`.
    pub(super) row: PhantomData<&'a fn() -> T>,
    pub(super) rows: GetMany<'a, I>,
}

impl<T> TypedScan<'_, T> {
    /// As [`Scan::blame`]: adds to an error where the row that was given last lies.
    pub fn blame(&self, error: Error) -> Error {
        self.rows.blame(error)
    }
}

macro_rules! typed_rows {
    ($name:ident $(, $numbers:ident)?) => {
        impl<'a, T: Tuple $(, $numbers: Iterator<Item = u64>)?> Iterator for $name<'a, T $(, $numbers)?> {
            type Item = Result<MatchedViewOf<'a, T>>;

            #[inline(always)]
            fn next(&mut self) -> Option<Self::Item> {
                Some(self.rows.next()?.map(typed::<T, _>))
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.rows.size_hint()
            }
        }

        impl<T: Tuple $(, $numbers: Iterator<Item = u64>)?> FusedIterator for $name<'_, T $(, $numbers)?> {}

        impl<T $(, $numbers: Clone)?> Clone for $name<'_, T $(, $numbers)?> {
            fn clone(&self) -> Self {
                Self { rows: self.rows.clone(), ..*self }
            }
        }

        impl<T $(, $numbers)?> fmt::Debug for $name<'_, T $(, $numbers)?> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.rows).finish()
            }
        }
    };
}

typed_rows!(TypedScan);
typed_rows!(TypedGetMany, I);

impl<T: Tuple, I: ExactSizeIterator<Item = u64>> ExactSizeIterator for TypedGetMany<'_, T, I> {}
