//! Where the bytes of a file lie, and how a new file gets its name. Nothing here knows a format.
//!
//! To read from somewhere else, such as an object store, implement [`ReadAt`] in `source.rs`.

mod atomic;
mod cache;
mod fetch;
mod memory;
mod page;
mod pool;
mod positioned;
mod rights;
mod source;

pub use atomic::AtomicFile;
pub use memory::Memory;
pub use positioned::Positioned;
pub use source::ReadAt;

pub(crate) use cache::Cache;
pub(crate) use fetch::Fetch;

pub(super) use atomic::{Gate, Namer, attempt, names_reached_by};
pub(super) use fetch::{Role, Window};
pub(super) use source::open_regular;
