//! Which columns have a timestamp that needs its nanoseconds. The others are packed in microseconds.

use std::collections::BTreeSet;

use arrow_array::RecordBatch;
use tupleview::arrow::{BatchRows, from_arrow_schema, from_arrow_schema_with_nanos};
use tupleview::{ErrorKind, Field, Schema, TupleDesc};

use crate::failure::Result;

#[derive(Default)]
pub struct Nanos {
    needed: BTreeSet<String>,
}

/// The positions of the columns that could need them.
pub fn candidates(schema: &arrow_schema::Schema) -> Vec<usize> {
    let (Ok(coarse), Ok(fine)) = (from_arrow_schema(schema), from_arrow_schema_with_nanos(schema))
    else {
        return Vec::new();
    };
    (0..coarse.len()).filter(|&index| coarse.fields()[index] != fine.fields()[index]).collect()
}

impl Nanos {
    /// Tries each candidate in microseconds. Any other fault is left for packing to report.
    pub fn look_at(&mut self, batch: &RecordBatch) {
        for index in candidates(batch.schema_ref()) {
            let name = batch.schema_ref().field(index).name();
            if !self.needed.contains(name)
                && batch.project(&[index]).is_ok_and(|column| loses_digits(&column))
            {
                self.needed.insert(name.clone());
            }
        }
    }

    pub fn fields(&self, schema: &arrow_schema::Schema) -> Result<Vec<Field>> {
        let [coarse, fine]: [Schema; 2] =
            [from_arrow_schema(schema)?, from_arrow_schema_with_nanos(schema)?];
        let pairs = coarse.fields().iter().zip(fine.fields());
        Ok(pairs
            .map(|(coarse, fine)| {
                if self.needed.contains(fine.name()) { fine } else { coarse }.clone()
            })
            .collect())
    }
}

fn loses_digits(column: &RecordBatch) -> bool {
    let desc = from_arrow_schema(column.schema_ref()).and_then(|schema| TupleDesc::new(&schema));
    let Ok(mut rows) = desc.and_then(|desc| BatchRows::new(&desc, column)) else { return false };
    while let Some(row) = rows.next_row() {
        if row.is_err_and(|error| matches!(error.kind(), ErrorKind::DoesNotFit { .. })) {
            return true;
        }
    }
    false
}
