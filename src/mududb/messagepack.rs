//! The shapes that MuduDB gives its MessagePack, read one after another through `rmp`.
//!
//! No length is trusted: whatever is read or kept has first been found in the input.

use std::ops::RangeInclusive;

use rmp::{Marker, decode};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::error::{Error, Result};
use crate::limits::MAX_MESSAGEPACK_DEPTH;

/// The bytes that are still to be read.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub &'a [u8]);

#[cold]
fn expected(what: &str) -> Error {
    Error::corrupt(format!("the MessagePack is not as MuduDB writes it: expected {what}"))
}

impl<'a> Reader<'a> {
    /// Starts an array and gives its length.
    pub fn array(&mut self) -> Result<u32> {
        decode::read_array_len(&mut self.0).map_err(|_| expected("an array"))
    }

    /// Starts an array of a fixed length, as a struct is written.
    pub fn record(&mut self, what: &str, len: u32) -> Result<()> {
        match self.array() {
            Ok(found) if found == len => Ok(()),
            _ => Err(expected(&format!("{what}, an array of {len}"))),
        }
    }

    /// Like [`record`](Self::record), for a struct that gained fields in later MuduDB releases.
    /// Returns the number of fields.
    pub fn grown_record(&mut self, what: &str, lens: RangeInclusive<u32>) -> Result<u32> {
        let found = self.array().ok().filter(|found| lens.contains(found));
        found.ok_or_else(|| {
            expected(&format!("{what}, an array of {} to {}", lens.start(), lens.end()))
        })
    }

    pub fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.array()?).map(|_| item(self)).collect()
    }

    pub fn number(&mut self) -> Result<u64> {
        decode::read_int(&mut self.0).map_err(|_| expected("a number"))
    }

    pub fn bool(&mut self) -> Result<bool> {
        decode::read_bool(&mut self.0).map_err(|_| expected("a bool"))
    }

    /// An array of numbers, as a tuple is logged.
    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let len = self.array()? as usize;
        let mut bytes = Vec::with_capacity(len.min(self.0.len()));
        for _ in 0..len {
            bytes.push(decode::read_int(&mut self.0).map_err(|_| expected("a byte"))?);
        }
        Ok(bytes)
    }

    pub fn text(&mut self) -> Result<&'a str> {
        let (text, rest) = decode::read_str_from_slice(self.0).map_err(|_| expected("a string"))?;
        self.0 = rest;
        Ok(text)
    }

    pub fn id(&mut self) -> Result<u128> {
        let len = decode::read_bin_len(&mut self.0).ok();
        let found = self.0.split_first_chunk().filter(|_| len == Some(16));
        let (id, rest) = found.ok_or_else(|| expected("an id of 16 bytes"))?;
        self.0 = rest;
        Ok(u128::from_be_bytes(*id))
    }

    /// The name of an enum's variant, and whether a value follows it.
    pub fn variant(&mut self) -> Result<(&'a str, bool)> {
        let has_value = self.0.first() == Some(&Marker::FixMap(1).to_u8());
        self.0 = &self.0[has_value.into()..];
        Ok((self.text()?, has_value))
    }

    /// Steps over one value of any shape.
    pub fn skip(&mut self) -> Result<()> {
        let mut values = rmp_serde::Deserializer::new(&mut self.0);
        // It counts the levels that are left, and fails on reaching 0.
        values.set_max_depth(MAX_MESSAGEPACK_DEPTH + 1);
        IgnoredAny::deserialize(&mut values).map(drop).map_err(|cause| match cause {
            rmp_serde::decode::Error::DepthLimitExceeded => {
                Error::limit("levels of MessagePack", MAX_MESSAGEPACK_DEPTH)
            }
            _ => expected("a value"),
        })
    }

    pub fn end(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(expected("the end")) }
    }
}
