//! Joining frames into entries, across the chunk files of every log in a folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::vec;

use super::frame::{LogFrame, OVERHEAD, holds_a_frame};
use super::paths::list;
use crate::error::mududb::Problem;
use crate::error::{Error, ErrorKind, Result};

const BUFFER_BYTES: usize = 64 << 10;

/// A log entry: the joined payloads of its frames.
pub(super) struct Entry {
    pub payload: Vec<u8>,
    /// The number of its log in the folder.
    pub log: usize,
    /// The chunk file in which the entry's first frame starts, at `offset`.
    pub path: Arc<Path>,
    offset: usize,
}

impl Entry {
    pub fn none() -> Self {
        Self { payload: Vec::new(), log: 0, path: Path::new("").into(), offset: 0 }
    }

    pub fn blame(&self, error: Error) -> Error {
        error.at(self.offset).in_file(&self.path)
    }
}

/// Every log in `folder` that is not empty.
pub(super) fn logs_in(folder: &Path) -> Result<Vec<Entries>> {
    let mut chunks = list(folder, |name| match *name {
        [log, sequence, "xl"] => Some((log.to_owned(), sequence.parse::<u64>().ok()?)),
        _ => None,
    })?;
    chunks.sort();
    let mut logs = BTreeMap::<_, Vec<_>>::new();
    for ((log, _), path) in chunks {
        // Skip empty chunks, so that a torn frame before one still counts as the log's tail.
        if !fs::metadata(&path).is_ok_and(|metadata| metadata.len() == 0) {
            logs.entry(log).or_default().push(path);
        }
    }
    Ok(logs.into_values().enumerate().map(Entries::new).collect())
}

/// An entry of which more frames are to come.
struct Unfinished {
    entry: Entry,
    frames_to_come: u32,
    /// The bytes read so far, including the frames' headers and tailers.
    stored_bytes: u64,
}

/// The entries of one log. After a bad frame the rest of its chunk is skipped, as it is when MuduDB
/// recovers.
pub(super) struct Entries {
    log: usize,
    later_chunks: vec::IntoIter<PathBuf>,
    path: Arc<Path>,
    chunk: Option<BufReader<File>>,
    /// What has been read of the chunk from `offset` on, which is one frame unless that is bad.
    bytes: Vec<u8>,
    offset: usize,
    /// The LSN that the next frame must have, or `None` after a fault.
    next_lsn: Option<u64>,
    unfinished: Option<Unfinished>,
}

impl Entries {
    fn new((log, chunks): (usize, Vec<PathBuf>)) -> Self {
        Self {
            log,
            later_chunks: chunks.into_iter(),
            path: Path::new("").into(),
            chunk: None,
            bytes: Vec::new(),
            offset: 0,
            next_lsn: Some(0),
            unfinished: None,
        }
    }

    fn next_entry(&mut self) -> Result<Option<Entry>> {
        loop {
            if self.bytes.is_empty() {
                self.read(OVERHEAD as u64)?;
                self.read(LogFrame::claimed_payload(&self.bytes).into())?;
            }
            if !self.bytes.is_empty() {
                match self.take_frame()? {
                    Some(entry) => return Ok(Some(entry)),
                    None => continue,
                }
            }
            (self.chunk, self.offset) = (None, 0);
            let Some(path) = self.later_chunks.next() else {
                return self.unfinished.as_ref().map_or(Ok(None), |_| Err(self.torn_tail()));
            };
            self.path = path.into();
            let file = File::open(&self.path).map_err(|cause| self.give_up_chunk(&cause))?;
            self.chunk = Some(BufReader::with_capacity(BUFFER_BYTES, file));
        }
    }

    /// Reads `len` more bytes, or all that the chunk has left.
    fn read(&mut self, len: u64) -> Result<()> {
        let Some(chunk) = &mut self.chunk else { return Ok(()) };
        let read = chunk.take(len).read_to_end(&mut self.bytes);
        read.map(drop).map_err(|cause| self.give_up_chunk(&cause))
    }

    fn give_up_chunk(&mut self, cause: &io::Error) -> Error {
        (self.chunk, self.bytes) = (None, Vec::new());
        Error::io("read the file", cause).in_file(&self.path)
    }

    fn take_frame(&mut self) -> Result<Option<Entry>> {
        let frame = match LogFrame::new(&self.bytes, self.offset) {
            Ok(frame) => frame,
            Err(fault) => {
                self.read(u64::MAX)?;
                let is_torn = self.later_chunks.len() == 0
                    && !matches!(fault.kind(), ErrorKind::UnsupportedFormatVersion { .. })
                    && !holds_a_frame(&self.bytes[1..]);
                let fault = if is_torn { self.torn_tail() } else { fault.in_file(&self.path) };
                self.bytes = Vec::new();
                return Err(fault);
            }
        };
        // An error resets the expected LSN and entry, so the next call accepts a refused frame.
        let refuse = |why: String| Err(Error::corrupt(why).at(frame.offset).in_file(&self.path));
        if let Some(lsn) = self.next_lsn.filter(|&lsn| lsn != frame.lsn) {
            return refuse(format!("the log has frame {} where frame {lsn} belongs", frame.lsn));
        }
        let so_far = self.unfinished.take();
        if so_far.as_ref().is_some_and(|so_far| so_far.frames_to_come - 1 != frame.frames_to_come) {
            return refuse("the entry before this frame is not finished".into());
        }
        let (mut entry, stored_before) = match so_far {
            Some(so_far) => (so_far.entry, so_far.stored_bytes),
            None => {
                let (path, offset) = (Arc::clone(&self.path), frame.offset);
                (Entry { payload: Vec::new(), log: self.log, path, offset }, 0)
            }
        };
        entry.payload.extend_from_slice(frame.payload);
        (self.offset, self.next_lsn) = (frame.end(), frame.lsn.checked_add(1));
        let (frames_to_come, stored_bytes) =
            (frame.frames_to_come, stored_before + self.bytes.len() as u64);
        self.bytes.clear();
        if frames_to_come == 0 {
            return Ok(Some(entry));
        }
        self.unfinished = Some(Unfinished { entry, frames_to_come, stored_bytes });
        Ok(None)
    }

    /// Returns a `TornLog` error that covers everything after the last complete entry.
    fn torn_tail(&self) -> Error {
        let bytes = self.bytes.len() as u64;
        match &self.unfinished {
            Some(Unfinished { entry, stored_bytes, .. }) => {
                entry.blame(Problem::TornLog { bytes: bytes + stored_bytes }.into())
            }
            None => Error::from(Problem::TornLog { bytes }).at(self.offset).in_file(&self.path),
        }
    }
}

impl Iterator for Entries {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_entry()
            .inspect_err(|_| (self.next_lsn, self.unfinished) = (None, None))
            .transpose()
    }
}
