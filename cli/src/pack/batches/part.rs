//! The batches of one file or stream, from a reader that cannot be trusted not to panic.

use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, SchemaRef};
use tupleview::Schema;

use super::calendar::OldCalendar;
use super::index::RangeIndex;
use crate::console::{self, count, quoted};
use crate::failure::{Failure, Result};

type Batches<'a> = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + 'a>;

pub struct Part<'a> {
    format: &'static str,
    /// With the index, if there is one.
    pub schema: SchemaRef,
    /// As the file states them.
    pub rows: Option<u64>,
    /// That of its dates, if it is not the usual one.
    pub calendar: Option<OldCalendar>,
    index: Option<RangeIndex>,
    batches: Batches<'a>,
}

impl<'a> Part<'a> {
    /// Without `rows`, no index can be recovered.
    pub fn new(
        format: &'static str,
        schema: SchemaRef,
        rows: Option<u64>,
        batches: impl Iterator<Item = Result<RecordBatch, ArrowError>> + 'a,
    ) -> Self {
        let index = RangeIndex::find(&schema, rows).unwrap_or_else(|loss| {
            console::warning(loss);
            None
        });
        let schema = index.as_ref().map_or(schema.clone(), |index| index.added_to(&schema));
        Self { format, schema, rows, calendar: None, index, batches: Box::new(batches) }
    }

    /// An index is no column of the file's, so a schema need not have it.
    pub fn without_unwanted_index(mut self, wanted: &Schema) -> Self {
        if let Some(index) = self.index.take_if(|index| wanted.field(&index.name).is_none()) {
            let name = quoted(&index.name);
            console::note(format_args!(
                "the pandas index {name} is not in the schema, and is left out"
            ));
            let columns: Vec<_> = (0..self.schema.fields().len() - 1).collect();
            self.schema =
                self.schema.project(&columns).expect("the index is the last column").into();
        }
        self
    }

    pub fn for_each_batch(
        mut self,
        mut visit: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let mut rows = 0;
        while let Some(batch) = guarded(self.format, || self.batches.next().transpose())? {
            let first = rows;
            rows += batch.num_rows() as u64;
            if self.rows.is_some_and(|stated| rows > stated) {
                break;
            }
            let batch = match &self.calendar {
                Some(calendar) => calendar.rebase(batch)?,
                None => batch,
            };
            visit(match &self.index {
                Some(index) => index.add_to(&batch, first).map_err(Failure::data)?,
                None => batch,
            })?;
        }
        match self.rows.filter(|&stated| stated != rows) {
            None => Ok(()),
            Some(stated) => Err(Failure::data(format_args!(
                "it is damaged: its row count is {stated}, but it holds {}",
                if rows > stated { "more".into() } else { count(rows, "row") }
            ))),
        }
    }
}

/// The Arrow and Parquet readers panic on some damaged files, which are bad data like any other.
pub fn guarded<T, E: Display>(format: &str, read: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    panic::set_hook(hook);
    let cause = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(cause)) => cause.to_string(),
        Err(_) => "it is damaged".into(),
    };
    let failure = Failure::data(format_args!("cannot read it as {format}: {cause}"));
    // Polars adds such integers to Arrow, and the reader then refuses the whole schema.
    if cause.contains("bit width of 128") {
        let hint = "cast Polars' Int128 columns to String, and pack them with --type NAME:i128";
        return Err(failure.hint(hint));
    }
    Err(failure)
}
