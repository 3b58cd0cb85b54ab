//! Adding to the end of a caller's buffer: all of a message, or nothing.

use alloc::vec::Vec;
use core::mem;

use crate::error::Result;

/// Keeps what `write` appends if it succeeds. After an error or a panic, `buffer` is as it was.
#[inline(always)]
pub(crate) fn append_whole(
    buffer: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let undo = Undo { len: buffer.len(), buffer };
    write(undo.buffer).map(|()| mem::forget(undo))
}

struct Undo<'a> {
    buffer: &'a mut Vec<u8>,
    len: usize,
}

impl Drop for Undo<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.buffer.truncate(self.len);
    }
}
