//! Files of pages: written once, then read in place, from memory or through a mapping.
//!
//! A `.tv` file describes itself and finds any row by number. A bare file is pages only, as MuduDB
//! writes them, and [needs a descriptor](ReadOptions::bare). [`TupleFile`] reads both.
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

mod atomic;
mod batch;
mod directory;
mod format;
mod mark;
mod migrate;
mod open;
mod reader;
mod scan;
mod store;
#[cfg(test)]
mod tests;
mod verify;
mod writer;

pub use atomic::AtomicFile;
pub use batch::GetMany;
pub use format::FORMAT_VERSION;
pub use mark::{PageKind, PageMark};
pub use migrate::Migration;
pub use open::ReadOptions;
pub use reader::TupleFile;
pub use scan::Scan;
pub use writer::{FileWriter, WriteOptions};

#[cfg(feature = "mududb")]
pub(crate) use scan::resolve_rows;
