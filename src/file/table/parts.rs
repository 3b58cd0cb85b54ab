//! A table: its parts, and the descriptor that all of them are read under.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::files::{Files, Recent, are_same_key, have_same_types, key_fields_of, odd_key};
use super::part::{Part, Reading, renamed};
use crate::error::{Error, ErrorKind, Result};
use crate::evolution::Terms;
use crate::file::format::Outline;
use crate::file::format::commit::Ids;
use crate::file::format::index::FileKey;
use crate::file::storage::{Fetch, Memory, Positioned};
use crate::{Layout, Schema, TupleDesc};

/// A table that is held in memory or memory-mapped. Its rows are views of the file's own bytes.
///
/// Its methods are documented on [`Table`], and the [module documentation](crate::file) has an
/// example.
pub type TupleFile = Table<Memory>;

/// A table that is read a page at a time, through a [cache](super::ReadOptions::cache_bytes) of
/// bounded size. Its rows are copies. Its methods are documented on [`Table`].
///
/// Unlike a memory-mapped table, it is safe even if a file is truncated or rewritten while it is
/// open: a read then returns either the original row or an error.
///
/// ```
/// use tupleview::TupleDesc;
/// use tupleview::file::{FileReader, WriteOptions};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("numbers.tv");
/// let mut writer = WriteOptions::new().key(["n"]).create(&path, &TupleDesc::new(&"n:i32".parse()?)?)?;
/// writer.push_bytes(&7_i32.to_le_bytes())?;
/// writer.finish()?;
///
/// let reader = FileReader::open(&path)?;
/// assert_eq!(reader.get(0)?.view().try_get::<i32>("n")?, 7);
/// assert_eq!(reader.find((7,))?.count(), 1);
/// # Ok::<(), tupleview::Error>(())
/// ```
pub type FileReader = Table<Positioned>;

/// A [`FileReader`] opened on a folder, which can also change the table. `docs/folders.md`
/// describes folders in full.
///
/// Each change is one commit on top of the folder's newest version, after which this `Dataset` is
/// refreshed to show the result. Other readers keep the version that they opened.
///
/// ```
/// use tupleview::file::{Dataset, FileReader, WriteOptions};
/// use tupleview::{Rows, TupleBuilder, TupleDesc};
///
/// # let home = tempfile::tempdir().unwrap();
/// let desc = TupleDesc::new(&"id:i64, score:f64".parse()?)?;
/// let mut builder = TupleBuilder::new(&desc);
/// let mut writer = WriteOptions::new().key(["id"]).append(&home, &desc)?;
/// for id in 0..4 {
///     writer.push_bytes(builder.set("id", id)?.set("score", 0.0)?.finish()?)?;
/// }
/// writer.finish()?;
/// let before = FileReader::open(&home)?;
///
/// let (mut table, mut changed) = (Dataset::open(&home)?, Rows::new(&desc));
/// changed.push_bytes(builder.set("id", 2)?.set("score", 9.5)?.finish()?)?;
/// table.upsert(&changed)?;
/// table.delete([(0,)])?;
/// table.rename_column("score", "rating")?;
///
/// assert_eq!(format!("{:?}", table.get(1)?), r#"{"id": 2, "rating": 9.5}"#);
/// assert_eq!((table.row_count()?, before.row_count()?), (3, 4));
/// # Ok::<(), tupleview::Error>(())
/// ```
pub type Dataset = FileReader;

