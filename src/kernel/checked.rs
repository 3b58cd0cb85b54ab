//! Checks text once, and spares the getters a second look at what validation has found.

/// `simdutf8` falls back to a byte-wise check below this length.
const SIMD_CHUNK: usize = 64;

#[inline]
pub(crate) fn is_utf8(bytes: &[u8]) -> bool {
    if bytes.len() >= SIMD_CHUNK {
        return simdutf8::basic::from_utf8(bytes).is_ok();
    }
    // Zeros after the text change no verdict: they are ASCII, and cannot complete a character.
    let mut chunk = [0; SIMD_CHUNK];
    chunk[..bytes.len()].copy_from_slice(bytes);
    simdutf8::basic::from_utf8(&chunk).is_ok()
}

/// Views as text the bytes of a text field that validation has passed.
///
/// The proof lies outside this module, so this must keep its one caller, `FromField for &str`.
/// That is reached only with a `Cell` of a text field that is not NULL, from a view that checked
/// that field and still borrows the bytes. Code outside the crate can neither make nor receive a
/// `Cell`.
#[inline(always)]
pub(crate) fn already_checked(bytes: &[u8]) -> &str {
    debug_assert!(core::str::from_utf8(bytes).is_ok());
    // SAFETY: validation found these bytes to be UTF-8, and the shared borrow has kept them so.
    unsafe { core::str::from_utf8_unchecked(bytes) }
}

/// Tells the compiler that a validated record has its whole fixed area. With a constant layout it
/// then proves the bounds checks of that area, and drops them.
///
/// As above, this must keep its one caller, `Fields::read`, which passes the `min_size` of the
/// layout that the bytes were validated with.
#[inline(always)]
pub(crate) fn already_measured(bytes: &[u8], min_size: usize) -> &[u8] {
    // SAFETY: validation refuses anything shorter. A debug build checks it again.
    unsafe { core::hint::assert_unchecked(bytes.len() >= min_size) };
    bytes
}
