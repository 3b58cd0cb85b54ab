//! Checks a single text for UTF-8.

use super::dispatch::{Job, dispatch};
use super::portable::{Kernel, UTF8_CHUNK};

/// Returns the offset of the first byte that is not valid UTF-8, if there is one.
#[inline]
pub(crate) fn utf8_fault(text: &[u8]) -> Option<usize> {
    if text.len() >= UTF8_CHUNK && dispatch(IsUtf8, text) {
        return None;
    }
    core::str::from_utf8(text).err().map(|fault| fault.valid_up_to())
}

struct IsUtf8;

impl Job<&[u8]> for IsUtf8 {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel, text: &[u8]) -> bool {
        kernel.is_utf8(text, 0)
    }
}
