//! The short forms of a folder's changes: on an open table, and on the options of a file.

use std::path::Path;
use std::time::Duration;

use super::load::WriteMode;
use super::race::Committer;
use super::vacuum::{Vacuumed, vacuum};
use super::writer::FolderWriter;
use crate::error::{Error, Result};
use crate::file::storage::staging::Staging;
use crate::file::table::Dataset;
use crate::file::write::writer::{FileWriter, WriteOptions};
use crate::key::KeyValues;
use crate::{Rows, TupleDesc};

impl WriteOptions {
    /// Starts rows that [`finish`](FileWriter::finish) appends to the table in `folder`, in one commit.
    /// It creates the folder and the table if need be. Without a [key](Self::key), it takes the table's.
    ///
    /// The rows may add columns, widen them or leave nullable ones out. No column is ever removed.
    ///
    /// # Errors
    /// Fails as [`FolderWriter::open`] and [`FolderWriter::rows`] do.
    pub fn append(&self, folder: impl AsRef<Path>, desc: &TupleDesc) -> Result<FileWriter> {
        FolderWriter::open(folder)?.rows(WriteMode::Append, self, desc)
    }
}

impl Dataset {
    /// A writer that starts from this table's version. An [overwrite](WriteMode::Overwrite) by it replaces
    /// just the rows that this table has, so it loses none that others have appended since.
    ///
    /// # Errors
    /// Fails if the table is no folder.
    pub fn writer(&self) -> Result<FolderWriter> {
        let Some(commit) = self.shared.files.commit() else {
            return FolderWriter::open(self.folder()?)?.since(0);
        };
        Ok(FolderWriter::starting_from(
            commit.clone(),
            Committer::new(Staging::in_folder(self.folder()?)?),
        ))
    }

    fn change<T>(&mut self, change: impl FnOnce(FolderWriter) -> Result<T>) -> Result<T> {
        let outcome = change(self.writer()?)?;
        let stale = |cause| {
            Error::invalid_input(format!(
                "the change is committed, but the table does not open again: {cause}"
            ))
        };
        self.refresh().map(|()| outcome).map_err(stale)
    }

    /// Puts each of `rows` in the place of the rows that have its key, or else at the end. Each key then
    /// has one row. It rewrites the parts that hold those keys, and starts again if another writer does so first.
    ///
    /// To upsert more rows than fit in memory, use [`FolderWriter::rows`].
    ///
    /// # Errors
    /// Fails if the table has no key, or cannot take rows of this schema.
    pub fn upsert(&mut self, rows: &Rows) -> Result<()> {
        let options = WriteOptions::new().page_size(self.page_size());
        self.change(|folder| {
            let mut writer = folder.rows(WriteMode::Upsert, &options, rows.desc())?;
            writer.push_rows(rows).and_then(|()| writer.finish()).map(drop)
        })
    }

    /// Removes every row that has one of these keys, and returns their number.
    ///
    /// # Errors
    /// Fails as [`FolderWriter::delete`] does.
    pub fn delete(&mut self, keys: impl IntoIterator<Item: KeyValues>) -> Result<u64> {
        self.change(|folder| folder.delete(keys))
    }

    /// Merges small parts, so that opening, finding and committing cost less. The rows stay the same.
    ///
    /// # Errors
    /// Fails as [`FolderWriter::compact`] does.
    pub fn compact(&mut self) -> Result<()> {
        self.change(FolderWriter::compact)
    }

    /// Removes a column. Its values never come back, even if a later column has the same name.
    ///
    /// # Errors
    /// Fails as [`FolderWriter::alter`] does.
    pub fn drop_column(&mut self, name: &str) -> Result<()> {
        self.change(|folder| folder.alter(&[name], &[]))
    }

    /// Gives a column another name. No row is rewritten.
    ///
    /// # Errors
    /// Fails as [`FolderWriter::alter`] does.
    pub fn rename_column(&mut self, old: &str, new: &str) -> Result<()> {
        self.change(|folder| folder.alter(&[], &[(old, new)]))
    }

    /// Deletes the versions that were replaced longer ago than `older_than`, the parts that only they
    /// need, and what failed writers left behind. `None` means [seven days](crate::limits::RETENTION).
    ///
    /// The newest version always stays, and running writers are safe. A reader of a deleted version gets
    /// an error that says so when it needs a part that it does not have open. This table is not refreshed.
    ///
    /// # Errors
    /// Fails if the table is no folder, if a commit cannot be read, or if a file cannot be deleted.
    pub fn vacuum(&self, older_than: impl Into<Option<Duration>>) -> Result<Vacuumed> {
        vacuum(self.folder()?, older_than.into().unwrap_or(crate::limits::RETENTION))
    }

    /// Moves finished `.tv` files into a folder's table, in this order and in one commit.
    ///
    /// # Errors
    /// Fails as [`FolderWriter::add_files`] does.
    pub fn add_files(folder: impl AsRef<Path>, files: &[impl AsRef<Path>]) -> Result<()> {
        FolderWriter::open(folder)?.add_files(WriteMode::Append, files)
    }

    /// As [`add_files`](Self::add_files), but the files replace the rows that the table has when this is called.
    ///
    /// If the files were made from the table's own rows, give them to the [`writer`](Self::writer) of the
    /// table that you read. That keeps the rows which others appended while you were reading.
    ///
    /// # Errors
    /// Fails as [`FolderWriter::add_files`] does.
    pub fn replace_files(folder: impl AsRef<Path>, files: &[impl AsRef<Path>]) -> Result<()> {
        FolderWriter::open(folder)?.add_files(WriteMode::Overwrite, files)
    }
}
