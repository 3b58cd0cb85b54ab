//! Checking a whole directory, and comparing its log with its pages.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::{fmt, fs, iter};

use super::entries::entries_in;
use super::{Database, KEY, Log, LogRecord, LoggedWrite, Operation, Table, TableInfo, VALUE};
use crate::error::{Error, ErrorKind, Result};

const PAGE_LOG_FOLDERS: [&str; 2] = ["meta/relation_wal", "relation_wal"];

/// MuduDB numbers its own tables from 0 and gives users' tables random 128-bit ids.
const FIRST_USER_TABLE: u128 = 1 << 16;

/// One item of [`Database::verify`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Finding {
    /// Something is damaged or cannot be read.
    Fault(Error),
    /// The pages can be read, but are not all that was written: a log is torn
    /// ([`TornLog`](ErrorKind::TornLog)), a commit is only in the log
    /// ([`NotInPages`](ErrorKind::NotInPages)), or the log has data outside the tables. Or the log
    /// ends before the pages do, so that it cannot vouch for them.
    Warning(Error),
}

impl Finding {
    /// What was found, and where.
    pub fn error(&self) -> &Error {
        let (Self::Fault(error) | Self::Warning(error)) = self;
        error
    }

    /// Whether this is a [`Fault`](Self::Fault).
    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Fault(_))
    }

    fn of_log(error: Error) -> Self {
        match error.kind() {
            ErrorKind::TornLog { .. } => Self::Warning(error),
            _ => Self::Fault(error),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_fault() { "" } else { "warning: " }, self.error())
    }
}

impl Database {
    /// Checks the catalog, [every live table](Table::verify), the transaction log and the frames of the
    /// page logs, and warns of each committed write that is in the log but not in the pages.
    ///
    /// It holds one table at a time, and about 16 bytes for each version of a row in any table.
    ///
    /// ```
    /// use tupleview::mududb::Database;
    ///
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/mududb/large_values/data");
    /// // Two inserts were too large for a page, and reached only the log.
    /// let findings: Vec<_> = Database::open(path)?.verify().collect();
    /// assert_eq!(findings.len(), 2);
    /// assert!(findings.iter().all(|finding| !finding.is_fault() && finding.error().key().is_some()));
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    pub fn verify(&self) -> impl Iterator<Item = Finding> {
        let (mut tables, mut stored, mut comparison) =
            (self.tables(), Some(Stored::default()), None);
        let tables_then_log = iter::from_fn(move || {
            if let Some(info) = tables.next() {
                let stored = stored.as_mut()?;
                let faults = info.and_then(|info| self.verify_table(info, stored));
                let faults = faults.unwrap_or_else(|fault| vec![fault]);
                return Some(faults.into_iter().map(Finding::Fault).collect());
            }
            if let Some(stored) = stored.take() {
                match self.log() {
                    Ok(log) => comparison = Some(Comparison::new(log, stored, self.path())),
                    Err(fault) => return Some(vec![Finding::Fault(fault)]),
                }
            }
            comparison.as_mut()?.next()
        });
        let page_logs = PAGE_LOG_FOLDERS.into_iter().flat_map(|folder| {
            match entries_in(&self.path().join(folder)) {
                Ok(entries) => entries.filter_map(Result::err).collect(),
                Err(fault) => vec![fault],
            }
        });
        (self.0.catalog.table.harmless_faults().chain(self.stray_files()).map(Finding::Fault))
            .chain(tables_then_log.flatten())
            .chain(page_logs.map(Finding::of_log))
    }

    fn verify_table(&self, info: &TableInfo, stored: &mut Stored) -> Result<Vec<Error>> {
        let table = self.open_table(info)?;
        stored.add(info.id(), &table);
        Ok(table.verify().collect())
    }

    /// Files with rows that no table, live or dropped, accounts for.
    fn stray_files(&self) -> impl Iterator<Item = Error> {
        let is_unknown =
            |table| table >= FIRST_USER_TABLE && !self.0.catalog.ever.contains_key(&table);
        let unknown = self.0.pairs.iter().filter(move |(table, _)| is_unknown(*table));
        unknown.filter_map(|&(table, partition)| {
            let has_pages = |path: &_| fs::metadata(path).is_ok_and(|file| file.len() > 0);
            let path = self.pair(table, partition).into_iter().find(has_pages)?;
            Some(Error::corrupt("the catalog does not have this file's table").in_file(&path))
        })
    }
}

