//! A record's fields as values of any type, and what follows from that: equality and `Debug`.

use core::fmt;

use super::column::FieldKey;
use super::record::View;
use super::value::{Shown, Value};
use crate::error::Result;
use crate::format::Format;

impl<'a, F: Format> View<'a, F> {
    /// Reads a field of any type.
    ///
    /// # Errors
    /// There is no such field, or it is nested and its own level is not valid.
    pub fn value(&self, key: impl FieldKey) -> Result<Value<'a>> {
        self.try_get(key)
    }

    /// Every field's name and value, in order. Only a nested value can be an error.
    pub fn fields(
        &self,
    ) -> impl ExactSizeIterator<Item = (&'a str, Result<Value<'a>>)> + Clone + use<'a, F> {
        let (view, layout) = (*self, self.layout());
        let field = move |(index, &place)| (&*layout.node(place).name, view.read_at(index));
        layout.shown().iter().enumerate().map(field)
    }
}

/// Views are equal if they show the same names and values, in any format. An invalid nested value
/// equals nothing.
impl<F: Format, G: Format> PartialEq<View<'_, G>> for View<'_, F> {
    fn eq(&self, other: &View<'_, G>) -> bool {
        self.fields().len() == other.fields().len()
            && self.fields().zip(other.fields()).all(
                |((name, value), (other_name, other_value))| {
                    name == other_name
                        && matches!((value, other_value), (Ok(value), Ok(other)) if value == other)
                },
            )
    }
}

/// Shows the fields. An invalid nested value shows as its error.
impl<F: Format> fmt::Debug for View<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.fields().map(|(name, value)| (name, Shown(value)))).finish()
    }
}
