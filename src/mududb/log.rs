//! The transaction log, decoded one operation at a time.

use std::collections::BTreeMap;
use std::iter::{Flatten, FusedIterator};
use std::{fmt, vec};

use super::entries::{Entries, Entry};
use super::messagepack::Reader;
use super::{KEY, TableInfo, VALUE};
use crate::TupleView;
use crate::error::{Error, ErrorKind, Result};

/// The operations in a directory's transaction logs, from [`Database::log`](super::Database::log).
///
/// Each fault is one error item, and reading goes on with whatever comes after it:
///
/// | Fault | Kind | Lost |
/// |---|---|---|
/// | the end of a log was not written in full | [`TornLog`](super::Problem::TornLog) | that entry |
/// | a bad frame with more frames after it | that of the frame's fault | the rest of its chunk |
/// | missing frames, or an entry that does not decode | [`Corrupt`](ErrorKind::Corrupt) | the rest of the entry |
/// | an operation that is not one of [`Operation`] | [`Unsupported`](ErrorKind::Unsupported) | that operation |
///
/// ```
/// use tupleview::mududb::{Database, Operation};
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/mududb/small_log/data");
/// let database = Database::open(path)?;
/// for record in database.log()? {
///     let record = record?;
///     if let Operation::Delete(write) = &record.operation {
///         assert_eq!((record.transaction, write.key_tuple()?.try_get::<i32>("id")?), (10, 5));
///     }
/// }
/// # Ok::<(), tupleview::Error>(())
/// ```
#[must_use = "a log reads nothing until it is iterated"]
pub struct Log<'a> {
    tables: &'a BTreeMap<u128, TableInfo>,
    entries: Flatten<vec::IntoIter<Entries>>,
    pub(super) entry: Entry,
    /// `None` between entries.
    progress: Option<Progress>,
}

/// How far an entry, which is `[[[transaction, [operation...]]...]]`, has been read.
#[derive(Clone, Copy, Default)]
struct Progress {
    offset: usize,
    transactions_left: u32,
    transaction: u64,
    operations_left: u32,
}

/// One item of the [`Log`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LogRecord<'a> {
    /// The transaction's number, which is the timestamp of its records in the pages.
    pub transaction: u64,
    /// What it did.
    pub operation: Operation<'a>,
}

/// A step of a transaction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Operation<'a> {
    /// The transaction starts.
    Begin,
    /// A row is inserted or, by SQL's `UPDATE`, replaced whole.
    Insert(LoggedWrite<'a>),
    /// A row is deleted. The write has no value.
    Delete(LoggedWrite<'a>),
    /// The transaction's writes take effect.
    Commit,
    /// They do not.
    Abort,
    /// Numbers in a row are changed at commit, by a [delta](LoggedWrite::delta_bytes) from a
    /// procedure. The write has no value: the pages get the whole new tuple.
    Update(LoggedWrite<'a>),
}

/// The row of a write. It owns its bytes, as the log does not store them as a tuple does.
#[derive(Clone, Debug)]
pub struct LoggedWrite<'a> {
    table: Option<&'a TableInfo>,
    table_id: u128,
    partition: u128,
    key: Vec<u8>,
    value: Option<Vec<u8>>,
    delta: Option<Vec<u8>>,
}

impl<'a> LoggedWrite<'a> {
    /// The table, even if it was dropped since, unless the catalog never had it.
    pub fn table(&self) -> Option<&'a TableInfo> {
        self.table
    }

    /// The table's [id](TableInfo::id). 0 is MuduDB's key-value store, whose bytes are not tuples.
    pub fn table_id(&self) -> u128 {
        self.table_id
    }

    /// The partition's [id](super::Partition::id).
    pub fn partition(&self) -> u128 {
        self.partition
    }

    /// The key as logged, which is not validated.
    pub fn key_bytes(&self) -> &[u8] {
        &self.key
    }

    /// The value as logged, which is not validated. Only an insert has one.
    pub fn value_bytes(&self) -> Option<&[u8]> {
        self.value.as_deref()
    }

    /// For an update, MessagePack of `[[column position, operation, operand], ...]`, as logged.
    pub fn delta_bytes(&self) -> Option<&[u8]> {
        self.delta.as_deref()
    }

    /// Validates the key, in time linear in its bytes.
    ///
    /// # Errors
    /// The table's layout is not known, or the tuple is broken.
    pub fn key_tuple(&self) -> Result<TupleView<'_>> {
        self.view(KEY, &self.key)
    }

    /// Validates the value, in time linear in its bytes. Only an insert has one.
    ///
    /// # Errors
    /// The table's layout is not known, or the tuple is broken. The error then has the row's key.
    pub fn value_tuple(&self) -> Result<Option<TupleView<'_>>> {
        let value = self.value_bytes().map(|value| self.view(VALUE, value));
        value.transpose().map_err(|error| self.blame(error))
    }

    fn view<'s>(&'s self, part: usize, bytes: &'s [u8]) -> Result<TupleView<'s>> {
        let unknown = || format!("a write to table {}, which the catalog lacks", self.table_id);
        let table = self.table.ok_or_else(|| ErrorKind::Unsupported(unknown().into()))?;
        TupleView::new(&table.desc()?.tuples[part], bytes)
    }

    pub(super) fn blame(&self, error: Error) -> Error {
        self.key_tuple().into_iter().fold(error, Error::with_key)
    }
}

