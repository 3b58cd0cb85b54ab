//! The quick pass. It may refuse good bytes, but never accepts bad ones.
//!
//! It checks neighbouring texts, or decimals, as one piece: a run. Where a record has several runs, it finds them
//! by accepting values only where writers put them: back to back, and in order.
//!
//! The loops here are written out: an iterator adapter may not be inlined, and would then be
//! compiled without the constants of a derived type or the instructions of the kernel.

mod items;
mod known;
mod record;
mod routine;
mod slots;
mod text;
mod values;

pub(super) use items::{inline_items, items, sized_items};
pub(super) use record::record;
