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
    let mut loan = Loan { kept_len: buffer.len(), bytes: mem::take(buffer), owner: buffer };
    write(&mut loan.bytes)?;
    loan.kept_len = usize::MAX;
    Ok(())
}

struct Loan<'a> {
    /// The compiler can keep a local in registers. It must assume that any store changes `owner`.
    bytes: Vec<u8>,
    kept_len: usize,
    owner: &'a mut Vec<u8>,
}

impl Drop for Loan<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.bytes.truncate(self.kept_len);
        // The owner holds an empty vector, which has nothing to free.
        mem::forget(mem::replace(self.owner, mem::take(&mut self.bytes)));
    }
}
