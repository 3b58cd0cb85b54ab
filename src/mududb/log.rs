//! The transaction log, decoded one operation at a time.

use std::collections::BTreeMap;
use std::iter::{Flatten, FusedIterator};
use std::{fmt, vec};

use super::entries::{Entries, Entry};
use super::messagepack::Reader;
use super::{KEY, TableInfo, VALUE};
use crate::TupleView;
use crate::error::{Error, ErrorKind, Result};

/// An iterator over the operations in a directory's transaction logs, returned by
/// [`Database::log`](super::Database::log).
///
/// Each fault yields one error, and the iterator then continues with whatever follows the fault:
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

/// One operation in the [`Log`], with the transaction that it belongs to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LogRecord<'a> {
    /// The transaction's number, which is the timestamp of its records in the pages.
    pub transaction: u64,
    /// What the transaction did.
    pub operation: Operation<'a>,
}

/// A step of a transaction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Operation<'a> {
    /// The transaction starts.
    Begin,
    /// A row is inserted, or is replaced as a whole by an SQL `UPDATE`.
    Insert(LoggedWrite<'a>),
    /// A row is deleted. The write has no value.
    Delete(LoggedWrite<'a>),
    /// The transaction's writes take effect.
    Commit,
    /// The transaction is abandoned, and its writes do not take effect.
    Abort,
    /// A procedure changes numbers in a row by a [delta](LoggedWrite::delta_bytes), which is
    /// applied at commit. The logged write has no value, but the whole new tuple is written to the
    /// pages.
    Update(LoggedWrite<'a>),
}

/// A logged write to one row. It owns its bytes, because the log encodes them in a form that cannot
/// be read in place as a tuple.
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
    /// Returns the table that was written to, even if it has since been dropped. Returns `None` if
    /// the catalog has no record of the table.
    pub fn table(&self) -> Option<&'a TableInfo> {
        self.table
    }

    /// Returns the table's [id](TableInfo::id). The id 0 is MuduDB's key-value store, whose keys
    /// and values are not tuples.
    pub fn table_id(&self) -> u128 {
        self.table_id
    }

    /// Returns the [id](super::Partition::id) of the partition that was written to.
    pub fn partition(&self) -> u128 {
        self.partition
    }

    /// Returns the key's bytes as they were logged, without validating them.
    pub fn key_bytes(&self) -> &[u8] {
        &self.key
    }

    /// Returns the value's bytes as they were logged, without validating them. Returns `None`
    /// unless the write is an insert.
    pub fn value_bytes(&self) -> Option<&[u8]> {
        self.value.as_deref()
    }

    /// Returns the delta as it was logged, or `None` unless the write is an [`Operation::Update`].
    ///
    /// The bytes are the MessagePack encoding of `[[column position, operation, operand], ...]`.
    pub fn delta_bytes(&self) -> Option<&[u8]> {
        self.delta.as_deref()
    }

    /// Validates the key and returns it as a tuple, in time linear in its size.
    ///
    /// # Errors
    /// Fails if the table's layout is not known, or if the tuple is broken.
    pub fn key_tuple(&self) -> Result<TupleView<'_>> {
        self.view(KEY, &self.key)
    }

    /// Validates the value and returns it as a tuple, in time linear in its size. Returns `None`
    /// unless the write is an insert.
    ///
    /// # Errors
    /// Fails if the table's layout is not known, or if the tuple is broken. The error includes the
    /// row's key if the key can be read.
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

    /// Decodes the entry's next record. After an outer error the rest of the entry is skipped.
    /// After an inner error, decoding continues with the next operation.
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
