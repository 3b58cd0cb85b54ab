//! Joining frames into entries, across the chunk files of every log in a folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, vec};

use super::database::list;
use super::frame::{LogFrame, holds_a_frame};
use crate::error::{Error, ErrorKind, Result};

/// The joined payloads of some frames.
#[derive(Default)]
pub(super) struct Entry {
    pub payload: Vec<u8>,
    /// Where its first frame starts.
    pub path: PathBuf,
    pub offset: usize,
}

impl Entry {
    pub fn blame(&self, error: Error) -> Error {
        error.at(self.offset).in_file(&self.path)
    }
}

/// The entries of every log in `folder`, one log after another.
pub(super) fn entries_in(folder: &Path) -> Result<impl Iterator<Item = Result<Entry>> + use<>> {
    let mut chunks = list(folder, |name| match *name {
        [log, sequence, "xl"] => Some((log.to_owned(), sequence.parse::<u64>().ok()?)),
        _ => None,
    })?;
    chunks.sort();
    let mut logs = BTreeMap::<_, Vec<_>>::new();
    for ((log, _), path) in chunks {
        // An empty chunk after a torn frame does not make it any less the log's tail.
        if !fs::metadata(&path).is_ok_and(|metadata| metadata.len() == 0) {
            logs.entry(log).or_default().push(path);
        }
    }
    Ok(logs.into_values().flat_map(Entries::new))
}

/// An entry of which more frames are to come.
struct Unfinished {
    entry: Entry,
    frames_to_come: u32,
    /// With the frames' headers and tailers.
    stored_bytes: u64,
}

/// One log. A bad frame costs the rest of its chunk, as it does when MuduDB recovers.
struct Entries {
    later_chunks: vec::IntoIter<PathBuf>,
    path: PathBuf,
    chunk: Vec<u8>,
    offset: usize,
    /// Not known after a fault.
    next_lsn: Option<u64>,
    unfinished: Option<Unfinished>,
}

impl Entries {
    fn new(chunks: Vec<PathBuf>) -> Self {
        Self {
            later_chunks: chunks.into_iter(),
            path: PathBuf::new(),
            chunk: Vec::new(),
            offset: 0,
            next_lsn: Some(0),
            unfinished: None,
        }
    }

    fn next_entry(&mut self) -> Result<Option<Entry>> {
        loop {
            while self.offset == self.chunk.len() {
                (self.chunk, self.offset) = (Vec::new(), 0);
                let Some(path) = self.later_chunks.next() else {
                    return self.unfinished.as_ref().map_or(Ok(None), |_| Err(self.torn_tail()));
                };
                self.path = path;
                let unreadable = |cause| Error::io("read the file", &cause).in_file(&self.path);
                self.chunk = fs::read(&self.path).map_err(unreadable)?;
            }
            if let Some(entry) = self.take_frame()? {
                return Ok(Some(entry));
            }
        }
    }

    fn take_frame(&mut self) -> Result<Option<Entry>> {
        let frame = match LogFrame::at(&self.chunk, self.offset) {
            Ok(frame) => frame,
            Err(fault) => {
                let is_torn = self.later_chunks.len() == 0
                    && !matches!(fault.kind(), ErrorKind::UnsupportedFormatVersion { .. })
                    && !holds_a_frame(&self.chunk[self.offset + 1..]);
                let fault = if is_torn { self.torn_tail() } else { fault.in_file(&self.path) };
                self.offset = self.chunk.len();
                return Err(fault);
            }
        };
        // A frame that is refused here is taken on the next call, when nothing is expected of it.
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
                (Entry { payload: Vec::new(), path: self.path.clone(), offset: frame.offset }, 0)
            }
        };
        entry.payload.extend_from_slice(frame.payload);
        (self.offset, self.next_lsn) = (frame.end(), frame.lsn.checked_add(1));
        if frame.frames_to_come == 0 {
            return Ok(Some(entry));
        }
        let stored_bytes = stored_before + (frame.end() - frame.offset) as u64;
        self.unfinished =
            Some(Unfinished { entry, frames_to_come: frame.frames_to_come, stored_bytes });
        Ok(None)
    }

    /// For all that follows the last whole entry.
    fn torn_tail(&self) -> Error {
        let bytes = (self.chunk.len() - self.offset) as u64;
        match &self.unfinished {
            Some(Unfinished { entry, stored_bytes, .. }) => {
                entry.blame(ErrorKind::TornLog { bytes: bytes + stored_bytes }.into())
            }
            None => Error::from(ErrorKind::TornLog { bytes }).at(self.offset).in_file(&self.path),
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
