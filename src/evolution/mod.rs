//! Reads rows of any earlier schema as the current schema. [`matcher`] pairs the fields for every
//! kind of reader.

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
