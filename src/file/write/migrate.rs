//! Rewriting a table under another descriptor.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::rewrite::{REPORT_EVERY, rewrite};
use super::writer::{FileWriter, WriteOptions};
use crate::error::{Error, Result};
use crate::evolution::{Pinned, Terms};
use crate::file::table::{RowRange, Storage, Table};
use crate::layout::{Pairs, Source};
use crate::{Evolution, Field, Layout, Schema, TupleDesc};

/// Copies a table's rows to one new `.tv` file that has a different descriptor, converting values
/// without loss.
///
/// Fields are matched by name, inside structs too. A source field that the target lacks is dropped.
/// A nullable target field that the source lacks is filled with NULL; to supply defaults, use
/// [`with_evolution`](Self::with_evolution). Field order, dialect and nullability may all change.
///
/// A field's type may change as shown below, also inside lists, maps and structs. The migration
/// fails if a value cannot be converted exactly.
///
/// | From | To |
/// |---|---|
/// | an integer | any integer, decimal or float |
/// | a float | the other float |
/// | a decimal | any decimal |
/// | `date` | `timestamp` or `timestamp_ns`, at midnight |
/// | a timestamp or a duration | the same in the other unit |
/// | `text`, `binary`, `binary(n)` | `binary`, `binary(n)` |
/// | `binary`, `binary(16)` | `uuid`, and back |
/// | `list<T>` | `list<T,n>`, and back |
///
/// ```
/// use tupleview::file::{Migration, TupleFile, WriteOptions};
/// use tupleview::TupleDesc;
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("new.tv");
/// let mut writer = WriteOptions::new().stream(Vec::new(), &TupleDesc::new(&"n:i32".parse()?)?)?;
/// writer.push_bytes(&7_i32.to_le_bytes())?;
/// let old = TupleFile::from_bytes(writer.into_inner()?)?;
///
/// let target = TupleDesc::new(&"note:text?, count:i64".parse()?)?;
/// Migration::new(&target).rename("n", "count").run(&old, &path)?;
/// assert_eq!(format!("{:?}", TupleFile::open(&path)?.get(0)?), r#"{"note": NULL, "count": 7}"#);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Migration {
    /// The evolution to the target, including any fields that a projection hides.
    evolution: Result<Evolution>,
    renames: Vec<(String, String)>,
    page_size: Option<usize>,
    key: Option<Vec<String>>,
    progress: Option<Arc<dyn Fn(u64) + Send + Sync>>,
}

/// The output of a [`Migration`]. Any path converts into a `Destination::File`.
pub enum Destination<'a> {
    /// Writes an [`AtomicFile`](crate::file::AtomicFile) at this path. On Unix, the file is
    /// readable only by those who can read the source.
    File(PathBuf),
    /// Writes to any output, and flushes it at the end. After an error, the bytes written so far
    /// are not a complete file.
    Stream(&'a mut dyn Write),
}

impl<P: AsRef<Path>> From<P> for Destination<'_> {
    fn from(path: P) -> Self {
        Self::File(path.as_ref().into())
    }
}

impl Migration {
    /// Creates a migration to `target`. If `target` is a projection, the fields that it hides are
    /// written too. By default, the new file keeps the source's page size and key.
    pub fn new(target: &TupleDesc) -> Self {
        let evolution = target.unprojected().map(|target| Evolution::to(&target));
        Self { evolution, renames: Vec::new(), page_size: None, key: None, progress: None }
    }

    /// Creates a migration to the descriptor of `evolution`. The evolution's renames and defaults
    /// apply at every level of nesting.
    pub fn with_evolution(evolution: &Evolution) -> Self {
        Self { evolution: evolution.of_whole_rows().cloned(), ..Self::new(evolution.desc()) }
    }

    /// Fills the target's top-level field `new` from the source's `old`. All renames apply at once,
    /// so two fields can swap names. They take precedence over the renames of an evolution.
    pub fn rename(mut self, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.renames.push((old.into(), new.into()));
        self
    }

    /// Sets the [page size](WriteOptions::page_size) of the new file.
    pub fn page_size(self, bytes: usize) -> Self {
        Self { page_size: Some(bytes), ..self }
    }

    /// Sets the [key](WriteOptions::key) of the new file, using the target's field names. An empty
    /// list gives the file no key.
    pub fn key(self, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { key: Some(fields.into_iter().map(|name| name.as_ref().into()).collect()), ..self }
    }

