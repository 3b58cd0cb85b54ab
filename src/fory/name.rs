//! The three encodings of a field name in schema bytes.
//!
//! A packed name fills each byte from its top bit: one flag bit, the character codes, then zeros.
//! The flag is set when those zeros are long enough to be taken for one more code.

use alloc::string::String;
use alloc::vec::Vec;

use crate::error::{Error, ErrorKind, Result};

const UTF8: u8 = 0;
const FIVE_BIT: u8 = 1;
const SIX_BIT: u8 = 2;

/// A character's code is its position in the alphabet.
const FIVE_BIT_ALPHABET: &[u8] = b"abcdefghijklmnopqrstuvwxyz._$|";
const SIX_BIT_ALPHABET: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789$_";
/// In the 5-bit alphabet, makes the next letter upper case.
const SHIFT: u8 = b'|';
const FLAG: u8 = 0x80;

/// Returns the number of the encoding that Fory picks for `name`, and the name in that encoding.
pub(super) fn encode(name: &str) -> (u8, Vec<u8>) {
    let Some(six_bit) = pack(name.bytes(), SIX_BIT_ALPHABET, 6) else {
        return (UTF8, name.into());
    };
    let capitals = name.bytes().filter(u8::is_ascii_uppercase).count();
    let lowered = name.bytes().flat_map(|c| {
        c.is_ascii_uppercase().then_some(SHIFT).into_iter().chain([c.to_ascii_lowercase()])
    });
    match pack(lowered, FIVE_BIT_ALPHABET, 5) {
        Some(five_bit) if 5 * capitals < name.len() => (FIVE_BIT, five_bit),
        _ => (SIX_BIT, six_bit),
    }
}

/// Decodes the name that `bytes` hold in the given encoding.
pub(super) fn decode(encoding: u8, bytes: &[u8]) -> Result<String> {
    match encoding {
        UTF8 => Ok(str::from_utf8(bytes).map_err(|_| ErrorKind::InvalidUtf8)?.into()),
        FIVE_BIT => unpack(bytes, FIVE_BIT_ALPHABET, 5),
        SIX_BIT => unpack(bytes, SIX_BIT_ALPHABET, 6),
        _ => Err(Error::invalid_schema("a name has an unknown encoding")),
    }
}

/// Packs each character into `width` bits. Returns `None` if the alphabet lacks one of the
/// characters.
fn pack(chars: impl Iterator<Item = u8>, alphabet: &[u8], width: usize) -> Option<Vec<u8>> {
    let mut packed = alloc::vec![0];
    let mut used_bits = 1;
    for c in chars {
        let code = alphabet.iter().position(|&known| known == c)?;
        packed.resize((used_bits + width).div_ceil(8), 0);
        for place in (0..width).rev() {
            packed[used_bits / 8] |= u8::from(code >> place & 1 == 1) << (7 - used_bits % 8);
            used_bits += 1;
        }
    }
    if 8 * packed.len() - used_bits >= width {
        packed[0] |= FLAG;
    }
    Some(packed)
}

fn unpack(packed: &[u8], alphabet: &[u8], width: usize) -> Result<String> {
    let bit = |index: usize| usize::from(packed[index / 8] >> (7 - index % 8) & 1);
    let count = if packed.is_empty() { 0 } else { (8 * packed.len() - 1) / width - bit(0) };
    let mut chars = (0..count).map(|index| {
        let first = 1 + index * width;
        alphabet.get((first..first + width).fold(0, |code, at| code << 1 | bit(at))).copied()
    });
    let mut name = String::with_capacity(count);
    while let Some(c) = chars.next() {
        let c = match c {
            Some(SHIFT) => chars
                .next()
                .flatten()
                .filter(u8::is_ascii_lowercase)
                .map(|c| c.to_ascii_uppercase()),
            plain => plain,
        };
        name.push(c.ok_or_else(|| Error::invalid_schema("a name holds an illegal code"))?.into());
    }
    Ok(name)
}
