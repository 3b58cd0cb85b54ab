//! Rewriting a file under another descriptor.

mod conversion;
mod input;

use std::fs;
use std::io::Write;
use std::path::Path;

use self::conversion::each_field;
use self::input::Input;
use super::dataset::Dataset;
use super::tuple_file::TupleFile;
use super::writer::{FileWriter, WriteOptions};
use crate::error::{Error, Result};
use crate::evolution::{Pinned, Terms};
use crate::layout::{Pairs, Source};
use crate::{Evolution, Field, Layout, Schema, TupleBuilder, TupleDesc, TupleView};

/// Rows between two reports of progress.
const REPORT_EVERY: u64 = 4096;

/// Writes a file's rows to a new `.tv` file under another descriptor, without loss.
///
/// Fields are matched by name, also inside structs. One that the target lacks is dropped, and a
/// nullable one that the source lacks is NULL. [`with_evolution`](Self::with_evolution) adds defaults.
/// Order, dialect and nullability are free. A type may
/// change as below, also inside lists, maps and structs, and every value must come through exactly.
///
/// | From | To |
/// |---|---|
/// | an integer | any integer, decimal or float |
/// | a float | the other float |
/// | a decimal | any decimal |
/// | `date` | `timestamp` or `timestamp_ns`, at midnight |
/// | a timestamp | the same in the other unit |
/// | `text`, `binary`, `binary(n)` | `binary`, `binary(n)` |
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
#[derive(Clone, Debug)]
#[must_use]
pub struct Migration {
    /// To all the stored fields of the target.
    evolution: Result<Evolution>,
    renames: Vec<(String, String)>,
    page_size: Option<usize>,
    key: Option<Vec<String>>,
}

impl Migration {
    /// A migration to all the stored fields of `target`, which keeps the source's page size and key.
    pub fn new(target: &TupleDesc) -> Self {
        let evolution = target.unprojected().map(|target| Evolution::to(&target));
        Self { evolution, renames: Vec::new(), page_size: None, key: None }
    }

    /// A migration to the descriptor of `evolution`, with its renames and defaults at every level.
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

    /// Sets the [key](WriteOptions::key) of the new file, by the target's names. No fields is no key.
    pub fn key(self, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { key: Some(fields.into_iter().map(|name| name.as_ref().into()).collect()), ..self }
    }

    /// Streams the rows of `source` to `path` and returns their number. The source is only read.
    ///
    /// # Errors
    /// Before any row: the schemas cannot be matched, in which case every mismatch is listed, a rename
    /// is wrong, the target lacks a field of the key, or `path` is the source.
    /// After that: a bad row or page, a value that does not fit,
    /// with its row and field, or an I/O error. No output is left, and an earlier file stays as it was.
    pub fn run(&self, source: &TupleFile, path: impl AsRef<Path>) -> Result<u64> {
        let path = path.as_ref();
        if let (Some(input), Ok(output)) = (source.path(), fs::canonicalize(path))
            && fs::canonicalize(input).is_ok_and(|input| input == output)
        {
            return Err(Error::invalid_input("the output is the source; migrate to another path")
                .in_file(path));
        }
        self.copy(source, |options, target| options.create(path, target), |_| {})?.finish()
    }

    /// As [`run`](Self::run), but to `out`, which is flushed. It tells `progress` the rows done:
    /// every few thousand, and at the end.
    ///
    /// # Errors
    /// Those of [`run`](Self::run). What has been written by then is no whole file.
    pub fn stream(
        &self,
        source: &TupleFile,
        out: impl Write,
        progress: impl FnMut(u64),
    ) -> Result<u64> {
        self.stream_rows(source, out, progress)
    }

    /// As [`stream`](Self::stream), for all the files of a folder, which it merges into one.
    ///
    /// # Errors
    /// Those of [`stream`](Self::stream).
    pub fn stream_dataset(
        &self,
        source: &Dataset,
        out: impl Write,
        progress: impl FnMut(u64),
    ) -> Result<u64> {
        self.stream_rows(source, out, progress)
    }

    fn stream_rows(
        &self,
        source: &impl Input,
        out: impl Write,
        progress: impl FnMut(u64),
    ) -> Result<u64> {
        let writer = self.copy(source, |options, target| options.stream(out, target), progress)?;
        let rows = writer.row_count();
        writer.into_inner().map(|_| rows)
    }

    fn copy<W: Write>(
        &self,
        source: &impl Input,
        start: impl FnOnce(WriteOptions, &TupleDesc) -> Result<FileWriter<W>>,
        mut progress: impl FnMut(u64),
    ) -> Result<FileWriter<W>> {
        let evolution = self.evolution.as_ref().map_err(Error::clone)?;
        let (target, (desc, key, page_size)) = (evolution.desc(), source.outline());
        let pairs = evolution.pairs(Terms::Migration, desc, &self.renamed(desc, target)?)?;
        let key = self.key.clone().map_or_else(|| kept_key(key, desc, target, &pairs), Ok)?;
        let options = WriteOptions::new().page_size(self.page_size.unwrap_or(page_size)).key(key);
        let (mut writer, mut builder) = (start(options, target)?, TupleBuilder::new(target));
        source.each(|row| {
            let tuple = convert(row, &pairs, &mut builder)?;
            Ok(writer.push_bytes(tuple).map(|row| {
                if (row + 1).is_multiple_of(REPORT_EVERY) {
                    progress(row + 1);
                }
            }))
        })?;
        progress(writer.row_count());
        Ok(writer)
    }

    /// The fields of the target that the renames fill, or leave without a source.
    fn renamed(&self, source: &Layout, target: &Layout) -> Result<Pinned> {
        let (from, to, mut pinned) = (source.schema(), target.schema(), Pinned::new());
        for (old, new) in &self.renames {
            let wrong =
                |why| Error::invalid_input(format!("cannot rename {old:?} to {new:?}: {why}"));
            let old = from.index_of(old).ok_or_else(|| wrong("the source has no such field"))?;
            let new = to.index_of(new).ok_or_else(|| wrong("the target has no such field"))?;
            if pinned.insert(new, Some(old)).is_some() {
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

fn convert<'b>(
    row: TupleView<'_>,
    pairs: &Pairs,
    builder: &'b mut TupleBuilder,
) -> Result<&'b [u8]> {
    let mut tuple = builder.start();
    each_field(row.as_struct(), pairs, |to, value| tuple.set(to, value).map(drop))?;
    tuple.finish()
}
