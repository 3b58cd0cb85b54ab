//! The kernels in safe code. They avoid branches on the data, which is where the time would go.

use super::{Scan, Slot, TupleParts};

const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

/// The offset and length of each slot, or zeros for one that does not count.
#[inline(always)]
fn spans<const FORY: bool>(slots: &[Slot], live: u64) -> impl Iterator<Item = (u64, u64)> {
    slots.iter().enumerate().map(move |(bit, &Slot(halves))| {
        let keep = if FORY { 0_u32.wrapping_sub((live >> bit) as u32 & 1) } else { u32::MAX };
        let [first, second] = halves.map(|half| u64::from(u32::from_le_bytes(half) & keep));
        if FORY { (second, first) } else { (first, second) }
    })
}

#[inline(never)]
pub(super) fn check_tuple(bytes: &[u8], parts: &TupleParts) -> bool {
    check_tuple_by(bytes, parts, |data_at, slots| {
        scan::<false>(bytes, data_at, slots, 0, parts.only_text)
    })
}

#[inline(always)]
pub(super) fn check_tuple_by(
    bytes: &[u8],
    parts: &TupleParts,
    scan: impl FnOnce(usize, &[Slot]) -> Scan,
) -> bool {
    let (slots_at, data_at) = (parts.slots_at as usize, parts.data_at as usize);
    // Too short, or one of the few that are so long, which the caller's exact pass takes.
    if bytes.len().wrapping_sub(data_at) > i32::MAX as usize {
        return false;
    }
    let slots = super::slots(bytes, slots_at, parts.slot_count as usize);
    if let Some(&last_word) = bytes[..slots_at].last_chunk()
        && u64::from_le_bytes(last_word) & parts.stray_bits != 0
    {
        return false;
    }
    match scan(data_at, slots) {
        Scan::Refused => false,
        Scan::Ascii => true,
        Scan::InBounds => !parts.only_text || tuple_is_all_text(bytes, parts),
    }
}

/// Takes its caller's own arguments, so that the caller saves no registers for it.
#[inline(never)]
fn tuple_is_all_text(bytes: &[u8], parts: &TupleParts) -> bool {
    let slots = super::slots(bytes, parts.slots_at as usize, parts.slot_count as usize);
    super::is_all_text::<false>(bytes, parts.data_at as usize, slots, 0)
}

// Where it is only the fallback, it must not swell every caller.
#[cfg_attr(all(target_arch = "x86_64", not(tupleview_portable)), inline(never))]
#[cfg_attr(any(not(target_arch = "x86_64"), tupleview_portable), inline(always))]
pub(super) fn scan<const FORY: bool>(
    bytes: &[u8],
    data_at: usize,
    slots: &[Slot],
    live: u64,
    test_ascii: bool,
) -> Scan {
    let area = &bytes[data_at..];
    // As 64-bit numbers nothing overflows, and the top bit of `outside` marks a bad slot.
    let (mut outside, mut claimed) = (0, 0);
    for (offset, len) in spans::<FORY>(slots, live) {
        outside |= (bytes.len() as u64).wrapping_sub(offset + len)
            | (offset.wrapping_sub(data_at as u64) & len.wrapping_neg());
        claimed += len;
    }
    if outside >> 63 != 0 || claimed > area.len() as u64 {
        Scan::Refused
    } else if test_ascii && is_ascii(area) {
        Scan::Ascii
    } else {
        Scan::InBounds
    }
}

pub(super) fn splits_character<const FORY: bool>(
    bytes: &[u8],
    data_at: usize,
    slots: &[Slot],
    live: u64,
) -> bool {
    let area = bytes.get(data_at..).unwrap_or_default();
    let continues = |edge: u64| {
        let byte = area.get((edge as usize).wrapping_sub(data_at));
        *byte.unwrap_or(&0) & 0xc0 == 0x80
    };
    spans::<FORY>(slots, live)
        .fold(false, |split, (offset, len)| split | continues(offset) | continues(offset + len))
}

/// Zero if the last `len` of `bytes` are ASCII. Short texts of any length take the same branch.
#[inline(always)]
pub(crate) fn high_bits(bytes: &[u8], len: usize) -> u64 {
    const WINDOW: usize = 48;
    /// The window from index `n` on has the high bit in its last `n` bytes.
    static LAST: [[u8; WINDOW]; 2] = [[0; WINDOW], [0x80; WINDOW]];

    match (bytes.last_chunk::<WINDOW>(), LAST.as_flattened().get(len..len + WINDOW)) {
        (Some(window), Some(wanted)) => {
            let words = window.as_chunks().0.iter().zip(wanted.as_chunks().0);
            words.fold(0, |seen, (&word, &wanted)| {
                seen | u64::from_ne_bytes(word) & u64::from_ne_bytes(wanted)
            })
        }
        _ => long_high_bits(&bytes[bytes.len() - len..]),
    }
}

#[inline(never)]
fn long_high_bits(text: &[u8]) -> u64 {
    u64::from(!is_ascii(text))
}

/// Unlike `<[u8]>::is_ascii`, this has no tail loop whose length the processor must guess.
#[inline]
pub(crate) fn is_ascii(bytes: &[u8]) -> bool {
    match bytes.len() {
        33.. => {
            (0..bytes.len().div_ceil(128)).all(|turn| blocks_are_ascii::<16, 8>(bytes, turn * 128))
        }
        _ => is_short_ascii(bytes),
    }
}

/// For at most 32 bytes.
#[inline(always)]
pub(super) fn is_short_ascii(bytes: &[u8]) -> bool {
    match bytes.len() {
        16.. => blocks_are_ascii::<16, 2>(bytes, 0),
        4.. => blocks_are_ascii::<4, 4>(bytes, 0),
        1.. => blocks_are_ascii::<1, 3>(bytes, 0),
        0 => true,
    }
}

/// Tests `COUNT` blocks from `start` on, moving those that would pass the end back to it.
#[inline(always)]
fn blocks_are_ascii<const SIZE: usize, const COUNT: usize>(bytes: &[u8], start: usize) -> bool {
    let last = bytes.len() - SIZE;
    let mut seen = 0_u64;
    for block in 0..COUNT {
        let at = (start + block * SIZE).min(last);
        for part in bytes[at..at + SIZE].chunks(8) {
            let mut word = [0; 8];
            word[..part.len()].copy_from_slice(part);
            seen |= u64::from_ne_bytes(word);
        }
    }
    seen & HIGH_BITS == 0
}
