//! A data directory: its catalog, and which files belong to which table.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

use super::catalog::Catalog;
use super::table::{Opener, READ, mapping};
use super::{KEY, Log, Partition, Table, TableInfo, VALUE};
use crate::error::{Error, ErrorKind, Result};

const CATALOG_FOLDER: &str = "meta/relation";
const TABLE_FOLDER: &str = "relation";

/// A MuduDB data directory with its catalog read. It is `Send` and `Sync`, and a clone is O(1).
///
/// ```
/// use tupleview::mududb::Database;
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/mududb/small_log/data");
/// let database = Database::open(path)?;
/// for info in database.tables() {
///     let info = info?;
///     assert_eq!(info.name(), "small_log");
///     assert_eq!(info.desc()?.schema(), &"id:i32, n:i64?, msg:text?".parse()?);
/// }
/// assert_eq!(database.table("small_log")?.row_count()?, 8);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct Database(pub(super) Arc<Inner>);

pub(super) struct Inner {
    path: PathBuf,
    open: Opener,
    pub catalog: Catalog,
    table_bytes: u64,
    /// The table and partition of each pair of which there is at least one file.
    pub pairs: BTreeSet<(u128, u128)>,
}

impl Database {
    /// Reads the catalog and lists the tables' files. [`table`](Self::table) reads them into memory,
    /// so a running server cannot change what has been checked.
    ///
    /// # Errors
    /// `path` is not a data directory, or cannot be read. Damage to the catalog is reported by
    /// [`tables`](Self::tables).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(path.as_ref(), READ)
    }

    /// As [`open`](Self::open), but tables are mapped, so they may be larger than memory.
    ///
    /// # Safety
    /// No process may change or truncate a table's files while the table, a clone of it or any bytes
    /// from it are alive. **A running MuduDB rewrites pages in place**, so it must be stopped. An
    /// I/O error under a mapping ends the process with a signal.
    ///
    /// # Errors
    /// Those of [`open`](Self::open).
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        Self::new(path.as_ref(), unsafe { mapping() })
    }

    fn new(path: &Path, open: Opener) -> Result<Self> {
        fs::read_dir(path)
            .map_err(|cause| Error::io("open the directory", &cause).in_file(path))?;
        let folder = path.join(CATALOG_FOLDER);
        if folder.try_exists().is_ok_and(|exists| !exists) {
            let why = format!("not a MuduDB data directory: it has no {CATALOG_FOLDER} folder");
            return Err(Error::invalid_input(why).in_file(path));
        }
        let (desc, [key, value]) = (Catalog::desc()?, pair_in(&folder, Catalog::TABLE_ID, 0));
        let catalog = Table::new(&desc, vec![Partition::open(0, &desc, [&*key, &*value], READ)?])?;
        let pairs = list(&path.join(TABLE_FOLDER), |name| match *name {
            [partition, table, "0" | "1", "dat"] => table.parse().ok().zip(partition.parse().ok()),
            _ => None,
        })?;
        let sizes = pairs.iter().filter_map(|(_, file)| fs::metadata(file).ok());
        let table_bytes = sizes.map(|file| file.len()).fold(0, u64::saturating_add);
        let pairs = pairs.into_iter().map(|(pair, _)| pair).collect();
        Ok(Self(Arc::new(Inner {
            path: path.into(),
            open,
            catalog: Catalog::new(catalog),
            table_bytes,
            pairs,
        })))
    }

    /// The path that the directory was opened by.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The size of all the tables' files when the directory was opened, to decide whether to map.
    pub fn table_bytes(&self) -> u64 {
        self.0.table_bytes
    }

    /// The tables that are not dropped, by name, then an error for each page or row of the catalog
    /// that cannot be read.
    pub fn tables(&self) -> impl Iterator<Item = Result<&TableInfo>> + Clone {
        let Catalog { live, faults, .. } = &self.0.catalog;
        live.iter().map(Ok).chain(faults.iter().cloned().map(Err))
    }

    /// Reads or maps a table's files and indexes its rows, anew on each call. [`Table`] has the cost.
    ///
    /// # Errors
    /// No table has exactly this name, the catalog's entry for it cannot be used, or one of its
    /// files is missing or cannot be read.
    pub fn table(&self, name: &str) -> Result<Table> {
        let Catalog { live, faults, .. } = &self.0.catalog;
        let from_name = &live[live.partition_point(|info| info.name() < name)..];
        let mut named = from_name.iter().take_while(|info| info.name() == name);
        let error = match (named.next(), named.next(), faults.first()) {
            (Some(info), None, _) => return self.open_table(info),
            (Some(_), Some(_), _) => {
                Error::invalid_input(format!("the catalog has more than one table named {name:?}"))
            }
            (None, _, Some(fault)) => return Err(fault.clone()),
            (None, _, None) => {
                let tables = live.iter().map(|info| info.name().into()).collect();
                ErrorKind::UnknownTable { name: name.into(), tables }.into()
            }
        };
        Err(error.in_file(self.path()))
    }

    pub(super) fn open_table(&self, info: &TableInfo) -> Result<Table> {
        let (desc, id) = (info.desc()?, info.id());
        let mut ids: Vec<_> = self.0.pairs.range((id, 0)..=(id, u128::MAX)).map(|p| p.1).collect();
        // Even an empty table has files, so let the attempt to read them say which is missing.
        if ids.is_empty() {
            ids.push(0);
        }
        let open = |partition| {
            let [key, value] = self.pair(id, partition);
            Partition::open(partition, desc, [&*key, &*value], self.0.open)
        };
        Table::new(desc, ids.into_iter().map(open).collect::<Result<_>>()?)
    }

    pub(super) fn pair(&self, table: u128, partition: u128) -> [PathBuf; 2] {
        pair_in(&self.path().join(TABLE_FOLDER), table, partition)
    }

    /// The transaction log, one worker's after another's. It holds one chunk file at a time.
    ///
    /// # Errors
    /// The directory cannot be listed.
    pub fn log(&self) -> Result<Log<'_>> {
        Log::new(self)
    }
}

fn pair_in(folder: &Path, table: u128, partition: u128) -> [PathBuf; 2] {
    [KEY, VALUE].map(|part| folder.join(format!("{partition}.{table}.{part}.dat")))
}

/// The files whose names, split at their dots, `parse` accepts. A missing folder has none.
pub(super) fn list<T>(
    folder: &Path,
    parse: impl Fn(&[&str]) -> Option<T>,
) -> Result<Vec<(T, PathBuf)>> {
    let entries = match fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.map_err(|cause| Error::io("list the folder", &cause).in_file(folder))?,
    };
    let parsed = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        Some((parse(&name.to_str()?.split('.').collect::<Vec<_>>())?, entry.path()))
    };
    Ok(entries.iter().filter_map(parsed).collect())
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Database").field("path", &self.path()).finish_non_exhaustive()
    }
}
