//! A file that is all in memory or mapped, and reading single rows and pages from it.

use std::fmt;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use super::directory::Directory;
use super::fetch::Fetch;
use super::outline::{Outline, Position};
use super::store::Store;
use crate::error::{Error, Result};
use crate::page::PageView;
use crate::{OwnedTuple, Schema, TupleDesc, TupleView};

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
    pub outline: Outline,
}

impl Shared {
    #[inline(always)]
    pub fn directory(&self) -> &Directory {
        self.outline.directory.get_or_init(|| Directory::of_bare(&self.store))
    }
}

impl Deref for Shared {
    type Target = Outline;

    #[inline(always)]
    fn deref(&self) -> &Outline {
        &self.outline
    }
}

impl TupleFile {
    /// The descriptor that rows are read under, which has the schema and makes handles.
    #[inline]
    pub fn desc(&self) -> &TupleDesc {
        &self.desc
    }

    /// The fields that rows show.
    pub fn schema(&self) -> &Schema {
        self.desc.schema()
    }

    /// The same file showing only these fields, as [`Desc::project`](crate::Desc::project) does.
    ///
    /// # Errors
    /// A name is unknown or repeated.
    pub fn project(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.with_desc(&self.desc.project(names).map_err(|error| self.shared.blame(None, error))?)
    }

    /// The same file under `desc`, which may be a projection. Its handles then take the fastest way.
    ///
    /// # Errors
    /// `desc` is neither equal to the stored descriptor nor a projection of it.
    pub fn with_desc(&self, desc: &TupleDesc) -> Result<Self> {
        Ok(Self { desc: self.shared.accept(desc)?, shared: Arc::clone(&self.shared) })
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
    /// of 128 in the file's pages, or fewer if they are above 4 KiB. [`get_many`](Self::get_many) is
    /// faster for many rows.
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
        shared.directory();
        let (page, at) = shared.page_of_row(&shared.store, row)?;
        open(PageView::already_checked(page).known_record(at.slot))
            .map_err(|error| shared.blame_record(at, error))
    }

    /// The page and slot of a row. Neither that page nor the row is checked.
    ///
    /// # Errors
    /// There is no such row, or a directory page above it is bad.
    pub fn locate(&self, row: u64) -> Result<(u64, usize)> {
        self.shared.directory();
        let at = Position::of_row(row, &self.shared.span_of_row(&self.shared.store, row)?);
        Ok((at.page, at.slot))
    }

    /// Validates the row in a slot of a data page.
    ///
    /// # Errors
    /// Those of [`page`](Self::page), there is no such slot, or the row is bad.
    #[inline]
    pub fn record(&self, page: u64, slot: usize) -> Result<TupleView<'_>> {
        let shared = &*self.shared;
        let (bytes, first_row) = shared.data_page(&shared.store, page)?;
        let bytes = PageView::already_checked(bytes)
            .record(slot)
            .map_err(|error| shared.blame(None, error.in_page(page)))?;
        let at = Position { row: first_row.map(|row| row + slot as u64), page, slot };
        TupleView::new(&self.desc, bytes).map_err(|error| shared.blame_record(at, error))
    }

    /// A checked data page. Its number is its offset in the file over the page size, so the numbers
    /// after that of an oversized page are skipped.
    ///
    /// # Errors
    /// There is no such data page, or it or a directory page above it is bad.
    pub fn page(&self, number: u64) -> Result<PageView<'_>> {
        let (bytes, _) = self.shared.data_page(&self.shared.store, number)?;
        Ok(PageView::already_checked(bytes).searchable())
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

    /// The fields of the key that [`find`](Self::find) takes, if the file has one.
    pub fn key(&self) -> Option<&Schema> {
        self.shared.key()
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
