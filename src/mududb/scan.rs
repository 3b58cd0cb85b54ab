//! Reading a table's rows in order.

use std::iter::FusedIterator;
use std::ops::{Range, RangeBounds};
use std::{fmt, slice};

use super::table::Pages;
use super::{OwnedTableRow, Table, TableRow, VALUE};
use crate::error::{Error, Result};
use crate::file::{Memory, Positioned, Storage, resolve_rows};

/// An iterator over a table's rows, returned by [`Table::scan`] and [`Table::scan_range`]. If the
/// table is in memory, the scan allocates only for errors.
#[must_use = "a scan reads nothing until it is iterated"]
pub struct TableScan<'a, S = Memory> {
    table: &'a Table<S>,
    rows: Range<u64>,
    /// The lost pages that are still to be reported, before any row that they leave in doubt.
    damage: slice::Iter<'a, Error>,
    last_row: Option<usize>,
    pages: Pages,
}

impl<S: Storage> Table<S> {
    /// Returns an iterator over all rows, in order. Each broken row or lost page yields one error,
    /// and the scan then continues.
    pub fn scan(&self) -> TableScan<'_, S> {
        self.scan_range(..)
    }

    /// Like [`scan`](Self::scan), but only for a range of row numbers, so that threads can divide a
    /// table between them. If `rows` extends past the last row, the scan yields one error for the
    /// excess.
    pub fn scan_range(&self, rows: impl RangeBounds<u64>) -> TableScan<'_, S> {
        let (rows, damage) = (resolve_rows(rows, self.row_count().ok()), self.index.damage.iter());
        TableScan { table: self, rows, damage, last_row: None, pages: Pages::default() }
    }
}

impl<S: Storage> TableScan<'_, S> {
    /// Returns the next row without copying it. The row borrows the scan, so it is valid only until
    /// you ask for another row.
    #[inline]
    pub fn next_view(&mut self) -> Option<Result<TableRow<'_>>> {
        Some(self.next_number()?.and_then(|row| self.table.read_through(&mut self.pages, row)))
    }

    /// Returns the number of the row that the scan yielded last, or `None` before the first row.
    pub fn row(&self) -> Option<u64> {
        self.last_row.map(|row| row as u64)
    }

    /// Adds context to your own error about the row that the scan yielded last: the row's number,
    /// key, file, page and slot. Before the first row, it returns `error` unchanged.
    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        let Some(row) = self.last_row else { return error };
        let part = error.field().map_or(VALUE, |name| self.table.desc().part_of(name));
        self.table.blame(row, part, error)
    }

    #[inline(always)]
    fn next_number(&mut self) -> Option<Result<usize>> {
        let (row, index) = (self.rows.clone().next()?, &*self.table.index);
        if row >= index.certain_rows() {
            if let Some(fault) = self.damage.next() {
                return Some(Err(fault.clone()));
            }
            if row >= index.entries.len() as u64 {
                self.rows.end = row;
                return index.damage.is_empty().then(|| Err(self.table.no_row(row)));
            }
        }
        self.rows.start += 1;
        Some(Ok(*self.last_row.insert(row as usize)))
    }
}

impl<'a> Iterator for TableScan<'a> {
    type Item = Result<TableRow<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_number()?.and_then(|row| {
            self.table.index.prefetch_after(row);
            self.table.read(row)
        }))
    }
}

impl Iterator for TableScan<'_, Positioned> {
    type Item = Result<OwnedTableRow>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_view()?.map(OwnedTableRow::copy_of))
    }
}

impl<S> FusedIterator for TableScan<'_, S> where Self: Iterator {}

impl<S> Clone for TableScan<'_, S> {
    fn clone(&self) -> Self {
        Self {
            rows: self.rows.clone(),
            damage: self.damage.clone(),
            pages: self.pages.clone(),
            ..*self
        }
    }
}

impl<S> fmt::Debug for TableScan<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableScan").field("rows", &self.rows).finish_non_exhaustive()
    }
}
