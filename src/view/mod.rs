//! Reading: views of records, lists and maps, the handles into them, and the values they give.
//!
//! A view checks one level of nesting when it is made. After that, reading a scalar, text or binary
//! from it cannot fail, and stepping into a list, map or struct returns a `Result`.

mod column;
mod columns;
mod compare;
mod display;
mod fields;
mod from_field;
mod get;
mod into_owned;
mod list;
mod map;
mod owned;
mod peek;
mod record;
mod slice;
mod tree;
mod value;

pub(crate) use column::turn_of;
pub use column::{Column, FieldKey};
pub(crate) use columns::for_tuples;
pub use columns::{ColumnTypes, Columns};
pub(crate) use from_field::outcome;
pub use from_field::{ColumnType, FromField};
pub use get::{HandleOf, Readable};
pub use list::ListIter;
pub use map::MapIter;
pub use owned::Owned;
pub use record::{StructView, View};
pub use slice::{NativeItem, SliceItem};
pub use value::{ListView, MapView, OwnedValue, Value};
