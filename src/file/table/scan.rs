//! The iterators of a scan, one for each storage, over the same cursor.

use std::fmt;
use std::iter::FusedIterator;

use super::cursor::Cursor;
use super::parts::{FileReader, TupleFile};
use crate::error::{Error, Result};
use crate::{OwnedTuple, TupleDesc, TupleView};

/// An iterator over the rows of a [`TupleFile`], in order. It yields views, and allocates only for
/// errors.
#[derive(Clone)]
#[must_use = "a scan reads nothing until it is iterated"]
pub struct Scan<'a>(pub(crate) Cursor<&'a TupleFile>);

/// An iterator over the rows of a [`FileReader`], in order. It does not borrow the reader, and adds
/// no data pages to the reader's cache. It buffers 256 KiB, or one page if that is larger.
///
/// `Iterator::next` copies each row. [`next_view`](Self::next_view) borrows the row instead, which
/// is faster.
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
            /// Returns the descriptor that the rows are read with.
            pub fn desc(&self) -> &TupleDesc {
                self.0.table().desc()
            }

            /// Returns the next row without copying it. The view is valid until the scan advances.
            #[inline(always)]
            pub fn next_view(&mut self) -> Option<Result<TupleView<'_>>> {
                self.0.next_view()
            }

            /// Returns the number of the row that was yielded last. It is `None` before the first
            /// row, and for the rows after a damaged page of a bare file.
            pub fn row(&self) -> Option<u64> {
                self.0.row()
            }

            /// Adds the location (file, row, page and slot) of the row that was yielded last to
            /// `error`. Use it for an error about that row, such as one from reading a nested
            /// value.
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
