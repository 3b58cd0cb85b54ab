//! Validate a binary row once, then read its fields in place.

#![cfg_attr(not(feature = "std"), no_std)]
#![warn(missing_docs, missing_debug_implementations)]

extern crate alloc;

mod error;
#[cfg(feature = "std")]
pub mod file;
pub mod fory;
pub mod limits;
#[cfg(feature = "std")]
pub mod page;
mod scalar;
mod schema;

pub use error::{Error, ErrorKind, Result};
pub use scalar::{Date, Decimal, Duration, Time, Timestamp, TimestampTz};
pub use schema::{DataType, Field, FieldType, Schema};
