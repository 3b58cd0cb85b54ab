//! Facts about a plan that the routine can be specialised for, so that the compiler removes the
//! loops that such a plan does not need.

pub(super) type Known = u8;

pub(super) const NOTHING: Known = 0;

/// The variable area is all text or needs no check of its content, and two word tests cover the
/// fixed area.
pub(super) const ONE_RUN: Known = 1;

/// There is one group of slots, and no field is `bounded`.
pub(super) const ONE_GROUP: Known = 2;
