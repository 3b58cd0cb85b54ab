//! One row of a builder, from its first field to its `finish`.

use core::fmt;
use core::ops::{Deref, DerefMut};

use bytes::BufMut;

use super::key::SetKey;
use super::record::Record;
use super::sink::Sink;
use super::structure::field_setters;
use super::whole_row::RowWriter;
use crate::check::Handles;
use crate::error::{Error, ErrorKind, Result};
use crate::format::Format;
use crate::layout::{Cell, Desc, Place};
use crate::view::{ColumnType, FieldKey, Owned, View};

/// A row that is being built, returned by [`Builder::start`](crate::Builder::start). Dropping it
/// unfinished discards the row.
///
/// If setting a field fails, the row keeps its other fields and you can go on with it. Once the row
/// is finished, every further call that sets a field or finishes the row fails.
#[must_use = "the row is given up unless it is finished"]
pub struct Scoped<'b, F> {
    desc: &'b Desc<F>,
    /// `finish` takes the record out, so that the bytes it returns can outlive this value.
    record: Option<&'b mut Record>,
    position: u64,
    /// Whether the row needs no validation: only this crate's code has written to it, and no nested
    /// builder, which could be leaked, was opened.
    is_trusted: bool,
}

impl<'b, F: Format> Scoped<'b, F> {
    #[inline(always)]
    pub(super) fn begin(desc: &'b Desc<F>, record: &'b mut Record) -> Self {
        Self { desc, position: record.clear(desc), record: Some(record), is_trusted: true }
    }

    /// Returns the descriptor of the row being built, which holds the schema and makes handles.
    #[inline]
    pub fn desc(&self) -> &'b Desc<F> {
        self.desc
    }

    /// Sets a field by handle, name or index, replacing any earlier value.
    ///
    /// [`ToField`](crate::ToField) lists the values that each type of field takes.
    ///
    /// # Errors
    /// Fails if there is no such field, if the value does not suit the field's type, or if the row
    /// would grow too large for the format's offsets.
    #[inline(always)]
    pub fn set<K: SetKey<V>, V>(&mut self, key: K, value: V) -> Result<&mut Self> {
        self.is_trusted &= key.is_trusted(&value, self.desc);
        let (desc, record, position) = self.unfinished()?;
        record.set::<F, K, V>(desc, position, key, value)?;
        Ok(self)
    }

    field_setters!();

    /// Replaces every field of the row with the same field of `view`.
    ///
    /// Stored bytes are copied as they are, so invalid bytes in a nested value, or in a field that
    /// a projection hides, are copied too. To rule that out, call [`View::verify`] on a view of all
    /// the fields first. If `view` shows this schema but stores it differently, as a view from an
    /// [`Evolution`](crate::Evolution) does, its values are converted.
    ///
    /// # Errors
    /// Fails if `view` neither shows nor stores the fields of this row's descriptor, or if a value
    /// has to be converted and is not valid. In the second case the row has lost its earlier
    /// values, and holds only the fields that were copied before the error.
    pub fn copy_from(&mut self, view: View<'_, F>) -> Result<&mut Self> {
        let layout = view.layout();
        let is_converted =
            *layout != **self.desc && layout.shows_like(self.desc) && !self.desc.is_projection();
        // If `view` was matched to another schema, copying its stored bytes would lose the renames
        // and defaults that it applies.
        if !is_converted
            && (layout.is_matched() && self.desc.is_projection() || !layout.stores_like(self.desc))
        {
            return Err(ErrorKind::SchemaMismatch(
                "the view and the builder lay out different fields".into(),
            )
            .into());
        }
        // A projection or another layout may have left stored values unchecked.
        self.is_trusted = is_converted || (*layout == **self.desc && !self.desc.is_projection());
        let (desc, record, position) = self.unfinished()?;
        *position = record.clear(desc);
        for (index, &place) in desc.places().iter().enumerate() {
            let cell = Cell::of_field(desc.nodes(), desc.rules(), view.as_bytes(), place);
            if is_converted {
                self.set_with(place, |sink| sink.copy_of_field(view, index))?;
            } else if !cell.is_null() {
                self.set_with(place, |sink| sink.encoded(&cell.container[cell.range()]))?;
            }
        }
        Ok(self)
    }

    /// Returns the number of bytes that the row would have if it were finished now, or 0 if it is
    /// already finished.
    pub fn encoded_len(&self) -> usize {
        self.record.as_ref().map_or(0, |record| record.encoded_len(self.desc))
    }

    /// Finishes the row and returns its bytes, which stay valid until the builder begins another
    /// row. Nullable fields that were not set are NULL.
    ///
    /// # Errors
    /// Fails if a field that is not nullable has no value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish(&mut self) -> Result<&'b [u8]> {
        let record = self.record.take().ok_or_else(already_finished)?;
        match record.complete::<F>(self.desc, self.position) {
            Ok(()) => Ok(record.as_bytes()),
            Err(error) => {
                self.record = Some(record);
                Err(error)
            }
        }
    }

    /// [Finishes](Self::finish) the row and returns a view of it.
    ///
    /// The row is not validated if all its values were scalars, texts, bytes, non-empty lists of
    /// these, or [`Value`](crate::Value)s. It is validated if a nested builder or a type of your
    /// own wrote to it.
    ///
    /// ```
    /// use tupleview::{TupleBuilder, TupleDesc};
    ///
    /// let mut builder = TupleBuilder::new(&TupleDesc::new(&"id:i64, name:text".parse()?)?);
    /// let view = builder.set("id", 7)?.set("name", "alice")?.finish_view()?;
    /// assert_eq!(view.try_get::<&str>("name")?, "alice");
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails if a field that is not nullable has no value, or if the row has to be validated and is
    /// not valid.
    #[inline(always)]
    pub fn finish_view(&mut self) -> Result<View<'b, F>> {
        #[allow(unsafe_code)]
        // SAFETY: every method that lets other code write to the record clears the flag.
        unsafe {
            view_of_built(self.desc, self.finish()?, self.is_trusted)
        }
    }

    /// [Finishes](Self::finish) the row, copies its bytes to `out` and returns their number. The
    /// bytes are appended to a `&mut Vec<u8>` or a `&mut BytesMut`, and written at the start of a
    /// `&mut [u8]`.
    ///
    /// # Errors
    /// Fails if a field that is not nullable has no value, or if `out` is a slice that is too
    /// short. After an error, both the row and `out` are unchanged.
    pub fn finish_into(&mut self, out: impl BufMut) -> Result<usize> {
        self.finish_behind(&[], out)
    }

    #[inline]
    pub(crate) fn finish_behind(&mut self, head: &[u8], mut out: impl BufMut) -> Result<usize> {
        let (needed, available) = (head.len() + self.encoded_len(), out.remaining_mut());
        if needed > available {
            let (needed, available) = (needed as u64, available as u64);
            return Err(ErrorKind::NoRoom { needed, available }.into());
        }
        let row = self.finish()?;
        out.put_slice(head);
        out.put_slice(row);
        Ok(needed)
    }

    /// [Finishes](Self::finish) the row and returns it as an [`Owned`], which has its own copy of
    /// the bytes.
    ///
    /// # Errors
    /// Fails if a field that is not nullable has no value, or if the row has to be validated (see
    /// [`finish_view`](Self::finish_view)) and is not valid.
    pub fn finish_owned(&mut self) -> Result<Owned<F>> {
        Ok(Owned::copy_of(self.desc, self.finish_view()?))
    }

    #[inline(always)]
    fn unfinished(&mut self) -> Result<(&'b Desc<F>, &mut Record, &mut u64)> {
        let record = self.record.as_deref_mut().ok_or_else(already_finished)?;
        Ok((self.desc, record, &mut self.position))
    }

    #[inline(always)]
    fn place_of(&self, key: &impl FieldKey) -> Result<Place> {
        Ok(self.desc.shown()[key.shown_index(self.desc)?])
    }

    #[inline(always)]
    fn set_with(
        &mut self,
        place: Place,
        write: impl FnOnce(Sink<'_>) -> Result<()>,
    ) -> Result<&mut Self> {
        let (desc, record, position) = self.unfinished()?;
        record.at(position, |record| record.set_with(desc, place, write))?;
        Ok(self)
    }

    fn nested_sink(&mut self, place: Place) -> Result<Sink<'_>> {
        self.is_trusted = false;
        let (desc, record, position) = self.unfinished()?;
        Ok(record.nested_sink(desc, position, place))
    }
}

