//! Writing files from Arrow.

use std::path::{Path, PathBuf};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3_arrow::PySchema;
use pyo3_arrow::input::AnyRecordBatch;
use tupleview::TupleDesc;
use tupleview::arrow::from_arrow_schema_with_nanos;
use tupleview::file::{Dataset, WriteOptions};

use crate::errors::{located, raised};
use crate::schema::Schema;

/// The rows between two looks for Ctrl-C.
const STEP: usize = 1 << 16;

/// Writes `data`, which is anything with `__arrow_c_stream__`, to a `.tv` file. Returns the number of rows.
///
/// `key` names the columns that `find` will take. With `append=True`, `path` is a folder, and the file
/// is added to its table, under its types and its key. `schema`, a `Schema` or its text, gives types
/// in place of Arrow's. The file appears whole or not at all.
#[pyfunction]
#[pyo3(signature = (path, data, *, key = None, append = false, schema = None))]
pub fn write(
    path: PathBuf,
    data: &Bound<'_, PyAny>,
    key: Option<&Bound<'_, PyAny>>,
    append: bool,
    schema: Option<&Bound<'_, PyAny>>,
) -> PyResult<u64> {
    let py = data.py();
    if !data.hasattr("__arrow_c_stream__")? && !data.hasattr("__arrow_c_array__")? {
        let name = data.get_type().name()?;
        return Err(PyTypeError::new_err(format!(
            "expected Arrow data, such as a pyarrow.Table, not {name}"
        )));
    }
    let mut batches = data.extract::<AnyRecordBatch>()?.into_reader()?;
    let desc = match schema {
        Some(given) => match given.cast::<Schema>() {
            Ok(schema) => TupleDesc::new(&schema.get().schema),
            Err(_) => given.extract::<&str>()?.parse().and_then(|schema| TupleDesc::new(&schema)),
        },
        None => inferred(&batches.schema(), append.then_some(&path)),
    };
    let key =
        key.map(|key| key.extract::<String>().map(|name| vec![name]).or_else(|_| key.extract()));
    let (desc, options) =
        (desc.map_err(raised)?, WriteOptions::new().key(key.transpose()?.unwrap_or_default()));
    let writer = if append { options.append(&path, &desc) } else { options.create(&path, &desc) };
    let mut writer = writer.map_err(raised)?;
    while let Some(batch) = py.detach(|| batches.next()) {
        py.check_signals()?;
        let batch = batch.map_err(|error| {
            located(format!("cannot read the data: {error}"), None, None, None, None)
        })?;
        for start in (0..batch.num_rows()).step_by(STEP) {
            let part = batch.slice(start, STEP.min(batch.num_rows() - start));
            py.detach(|| writer.push_batch(&part)).map_err(raised)?;
            py.check_signals()?;
        }
    }
    py.detach(|| writer.finish()).map_err(raised)
}

/// A folder keeps its own types. New columns come after them.
fn inferred(
    columns: &arrow_schema::Schema,
    folder: Option<impl AsRef<Path>>,
) -> tupleview::Result<TupleDesc> {
    let own = from_arrow_schema_with_nanos(columns)?;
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
