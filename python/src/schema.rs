//! A schema, which encodes and decodes single rows.

use std::sync::OnceLock;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCapsule, PyDict, PyType};
use pyo3_arrow::ffi::to_schema_pycapsule;
use tupleview::arrow::to_arrow_schema;
use tupleview::{Builder, Desc, Format, RowDesc, SparkDesc, TupleDesc, View};

use crate::errors::{bad_data, raised};
use crate::from_python::{bytes_of, encode};
use crate::to_python::Dicts;

/// Named, typed fields, from text such as `"id:i64, email:text?"`.
#[pyclass(module = "tupleview", frozen)]
pub struct Schema {
    pub schema: tupleview::Schema,
    dicts: Dicts,
    tuple: OnceLock<tupleview::Result<TupleDesc>>,
    mududb: OnceLock<tupleview::Result<TupleDesc>>,
    fory: OnceLock<tupleview::Result<RowDesc>>,
    spark: OnceLock<tupleview::Result<SparkDesc>>,
}

/// Calls a method with the descriptor of a format, which is made on first use.
macro_rules! in_format {
    ($this:ident.$method:ident($format:ident, $argument:ident)) => {
        match $format {
            "tuple" => $this.$method($this.made(&$this.tuple, TupleDesc::new)?, $argument),
            "mududb" => $this.$method($this.made(&$this.mududb, TupleDesc::mududb)?, $argument),
            "fory" => $this.$method($this.made(&$this.fory, RowDesc::new)?, $argument),
            "spark" => $this.$method($this.made(&$this.spark, SparkDesc::new)?, $argument),
            other => Err(PyValueError::new_err(format!(
                "the format is tuple, mududb, fory or spark, not {other:?}"
            ))),
        }
    };
}

impl Schema {
    pub fn of(py: Python<'_>, schema: tupleview::Schema) -> PyResult<Self> {
        let (tuple, mududb, fory, spark) = Default::default();
        Ok(Self { dicts: Dicts::new(py, &schema)?, schema, tuple, mududb, fory, spark })
    }

    fn made<'a, F>(
        &self,
        desc: &'a OnceLock<tupleview::Result<Desc<F>>>,
        make: fn(&tupleview::Schema) -> tupleview::Result<Desc<F>>,
    ) -> PyResult<&'a Desc<F>> {
        desc.get_or_init(|| make(&self.schema)).as_ref().map_err(bad_data)
    }

    fn encode_as<'py, F: Format>(
        &self,
        desc: &Desc<F>,
        row: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(row.py(), encode(&mut Builder::new(desc), &self.schema, row)?))
    }

    fn decode_as<'py, F: Format>(
        &self,
        desc: &Desc<F>,
        buffer: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let bytes = bytes_of(buffer)?;
        self.dicts.of(buffer.py(), View::new(desc, bytes.as_bytes()).map_err(raised)?)
    }
}

#[pymethods]
impl Schema {
    #[new]
    fn new(py: Python<'_>, text: &str) -> PyResult<Self> {
        Self::of(py, text.parse().map_err(raised)?)
    }

    /// The names of the fields, in order.
    #[getter]
    fn names(&self) -> Vec<&str> {
        self.schema.fields().iter().map(|field| field.name()).collect()
    }

    /// The bytes of one row, from a dict or from a value for each field.
    ///
    /// `format` is "tuple", "mududb", "fory" or "spark". A nullable field may be left out of a dict.
    #[pyo3(signature = (row, format = "tuple"))]
    fn encode<'py>(&self, row: &Bound<'py, PyAny>, format: &str) -> PyResult<Bound<'py, PyBytes>> {
        in_format!(self.encode_as(format, row))
    }

    /// Validates the row in any buffer, and gives it as a dict. `format` is as for `encode`.
    #[pyo3(signature = (buffer, format = "tuple"))]
    fn decode<'py>(
        &self,
        buffer: &Bound<'py, PyAny>,
        format: &str,
    ) -> PyResult<Bound<'py, PyDict>> {
        in_format!(self.decode_as(format, buffer))
    }

    pub fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        Ok(to_schema_pycapsule(py, to_arrow_schema(&self.schema))?)
    }

    fn __len__(&self) -> usize {
        self.schema.len()
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.schema == other.schema
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        self.__str__().into_pyobject(py)?.hash()
    }

    fn __str__(&self) -> String {
        self.schema.to_string()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("Schema({})", self.__str__().into_pyobject(py)?.repr()?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.__str__(),))
    }
}
