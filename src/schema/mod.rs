//! Named, typed fields, and their text form. A schema knows nothing of any byte layout.

mod display;
#[cfg(feature = "std")]
pub(crate) mod matching;
mod parse;
mod types;

pub use types::{DataType, Field, FieldType, Schema};
pub(crate) use types::{PLAIN_TYPES, check_growth};
