//! Works out where each field of a record lies, at run time and at compile time alike.

use super::{Encoding, Node, PREFIX, WORD, bitmap_size};
use crate::kernel::TupleParts;

/// Where one field lies in its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// Of the value if `width` is not 0, else of its slot.
    pub(crate) offset: u32,
    pub(crate) width: u32,
    /// The field's position among all stored fields.
    pub(crate) index: u32,
    pub(crate) null_byte: u16,
    /// 0 for a field without a null bit.
    pub(crate) null_mask: u8,
}

const _: () = assert!(crate::limits::MAX_FIELDS / 8 <= u16::MAX as usize);

impl Place {
    pub(crate) const NONE: Self =
        Self { offset: 0, width: 0, index: 0, null_byte: 0, null_mask: 0 };

    pub(crate) const fn set_null_bit(&mut self, bit: usize) {
        self.null_byte = (bit / 8) as u16;
        self.null_mask = 1 << (bit % 8);
    }

    pub(crate) const fn null_bit(self) -> Option<u32> {
        if self.null_mask == 0 {
            None
        } else {
            Some(self.null_byte as u32 * 8 + self.null_mask.trailing_zeros())
        }
    }
}

/// The sizes of a record's parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub slots_at: usize,
    pub slot_count: usize,
    /// Where the variable area starts. It saturates, so that a limit can refuse it.
    pub min_size: usize,
    pub nullable_count: usize,
    /// The bits of the last word of a tuple's bitmap that belong to no field.
    pub stray_bits: u64,
}

pub(crate) const fn is_plain(encoding: Encoding, parts: &TupleParts, ranged_count: usize) -> bool {
    matches!(encoding, Encoding::Contract)
        && parts.only_text
        && parts.slot_count != 0
        && ranged_count == 0
}

/// What one word of the null bitmap must and may hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    /// Bits that no record may set: spare bits in a tuple, required fields in a Fory row.
    pub forbidden: u64,
    /// In a Fory row, the fields whose slot points at the value.
    pub pointers: u64,
}

impl Geometry {
    pub const NONE: Self =
        Self { slots_at: 0, slot_count: 0, min_size: 0, nullable_count: 0, stray_bits: 0 };

    /// For a record whose fixed area lies within the limit.
    pub const fn parts(self, only_text: bool) -> TupleParts {
        let (slots_at, slot_count) = (self.slots_at as u32, self.slot_count as u32);
        let (data_at, stray_bits) = (self.min_size as u32, self.stray_bits);
        TupleParts { slots_at, slot_count, data_at, only_text, stray_bits }
    }
}

impl Word {
    pub const NONE: Self = Self { forbidden: 0, pointers: 0 };
}

/// Fills `places`, one for each node.
pub(crate) const fn arrange(
    nodes: &[Node],
    encoding: Encoding,
    padded: bool,
    places: &mut [Place],
) -> Geometry {
    let is_fory = matches!(encoding, Encoding::Fory);
    let (mut nullable_count, mut slot_count) = (0, 0);
    let mut index = 0;
    while index < nodes.len() {
        nullable_count += nodes[index].nullable as usize;
        slot_count += (is_fory || nodes[index].width(encoding) == 0) as usize;
        index += 1;
    }
    let slots_at = match encoding {
        Encoding::Fory => bitmap_size(nodes.len()),
        Encoding::MuduStruct => PREFIX,
        _ => bitmap_size(nullable_count),
    };
    let (mut next_bit, mut next_slot, mut next_fixed) = (0, slots_at, slots_at + slot_count * WORD);
    index = 0;
    while index < nodes.len() {
        let width = nodes[index].width(encoding);
        let (cursor, size) = if is_fory || width == 0 {
            (&mut next_slot, WORD)
        } else {
            (&mut next_fixed, width as usize)
        };
        places[index] = Place { offset: *cursor as u32, width, index: index as u32, ..Place::NONE };
        *cursor = cursor.saturating_add(size);
        if is_fory || nodes[index].nullable {
            places[index].set_null_bit(next_bit);
            next_bit += 1;
        }
        index += 1;
    }
    let min_size =
        if padded { next_fixed.saturating_add(WORD - 1) / WORD * WORD } else { next_fixed };
    let stray_bits =
        if nullable_count.is_multiple_of(64) { 0 } else { u64::MAX << (nullable_count % 64) };
    Geometry { slots_at, slot_count, min_size, nullable_count, stray_bits }
}

/// Describes the bitmap in the first words of `words`, and returns how many it has.
pub(crate) const fn describe_bitmap(
    nodes: &[Node],
    encoding: Encoding,
    geometry: Geometry,
    words: &mut [Word],
) -> usize {
    if matches!(encoding, Encoding::Fory) {
        let mut index = 0;
        while index < nodes.len() {
            words[index / 64].forbidden |= (!nodes[index].nullable as u64) << (index % 64);
            words[index / 64].pointers |=
                ((nodes[index].width(encoding) == 0) as u64) << (index % 64);
            index += 1;
        }
    } else if geometry.stray_bits != 0 {
        words[geometry.nullable_count / 64].forbidden = geometry.stray_bits;
    }
    geometry.slots_at / WORD
}

/// The groups of fields that validation visits.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Pointer,
    Text,
    Ranged,
}

/// Copies the places that have `role` to the start of `chosen`, and returns how many there are.
pub(crate) const fn choose(
    role: Role,
    nodes: &[Node],
    encoding: Encoding,
    places: &[Place],
    chosen: &mut [Place],
) -> usize {
    let (mut index, mut count) = (0, 0);
    while index < places.len() {
        let place = places[index];
        chosen[count] = place;
        count += match role {
            Role::Pointer => place.width == 0,
            Role::Text => nodes[place.index as usize].is_text(),
            Role::Ranged => nodes[place.index as usize].is_ranged(encoding),
        } as usize;
        index += 1;
    }
    count
}
