//! A table that is open.

use std::ffi::CString;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_schema::SchemaRef;
use pyo3::exceptions::{PyIndexError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyList, PyRange, PySlice, PyTuple};
use tupleview::ErrorKind;
use tupleview::arrow::{BatchReader, to_arrow_schema};
use tupleview::file::ReadOptions;
use tupleview::mududb::{Database, is_data_directory};

use crate::arrow::{Batches, Content};
use crate::errors::{DoubtWarning, bad_data, in_row, raised};
use crate::from_python::{Given, names};
use crate::schema::Schema;
use crate::source::{Held, Mududb, Pin, Source, changed};
use crate::threads::step;
use crate::to_python::Dicts;

/// The rows, or the pages, between two looks for Ctrl-C.
const STEP: usize = 8192;
const MOST_FAULTS: usize = 1000;

/// What another process needs to open the same rows.
#[derive(Clone, FromPyObject, IntoPyObject)]
pub struct Origin {
    #[pyo3(item)]
    pins: Vec<Pin>,
    #[pyo3(item)]
    version: Option<u64>,
    #[pyo3(item)]
    table: Option<String>,
    #[pyo3(item)]
    mmap: bool,
    #[pyo3(item)]
    cache_bytes: usize,
}

/// Opens a `.tv` file, a folder of them, or a MuduDB data directory and its `table`.
///
/// Pages are read by position into a cache of `cache_bytes`, which is safe whatever happens to the
/// files. `mmap=True` is faster, and is your promise that no file is changed in place or cut while
/// it is open: that could crash the process.
#[pyfunction]
#[pyo3(signature = (path, *, table = None, mmap = false, cache_bytes = 64 << 20))]
pub fn open(
    py: Python<'_>,
    path: PathBuf,
    table: Option<&str>,
    mmap: bool,
    cache_bytes: usize,
) -> PyResult<Rows> {
    py.import("os")?.call_method1("stat", (path.as_os_str(),))?;
    // A link to a folder may lead to another table by the time that a worker opens it.
    let path = if path.is_dir() { path.canonicalize() } else { std::path::absolute(path) }?;
    let (source, pins) = py
        .detach(|| {
            let source = if table.is_some() || is_data_directory(&path) {
                open_mududb(&path, table, mmap, cache_bytes)?
            } else {
                open_table(&ReadOptions::new().cache_bytes(cache_bytes), &path, mmap)?
            };
            let pins = source.pins();
            Ok((source, pins))
        })
        .map_err(raised)?;
    if let doubts @ [first, ..] = &source.doubts()[..] {
        let text = format!("keys in doubt: {}; the first: {first}", doubts.len());
        PyErr::warn(py, &py.get_type::<DoubtWarning>(), &CString::new(text.replace('\0', ""))?, 1)?;
    }
    let table = source.name().map(Into::into);
    let version = source.version();
    Rows::new(py, source, Arc::new(Origin { pins, version, table, mmap, cache_bytes }))
}

fn open_table(
    options: &ReadOptions,
    path: &Path,
    mmap: bool,
) -> tupleview::Result<Arc<dyn Source>> {
    if mmap {
        // SAFETY: by `mmap=True` the caller promises that no file changes.
        #[allow(unsafe_code)]
        return Ok(Arc::new(unsafe { options.map(path) }?));
    }
    Ok(Arc::new(options.reader(path)?))
}

fn open_mududb(
    path: &Path,
    table: Option<&str>,
    mmap: bool,
    cache_bytes: usize,
) -> tupleview::Result<Arc<dyn Source>> {
    if mmap {
        // SAFETY: by `mmap=True` the caller promises that no file changes.
        #[allow(unsafe_code)]
        return Mududb::open(&unsafe { Database::map(path) }?, table);
    }
    Mududb::open(&Database::reader(path, cache_bytes)?, table)
}

/// For `pickle`.
#[pyfunction]
pub fn reopen(py: Python<'_>, origin: Origin, columns: Vec<String>) -> PyResult<Rows> {
    let opened = py.detach(|| {
        let paths: Vec<_> = origin.pins.iter().map(|(path, _)| path).collect();
        let options = ReadOptions::new().cache_bytes(origin.cache_bytes);
        let source: Arc<dyn Source> = match (&origin.table, origin.version, &paths[..]) {
            (_, Some(version), [path]) => open_table(&options.version(version), path, origin.mmap)?,
            (Some(name), _, [path]) => {
                open_mududb(path, Some(name), origin.mmap, origin.cache_bytes)?
            }
            // SAFETY: the table was opened with `mmap=True`, which promises that no file changes.
            #[allow(unsafe_code)]
            _ if origin.mmap => Arc::new(unsafe { options.map_of(&paths) }?),
            _ => Arc::new(options.reader_of(&paths)?),
        };
        match source.pins().iter().zip(&origin.pins).find(|(now, then)| now != then) {
            Some(((path, _), _)) => Err(changed(path)),
            None => source.project(&columns),
        }
    });
    Rows::new(py, opened.map_err(raised)?, origin.into())
}

