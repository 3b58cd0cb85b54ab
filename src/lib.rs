//! Validate a binary row once, then read its fields in place.
//!
//! ```
//! use tupleview::{Schema, TupleBuilder, TupleDesc, TupleView};
//!
//! let schema: Schema = "id:i64, name:text, email:text?".parse()?;
//! let desc = TupleDesc::new(&schema)?;
//! let id = desc.column::<i64>("id")?; // name, type and nullability are checked here, once
//! let email = desc.column::<Option<&str>>("email")?;
//!
//! let mut builder = TupleBuilder::new(&desc); // serves any number of tuples
//! let mut tuple = builder.start(); // given up if it is dropped unfinished
//! tuple.set(id, 7)?; // by handle,
//! tuple.set("name", "alice")?; // name or index, in any order
//! let bytes: &[u8] = tuple.finish()?; // unset nullable fields are NULL
//!
//! let view = TupleView::new(&desc, bytes)?; // the one validation
//! assert_eq!(view.get(id), 7); // O(1), cannot fail
//! assert_eq!(view.get(email), None);
//! assert_eq!(view.try_get::<&str>("name")?, "alice");
//! # Ok::<(), tupleview::Error>(())
//! ```
//!
//! | | Describe | Read | Read, owned | Write |
//! |---|---|---|---|---|
//! | MuduDB tuples | [`TupleDesc`] | [`TupleView`] | [`OwnedTuple`] | [`TupleBuilder`], [`TupleViewMut`] |
//! | Fory rows | [`RowDesc`] | [`RowView`] | [`OwnedRow`] | [`RowBuilder`] |
//! | Spark's rows | [`SparkDesc`] | [`SparkView`] | [`OwnedSparkRow`] | [`SparkBuilder`] |
//! | Methods shared by all formats | [`Desc`], [`Layout`] | [`View`] | [`Owned`] | [`Builder`] |
//! | Nested values | [`StructDesc`], [`CollectionDesc`] | [`ListView`], [`MapView`], [`StructView`] | | [`ListBuilder`], [`MapBuilder`], [`StructBuilder`] |
//! | Structs, by derive | [`Tuple`], [`Row`] | the derived views | `from_tuple`, `from_row` | `to_tuple`, `to_row` |
//!
//! | To | See |
//! |---|---|
//! | read or write one field, or several, through a handle | [`Column`], [`Columns`] |
//! | find out what went wrong, and where | [`Error`], [`ErrorKind`] |
//! | write files, and read them by row number or by key | [`file::WriteOptions`], [`file::FileReader`], [`file::TupleFile`], [`file::Dataset`] |
//! | build your own pages and indexes | [`page::PageBuilder`], [`page::PageView`], [`page::Frame`], [`key::KeyDesc`] |
//! | read bytes written with an earlier schema | [`Evolution`], [`typed::TupleReader`], [`typed::Versions`] |
//! | keep rows in memory to sort, join or send them | [`Rows`], [`Splice`], [`OwnedView`] |
//!
//! To spend less time on validation, [project](Desc::project) a descriptor onto the fields that you
//! need, or [peek](Desc::peek) at a single field. For a row that you build yourself, take the [view
//! from the builder](Scoped::finish_view).
//!
//! No input bytes can cause a panic or a wrong value, and validating a row takes time linear in its
//! size. Using a [`Column`] handle with another schema is a programming error, which makes `get`
//! panic.

#![cfg_attr(not(feature = "std"), no_std)]
#![warn(missing_docs, missing_debug_implementations)]

// Hot paths are inlined by force. The large ones are so only without debug assertions: unoptimised,
// their stack frames add up, and 64 levels of nesting must fit a thread's stack.

extern crate alloc;
// The unit tests share the model of the formats with those of the public API.
#[cfg(test)]
extern crate self as tupleview;

#[cfg(feature = "arrow")]
pub mod arrow;
mod build;
mod check;
mod error;
mod evolution;
pub mod explain;
#[cfg(feature = "std")]
pub mod file;
mod format;
pub mod fory;
#[cfg(feature = "json")]
pub mod json;
mod kernel;
pub mod key;
mod layout;
pub mod limits;
#[cfg(feature = "mududb")]
pub mod mududb;
#[cfg(feature = "std")]
pub mod page;
mod rows;
mod scalar;
mod schema;
#[cfg(feature = "serde")]
mod serde;
pub mod spark;
mod tuple;
pub mod typed;
mod view;

// The crates whose types are in our API, in the versions that it takes.
pub use {bytes, zerocopy};

#[cfg(feature = "serde")]
pub use self::serde::{de, ser};
pub use build::{
    Builder, Chain, Fits, ListBuilder, MapBuilder, RowValues, Scoped, SetKey, Sink, StructBuilder,
    ToField,
};
pub use error::{Error, ErrorKind, Result};
pub use evolution::{Evolution, SchemaReader, SchemaVersions};
pub use format::{AnyFormat, Format, RowFormat, SparkFormat, TupleFormat};
pub use fory::collection::CollectionDesc;
pub use fory::row::{OwnedRow, RowBuilder, RowDesc, RowView};
pub use layout::descriptor::split_stamp;
pub use layout::{Desc, FieldDesc, Layout, StructDesc};
pub use rows::{Rows, RowsIter, Splice};
pub use scalar::{
    Date, Decimal, Duration, DurationNs, Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs,
};
pub use schema::{DataType, Field, FieldType, Schema};
pub use spark::{OwnedSparkRow, SparkBuilder, SparkDesc, SparkView};
pub use tuple::{
    Dialect, OwnedTuple, TupleBuilder, TupleDesc, TupleOptions, TupleView, TupleViewMut,
};
#[cfg(feature = "derive")]
pub use tupleview_derive::{Row, Stored, Tuple};
pub use typed::{OwnedView, Row, Tuple};
pub use view::{
    Column, ColumnType, ColumnTypes, Columns, FieldKey, FromField, HandleOf, ListIter, ListView,
    MapIter, MapView, NativeItem, Owned, OwnedValue, Readable, SliceItem, StructView, Value, View,
};

/// Runs the examples in the manual.
#[cfg(all(doctest, feature = "arrow", feature = "derive", feature = "mududb"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/arrow.md")]
#[doc = include_str!("../docs/derive.md")]
#[doc = include_str!("../docs/engines.md")]
#[doc = include_str!("../docs/folders.md")]
#[doc = include_str!("../docs/fory.md")]
#[doc = include_str!("../docs/guide.md")]
#[doc = include_str!("../docs/mududb.md")]
#[doc = include_str!("../docs/versions.md")]
struct Manual;
