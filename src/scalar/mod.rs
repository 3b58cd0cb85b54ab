//! The value types that Rust lacks: decimals, dates and times.

mod convert;
mod decimal;
mod iso;
mod nanos;
mod number;
mod number_order;
mod time;
pub(crate) mod uuid;

pub use decimal::Decimal;
pub(crate) use decimal::DecimalRange;
pub(crate) use nanos::NANOS_PER_MICRO;
pub use nanos::{DurationNs, TimestampNs, TimestampTzNs};
pub(crate) use number::Number;
pub(crate) use time::MICROS_PER_DAY;
pub use time::{Date, Duration, Time, Timestamp, TimestampTz};
