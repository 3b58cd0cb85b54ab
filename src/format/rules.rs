//! The rules in which formats differ, and the sizes and offsets that follow from them.

use super::coding::Coding;
use super::kind::{Digits, Kind};
use crate::kernel::SlotForm;
use crate::schema::DataType;

/// Bytes in a slot and in a word of a bitmap.
pub(crate) const WORD: usize = 8;

/// Bytes in the big-endian size that starts a [prefixed](Rules::prefixed) value.
pub(crate) const PREFIX: usize = 4;

/// Bytes before a list's bitmap or items.
pub(crate) const LIST_HEADER: usize = 8;

/// How a container stores the values directly inside it. A container is a record or a list.
pub struct Rules {
    /// A number below [`Self::MAX_COUNT`] that no other rules have.
    pub(crate) id: u8,
    /// The first byte of a stored descriptor.
    pub(crate) tag: u8,
    /// The format's name, for the error about a type that it cannot store.
    pub(crate) name: &'static str,
    /// Whether the format can store a type. The outermost rules decide this for every level of a
    /// schema.
    pub(crate) carries: fn(&DataType) -> bool,
    pub(crate) coding: Coding,
    pub(crate) header: Header,
    pub(crate) fixed_area: FixedArea,
    pub(crate) lists: Lists,
    pub(crate) slots: SlotForm,
    /// The size of the largest scalar that is stored inline. A larger one is stored through a slot.
    pub(crate) widest_inline: u32,
    pub(crate) inlines_decimals: bool,
    /// Whether a record reserves 16 bytes for each decimal that has a slot, whatever its length and
    /// even if it is NULL.
    pub(crate) reserves_decimals: bool,
    pub(crate) inlines_fixed_binary: bool,
    /// Whether a variable-length value starts with its size. The size includes the prefix itself,
    /// except in a text.
    pub(crate) prefixed: bool,
    /// Whether the values lie in order and back to back, with the last one ending the container. If
    /// not, they may lie anywhere in the variable area, as long as together they fit there.
    pub(crate) contiguous: bool,
    /// The size of the largest container that we write.
    pub(crate) max_size: usize,
    /// The rules of the nested lists, maps and structs, or `None` if they follow these same rules.
    pub(crate) nested: Option<&'static Rules>,
}

/// What starts a record. A bitmap is whole little-endian words, in which a set bit is a NULL.
#[derive(Clone, Copy)]
pub(crate) enum Header {
    /// A bitmap with a bit for each nullable field. Its spare bits are 0.
    BitPerNullable,
    /// A bitmap with a bit for each field. Its spare bits mean nothing.
    BitPerField,
    /// The record's whole size, as a prefix. Nothing can be NULL.
    Size,
}

/// What follows a record's header, up to its variable area.
#[derive(Clone, Copy)]
pub(crate) enum FixedArea {
    /// The slots, then the inline values, packed.
    SlotsThenValues,
    /// A word for each field, which holds its slot or its value.
    WordPerField,
    /// A slot for each field, whatever its type.
    SlotPerField,
}

#[derive(Clone, Copy)]
pub(crate) enum Lists {
    /// A little-endian count of 8 bytes, a bit for each item, each item or its slot, the values.
    Slotted,
    /// The whole size and the count, as prefixes, then the items back to back, with no slots.
    Packed,
}

impl Rules {
    pub(crate) const MAX_COUNT: u64 = 8;

    #[inline(always)]
    pub(crate) const fn is(&self, other: &Self) -> bool {
        self.id == other.id
    }

    #[inline(always)]
    pub(crate) const fn nested(&'static self) -> &'static Self {
        match self.nested {
            Some(nested) => nested,
            None => self,
        }
    }

    #[inline(always)]
    pub(crate) const fn starts_with_size(&self) -> bool {
        matches!(self.header, Header::Size)
    }

    #[inline(always)]
    pub(crate) const fn has_bit_per_field(&self) -> bool {
        matches!(self.header, Header::BitPerField)
    }

    #[inline(always)]
    pub(crate) const fn packs_lists(&self) -> bool {
        matches!(self.lists, Lists::Packed)
    }

    /// Whether such a value is a decimal that lies behind its slot as a little-endian `i128`.
    #[inline(always)]
    pub(crate) const fn is_plain_decimal(&self, kind: Kind, width: u32) -> bool {
        matches!((kind, width, self.coding), (Kind::Decimal, 0, Coding::LittleEndian))
    }

    /// The bytes that a list's item takes inline, or 0 if it has a slot or a prefix.
    #[inline(always)]
    pub(crate) const fn item_width(&self, kind: Kind, digits: Digits) -> u32 {
        match (kind, kind.size()) {
            (Kind::Decimal, _) if self.coding.has_word_for(digits) => WORD as u32,
            (Kind::Decimal, _) if !self.inlines_decimals => 0,
            (Kind::FixedBinary(_), _) if !self.inlines_fixed_binary => 0,
            (_, Some(size)) if size <= self.widest_inline => size,
            _ => 0,
        }
    }

    /// The bytes that a record's field takes inline, or 0 if it has a slot.
    #[inline(always)]
    pub(crate) const fn field_width(&self, kind: Kind, digits: Digits) -> u32 {
        if matches!(self.fixed_area, FixedArea::SlotPerField) {
            0
        } else {
            self.item_width(kind, digits)
        }
    }

    /// Where the items of a list, or their slots, start.
    #[inline(always)]
    pub(crate) const fn items_at(&self, count: usize) -> usize {
        LIST_HEADER + if self.packs_lists() { 0 } else { bitmap_size(count) }
    }

    /// The least bytes that an item of this [width](Self::item_width) takes.
    #[inline(always)]
    pub(crate) const fn least_item_size(&self, width: u32) -> usize {
        match (width, self.lists) {
            (0, Lists::Slotted) => WORD,
            (0, Lists::Packed) => PREFIX,
            _ => width as usize,
        }
    }

    /// The bytes before the content of a text or a binary.
    #[inline(always)]
    pub(crate) const fn prefix_size(&self) -> usize {
        if self.prefixed { PREFIX } else { 0 }
    }

    /// Returns how many bytes of a prefixed value are not counted in its prefix.
    #[inline(always)]
    pub(crate) const fn uncounted(&self, kind: Kind) -> u32 {
        if kind.is_text() { self.prefix_size() as u32 } else { 0 }
    }

    /// The whole size of the value that starts with `prefix`.
    #[inline(always)]
    pub(crate) const fn size_by_prefix(&self, prefix: [u8; PREFIX], kind: Kind) -> u64 {
        u32::from_be_bytes(prefix) as u64 + self.uncounted(kind) as u64
    }
}

/// Bytes in a null bitmap of `bits` bits, which are fewer than 2^32.
#[inline(always)]
pub(crate) const fn bitmap_size(bits: usize) -> usize {
    ((bits as u64).wrapping_add(63) / 64) as usize * WORD
}

/// Reads the `T` at offset `at`, which must lie within `bytes`.
#[inline(always)]
pub(crate) fn load<T: zerocopy::FromBytes + zerocopy::IntoBytes>(bytes: &[u8], at: usize) -> T {
    // A read that returns a `Result` would make the compiler split a 16-byte load into pieces that
    // match the fields of the error type.
    let mut value = T::new_zeroed();
    value.as_mut_bytes().copy_from_slice(&bytes[at..at + size_of::<T>()]);
    value
}
