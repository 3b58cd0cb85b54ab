//! Streams of rows, in which each row is preceded by its length as a big-endian `i32`.

use alloc::vec::Vec;
use core::iter::FusedIterator;

use crate::error::Result;
use crate::format::frames::{self, Frames};

/// The four bytes that end the stream in which Spark sends the result of `collect`. A shuffle file
/// has no end mark.
pub const END_MARK: [u8; 4] = (-1_i32).to_be_bytes();

/// Appends one row to a stream: its length, then whatever `write` appends. [`Messages`] has an example.
///
/// # Errors
/// Fails if `write` returns an error, if `write` shortens the stream, or if the row is longer than
/// [`MAX_ROW_BYTES`](crate::limits::MAX_ROW_BYTES). Nothing is appended after an error.
pub fn append_message(
    stream: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    frames::append(stream, i32::to_be_bytes, write)
}

/// An iterator over the rows of a shuffle file, or of the stream in which Spark sends the result of
/// `collect`. The stream must already be decompressed, and the rows are not validated.
///
/// It handles a bad length as [`fory::Messages`](crate::fory::Messages) does: it yields one error
/// and then ends. It also ends at an [`END_MARK`] that is the last thing in the stream. The mark
/// stays in the [`remainder`](Self::remainder), so that you can tell a complete stream from one
/// that was cut off between two rows.
///
/// ```
/// use tupleview::spark::{Messages, append_message};
/// use tupleview::{SparkDesc, SparkView};
///
/// let (desc, mut stream) = (SparkDesc::new(&"id:i64".parse()?)?, Vec::new());
/// append_message(&mut stream, |out| {
///     let mut row = desc.append_to(out);
///     row.set("id", 7)?;
///     row.finish()
/// })?;
/// for row in Messages::new(&stream) {
///     assert_eq!(SparkView::new(&desc, row?)?.try_get::<i64>("id")?, 7);
/// }
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Messages<'a>(Frames<'a>);

impl<'a> Messages<'a> {
    /// Creates an iterator that starts at the first row of `stream`.
    pub fn new(stream: &'a [u8]) -> Self {
        Self(Frames::new(stream))
    }

    /// Returns the bytes after the last whole row that the iterator has yielded.
    pub fn remainder(&self) -> &'a [u8] {
        self.0.remainder()
    }
}

impl<'a> Iterator for Messages<'a> {
    type Item = Result<&'a [u8]>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.remainder() == END_MARK { None } else { self.0.next(i32::from_be_bytes) }
    }
}

impl FusedIterator for Messages<'_> {}
