//! MuduDB's tuple as MuduDB writes it. All numbers but the bitmap are big-endian.
//!
//! ```text
//! tuple   | null bitmap | slots: offset, length | inline values | values, back to back |
//! struct  | size        | a slot for each field                 | values, back to back |
//! list    | size        | count                                 | items, back to back  |
//! text    | length of the content | content |
//! binary  | size                  | content |
//! ```
//!
//! A size, count, offset or length is a `u32`, and a size counts its own four bytes.

use super::coding::Coding;
use super::contract;
use super::rules::{FixedArea, Header, Lists, Rules};
use crate::kernel::SlotForm;
use crate::schema::DataType::*;

pub(crate) const RULES: &Rules = &Rules {
    id: 2,
    header: Header::BitPerNullable,
    fixed_area: FixedArea::SlotsThenValues,
    nested: Some(NESTED),
    ..*NESTED
};

const NESTED: &Rules = &Rules {
    id: 3,
    tag: 1,
    name: "MuduDB's dialect",
    carries: |data_type| {
        !matches!(
            data_type,
            Bool | I8
                | I16
                | U8
                | U16
                | U32
                | U64
                | Duration
                | FixedBinary(_)
                | Map(..)
                | TimestampNs
                | TimestampTzNs
                | DurationNs
                | Uuid
                | FixedList(..)
        )
    },
    coding: Coding::BigEndianSignFlipped,
    header: Header::Size,
    fixed_area: FixedArea::SlotPerField,
    lists: Lists::Packed,
    slots: SlotForm { big_endian: true, length_first: false, alignment: 1 },
    widest_inline: u32::MAX,
    inlines_decimals: true,
    reserves_decimals: false,
    inlines_fixed_binary: true,
    prefixed: true,
    contiguous: true,
    max_size: contract::RULES.max_size,
    nested: None,
};