impl<'a> Log<'a> {
    pub(super) fn new(logs: Vec<Entries>, tables: &'a BTreeMap<u128, TableInfo>) -> Self {
        Self { tables, entries: logs.into_iter().flatten(), entry: Entry::none(), progress: None }
    }

    /// The entry's next record. An outer error ends the entry, and an inner one does not.
    fn decode(&mut self, mut at: Progress) -> Result<Option<Result<LogRecord<'a>>>> {
        let mut reader = Reader(&self.entry.payload[at.offset..]);
        if at.offset == 0 {
            reader.record("a log entry", 1)?;
            at.transactions_left = reader.array()?;
        }
        while at.operations_left == 0 {
            if at.transactions_left == 0 {
                return reader.end().map(|()| None);
            }
            reader.record("a transaction", 2)?;
            (at.transaction, at.operations_left) = (reader.number()?, reader.array()?);
            at.transactions_left -= 1;
        }
        let start = reader;
        let operation = self.operation(&mut reader, at.transaction);
        if operation.is_err() {
            reader = start;
            reader.skip()?;
        }
        at.offset = self.entry.payload.len() - reader.0.len();
        at.operations_left -= 1;
        self.progress = Some(at);
        Ok(Some(operation.map(|operation| LogRecord { transaction: at.transaction, operation })))
    }

    fn operation(&self, reader: &mut Reader<'_>, transaction: u64) -> Result<Operation<'a>> {
        let name = match reader.variant()? {
            ("Begin", false) => return Ok(Operation::Begin),
            ("Commit", false) => return Ok(Operation::Commit),
            ("Abort", false) => return Ok(Operation::Abort),
            ("Write", true) => match reader.variant()? {
                ("Insert", true) => return self.write(reader, true).map(Operation::Insert),
                ("Delete", true) => return self.write(reader, false).map(Operation::Delete),
                ("Update", true) => {
                    let mut write = self.write(reader, true)?;
                    write.delta = write.value.take();
                    return Ok(Operation::Update(write));
                }
                (name, _) => name,
            },
            (name, _) => name,
        };
        let why = format!("the operation {name:?} of transaction {transaction}");
        Err(ErrorKind::Unsupported(why.into()).into())
    }

    fn write(&self, reader: &mut Reader<'_>, has_value: bool) -> Result<LoggedWrite<'a>> {
        reader.record("a write", 4 + u32::from(has_value))?;
        let (table_id, partition, _tuple_id) = (reader.id()?, reader.id()?, reader.number()?);
        let (key, value) = (reader.bytes()?, has_value.then(|| reader.bytes()).transpose()?);
        let table = self.tables.get(&table_id);
        Ok(LoggedWrite { table, table_id, partition, key, value, delta: None })
    }
}

impl<'a> Iterator for Log<'a> {
    type Item = Result<LogRecord<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let progress = match self.progress.take() {
                Some(progress) => progress,
                None => match self.entries.next()? {
                    Ok(entry) => {
                        self.entry = entry;
                        Progress::default()
                    }
                    Err(fault) => return Some(Err(fault)),
                },
            };
            if let Some(record) = self.decode(progress).unwrap_or_else(|fault| Some(Err(fault))) {
                return Some(record.map_err(|fault| self.entry.blame(fault)));
            }
        }
    }
}

impl FusedIterator for Log<'_> {}

impl fmt::Debug for Log<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log").field("path", &self.entry.path).finish_non_exhaustive()
    }
}
