//! Short copies without a call to `memcpy`, whose branches on the length are hard to predict.

use alloc::vec::Vec;
use core::mem::{self, ManuallyDrop, MaybeUninit};

use zerocopy::{FromBytes, Immutable, IntoBytes};

const WORD: usize = 8;

/// Lends `buffer` to `write` as a local variable, which the compiler can keep in registers. If the
/// vector stayed behind a reference, the compiler would have to assume that storing any byte might
/// change it.
///
/// # Safety
/// `write` must keep the vector's allocation, except to grow it.
#[inline(always)]
pub(crate) unsafe fn in_registers<R>(
    buffer: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> R,
) -> R {
    struct Loan<'a> {
        copy: ManuallyDrop<Vec<u8>>,
        owner: &'a mut Vec<u8>,
        capacity: usize,
    }

    impl Drop for Loan<'_> {
        /// Writes back only the length if it can. Storing an unchanged pointer would make the next
        /// row wait to load it.
        #[inline(always)]
        fn drop(&mut self) {
            // SAFETY: with the same capacity it is the same allocation. Otherwise the owner's is
            // gone, and the copy, which is not used again, takes its place.
            unsafe {
                if self.copy.capacity() == self.capacity {
                    self.owner.set_len(self.copy.len());
                } else {
                    core::ptr::write(self.owner, ManuallyDrop::take(&mut self.copy));
                }
            }
        }
    }

    // SAFETY: the loan borrows the original, so nothing can use it until the loan updates it, on a
    // return or a panic.
    let copy = ManuallyDrop::new(unsafe { core::ptr::read(buffer) });
    write(&mut Loan { capacity: copy.capacity(), copy, owner: buffer }.copy)
}

/// Appends the bytes of each item. If `encode` changes nothing, this compiles to a single copy.
#[inline(always)]
pub(crate) fn append_each<T, B: IntoBytes + Immutable>(
    buffer: &mut Vec<u8>,
    items: &[T],
    encode: impl Fn(&T) -> B,
) {
    let len = items.len().checked_mul(size_of::<B>()).expect("they fit the memory");
    let end = buffer.len() + len;
    fill_each(spare(buffer, len), items, encode);
    // SAFETY: there is room, and each item has filled its part of those `len` bytes.
    unsafe { buffer.set_len(end) }
}

/// This is a separate function because the compiler knows that two slices do not overlap only if
/// they are a function's own arguments.
#[inline(never)]
fn fill_each<T, B: IntoBytes + Immutable>(
    to: &mut [MaybeUninit<u8>],
    items: &[T],
    encode: impl Fn(&T) -> B,
) {
    for (to, item) in to.chunks_exact_mut(size_of::<B>()).zip(items) {
        copy_any(to, encode(item).as_bytes());
    }
}

/// Does the opposite of [`append_each`]. If `decode` changes nothing, this compiles to a single
/// copy.
#[inline(always)]
pub(crate) fn read_each<B: FromBytes, T>(bytes: &[u8], decode: impl Fn(B) -> T) -> Vec<T> {
    #[inline(never)]
    fn fill<B: FromBytes, T>(to: &mut [MaybeUninit<T>], bytes: &[u8], decode: impl Fn(B) -> T) {
        for (to, from) in to.iter_mut().zip(bytes.chunks_exact(size_of::<B>())) {
            to.write(decode(B::read_from_bytes(from).expect("it has that size")));
        }
    }

    let len = bytes.len() / size_of::<B>();
    let mut items = Vec::with_capacity(len);
    fill(items.spare_capacity_mut(), bytes, decode);
    // SAFETY: there is room for `len` items, and the bytes had as many.
    unsafe { items.set_len(len) };
    items
}

/// Appends `prefix` and then `bytes`. The length of `prefix` should be a constant, and must be at
/// most 16. With `pad`, zeros follow until the total appended is a multiple of 8.
#[inline(always)]
pub(crate) fn append(buffer: &mut Vec<u8>, prefix: &[u8], bytes: &[u8], pad: bool) {
    // This ensures that no sum below can overflow.
    assert!(prefix.len() <= 2 * WORD);
    let (start, len) = (buffer.len(), prefix.len() + bytes.len());
    let to = spare(buffer, len + if pad { WORD } else { 0 });
    if pad {
        // Zero the whole word in which the value ends, before writing the value. A loop over just
        // the padding would be mispredicted.
        let last_word = len / WORD * WORD;
        // SAFETY: `last_word <= len`, and `to` is a word longer than that.
        unsafe { to.get_unchecked_mut(last_word..last_word + WORD) }.fill(MaybeUninit::new(0));
    }
    let (head, tail) = to.split_at_mut(prefix.len());
    copy_any(head, prefix);
    copy(tail, bytes);
    // SAFETY: there is room, `len` bytes have been written, and the word covers the padding.
    unsafe { buffer.set_len(start + if pad { (len + WORD - 1) & !(WORD - 1) } else { len }) }
}