/// An open `.tv` file, folder of such files, or bare page file. `S` is the
/// [`Storage`](super::Storage), which decides how the bytes are read.
///
/// Open a table as a [`TupleFile`] or as a [`FileReader`]. It is `Send` and `Sync`, and cloning it
/// is O(1). Clones and projections share the open files and what has been learned about their
/// pages. An error names the file, and the row, page and slot within that file, as far as they are
/// known.
///
/// # Folders
///
/// The table in a folder consists of the files, called parts, that one commit lists. That is the
/// newest commit, unless you ask for [an earlier version](super::ReadOptions::version). The table
/// stays at that version until it is [refreshed](Self::refresh).
///
/// Opening a folder as a `FileReader`, or mapping it, reads only the commit, so a missing or
/// damaged part causes an error only when its rows are needed.
/// [`ReadOptions::open`](super::ReadOptions::open) loads every part at once.
///
/// A part that was written under an earlier schema is read through an [`Evolution`](crate::Evolution).
/// A view of such a row still refers to the bytes as its file stores them, whereas an
/// [`OwnedTuple`](crate::OwnedTuple) is re-encoded with the table's descriptor.
///
/// # Bare files
///
/// A bare file has no page directory, so the first call that needs row numbers reads all its pages.
/// The rows after a damaged page have no known number, but [`scan`](Self::scan) and
/// [`record`](Self::record) can still read them.
pub struct Table<S> {
    pub(super) slots: Arc<[Slot<S>]>,
    desc: TupleDesc,
    terms: Terms,
    /// Cached readings, keyed by the id of a part's descriptor and the column ids of its fields.
    readings: Arc<Recent<(u64, Option<Ids>), Reading>>,
    pub(in crate::file) shared: Arc<Shared<S>>,
}

/// Holds a part, which is opened when it is first read.
pub(super) struct Slot<S> {
    pub first_row: u64,
    part: OnceLock<Part<S>>,
}

/// Opens the newest version of the same file or folder.
pub(super) type Reopen<S> = Arc<dyn Fn() -> Result<Table<S>> + Send + Sync>;

/// Where a table came from.
pub(super) struct Origin<S> {
    pub path: Option<PathBuf>,
    /// The canonical path of the folder, if the table is one.
    pub folder: Option<PathBuf>,
    pub reopen: Option<Reopen<S>>,
}

/// The state that does not depend on the descriptor, and so is shared by clones and projections.
pub(in crate::file) struct Shared<S> {
    pub(super) origin: Origin<S>,
    pub files: Files<S>,
    /// The table's own descriptor, with every column visible.
    pub(super) whole: TupleDesc,
    pub(super) key: Option<FileKey>,
    /// The error to report if some part has no index on `key`.
    pub odd_key: Option<Error>,
    /// Whether the rows of all the files together are in the order of the key.
    pub(super) is_in_order: OnceLock<bool>,
}

impl<S: Fetch> Shared<S> {
    fn new(files: Files<S>, origin: Origin<S>) -> Result<Self> {
        let (whole, key, odd) = match &files {
            Files::Open(all) => {
                let newest = &all[all.len() - 1];
                let is_odd = |it: &Arc<_>| !are_same_key(key_fields_of(it), key_fields_of(newest));
                let key = newest.index.as_ref().map(|index| index.key.clone());
                (newest.stored.clone(), key, all.iter().position(is_odd))
            }
            Files::Listed(listed) => {
                let (columns, parts) = (&listed.commit.columns, &listed.commit.parts);
                let names = columns.key_fields().into_iter().map(|field| field.name());
                let key =
                    (names.len() > 0).then(|| FileKey::new(&columns.desc, names)).transpose()?;
                let odd = key.as_ref().and_then(|_| parts.iter().position(|it| !it.is_indexed()));
                (columns.desc.clone(), key, odd)
            }
        };
        let odd_key = odd.map(|at| odd_key().in_file_if_any(files.path(at).as_deref()));
        Ok(Self { origin, files, whole, key, odd_key, is_in_order: OnceLock::new() })
    }
}

impl<S: Fetch> Table<S> {
    /// Without `desc`, the table is read under its own descriptor.
    pub(super) fn new(
        files: Files<S>,
        origin: Origin<S>,
        desc: Option<&TupleDesc>,
    ) -> Result<Self> {
        let shared = Arc::new(Shared::new(files, origin)?);
        let desc = desc.unwrap_or(&shared.whole).clone();
        shared.check_same_tuples(&desc)?;
        Self::reading(shared, desc, Terms::Folder)
    }

