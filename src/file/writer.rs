//! Writing a `.tv` file from front to back.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

use zerocopy::IntoBytes;

use super::AtomicFile;
use super::format::{self, FORMAT_VERSION, Post, Root};
use super::mark::PageKind;
use super::open::check_same_tuples;
use crate::error::{Error, Result};
use crate::limits::MIN_PAGE_BYTES;
use crate::page::{HEADER_BYTES, PageBuilder, SLOT_BYTES, TAILER_BYTES, max_record_len};
use crate::{TupleDesc, TupleView};

/// Output goes in whole multiples of this. Linux then caches it in huge pages, and the first scan of
/// a mapping takes a fraction of the page faults.
const WRITE_BYTES: usize = 4 << 20;

/// How to write a `.tv` file, and where to.
///
/// ```
/// use tupleview::TupleDesc;
/// use tupleview::file::{TupleFile, WriteOptions};
///
/// let desc = TupleDesc::new(&"n:i32".parse()?)?;
/// let mut writer = WriteOptions::new().page_size(16384).stream(Vec::new(), &desc)?;
/// writer.push_bytes(&7_i32.to_le_bytes())?;
/// let file = TupleFile::from_bytes(writer.into_inner()?)?;
/// assert_eq!((file.row_count()?, file.page_size()), (1, 16384));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct WriteOptions {
    page_size: usize,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self { page_size: MIN_PAGE_BYTES }
    }
}

impl WriteOptions {
    /// Pages of 4096 bytes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the page size: a multiple of 4096, up to [the limit](crate::limits::MAX_PAGE_BYTES).
    ///
    /// Larger pages waste less space on large rows, but make the first read of each page dearer.
    pub fn page_size(self, bytes: usize) -> Self {
        Self { page_size: bytes }
    }

    /// Starts an [`AtomicFile`] at `path` for all the stored fields of `desc`.
    ///
    /// # Errors
    /// The page size is not valid, or those of [`AtomicFile::create`].
    pub fn create(&self, path: impl AsRef<Path>, desc: &TupleDesc) -> Result<FileWriter> {
        let mut writer = self.stream(AtomicFile::create(&path)?, desc)?;
        writer.pages.path = Some(path.as_ref().into());
        Ok(writer)
    }

    /// Starts a file that goes to `out`, to be ended by [`FileWriter::into_inner`]. It never seeks.
    ///
    /// # Errors
    /// The page size is not valid.
    pub fn stream<W: Write>(&self, out: W, desc: &TupleDesc) -> Result<FileWriter<W>> {
        let page_size = format::check_page_size(self.page_size as u64)?;
        let desc = desc.unprojected()?;
        let descriptor = desc.descriptor();
        let schema_hash = desc.fingerprint();
        let pages = Pages {
            out,
            path: None,
            failure: None,
            buffer: Vec::new(),
            open_at: None,
            next: 0,
            page_size,
            schema_hash,
        };
        let has_nested = desc.fields().any(|field| field.data_type().is_nested());
        let (fanout, posts) = (format::max_fanout(page_size), vec![Post::new(0, 0, 0)]);
        Ok(FileWriter { pages, desc, descriptor, has_nested, fanout, posts, rows: 0 })
    }
}

/// Writes a `.tv` file a row at a time. The [module's page](super) has an example.
///
/// It holds 4 MiB, one page, and 20 bytes for each page so far. Equal input gives equal bytes. A row
/// that is refused leaves the writer usable; after an I/O error every call gives that error.
#[must_use = "the file is discarded unless it is finished"]
pub struct FileWriter<W = AtomicFile> {
    pages: Pages<W>,
    desc: TupleDesc,
    descriptor: Vec<u8>,
    has_nested: bool,
    pub(super) fanout: usize,
    /// Those of the finished data pages, and that of the next one.
    posts: Vec<Post>,
    rows: u64,
}

impl FileWriter {
    /// Starts a file with the default [`WriteOptions`]. Nothing is at `path` before [`finish`](Self::finish).
    ///
    /// # Errors
    /// Those of [`AtomicFile::create`].
    pub fn create(path: impl AsRef<Path>, desc: &TupleDesc) -> Result<Self> {
        WriteOptions::new().create(path, desc)
    }

    /// Ends the file, [commits](AtomicFile::commit) it and returns the number of rows.
    ///
    /// # Errors
    /// The operating system refuses, as [`AtomicFile::commit`] describes.
    pub fn finish(self) -> Result<u64> {
        let rows = self.rows;
        self.into_inner()?.commit().map(|()| rows)
    }
}

impl<W: Write> FileWriter<W> {
    /// The descriptor of the rows.
    pub fn desc(&self) -> &TupleDesc {
        &self.desc
    }

    /// The rows so far.
    pub fn row_count(&self) -> u64 {
        self.rows
    }

    /// Adds a row and returns its number. Nested values, and fields that a projection hides, are
    /// checked first, so no invalid tuple is ever stored.
    ///
    /// # Errors
    /// The row is of another descriptor, is not valid or comes within a page of 4 GiB, or a write fails.
    #[inline]
    pub fn push(&mut self, row: TupleView<'_>) -> Result<u64> {
        let checked = if *row.layout() == *self.desc {
            self.check_nested(row)
        } else {
            check_same_tuples(&self.desc, row.layout()).and_then(|()| self.check(row.as_bytes()))
        };
        checked.map_err(|error| error.in_row(self.rows))?;
        self.append(row.as_bytes())
    }

