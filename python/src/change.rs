//! The changes to a folder's table that bring no rows from Python.

use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3_arrow::PySchema;
use tupleview::arrow::from_arrow_schema;
use tupleview::file::{Dataset, FolderWriter, WriteMode};

use crate::errors::raised;
use crate::keys::Keys;
use crate::rows::Rows;
use crate::write::inferring;

/// What `Dataset.delete` calls. `rows` gives the types of the key.
#[pyfunction]
pub fn delete(folder: PathBuf, rows: &Rows, keys: &Bound<'_, PyAny>) -> PyResult<u64> {
    let (py, keys) = (keys.py(), Keys::of(keys, rows.opened()?.source.key())?);
    py.detach(|| FolderWriter::open(folder)?.delete(keys.possible())).map_err(raised)
}

#[pyfunction]
pub fn compact(py: Python<'_>, folder: PathBuf) -> PyResult<()> {
    py.detach(|| FolderWriter::open(folder)?.compact()).map_err(raised)
}

#[pyfunction]
pub fn alter(
    py: Python<'_>,
    folder: PathBuf,
    drops: Vec<String>,
    renames: Vec<(String, String)>,
) -> PyResult<()> {
    let drops: Vec<_> = drops.iter().map(String::as_str).collect();
    let renames: Vec<_> = renames.iter().map(|(old, new)| (old.as_str(), new.as_str())).collect();
    py.detach(|| FolderWriter::open(folder)?.alter(&drops, &renames)).map_err(raised)
}

/// The number of a folder's newest version, or None if the folder holds no table.
#[pyfunction]
pub fn newest(py: Python<'_>, folder: PathBuf) -> PyResult<Option<u64>> {
    let writer = py
        .detach(|| folder.is_dir().then(|| FolderWriter::open(folder)).transpose())
        .map_err(raised)?;
    Ok(writer.and_then(|it| it.schema().map(|_| it.version())))
}

/// Gives the numbers of versions, files and bytes that it has deleted.
#[pyfunction]
pub fn vacuum(
    py: Python<'_>,
    folder: PathBuf,
    older_than: Option<Duration>,
) -> PyResult<(u64, u64, u64)> {
    let deleted = py.detach(|| Dataset::open(folder)?.vacuum(older_than)).map_err(raised)?;
    Ok((deleted.versions, deleted.files, deleted.bytes))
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
        let writer = newest
            .clone()
            .since(version)
            .or_else(|gone| if overwrite { Err(gone) } else { Ok(newest) });
        writer?.add_files(mode, &files)
    };
    py.detach(commit).map_err(raised)
}
