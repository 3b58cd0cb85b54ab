//! Copying one field of a view to a field of the same type.

use super::sink::Sink;
use super::to_field::ToField;
use crate::error::Result;
use crate::format::{Format, Kind};
use crate::view::{FromField, Value, View};

impl Sink<'_> {
    /// Writes the shown field at `index`, which has this place's type, whatever it is stored as.
    #[inline]
    pub(crate) fn copy_of_field<F: Format>(self, view: View<'_, F>, index: usize) -> Result<()> {
        view.0.read_at(index, |cell| {
            // A nested value may be of another version, and has not been checked.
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
