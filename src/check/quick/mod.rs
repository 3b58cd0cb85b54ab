//! The quick pass. It may refuse good bytes, but never accepts bad ones.
//!
//! It checks neighbouring texts, or neighbouring decimals, as one piece, which is called a run. If
//! a record has several runs, it finds their ends by requiring the values to lie as writers put
//! them: back to back, and in order.
//!
//! The loops here are written out, because an iterator adapter might not be inlined. It would then
//! be compiled without the constants of a derived type or the instructions of the kernel.

mod items;
mod known;
mod record;
mod routine;
mod slots;
mod text;
mod values;

pub(super) use items::{inline_items, items, sized_items};
pub(super) use record::record;
