//! Parquet and Arrow IPC in.

use std::fmt::Display;
use std::fs::File;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{DataType, FieldRef, Schema as ArrowSchema};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use tupleview::arrow::from_arrow_schema;

use super::Args;
use super::input::{Input, Kind};
use crate::console::Progress;
use crate::failure::{Failure, Result};
use crate::output::Output;

const BATCH_BYTES: i64 = 4 << 20;
const BATCH_ROWS: i64 = 4096;

pub fn pack(input: &mut Input, kind: Kind, args: &Args, out: &mut Output) -> Result<u64> {
    if !args.null.is_empty() {
        return Err(Failure::usage(
            "--null is for CSV and JSON Lines; this input has NULLs of its own",
        ));
    }
    if kind == Kind::Parquet {
        let file = input.file()?;
        let (reader, rows) = guarded("Parquet", || open_parquet(file))?;
        copy(reader, "Parquet", &Progress::new("packing", rows.try_into().ok()), args, out)
    } else if input.is_arrow_file() {
        let file = input.file()?;
        let reader = guarded("Arrow", || FileReader::try_new_buffered(file, None))?;
        copy(reader, "Arrow", &Progress::new("packing", None), args, out)
    } else {
        let stream = input.last_pass()?;
        let reader = guarded("Arrow", || StreamReader::try_new(stream, None))?;
        copy(reader, "Arrow", &Progress::hidden(), args, out)
    }
}

fn copy(
    mut reader: impl RecordBatchReader,
    format: &str,
    progress: &Progress,
    args: &Args,
    out: &mut Output,
) -> Result<u64> {
    let theirs = reader.schema();
    let schema = match &args.schema {
        Some(schema) => schema.clone(),
        None => args.settle(from_arrow_schema(&theirs)?.fields().iter().cloned())?,
    };
    let names: Vec<_> = theirs.fields().iter().map(|field| field.name().as_str()).collect();
    let fields = args.match_columns(&schema, &names)?;
    let kept: Vec<_> = (0..names.len()).filter(|&column| fields[column].is_some()).collect();
    args.write(&schema, out, |writer| {
        while let Some(batch) = guarded(format, || reader.next().transpose())? {
            writer.push_batch(&batch.project(&kept).map_err(Failure::data)?)?;
            progress.show(writer.row_count());
        }
        Ok(())
    })
}

/// A reader of small batches, and the number of rows.
fn open_parquet(file: File) -> parquet::errors::Result<(ParquetRecordBatchReader, i64)> {
    let stored = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new())?;
    let metadata = stored.metadata();
    let row_bytes =
        metadata.row_groups().iter().map(|group| group.total_byte_size() / group.num_rows().max(1));
    let batch_rows = (BATCH_BYTES / row_bytes.max().unwrap_or(1).max(1)).clamp(1, BATCH_ROWS);

    // Views share a dictionary's value among its rows, where a plain array would copy it for each.
    let as_view = |field: &FieldRef| match field.data_type() {
        DataType::Utf8 if field.metadata().is_empty() => {
            field.as_ref().clone().with_data_type(DataType::Utf8View)
        }
        DataType::Binary => field.as_ref().clone().with_data_type(DataType::BinaryView),
        _ => field.as_ref().clone(),
    };
    let schema = ArrowSchema::new(stored.schema().fields().iter().map(as_view).collect::<Vec<_>>());
    let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
    let viewed = ArrowReaderMetadata::try_new(Arc::clone(metadata), options)?;
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, viewed);
    Ok((builder.with_batch_size(batch_rows as usize).build()?, metadata.file_metadata().num_rows()))
}

/// The Arrow and Parquet readers panic on some damaged files, which are bad data like any other.
fn guarded<T, E: Display>(format: &str, read: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    panic::set_hook(hook);
    let cause = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(cause)) => cause.to_string(),
        Err(_) => "it is damaged".into(),
    };
    Err(Failure::data(format_args!("cannot read it as {format}: {cause}")))
}
