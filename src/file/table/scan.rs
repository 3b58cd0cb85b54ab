//! The iterators of a scan, one for each storage, over the same cursor.

use std::fmt;
use std::iter::FusedIterator;

use super::cursor::Cursor;
use super::parts::{FileReader, TupleFile};
use crate::error::{Error, Result};
use crate::{OwnedTuple, TupleDesc, TupleView};

/// The rows of a [`TupleFile`] in order, as views. It allocates only for errors.
#[derive(Clone)]
#[must_use = "a scan reads nothing until it is iterated"]
pub struct Scan<'a>(pub(crate) Cursor<&'a TupleFile>);

/// The rows of a [`FileReader`] in order. It borrows nothing, holds 256 KiB or one page, and adds no
/// rows to the cache.
///
/// As an iterator it copies each row. [`next_view`](Self::next_view) lends it, which is faster.
#[derive(Clone)]
#[must_use = "a scan reads nothing until it is iterated"]
pub struct OwnedScan(pub(crate) Cursor<FileReader>);

impl<'a> Iterator for Scan<'a> {
    type Item = Result<TupleView<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next_in_place()
    }
}

impl Iterator for OwnedScan {
    type Item = Result<OwnedTuple>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next_owned()
    }
}

macro_rules! shared_methods {
    ($($scan:ty),*) => {$(
        impl $scan {
            /// The descriptor of the rows.
            pub fn desc(&self) -> &TupleDesc {
                self.0.table().desc()
            }

            /// The next row, without a copy. It lives until the one after it is asked for.
            #[inline(always)]
            pub fn next_view(&mut self) -> Option<Result<TupleView<'_>>> {
                self.0.next_view()
            }

            /// The number of the row that was given last. In a bare file, those past a bad page have none.
            pub fn row(&self) -> Option<u64> {
                self.0.row()
            }

            /// Adds the file, row, page and slot of the row that was given last to an error about it,
            /// such as one from reading a nested value.
            pub fn blame(&self, error: Error) -> Error {
                self.0.blame(error)
            }
        }

        impl FusedIterator for $scan {}

        impl fmt::Debug for $scan {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct("Scan").field("row", &self.row()).finish_non_exhaustive()
            }
        }
    )*};
}

shared_methods!(Scan<'_>, OwnedScan);
