//! The kernels for x86-64 with AVX2. One function checks slots and ASCII, so one dispatch pays for both.

use core::arch::x86_64::*;

use super::{GROUP, Scan, Slot, TupleParts, portable};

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
pub(super) fn check_tuple(bytes: &[u8], parts: &TupleParts) -> bool {
    portable::check_tuple_by(bytes, parts, |data_at, slots| {
        scan::<false>(bytes, data_at, slots, 0, parts.only_text)
    })
}

/// Calls `visit` with the offsets and the lengths of four slots at a time, in 64-bit lanes. Slots
/// that do not count, and lanes past the last slot, are zero.
#[inline]
#[target_feature(enable = "avx2")]
fn for_each_vector<const FORY: bool>(
    slots: &[Slot],
    live: u64,
    mut visit: impl FnMut(__m256i, __m256i),
) {
    /// The four lanes from index `4 - n` on have their top bit set in the first `n`.
    static FIRST_LANES: [i64; 2 * SLOTS_PER_VECTOR] = [-1, -1, -1, -1, 0, 0, 0, 0];

    debug_assert!(!FORY || slots.len() <= GROUP);
    let zero = _mm256_setzero_si256();
    let mut live = _mm256_set1_epi64x(live as i64);
    let mut visit_pairs = |mut pairs| {
        if FORY {
            pairs = _mm256_and_si256(pairs, next_four(&mut live));
        }
        let (first, second) =
            (_mm256_blend_epi32::<0b1010_1010>(pairs, zero), _mm256_srli_epi64::<32>(pairs));
        if FORY { visit(second, first) } else { visit(first, second) }
    };
    let mut rest = slots;
    while rest.len() > SLOTS_PER_VECTOR {
        // SAFETY: `rest` holds more than the four slots that are read. It needs no alignment.
        visit_pairs(unsafe { _mm256_loadu_si256(rest.as_ptr().cast()) });
        rest = &rest[SLOTS_PER_VECTOR..];
    }
    let lanes = &FIRST_LANES[SLOTS_PER_VECTOR - rest.len()..][..SLOTS_PER_VECTOR];
    // SAFETY: `lanes` is one vector long.
    let lanes = unsafe { _mm256_loadu_si256(lanes.as_ptr().cast()) };
    // SAFETY: it touches only the first `rest.len()` lanes, and needs no alignment.
    visit_pairs(unsafe { _mm256_maskload_epi64(rest.as_ptr().cast(), lanes) });
}

/// Turns the four lowest bits, of the word that every lane holds, into lane masks, and drops them.
#[inline]
#[target_feature(enable = "avx2")]
fn next_four(bits: &mut __m256i) -> __m256i {
    let own_bit = _mm256_setr_epi64x(1, 2, 4, 8);
    let masks = _mm256_cmpeq_epi64(_mm256_and_si256(*bits, own_bit), own_bit);
    *bits = _mm256_srli_epi64::<{ SLOTS_PER_VECTOR as i32 }>(*bits);
    masks
}

#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn scan<const FORY: bool>(
    bytes: &[u8],
    data_at: usize,
    slots: &[Slot],
    live: u64,
    test_ascii: bool,
) -> Scan {
    let area = &bytes[data_at..];
    let (start, end) = (_mm256_set1_epi64x(data_at as i64), _mm256_set1_epi64x(bytes.len() as i64));
    let zero = _mm256_setzero_si256();
    // In 64-bit lanes nothing overflows, and a negative lane of `outside` marks a bad slot.
    let (mut outside, mut total) = (zero, zero);
    for_each_vector::<FORY>(slots, live, |offset, len| {
        let past_end = _mm256_sub_epi64(end, _mm256_add_epi64(offset, len));
        let before_start =
            _mm256_and_si256(_mm256_sub_epi64(offset, start), _mm256_sub_epi64(zero, len));
        outside = _mm256_or_si256(outside, _mm256_or_si256(past_end, before_start));
        total = _mm256_add_epi64(total, len);
    });
    let halves = _mm_add_epi64(_mm256_castsi256_si128(total), _mm256_extracti128_si256::<1>(total));
    let claimed = _mm_cvtsi128_si64(_mm_add_epi64(halves, _mm_unpackhi_epi64(halves, halves)));
    if _mm256_movemask_pd(_mm256_castsi256_pd(outside)) != 0 || claimed as u64 > area.len() as u64 {
        super::rarely();
        Scan::Refused
    } else if test_ascii && ends_in_ascii(bytes, area.len()) {
        Scan::Ascii
    } else {
        Scan::InBounds
    }
}

