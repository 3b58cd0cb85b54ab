//! MuduDB's tuple format, as its contract publishes it and as MuduDB really writes it.

mod desc;
mod gate;
mod stamp;
mod view_mut;

pub use desc::{Dialect, OwnedTuple, TupleBuilder, TupleDesc, TupleOptions, TupleView};
pub(crate) use gate::Gate;
pub use view_mut::TupleViewMut;
