//! The fast pass, which accepts what real writers usually produce.

use super::exact::is_in_range;
use crate::kernel::{self, GROUP, Scan, Slot, TupleParts};
use crate::layout::{Cell, Encoding, Layout, PREFIX, Place, Span, WORD, load};
use crate::limits::MAX_TUPLE_BYTES;

// The loops here are written out: an iterator adapter may not be inlined, and would then be compiled
// without the constants of a derived type.

#[inline(always)]
pub(super) fn record(layout: &Layout, encoding: Encoding, bytes: &[u8]) -> bool {
    let parts = &layout.parts;
    if encoding != Encoding::Fory && layout.is_plain {
        return kernel::check_tuple(bytes, parts);
    }
    let slots_are_good = match encoding {
        // A NULL's slot is normally zero, which passes as an empty value.
        Encoding::Contract if parts.slot_count != 0 => kernel::check_tuple(bytes, parts),
        Encoding::Contract => has_fixed_area(layout, bytes),
        Encoding::Fory => fory_slots_are_good(layout, bytes),
        Encoding::MuduTuple => mududb_values_are_good(layout, bytes),
        Encoding::MuduStruct | Encoding::MuduList => false,
    };
    slots_are_good
        && (parts.only_text || encoding.is_mududb() || texts_are_good(layout, encoding, bytes))
        && (layout.ranged.is_empty() || scalars_are_in_range(layout, bytes))
}

/// Checks the length and the null bitmap.
#[inline(always)]
fn has_fixed_area(layout: &Layout, bytes: &[u8]) -> bool {
    if !(layout.geometry.min_size..=MAX_TUPLE_BYTES).contains(&bytes.len()) {
        return false;
    }
    let mut forbidden = 0;
    match &*layout.words {
        [word] => forbidden = nulls(bytes, 0) & word.forbidden,
        words => {
            for (index, word) in words.iter().enumerate() {
                forbidden |= nulls(bytes, index) & word.forbidden;
            }
        }
    }
    forbidden == 0
}

#[inline(always)]
fn nulls(record: &[u8], word: usize) -> u64 {
    u64::from_le_bytes(load(record, word * WORD))
}

#[inline]
fn scalars_are_in_range(layout: &Layout, bytes: &[u8]) -> bool {
    for &place in layout.ranged.iter() {
        let cell = Cell::of_field(layout, layout.encoding, bytes, place);
        if !cell.is_null() && !is_in_range(cell) {
            return false;
        }
    }
    true
}

#[inline(always)]
fn fory_slots_are_good(layout: &Layout, bytes: &[u8]) -> bool {
    let TupleParts { slots_at, slot_count, data_at, only_text, .. } = layout.parts;
    let words = &*layout.words;
    has_fixed_area(layout, bytes)
        && (layout.pointers.is_empty() || {
            let slots = kernel::slots(bytes, slots_at as usize, slot_count as usize);
            let live = move |word: usize| words[word].pointers & !nulls(bytes, word);
            fory_slots(bytes, data_at as usize, slots, live, only_text)
        })
}

/// Whether the values of a Fory row or array lie in its area, fit there together and, with
/// `only_text`, are UTF-8. `live` gives, for each word of the bitmap, the slots that count.
#[inline(always)]
pub(super) fn fory_slots(
    bytes: &[u8],
    data_at: usize,
    slots: &[Slot],
    live: impl Fn(usize) -> u64,
    only_text: bool,
) -> bool {
    if slots.len() > GROUP {
        return many_fory_slots(bytes, data_at, slots, live, only_text);
    }
    let live = live(0);
    match kernel::scan::<true>(bytes, data_at, slots, live, only_text) {
        Scan::Refused => false,
        Scan::Ascii => true,
        Scan::InBounds => !only_text || kernel::is_all_text::<true>(bytes, data_at, slots, live),
    }
}

