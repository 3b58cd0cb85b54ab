//! Reads a record's fields as values of any type, and builds `Debug` on that.

use core::fmt;

use super::column::FieldKey;
use super::record::View;
use super::value::{Shown, Value};
use crate::error::Result;
use crate::format::Format;

impl<'a, F: Format> View<'a, F> {
    /// Reads a field of any type as a [`Value`].
    ///
    /// # Errors
    /// Fails if there is no such field, or if the field is a list, map or struct whose outermost
    /// level is not valid.
    pub fn value(&self, key: impl FieldKey) -> Result<Value<'a>> {
        self.try_get(key)
    }

    /// Returns an iterator over the name and the value of every field, in the order of the schema.
    /// Only a list, map or struct can yield an error.
    pub fn fields(
        &self,
    ) -> impl ExactSizeIterator<Item = (&'a str, Result<Value<'a>>)> + Clone + use<'a, F> {
        let (view, layout) = (*self, self.layout());
        let field = move |(index, &place)| (&*layout.node(place).name, view.read_at(index));
        layout.shown().iter().enumerate().map(field)
    }
}

/// Shows the fields. An invalid nested value shows as its error.
impl<F: Format> fmt::Debug for View<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.fields().map(|(name, value)| (name, Shown(value)))).finish()
    }
}
