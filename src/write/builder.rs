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
    draft: Draft,
    buffer: Vec<u8>,
    /// The last finished record, which the caller borrows while `buffer` is already blank.
    finished: Vec<u8>,
    blank: Box<[u8]>,
    marks: Box<[Marks]>,
}

/// A bit for each of 64 fields.
#[derive(Clone, Copy, Default)]
struct Marks {
    required: u64,
    set: u64,
}

impl<F: Format> Builder<F> {
    /// An empty builder. It keeps a clone of `desc`, and so accepts its handles.
    pub fn new(desc: &Desc<F>) -> Self {
        let mut buffer = Vec::new();
        Draft::write_blank(desc, &mut buffer);
        let mut marks = vec![Marks::default(); desc.nodes.len().div_ceil(64)];
        for (index, node) in desc.nodes.iter().enumerate() {
            marks[index / 64].required |= u64::from(!node.nullable) << (index % 64);
        }
        let blank = buffer.as_slice().into();
        Self {
            desc: desc.clone(),
            draft: Draft::default(),
            buffer,
            finished: Vec::new(),
            blank,
            marks: marks.into(),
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
        let place = self.place_of(&key)?;
        self.set_with(
            place,
            #[inline(always)]
            |sink| K::write(&value, sink),
        )
    }

    field_setters!();

    /// Abandons the current record and starts from a copy of `view`, to change a few of its fields.
    ///
    /// Stored bytes are copied as they are, also those of fields that a projection hides.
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
    #[inline]
    pub fn finish(&mut self) -> Result<&[u8]> {
        // Nested builders leave no mark, so a missing one only calls for a closer look.
        if self.marks.iter().any(|marks| marks.required & !marks.set != 0) {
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
    #[inline]
    pub fn clear(&mut self) {
        self.buffer.clear();
        crate::kernel::append(&mut self.buffer, &self.blank);
        self.marks.iter_mut().for_each(|marks| marks.set = 0);
        self.draft = Draft::default();
    }

    #[inline(never)]
    fn check_required(&self) -> Result<()> {
        check_required(&self.desc, &self.buffer, |index| {
            self.marks[index / 64].set >> (index % 64) & 1 == 1
        })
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
                self.marks[place.index as usize / 64].set |= 1 << (place.index % 64);
                Ok(self)
            }
            Err(error) => Err(self.desc.blame(place, error)),
        }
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
