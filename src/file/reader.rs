//! An open file, and reading single rows and pages from it.

use std::fmt;
use std::ops::{Range, RangeBounds};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::directory::{Directory, span};
use super::format::Post;
use super::scan::Runs;
use super::store::Store;
use super::{GetMany, ReadOptions, Scan};
use crate::error::{Error, Result};
use crate::page::PageView;
use crate::{OwnedTuple, TupleDesc, TupleView};

/// An open `.tv` or bare page file. The [module's page](super) has an example.
///
/// It is `Send` and `Sync`, and a clone is O(1). Clones and projections share the bytes and the
/// record of which pages have been checked. Errors give the path, row, page and slot, where known.
///
/// A bare file has no directory, so the first call that needs row numbers reads all its pages. Rows
/// past a bad page have no known number; [`scan`](Self::scan) and [`record`](Self::record) reach them.
#[derive(Clone)]
pub struct TupleFile {
    pub(super) shared: Arc<Shared>,
    pub(super) desc: TupleDesc,
}

pub(super) struct Shared {
    pub store: Store,
    /// Set at the start for a `.tv` file.
    pub directory: OnceLock<Directory>,
    /// Shows every field.
    pub stored: TupleDesc,
    pub descriptor_pages: Range<u64>,
    pub path: Option<PathBuf>,
}

/// Where a record lies, for errors.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub row: Option<u64>,
    pub page: u64,
    pub slot: usize,
}

impl Position {
    /// For a `row` that lies between the posts.
    #[inline(always)]
    pub fn of_row(row: u64, [start, _]: &[Post; 2]) -> Self {
        Self { row: Some(row), page: start.page(), slot: (row - start.row()) as usize }
    }
}

impl Shared {
    #[inline(always)]
    pub fn directory(&self) -> &Directory {
        self.directory.get_or_init(|| Directory::of_bare(&self.store))
    }

    /// The position after the last data page.
    pub fn data_end(&self) -> u64 {
        if self.store.rules.bare { self.store.page_count() } else { self.descriptor_pages.start }
    }

    #[cold]
    pub fn blame(&self, row: Option<u64>, mut error: Error) -> Error {
        if let Some(row) = row {
            error = error.in_row(row);
        }
        match &self.path {
            Some(path) => error.in_file(path),
            None => error,
        }
    }

    #[cold]
    pub fn blame_record(&self, at: Position, error: Error) -> Error {
        self.blame(at.row, error.in_page(at.page).in_slot(at.slot))
    }

    #[inline(always)]
    fn span_of_row(&self, row: u64) -> Result<&[Post; 2]> {
        let posts = self.directory().posts_from_row(&self.store, row);
        posts.map(span).map_err(|blocked| self.blame(Some(row), blocked.error))
    }

    /// A data page, and the number of its first row if that is known without an indexing pass.
    #[inline]
    fn page(&self, number: u64) -> Result<(PageView<'_>, Option<u64>)> {
        if number >= self.data_end() {
            return Err(Error::out_of_range("data page", number, self.data_end()));
        }
        if self.store.rules.bare {
            return Ok((self.store.bare_page(number)?, None));
        }
        let span =
            self.directory().span_of_page(&self.store, number).map_err(|blocked| blocked.error)?;
        check_starts_page(number, span[0].page())?;
        Ok((self.store.data_page(span)?, Some(span[0].row())))
    }
}

pub(super) fn check_starts_page(number: u64, start: u64) -> Result<()> {
    if number == start {
        return Ok(());
    }
    Err(Error::invalid_input(format!("page {number} is only a part of the oversized page {start}")))
}

