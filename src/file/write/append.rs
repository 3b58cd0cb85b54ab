//! Whether a folder takes new files, under which names, and moving several in at once.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::file::format::folder;
use crate::file::storage::{AtomicFile, Gate, Namer, attempt};
use crate::file::table::{Dataset, FileReader, ReadOptions};
use crate::{Field, Schema};

impl AtomicFile {
    /// Starts a `.tv` file that is added to a [`Dataset`] when it is committed, and named then. It
    /// creates the folder if need be. Several processes may append at once.
    ///
    /// # Errors
    /// Fails if the folder cannot be created or written to.
    pub fn append(folder: impl AsRef<Path>) -> Result<Self> {
        Self::append_from(folder.as_ref(), &[])
    }

    /// For rows that come from `sources`, as with [`Self::create_from`].
    pub(super) fn append_from(folder: &Path, sources: &[PathBuf]) -> Result<Self> {
        let sources = Vec::from_iter(sources.iter().map(PathBuf::as_path));
        Self::append_with_gate(folder, &sources, || Ok(())).map_err(|error| error.in_file(folder))
    }

    pub(in crate::file) fn append_with_gate(
        folder: &Path,
        sources: &[&Path],
        gate: Gate,
    ) -> Result<Self> {
        attempt(gate, "create the folder", || {
            let folder = std::path::absolute(folder)?;
            let new = folder.ancestors().take_while(|path| !path.exists()).count();
            fs::create_dir_all(&folder)?;
            let mut parents = folder.ancestors().skip(1).take(if cfg!(unix) { new } else { 0 });
            parents.try_for_each(|parent| fs::File::open(parent)?.sync_all())
        })?;
        let seen = Dataset::newest_in(folder)?.map(|file| file.schema().clone());
        let namer: Namer = Box::new(move |folder, new| {
            let lock = attempt(gate, "lock the folder", || folder::lock(folder))?;
            let old = folder::list(folder)?;
            check_together(&old, &[new.into()], seen.as_ref())?;
            Ok((folder::next_path(folder, old.last().map(PathBuf::as_path))?, lock))
        });
        let mut file = Self::with_gate(&folder.join(".next.tv"), sources, gate)?;
        file.namer = Some(namer);
        Ok(file)
    }
}

impl Dataset {
    /// The newest file of a folder, whose schema and key are the table's, without opening the others.
    /// It is `None` if there is no such folder, or no file in it.
    ///
    /// # Errors
    /// The folder cannot be listed, or that file does not open.
    pub fn newest_in(folder: impl AsRef<Path>) -> Result<Option<FileReader>> {
        let newest =
            if folder.as_ref().is_dir() { folder::list(folder.as_ref())?.pop() } else { None };
        newest.map(|path| open(&[path])).transpose()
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

fn open(paths: &[PathBuf]) -> Result<FileReader> {
    ReadOptions::new().cache_bytes(0).reader_of(paths)
}

/// `seen` is the table's schema when the writer started. Only its fields can be left out on purpose.
fn check_together(old: &[PathBuf], new: &[PathBuf], seen: Option<&Schema>) -> Result<()> {
    let paths = [old, new].concat();
    let latest = open(&paths[old.len().saturating_sub(1)..])?;
    latest.check_keys()?;
    let previous = &latest.parts[0].file.stored;
    // Under the same schema, the older files read as they did.
    if previous != latest.desc() {
        let lacks = |schema: Option<&Schema>, name| {
            schema.is_none_or(|schema| schema.field(name).is_none())
        };
        let mut names = previous.schema().fields().iter().map(Field::name);
        if let Some(name) =
            names.find(|name| lacks(Some(latest.schema()), name) && lacks(seen, name))
        {
            let why = format!(
                "the table has gained the field {name:?}, which the new rows would hide; write them again"
            );
            return Err(ErrorKind::SchemaMismatch(why.into()).into());
        }
        open(&paths)?;
    }
    Ok(())
}
