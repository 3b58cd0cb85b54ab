//! What the routine is compiled to know of a plan, so that the loops which it cannot need fall away.

pub(in crate::check) type Known = u8;

pub(in crate::check) const NOTHING: Known = 0;

/// The variable area is all text or needs no look at all, and two words cover the fixed area.
pub(in crate::check) const ONE_RUN: Known = 1;

/// There is one group of slots, and no field is `bounded`.
pub(in crate::check) const ONE_GROUP: Known = 2;
