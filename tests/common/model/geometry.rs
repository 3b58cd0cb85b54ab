//! Where the formats put things. The model's decoder and encoder both follow it.

use tupleview::{DataType, FieldType, Schema};

use super::{Kind, Subject};

pub const MICROS_PER_DAY: i128 = 86_400_000_000;

/// The size in bytes of a type that is stored as a number, and whether it is signed.
pub fn number(data_type: &DataType) -> Option<(usize, bool)> {
    use DataType::*;
    Some(match data_type {
        Bool | U8 => (1, false),
        U16 => (2, false),
        U32 | F32 => (4, false),
        U64 | F64 => (8, false),
        I8 => (1, true),
        I16 => (2, true),
        I32 | Date => (4, true),
        I64 | Time | Timestamp | TimestampTz | Duration | TimestampNs | TimestampTzNs => (8, true),
        DurationNs => (8, true),
        I128 | U128 | Decimal { .. } => (16, true),
        _ => return None,
    })
}

/// The size of a type whose values all have the same.
pub fn size(data_type: &DataType) -> Option<usize> {
    match data_type {
        DataType::FixedBinary(len) => Some(*len as usize),
        DataType::Uuid => Some(16),
        _ => number(data_type).map(|(size, _)| size),
    }
}

/// The integer whose little-endian bytes these are.
pub fn little_endian(bytes: &[u8], signed: bool) -> i128 {
    let mut wide = [if signed && bytes[bytes.len() - 1] >= 0x80 { 0xff } else { 0 }; 16];
    wide[..bytes.len()].copy_from_slice(bytes);
    i128::from_le_bytes(wide)
}

/// What MuduDB XORs into the first byte of a number.
pub fn sign_flip(data_type: &DataType) -> u8 {
    use DataType::*;
    if matches!(data_type, Decimal { .. } | Date | Time | Timestamp | TimestampTz) {
        0x80
    } else {
        0
    }
}

pub fn bitmap_size(bits: usize) -> usize {
    bits.div_ceil(64) * 8
}

/// The size of a value that Fory's layout holds with no pointer.
fn fory_width(kind: Kind, data_type: &DataType) -> Option<usize> {
    if kind == Kind::Spark && matches!(data_type, DataType::Decimal { precision: ..=18, .. }) {
        return Some(8);
    }
    number(data_type).map(|(size, _)| size).filter(|&size| size <= 8)
}

/// One field or item in the fixed part of its container.
pub struct Spot<'a> {
    pub field_type: &'a FieldType,
    /// Counted from the container's first byte.
    pub null_bit: Option<usize>,
    pub at: usize,
    /// `None` if a slot lies at `at`.
    pub width: Option<usize>,
}

/// The fixed part of a container. MuduDB's list has none, and is no `Plan`.
pub struct Plan<'a> {
    pub kind: Kind,
    pub spots: Vec<Spot<'a>>,
    pub data_at: usize,
    pub is_list: bool,
}

impl<'a> Plan<'a> {
    pub fn of_record(subject: &'a Subject) -> Self {
        if !subject.kind.is_tuple() {
            return Self::of_struct(subject.kind, &subject.schema);
        }
        let spot = |(field, bit): (&'a tupleview::Field, &Option<u32>)| Spot {
            field_type: field.field_type(),
            null_bit: bit.map(|bit| bit as usize),
            at: 0,
            width: match field.data_type() {
                DataType::Decimal { .. } if subject.kind == Kind::Contract => None,
                other => size(other),
            },
        };
        let mut spots: Vec<_> =
            subject.schema.fields().iter().zip(&subject.null_bits).map(spot).collect();
        let mut at = bitmap_size(subject.null_bits.iter().flatten().count());
        for fixed in [false, true] {
            for spot in spots.iter_mut().filter(|spot| spot.width.is_some() == fixed) {
                spot.at = at;
                at += spot.width.unwrap_or(8);
            }
        }
        let data_at = if subject.padded { at.next_multiple_of(8) } else { at };
        Self { kind: subject.kind, spots, data_at, is_list: false }
    }

    /// A struct inside a container of kind `holder`.
    pub fn of_struct(holder: Kind, schema: &'a Schema) -> Self {
        let fory = holder != Kind::MuduDb;
        let slots_at = if fory { bitmap_size(schema.len()) } else { 4 };
        let spots = schema.fields().iter().enumerate().map(|(index, field)| Spot {
            field_type: field.field_type(),
            null_bit: fory.then_some(index),
            at: slots_at + 8 * index,
            width: fory_width(holder, field.data_type()).filter(|_| fory),
        });
        let data_at = slots_at + 8 * schema.len();
        Self { kind: holder.nested(), spots: spots.collect(), data_at, is_list: false }
    }

    pub fn of_fory_array(holder: Kind, item: &'a FieldType, count: usize) -> Self {
        let (items_at, stride) =
            (8 + bitmap_size(count), fory_width(holder, item.data_type()).unwrap_or(8));
        let spots = (0..count).map(|index| Spot {
            field_type: item,
            null_bit: Some(64 + index),
            at: items_at + stride * index,
            width: fory_width(holder, item.data_type()),
        });
        Self {
            kind: holder.nested(),
            spots: spots.collect(),
            data_at: items_at + stride * count,
            is_list: true,
        }
    }
}
