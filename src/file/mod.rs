//! Files of pages: written once, then read by row number, by key or in order.
//!
//! | Reader | Reads | Gives |
//! |---|---|---|
//! | [`TupleFile`] | a mapping, which is fastest, or a copy in memory | views of the file's own bytes |
//! | [`FileReader`] | a page at a time, in bounded memory, with no `unsafe` | copies of rows |
//! | [`Dataset`] | a folder of files as one table, in the same way | copies of rows |
//!
//! A `.tv` file describes itself. A bare file is pages only, as MuduDB writes them, and
//! [needs a descriptor](ReadOptions::bare) and a [`TupleFile`].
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

mod append;
mod atomic;
mod audit;
mod batch;
mod cache;
mod census;
mod chunks;
mod dataset;
mod directory;
mod fetch;
mod find;
mod folder;
mod format;
mod index;
mod indexer;
mod mark;
mod migrate;
mod open;
mod outline;
mod owned_scan;
mod pages;
mod reader;
mod root;
mod salvage;
mod scan;
mod search;
mod source;
mod store;
#[cfg(test)]
mod tests;
mod tuple_file;
mod verify;
mod writer;

pub use atomic::AtomicFile;
pub use batch::GetMany;
pub use dataset::Dataset;
pub use find::Find;
pub use format::FORMAT_VERSION;
pub use mark::{PageKind, PageMark};
pub use migrate::Migration;
pub use open::ReadOptions;
pub use owned_scan::OwnedScan;
pub use reader::FileReader;
pub use salvage::{Losses, Salvage};
pub use scan::Scan;
pub use source::ReadAt;
pub use tuple_file::TupleFile;
pub use writer::{FileWriter, WriteOptions};

#[cfg(feature = "mududb")]
pub(crate) use scan::resolve_rows;