#[inline(never)]
fn many_fory_slots(
    bytes: &[u8],
    data_at: usize,
    slots: &[Slot],
    live: impl Fn(usize) -> u64,
    only_text: bool,
) -> bool {
    let area = &bytes[data_at..];
    let mut groups = slots.chunks(GROUP).enumerate().map(|(word, group)| (group, live(word)));
    let in_bounds =
        |(group, live)| kernel::scan::<true>(bytes, data_at, group, live, false) != Scan::Refused;
    let splits = |(group, live)| kernel::splits_character::<true>(bytes, data_at, group, live);
    let claimed = |(group, live): (&[Slot], u64)| {
        let lens = group.iter().map(|&slot| u64::from(Encoding::Fory.span(slot).len));
        lens.enumerate().map(|(bit, len)| len & (live >> bit & 1).wrapping_neg()).sum::<u64>()
    };
    groups.clone().map(claimed).sum::<u64>() <= area.len() as u64
        && groups.clone().all(in_bounds)
        && (!only_text || kernel::is_ascii(area) || (kernel::is_utf8(area) && !groups.any(splits)))
}

/// The values must lie back to back, end the tuple, and agree with their prefixes.
#[inline(never)]
fn mududb_values_are_good(layout: &Layout, bytes: &[u8]) -> bool {
    if !has_fixed_area(layout, bytes) {
        return false;
    }
    let only_text = layout.parts.only_text;
    let cell = |&place: &Place| Cell::of_field(layout, Encoding::MuduTuple, bytes, place);
    let data_at = layout.geometry.min_size;
    let (mut end, mut good) = (data_at as u64, true);
    for cell in layout.pointers.iter().map(cell) {
        let (span, present) = (cell.span(), !cell.is_null());
        // A prefix out of bounds is read from elsewhere. The test of `end` then fails anyway.
        let prefix_at = (span.offset as usize).min(bytes.len() - PREFIX);
        let prefix = u32::from_be_bytes(load(bytes, prefix_at));
        let uncounted = if only_text { PREFIX as u32 } else { cell.uncounted_prefix() };
        let agrees = (u64::from(prefix) + u64::from(uncounted) == u64::from(span.len))
            & (span.len >= PREFIX as u32);
        good &= !present | (agrees & (u64::from(span.offset) == end));
        end += u64::from(span.len) * u64::from(present);
    }
    let is_good = |text| kernel::is_ascii(text) || kernel::is_utf8(text);
    good && end == bytes.len() as u64
        && ((only_text && kernel::is_ascii(&bytes[data_at..]))
            || layout.texts.iter().map(cell).all(|cell| cell.is_null() || is_good(cell.content())))
}

#[inline(always)]
fn span_unless_null(cell: Cell<'_>) -> Span {
    let span = cell.span();
    Span { len: span.len * u32::from(!cell.is_null()), ..span }
}

/// Checks the shown texts, which lie in bounds among other values.
#[inline(always)]
fn texts_are_good(layout: &Layout, encoding: Encoding, bytes: &[u8]) -> bool {
    let mut high_bits = 0;
    for &place in layout.texts.iter() {
        let text = span_unless_null(Cell::of_field(layout, encoding, bytes, place));
        // An empty text may claim any offset.
        let end = core::hint::select_unpredictable(text.len == 0, bytes.len(), text.end() as usize);
        high_bits |= kernel::high_bits(&bytes[..end], text.len as usize);
    }
    high_bits == 0 || texts_are_utf8(layout, bytes)
}

/// Takes each run of neighbouring texts as one piece.
#[inline(never)]
fn texts_are_utf8(layout: &Layout, bytes: &[u8]) -> bool {
    let encoding =
        if layout.encoding == Encoding::Fory { Encoding::Fory } else { Encoding::Contract };
    let is_good = |run: &[u8]| run.is_empty() || kernel::is_utf8(run);
    let continues_character = |at: usize| bytes.get(at).is_some_and(|&byte| byte & 0xc0 == 0x80);
    let (mut run_start, mut run_end) = (0, 0);
    let mut splits_character = false;
    for &place in layout.texts.iter() {
        let text = span_unless_null(Cell::of_field(layout, encoding, bytes, place));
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