    fn reading(shared: Arc<Shared<S>>, desc: TupleDesc, terms: Terms) -> Result<Self> {
        let mut first_row = 0;
        let slots = (0..shared.files.len()).map(|index| {
            first_row += index.checked_sub(1).map_or(0, |before| shared.files.rows(before));
            Slot { first_row, part: OnceLock::new() }
        });
        let table =
            Self { slots: slots.collect(), desc, terms, readings: Recent::new().into(), shared };
        // A commit guarantees that its parts suit the table, so they can be opened lazily. Without
        // a commit, check every file now, so that a mismatch is reported at once.
        let count = table.slots.len();
        let unproven = match table.shared.files {
            Files::Open(_) => 0..count,
            Files::Listed(_) if terms == Terms::Derived => count.saturating_sub(1)..count,
            Files::Listed(_) => 0..0,
        };
        unproven.into_iter().try_for_each(|index| table.part(index).map(drop)).map(|()| table)
    }

    /// Returns the same rows, read with any descriptor that they can be matched to under `terms`.
    pub(crate) fn matched_to(&self, desc: &TupleDesc, terms: Terms) -> Result<Self> {
        Self::reading(Arc::clone(&self.shared), desc.clone(), terms)
    }

    /// Returns the table's part if there is exactly one and it is open. A single file is always
    /// open.
    #[inline(always)]
    pub(super) fn only_part(&self) -> Option<&Part<S>> {
        if let [only] = &*self.slots { only.part.get() } else { None }
    }

    /// Returns a part, opening it if necessary. It then stays open for as long as the table does.
    #[inline]
    pub(super) fn part(&self, index: usize) -> Result<&Part<S>> {
        let slot = &self.slots[index].part;
        if let Some(part) = slot.get() {
            return Ok(part);
        }
        let part = self.read_as_part(index, self.shared.files.keep(index)?)?;
        Ok(slot.get_or_init(|| part))
    }

    /// Returns a part for brief use. If the part has to be opened, the table does not keep it open.
    pub(super) fn visit(&self, index: usize) -> Result<Part<S>> {
        let kept = self.slots[index].part.get().cloned();
        kept.map_or_else(|| self.read_as_part(index, self.shared.files.visit(index)?), Ok)
    }

    #[inline(never)]
    pub(in crate::file) fn read_as_part(
        &self,
        index: usize,
        file: Arc<Outline<S>>,
    ) -> Result<Part<S>> {
        let (commit, key) = (self.shared.files.commit(), self.searchable_key().ok());
        let listed = commit.map(|commit| (&commit.parts[index].ids, &*commit.columns));
        let read = || {
            let stored =
                listed.map(|(ids, columns)| renamed(&file.stored, ids, columns)).transpose()?;
            let (stored, columns) =
                (stored.as_ref().unwrap_or(&file.stored), listed.map(|it| it.1));
            Reading::new(stored, (&self.desc, self.terms), key.map(|key| &key.shown), columns)
        };
        let has_key =
            key.is_none_or(|key| have_same_types(key_fields_of(&file), key.desc.schema()));
        let known_by = (file.stored.id(), listed.map(|(ids, _)| ids.clone()));
        let reading =
            if has_key { self.readings.get_or_make(known_by, read) } else { Err(odd_key()) };
        let reading = reading.map_err(|error| file.blame(None, error))?;
        Ok(Part { file, first_row: self.slots[index].first_row, reading })
    }

    /// Returns the part that holds a row. If the table has only one part and it is open, the row
    /// number is not checked.
    #[inline(always)]
    pub(super) fn part_at(&self, row: u64) -> Result<&Part<S>> {
        match self.only_part() {
            Some(only) => Ok(only),
            None => self.part(self.part_of(row)?),
        }
    }

    /// The position of the part that holds a row.
    pub(super) fn part_of(&self, row: u64) -> Result<usize> {
        match (self.numbered_rows(), self.only_part()) {
            (count, _) if row < count => {
                Ok(self.slots.partition_point(|it| it.first_row <= row) - 1)
            }
            (_, Some(only)) => Err(only.file.no_row(row)),
            (count, _) => Err(self.blame(Error::out_of_range("row", row, count))),
        }
    }

    pub(super) fn numbered_rows(&self) -> u64 {
        let last = self.slots.last();
        last.map_or(0, |last| last.first_row + self.shared.files.rows(self.slots.len() - 1))
    }

    /// The key, if rows can be found by it.
    #[inline(always)]
    pub(super) fn searchable_key(&self) -> Result<&FileKey> {
        match (&self.shared.key, &self.shared.odd_key) {
            (Some(key), None) => Ok(key),
            _ => Err(self.why_unsearchable()),
        }
    }

