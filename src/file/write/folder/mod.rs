//! Changing a folder's table. A change is a function from one version to the next. `race.rs`
//! applies it to the newest version, and retries whenever another writer takes the next version
//! number first.

mod admit;
mod alter;
mod compact;
mod dataset;
mod delete;
mod describe;
mod filter;
mod keyed;
mod load;
mod merge;
mod race;
mod survey;
mod take_in;
#[cfg(test)]
mod tests;
mod vacuum;
mod workshop;
mod writer;

pub use load::WriteMode;
pub use vacuum::Vacuumed;
pub use writer::FolderWriter;
