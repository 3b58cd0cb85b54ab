//! Structs as rows and tuples: the derives, their views, and typed files.
//!
//! [`Row`] and [`Tuple`] list the field types and the attributes. Each derive also makes a view
//! type with a getter for each field: `UserRowView` and `UserTupleView` for a struct `User`.
//!
//! A view's last type parameter is its [`Placement`]. The default is what `view_row` and
//! `view_tuple` give, so it is named only for the views of a [`Reader`] or a [`TypedFile`], and for structs nested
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

mod array;
mod character;
mod collections;
mod convert;
mod encode;
#[cfg(feature = "std")]
mod file;
mod fingerprint;
mod foreign;
mod owned;
mod placement;
mod pointers;
mod reader;
#[doc(hidden)]
mod record;
#[doc(hidden)]
mod record_writer;
mod row;
#[cfg(feature = "std")]
mod rows;
mod scalars;
#[doc(hidden)]
mod storable;
mod times;
mod try_from;
mod tuple;
#[doc(hidden)]
mod variants;
#[doc(hidden)]
mod wrapper;
#[cfg(feature = "std")]
mod writer;

#[cfg(feature = "std")]
pub use self::{
    file::{TypedFile, TypedTable},
    rows::TypedRows,
    writer::{SameStruct, TypedWriter},
};
pub use array::ArrayView;
pub use convert::Convert;
pub use owned::OwnedView;
pub use placement::{Fixed, Matched, Placement};
pub use reader::{Reader, RowReader, TupleReader, Versions};
pub use record::MatchedViewOf;
pub use row::{FromRow, Row, RowViewOf};
pub use tuple::{FromTuple, Tuple, TupleViewOf};

/// What the derives' output names. It is no part of the API, and changes with any release.
///
/// Implementing these traits by hand can give wrong answers or panics, but cannot reach unchecked
/// bytes: [`Fields`](record::Fields) validates with the layout that it reads by.
#[doc(hidden)]
pub mod derived {
    pub use super::convert::{As, Convert, Loaded, flat, write_converted};
    pub use super::placement::{Inner, Nests};
    pub use super::pointers::{Boxed, Pointee};
    pub use super::record::{DecodeRecord, Fields, Record};
    pub use super::record_writer::RecordWriter;
    pub use super::storable::{
        Decode, Digits, Field, Item, Key, Micros, Nanos, Output, Present, Rows, Style, Styles,
        Tuples, View, node,
    };
    pub use super::variants::{Bare, Chosen, UNIT, Variants, in_variant, unknown_discriminant};
    pub use super::wrapper::{Plain, Wrapper};
    pub use crate::layout::{Layouts, Node, Tables};
}
