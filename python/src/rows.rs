//! A table that is open, as Python sees it.

use std::ops::Bound as Limit;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList, PyRange, PySlice, PyTuple};

use crate::arrow::{Batches, Content};
use crate::errors::{bad_data, raised};
use crate::from_python::names;
use crate::keys::{self, Keys};
use crate::opened::{Opened, Origin};
use crate::schema::Schema;
use crate::threads::{STEP, step};

const MOST_FAULTS: usize = 1000;

/// The rows of one version of a table: a sequence of dicts, and an Arrow stream.
///
/// It can be shared between threads, inherited by `fork`, and pickled.
#[pyclass(module = "tupleview", frozen, sequence, subclass)]
pub struct Rows {
    /// It is locked only under the GIL, so a `fork` never finds it taken.
    opened: Mutex<Option<Arc<Opened>>>,
}

impl From<Opened> for Rows {
    fn from(opened: Opened) -> Self {
        Self { opened: Some(opened.into()).into() }
    }
}

impl Rows {
    pub fn opened(&self) -> PyResult<Arc<Opened>> {
        let opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner).clone();
        opened.ok_or_else(|| PyValueError::new_err("the table is closed"))
    }
}

#[pymethods]
impl Rows {
    /// The same version as `rows`, to be refreshed and closed on its own.
    #[new]
    fn new(rows: &Self) -> PyResult<Self> {
        Ok(Self { opened: Some(rows.opened()?).into() })
    }

    /// The fields that the rows show.
    #[getter]
    fn schema(&self, py: Python<'_>) -> PyResult<Schema> {
        Schema::of(py, self.opened()?.source.desc().schema().clone())
    }

    /// The names of the fields that `find` takes, or None.
    #[getter]
    fn key(&self) -> PyResult<Option<Vec<String>>> {
        Ok(self.opened()?.source.key().map(keys::names))
    }

    /// The version of a folder that these rows are, or None for a file.
    #[getter]
    fn version(&self) -> PyResult<Option<u64>> {
        Ok(self.opened()?.source.folder().map(|(_, version)| version))
    }

    /// Whether the table has a key and its rows are in that order, as `key_range` needs.
    #[getter]
    fn is_in_key_order(&self) -> PyResult<bool> {
        self.opened()?.source.is_in_key_order().map_err(raised)
    }

    /// Moves on to the folder's newest version, or opens the file again.
    fn refresh(&self, py: Python<'_>) -> PyResult<()> {
        let old = self.opened()?;
        let newest = step(py, || {
            let source = old.source.refreshed()?;
            Ok((Origin::of(&*source, old.origin.mmap, old.origin.cache_bytes), source))
        });
        let (origin, source) = newest?.map_err(raised)?;
        let newest = Arc::new(Opened::new(py, source, origin.into())?);
        // Another thread may have closed the table meanwhile, or have found a later version.
        if let Some(opened) = &mut *self.opened.lock().unwrap_or_else(PoisonError::into_inner)
            && (Arc::ptr_eq(opened, &old) || opened.origin.version <= newest.origin.version)
        {
            *opened = newest;
        }
        Ok(())
    }

    /// Closes the files, once no selection or scan of these rows needs them.
    fn close(&self) {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    fn __enter__(this: Bound<'_, Self>) -> PyResult<Bound<'_, Self>> {
        this.get().opened().map(|_| this)
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyTuple>) {
        self.close();
    }

    fn __len__(&self) -> PyResult<usize> {
        Ok(self.opened()?.len as usize)
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, rows) = (index.py(), self.opened()?);
        if let Ok(slice) = index.cast::<PySlice>() {
            let range = slice.indices(rows.len as isize)?;
            let numbers =
                (0..range.slicelength as isize).map(|at| (range.start + at * range.step) as u64);
            return rows.dicts(py, &Vec::from_iter(numbers)).map(Bound::into_any);
        }
        let number = rows.number(index)?;
        rows.dict(py, &rows.source.get(number).map_err(raised)?, number).map(Bound::into_any)
    }

    /// These rows as dicts. PyTorch's `DataLoader` calls it for each batch.
    fn __getitems__<'py>(&self, indices: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let rows = self.opened()?;
        rows.dicts(indices.py(), &rows.numbers(indices)?)
    }

