//! What only a MuduDB data directory can have wrong with it. Users find these types in `mududb`.

/// The cause of an error that is particular to MuduDB, inside [`ErrorKind::MuduDb`](crate::ErrorKind::MuduDb).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant's fields")]
pub enum Problem {
    /// The directory has no table of this name.
    #[error("no table is named {name:?}; the tables are {tables:?}")]
    UnknownTable { name: String, tables: Vec<String> },
    /// A log ends in a frame or an entry that was not written in full. The entries before it are good.
    #[error("the log has a torn tail: its last {bytes} bytes are not a whole entry")]
    TornLog { bytes: u64 },
    /// The log has a committed write that the table's pages lack.
    #[error(
        "transaction {transaction} is committed in the log, but its write to {table} is not in the pages"
    )]
    #[non_exhaustive]
    NotInPages { transaction: u64, table: String },
    /// The files of a table do not decide which version of a key is live.
    #[error(
        "the key{} is in doubt: {doubt}",
        if *is_taken_as_deleted { " is taken as deleted, but that" } else { "'s live version" }
    )]
    #[non_exhaustive]
    InDoubt { doubt: Doubt, is_taken_as_deleted: bool },
}

/// Why MuduDB's files do not decide which version of a key committed last, and the guess that is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Doubt {
    /// There is no transaction log. The highest timestamp is taken, which is right unless the key's
    /// writers overlapped.
    #[error("there is no transaction log to say which of its versions committed last")]
    NoLog,
    /// The log lacks some of the key's versions. The last that it has is taken, unless it has none, or
    /// is torn or damaged and lacks one with a higher timestamp.
    #[error("the log lacks some of its versions, so it was cut, damaged or started anew")]
    NotInLog,
    /// The key was written by more than one worker. The highest timestamp is taken.
    #[error("it is in the logs of two workers, and nothing orders them")]
    SeveralLogs,
    /// The key's last committed write failed, or has not reached the pages. What they hold is taken.
    #[error("the log's last write to it is not in the pages")]
    NotInPages,
}
