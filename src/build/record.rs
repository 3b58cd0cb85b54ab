//! The reusable builder of whole tuples and rows.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};
use core::{fmt, mem};

use bytes::BufMut;

use super::draft::{Draft, check_required};
use super::key::SetKey;
use super::pending::write_own_size;
use super::progress::Progress;
use super::sink::Sink;
use super::structure::field_setters;
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Format, Rules, in_dialect};
use crate::layout::{Cell, Desc, Place};
use crate::view::{FieldKey, Owned, View};

/// Writes one record after another. Fields come in any order and the bytes are canonical.
///
/// Use it as [`TupleBuilder`](crate::TupleBuilder) or [`RowBuilder`](crate::RowBuilder). It
/// allocates only to grow past the most room that a record has needed, which is more than its size
/// if values come out of order or twice. It is fastest by handle and in stored order.
///
/// A call that fails changes nothing, unless a [`ToField`](crate::ToField) of your own fails after
/// it has written. So the fields of a record that is never finished stay for the next, unless you
/// build it in a [scope](Self::start). No byte of a finished record reaches the next.
///
/// ```
/// use tupleview::{TupleBuilder, TupleDesc, TupleView};
///
/// let desc = TupleDesc::new(&"id:i64, name:text".parse()?)?;
/// let (mut builder, mut old) = (TupleBuilder::new(&desc), Vec::new());
/// builder.set("name", "alice")?.set("id", 7)?.finish_into(&mut old)?;
///
/// let new = builder.copy_from(TupleView::new(&desc, &old)?)?.set("name", "bob")?.finish()?;
/// assert_eq!(format!("{:?}", TupleView::new(&desc, new)?), r#"{"id": 7, "name": "bob"}"#);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct Builder<F> {
    desc: Desc<F>,
    progress: Progress,
    draft: Draft,
    buffer: Vec<u8>,
    /// The last finished record, which the caller borrows while `buffer` is already blank.
    finished: Vec<u8>,
    blank: Box<[u8]>,
    blank_draft: Draft,
}

impl<F: Format> Builder<F> {
    /// An empty builder. It keeps a clone of `desc`, and so accepts its handles.
    ///
    /// With a projection it still writes whole records, but only [`copy_from`](Self::copy_from) can
    /// give a hidden field its value.
    pub fn new(desc: &Desc<F>) -> Self {
        let mut buffer = Vec::new();
        Draft::write_blank(desc, &mut buffer);
        Self {
            desc: desc.clone(),
            progress: Progress::new(desc),
            draft: Draft::new(desc),
            blank_draft: Draft::new(desc),
            blank: buffer.as_slice().into(),
            finished: buffer.clone(),
            buffer,
        }
    }

    /// The descriptor that is being written, which has the schema and makes handles.
    #[inline]
    pub fn desc(&self) -> &Desc<F> {
        &self.desc
    }

