//! Rows to and from JSON, without loss.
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
//! | integers up to 64 bits | a number | a string; `1.0` or `1e3` if it is whole |
//! | `i128`, `u128` | a string | a number |
//! | `f32`, `f64` | a number, or `"NaN"`, `"inf"`, `"-inf"`; an `f32` as its exact `f64` | a string |
//! | `decimal(p,s)` | a string with `s` places | a number |
//! | `date`, `time` | `"2024-02-29"`, `"12:34:56.000000"` | fewer digits of a second |
//! | `timestamp` | `"2024-02-29T12:34:56.000000"` | a space for the `T`; a date, as its midnight |
//! | `timestamptz` | the same in UTC, with a `Z` | any offset |
//! | `duration`; `duration_ns` | a number of microseconds; of nanoseconds | a string |
//! | `text` | a string | |
//! | `binary`, `binary(n)` | a string of lower-case hex | upper case |
//! | `uuid` | `"67e55044-10b1-426f-9247-bb680e5fe0c8"` | upper case; no hyphens |
//! | `list` | an array, which has `n` items for `list<T,n>` | |
//! | `map` | an array of `[key, value]` pairs, in stored order | an object |
//! | `struct`, a row | an object | keys in any order; a nullable field may be missing |
//! | NULL | `null` | |
//!
//! Numbers are read from their digits. A float takes the nearest value, short of becoming zero or
//! infinite; any other value that its field cannot hold exactly is an error. Every NaN is one NaN.

mod members;
mod read;
mod scalar;
mod write;

pub use members::for_each_member;
pub use read::{ReadOptions, read_row};
pub use write::{to_string, write_fields, write_plain, write_row, write_value};
