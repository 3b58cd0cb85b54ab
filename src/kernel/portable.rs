//! The kernels in safe code. They avoid branches on the data, which is where the time would go.

use super::{Scan, Slot};

const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

#[inline]
pub(super) fn scan<const LEN_FIRST: bool>(
    bytes: &[u8],
    data_at: usize,
    slots: &[Slot],
    live: impl Fn(usize) -> u64,
    test_ascii: bool,
) -> Scan {
    let area = &bytes[data_at..];
    let (mut outside, mut total) = (false, 0_u64);
    for (word, group) in slots.chunks(64).enumerate() {
        let live = live(word);
        for (bit, &Slot([first, second])) in group.iter().enumerate() {
            let keep = 0_u32.wrapping_sub((live >> bit) as u32 & 1);
            let [first, second] =
                [first, second].map(|half| u64::from(u32::from_le_bytes(half) & keep));
            let (offset, len) = if LEN_FIRST { (second, first) } else { (first, second) };
            outside |=
                (offset + len > bytes.len() as u64) | ((offset < data_at as u64) & (len != 0));
            total += len;
        }
    }
    if outside | (total > area.len() as u64) {
        Scan::Refused
    } else if test_ascii && is_ascii(area) {
        Scan::Ascii
    } else {
        Scan::InBounds
    }
}

/// Unlike `<[u8]>::is_ascii`, this has no tail loop whose length the processor must guess.
#[inline]
pub(crate) fn is_ascii(bytes: &[u8]) -> bool {
    match bytes.len() {
        33.. => {
            (0..bytes.len().div_ceil(128)).all(|turn| blocks_are_ascii::<16, 8>(bytes, turn * 128))
        }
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