    /// Sets a field by handle, name or index, replacing any earlier value.
    ///
    /// [`ToField`](crate::ToField) lists the values that each type of field takes.
    ///
    /// # Errors
    /// There is no such field, the value does not suit it, or the offsets cannot hold it.
    ///
    /// # Panics
    /// If `key` is a handle from another descriptor.
    #[inline(always)]
    #[track_caller]
    pub fn set<K: SetKey<V>, V>(&mut self, key: K, value: V) -> Result<&mut Self> {
        let position = self.progress.position;
        in_dialect::<F, _, _, _>(
            (&mut *self, value),
            #[inline(always)]
            |rules| key.place_in_turn(position, rules),
            #[inline(always)]
            |(this, value), rules, place| this.set_in_turn::<K, V>(rules, position, place, &value),
            #[inline(always)]
            |(this, value)| this.set_by_index::<K, V>(this.place_of(&key)?.index, value),
        )
        .map(|()| self)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn set_in_turn<K: SetKey<V>, V>(
        &mut self,
        rules: &'static Rules,
        position: u64,
        place: Place,
        value: &V,
    ) -> Result<()> {
        self.draft.step_on(place);
        let sink = Sink::of_field(&self.desc, rules, &mut self.buffer, 0, place);
        if let Err(error) = K::write(value, sink) {
            return Err(self.failed(place.index, error));
        }
        self.progress.position = position + 1;
        Ok(())
    }

    #[inline(never)]
    fn set_by_index<K: SetKey<V>, V>(&mut self, index: u32, value: V) -> Result<()> {
        let written = K::write(&value, self.sink(self.desc.places()[index as usize]));
        self.settle(index, written)
    }

    #[inline(always)]
    fn settle(&mut self, index: u32, written: Result<()>) -> Result<()> {
        match written {
            Ok(()) => self.progress.mark(index as usize),
            Err(error) => return Err(self.failed(index, error)),
        }
        Ok(())
    }

    /// The draft has stepped on to the field, so no earlier one may come in turn any more.
    #[cold]
    fn failed(&mut self, index: u32, error: Error) -> Error {
        self.progress.pass_over(index as usize + 1);
        self.desc.blame(self.desc.places()[index as usize], error)
    }

    field_setters!();

    /// Abandons the current record and starts from a copy of `view`, to change a few of its fields.
    ///
    /// Stored bytes are copied as they are, so a fault in a nested value or in a field that a
    /// projection hides is copied too. [`View::verify`] on a view of all fields rules that out.
    ///
    /// # Errors
    /// `view` has other fields or another layout.
    pub fn copy_from(&mut self, view: View<'_, F>) -> Result<&mut Self> {
        if !view.layout().stores_like(&self.desc) {
            return Err(ErrorKind::SchemaMismatch(
                "the view and the builder lay out different fields".into(),
            )
            .into());
        }
        self.clear();
        for &place in view.layout().places() {
            let cell = Cell::of_field(view.layout(), view.layout().rules(), view.as_bytes(), place);
            if !cell.is_null() {
                self.set_with(place, |sink| sink.encoded(&cell.container[cell.range()]))?;
            }
        }
        Ok(self)
    }

    /// Abandons the current record, and gives one with the fields that `view` shows, by name.
    ///
    /// `view` can be of any format and schema, such as one from a [`SchemaReader`](crate::SchemaReader).
    ///
    /// # Errors
    /// This descriptor lacks one of its fields or requires another, or a value is not valid or does
    /// not suit its field. The builder is left empty.
    pub fn convert<G: Format>(&mut self, view: View<'_, G>) -> Result<&[u8]> {
        let mut record = self.start();
        for (name, value) in view.fields() {
            record.set(name, value?)?;
        }
        record.finish()
    }

    /// Starts an empty record that is abandoned if it is dropped unfinished, as on a `?` or a
    /// `continue`, so that none of its fields can reach the next.
    ///
    /// ```
    /// use tupleview::{TupleBuilder, TupleDesc, TupleView};
    ///
    /// let desc = TupleDesc::new(&"note:text?, age:u8".parse()?)?;
    /// let mut builder = TupleBuilder::new(&desc);
    /// for (note, age) in [(Some("a typo"), 300), (None, 30)] {
    ///     let mut tuple = builder.start();
    ///     if let Some(note) = note {
    ///         tuple.set("note", note)?;
    ///     }
    ///     if tuple.set("age", age).is_err() {
    ///         continue;
    ///     }
    ///     assert!(TupleView::new(&desc, tuple.finish()?)?.is_null("note")?);
    /// }
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    #[inline(always)]
    pub fn start(&mut self) -> Scoped<'_, F> {
        // Every setter moves the progress on, even if it fails.
        if self.progress.has_moved() {
            self.abandon();
        }
        Scoped(Some(self))
    }

    #[cold]
    #[inline(never)]
    fn abandon(&mut self) {
        self.clear();
    }

    /// The number of bytes that finishing now would give.
    pub fn encoded_len(&self) -> usize {
        self.draft.encoded_len(&self.desc, &self.buffer)
    }

