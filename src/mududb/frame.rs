//! The frames of a log's chunk file.

use std::iter::successors;

use zerocopy::big_endian::{U32, U64};

use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{Crc64, Overlay, overlay};
use crate::page::compare_checksums;

const MAGIC: [u8; 4] = *b"LGFM";
const VERSION: u32 = 1;

overlay! {
    struct Header {
        magic: [u8; 4],
        version: U32,
        lsn: U64,
        payload_len: U32,
        frames_to_come: U32,
    }
}

overlay! {
    struct Tailer {
        frames_to_come: U32,
        checksum: U32,
    }
}

pub(super) const OVERHEAD: usize = size_of::<Header>() + size_of::<Tailer>();

/// One checked frame of a log, as returned by [`log_frames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogFrame<'a> {
    /// The offset at which the frame starts in its chunk file.
    pub offset: usize,
    /// The frame's sequence number in its log, counting from 0.
    pub lsn: u64,
    /// The number of later frames that belong to the same log entry. They may be in later chunks.
    pub frames_to_come: u32,
    /// The part of the log entry that this frame carries.
    pub payload: &'a [u8],
}

/// Returns the frames in `chunk`, which holds the bytes of one `.xl` file of a transaction log or a
/// page log. Iterating takes linear time.
///
/// A bad frame yields an error and ends the iteration. To join frames into entries and decode them,
/// use [`Database::log`](super::Database::log).
///
/// ```
/// # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/mududb/small_log/data");
/// let chunk = std::fs::read(format!("{folder}/dZ5iPyGoUfdfXRnxrHvdpa.1.xl"))?;
/// for frame in tupleview::mududb::log_frames(&chunk) {
///     let frame = frame?;
///     assert_eq!((frame.lsn, frame.frames_to_come, frame.payload.len()), (3, 2, 992));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn log_frames(chunk: &[u8]) -> impl Iterator<Item = Result<LogFrame<'_>>> + Clone {
    let at = move |offset| (offset < chunk.len()).then(|| LogFrame::new(&chunk[offset..], offset));
    successors(at(0), move |frame| at(frame.as_ref().ok()?.end()))
}

impl<'a> LogFrame<'a> {
    /// Checks the frame at the start of `bytes`. `offset` is the position of `bytes` in the chunk.
    pub(super) fn new(bytes: &'a [u8], offset: usize) -> Result<Self> {
        Self::check(bytes, offset).map_err(|error| error.at(offset))
    }

    /// The size of the payload, if `bytes` start with a header.
    pub(super) fn claimed_payload(bytes: &[u8]) -> u32 {
        Header::overlay_start(bytes).map_or(0, |(header, _)| header.payload_len.get())
    }

    fn check(bytes: &'a [u8], offset: usize) -> Result<Self> {
        let cut = |payload_len: u32| {
            let needed = OVERHEAD as u64 + u64::from(payload_len);
            ErrorKind::Truncated { needed, found: bytes.len() as u64 }
        };
        let (header, rest) = Header::overlay_start(bytes).ok_or_else(|| cut(0))?;
        let (found, payload_len) = (header.version.get(), header.payload_len.get());
        // A version of 0 is space that a crash left unwritten.
        if header.magic != MAGIC || found == 0 {
            return Err(Error::corrupt("no log frame starts here"));
        }
        if found != VERSION {
            let (format, supported) = ("log frame", &[VERSION]);
            return Err(ErrorKind::UnsupportedFormatVersion { format, found, supported }.into());
        }
        let (payload, rest) =
            rest.split_at_checked(payload_len as usize).ok_or(cut(payload_len))?;
        let (tailer, _) = Tailer::overlay_start(rest).ok_or_else(|| cut(payload_len))?;
        let computed = Crc64::of(payload) as u32;
        compare_checksums("the log frame's", tailer.checksum.get(), computed)?;
        if header.frames_to_come != tailer.frames_to_come {
            return Err(Error::corrupt("the log frame's two counts of frames to come differ"));
        }
        let (lsn, frames_to_come) = (header.lsn.get(), header.frames_to_come.get());
        Ok(Self { offset, lsn, frames_to_come, payload })
    }

    pub(super) fn end(&self) -> usize {
        self.offset + OVERHEAD + self.payload.len()
    }
}

/// Whether what looks like the start of a frame lies anywhere in `bytes`.
pub(super) fn holds_a_frame(bytes: &[u8]) -> bool {
    let start = [MAGIC, VERSION.to_be_bytes()];
    bytes.windows(size_of_val(&start)).any(|window| window == start.as_flattened())
}
