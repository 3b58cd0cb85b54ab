//! The inner loops: following slots, testing text, short copies, checksums and casts of bytes.
//!
//! A [`Kernel`] implements the loops of validation for one kind of processor. The portable kernel
//! is safe code, and a property test checks that every other kernel agrees with it. Build with
//! `--cfg tupleview_portable` to leave the other kernels out.

#![allow(unsafe_code)]

#[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
mod avx2;
#[cfg(all(test, unix, feature = "std"))]
mod bounds;
mod copy;
mod crc;
mod decimals;
mod dispatch;
mod hint;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon;
#[cfg_attr(not(feature = "std"), allow(dead_code, reason = "pages and files use the rest"))]
mod overlay;
mod portable;
mod slot;
#[cfg(test)]
mod tests;
mod utf8;

pub(crate) use copy::{append, append_each, append_zeros, in_registers, read_each};
pub(crate) use crc::Crc64;
#[cfg(feature = "std")]
pub(crate) use crc::{Crc16, crc32c};
pub(crate) use decimals::DecimalLanes;
pub(crate) use dispatch::{Job, dispatch};
#[cfg(feature = "std")]
pub(crate) use hint::prefetch;
pub(crate) use hint::rarely;
pub(crate) use overlay::{Overlay, overlay};
pub(crate) use portable::{Kernel, Tally, Walk};
pub(crate) use slot::{GROUP, Lanes, SlotForm, Span};
pub(crate) use utf8::utf8_fault;
