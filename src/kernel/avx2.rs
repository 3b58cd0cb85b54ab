//! The kernel for x86-64 with AVX2.

use core::arch::x86_64::*;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use simdutf8::basic::imp::ChunkedUtf8Validator;
use simdutf8::basic::imp::x86::avx2::ChunkedUtf8ValidatorImp;
use zerocopy::transmute;

use super::decimals::{DECIMAL, DecimalLanes};
use super::portable::{Kernel, TURN, Tally, UTF8_CHUNK, Walk, have_digits, is_short_ascii};
use super::slot::{GROUP, Lanes, SlotForm};

const VECTOR: usize = 32;

/// A bias and a limit for each precision whose numbers fit a word, laid out for both words of two
/// decimals. Adding the bias moves the smallest valid value to `i64::MIN`, and the largest to the
/// limit.
const WORD_RANGES: &[[[i64; 4]; 2]; 19] = &{
    let (mut ranges, mut precision) = ([[[i64::MIN; 4]; 2]; 19], 0);
    while precision < ranges.len() {
        let largest = 10_i64.pow(precision as u32) - 1;
        let (bias, limit) = (i64::MIN + largest, i64::MIN + 2 * largest);
        ranges[precision] = [[bias, i64::MIN, bias, i64::MIN], [limit, i64::MIN, limit, i64::MIN]];
        precision += 1;
    }
    ranges
};

#[derive(Clone, Copy)]
pub(super) struct Avx2(());

/// Set once the processor is known to have AVX2. Without `std` there is no detection at run time,
/// so the build's target features decide.
static FOUND: AtomicBool =
    AtomicBool::new(cfg!(all(not(feature = "std"), target_feature = "avx2")));

impl Avx2 {
    /// Unlike [`Self::detect`], this makes no call, so its caller does not have to save registers.
    #[inline(always)]
    pub fn already_found() -> Option<Self> {
        FOUND.load(Relaxed).then_some(Self(()))
    }

    #[inline]
    pub fn detect() -> Option<Self> {
        #[cfg(feature = "std")]
        if std::is_x86_feature_detected!("avx2") {
            FOUND.store(true, Relaxed);
        }
        Self::already_found()
    }
}

// The methods use intrinsics directly instead of calling helpers, because the compiler may decline
// to inline a function that has a target feature, and cannot be forced to.

impl Kernel for Avx2 {
    #[inline(always)]
    fn walk_from(self, offset: u32) -> impl Walk {
        let zero: __m256i = transmute!([0_u32; GROUP]);
        VectorWalk { kernel: self, end: transmute!([offset; GROUP]), gaps: zero, high_bits: zero }
    }

    #[inline(always)]
    fn tally_in(self, start: u32, end: u32) -> impl Tally {
        let zero: __m256i = transmute!([0_u32; GROUP]);
        VectorTally { kernel: self, start, end, claimed: zero, outside: zero }
    }

    #[inline(always)]
    fn have_decimal_sizes(
        self,
        bytes: &[u8],
        at: usize,
        lanes: &Lanes,
        decimals: &DecimalLanes,
        form: SlotForm,
    ) -> bool {
        let [_, lens] = self.load(bytes, at, lanes, form);
        let window = decimals.window(bytes) as i32;
        // SAFETY: `self` is proof of AVX2, and none of these touches memory.
        unsafe {
            let lens = _mm256_permute4x64_epi64::<0b11_01_10_00>(lens);
            let nulls = _mm256_and_si256(_mm256_set1_epi32(window), transmute!(decimals.null_bits));
            let is_present = _mm256_cmpeq_epi32(nulls, _mm256_setzero_si256());
            let sizes = _mm256_and_si256(is_present, _mm256_set1_epi32(DECIMAL as i32));
            _mm256_testz_si256(_mm256_xor_si256(lens, sizes), transmute!(decimals.masks)) != 0
        }
    }

    /// Checks two decimals at a time. The number of rounds is the same for every row, so NULLs
    /// cannot make the processor mispredict the end of the loop.
    #[inline(always)]
    fn have_digits(self, values: &[u8], most: usize, precision: u8) -> bool {
        let Some(&[bias, limit]) = WORD_RANGES.get(usize::from(precision)) else {
            super::hint::rarely();
            return have_many_digits(values, precision);
        };
        let mut pair = values.as_ptr();
        let last_bytes: __m256i = transmute!([7_u64, 15, 23, 31]);
        // SAFETY: `self` is proof of AVX2. The mask picks only words whose last byte lies in
        // `values`, and the loads need no alignment.
        unsafe {
            let (mut left, mut faults) =
                (_mm256_set1_epi64x(values.len() as i64), _mm256_setzero_si256());
            let mut most = most as isize;
            loop {
                let words =
                    _mm256_maskload_epi64(pair.cast(), _mm256_cmpgt_epi64(left, last_bytes));
                // The upper word of a small number is the sign of the lower, and so becomes 0.
                let signs =
                    _mm256_slli_si256::<8>(_mm256_cmpgt_epi64(_mm256_setzero_si256(), words));
                let biased = _mm256_add_epi64(_mm256_xor_si256(words, signs), transmute!(bias));
                faults = _mm256_or_si256(faults, _mm256_cmpgt_epi64(biased, transmute!(limit)));
                (pair, most) = (pair.wrapping_add(VECTOR), most - 2);
                left = _mm256_sub_epi64(left, _mm256_set1_epi64x(VECTOR as i64));
                if most <= 0 {
                    return _mm256_movemask_epi8(faults) == 0;
                }
            }
        }
    }

