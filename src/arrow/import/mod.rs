//! Converts record batches to tuples and rows.
//!
//! Each column is first bound to its field, which settles types and conversions once for the batch.
//! Fixed-width columns are then written one at a time over a block of rows. A variable-length value
//! starts where the one before it ends, so those are appended as each row is asked for.

mod bind;
mod number;
mod source;
mod time;

use std::fmt;
use std::io::Write;
use std::ops::Range;

use arrow_array::RecordBatch;

use self::source::{Block, Room, Source};
use crate::build::Draft;
use crate::error::{ErrorKind, Result};
use crate::file::FileWriter;
use crate::{Desc, Evolution, Format, Sink};

/// A block stays in the first-level cache while every column goes over it.
const BLOCK_BYTES: usize = 16 << 10;
const MAX_BLOCK_ROWS: usize = 256;

/// Converts the rows of an Arrow record batch, one at a time, to tuples of either dialect or to
/// Fory's or Spark's rows.
///
/// Columns are matched to fields by name, and so are the fields of nested structs. A nullable field
/// that has no column is NULL. A value is converted only if nothing is lost. The resulting bytes
/// are the same as a [`Builder`](crate::Builder) would produce.
///
/// Each row is borrowed from a buffer that is reused, so memory use does not grow with the size of
/// the batch.
///
/// ```
/// use arrow_array::record_batch;
/// use tupleview::arrow::BatchRows;
/// use tupleview::{RowDesc, RowView};
///
/// let batch = record_batch!(("name", Utf8, ["alice", "bob"]), ("age", Int64, [31, 310]))?;
/// let desc = RowDesc::new(&"age:i8, name:text".parse()?)?;
/// let mut rows = BatchRows::new(&desc, &batch)?;
///
/// let alice = RowView::new(&desc, rows.next_row().unwrap()?)?;
/// assert_eq!(alice.try_get::<i8>("age")?, 31);
/// let error = rows.next_row().unwrap().unwrap_err();
/// assert_eq!(error.to_string(), r#"row 1, field "age": value does not fit i8"#);
/// assert!(rows.next_row().is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "no row is converted until it is asked for"]
pub struct BatchRows<'a, F> {
    desc: Desc<F>,
    /// One for each stored field.
    sources: Vec<Box<dyn Source + 'a>>,
    /// The indexes of the rows in the batch that have not been returned yet.
    rest: Range<usize>,
    first_row: u64,
    row_limit: u64,
    block: Block,
    row: Vec<u8>,
}

impl<'a, F: Format> BatchRows<'a, F> {
    /// Matches the columns of `batch` to the fields of `desc`, in O(n log n) for n fields. The rows
    /// have all the stored fields, even if `desc` is a projection.
    ///
    /// # Errors
    /// Fails if a column has no field, if a required field has no column, if a column name is
    /// repeated, or if the type of a column cannot be converted to the type of its field. The error
    /// names the field. Also fails if `desc` describes a nested struct in MuduDB's dialect, which
    /// cannot be a row of its own.
    pub fn new(desc: &Desc<F>, batch: &'a RecordBatch) -> Result<Self> {
        Self::with_evolution(&Evolution::to(&desc.unprojected()?), batch)
    }

    /// Works like [`new`](Self::new) for a batch that has an earlier schema. Columns are matched to
    /// fields through the renames of `evolution`, and a field that has no column takes its default.
    ///
    /// # Errors
    /// Fails if the columns do not match the fields, for the same reasons as [`new`](Self::new).
    /// Also fails if a rename or a default is invalid, or if the evolution's descriptor is a
    /// projection.
    pub fn with_evolution(evolution: &Evolution<F>, batch: &'a RecordBatch) -> Result<Self> {
        let (desc, changes) = (evolution.of_whole_rows()?.desc(), evolution.changes()?);
        if desc.rules().starts_with_size() {
            return Err(ErrorKind::Unsupported("MuduDB's struct as a row of its own".into()).into());
        }
        let sources = bind::fields(desc, changes, batch.schema_ref().fields(), batch.columns())?;
        // Measure the slices and not the buffers' capacity: in a batch from an IPC file, every
        // buffer reports the capacity of the whole message.
        let sizes =
            batch.columns().iter().flat_map(|array| array.to_data().get_slice_memory_size());
        Ok(Self {
            desc: desc.clone(),
            sources,
            rest: 0..batch.num_rows(),
            first_row: 0,
            row_limit: super::row_limit(sizes.fold(0, usize::saturating_add)),
            block: Block::default(),
            row: Vec::new(),
        })
    }

    /// Sets the row number that errors report for the first row of the batch. Use it for a batch
    /// that follows other batches.
    pub fn numbered_from(self, first_row: u64) -> Self {
        Self { first_row, ..self }
    }

    /// Converts the next row and returns its bytes, or `None` after the last row. It takes time
    /// linear in the length of those bytes.
    ///
    /// # Errors
    /// Fails if a value cannot be converted without loss, or if a required field is NULL. Also
    /// fails if the row would exceed the [limit](crate::limits) of its format, or 64 MiB plus 64
    /// times the size of the batch. The error names the row and the field, and the next call
    /// continues with the next row.
    pub fn next_row(&mut self) -> Option<Result<&[u8]>> {
        let index = self.rest.next()?;
        if !self.block.rows().contains(&index) {
            self.fill_block(index);
        }
        let number = self.first_row.saturating_add(index as u64);
        Some(self.complete(index).map_err(|error| error.in_row(number)))
    }

    fn fill_block(&mut self, start: usize) {
        let count = (BLOCK_BYTES / self.desc.min_size().max(1)).clamp(1, MAX_BLOCK_ROWS);
        self.block.reset(&self.desc, start..start + count.min(self.rest.end - start));
        for (source, &place) in self.sources.iter().zip(self.desc.places().iter()) {
            if place.width != 0 {
                source.write_column(&self.desc, place, &mut self.block);
            }
        }
    }

    fn complete(&mut self, index: usize) -> Result<&[u8]> {
        let desc = &self.desc;
        let fixed_area = self.block.take(desc, index)?;
        if desc.pointers().is_empty() {
            return Ok(fixed_area);
        }
        self.row.clear();
        self.row.extend_from_slice(fixed_area);
        let room = Room::new(self.row_limit);
        for &place in desc.pointers() {
            let sink = Sink::of_field(desc, desc.rules(), &mut self.row, 0, place);
            let written = self.sources[place.index as usize].write(index, sink, &room);
            written.map_err(|error| desc.blame(place, error))?;
        }
        Draft::new(desc).tidy(desc, &mut self.row, 0);
        Ok(&self.row)
    }
}

impl<F> fmt::Debug for BatchRows<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BatchRows")
            .field("desc", &self.desc)
            .field("rest", &self.rest)
            .finish_non_exhaustive()
    }
}

impl<W: Write> FileWriter<W> {
    /// Adds the rows of a record batch, converted as by [`BatchRows`]. The
    /// [`arrow`](crate::arrow) module has an example.
    ///
    /// # Errors
    /// Fails if the columns do not match the file's fields, if [`BatchRows`] cannot convert a row,
    /// or if [`push_bytes`](Self::push_bytes) refuses a row or cannot write it. A conversion error
    /// gives the number that the row would have in the file. The rows before the one that failed
    /// have been added.
    pub fn push_batch(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut rows = BatchRows::new(self.desc(), batch)?.numbered_from(self.row_count());
        while let Some(row) = rows.next_row() {
            self.push_bytes(row?)?;
        }
        Ok(())
    }
}
