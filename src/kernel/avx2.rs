//! The slot and ASCII pass for x86-64 with AVX2. One function does both, so one dispatch pays for both.

use core::arch::x86_64::*;

use super::{Scan, Slot, portable};

const VECTOR: usize = 32;
const SLOTS_PER_VECTOR: usize = VECTOR / size_of::<Slot>();
const VECTORS_PER_TURN: usize = 4;

#[inline(always)]
pub(super) fn is_available() -> bool {
    #[cfg(feature = "std")]
    return std::is_x86_feature_detected!("avx2");
    #[cfg(not(feature = "std"))]
    return cfg!(target_feature = "avx2");
}

#[target_feature(enable = "avx2")]
pub(super) fn scan<const LEN_FIRST: bool>(
    bytes: &[u8],
    data_at: usize,
    slots: &[Slot],
    live: impl Fn(usize) -> u64,
    test_ascii: bool,
) -> Scan {
    let area = &bytes[data_at..];
    let (start, end) = (_mm256_set1_epi64x(data_at as i64), _mm256_set1_epi64x(bytes.len() as i64));
    let zero = _mm256_setzero_si256();
    // In 64-bit lanes nothing overflows, and a negative lane of `outside` marks a bad slot.
    let (mut outside, mut total) = (zero, zero);
    for (word, group) in slots.chunks(64).enumerate() {
        let present = u64::MAX >> (64 - group.len());
        let mut wanted = _mm256_set1_epi64x((live(word) & present) as i64);
        for vector in 0..group.len().div_ceil(SLOTS_PER_VECTOR) {
            let lanes = _mm256_sllv_epi64(wanted, _mm256_setr_epi64x(63, 62, 61, 60));
            wanted = _mm256_srli_epi64::<{ SLOTS_PER_VECTOR as i32 }>(wanted);
            let first_slot = group.as_ptr().wrapping_add(vector * SLOTS_PER_VECTOR);
            // SAFETY: the load touches only lanes whose top bit is set in `lanes`, and `present`
            // confines those to slots of `group`. It needs no alignment.
            let pairs = unsafe { _mm256_maskload_epi64(first_slot.cast(), lanes) };
            let (first, second) =
                (_mm256_blend_epi32::<0b1010_1010>(pairs, zero), _mm256_srli_epi64::<32>(pairs));
            let (offset, len) = if LEN_FIRST { (second, first) } else { (first, second) };
            let past_end = _mm256_sub_epi64(end, _mm256_add_epi64(offset, len));
            let before_start =
                _mm256_and_si256(_mm256_sub_epi64(offset, start), _mm256_sub_epi64(zero, len));
            outside = _mm256_or_si256(outside, _mm256_or_si256(past_end, before_start));
            total = _mm256_add_epi64(total, len);
        }
    }
    let halves = _mm_add_epi64(_mm256_castsi256_si128(total), _mm256_extracti128_si256::<1>(total));
    let total = _mm_cvtsi128_si64(_mm_add_epi64(halves, _mm_unpackhi_epi64(halves, halves))) as u64;
    if _mm256_movemask_pd(_mm256_castsi256_pd(outside)) != 0 || total > area.len() as u64 {
        Scan::Refused
    } else if test_ascii && is_ascii(area) {
        Scan::Ascii
    } else {
        Scan::InBounds
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn is_ascii(bytes: &[u8]) -> bool {
    let Some(last) = bytes.len().checked_sub(VECTOR) else { return portable::is_ascii(bytes) };
    let mut start = 0;
    loop {
        let mut seen = _mm256_setzero_si256();
        for vector in 0..VECTORS_PER_TURN {
            let at = (start + vector * VECTOR).min(last);
            // SAFETY: `at <= last`, so the 32 bytes at `at` lie in `bytes`. It needs no alignment.
            seen = _mm256_or_si256(seen, unsafe {
                _mm256_loadu_si256(bytes.as_ptr().wrapping_add(at).cast())
            });
        }
        if _mm256_movemask_epi8(seen) != 0 {
            return false;
        }
        start += VECTORS_PER_TURN * VECTOR;
        if start >= bytes.len() {
            return true;
        }
    }
}
