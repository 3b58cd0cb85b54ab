//! The `Kernel` trait and its portable implementation in safe code. The code avoids branching on
//! the data, because mispredictions would take most of the time.

use core::hint::select_unpredictable;

use super::decimals::{DECIMAL, DecimalLanes};
use super::slot::{GROUP, Lanes, SlotForm, Span};
use crate::scalar::Decimal;

const BLOCK: usize = 16;
const HIGH_BITS: u128 = u128::from_ne_bytes([0x80; BLOCK]);
/// Texts of any length up to this take the same branches.
pub(super) const TURN: usize = 128;

pub(super) type Blocks<'a> = [&'a [u8; BLOCK]; TURN / BLOCK];

/// `simdutf8` checks this many bytes at once, and falls back to a byte-by-byte check for fewer.
pub(super) const UTF8_CHUNK: usize = 64;

/// Checks that slots are filled as writers fill them: each is all zeros, or its value starts where
/// the previous value ended.
///
/// If that holds and the last value ends in the container, all lie in bounds and none overlap.
pub(crate) trait Walk {
    /// Checks the slots among the words at `at`, which must lie in `bytes`. For each word up to the
    /// last slot, whether or not it is a slot, returns where the values so far end. The result is
    /// meaningless if [`Self::end`] then returns `None`.
    fn step(&mut self, bytes: &[u8], at: usize, lanes: &Lanes, form: SlotForm) -> [u32; GROUP];

    /// Returns where the last value so far ends. Returns `None` if a slot has broken the rule, or
    /// if the end is 2^31 or more.
    fn end(&self) -> Option<usize>;
}

/// Checks that slots point into the variable area, in any order. It costs half as much as a
/// [`Walk`], and is enough if the whole area needs the same check.
pub(crate) trait Tally {
    /// Adds the slots among the words at `at`, which must lie in `bytes`.
    fn add(&mut self, bytes: &[u8], at: usize, lanes: &Lanes, form: SlotForm);

    /// Returns whether every value lies in the area, and together they fit there. An empty value
    /// may have any offset up to the area's end.
    fn fits(self) -> bool;
}

/// The loops of validation. A value of such a type is proof that the processor can run them.
pub(crate) trait Kernel: Copy {
    /// Starts a walk whose first value must lie at `offset`, which is below 2^31.
    fn walk_from(self, offset: u32) -> impl Walk;

    /// Starts a tally for the area from `start` to `end`. `end` must be at least `start`, and below
    /// 2^31.
    fn tally_in(self, start: u32, end: u32) -> impl Tally;

    /// Returns whether each decimal among the slots at `at` has 16 bytes, or no bytes if it is
    /// NULL.
    #[inline(always)]
    fn have_decimal_sizes(
        self,
        bytes: &[u8],
        at: usize,
        lanes: &Lanes,
        decimals: &DecimalLanes,
        form: SlotForm,
    ) -> bool {
        let (window, mut faults) = (decimals.window(bytes), 0);
        for (lane, span) in (0..GROUP).zip(spans(bytes, at, lanes, form)) {
            let size = u32::from(window & decimals.null_bits[lane] == 0) * DECIMAL as u32;
            faults |= (span.len ^ size) & decimals.masks[lane];
        }
        faults == 0
    }

    /// Returns whether every little-endian decimal in `values` has at most `precision` digits.
    /// There must be no more than `_most` decimals.
    #[inline(always)]
    fn have_digits(self, values: &[u8], _most: usize, precision: u8) -> bool {
        have_digits(values, precision)
    }

    /// Returns whether `bytes[start..]` is ASCII. `bytes` must be at least 8 bytes long. The bytes
    /// before `start` are passed so that a short text can be read in whole blocks.
    #[inline(always)]
    fn is_ascii(self, bytes: &[u8], start: usize) -> bool {
        if bytes.len() < BLOCK {
            return is_short_ascii(bytes, start);
        }
        let mut len = bytes[start..].len();
        while len > TURN {
            if self.or_blocks(blocks(&bytes[bytes.len() - len..][..TURN])) & HIGH_BITS != 0 {
                return false;
            }
            len -= TURN;
        }
        // For a text shorter than a block, all eight blocks are the same, and the shift discards
        // the bytes before the text.
        let seen = self.or_blocks(blocks(&bytes[bytes.len() - len.max(BLOCK)..]));
        (seen & HIGH_BITS).unbounded_shr(8 * BLOCK.saturating_sub(len) as u32) == 0
    }

    /// The OR of the blocks, as a little-endian number.
    #[inline(always)]
    fn or_blocks(self, blocks: Blocks<'_>) -> u128 {
        let mut seen = 0;
        for &block in blocks {
            seen |= u128::from_le_bytes(block);
        }
        seen
    }

    /// Whether `bytes[start..]` is UTF-8.
    #[inline(always)]
    fn is_utf8(self, bytes: &[u8], start: usize) -> bool {
        is_utf8(&bytes[start..])
    }
}

