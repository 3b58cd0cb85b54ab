//! Apache Fory's Standard Row Format. All numbers are little-endian, and all parts whole words.
//!
//! ```text
//! row, struct | a bit each field       | a word each field: value or slot | variable area |
//! list        | count | a bit each item | the items, or a slot for each   | variable area |
//! map         | size of the keys | the keys, a list | the values, a list |
//! slot        | length, offset: u32 |
//! ```

use super::coding::Coding;
use super::rules::{FixedArea, Header, Lists, Rules, WORD};
use crate::kernel::SlotForm;
use crate::limits::MAX_ROW_BYTES;
use crate::schema::DataType;

pub(crate) const RULES: &Rules = &Rules {
    id: 1,
    tag: 2,
    name: "Fory's row format",
    carries: |data_type| type_id(data_type).is_some(),
    coding: Coding::LittleEndian,
    header: Header::BitPerField,
    fixed_area: FixedArea::WordPerField,
    lists: Lists::Slotted,
    slots: SlotForm { big_endian: false, length_first: true, alignment: WORD as u32 },
    widest_inline: WORD as u32,
    inlines_decimals: false,
    reserves_decimals: false,
    inlines_fixed_binary: false,
    prefixed: false,
    contiguous: false,
    max_size: MAX_ROW_BYTES,
    nested: None,
};

pub(crate) const LIST_ID: u8 = 22;
pub(crate) const MAP_ID: u8 = 24;
pub(crate) const STRUCT_ID: u8 = 27;

/// Fory's number for a type, whatever its children are, or `None` where Fory lacks the type.
pub(crate) const fn type_id(data_type: &DataType) -> Option<u8> {
    Some(match data_type {
        DataType::Bool => 1,
        DataType::I8 => 2,
        DataType::I16 => 3,
        DataType::I32 => 4,
        DataType::I64 => 6,
        DataType::F32 => 19,
        DataType::F64 => 20,
        DataType::Text => 21,
        DataType::Duration => 37,
        DataType::Timestamp | DataType::TimestampTz => 38,
        DataType::Date => 39,
        DataType::Binary => 41,
        DataType::List(_) => LIST_ID,
        DataType::Map(..) => MAP_ID,
        DataType::Struct(_) => STRUCT_ID,
        _ => return None,
    })
}

// Each of these constants is a slot, followed by the empty value that the slot points at.
pub(crate) const EMPTY_BYTES: &[[u8; WORD]] = &[[0; 8]];
pub(crate) const EMPTY_LIST: &[[u8; WORD]] = &[[8, 0, 0, 0, 8, 0, 0, 0], [0; 8]];
pub(crate) const EMPTY_MAP: &[[u8; WORD]] =
    &[[24, 0, 0, 0, 8, 0, 0, 0], [8, 0, 0, 0, 0, 0, 0, 0], [0; 8], [0; 8]];
