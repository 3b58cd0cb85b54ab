//! The one difference between the two storages that a user sees: whether rows are views or copies.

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

/// How a [`Table`] gets at its bytes: directly in [`Memory`], or by [`Positioned`] reads.
///
/// Use this trait as a bound to write code that works with both. It cannot be implemented outside
/// this crate. To read from another kind of source, implement [`ReadAt`](crate::file::ReadAt).
pub trait Storage: Fetch {
    /// A validated row: a [`TupleView`] for [`Memory`], and an [`OwnedTuple`] for [`Positioned`].
    type Row<'a>: Send + Sync;

    /// An iterator over rows in order: a [`Scan`] for [`Memory`], and an [`OwnedScan`] for
    /// [`Positioned`].
    type Scan<'a>: FusedIterator<Item = Result<Self::Row<'a>>> + Clone + Send;

    /// Returns a view through which to read the row's fields. The row is not validated again.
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
