//! Streams of messages, in which each message is preceded by its length as an `i32`. The byte order
//! of the length depends on the stream.

use alloc::vec::Vec;
use core::fmt;

use super::append::append_whole;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::MAX_ROW_BYTES;

pub(crate) const LENGTH_BYTES: usize = size_of::<i32>();

/// Appends a length, then whatever `write` appends. After an error or a panic, the stream is as it was.
pub(crate) fn append(
    stream: &mut Vec<u8>,
    spell: impl FnOnce(i32) -> [u8; LENGTH_BYTES],
    write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    append_whole(stream, |stream| {
        let (start, message_at) = (stream.len(), stream.len() + LENGTH_BYTES);
        stream.resize(message_at, 0);
        write(stream)?;
        let length = stream.len().checked_sub(message_at);
        let length = length.ok_or_else(|| Error::invalid_input("`write` may only append"))?;
        let length = i32::try_from(length)
            .map_err(|_| Error::limit("bytes in one message", MAX_ROW_BYTES))?;
        stream[start..message_at].copy_from_slice(&spell(length));
        Ok(())
    })
}

#[derive(Clone)]
pub(crate) struct Frames<'a> {
    stream: &'a [u8],
    offset: usize,
    failed: bool,
}

impl<'a> Frames<'a> {
    pub fn new(stream: &'a [u8]) -> Self {
        Self { stream, offset: 0, failed: false }
    }

    pub fn remainder(&self) -> &'a [u8] {
        &self.stream[self.offset..]
    }

    /// Returns the next message. After an error, it returns `None`.
    pub fn next(
        &mut self,
        read: impl FnOnce([u8; LENGTH_BYTES]) -> i32,
    ) -> Option<Result<&'a [u8]>> {
        if self.failed || self.remainder().is_empty() {
            return None;
        }
        let message = self.peek(read).map_err(|error| error.at(self.offset));
        match message {
            Ok(message) => self.offset += LENGTH_BYTES + message.len(),
            Err(_) => self.failed = true,
        }
        Some(message)
    }

    fn peek(&self, read: impl FnOnce([u8; LENGTH_BYTES]) -> i32) -> Result<&'a [u8]> {
        let remainder = self.remainder();
        let Some((&length, rest)) = remainder.split_first_chunk() else {
            return Err(Error::truncated(LENGTH_BYTES, remainder.len()));
        };
        let length = usize::try_from(read(length))
            .map_err(|_| ErrorKind::Corrupt("the length of a message is negative".into()))?;
        rest.get(..length).ok_or_else(|| Error::truncated(LENGTH_BYTES + length, remainder.len()))
    }
}

impl fmt::Debug for Frames<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at {} of {} bytes", self.offset, self.stream.len())
    }
}
