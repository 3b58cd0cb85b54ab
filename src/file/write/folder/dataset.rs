//! Shortcuts for changing a folder: methods on an open `Dataset` and on `WriteOptions`.

use std::collections::HashSet;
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
    /// Returns a writer whose rows are appended to the table in `folder`, in one commit, when you
    /// call [`finish`](FileWriter::finish). The folder and the table are created if they do not
    /// exist. If these options have no [key](Self::key), the rows get the table's key.
    ///
    /// The new rows may add columns, widen the types of columns, or leave out nullable columns. No
    /// column is ever removed from the table.
    ///
    /// # Errors
    /// Fails if the folder cannot be created or written to, if it holds a table that does not open,
    /// if `desc` does not suit the table's schema, or if the page size or the key is not valid.
    /// [`FolderWriter::rows`] has the details.
    pub fn append(&self, folder: impl AsRef<Path>, desc: &TupleDesc) -> Result<FileWriter> {
        FolderWriter::open(folder)?.rows(WriteMode::Append, self, desc)
    }
}

impl Dataset {
    /// Returns a writer that starts from the version that this table reads. An
    /// [overwrite](WriteMode::Overwrite) through that writer replaces only the rows of this
    /// version, and keeps any rows that others have appended since.
    ///
    /// # Errors
    /// Fails if the table is not a folder.
    pub fn writer(&self) -> Result<FolderWriter> {
        let (folder, files) = (self.folder()?, &self.shared.files);
        if let Some(commit) = files.commit() {
            let committer = Committer::new(Staging::in_folder(folder)?);
            return Ok(FolderWriter::starting_from(commit.clone(), committer));
        }
        // Version 0 takes in the files as they are now, which may not be as this table read them.
        let read =
            (0..files.len()).map(|index| Ok((files.path(index), files.visit(index)?.checksum)));
        let read = read.collect::<Result<HashSet<_>>>()?;
        let mut writer = FolderWriter::open(folder)?.since(0)?;
        let mut parts = writer
            .seen
            .parts
            .iter()
            .map(|it| (Some(folder.join(&it.name)), it.facts.checksum.get()));
        writer.unread = parts.find(|part| !read.contains(part)).and_then(|(path, _)| path);
        Ok(writer)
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

    /// Inserts or replaces rows by key. Each of `rows` replaces all the existing rows that have its
    /// key, or is added at the end if there are none. Afterwards, each of those keys has exactly
    /// one row.
    ///
    /// The parts that hold those keys are rewritten. If another writer rewrites one of them first,
    /// the upsert starts again.
    ///
    /// To upsert more rows than fit in memory, use [`FolderWriter::rows`].
    ///
    /// # Errors
    /// Fails if the table is not a folder, has no key, or cannot accept rows of this schema.
    pub fn upsert(&mut self, rows: &Rows) -> Result<()> {
        let options = WriteOptions::new().page_size(self.page_size());
        self.change(|folder| {
            let mut writer = folder.rows(WriteMode::Upsert, &options, rows.desc())?;
            writer.push_rows(rows).and_then(|()| writer.finish()).map(drop)
        })
    }

    /// Removes every row that has one of these keys, and returns the number of rows removed.
    ///
    /// # Errors
    /// Fails if the table is not a folder or has no key, or if one of `keys` lacks a suitable value
    /// for a key column. See [`FolderWriter::delete`].
    pub fn delete(&mut self, keys: impl IntoIterator<Item: KeyValues>) -> Result<u64> {
        self.change(|folder| folder.delete(keys))
    }

    /// Merges small parts, so that opening, finding and committing cost less. The rows stay the same.
    ///
    /// # Errors
    /// Fails if the table is not a folder, or if a part that must be rewritten cannot be read. See
    /// [`FolderWriter::compact`].
    pub fn compact(&mut self) -> Result<()> {
        self.change(FolderWriter::compact)
    }

    /// Removes a column. Its values never come back, even if a later column has the same name.
    ///
    /// # Errors
    /// Fails if the table is not a folder or has no such column, or if the column is in the key or
    /// is the only column. See [`FolderWriter::alter`].
    pub fn drop_column(&mut self, name: &str) -> Result<()> {
        self.change(|folder| folder.alter(&[name], &[]))
    }

    /// Renames a column. No row is rewritten.
    ///
    /// # Errors
    /// Fails if the table is not a folder, if it has no column named `old`, or if another column is
    /// named `new`, ignoring case. See [`FolderWriter::alter`].
    pub fn rename_column(&mut self, old: &str, new: &str) -> Result<()> {
        self.change(|folder| folder.alter(&[], &[(old, new)]))
    }

    /// Deletes the versions that were superseded more than `older_than` ago, the parts that no
    /// remaining version needs, and the files that failed writers left behind. Passing `None` means
    /// [seven days](crate::limits::RETENTION).
    ///
    /// The newest version is always kept, and it is safe to vacuum while writers are running. A
    /// reader of a deleted version fails when it needs a part that it does not already have open,
    /// with an error that says the version was removed. This method does not refresh `self`.
    ///
    /// # Errors
    /// Fails if the table is not a folder, if a commit cannot be read, or if a file cannot be
    /// deleted.
    pub fn vacuum(&self, older_than: impl Into<Option<Duration>>) -> Result<Vacuumed> {
        vacuum(self.folder()?, older_than.into().unwrap_or(crate::limits::RETENTION))
    }

    /// Appends finished `.tv` files to the table in `folder` by moving them into it, in the order
    /// given and in one commit.
    ///
    /// # Errors
    /// Fails if the folder cannot be opened, if `files` is empty, if a file does not open or is
    /// given twice, or if the table cannot accept the rows. See [`FolderWriter::add_files`].
    pub fn add_files(folder: impl AsRef<Path>, files: &[impl AsRef<Path>]) -> Result<()> {
        FolderWriter::open(folder)?.add_files(WriteMode::Append, files)
    }

    /// Moves finished `.tv` files into `folder` like [`add_files`](Self::add_files), but they
    /// replace the rows that the table has at the time of the call.
    ///
    /// If the files were made from the table's own rows, pass them instead to the
    /// [`writer`](Self::writer) of the table that you read. That keeps the rows which others
    /// appended while you were reading.
    ///
    /// # Errors
    /// Fails if the folder cannot be opened, if `files` is empty, if a file does not open or is
    /// given twice, if the files cannot form one table, or if another writer makes a conflicting
    /// change meanwhile. See [`FolderWriter::add_files`].
    pub fn replace_files(folder: impl AsRef<Path>, files: &[impl AsRef<Path>]) -> Result<()> {
        FolderWriter::open(folder)?.add_files(WriteMode::Overwrite, files)
    }
}