/// Does the same as `buffer.resize(buffer.len() + len, 0)`. Unless `len` is a constant, a short run
/// of zeros is written as a whole block, which is faster.
#[inline(always)]
pub(crate) fn append_zeros(buffer: &mut Vec<u8>, len: usize, is_constant: bool) {
    const BLOCK: usize = 96;
    let end = buffer.len() + len;
    if is_constant {
        spare(buffer, len).fill(MaybeUninit::new(0));
    } else if len > BLOCK {
        fill_zeros(spare(buffer, len));
    } else {
        spare(buffer, BLOCK).fill(MaybeUninit::new(0));
    }
    // SAFETY: at least `len` bytes past the old length have been written.
    unsafe { buffer.set_len(end) }
}

/// If this were inlined, the compiler would merge it and the block's few stores into one call.
#[inline(never)]
fn fill_zeros(to: &mut [MaybeUninit<u8>]) {
    to.fill(MaybeUninit::new(0));
}

#[inline(always)]
fn spare(buffer: &mut Vec<u8>, len: usize) -> &mut [MaybeUninit<u8>] {
    if buffer.capacity() - buffer.len() < len {
        let old_len = buffer.len();
        *buffer = grown(mem::take(buffer), len);
        // SAFETY: growing keeps the length. Saying so lets the compiler keep what it knew of it.
        unsafe { buffer.set_len(old_len) };
    }
    // SAFETY: there were `len` bytes of spare capacity, or `grown` has reserved them.
    unsafe { buffer.spare_capacity_mut().get_unchecked_mut(..len) }
}

/// Takes the buffer by value, so that its address does not escape and its fields can stay in
/// registers.
#[cold]
#[inline(never)]
fn grown(mut buffer: Vec<u8>, more: usize) -> Vec<u8> {
    // A panic would lose the bytes, on which their owner may rely.
    if buffer.try_reserve(more).is_err() {
        let wanted = core::alloc::Layout::array::<u8>(buffer.len().saturating_add(more));
        alloc::alloc::handle_alloc_error(wanted.unwrap_or(core::alloc::Layout::new::<u8>()));
    }
    buffer
}

/// Copies `from` to the start of `to`, in blocks that overlap so that no tail is left over.
#[inline(always)]
fn copy(to: &mut [MaybeUninit<u8>], from: &[u8]) {
    let (len, to) = (from.len(), &mut to[..from.len()]);
    if (4..=16).contains(&len) {
        let step = len / 8 * 4;
        for at in [0, step, len - 4 - step, len - 4] {
            // SAFETY: `step` is 0, 4 or 8 for a `len` of at least 4, 8 or 16, so `at + 4 <= len`.
            unsafe { copy_block::<4>(to, from, at) }
        }
    } else {
        copy_longer(to, from);
    }
}

#[inline]
fn copy_longer(to: &mut [MaybeUninit<u8>], from: &[u8]) {
    let to = &mut to[..from.len()];
    if (16..=96).contains(&from.len()) {
        let last = from.len() - 16;
        let (second, third) = (last.min(16), last.min(32));
        for at in [0, second, third, last - third, last - second, last] {
            // SAFETY: `at <= last`, so 16 bytes from it lie in both slices.
            unsafe { copy_block::<16>(to, from, at) }
        }
    } else if (1..4).contains(&from.len()) {
        for at in [0, from.len() / 2, from.len() - 1] {
            to[at] = MaybeUninit::new(from[at]);
        }
    } else if !from.is_empty() {
        copy_any(to, from);
    }
}

#[inline(always)]
fn copy_any(to: &mut [MaybeUninit<u8>], from: &[u8]) {
    let to = &mut to[..from.len()];
    // SAFETY: both slices have this length, and a `&mut` overlaps nothing.
    unsafe { core::ptr::copy_nonoverlapping(from.as_ptr(), to.as_mut_ptr().cast(), from.len()) }
}

/// # Safety
/// Both slices must hold `SIZE` bytes from `at` on.
#[inline(always)]
unsafe fn copy_block<const SIZE: usize>(to: &mut [MaybeUninit<u8>], from: &[u8], at: usize) {
    debug_assert!(at + SIZE <= from.len().min(to.len()));
    let (to, from) = (to.as_mut_ptr().wrapping_add(at), from.as_ptr().wrapping_add(at));
    // SAFETY: the caller promises the bounds, and a `&mut` overlaps nothing.
    unsafe { core::ptr::copy_nonoverlapping(from, to.cast(), SIZE) }
}
