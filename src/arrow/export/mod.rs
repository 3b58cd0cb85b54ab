//! Tuples and rows to record batches.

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

/// Every batch pays for every column, so a wide one must not hold ever fewer rows.
const DEFAULT_BYTES_PER_COLUMN: usize = 1 << 10;

/// Rows as record batches: a [`RecordBatchReader`] that is `Send`, and `'static` unless it is made
/// [from borrowed rows](Self::from_rows).
///
/// The batches have the fields that the descriptor shows, so project the file or table first to read fewer.
/// It takes time linear in the rows and their batches, and holds one batch at a time.
///
/// A bad row or page ends the current batch and is then one error item. The next item has the rows
/// after it, so no good row is lost. As an iterator it wraps each [`Error`](crate::Error) in
/// [`ArrowError::ExternalError`]; [`next_batch`](Self::next_batch) gives them bare.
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
    /// The rows of [`Table::scan`]. The reader keeps a clone of `table`, which shares its files.
    ///
    /// Unless the table is in memory and has one schema, it holds a batch's rows twice: as tuples, and in Arrow.
    pub fn from_file<S: Storage>(table: &Table<S>) -> Self {
        Self::from_file_range(table, ..)
    }

    /// The rows of [`Table::scan_range`], so that workers can share a table. If `rows` reaches
    /// past the last row, the last item is an error.
    pub fn from_file_range<S: Storage>(table: &Table<S>, rows: impl RangeBounds<u64>) -> Self {
        let range = (rows.start_bound().cloned(), rows.end_bound().cloned());
        match (table as &dyn Any).downcast_ref::<TupleFile>().filter(|file| file.has_one_layout()) {
            Some(file) => {
                Self::new(file.schema(), Scanning::of(FileRows { file: file.clone(), range }))
            }
            None => Self::gathering(Cursor::new(table.clone(), range)),
        }
    }

    /// The rows that are left in the scan of a [`FileReader`](crate::file::FileReader).
    pub fn from_scan(scan: OwnedScan) -> Self {
        Self::gathering(scan.0)
    }

    fn gathering<S: Storage>(scan: Cursor<Table<S>>) -> Self {
        let table = scan.table();
        // A projection keeps only rows that have its own stored fields.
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
    /// Any tuples or rows of `desc`. An error item is passed on, and a view of another layout
    /// becomes one. An error with no row or page of its own gets its position in `rows`.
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

    /// Sets the most rows in a batch, which is 8,192 by default. A batch has at least one.
    pub fn max_rows(mut self, rows: usize) -> Self {
        self.cut.rows = rows;
        self
    }

    /// Sets the most bytes of Arrow data in a batch: by default 16 MiB, or 1 KiB for each field at
    /// any level if that is more, and never over `i32::MAX`. A larger row gets a batch of its own. Buffers may have as much again in spare capacity.
    pub fn max_bytes(mut self, bytes: usize) -> Self {
        self.cut.bytes = bytes.min(MAX_BATCH_BYTES);
        self
    }

    /// The schema of every batch, which is that of [`to_arrow_schema`].
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    /// The next batch, which is never empty, or `None` after the last.
    ///
    /// # Errors
    /// The next row or page is bad, or the row would pass 64 MiB plus 64 times its bytes. The
    /// error says where, and the next call goes on after it.
    pub fn next_batch(&mut self) -> Option<Result<RecordBatch>> {
        self.batches.next_batch(&self.schema, self.cut)
    }
}

impl Rows {
    /// The rows as record batches, with no second validation.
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
