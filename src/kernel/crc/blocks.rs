//! CRC-32C of a page, on the processor's CRC unit and its carry-less multiplier at once.
//!
//! The factors that join the parts of a block come from a table, as working them out on every call
//! would more than double a page's time.
//!
//! ```text
//! a block: | lane 0 | lane 1 | lane 2 | vectors |
//! ```

use core::arch::x86_64::*;
use std::is_x86_feature_detected;

use zerocopy::transmute;

use super::lanes::{ONE, times_x};

/// The number of words that one round adds to each of the three lanes. Adding them takes as long as
/// folding four vectors.
const LANE_WORDS: usize = 5;
const LANE_BYTES: usize = 8 * LANE_WORDS;
const VECTOR_BYTES: usize = 4 * 32;
const ROUND_BYTES: usize = 3 * LANE_BYTES + VECTOR_BYTES;
/// A block of this many rounds covers a page of the usual size.
const MOST_ROUNDS: usize = 20;

/// For a block of `index + 1` rounds, the factors that advance each lane's CRC past the bytes that
/// follow the lane.
const SKIPS: [[u32; 3]; MOST_ROUNDS] = {
    let (mut skips, mut index) = ([[0; 3]; MOST_ROUNDS], 0);
    while index < 3 * MOST_ROUNDS {
        let (round, lane) = (index / 3, index % 3);
        let bits = 8 * ((2 - lane) * LANE_BYTES + VECTOR_BYTES);
        skips[round][lane] = match round {
            // The reflected multiplication adds one to the power, and the reduction 32.
            0 => times_x(ONE, bits - 33),
            _ => times_x(skips[round - 1][lane], bits),
        };
        index += 1;
    }
    skips
};

#[inline]
pub fn is_available() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("vpclmulqdq")
}

#[target_feature(enable = "avx2,vpclmulqdq")]
pub fn crc32c(mut bytes: &[u8]) -> u32 {
    let mut crc = u64::from(u32::MAX);
    while let rounds @ 1.. = (bytes.len() / ROUND_BYTES).min(MOST_ROUNDS) {
        let block;
        (block, bytes) = bytes.split_at(rounds * ROUND_BYTES);
        crc = add_block(crc, block, rounds);
    }
    let (words, last_bytes) = bytes.as_chunks();
    !last_bytes.iter().fold(add_words(crc, words) as u32, |crc, &byte| _mm_crc32_u8(crc, byte))
}

#[inline]
#[target_feature(enable = "avx2,vpclmulqdq")]
fn add_block(crc: u64, block: &[u8], rounds: usize) -> u64 {
    let (lanes, vectors) = block.split_at(3 * rounds * LANE_BYTES);
    let lanes = lanes.as_chunks().0.as_chunks::<LANE_WORDS>().0;
    let (mut crcs, mut sums) = ([crc, 0, 0], [_mm256_setzero_si256(); 4]);
    for (round, vectors) in vectors.as_chunks::<VECTOR_BYTES>().0.iter().enumerate() {
        let vectors: [__m256i; 4] = transmute!(*vectors);
        for (sum, vector) in sums.iter_mut().zip(vectors) {
            *sum = fold::<VECTOR_BYTES>(*sum, vector);
        }
        for (lane, crc) in crcs.iter_mut().enumerate() {
            *crc = add_words(*crc, &lanes[lane * rounds + round]);
        }
    }
    let [a, b, c, d] = sums;
    let rest: [[u8; 8]; 4] = transmute!(fold::<64>(fold::<32>(a, b), fold::<32>(c, d)));
    let mut skipped = 0;
    for (crc, factor) in crcs.into_iter().zip(SKIPS[rounds - 1]) {
        let [crc, factor] = [_mm_cvtsi64_si128(crc as i64), _mm_cvtsi32_si128(factor as i32)];
        skipped ^= _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(crc, factor)) as u64;
    }
    _mm_crc32_u64(0, skipped) ^ add_words(0, &rest)
}

#[inline]
#[target_feature(enable = "avx2")]
fn add_words(mut crc: u64, words: &[[u8; 8]]) -> u64 {
    for word in words {
        crc = _mm_crc32_u64(crc, u64::from_le_bytes(*word));
    }
    crc
}

/// Adds `earlier` to the vector that lies `BYTES` after it, without changing the CRC of the whole.
#[inline]
#[target_feature(enable = "avx2,vpclmulqdq")]
fn fold<const BYTES: usize>(earlier: __m256i, later: __m256i) -> __m256i {
    let [low, high] =
        const { [times_x(ONE, 8 * BYTES + 31) as i64, times_x(ONE, 8 * BYTES - 33) as i64] };
    let factors = _mm256_set_epi64x(high, low, high, low);
    let low = _mm256_clmulepi64_epi128::<0x00>(earlier, factors);
    let high = _mm256_clmulepi64_epi128::<0x11>(earlier, factors);
    _mm256_xor_si256(_mm256_xor_si256(low, later), high)
}
