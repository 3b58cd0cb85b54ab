//! Streams of messages, in which each message is preceded by its length as an `i32`.

use alloc::vec::Vec;
use core::iter::FusedIterator;

use crate::error::Result;
use crate::format::frames::{self, Frames};

/// Appends one message to a stream, as Java's `encode(buffer, value)` does: its length, then
/// whatever `write` appends.
///
/// The message is a [framed row](super::Framer), or a [list or map](crate::CollectionDesc).
/// [`Messages`] has an example.
///
/// # Errors
/// Fails if `write` returns an error, if `write` shortens the stream, or if the message is longer
/// than [`MAX_ROW_BYTES`](crate::limits::MAX_ROW_BYTES). Nothing is appended after an error.
pub fn append_message(
    stream: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    frames::append(stream, i32::to_le_bytes, write)
}

/// An iterator over the messages of a stream that Java's `encode(buffer, value)` or
/// [`append_message`] wrote.
///
/// Each step is O(1) and does not look inside the message, so an invalid row does not keep you from
/// reading the next one.
///
/// If a length is negative or runs past the end of the stream, the iterator yields one error, with
/// its offset in the stream, and then ends. A length that runs past the end gives
/// [`Truncated`](crate::ErrorKind::Truncated). If more bytes are still to arrive, append them to
/// the [`remainder`](Self::remainder) and start a new iterator on the result.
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
#[derive(Clone, Debug)]
pub struct Messages<'a>(Frames<'a>);

impl<'a> Messages<'a> {
    /// Creates an iterator that starts at the first message of `stream`.
    pub fn new(stream: &'a [u8]) -> Self {
        Self(Frames::new(stream))
    }

    /// Returns the bytes after the last whole message that the iterator has yielded.
    pub fn remainder(&self) -> &'a [u8] {
        self.0.remainder()
    }
}

impl<'a> Iterator for Messages<'a> {
    type Item = Result<&'a [u8]>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next(i32::from_le_bytes)
    }
}

impl FusedIterator for Messages<'_> {}
