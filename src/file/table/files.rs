//! The files of a table: all open from the start, or listed by a commit and opened on first use.

use std::collections::HashMap;
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::bounds::Bounds;
use crate::error::{Error, ErrorKind, Result};
use crate::file::format::commit::{Commit, Entry, PartFacts};
use crate::file::format::index::FileKey;
use crate::file::format::{Outline, describe};
use crate::file::storage::folder::commit_path;
use crate::file::storage::{Fetch, Opener, open_regular};
use crate::{Field, TupleDesc};

/// Remembers what was made for the last few schemas, so that parts share it. A table can have
/// thousands of wide schemas, which together would not fit in memory.
pub struct Recent<K, V>(Mutex<HashMap<K, V>>);

impl<K: Hash + Eq, V: Clone> Recent<K, V> {
    const MOST: usize = 16;

    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = known.get(&key) {
            return Ok(value.clone());
        }
        if known.len() == Self::MOST {
            known.clear();
        }
        let value = make()?;
        Ok(known.entry(key).or_insert(value).clone())
    }
}

/// Returns the storage for a file, given a way to open it and its position among the table's files.
pub type Load<S> = Box<dyn Fn(Opener, usize) -> Result<S> + Send + Sync>;

/// Opens the `.tv` files of one table.
pub struct Loader<S> {
    pub load: Load<S>,
    descs: Recent<Vec<u8>, TupleDesc>,
    /// Recent keys, looked up by the id of the descriptor and the names of the key's fields.
    keys: Recent<(u64, Vec<String>), FileKey>,
}

impl<S: Fetch> Loader<S> {
    pub fn new(load: Load<S>) -> Self {
        Self { load, descs: Recent::new(), keys: Recent::new() }
    }

    pub fn outline(&self, storage: S, path: &Path) -> Result<Outline<S>> {
        let mut file = Outline::open(storage, Some(path), |encoded| {
            let encoded = encoded?;
            self.descs.get_or_make(encoded.into(), || describe(encoded))
        })?;
        let id = file.stored.id();
        if let Some(key) = file.key_mut() {
            let names = key.desc.schema().fields().iter().map(|field| field.name().into());
            *key = self.keys.get_or_make((id, names.collect()), || Ok(key.clone()))?;
        }
        Ok(file)
    }
}

pub enum Files<S> {
    /// Files that are all open. There is at least one, and the last is the newest.
    Open(Vec<Arc<Outline<S>>>),
    Listed(Box<Listed<S>>),
}

pub struct Listed<S> {
    /// The folder's path, with all symbolic links resolved.
    pub folder: Arc<Path>,
    pub commit: Commit,
    loader: Loader<S>,
    kept: Box<[OnceLock<Arc<Outline<S>>>]>,
    bounds: OnceLock<Bounds>,
}

impl<S: Fetch> Files<S> {
    pub fn listed(folder: &Path, commit: Commit, loader: Loader<S>) -> Self {
        let kept = commit.parts.iter().map(|_| OnceLock::new()).collect();
        let (folder, bounds) = (folder.into(), OnceLock::new());
        Self::Listed(Box::new(Listed { folder, commit, loader, kept, bounds }))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Open(files) => files.len(),
            Self::Listed(listed) => listed.kept.len(),
        }
    }

    pub fn commit(&self) -> Option<&Commit> {
        if let Self::Listed(listed) = self { Some(&listed.commit) } else { None }
    }

    /// The newest file of a table that has no commit.
    #[inline]
    pub fn newest(&self) -> Option<&Outline<S>> {
        if let Self::Open(files) = self { files.last().map(Arc::as_ref) } else { None }
    }

    /// Returns the number of rows in a file. This opens no file, but a bare file has to be read to
    /// count its rows.
    pub fn rows(&self, index: usize) -> u64 {
        match self {
            Self::Open(files) => files[index].numbered_rows().0,
            Self::Listed(listed) => listed.commit.parts[index].facts.rows.get(),
        }
    }

    pub fn path(&self, index: usize) -> Option<PathBuf> {
        match self {
            Self::Open(files) => files[index].path.clone(),
            Self::Listed(listed) => Some(listed.folder.join(&listed.commit.parts[index].name)),
        }
    }

    /// Returns a file for brief use. If the file has to be opened, it is not kept for later calls.
    pub fn visit(&self, index: usize) -> Result<Arc<Outline<S>>> {
        match self {
            Self::Open(files) => Ok(Arc::clone(&files[index])),
            Self::Listed(listed) => {
                listed.kept[index].get().cloned().map_or_else(|| listed.open(index), Ok)
            }
        }
    }

    pub fn keep(&self, index: usize) -> Result<Arc<Outline<S>>> {
        let file = self.visit(index)?;
        let Self::Listed(listed) = self else { return Ok(file) };
        Ok(Arc::clone(listed.kept[index].get_or_init(|| file)))
    }

    /// Returns the parts that may hold a key, last part first. `encode` writes the key, and is
    /// called only if there is a commit, since only a commit records each part's key bounds.
    pub fn around(&self, encode: impl FnOnce(&mut Vec<u8>)) -> Vec<usize> {
        let Self::Listed(listed) = self else { return (0..self.len()).rev().collect() };
        let (parts, mut key) = (&listed.commit.parts, Vec::with_capacity(64));
        encode(&mut key);
        let mut found = listed.bounds.get_or_init(|| Bounds::new(parts)).around(parts, &key);
        found.sort_unstable_by(|a, b| b.cmp(a));
        found
    }
}

