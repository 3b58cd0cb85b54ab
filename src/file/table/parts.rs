//! A table: its parts, and the descriptor that all of them are read under.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::part::{Part, Reading};
use crate::error::{Error, ErrorKind, Result};
use crate::evolution::Terms;
use crate::file::format::index::FileKey;
use crate::file::format::{Outline, folder};
use crate::file::storage::{Fetch, Memory, Positioned, names_reached_by};
use crate::{Field, Layout, Schema, TupleDesc};

/// A table that is in memory or mapped. Its rows are views of the file's own bytes.
///
/// [`Table`] has its methods, and the [module's page](crate::file) has an example.
pub type TupleFile = Table<Memory>;

/// A table that is read a page at a time, through a [cache](super::ReadOptions::cache_bytes) of bounded
/// size. Its rows are copies. [`Table`] has its methods.
///
/// Unlike a mapping it needs no promise: if a file is cut or rewritten, a read gives the row as it was
/// or an error.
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
pub type FileReader = Table<Positioned>;

/// A [`FileReader`] of a folder, to which files can be [appended](crate::file::WriteOptions::append).
///
/// ```
/// use tupleview::TupleDesc;
/// use tupleview::file::{Dataset, WriteOptions};
///
/// # let folder = tempfile::tempdir().unwrap();
/// for (schema, row) in [("n:i8", &[1][..]), ("n:i8, more:i8?", &[0, 0, 0, 0, 0, 0, 0, 0, 2, 5])] {
///     let mut writer = WriteOptions::new().append(&folder, &TupleDesc::new(&schema.parse()?)?)?;
///     writer.push_bytes(row)?;
///     writer.finish()?;
/// }
/// let table = Dataset::open(&folder)?;
/// assert_eq!(table.row_count()?, 2);
/// assert_eq!(format!("{:?}", table.get(0)?), r#"{"n": 1, "more": NULL}"#);
/// # Ok::<(), tupleview::Error>(())
/// ```
pub type Dataset = FileReader;

/// An open `.tv` file, folder of such files, or bare page file. `S` is its [`Storage`](super::Storage).
///
/// Open one as a [`TupleFile`] or as a [`FileReader`]. It is `Send` and `Sync`, and a clone is O(1).
/// Clones and projections share the files and what is known of their pages. An error gives the file,
/// and the row, page and slot within that file, where they are known.
///
/// # Folders
///
/// The files of a folder's table are those directly in it whose names end in `.tv` and start with
/// neither `.` nor `_`. Those named `part-N.tv` come last, by `N`, and any others before them, by name.
/// Files that are added later are seen by opening the folder again.
///
/// The table has the schema and the key of its newest file. The others are read through an
/// [`Evolution`](crate::Evolution) to that schema. A view of such a row still has the bytes that its
/// file stores, whereas an [`OwnedTuple`](crate::OwnedTuple) is written anew under the table's descriptor.
///
/// # Bare files
///
/// A bare file has no directory, so the first call that needs row numbers reads all its pages. Rows
/// past a bad page have no known number, but [`scan`](Self::scan) and [`record`](Self::record) reach them.
pub struct Table<S> {
    /// There is at least one.
    pub(in crate::file) parts: Arc<[Part<S>]>,
    desc: TupleDesc,
    pub(super) shared: Arc<Shared>,
}

/// What does not depend on the descriptor.
pub(super) struct Shared {
    path: Option<PathBuf>,
    /// The key that all the files have, or else why no row can be found by key.
    pub key: Result<FileKey>,
    /// Whether the rows of all the files together are in the order of that key.
    pub is_in_order: OnceLock<bool>,
}

impl<S: Fetch> Table<S> {
    /// Takes at least one file, the newest last. Without `desc`, it is read under its own descriptor.
    pub(super) fn new(
        files: Vec<Arc<Outline<S>>>,
        path: Option<&Path>,
        desc: Option<&TupleDesc>,
    ) -> Result<Self> {
        let newest = &files[files.len() - 1];
        let no_key = || {
            let why = "the file has no key; write it again with one";
            newest.blame(None, ErrorKind::NoIndex(why.into()).into())
        };
        let key = check_keys(files.iter().map(Arc::as_ref), newest)
            .and_then(|()| newest.index.as_ref().map(|index| index.key.clone()).ok_or_else(no_key));
        let shared = Shared { path: path.map(Path::to_owned), key, is_in_order: OnceLock::new() };
        let desc = desc.unwrap_or(&newest.stored);
        check_same_tuples(newest, desc)?;
        Self::reading(files.iter(), Arc::new(shared), desc, Terms::Folder)
    }

