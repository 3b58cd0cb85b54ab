//! Spark's UnsafeRow, and the streams that hold such rows.
//!
//! The layout is internal to Spark, which does not promise to keep it. This module implements the
//! layout of Spark 4.3 on a little-endian machine.

mod row;
mod stream;

pub use row::{OwnedSparkRow, SparkBuilder, SparkDesc, SparkView};
pub use stream::{END_MARK, Messages, append_message};
