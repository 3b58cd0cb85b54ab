//! Converts tuples and rows to record batches.

mod batcher;
mod column;
mod gather;
mod origin;
#[cfg(feature = "mududb")]
mod table;

use std::any::Any;
use std::fmt;
use std::iter::FusedIterator;
use std::ops::RangeBounds;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use self::batcher::{Batcher, Batches, Cut, MAX_BATCH_BYTES};
use self::gather::Gatherer;
use self::origin::{Counted, FileRows, Kept, Scanning};
use super::to_arrow_schema;
use crate::error::Result;
use crate::file::{Cursor, OwnedScan, Storage, Table, TupleFile};
use crate::{Desc, Format, Rows, Schema, TupleDesc, View};

const DEFAULT_CUT: Cut = Cut { rows: 8192, bytes: 16 << 20 };

/// Every batch has a fixed cost for each column, so the default size of a batch grows with the
/// number of columns. Otherwise a wider schema would get fewer and fewer rows in a batch.
const DEFAULT_BYTES_PER_COLUMN: usize = 1 << 10;

/// Reads rows as Arrow record batches.
///
/// It implements [`RecordBatchReader`] and is `Send`. It is also `'static`, unless it is made [from
/// borrowed rows](Self::from_rows).
///
/// The batches have a column for each field of the source, so project the file or table first to
/// read fewer columns. Reading takes time linear in the size of the rows and of the batches, and
/// the reader holds only one batch at a time.
///
/// A bad row or page ends the current batch, and the next item is its error. The item after that
/// continues with the following rows, so no good row is lost. The `Iterator` impl wraps each
/// [`Error`](crate::Error) in [`ArrowError::ExternalError`], while [`next_batch`](Self::next_batch)
/// returns the error unwrapped.
///
/// ```
/// # use tupleview::file::{TupleFile, WriteOptions};
/// # let desc = tupleview::TupleDesc::new(&"id:i32, age:i32".parse()?)?;
/// # let mut writer = WriteOptions::new().stream(Vec::new(), &desc)?;
/// # (0..1000).try_for_each(|_| writer.push_bytes(&[0; 8]).map(drop))?;
/// # let file = TupleFile::from_bytes(writer.into_inner()?)?;
/// use tupleview::arrow::BatchReader;
///
/// let reader = BatchReader::from_file_range(&file.project(["age"])?, 500..).max_rows(400);
/// let worker = std::thread::spawn(move || reader.collect::<Result<Vec<_>, _>>());
/// let batches = worker.join().unwrap()?;
/// let shapes: Vec<_> = batches.iter().map(|batch| (batch.num_rows(), batch.num_columns())).collect();
/// assert_eq!(shapes, [(400, 1), (100, 1)]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a reader reads nothing until it is iterated"]
pub struct BatchReader<'a> {
    schema: SchemaRef,
    cut: Cut,
    batches: Box<dyn Batches + 'a>,
}

impl BatchReader<'static> {
    /// Creates a reader of all the rows that [`Table::scan`] yields. The reader keeps a clone of
    /// `table`, which shares the table's files.
    ///
    /// Unless the table is in memory and all its files have the same schema, the reader holds the
    /// rows of a batch twice: once as tuples, and once in Arrow's format.
    pub fn from_file<S: Storage>(table: &Table<S>) -> Self {
        Self::from_file_range(table, ..)
    }

    /// Creates a reader of the rows that [`Table::scan_range`] yields for `rows`. Use it to divide
    /// a table among workers. If `rows` reaches past the last row, the reader's last item is an
    /// error.
    pub fn from_file_range<S: Storage>(table: &Table<S>, rows: impl RangeBounds<u64>) -> Self {
        let range = (rows.start_bound().cloned(), rows.end_bound().cloned());
        match (table as &dyn Any).downcast_ref::<TupleFile>().filter(|file| file.has_one_layout()) {
            Some(file) => {
                Self::new(file.schema(), Scanning::of(FileRows { file: file.clone(), range }))
            }
            None => Self::gathering(Cursor::new(table.clone(), range)),
        }
    }

    /// Creates a reader of the remaining rows in a scan of a
    /// [`FileReader`](crate::file::FileReader).
    pub fn from_scan(scan: OwnedScan) -> Self {
        Self::gathering(scan.0)
    }

    fn gathering<S: Storage>(scan: Cursor<Table<S>>) -> Self {
        let table = scan.table();
        // `Rows` under a projection accept only rows with the same stored fields, so files that
        // differ are gathered under a descriptor of just the projected fields.
        let desc = match table.desc().is_projection() && !table.has_one_layout() {
            true => {
                TupleDesc::new(table.schema()).expect("a part of a schema is within the limits")
            }
            false => table.desc().clone(),
        };
        Self::new(desc.schema(), Gatherer::new(scan, desc.schema(), [&desc]))
    }
}

