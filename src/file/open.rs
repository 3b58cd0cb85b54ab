//! Opening a file: the options, and the ways in.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use bytes::Bytes;
use memmap2::Mmap;

use super::cache::Cache;
use super::dataset::Dataset;
use super::fetch::{Fetch, Rules};
use super::format;
use super::mark::is_marked;
use super::outline::{Known, Outline};
use super::reader::FileReader;
use super::root::find_root;
use super::source::ReadAt;
use super::store::Store;
use super::tuple_file::{Shared, TupleFile};
use crate::TupleDesc;
use crate::error::{Error, Result};
use crate::limits::MIN_PAGE_BYTES;
use crate::page::RawPage;

const DEFAULT_CACHE_BYTES: usize = 64 << 20;

/// How to open a [`TupleFile`], a [`FileReader`] or a [`Dataset`]. By default it is a `.tv` file, read with checksums.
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

    /// The most bytes of pages that a [`FileReader`], or all the files of a [`Dataset`], keep: 64 MiB by default.
    pub fn cache_bytes(self, bytes: usize) -> Self {
        Self { cache_bytes: Some(bytes), ..self }
    }

    /// Opens a `.tv` file for positioned reads.
    ///
    /// # Errors
    /// The file cannot be read, the options are for a bare file, or those of [`open_bytes`](Self::open_bytes).
    pub fn reader(&self, path: impl AsRef<Path>) -> Result<FileReader> {
        let path = path.as_ref();
        let file = fs::File::open(path)
            .map_err(|cause| Error::io("open the file", &cause).in_file(path))?;
        self.read_from(Arc::new(file), Some(path))
    }

    /// As [`reader`](Self::reader), for a source of your own, such as an object store.
    ///
    /// # Errors
    /// Those of [`reader`](Self::reader).
    pub fn reader_from(&self, source: impl ReadAt + 'static) -> Result<FileReader> {
        self.read_from(Arc::new(source), None)
    }

    fn read_from(&self, source: Arc<dyn ReadAt>, path: Option<&Path>) -> Result<FileReader> {
        let reader = FileReader::over(source, path, (self.cache()?, 0), &mut Known::new())?;
        self.desc.as_ref().map_or(Ok(reader.clone()), |desc| reader.with_desc(desc))
    }

    /// Opens a folder of `.tv` files, or one such file, as a table.
    ///
    /// # Errors
    /// There is no such file in the folder, one of them does not [open](Self::reader), or one cannot
    /// be read under the schema of the newest. The error names it.
    pub fn dataset(&self, path: impl AsRef<Path>) -> Result<Dataset> {
        let dataset = match path.as_ref() {
            folder if folder.is_dir() => Dataset::of_folder(folder, &self.cache()?)?,
            file => return self.reader(file).map(Dataset::from),
        };
        self.desc.as_ref().map_or(Ok(dataset.clone()), |desc| dataset.with_desc(desc))
    }

    /// Opens these `.tv` files as a table, the newest last. With the paths of a dataset's
    /// [`files`](Dataset::files), another process gets the same rows whatever was appended since.
    ///
    /// # Errors
    /// There are none, or those of [`dataset`](Self::dataset).
    pub fn dataset_of(&self, paths: &[impl AsRef<Path>]) -> Result<Dataset> {
        let paths: Vec<_> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        if paths.is_empty() {
            return Err(Error::invalid_input("a table needs at least one file"));
        }
        let dataset = Dataset::of_files(&paths, &self.cache()?)?;
        self.desc.as_ref().map_or(Ok(dataset.clone()), |desc| dataset.with_desc(desc))
    }

    fn cache(&self) -> Result<Cache> {
        if self.bare {
            return Err(Error::invalid_input("a bare page file can only be mapped or read whole"));
        }
        Ok(Cache::new(self.cache_bytes.unwrap_or(DEFAULT_CACHE_BYTES)))
    }

    /// Reads the whole file into memory and opens that. Later changes to the file do no harm.
    ///
    /// # Errors
    /// The file cannot be read, or those of [`open_bytes`](Self::open_bytes).
    pub fn open(&self, path: impl AsRef<Path>) -> Result<TupleFile> {
        self.opened(path.as_ref(), "read the file", fs::read(&path).map(Bytes::from))
    }

    /// Maps the file and opens that, which reads two pages or so, and takes a bit of memory for each page.
    ///
    /// # Safety
    /// No process may change or truncate the file while the result, a clone of it or any bytes from
    /// it are alive. Renaming another file over it, as [`FileWriter`](super::FileWriter) does, and
    /// removing it are fine. An I/O error under a mapping ends the process with a signal.
    ///
    /// # Errors
    /// The file cannot be mapped, or those of [`open_bytes`](Self::open_bytes).
    #[allow(unsafe_code)]
    pub unsafe fn map(&self, path: impl AsRef<Path>) -> Result<TupleFile> {
        // SAFETY: the caller promises that the file stays as it is, which is all that `Mmap` asks.
        let mapping = fs::File::open(&path).and_then(|file| unsafe { Mmap::map(&file) });
        self.opened(path.as_ref(), "map the file", mapping.map(Bytes::from_owner))
    }

    /// Opens a file's bytes without copying them. It reads only the root and the descriptor of a
    /// `.tv` file, and the first header of a bare one.
    ///
    /// # Errors
    /// The file is of the other kind, of an unknown version or cut short, its root or descriptor is
    /// damaged, its descriptor is not the one given, or the page size given is not valid.
    pub fn open_bytes(&self, bytes: impl Into<Bytes>) -> Result<TupleFile> {
        self.build(bytes.into(), None)
    }

    fn opened(
        &self,
        path: &Path,
        action: &'static str,
        bytes: io::Result<Bytes>,
    ) -> Result<TupleFile> {
        let bytes = bytes.map_err(|cause| Error::io(action, &cause));
        bytes.and_then(|bytes| self.build(bytes, Some(path))).map_err(|error| error.in_file(path))
    }

    fn build(&self, bytes: Bytes, path: Option<&Path>) -> Result<TupleFile> {
        let checksums = !self.skip_checksums;
        let shared = match &self.desc {
            Some(desc) if self.bare => {
                let store = Store::new(bytes.clone(), self.bare_rules(&bytes)?);
                Shared {
                    outline: Outline::of_bare(store.page_count(), desc.unprojected()?, path),
                    store,
                }
            }
            _ => {
                let rules = find_root(&bytes, bytes.len() as u64, checksums)?;
                let store = Store::new(bytes, rules);
                Shared { outline: Outline::read(&store, path, &mut Known::new())?, store }
            }
        };
        let desc = shared.accept(self.desc.as_ref().unwrap_or(&shared.stored))?;
        Ok(TupleFile { shared: Arc::new(shared), desc })
    }

    fn bare_rules(&self, bytes: &[u8]) -> Result<Rules> {
        let page_size = format::check_page_size(self.page_size.unwrap_or(MIN_PAGE_BYTES) as u64)?;
        if bytes
            .get(..MIN_PAGE_BYTES)
            .and_then(|first| RawPage::new(first).ok())
            .is_some_and(is_marked)
        {
            return Err(Error::invalid_input(
                "this is a .tv file, or part of one, and not a bare page file",
            ));
        }
        Ok(Rules {
            page_size,
            bare: true,
            checksums: !self.skip_checksums,
            schema_hash: self.schema_hash,
        })
    }
}

impl TupleFile {
    /// Reads a whole `.tv` file into memory. [`ReadOptions`] has the other ways to open one.
    ///
    /// # Errors
    /// Those of [`ReadOptions::open`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        ReadOptions::new().open(path)
    }

    /// Maps a `.tv` file.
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
}

impl FileReader {
    /// Opens a `.tv` file with the default [`ReadOptions`].
    ///
    /// # Errors
    /// Those of [`ReadOptions::reader`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        ReadOptions::new().reader(path)
    }
}

impl Dataset {
    /// Opens a folder of `.tv` files, or one such file, with the default [`ReadOptions`].
    ///
    /// # Errors
    /// Those of [`ReadOptions::dataset`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        ReadOptions::new().dataset(path)
    }
}