    #[cold]
    fn why_unsearchable(&self) -> Error {
        let no_key = || ErrorKind::NoIndex("the table has no key; write it again with one".into());
        self.shared.odd_key.clone().unwrap_or_else(|| self.blame(no_key().into()))
    }

    /// Returns whether every row is known to be stored in the layout of the table's descriptor.
    #[cfg(feature = "arrow")]
    pub(crate) fn has_one_layout(&self) -> bool {
        // Parts in memory cost little to open, and the scan that follows needs them all.
        let is_current = |index| match S::IS_IN_MEMORY {
            true => self.part(index).ok(),
            false => self.slots[index].part.get(),
        };
        (0..self.slots.len())
            .all(|index| is_current(index).is_some_and(|it| !it.reading.shown.is_matched()))
    }

    /// Adds the table's path to an error.
    #[cold]
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.in_file_if_any(self.path())
    }

    /// Returns the descriptor that the rows are read with. Use it to get the schema and to make
    /// column handles.
    #[inline]
    pub fn desc(&self) -> &TupleDesc {
        &self.desc
    }

    /// Returns the schema of the rows. For a projection, it has only the selected fields.
    pub fn schema(&self) -> &Schema {
        self.desc.schema()
    }

    /// Returns the same table with only these fields visible, as
    /// [`Desc::project`](crate::Desc::project) does for a descriptor.
    ///
    /// # Errors
    /// Fails if a name is not a field of the table, or is repeated.
    pub fn project(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.with_desc(&self.desc.project(names).map_err(|error| self.blame(error))?)
    }

    /// Returns the same table, read with `desc`, which may be a projection. Column handles made
    /// from `desc` then take their fastest path on the table's rows.
    ///
    /// # Errors
    /// Fails if `desc` is neither equal to the table's descriptor nor a projection of it.
    pub fn with_desc(&self, desc: &TupleDesc) -> Result<Self> {
        self.shared.check_same_tuples(desc)?;
        self.matched_to(desc, Terms::Folder)
    }

    /// Returns the number of rows, in O(1). For a bare file, the pages must first be counted, once.
    ///
    /// # Errors
    /// Fails only if the table is a bare file with a damaged page.
    pub fn row_count(&self) -> Result<u64> {
        let cut = self.only_part().and_then(|part| part.file.numbered_rows().1);
        cut.map_or(Ok(self.numbered_rows()), |error| Err(self.blame(error.clone())))
    }

    /// Returns the fields of the key that [`find`](Self::find) searches by, or `None` if the table
    /// has no key.
    pub fn key(&self) -> Option<&Schema> {
        self.shared.key.as_ref().map(|key| key.desc.schema())
    }

    /// Returns the path of the file or folder, or `None` if the table was not opened from a single
    /// path.
    pub fn path(&self) -> Option<&Path> {
        self.shared.origin.path.as_deref()
    }
}

impl<S: Fetch> Shared<S> {
    /// Checks that `given` describes the tuples that the table stores. The error names the first
    /// difference.
    fn check_same_tuples(&self, given: &Layout) -> Result<()> {
        if self.whole.stores_like(given) {
            return Ok(());
        }
        let why = match self.whole.stored_schema().first_difference(given.stored_schema()) {
            Some([ours, theirs]) => {
                format!("the file has {ours} where the descriptor has {theirs}")
            }
            None => {
                "the file has the descriptor's fields, but another dialect, padding or null bits"
                    .into()
            }
        };
        let error = Error::from(ErrorKind::SchemaMismatch(why.into()));
        Err(self.origin.path.iter().fold(error, |error, path| error.in_file(path)))
    }
}

impl<S> Clone for Table<S> {
    fn clone(&self) -> Self {
        Self {
            slots: Arc::clone(&self.slots),
            desc: self.desc.clone(),
            terms: self.terms,
            readings: Arc::clone(&self.readings),
            shared: Arc::clone(&self.shared),
        }
    }
}

impl<S> fmt::Debug for Table<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("path", &self.shared.origin.path)
            .field("files", &self.slots.len())
            .field("desc", &self.desc)
            .finish_non_exhaustive()
    }
}
