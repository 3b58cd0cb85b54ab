//! The quick pass. It may refuse good bytes, but never accepts bad ones.
//!
//! It accepts values only where writers put them, back to back and in order. That one test stands
//! for the rules on bounds and overlap, and lets a run of neighbouring texts be checked as one piece.
//!
//! The loops here are written out: an iterator adapter may not be inlined, and would then be
//! compiled without the constants of a derived type or the instructions of the kernel.

mod items;
mod record;
mod text;
mod values;

pub(super) use items::items;
#[cfg(feature = "std")]
pub(super) use record::run_plan;
pub(super) use record::{fixed_cell, record};
