//! Streams: messages end to end, each behind its length as an `i32`.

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
/// That of `write`, a `write` that shortens the stream, or a message longer than
/// [`MAX_ROW_BYTES`](crate::limits::MAX_ROW_BYTES). Nothing is appended then.
pub fn append_message(
    stream: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    frames::append(stream, i32::to_le_bytes, write)
}

/// The messages of a stream that Java's `encode(buffer, value)` or [`append_message`] wrote.
///
/// Each step is O(1) and does not look inside the message, so a bad row does not hide the next.
/// A length that is negative or runs past the end is one error, with its offset in the stream, and
/// ends the iteration. The second is [`Truncated`](crate::ErrorKind::Truncated): if more bytes are on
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
#[derive(Clone, Debug)]
pub struct Messages<'a>(Frames<'a>);

impl<'a> Messages<'a> {
    /// Starts at the first message of `stream`.
    pub fn new(stream: &'a [u8]) -> Self {
        Self(Frames::new(stream))
    }

    /// The bytes after the last whole message that was yielded.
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