impl TupleFile {
    /// Reads a whole `.tv` file into memory. [`ReadOptions`] has the other ways to open one.
    ///
    /// # Errors
    /// Those of [`ReadOptions::open`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        ReadOptions::new().open(path)
    }

    /// Maps a `.tv` file, in time and memory that do not depend on its size.
    ///
    /// # Safety
    /// The file must not change while it is mapped: see [`ReadOptions::map`].
    ///
    /// # Errors
    /// Those of [`ReadOptions::map`].
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        unsafe { ReadOptions::new().map(path) }
    }

    /// Opens the bytes of a `.tv` file without copying them.
    ///
    /// # Errors
    /// Those of [`ReadOptions::open_bytes`].
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        ReadOptions::new().open_bytes(bytes)
    }

    /// The descriptor that rows are read under, which has the schema and makes handles.
    #[inline]
    pub fn desc(&self) -> &TupleDesc {
        &self.desc
    }

    /// The fields that rows show.
    pub fn schema(&self) -> &crate::Schema {
        self.desc.schema()
    }

    /// The same file showing only these fields, as [`Desc::project`](crate::Desc::project) does.
    ///
    /// # Errors
    /// A name is unknown or repeated.
    pub fn project(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.with_desc(&self.desc.project(names).map_err(|error| self.shared.blame(None, error))?)
    }

    /// The same file under `desc`, so that its handles work.
    ///
    /// # Errors
    /// `desc` is neither equal to the stored descriptor nor a projection of it.
    pub fn with_desc(&self, desc: &TupleDesc) -> Result<Self> {
        super::open::check_same_tuples(&self.shared.stored, desc)
            .map_err(|error| self.shared.blame(None, error))?;
        Ok(Self { shared: Arc::clone(&self.shared), desc: desc.clone() })
    }

    /// The number of rows, in O(1).
    ///
    /// # Errors
    /// Only for a bare file: a page is bad.
    pub fn row_count(&self) -> Result<u64> {
        let directory = self.shared.directory();
        directory
            .cut
            .clone()
            .map_or(Ok(directory.end().row()), |error| Err(self.shared.blame(None, error)))
    }

    /// Finds and validates a row by its number, from 0. It reads one directory page for each factor
    /// of 128 in the file's pages. [`get_many`](Self::get_many) is faster for many rows.
    ///
    /// # Errors
    /// There is no such row, or it, its page or a directory page above it is bad.
    #[inline]
    pub fn get(&self, row: u64) -> Result<TupleView<'_>> {
        self.get_with(
            row,
            #[inline(always)]
            |bytes| TupleView::new(&self.desc, bytes),
        )
    }

    /// As [`get`](Self::get), but the row borrows nothing. It keeps the whole file's bytes alive.
    ///
    /// # Errors
    /// Those of [`get`](Self::get).
    pub fn get_owned(&self, row: u64) -> Result<OwnedTuple> {
        self.get_with(row, |bytes| OwnedTuple::new(&self.desc, self.bytes().slice_ref(bytes)))
    }

    /// Gives a row's bytes to `open`, and says in its error where they lie.
    #[inline(always)]
    fn get_with<'a, T>(&'a self, row: u64, open: impl FnOnce(&'a [u8]) -> Result<T>) -> Result<T> {
        let shared = &*self.shared;
        let span = shared.span_of_row(row)?;
        let page = shared.store.data_page(span).map_err(|error| shared.blame(Some(row), error))?;
        let at = Position::of_row(row, span);
        open(page.known_record(at.slot)).map_err(|error| shared.blame_record(at, error))
    }

    /// What [`get`](Self::get) gives for each of `rows`, in their order, with no allocation.
    ///
    /// It takes 32 numbers at a time and overlaps their cache misses.
    pub fn get_many<I: IntoIterator<Item = u64>>(&self, rows: I) -> GetMany<'_, I::IntoIter> {
        GetMany::new(self, rows.into_iter())
    }

    /// All rows in order. A bad row or page is one error item, and the scan goes on after it.
    pub fn scan(&self) -> Scan<'_> {
        Scan::new(self, Runs::all(&self.shared))
    }

    /// As [`scan`](Self::scan), for some rows, so that threads can share a file. If `rows` reaches
    /// past the last row, the last item is an error.
    ///
    /// ```
    /// # use tupleview::file::{TupleFile, WriteOptions};
    /// # let desc = tupleview::TupleDesc::new(&"n:i64".parse()?)?;
    /// # let mut writer = WriteOptions::new().stream(Vec::new(), &desc)?;
    /// # (0..1000_i64).try_for_each(|n| writer.push_bytes(&n.to_le_bytes()).map(drop))?;
    /// # let file = TupleFile::from_bytes(writer.into_inner()?)?;
    /// let n = file.desc().column::<i64>("n")?;
    /// let sum = |rows| file.scan_range(rows).map(|row| Ok(row?.get(n))).sum::<tupleview::Result<i64>>();
    /// let (low, high) = std::thread::scope(|scope| {
    ///     let low = scope.spawn(|| sum(0..500));
    ///     let high = sum(500..1000);
    ///     (low.join().unwrap(), high)
    /// });
    /// assert_eq!(low? + high?, 499_500);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    pub fn scan_range(&self, rows: impl RangeBounds<u64>) -> Scan<'_> {
        Scan::new(self, Runs::of_rows(&self.shared, rows))
    }

    /// The page and slot of a row. Neither that page nor the row is checked.
    ///
    /// # Errors
    /// There is no such row, or a directory page above it is bad.
    pub fn locate(&self, row: u64) -> Result<(u64, usize)> {
        let at = Position::of_row(row, self.shared.span_of_row(row)?);
        Ok((at.page, at.slot))
    }

    /// Validates the row in a slot of a data page.
    ///
    /// # Errors
    /// Those of [`page`](Self::page), there is no such slot, or the row is bad.
    #[inline]
    pub fn record(&self, page: u64, slot: usize) -> Result<TupleView<'_>> {
        let shared = &*self.shared;
        let (view, first_row) = shared.page(page).map_err(|error| shared.blame(None, error))?;
        let bytes = view.record(slot).map_err(|error| shared.blame(None, error.in_page(page)))?;
        let at = Position { row: first_row.map(|row| row + slot as u64), page, slot };
        TupleView::new(&self.desc, bytes).map_err(|error| shared.blame_record(at, error))
    }

    /// A checked data page. Its number is its offset in the file over the page size, so the numbers
    /// after that of an oversized page are skipped.
    ///
    /// # Errors
    /// There is no such data page, or it or a directory page above it is bad.
    pub fn page(&self, number: u64) -> Result<PageView<'_>> {
        self.shared
            .page(number)
            .map(|(page, _)| page.searchable())
            .map_err(|error| self.shared.blame(None, error))
    }

    /// The data pages in order; a page's header has its number. A bad page is one error item.
    pub fn pages(&self) -> impl Iterator<Item = Result<PageView<'_>>> + Clone {
        Runs::all(&self.shared).map(|run| Ok(run?.page.searchable()))
    }

    /// The size of the file in pages, metadata included. An oversized page counts as several.
    pub fn page_count(&self) -> u64 {
        self.shared.store.page_count()
    }

    /// The number of items in [`pages`](Self::pages) if none is bad.
    pub fn data_page_count(&self) -> u64 {
        if self.is_bare() { self.page_count() } else { self.shared.directory().data_pages }
    }

    /// Bytes in a page that is not oversized.
    pub fn page_size(&self) -> usize {
        self.shared.store.rules.page_size
    }

    /// Whether the file is pages only, with no descriptor or directory.
    pub fn is_bare(&self) -> bool {
        self.shared.store.rules.bare
    }

    /// The path that the file was opened by, unless it came from bytes.
    pub fn path(&self) -> Option<&Path> {
        self.shared.path.as_deref()
    }

    /// Adds the file's path to an error.
    pub(crate) fn blame(&self, error: Error) -> Error {
        self.shared.blame(None, error)
    }

    /// All of the file's bytes.
    pub fn bytes(&self) -> &Bytes {
        &self.shared.store.bytes
    }
}

impl fmt::Debug for TupleFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TupleFile")
            .field("path", &self.path())
            .field("desc", &self.desc)
            .field("page_size", &self.page_size())
            .field("page_count", &self.page_count())
            .finish_non_exhaustive()
    }
}
