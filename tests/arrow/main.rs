//! Rows to and from Arrow record batches.

#![cfg(feature = "arrow")]

mod conversions;
mod export;
mod extensions;
mod growth;
mod import;
#[path = "../common/model/mod.rs"]
mod model;
mod reader;
mod round_trip;
mod schema;
#[cfg(feature = "mududb")]
mod table;
mod vectors;

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::Field;
use tupleview::arrow::{BatchReader, BatchRows, from_arrow_schema};
use tupleview::{Desc, Format, Result, TupleDesc, TupleView, View};

fn desc(schema: &str) -> TupleDesc {
    TupleDesc::new(&schema.parse().unwrap()).unwrap()
}

/// A batch whose one column is the nullable `x`.
fn column(array: impl Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable([("x", Arc::new(array) as ArrayRef, true)]).unwrap()
}

fn item_field(values: &dyn Array) -> Arc<Field> {
    Arc::new(Field::new_list_field(values.data_type().clone(), true))
}

fn to_rows<F: Format>(desc: &Desc<F>, batch: &RecordBatch) -> Vec<Result<Vec<u8>>> {
    let mut rows = BatchRows::new(desc, batch).unwrap();
    std::iter::from_fn(|| Some(rows.next_row()?.map(<[u8]>::to_vec))).collect()
}

fn reader_of<'a, F: Format>(desc: &'a Desc<F>, rows: &'a [Vec<u8>]) -> BatchReader<'a> {
    BatchReader::from_rows(desc, rows.iter().map(|bytes| View::new(desc, bytes)))
}

/// What each row of column `x` becomes in a field of this type: its value as text, or its error.
fn converted(batch: &RecordBatch, field_type: &str) -> Vec<String> {
    let desc = desc(&format!("x:{field_type}"));
    let show = |row: Result<Vec<u8>>| match row {
        Ok(bytes) => format!("{:?}", TupleView::new(&desc, &bytes).unwrap().value("x").unwrap()),
        Err(error) => error.to_string(),
    };
    to_rows(&desc, batch).into_iter().map(show).collect()
}

/// Checks the type that `array` infers and the values that it gives, whole and in every slice.
#[track_caller]
fn assert_imports(array: impl Array + 'static, field_type: &str, values: &[&str]) {
    let batch = column(array);
    let schema = from_arrow_schema(batch.schema_ref()).unwrap();
    assert_eq!(schema.fields()[0].field_type(), &field_type.parse().unwrap());
    assert_eq!(batch.num_rows(), values.len());
    for start in 0..=values.len() {
        for end in start..=values.len() {
            assert_eq!(converted(&batch.slice(start, end - start), field_type), values[start..end]);
        }
    }
}