    /// Works like the portable version, with blocks that are twice as long.
    #[inline(always)]
    fn is_ascii(self, bytes: &[u8], start: usize) -> bool {
        let mut len = bytes[start..].len();
        if bytes.len() < VECTOR {
            return is_short_ascii(bytes, start);
        }
        // Each distance counts back from the end of `bytes`, so that few values need registers.
        let high_bits = {
            #[inline(always)]
            |distances: [usize; 4]| {
                debug_assert!(distances.iter().all(|back| (VECTOR..=bytes.len()).contains(back)));
                let at =
                    |index: usize| bytes.as_ptr_range().end.wrapping_sub(distances[index]).cast();
                // SAFETY: `self` is proof of AVX2. Both callers pass distances from `VECTOR` to the
                // length of `bytes`, and the loads need no alignment.
                unsafe {
                    let early =
                        _mm256_or_si256(_mm256_loadu_si256(at(0)), _mm256_loadu_si256(at(1)));
                    let late =
                        _mm256_or_si256(_mm256_loadu_si256(at(2)), _mm256_loadu_si256(at(3)));
                    _mm256_movemask_epi8(_mm256_or_si256(early, late)) as u32
                }
            }
        };
        while len > TURN {
            if high_bits([len, len - VECTOR, len - 2 * VECTOR, len - 3 * VECTOR]) != 0 {
                return false;
            }
            len -= TURN;
        }
        // For a text shorter than a vector, all four loads are the same, and the shift discards the
        // bytes before the text.
        let first = len.max(VECTOR);
        let third = first.min(2 * VECTOR);
        u64::from(high_bits([first, first + VECTOR - third, third, VECTOR])) >> (first - len) == 0
    }

    #[inline(always)]
    fn is_utf8(self, bytes: &[u8], start: usize) -> bool {
        // SAFETY: `self` is proof of AVX2.
        unsafe { is_utf8(bytes, start) }
    }
}

/// This is out of line, so that it does not take registers from the loops that call it.
#[inline(never)]
fn have_many_digits(values: &[u8], precision: u8) -> bool {
    have_digits(values, precision)
}

impl Avx2 {
    /// Returns the offsets and the lengths of a group's slots, with zeros for the words that are
    /// not slots. The lanes hold words 0, 1, 4, 5, 2, 3, 6 and 7, in that order.
    #[inline(always)]
    fn load(self, bytes: &[u8], at: usize, lanes: &Lanes, form: SlotForm) -> [__m256i; 2] {
        let words = bytes[at..at + lanes.len() * 8].as_ptr().cast::<i64>();
        let [low, high]: [__m256i; 2] = transmute!(*lanes.masks());
        let swap: __m256i =
            transmute!([[3_u8, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12]; 2]);
        // SAFETY: `self` is proof of AVX2. The masks pick only words before `lanes.len()`, which
        // lie in `bytes`, and the loads need no alignment.
        unsafe {
            let low = _mm256_castsi256_ps(_mm256_maskload_epi64(words, low));
            let high =
                _mm256_castsi256_ps(_mm256_maskload_epi64(words.wrapping_add(GROUP / 2), high));
            let mut firsts = _mm256_castps_si256(_mm256_shuffle_ps::<0b10_00_10_00>(low, high));
            let mut seconds = _mm256_castps_si256(_mm256_shuffle_ps::<0b11_01_11_01>(low, high));
            if form.big_endian {
                (firsts, seconds) =
                    (_mm256_shuffle_epi8(firsts, swap), _mm256_shuffle_epi8(seconds, swap));
            }
            if form.length_first { [seconds, firsts] } else { [firsts, seconds] }
        }
    }
}

struct VectorTally {
    kernel: Avx2,
    start: u32,
    end: u32,
    claimed: __m256i,
    /// The top bit of a lane marks a bad slot, or a number so large that a sum could wrap.
    outside: __m256i,
}

