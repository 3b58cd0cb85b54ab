//! What differs between the two storages for a table's user: whether rows are views or copies.

use std::iter::FusedIterator;
use std::ops::{Range, RangeBounds};

use bytes::Bytes;

use super::cursor::Cursor;
use super::part::Reading;
use super::parts::{FileReader, Table, TupleFile};
use super::scan::{OwnedScan, Scan};
use crate::error::Result;
use crate::file::storage::{Fetch, Memory, Positioned};
use crate::{OwnedTuple, TupleView};

/// Where the bytes of a [`Table`] lie: in [`Memory`], or behind [`Positioned`] reads.
///
/// Use it to write code for both. It cannot be implemented outside this crate; to read from somewhere
/// else, implement [`ReadAt`](crate::file::ReadAt).
pub trait Storage: Fetch {
    /// A validated row: a [`TupleView`] in memory, and otherwise an [`OwnedTuple`].
    type Row<'a>: Send + Sync;

    /// The rows in order: a [`Scan`] in memory, and otherwise an [`OwnedScan`].
    type Scan<'a>: FusedIterator<Item = Result<Self::Row<'a>>> + Clone + Send;

    /// The fields of a row, with no second validation.
    fn view<'r>(row: &'r Self::Row<'_>) -> TupleView<'r>;

    #[doc(hidden)]
    fn row<'a>(
        reading: &'a Reading,
        page: &Self::Bytes<'a>,
        bytes: Range<usize>,
    ) -> Result<Self::Row<'a>>;

    #[doc(hidden)]
    fn scan(table: &Table<Self>, rows: impl RangeBounds<u64>) -> Self::Scan<'_>;
}

impl Storage for Memory {
    type Row<'a> = TupleView<'a>;
    type Scan<'a> = Scan<'a>;

    #[inline(always)]
    fn view<'r>(row: &'r TupleView<'_>) -> TupleView<'r> {
        *row
    }

    #[inline(always)]
    fn row<'a>(
        reading: &'a Reading,
        page: &Self::Bytes<'a>,
        bytes: Range<usize>,
    ) -> Result<Self::Row<'a>> {
        TupleView::new(&reading.shown, &page[bytes])
    }

    fn scan(table: &TupleFile, rows: impl RangeBounds<u64>) -> Scan<'_> {
        Scan(Cursor::new(table, rows))
    }
}

impl Storage for Positioned {
    type Row<'a> = OwnedTuple;
    type Scan<'a> = OwnedScan;

    #[inline(always)]
    fn view<'r>(row: &'r OwnedTuple) -> TupleView<'r> {
        row.view()
    }

    #[inline]
    fn row<'a>(
        reading: &'a Reading,
        page: &Self::Bytes<'a>,
        bytes: Range<usize>,
    ) -> Result<Self::Row<'a>> {
        reading.owned(Bytes::copy_from_slice(&page[bytes]))
    }

    fn scan(table: &FileReader, rows: impl RangeBounds<u64>) -> OwnedScan {
        OwnedScan(Cursor::new(table.clone(), rows))
    }
}
