//! Reading rows by number, by key and in order, across the parts of a table. Nothing here depends
//! on a file's format version.

mod batch;
mod bounds;
mod cursor;
pub(super) mod files;
mod find;
#[cfg(fuzzing)]
mod fuzzing;
mod get;
mod open;
mod pages;
mod part;
mod parts;
mod range;
mod scan;
mod storage;
pub(super) mod versions;
mod whole;

pub use find::Find;
pub use get::GetMany;
pub use open::ReadOptions;
pub use parts::{Dataset, FileReader, Table, TupleFile};
pub use scan::{OwnedScan, Scan};
pub use storage::Storage;

pub(super) use whole::RowRange;

pub(crate) use cursor::Cursor;
#[cfg(feature = "mududb")]
pub(crate) use cursor::resolve_rows;