    /// Ends the record, returns its bytes and leaves the builder empty. Unset nullable fields are NULL.
    ///
    /// # Errors
    /// A required field has no value. The other fields keep theirs.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish(&mut self) -> Result<&[u8]> {
        // Nested builders leave no mark, so a missing one only calls for a closer look.
        if !self.progress.is_complete() {
            self.check_required()?;
        }
        self.draft.tidy(&self.desc, &mut self.buffer, 0);
        if F::IS_OPEN && self.desc.rules().starts_with_size() {
            write_own_size(&mut self.buffer);
        }
        mem::swap(&mut self.buffer, &mut self.finished);
        self.clear();
        if self.buffer.capacity() < self.finished.capacity() {
            self.buffer.reserve_exact(self.finished.capacity() - self.buffer.len());
        }
        Ok(&self.finished)
    }

    /// [Finishes](Self::finish) onto the end of a `&mut Vec<u8>` or `&mut BytesMut`, or into the
    /// start of a `&mut [u8]`. Returns the number of bytes.
    ///
    /// # Errors
    /// A required field has no value, or the slice is too short. Neither side has changed then.
    pub fn finish_into(&mut self, mut out: impl BufMut) -> Result<usize> {
        let (needed, available) = (self.encoded_len(), out.remaining_mut());
        if needed > available {
            return Err(
                ErrorKind::NoRoom { needed: needed as u64, available: available as u64 }.into()
            );
        }
        out.put_slice(self.finish()?);
        Ok(needed)
    }

    /// [Finishes](Self::finish) into a record that owns a copy of the bytes.
    ///
    /// # Errors
    /// A required field has no value.
    pub fn finish_owned(&mut self) -> Result<Owned<F>> {
        let bytes = self.finish()?.to_vec();
        Owned::new(&self.desc, bytes)
    }

    /// Abandons the current record.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.buffer.truncate(self.blank.len());
        self.buffer.copy_from_slice(&self.blank);
        self.progress.clear();
        self.draft = self.blank_draft;
    }

    #[inline(never)]
    fn check_required(&self) -> Result<()> {
        check_required(&self.desc, &self.buffer, |index| self.progress.is_marked(index))
    }

    #[inline(always)]
    #[track_caller]
    fn place_of(&self, key: &impl FieldKey) -> Result<Place> {
        Ok(self.desc.shown()[key.shown_index(&self.desc)?])
    }

    #[inline(always)]
    fn set_with(
        &mut self,
        place: Place,
        write: impl FnOnce(Sink<'_>) -> Result<()>,
    ) -> Result<&mut Self> {
        let written = write(self.sink(place));
        self.settle(place.index, written).map(|()| self)
    }

    #[inline(always)]
    fn sink(&mut self, place: Place) -> Sink<'_> {
        self.draft.sink(&self.desc, self.desc.rules(), &mut self.buffer, 0, place)
    }

    fn nested_sink(&mut self, place: Place) -> Sink<'_> {
        self.progress.pass_over(place.index as usize + 1);
        Sink { names_itself: true, ..self.sink(place) }
    }
}

impl<F: Format> fmt::Debug for Builder<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("desc", &self.desc)
            .field("encoded_len", &self.encoded_len())
            .finish()
    }
}

/// One record of a [`Builder`], from [`start`](Builder::start). It derefs to the builder, and
/// clears it when it is dropped.
#[must_use = "the record is abandoned unless it is finished"]
#[derive(Debug)]
pub struct Scoped<'b, F: Format>(Option<&'b mut Builder<F>>);

impl<'b, F: Format> Scoped<'b, F> {
    /// As [`Builder::finish`], but the bytes outlive the scope.
    ///
    /// # Errors
    /// A required field has no value. The record is then abandoned.
    #[inline(always)]
    pub fn finish(mut self) -> Result<&'b [u8]> {
        Builder::finish(&mut self)?;
        Ok(&self.0.take().expect(HELD).finished)
    }
}

const HELD: &str = "only finishing takes the builder";

impl<F: Format> Deref for Scoped<'_, F> {
    type Target = Builder<F>;

    #[inline(always)]
    fn deref(&self) -> &Builder<F> {
        self.0.as_deref().expect(HELD)
    }
}

impl<F: Format> DerefMut for Scoped<'_, F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Builder<F> {
        self.0.as_deref_mut().expect(HELD)
    }
}

impl<F: Format> Drop for Scoped<'_, F> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(builder) = &mut self.0 {
            builder.abandon();
        }
    }
}
