//! The index of a pandas frame, which is stored as no column if it is a range of integers.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::console::quoted;

pub struct RangeIndex {
    pub name: String,
    start: i64,
    step: i64,
}

#[derive(Deserialize)]
struct Range {
    name: Json,
    start: i64,
    stop: i64,
    step: i64,
}

impl Range {
    /// Other indexes are listed by the names of their columns.
    fn of(schema: &Schema) -> Option<Self> {
        let mut frame: Json = serde_json::from_str(schema.metadata().get("pandas")?).ok()?;
        serde_json::from_value(frame.pointer_mut("/index_columns/0")?.take()).ok()
    }

    fn len(&self) -> Option<u64> {
        let (span, step) = (i128::from(self.stop) - i128::from(self.start), i128::from(self.step));
        (span + step - step.signum()).checked_div(step)?.max(0).try_into().ok()
    }
}

impl RangeIndex {
    /// Whether [`find`](Self::find) needs the number of rows.
    pub fn is_named(schema: &Schema) -> bool {
        Range::of(schema).is_some_and(|range| !range.name.is_null())
    }

    /// The error says why an index that holds something is left out.
    pub fn find(schema: &Schema, rows: Option<u64>) -> Result<Option<Self>, String> {
        let Some(range @ Range { start, step, .. }) = Range::of(schema) else { return Ok(None) };
        let name = match &range.name {
            Json::Null if (start, step) == (0, 1) => return Ok(None),
            Json::Null => {
                return Err(format!(
                    "the pandas index, from {start} in steps of {step}, has no name and is left out; \
                     to keep it, write the file with index=True"
                ));
            }
            Json::String(name) => name.clone(),
            other => other.to_string(),
        };
        let why = if schema.column_with_name(&name).is_some() {
            "a column has its name"
        } else if rows.is_none() || range.len() != rows {
            "its length is not that of the rows, which were changed after pandas wrote them"
        } else {
            return Ok(Some(Self { name, start, step }));
        };
        Err(format!("the pandas index {} is left out: {why}", quoted(&name)))
    }

    /// `schema` with its index, if that can be recovered.
    pub fn complete(schema: SchemaRef, rows: Option<u64>) -> SchemaRef {
        Self::find(&schema, rows).ok().flatten().map_or(schema.clone(), |it| it.added_to(&schema))
    }

    /// It comes last, as do the indexes that pandas does store.
    pub fn added_to(&self, schema: &Schema) -> SchemaRef {
        let field = Arc::new(Field::new(&self.name, DataType::Int64, false));
        Schema::new(schema.fields().iter().cloned().chain([field]).collect::<Vec<_>>()).into()
    }

    pub fn add_to(&self, batch: &RecordBatch, first_row: u64) -> Result<RecordBatch, ArrowError> {
        // Every value lies between two `i64`s, though the product may not.
        let value = |row: u64| self.start.wrapping_add(self.step.wrapping_mul(row as i64));
        let values = Int64Array::from_iter_values((first_row..).take(batch.num_rows()).map(value));
        let columns = batch.columns().iter().cloned().chain([Arc::new(values) as ArrayRef]);

        RecordBatch::try_new(self.added_to(batch.schema_ref()), columns.collect())
    }
}
