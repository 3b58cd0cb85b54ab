//! Packs record batches into a page file, then sums one column of it on several threads.
//!
//! Run it with `cargo run --example arrow_batches --features arrow`.

use std::error::Error;
use std::ops::Range;
use std::sync::Arc;
use std::thread;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchReader, StringViewArray};
use arrow_schema::ArrowError;
use tupleview::TupleDesc;
use tupleview::arrow::BatchReader;
use tupleview::file::{FileWriter, TupleFile};

const WORKERS: u64 = 4;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("orders.tv");

    // Columns are matched by name, and `quantity` is narrowed as long as every value fits.
    let desc = TupleDesc::new(&"quantity:i32, item:text, note:text?".parse()?)?;
    let mut writer = FileWriter::create(&path, &desc)?;
    for start in (0..100_000).step_by(10_000) {
        writer.push_batch(&orders(start..start + 10_000)?)?;
    }
    if let Err(error) = writer.push_batch(&orders(3_000_000_000..3_000_000_001)?) {
        println!("refused: {error}");
    }
    let row_count = writer.finish()?;

    let file = TupleFile::open(&path)?.project(["quantity"])?;
    let workers = (0..WORKERS).map(|worker| {
        let rows = row_count * worker / WORKERS..row_count * (worker + 1) / WORKERS;
        let reader = BatchReader::from_file_range(&file, rows);
        thread::spawn(move || total_quantity(reader))
    });
    let mut total = 0;
    for worker in workers.collect::<Vec<_>>() {
        total += worker.join().expect("a worker does not panic")?;
    }
    println!("{row_count} orders, {total} items");
    Ok(())
}

fn orders(quantities: Range<i64>) -> Result<RecordBatch, ArrowError> {
    let items = quantities.clone().map(|quantity| if quantity % 2 == 0 { "bolt" } else { "nut" });
    RecordBatch::try_from_iter([
        ("item", Arc::new(StringViewArray::from_iter_values(items)) as ArrayRef),
        ("quantity", Arc::new(Int64Array::from_iter_values(quantities))),
    ])
}

/// Knows only Arrow, as a query engine does.
fn total_quantity(reader: impl RecordBatchReader) -> Result<i64, ArrowError> {
    let sums = reader.map(|batch| {
        let quantities = batch?["quantity"].as_primitive::<Int32Type>().clone();
        Ok(quantities.iter().flatten().map(i64::from).sum::<i64>())
    });
    sums.sum()
}
