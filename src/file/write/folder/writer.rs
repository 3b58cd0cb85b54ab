//! The ways to change a folder's table, with the options that they share.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::{fmt, fs};

use super::admit::Claims;
use super::alter::alter;
use super::compact::Compaction;
use super::delete::Deletion;
use super::load::{Load, WriteMode, no_key};
use super::merge::{Occasion, merge, settled};
use super::race::Committer;
use super::workshop::{Report, Staged, Workshop, open_alone};
use crate::error::{Error, ErrorKind, Result};
use crate::file::format::commit::Commit;
use crate::file::storage::AtomicFile;
use crate::file::storage::disk::{TEMPORARY_PREFIX, attempt};
use crate::file::storage::folder::is_part;
use crate::file::storage::staging::Staging;
use crate::file::table::versions::{self, Contents};
use crate::file::write::writer::{FileWriter, WriteOptions};
use crate::key::KeyValues;
use crate::{Field, Schema, TupleDesc};

/// Makes one change to the table in a folder. The change is a single commit, which takes effect
/// completely or not at all. Any number of processes may commit at the same time.
///
/// [`Dataset`](crate::file::Dataset) and [`WriteOptions::append`] are shortcuts for the common
/// changes. Use a `FolderWriter` directly to stream an upsert, to overwrite a table, to write rows
/// whose types were inferred, or to report progress.
///
/// ```
/// use tupleview::file::{Dataset, FolderWriter, WriteMode, WriteOptions};
/// use tupleview::{TupleBuilder, TupleDesc};
///
/// # let home = tempfile::tempdir().unwrap();
/// let desc = TupleDesc::new(&"id:i64, stock:i32".parse()?)?;
/// let (mut builder, options) = (TupleBuilder::new(&desc), WriteOptions::new().key(["id"]));
/// for ids in [0..3, 2..5] {
///     let mut rows = FolderWriter::open(&home)?.rows(WriteMode::Upsert, &options, &desc)?;
///     for id in ids {
///         rows.push_bytes(builder.set("id", id)?.set("stock", 10)?.finish()?)?;
///     }
///     rows.finish()?;
/// }
/// assert_eq!(Dataset::open(&home)?.row_count()?, 5);
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// # Errors
/// After an error the table is unchanged, unless the message says that the change is, or may be,
/// committed. If another writer commits first and this change cannot be applied on top of that
/// commit, the error is [`Conflict`](crate::ErrorKind::Conflict).
#[derive(Clone)]
#[must_use]
pub struct FolderWriter {
    committer: Arc<Committer>,
    pub(super) seen: Arc<Commit>,
    /// A part of `seen` that the caller has not read, and that an overwrite therefore must not remove.
    pub(super) unread: Option<PathBuf>,
    claims: Claims,
    report: Option<Arc<Report>>,
}

