//! Opening a table: the options, and the ways in.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use bytes::Bytes;
use memmap2::Mmap;

use super::parts::{FileReader, Table, TupleFile};
use crate::TupleDesc;
use crate::error::{Error, Result};
use crate::file::format::{Bare, Outline, describe, folder};
use crate::file::storage::{Cache, Fetch, Memory, Positioned, ReadAt, open_regular};
use crate::limits::MIN_PAGE_BYTES;

const DEFAULT_CACHE_BYTES: usize = 64 << 20;

/// How to open a [`TupleFile`] or a [`FileReader`]. By default it is a `.tv` file or a folder of them, read with checksums.
///
/// ```
/// use tupleview::TupleDesc;
/// use tupleview::file::ReadOptions;
/// use tupleview::page::PageBuilder;
///
/// let mut page = vec![0; 4096];
/// let mut builder = PageBuilder::new(&mut page, 0)?;
/// builder.push(1, 1, &7_i32.to_be_bytes())?;
/// builder.finish();
///
/// let desc = TupleDesc::mududb(&"id:i32".parse()?)?;
/// let file = ReadOptions::bare(&desc).open_bytes(page)?;
/// assert_eq!(file.get(0)?.try_get::<i32>("id")?, 7);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReadOptions {
    desc: Option<TupleDesc>,
    bare: bool,
    skip_checksums: bool,
    page_size: Option<usize>,
    schema_hash: Option<u64>,
    cache_bytes: Option<usize>,
}

impl ReadOptions {
    /// For a `.tv` file, under the descriptor that it stores.
    pub fn new() -> Self {
        Self::default()
    }

    /// For a bare file of pages whose records `desc` describes. It may be a projection.
    pub fn bare(desc: &TupleDesc) -> Self {
        Self { bare: true, ..Self::new().desc(desc) }
    }

    /// Reads under `desc`, which must equal a `.tv` file's own descriptor or be a projection of it.
    ///
    /// The handles of `desc` then work on every file that is opened so.
    pub fn desc(self, desc: &TupleDesc) -> Self {
        Self { desc: Some(desc.clone()), ..self }
    }

    /// Whether to compare checksums, which is the default. Structure is checked either way.
    ///
    /// Without them a damaged file is still safe to read, but can give wrong values. A [`FileReader`]
    /// always compares them, as they are how it knows that the file has not changed.
    pub fn checksums(self, checksums: bool) -> Self {
        Self { skip_checksums: !checksums, ..self }
    }

    /// The page size of a bare file, 4096 by default. A `.tv` file knows its own.
    pub fn page_size(self, bytes: usize) -> Self {
        Self { page_size: Some(bytes), ..self }
    }

    /// A schema hash that every page of a bare file must have. A `.tv` file knows its own.
    pub fn schema_hash(self, hash: u64) -> Self {
        Self { schema_hash: Some(hash), ..self }
    }

    /// The most bytes of pages that a [`FileReader`] keeps, for all its files together: 64 MiB by default.
    pub fn cache_bytes(self, bytes: usize) -> Self {
        Self { cache_bytes: Some(bytes), ..self }
    }

    /// Opens a file or a folder for positioned reads. Of a folder's files, at most 64 are open at a time.
    ///
    /// # Errors
    /// Fails if a file cannot be read, or as [`open_bytes`](Self::open_bytes) does. A folder must hold a
    /// `.tv` file, and each must be readable under the schema of the newest. The error names the file.
    pub fn reader(&self, path: impl AsRef<Path>) -> Result<FileReader> {
        let (path, cache) = (path.as_ref(), self.cache());
        if path.is_dir() {
            return self.reader_sharing(path, &cache);
        }
        // A file that stays open can still be read after it is replaced.
        self.file_or_folder(path, |path| {
            let file = open_regular(path).map_err(|cause| Error::io("open the file", &cause))?;
            Positioned::new(Arc::new(file), &cache)
        })
    }

