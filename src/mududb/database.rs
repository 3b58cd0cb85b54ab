//! A data directory: its catalog, and which files belong to which table.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use super::catalog::Catalog;
use super::commits::Commits;
use super::entries::logs_in;
use super::index::Index;
use super::order::CommitOrder;
use super::partition::{BY_POSITION, Opener, READ, Survey, mapping};
use super::{KEY, Log, Table, TableInfo, paths};
use crate::error::mududb::Problem;
use crate::error::{Error, Result};
use crate::file::{Cache, Memory, Positioned, Storage};

/// An open MuduDB data directory, whose catalog has been read. It is `Send` and `Sync`, and cloning
/// it takes O(1).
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
pub struct Database<S = Memory>(pub(super) Arc<Inner<S>>);

pub(super) struct Inner<S> {
    path: PathBuf,
    open: Opener<S>,
    cache_bytes: usize,
    pub catalog: Catalog,
    /// The table and partition of each pair of which there is at least one file.
    pub pairs: BTreeSet<(u128, u128)>,
}

impl Database {
    /// Opens a data directory: reads its catalog and lists the files of its tables.
    /// [`table`](Self::table) later reads a table's files into memory, so a running server cannot
    /// change bytes that have already been checked.
    ///
    /// # Errors
    /// Fails if `path` is not a data directory or cannot be read. Damage inside the catalog does
    /// not make this call fail: [`tables`](Self::tables) reports it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(path.as_ref(), READ, 0)
    }

    /// Like [`open`](Self::open), but tables are memory-mapped, so they may be larger than memory.
    ///
    /// # Safety
    /// No process may change or truncate a table's files while the table, a clone of it or any bytes
    /// from it are alive. **A running MuduDB rewrites pages in place**, so it must be stopped. An
    /// I/O error under a mapping ends the process with a signal.
    ///
    /// # Errors
    /// Fails if `path` is not a data directory or cannot be read.
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        Self::new(path.as_ref(), unsafe { mapping() }, 0)
    }
}

impl Database<Positioned> {
    /// Like [`Database::open`], but tables use positioned reads, so they may be larger than memory.
    /// Each open table caches at most `cache_bytes` of its pages, and returns its rows as copies.
    ///
    /// This is safe while the server is running. If the server rewrites a page that is no longer in
    /// the cache, reading a row from that page returns an error.
    ///
    /// # Errors
    /// Fails if `path` is not a data directory or cannot be read.
    pub fn reader(path: impl AsRef<Path>, cache_bytes: usize) -> Result<Self> {
        Self::new(path.as_ref(), BY_POSITION, cache_bytes)
    }
}

impl<S: Storage> Database<S> {
    fn new(path: &Path, open: Opener<S>, cache_bytes: usize) -> Result<Self> {
        fs::read_dir(path)
            .map_err(|cause| Error::io("open the directory", &cause).in_file(path))?;
        let folder = path.join(paths::CATALOGS);
        if folder.try_exists().is_ok_and(|exists| !exists) {
            let why = format!("not a MuduDB data directory: it has no {} folder", paths::CATALOGS);
            return Err(Error::invalid_input(why).in_file(path));
        }
        let catalog = Catalog::open(&folder)?;
        let pairs = paths::list(&path.join(paths::TABLES), |name| match *name {
            [partition, table, "0" | "1", "dat"] => table.parse().ok().zip(partition.parse().ok()),
            _ => None,
        })?;
        let pairs = pairs.into_iter().map(|(pair, _)| pair).collect();
        Ok(Self(Arc::new(Inner { path: path.into(), open, cache_bytes, catalog, pairs })))
    }

    /// Returns the path that the directory was opened with.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Returns whether `path` is one of MuduDB's files in this directory, or whether a file created
    /// at `path` would be taken for one. Symbolic links are followed, in both `path` and the
    /// directory. A tool can call this before it writes a file, to avoid damaging the database.
    pub fn owns(&self, path: impl AsRef<Path>) -> bool {
        paths::is_owned(self.path(), path.as_ref())
    }

    /// Returns the tables that have not been dropped, sorted by name, followed by an error for each
    /// page or row of the catalog that cannot be read.
    pub fn tables(&self) -> impl Iterator<Item = Result<&TableInfo>> + Clone {
        let Catalog { live, faults, .. } = &self.0.catalog;
        live.iter().map(Ok).chain(faults.iter().cloned().map(Err))
    }