    /// A loop keeps its version, even if it changes the table.
    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let same = Bound::new(py, Self::new(self)?)?;
        let numbers = PyRange::new(py, 0, self.__len__()? as isize)?;
        py.import("builtins")?.call_method1("map", (same.getattr("__getitem__")?, numbers))
    }

    /// Every row with this key, in row order: a value for each of the key's fields.
    #[pyo3(signature = (*values))]
    fn find<'py>(&self, values: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyList>> {
        let (py, rows) = (values.py(), self.opened()?);
        let (key, list) = (keys::given(rows.source.key(), values.iter())?, PyList::empty(py));
        let found = rows.source.find(&key, &mut |row, number| {
            list.append(rows.dict(py, &row, number)?).and_then(|()| py.check_signals())
        });
        keys::unless_unfit(found).map_err(raised)?.transpose().map(|_| list)
    }

    /// One row for each of `keys`, in their order, as Arrow. Where no row has a key, every column is NULL.
    ///
    /// A key of several fields is a tuple. It is an error if several rows have one of the keys.
    fn lookup(&self, keys: &Bound<'_, PyAny>) -> PyResult<Batches> {
        let rows = self.opened()?;
        Keys::of(keys, rows.source.key())?.look_up(keys.py(), &rows)
    }

    /// The numbers of all the rows that have one of `keys`, in ascending order.
    fn locate(&self, keys: &Bound<'_, PyAny>) -> PyResult<Vec<u64>> {
        let rows = self.opened()?;
        Keys::of(keys, rows.source.key())?.locate(keys.py(), &rows)
    }

    /// The numbers of the rows with `low <= key < high`, in a table that is in the order of its key.
    ///
    /// None is no bound. A tuple gives the first few fields of the key, or all.
    #[pyo3(signature = (low = None, high = None, *, include_high = false))]
    fn key_range<'py>(
        &self,
        py: Python<'py>,
        low: Option<Bound<'py, PyAny>>,
        high: Option<Bound<'py, PyAny>>,
        include_high: bool,
    ) -> PyResult<Bound<'py, PyRange>> {
        let rows = self.opened()?;
        let prefix =
            |bound: Option<_>| bound.map(|it| keys::prefix(rows.source.key(), it)).transpose();
        let up_to = if include_high { Limit::Included } else { Limit::Excluded };
        let low = prefix(low)?.map_or(Limit::Unbounded, Limit::Included);
        let numbers = rows
            .source
            .key_range(low, prefix(high)?.map_or(Limit::Unbounded, up_to))
            .map_err(raised)?;
        PyRange::new(py, numbers.start as isize, numbers.end as isize)
    }

    /// The same rows with only these columns, in this order. The others are not read.
    fn select(&self, py: Python<'_>, columns: &Bound<'_, PyAny>) -> PyResult<Self> {
        let rows = self.opened()?;
        let source = rows.source.project(&names(columns)?).map_err(raised)?;
        Opened::new(py, source, Arc::clone(&rows.origin)).map(Self::from)
    }

    /// The rows with these numbers, in this order, as Arrow. They are read now.
    fn take(&self, indices: &Bound<'_, PyAny>) -> PyResult<Batches> {
        let (py, rows, mut batches) = (indices.py(), self.opened()?, Vec::new());
        for numbers in rows.numbers(indices)?.chunks(STEP) {
            let convert =
                || rows.to_arrow(&rows.source.get_many(numbers).map_err(|error| (error, None))?);
            batches.extend(step(py, convert)?.map_err(|fault| rows.raised(py, fault))?);
        }
        Ok(rows.batches(Content::Taken(batches)))
    }

    /// The rows from `start` up to `stop`, counted as in a slice, as Arrow. They are read as they are consumed.
    #[pyo3(signature = (start = None, stop = None, *, batch_size = 8192))]
    fn scan(&self, start: Option<i64>, stop: Option<i64>, batch_size: usize) -> PyResult<Batches> {
        if batch_size == 0 {
            return Err(PyValueError::new_err("batch_size must be at least 1"));
        }
        let opened = self.opened()?;
        let clamped = |at: i64| {
            if at < 0 { opened.len.saturating_add_signed(at) } else { opened.len.min(at as u64) }
        };
        let start = start.map_or(0, clamped);
        let rows = start..stop.map_or(opened.len, clamped).max(start);
        Ok(opened.batches(Content::Scan { rows, batch_size }))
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
        let rows = self.opened()?;
        let (mut steps, mut faults) = (rows.source.verify(), Vec::new());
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
        let rows = self.opened()?;
        let arguments = (Origin::clone(&rows.origin), keys::names(rows.source.desc().schema()));
        (py.import("tupleview._native")?.getattr("reopen")?, arguments).into_pyobject(py)
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        let shown =
            |rows: Arc<Opened>| format!("{} rows of {}", rows.len, rows.source.desc().schema());
        let state = this.get().opened().map_or("closed".into(), shown);
        Ok(format!("<tupleview.{}: {state}>", this.get_type().name()?))
    }
}