    /// Validates a tuple at all levels, adds it and returns its number.
    ///
    /// # Errors
    /// The tuple is not valid or comes within a page of 4 GiB, or a write fails.
    #[inline]
    pub fn push_bytes(&mut self, tuple: &[u8]) -> Result<u64> {
        self.check(tuple).map_err(|error| error.in_row(self.rows))?;
        self.append(tuple)
    }

    /// Ends the file and returns the flushed output. An [`AtomicFile`] is then still to be committed.
    ///
    /// # Errors
    /// A write fails.
    pub fn into_inner(mut self) -> Result<W> {
        self.pages.check_alive()?;
        self.end_data_page()?;
        let root = Root {
            version: FORMAT_VERSION.into(),
            fanout: (self.fanout as u32).into(),
            data_pages: (self.posts.len() as u64 - 1).into(),
            descriptor_len: (self.descriptor.len() as u64).into(),
        };
        for part in self.descriptor.chunks(max_record_len(self.pages.page_size)) {
            self.pages.put(PageKind::Descriptor, &[part])?;
        }
        let mut posts = self.posts;
        while posts.len() - 1 > self.fanout {
            posts = self.pages.put_level(&posts, self.fanout)?;
        }
        self.pages.put(PageKind::Root, &[root.as_bytes(), posts.as_bytes()])?;
        self.pages.write(self.pages.buffer.len())?;
        Ok(self.pages.out)
    }

    #[inline]
    fn check(&self, tuple: &[u8]) -> Result<()> {
        self.check_nested(TupleView::new(&self.desc, tuple)?)
    }

    #[inline]
    fn check_nested(&self, row: TupleView<'_>) -> Result<()> {
        if self.has_nested { row.verify() } else { Ok(()) }
    }

    fn append(&mut self, tuple: &[u8]) -> Result<u64> {
        let row = self.rows;
        let mut page = match self.pages.open_page() {
            Some(page) if page.fits(tuple.len()) => page,
            _ => self.start_data_page(tuple.len())?,
        };
        page.push(0, row, tuple)?;
        self.rows += 1;
        if tuple.len() > max_record_len(self.pages.page_size) {
            self.end_data_page()?;
        }
        Ok(row)
    }

    fn start_data_page(&mut self, tuple_len: usize) -> Result<PageBuilder<'_>> {
        self.pages.check_alive()?;
        let page_size = self.pages.page_size;
        let largest = max_record_len(u32::MAX as usize / page_size * page_size);
        if tuple_len > largest {
            return Err(Error::limit("bytes in a row of a file", largest).in_row(self.rows));
        }
        self.end_data_page()?;
        self.pages.start(
            PageKind::Data,
            (HEADER_BYTES + tuple_len + SLOT_BYTES + TAILER_BYTES).div_ceil(page_size),
        )
    }

    fn end_data_page(&mut self) -> Result<()> {
        if self.pages.open_at.is_some() {
            let last = self.posts.len() - 1;
            self.posts[last].checksum = self.pages.seal()?.into();
            self.posts.push(Post::new(self.rows, self.pages.next, 0));
        }
        Ok(())
    }
}

impl<W> fmt::Debug for FileWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileWriter")
            .field("desc", &self.desc)
            .field("rows", &self.rows)
            .finish_non_exhaustive()
    }
}

/// Pages on their way to the output. They are built where they are written from.
struct Pages<W> {
    out: W,
    path: Option<PathBuf>,
    /// While this is set no page is open, so the check is off the path of most rows.
    failure: Option<Error>,
    buffer: Vec<u8>,
    /// Where the unfinished page that ends `buffer` starts.
    open_at: Option<usize>,
    /// The number of the next page to start.
    next: u64,
    page_size: usize,
    schema_hash: u64,
}

impl<W: Write> Pages<W> {
    fn check_alive(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn start(&mut self, kind: PageKind, positions: usize) -> Result<PageBuilder<'_>> {
        let (at, len) = (self.buffer.len(), positions * self.page_size);
        self.buffer.resize(at + len, 0);
        let mut page = PageBuilder::new(&mut self.buffer[at..], self.next)?;
        page.set_flags(kind.flags(), 0).set_lsn(len as u64).set_schema_hash(self.schema_hash);
        self.open_at = Some(at);
        self.next += positions as u64;
        Ok(page)
    }

    #[inline]
    fn open_page(&mut self) -> Option<PageBuilder<'_>> {
        self.open_at.map(|at| PageBuilder::already_started(&mut self.buffer[at..]))
    }

    /// Finishes the open page and returns its checksum.
    fn seal(&mut self) -> Result<u32> {
        let checksum = self.open_page().expect("a page was started").finish().stored_checksum();
        self.open_at = None;
        if self.buffer.len() >= WRITE_BYTES {
            self.write(self.buffer.len() / WRITE_BYTES * WRITE_BYTES)?;
        }
        Ok(checksum)
    }

    /// Adds a whole metadata page and returns its checksum.
    fn put(&mut self, kind: PageKind, records: &[&[u8]]) -> Result<u32> {
        let mut page = self.start(kind, 1)?;
        for (index, record) in (0..).zip(records) {
            page.push(0, index, record)?;
        }
        self.seal()
    }

    /// Adds the nodes that hold `posts`, and returns the posts of the level above them.
    fn put_level(&mut self, posts: &[Post], fanout: usize) -> Result<Vec<Post>> {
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
