//! Reading a table's rows in order.

use std::iter::FusedIterator;
use std::ops::{Range, RangeBounds};
use std::{fmt, slice};

use super::{Table, TableRow, VALUE};
use crate::error::{Error, Result};
use crate::file::resolve_rows;

/// The rows of [`Table::scan`] or [`Table::scan_range`]. It allocates only for errors.
#[derive(Clone)]
#[must_use = "a scan reads nothing until it is iterated"]
pub struct TableScan<'a> {
    table: &'a Table,
    rows: Range<u64>,
    /// The lost pages that are still to be reported, before any row that they leave in doubt.
    damage: slice::Iter<'a, Error>,
    last_row: Option<usize>,
}

impl Table {
    /// All rows in order. A broken row or a lost page is one error item, and the scan goes on.
    pub fn scan(&self) -> TableScan<'_> {
        self.scan_range(..)
    }

    /// As [`scan`](Self::scan), for some rows, so that threads can share a table. If `rows` reaches
    /// past the last row, one item is an error.
    pub fn scan_range(&self, rows: impl RangeBounds<u64>) -> TableScan<'_> {
        let rows = resolve_rows(rows, self.row_count().ok());
        TableScan { table: self, rows, damage: self.index.damage.iter(), last_row: None }
    }
}

impl TableScan<'_> {
    /// Adds the number, key, file, page and slot of the row that was given last to an error about it.
    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        let Some(row) = self.last_row else { return error };
        let part = error.field().map_or(VALUE, |name| self.table.desc().part_of(name));
        self.table.blame(row, part, error)
    }
}

impl<'a> Iterator for TableScan<'a> {
    type Item = Result<TableRow<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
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
        index.prefetch_after(row as usize);
        Some(self.table.read(*self.last_row.insert(row as usize)))
    }
}

impl FusedIterator for TableScan<'_> {}

impl fmt::Debug for TableScan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableScan").field("rows", &self.rows).finish_non_exhaustive()
    }
}
