//! What callers can learn of where a field lies.

use core::ops::Range;

use super::place::Place;
use super::tree::Layout;
use crate::kernel::SlotForm;
use crate::schema::{DataType, Field};

impl Layout {
    /// Where each field of [`schema`](Self::schema) lies: the contract's `slot_all`. For one that a
    /// [`SchemaReader`](crate::SchemaReader) shows though it is not stored, the positions mean nothing.
    pub fn fields(
        &self,
    ) -> impl ExactSizeIterator<Item = FieldDesc<'_>> + DoubleEndedIterator + Clone {
        let (fields, slots) = (self.schema().fields().iter(), self.rules().slots);
        fields.zip(self.shown()).map(move |(field, &place)| FieldDesc { field, place, slots })
    }
}

/// One field of a [`Layout`] and where it lies: the contract's `FieldDesc`.
#[derive(Clone, Copy, Debug, Eq)]
pub struct FieldDesc<'a> {
    field: &'a Field,
    place: Place,
    slots: SlotForm,
}

impl PartialEq for FieldDesc<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.field, self.place) == (other.field, other.place)
    }
}

impl<'a> FieldDesc<'a> {
    /// The field's name.
    pub fn name(&self) -> &'a str {
        self.field.name()
    }

    /// The type of the values other than NULL.
    pub fn data_type(&self) -> &'a DataType {
        self.field.data_type()
    }

    /// Whether NULL is allowed.
    pub fn is_nullable(&self) -> bool {
        self.field.is_nullable()
    }

    /// Whether the value lies in the fixed area rather than behind a slot.
    pub fn is_fixed_len(&self) -> bool {
        self.place.width != 0
    }

    /// The bytes of the value if it is fixed-length, else those of its 8-byte slot.
    pub fn slot(&self) -> Range<usize> {
        let start = self.place.offset as usize;
        start..start + self.place.fixed_size()
    }

    /// Where `record` says that the value lies, with any length prefix, or `None` if it ends
    /// before the field's [`slot`](Self::slot).
    ///
    /// It is for looking into damage, and checks nothing: the range may lie outside `record`, and
    /// means nothing for a NULL.
    pub fn claimed_range(&self, record: &[u8]) -> Option<Range<u64>> {
        let (slot, bytes) = (self.slot(), record.get(self.slot())?);
        if self.is_fixed_len() {
            return Some(slot.start as u64..slot.end as u64);
        }
        let span = self.slots.span(*bytes.first_chunk()?);
        Some(span.offset.into()..span.end())
    }

    /// The field's bit in the null bitmap. In a Fory row every field has one.
    pub fn null_bit(&self) -> Option<u32> {
        self.place.null_bit()
    }
}
