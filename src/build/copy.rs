//! Copying one field of a view to a field of the same type.

use super::sink::Sink;
use super::to_field::ToField;
use crate::error::Result;
use crate::format::{Format, Kind};
use crate::view::{FromField, Value, View};

impl Sink<'_> {
    /// Copies the field that `view` shows at `index`. The field must have this sink's type, but may
    /// be stored in any form.
    #[inline]
    pub(crate) fn copy_of_field<F: Format>(self, view: View<'_, F>, index: usize) -> Result<()> {
        view.0.read_at(index, |cell| {
            // A nested value is never copied as bytes: it may be of another version of the schema,
            // and it has not been validated.
            let lies_alike = cell.rules.is(self.target.rules)
                && cell.widening.is_none()
                && cell.kind != Kind::Nested
                && cell.width == self.target.width;
            match cell.is_null() {
                true => self.null(),
                false if lies_alike => self.encoded(&cell.container[cell.range()]),
                false => Value::read(cell)?.write_to(self),
            }
        })
    }
}
