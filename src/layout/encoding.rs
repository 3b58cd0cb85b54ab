//! The five kinds of container, and how each points at its values.

use core::ops::Range;

use crate::kernel::Slot;
use crate::limits::{MAX_ROW_BYTES, MAX_TUPLE_BYTES};

/// Bytes in a slot, a bitmap word, and Fory's counts and unit of padding.
pub(crate) const WORD: usize = 8;

/// Bytes in the big-endian size that starts each of MuduDB's variable-length values.
pub(crate) const PREFIX: usize = 4;

/// The rules of a container, which decide how the values directly inside it are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// A tuple as the contract describes it.
    Contract,
    /// A Fory row or array, also when it is nested in a contract tuple.
    Fory,
    /// A tuple as MuduDB writes it.
    MuduTuple,
    /// MuduDB's struct: a size, then a slot for every member.
    MuduStruct,
    /// MuduDB's list: a size, a count, then the items with no slots.
    MuduList,
}

/// Where a value lies in its container.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub offset: u32,
    pub len: u32,
}

impl Span {
    #[inline(always)]
    pub fn end(self) -> u64 {
        u64::from(self.offset) + u64::from(self.len)
    }

    /// For a span that is known to lie in its container.
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.offset as usize..self.end() as usize
    }
}

impl Encoding {
    #[inline(always)]
    pub(crate) const fn is_mududb(self) -> bool {
        !matches!(self, Self::Contract | Self::Fory)
    }

    /// The encoding of a list inside this container.
    #[inline(always)]
    pub(crate) const fn of_list(self) -> Self {
        if self.is_mududb() { Self::MuduList } else { Self::Fory }
    }

    /// The encoding of a struct inside this container.
    #[inline(always)]
    pub(crate) const fn of_struct(self) -> Self {
        if self.is_mududb() { Self::MuduStruct } else { Self::Fory }
    }

    /// The size of the largest container that we write.
    #[inline(always)]
    pub(crate) const fn max_size(self) -> usize {
        // On a 32-bit target no `Vec` is as long as the longest tuple.
        if matches!(self, Self::Fory) || usize::BITS <= 32 {
            MAX_ROW_BYTES
        } else {
            MAX_TUPLE_BYTES
        }
    }

    #[inline(always)]
    pub(crate) fn span(self, Slot([first, second]): Slot) -> Span {
        match self {
            Self::Contract => {
                Span { offset: u32::from_le_bytes(first), len: u32::from_le_bytes(second) }
            }
            Self::Fory => {
                Span { offset: u32::from_le_bytes(second), len: u32::from_le_bytes(first) }
            }
            _ => Span { offset: u32::from_be_bytes(first), len: u32::from_be_bytes(second) },
        }
    }

    #[inline(always)]
    pub(crate) fn slot(self, Span { offset, len }: Span) -> Slot {
        Slot(match self {
            Self::Contract => [offset.to_le_bytes(), len.to_le_bytes()],
            Self::Fory => [len.to_le_bytes(), offset.to_le_bytes()],
            _ => [offset.to_be_bytes(), len.to_be_bytes()],
        })
    }
}

/// Bytes in a null bitmap of `bits` bits, which are fewer than 2^32: whole words, in both formats.
#[inline(always)]
pub(crate) const fn bitmap_size(bits: usize) -> usize {
    ((bits as u64).wrapping_add(63) / 64) as usize * WORD
}

/// The `T` at `at`, for a position that is known to lie in `bytes`.
#[inline(always)]
pub(crate) fn load<T: zerocopy::FromBytes>(bytes: &[u8], at: usize) -> T {
    match T::read_from_bytes(&bytes[at..at + size_of::<T>()]) {
        Ok(value) => value,
        Err(_) => unreachable!("the slice has the size of T"),
    }
}
