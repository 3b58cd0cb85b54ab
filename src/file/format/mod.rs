//! Each kind of file, drawn and parsed in one place. Nothing here knows where bytes come from.
//!
//! A new file version is a file beside `dense.rs` that implements `Version`. `outline.rs` chooses
//! among the versions, and nothing outside this folder knows which one a file has.

mod ahead;
mod array;
mod bare;
pub(super) mod columns;
pub(super) mod commit;
pub(super) mod dense;
pub(super) mod dense_page;
mod frame;
pub(super) mod index;
mod outline;
mod slotted;
mod slotted_page;
mod tree;
mod version;
mod walk;

pub use commit::{Operation, VersionInfo};
pub use dense::FORMAT_VERSION;
pub use version::PageKind;

pub(super) use array::{Array, Item};
pub(super) use bare::Bare;
pub(super) use frame::{Finder, Frame, Whole};
pub(super) use outline::{Outline, Record};
pub(super) use version::{
    MOST_DESCRIPTOR_BYTES, Position, Post, Seek, Span, check_page_size, describe,
};
pub(super) use walk::{Sweep, Walk};
