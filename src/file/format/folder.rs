//! Which files of a folder make its table, in which order, and the lock that keeps that still.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

const LOCK: &str = ".tupleview.lock";

/// The files of the table, oldest first. Only a holder of the lock gets a list that is sure to be whole.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    if is_mududbs(folder) {
        return Err(Error::invalid_input(
            "this is a MuduDB data directory, and no folder of .tv files",
        )
        .in_file(folder));
    }
    let names =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        names.map_err(|cause| Error::io("list the folder", &cause).in_file(folder))?;
    paths.retain(|path| is_part(path));
    paths.sort_by_cached_key(|path| (part_number(path), path.clone()));
    Ok(paths)
}

/// Whether a file of this name belongs to the table of the folder that it lies in.
pub fn is_part(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    !matches!(name, [b'.' | b'_', ..])
        && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("tv"))
}

/// Whether a path is a MuduDB data directory, and so no folder of `.tv` files.
pub fn is_mududbs(path: &Path) -> bool {
    path.join("meta/relation").exists()
}

fn part_number(path: &Path) -> Option<u64> {
    path.file_stem()?.to_str()?.strip_prefix("part-")?.parse().ok()
}

/// The name of a file that comes after `newest`.
pub fn next_path(folder: &Path, newest: Option<&Path>) -> Result<PathBuf> {
    let number = newest.and_then(part_number).map_or(Some(0), |number| number.checked_add(1));
    let used_up = || Error::invalid_input("no number is left for another part").in_file(folder);
    Ok(folder.join(format!("part-{:08}.tv", number.ok_or_else(used_up)?)))
}

/// Waits until no other process adds to the folder or lists it. Dropping the file ends that.
pub fn lock(folder: &Path) -> io::Result<File> {
    let file = File::options().append(true).create(true).open(folder.join(LOCK))?;
    file.lock().map(|()| file)
}

/// Waits until no process adds to the folder. Where there is no lock to take, none can.
pub fn lock_shared(folder: &Path) -> Option<File> {
    File::open(folder.join(LOCK)).ok().filter(|file| file.lock_shared().is_ok())
}
