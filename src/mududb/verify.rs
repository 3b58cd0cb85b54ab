//! Checking a whole directory, and comparing its log with its pages.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::{fmt, fs, iter};

use super::Partition;
use super::commits::{Commit, Commits};
use super::entries::logs_in;
use super::{Database, KEY, LoggedWrite, Table, TableInfo, VALUE, paths};
use crate::error::mududb::{Doubt, Problem};
use crate::error::{Error, ErrorKind, Result};
use crate::file::Storage;

/// MuduDB numbers its own tables from 0 and gives users' tables random 128-bit ids.
const FIRST_USER_TABLE: u128 = 1 << 16;

/// A fault or a warning reported by [`Database::verify`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Finding {
    /// Something is damaged or cannot be read.
    Fault(Error),
    /// The pages can be read, but they may not hold everything that was written. The cause is one
    /// of these:
    ///
    /// - A log is torn ([`TornLog`](super::Problem::TornLog)).
    /// - A committed write is only in the log ([`NotInPages`](super::Problem::NotInPages)).
    /// - The log has data that belongs to none of the user's tables.
    /// - The log ends before the newest transaction in the pages, so it cannot show that the pages
    ///   are complete.
    /// - The files do not determine a key's live version ([`InDoubt`](super::Problem::InDoubt)).
    Warning(Error),
}

impl Finding {
    /// Returns the error that says what was found, and where.
    pub fn error(&self) -> &Error {
        let (Self::Fault(error) | Self::Warning(error)) = self;
        error
    }

    /// Returns whether this is a [`Fault`](Self::Fault) rather than a warning.
    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Fault(_))
    }

    fn of_log(error: Error) -> Self {
        match error.kind() {
            ErrorKind::MuduDb(Problem::TornLog { .. }) => Self::Warning(error),
            _ => Self::Fault(error),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_fault() { "" } else { "warning: " }, self.error())
    }
}

impl<S: Storage> Database<S> {
    /// Checks the catalogs, [every live table](Table::verify), the transaction log and the frames
    /// of the page logs. It also warns about each [doubt](Table::doubts), and about each committed
    /// write that is in the log but not in the pages.
    ///
    /// Only one table is open at a time. In addition, the check keeps about 32 bytes in memory for
    /// each version of each row, across all tables.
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
        let catalog = &self.0.catalog;
        let in_catalogs = (catalog.opened.iter().flat_map(Table::harmless_faults))
            .chain(catalog.faults.iter().chain(&catalog.partition_faults).cloned())
            .chain(self.stray_files());
        let (mut tables, mut stored, mut comparison) =
            (self.open_tables(), Some(Stored::default()), None);
        let tables_then_log = iter::from_fn(move || {
            if let Some((info, table)) = tables.next() {
                let findings = verify_table(info, table, stored.as_mut()?);
                return Some(findings.unwrap_or_else(|fault| vec![Finding::Fault(fault)]));
            }
            if let Some(stored) = stored.take() {
                match self.log().map(Commits::new) {
                    Ok(log) => comparison = Some(Comparison::new(log, stored, self.path())),
                    Err(fault) => return Some(vec![Finding::Fault(fault)]),
                }
            }
            comparison.as_mut()?.next()
        });
        let page_logs =
            [paths::CATALOGS, paths::TABLES].into_iter().flat_map(|folder| {
                match logs_in(&paths::page_logs(&self.path().join(folder))) {
                    Ok(logs) => logs.into_iter().flatten().filter_map(Result::err).collect(),
                    Err(fault) => vec![fault],
                }
            });
        (in_catalogs.map(Finding::Fault))
            .chain(tables_then_log.flatten())
            .chain(page_logs.map(Finding::of_log))
    }

    /// Returns an error for each non-empty pair of files that belongs to no table, live or dropped.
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

fn verify_table(
    info: &TableInfo,
    table: Result<Table<impl Storage>>,
    stored: &mut Stored,
) -> Result<Vec<Finding>> {
    let table = table?;
    stored.add(info.id(), &table)?;
    // Skip `NotInPages` doubts: the comparison with the log reports every such write anyway.
    let is_compared = |error: &Error| {
        matches!(error.kind(), ErrorKind::MuduDb(Problem::InDoubt { doubt: Doubt::NotInPages, .. }))
    };
    let doubts = table.doubts().filter(|doubt| !is_compared(doubt));
    // A fault in the partition catalogs has been reported, but a rule that is missing has not.
    let unknown_rule = info.partitioning().err().filter(|fault| fault.path().is_none());
    let faults = table.verify().chain(unknown_rule).map(Finding::Fault);
    Ok(faults.chain(doubts.map(Finding::Warning)).collect())
}