    fn reading<'a>(
        files: impl ExactSizeIterator<Item = &'a Arc<Outline<S>>>,
        shared: Arc<Shared>,
        desc: &TupleDesc,
        terms: Terms,
    ) -> Result<Self> {
        let (mut parts, mut readings) =
            (Vec::<Part<S>>::with_capacity(files.len()), HashMap::new());
        let key = shared.key.as_ref().ok().map(|key| &key.shown);
        for file in files {
            let reading = match readings.entry(file.stored.id()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(
                    Reading::new(&file.stored, (desc, terms), key)
                        .map_err(|it| file.blame(None, it))?,
                ),
            };
            let first_row =
                parts.last().map_or(0, |last| last.first_row + last.file.numbered_rows().0);
            parts.push(Part { file: Arc::clone(file), first_row, reading: reading.clone() });
        }
        Ok(Self { parts: parts.into(), desc: desc.clone(), shared })
    }

    /// The same rows, matched to any descriptor on these terms.
    pub(crate) fn matched_to(&self, desc: &TupleDesc, terms: Terms) -> Result<Self> {
        let files = self.parts.iter().map(|part| &part.file);
        Self::reading(files, Arc::clone(&self.shared), desc, terms)
    }

    #[inline(always)]
    pub(in crate::file) fn newest(&self) -> &Outline<S> {
        &self.parts[self.parts.len() - 1].file
    }

    /// The position of the part that a row would be in. A row past the end gets the last part.
    #[inline(always)]
    pub(super) fn part_near(&self, row: u64) -> usize {
        if self.parts.len() == 1 {
            0
        } else {
            self.parts.partition_point(|it| it.first_row <= row) - 1
        }
    }

    /// The position of the part that holds a row.
    pub(super) fn part_of(&self, row: u64) -> Result<usize> {
        match (self.numbered_rows(), &*self.parts) {
            (count, _) if row < count => Ok(self.part_near(row)),
            (_, [only]) => Err(only.file.no_row(row)),
            (count, _) => Err(self.blame(Error::out_of_range("row", row, count))),
        }
    }

    pub(super) fn numbered_rows(&self) -> u64 {
        self.parts[self.parts.len() - 1].first_row + self.newest().numbered_rows().0
    }

    /// Whether all the rows lie as the table's descriptor says.
    #[cfg(feature = "arrow")]
    pub(crate) fn has_one_layout(&self) -> bool {
        self.parts.iter().all(|part| !part.reading.shown.is_matched())
    }

    /// Adds the table's path to an error.
    #[cold]
    pub(crate) fn blame(&self, error: Error) -> Error {
        self.path().into_iter().fold(error, Error::in_file)
    }

    /// The descriptor that rows are read under, which has the schema and makes handles.
    #[inline]
    pub fn desc(&self) -> &TupleDesc {
        &self.desc
    }

    /// The fields that rows show.
    pub fn schema(&self) -> &Schema {
        self.desc.schema()
    }

    /// The same table showing only these fields, as [`Desc::project`](crate::Desc::project) does.
    ///
    /// # Errors
    /// Fails if a name is not a field of the table, or is repeated.
    pub fn project(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.with_desc(&self.desc.project(names).map_err(|error| self.blame(error))?)
    }

    /// The same table under `desc`, which may be a projection. Its handles then take the fastest way.
    ///
    /// # Errors
    /// Fails if `desc` is neither equal to the newest file's descriptor nor a projection of it.
    pub fn with_desc(&self, desc: &TupleDesc) -> Result<Self> {
        check_same_tuples(self.newest(), desc)?;
        self.matched_to(desc, Terms::Folder)
    }

    /// The number of rows, in O(1).
    ///
    /// # Errors
    /// Fails only for a bare file that has a bad page.
    pub fn row_count(&self) -> Result<u64> {
        let cut = self.newest().numbered_rows().1;
        cut.map_or(Ok(self.numbered_rows()), |error| Err(self.blame(error.clone())))
    }

    /// The fields of the key that [`find`](Self::find) takes, if the newest file has one.
    pub fn key(&self) -> Option<&Schema> {
        key_of(self.newest())
    }

    /// Checks that all files have the same key, or that none has one. It reads nothing.
    ///
    /// # Errors
    /// Gives [`NoIndex`](ErrorKind::NoIndex) for a file whose key is not that of the newest.
    pub(in crate::file) fn check_keys(&self) -> Result<()> {
        check_keys(self.parts.iter().map(|part| &*part.file), self.newest())
    }

    /// The path of the file or the folder, if the table was opened by one.
    pub fn path(&self) -> Option<&Path> {
        self.shared.path.as_deref()
    }

    /// The paths of the folder and of all the files, for [`AtomicFile::create_from`](crate::file::AtomicFile::create_from).
    pub fn paths(&self) -> Vec<PathBuf> {
        let files = self.parts.iter().filter_map(|part| part.file.path.as_deref());
        let mut paths = Vec::from_iter(self.path().into_iter().chain(files).map(Path::to_owned));
        paths.dedup();
        paths
    }

    /// Whether a file that is written to `path` would replace one of the table's, or join its folder.
    pub fn owns(&self, path: impl AsRef<Path>) -> bool {
        let own =
            Vec::from_iter(self.paths().iter().filter_map(|path| std::fs::canonicalize(path).ok()));
        names_reached_by(path.as_ref()).any(|name| {
            let folder = name.parent().filter(|_| folder::is_part(&name));
            own.iter().any(|own| *own == name || Some(&**own) == folder)
        })
    }

    /// Each file as a table of its own, oldest first. One of an earlier schema shows that schema.
    pub fn files(&self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        self.parts.iter().map(|part| self.alone(part))
    }

    /// The file that holds a row, as [`files`](Self::files) gives it, and the row's number there.
    ///
    /// # Errors
    /// Fails if there is no such row.
    pub fn file_of(&self, row: u64) -> Result<(Self, u64)> {
        let part = &self.parts[self.part_of(row)?];
        Ok((self.alone(part), row - part.first_row))
    }

    fn alone(&self, Part { file, .. }: &Part<S>) -> Self {
        let desc = file.stored.stores_like(&self.desc).then_some(&self.desc);
        Self::new(vec![Arc::clone(file)], file.path.as_deref(), desc)
            .expect("a file reads under a descriptor that stores as its own does")
    }
}

