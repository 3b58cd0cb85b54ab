//! Exports a MuduDB table, in which each row is a key tuple and a value tuple.

use std::any::Any;
use std::ops::{Bound, RangeBounds};

use super::BatchReader;
use super::batcher::{Batcher, Feed};
use super::gather::{Gatherer, Lender};
use super::origin::{Borrowed, Origin, Scanning};
use crate::error::{Error, Result};
use crate::file::Storage;
use crate::mududb::{Table, TableScan};
use crate::{StructView, TupleView};

impl BatchReader<'static> {
    /// Creates a reader of all the rows that [`Table::scan`] yields for a MuduDB table. The reader
    /// keeps a clone of `table`, which shares the table's files.
    ///
    /// Once the reader has reported a [lost page](Table#lost-pages), later batches can contain rows
    /// that were deleted.
    ///
    /// ```
    /// use tupleview::arrow::BatchReader;
    /// use tupleview::mududb::Database;
    ///
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/mududb/small_log/data");
    /// let table = Database::open(path)?.table("small_log")?;
    /// let batch = BatchReader::from_table(&table.project(["msg", "id"])?).next_batch().unwrap()?;
    /// assert_eq!((batch.num_rows(), batch.num_columns()), (8, 2));
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    pub fn from_table<S: Storage>(table: &Table<S>) -> Self {
        Self::from_table_range(table, ..)
    }

    /// Creates a reader of the rows that [`Table::scan_range`] yields for `rows`. Use it to divide
    /// a MuduDB table among workers. If `rows` reaches past the last row, one of the reader's items
    /// is an error.
    pub fn from_table_range<S: Storage>(table: &Table<S>, rows: impl RangeBounds<u64>) -> Self {
        let range = (rows.start_bound().cloned(), rows.end_bound().cloned());
        Self::new(table.schema(), Scanning::of(TableRows { table: table.clone(), range }))
    }
}

struct TableRows<S> {
    table: Table<S>,
    range: (Bound<u64>, Bound<u64>),
}

impl<S: Storage> Origin for TableRows<S> {
    fn batches(&self) -> Borrowed<'_> {
        let desc = self.table.desc();
        let (schema, key, value) = (desc.schema(), desc.key_desc(), desc.value_desc());
        match (&self.table as &dyn Any).downcast_ref::<Table>() {
            Some(table) => {
                Box::new(Batcher::new(schema, [key, value], table.scan_range(self.range)))
            }
            None => {
                Box::new(Gatherer::new(self.table.scan_range(self.range), schema, [key, value]))
            }
        }
    }
}

impl<S: Storage> Lender<2> for TableScan<'_, S> {
    fn next_row(&mut self) -> Option<Result<[TupleView<'_>; 2]>> {
        Some(self.next_view()?.map(|row| [row.key_tuple(), row.value_tuple()]))
    }

    fn row(&self) -> Option<u64> {
        TableScan::row(self)
    }

    fn blame(&self, error: Error) -> Error {
        TableScan::blame(self, error)
    }
}

impl<'a> Feed<'a, 2> for TableScan<'a> {
    #[inline]
    fn next_row(&mut self) -> Option<Result<[StructView<'a>; 2]>> {
        Some(self.next()?.map(|row| [row.key_tuple().as_struct(), row.value_tuple().as_struct()]))
    }

    fn blame(&self, error: Error) -> Error {
        TableScan::blame(self, error)
    }
}
