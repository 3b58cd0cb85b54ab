//! Streams: messages end to end, each behind its length as an `i32`.

use alloc::vec::Vec;
use core::fmt;
use core::iter::FusedIterator;

use crate::error::{Error, ErrorKind, Result};
use crate::limits::MAX_ROW_BYTES;

const LENGTH_BYTES: usize = size_of::<i32>();

/// Appends one message to a stream, as Java's `encode(buffer, value)` does: its length, then
/// whatever `write` appends.
///
/// The message is a [framed row](super::Framer), or a [list or map](crate::CollectionDesc).
/// [`Messages`] has an example.
///
/// # Errors
/// That of `write`, a `write` that shortens the stream, or a message longer than
/// [`MAX_ROW_BYTES`]. Nothing is appended then.
pub fn append_message(
    stream: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let start = stream.len();
    let message_at = start + LENGTH_BYTES;
    stream.resize(message_at, 0);
    let length = write(stream).and_then(|()| {
        let length = stream.len().checked_sub(message_at);
        let length = length.ok_or_else(|| Error::invalid_input("`write` may only append"))?;
        i32::try_from(length).map_err(|_| Error::limit("bytes in one message", MAX_ROW_BYTES))
    });
    let length = length.inspect_err(|_| stream.truncate(start))?;
    stream[start..message_at].copy_from_slice(&length.to_le_bytes());
    Ok(())
}

/// The messages of a stream that Java's `encode(buffer, value)` or [`append_message`] wrote.
///
/// Each step is O(1) and does not look inside the message, so a bad row does not hide the next.
/// A length that is negative or runs past the end is one error, with its offset in the stream, and
/// ends the iteration. The second is [`Truncated`](ErrorKind::Truncated): if more bytes are on
/// their way, put them behind the [`remainder`](Self::remainder) and start again from there.
///
/// ```
/// use tupleview::RowDesc;
/// use tupleview::fory::{Framer, Messages, append_message};
///
/// let framer = Framer::new(&RowDesc::new(&"id:i64".parse()?)?);
/// let mut stream = Vec::new();
/// for id in [3, 4] {
///     append_message(&mut stream, |out| framer.encode_with(out, |row| row.set("id", id).map(drop)))?;
/// }
///
/// let mut sum = 0;
/// for message in Messages::new(&stream) {
///     sum += framer.view(message?)?.try_get::<i64>("id")?;
/// }
/// assert_eq!(sum, 7);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct Messages<'a> {
    stream: &'a [u8],
    offset: usize,
    failed: bool,
}

impl<'a> Messages<'a> {
    /// Starts at the first message of `stream`.
    pub fn new(stream: &'a [u8]) -> Self {
        Self { stream, offset: 0, failed: false }
    }

    /// The bytes after the last whole message that was yielded.
    pub fn remainder(&self) -> &'a [u8] {
        &self.stream[self.offset..]
    }

    fn peek(&self) -> Result<&'a [u8]> {
        let remainder = self.remainder();
        let Some((&length, rest)) = remainder.split_first_chunk::<LENGTH_BYTES>() else {
            return Err(Error::truncated(LENGTH_BYTES, remainder.len()));
        };
        let length = usize::try_from(i32::from_le_bytes(length))
            .map_err(|_| ErrorKind::Corrupt("the length of a message is negative".into()))?;
        rest.get(..length).ok_or_else(|| Error::truncated(LENGTH_BYTES + length, remainder.len()))
    }
}

impl<'a> Iterator for Messages<'a> {
    type Item = Result<&'a [u8]>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed || self.remainder().is_empty() {
            return None;
        }
        let message = self.peek().map_err(|error| error.at(self.offset));
        match message {
            Ok(message) => self.offset += LENGTH_BYTES + message.len(),
            Err(_) => self.failed = true,
        }
        Some(message)
    }
}

impl FusedIterator for Messages<'_> {}

impl fmt::Debug for Messages<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Messages")
            .field("offset", &self.offset)
            .field("len", &self.stream.len())
            .finish_non_exhaustive()
    }
}
