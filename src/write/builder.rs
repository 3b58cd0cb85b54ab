//! The reusable builder of whole tuples and rows.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::{fmt, mem};

use bytes::BufMut;

use super::draft::{Draft, check_required};
use super::record::field_setters;
use super::sink::write_own_size;
use super::{SetKey, Sink};
use crate::error::{ErrorKind, Result};
use crate::layout::{Desc, Encoding, Format, Layout, Place};
use crate::value::{FieldKey, Owned, View};

/// Writes one record after another. Fields come in any order and the bytes are canonical.
///
/// Use it as [`TupleBuilder`](crate::TupleBuilder) or [`RowBuilder`](crate::RowBuilder). It
/// allocates only to grow past its largest record so far. A call that fails changes nothing, and
/// no byte of one record reaches the next.
#[derive(Clone)]
pub struct Builder<F> {
    desc: Desc<F>,
    /// That of `desc`, one load nearer.
    layout_id: usize,
    draft: Draft,
    buffer: Vec<u8>,
    /// The last finished record, which the caller borrows while `buffer` is already blank.
    finished: Vec<u8>,
    blank: Box<[u8]>,
    /// A byte for each field, set while a required one has not been `set`.
    missing: Box<[u8]>,
    required: Box<[u8]>,
}

/// As many as one instruction tests or copies.
const FLAGS: usize = 16;

impl<F: Format> Builder<F> {
    /// An empty builder. It keeps a clone of `desc`, and so accepts its handles.
    pub fn new(desc: &Desc<F>) -> Self {
        let mut buffer = Vec::new();
        Draft::write_blank(desc, &mut buffer);
        let mut required = vec![0; desc.nodes.len().next_multiple_of(FLAGS)];
        for (flag, node) in required.iter_mut().zip(desc.nodes.iter()) {
            *flag = u8::from(!node.nullable);
        }
        Self {
            desc: desc.clone(),
            layout_id: desc.id,
            draft: Draft::default(),
            blank: buffer.as_slice().into(),
            buffer,
            finished: Vec::new(),
            missing: required.as_slice().into(),
            required: required.into(),
        }
    }

    /// The layout that is being written, which has the schema and makes handles.
    #[inline]
    pub fn layout(&self) -> &Layout {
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
        match (F::USUAL, key.usual_place(self.layout_id)) {
            (Some(encoding), Some((mut place, nullable))) => {
                // What the compiler cannot see of the place, though the types tell it.
                if encoding == Encoding::Contract && !nullable {
                    place.null_mask = 0;
                }
                self.write::<K, V>(encoding, place, nullable, &value)?;
            }
            _ => self.write_by_index::<K, V>(self.place_of(&key)?.index, value)?,
        }
        Ok(self)
    }

    #[inline(never)]
    fn write_by_index<K: SetKey<V>, V>(&mut self, index: u32, value: V) -> Result<()> {
        let place = self.desc.places[index as usize];
        match F::narrow(self.desc.encoding) {
            Encoding::MuduTuple => self.write::<K, V>(Encoding::MuduTuple, place, false, &value),
            encoding => self.write::<K, V>(encoding, place, false, &value),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write<K: SetKey<V>, V>(
        &mut self,
        encoding: Encoding,
        mut place: Place,
        is_known_nullable: bool,
        value: &V,
    ) -> Result<()> {
        if let Some(width) = K::WIDTH.filter(|_| encoding != Encoding::MuduStruct) {
            place.width = width;
        }
        let mut sink = self.draft.sink(&self.desc, encoding, &mut self.buffer, 0, place);
        sink.target.is_known_nullable = is_known_nullable;
        K::write(value, sink).map_err(|error| self.desc.blame(place, error))?;
        if !is_known_nullable {
            self.mark(place);
        }
        Ok(())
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
        for &place in view.layout().places.iter() {
            let cell = view.cell(place);
            if !cell.is_null() {
                self.set_with(place, |sink| sink.encoded(&cell.container[cell.range()]))?;
            }
        }
        Ok(self)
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
        let is_missing = |flags: &[u8; FLAGS]| *flags != [0; FLAGS];
        if match self.missing.as_chunks().0 {
            [flags] => is_missing(flags),
            many => many.iter().any(is_missing),
        } {
            self.check_required()?;
        }
        self.draft.tidy(&self.desc, &mut self.buffer, 0);
        if F::narrow(self.desc.encoding) == Encoding::MuduStruct {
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
        self.buffer.clear();
        crate::kernel::append(&mut self.buffer, &self.blank, false);
        match (self.missing.as_chunks_mut::<FLAGS>().0, self.required.as_chunks().0) {
            ([missing], [required]) => *missing = *required,
            (missing, required) => missing.copy_from_slice(required),
        }
        self.draft = Draft::default();
    }

    #[inline(never)]
    fn check_required(&self) -> Result<()> {
        check_required(&self.desc, &self.buffer, |index| self.missing[index] == 0)
    }

    #[inline(always)]
    #[track_caller]
    fn place_of(&self, key: &impl FieldKey) -> Result<Place> {
        key.place(&self.desc)
    }

    #[inline(always)]
    fn set_with(
        &mut self,
        place: Place,
        write: impl FnOnce(Sink<'_>) -> Result<()>,
    ) -> Result<&mut Self> {
        match write(self.sink(place)) {
            Ok(()) => {
                self.mark(place);
                Ok(self)
            }
            Err(error) => Err(self.desc.blame(place, error)),
        }
    }

    #[inline(always)]
    fn mark(&mut self, place: Place) {
        self.missing[place.index as usize] = 0;
    }

    #[inline(always)]
    fn sink(&mut self, place: Place) -> Sink<'_> {
        self.draft.sink(&self.desc, F::narrow(self.desc.encoding), &mut self.buffer, 0, place)
    }

    fn nested_sink(&mut self, place: Place) -> Sink<'_> {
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
