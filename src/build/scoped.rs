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

/// A row that is being built, from [`Builder::start`](crate::Builder::start). Dropping it gives
/// the row up.
///
/// After a call that fails you can go on with the row, which has kept its other fields. Once the
/// row is finished, every further call fails.
#[must_use = "the row is given up unless it is finished"]
pub struct Scoped<'b, F> {
    desc: &'b Desc<F>,
    /// Finishing takes it, so that the bytes can outlive this value.
    record: Option<&'b mut Record>,
    position: u64,
    /// Whether only this crate's code has written to the row, with no nested builder that could be leaked.
    is_trusted: bool,
}

impl<'b, F: Format> Scoped<'b, F> {
    #[inline(always)]
    pub(super) fn begin(desc: &'b Desc<F>, record: &'b mut Record) -> Self {
        Self { desc, position: record.clear(desc), record: Some(record), is_trusted: true }
    }

    /// The descriptor that is being written, which has the schema and makes handles.
    #[inline]
    pub fn desc(&self) -> &'b Desc<F> {
        self.desc
    }

    /// Sets a field by handle, name or index, replacing any earlier value.
    ///
    /// [`ToField`](crate::ToField) lists the values that each type of field takes.
    ///
    /// # Errors
    /// There is no such field, the value does not suit it, or the offsets cannot hold it.
    #[inline(always)]
    pub fn set<K: SetKey<V>, V>(&mut self, key: K, value: V) -> Result<&mut Self> {
        self.is_trusted &= key.is_trusted(&value, self.desc);
        let (desc, record, position) = self.unfinished()?;
        record.set::<F, K, V>(desc, position, key, value)?;
        Ok(self)
    }

    field_setters!();

    /// Replaces every field with that of `view`.
    ///
    /// Stored bytes are copied as they are, so a fault in a nested value or in a field that a
    /// projection hides is copied too. [`View::verify`] on a view of all fields rules that out. A view
    /// of this schema in other bytes, as from an [`Evolution`](crate::Evolution), is converted.
    ///
    /// # Errors
    /// `view` neither shows nor stores this descriptor's fields, or a value that is converted is not valid.
    pub fn copy_from(&mut self, view: View<'_, F>) -> Result<&mut Self> {
        let layout = view.layout();
        let is_converted =
            *layout != **self.desc && layout.shows_like(self.desc) && !self.desc.is_projection();
        // The bytes of a matched view would lose its renames and defaults.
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

    /// The number of bytes that finishing now would give.
    pub fn encoded_len(&self) -> usize {
        self.record.as_ref().map_or(0, |record| record.encoded_len(self.desc))
    }

    /// Ends the row and returns its bytes, which last until the builder begins another. Nullable
    /// fields that were not set are NULL.
    ///
    /// # Errors
    /// A required field has no value.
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

    /// [Finishes](Self::finish), and gives a view of the row.
    ///
    /// That takes no validation if its values were scalars, texts, bytes, lists of those or
    /// [`Value`](crate::Value)s. A row that a nested builder or a type of your own wrote to is validated.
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
    /// A required field has no value, or the row is validated and is not valid.
    #[inline(always)]
    pub fn finish_view(&mut self) -> Result<View<'b, F>> {
        #[allow(unsafe_code)]
        // SAFETY: every method that lets other code write to the record clears the flag.
        unsafe {
            view_of_built(self.desc, self.finish()?, self.is_trusted)
        }
    }

    /// [Finishes](Self::finish) onto the end of a `&mut Vec<u8>` or `&mut BytesMut`, or into the
    /// start of a `&mut [u8]`. Returns the number of bytes.
    ///
    /// # Errors
    /// A required field has no value, or the slice is too short. Neither side has changed then.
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

    /// [Finishes](Self::finish) into a row that owns a copy of the bytes.
    ///
    /// # Errors
    /// Those of [`finish_view`](Self::finish_view).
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

/// A row whose fields are those of some [`Columns`](crate::Columns).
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

/// A row in a chain of calls, from [`Builder::set`](crate::Builder::set). It is a [`Scoped`] whose
/// setters pass it on, so the compiler warns of a chain that ends without `finish`.
#[must_use = "the row is given up unless it is finished; use `start` to set fields over several statements"]
pub struct Chain<'b, F>(pub(super) Scoped<'b, F>);

impl<F: Format> Chain<'_, F> {
    /// Sets a field, as [`Scoped::set`] does.
    ///
    /// # Errors
    /// There is no such field, the value does not suit it, or the offsets cannot hold it. The row
    /// is then given up.
    #[inline(always)]
    pub fn set<K: SetKey<V>, V>(mut self, key: K, value: V) -> Result<Self> {
        self.0.set(key, value)?;
        Ok(self)
    }

    /// Sets a field to NULL.
    ///
    /// # Errors
    /// There is no such field, or it is not nullable. The row is then given up.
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
