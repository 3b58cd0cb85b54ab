//! Decodes encoded keys back to their values.

use alloc::vec;
use alloc::vec::Vec;

use super::desc::KeyDesc;
use super::part::{Class, PRESENT, Part};
use crate::build::Sink;
use crate::error::{Error, Result};
use crate::format::{Format, contract};
use crate::tuple::OwnedTuple;

impl<F: Format> KeyDesc<F> {
    /// Decodes an encoded key, in linear time, and returns its values as a tuple whose descriptor
    /// is [`decoded_desc`](Self::decoded_desc).
    ///
    /// # Errors
    /// Fails if `bytes` is not exactly one valid encoding of this key. The error gives the field
    /// and the byte offset.
    pub fn decode(&self, bytes: &[u8]) -> Result<OwnedTuple> {
        match self.decode_start(bytes)? {
            (key, []) => Ok(key),
            (_, rest) => Err(Error::corrupt("bytes follow the key").at(bytes.len() - rest.len())),
        }
    }

    /// Decodes the key at the start of `bytes`, as [`decode`](Self::decode) does, and also returns
    /// the bytes that follow the key.
    ///
    /// # Errors
    /// Fails if `bytes` does not start with a valid encoding of this key.
    pub fn decode_start<'a>(&self, bytes: &'a [u8]) -> Result<(OwnedTuple, &'a [u8])> {
        let (desc, mut rest) = (&self.alone, bytes);
        let (mut tuple, mut starts) = (vec![0; desc.min_size()], Vec::new());
        for (part, &place) in self.alone_parts.iter().zip(desc.places()) {
            let (start, sink) = (
                bytes.len() - rest.len(),
                Sink::of_field(desc, contract::RULES, &mut tuple, 0, place),
            );
            starts.push(start);
            let written = match take(&mut rest, 1) {
                Ok([PRESENT]) => value(part, &mut rest).and_then(|value| sink.encoded(&value)),
                Ok(&[marker]) if marker == part.null_marker() => sink.null(),
                Ok(_) => Err(Error::corrupt(
                    "the field starts with neither a value's byte nor its NULL's",
                )),
                Err(error) => Err(error),
            };
            written.map_err(|error| desc.blame(place, error.at(start)))?;
        }
        // Validation finds a bad text, bool, time or decimal, but reports its offset in the tuple.
        // Replace that with the offset of the field in the encoded key.
        let key = OwnedTuple::new(desc, tuple).map_err(|error| {
            let index = error.field().and_then(|name| desc.schema().index_of(name));
            error.at(index.map_or(0, |index| starts[index]))
        })?;
        Ok((key, rest))
    }
}

fn take<'a>(rest: &mut &'a [u8], len: usize) -> Result<&'a [u8]> {
    let found = rest.len();
    rest.split_off(..len).ok_or_else(|| Error::truncated(len, found))
}

/// Takes one encoded value from `rest`, and returns it as a tuple of the contract dialect stores
/// it.
fn value(part: &Part, rest: &mut &[u8]) -> Result<Vec<u8>> {
    let (reverse, size) = (part.reverse as u8, part.size as usize);
    let until_zero = |rest: &mut &[u8]| -> Result<Vec<u8>> {
        let len = rest.iter().position(|&byte| byte == reverse).unwrap_or(rest.len());
        Ok(take(rest, len + 1)?[..len].iter().map(|byte| byte ^ reverse).collect())
    };
    let number =
        |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u128::from(byte));
    Ok(match part.class {
        Class::Word => {
            let word = (number(take(rest, size)?) as u64) << (64 - 8 * size) ^ part.flip;
            let word = word ^ ((word as i64 >> 63) as u64 & part.flip_if_negative);
            word.to_le_bytes()[8 - size..].into()
        }
        Class::Wide => (number(take(rest, size)?) ^ part.wide_flip()).to_le_bytes().into(),
        Class::FixedBinary => take(rest, size)?.iter().map(|byte| byte ^ reverse).collect(),
        Class::Text => until_zero(rest)?.into_iter().map(|byte| byte - 1).collect(),
        Class::Binary => {
            let mut bytes = until_zero(rest)?;
            loop {
                match take(rest, 1)?[0] ^ reverse {
                    0 => break bytes,
                    u8::MAX => bytes.extend([0].into_iter().chain(until_zero(rest)?)),
                    _ => return Err(Error::corrupt("a zero byte is neither escaped nor the end")),
                }
            }
        }
    })
}
