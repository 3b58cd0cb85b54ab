//! The kernel for x86-64 with AVX2.

use core::arch::x86_64::*;

use simdutf8::basic::imp::ChunkedUtf8Validator;
use simdutf8::basic::imp::x86::avx2::ChunkedUtf8ValidatorImp;
use zerocopy::transmute;

use super::hint::rarely;
use super::portable::{Kernel, Portable, TURN, UTF8_CHUNK, Walk, is_short_ascii};
use super::slot::{GROUP, Lanes, SlotForm};

const VECTOR: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    #[inline(always)]
    pub fn detect() -> Option<Self> {
        #[cfg(feature = "std")]
        let found = std::is_x86_feature_detected!("avx2");
        #[cfg(not(feature = "std"))]
        let found = cfg!(target_feature = "avx2");
        found.then_some(Self(()))
    }
}

// The methods hold their intrinsics themselves: the compiler may decline to inline a function with
// a target feature, and cannot be forced to.

impl Kernel for Avx2 {
    #[inline(always)]
    fn walk_from(self, offset: u32) -> impl Walk {
        let zero: __m256i = transmute!([0_u32; GROUP]);
        VectorWalk { end: transmute!([offset; GROUP]), gaps: zero, high_bits: zero }
    }

    /// As the portable one, with blocks twice as long.
    #[inline(always)]
    fn is_ascii(self, bytes: &[u8], mut start: usize) -> bool {
        let Some(last) = bytes.len().checked_sub(VECTOR) else {
            rarely();
            return is_short_ascii(bytes, start);
        };
        let high_bits = {
            #[inline(always)]
            |[a, b, c, d]: [usize; 4]| {
                debug_assert!(a.max(b).max(c).max(d) <= last);
                let at = |at| bytes.as_ptr().wrapping_add(at).cast();
                // SAFETY: `self` is proof of AVX2. Both callers pass starts of at most `last`, and
                // the loads need no alignment.
                unsafe {
                    let early =
                        _mm256_or_si256(_mm256_loadu_si256(at(a)), _mm256_loadu_si256(at(b)));
                    let late =
                        _mm256_or_si256(_mm256_loadu_si256(at(c)), _mm256_loadu_si256(at(d)));
                    _mm256_movemask_epi8(_mm256_or_si256(early, late)) as u32
                }
            }
        };
        while bytes[start..].len() > TURN {
            if high_bits([start, start + VECTOR, start + 2 * VECTOR, start + 3 * VECTOR]) != 0 {
                return false;
            }
            start += TURN;
        }
        // A text shorter than a vector has the same one four times, less the bytes before it.
        let first = start.min(last);
        let step = (last - first).min(VECTOR);
        u64::from(high_bits([first, first + step, last - step, last])) >> (start - first) == 0
    }

    #[inline(always)]
    fn is_utf8(self, bytes: &[u8], start: usize) -> bool {
        // SAFETY: `self` is proof of AVX2.
        unsafe { is_utf8(bytes, start) }
    }
}

/// Only an [`Avx2`] makes one.
struct VectorWalk {
    /// In every lane.
    end: __m256i,
    gaps: __m256i,
    /// While every length and every sum stays below 2^31, no sum has wrapped.
    high_bits: __m256i,
}

