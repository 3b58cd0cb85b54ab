//! Reading: views of records, lists and maps, the handles into them, and the values they give.
//!
//! A view checks one level when it is made. After that no scalar, text or binary getter on it can
//! fail, and stepping into a list, map or struct gives a `Result`.

mod column;
mod dynamic;
mod from_field;
mod list;
mod map;
mod owned;
mod view;

pub use column::{Column, FieldKey};
pub use dynamic::Value;
pub(crate) use from_field::outcome;
pub use from_field::{ColumnType, FromField};
pub use list::{ListIter, ListView, SliceItem};
pub use map::{MapIter, MapView};
pub use owned::Owned;
pub use view::{StructView, View};
