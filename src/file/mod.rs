//! Tables stored in files. A file is written once, and then read by row number, by key or in order.
//!
//! A [`Table`] is an open `.tv` file, or a folder of such files. It has two type aliases, which
//! differ in how they get at the bytes:
//!
//! | Alias | How it reads | What it returns |
//! |---|---|---|
//! | [`TupleFile`] | from a memory map (fastest) or a copy in memory | views of the file's bytes |
//! | [`FileReader`] | a page at a time, in bounded memory, with no `unsafe` | copies of rows |
//!
//! Both have the same methods, and [`typed`](Table::typed) reads the rows of either as a derived
//! struct.
//!
//! A table in a folder can also be changed: [`Dataset`] and [`FolderWriter`] append, upsert and
//! delete rows. The folder's `.tv` files are called *parts*. Each change is one *commit*, which
//! creates a new *version* of the table.
//!
//! A `.tv` file stores its own descriptor. A *bare* file holds only pages, as MuduDB writes them,
//! so you must [supply its descriptor](ReadOptions::bare).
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
//! Nothing that a file contains can cause a panic. A page is checked when it is first used, and a
//! row is checked each time it is read. A damaged page or row causes one error, and the other pages
//! and rows stay readable.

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
