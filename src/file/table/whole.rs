//! The methods that deal with a table's files and versions, including refreshing to the newest.

use std::collections::HashSet;
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::path::{Path, PathBuf};

use super::files::Files;
use super::parts::{Origin, Table};
use super::versions;
use crate::error::{Error, Result};
use crate::file::format::VersionInfo;
use crate::file::storage::folder::is_part;
use crate::file::storage::{Fetch, names_reached_by};

pub type RowRange = (Bound<u64>, Bound<u64>);

impl<S: Fetch> Table<S> {
    /// Returns the number of the folder's version that this table reads. It is `Some(0)` for a
    /// folder that has no commits, and `None` if the table is not a folder.
    pub fn folder_version(&self) -> Option<u64> {
        self.shared
            .origin
            .folder
            .as_ref()
            .map(|_| self.shared.files.commit().map_or(0, |it| it.number))
    }

    /// Lists the versions that the folder has now, oldest first. The list is empty if the folder
    /// has no commits.
    ///
    /// # Errors
    /// Fails if the table is not a folder, or if a commit cannot be read.
    pub fn history(&self) -> Result<Vec<VersionInfo>> {
        versions::history(self.folder()?)
    }

    /// Returns the canonical path of the table's folder, or fails if the table is not a folder.
    pub(in crate::file) fn folder(&self) -> Result<&Path> {
        let why = "only a folder has versions, and this table is none; append its rows to a folder";
        self.shared.origin.folder.as_deref().ok_or_else(|| self.blame(Error::invalid_input(why)))
    }

    /// Switches this table to the folder's newest version or, for a single file, opens the file
    /// again. Clones of the table are not affected.
    ///
    /// A projection keeps the selected columns that still exist, under their current names. If the
    /// schema has changed, make your column handles again.
    ///
    /// # Errors
    /// Fails if the table was not opened from a path, or if the file or folder no longer opens. The
    /// table is then unchanged.
    pub fn refresh(&mut self) -> Result<()> {
        let no_path =
            || Error::invalid_input("only a table that was opened by a path can be refreshed");
        let newest = self.shared.origin.reopen.as_ref().ok_or_else(no_path)?()?;
        *self = if newest.desc().stores_like(self.desc()) && !self.desc().is_projection() {
            newest.with_desc(self.desc())?
        } else if self.desc().is_projection() {
            newest.project(self.names_in(&newest))?
        } else {
            newest
        };
        Ok(())
    }

    /// The names that the shown columns have in a later version.
    fn names_in<'a>(&'a self, later: &'a Self) -> impl Iterator<Item = &'a str> {
        let [then, now] = [self, later].map(|it| it.shared.files.commit().map(|it| &it.columns));
        let (by_id, mut taken) = (now.map(|columns| columns.fields_by_id()), HashSet::new());
        let names = self.schema().fields().iter().filter_map(move |field| {
            let same = then
                .zip(by_id.as_ref())
                .and_then(|(then, now)| now.get(&then.named(field.name())?.id));
            same.copied().or_else(|| later.schema().field(field.name())).map(|field| field.name())
        });
        names.filter(move |&name| taken.insert(name))
    }

    /// Returns the paths of the table's folder, if it has one, and of all its files. Pass them to
    /// [`AtomicFile::create_from`](crate::file::AtomicFile::create_from) to create a file that only
    /// the table's readers can read.
    pub fn paths(&self) -> Vec<PathBuf> {
        let files = (0..self.slots.len()).filter_map(|index| self.shared.files.path(index));
        self.shared.origin.folder.iter().cloned().chain(files).collect()
    }

    /// Checks that writing an output file at `path` would not change this table.
    ///
    /// # Errors
    /// Fails if a file at `path` would replace one of the table's files, or would be taken for a
    /// part of the table's folder.
    pub fn check_output(&self, path: impl AsRef<Path>) -> Result<()> {
        let own =
            Vec::from_iter(self.paths().iter().filter_map(|path| std::fs::canonicalize(path).ok()));
        let is_own = names_reached_by(path.as_ref()).any(|name| {
            let folder = name.parent().filter(|_| name.file_name().is_some_and(is_part));
            own.iter().any(|own| *own == name || Some(&**own) == folder)
        });
        let why = "the output is the source, or would become a part of the table that is read; put it elsewhere";
        if is_own { Err(Error::invalid_input(why).in_file(path.as_ref())) } else { Ok(()) }
    }

    /// Returns each of the table's files as a table of its own, in row order. Each is read with the
    /// schema that it stores. If this table is a projection, the files that have the table's
    /// current layout are projected in the same way.
    pub fn files(
        &self,
    ) -> impl ExactSizeIterator<Item = Result<Self>> + DoubleEndedIterator + Clone {
        (0..self.slots.len()).map(|index| self.file(index))
    }

    /// Returns the file that holds a row, opened as by [`files`](Self::files), and the row's number
    /// within that file.
    ///
    /// # Errors
    /// Fails if there is no such row, or if that file does not open.
    pub fn file_of(&self, row: u64) -> Result<(Self, u64)> {
        let index = self.part_of(row)?;
        Ok((self.file(index)?, row - self.slots[index].first_row))
    }

    pub(in crate::file) fn file(&self, index: usize) -> Result<Self> {
        let file = self.shared.files.visit(index)?;
        let desc = file.stored.stores_like(self.desc()).then_some(self.desc());
        let origin = Origin { path: file.path.clone(), folder: None, reopen: None };
        Self::new(Files::Open(vec![file]), origin, desc)
    }

    /// For each part, a table that shows only the columns which the part has values for, and the
    /// part's rows in that table. A migration can then give its own defaults to the others.
    pub(in crate::file) fn stretches(&self) -> impl Iterator<Item = Result<(Self, RowRange)>> {
        let (all, is_projection) = ((Unbounded, Unbounded), self.desc().is_projection());
        (0..if is_projection { 1 } else { self.slots.len() }).map(move |index| {
            let commit = match self.shared.files.commit() {
                _ if is_projection => return Ok((self.clone(), all)),
                None => return Ok((self.file(index)?, all)),
                Some(commit) => commit,
            };
            let (part, first_row) = (&commit.parts[index], self.slots[index].first_row);
            let stored: HashSet<_> = part.ids.iter().collect();
            let columns = commit
                .columns
                .iter()
                .filter(|(_, it)| stored.contains(&it.id) || it.default.is_some());
            let names = Vec::from_iter(columns.map(|(field, _)| field.name()));
            let table = if names.len() == self.schema().len() {
                self.clone()
            } else {
                self.project(names)?
            };
            Ok((table, (Included(first_row), Excluded(first_row + part.facts.rows.get()))))
        })
    }
}
