//! The library's errors as Python's exceptions.

use std::path::Path;

use pyo3::create_exception;
use pyo3::exceptions::{PyIndexError, PyKeyError, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use tupleview::ErrorKind;
use tupleview::mududb::Problem;

create_exception!(
    tupleview,
    Error,
    PyValueError,
    "Bad data. `file`, `row`, `field` and `offset` say where, and are None where that is not known."
);

pub fn raised(error: tupleview::Error) -> PyErr {
    match error.kind() {
        ErrorKind::OutOfRange { what: "row", .. } => PyIndexError::new_err(error.to_string()),
        ErrorKind::UnknownField | ErrorKind::MuduDb(Problem::UnknownTable { .. }) => {
            PyKeyError::new_err(error.to_string())
        }
        ErrorKind::WrongType { .. } => PyTypeError::new_err(error.to_string()),
        // Python picks the subclass by the number.
        ErrorKind::Io { os_code: Some(code), action, message, .. } => {
            let path = error.path().map(|path| path.as_os_str().to_owned());
            PyOSError::new_err((*code, format!("cannot {action}: {message}"), path))
        }
        ErrorKind::Io { kind, .. } => std::io::Error::new(*kind, error.to_string()).into(),
        _ => bad_data(&error),
    }
}

pub fn bad_data(error: &tupleview::Error) -> PyErr {
    located(error.to_string(), error.path(), error.row(), error.field(), error.offset())
}

pub fn located(
    message: String,
    file: Option<&Path>,
    row: Option<u64>,
    field: Option<&str>,
    offset: Option<u64>,
) -> PyErr {
    let error = Error::new_err(message);
    let described = Python::attach(|py| {
        let value = error.value(py);
        value.setattr("file", file.map(Path::as_os_str))?;
        value.setattr("row", row)?;
        value.setattr("field", field)?;
        value.setattr("offset", offset)
    });
    described.err().unwrap_or(error)
}

/// Adds its row to an error that was met inside one.
pub fn in_row(py: Python<'_>, error: PyErr, file: Option<&Path>, row: Option<u64>) -> PyErr {
    let value = error.value(py);
    let with_row = || {
        let file_part = file.map(|path| format!("{}: ", path.display())).unwrap_or_default();
        let row_part = row.map(|row| format!("row {row}: ")).unwrap_or_default();
        let cause = value.getattr("args")?.get_item(0)?;
        value.setattr("args", (format!("{file_part}{row_part}{cause}"),))?;
        value.setattr("file", file.map(Path::as_os_str))?;
        value.setattr("row", row)
    };
    let is_about_a_value = error.is_instance_of::<Error>(py)
        || error.is_instance_of::<PyTypeError>(py)
        || error.is_instance_of::<PyKeyError>(py);
    if is_about_a_value { with_row().err().unwrap_or(error) } else { error }
}
