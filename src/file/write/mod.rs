//! Writing files: the writer, its index, adding files to a folder, and rewriting a table.

mod append;
mod conversion;
mod indexer;
mod migrate;
mod pages;
mod writer;

pub use migrate::{Destination, Migration};
pub use writer::{FileWriter, WriteOptions};

pub(super) use indexer::Sortedness;
