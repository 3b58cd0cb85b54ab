//! Rows and values as Python's own.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyImportError, PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBytes, PyDate, PyDateTime, PyDelta, PyDict, PyList, PyString, PyTime, PyType, PyTzInfo,
};
use tupleview::{Format, ListView, Schema, Time, Timestamp, Value, View};

use crate::errors::{Error, bad_data, located};

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;

pub fn decimal_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

pub fn uuid_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static UUID: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    UUID.import(py, "uuid", "UUID")
}

/// Makes dicts of the rows of one schema.
pub struct Dicts {
    names: Vec<Py<PyString>>,
    /// Every name with `None`. A copy of it never has to grow.
    blank: Py<PyDict>,
}

impl Dicts {
    pub fn new(py: Python<'_>, schema: &Schema) -> PyResult<Self> {
        let names: Vec<_> =
            schema.fields().iter().map(|field| PyString::new(py, field.name()).unbind()).collect();
        let blank = PyDict::new(py);
        names.iter().try_for_each(|name| blank.set_item(name, py.None()))?;
        Ok(Self { names, blank: blank.unbind() })
    }

    pub fn of<'py, F: Format>(
        &self,
        py: Python<'py>,
        row: View<'_, F>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let dict = self.blank.bind(py).copy()?;
        for (key, (name, value)) in self.names.iter().zip(row.fields()) {
            match value.map_err(|error| bad_data(&error))? {
                Value::Null => {}
                value => dict.set_item(
                    key,
                    object(py, value).map_err(|error| unheld(py, error, name, value))?,
                )?,
            }
        }
        Ok(dict)
    }
}

/// Python's dates end at the year 9999, and ours do not.
#[cold]
fn unheld(py: Python<'_>, error: PyErr, field: &str, value: Value<'_>) -> PyErr {
    let is_unheld = error.is_instance_of::<PyValueError>(py)
        || error.is_instance_of::<PyOverflowError>(py)
        || error.is_instance_of::<PyImportError>(py);
    if !is_unheld || error.is_instance_of::<Error>(py) {
        return error;
    }
    let shown = if let Value::List(_) | Value::Map(_) | Value::Struct(_) = value {
        "a value".into()
    } else {
        format!("{value:?}")
    };
    let message =
        format!("field {field:?}: Python cannot hold {shown} ({error}); read it as Arrow");
    located(message, None, None, Some(field), None)
}

#[inline(always)]
fn object<'py>(py: Python<'py>, value: Value<'_>) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(value) => value.into_bound_py_any(py),
        Value::I8(n) => n.into_bound_py_any(py),
        Value::I16(n) => n.into_bound_py_any(py),
        Value::I32(n) => n.into_bound_py_any(py),
        Value::I64(n) => n.into_bound_py_any(py),
        Value::U8(n) => n.into_bound_py_any(py),
        Value::U16(n) => n.into_bound_py_any(py),
        Value::U32(n) => n.into_bound_py_any(py),
        Value::U64(n) => n.into_bound_py_any(py),
        Value::F32(x) => x.into_bound_py_any(py),
        Value::F64(x) => x.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::Binary(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        _ => compound(py, value),
    }
}

#[inline(never)]
fn compound<'py>(py: Python<'py>, value: Value<'_>) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::I128(n) => n.into_bound_py_any(py),
        Value::U128(n) => n.into_bound_py_any(py),
        Value::Decimal(number) => decimal_type(py)?.call1((number.to_string(),)),
        Value::Date(date) => {
            let (year, month, day) = date.ymd();
            PyDate::new(py, year, month, day).map(Bound::into_any)
        }
        Value::Time(time) => {
            let (hour, minute, second, micros) = clock(time);
            PyTime::new(py, hour, minute, second, micros, None).map(Bound::into_any)
        }
        Value::Timestamp(at) => datetime(py, at, false),
        Value::TimestampTz(at) => datetime(py, at.to_utc(), true),
        Value::TimestampNs(at) => datetime_of_nanos(py, at.nanos(), false),
        Value::TimestampTzNs(at) => datetime_of_nanos(py, at.nanos(), true),
        Value::Duration(span) => timedelta(py, span.micros()),
        Value::DurationNs(span) if span.nanos() % 1000 == 0 => timedelta(py, span.nanos() / 1000),
        Value::DurationNs(span) => py.import("pandas")?.call_method1("Timedelta", (span.nanos(),)),
        Value::Uuid(bytes) => uuid_type(py)?.call1((py.None(), PyBytes::new(py, bytes))),
        Value::List(items) => PyList::new(py, objects(py, items)?).map(Bound::into_any),
        Value::Map(map) => {
            map.verify().map_err(|error| bad_data(&error))?;
            let pairs: Vec<_> =
                objects(py, map.keys())?.into_iter().zip(objects(py, map.values())?).collect();
            let (count, pairs) = (pairs.len(), PyList::new(py, pairs)?.into_any());
            // A dict takes no list as a key, and would drop a repeated one.
            let dict = PyDict::from_sequence(&pairs).ok().filter(|dict| dict.len() == count);
            Ok(dict.map_or(pairs, Bound::into_any))
        }
        Value::Struct(fields) => {
            let dict = PyDict::new(py);
            for (name, value) in fields.fields() {
                dict.set_item(name, object(py, value.map_err(|error| bad_data(&error))?)?)?;
            }
            Ok(dict.into_any())
        }
        _ => Err(PyValueError::new_err("it is of a type that this package does not know")),
    }
}

fn objects<'py>(py: Python<'py>, items: ListView<'_>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let items = items.iter().map_err(|error| bad_data(&error))?;
    items.map(|item| object(py, item.map_err(|error| bad_data(&error))?)).collect()
}

fn timedelta(py: Python<'_>, micros: i64) -> PyResult<Bound<'_, PyAny>> {
    let (days, rest) = (micros / MICROS_PER_DAY, micros % MICROS_PER_DAY);
    let (seconds, micros) = (rest / MICROS_PER_SECOND, rest % MICROS_PER_SECOND);
    PyDelta::new(py, days as i32, seconds as i32, micros as i32, true).map(Bound::into_any)
}

fn clock(time: Time) -> (u8, u8, u8, u32) {
    let (seconds, micros) = (time.micros() / MICROS_PER_SECOND, time.micros() % MICROS_PER_SECOND);
    ((seconds / 3600) as u8, (seconds / 60 % 60) as u8, (seconds % 60) as u8, micros as u32)
}

fn datetime(py: Python<'_>, at: Timestamp, is_utc: bool) -> PyResult<Bound<'_, PyAny>> {
    let ((year, month, day), (hour, minute, second, micros)) = (at.date().ymd(), clock(at.time()));
    let zone = is_utc.then(|| PyTzInfo::utc(py)).transpose()?;
    PyDateTime::new(py, year, month, day, hour, minute, second, micros, zone.as_deref())
        .map(Bound::into_any)
}

/// Only pandas has a `datetime` that holds nanoseconds.
fn datetime_of_nanos(py: Python<'_>, nanos: i64, is_utc: bool) -> PyResult<Bound<'_, PyAny>> {
    if nanos % 1000 == 0 {
        return datetime(py, Timestamp::from_micros(nanos / 1000), is_utc);
    }
    let at = py.import("pandas")?.call_method1("Timestamp", (nanos,))?;
    if is_utc { at.call_method1("tz_localize", ("UTC",)) } else { Ok(at) }
}
