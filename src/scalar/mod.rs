//! The value types that Rust lacks: decimals, dates and times.

mod convert;
mod decimal;
mod iso;
mod time;

pub use decimal::Decimal;
pub use time::{Date, Duration, Time, Timestamp, TimestampTz};
