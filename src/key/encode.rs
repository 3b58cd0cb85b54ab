//! Encodes keys as bytes that sort in the same order as the keys.
//!
//! ```text
//! NULL      | 0 if NULLs come first, else 2 |
//! scalar    | 1 | big-endian, with the sign bit flipped (every bit, in a negative float) |
//! text      | 1 | each byte plus 1, which UTF-8 has room for | 0 |
//! binary    | 1 | the bytes, with 255 after each 0 | 0 0 |
//! binary(n) | 1 | the bytes |
//! ```
//!
//! In a descending field, all that follows the 1 is inverted.

use alloc::vec::Vec;
use core::mem;

use super::desc::KeyDesc;
use super::operand::{Operand, sides};
use super::part::{Class, PRESENT, Part};
use crate::error::Result;
use crate::format::{Format, WORD};
use crate::kernel;
use crate::view::View;

impl<F: Format> KeyDesc<F> {
    /// Appends the encoding of the row's key to `out`.
    ///
    /// Encoded keys sort under `memcmp` as the keys themselves do, which suits a store such as
    /// LMDB, redb or RocksDB. No encoded key is a prefix of another, so you can append more bytes,
    /// such as a row id, without changing the order.
    ///
    /// # Errors
    /// Fails if the view does not have the schema of the key's descriptor.
    #[inline(always)]
    pub fn encode(&self, view: View<'_, F>, out: &mut Vec<u8>) -> Result<()> {
        if !self.lies_in(view.layout()) {
            return self.encode_read(view, out);
        }
        let record = view.as_bytes();
        #[allow(unsafe_code)]
        // SAFETY: encoding only appends to the buffer, and cuts it back.
        unsafe {
            kernel::in_registers(
                out,
                #[inline(always)]
                |out: &mut Vec<u8>| {
                    self.with_rules(
                        #[inline(always)]
                        |rules| {
                            self.head.encode(record, rules, out);
                            encode(
                                sides(&self.parts[self.head.part_count()..], record, rules),
                                out,
                            );
                        },
                    )
                },
            )
        };
        Ok(())
    }

    #[inline(never)]
    fn encode_read(&self, view: View<'_, F>, out: &mut Vec<u8>) -> Result<()> {
        self.desc.check_shown_by(view.layout()).map(|()| encode(self.read(view), out))
    }
}

#[inline(always)]
pub(super) fn encode<'a>(fields: impl Iterator<Item: Operand<'a>>, out: &mut Vec<u8>) {
    for field in fields {
        let part = field.part();
        if field.is_null() {
            kernel::append(out, &[part.null_marker()], &[], false);
        } else if part.class == Class::Word {
            kernel::append(out, &[PRESENT], &field.word().to_be_bytes(), false);
            out.truncate(out.len() + part.size as usize - WORD);
        } else if part.class == Class::Wide {
            kernel::append(out, &[PRESENT], &field.wide().to_be_bytes(), false);
        } else if part.class == Class::Text {
            text(field.bytes(), part.reverse, out);
        } else {
            *out = binary(part, field.bytes(), mem::take(out));
        }
    }
}

/// Encodes a text 8 bytes at a time. No byte of UTF-8 is 255, so adding 1 to each byte never
/// carries into the next.
#[inline(always)]
fn text(text: &[u8], reverse: u64, out: &mut Vec<u8>) {
    const ONES: u64 = u64::MAX / 255;
    let shifted = |word: u64| (word.wrapping_add(ONES) ^ reverse).to_le_bytes();
    let (end, (words, rest)) = (out.len() + text.len() + 2, text.as_chunks());
    kernel::append(out, &[PRESENT], &[], false);
    for &word in words {
        kernel::append(out, &shifted(u64::from_le_bytes(word)), &[], false);
    }
    // The bytes after the text are set to 255, so adding 1 turns the first of them into the 0 that
    // ends the text.
    let last = last_bytes(text, rest.len()) | u64::MAX << (8 * rest.len());
    kernel::append(out, &shifted(last), &[], false);
    out.truncate(end);
}

#[inline(never)]
fn binary(part: &Part, bytes: &[u8], mut out: Vec<u8>) -> Vec<u8> {
    out.push(PRESENT);
    let start = out.len();
    if part.class == Class::FixedBinary {
        out.extend_from_slice(bytes);
    } else {
        for piece in bytes.split(|&byte| byte == 0) {
            out.extend_from_slice(piece);
            out.extend_from_slice(&[0, u8::MAX]);
        }
        *out.last_mut().expect("there is at least one piece") = 0;
    }
    out[start..].iter_mut().for_each(|byte| *byte ^= part.reverse as u8);
    out
}

/// Returns the last `len` bytes, where `len` is less than 8, as a little-endian number.
#[inline(always)]
fn last_bytes(bytes: &[u8], len: usize) -> u64 {
    match (bytes.last_chunk(), bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&word), ..) => u64::from_le_bytes(word) >> 8 >> (56 - 8 * len),
        (None, Some(&low), Some(&high)) => {
            u64::from(u32::from_le_bytes(low))
                | u64::from(u32::from_le_bytes(high)) << (8 * (len - 4))
        }
        _ => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}
