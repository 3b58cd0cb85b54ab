//! Which columns have a timestamp or a duration that needs its nanoseconds. The others are packed in microseconds.

use std::collections::BTreeSet;

use arrow_array::RecordBatch;
use tupleview::arrow::{BatchRows, from_arrow_schema};
use tupleview::{DataType, ErrorKind, Field, FieldType, Schema, TupleDesc};

use crate::failure::Result;

#[derive(Default)]
pub struct Nanos {
    needed: BTreeSet<String>,
}

/// The positions of the columns that could need them.
pub fn candidates(schema: &arrow_schema::Schema) -> Vec<usize> {
    let Ok([coarse, fine]) = in_both_units(schema) else { return Vec::new() };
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
        let [coarse, fine] = in_both_units(schema)?;
        let pairs = coarse.fields().iter().zip(fine.fields());
        Ok(pairs
            .map(|(coarse, fine)| {
                if self.needed.contains(fine.name()) { fine } else { coarse }.clone()
            })
            .collect())
    }
}

fn in_both_units(schema: &arrow_schema::Schema) -> tupleview::Result<[Schema; 2]> {
    let fine = from_arrow_schema(schema)?;
    Ok([schema_in_micros(&fine)?, fine])
}

fn schema_in_micros(schema: &Schema) -> tupleview::Result<Schema> {
    let coarse = |field: &Field| Ok(Field::new(field.name(), in_micros(field.field_type())?));
    Schema::new(schema.fields().iter().map(coarse).collect::<tupleview::Result<Vec<_>>>()?)
}

fn in_micros(field_type: &FieldType) -> tupleview::Result<FieldType> {
    let data_type = match field_type.data_type() {
        DataType::TimestampNs => DataType::Timestamp,
        DataType::TimestampTzNs => DataType::TimestampTz,
        DataType::DurationNs => DataType::Duration,
        list @ (DataType::List(item) | DataType::FixedList(item, _)) => {
            list.with_item(in_micros(item)?)
        }
        DataType::Map(key, value) => DataType::map(in_micros(key)?, in_micros(value)?),
        DataType::Struct(schema) => DataType::Struct(schema_in_micros(schema)?),
        other => other.clone(),
    };
    Ok(FieldType::new(data_type, field_type.is_nullable()))
}

fn loses_digits(column: &RecordBatch) -> bool {
    let desc = in_both_units(column.schema_ref()).and_then(|[coarse, _]| TupleDesc::new(&coarse));
    let Ok(mut rows) = desc.and_then(|desc| BatchRows::new(&desc, column)) else { return false };
    while let Some(row) = rows.next_row() {
        if row.is_err_and(|error| matches!(error.kind(), ErrorKind::DoesNotFit { .. })) {
            return true;
        }
    }
    false
}
