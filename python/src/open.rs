//! Opening a table: by its path, or again in another process.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tupleview::file::ReadOptions;
use tupleview::mududb::{Database, is_data_directory};

use crate::errors::{located, raised};
use crate::opened::{Opened, Origin};
use crate::rows::Rows;
use crate::source::{Mududb, Source, changed};

/// Opens a `.tv` file, a folder of them, or a MuduDB data directory and its `table`.
///
/// Pages are read by position into a cache of `cache_bytes`, which is safe whatever happens to the
/// files. `mmap=True` is faster, and is your promise that no file is changed in place or cut while
/// it is open: that could crash the process.
///
/// `version` opens an earlier version of a folder. `guess=True` opens a MuduDB table even if its
/// files do not decide which row of some key is the live one.
#[pyfunction]
#[pyo3(signature = (path, *, table = None, version = None, guess = false, mmap = false, cache_bytes = 256 << 20))]
pub fn open(
    py: Python<'_>,
    path: PathBuf,
    table: Option<&str>,
    version: Option<u64>,
    guess: bool,
    mmap: bool,
    cache_bytes: usize,
) -> PyResult<Rows> {
    py.import("os")?.call_method1("stat", (path.as_os_str(),))?;
    // A link to a folder may lead to another table by the time that a worker opens it.
    let path = if path.is_dir() { path.canonicalize() } else { std::path::absolute(path) }?;
    let is_mududb = table.is_some() || is_data_directory(&path);
    if is_mududb && version.is_some() {
        return Err(PyValueError::new_err("a MuduDB table has no versions"));
    }
    let options = ReadOptions::new().cache_bytes(cache_bytes);
    let options = version.into_iter().fold(options, ReadOptions::version);
    let opened = py.detach(|| {
        let source = match is_mududb {
            true => open_mududb(&path, table, mmap, cache_bytes)?,
            false => open_table(&options, &path, mmap)?,
        };
        Ok((Origin::of(&*source, mmap, cache_bytes), source))
    });
    let (origin, source) = opened.map_err(raised)?;
    if !guess && let doubts @ [first, ..] = &source.doubts()[..] {
        let (count, way_out) =
            (doubts.len(), "to read the likeliest rows, open it with guess=True");
        let message = format!("keys in doubt: {count}; {way_out}; the first: {first}");
        return Err(located(message, first.path(), first.row(), first.field(), first.offset()));
    }
    Opened::new(py, source, origin.into()).map(Rows::from)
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

/// Opens the rows that a pickle or a task of Spark names.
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
    Opened::new(py, opened.map_err(raised)?, origin.into()).map(Rows::from)
}

/// For Spark's tasks: for each run of `step` rows, the least that must be opened, and the run's place there.
#[pyfunction]
pub fn split(rows: &Rows, step: NonZeroU64) -> PyResult<Vec<(Origin, u64, u64)>> {
    let rows = rows.opened()?;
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
