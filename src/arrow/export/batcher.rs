//! Takes rows until a batch is full.
//!
//! A row is checked at every level and measured before any column sees it. So filling the columns
//! cannot fail, and a bad row never has to be taken out of them again.

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::SchemaRef;

use super::column::{Column, GROUP, finish_all};
use crate::arrow::{row_limit, too_large};
use crate::error::{Error, Result};
use crate::layout::{Cell, Place};
use crate::limits::ARROW_ROW_ALLOWANCE;
use crate::{Field, Layout, Schema, StructView};

/// Every value takes a byte or more, so within this size no 32-bit offset overflows.
pub(super) const MAX_BATCH_BYTES: usize = i32::MAX as usize;

/// The limits at which a batch ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    pub rows: usize,
    pub bytes: usize,
}

/// A source of rows that have `PARTS` records each: one record, or a MuduDB table's key and value.
pub(super) trait Feed<'a, const PARTS: usize>: Send {
    /// Whether the rows are known to be valid at all levels.
    const IS_VERIFIED: bool = false;

    fn next_row(&mut self) -> Option<Result<[StructView<'a>; PARTS]>>;

    /// Adds the location of the last row to `error`.
    fn blame(&self, error: Error) -> Error;
}

/// A [`Batcher`] of any rows, or something that owns one.
pub(super) trait Batches: Send {
    fn next_batch(&mut self, schema: &SchemaRef, cut: Cut) -> Option<Result<RecordBatch>>;
}

/// A valid row, and the most bytes that it takes in Arrow.
struct Measured<'a, const PARTS: usize> {
    records: [&'a [u8]; PARTS],
    size: usize,
}

pub(super) struct Batcher<'a, R, const PARTS: usize> {
    layouts: [&'a Layout; PARTS],
    rows: R,
    columns: Vec<Column<'a>>,
    /// For each column: the record that has it, and its place there.
    sources: Vec<(usize, Place)>,
    base_size: u64,
    /// The columns whose values differ in size.
    growing: Vec<usize>,
    is_nested: bool,
    /// The total size of the fixed areas, if the columns copy every variable-length value
    /// unchanged. A row can then be measured from its length alone.
    fixed_bytes: Option<usize>,
    /// The records of the rows that are taken, but not yet in the columns.
    group: [Vec<Option<&'a [u8]>>; PARTS],
    /// The row or the error that ended the last batch, and so comes next.
    held: Option<Result<Measured<'a, PARTS>>>,
}

impl<'a, R: Feed<'a, PARTS>, const PARTS: usize> Batcher<'a, R, PARTS> {
    /// Each field of `schema` must be shown by one of `layouts`.
    pub fn new(schema: &Schema, layouts: [&'a Layout; PARTS], rows: R) -> Self {
        let source = |field: &Field| {
            let find = |part: usize| {
                Some((part, layouts[part].shown()[layouts[part].schema().index_of(field.name())?]))
            };
            (0..PARTS).find_map(find).expect("every column lies in one of the records")
        };
        let sources: Vec<_> = schema.fields().iter().map(source).collect();
        let columns: Vec<_> =
            sources.iter().map(|&(part, place)| Column::new(layouts[part].node(place))).collect();
        let is_nested = schema.fields().iter().any(|field| field.data_type().is_nested());
        let stored_count: usize = layouts.iter().map(|layout| layout.nodes().len()).sum();
        let takes_all = !is_nested && schema.len() == stored_count;
        Self {
            fixed_bytes: takes_all.then(|| layouts.iter().map(|layout| layout.min_size()).sum()),
            layouts,
            rows,
            base_size: columns.iter().map(|column| column.base_size).sum(),
            growing: (0..columns.len()).filter(|&index| columns[index].grows).collect(),
            is_nested,
            columns,
            sources,
            group: [const { Vec::new() }; PARTS],
            held: None,
        }
    }

    #[inline(always)]
    fn next_measured(&mut self) -> Option<Result<Measured<'a, PARTS>>> {
        Some(match self.rows.next_row()? {
            Ok(row) => self.measure(row).map_err(|error| self.rows.blame(error)),
            Err(error) => Err(error),
        })
    }

    #[inline(always)]
    fn measure(&self, row: [StructView<'a>; PARTS]) -> Result<Measured<'a, PARTS>> {
        let records = row.map(|record| record.as_bytes());
        let len = records.iter().map(|record| record.len()).sum();
        // Validation has shown that the values together fit their area.
        let size = match self.fixed_bytes.map(|fixed| self.base_size + (len - fixed) as u64) {
            Some(size) if size <= ARROW_ROW_ALLOWANCE as u64 => size,
            _ => self.add_up(row, row_limit(len).min(MAX_BATCH_BYTES as u64))?,
        };
        Ok(Measured { records, size: size as usize })
    }

    fn add_up(&self, row: [StructView<'a>; PARTS], limit: u64) -> Result<u64> {
        if self.is_nested && !R::IS_VERIFIED {
            row.iter().try_for_each(StructView::verify)?;
        }
        let mut size = self.base_size;
        for &index in &self.growing {
            let (part, place) = self.sources[index];
            let layout = self.layouts[part];
            let cell = Cell::of_field(layout.nodes(), layout.rules(), row[part].as_bytes(), place);
            size += self.columns[index].extra_size(cell);
            if size > limit {
                return Err(layout.blame(place, too_large(limit)));
            }
        }
        Ok(size)
    }

    #[inline(always)]
    fn take(&mut self, records: [&'a [u8]; PARTS]) {
        self.group.iter_mut().zip(records).for_each(|(group, record)| group.push(Some(record)));
        if self.group[0].len() == GROUP {
            self.fill_columns();
        }
    }

    fn fill_columns(&mut self) {
        for (column, &(part, place)) in self.columns.iter_mut().zip(&self.sources) {
            column.append_field(self.layouts[part], place, &self.group[part]);
        }
        self.group.iter_mut().for_each(Vec::clear);
    }
}

impl<'a, R: Feed<'a, PARTS>, const PARTS: usize> Batches for Batcher<'a, R, PARTS> {
    fn next_batch(&mut self, schema: &SchemaRef, cut: Cut) -> Option<Result<RecordBatch>> {
        let first = match self.held.take().or_else(|| self.next_measured())? {
            Ok(row) => row,
            Err(error) => return Some(Err(error)),
        };
        let (mut count, mut size) = (1, first.size);
        self.take(first.records);
        while count < cut.rows {
            match self.next_measured() {
                Some(Ok(row)) if size + row.size <= cut.bytes => {
                    (count, size) = (count + 1, size + row.size);
                    self.take(row.records);
                }
                other => {
                    self.held = other;
                    break;
                }
            }
        }
        self.fill_columns();
        let options = RecordBatchOptions::new().with_row_count(Some(count));
        let batch = finish_all(&mut self.columns, schema.fields())
            .and_then(|arrays| RecordBatch::try_new_with_options(schema.clone(), arrays, &options));
        Some(Ok(batch.expect("valid rows make valid arrays")))
    }
}
