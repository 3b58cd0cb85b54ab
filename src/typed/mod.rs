//! Structs as rows and tuples: the derives, their views, and typed files.
//!
//! [`Row`] and [`Tuple`] list the field types and the attributes. Each derive also makes a view
//! type with a getter for each field: `UserRowView` and `UserTupleView` for a struct `User`.
//!
//! A view's last type parameter is its [`Placement`]. The default is what `view_row` and
//! `view_tuple` give, so it is named only for the views of a [`TypedFile`] and for structs nested
//! in a tuple. A function that is generic over it takes them all:
//!
//! ```
//! use tupleview::Tuple;
//! use tupleview::typed::Placement;
//!
//! #[derive(Tuple)]
//! struct User { id: i64, name: String }
//!
//! fn greet<P: Placement>(user: UserTupleView<'_, P>) -> String {
//!     format!("hello, {}", user.name())
//! }
//!
//! let bytes = User { id: 7, name: "alice".into() }.to_tuple()?;
//! assert_eq!(greet(User::view_tuple(&bytes)?), "hello, alice");
//! # Ok::<(), tupleview::Error>(())
//! ```

#![allow(missing_debug_implementations, reason = "only the derives name the types that lack it")]

mod collections;
#[doc(hidden)]
mod field;
#[doc(hidden)]
mod fields;
#[cfg(feature = "std")]
mod file;
#[cfg(feature = "std")]
mod matching;
mod placement;
#[doc(hidden)]
mod record;
mod row;
#[cfg(feature = "std")]
mod rows;
mod scalars;
mod tuple;
#[cfg(feature = "std")]
mod writer;

#[cfg(feature = "std")]
pub use self::{
    file::{FileViewOf, TypedFile},
    rows::{TypedGetMany, TypedScan},
    writer::{SameStruct, TypedWriter},
};
pub use placement::{Fixed, Matched, Placement};
pub use row::{FromRow, Row, RowViewOf};
pub use tuple::{FromTuple, Tuple, TupleViewOf};

/// What the derives' output names. It is no part of the API, and changes with any release.
///
/// Implementing these traits by hand can give wrong answers or panics, but cannot reach unchecked
/// bytes: [`Fields`](fields::Fields) validates with the layout that it reads by, and holds each
/// getter's type to that layout.
#[doc(hidden)]
pub mod derived {
    pub use super::field::{Decode, Digits, Field, Key, Output, Rows, Tuples, node};
    pub use super::fields::{Fields, Wrapper};
    pub use super::record::{DecodeRecord, Record, RecordWriter};
    pub use crate::layout::{Layouts, Node, Plan};
}
