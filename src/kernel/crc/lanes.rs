//! CRC-32C by the processor's CRC instruction alone, as SSE 4.2 and AArch64 have it.
//!
//! Each instruction waits for the one before it, so a block is cut into three lanes that run at once.

use super::table::CASTAGNOLI;

/// The number of words in a lane. Four blocks of three lanes cover nearly all of a page of the
/// usual size.
const LANE_WORDS: usize = 42;

/// The polynomial 1, with the lowest power in the highest bit.
pub(super) const ONE: u32 = 1 << 31;

#[cfg(target_arch = "x86_64")]
pub fn is_available() -> bool {
    std::is_x86_feature_detected!("sse4.2")
}

#[cfg(target_arch = "aarch64")]
pub fn is_available() -> bool {
    std::arch::is_aarch64_feature_detected!("crc")
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "sse4.2")]
pub fn crc32c(bytes: &[u8]) -> u32 {
    use core::arch::x86_64::{_mm_crc32_u8, _mm_crc32_u64};
    in_lanes(
        bytes,
        |crc, word| _mm_crc32_u64(crc.into(), word) as u32,
        |crc, byte| _mm_crc32_u8(crc, byte),
    )
}

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "crc")]
pub fn crc32c(bytes: &[u8]) -> u32 {
    use core::arch::aarch64::{__crc32cb, __crc32cd};
    in_lanes(bytes, |crc, word| __crc32cd(crc, word), |crc, byte| __crc32cb(crc, byte))
}

/// The loops are written out, as an iterator adapter may be compiled without the instruction.
#[inline(always)]
fn in_lanes(
    bytes: &[u8],
    add_word: impl Fn(u32, u64) -> u32,
    add_byte: impl Fn(u32, u8) -> u32,
) -> u32 {
    let (words, last_bytes) = bytes.as_chunks();
    let (blocks, last_words) = words.as_chunks::<{ 3 * LANE_WORDS }>();
    let mut crc = u32::MAX;
    for block in blocks {
        let mut lanes = [crc, 0, 0];
        for at in 0..LANE_WORDS {
            for (lane, crc) in lanes.iter_mut().enumerate() {
                *crc = add_word(*crc, u64::from_le_bytes(block[lane * LANE_WORDS + at]));
            }
        }
        crc = past_a_lane(past_a_lane(lanes[0]) ^ lanes[1]) ^ lanes[2];
    }
    for &word in last_words {
        crc = add_word(crc, u64::from_le_bytes(word));
    }
    for &byte in last_bytes {
        crc = add_byte(crc, byte);
    }
    !crc
}

/// Returns what `crc` would become if a lane of zeros followed.
#[inline(always)]
fn past_a_lane(crc: u32) -> u32 {
    const OF_EACH_BIT: [u32; 32] = {
        let (mut products, mut bit) = ([times_x(ONE, 64 * LANE_WORDS); 32], 31);
        while bit > 0 {
            products[bit - 1] = times_x(products[bit], 1);
            bit -= 1;
        }
        products
    };
    (0..32).fold(0, |sum, bit| sum ^ if crc & 1 << bit == 0 { 0 } else { OF_EACH_BIT[bit] })
}

pub(super) const fn times_x(mut product: u32, mut exponent: usize) -> u32 {
    while exponent > 0 {
        product = (product >> 1) ^ ((product & 1) * CASTAGNOLI);
        exponent -= 1;
    }
    product
}
