//! Page files whose rows are a derived struct.

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Range, RangeBounds};
use std::path::Path;

use bytes::Bytes;

use super::reader::TupleReader;
use super::record::{MatchedViewOf, typed};
use super::scan::{TypedGetMany, TypedScan};
use super::tuple::{FromTuple, Tuple};
use super::wrapper::Wrapper;
use super::writer::TypedWriter;
use crate::error::Result;
use crate::file::{Find, TupleFile};
use crate::key::KeyValues;

/// A page file whose rows are read as a `T`, which need not be the type that wrote them.
///
/// Fields are matched at open, as a [`TupleReader`] matches them. Any other difference is an error
/// that lists them all; a [`Migration`](crate::file::Migration) can then rewrite the file.
///
/// ```
/// use tupleview::Tuple;
/// use tupleview::typed::TypedFile;
///
/// #[derive(Tuple)]
/// struct Old { id: i64, name: String, fax: Option<String> }
///
/// #[derive(Tuple)]
/// struct New { name: String, id: i64, email: Option<String> }
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("users.tv");
/// TypedFile::<Old>::write(&path, [Old { id: 7, name: "alice".into(), fax: None }])?;
///
/// let users = TypedFile::<New>::open(&path)?;
/// let user = users.get(0)?;
/// assert_eq!((user.id(), user.name(), user.email()), (7, "alice", None));
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// It is `Send` and `Sync`, and a clone is O(1).
pub struct TypedFile<T> {
    file: TupleFile,
    /// The same file, showing the fields of `T`.
    matched: TupleFile,
    record: PhantomData<fn() -> T>,
}

impl<T: Tuple> TypedFile<T> {
    /// Writes `rows` to a new `.tv` file, as a [`TypedWriter`] does, and returns their number.
    ///
    /// # Errors
    /// Those of the writer. Whatever was at `path` is then still there.
    pub fn write(
        path: impl AsRef<Path>,
        rows: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<u64> {
        let mut writer = TypedWriter::<T>::create(path)?;
        rows.into_iter().try_for_each(|row| writer.push(Borrow::<T>::borrow(&row)).map(drop))?;
        writer.finish()
    }

    /// Reads any open file as `T`, in time linear in the two schemas.
    ///
    /// # Errors
    /// [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch), listing every field that does not match.
    pub fn new(file: TupleFile) -> Result<Self> {
        let reader = TupleReader::<T>::new(file.desc()).map_err(|error| file.blame(error))?;
        Ok(Self { matched: file.with_desc(&reader.matched.0)?, file, record: PhantomData })
    }

    /// Reads a whole `.tv` file into memory.
    ///
    /// # Errors
    /// Those of [`TupleFile::open`] and [`new`](Self::new).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(TupleFile::open(path)?)
    }

    /// Maps a `.tv` file.
    ///
    /// # Safety
    /// The file must not change while it is mapped: see [`ReadOptions::map`](crate::file::ReadOptions::map).
    ///
    /// # Errors
    /// Those of [`TupleFile::map`] and [`new`](Self::new).
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        Self::new(unsafe { TupleFile::map(path) }?)
    }

    /// Opens the bytes of a `.tv` file without copying them.
    ///
    /// # Errors
    /// Those of [`TupleFile::from_bytes`] and [`new`](Self::new).
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        Self::new(TupleFile::from_bytes(bytes)?)
    }

    /// The file underneath, with its stored schema and its pages.
    pub fn file(&self) -> &TupleFile {
        &self.file
    }

    /// The number of rows, in O(1).
    ///
    /// # Errors
    /// Those of [`TupleFile::row_count`].
    pub fn row_count(&self) -> Result<u64> {
        self.file.row_count()
    }

    /// Finds and validates a row by its number, from 0.
    ///
    /// # Errors
    /// Those of [`TupleFile::get`].
    #[inline]
    pub fn get(&self, row: u64) -> Result<MatchedViewOf<'_, T>> {
        self.matched.get(row).map(typed::<T, _>)
    }

    /// As [`TupleFile::get_many`]: rows by number, with their cache misses overlapped.
    pub fn get_many<I: IntoIterator<Item = u64>>(
        &self,
        rows: I,
    ) -> TypedGetMany<'_, T, I::IntoIter> {
        TypedGetMany { rows: self.matched.get_many(rows), row: PhantomData }
    }

    /// As [`TupleFile::find`]: every row with this key.
    ///
    /// # Errors
    /// Those of that.
    #[inline]
    pub fn find<K: KeyValues>(
        &self,
        key: K,
    ) -> Result<impl Iterator<Item = Result<MatchedViewOf<'_, T>>> + use<'_, T, K>> {
        Ok(Self::typed_rows(self.matched.find(key)?))
    }

    /// As [`TupleFile::find_many`]: the rows of each key, with their cache misses overlapped.
    pub fn find_many<I: IntoIterator<Item: KeyValues>>(
        &self,
        keys: I,
    ) -> impl Iterator<Item = Result<impl Iterator<Item = Result<MatchedViewOf<'_, T>>> + use<'_, T, I>>>
    {
        self.matched.find_many(keys).map(|rows| Ok(Self::typed_rows(rows?)))
    }

    #[inline(always)]
    fn typed_rows<'a>(
        rows: Find<'a>,
    ) -> impl Iterator<Item = Result<MatchedViewOf<'a, T>>> + use<'a, T>
    where
        T: 'a,
    {
        rows.map(|row| Ok(typed::<T, _>(row?)))
    }

    /// As [`TupleFile::key_range`]: the rows of a range of keys, for [`scan_range`](Self::scan_range).
    ///
    /// # Errors
    /// Those of that.
    pub fn key_range<K: KeyValues>(&self, keys: impl RangeBounds<K>) -> Result<Range<u64>> {
        self.file.key_range(keys)
    }

    /// All rows in order. A bad row or page is one error item, and the scan goes on after it.
    pub fn scan(&self) -> TypedScan<'_, T> {
        TypedScan { rows: self.matched.scan(), row: PhantomData }
    }

    /// As [`TupleFile::scan_range`]: some rows, so that threads can share a file.
    pub fn scan_range(&self, rows: impl RangeBounds<u64>) -> TypedScan<'_, T> {
        TypedScan { rows: self.matched.scan_range(rows), row: PhantomData }
    }

    /// As [`scan`](Self::scan), but decodes each row at all levels.
    pub fn decode_all<'a>(&'a self) -> impl Iterator<Item = Result<T>> + Clone
    where
        T: FromTuple<'a>,
    {
        let mut scan = self.scan();
        std::iter::from_fn(move || {
            let row = scan.next()?;
            Some(row.and_then(|row| row.into_inner().decode().map_err(|error| scan.blame(error))))
        })
    }
}

impl<T> Clone for TypedFile<T> {
    fn clone(&self) -> Self {
        Self { file: self.file.clone(), matched: self.matched.clone(), record: PhantomData }
    }
}

impl<T> fmt::Debug for TypedFile<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TypedFile").field(&self.file).finish()
    }
}
