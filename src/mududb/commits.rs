//! The log as whole transactions.

use std::collections::HashMap;

use super::order::Committed;
use super::{Log, LogRecord, LoggedWrite, Operation};
use crate::error::Result;

/// The transactions that committed, in that order within each worker's log, and the log's faults.
pub(super) struct Commits<'a> {
    pub log: Log<'a>,
    /// The writes of unfinished transactions, by log and transaction. MuduDB writes a transaction
    /// as one entry, so this normally holds only one transaction.
    open: HashMap<(usize, u64), Vec<LoggedWrite<'a>>>,
}

pub(super) struct Commit<'a> {
    log: usize,
    pub transaction: u64,
    pub writes: Vec<LoggedWrite<'a>>,
}

impl<'a> Commits<'a> {
    pub fn new(log: Log<'a>) -> Self {
        Self { log, open: HashMap::new() }
    }
}

impl<'a> Iterator for Commits<'a> {
    type Item = Result<Commit<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let LogRecord { transaction, operation } = match self.log.next()? {
                Ok(record) => record,
                Err(fault) => return Some(Err(fault)),
            };
            let id @ (log, _) = (self.log.entry.log, transaction);
            match operation {
                Operation::Insert(write) | Operation::Update(write) | Operation::Delete(write) => {
                    self.open.entry(id).or_default().push(write)
                }
                Operation::Begin | Operation::Abort => drop(self.open.remove(&id)),
                Operation::Commit => {
                    let writes = self.open.remove(&id).unwrap_or_default();
                    return Some(Ok(Commit { log, transaction, writes }));
                }
            }
        }
    }
}

impl Commit<'_> {
    pub fn writes(&self) -> impl Iterator<Item = Committed<'_>> {
        self.writes.iter().map(|write| Committed {
            log: self.log,
            transaction: self.transaction,
            table: write.table_id(),
            partition: write.partition(),
            key: write.key_bytes(),
            leaves_row: write.value_bytes().or(write.delta_bytes()).is_some(),
        })
    }
}
