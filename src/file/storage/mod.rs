//! Where the bytes of a file lie, and how a new file gets its name. Nothing here knows a format.
//!
//! To read from somewhere else, such as an object store, implement [`ReadAt`] in `source.rs`.

mod atomic;
mod cache;
pub(super) mod disk;
mod fetch;
pub(super) mod folder;
mod memory;
mod page;
mod pool;
mod positioned;
mod rights;
mod source;
pub(super) mod staging;

pub use atomic::AtomicFile;
pub use memory::Memory;
pub use positioned::Positioned;
pub use source::ReadAt;

pub(crate) use cache::Cache;
pub(crate) use fetch::Fetch;

pub(super) use atomic::names_reached_by;
pub(super) use fetch::{Role, Window};
pub(super) use pool::Opener;
pub(super) use rights::Rights;
pub(super) use source::open_regular;
