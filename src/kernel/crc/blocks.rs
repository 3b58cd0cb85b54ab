//! CRC-32C in blocks that just fill a page.
//!
//! Without AVX-512, `crc-fast` splits its input by length, and works out the factors that join the
//! parts on every call. Blocks of one size make those constants, which nearly halves a page's time.

use core::arch::x86_64::*;
use std::is_x86_feature_detected;

/// Three lanes fill the instruction's three cycles, and cover all but 4 of a 4 KiB page's checked bytes.
const LANE_WORDS: usize = 170;
const REFLECTED_POLYNOMIAL: u32 = 0x82f6_3b78;

#[inline]
pub fn is_available() -> bool {
    is_x86_feature_detected!("sse4.2") && is_x86_feature_detected!("pclmulqdq")
}

#[target_feature(enable = "sse4.2,pclmulqdq")]
pub fn crc32c(bytes: &[u8]) -> u32 {
    let add = |crc, word: &[u8; 8]| _mm_crc32_u64(crc, u64::from_le_bytes(*word));
    let (words, last_bytes) = bytes.as_chunks();
    let (blocks, _) = words.as_chunks::<LANE_WORDS>().0.as_chunks();

    let mut crc = u64::from(u32::MAX);
    for [first, second, third] in blocks {
        let [a, b, c] = (0..LANE_WORDS).fold([crc, 0, 0], |[a, b, c], at| {
            [add(a, &first[at]), add(b, &second[at]), add(c, &third[at])]
        });
        crc = skip::<2>(a) ^ skip::<1>(b) ^ c;
    }
    let crc = words[blocks.len() * 3 * LANE_WORDS..].iter().fold(crc, add) as u32;
    !last_bytes.iter().fold(crc, |crc, &byte| _mm_crc32_u8(crc, byte))
}

/// What `crc` would be after `LANES` lanes of zeros.
#[target_feature(enable = "sse4.2,pclmulqdq")]
fn skip<const LANES: usize>(crc: u64) -> u64 {
    // The reflected multiplication adds one to the power, and the reduction 32.
    let factor = const { power_of_x(LANES * LANE_WORDS * 64 - 33) };
    let product =
        _mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(crc as i64), _mm_cvtsi32_si128(factor as i32));
    _mm_crc32_u64(0, _mm_cvtsi128_si64(product) as u64)
}

const fn power_of_x(mut exponent: usize) -> u32 {
    let mut power = 1 << 31;
    while exponent > 0 {
        power = (power >> 1) ^ ((power & 1) * REFLECTED_POLYNOMIAL);
        exponent -= 1;
    }
    power
}
