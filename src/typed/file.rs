//! Tables whose rows are a derived struct.

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Range, RangeBounds};
use std::path::Path;

use bytes::Bytes;

use super::rows::{AsTyped, TypedRows};
use super::tuple::{FromTuple, Tuple};
use super::wrapper::Wrapper;
use super::writer::TypedWriter;
use crate::error::{Error, Result};
use crate::evolution::Terms;
use crate::file::{Find, GetMany, Memory, Positioned, Storage, Table, TupleFile};
use crate::key::KeyValues;

/// A [`TypedTable`] that is in memory or mapped. Its rows are derived views of the file's own bytes.
pub type TypedFile<T> = TypedTable<T, Memory>;

/// A table whose rows are read as a `T`, which need not be the type that wrote them.
///
/// [`Table::typed`] makes one. The rows of a [`TupleFile`] are then derived views, and those of a
/// [`FileReader`](crate::file::FileReader) are [`OwnedView`](crate::OwnedView)s.
///
/// Fields are matched for each file, as a [`TupleReader`](super::TupleReader) matches them. Any other difference is an error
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
pub struct TypedTable<T, S> {
    table: Table<S>,
    /// The same rows, showing the fields of `T`.
    matched: Table<S>,
    record: PhantomData<fn() -> T>,
}

impl<S: Storage> Table<S> {
    /// The same table, with each row as a `T`. It takes time linear in the schemas and the files.
    ///
    /// # Errors
    /// Gives [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) for a file that cannot be read as `T`,
    /// and lists every field that does not match.
    pub fn typed<T: Tuple>(&self) -> Result<TypedTable<T, S>> {
        TypedTable::new(self.clone())
    }
}

impl<T: Tuple> TypedFile<T> {
    /// Writes `rows` to a new `.tv` file, as a [`TypedWriter`] does, and returns their number.
    ///
    /// # Errors
    /// Fails as the writer does. Whatever was at `path` is then still there.
    pub fn write(
        path: impl AsRef<Path>,
        rows: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<u64> {
        let mut writer = TypedWriter::<T>::create(path)?;
        rows.into_iter().try_for_each(|row| writer.push(Borrow::<T>::borrow(&row)).map(drop))?;
        writer.finish()
    }

    /// Reads a whole `.tv` file, or a folder of them, into memory.
    ///
    /// # Errors
    /// Fails as [`TupleFile::open`] or [`Table::typed`] does.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(TupleFile::open(path)?)
    }

    /// Maps a `.tv` file, or a folder of them.
    ///
    /// # Safety
    /// The file must not change while it is mapped: see [`ReadOptions::map`](crate::file::ReadOptions::map).
    ///
    /// # Errors
    /// Fails as [`TupleFile::map`] or [`Table::typed`] does.
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        Self::new(unsafe { TupleFile::map(path) }?)
    }

    /// Opens the bytes of a `.tv` file without copying them.
    ///
    /// # Errors
    /// Fails as [`TupleFile::from_bytes`] or [`Table::typed`] does.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        Self::new(TupleFile::from_bytes(bytes)?)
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

impl<T: Tuple + for<'a> FromTuple<'a>> TypedTable<T, Positioned> {
    /// As [`scan`](Self::scan), but decodes each row at all levels.
    pub fn decode_all(&self) -> impl Iterator<Item = Result<T>> + Clone + use<T> {
        let mut scan = self.scan();
        std::iter::from_fn(move || {
            let decoded = scan.next_view()?.map(|row| row.into_inner().decode());
            Some(decoded.and_then(|row| row.map_err(|error| scan.blame(error))))
        })
    }
}

impl<T: Tuple, S: Storage> TypedTable<T, S> {
    /// The same as [`Table::typed`].
    ///
    /// # Errors
    /// Fails if a file cannot be read as `T`.
    pub fn new(table: Table<S>) -> Result<Self> {
        let matched = table.matched_to(T::LAYOUTS.desc()?, Terms::Derived)?;
        Ok(Self { table, matched, record: PhantomData })
    }

    /// The table underneath, with its stored schema and its pages.
    pub fn file(&self) -> &Table<S> {
        &self.table
    }

    /// The number of rows, in O(1).
    ///
    /// # Errors
    /// Fails only for a bare file that has a bad page.
    pub fn row_count(&self) -> Result<u64> {
        self.table.row_count()
    }

    /// Finds and validates a row by its number, from 0.
    ///
    /// # Errors
    /// Fails as [`Table::get`] does.
    #[inline]
    pub fn get<'a>(&'a self, row: u64) -> Result<<S::Row<'a> as AsTyped<T>>::Typed>
    where
        S::Row<'a>: AsTyped<T>,
    {
        self.matched.get(row).map(AsTyped::as_typed)
    }

    /// Many rows by number, as [`Table::get_many`] reads them.
    pub fn get_many<I: IntoIterator<Item = u64>>(
        &self,
        rows: I,
    ) -> TypedRows<T, GetMany<'_, I::IntoIter, S>> {
        TypedRows::new(self.matched.get_many(rows))
    }

    /// Every row with this key, whose values are of the types that the table stores.
    ///
    /// # Errors
    /// Fails as [`Table::find`] does.
    #[inline(always)]
    pub fn find(&self, key: impl KeyValues) -> Result<TypedRows<T, Find<'_, S>>> {
        self.matched.find(key).map(TypedRows::new)
    }

    /// The rows of each key, as [`Table::find_many`] finds them.
    pub fn find_many<I: IntoIterator<Item: KeyValues>>(
        &self,
        keys: I,
    ) -> impl Iterator<Item = Result<TypedRows<T, Find<'_, S>>>> {
        self.matched.find_many(keys).map(|rows| rows.map(TypedRows::new))
    }

    /// The rows of a range of keys, for [`scan_range`](Self::scan_range).
    ///
    /// # Errors
    /// Fails as [`Table::key_range`] does.
    pub fn key_range<K: KeyValues>(&self, keys: impl RangeBounds<K>) -> Result<Range<u64>> {
        self.table.key_range(keys)
    }

    /// All rows in order. A bad row or page is one error item, and the scan goes on after it.
    pub fn scan(&self) -> TypedRows<T, S::Scan<'_>> {
        self.scan_range(..)
    }

    /// As [`scan`](Self::scan), for some rows, so that threads can share a table.
    pub fn scan_range(&self, rows: impl RangeBounds<u64>) -> TypedRows<T, S::Scan<'_>> {
        TypedRows::new(self.matched.scan_range(rows))
    }

    /// Moves on to the folder's newest version, as [`Table::refresh`] does.
    ///
    /// # Errors
    /// Fails as that does, or if the new version cannot be read as `T`. The table is then as it was.
    pub fn refresh(&mut self) -> Result<()> {
        let mut table = self.table.clone();
        table.refresh()?;
        Self::new(table).map(|newest| *self = newest)
    }

    /// Every fault in the table, as [`Table::verify`] finds them.
    pub fn verify(&self) -> impl Iterator<Item = Error> + Send {
        self.table.verify()
    }
}

impl<T, S> Clone for TypedTable<T, S> {
    fn clone(&self) -> Self {
        Self { table: self.table.clone(), matched: self.matched.clone(), record: PhantomData }
    }
}

impl<T, S> fmt::Debug for TypedTable<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TypedTable").field(&self.table).finish()
    }
}