/// # Safety
/// If `is_trusted`, a builder of `desc` made `bytes` of values that are all [plain](crate::ToField::is_plain).
#[allow(unsafe_code)]
#[inline(always)]
pub(super) unsafe fn view_of_built<'a, F: Format>(
    desc: &'a Desc<F>,
    bytes: &'a [u8],
    is_trusted: bool,
) -> Result<View<'a, F>> {
    if is_trusted {
        // SAFETY: this crate's sinks write only valid values, and finishing puts them in order.
        Ok(unsafe { View::new_unchecked(desc, bytes) })
    } else {
        View::new(desc, bytes)
    }
}

/// Writes the fields of some [`Columns`](crate::Columns) to a row one at a time, in any order.
pub(super) struct ByHandles<'b, 'h, F>(pub Scoped<'b, F>, pub &'h Handles);

impl<F: Format> RowWriter for ByHandles<'_, '_, F> {
    fn put<T: ColumnType>(
        &mut self,
        index: usize,
        write: impl FnOnce(Sink<'_>) -> Result<()>,
    ) -> Result<()> {
        let Self(row, handles) = self;
        row.set_with(row.desc.shown()[handles.get(index).ticket().index_in(row.desc)?], write)
            .map(drop)
    }
}

#[cold]
fn already_finished() -> Error {
    Error::invalid_input(
        "the row is already finished; begin the next one with the builder's `start`",
    )
}

impl<F: Format> fmt::Debug for Scoped<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scoped")
            .field("desc", self.desc)
            .field("encoded_len", &self.encoded_len())
            .finish()
    }
}

/// A row that is being built in a chain of calls, returned by
/// [`Builder::set`](crate::Builder::set).
///
/// It derefs to a [`Scoped`]. Its own setters take the row by value and return it, so the compiler
/// warns about a chain that ends without `finish`.
#[must_use = "the row is given up unless it is finished; use `start` to set fields over several statements"]
pub struct Chain<'b, F>(pub(super) Scoped<'b, F>);

impl<F: Format> Chain<'_, F> {
    /// Sets a field, as [`Scoped::set`] does.
    ///
    /// # Errors
    /// Fails if there is no such field, if the value does not suit the field's type, or if the row
    /// would grow too large for the format's offsets. The row is then discarded.
    #[inline(always)]
    pub fn set<K: SetKey<V>, V>(mut self, key: K, value: V) -> Result<Self> {
        self.0.set(key, value)?;
        Ok(self)
    }

    /// Sets a field to NULL.
    ///
    /// # Errors
    /// Fails if there is no such field, or if the field is not nullable. The row is then discarded.
    pub fn set_null(mut self, key: impl FieldKey) -> Result<Self> {
        self.0.set_null(key)?;
        Ok(self)
    }
}

impl<'b, F> Deref for Chain<'b, F> {
    type Target = Scoped<'b, F>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<F> DerefMut for Chain<'_, F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<F: Format> fmt::Debug for Chain<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
