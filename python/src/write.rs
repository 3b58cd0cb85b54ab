//! Writing files from Arrow.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayReader, RecordBatch};
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3_arrow::PySchema;
use pyo3_arrow::input::AnyArray;
use tupleview::TupleDesc;
use tupleview::arrow::from_arrow_schema;
use tupleview::file::{FolderWriter, WriteMode, WriteOptions};

use crate::arrow::Batches;
use crate::errors::{located, raised};
use crate::from_python::names;
use crate::rows::Rows;
use crate::source::Source;

/// The rows between two looks for Ctrl-C.
const STEP: usize = 1 << 16;

/// What `tupleview.write` calls, and documents.
#[pyfunction]
#[pyo3(signature = (path, data, key, append, schema))]
pub fn write(
    path: PathBuf,
    data: &Bound<'_, PyAny>,
    key: Option<&Bound<'_, PyAny>>,
    append: bool,
    schema: Option<&str>,
) -> PyResult<u64> {
    let py = data.py();
    let refuse = || {
        let name = data.get_type().name()?;
        Err(PyTypeError::new_err(format!(
            "expected an Arrow table, such as pyarrow's or Polars', not {name}"
        )))
    };
    if !data.hasattr("__arrow_c_stream__")? && !data.hasattr("__arrow_c_array__")? {
        return refuse();
    }
    if let Some(source) = source_of(data).filter(|_| !append) {
        source.check_output(&path).map_err(raised)?;
    }
    let mut arrays = data.extract::<AnyArray>()?.into_reader()?;
    let DataType::Struct(columns) = arrays.field().data_type().clone() else { return refuse() };
    let options = WriteOptions::new().key(key.map(names).transpose()?.unwrap_or_default());
    let start = || {
        let folder = append.then(|| FolderWriter::open(&path)).transpose()?;
        let (schema, folder) = match schema {
            Some(text) => (text.parse()?, folder),
            None => {
                let (own, folder) = (
                    from_arrow_schema(&arrow_schema::Schema::new(columns))?,
                    folder.map(inferring),
                );
                (folder.as_ref().map(|it| it.schema_for(&own)).transpose()?.unwrap_or(own), folder)
            }
        };
        let desc = TupleDesc::new(&schema)?;
        folder.map_or_else(
            || options.create(&path, &desc),
            |it| it.rows(WriteMode::Append, &options, &desc),
        )
    };
    let mut writer = py.detach(start).map_err(raised)?;
    while let Some(batch) = py.detach(|| next_batch(&mut *arrays)) {
        py.check_signals()?;
        let batch = batch.map_err(|why| {
            located(format!("cannot read the data: {why}"), None, None, None, None)
        })?;
        for start in (0..batch.num_rows()).step_by(STEP) {
            let part = batch.slice(start, STEP.min(batch.num_rows() - start));
            py.detach(|| writer.push_batch(&part)).map_err(raised)?;
            py.check_signals()?;
        }
    }
    py.detach(|| writer.finish()).map_err(raised)
}

/// The table that `data` reads from, if it is one of ours.
fn source_of<'a>(data: &'a Bound<'_, PyAny>) -> Option<&'a dyn Source> {
    match data.cast::<Batches>() {
        Ok(batches) => Some(&*batches.get().source),
        Err(_) => Some(&*data.cast::<Rows>().ok()?.get().source),
    }
}

fn next_batch(arrays: &mut dyn ArrayReader) -> Option<Result<RecordBatch, String>> {
    // Arrow asserts that a batch has the shape that its stream declared.
    let Ok(next) = catch_unwind(AssertUnwindSafe(|| arrays.next())) else {
        return Some(Err("a batch does not fit the schema of its stream".into()));
    };
    Some(match next? {
        Ok(rows) if rows.null_count() > 0 => {
            Err("a whole row is NULL, which no table can hold".into())
        }
        Ok(rows) => Ok(rows.as_struct().into()),
        Err(error) => Err(error.to_string()),
    })
}

/// Arrow's types and its marks for NULL come from whatever program made the data.
fn inferring(folder: FolderWriter) -> FolderWriter {
    folder.inferred(None::<String>)
}

/// For the Spark data source: the schema and the key that its tasks write, and the version that the job starts from.
#[pyfunction]
pub fn plan(
    py: Python<'_>,
    columns: PySchema,
    folder: PathBuf,
    overwrite: bool,
) -> PyResult<(String, Vec<String>, u64)> {
    let planned = || {
        let (folder, own) =
            (inferring(FolderWriter::open(folder)?), from_arrow_schema(columns.as_ref())?);
        let schema = if overwrite { own } else { folder.schema_for(&own)? };
        Ok((schema.to_string(), folder.key_for(&schema), folder.version()))
    };
    py.detach(planned).map_err(raised)
}

/// For the Spark data source: the finished files join the folder's table, or replace that version of it.
#[pyfunction]
pub fn move_in(
    py: Python<'_>,
    folder: PathBuf,
    files: Vec<PathBuf>,
    overwrite: bool,
    version: u64,
) -> PyResult<()> {
    let mode = if overwrite { WriteMode::Overwrite } else { WriteMode::Append };
    let commit = || {
        let newest = inferring(FolderWriter::open(folder)?);
        // An append can do without its version, if `vacuum` has taken that.
        let writer = newest.clone().since(version).or_else(|gone| if overwrite { Err(gone) } else { Ok(newest) });
        writer?.add_files(mode, &files)
    };
    py.detach(commit).map_err(raised)
}
