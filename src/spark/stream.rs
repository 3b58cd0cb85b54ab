//! Streams: rows end to end, each behind its length as a big-endian `i32`.

use alloc::vec::Vec;
use core::iter::FusedIterator;

use crate::error::Result;
use crate::format::frames::{self, Frames};

/// What ends the stream behind `collect`. A shuffle file has none.
pub const END_MARK: [u8; 4] = (-1_i32).to_be_bytes();

/// Appends one row to a stream: its length, then whatever `write` appends. [`Messages`] has an example.
///
/// # Errors
/// As for [`fory::append_message`](crate::fory::append_message). Nothing is appended then.
pub fn append_message(
    stream: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    frames::append(stream, i32::to_be_bytes, write)
}

/// The unchecked rows of a shuffle file, or of the stream behind `collect`, once it is decompressed.
///
/// It keeps to the rules of [`fory::Messages`](crate::fory::Messages), and also ends at an
/// [`END_MARK`] that nothing follows. That stays as the [`remainder`](Self::remainder), so that you
/// can tell a stream that was cut between two rows.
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
    /// Starts at the first row of `stream`.
    pub fn new(stream: &'a [u8]) -> Self {
        Self(Frames::new(stream))
    }

    /// The bytes after the last whole row that was yielded.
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