/// Whether the last `len` bytes of `record` are ASCII.
#[inline]
#[target_feature(enable = "avx2")]
fn ends_in_ascii(record: &[u8], len: usize) -> bool {
    let bytes = &record[record.len() - len..];
    let Some(last) = len.checked_sub(VECTOR) else {
        let Some(window) = record.last_chunk::<VECTOR>() else {
            return portable::is_short_ascii(bytes);
        };
        // SAFETY: `window` is one vector long. It needs no alignment.
        let high_bits = _mm256_movemask_epi8(unsafe { _mm256_loadu_si256(window.as_ptr().cast()) });
        return high_bits.leading_zeros() as usize >= len;
    };
    let four = |[a, b, c, d]: [usize; VECTORS_PER_TURN]| {
        let load = |at: usize| {
            debug_assert!(at <= last);
            // SAFETY: both callers pass starts of at most `last`, so the 32 bytes at each lie in
            // `bytes`. It needs no alignment.
            unsafe { _mm256_loadu_si256(bytes.as_ptr().wrapping_add(at).cast()) }
        };
        let (low, high) = (_mm256_or_si256(load(a), load(b)), _mm256_or_si256(load(c), load(d)));
        _mm256_movemask_epi8(_mm256_or_si256(low, high)) == 0
    };
    // The loads overlap rather than leave a tail, whose length the processor would have to guess.
    let Some(last_turn) = bytes.len().checked_sub(VECTORS_PER_TURN * VECTOR) else {
        let step = last.min(VECTOR);
        return four([0, step, last - step, last]);
    };
    let mut start = 0;
    loop {
        let at = start.min(last_turn);
        let is_ascii = four([at, at + VECTOR, at + 2 * VECTOR, at + 3 * VECTOR]);
        if !is_ascii || at == last_turn {
            return is_ascii;
        }
        start += VECTORS_PER_TURN * VECTOR;
    }
}

#[target_feature(enable = "avx2")]
pub(super) fn splits_character<const FORY: bool>(
    bytes: &[u8],
    data_at: usize,
    slots: &[Slot],
    live: u64,
) -> bool {
    /// A gather reads four bytes. The one that is wanted is the last.
    const BEFORE: usize = 3;

    if data_at < BEFORE || data_at > bytes.len() || bytes.len() > i32::MAX as usize {
        return portable::splits_character::<FORY>(bytes, data_at, slots, live);
    }
    let (before_start, end) =
        (_mm256_set1_epi32(data_at as i32 - 1), _mm256_set1_epi32(bytes.len() as i32));
    let mut split = _mm256_setzero_si256();
    for_each_vector::<FORY>(slots, live, |offset, len| {
        let edges = _mm256_or_si256(offset, _mm256_slli_epi64::<32>(_mm256_add_epi64(offset, len)));
        let inside = _mm256_and_si256(
            _mm256_cmpgt_epi32(edges, before_start),
            _mm256_cmpgt_epi32(end, edges),
        );
        let base = bytes.as_ptr().wrapping_sub(BEFORE).cast();
        // SAFETY: it reads only lanes that are `inside`, where `BEFORE <= edge < bytes.len()`, and
        // there the bytes from `edge - BEFORE` to `edge`. It needs no alignment.
        let words = unsafe {
            _mm256_mask_i32gather_epi32::<1>(_mm256_setzero_si256(), base, edges, inside)
        };
        // A continuation byte has its top bit set and the next one clear.
        split = _mm256_or_si256(split, _mm256_andnot_si256(_mm256_slli_epi32::<1>(words), words));
    });
    _mm256_movemask_ps(_mm256_castsi256_ps(split)) != 0
}