    /// Opens a table's files and indexes its rows. Every call does this work again: see [`Table`]
    /// for the cost.
    ///
    /// If any key has several versions, this also streams the transaction log once to learn which
    /// version is live.
    ///
    /// # Errors
    /// Fails if no table, or more than one, has exactly this name, if the table's entry in the
    /// catalog cannot be used, or if one of its files is missing or cannot be read.
    pub fn table(&self, name: &str) -> Result<Table<S>> {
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
                Problem::UnknownTable { name: name.into(), tables }.into()
            }
        };
        Err(error.in_file(self.path()))
    }

    /// Opens each table that [`tables`](Self::tables) can list. This is like calling
    /// [`table`](Self::table) for each, but one pass over the log serves all the tables. Only one
    /// table is held at a time, so each is read twice: before that pass and after it.
    pub fn open_tables(&self) -> impl Iterator<Item = (&TableInfo, Result<Table<S>>)> {
        let tables = &self.0.catalog.live;
        let order = self.commit_order(tables, |order| {
            // An error is ignored here, because the second read of the table reports it.
            for info in tables {
                order.ask(info.id(), &self.survey(info).unwrap_or_default());
            }
        });
        tables.iter().map(move |info| {
            let order = order.as_ref().map_err(Error::clone);
            (info, order.and_then(|order| self.index(info, self.survey(info)?, order)))
        })
    }

    fn open_table(&self, info: &TableInfo) -> Result<Table<S>> {
        let surveys = self.survey(info)?;
        let order = self.commit_order([info], |order| order.ask(info.id(), &surveys))?;
        self.index(info, surveys, &order)
    }

    fn survey(&self, info: &TableInfo) -> Result<Vec<Survey<S>>> {
        let (desc, id) = (info.desc()?, info.id());
        let mut ids: Vec<_> = self.0.pairs.range((id, 0)..=(id, u128::MAX)).map(|p| p.1).collect();
        // Even an empty table has files, so let the attempt to read them say which is missing.
        if ids.is_empty() {
            ids.push(0);
        }
        let cache = Cache::new(self.0.cache_bytes);
        let open = |partition| {
            let [key, value] = self.pair(id, partition);
            Survey::open(partition, desc, [&*key, &*value], |options, path| {
                (self.0.open)(options, path, &cache)
            })
        };
        ids.into_iter().map(open).collect()
    }

    /// Builds the commit order. The log is streamed only if it is needed: to decide the keys that
    /// `ask` registers, or to find out whether one of `tables` has lost a partition.
    fn commit_order<'a>(
        &self,
        tables: impl IntoIterator<Item = &'a TableInfo>,
        ask: impl FnOnce(&mut CommitOrder),
    ) -> Result<CommitOrder> {
        let logs = logs_in(self.path())?;
        let mut order = CommitOrder::of_logs(logs.len());
        ask(&mut order);
        let may_lack_files = |info: &TableInfo| {
            info.partitioning().is_err() || self.partitions_without_files(info).next().is_some()
        };
        if order.has_questions() || tables.into_iter().any(may_lack_files) {
            for commit in Commits::new(Log::new(logs, &self.0.catalog.ever)) {
                match commit {
                    Ok(commit) => commit.writes().for_each(|write| order.note(&write)),
                    Err(_) => order.has_gaps = true,
                }
            }
        }
        Ok(order)
    }

    /// Returns the id and the name of each partition that is in the table's rule but has no files.
    fn partitions_without_files<'a>(
        &self,
        info: &'a TableInfo,
    ) -> impl Iterator<Item = (u128, &'a str)> {
        let ranges = info.partitioning().ok().flatten().into_iter().flat_map(|rule| &*rule.ranges);
        let named = ranges.map(|range| (range.id, &*range.name));
        named.filter(|&(id, _)| !self.0.pairs.contains(&(info.id(), id)))
    }

    fn index(
        &self,
        info: &TableInfo,
        surveys: Vec<Survey<S>>,
        order: &CommitOrder,
    ) -> Result<Table<S>> {
        let (table, folder) = (info.id(), self.path().join(paths::TABLES));
        let mut index = Index::new(table, surveys, order);
        let names: BTreeMap<_, _> = self.partitions_without_files(info).collect();
        let made = names.keys().copied().filter(|&id| paths::was_made(&folder, table, id));
        let written = order.written(table).filter(|&id| !self.0.pairs.contains(&(table, id)));
        for id in made.chain(written).collect::<BTreeSet<_>>() {
            let name = names.get(&id).map_or(id.to_string(), |name| format!("{name:?}"));
            let why = format!("partition {name} is lost: its files were made, and are missing");
            index.miss_rows(id, Error::corrupt(why).in_file(&self.pair(table, id)[KEY]));
            index.lost_partitions.push(id);
        }
        // Without the partition rule and without a log, a lost partition would go unnoticed.
        if let Some(fault) = info.partitioning().err().filter(|_| !order.has_log()) {
            index.miss_rows(0, fault);
        }
        Ok(Table::new(info.desc()?, index))
    }

    pub(super) fn pair(&self, table: u128, partition: u128) -> [PathBuf; 2] {
        paths::pair(&self.path().join(paths::TABLES), table, partition)
    }

    /// Returns an iterator over the transaction log. Each worker has its own log, and the logs are
    /// read one after another. Only one log entry is in memory at a time.
    ///
    /// # Errors
    /// Fails if the directory cannot be listed.
    pub fn log(&self) -> Result<Log<'_>> {
        Ok(Log::new(logs_in(self.path())?, &self.0.catalog.ever))
    }
}

impl<S> Clone for Database<S> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<S: Storage> fmt::Debug for Database<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Database").field("path", &self.path()).finish_non_exhaustive()
    }
}
