//! The files of a folder as one table.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cache::Cache;
use super::folder::{self, Pool};
use super::outline::Known;
use super::reader::FileReader;
use crate::error::{Error, ErrorKind, Result};
use crate::evolution::Terms;
use crate::key::KeyValues;
use crate::{
    Evolution, Field, OwnedTuple, Schema, SchemaReader, TupleBuilder, TupleDesc, TupleFormat,
};

/// A folder of `.tv` files, or one such file, as one table. It reads as a [`FileReader`] does.
///
/// Its files are those directly in the folder whose names end in `.tv` and start with neither `.` nor
/// `_`. Those named `part-N.tv`, as [appending](super::WriteOptions::append) names them, come last, by
/// `N`. Any others come before them, by name. Files that are added later are seen by opening it again.
///
/// Its schema and key are those of the newest file. The others are matched to that schema as by a
/// [`SchemaReader`], and their rows converted as they are read. An error names the file, and counts
/// rows within it. At most 64 files are open at a time.
///
/// ```
/// use tupleview::TupleDesc;
/// use tupleview::file::{Dataset, WriteOptions};
///
/// # let folder = tempfile::tempdir().unwrap();
/// for (schema, row) in [("n:i8", &[1][..]), ("n:i8, more:i8?", &[0, 0, 0, 0, 0, 0, 0, 0, 2, 5])] {
///     let mut writer = WriteOptions::new().append(&folder, &TupleDesc::new(&schema.parse()?)?)?;
///     writer.push_bytes(row)?;
///     writer.finish()?;
/// }
/// let table = Dataset::open(&folder)?;
/// assert_eq!(table.row_count()?, 2);
/// assert_eq!(format!("{:?}", table.get(0)?), r#"{"n": 1, "more": NULL}"#);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct Dataset {
    pub(super) parts: Arc<[Part]>,
    desc: TupleDesc,
}

#[derive(Clone)]
pub(super) struct Part {
    /// Under the table's descriptor or, if it needs an upgrade, under its own.
    pub reader: FileReader,
    pub upgrade: Option<SchemaReader<TupleFormat>>,
    /// Its place among the table's rows.
    pub rows: Range<u64>,
}

impl From<FileReader> for Dataset {
    fn from(reader: FileReader) -> Self {
        let (desc, rows) = (reader.desc().clone(), 0..reader.opened.outline.listed().end().row());
        Self { parts: [Part { reader, upgrade: None, rows }].into(), desc }
    }
}

impl Dataset {
    pub(super) fn of_folder(path: &Path, cache: &Cache) -> Result<Self> {
        let _lock = folder::lock_shared(path);
        let paths = folder::list(path)?;
        if paths.is_empty() {
            return Err(Error::invalid_input("the folder holds no .tv file").in_file(path));
        }
        Self::of_files(&paths, cache)
    }

    /// There is at least one.
    pub(super) fn of_files(paths: &[PathBuf], cache: &Cache) -> Result<Self> {
        let (pool, mut known) = (Pool::new(), Known::new());
        let open = |(number, path): (usize, &PathBuf)| {
            FileReader::over(
                pool.source(number, path),
                Some(path),
                (cache.clone(), number),
                &mut known,
            )
        };
        let readers = paths.iter().enumerate().map(open).collect::<Result<Vec<_>>>()?;
        let desc = readers[readers.len() - 1].desc().clone();
        let (mut upgrades, mut end) = (HashMap::new(), 0);
        let part = |reader: FileReader| {
            let (own, rows) = (reader.desc(), end..end + reader.row_count()?);
            end = rows.end;
            if *own == desc {
                return Ok(Part { reader: reader.with_desc(&desc)?, upgrade: None, rows });
            }
            let upgrade = upgrades
                .entry(own.id())
                .or_insert_with(|| Evolution::to(&desc).reader_on(Terms::Folder, own));
            let upgrade =
                upgrade.clone().map_err(|error| reader.opened.outline.blame(None, error))?;
            Ok(Part { reader, upgrade: Some(upgrade), rows })
        };
        Ok(Self { parts: readers.into_iter().map(part).collect::<Result<_>>()?, desc })
    }

    pub(super) fn newest(&self) -> &FileReader {
        &self.parts[self.parts.len() - 1].reader
    }

    /// The descriptor that all rows are read under, which has the schema and makes handles.
    pub fn desc(&self) -> &TupleDesc {
        &self.desc
    }

    /// The fields that rows show.
    pub fn schema(&self) -> &Schema {
        self.desc.schema()
    }

    /// The fields of the key that [`find`](Self::find) takes, if the newest file has one.
    pub fn key(&self) -> Option<&Schema> {
        self.newest().key()
    }

    /// The files, oldest first. One of an earlier schema shows that.
    pub fn files(
        &self,
    ) -> impl ExactSizeIterator<Item = &FileReader> + DoubleEndedIterator + Clone {
        self.parts.iter().map(|part| &part.reader)
    }