/// For Spark's tasks: for each run of `step` rows, the least that must be opened, and the run's place there.
#[pyfunction]
pub fn split(rows: &Rows, step: NonZeroU64) -> PyResult<Vec<(Origin, u64, u64)>> {
    let (Origin { pins, version, table, mmap, cache_bytes }, mut bounds) = (&*rows.origin, vec![0]);
    for count in rows.source.rows_by_pin().map_err(raised)? {
        bounds.push(bounds[bounds.len() - 1] + count);
    }
    let file_of = |row: u64| bounds.partition_point(|&first| first <= row) - 1;
    let run = |start: u64| {
        let end = rows.len.min(start.saturating_add(step.get()));
        let (first, last, newest) = (file_of(start), file_of(end - 1), pins.len() - 1);
        // The newest file has the schema.
        let pins = (first..=last)
            .chain((last < newest).then_some(newest))
            .map(|at| pins[at].clone())
            .collect();
        let origin = Origin {
            pins,
            version: *version,
            table: table.clone(),
            mmap: *mmap,
            cache_bytes: *cache_bytes,
        };
        (origin, start - bounds[first], end - bounds[first])
    };
    Ok((0..rows.len.div_ceil(step.get())).map(|index| run(index * step.get())).collect())
}

/// The rows of a table as it was when it was opened: a sequence of dicts, and an Arrow stream.
///
/// It can be shared between threads, inherited by `fork`, and pickled.
#[pyclass(module = "tupleview", frozen, sequence)]
pub struct Rows {
    pub source: Arc<dyn Source>,
    origin: Arc<Origin>,
    len: u64,
    dicts: Dicts,
    arrow_schema: SchemaRef,
}

impl Rows {
    fn new(py: Python<'_>, source: Arc<dyn Source>, origin: Arc<Origin>) -> PyResult<Self> {
        let schema = source.desc().schema();
        let (dicts, arrow_schema) = (Dicts::new(py, schema)?, to_arrow_schema(schema).into());
        Ok(Self { len: source.row_count().map_err(raised)?, source, origin, dicts, arrow_schema })
    }

    fn batches(&self, content: Content) -> Batches {
        Batches {
            source: Arc::clone(&self.source),
            schema: Arc::clone(&self.arrow_schema),
            content,
        }
    }

    /// A negative index counts from the end.
    fn number(&self, index: &Bound<'_, PyAny>) -> PyResult<u64> {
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

    fn numbers(&self, indices: &Bound<'_, PyAny>) -> PyResult<Vec<u64>> {
        // An array gives Python's own integers far faster at once than one by one.
        let listed = indices
            .getattr_opt(pyo3::intern!(indices.py(), "tolist"))?
            .map(|tolist| tolist.call0())
            .transpose()?;
        let number = |index: Bound<'_, PyAny>| match index.is_instance_of::<pyo3::types::PyBool>() {
            true => Err(PyTypeError::new_err("rows are taken by their numbers, not by a mask")),
            false => self.number(&index),
        };
        listed.as_ref().unwrap_or(indices).try_iter()?.map(|index| number(index?)).collect()
    }

    #[cold]
    fn blame(&self, py: Python<'_>, error: PyErr, number: u64) -> PyErr {
        let (file, row) = self.source.locate(number);
        in_row(py, error, file.as_deref(), Some(row))
    }

    fn dict<'py>(
        &self,
        py: Python<'py>,
        row: &Held<'_>,
        number: u64,
    ) -> PyResult<Bound<'py, PyDict>> {
        self.dicts.of(py, row.view()).map_err(|error| self.blame(py, error, number))
    }

    fn dicts<'py>(&self, py: Python<'py>, numbers: &[u64]) -> PyResult<Bound<'py, PyList>> {
        let list = PyList::empty(py);
        for numbers in numbers.chunks(STEP) {
            let rows = step(py, || self.source.get_many(numbers))?.map_err(raised)?;
            rows.iter()
                .zip(numbers)
                .try_for_each(|(row, &number)| list.append(self.dict(py, row, number)?))?;
        }
        Ok(list)
    }
}

#[pymethods]
impl Rows {
    /// The fields that the rows show.
    #[getter]
    fn schema(&self, py: Python<'_>) -> PyResult<Schema> {
        Schema::of(py, self.source.desc().schema().clone())
    }

    /// The names of the fields that `find` takes, or None.
    #[getter]
    fn key(&self) -> Option<Vec<&str>> {
        self.source.key().map(|key| key.fields().iter().map(|field| field.name()).collect())
    }

    fn __len__(&self) -> usize {
        self.len as usize
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = index.py();
        if let Ok(slice) = index.cast::<PySlice>() {
            let range = slice.indices(self.len as isize)?;
            let numbers =
                (0..range.slicelength as isize).map(|at| (range.start + at * range.step) as u64);
            return self.dicts(py, &Vec::from_iter(numbers)).map(Bound::into_any);
        }
        let number = self.number(index)?;
        self.dict(py, &self.source.get(number).map_err(raised)?, number).map(Bound::into_any)
    }

