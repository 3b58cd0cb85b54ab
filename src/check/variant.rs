//! An enum with data is stored as a struct in which exactly one field is not NULL.

use super::record::Checked;
use super::source::LayoutSource;
use crate::error::{Error, Result};
use crate::layout::{Cell, Node};

impl<'a, S: LayoutSource<'a>> Checked<'a, S> {
    /// Returns the position, among the shown fields, of the one field that is not NULL. This takes
    /// time linear in the number of variants. Hidden fields are examined too, because they are the
    /// variants that only the writer knows. It is an error if one of those is set.
    #[inline(always)]
    pub fn variant(self, type_name: &'static str) -> Result<usize> {
        let layout = self.layout();
        let is_null =
            |place| Cell::of_field(layout.nodes(), layout.rules(), self.bytes(), place).is_null();
        let mut present = layout.places().iter().filter(|&&place| !is_null(place));
        let (Some(&place), None) = (present.next(), present.next()) else {
            return Err(Error::corrupt("an enum needs exactly one variant that is not NULL"));
        };
        let shown = layout.shown().iter().position(|shown| shown.index == place.index);
        shown.ok_or_else(|| Error::unknown_variant(type_name, &*layout.node(place).name))
    }

    /// If `node` is an enum, fails when the stored variant is one that the current enum lacks.
    /// Otherwise the matched layout would hide that variant, and a copy of the value would have no
    /// variant at all.
    #[inline(always)]
    pub fn check_variant(self, node: &Node) -> Result<()> {
        match node.enum_name {
            Some(name) if self.layout().is_matched() => self.variant(name).map(drop),
            _ => Ok(()),
        }
    }
}
