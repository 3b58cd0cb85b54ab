//! The three CRCs that the formats use. The CRC of a page is on the path of reading every row, so
//! it has processor-specific kernels.

#[cfg(all(feature = "std", target_arch = "x86_64", not(tupleview_portable)))]
mod blocks;
#[cfg(all(
    feature = "std",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    not(tupleview_portable)
))]
mod lanes;
mod table;
#[cfg(all(test, feature = "std"))]
mod tests;

#[cfg(feature = "std")]
pub(crate) use table::Crc16;
pub(crate) use table::Crc64;

/// CRC-32C, by the fastest kernel that the processor can run.
#[cfg(feature = "std")]
pub(crate) fn crc32c(bytes: &[u8]) -> u32 {
    #[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
    if blocks::is_available() {
        // SAFETY: the processor has the two extensions that the function requires.
        return unsafe { blocks::crc32c(bytes) };
    }
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(tupleview_portable)))]
    if lanes::is_available() {
        // SAFETY: the processor has the extension that the function requires.
        return unsafe { lanes::crc32c(bytes) };
    }
    table::Crc32::of(bytes)
}
