//! Works out where each field of a record lies, at run time and at compile time alike.

use crate::format::{Digits, FixedArea, Kind, PREFIX, Rules, WORD, Widening, bitmap_size};

/// Where one field lies in its record, and what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The offset of the value if `width` is not 0, or else the offset of its slot.
    pub(crate) offset: u32,
    pub(crate) width: u32,
    /// The index of the field's node. For a stored field, it is also the field's stored position.
    pub(crate) index: u32,
    pub(crate) null_byte: u16,
    /// 0 for a field without a null bit.
    pub(crate) null_mask: u8,
    pub(crate) nullable: bool,
    pub(crate) kind: Kind,
    pub(crate) digits: Digits,
    /// Set only in a shown place of a matched layout. `kind` and `digits` then describe the stored
    /// type, not the wider one.
    pub(crate) widening: Option<Widening>,
}

const _: () = assert!(crate::limits::MAX_FIELDS / 8 <= u16::MAX as usize);

impl Place {
    pub(crate) const NONE: Self = Self::unarranged(Kind::Nested, Digits::NONE, false);

    pub(super) const fn unarranged(kind: Kind, digits: Digits, nullable: bool) -> Self {
        Self {
            offset: 0,
            width: 0,
            index: 0,
            null_byte: 0,
            null_mask: 0,
            nullable,
            kind,
            digits,
            widening: None,
        }
    }

    pub(super) const fn set_null_bit(&mut self, bit: usize) {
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

    /// Returns how many bytes the field takes in the fixed area, for its value or for its slot.
    #[inline(always)]
    pub(crate) const fn fixed_size(self) -> usize {
        if self.width == 0 { WORD } else { self.width as usize }
    }
}

/// The sizes of a record's parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Geometry {
    pub bitmap_size: usize,
    /// Where the variable area starts. The sum saturates, so that an overflow fails the size limit.
    pub min_size: usize,
    pub nullable_count: usize,
}

/// Gives [unarranged](Place::unarranged) places their positions.
pub(super) const fn arrange(rules: &Rules, padded: bool, places: &mut [Place]) -> Geometry {
    let word_each = matches!(rules.fixed_area, FixedArea::WordPerField);
    let bit_each = rules.has_bit_per_field();
    let (mut nullable_count, mut word_count) = (0, 0);
    let mut index = 0;
    while index < places.len() {
        let place = &mut places[index];
        (place.index, place.width) = (index as u32, rules.field_width(place.kind, place.digits));
        nullable_count += place.nullable as usize;
        word_count += (word_each || place.width == 0) as usize;
        index += 1;
    }
    let bitmap_size = bitmap_size(if bit_each { places.len() } else { nullable_count });
    let mut next_word = if rules.starts_with_size() { PREFIX } else { bitmap_size };
    let (mut next_bit, mut next_packed) = (0, next_word + word_count * WORD);
    index = 0;
    while index < places.len() {
        let place = &mut places[index];
        let (cursor, size) = if word_each || place.width == 0 {
            (&mut next_word, WORD)
        } else {
            (&mut next_packed, place.width as usize)
        };
        place.offset = *cursor as u32;
        *cursor = cursor.saturating_add(size);
        if bit_each || place.nullable {
            place.set_null_bit(next_bit);
            next_bit += 1;
        }
        index += 1;
    }
    let min_size =
        if padded { next_packed.saturating_add(WORD - 1) / WORD * WORD } else { next_packed };
    Geometry { bitmap_size, min_size, nullable_count }
}

/// Copies the places that have a slot to the start of `pointers`, and returns how many there are.
pub(super) const fn list_pointers(places: &[Place], pointers: &mut [Place]) -> usize {
    let (mut index, mut count) = (0, 0);
    while index < places.len() {
        pointers[count] = places[index];
        count += (places[index].width == 0) as usize;
        index += 1;
    }
    count
}