impl<S: Fetch> Listed<S> {
    fn open(&self, index: usize) -> Result<Arc<Outline<S>>> {
        let (entry, version) = (&self.commit.parts[index], self.commit.number);
        let (folder, path) = (Arc::clone(&self.folder), self.folder.join(&entry.name));
        let own_path = path.clone();
        let opener = move || open_regular(&own_path).map_err(|it| why_gone(it, &folder, version));
        let file = (self.loader.load)(Box::new(opener), index)
            .and_then(|storage| self.loader.outline(storage, &path))
            .and_then(|file| check_listed(&file, entry, version).map(|()| Arc::new(file)));
        file.map_err(|error| error.in_file(&path))
    }
}

/// Explains why a part is missing. `vacuum` removes a version's commit before its parts, so if the
/// commit still exists, something else removed the part.
fn why_gone(cause: io::Error, folder: &Path, version: u64) -> io::Error {
    let why = match cause.kind() {
        io::ErrorKind::NotFound if commit_path(folder, version).exists() => format!(
            "version {version} of the table lists this part, and it is missing; restore it from a copy, or save \
             the other rows by a scan that goes on after errors"
        ),
        io::ErrorKind::NotFound if folder.exists() => format!(
            "vacuum has removed version {version} of the table, and this part with it; refresh the \
             table or open it again"
        ),
        _ => return cause,
    };
    io::Error::new(cause.kind(), why)
}

fn check_listed<S: Fetch>(file: &Outline<S>, entry: &Entry, version: u64) -> Result<()> {
    if facts_of(file) == entry.facts && entry.ids.iter().count() == file.stored.schema().len() {
        return Ok(());
    }
    Err(Error::corrupt(format!(
        "this is not the file that version {version} of the table lists under its name; restore \
         that file from a copy"
    )))
}

pub fn facts_of<S: Fetch>(file: &Outline<S>) -> PartFacts {
    PartFacts {
        size: file.storage.size().into(),
        rows: file.numbered_rows().0.into(),
        pages: file.page_count.into(),
        data_pages: file.data_page_count.into(),
        checksum: file.checksum.into(),
        is_in_order: u32::from(file.index.as_ref().is_some_and(|index| index.is_in_order)).into(),
    }
}

pub fn key_fields_of<S>(file: &Outline<S>) -> &[Field] {
    file.index.as_ref().map_or(&[], |index| index.key.desc.schema().fields())
}

/// Returns whether two keys have the same field names and types, so that a value has the same hash
/// and the same encoding under both.
pub fn are_same_key<'a>(
    ours: impl IntoIterator<Item = &'a Field>,
    theirs: impl IntoIterator<Item = &'a Field>,
) -> bool {
    let essence = |field: &'a Field| (field.name(), field.data_type());
    ours.into_iter().map(essence).eq(theirs.into_iter().map(essence))
}

pub fn have_same_types<'a>(
    ours: impl IntoIterator<Item = &'a Field>,
    theirs: impl IntoIterator<Item = &'a Field>,
) -> bool {
    ours.into_iter().map(Field::data_type).eq(theirs.into_iter().map(Field::data_type))
}

pub fn odd_key() -> Error {
    let why =
        "it is not indexed by the key of the rows after it; compact the folder to give it that key";
    ErrorKind::NoIndex(why.into()).into()
}
