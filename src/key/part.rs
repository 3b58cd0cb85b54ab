//! One field of a key: where it lies, and how its value becomes a number or bytes that sort.

use super::order::Order;
use crate::error::{ErrorKind, Result};
use crate::format::{Coding, Kind, Rules, Scalar, Unscaled, WORD, for_scalar_types, load};
use crate::layout::{Cell, Layout, Place};
use crate::schema::DataType;

/// The marker bytes, one of which starts each field of an encoded key.
pub(super) const NULL_FIRST: u8 = 0;
pub(super) const PRESENT: u8 = 1;
pub(super) const NULL_LAST: u8 = 2;

const TOP_BIT: u64 = 1 << 63;

/// Entry `n` is a mask of the top `n` bytes of a word.
const FIRST_BYTES: [u64; WORD + 1] = {
    let (mut masks, mut count) = ([u64::MAX; WORD + 1], 0);
    while count < WORD {
        masks[count] = !(u64::MAX >> (8 * count));
        count += 1;
    }
    masks
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Class {
    /// A scalar of up to 8 bytes.
    Word,
    /// A scalar of 16 bytes.
    Wide,
    Text,
    Binary,
    FixedBinary,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    /// Where the field is stored. The null mask is cleared unless the field is nullable.
    pub place: Place,
    pub class: Class,
    pub order: Order,
    /// The size in bytes of a scalar or a `binary(n)`.
    pub size: u32,
    /// The offset of an 8-byte word that contains the value. The word lies within the fixed area,
    /// unless that area is shorter than a word.
    word_at: u32,
    /// The left shift that moves the value to the top of that word.
    shift: u8,
    /// The mask of the value's bits after that shift.
    pub mask: u64,
    /// The bits to flip, so that the least value in this order is all zeros.
    pub flip: u64,
    /// The further bits to flip if the value is a negative float.
    pub flip_if_negative: u64,
    /// All ones if the field sorts in descending order, and otherwise 0.
    pub reverse: u64,
}

/// A part of up to 8 bytes that is not a float and is never NULL. It can be compared where it lies
/// in its word, with no shift.
#[derive(Clone, Copy)]
pub(super) struct Plain {
    at: u32,
    mask: u64,
    flip: u64,
}

impl Plain {
    #[inline(always)]
    pub fn number(&self, record: &[u8], is_big_endian: bool) -> u64 {
        let word = u64::from_le_bytes(word_at(record, self.at));
        (if is_big_endian { word.swap_bytes() } else { word }) & self.mask ^ self.flip
    }
}

impl Part {
    pub fn as_plain(&self) -> Option<Plain> {
        let (at, [mask, flip]) =
            (self.word_at, [self.mask, self.flip].map(|bits| bits >> self.shift));
        let is_plain =
            self.class == Class::Word && !self.place.nullable && self.flip_if_negative == 0;
        is_plain.then_some(Plain { at, mask, flip })
    }

    pub fn new(layout: &Layout, index: usize, order: Order) -> Result<Self> {
        use DataType::*;
        let (place, coding) = (layout.shown()[index], layout.rules().coding);
        let node = layout.node(place);
        let data_type =
            node.scalar().ok_or_else(|| node.wrong_type("a scalar, which a key needs"))?;
        let size = place.kind.size().unwrap_or(0);
        let class = match place.kind {
            kind if coding.recodes(kind) => {
                return Err(
                    ErrorKind::Unsupported("a key on Spark's times or decimals".into()).into()
                );
            }
            Kind::Text => Class::Text,
            Kind::Binary => Class::Binary,
            Kind::FixedBinary(_) => Class::FixedBinary,
            _ if size as usize > WORD => Class::Wide,
            _ if place.width != 0 => Class::Word,
            _ => {
                return Err(
                    ErrorKind::Unsupported("a key in a struct of MuduDB's dialect".into()).into()
                );
            }
        };
        let word_at = place.offset.min(layout.min_size().saturating_sub(WORD) as u32);
        let (before, size_in_word) = (place.offset - word_at, size.clamp(1, WORD as u32));
        let above = if coding.is_big_endian() {
            before
        } else {
            8_u32.saturating_sub(before + size_in_word)
        };
        let mask = u64::MAX << (64 - 8 * size_in_word);
        let is_unsigned = matches!(data_type, Bool | U8 | U16 | U32 | U64 | U128);
        let sign = if is_unsigned || flips_sign(data_type, coding) { 0 } else { TOP_BIT };
        let reverse = if order.is_descending { u64::MAX } else { 0 };
        Ok(Self {
            place: Place { null_mask: if place.nullable { place.null_mask } else { 0 }, ..place },
            class,
            order,
            size,
            word_at,
            shift: (above % 8 * 8) as u8,
            mask,
            flip: sign ^ (reverse & mask),
            flip_if_negative: if matches!(data_type, F32 | F64) { mask ^ TOP_BIT } else { 0 },
            reverse,
        })
    }

    #[inline(always)]
    pub fn is_null(&self, record: &[u8]) -> bool {
        let Place { null_byte, null_mask, .. } = self.place;
        null_mask != 0 && record[usize::from(null_byte)] & null_mask != 0
    }

    #[inline(always)]
    pub fn null_marker(&self) -> u8 {
        if self.order.has_nulls_first { NULL_FIRST } else { NULL_LAST }
    }

    /// Returns a number that sorts as the value does in this part's order, in the top bytes of a
    /// word.
    #[inline(always)]
    pub fn word(&self, record: &[u8], rules: &Rules) -> u64 {
        self.sortable(self.top_aligned(record, rules) & self.mask)
    }

    /// Turns a value into such a sortable number. The value must be at the top of the word, with
    /// zeros below it.
    #[inline(always)]
    pub fn sortable(&self, value: u64) -> u64 {
        value ^ self.flip ^ ((value as i64 >> 63) as u64 & self.flip_if_negative)
    }

    /// Returns the value's bits at the top of a word. The bits below them can be anything.
    #[inline(always)]
    pub fn top_aligned(&self, record: &[u8], rules: &Rules) -> u64 {
        let word = word_at(record, self.word_at);
        let word = if rules.coding.is_big_endian() {
            u64::from_be_bytes(word)
        } else {
            u64::from_le_bytes(word)
        };
        word << (self.shift % 64)
    }

    /// Returns the field's value if it is a float and is not NULL.
    #[cfg(feature = "std")]
    #[inline(always)]
    pub fn float(&self, record: &[u8], rules: &'static Rules) -> Option<f64> {
        if self.flip_if_negative == 0 || self.is_null(record) {
            return None;
        }
        let cell = self.cell(record, rules);
        Some(if self.size == 4 { cell.scalar::<f32>().into() } else { cell.scalar() })
    }

    /// Returns a sortable number as [`Self::word`] does, for a scalar of 16 bytes.
    #[inline(always)]
    pub fn wide(&self, record: &[u8], rules: &'static Rules) -> u128 {
        let bytes = load(record, self.cell(record, rules).range().start);
        let value = if rules.coding.is_big_endian() {
            u128::from_be_bytes(bytes)
        } else {
            u128::from_le_bytes(bytes)
        };
        value ^ self.wide_flip()
    }

    #[inline(always)]
    pub fn wide_flip(&self) -> u128 {
        u128::from(self.flip) << 64 | u128::from(self.reverse)
    }

    /// Returns the first 8 bytes of a text or a binary that has a slot, padded with zeros if the
    /// value is shorter. If these words differ for two values, the values sort as the words do.
    #[inline(always)]
    pub fn first_word(&self, record: &[u8], rules: &'static Rules) -> u64 {
        let span = rules.slots.span(load(record, self.place.offset as usize));
        let (start, len) =
            (span.offset as usize + rules.prefix_size(), span.len as usize - rules.prefix_size());
        // The record contains a slot, so it is at least a word long and its last word can be
        // loaded.
        let at = start.min(record.len() - WORD);
        let word = u64::from_be_bytes(load(record, at)).wrapping_shl(8 * (start - at) as u32);
        word & FIRST_BYTES[len.min(WORD)]
    }

    /// Returns the stored bytes of a text or a binary.
    #[inline(always)]
    pub fn bytes<'a>(&self, record: &'a [u8], rules: &'static Rules) -> &'a [u8] {
        let cell = self.cell(record, rules);
        if cell.width == 0 { cell.content() } else { &record[cell.range()] }
    }

    #[inline(always)]
    fn cell<'a>(&self, record: &'a [u8], rules: &'static Rules) -> Cell<'a> {
        Cell::of_field(&[], rules, record, self.place)
    }
}

#[inline(always)]
fn word_at(record: &[u8], at: u32) -> [u8; WORD] {
    let at = at as usize;
    record.get(at..at + WORD).map_or_else(|| padded(record), |word| load(word, 0))
}

/// Pads a record that is shorter than a word with zeros.
#[cold]
fn padded(record: &[u8]) -> [u8; WORD] {
    core::array::from_fn(|at| record.get(at).copied().unwrap_or(0))
}

/// Whether the coding stores a zero of this type with its sign bit set.
fn flips_sign(data_type: &DataType, coding: Coding) -> bool {
    fn flips<T: Scalar<Bytes: Default + PartialEq>>(data_type: &DataType, coding: Coding) -> bool {
        let zero = T::decode(Default::default(), Coding::LittleEndian);
        T::is(data_type) && zero.encode(coding) != Default::default()
    }
    macro_rules! any {
        ($($type:ty: $variant:ident),*) => { $(flips::<$type>(data_type, coding))||* };
    }
    flips::<Unscaled>(data_type, coding) || for_scalar_types!(any)
}
