//! MuduDB's tuple as its contract publishes it. All numbers are little-endian.
//!
//! ```text
//! | null bitmap          | slots               | inline values | variable area |
//! | a bit each nullable  | offset, length: u32 | packed        | bare bytes    |
//! ```
//!
//! The contract has no nested values, so they take Fory's layout.

use super::coding::Coding;
use super::fory;
use super::rules::{FixedArea, Header, Lists, Rules};
use crate::kernel::SlotForm;
use crate::limits::{MAX_ROW_BYTES, MAX_TUPLE_BYTES};

pub(crate) const RULES: &Rules = &Rules {
    id: 0,
    tag: 0,
    name: "a tuple",
    carries: |_| true,
    coding: Coding::LittleEndian,
    header: Header::BitPerNullable,
    fixed_area: FixedArea::SlotsThenValues,
    lists: Lists::Slotted,
    slots: SlotForm { big_endian: false, length_first: false, alignment: 1 },
    widest_inline: u32::MAX,
    inlines_decimals: false,
    reserves_decimals: false,
    inlines_fixed_binary: true,
    prefixed: false,
    contiguous: false,
    // On a 32-bit target no `Vec` is as long as the longest tuple.
    max_size: if usize::BITS > 32 { MAX_TUPLE_BYTES } else { MAX_ROW_BYTES },
    nested: Some(fory::RULES),
};
