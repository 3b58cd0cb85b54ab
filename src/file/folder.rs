//! Which files of a folder make its table, in which order, and the lock that keeps that still.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::source::ReadAt;
use crate::error::{Error, Result};

const LOCK: &str = ".tupleview.lock";
/// Far below the 256 or 1,024 descriptors that a process gets by default.
const MOST_OPEN_FILES: usize = 64;

/// The files of the table, oldest first. Only a holder of the lock gets a list that is sure to be whole.
pub(super) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    if folder.join("meta/relation").exists() {
        return Err(Error::invalid_input(
            "this is a MuduDB data directory, and no folder of .tv files",
        )
        .in_file(folder));
    }
    let names =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        names.map_err(|cause| Error::io("list the folder", &cause).in_file(folder))?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        !matches!(name, [b'.' | b'_', ..])
            && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("tv"))
    });
    paths.sort_by_cached_key(|path| (part_number(path), path.clone()));
    Ok(paths)
}

fn part_number(path: &Path) -> Option<u64> {
    path.file_stem()?.to_str()?.strip_prefix("part-")?.parse().ok()
}

/// The name of a file that comes after `newest`.
pub(super) fn next_path(folder: &Path, newest: Option<&Path>) -> Result<PathBuf> {
    let number = newest.and_then(part_number).map_or(Some(0), |number| number.checked_add(1));
    let used_up = || Error::invalid_input("no number is left for another part").in_file(folder);
    Ok(folder.join(format!("part-{:08}.tv", number.ok_or_else(used_up)?)))
}

/// Waits until no other process adds to the folder or lists it. Dropping the file ends that.
pub(super) fn lock(folder: &Path) -> io::Result<File> {
    let file = File::options().append(true).create(true).open(folder.join(LOCK))?;
    file.lock().map(|()| file)
}

/// Waits until no process adds to the folder. Where there is no lock to take, none can.
pub(super) fn lock_shared(folder: &Path) -> Option<File> {
    File::open(folder.join(LOCK)).ok().filter(|file| file.lock_shared().is_ok())
}

/// Keeps a few of a folder's files open, and opens the others when they are read.
#[derive(Clone)]
pub(super) struct Pool(Arc<quick_cache::sync::Cache<usize, Arc<File>>>);

impl Pool {
    pub fn new() -> Self {
        Self(Arc::new(quick_cache::sync::Cache::new(MOST_OPEN_FILES)))
    }

    pub fn source(&self, number: usize, path: &Path) -> Arc<dyn ReadAt> {
        // So that a change of the working directory does not lose it.
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        Arc::new(Pooled { pool: self.clone(), number, path })
    }
}

struct Pooled {
    pool: Pool,
    number: usize,
    path: PathBuf,
}

impl Pooled {
    fn file(&self) -> io::Result<Arc<File>> {
        self.pool.0.get_or_insert_with(&self.number, || {
            // Opening a pipe would wait for its writer.
            match fs::metadata(&self.path)?.is_file() {
                true => File::open(&self.path).map(Arc::new),
                false => Err(io::Error::other("it is not a regular file")),
            }
        })
    }
}

impl ReadAt for Pooled {
    fn size(&self) -> io::Result<u64> {
        self.file()?.size()
    }

    fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.file()?.fill_at(buffer, offset)
    }
}