impl Walk for VectorWalk {
    #[inline(always)]
    fn step(&mut self, bytes: &[u8], at: usize, lanes: &Lanes, form: SlotForm) -> [u32; GROUP] {
        let words = bytes[at..at + lanes.len() * 8].as_ptr().cast::<i64>();
        let [low, high]: [__m256i; 2] = transmute!(*lanes.masks());
        // SAFETY: `self` is proof of AVX2. The masks pick only words before `lanes.len()`, which
        // lie in `bytes`, and the loads need no alignment.
        let (low, high) = unsafe {
            let high = _mm256_maskload_epi64(words.wrapping_add(GROUP / 2), high);
            (_mm256_castsi256_ps(_mm256_maskload_epi64(words, low)), _mm256_castsi256_ps(high))
        };
        // SAFETY: `self` is proof of AVX2, and none of these touches memory.
        unsafe {
            let firsts = self.in_order(_mm256_shuffle_ps::<0b10_00_10_00>(low, high), form);
            let seconds = self.in_order(_mm256_shuffle_ps::<0b11_01_11_01>(low, high), form);
            let (offsets, lens) =
                if form.length_first { (seconds, firsts) } else { (firsts, seconds) };

            // A running sum of the sizes gives where each value must end.
            let spare = _mm256_set1_epi32(form.alignment as i32 - 1);
            let sizes = _mm256_andnot_si256(spare, _mm256_add_epi32(lens, spare));
            let sums = _mm256_add_epi32(sizes, _mm256_slli_si256::<4>(sizes));
            let sums = _mm256_add_epi32(sums, _mm256_slli_si256::<8>(sums));
            let halves = _mm256_shuffle_epi32::<0xff>(sums);
            let sums = _mm256_add_epi32(sums, _mm256_permute2x128_si256::<0x08>(halves, halves));
            let ends = _mm256_add_epi32(self.end, sums);

            let is_blank =
                _mm256_cmpeq_epi32(_mm256_or_si256(offsets, lens), _mm256_setzero_si256());
            let gaps = _mm256_xor_si256(offsets, _mm256_sub_epi32(ends, sizes));
            self.gaps = _mm256_or_si256(self.gaps, _mm256_andnot_si256(is_blank, gaps));
            self.high_bits = _mm256_or_si256(self.high_bits, _mm256_or_si256(lens, ends));
            self.end = _mm256_permutevar8x32_epi32(ends, _mm256_set1_epi32(GROUP as i32 - 1));
            transmute!(ends)
        }
    }

    #[inline(always)]
    fn end(self) -> Option<usize> {
        // SAFETY: `self` is proof of AVX2.
        let is_good = unsafe {
            let faults = _mm256_or_si256(self.gaps, _mm256_srli_epi32::<31>(self.high_bits));
            _mm256_testz_si256(faults, faults) != 0
        };
        let [end, ..]: [u32; GROUP] = transmute!(self.end);
        is_good.then_some(end as usize)
    }
}

impl VectorWalk {
    /// Undoes the interleaving that a shuffle of two vectors leaves, and the format's byte order.
    #[inline(always)]
    fn in_order(&self, halves: __m256, form: SlotForm) -> __m256i {
        let swap: __m256i =
            transmute!([[3_u8, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12]; 2]);
        // SAFETY: `self` is proof of AVX2.
        unsafe {
            let numbers = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_castps_si256(halves));
            if form.big_endian { _mm256_shuffle_epi8(numbers, swap) } else { numbers }
        }
    }
}

/// Gives `simdutf8` whole chunks, which spares it a copy of the last one. The first reaches back
/// before the text, with zeros in place of those bytes.
#[inline]
#[target_feature(enable = "avx2")]
fn is_utf8(bytes: &[u8], start: usize) -> bool {
    /// The chunk from index `n` on has ones in its last `n` bytes.
    static LAST: [[u8; UTF8_CHUNK]; 2] = [[0; UTF8_CHUNK], [0xff; UTF8_CHUNK]];

    let odd = bytes[start..].len() % UTF8_CHUNK;
    let (head, chunks) = bytes.split_at(start + odd);
    let Some(first) = head.last_chunk::<UTF8_CHUNK>() else {
        return Portable.is_utf8(bytes, start);
    };
    let wanted = &LAST.as_flattened()[odd..][..UTF8_CHUNK];
    let first: [u8; UTF8_CHUNK] = core::array::from_fn(|at| first[at] & wanted[at]);
    // SAFETY: these need only AVX2, which this function has.
    unsafe {
        let mut validator = ChunkedUtf8ValidatorImp::new();
        validator.update_from_chunks(&first);
        validator.update_from_chunks(chunks);
        validator.finalize(None).is_ok()
    }
}
