//! The checksum of a page.

#[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
pub(super) mod blocks;

/// CRC-32C, at its fastest for what a page's checksum covers.
pub(crate) fn crc32c(bytes: &[u8]) -> u32 {
    #[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
    if blocks::is_available() && !std::is_x86_feature_detected!("avx512vl") {
        // SAFETY: the processor has the two extensions that the function requires.
        return unsafe { blocks::crc32c(bytes) };
    }
    crc_fast::crc32_iscsi(bytes)
}