    /// These rows as dicts. PyTorch's `DataLoader` calls it for each batch.
    fn __getitems__<'py>(&self, indices: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        self.dicts(indices.py(), &self.numbers(indices)?)
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let numbers = PyRange::new(this.py(), 0, this.get().len as isize)?;
        this.py().import("builtins")?.call_method1("map", (this.getattr("__getitem__")?, numbers))
    }

    /// Every row with this key, in row order: a value for each of the key's fields.
    #[pyo3(signature = (*values))]
    fn find<'py>(&self, values: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyList>> {
        let (py, fields) = (values.py(), self.source.key().map_or(&[][..], |key| key.fields()));
        if !fields.is_empty() && values.len() != fields.len() {
            let (count, names) = (values.len(), self.key().unwrap_or_default());
            return Err(PyTypeError::new_err(format!(
                "find takes an argument for each of {names:?}, and got {count}"
            )));
        }
        let key: Vec<_> = values
            .iter()
            .zip(fields)
            .map(|(value, field)| Given(value, field.data_type()))
            .collect();
        let rows = match self.source.find(&key) {
            // No row has a value that its field cannot hold.
            Err(error)
                if error.path().is_none()
                    && matches!(
                        error.kind(),
                        ErrorKind::DoesNotFit { .. }
                            | ErrorKind::WrongSize { .. }
                            | ErrorKind::UnexpectedNull
                    ) =>
            {
                Vec::new()
            }
            rows => rows.map_err(raised)?,
        };
        let list = PyList::empty(py);
        for (row, number) in &rows {
            list.append(self.dict(py, row, *number)?)?;
            py.check_signals()?;
        }
        Ok(list)
    }

    /// The same rows with only these columns, in this order. The others are not read.
    fn select(&self, py: Python<'_>, columns: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::new(
            py,
            self.source.project(&names(columns)?).map_err(raised)?,
            Arc::clone(&self.origin),
        )
    }

    /// The rows with these numbers, in this order, as Arrow. They are read now.
    fn take(&self, indices: &Bound<'_, PyAny>) -> PyResult<Batches> {
        let (py, desc, mut batches) = (indices.py(), self.source.desc(), Vec::new());
        let is_nested = desc.schema().fields().iter().any(|field| field.data_type().is_nested());
        for numbers in self.numbers(indices)?.chunks(STEP) {
            let convert = || {
                let rows = self.source.get_many(numbers).map_err(|error| (error, None))?;
                for (row, &number) in rows.iter().zip(numbers).filter(|_| is_nested) {
                    row.view().verify().map_err(|error| (error, Some(number)))?;
                }
                let mut reader =
                    BatchReader::from_rows(desc, rows.iter().map(|row| Ok(row.view())));
                while let Some(batch) = reader.next_batch() {
                    batches.push(batch.map_err(|error| (error, None))?);
                }
                Ok(())
            };
            step(py, convert)?.map_err(|(error, number)| match number {
                Some(number) => self.blame(py, bad_data(&error), number),
                None => raised(error),
            })?;
        }
        Ok(self.batches(Content::Taken(batches)))
    }

    /// The rows from `start` up to `stop`, counted as in a slice, as Arrow. They are read as they are consumed.
    #[pyo3(signature = (start = None, stop = None, *, batch_size = 8192))]
    fn scan(&self, start: Option<i64>, stop: Option<i64>, batch_size: usize) -> PyResult<Batches> {
        if batch_size == 0 {
            return Err(PyValueError::new_err("batch_size must be at least 1"));
        }
        let clamped = |at: i64| {
            if at < 0 { self.len.saturating_add_signed(at) } else { self.len.min(at as u64) }
        };
        let start = start.map_or(0, clamped);
        let rows = start..stop.map_or(self.len, clamped).max(start);
        Ok(self.batches(Content::Scan { rows, batch_size }))
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        self.scan(None, None, STEP)?.__arrow_c_stream__(py, requested_schema)
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        self.schema(py)?.__arrow_c_schema__(py)
    }

    /// Checks every checksum, every row and the index, and raises `Error` for the first fault.
    ///
    /// Its `faults` has an `Error` for each, up to a thousand.
    fn verify(&self, py: Python<'_>) -> PyResult<()> {
        let (mut steps, mut faults) = (self.source.verify(), Vec::new());
        while faults.len() < MOST_FAULTS
            && step(py, || steps.by_ref().take(STEP / 8).map(|found| faults.extend(found)).count())?
                > 0
        {}
        let Some(first) = faults.first().map(bad_data) else { return Ok(()) };
        let all = faults.iter().take(MOST_FAULTS).map(|fault| bad_data(fault).into_value(py));
        first.value(py).setattr("faults", all.collect::<Vec<_>>())?;
        Err(first)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let columns: Vec<_> =
            self.source.desc().schema().fields().iter().map(|field| field.name()).collect();
        (py.import("tupleview._native")?.getattr("reopen")?, (Origin::clone(&self.origin), columns))
            .into_pyobject(py)
    }

    fn __repr__(&self) -> String {
        format!("<tupleview.Rows: {} rows of {}>", self.len, self.source.desc().schema())
    }
}
