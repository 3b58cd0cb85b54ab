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
use crate::error::{Error, Result};
use crate::file::format::commit::Commit;
use crate::file::storage::AtomicFile;
use crate::file::storage::disk::{TEMPORARY_PREFIX, attempt};
use crate::file::storage::folder::is_part;
use crate::file::storage::staging::Staging;
use crate::file::table::versions::{self, Contents};
use crate::file::write::writer::{FileWriter, WriteOptions};
use crate::key::KeyValues;
use crate::{Field, Schema, TupleDesc};

/// Changes the table in a folder. A writer makes one commit, which happens whole or not at all, and any
/// number of processes may do that at once.
///
/// [`Dataset`](crate::file::Dataset) and [`WriteOptions::append`] are its short forms. Use it itself to
/// stream an upsert, to overwrite a table, to write rows whose types were inferred, or to show progress.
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
/// After an error the table is as it was, unless the message says that the change is or may be committed.
/// A change that cannot go on top of another writer's gives [`Conflict`](crate::ErrorKind::Conflict).
#[derive(Clone)]
#[must_use]
pub struct FolderWriter {
    committer: Arc<Committer>,
    seen: Arc<Commit>,
    claims: Claims,
    report: Option<Arc<Report>>,
}

impl FolderWriter {
    /// Starts from the folder's newest version. It creates the folder if need be, and writes nothing else.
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
            claims: Claims::default(),
            report: None,
        }
    }

    /// The version that this writer started from. It is 0 if the folder had no commits.
    pub fn version(&self) -> u64 {
        self.seen.number
    }

    /// Starts from an earlier version, as a job does that began in another process. An overwrite then
    /// replaces the rows of that version and no others, and names mean the columns that had them then.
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

    /// Says that a program inferred the types of the new rows, except those of the `declared` columns.
    ///
    /// Inferred types change the table only as far as the values need. A later NULL can make an inferred
    /// column nullable, whereas a column that was declared as required refuses it.
    pub fn inferred(mut self, declared: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.claims.declared = Some(declared.into_iter().map(Into::into).collect());
        self
    }

    /// While parts are rewritten, tells `report` how many rows are done and how many are needed.
    /// The second number grows if the work does, as after a lost race.
    pub fn progress(self, report: impl Fn(u64, u64) + Send + Sync + 'static) -> Self {
        Self { report: Some(Arc::new(report)), ..self }
    }

    /// The start of the path of each temporary file of this writer, so that a handler of signals can remove them.
    pub fn temporary_prefix(&self) -> PathBuf {
        self.folder().join(&self.committer.staging.prefix)
    }

    /// The schema of the version that this writer started from, unless the folder held no table.
    pub fn schema(&self) -> Option<&Schema> {
        (!self.seen.info().is_void()).then(|| self.seen.columns.desc.schema())
    }

    /// That schema without the places that have held only NULL, and will take the type of their first
    /// values. A reader of text needs no inference for the others.
    pub fn settled_schema(&self) -> Schema {
        settled(&self.seen.columns)
    }

    /// The fields of `schema` that are the table's key. There are none unless it has all the key's columns.
    pub fn key_for(&self, schema: &Schema) -> Vec<String> {
        let table = &self.seen.columns;
        let names = self.claims.names(schema, table, table);
        let own_name = |column: &Field| {
            let at = names.iter().position(|name| name.as_deref() == Some(column.name()))?;
            Some(schema.fields()[at].name().into())
        };
        table.key_fields().into_iter().map(own_name).collect::<Option<_>>().unwrap_or_default()
    }

    /// The schema under which to append or upsert rows whose own schema is `theirs`.
    ///
    /// It has the table's columns in the table's order, and then the new ones. A column has a type that
    /// holds both the table's values and theirs. If there is none, it has the table's type, so that
    /// each value is converted exactly or refused as it is written.
    ///
    /// # Errors
    /// Fails if the rows lack a column of the key or one that was declared as required, or if a name
    /// differs from a column's only in case.
    pub fn schema_for(&self, theirs: &Schema) -> Result<Schema> {
        let table = &self.seen.columns;
        if self.schema().is_none() {
            return Ok(theirs.clone());
        }
        let planned = self.claims.offers(theirs, &self.claims.names(theirs, table, table));
        let planned = planned.and_then(|(_, offers)| merge(table, &offers, Occasion::NewRows));
        let planned = planned.map_err(|error| error.in_file(self.folder()))?.columns;
        // A column that the rows do not store takes its default, where a stored one would be NULL.
        let is_stored = |field: &Field| theirs.field(field.name()).is_some();
        let fields =
            planned.iter().filter(|(field, column)| column.default.is_none() || is_stored(field));
        Schema::new(fields.map(|(field, _)| field.clone()))
    }

    /// Starts new rows, which [`finish`](FileWriter::finish) commits. Without a [key](WriteOptions::key)
    /// they take the table's; an overwrite does that if its rows have those columns.
    ///
    /// # Errors
    /// Fails as [`schema_for`](Self::schema_for), [`file`](Self::file) and [`WriteOptions::stream`] do.
    /// It is `finish` that refuses a value or a key that the table cannot take.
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

    /// Starts a file that is to be given the bytes of a whole `.tv` file. Its
    /// [`commit`](AtomicFile::commit) commits those rows to the table.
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

    /// Moves finished `.tv` files into the table, in this order, as for a job of many writers. They must
    /// lie outside the table: under `_staging/` in its folder, say. They get the table's permissions.
    ///
    /// # Errors
    /// Fails if there are none, if one does not open or is given twice, or if the table cannot take their
    /// rows. The files are then where they were.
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
        self.in_workshop(|shop| {
            let mut load =
                Load { shop, mode, files, claims: &self.claims, seen: &self.seen, admitted: None };
            self.committer.commit(sources, &mut |base| load.apply(base))
        })
    }

    /// Removes every row that has one of these keys, and returns their number. If there is none, it
    /// commits nothing. Each key is given as for [`find`](crate::file::Table::find).
    ///
    /// # Errors
    /// Fails if the table has no key, or unless each key has a value that suits each of its columns.
    pub fn delete(self, keys: impl IntoIterator<Item: KeyValues>) -> Result<u64> {
        self.in_workshop(|shop| {
            let mut deletion = Deletion::new(shop, &self.committer.newest()?.0, keys.into_iter())?;
            self.committer
                .commit(&[], &mut |base| deletion.apply(base))
                .map(|()| deletion.removed())
        })
    }

    /// Merges small parts that are neighbours, and rewrites parts that still store a dropped column.
    /// The rows and their order stay the same. If there is nothing to do, it commits nothing.
    ///
    /// # Errors
    /// Fails if one of those parts cannot be read.
    pub fn compact(self) -> Result<()> {
        self.in_workshop(|shop| {
            let mut compaction = Compaction { shop, merges: Vec::new() };
            self.committer.commit(&[], &mut |base| compaction.apply(base))
        })
    }

    /// Drops some columns and renames others, each from the first name to the second, all at once.
    ///
    /// No part is rewritten. A dropped column's values never come back, even under the same name, but they
    /// stay on the disk until [`compact`](Self::compact) and [`vacuum`](crate::file::Dataset::vacuum) have run.
    ///
    /// # Errors
    /// Fails if a name is no column of the table, if a column of the key or the last column would be
    /// dropped, or if two columns would have the same name.
    pub fn alter(self, drops: &[&str], renames: &[(&str, &str)]) -> Result<()> {
        self.in_workshop(|_| {
            self.committer.commit(&[], &mut |base| alter(base.commit(), drops, renames))
        })
    }

    /// An error about the new rows names the folder, as their temporary file means nothing to the user.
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