impl Tally for VectorTally {
    #[inline(always)]
    fn add(&mut self, bytes: &[u8], at: usize, lanes: &Lanes, form: SlotForm) {
        let [offsets, lens] = self.kernel.load(bytes, at, lanes, form);
        // SAFETY: `kernel` is proof of AVX2, and none of these touches memory.
        unsafe {
            let (start, end) =
                (_mm256_set1_epi32(self.start as i32), _mm256_set1_epi32(self.end as i32));
            let room = _mm256_sub_epi32(end, offsets);
            let past_end = _mm256_or_si256(room, _mm256_sub_epi32(room, lens));
            let is_filled = _mm256_sub_epi32(_mm256_setzero_si256(), lens);
            let before_start = _mm256_and_si256(_mm256_sub_epi32(offsets, start), is_filled);
            self.claimed = _mm256_add_epi32(self.claimed, lens);
            let large = _mm256_or_si256(_mm256_or_si256(offsets, lens), self.claimed);
            let faults = _mm256_or_si256(_mm256_or_si256(past_end, before_start), large);
            self.outside = _mm256_or_si256(self.outside, faults);
        }
    }

    #[inline(always)]
    fn fits(self) -> bool {
        // SAFETY: `kernel` is proof of AVX2, and none of these touches memory.
        let (signs, [first, second]): (_, [u64; 2]) = unsafe {
            // No lane is 2^31 or more, so two of them cannot wrap.
            let high = _mm256_extracti128_si256::<1>(self.claimed);
            let four = _mm_add_epi32(_mm256_castsi256_si128(self.claimed), high);
            let two = _mm_add_epi64(
                _mm_srli_epi64::<32>(four),
                _mm_blend_epi32::<0b1010>(four, _mm_setzero_si128()),
            );
            (_mm256_movemask_ps(_mm256_castsi256_ps(self.outside)), transmute!(two))
        };
        signs == 0 && first + second <= u64::from(self.end - self.start)
    }
}

struct VectorWalk {
    kernel: Avx2,
    /// Where the values so far end, repeated in every lane.
    end: __m256i,
    gaps: __m256i,
    /// While every length and every sum stays below 2^31, no sum has wrapped.
    high_bits: __m256i,
}

impl Walk for VectorWalk {
    #[inline(always)]
    fn step(&mut self, bytes: &[u8], at: usize, lanes: &Lanes, form: SlotForm) -> [u32; GROUP] {
        let [offsets, lens] = self.kernel.load(bytes, at, lanes, form);
        // SAFETY: `kernel` is proof of AVX2, and none of these touches memory.
        unsafe {
            let offsets = _mm256_permute4x64_epi64::<0b11_01_10_00>(offsets);
            let lens = _mm256_permute4x64_epi64::<0b11_01_10_00>(lens);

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
    fn end(&self) -> Option<usize> {
        // SAFETY: `kernel` is proof of AVX2.
        let is_good = unsafe {
            let faults = _mm256_or_si256(self.gaps, _mm256_srli_epi32::<31>(self.high_bits));
            _mm256_testz_si256(faults, faults) != 0
        };
        let [end, ..]: [u32; GROUP] = transmute!(self.end);
        is_good.then_some(end as usize)
    }
}

/// Passes only whole chunks to `simdutf8`, which saves it from copying the last one. The first
/// chunk starts before the text, and those extra bytes are replaced by zeros.
///
/// The plain `from_utf8` of `simdutf8` is never used with AVX2, because it forms a pointer past the
/// text in order to prefetch, which is undefined behaviour.
#[inline]
#[target_feature(enable = "avx2")]
fn is_utf8(bytes: &[u8], start: usize) -> bool {
    /// The chunk from index `n` on has ones in its last `n` bytes.
    static LAST: [[u8; UTF8_CHUNK]; 2] = [[0; UTF8_CHUNK], [0xff; UTF8_CHUNK]];

    let odd = bytes[start..].len() % UTF8_CHUNK;
    let (head, chunks) = bytes.split_at(start + odd);
    let first: [u8; UTF8_CHUNK] = match head.last_chunk::<UTF8_CHUNK>() {
        Some(window) => {
            let wanted =
                LAST.as_flattened()[odd..].first_chunk::<UTF8_CHUNK>().expect("two chunks");
            let ([a, b], [c, d]): ([__m256i; 2], [__m256i; 2]) =
                (transmute!(*window), transmute!(*wanted));
            transmute!([_mm256_and_si256(a, c), _mm256_and_si256(b, d)])
        }
        None => {
            let mut chunk = [0; UTF8_CHUNK];
            chunk[UTF8_CHUNK - odd..].copy_from_slice(&head[start..]);
            chunk
        }
    };
    // SAFETY: these need only AVX2, which this function has.
    unsafe {
        let mut validator = ChunkedUtf8ValidatorImp::new();
        validator.update_from_chunks(&first);
        validator.update_from_chunks(chunks);
        validator.finalize(None).is_ok()
    }
}
