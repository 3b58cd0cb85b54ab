//! The pages of a file on their way to the output.

use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use zerocopy::IntoBytes;

use super::format::Post;
use super::mark::PageKind;
use crate::error::{Error, Result};
use crate::page::{PageBuilder, max_record_len};

/// Output goes in whole multiples of this. Linux then caches it in huge pages, and the first scan of
/// a mapping takes a fraction of the page faults.
const WRITE_BYTES: usize = 4 << 20;

/// A builder of the open page that is not dropped, as that would checksum the page for every row.
pub(super) type OpenPage<'a> = ManuallyDrop<PageBuilder<'a>>;

/// They are built where they are written from.
pub(super) struct Pages<W> {
    out: W,
    pub path: Option<PathBuf>,
    /// While this is set no page is open, so the check is off the path of most rows.
    failure: Option<Error>,
    buffer: Vec<u8>,
    /// Where the unfinished page that ends `buffer` starts.
    open_at: Option<usize>,
    /// The number of the next page to start.
    pub next: u64,
    pub page_size: usize,
    schema_hash: u64,
}

impl<W: Write> Pages<W> {
    pub fn new(out: W, page_size: usize, schema_hash: u64) -> Self {
        Self {
            out,
            path: None,
            failure: None,
            buffer: Vec::new(),
            open_at: None,
            next: 0,
            page_size,
            schema_hash,
        }
    }

    pub fn finish(mut self) -> Result<W> {
        self.write(self.buffer.len()).map(|()| self.out)
    }

    pub fn put_descriptor(&mut self, kind: PageKind, descriptor: &[u8]) -> Result<()> {
        descriptor
            .chunks(max_record_len(self.page_size))
            .try_for_each(|part| self.put(kind, &[part]).map(drop))
    }

    pub fn put_section(&mut self, seal: u64, record: &[u8]) -> Result<()> {
        self.start(PageKind::Section, 1)?
            .set_flags(PageKind::Section.flags(), seal)
            .push(0, 0, record)?;
        self.seal().map(drop)
    }

    pub fn check_alive(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    pub fn start(&mut self, kind: PageKind, positions: usize) -> Result<OpenPage<'_>> {
        let (at, len) = (self.buffer.len(), positions * self.page_size);
        self.buffer.resize(at + len, 0);
        let mut page = PageBuilder::new(&mut self.buffer[at..], self.next)?;
        page.set_flags(kind.flags(), 0).set_lsn(len as u64).set_schema_hash(self.schema_hash);
        self.open_at = Some(at);
        self.next += positions as u64;
        Ok(ManuallyDrop::new(page))
    }

    #[inline]
    pub fn open_page(&mut self) -> Option<OpenPage<'_>> {
        self.open_at.map(|at| ManuallyDrop::new(PageBuilder::of_own(&mut self.buffer[at..])))
    }

    /// Finishes the open page and returns its checksum.
    pub fn seal(&mut self) -> Result<u32> {
        let page = ManuallyDrop::into_inner(self.open_page().expect("a page was started"));
        let checksum = page.finish().stored_checksum();
        self.open_at = None;
        if self.buffer.len() >= WRITE_BYTES {
            self.write(self.buffer.len() / WRITE_BYTES * WRITE_BYTES)?;
        }
        Ok(checksum)
    }

    /// Adds a whole metadata page and returns its checksum.
    pub fn put(&mut self, kind: PageKind, records: &[&[u8]]) -> Result<u32> {
        let mut page = self.start(kind, 1)?;
        for (index, record) in (0..).zip(records) {
            page.push(0, index, record)?;
        }
        self.seal()
    }

    /// Adds the nodes that hold `posts`, and returns the posts of the level above them.
    pub fn put_level(&mut self, posts: &[Post], fanout: usize) -> Result<Vec<Post>> {
        let last = posts.len() - 1;
        let mut above = Vec::new();
        for start in (0..last).step_by(fanout) {
            let checksum = self
                .put(PageKind::Directory, &[posts[start..=last.min(start + fanout)].as_bytes()])?;
            above.push(Post::new(posts[start].row(), posts[start].page(), checksum));
        }
        above.push(posts[last]);
        Ok(above)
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
