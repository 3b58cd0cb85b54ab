//! MuduDB's tuple format, as its contract publishes it and as MuduDB really writes it.

mod desc;
mod stamp;
mod view_mut;

pub use desc::{Dialect, OwnedTuple, TupleBuilder, TupleDesc, TupleOptions, TupleView};
pub use view_mut::TupleViewMut;
