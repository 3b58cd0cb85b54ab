//! Short copies without a call to `memcpy`, whose branches on the length are hard to predict.

use alloc::vec::Vec;
use core::mem::MaybeUninit;

/// The same as `buffer.extend_from_slice(bytes)`.
#[inline(always)]
pub(crate) fn append(buffer: &mut Vec<u8>, bytes: &[u8]) {
    buffer.reserve(bytes.len());
    let end = buffer.len() + bytes.len();
    let spare = &mut buffer.spare_capacity_mut()[..bytes.len()];
    match bytes.len() {
        4..=16 => copy_blocks::<4, 4>(spare, bytes),
        17..=96 => copy_blocks::<16, 6>(spare, bytes),
        _ => return buffer.extend_from_slice(bytes),
    }
    // SAFETY: `reserve` made the room, and in both arms the blocks cover all of `spare`.
    unsafe { buffer.set_len(end) }
}

/// Copies `COUNT` blocks, moving those that would pass the end back to it.
#[inline(always)]
fn copy_blocks<const SIZE: usize, const COUNT: usize>(to: &mut [MaybeUninit<u8>], from: &[u8]) {
    debug_assert!((SIZE..=SIZE * COUNT).contains(&from.len()) && to.len() == from.len());
    for block in 0..COUNT {
        let at = (block * SIZE).min(from.len() - SIZE);
        let (to, from) = (&mut to[at..at + SIZE], &from[at..at + SIZE]);
        // SAFETY: both slices hold `SIZE` bytes, and a `&mut` overlaps nothing.
        unsafe { core::ptr::copy_nonoverlapping(from.as_ptr(), to.as_mut_ptr().cast(), SIZE) }
    }
}