    /// Calls `report` with the number of rows written so far, every few thousand rows and once at
    /// the end.
    pub fn progress(self, report: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(report)), ..self }
    }

    /// Streams the rows of `source` to a path or another [`Destination`], and returns the number of
    /// rows written. The source is not modified.
    ///
    /// If the source is a folder, its files are merged into one. Each of them is matched to the
    /// target separately, using the columns that it stores.
    ///
    /// # Errors
    /// Fails before writing any row if the schemas cannot be matched (the error lists every
    /// mismatch), if a rename names an unknown field, if two renames have the same new name, if the
    /// target lacks a field of the key, or if the path
    /// [would replace or join the source](Table::check_output).
    ///
    /// Fails while copying if a row or page is damaged, if a value does not fit its new type (the
    /// error names the row and the field), or on an I/O error. No new file is then left behind, and
    /// an existing file at the path stays as it was.
    pub fn run<'a, S: Storage>(
        &self,
        source: &Table<S>,
        to: impl Into<Destination<'a>>,
    ) -> Result<u64> {
        let evolution = self.evolution.as_ref().map_err(Error::clone)?;
        let (target, desc) = (evolution.desc(), source.desc());
        let pairs = evolution.pairs(Terms::Migration, desc, &self.renamed(desc, desc, target)?)?;
        let key =
            self.key.clone().map_or_else(|| kept_key(source.key(), desc, target, &pairs), Ok)?;
        // Match every part first, so that a mismatch is reported before any row is written.
        self.each_stretch(source, evolution, |_, _| Ok(()))?;
        let mut options =
            WriteOptions::new().page_size(self.page_size.unwrap_or(source.page_size())).key(key);
        match to.into() {
            Destination::File(path) => {
                source.check_output(&path)?;
                options.sources = source.paths();
                self.copy(source, evolution, options.create(path, target)?)?.finish()
            }
            Destination::Stream(out) => {
                let writer = self.copy(source, evolution, options.stream(out, target)?)?;
                let rows = writer.row_count();
                writer.into_inner().map(|_| rows)
            }
        }
    }

    /// Calls `visit` with the rows of each part and their mapping to the target. Each part is
    /// matched by the columns that it stores, so that the evolution's defaults fill the columns
    /// that it lacks.
    fn each_stretch<S: Storage>(
        &self,
        source: &Table<S>,
        evolution: &Evolution,
        mut visit: impl FnMut((&Table<S>, RowRange), &Pairs) -> Result<()>,
    ) -> Result<()> {
        let mut last: Option<(TupleDesc, Pairs)> = None;
        for stretch in source.stretches() {
            let (table, rows) = stretch?;
            let matched = || -> Result<_> {
                let pinned = self.renamed(source.desc(), table.desc(), evolution.desc())?;
                let pairs = evolution.pairs(Terms::Migration, table.desc(), &pinned);
                Ok((table.desc().clone(), pairs.map_err(|error| table.blame(error))?))
            };
            let known = last.take().filter(|(desc, _)| desc.id() == table.desc().id());
            visit((&table, rows), &last.insert(known.map_or_else(matched, Result::Ok)?).1)?;
        }
        Ok(())
    }

    fn copy<S: Storage, W: Write>(
        &self,
        source: &Table<S>,
        evolution: &Evolution,
        mut writer: FileWriter<W>,
    ) -> Result<FileWriter<W>> {
        let (target, report) =
            (writer.desc().clone(), |rows| self.progress.iter().for_each(|report| report(rows)));
        self.each_stretch(source, evolution, |rows, pairs| {
            rewrite(rows, (&target, pairs), |_, row| {
                if (writer.push(row)? + 1).is_multiple_of(REPORT_EVERY) {
                    report(writer.row_count());
                }
                Ok(())
            })
        })?;
        report(writer.row_count());
        Ok(writer)
    }

    /// Resolves the renames for one file of a table. The result maps each affected target field to
    /// its source field, or to `None` if the renames leave it without one.
    fn renamed(&self, table: &Layout, file: &Layout, target: &Layout) -> Result<Pinned> {
        let (from, to, mut pinned) = (file.schema(), target.schema(), Pinned::new());
        for (old, new) in &self.renames {
            let wrong =
                |why| Error::invalid_input(format!("cannot rename {old:?} to {new:?}: {why}"));
            table.schema().index_of(old).ok_or_else(|| wrong("the source has no such field"))?;
            let new = to.index_of(new).ok_or_else(|| wrong("the target has no such field"))?;
            if pinned.insert(new, from.index_of(old)).is_some() {
                return Err(wrong("another field is renamed to that too"));
            }
        }
        for vacated in self.renames.iter().filter_map(|(old, _)| to.index_of(old)) {
            pinned.entry(vacated).or_insert(None);
        }
        Ok(pinned)
    }
}

/// The names that the fields of the source's key have in the target.
fn kept_key(
    key: Option<&Schema>,
    source: &Layout,
    target: &Layout,
    pairs: &Pairs,
) -> Result<Vec<String>> {
    let new_name = |field: &Field| {
        let old = source.schema().index_of(field.name());
        let new = pairs
            .iter()
            .position(|pair| matches!(pair, Source::Stored(from, _) if Some(*from) == old));
        let why = "the key has this field, and the target lacks it; choose another key, or none";
        let new = new.ok_or_else(|| Error::invalid_input(why).in_field(field.name()))?;
        Ok(target.schema().fields()[new].name().into())
    };
    key.into_iter().flatten().map(new_name).collect()
}

impl fmt::Debug for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Migration")
            .field("evolution", &self.evolution)
            .field("renames", &self.renames)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Destination<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => f.debug_tuple("File").field(path).finish(),
            Self::Stream(_) => f.write_str("Stream"),
        }
    }
}