    /// As [`TupleFile::project`](super::TupleFile::project).
    ///
    /// # Errors
    /// A name is unknown or repeated.
    pub fn project(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.with_desc(&self.desc.project(names)?)
    }

    /// The same table under `desc`, which may be a projection. Its handles then take the fastest way.
    ///
    /// # Errors
    /// `desc` is neither equal to the newest file's descriptor nor a projection of it.
    pub fn with_desc(&self, desc: &TupleDesc) -> Result<Self> {
        let part = |part: &Part| match part.upgrade {
            Some(_) => Ok(part.clone()),
            None => Ok(Part { reader: part.reader.with_desc(desc)?, ..part.clone() }),
        };
        Ok(Self { parts: self.parts.iter().map(part).collect::<Result<_>>()?, desc: desc.clone() })
    }

    /// The number of rows, in O(1).
    ///
    /// # Errors
    /// None so far. It is a `Result` as that of every table is.
    pub fn row_count(&self) -> Result<u64> {
        Ok(self.rows())
    }

    pub(super) fn rows(&self) -> u64 {
        self.parts[self.parts.len() - 1].rows.end
    }

    /// The file that holds a row, and the row's number there.
    ///
    /// # Errors
    /// There is no such row.
    pub fn locate(&self, row: u64) -> Result<(&FileReader, u64)> {
        let part = &self.parts[self.part_of(row)?];
        Ok((&part.reader, row - part.rows.start))
    }

    pub(super) fn part_of(&self, row: u64) -> Result<usize> {
        match self.parts.partition_point(|part| part.rows.end <= row) {
            index if index < self.parts.len() => Ok(index),
            1 => Err(self
                .newest()
                .opened
                .outline
                .blame(None, Error::out_of_range("row", row, self.rows()))),
            _ => Err(Error::out_of_range("row", row, self.rows())),
        }
    }

    /// A row by its number among all the files' rows, from 0.
    ///
    /// # Errors
    /// Those of [`FileReader::get`].
    pub fn get(&self, row: u64) -> Result<OwnedTuple> {
        let part = &self.parts[self.part_of(row)?];
        let row = row - part.rows.start;
        self.upgraded(part, part.reader.get(row)?, Some(row))
    }

    /// As [`FileReader::find`], in each file in turn.
    ///
    /// # Errors
    /// Those of that, or a file has another key than the newest.
    pub fn find<K: KeyValues>(&self, key: K) -> Result<impl Iterator<Item = Result<OwnedTuple>>> {
        self.check_keys()?;
        // The values are held to the newest file's key. In an older one a NULL may just not occur.
        let newest = self.newest().found(&key)?;
        let (older, last) = self.parts.split_at(self.parts.len() - 1);
        let in_older =
            older.iter().filter_map(move |part| Some((part, part.reader.found(&key).ok()?)));
        let rows = in_older.chain([(&last[0], newest)]);
        Ok(rows.flat_map(move |(part, rows)| rows.map(move |row| self.upgraded(part, row?, None))))
    }

    /// Checks that all files have one key, or none, as [`find`](Self::find) needs. It reads nothing.
    ///
    /// # Errors
    /// [`NoIndex`](ErrorKind::NoIndex), for a file whose key is not that of the newest.
    pub fn check_keys(&self) -> Result<()> {
        let names = |file: &FileReader| {
            file.key()
                .map(|key| key.fields().iter().map(Field::name).collect::<Vec<_>>().join(", "))
        };
        let is_same = |file: &&FileReader| match (file.key(), self.key()) {
            (Some(own), Some(key)) => {
                own.fields().iter().map(Field::name).eq(key.fields().iter().map(Field::name))
            }
            (own, key) => own == key,
        };
        let Some(odd) = self.files().find(|file| !is_same(file)) else { return Ok(()) };
        let [own, key] = [odd, self.newest()]
            .map(|file| names(file).map_or("no key".into(), |names| format!("the key ({names})")));
        let why = format!(
            "it has {own}, and the rows after it {key}; migrate the folder to change its key"
        );
        Err(odd.opened.outline.blame(None, ErrorKind::NoIndex(why.into()).into()))
    }

    fn upgraded(&self, part: &Part, tuple: OwnedTuple, row: Option<u64>) -> Result<OwnedTuple> {
        let Some(upgrade) = &part.upgrade else { return Ok(tuple) };
        let convert = || {
            let mut builder = self.builder();
            OwnedTuple::new(&self.desc, builder.convert(upgrade.view(tuple.as_bytes())?)?.to_vec())
        };
        convert().map_err(|error| part.reader.opened.outline.blame(row, error))
    }

    /// Of all the fields, whichever are shown.
    pub(super) fn builder(&self) -> TupleBuilder {
        TupleBuilder::new(&self.newest().opened.outline.stored)
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dataset")
            .field("files", &self.parts.len())
            .field("desc", &self.desc)
            .finish_non_exhaustive()
    }
}
