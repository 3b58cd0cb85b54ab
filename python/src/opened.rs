//! One version of a table, which never changes, and its rows as Python's values or as Arrow.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList};
use tupleview::arrow::{BatchReader, to_arrow_schema};

use crate::arrow::{Batches, Content};
use crate::errors::{in_row, raised};
use crate::from_python::items;
use crate::source::{Held, Pin, Source};
use crate::threads::{STEP, step};
use crate::to_python::Dicts;

/// What another process needs to open the same rows.
#[derive(Clone, FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Origin {
    pub pins: Vec<Pin>,
    pub version: Option<u64>,
    pub table: Option<String>,
    pub mmap: bool,
    pub cache_bytes: usize,
}

impl Origin {
    pub fn of(source: &dyn Source, mmap: bool, cache_bytes: usize) -> Self {
        let (pins, table) = (source.pins(), source.name().map(Into::into));
        Self { pins, version: source.commit(), table, mmap, cache_bytes }
    }
}

pub struct Opened {
    pub source: Arc<dyn Source>,
    pub origin: Arc<Origin>,
    pub len: u64,
    pub arrow_schema: SchemaRef,
    dicts: Dicts,
}

/// An error, with the number of its row if it does not name that itself.
pub type Fault = (tupleview::Error, Option<u64>);

impl Opened {
    pub fn new(py: Python<'_>, source: Arc<dyn Source>, origin: Arc<Origin>) -> PyResult<Self> {
        let schema = source.desc().schema();
        let (dicts, arrow_schema) = (Dicts::new(py, schema)?, to_arrow_schema(schema).into());
        Ok(Self { len: source.row_count().map_err(raised)?, source, origin, dicts, arrow_schema })
    }

    pub fn batches(&self, content: Content) -> Batches {
        Batches {
            source: Arc::clone(&self.source),
            schema: Arc::clone(&self.arrow_schema),
            content,
        }
    }

    /// A negative index counts from the end.
    pub fn number(&self, index: &Bound<'_, PyAny>) -> PyResult<u64> {
        let number = match index.extract::<i64>() {
            Ok(index @ 0..) => Some(index as u64),
            Ok(index) => self.len.checked_add_signed(index),
            Err(error) if error.is_instance_of::<PyTypeError>(index.py()) => return Err(error),
            Err(_) => None,
        };
        let out_of_range =
            || PyIndexError::new_err(format!("there is no row {index}; there are {}", self.len));
        number.filter(|&number| number < self.len).ok_or_else(out_of_range)
    }

    pub fn numbers(&self, indices: &Bound<'_, PyAny>) -> PyResult<Vec<u64>> {
        let number = |index: Bound<'_, PyAny>| match index.is_instance_of::<PyBool>() {
            true => Err(PyTypeError::new_err("rows are taken by their numbers, not by a mask")),
            false => self.number(&index),
        };
        items(indices)?.into_iter().map(number).collect()
    }

    #[cold]
    fn blame(&self, py: Python<'_>, error: PyErr, number: u64) -> PyErr {
        let (file, row) = self.source.file_of(number);
        in_row(py, error, file.as_deref(), Some(row))
    }

    pub fn dict<'py>(
        &self,
        py: Python<'py>,
        row: &Held<'_>,
        number: u64,
    ) -> PyResult<Bound<'py, PyDict>> {
        self.dicts.of(py, row.view()).map_err(|error| self.blame(py, error, number))
    }

    pub fn dicts<'py>(&self, py: Python<'py>, numbers: &[u64]) -> PyResult<Bound<'py, PyList>> {
        let list = PyList::empty(py);
        for numbers in numbers.chunks(STEP) {
            let rows = step(py, || self.source.get_many(numbers))?.map_err(raised)?;
            rows.iter().try_for_each(|(row, number)| list.append(self.dict(py, row, *number)?))?;
        }
        Ok(list)
    }

    /// It needs no GIL.
    pub fn to_arrow(&self, rows: &[(Held<'_>, u64)]) -> Result<Vec<RecordBatch>, Fault> {
        let views = rows.iter().map(|(row, _)| Ok(row.view()));
        let (mut reader, mut batches) =
            (BatchReader::from_rows(self.source.desc(), views), Vec::new());
        while let Some(batch) = reader.next_batch() {
            match batch {
                Ok(batch) => batches.push(batch),
                // The reader knows the rows only by their order, so the bad one is sought again.
                Err(error) => {
                    let fault = |(row, number): &(Held<'_>, u64)| {
                        Some((row.view().verify().err()?, Some(*number)))
                    };
                    return Err(rows.iter().find_map(fault).unwrap_or((error, None)));
                }
            }
        }
        Ok(batches)
    }

    pub fn raised(&self, py: Python<'_>, (error, number): Fault) -> PyErr {
        match number {
            Some(number) => self.blame(py, raised(error), number),
            None => raised(error),
        }
    }
}
