//! The options for opening a table, and the functions that open one.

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

/// Options for opening a [`TupleFile`] or a [`FileReader`]. The defaults expect a `.tv` file or a
/// folder of `.tv` files, and compare checksums.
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
    /// Returns the default options, which read a `.tv` file with the descriptor stored in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns options for a bare file: a file of MuduDB pages that stores no descriptor. `desc`
    /// describes the records, and may be a projection.
    pub fn bare(desc: &TupleDesc) -> Self {
        Self { bare: true, ..Self::new().desc(desc) }
    }

    /// Reads rows with `desc`, which must equal the `.tv` file's own descriptor or be a projection
    /// of it.
    ///
    /// Handles made from `desc` then work on every file that is opened with these options.
    pub fn desc(self, desc: &TupleDesc) -> Self {
        Self { desc: Some(desc.clone()), ..self }
    }

    /// Sets whether checksums are compared. By default they are. The file's structure is checked
    /// either way.
    ///
    /// Without checksums, a damaged file is still safe to read, but can return wrong values. A
    /// [`FileReader`] always compares checksums, because it relies on them to detect that the file
    /// has changed.
    pub fn checksums(self, checksums: bool) -> Self {
        Self { skip_checksums: !checksums, ..self }
    }

    /// Sets the page size of a bare file. The default is 4096. A `.tv` file stores its own page
    /// size, so this option does not affect it.
    pub fn page_size(self, bytes: usize) -> Self {
        Self { page_size: Some(bytes), ..self }
    }

    /// Requires every page of a bare file to have this schema hash. A `.tv` file stores its own
    /// hash, so this option does not affect it.
    pub fn schema_hash(self, hash: u64) -> Self {
        Self { schema_hash: Some(hash), ..self }
    }

    /// Limits the bytes of pages that a [`FileReader`] caches, across all its files. The default is
    /// 64 MiB. Reads are fastest if the whole table fits in fifteen sixteenths of the limit.
    pub fn cache_bytes(self, bytes: usize) -> Self {
        Self { cache_bytes: Some(bytes), ..self }
    }

    /// Reads the given version of a folder instead of the newest. [`Table::history`] lists the
    /// versions.
    pub fn version(self, number: u64) -> Self {
        Self { version: Some(number), ..self }
    }

    /// Opens a file or a folder for positioned reads. At most 64 of a folder's files are open at a
    /// time.
    ///
    /// # Errors
    /// Fails if a file cannot be read, or if it is damaged or does not match these options, as
    /// described for [`open_bytes`](Self::open_bytes). For a folder, it also fails if the folder
    /// holds no table, if its commit is damaged, or if it contains a `.tv` file that does not
    /// belong to the table. If a [`version`](Self::version) is set, it fails unless `path` is a
    /// folder that has that version. The error names the file.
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

    /// Like [`reader`](Self::reader), but reads one file from a source that you supply, such as an
    /// object store.
    ///
    /// # Errors
    /// Fails if the source cannot be read, or if the file is damaged or does not match these
    /// options, as described for [`open_bytes`](Self::open_bytes).
    pub fn reader_from(&self, source: impl ReadAt + 'static) -> Result<FileReader> {
        self.cached(|cache| self.one_file(Positioned::new(Arc::new(source), &cache)?))
    }

    /// Opens several `.tv` files as one table, for positioned reads. The table has the schema and
    /// the key of the last file. Fields are matched by the names stored in the files, so do not use
    /// this for the parts of a folder that has commits, where columns may have been renamed.
    ///
    /// # Errors
    /// Fails if `paths` is empty, or if a file cannot be read, is damaged or does not match these
    /// options, as described for [`reader`](Self::reader).
    pub fn reader_of(&self, paths: &[impl AsRef<Path>]) -> Result<FileReader> {
        self.cached(|cache| self.listed_by_caller(paths, pooled(&cache)))
    }

    /// Reads a whole file, or all the files of a folder's table, into memory. Later changes to the
    /// files do not affect the result.
    ///
    /// # Errors
    /// Fails if a file cannot be read, is damaged or does not match these options, or if a folder
    /// does not hold a valid table. [`reader`](Self::reader) has the details.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<TupleFile> {
        self.reopenable(path.as_ref(), |options, path, origin| {
            let (checksums, pipe) =
                (!options.skip_checksums, origin.folder.is_none().then(|| path.to_owned()));
            let load: Load<_> = Box::new(move |open, _| {
                // A pipe given as the path is read to its end. A pipe inside a folder is rejected.
                let (file, mut bytes) =
                    (pipe.as_ref().map_or_else(open, fs::File::open), Vec::new());
                let read = file.and_then(|mut file| io::Read::read_to_end(&mut file, &mut bytes));
                memory("read the file", read.map(|_| bytes.into()), checksums)
            });
            let table = options.file_or_folder(path, origin, load)?;
            (0..table.slots.len()).try_for_each(|index| table.part(index).map(drop)).map(|()| table)
        })
    }

    /// Memory-maps a file or a folder. If the folder has commits, each part is mapped when it is
    /// first read. Opening a file reads about two of its pages, and allocates one bit of memory per
    /// page.
    ///
    /// # Safety
    /// No process may change or truncate a file while the result, a clone of it or any bytes from
    /// it are alive. This also applies after a [refresh](Table::refresh). It is fine to remove the
    /// file, or to rename another file over it, as [`FileWriter`](crate::file::FileWriter) does. An
    /// I/O error under a mapping ends the process with a signal.
    ///
    /// # Errors
    /// Fails if a file cannot be mapped, is damaged or does not match these options, or if a folder
    /// does not hold a valid table. [`reader`](Self::reader) has the details.
    #[allow(unsafe_code)]
    pub unsafe fn map(&self, path: impl AsRef<Path>) -> Result<TupleFile> {
        self.reopenable(path.as_ref(), |options, path, origin| {
            // SAFETY: the caller makes the same promise.
            options.file_or_folder(path, origin, unsafe { options.mapping() })
        })
    }

    /// Like [`reader_of`](Self::reader_of), but memory-maps the files.
    ///
    /// # Safety
    /// The files must not change while they are mapped: see [`map`](Self::map).
    ///
    /// # Errors
    /// Fails if `paths` is empty, or if a file cannot be mapped, is damaged or does not match these
    /// options, as described for [`open_bytes`](Self::open_bytes).
    #[allow(unsafe_code)]
    pub unsafe fn map_of(&self, paths: &[impl AsRef<Path>]) -> Result<TupleFile> {
        // SAFETY: the caller makes the same promise.
        self.listed_by_caller(paths, unsafe { self.mapping() })
    }

    /// Opens a file from its bytes, without copying them. Opening reads only the root page and the
    /// descriptor of a `.tv` file, or the first page header of a bare file.
    ///
    /// # Errors
    /// Fails in these cases:
    ///
    /// - The file is a bare file and the options are for a `.tv` file, or the reverse.
    /// - A `.tv` file has an unknown format version, is cut short, or has a damaged root page or
    ///   descriptor.
    /// - The descriptor given to [`desc`](Self::desc) does not match the file's descriptor.
    /// - The page size is not valid.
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

    /// Like [`Self::reader`] for one file, but shares `cache` and its limits on memory and open
    /// files.
    #[cfg(feature = "mududb")]
    pub(crate) fn reader_sharing(&self, path: &Path, cache: &Cache) -> Result<FileReader> {
        self.listed_by_caller(&[path], pooled(cache))
    }

    /// Opens the table that `commit` lists, whether or not the commit has been published.
    pub(in crate::file) fn reader_at(&self, folder: &Path, commit: Commit) -> Result<FileReader> {
        let origin =
            Origin { path: Some(folder.into()), folder: Some(folder.into()), reopen: None };
        Table::new(Files::listed(folder, commit, Loader::new(pooled(&self.cache()))), origin, None)
    }

    /// # Safety
    /// The caller must keep the promise of [`Self::map`] for every file that the result loads.
    #[allow(unsafe_code)]
    unsafe fn mapping(&self) -> Load<Memory> {
        let checksums = !self.skip_checksums;
        Box::new(move |open, _| {
            // SAFETY: the caller promises that the file stays as it is, which is all that `Mmap` asks.
            let mapping = open().and_then(|file| unsafe { Mmap::map(&file) });
            memory("map the file", mapping.map(Bytes::from_owner), checksums)
        })
    }

    /// Opens `path` with `open`, and gives the table a way to repeat that when it is refreshed. A
    /// folder's path is resolved only once, so that a later change to a link or to the working
    /// directory cannot lead to a different table.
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
            (None, _) => {
                self.refuse_version().map_err(|error| error.in_file(path))?;
                return self.files(&[path.into()], origin, load);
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
        self.refuse_version()?;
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

    fn refuse_version(&self) -> Result<()> {
        self.version.map_or(Ok(()), |_| Err(Error::invalid_input("only a folder has versions")))
    }

    fn one_file<S: Fetch>(&self, storage: S) -> Result<Table<S>> {
        self.refuse_version()?;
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
    /// Reads a whole `.tv` file, or a folder of them, into memory. See [`ReadOptions`] for other
    /// ways to open a file.
    ///
    /// # Errors
    /// Fails if a file cannot be read or is not a valid `.tv` file, or if a folder does not hold a
    /// valid table. [`ReadOptions::reader`] has the details.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        ReadOptions::new().open(path)
    }

    /// Memory-maps a `.tv` file, or a folder of them.
    ///
    /// # Safety
    /// The file must not change while it is mapped: see [`ReadOptions::map`].
    ///
    /// # Errors
    /// Fails if a file cannot be mapped or is not a valid `.tv` file, or if a folder does not hold
    /// a valid table. [`ReadOptions::reader`] has the details.
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        unsafe { ReadOptions::new().map(path) }
    }

    /// Opens the bytes of a `.tv` file without copying them.
    ///
    /// # Errors
    /// Fails if the bytes are not a `.tv` file of a known format version, if the file is cut short,
    /// or if its root page or descriptor is damaged.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        ReadOptions::new().open_bytes(bytes)
    }
}

impl FileReader {
    /// Opens a `.tv` file, or a folder of them, for positioned reads with the default
    /// [`ReadOptions`].
    ///
    /// # Errors
    /// Fails if a file cannot be read or is not a valid `.tv` file, or if a folder does not hold a
    /// valid table. [`ReadOptions::reader`] has the details.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        ReadOptions::new().reader(path)
    }
}
