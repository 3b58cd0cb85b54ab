//! The inner loops, and all of the crate's `unsafe` apart from mapping a file.
//!
//! Each SIMD kernel has a portable twin in safe code, and a property test holds the two equal.
//! Build with `--cfg tupleview_portable` to leave the SIMD kernels out.

#![allow(unsafe_code)]

#[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
mod avx2;
mod checked;
mod copy;
#[cfg(all(feature = "std", target_arch = "x86_64", not(tupleview_portable)))]
mod crc;
mod portable;
#[cfg(test)]
mod tests;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

pub(crate) use checked::{already_checked, already_measured, is_utf8};
pub(crate) use copy::{append, append_zeros};
pub(crate) use portable::{high_bits, is_ascii};

/// An offset and a length, in an order and byte order that depend on the format.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(transparent)]
pub(crate) struct Slot(pub [[u8; 4]; 2]);

/// The Fory slots that one word of a bitmap covers, and so the most that a kernel takes at once.
pub(crate) const GROUP: usize = 64;

/// What one pass over some slots and the variable area found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scan {
    /// A slot leaves the area, or the lengths add up to more than the area.
    Refused,
    /// The slots are good. Nothing is known of the text.
    InBounds,
    /// The slots are good, and every byte of the area is ASCII.
    Ascii,
}

/// The parts of a tuple in the contract dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TupleParts {
    pub slots_at: u32,
    pub slot_count: u32,
    pub data_at: u32,
    /// The variable area holds only text, all of which is to be checked.
    pub only_text: bool,
    /// The bits that must be clear in the word before the slots.
    pub stray_bits: u64,
}

macro_rules! dispatch {
    ($($call:tt)*) => {{
        #[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
        if avx2::is_available() {
            // SAFETY: the processor has AVX2, which is all that these functions require.
            return unsafe { avx2::$($call)* };
        }
        portable::$($call)*
    }};
}

/// Whether a tuple has a good length, bitmap and slots and, if it holds only text, good text.
///
/// It is all that most tuples need, so one dispatch and one call pay for all of it.
#[inline(always)]
pub(crate) fn check_tuple(bytes: &[u8], parts: &TupleParts) -> bool {
    dispatch!(check_tuple(bytes, parts))
}

/// Checks little-endian slots against the area `bytes[data_at..]`, and on request the area for ASCII.
///
/// With `FORY` a slot has its length first, there are at most [`GROUP`], and slot `i` counts only if
/// bit `i` of `live` is set. Without it, all count. An empty value may have any offset up to the end
/// of `bytes`. Panics if `data_at` lies past that end.
#[inline(always)]
pub(crate) fn scan<const FORY: bool>(
    bytes: &[u8],
    data_at: usize,
    slots: &[Slot],
    live: u64,
    test_ascii: bool,
) -> Scan {
    dispatch!(scan::<FORY>(bytes, data_at, slots, live, test_ascii))
}

/// Whether a value starts or ends at a UTF-8 continuation byte of `bytes[data_at..]`.
///
/// It takes slots as [`scan`] does, and means something only for those that have passed it.
#[inline(always)]
pub(crate) fn splits_character<const FORY: bool>(
    bytes: &[u8],
    data_at: usize,
    slots: &[Slot],
    live: u64,
) -> bool {
    dispatch!(splits_character::<FORY>(bytes, data_at, slots, live))
}

/// Whether slots that have passed [`scan`] all hold UTF-8, and so does the rest of the area.
///
/// A text inside valid UTF-8 is valid if both its ends lie between characters.
#[inline]
pub(crate) fn is_all_text<const FORY: bool>(
    bytes: &[u8],
    data_at: usize,
    slots: &[Slot],
    live: u64,
) -> bool {
    !splits_character::<FORY>(bytes, data_at, slots, live) && is_utf8(&bytes[data_at..])
}

/// CRC-32C, at its fastest for what a page's checksum covers.
#[cfg(feature = "std")]
pub(crate) fn crc32c(bytes: &[u8]) -> u32 {
    #[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
    if crc::is_available() && !std::is_x86_feature_detected!("avx512vl") {
        // SAFETY: the processor has the two extensions that the function requires.
        return unsafe { crc::crc32c(bytes) };
    }
    crc_fast::crc32_iscsi(bytes)
}

/// The `count` slots at `at`, which must lie in `bytes`.
#[inline(always)]
pub(crate) fn slots(bytes: &[u8], at: usize, count: usize) -> &[Slot] {
    <[Slot]>::ref_from_bytes(&bytes[at..at + count * size_of::<Slot>()])
        .unwrap_or_else(|_| unreachable!("slots are unaligned words"))
}

/// Tells the compiler to lay out the code around the call as the rare case.
#[cold]
#[inline(always)]
pub(crate) fn rarely() {}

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
