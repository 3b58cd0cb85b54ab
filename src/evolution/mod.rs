//! How rows of any earlier schema read as today's. [`matcher`] pairs the fields for every reader.

mod changes;
mod history;
mod matcher;
mod reader;
mod terms;
mod versions;

#[cfg(feature = "arrow")]
pub(crate) use changes::Changes;
pub use history::Evolution;
#[cfg(feature = "std")]
pub(crate) use matcher::Pinned;
pub use reader::SchemaReader;
pub(crate) use terms::Terms;
pub use versions::SchemaVersions;
