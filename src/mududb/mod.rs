//! Reads a MuduDB data directory without a server and without DDL. Nothing is ever written to the
//! directory.
//!
//! ```
//! use tupleview::mududb::Database;
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/mududb/damaged_rows/data");
//! let table = Database::open(path)?.table("damaged_rows")?;
//! let id = table.desc().column::<i32>("id")?;
//! let (mut good, mut broken) = (Vec::new(), Vec::new());
//! for row in table.scan() {
//!     match row {
//!         Ok(row) => good.push(row.get(id)),
//!         Err(error) => broken.push(error),
//!     }
//! }
//! assert_eq!((good.len(), broken[0].key()), (16, Some(r#"{"id": 4}"#)));
//! # Ok::<(), tupleview::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | list and open tables | [`Database`] |
//! | read live rows | [`Table`], [`TableRow`] |
//! | read a table's two files without the catalog | [`TableDesc`], [`Table::open`] |
//! | read the transaction log | [`Database::log`], [`log_frames`] |
//! | check everything | [`Database::verify`] |
//!
//! A table's pages hold every version of each row, and the transaction log tells which version is
//! live. If the log cannot tell, the row's key is listed in the table's [`doubts`](Table::doubts).
//! No file content causes a panic. Anything that cannot be read is reported as an error, so a row
//! is never skipped silently.

mod catalog;
mod chain;
mod column;
mod commits;
mod database;
mod desc;
mod entries;
mod frame;
mod index;
mod log;
mod messagepack;
mod order;
mod partition;
mod partitioning;
mod paths;
mod row;
mod scan;
mod table;
mod verify;

pub use catalog::TableInfo;
pub use column::ColumnDef;
pub use database::Database;
pub use desc::TableDesc;
pub use frame::{LogFrame, log_frames};
pub use log::{Log, LogRecord, LoggedWrite, Operation};
pub use partition::Partition;
pub use partitioning::{PartitionRange, Partitioning};
pub use paths::is_data_directory;
pub use row::{OwnedTableRow, RecordLocation, RowLocation, TableRow};
pub use scan::TableScan;
pub use table::Table;
pub use verify::Finding;

pub use crate::error::mududb::{Doubt, Problem};

/// Indexes into a pair of descriptors, tuples or files. They are also the numbers in file names.
const KEY: usize = 0;
const VALUE: usize = 1;
