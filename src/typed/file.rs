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

/// A [`TypedTable`] that is held in memory or memory-mapped. Its rows are derived views that borrow
/// the file's bytes.
pub type TypedFile<T> = TypedTable<T, Memory>;

/// A table whose rows are read as the struct `T`, which need not be the type that wrote them.
///
/// Create it with [`Table::typed`]. A typed [`TupleFile`] returns its rows as derived views, and a
/// typed [`FileReader`](crate::file::FileReader) returns them as [`OwnedView`](crate::OwnedView)s.
///
/// The stored fields of each file are matched to the fields of `T` by the same rules as in a
/// [`TupleReader`](super::TupleReader). If the schemas differ in ways that those rules do not
/// allow, the error lists every such difference. You can then rewrite the file with a
/// [`Migration`](crate::file::Migration).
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
/// The table is `Send` and `Sync`, and cloning it takes O(1).
pub struct TypedTable<T, S> {
    table: Table<S>,
    /// The same rows as `table`, under layouts that show the fields of `T`.
    matched: Table<S>,
    record: PhantomData<fn() -> T>,
}

impl<S: Storage> Table<S> {
    /// Returns a table that reads the same rows as the struct `T`. It takes time linear in the size
    /// of the schemas and the number of files.
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) if a file cannot be read as
    /// `T`. The error lists every field that does not match.
    pub fn typed<T: Tuple>(&self) -> Result<TypedTable<T, S>> {
        TypedTable::new(self.clone())
    }
}

impl<T: Tuple> TypedFile<T> {
    /// Writes `rows` to a new `.tv` file with a [`TypedWriter`], and returns the number of rows.
    ///
    /// # Errors
    /// Fails if the file cannot be created, written or committed, or if a row cannot be written as
    /// a tuple. Any earlier file at `path` is then unchanged, unless only the final sync of the
    /// folder failed: the new file is then complete and in place.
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
    /// Fails if [`TupleFile::open`] cannot read the file or folder or finds it damaged, or if its
    /// rows cannot be read as `T`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(TupleFile::open(path)?)
    }

    /// Memory-maps a `.tv` file, or a folder of them.
    ///
    /// # Safety
    /// The file must not change while it is mapped: see [`ReadOptions::map`](crate::file::ReadOptions::map).
    ///
    /// # Errors
    /// Fails if [`TupleFile::map`] cannot open or map the file or folder or finds it damaged, or if
    /// its rows cannot be read as `T`.
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        Self::new(unsafe { TupleFile::map(path) }?)
    }

    /// Opens the bytes of a `.tv` file without copying them.
    ///
    /// # Errors
    /// Fails if `bytes` is not a `.tv` file that [`TupleFile::from_bytes`] can open, or if its rows
    /// cannot be read as `T`.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        Self::new(TupleFile::from_bytes(bytes)?)
    }

    /// Iterates over all rows like [`scan`](Self::scan), and decodes each row into a `T`, nested
    /// values included.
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
    /// Iterates over all rows like [`scan`](Self::scan), and decodes each row into a `T`, nested
    /// values included.
    pub fn decode_all(&self) -> impl Iterator<Item = Result<T>> + Clone + use<T> {
        let mut scan = self.scan();
        std::iter::from_fn(move || {
            let decoded = scan.next_view()?.map(|row| row.into_inner().decode());
            Some(decoded.and_then(|row| row.map_err(|error| scan.blame(error))))
        })
    }
}

impl<T: Tuple, S: Storage> TypedTable<T, S> {
    /// Wraps `table` so that its rows are read as the struct `T`, as [`Table::typed`] does.
    ///
    /// # Errors
    /// Fails if a file cannot be read as `T`.
    pub fn new(table: Table<S>) -> Result<Self> {
        let matched = table.matched_to(T::LAYOUTS.desc()?, Terms::Derived)?;
        Ok(Self { table, matched, record: PhantomData })
    }

    /// Returns the underlying untyped table, which gives access to the stored schema and the pages.
    pub fn file(&self) -> &Table<S> {
        &self.table
    }

    /// Returns the number of rows, in O(1).
    ///
    /// # Errors
    /// Fails only if the table is a bare file (pages with no schema) and one of its pages is
    /// damaged.
    pub fn row_count(&self) -> Result<u64> {
        self.table.row_count()
    }

    /// Finds a row by its number, counting from 0, and validates it.
    ///
    /// # Errors
    /// Fails if there is no such row, if the row or a page that leads to it is damaged, or if a
    /// read fails.
    #[inline]
    pub fn get<'a>(&'a self, row: u64) -> Result<<S::Row<'a> as AsTyped<T>>::Typed>
    where
        S::Row<'a>: AsTyped<T>,
    {
        self.matched.get(row).map(AsTyped::as_typed)
    }

    /// Iterates over the rows with the given numbers, which it reads as [`Table::get_many`] does.
    pub fn get_many<I: IntoIterator<Item = u64>>(
        &self,
        rows: I,
    ) -> TypedRows<T, GetMany<'_, I::IntoIter, S>> {
        TypedRows::new(self.matched.get_many(rows))
    }

    /// Returns every row that has this key. The values in `key` must fit the types that the table
    /// stores, which can differ from the field types of `T`.
    ///
    /// # Errors
    /// Fails if the table has no key, if its files have different keys, or if `key` does not have a
    /// suitable value for each key field. Damage that could hide a matching row is reported as an
    /// error item of the iterator.
    #[inline(always)]
    pub fn find(&self, key: impl KeyValues) -> Result<TypedRows<T, Find<'_, S>>> {
        self.matched.find(key).map(TypedRows::new)
    }

    /// Looks up each of `keys` in order, and yields what [`find`](Self::find) returns for it. The
    /// lookups are done by [`Table::find_many`].
    pub fn find_many<I: IntoIterator<Item: KeyValues>>(
        &self,
        keys: I,
    ) -> impl Iterator<Item = Result<TypedRows<T, Find<'_, S>>>> {
        self.matched.find_many(keys).map(|rows| rows.map(TypedRows::new))
    }

    /// Returns the numbers of the rows whose keys lie in `keys`, to pass to
    /// [`scan_range`](Self::scan_range). [`Table::key_range`] describes the bounds.
    ///
    /// # Errors
    /// Fails if the table is not sorted by a key, if a value in a bound has the wrong type for its
    /// field, or if the search meets a damaged row.
    pub fn key_range<K: KeyValues>(&self, keys: impl RangeBounds<K>) -> Result<Range<u64>> {
        self.table.key_range(keys)
    }

    /// Iterates over all rows in order. A damaged row or page yields one error, and the scan
    /// continues after it.
    pub fn scan(&self) -> TypedRows<T, S::Scan<'_>> {
        self.scan_range(..)
    }

    /// Iterates like [`scan`](Self::scan) over the rows whose numbers lie in `rows`. Use it to
    /// divide a table among threads.
    pub fn scan_range(&self, rows: impl RangeBounds<u64>) -> TypedRows<T, S::Scan<'_>> {
        TypedRows::new(self.matched.scan_range(rows))
    }

    /// Switches to the newest version of the folder, or opens the file again, as [`Table::refresh`]
    /// does.
    ///
    /// # Errors
    /// Fails if the table was not opened from a path, or if the new version cannot be opened or
    /// cannot be read as `T`. The table is then unchanged.
    pub fn refresh(&mut self) -> Result<()> {
        let mut table = self.table.clone();
        table.refresh()?;
        Self::new(table).map(|newest| *self = newest)
    }

    /// Checks the whole table with [`Table::verify`], and yields every fault that it finds.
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