/// Every write that the pages hold, by a hash with a random key, so that no table need stay open.
#[derive(Default)]
struct Stored {
    tables: BTreeSet<u128>,
    hasher: RandomState,
    writes: HashSet<u64>,
    newest_transaction: Option<u64>,
}

/// Table, partition, transaction, key and value.
type Write<'a> = (u128, u128, u64, &'a [u8], Option<&'a [u8]>);

impl Stored {
    fn add(&mut self, id: u128, table: &Table) {
        self.tables.insert(id);
        for partition in table.partitions() {
            let (keys, values) = (partition.versions(KEY).0, partition.versions(VALUE).0);
            let mut values = values.iter().peekable();
            for key in keys {
                while values.next_if(|value| value.order() < key.order()).is_some() {}
                let value = values.next_if(|value| value.order() == key.order());
                let value = value.map(|value| partition.record(VALUE, value.spot));
                let write: Write<'_> =
                    (id, partition.id, key.timestamp, partition.record(KEY, key.spot), value);
                self.writes.insert(self.hasher.hash_one(write));
                self.newest_transaction = self.newest_transaction.max(Some(key.timestamp));
            }
        }
    }

    fn has(&self, write: Write<'_>) -> bool {
        self.writes.contains(&self.hasher.hash_one(write))
    }
}

/// A transaction's last write to each table, partition and key. Only that one reaches the pages.
type Pending<'a> = BTreeMap<(u128, u128, Vec<u8>), LoggedWrite<'a>>;

struct Comparison<'a> {
    log: Log<'a>,
    stored: Stored,
    open: HashMap<u64, Pending<'a>>,
    /// MuduDB's own tables that have been warned of.
    reported: BTreeSet<u128>,
    /// The newest transaction in the pages, until the log reaches it or reports a fault of its own.
    awaited: Option<u64>,
    folder: &'a Path,
}

impl<'a> Comparison<'a> {
    fn new(log: Log<'a>, stored: Stored, folder: &'a Path) -> Self {
        let awaited = stored.newest_transaction;
        Self { log, stored, open: HashMap::new(), reported: BTreeSet::new(), awaited, folder }
    }

    /// What the log's next record shows.
    fn next(&mut self) -> Option<Vec<Finding>> {
        let LogRecord { transaction, operation } = match self.log.next() {
            Some(Ok(record)) => record,
            Some(Err(fault)) => {
                self.awaited = None;
                return Some(vec![Finding::of_log(fault)]);
            }
            None => {
                let why = format!(
                    "the log ends before transaction {}, which is in the pages, so it cannot show that they are complete",
                    self.awaited.take()?
                );
                return Some(vec![Finding::Warning(Error::corrupt(why).in_file(self.folder))]);
            }
        };
        self.awaited.take_if(|awaited| *awaited <= transaction);
        let committed = match operation {
            Operation::Insert(write) | Operation::Delete(write) => {
                let row = (write.table_id(), write.partition(), write.key_bytes().to_vec());
                self.open.entry(transaction).or_default().insert(row, write);
                None
            }
            Operation::Begin | Operation::Abort => self.open.remove(&transaction).and(None),
            Operation::Commit => self.open.remove(&transaction),
        };
        let writes = committed.into_iter().flat_map(Pending::into_values);
        Some(writes.filter_map(|write| self.compare(transaction, &write)).collect())
    }

    fn compare(&mut self, transaction: u64, write: &LoggedWrite<'_>) -> Option<Finding> {
        let id = write.table_id();
        let kind = match write.table() {
            None if id < FIRST_USER_TABLE => {
                let why =
                    format!("the log has data for MuduDB's own table {id}, which is not read");
                self.reported.insert(id).then(|| ErrorKind::Unsupported(why.into()))?
            }
            None => ErrorKind::NotInPages { transaction, table: format!("table {id}") },
            Some(table) => {
                let logged =
                    (id, write.partition(), transaction, write.key_bytes(), write.value_bytes());
                // A table that was not read is dropped, or has had a fault of its own.
                if !self.stored.tables.contains(&id) || self.stored.has(logged) {
                    return None;
                }
                ErrorKind::NotInPages { transaction, table: format!("{:?}", table.name()) }
            }
        };
        Some(Finding::Warning(self.log.entry.blame(write.blame(kind.into()))))
    }
}
