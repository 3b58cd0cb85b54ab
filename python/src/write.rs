//! Writing rows from Arrow or from dicts. `tupleview.write` calls this, and documents it.

use std::collections::HashMap;
use std::path::PathBuf;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayReader, RecordBatch};
use arrow_schema::{DataType, Fields};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3_arrow::input::AnyArray;
use tupleview::arrow::from_arrow_schema;
use tupleview::file::{FileWriter, FolderWriter, WriteMode, WriteOptions};
use tupleview::{Field, Schema, TupleBuilder, TupleDesc};

use crate::arrow::{Batches, next_array};
use crate::errors::{in_row, located, raised};
use crate::from_python::{encode, names};
use crate::rows::Rows;
use crate::threads::STEP;

/// Where and how rows are to be written.
#[derive(FromPyObject)]
pub struct Target {
    path: PathBuf,
    /// It is None for a file.
    #[pyo3(from_py_with = mode)]
    mode: Option<WriteMode>,
    #[pyo3(from_py_with = names)]
    key: Vec<String>,
    schema: Option<String>,
    /// The version that an overwrite replaces.
    version: Option<u64>,
    /// The plain file that the rows end up in, even if they go to a scratch folder first.
    output: Option<PathBuf>,
}

fn mode(name: &Bound<'_, PyAny>) -> PyResult<Option<WriteMode>> {
    Ok(match name.extract()? {
        "file" => None,
        "append" => Some(WriteMode::Append),
        "upsert" => Some(WriteMode::Upsert),
        "overwrite" => Some(WriteMode::Overwrite),
        other => return Err(PyValueError::new_err(format!("there is no mode {other:?}"))),
    })
}

/// The types of Arrow data and of Python's values come from whatever program made them.
pub fn inferring(folder: FolderWriter) -> FolderWriter {
    folder.inferred(None::<String>)
}

impl Target {
    /// `own` is asked for the rows' own schema, unless the user has given one.
    fn start(
        &self,
        own: impl FnOnce() -> tupleview::Result<Schema>,
    ) -> tupleview::Result<FileWriter> {
        let options = WriteOptions::new().key(&self.key);
        let mut schema = self.schema.as_deref().map_or_else(own, str::parse)?;
        let Some(mode) = self.mode else {
            return options.create(&self.path, &TupleDesc::new(&schema)?);
        };
        let mut folder = self
            .version
            .into_iter()
            .try_fold(FolderWriter::open(&self.path)?, FolderWriter::since)?;
        if self.schema.is_none() {
            folder = inferring(folder);
            if mode != WriteMode::Overwrite {
                schema = folder.schema_for(&schema)?;
            }
        }
        folder.rows(mode, &options, &TupleDesc::new(&schema)?)
    }

    /// A plain file may not be put into the folder that its rows come from.
    fn check_source(&self, table: &Bound<'_, PyAny>) -> PyResult<()> {
        let source = match (table.cast::<Batches>(), table.cast::<Rows>()) {
            (Ok(batches), _) => batches.get().source.clone(),
            (_, Ok(rows)) => rows.get().opened()?.source.clone(),
            _ => return Ok(()),
        };
        self.output.iter().try_for_each(|output| source.check_output(output)).map_err(raised)
    }
}

/// Writes Arrow tables, each with the types of those of its columns that Arrow could carry only as text.
///
/// Without a schema, a table that differs from the one before it starts a new commit. So several are
/// then given only for a scratch folder.
#[pyfunction]
pub fn write_tables(target: Target, tables: &Bound<'_, PyAny>) -> PyResult<u64> {
    let (py, mut count) = (tables.py(), 0);
    let mut open: Option<(_, FileWriter)> = None;
    let finish = |writer: FileWriter| py.detach(|| writer.finish()).map_err(raised);
    for table in tables.try_iter()? {
        let (table, types): (Bound<'_, PyAny>, HashMap<String, String>) = table?.extract()?;
        target.check_source(&table)?;
        let mut arrays = table.extract::<AnyArray>()?.into_reader()?;
        let DataType::Struct(columns) = arrays.field().data_type().clone() else {
            let name = table.get_type().name()?;
            return Err(PyTypeError::new_err(format!(
                "expected an Arrow table, not one column ({name})"
            )));
        };
        let shape = (columns, types);
        if let Some((_, writer)) =
            open.take_if(|(last, _)| target.schema.is_none() && *last != shape)
        {
            count += finish(writer)?;
        }
        let (_, writer) = match &mut open {
            Some(open) => open,
            None => {
                let writer = py
                    .detach(|| target.start(|| own_schema(&shape.0, &shape.1)))
                    .map_err(raised)?;
                open.insert((shape, writer))
            }
        };
        copy(py, &mut *arrays, writer)?;
    }
    Ok(count + open.map_or(Ok(0), |(_, writer)| finish(writer))?)
}

fn own_schema(columns: &Fields, types: &HashMap<String, String>) -> tupleview::Result<Schema> {
    let schema = from_arrow_schema(&arrow_schema::Schema::new(columns.clone()))?;
    let retyped = |field: &Field| match types.get(field.name()) {
        Some(text) => Ok(Field::new(field.name(), text.parse::<tupleview::DataType>()?.nullable())),
        None => Ok(field.clone()),
    };
    Schema::new(schema.fields().iter().map(retyped).collect::<tupleview::Result<Vec<_>>>()?)
}

fn copy(
    py: Python<'_>,
    arrays: &mut (dyn ArrayReader + Send),
    writer: &mut FileWriter,
) -> PyResult<()> {
    while let Some(rows) = py.detach(|| next_array(arrays)) {
        py.check_signals()?;
        let rows = rows?;
        if rows.null_count() > 0 {
            let why = "cannot read the data: a whole row is NULL, which no table can hold";
            return Err(located(why.into(), None, None, None, None));
        }
        let (batch, step) = (RecordBatch::from(rows.as_struct()), 8 * STEP);
        for start in (0..batch.num_rows()).step_by(step) {
            let part = batch.slice(start, step.min(batch.num_rows() - start));
            py.detach(|| writer.push_batch(&part)).map_err(raised)?;
            py.check_signals()?;
        }
    }
    Ok(())
}

/// Writes dicts. `inferred` is the text of their own schema, which counts unless the target has one.
#[pyfunction]
pub fn write_dicts(target: Target, rows: &Bound<'_, PyAny>, inferred: &str) -> PyResult<u64> {
    let py = rows.py();
    let mut writer = py.detach(|| target.start(|| inferred.parse())).map_err(raised)?;
    let desc = writer.desc().clone();
    let mut builder = TupleBuilder::new(&desc);
    for row in rows.try_iter()? {
        let number = Some(writer.row_count());
        let bytes = encode(&mut builder, desc.schema(), &row?)
            .map_err(|error| in_row(py, error, None, number))?;
        writer.push_bytes(bytes).map_err(raised)?;
        py.check_signals()?;
    }
    py.detach(|| writer.finish()).map_err(raised)
}
