//! Whether a folder takes new files, under which names, and moving several in at once.

use std::fs;
use std::path::{Path, PathBuf};

use super::cache::Cache;
use super::dataset::Dataset;
use super::folder;
use super::reader::FileReader;
use crate::error::{Error, ErrorKind, Result};
use crate::{Field, Schema};

impl Dataset {
    /// The newest file of a folder, whose schema and key are the table's, without opening the others.
    /// It is `None` if there is no such folder, or no file in it.
    ///
    /// # Errors
    /// The folder cannot be listed, or that file does not open.
    pub fn newest_in(folder: impl AsRef<Path>) -> Result<Option<FileReader>> {
        let newest =
            if folder.as_ref().is_dir() { folder::list(folder.as_ref())?.pop() } else { None };
        newest.map(|path| Ok(Self::of_files(&[path], &Cache::new(0))?.newest().clone())).transpose()
    }

    /// Moves finished `.tv` files into a folder's table, in this order, as for a job of many writers.
    /// They must lie on the folder's file system, and outside the table: under `_staging/`, say.
    ///
    /// A reader sees all of them or none, and so it is after an error. A crash meanwhile can leave some.
    ///
    /// # Errors
    /// There are none, one does not open, the table could not be read with them or would lose a field, or a move fails.
    pub fn add_files(folder: impl AsRef<Path>, files: &[impl AsRef<Path>]) -> Result<()> {
        move_in(folder.as_ref(), files, false)
    }

    /// As [`add_files`](Self::add_files), but they take the place of the table's files, which are deleted.
    /// A crash meanwhile can leave those as `.NAME.replaced`.
    ///
    /// # Errors
    /// Those of [`add_files`](Self::add_files).
    pub fn replace_files(folder: impl AsRef<Path>, files: &[impl AsRef<Path>]) -> Result<()> {
        move_in(folder.as_ref(), files, true)
    }
}

fn move_in(folder: &Path, files: &[impl AsRef<Path>], replaces: bool) -> Result<()> {
    let failed = |action| move |cause| Error::io(action, &cause).in_file(folder);
    let new: Vec<_> = files.iter().map(|path| path.as_ref().to_owned()).collect();
    if new.is_empty() {
        return Err(Error::invalid_input("there is no file to move in").in_file(folder));
    }
    let _lock = folder::lock(folder).map_err(failed("lock the folder"))?;
    let old = folder::list(folder)?;
    let (kept, replaced) = old.split_at(if replaces { 0 } else { old.len() });
    check_together(kept, &new, None)?;

    let hidden = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        path.with_file_name(format!(".{name}.replaced"))
    };
    let mut moves: Vec<_> = replaced.iter().map(|path| (path.clone(), hidden(path))).collect();
    // No name is used again, or a reader that is still open would take a new file for an old one.
    let mut newest = old.last().cloned();
    for path in new {
        let name = folder::next_path(folder, newest.as_deref())?;
        moves.push((path, newest.insert(name).clone()));
    }
    for (done, (from, to)) in moves.iter().enumerate() {
        if let Err(cause) = fs::rename(from, to) {
            let undone = moves[..done].iter().rev().try_for_each(|(from, to)| fs::rename(to, from));
            undone.map_err(failed("move files back after a failure (the table is not whole)"))?;
            return Err(Error::io("move the file", &cause).in_file(from));
        }
    }
    let tidy = || {
        if cfg!(unix) {
            fs::File::open(folder)?.sync_all()?;
        }
        moves[..replaced.len()].iter().try_for_each(|(_, hidden)| fs::remove_file(hidden))
    };
    tidy().map_err(failed("sync and tidy the folder (the new files are in place)"))
}

/// For the holder of the folder's lock: the name for `new`, if the folder can be read with it as
/// its newest file.
pub(super) fn admit(folder: &Path, new: &Path, seen: Option<&Schema>) -> Result<PathBuf> {
    let old = folder::list(folder)?;
    check_together(&old, &[new.into()], seen)?;
    folder::next_path(folder, old.last().map(PathBuf::as_path))
}

/// `seen` is the table's schema when the writer started. Only its fields can be left out on purpose.
fn check_together(old: &[PathBuf], new: &[PathBuf], seen: Option<&Schema>) -> Result<()> {
    let (paths, cache) = ([old, new].concat(), Cache::new(0));
    let latest = Dataset::of_files(&paths[old.len().saturating_sub(1)..], &cache)?;
    latest.check_keys()?;
    // Under the same schema, the older files read as they did.
    if latest.parts[0].upgrade.is_some() {
        let lacks = |schema: Option<&Schema>, name| {
            schema.is_none_or(|schema| schema.field(name).is_none())
        };
        let mut names = latest.parts[0].reader.schema().fields().iter().map(Field::name);
        if let Some(name) =
            names.find(|name| lacks(Some(latest.schema()), name) && lacks(seen, name))
        {
            let why = format!(
                "the table has gained the field {name:?}, which the new rows would hide; write them again"
            );
            return Err(ErrorKind::SchemaMismatch(why.into()).into());
        }
        Dataset::of_files(&paths, &cache)?;
    }
    Ok(())
}
