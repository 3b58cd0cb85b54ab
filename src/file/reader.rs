//! A file that is read by position: safe, at any size, whatever happens to it.

use std::fmt;
use std::iter;
use std::ops::{Range, RangeBounds};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use super::cache::{Cache, Cached};
use super::fetch::Fetch;
use super::outline::{Known, Outline, Position};
use super::root::find_root;
use super::source::{ReadAt, size_of_source};
use crate::error::{Error, Result};
use crate::key::KeyValues;
use crate::page::PageView;
use crate::{OwnedTuple, Schema, TupleDesc};

/// A `.tv` file that is read a page at a time, with a [cache](super::ReadOptions::cache_bytes) of bounded size.
///
/// Unlike a mapping it needs no promise: if the file is cut or rewritten, a read gives the row as it
/// was or an error. Rows are copies. It is `Send` and `Sync`, and clones and projections share the cache.
///
/// ```
/// use tupleview::TupleDesc;
/// use tupleview::file::{FileReader, WriteOptions};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("numbers.tv");
/// let mut writer = WriteOptions::new().key(["n"]).create(&path, &TupleDesc::new(&"n:i32".parse()?)?)?;
/// writer.push_bytes(&7_i32.to_le_bytes())?;
/// writer.finish()?;
///
/// let reader = FileReader::open(&path)?;
/// assert_eq!(reader.get(0)?.view().try_get::<i32>("n")?, 7);
/// assert_eq!(reader.find((7,))?.count(), 1);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct FileReader {
    pub(super) opened: Arc<Opened>,
    desc: TupleDesc,
}

pub(super) struct Opened {
    pub pages: Cached,
    pub outline: Outline,
}

impl FileReader {
    /// The cache comes with a number that no other file in it has.
    pub(super) fn over(
        source: Arc<dyn ReadAt>,
        path: Option<&Path>,
        (cache, number): (Cache, usize),
        known: &mut Known,
    ) -> Result<Self> {
        let open = || {
            let size = size_of_source(&*source)?;
            let pages =
                Cached { rules: find_root(&*source, size, true)?, source, size, cache, number };
            let outline = Outline::read(&pages, path, known)?;
            Ok(Self { desc: outline.stored.clone(), opened: Arc::new(Opened { pages, outline }) })
        };
        open().map_err(|error: Error| path.into_iter().fold(error, Error::in_file))
    }

    /// The descriptor that rows are read under, which has the schema and makes handles.
    pub fn desc(&self) -> &TupleDesc {
        &self.desc
    }

    /// The fields that rows show.
    pub fn schema(&self) -> &Schema {
        self.desc.schema()
    }

    /// As [`TupleFile::project`](super::TupleFile::project).
    ///
    /// # Errors
    /// A name is unknown or repeated.
    pub fn project(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.with_desc(
            &self.desc.project(names).map_err(|error| self.opened.outline.blame(None, error))?,
        )
    }

    /// The same file under `desc`, which may be a projection. Its handles then take the fastest way.
    ///
    /// # Errors
    /// `desc` is neither equal to the stored descriptor nor a projection of it.
    pub fn with_desc(&self, desc: &TupleDesc) -> Result<Self> {
        Ok(Self { desc: self.opened.outline.accept(desc)?, opened: Arc::clone(&self.opened) })
    }

    /// The number of rows, in O(1).
    ///
    /// # Errors
    /// None so far. It is a `Result` as that of every table is.
    pub fn row_count(&self) -> Result<u64> {
        Ok(self.opened.outline.listed().end().row())
    }

    /// As [`TupleFile::get`](super::TupleFile::get).
    ///
    /// # Errors
    /// There is no such row, it or a page on the way to it is bad, or a read fails.
    pub fn get(&self, row: u64) -> Result<OwnedTuple> {
        let (page, at) = self.opened.outline.page_of_row(&self.opened.pages, row)?;
        self.copy(&page, at)
    }

    fn copy(&self, page: &[u8], at: Position) -> Result<OwnedTuple> {
        let bytes = Bytes::copy_from_slice(PageView::already_checked(page).known_record(at.slot));
        OwnedTuple::new(&self.desc, bytes)
            .map_err(|error| self.opened.outline.blame_record(at, error))
    }

    /// As [`TupleFile::find`](super::TupleFile::find).
    ///
    /// # Errors
    /// Those of that.
    pub fn find<K: KeyValues>(
        &self,
        key: K,
    ) -> Result<impl Iterator<Item = Result<OwnedTuple>> + use<'_, K>> {
        self.found(&key)
    }

    pub(super) fn found<K: KeyValues>(
        &self,
        key: &K,
    ) -> Result<impl Iterator<Item = Result<OwnedTuple>> + use<'_, K>> {
        let Opened { pages, outline } = &*self.opened;
        let mut search = outline.search(key)?;
        Ok(iter::from_fn(move || {
            Some(
                search
                    .next(outline, pages)
                    .transpose()?
                    .and_then(|(page, at)| self.copy(&page, at)),
            )
        }))
    }

    /// As [`TupleFile::key_range`](super::TupleFile::key_range).
    ///
    /// # Errors
    /// Those of that.
    pub fn key_range<K: KeyValues>(&self, keys: impl RangeBounds<K>) -> Result<Range<u64>> {
        self.opened.outline.key_range(&self.opened.pages, keys)
    }

    /// The fields of the key that [`find`](Self::find) takes, if the file has one.
    pub fn key(&self) -> Option<&Schema> {
        self.opened.outline.key()
    }

    /// Whether it has a key and its rows are in that order, as [`key_range`](Self::key_range) needs.
    pub fn is_in_key_order(&self) -> bool {
        self.opened.outline.index.as_ref().is_some_and(|index| index.is_in_order)
    }

    /// The page and slot of a row. Neither that page nor the row is checked.
    ///
    /// # Errors
    /// There is no such row, or a directory page above it is bad.
    pub fn locate(&self, row: u64) -> Result<(u64, usize)> {
        let at = Position::of_row(row, &self.opened.outline.span_of_row(&self.opened.pages, row)?);
        Ok((at.page, at.slot))
    }

    /// The bytes of a checked data page, numbered as for [`TupleFile::page`](super::TupleFile::page).
    ///
    /// # Errors
    /// Those of that, or a read fails.
    pub fn page(&self, number: u64) -> Result<Bytes> {
        self.opened
            .outline
            .data_page(&self.opened.pages, number)
            .map(|(page, _)| Bytes::from_owner(page))
    }

    /// The version of the file's format.
    pub fn version(&self) -> u32 {
        self.opened.outline.version
    }

    /// The size of the file in pages, metadata included. An oversized page counts as several.
    pub fn page_count(&self) -> u64 {
        self.opened.pages.page_count()
    }

    /// The pages that hold rows. An oversized one counts once.
    pub fn data_page_count(&self) -> u64 {
        self.opened.outline.listed().data_pages
    }

    /// Bytes in a page that is not oversized.
    pub fn page_size(&self) -> usize {
        self.opened.pages.rules.page_size
    }

    /// The path that the file was opened by, if any.
    pub fn path(&self) -> Option<&Path> {
        self.opened.outline.path.as_deref()
    }
}

impl fmt::Debug for FileReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileReader")
            .field("path", &self.path())
            .field("desc", &self.desc)
            .finish_non_exhaustive()
    }
}
