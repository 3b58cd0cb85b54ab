//! Checks every level of a value.
//!
//! The children of each level claim no more bytes than it has, so the work is linear however they alias.

use super::{Array, open_map};
use crate::error::Result;
use crate::layout::{Cell, Encoding, Layout, Node, Shape};

/// Checks what lies below the shown fields of a record that has passed its own check.
pub(crate) fn verify_fields(layout: &Layout, bytes: &[u8]) -> Result<()> {
    layout.shown.iter().try_for_each(|&place| {
        verify_cell(Cell::of_field(layout, layout.encoding, bytes, place))
            .map_err(|error| error.in_field(&layout.node(place).name))
    })
}

fn verify_cell(cell: Cell<'_>) -> Result<()> {
    if cell.node().scalar().is_some() || cell.is_null() {
        return Ok(());
    }
    let (bytes, start) = cell.nested();
    verify_value(cell.node(), cell.encoding, bytes).map_err(|error| error.shifted(start))
}

/// Checks a list, map or struct that lies in a container of encoding `holder`.
fn verify_value(node: &Node, holder: Encoding, bytes: &[u8]) -> Result<()> {
    match &node.shape {
        Shape::Scalar(_) => Ok(()),
        Shape::List(item) => verify_array(Array::open(item, holder.of_list(), bytes)?),
        Shape::Map(entry) => open_map(entry, bytes)?.into_iter().try_for_each(|(array, start)| {
            verify_array(array).map_err(|error| error.shifted(start))
        }),
        Shape::Struct(layout) => {
            super::any_record(layout, bytes)?;
            verify_fields(layout, bytes)
        }
    }
}

pub(crate) fn verify_array(array: Array<'_>) -> Result<()> {
    array.check(!array.item.nullable)?;
    if array.item.scalar().is_none() {
        let mut packed_at = array.items_at;
        for index in 0..array.len {
            let cell = array.cell(index, packed_at);
            verify_cell(cell).map_err(|error| array.blame(index, error))?;
            packed_at = array.after(cell);
        }
    }
    Ok(())
}
