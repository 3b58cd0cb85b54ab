//! Validation, and the types that are proof of it.
//!
//! [`Checked::new`] is the way in. It runs `quick`, which follows the layout's plan and accepts
//! what writers normally produce, but never bad bytes. Whatever that refuses goes to `exact`, which
//! states each rule once, decides, and says where.
//!
//! Each check covers one level, takes time linear in its bytes, and allocates only to fail. Errors
//! count offsets and paths from the container being checked.

#![allow(
    missing_debug_implementations,
    reason = "the types that lack it cannot be named outside the crate"
)]

mod array;
mod cell;
mod deep;
mod exact;
#[cfg(test)]
mod exhaustive;
mod handle;
mod handles;
mod peek;
mod quick;
mod record;
mod source;
#[cfg(all(test, feature = "std"))]
mod tests;
mod variant;

pub(crate) use array::{Array, CheckedItems, open_map};
pub(crate) use cell::CheckedCell;
pub(crate) use deep::verify_array;
pub(crate) use handle::{Expected, Expects, Handle, Ticket};
pub(crate) use handles::{Expectations, Handles, Unlocked};
pub(crate) use record::Checked;
pub(crate) use source::{Borrowed, LayoutSource};
