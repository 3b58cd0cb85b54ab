//! What the routine is compiled to know of a plan, so that the loops which it cannot need fall away.

pub(super) type Known = u8;

pub(super) const NOTHING: Known = 0;

/// The variable area is all text or needs no look at all, and two words cover the fixed area.
pub(super) const ONE_RUN: Known = 1;

/// There is one group of slots, and no field is `bounded`.
pub(super) const ONE_GROUP: Known = 2;