/// Every write that the pages hold. Writes are kept as randomly keyed hashes, so that no table has
/// to stay open.
#[derive(Default)]
struct Stored {
    tables: BTreeSet<u128>,
    hasher: RandomState,
    /// Maps the hash of a write's table, partition, transaction and key to the hash of its value.
    writes: HashMap<u64, u64>,
    newest_transaction: Option<u64>,
}

impl Stored {
    fn add(&mut self, id: u128, table: &Table<impl Storage>) -> Result<()> {
        self.tables.insert(id);
        for partition in table.partitions() {
            let survey = Partition::survey(partition.id, partition.files.clone());
            for history in survey.histories() {
                for key in history.versions[KEY] {
                    let value = history.version(VALUE, key.timestamp);
                    let value = value
                        .map(|value| survey.partition.record(VALUE, value.spot))
                        .transpose()?;
                    let key_bytes = survey.partition.record(KEY, key.spot)?;
                    let write = (id, partition.id, key.timestamp, &key_bytes[..]);
                    self.writes.insert(
                        self.hasher.hash_one(write),
                        self.hasher.hash_one(value.as_deref()),
                    );
                    self.newest_transaction = self.newest_transaction.max(Some(key.timestamp));
                }
            }
        }
        Ok(())
    }

    fn has(&self, transaction: u64, write: &LoggedWrite<'_>) -> bool {
        let id = (write.table_id(), write.partition(), transaction, write.key_bytes());
        self.writes.get(&self.hasher.hash_one(id)).is_some_and(|&value| {
            // A delta is logged without a value, so for a delta the pages must hold some value.
            (value == self.hasher.hash_one(write.value_bytes())) != write.delta_bytes().is_some()
        })
    }
}

struct Comparison<'a> {
    commits: Commits<'a>,
    stored: Stored,
    /// The ids of MuduDB's internal tables that have already had a warning.
    reported: BTreeSet<u128>,
    /// The newest transaction in the pages, until the log reaches it or reports a fault of its own.
    awaited: Option<u64>,
    folder: &'a Path,
}

impl<'a> Comparison<'a> {
    fn new(commits: Commits<'a>, stored: Stored, folder: &'a Path) -> Self {
        let awaited = stored.newest_transaction;
        Self { commits, stored, reported: BTreeSet::new(), awaited, folder }
    }

    /// Compares the log's next commit with the pages, and returns the findings.
    fn next(&mut self) -> Option<Vec<Finding>> {
        let Commit { transaction, writes, .. } = match self.commits.next() {
            Some(Ok(commit)) => commit,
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
        // Only a transaction's last write to a key reaches the pages.
        let mut last = BTreeMap::new();
        for write in &writes {
            last.insert((write.table_id(), write.partition(), write.key_bytes()), write);
        }
        Some(last.into_values().filter_map(|write| self.compare(transaction, write)).collect())
    }

    fn compare(&mut self, transaction: u64, write: &LoggedWrite<'_>) -> Option<Finding> {
        let id = write.table_id();
        let kind = match write.table() {
            None if id < FIRST_USER_TABLE => {
                let why =
                    format!("the log has data for MuduDB's own table {id}, which is not read");
                self.reported.insert(id).then(|| ErrorKind::Unsupported(why.into()))?
            }
            None => {
                ErrorKind::MuduDb(Problem::NotInPages { transaction, table: format!("table {id}") })
            }
            // A table that was not read has been dropped, or its fault has already been reported.
            Some(_) if !self.stored.tables.contains(&id) => return None,
            Some(_) if self.stored.has(transaction, write) => return None,
            Some(table) => ErrorKind::MuduDb(Problem::NotInPages {
                transaction,
                table: format!("{:?}", table.name()),
            }),
        };
        Some(Finding::Warning(self.commits.log.entry.blame(write.blame(kind.into()))))
    }
}
