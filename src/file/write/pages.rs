//! Buffers the pages of a file and writes them to the output.

use std::io::Write;
use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::file::format::Array;
use crate::file::format::Item;
use crate::file::format::dense_page::{self, Identity};

/// Output is written in multiples of this size. Linux then caches it in huge pages, so the first
/// scan of a mapping causes far fewer page faults.
const WRITE_BYTES: usize = 4 << 20;

pub(super) struct Pages<W> {
    out: W,
    pub path: Option<PathBuf>,
    failure: Option<Error>,
    buffer: Vec<u8>,
    /// The total size of the pages so far, including those that are still in the buffer.
    pub size: u64,
}

impl<W: Write> Pages<W> {
    pub fn new(out: W) -> Self {
        Self { out, path: None, failure: None, buffer: Vec::new(), size: 0 }
    }

    pub fn finish(mut self) -> Result<W> {
        self.write(self.buffer.len()).map(|()| self.out)
    }

    #[inline]
    pub fn check_alive(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Adds a page and returns its checksum. The concatenation of `parts` holds the records, and
    /// `ends` has the offset at which each record ends.
    pub fn put(&mut self, identity: Identity, ends: &[u32], parts: &[&[u8]]) -> Result<u32> {
        let start = self.buffer.len();
        let checksum = dense_page::write(&mut self.buffer, identity, ends, parts);
        self.size += (self.buffer.len() - start) as u64;
        if self.buffer.len() >= WRITE_BYTES {
            self.write(self.buffer.len() / WRITE_BYTES * WRITE_BYTES)?;
        }
        Ok(checksum)
    }

    pub fn put_records(&mut self, identity: Identity, records: &[&[u8]]) -> Result<()> {
        let ends = records.iter().scan(0, |end, record| {
            *end += record.len() as u32;
            Some(*end)
        });
        self.put(identity, &Vec::from_iter(ends), records).map(drop)
    }

    /// Adds all the pages of an array.
    pub fn put_array<T: Item>(
        &mut self,
        array: &Array<T>,
        mut items: impl Iterator<Item = T>,
    ) -> Result<()> {
        let mut held = Vec::new();
        for number in array.pages() {
            let own = array.items_in(number).count();
            held.extend(items.by_ref().take(own + T::OVERLAP as usize - held.len()));
            self.put_records(array.identity(number), &[T::bytes_of(&held)])?;
            held.drain(..own);
        }
        Ok(())
    }

    fn write(&mut self, len: usize) -> Result<()> {
        if let Err(cause) = self.out.write_all(&self.buffer[..len]).and_then(|()| self.out.flush())
        {
            let error = Error::io("write the file", &cause);
            self.failure = Some(match &self.path {
                Some(path) => error.in_file(path),
                None => error,
            });
        }
        self.buffer.drain(..len);
        self.check_alive()
    }
}
