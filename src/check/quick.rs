//! The fast pass, which accepts what real writers usually produce.

use zerocopy::FromBytes;

use super::exact::is_in_range;
use crate::kernel::{self, Scan, Slot};
use crate::layout::{Cell, Encoding, Layout, PREFIX, Span, WORD, load};
use crate::limits::MAX_TUPLE_BYTES;

#[inline(always)]
pub(super) fn record(layout: &Layout, encoding: Encoding, bytes: &[u8]) -> bool {
    let geometry = layout.geometry;
    if !(geometry.min_size..=MAX_TUPLE_BYTES).contains(&bytes.len()) {
        return false;
    }
    let nulls = |word: usize| u64::from_le_bytes(load(bytes, word * WORD));
    let words = &*layout.words;
    if words.iter().enumerate().any(|(index, word)| nulls(index) & word.forbidden != 0) {
        return false;
    }
    // If the variable area holds nothing but shown text, one ASCII test settles all of it.
    let only_text = layout.texts.len() == layout.pointers.len();
    let scan = match encoding {
        Encoding::Contract | Encoding::Fory if layout.pointers.is_empty() => Scan::Ascii,
        // A NULL's slot is normally zero, which passes as an empty value.
        Encoding::Contract => {
            let slots = slots(bytes, geometry.slots_at, geometry.slot_count);
            kernel::scan::<false>(bytes, geometry.min_size, slots, |_| u64::MAX, only_text)
        }
        Encoding::Fory => {
            let slots = slots(bytes, geometry.slots_at, geometry.slot_count);
            let live = move |word: usize| words[word].pointers & !nulls(word);
            kernel::scan::<true>(bytes, geometry.min_size, slots, live, only_text)
        }
        Encoding::MuduTuple => scan_mududb(layout, bytes, only_text),
        Encoding::MuduStruct | Encoding::MuduList => Scan::Refused,
    };
    let texts_are_good = match scan {
        Scan::Refused => false,
        Scan::Ascii => true,
        Scan::InBounds => layout.texts.is_empty() || record_texts_are_utf8(layout, encoding, bytes),
    };
    texts_are_good
        && layout.ranged.iter().all(|&place| {
            let cell = Cell::of_field(layout, encoding, bytes, place);
            cell.is_null() || is_in_range(cell)
        })
}

#[inline(always)]
pub(super) fn slots(bytes: &[u8], at: usize, count: usize) -> &[Slot] {
    <[Slot]>::ref_from_bytes(&bytes[at..at + count * WORD])
        .unwrap_or_else(|_| unreachable!("slots are unaligned words"))
}

/// The values must lie back to back, end the tuple, and agree with their prefixes.
fn scan_mududb(layout: &Layout, bytes: &[u8], only_text: bool) -> Scan {
    let mut end = layout.geometry.min_size as u64;
    let mut good = true;
    for &place in layout.pointers.iter() {
        let cell = Cell::of_field(layout, Encoding::MuduTuple, bytes, place);
        let (span, present) = (cell.span(), !cell.is_null());
        // A prefix out of bounds is read from elsewhere. The test of `end` then fails anyway.
        let prefix =
            u32::from_be_bytes(load(bytes, (span.offset as usize).min(bytes.len() - PREFIX)));
        let uncounted = if only_text { PREFIX as u32 } else { cell.uncounted_prefix() };
        let agrees = (u64::from(prefix) + u64::from(uncounted) == u64::from(span.len))
            & (span.len >= PREFIX as u32);
        good &= !present | (agrees & (u64::from(span.offset) == end));
        end += u64::from(span.len) * u64::from(present);
    }
    if !good || end != bytes.len() as u64 {
        Scan::Refused
    } else if only_text && kernel::is_ascii(&bytes[layout.geometry.min_size..]) {
        Scan::Ascii
    } else {
        Scan::InBounds
    }
}

fn record_texts_are_utf8(layout: &Layout, encoding: Encoding, bytes: &[u8]) -> bool {
    let cells = layout.texts.iter().map(|&place| Cell::of_field(layout, encoding, bytes, place));
    if !encoding.is_mududb() {
        return texts_are_utf8(bytes, cells.map(span_unless_null));
    }
    cells
        .filter(|cell| !cell.is_null())
        .all(|cell| kernel::is_ascii(cell.content()) || kernel::is_utf8(cell.content()))
}

#[inline(always)]
pub(super) fn span_unless_null(cell: Cell<'_>) -> Span {
    let span = cell.span();
    Span { len: span.len * u32::from(!cell.is_null()), ..span }
}

/// Checks texts that lie in bounds, taking each run of neighbours as one piece.
///
/// A text inside valid UTF-8 is valid if both its ends lie between characters.
#[inline(always)]
pub(super) fn texts_are_utf8(bytes: &[u8], texts: impl Iterator<Item = Span>) -> bool {
    let is_good = |run: &[u8]| kernel::is_ascii(run) || kernel::is_utf8(run);
    let continues_character = |at: usize| bytes.get(at).is_some_and(|&byte| byte & 0xc0 == 0x80);
    let (mut run_start, mut run_end) = (0, 0);
    let mut splits_character = false;
    for text in texts {
        let is_empty = text.len == 0;
        let start = core::hint::select_unpredictable(is_empty, run_end, text.offset as usize);
        // A gap below a word is Fory's padding. If it holds garbage, the exact pass takes over.
        if start.wrapping_sub(run_end) < WORD {
            splits_character |=
                !is_empty & (continues_character(run_end) | continues_character(start));
        } else if is_good(&bytes[run_start..run_end]) {
            run_start = start;
        } else {
            return false;
        }
        run_end = start + text.len as usize;
    }
    !splits_character && is_good(&bytes[run_start..run_end])
}
