//! Validation. Each check covers one level, takes time linear in its bytes, and allocates only to fail.
//!
//! There are two passes. `quick` has no branches on the data and may refuse good bytes, such as a
//! NULL with garbage in its slot, but never accepts bad ones. Whatever it refuses goes to `exact`,
//! which decides and says where. Errors count offsets and paths from the container being checked.

mod array;
mod deep;
mod exact;
mod quick;
#[cfg(test)]
mod tests;

pub(crate) use array::{Array, LIST_HEADER, open_map};
pub(crate) use deep::{verify_array, verify_fields};

use crate::error::Result;
use crate::layout::{Encoding, Layout};

/// Checks one record. `encoding` is the layout's, narrowed by the caller.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn record(layout: &Layout, encoding: Encoding, bytes: &[u8]) -> Result<()> {
    if quick::record(layout, encoding, bytes) { Ok(()) } else { exact::record(layout, bytes) }
}

/// Checks a record whose encoding is known only at run time.
pub(crate) fn any_record(layout: &Layout, bytes: &[u8]) -> Result<()> {
    record(layout, layout.encoding, bytes)
}
