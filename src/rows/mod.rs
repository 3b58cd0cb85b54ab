//! Tuples in memory, for a sort, a join or a queue.

mod runs;
mod sort;
mod splice;
mod store;

pub use splice::Splice;
pub use store::{Rows, RowsIter};
