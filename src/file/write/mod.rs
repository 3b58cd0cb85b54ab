//! Writing files: the writer, its index, changing a folder, and rewriting a table.

mod conversion;
mod folder;
mod indexer;
mod migrate;
mod pages;
mod rewrite;
mod writer;

pub use folder::{FolderWriter, Vacuumed, WriteMode};
pub use migrate::{Destination, Migration};
pub use writer::{FileWriter, WriteOptions};

pub(super) use indexer::Sortedness;
