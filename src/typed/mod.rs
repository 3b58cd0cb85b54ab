//! Stores Rust structs as rows and tuples, and reads them through derived views and typed files.
//!
//! The pages of [`Row`] and [`Tuple`] list the supported field types and attributes. Each derive
//! also generates a view type with a getter for each field: `UserRowView` and `UserTupleView` for a
//! struct `User`.
//!
//! The last type parameter of a view is its [`Placement`], which says how the view finds its
//! fields. It defaults to the placement that `view_row` and `view_tuple` return, so you need to
//! name it only for the views of a [`Reader`] or a [`TypedFile`], and for structs nested in a
//! tuple. A function that is generic over the placement accepts all of these views:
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

/// The items that the generated code refers to. They are not part of the API, and can change in any
/// release.
///
/// Implementing these traits by hand can cause wrong answers or panics, but cannot expose unchecked
/// bytes: [`Fields`](record::Fields) validates and reads with the same layout.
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
