//! The public description of where a field is stored.

use core::ops::Range;

use super::place::Place;
use super::tree::Layout;
use crate::schema::{DataType, Field};

impl Layout {
    /// Returns an iterator that describes where each field of [`schema`](Self::schema) is stored.
    ///
    /// It corresponds to `slot_all` in MuduDB's tuple format contract. If a
    /// [`SchemaReader`](crate::SchemaReader) shows a field that is not stored, the positions given
    /// for that field are meaningless.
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

/// Describes one field of a [`Layout`] and where it is stored. It corresponds to `FieldDesc` in
/// MuduDB's tuple format contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldDesc<'a> {
    field: &'a Field,
    place: Place,
}

impl<'a> FieldDesc<'a> {
    /// Returns the field's name.
    pub fn name(&self) -> &'a str {
        self.field.name()
    }

    /// Returns the type of the field's values other than NULL.
    pub fn data_type(&self) -> &'a DataType {
        self.field.data_type()
    }

    /// Returns whether the field can be NULL.
    pub fn is_nullable(&self) -> bool {
        self.field.is_nullable()
    }

    /// Returns whether the value is stored in the fixed area, rather than behind a slot.
    pub fn is_fixed_len(&self) -> bool {
        self.place.width != 0
    }

    /// Returns the range of bytes that the field takes in the fixed area. These hold the value if
    /// it has a fixed length, and its 8-byte slot if not.
    pub fn slot(&self) -> Range<usize> {
        let start = self.place.offset as usize;
        start..start + self.place.fixed_size()
    }

    /// Returns the number of the field's bit in the null bitmap, or `None` if it has no bit. In a
    /// Fory row, every field has one.
    pub fn null_bit(&self) -> Option<u32> {
        self.place.null_bit()
    }
}
