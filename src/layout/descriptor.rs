//! The encoding of a descriptor as bytes, and its fingerprint, which is the checksum of those
//! bytes. Both are part of the stored formats.
//!
//! ```text
//! | format: u8 | padded: u8 | 0: u16 | count: u32 | that many null bits: u32 | the schema's text |
//! ```

use alloc::string::ToString;
use alloc::vec::Vec;

use zerocopy::little_endian::{U16, U32};

use super::tree::Layout;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{Crc64, Overlay, overlay};
use crate::schema::Schema;

overlay! {
    struct Head {
        format: u8,
        padded: u8,
        reserved: U16,
        bit_count: U32,
    }
}

impl Layout {
    #[inline(always)]
    pub(crate) fn stored_fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// Returns whether a page's schema hash refers to this layout.
    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn is_named_by(&self, hash: u64) -> bool {
        use super::tree::MuduDbHash::{Known, Unknown};

        hash == self.fingerprint || [Known(hash), Unknown].contains(&self.mududb_hash)
    }

    /// Encodes the descriptor of the stored fields. The null bits are listed only if the format
    /// gives a bit to nullable fields alone.
    pub(crate) fn descriptor(&self) -> Vec<u8> {
        let listed = if self.rules.has_bit_per_field() { &[] } else { self.places() };
        let bits: Vec<_> =
            listed.iter().filter_map(|place| place.null_bit()).map(U32::new).collect();
        let head = Head {
            format: self.rules.tag,
            padded: self.padded.into(),
            reserved: U16::ZERO,
            bit_count: U32::new(bits.len() as u32),
        };
        [head.stored_bytes(), U32::bytes_of(&bits), self.stored_schema().to_string().as_bytes()]
            .concat()
    }

    /// Returns the fingerprint followed by the descriptor. Without the fingerprint, a truncated
    /// schema text could pass for a whole one.
    pub(crate) fn stamped_descriptor(&self) -> Vec<u8> {
        [&self.fingerprint.to_le_bytes()[..], &self.descriptor()].concat()
    }
}

/// A decoded descriptor.
pub(crate) struct Descriptor<'a> {
    pub format: u8,
    pub padded: bool,
    pub null_bits: &'a [U32],
    pub schema: Schema,
}

impl<'a> Descriptor<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let (head, rest) = Head::overlay_start(bytes).ok_or_else(malformed)?;
        if head.padded > 1 || head.reserved != U16::ZERO {
            return Err(malformed());
        }
        let count = head.bit_count.get() as usize;
        let (null_bits, text) = count
            .checked_mul(size_of::<U32>())
            .and_then(|len| rest.split_at_checked(len))
            .ok_or_else(malformed)?;
        let null_bits = U32::overlay_all(null_bits).expect("these are whole numbers");
        let schema = str::from_utf8(text).map_err(|_| malformed())?.parse()?;
        Ok(Self { format: head.format, padded: head.padded == 1, null_bits, schema })
    }

    pub fn read_stamped(bytes: &'a [u8]) -> Result<Self> {
        let (stored, bytes) = split_stamp(bytes)?;
        match Crc64::of(bytes) {
            computed if computed == stored => Self::read(bytes),
            computed => {
                Err(ErrorKind::ChecksumMismatch { what: "the descriptor's", stored, computed }
                    .into())
            }
        }
    }
}

pub(crate) fn malformed() -> Error {
    Error::corrupt("the stored descriptor is malformed")
}

/// Splits a stamped tuple into the fingerprint at its start and the bytes of the tuple, which are
/// not validated.
///
/// Use this in a program that keeps many descriptors and looks one up by its fingerprint.
///
/// # Errors
/// Fails if `message` is shorter than the 8 bytes of a fingerprint.
#[inline]
pub fn split_stamp(message: &[u8]) -> Result<(u64, &[u8])> {
    match message.split_first_chunk() {
        Some((&stamp, rest)) => Ok((u64::from_le_bytes(stamp), rest)),
        None => Err(Error::truncated(size_of::<u64>(), message.len())),
    }
}

/// Checks that `message` starts with `fingerprint`, and returns the unvalidated tuple after it.
#[inline(always)]
pub(crate) fn open_stamp(fingerprint: u64, message: &[u8]) -> Result<&[u8]> {
    match split_stamp(message)? {
        (found, tuple) if found == fingerprint => Ok(tuple),
        (found, _) => Err(wrong_stamp(fingerprint, found)),
    }
}

#[cold]
fn wrong_stamp(expected: u64, found: u64) -> Error {
    let why = alloc::format!("expected the fingerprint {expected:#018x}, found {found:#018x}");
    Error::from(ErrorKind::SchemaMismatch(why.into())).at(0)
}
