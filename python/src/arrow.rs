//! Rows on their way in and out through Arrow's C stream interface.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use arrow_array::{ArrayIterator, ArrayReader, ArrayRef, RecordBatch, StructArray};
use arrow_schema::{ArrowError, Field, SchemaRef};
use pyo3::exceptions::{PyKeyError, PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use pyo3_arrow::ffi::{to_schema_pycapsule, to_stream_pycapsule};
use tupleview::arrow::BatchReader;

use crate::errors::{located, raised};
use crate::numpy::to_numpy;
use crate::source::Source;
use crate::threads::{between_forks, step};

pub fn is_arrow(data: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(data.hasattr("__arrow_c_stream__")? || data.hasattr("__arrow_c_array__")?)
}

pub fn next_array(arrays: &mut dyn ArrayReader) -> Option<PyResult<ArrayRef>> {
    // Arrow asserts that a batch has the shape that its stream declared.
    let next = match catch_unwind(AssertUnwindSafe(|| arrays.next())) {
        Ok(next) => next?.map_err(|error| error.to_string()),
        Err(_) => Err("a batch does not fit the schema of its stream".into()),
    };
    Some(
        next.map_err(|why| located(format!("cannot read the data: {why}"), None, None, None, None)),
    )
}

/// Rows in Arrow's form. Give it to `pyarrow.table`, `polars.DataFrame` or DuckDB, as often as you like.
///
/// A loop over it gives one batch at a time, each of which is a `Batches` too.
#[pyclass(module = "tupleview", frozen)]
pub struct Batches {
    pub source: Arc<dyn Source>,
    pub schema: SchemaRef,
    pub content: Content,
}

pub enum Content {
    Taken(Vec<RecordBatch>),
    Scan { rows: Range<u64>, batch_size: usize },
}

#[pymethods]
impl Batches {
    /// The consumer casts to a schema that it asks for: it knows which losses it will take.
    #[pyo3(signature = (requested_schema = None))]
    pub fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        // The stream would abort the process over a name that C cannot hold.
        if self.schema.flattened_fields().iter().any(|field| field.name().contains('\0')) {
            return Err(located(
                "Arrow's C interface takes no NUL in a field's name".into(),
                None,
                None,
                None,
                None,
            ));
        }
        let batches: Box<dyn Iterator<Item = _> + Send> = match &self.content {
            Content::Taken(batches) => Box::new(batches.clone().into_iter().map(Ok)),
            Content::Scan { rows, batch_size } => {
                let reader = self.source.batches(rows.clone()).max_rows(*batch_size);
                Box::new(Scan { reader, asker: thread::current().id(), failure: None })
            }
        };
        let arrays =
            batches.map(|batch| batch.map(|batch| Arc::new(StructArray::from(batch)) as ArrayRef));
        let field = Field::new_struct("", self.schema.fields().clone(), false);
        Ok(to_stream_pycapsule(py, Box::new(ArrayIterator::new(arrays, field.into())), None)?)
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        Ok(to_schema_pycapsule(py, &*self.schema)?)
    }

    /// One column of numbers as a NumPy array, with a dimension more for lists that have one length.
    fn to_numpy<'py>(&self, py: Python<'py>, column: &str) -> PyResult<Bound<'py, PyAny>> {
        let (index, field) = self
            .schema
            .column_with_name(column)
            .ok_or_else(|| PyKeyError::new_err(format!("there is no column {column:?}")))?;
        let arrays = match &self.content {
            Content::Taken(batches) => {
                batches.iter().map(|batch| Arc::clone(batch.column(index))).collect()
            }
            Content::Scan { rows, .. } => {
                let mut reader =
                    self.source.project(&[column.into()]).map_err(raised)?.batches(rows.clone());
                let mut arrays = Vec::new();
                while let Some(batch) = step(py, || reader.next_batch())? {
                    arrays.push(Arc::clone(batch.map_err(raised)?.column(0)));
                }
                arrays
            }
        };
        to_numpy(py, field, arrays)
    }

    fn __iter__(&self) -> BatchIterator {
        let batches: Box<dyn Iterator<Item = _> + Send> = match &self.content {
            Content::Taken(batches) => Box::new(batches.clone().into_iter().map(Ok)),
            Content::Scan { rows, batch_size } => {
                let mut reader = self.source.batches(rows.clone()).max_rows(*batch_size);
                Box::new(std::iter::from_fn(move || reader.next_batch()))
            }
        };
        BatchIterator { source: Arc::clone(&self.source), batches: batches.into() }
    }

    fn __len__(&self) -> usize {
        match &self.content {
            Content::Taken(batches) => batches.iter().map(RecordBatch::num_rows).sum(),
            Content::Scan { rows, .. } => (rows.end - rows.start) as usize,
        }
    }
}

/// The batches of a `Batches`, one at a time.
#[pyclass(module = "tupleview._native", frozen)]
pub struct BatchIterator {
    source: Arc<dyn Source>,
    batches: Mutex<Box<dyn Iterator<Item = tupleview::Result<RecordBatch>> + Send>>,
}

#[pymethods]
impl BatchIterator {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Batches>> {
        let next = step(py, || self.batches.lock().ok().map(|mut batches| batches.next()))?;
        let next =
            next.ok_or_else(|| PyValueError::new_err("an earlier batch of this loop failed"))?;
        Ok(next.transpose().map_err(raised)?.map(|batch| Batches {
            source: Arc::clone(&self.source),
            schema: batch.schema(),
            content: Content::Taken(vec![batch]),
        }))
    }
}

struct Scan {
    reader: BatchReader<'static>,
    /// On any other thread, asking for the GIL could wait for a consumer that waits for us.
    asker: ThreadId,
    /// It is given for ever, so that no consumer takes the rows before it for all.
    failure: Option<String>,
}

impl Scan {
    fn read(&mut self) -> Result<Option<RecordBatch>, String> {
        let read = || self.reader.next_batch().transpose().map_err(|error| error.to_string());
        if thread::current().id() != self.asker {
            return between_forks(read);
        }
        Python::attach(|py| {
            step(py, read).unwrap_or_else(|signal| {
                // Only text can cross the interface, so Ctrl-C is pressed again for the caller.
                if !signal.is_instance_of::<PyKeyboardInterrupt>(py) {
                    return Err(signal.to_string());
                }
                drop(py.import("_thread").and_then(|module| module.call_method0("interrupt_main")));
                Err("interrupted".into())
            })
        })
    }
}

impl Iterator for Scan {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.failure.clone().map_or_else(|| self.read(), Err) {
            Ok(batch) => batch.map(Ok),
            Err(why) => {
                let why = self.failure.insert(why).replace('\0', "\\0");
                Some(Err(ArrowError::ExternalError(why.into())))
            }
        }
    }
}
