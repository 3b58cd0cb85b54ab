//! Opening a table: the options, and the ways in.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use bytes::Bytes;
use memmap2::Mmap;

use super::files::{Files, Load, Loader};
use super::parts::{FileReader, Origin, Reopen, Table, TupleFile};
use super::versions::{self, Contents};
use crate::TupleDesc;
use crate::error::{Error, Result};
use crate::file::format::commit::Commit;
use crate::file::format::{Bare, Outline, describe};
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
    version: Option<u64>,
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
    /// Reads are fastest if the whole table fits in fifteen sixteenths of that.
    pub fn cache_bytes(self, bytes: usize) -> Self {
        Self { cache_bytes: Some(bytes), ..self }
    }

    /// Reads this version of a folder, and not the newest. [`Table::history`] lists them.
    pub fn version(self, number: u64) -> Self {
        Self { version: Some(number), ..self }
    }

    /// Opens a file or a folder for positioned reads. Of a folder's files, at most 64 are open at a time.
    ///
    /// # Errors
    /// Fails if a file cannot be read, or as [`open_bytes`](Self::open_bytes) does. A folder fails if it
    /// holds no table, if its commit is damaged, or if a `.tv` file that is no part of the table lies in it.
    /// The error names the file.
    pub fn reader(&self, path: impl AsRef<Path>) -> Result<FileReader> {
        self.reopenable(path.as_ref(), |options, path, origin| {
            options.cached(|cache| {
                if origin.folder.is_some() {
                    return options.file_or_folder(path, origin, pooled(&cache));
                }
                // A file that stays open can still be read after it is replaced.
                let load: Load<_> = Box::new(move |open, _| {
                    let file = open().map_err(|cause| Error::io("open the file", &cause))?;
                    Positioned::new(Arc::new(file), &cache)
                });
                options.file_or_folder(path, origin, load)
            })
        })
    }

    /// As [`reader`](Self::reader), for one file from a source of your own, such as an object store.
    ///
    /// # Errors
    /// Fails if the source cannot be read, or as [`open_bytes`](Self::open_bytes) does.
    pub fn reader_from(&self, source: impl ReadAt + 'static) -> Result<FileReader> {
        self.cached(|cache| self.one_file(Positioned::new(Arc::new(source), &cache)?))
    }

    /// Opens these `.tv` files as one table, which has the schema and the key of the last. They are
    /// matched by the names that they store, so this is not for the parts of a folder that has commits.
    ///
    /// # Errors
    /// Fails if there is no path, or as [`reader`](Self::reader) does.
    pub fn reader_of(&self, paths: &[impl AsRef<Path>]) -> Result<FileReader> {
        self.cached(|cache| self.listed_by_caller(paths, pooled(&cache)))
    }

    /// Reads a whole file, or all the files of a folder, into memory. Later changes to them do no harm.
    ///
    /// # Errors
    /// Fails as [`reader`](Self::reader) does.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<TupleFile> {
        self.reopenable(path.as_ref(), |options, path, origin| {
            let (checksums, pipe) =
                (!options.skip_checksums, origin.folder.is_none().then(|| path.to_owned()));
            let load: Load<_> = Box::new(move |open, _| {
                // A pipe can be read whole, but one that lies in a folder is no part of its table.
                let (file, mut bytes) =
                    (pipe.as_ref().map_or_else(open, fs::File::open), Vec::new());
                let read = file.and_then(|mut file| io::Read::read_to_end(&mut file, &mut bytes));
                memory("read the file", read.map(|_| bytes.into()), checksums)
            });
            let table = options.file_or_folder(path, origin, load)?;
            (0..table.slots.len()).try_for_each(|index| table.part(index).map(drop)).map(|()| table)
        })
    }

    /// Maps a file, or each part of a folder when it is first read. It reads two pages or so of each file,
    /// and keeps a bit of memory for each page.
    ///
    /// # Safety
    /// No process may change or truncate a file while the result, a clone of it or any bytes from
    /// it are alive, also after a [refresh](Table::refresh). Renaming another file over it, as [`FileWriter`](crate::file::FileWriter) does, and
    /// removing it are fine. An I/O error under a mapping ends the process with a signal.
    ///
    /// # Errors
    /// Fails as [`reader`](Self::reader) does, or if a file cannot be mapped.
    #[allow(unsafe_code)]
    pub unsafe fn map(&self, path: impl AsRef<Path>) -> Result<TupleFile> {
        self.reopenable(path.as_ref(), |options, path, origin| {
            // SAFETY: the caller makes the same promise.
            options.file_or_folder(path, origin, unsafe { options.mapping() })
        })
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
        self.listed_by_caller(paths, unsafe { self.mapping() })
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

    /// Opens a table with a cache of its own.
    fn cached(&self, open: impl FnOnce(Cache) -> Result<FileReader>) -> Result<FileReader> {
        let cache = self.cache();
        open(cache.clone()).inspect(|table| cache.expect_bytes(table.size()))
    }

    /// As [`Self::reader`] for a file, within the bounds on memory and open files that `cache` keeps.
    #[cfg(feature = "mududb")]
    pub(crate) fn reader_sharing(&self, path: &Path, cache: &Cache) -> Result<FileReader> {
        self.listed_by_caller(&[path], pooled(cache))
    }

    /// The table that a commit lists, whether or not it has been published.
    pub(in crate::file) fn reader_at(&self, folder: &Path, commit: Commit) -> Result<FileReader> {
        let origin =
            Origin { path: Some(folder.into()), folder: Some(folder.into()), reopen: None };
        Table::new(Files::listed(folder, commit, Loader::new(pooled(&self.cache()))), origin, None)
    }

    /// # Safety
    /// That of [`Self::map`].
    #[allow(unsafe_code)]
    unsafe fn mapping(&self) -> Load<Memory> {
        let checksums = !self.skip_checksums;
        Box::new(move |open, _| {
            // SAFETY: the caller promises that the file stays as it is, which is all that `Mmap` asks.
            let mapping = open().and_then(|file| unsafe { Mmap::map(&file) });
            memory("map the file", mapping.map(Bytes::from_owner), checksums)
        })
    }

    /// Opens `path` by `open`, and lets the table do that again. A folder is found once, so that no
    /// later change of a link or of the working directory leads to another table.
    fn reopenable<S: Fetch>(
        &self,
        path: &Path,
        open: fn(&Self, &Path, Origin<S>) -> Result<Table<S>>,
    ) -> Result<Table<S>> {
        let is_folder = !self.bare && path.is_dir();
        let found = if is_folder { fs::canonicalize(path) } else { std::path::absolute(path) };
        let found = found.map_err(|cause| Error::io("open the file", &cause).in_file(path))?;
        let desc = self.desc.clone().filter(|_| self.bare);
        let (later, folder) =
            (Self { version: None, desc, ..*self }, is_folder.then(|| found.clone()));
        let reopen: Reopen<S> = Arc::new(move || later.reopenable(&found, open));
        open(self, path, Origin { path: Some(path.into()), folder, reopen: Some(reopen) })
    }

    fn file_or_folder<S: Fetch>(
        &self,
        path: &Path,
        origin: Origin<S>,
        load: Load<S>,
    ) -> Result<Table<S>> {
        let (folder, contents) = match (&origin.folder, self.version) {
            (Some(folder), Some(number)) => (folder, versions::numbered(folder, number, false)?),
            (Some(folder), None) => (folder, versions::newest(folder)?.0),
            (None, None) => return self.files(&[path.into()], origin, load),
            (None, Some(_)) => {
                return Err(Error::invalid_input("only a folder has versions").in_file(path));
            }
        };
        match contents {
            Contents::Committed(commit) if !commit.info().is_void() => Table::new(
                Files::listed(folder, commit, Loader::new(load)),
                origin,
                self.desc.as_ref(),
            ),
            Contents::Loose(paths) if !paths.is_empty() => self.files(&paths, origin, load),
            _ => Err(Error::invalid_input("the folder holds no .tv file").in_file(path)),
        }
    }

    fn listed_by_caller<S: Fetch>(
        &self,
        paths: &[impl AsRef<Path>],
        load: Load<S>,
    ) -> Result<Table<S>> {
        let paths = Vec::from_iter(paths.iter().map(|path| path.as_ref().to_owned()));
        if paths.is_empty() || (self.bare && paths.len() > 1) {
            return Err(Error::invalid_input(
                "a table needs one bare file, or at least one .tv file",
            ));
        }
        let path = (paths.len() == 1).then(|| paths[0].clone());
        self.files(&paths, Origin { path, folder: None, reopen: None }, load)
    }

    fn files<S: Fetch>(
        &self,
        paths: &[PathBuf],
        origin: Origin<S>,
        load: Load<S>,
    ) -> Result<Table<S>> {
        let loader = Loader::new(load);
        let open = |(index, path): (usize, &PathBuf)| {
            let absolute = std::path::absolute(path).unwrap_or_else(|_| path.clone());
            let storage = (loader.load)(Box::new(move || open_regular(&absolute)), index);
            let file = storage.and_then(|storage| match self.bare {
                true => self.outline(storage, Some(path)),
                false => loader.outline(storage, path),
            });
            file.map(Arc::new).map_err(|error| error.in_file(path))
        };
        let files = paths.iter().enumerate().map(open).collect::<Result<_>>()?;
        Table::new(Files::Open(files), origin, self.desc.as_ref())
    }

    fn one_file<S: Fetch>(&self, storage: S) -> Result<Table<S>> {
        let files = Files::Open(vec![Arc::new(self.outline(storage, None)?)]);
        Table::new(files, Origin { path: None, folder: None, reopen: None }, self.desc.as_ref())
    }

    fn outline<S: Fetch>(&self, storage: S, path: Option<&Path>) -> Result<Outline<S>> {
        match self.desc.as_ref().filter(|_| self.bare) {
            Some(desc) => {
                let bare = Bare::new(self.page_size.unwrap_or(MIN_PAGE_BYTES), self.schema_hash)?;
                Outline::open_bare(storage, path, bare, desc.unprojected()?)
            }
            None => Outline::open(storage, path, |encoded| describe(encoded?)),
        }
    }
}

fn pooled(cache: &Cache) -> Load<Positioned> {
    // A part has the same number each time it is opened, so its pages are cached once.
    let (first, cache) = (cache.add_files(u32::MAX.into()), cache.clone());
    Box::new(move |open, index| Positioned::pooled(open, &cache, first + index as u64))
}

fn memory(action: &'static str, bytes: io::Result<Bytes>, checksums: bool) -> Result<Memory> {
    Ok(Memory::new(bytes.map_err(|cause| Error::io(action, &cause))?, checksums))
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
