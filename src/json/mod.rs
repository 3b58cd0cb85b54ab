//! Converts rows to and from JSON, without loss.
//!
//! ```
//! use tupleview::{TupleBuilder, TupleDesc, TupleView, json};
//!
//! let desc = TupleDesc::new(&"id:i64, price:decimal(6,2), tags:list<text>?".parse()?)?;
//! let mut builder = TupleBuilder::new(&desc);
//! let bytes = json::read_row(r#"{"price": 9.5, "id": 7}"#, &mut builder)?;
//!
//! let row = TupleView::new(&desc, bytes)?;
//! assert_eq!(json::to_string(row)?, r#"{"id":7,"price":"9.50","tags":null}"#);
//! # Ok::<(), tupleview::Error>(())
//! ```
//!
//! | Type | Written as | Also read from |
//! |---|---|---|
//! | `bool` | `true`, `false` | |
//! | integers up to 64 bits | a number | a string; a form such as `1.0` or `1e3`, if its value is whole |
//! | `i128`, `u128` | a string | a number |
//! | `f32`, `f64` | a number, or `"NaN"`, `"inf"`, `"-inf"`. An `f32` is written as the `f64` of exactly the same value. | a string |
//! | `decimal(p,s)` | a string with `s` decimal places | a number |
//! | `date`, `time` | `"2024-02-29"`, `"12:34:56.000000"` | a time with fewer fractional digits |
//! | `timestamp` | `"2024-02-29T12:34:56.000000"` | a space in place of the `T`; a date alone, which means its midnight |
//! | `timestamptz` | the same form in UTC, followed by `Z` | any UTC offset |
//! | `timestamp_ns`, `timestamptz_ns` | the same two forms, with nine fractional digits | |
//! | `duration` | a number of microseconds | a string |
//! | `duration_ns` | a number of nanoseconds | a string |
//! | `text` | a string | |
//! | `binary`, `binary(n)` | a string of lower-case hex | upper case |
//! | `uuid` | `"67e55044-10b1-426f-9247-bb680e5fe0c8"` | upper case; no hyphens |
//! | `list` | an array, which has `n` items for `list<T,n>` | |
//! | `map` | an array of `[key, value]` pairs, in stored order | an object |
//! | `struct`, a row | an object | an object with its keys in any order, which may omit nullable fields |
//! | NULL | `null` | |
//!
//! Numbers are parsed directly from their digits. A float field takes the nearest value that it can
//! hold, but a number that would round to zero or to infinity is an error. For any other field, a
//! value that the field cannot hold exactly is an error. Every NaN is written as `"NaN"`, whatever
//! its sign and payload.

mod members;
mod read;
mod scalar;
mod write;

pub use members::for_each_member;
pub use read::{ReadOptions, read_row};
pub use write::{to_string, write_fields, write_plain, write_row, write_value};
