//! The errors that are specific to a MuduDB data directory. The `mududb` module exports these
//! types.

/// The cause of an error that is specific to MuduDB. It is found inside
/// [`ErrorKind::MuduDb`](crate::ErrorKind::MuduDb).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant's fields")]
pub enum Problem {
    /// The directory has no table of this name.
    #[error("no table is named {name:?}; the tables are {tables:?}")]
    UnknownTable { name: String, tables: Vec<String> },
    /// A log ends in a frame or an entry that was not written in full. The entries before it are
    /// valid.
    #[error("the log has a torn tail: its last {bytes} bytes are not a whole entry")]
    TornLog { bytes: u64 },
    /// The log has a committed write that the table's pages lack.
    #[error(
        "transaction {transaction} is committed in the log, but its write to {table} is not in the pages"
    )]
    #[non_exhaustive]
    NotInPages { transaction: u64, table: String },
    /// The files of a table do not determine which version of a key is live.
    #[error(
        "the key{} is in doubt: {doubt}",
        if *is_taken_as_deleted { " is taken as deleted, but that" } else { "'s live version" }
    )]
    #[non_exhaustive]
    InDoubt { doubt: Doubt, is_taken_as_deleted: bool },
}

/// The reason why MuduDB's files do not determine which version of a key was committed last. Each
/// variant says which version is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Doubt {
    /// There is no transaction log. The version with the highest timestamp is read, which is
    /// correct unless the transactions that wrote the key overlapped.
    #[error("there is no transaction log to say which of its versions committed last")]
    NoLog,
    /// The log lacks some of the key's versions, so the last version that the log has is read.
    /// There are two exceptions. If the log has none of the versions, the one with the highest
    /// timestamp is read. If the log is torn or damaged, and versions that it lacks have higher
    /// timestamps than its last, the highest of those is read.
    #[error("the log lacks some of its versions, so it was cut, damaged or started anew")]
    NotInLog,
    /// More than one worker wrote the key. The version with the highest timestamp is read.
    #[error("it is in the logs of two workers, and nothing orders them")]
    SeveralLogs,
    /// The key's last committed write failed, or has not reached the pages. The version that the
    /// pages hold is read.
    #[error("the log's last write to it is not in the pages")]
    NotInPages,
}
