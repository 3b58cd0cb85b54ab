//! Tables in files: written once, then read by row number, by key or in order.
//!
//! A [`Table`] is a `.tv` file or a folder of them. It has two names, for its two storages:
//!
//! | Name | Reads | Gives |
//! |---|---|---|
//! | [`TupleFile`] | a mapping, which is fastest, or a copy in memory | views of the file's own bytes |
//! | [`FileReader`] | a page at a time, in bounded memory, with no `unsafe` | copies of rows |
//!
//! A folder's table can also change: [`Dataset`] and [`FolderWriter`] append, upsert and delete rows, a commit at a time.
//!
//! Both have the same methods, and [`typed`](Table::typed) reads either as a derived struct. A `.tv` file
//! describes itself. A bare file is pages only, as MuduDB writes them, and [needs a descriptor](ReadOptions::bare).
//!
//! ```
//! use tupleview::file::{FileWriter, TupleFile};
//! use tupleview::{TupleBuilder, TupleDesc};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("users.tv");
//! let desc = TupleDesc::new(&"id:i64, name:text".parse()?)?;
//! let mut builder = TupleBuilder::new(&desc);
//! let mut writer = FileWriter::create(&path, &desc)?;
//! for (id, name) in [(7, "alice"), (8, "bob")] {
//!     writer.push_bytes(builder.set("id", id)?.set("name", name)?.finish()?)?;
//! }
//! writer.finish()?;
//!
//! let file = TupleFile::open(&path)?;
//! let name = file.desc().column::<&str>("name")?;
//! assert_eq!(file.get(1)?.get(name), "bob");
//! for row in file.scan() {
//!     println!("{}", row?.get(name));
//! }
//! # Ok::<(), tupleview::Error>(())
//! ```
//!
//! No content of a file causes a panic. A page is checked when it is first used, and a row each
//! time it is read. One bad page or row is one error, and the others stay readable.

mod format;
mod repair;
mod storage;
mod table;
#[cfg(test)]
mod tests;
mod write;

pub use format::{FORMAT_VERSION, Operation, PageKind, VersionInfo};
pub use repair::{LoosePages, Losses, PageReport, Salvage};
pub use storage::{AtomicFile, Memory, Positioned, ReadAt};
pub use table::{
    Dataset, FileReader, Find, GetMany, OwnedScan, ReadOptions, Scan, Storage, Table, TupleFile,
};
pub use write::{
    Destination, FileWriter, FolderWriter, Migration, Vacuumed, WriteMode, WriteOptions,
};

#[cfg(feature = "arrow")]
pub(crate) use table::Cursor;
#[cfg(feature = "mududb")]
pub(crate) use {storage::Cache, storage::folder::is_mududbs, table::resolve_rows};
