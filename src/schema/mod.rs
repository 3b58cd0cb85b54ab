//! Named, typed fields, and their text form. A schema knows nothing of any byte layout.

mod display;
mod parse;
mod types;

pub(crate) use display::write_name;
pub(crate) use parse::is_word_char;
pub use types::{DataType, Field, FieldType, Schema};
pub(crate) use types::{PLAIN_TYPES, check_growth};
