//! What callers can learn of where a field lies.

use core::ops::Range;

use super::place::Place;
use super::tree::Layout;
use crate::schema::{DataType, Field};

impl Layout {
    /// Where each field of [`schema`](Self::schema) lies: the contract's `slot_all`. For one that a
    /// [`SchemaReader`](crate::SchemaReader) shows though it is not stored, the positions mean nothing.
    pub fn fields(
        &self,
    ) -> impl ExactSizeIterator<Item = FieldDesc<'_>> + DoubleEndedIterator + Clone {
        self.schema()
            .fields()
            .iter()
            .zip(self.shown())
            .map(|(field, &place)| FieldDesc { field, place })
    }
}

/// One field of a [`Layout`] and where it lies: the contract's `FieldDesc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldDesc<'a> {
    field: &'a Field,
    place: Place,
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

    /// The field's bit in the null bitmap. In a Fory row every field has one.
    pub fn null_bit(&self) -> Option<u32> {
        self.place.null_bit()
    }
}
