//! Slots, and the groups of slots that a kernel checks at once.

use core::ops::Range;

/// An offset and a length, in some [`SlotForm`].
pub(crate) type Slot = [u8; 8];

/// How a format writes the two `u32`s of a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SlotForm {
    pub big_endian: bool,
    pub length_first: bool,
    /// Writers pad each value with zeros to a multiple of this: 1 or 8.
    pub alignment: u32,
}

impl SlotForm {
    #[inline(always)]
    pub fn span(self, slot: Slot) -> Span {
        let (first, second) = if self.big_endian {
            let word = u64::from_be_bytes(slot);
            ((word >> 32) as u32, word as u32)
        } else {
            let word = u64::from_le_bytes(slot);
            (word as u32, (word >> 32) as u32)
        };
        if self.length_first {
            Span { offset: second, len: first }
        } else {
            Span { offset: first, len: second }
        }
    }

    #[inline(always)]
    pub fn slot(self, Span { offset, len }: Span) -> Slot {
        let (first, second) = if self.length_first { (len, offset) } else { (offset, len) };
        let word = u64::from(first) | u64::from(second) << 32;
        if self.big_endian { word.rotate_left(32).to_be_bytes() } else { word.to_le_bytes() }
    }

    /// Returns `len` with its padding.
    #[inline(always)]
    pub fn padded(self, len: u64) -> u64 {
        let spare = u64::from(self.alignment - 1);
        (len + spare) & !spare
    }
}

/// Where a value lies in its container.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub offset: u32,
    pub len: u32,
}

impl Span {
    #[inline(always)]
    pub fn end(self) -> u64 {
        u64::from(self.offset) + u64::from(self.len)
    }

    /// Returns the range of the value's bytes. The span must be known to lie in its container.
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.offset as usize..self.end() as usize
    }
}

/// The number of words that a kernel checks at once.
pub(crate) const GROUP: usize = 8;

/// Which of [`GROUP`] neighbouring words are slots.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lanes {
    /// All ones for a slot, else 0.
    masks: [i64; GROUP],
    /// One more than the index of the last word that is a slot.
    len: u8,
}

impl Lanes {
    pub const NONE: Self = Self { masks: [0; GROUP], len: 0 };

    /// `FIRST[n]` marks the first `n` words as slots.
    pub const FIRST: &[Self; GROUP + 1] = &{
        let (mut all, mut count) = ([Self::NONE; GROUP + 1], 0);
        while count < GROUP {
            all[count + 1] = all[count];
            all[count + 1].add(count);
            count += 1;
        }
        all
    };

    /// Marks a word as a slot. It must come after all the words that are already marked.
    pub const fn add(&mut self, lane: usize) {
        assert!(lane >= self.len as usize);
        (self.masks[lane], self.len) = (-1, lane as u8 + 1);
    }

    #[inline(always)]
    pub const fn len(&self) -> usize {
        self.len as usize
    }

    #[inline(always)]
    pub(super) fn masks(&self) -> &[i64; GROUP] {
        &self.masks
    }
}
