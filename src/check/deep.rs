//! Checks every level of a value.
//!
//! Together, the children of each level may claim no more bytes than the level has. So the work is
//! linear even if they overlap.

use super::array::{Array, open_map};
use super::handle::Expected;
use super::record::Checked;
use super::source::{Borrowed, LayoutSource};
use crate::error::Result;
use crate::format::{AnyFormat, Kind};
use crate::layout::{Cell, Layout, Node, Shape};

impl<'a, S: LayoutSource<'a>> Checked<'a, S> {
    /// Checks everything nested in the shown fields. The paths and offsets in errors start from the
    /// outermost tuple or row.
    pub fn verify(self) -> Result<()> {
        verify_fields(self.layout(), self.bytes())
            .map_err(|error| error.located(self.layout().path(), self.base()))
    }
}

/// Checks what is nested in the fields of a record. The record itself must have been validated.
fn verify_fields(layout: &Layout, bytes: &[u8]) -> Result<()> {
    layout.shown().iter().filter(|&&place| layout.stores(place)).try_for_each(|&place| {
        verify_cell(Cell::of_field(layout.nodes(), layout.rules(), bytes, place))
            .map_err(|error| layout.node(place).name.blame(error))
    })
}

fn verify_cell(cell: Cell<'_>) -> Result<()> {
    if cell.kind != Kind::Nested || cell.is_null() {
        return Ok(());
    }
    let (range, rules) = (cell.range(), cell.rules.nested());
    let bytes = &cell.container[range.clone()];
    let verified = match &cell.node().shape {
        Shape::Scalar(_) => Ok(()),
        Shape::List(item) => Array::open(item, rules, bytes, 0)
            .and_then(|array| verify_array(array.as_long_as(cell.node())?)),
        Shape::Map(entry) => open_map(entry, rules, bytes, 0).and_then(|halves| {
            let verify =
                |half: Array<'_>| verify_array(half).map_err(|error| error.shifted(half.base));
            halves.into_iter().try_for_each(verify)
        }),
        Shape::Struct(layout) => verify_struct(cell.node(), layout, bytes),
    };
    verified.map_err(|error| error.shifted(range.start))
}

fn verify_struct(node: &Node, layout: &Layout, bytes: &[u8]) -> Result<()> {
    Checked::new(Borrowed::<AnyFormat>::new(layout, 0), bytes)?.check_variant(node)?;
    verify_fields(layout, bytes)
}

pub(crate) fn verify_array(array: Array<'_>) -> Result<()> {
    let mut items = array.check(!array.item.nullable, Expected::PRESENT.or_null())?;
    if array.item.scalar().is_none() {
        let cells =
            core::iter::from_fn(|| items.read_next(Expected::PRESENT.or_null(), |cell| *cell));
        for (index, cell) in cells.enumerate() {
            verify_cell(cell).map_err(|error| array.blame(index, error))?;
        }
    }
    Ok(())
}