fn key_of<S>(file: &Outline<S>) -> Option<&Schema> {
    file.index.as_ref().map(|index| index.key.desc.schema())
}

fn check_keys<'a, S: Fetch>(
    mut files: impl Iterator<Item = &'a Outline<S>>,
    newest: &'a Outline<S>,
) -> Result<()> {
    let names = |file| key_of(file).into_iter().flatten().map(Field::name);
    let Some(odd) = files.find(|&file| !names(file).eq(names(newest))) else { return Ok(()) };
    let [own, key] = [odd, newest].map(|file| match key_of(file) {
        Some(_) => format!("the key ({})", Vec::from_iter(names(file)).join(", ")),
        None => "no key".into(),
    });
    let why =
        format!("it has {own}, and the rows after it {key}; migrate the folder to change its key");
    Err(odd.blame(None, ErrorKind::NoIndex(why.into()).into()))
}

/// The error says where the two differ first.
fn check_same_tuples<S: Fetch>(file: &Outline<S>, given: &Layout) -> Result<()> {
    if file.stored.stores_like(given) {
        return Ok(());
    }
    let why = match file.stored.stored_schema().first_difference(given.stored_schema()) {
        Some([ours, theirs]) => format!("the file has {ours} where the descriptor has {theirs}"),
        None => {
            "the file has the descriptor's fields, but another dialect, padding or null bits".into()
        }
    };
    Err(file.blame(None, ErrorKind::SchemaMismatch(why.into()).into()))
}

impl<S> Clone for Table<S> {
    fn clone(&self) -> Self {
        let (parts, shared) = (Arc::clone(&self.parts), Arc::clone(&self.shared));
        Self { parts, desc: self.desc.clone(), shared }
    }
}

impl<S> fmt::Debug for Table<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("path", &self.shared.path)
            .field("files", &self.parts.len())
            .field("desc", &self.desc)
            .finish_non_exhaustive()
    }
}