#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Kernel for Portable {
    #[inline(always)]
    fn walk_from(self, offset: u32) -> impl Walk {
        ScalarWalk { end: offset.into(), astray: 0 }
    }

    #[inline(always)]
    fn tally_in(self, start: u32, end: u32) -> impl Tally {
        ScalarTally::new(start, end)
    }
}

#[inline(always)]
pub(super) fn have_digits(values: &[u8], precision: u8) -> bool {
    let mut are_good = true;
    for &value in values.as_chunks().0 {
        are_good &= Decimal::has_digits(i128::from_le_bytes(value), precision);
    }
    are_good
}

/// Returns the spans of a group's words up to its last slot, with zeros for words that are not
/// slots.
#[inline(always)]
fn spans(bytes: &[u8], at: usize, lanes: &Lanes, form: SlotForm) -> impl Iterator<Item = Span> {
    let words = bytes[at..at + lanes.len() * 8].as_chunks().0.iter().zip(lanes.masks());
    words.map(move |(&word, &mask)| form.span((i64::from_ne_bytes(word) & mask).to_ne_bytes()))
}

pub(super) struct ScalarTally {
    pub start: u64,
    pub end: u64,
    pub claimed: u64,
    /// The top bit is set once a slot is out of bounds. The sums have 64 bits, so none overflows.
    pub outside: u64,
}

impl ScalarTally {
    #[inline(always)]
    pub fn new(start: u32, end: u32) -> Self {
        Self { start: start.into(), end: end.into(), claimed: 0, outside: 0 }
    }
}

impl Tally for ScalarTally {
    #[inline(always)]
    fn add(&mut self, bytes: &[u8], at: usize, lanes: &Lanes, form: SlotForm) {
        for span in spans(bytes, at, lanes, form) {
            let (offset, len) = (u64::from(span.offset), u64::from(span.len));
            let before_start = offset.wrapping_sub(self.start) & len.wrapping_neg();
            self.outside |= self.end.wrapping_sub(offset + len) | before_start;
            self.claimed += len;
        }
    }

    #[inline(always)]
    fn fits(self) -> bool {
        self.outside >> 63 == 0 && self.claimed <= self.end - self.start
    }
}

/// A walk of one slot at a time.
pub(super) struct ScalarWalk {
    pub end: u64,
    /// Not 0 once a slot has broken the rule.
    pub astray: u64,
}

impl Walk for ScalarWalk {
    #[inline(always)]
    fn step(&mut self, bytes: &[u8], at: usize, lanes: &Lanes, form: SlotForm) -> [u32; GROUP] {
        let mut ends = [0; GROUP];
        for (span, end) in spans(bytes, at, lanes, form).zip(&mut ends) {
            self.astray |=
                select_unpredictable(span.end() == 0, 0, u64::from(span.offset) ^ self.end);
            self.end += form.padded(span.len.into());
            *end = self.end as u32;
        }
        ends
    }

    #[inline(always)]
    fn end(&self) -> Option<usize> {
        (self.astray | self.end >> 31 == 0).then_some(self.end as usize)
    }
}

#[inline(never)]
fn is_utf8(text: &[u8]) -> bool {
    if text.len() >= UTF8_CHUNK {
        return simdutf8::basic::from_utf8(text).is_ok();
    }
    // Zeros after the text change no verdict: they are ASCII, and cannot complete a character.
    let mut chunk = [0; UTF8_CHUNK];
    chunk[..text.len()].copy_from_slice(text);
    simdutf8::basic::from_utf8(&chunk).is_ok()
}

/// Implements `is_ascii` for fewer than 32 bytes. There are at least 8, because the container has a
/// slot.
#[inline(always)]
pub(super) fn is_short_ascii(bytes: &[u8], start: usize) -> bool {
    let last = bytes.len() - 8;
    let first = start.min(last);
    let step = (last - first).min(8);
    let word = {
        #[inline(always)]
        |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().expect("a word"))
    };
    let seen = word(first) | word(first + step) | word(last - step) | word(last);
    // For a text shorter than a word, all four words are the same, and the shift discards the bytes
    // before the text.
    (seen & HIGH_BITS as u64).unbounded_shr(8 * (start - first) as u32) == 0
}

/// Returns blocks that cover `text`, which has from [`BLOCK`] to [`TURN`] bytes. The blocks overlap
/// instead of leaving a tail, because a branch on the tail's length would be hard to predict.
#[inline(always)]
fn blocks(text: &[u8]) -> Blocks<'_> {
    let last = text.len() - BLOCK;
    let [a, b, c] = [last.min(BLOCK), last.min(2 * BLOCK), last.min(3 * BLOCK)];
    let at = {
        #[inline(always)]
        |at: usize| text[at..at + BLOCK].try_into().expect("a block")
    };
    [at(0), at(a), at(b), at(c), at(last - c), at(last - b), at(last - a), at(last)]
}
