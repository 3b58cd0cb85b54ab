//! A file's rows to Arrow batches, against a loop written for this one schema.

use std::hint::black_box;
use std::iter::from_fn;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::builder::{
    ArrayBuilder, Float64Builder, Int32Builder, Int64Builder, StringBuilder,
};
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use tupleview::arrow::{BatchReader, to_arrow_schema};
use tupleview::file::TupleFile;

use super::Settings;
use crate::Outcome;
use crate::race::{Contender, Role, Timing};
use crate::shared::workload::{Field, digest_items, narrow};

const BATCH_ROWS: usize = 8192;
/// More than the mean length of any text column, so that no builder has to grow.
const BYTES_PER_TEXT: usize = 64;

trait ArrowField: Field {
    type Builder: ArrayBuilder;
    fn builder() -> Self::Builder;
    fn append(builder: &mut Self::Builder, value: Self::Borrowed<'_>);
}

macro_rules! arrow_fields {
    ($($type:ty: $builder:ident($($capacity:expr),*), $append:ident;)*) => {$(
        impl ArrowField for $type {
            type Builder = $builder;

            fn builder() -> $builder {
                $builder::with_capacity($($capacity),*)
            }

            #[inline(always)]
            fn append(builder: &mut $builder, value: Self::Borrowed<'_>) {
                builder.$append(value);
            }
        }
    )*};
}

arrow_fields! {
    i64: Int64Builder(BATCH_ROWS), append_value;
    i32: Int32Builder(BATCH_ROWS), append_value;
    f64: Float64Builder(BATCH_ROWS), append_value;
    String: StringBuilder(BATCH_ROWS, BATCH_ROWS * BYTES_PER_TEXT), append_value;
    Option<i64>: Int64Builder(BATCH_ROWS), append_option;
    Option<String>: StringBuilder(BATCH_ROWS, BATCH_ROWS * BYTES_PER_TEXT), append_option;
}

macro_rules! batches_by_builders {
    ($shape:ident { $($field:ident: $type:ty,)* }) => {
        fn batches_by_builders(file: &TupleFile) -> impl Iterator<Item = RecordBatch> {
            let schema = Arc::new(to_arrow_schema(file.desc().schema()));
            let mut rows = file.scan();
            from_fn(move || {
                $(let mut $field = (file.desc().column(stringify!($field)).unwrap(), <$type>::builder());)*
                for row in rows.by_ref().take(BATCH_ROWS) {
                    let row = row.unwrap();
                    $(<$type>::append(&mut $field.1, row.get::<<$type as Field>::Borrowed<'_>>($field.0));)*
                }
                let columns = vec![$(ArrayBuilder::finish(&mut $field.1)),*];
                Some(RecordBatch::try_new(schema.clone(), columns).unwrap()).filter(|batch| batch.num_rows() > 0)
            })
        }
    };
}

narrow!(batches_by_builders!);

fn batches_by_reader(file: &TupleFile) -> impl Iterator<Item = RecordBatch> {
    BatchReader::from_file(file).max_rows(BATCH_ROWS).map(Result::unwrap)
}

#[inline(always)]
fn sum_ids(batches: impl Iterator<Item = RecordBatch>) -> u64 {
    digest_items(batches.map(|batch| {
        let ids = black_box(&batch).column(0).as_primitive::<Int64Type>().values();
        digest_items(ids.iter().copied()) as i64
    }))
}

#[inline(never)]
fn by_reader(file: &TupleFile) -> u64 {
    sum_ids(batches_by_reader(file))
}

#[inline(never)]
fn by_builders(file: &TupleFile) -> u64 {
    sum_ids(batches_by_builders(file))
}

pub fn to_arrow(settings: &Settings) -> Outcome<Vec<Timing>> {
    let fixture = settings.fixture()?;
    let file = &fixture.file;
    if batches_by_reader(file).next() != batches_by_builders(file).next() {
        return Err("the contenders' first batches differ".into());
    }
    let reader = Contender::new("BatchReader", Role::Ours, |_| by_reader(file));
    let builders =
        Contender::new("a loop with Arrow's builders", Role::Rival, |_| by_builders(file));
    fixture.race_scans(settings, vec![reader, builders])
}
