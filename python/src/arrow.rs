//! Rows on their way out through Arrow's C stream interface.

use std::ops::Range;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use arrow_array::{ArrayIterator, ArrayRef, RecordBatch, StructArray};
use arrow_schema::{ArrowError, Field, SchemaRef};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use pyo3_arrow::ffi::{to_schema_pycapsule, to_stream_pycapsule};
use tupleview::arrow::BatchReader;

use crate::errors::located;
use crate::source::Source;
use crate::threads::{between_forks, step};

/// Rows in Arrow's form. Give it to `pyarrow.table`, `polars.DataFrame` or DuckDB, as often as you like.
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

    fn __len__(&self) -> usize {
        match &self.content {
            Content::Taken(batches) => batches.iter().map(RecordBatch::num_rows).sum(),
            Content::Scan { rows, .. } => (rows.end - rows.start) as usize,
        }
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