impl<'a> BatchReader<'a> {
    /// Creates a reader of the tuples or rows that an iterator yields, which must be views of
    /// `desc`.
    ///
    /// An error from the iterator is passed on, and a view with another layout becomes an error. If
    /// an error has no row or page number yet, its position in `rows` becomes its row number.
    ///
    /// ```
    /// use tupleview::arrow::BatchReader;
    /// use tupleview::{RowBuilder, RowDesc, RowView};
    ///
    /// let desc = RowDesc::new(&"tags:list<text>".parse()?)?;
    /// let good = RowBuilder::new(&desc).set("tags", ["a", "b"])?.finish()?.to_vec();
    /// let messages = [&good[..], &good[..], b"junk"];
    ///
    /// let mut reader = BatchReader::from_rows(&desc, messages.map(|bytes| RowView::new(&desc, bytes)));
    /// assert_eq!(reader.next_batch().unwrap()?.num_rows(), 2);
    /// assert_eq!(reader.next_batch().unwrap().unwrap_err().row(), Some(2));
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    pub fn from_rows<F: Format>(
        desc: &'a Desc<F>,
        rows: impl IntoIterator<Item = Result<View<'a, F>>, IntoIter: Send + 'a>,
    ) -> Self {
        let rows = Counted::new(desc, rows.into_iter());
        Self::new(desc.schema(), Batcher::new(desc.schema(), [desc], rows))
    }

    fn new(schema: &Schema, batches: impl Batches + 'a) -> Self {
        let bytes = DEFAULT_CUT.bytes.max(schema.total_fields() * DEFAULT_BYTES_PER_COLUMN);
        let schema = Arc::new(to_arrow_schema(schema));
        Self { schema, cut: Cut { bytes, ..DEFAULT_CUT }, batches: Box::new(batches) }
    }

    /// Sets the maximum number of rows in a batch, which is 8,192 by default. A batch always has at
    /// least one row.
    pub fn max_rows(mut self, rows: usize) -> Self {
        self.cut.rows = rows;
        self
    }

    /// Sets the maximum number of bytes of Arrow data in a batch. A value above `i32::MAX` counts
    /// as `i32::MAX`.
    ///
    /// The default is 16 MiB, or 1 KiB for each field, nested fields included, if that is more. A
    /// row that exceeds the maximum gets a batch of its own. The buffers of a batch may have spare
    /// capacity of up to the same size again.
    pub fn max_bytes(mut self, bytes: usize) -> Self {
        self.cut.bytes = bytes.min(MAX_BATCH_BYTES);
        self
    }

    /// Returns the schema that every batch has, as [`to_arrow_schema`] computes it.
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    /// Returns the next batch, or `None` after the last one. A batch is never empty.
    ///
    /// # Errors
    /// Fails if the next row or page is damaged, or if the row would take more than 64 MiB plus 64
    /// times its stored size in Arrow. The error says where the fault is, and the next call
    /// continues after that row or page.
    pub fn next_batch(&mut self) -> Option<Result<RecordBatch>> {
        self.batches.next_batch(&self.schema, self.cut)
    }
}

impl Rows {
    /// Returns a reader that converts the rows to Arrow record batches, without validating them
    /// again.
    ///
    /// ```
    /// use tupleview::{Rows, TupleDesc};
    ///
    /// let mut rows = Rows::new(&TupleDesc::new(&"id:i32".parse()?)?);
    /// rows.push_bytes(&7_i32.to_le_bytes())?;
    /// assert_eq!(rows.batches().next_batch().unwrap()?.num_rows(), 1);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    pub fn batches(&self) -> BatchReader<'_> {
        let schema = self.desc().schema();
        BatchReader::new(schema, Kept::batches(schema, [self], 0..self.len() as u64))
    }
}

impl Iterator for BatchReader<'_> {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_batch()?.map_err(ArrowError::from))
    }
}

impl FusedIterator for BatchReader<'_> {}

impl RecordBatchReader for BatchReader<'_> {
    fn schema(&self) -> SchemaRef {
        BatchReader::schema(self)
    }
}

impl fmt::Debug for BatchReader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BatchReader")
            .field("schema", &self.schema)
            .field("max_rows", &self.cut.rows)
            .field("max_bytes", &self.cut.bytes)
            .finish_non_exhaustive()
    }
}
