//! Writing files from Arrow.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use arrow_array::cast::AsArray;
use arrow_array::{ArrayReader, RecordBatch};
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3_arrow::PySchema;
use pyo3_arrow::input::AnyArray;
use tupleview::TupleDesc;
use tupleview::arrow::from_arrow_schema;
use tupleview::file::{Dataset, WriteOptions};

use crate::errors::{located, raised};
use crate::from_python::names;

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
    let mut arrays = data.extract::<AnyArray>()?.into_reader()?;
    let DataType::Struct(columns) = arrays.field().data_type().clone() else { return refuse() };
    let desc = match schema {
        Some(text) => text.parse().and_then(|schema| TupleDesc::new(&schema)),
        None => inferred(&arrow_schema::Schema::new(columns), append.then_some(&path)),
    };
    let options = WriteOptions::new().key(key.map(names).transpose()?.unwrap_or_default());
    let desc = desc.map_err(raised)?;
    let writer = if append { options.append(&path, &desc) } else { options.create(&path, &desc) };
    let mut writer = writer.map_err(raised)?;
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

/// A folder keeps its own types. New columns come after them.
fn inferred(
    columns: &arrow_schema::Schema,
    folder: Option<impl AsRef<Path>>,
) -> tupleview::Result<TupleDesc> {
    let own = from_arrow_schema(columns)?;
    let Some(newest) = folder.map(Dataset::newest_in).transpose()?.flatten() else {
        return TupleDesc::new(&own);
    };
    let added: Vec<_> =
        own.fields().iter().filter(|field| newest.schema().field(field.name()).is_none()).collect();
    if added.is_empty() {
        return Ok(newest.desc().clone());
    }
    TupleDesc::new(&tupleview::Schema::new(newest.schema().fields().iter().chain(added).cloned())?)
}

/// For the Spark data source: the schema and the key that appending `columns` to `folder` would take.
#[pyfunction]
pub fn plan(columns: PySchema, folder: Option<PathBuf>) -> PyResult<(String, Vec<String>)> {
    let desc = inferred(columns.as_ref(), folder.as_ref()).map_err(raised)?;
    let newest = folder.map(Dataset::newest_in).transpose().map_err(raised)?.flatten();
    let key = newest.iter().flat_map(|file| file.key()).flat_map(|key| key.fields());
    Ok((desc.schema().to_string(), key.map(|field| field.name().into()).collect()))
}

/// For the Spark data source: the finished files join the folder's table, or replace it.
#[pyfunction]
pub fn move_in(
    py: Python<'_>,
    folder: PathBuf,
    files: Vec<PathBuf>,
    replace: bool,
) -> PyResult<()> {
    let moved = || {
        if replace {
            Dataset::replace_files(folder, &files)
        } else {
            Dataset::add_files(folder, &files)
        }
    };
    py.detach(moved).map_err(raised)
}