    /// As [`reader`](Self::reader), for one file from a source of your own, such as an object store.
    ///
    /// # Errors
    /// Fails if the source cannot be read, or as [`open_bytes`](Self::open_bytes) does.
    pub fn reader_from(&self, source: impl ReadAt + 'static) -> Result<FileReader> {
        self.one_file(Positioned::new(Arc::new(source), &self.cache())?)
    }

    /// Opens these `.tv` files as one table, the newest last. With the paths of a table's
    /// [`files`](Table::files), another process gets the same rows whatever was appended since.
    ///
    /// # Errors
    /// Fails if there is no path, or as [`reader`](Self::reader) does.
    pub fn reader_of(&self, paths: &[impl AsRef<Path>]) -> Result<FileReader> {
        let cache = self.cache();
        self.files(&owned(paths), None, |path| Positioned::pooled(path, &cache))
    }

    /// Reads a whole file, or all the files of a folder, into memory. Later changes to them do no harm.
    ///
    /// # Errors
    /// Fails as [`reader`](Self::reader) does.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<TupleFile> {
        let read = |file: &Path| {
            // A pipe can be read whole, but one that lies in a folder is no part of its table.
            let is_readable =
                if file == path.as_ref() { Ok(()) } else { open_regular(file).map(drop) };
            self.memory("read the file", is_readable.and_then(|()| fs::read(file)).map(Bytes::from))
        };
        self.file_or_folder(path.as_ref(), read)
    }

    /// Maps a file, or all the files of a folder. It reads two pages or so of each file, and keeps a bit
    /// of memory for each page.
    ///
    /// # Safety
    /// No process may change or truncate a file while the result, a clone of it or any bytes from
    /// it are alive. Renaming another file over it, as [`FileWriter`](crate::file::FileWriter) does, and
    /// removing it are fine. An I/O error under a mapping ends the process with a signal.
    ///
    /// # Errors
    /// Fails as [`reader`](Self::reader) does, or if a file cannot be mapped.
    #[allow(unsafe_code)]
    pub unsafe fn map(&self, path: impl AsRef<Path>) -> Result<TupleFile> {
        // SAFETY: the caller makes the same promise.
        self.file_or_folder(path.as_ref(), |path| unsafe { self.mapping(path) })
    }

    /// As [`reader_of`](Self::reader_of), but maps the files.
    ///
    /// # Safety
    /// The files must not change while they are mapped: see [`map`](Self::map).
    ///
    /// # Errors
    /// Fails if there is no path, or as [`map`](Self::map) does.
    #[allow(unsafe_code)]
    pub unsafe fn map_of(&self, paths: &[impl AsRef<Path>]) -> Result<TupleFile> {
        // SAFETY: the caller makes the same promise.
        self.files(&owned(paths), None, |path| unsafe { self.mapping(path) })
    }

    /// Opens a file's bytes without copying them. It reads only the root and the descriptor of a
    /// `.tv` file, and the first header of a bare one.
    ///
    /// # Errors
    /// Fails if the file is of the other kind, of an unknown version or cut short, if its root or
    /// descriptor is damaged, if its descriptor is not the one given, or if the page size is not valid.
    pub fn open_bytes(&self, bytes: impl Into<Bytes>) -> Result<TupleFile> {
        self.one_file(Memory::new(bytes.into(), !self.skip_checksums))
    }

    fn cache(&self) -> Cache {
        Cache::new(self.cache_bytes.unwrap_or(DEFAULT_CACHE_BYTES))
    }

    /// As [`Self::reader`], within the bounds on memory and open files that `cache` keeps.
    pub(crate) fn reader_sharing(&self, path: &Path, cache: &Cache) -> Result<FileReader> {
        self.file_or_folder(path, |path| Positioned::pooled(path, cache))
    }

    fn memory(&self, action: &'static str, bytes: io::Result<Bytes>) -> Result<Memory> {
        Ok(Memory::new(bytes.map_err(|cause| Error::io(action, &cause))?, !self.skip_checksums))
    }

    /// # Safety
    /// That of [`Self::map`].
    #[allow(unsafe_code)]
    unsafe fn mapping(&self, path: &Path) -> Result<Memory> {
        // SAFETY: the caller promises that the file stays as it is, which is all that `Mmap` asks.
        let mapping = open_regular(path).and_then(|file| unsafe { Mmap::map(&file) });
        self.memory("map the file", mapping.map(Bytes::from_owner))
    }

    fn file_or_folder<S: Fetch>(
        &self,
        path: &Path,
        storage: impl FnMut(&Path) -> Result<S>,
    ) -> Result<Table<S>> {
        if self.bare || !path.is_dir() {
            return self.files(&[path.into()], Some(path), storage);
        }
        let _lock = folder::lock_shared(path);
        let paths = folder::list(path)?;
        if paths.is_empty() {
            return Err(Error::invalid_input("the folder holds no .tv file").in_file(path));
        }
        self.files(&paths, Some(path), storage)
    }

    fn files<S: Fetch>(
        &self,
        paths: &[PathBuf],
        opened_by: Option<&Path>,
        mut storage: impl FnMut(&Path) -> Result<S>,
    ) -> Result<Table<S>> {
        if paths.is_empty() || (self.bare && paths.len() > 1) {
            return Err(Error::invalid_input(
                "a table needs one bare file, or at least one .tv file",
            ));
        }
        let mut known = Known::new();
        let opened_by = opened_by.or(if let [only] = paths { Some(only) } else { None });
        let open = |path: &PathBuf| {
            let file =
                storage(path).and_then(|storage| self.outline(storage, Some(path), &mut known));
            file.map_err(|error| error.in_file(path))
        };
        Table::new(paths.iter().map(open).collect::<Result<_>>()?, opened_by, self.desc.as_ref())
    }

    fn one_file<S: Fetch>(&self, storage: S) -> Result<Table<S>> {
        Table::new(vec![self.outline(storage, None, &mut Known::new())?], None, self.desc.as_ref())
    }

    fn outline<S: Fetch>(
        &self,
        storage: S,
        path: Option<&Path>,
        known: &mut Known,
    ) -> Result<Arc<Outline<S>>> {
        let outline = match self.desc.as_ref().filter(|_| self.bare) {
            Some(desc) => {
                let bare = Bare::new(self.page_size.unwrap_or(MIN_PAGE_BYTES), self.schema_hash)?;
                Outline::open_bare(storage, path, bare, desc.unprojected()?)
            }
            None => Outline::open(storage, path, |encoded| {
                let encoded = encoded?;
                if !known.contains_key(encoded) {
                    known.insert(encoded.into(), describe(encoded)?);
                }
                Ok(known[encoded].clone())
            }),
        };
        outline.map(Arc::new)
    }
}

/// Descriptors by their bytes, so that the files of a folder share them.
type Known = HashMap<Vec<u8>, TupleDesc>;

fn owned(paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    paths.iter().map(|path| path.as_ref().to_owned()).collect()
}

impl TupleFile {
    /// Reads a whole `.tv` file, or a folder of them, into memory. [`ReadOptions`] has the other ways to open one.
    ///
    /// # Errors
    /// Fails as [`ReadOptions::open`] does.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        ReadOptions::new().open(path)
    }

    /// Maps a `.tv` file, or a folder of them.
    ///
    /// # Safety
    /// The file must not change while it is mapped: see [`ReadOptions::map`].
    ///
    /// # Errors
    /// Fails as [`ReadOptions::map`] does.
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        unsafe { ReadOptions::new().map(path) }
    }

    /// Opens the bytes of a `.tv` file without copying them.
    ///
    /// # Errors
    /// Fails as [`ReadOptions::open_bytes`] does.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        ReadOptions::new().open_bytes(bytes)
    }
}

impl FileReader {
    /// Opens a `.tv` file, or a folder of them, with the default [`ReadOptions`].
    ///
    /// # Errors
    /// Fails as [`ReadOptions::reader`] does.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        ReadOptions::new().reader(path)
    }
}
