//! The inner loops, and all of the crate's `unsafe` apart from mapping a file.
//!
//! Each kernel has a portable twin in safe code, and a property test holds the two equal.
//! Build with `--cfg tupleview_portable` to leave the SIMD kernel out.

#![allow(unsafe_code)]

#[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
mod avx2;
mod copy;
mod portable;
#[cfg(test)]
mod tests;
mod text;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

pub(crate) use copy::append;
pub(crate) use portable::is_ascii;
pub(crate) use text::{already_checked, is_utf8};

/// An offset and a length, in an order and byte order that depend on the format.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(transparent)]
pub(crate) struct Slot(pub [[u8; 4]; 2]);

/// What one pass over the slots and the variable area found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scan {
    /// A slot leaves the area, or the lengths add up to more than the area.
    Refused,
    /// The slots are good. Nothing is known of the text.
    InBounds,
    /// The slots are good, and every byte of the area is ASCII.
    Ascii,
}

/// Checks little-endian slots against the area `bytes[data_at..]`, and on request the area for ASCII.
///
/// Slot `i` counts only if bit `i % 64` of `live(i / 64)` is set. An empty value may have any
/// offset up to the end of `bytes`. Panics if `data_at` lies past that end.
#[inline(always)]
pub(crate) fn scan<const LEN_FIRST: bool>(
    bytes: &[u8],
    data_at: usize,
    slots: &[Slot],
    live: impl Fn(usize) -> u64,
    test_ascii: bool,
) -> Scan {
    #[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
    if avx2::is_available() {
        // SAFETY: the processor has AVX2, which is all that the function requires.
        return unsafe { avx2::scan::<LEN_FIRST>(bytes, data_at, slots, live, test_ascii) };
    }
    portable::scan::<LEN_FIRST>(bytes, data_at, slots, live, test_ascii)
}

/// Asks for the cache line that holds `byte`. It changes no result.
#[cfg(feature = "std")]
#[inline(always)]
pub(crate) fn prefetch(byte: &u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch cannot fault.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(core::ptr::from_ref(byte).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = byte;
}
