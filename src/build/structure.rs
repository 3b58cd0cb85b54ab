//! The builder of a nested struct, and the setters that it shares with the top-level builder.

use core::fmt;

use super::draft::{Draft, check_required};
use super::key::SetKey;
use super::list::ListBuilder;
use super::pending::Pending;
use super::sink::Sink;
use crate::error::Result;
use crate::layout::{Layout, Place, Shape};
use crate::view::FieldKey;

impl<'w> Sink<'w> {
    /// Starts a struct.
    ///
    /// # Errors
    /// Fails if the sink's type is not a struct.
    pub fn structure(self) -> Result<StructBuilder<'w>> {
        match &self.node().shape {
            Shape::Struct(layout) => Ok(StructBuilder::start(Pending::new(self), layout)),
            _ => Err(self.refuse("a struct")),
        }
    }
}

impl ListBuilder<'_> {
    /// Starts the next item, a struct.
    ///
    /// # Errors
    /// Fails if the list already has all its items, or if the item type is not a struct.
    pub fn structure(&mut self) -> Result<StructBuilder<'_>> {
        self.next_sink(true)?.structure()
    }
}

/// Defines the setters that builders share, in terms of each builder's own `place_of`, `set_with`
/// and `nested_sink`.
macro_rules! field_setters {
    () => {
        /// Sets a field to NULL.
        ///
        /// # Errors
        /// Fails if there is no such field, or if the field is not nullable.
        pub fn set_null(&mut self, key: impl $crate::FieldKey) -> Result<&mut Self> {
            let place = self.place_of(&key)?;
            self.set_with(place, |sink| sink.null())
        }

        /// Starts a list of exactly `len` items, which becomes the field's value when it is finished.
        ///
        /// # Errors
        /// Fails if there is no such field, if the field is not a list or its type fixes a length
        /// other than `len`, or if `len` items are too many for the format's offsets.
        pub fn list(
            &mut self,
            key: impl $crate::FieldKey,
            len: usize,
        ) -> Result<$crate::ListBuilder<'_>> {
            self.nested_sink(self.place_of(&key)?)?.list(len)
        }

        /// Starts a map of exactly `len` entries, which becomes the field's value when it is finished.
        ///
        /// # Errors
        /// Fails if there is no such field, or if the field is not a map.
        pub fn map(
            &mut self,
            key: impl $crate::FieldKey,
            len: usize,
        ) -> Result<$crate::MapBuilder<'_>> {
            self.nested_sink(self.place_of(&key)?)?.map(len)
        }

        /// Starts a struct, which becomes the field's value when it is finished.
        ///
        /// # Errors
        /// Fails if there is no such field, or if the field is not a struct.
        pub fn structure(
            &mut self,
            key: impl $crate::FieldKey,
        ) -> Result<$crate::StructBuilder<'_>> {
            self.nested_sink(self.place_of(&key)?)?.structure()
        }
    };
}
pub(super) use field_setters;

/// A builder that writes the fields of a nested struct, or of a [row in your own
/// buffer](crate::RowDesc::append_to).
///
/// Fields can be set in any order, and the same values always give the same bytes. If the builder
/// is dropped unfinished, everything written to the struct is discarded.
///
/// ```
/// use tupleview::{TupleBuilder, TupleDesc, TupleView};
///
/// let desc = TupleDesc::new(&"at:struct<x:i32,label:text?>".parse()?)?;
/// let mut builder = TupleBuilder::new(&desc);
/// let mut tuple = builder.start();
/// let mut at = tuple.structure("at")?;
/// at.set("x", 3)?;
/// at.finish()?;
/// assert_eq!(format!("{:?}", TupleView::new(&desc, tuple.finish()?)?), r#"{"at": {"x": 3, "label": NULL}}"#);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[must_use = "the struct is discarded unless it is finished"]
pub struct StructBuilder<'w> {
    pending: Pending<'w>,
    layout: &'w Layout,
    draft: Draft,
}

impl<'w> StructBuilder<'w> {
    fn start(pending: Pending<'w>, layout: &'w Layout) -> Self {
        Draft::write_blank(layout, pending.sink.buffer);
        Self { pending, layout, draft: Draft::new(layout) }
    }

    /// Starts a whole row at the end of `buffer`.
    pub(crate) fn of_root(layout: &'w Layout, buffer: &'w mut alloc::vec::Vec<u8>) -> Self {
        Self::start(Pending::of_root(layout.rules(), buffer), layout)
    }

    /// Returns the layout of the struct being built, which holds the schema and makes handles.
    pub fn layout(&self) -> &'w Layout {
        self.layout
    }

    /// Sets a field, as [`Scoped::set`](crate::Scoped::set) does.
    ///
    /// # Errors
    /// Fails if there is no such field, if the value does not suit the field's type, or if the
    /// struct would grow too large for the format's offsets. The builder stays usable after an
    /// error.
    #[inline]
    pub fn set<K: SetKey<V>, V>(&mut self, key: K, value: V) -> Result<&mut Self> {
        let place = self.place_of(&key)?;
        self.set_with(place, |sink| K::write(&value, sink))
    }

    field_setters!();

    /// Finishes the struct, which becomes the value of the field or item that it was started for,
    /// or stays in your buffer if it is a whole row. Nullable fields that were not set are NULL.
    ///
    /// # Errors
    /// Fails if a field that is not nullable has no value, or if the struct is too large for the
    /// offsets of its container.
    pub fn finish(mut self) -> Result<()> {
        let start = self.pending.start;
        check_required(self.layout, &self.pending.sink.buffer[start..], |_| true)
            .map_err(|error| self.pending.locate(error))?;
        self.draft.tidy(self.layout, self.pending.sink.buffer, start);
        self.pending.finish()
    }

    #[inline(always)]
    fn place_of(&self, key: &impl FieldKey) -> Result<Place> {
        let index = key.shown_index(self.layout).map_err(|error| self.pending.locate(error))?;
        Ok(self.layout.shown()[index])
    }

    #[inline(always)]
    fn set_with(
        &mut self,
        place: Place,
        write: impl FnOnce(Sink<'_>) -> Result<()>,
    ) -> Result<&mut Self> {
        match write(self.sink(place)) {
            Ok(()) => Ok(self),
            Err(error) => Err(self.pending.locate(self.layout.node(place).name.blame(error))),
        }
    }

    #[inline(always)]
    fn sink(&mut self, place: Place) -> Sink<'_> {
        self.draft.sink(
            self.layout,
            self.layout.rules(),
            self.pending.sink.buffer,
            self.pending.start,
            place,
        )
    }

    fn nested_sink(&mut self, place: Place) -> Result<Sink<'_>> {
        Ok(Sink { names_itself: self.pending.sink.names_itself, ..self.sink(place) })
    }
}

impl fmt::Debug for StructBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StructBuilder").field(self.layout).finish()
    }
}
