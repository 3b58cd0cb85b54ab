//! Takes rows until a batch is full.
//!
//! A row is checked at every level and measured before any column sees it. So filling the columns
//! cannot fail, and a bad row never has to be taken out of them again.

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::SchemaRef;

use super::column::{Column, GROUP, finish_all};
use crate::arrow::{row_limit, too_large};
use crate::error::{Error, Result};
use crate::{Layout, StructView};

/// Every value takes a byte or more, so within this size no 32-bit offset overflows.
pub(super) const MAX_BATCH_BYTES: usize = i32::MAX as usize;

/// Where a batch ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    pub rows: usize,
    pub bytes: usize,
}

/// Rows of one layout.
pub(super) trait Rows<'a>: Send {
    fn next_row(&mut self) -> Option<Result<StructView<'a>>>;

    /// Adds to `error` where the last row lies.
    fn blame(&self, error: Error) -> Error;
}

/// A [`Batcher`] of any rows, or something that owns one.
pub(super) trait Batches: Send {
    fn next_batch(&mut self, schema: &SchemaRef, cut: Cut) -> Option<Result<RecordBatch>>;
}

/// A valid row, and the most bytes that it takes in Arrow.
struct Measured<'a> {
    bytes: &'a [u8],
    size: usize,
}

pub(super) struct Batcher<'a, R> {
    layout: &'a Layout,
    rows: R,
    /// One for each shown field.
    columns: Vec<Column<'a>>,
    base_size: u64,
    /// The columns whose values differ in size.
    growing: Vec<usize>,
    is_nested: bool,
    /// The row or the error that ended the last batch, and so comes next.
    held: Option<Result<Measured<'a>>>,
}

impl<'a, R: Rows<'a>> Batcher<'a, R> {
    pub fn new(layout: &'a Layout, rows: R) -> Self {
        let columns: Vec<_> =
            layout.shown.iter().map(|&place| Column::new(layout.node(place))).collect();
        Self {
            layout,
            rows,
            base_size: columns.iter().map(|column| column.base_size).sum(),
            growing: (0..columns.len()).filter(|&index| columns[index].grows).collect(),
            is_nested: layout.schema().fields().iter().any(|field| field.data_type().is_nested()),
            columns,
            held: None,
        }
    }

    fn next_measured(&mut self) -> Option<Result<Measured<'a>>> {
        self.held.take().or_else(|| {
            let row = self.rows.next_row()?;
            Some(row.and_then(|row| self.measure(row).map_err(|error| self.rows.blame(error))))
        })
    }

    fn measure(&self, row: StructView<'a>) -> Result<Measured<'a>> {
        if self.is_nested {
            row.verify()?;
        }
        let limit = row_limit(row.as_bytes().len()).min(MAX_BATCH_BYTES as u64);
        let mut size = self.base_size;
        for &index in &self.growing {
            let place = self.layout.shown[index];
            size += self.columns[index].extra_size(row.cell(place));
            if size > limit {
                return Err(self.layout.blame(place, too_large(limit)));
            }
        }
        Ok(Measured { bytes: row.as_bytes(), size: size as usize })
    }

    fn append(&mut self, group: &mut Vec<Option<&'a [u8]>>) {
        for (column, &place) in self.columns.iter_mut().zip(self.layout.shown.iter()) {
            column.append_field(self.layout, place, group);
        }
        group.clear();
    }
}

impl<'a, R: Rows<'a>> Batches for Batcher<'a, R> {
    fn next_batch(&mut self, schema: &SchemaRef, cut: Cut) -> Option<Result<RecordBatch>> {
        let first = match self.next_measured()? {
            Ok(row) => row,
            Err(error) => return Some(Err(error)),
        };
        let (mut count, mut size) = (1, first.size);
        let mut group = Vec::with_capacity(GROUP);
        group.push(Some(first.bytes));
        while count < cut.rows {
            match self.next_measured() {
                Some(Ok(row)) if size + row.size <= cut.bytes => {
                    (count, size) = (count + 1, size + row.size);
                    group.push(Some(row.bytes));
                }
                other => {
                    self.held = other;
                    break;
                }
            }
            if group.len() == GROUP {
                self.append(&mut group);
            }
        }
        self.append(&mut group);
        let options = RecordBatchOptions::new().with_row_count(Some(count));
        let batch = finish_all(&mut self.columns, schema.fields())
            .and_then(|arrays| RecordBatch::try_new_with_options(schema.clone(), arrays, &options));
        Some(Ok(batch.expect("valid rows make valid arrays")))
    }
}