impl FolderWriter {
    /// Returns a writer that starts from the folder's newest version. It creates the folder if
    /// necessary, but writes nothing else.
    ///
    /// # Errors
    /// Fails if the folder cannot be created, or if it holds a table that does not open.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let committer = Committer::new(Staging::in_folder(folder.as_ref())?);
        Ok(Self::starting_from(committer.newest()?.0, committer))
    }

    pub(super) fn starting_from(seen: Commit, committer: Committer) -> Self {
        Self {
            committer: committer.into(),
            seen: seen.into(),
            unread: None,
            claims: Claims::default(),
            report: None,
        }
    }

    /// Returns the number of the version that this writer started from, or 0 if the folder had no
    /// commits.
    pub fn version(&self) -> u64 {
        self.seen.number
    }

    /// Makes the writer start from an earlier version, for example to finish a job that began in
    /// another process. An overwrite then replaces only the rows of that version, and the field
    /// names of new rows refer to the columns that had those names in that version.
    ///
    /// # Errors
    /// Fails if the folder has no such version.
    pub fn since(self, version: u64) -> Result<Self> {
        if version == self.seen.number {
            return Ok(self);
        }
        match versions::numbered(self.folder(), version, true)? {
            Contents::Committed(seen) => Ok(Self { seen: seen.into(), ..self }),
            Contents::Loose(_) => Ok(self),
        }
    }

    /// Marks the column types of the new rows as inferred from the data by a program, except for
    /// the columns named in `declared`, whose types a user chose.
    ///
    /// An inferred type changes the table's schema only as far as the values require. If a NULL
    /// arrives later, an inferred column becomes nullable, whereas a column that was declared as
    /// required refuses the row.
    pub fn inferred(mut self, declared: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.claims.declared = Some(declared.into_iter().map(Into::into).collect());
        self
    }

    /// Calls `report(done, total)` while parts are being rewritten, with the number of rows
    /// processed so far and the number to process in all. `total` grows if more work turns up, for
    /// example when another writer commits first.
    pub fn progress(self, report: impl Fn(u64, u64) + Send + Sync + 'static) -> Self {
        Self { report: Some(Arc::new(report)), ..self }
    }

    /// Returns the prefix that the paths of all this writer's temporary files share, so that a
    /// signal handler can find and remove them.
    pub fn temporary_prefix(&self) -> PathBuf {
        self.folder().join(&self.committer.staging.prefix)
    }

    /// Returns the schema of the version that this writer started from, or `None` if the folder
    /// held no table.
    pub fn schema(&self) -> Option<&Schema> {
        (!self.seen.info().is_void()).then(|| self.seen.columns.desc.schema())
    }

    /// Returns the part of the table's [schema](Self::schema) whose types are settled.
    ///
    /// It leaves out inferred columns, and fields nested in them, that have held only NULL so far,
    /// because they will take the type of their first values. A program that parses text need not
    /// infer types for the fields that remain.
    pub fn settled_schema(&self) -> Schema {
        settled(&self.seen.columns)
    }

    /// Returns the names of the fields of `schema` that make up the table's key. The result is
    /// empty if the table has no key, or if `schema` lacks any of the key's columns.
    pub fn key_for(&self, schema: &Schema) -> Vec<String> {
        let table = &self.seen.columns;
        let names = self.claims.names(schema, table, table);
        let own_name = |column: &Field| {
            let at = names.iter().position(|name| name.as_deref() == Some(column.name()))?;
            Some(schema.fields()[at].name().into())
        };
        table.key_fields().into_iter().map(own_name).collect::<Option<_>>().unwrap_or_default()
    }

    /// Returns the schema to write with when appending or upserting rows whose own schema is
    /// `theirs`.
    ///
    /// The result has the table's columns in the table's order, followed by any new columns. Each
    /// column gets a type that can hold both the table's values and the new ones. If there is no
    /// such type, the column keeps the table's type, so that each new value is either converted
    /// exactly or refused when it is written.
    ///
    /// # Errors
    /// Fails if `theirs` lacks a key column or a column that was declared as required, or if one of
    /// its names differs from a column's name only in case.
    pub fn schema_for(&self, theirs: &Schema) -> Result<Schema> {
        let table = &self.seen.columns;
        if self.schema().is_none() {
            return Ok(theirs.clone());
        }
        let planned = self.claims.offers(theirs, &self.claims.names(theirs, table, table));
        let planned = planned.and_then(|(_, offers)| merge(table, &offers, Occasion::NewRows));
        let planned = planned.map_err(|error| error.in_file(self.folder()))?.columns;
        // Leave out a column that has a default and that the rows lack. It then reads as its
        // default, whereas storing it would make it NULL.
        let is_stored = |field: &Field| theirs.field(field.name()).is_some();
        let fields =
            planned.iter().filter(|(field, column)| column.default.is_none() || is_stored(field));
        Schema::new(fields.map(|(field, _)| field.clone()))
    }

    /// Returns a writer for new rows, which are committed to the table when you call
    /// [`finish`](FileWriter::finish).
    ///
    /// If `options` has no [key](WriteOptions::key), the rows get the table's key. An overwrite
    /// keeps the table's key only if its rows have all the key's columns.
    ///
    /// # Errors
    /// Fails if the folder cannot be written to, if the page size or the key in `options` is not
    /// valid, or if `mode` is an upsert and there is no key. An append or an upsert also fails if
    /// [`schema_for`](Self::schema_for) refuses the schema of `desc`, for example because it lacks
    /// a required column.
    ///
    /// A value or a key that the table cannot accept is refused later, by `finish`.
    pub fn rows(
        self,
        mode: WriteMode,
        options: &WriteOptions,
        desc: &TupleDesc,
    ) -> Result<FileWriter> {
        let (folder, mut this, desc) = (self.folder().to_owned(), self, desc.unprojected()?);
        this.claims.desc = Some(desc.clone());
        if mode != WriteMode::Overwrite {
            this.schema_for(desc.schema())?;
        }
        let key =
            if options.key.is_empty() { this.key_for(desc.schema()) } else { options.key.clone() };
        let options = options.clone().key(key);
        if mode == WriteMode::Upsert && options.key.is_empty() {
            return Err(no_key("an upsert").in_file(&folder));
        }
        options.stream_to(this.file_from(mode, options.sources.clone())?, &folder, &desc)
    }

    /// Returns an output to which you write the bytes of a complete `.tv` file. Calling
    /// [`commit`](AtomicFile::commit) on it commits that file's rows to the table.
    ///
    /// # Errors
    /// Fails if the folder cannot be written to.
    pub fn file(self, mode: WriteMode) -> Result<AtomicFile> {
        self.file_from(mode, Vec::new())
    }

    fn file_from(self, mode: WriteMode, sources: Vec<PathBuf>) -> Result<AtomicFile> {
        let (temporary, folder) = (self.committer.staging.temporary()?, self.folder().to_owned());
        let commit = move |path| self.load(mode, vec![Staged::new(path)], &sources);
        Ok(AtomicFile::joining(temporary, &folder, Some(Box::new(commit))))
    }

    /// Moves finished `.tv` files into the table, in the order given. This lets a job with many
    /// writers commit all their output at once.
    ///
    /// The files must not already be in the table. Write them elsewhere, for example under
    /// `_staging/` in the table's folder. They are given the table's permissions.
    ///
    /// # Errors
    /// Fails if `files` is empty, if a file does not open, is given twice or is already a part of
    /// the table, or if the table cannot accept the rows. The files then stay where they were.
    pub fn add_files(self, mode: WriteMode, files: &[impl AsRef<Path>]) -> Result<()> {
        let mut real_paths = HashSet::new();
        for file in files.iter().map(AsRef::as_ref) {
            let real = attempt("open the file", file, || fs::canonicalize(file))?;
            let refuse = |why| Err(Error::invalid_input(why).in_file(file));
            if real.parent() == Some(self.folder()) && real.file_name().is_some_and(is_part) {
                return refuse("it is a part of the table already");
            }
            if !real_paths.insert(real) {
                return refuse("it is given twice");
            }
            if open_alone(file.into())?.folder_version().is_some() {
                return refuse("it is a folder, and no .tv file");
            }
        }
        if files.is_empty() {
            return Err(Error::invalid_input("there is no file to move in").in_file(self.folder()));
        }
        // A new table is as private as the files that it is made of.
        let sources = Vec::from_iter(real_paths.into_iter().filter(|_| self.schema().is_none()));
        let rights = self.committer.rights(&self.seen, &sources)?;
        let staged = files
            .iter()
            .map(|file| self.committer.staging.link(file.as_ref(), &rights).map(Staged::new));
        let staged = staged.collect::<Result<_>>()?;
        self.load(mode, staged, &sources)?;
        let action = "remove the file (its rows are committed)";
        files.iter().try_for_each(|file| attempt(action, file.as_ref(), || fs::remove_file(file)))
    }

    fn load(&self, mode: WriteMode, files: Vec<Rc<Staged>>, sources: &[PathBuf]) -> Result<()> {
        if let (WriteMode::Overwrite, Some(file)) = (mode, &self.unread) {
            let why = "this file was added or replaced after the table was opened, and the overwrite \
                       would remove its rows; refresh the table";
            return Err(Error::from(ErrorKind::Conflict(why.into())).in_file(file));
        }
        self.in_workshop(|shop| {
            let mut load =
                Load { shop, mode, files, claims: &self.claims, seen: &self.seen, admitted: None };
            self.committer.commit(sources, &mut |base| load.apply(base))
        })
    }

    /// Removes every row that has one of these keys, and returns the number of rows removed. If no
    /// row matches, nothing is committed. Each key has the form that
    /// [`find`](crate::file::Table::find) takes.
    ///
    /// # Errors
    /// Fails if the table has no key, or if one of `keys` does not have exactly one suitable value
    /// for each key column.
    pub fn delete(self, keys: impl IntoIterator<Item: KeyValues>) -> Result<u64> {
        self.in_workshop(|shop| {
            let mut deletion = Deletion::new(shop, &self.committer.newest()?.0, keys.into_iter())?;
            self.committer
                .commit(&[], &mut |base| deletion.apply(base))
                .map(|()| deletion.removed())
        })
    }

    /// Merges small neighbouring parts, and rewrites parts that still store a dropped column or
    /// lack the index of the table's key. The rows and their order stay the same. If there is
    /// nothing to do, nothing is committed.
    ///
    /// # Errors
    /// Fails if a part that must be merged or rewritten cannot be read.
    pub fn compact(self) -> Result<()> {
        self.in_workshop(|shop| {
            let mut compaction = Compaction { shop, merges: Vec::new() };
            self.committer.commit(&[], &mut |base| compaction.apply(base))
        })
    }

    /// Drops the columns in `drops` and applies the `(old, new)` name pairs in `renames`, all at
    /// once.
    ///
    /// No part is rewritten. A dropped column's values never come back, even under the same name, but they
    /// stay on the disk until [`compact`](Self::compact) and [`vacuum`](crate::file::Dataset::vacuum) have run.
    ///
    /// # Errors
    /// Fails if a name is not a column of the table, if one column is to be changed in two
    /// different ways, if a key column or every column would be dropped, or if a new name would
    /// equal another column's name, ignoring case.
    pub fn alter(self, drops: &[&str], renames: &[(&str, &str)]) -> Result<()> {
        self.in_workshop(|_| {
            self.committer.commit(&[], &mut |base| alter(base.commit(), drops, renames))
        })
    }

    /// Runs `work`. An error that names a temporary file, or no file, is made to name the folder,
    /// because a temporary file means nothing to the user.
    fn in_workshop<T>(&self, work: impl FnOnce(&Workshop<'_>) -> Result<T>) -> Result<T> {
        let is_temporary =
            |name: &std::ffi::OsStr| name.to_string_lossy().starts_with(TEMPORARY_PREFIX);
        work(&Workshop::new(&self.committer.staging, self.report.as_deref())).map_err(|error| {
            let names_a_file =
                error.path().and_then(Path::file_name).is_some_and(|it| !is_temporary(it));
            if names_a_file { error } else { error.in_file(self.folder()) }
        })
    }

    fn folder(&self) -> &Path {
        &self.committer.staging.folder
    }
}

impl fmt::Debug for FolderWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("FolderWriter");
        fields
            .field("folder", &self.folder())
            .field("version", &self.version())
            .finish_non_exhaustive()
    }
}
