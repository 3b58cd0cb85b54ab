//! Writing: builders of records, lists and maps, and the values they take.
//!
//! Everything is written straight into one buffer, through a [`Sink`]. A write that fails, or a
//! nested builder that is dropped unfinished, leaves the buffer as it was.

mod builder;
mod copy;
mod draft;
mod key;
mod list;
mod map;
mod pending;
mod progress;
mod record;
mod scalar;
mod scoped;
mod sink;
mod structure;
mod to_field;
mod values;
mod whole_row;

pub use builder::Builder;
#[cfg(feature = "arrow")]
pub(crate) use draft::Draft;
pub use key::{Fits, SetKey};
pub use list::ListBuilder;
pub use map::MapBuilder;
pub(crate) use scalar::with_fixed_bytes;
pub use scoped::{Chain, Scoped};
pub use sink::Sink;
pub use structure::StructBuilder;
pub use to_field::ToField;
#[cfg(feature = "std")]
pub(crate) use to_field::bytes_as;
pub use whole_row::RowValues;
