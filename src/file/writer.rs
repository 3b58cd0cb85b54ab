//! Writing a `.tv` file from front to back.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;
use std::path::Path;

use zerocopy::IntoBytes;

use super::atomic::AtomicFile;
use super::dataset::Dataset;
use super::format::{self, FORMAT_VERSION, Post, Root};
use super::indexer::Indexer;
use super::mark::PageKind;
use super::pages::{OpenPage, Pages};
use crate::error::{Error, Result};
use crate::limits::MIN_PAGE_BYTES;
use crate::page::{HEADER_BYTES, SLOT_BYTES, TAILER_BYTES, max_record_len};
use crate::tuple::Gate;
use crate::{Rows, TupleDesc, TupleView};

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
    key: Vec<String>,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self { page_size: MIN_PAGE_BYTES, key: Vec::new() }
    }
}

impl WriteOptions {
    /// Pages of 4096 bytes, and no key.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the page size: a multiple of 4096, up to [the limit](crate::limits::MAX_PAGE_BYTES).
    ///
    /// Larger pages waste less space on large rows, but make the first read of each page dearer.
    pub fn page_size(self, bytes: usize) -> Self {
        Self { page_size: bytes, ..self }
    }

    /// Indexes the rows by these fields, for [`find`](super::TupleFile::find). They may be of any
    /// type that is not nested. Keys need not be unique, nor rows sorted; if they are sorted,
    /// [`key_range`](super::TupleFile::key_range) works too.
    ///
    /// The index takes about 10.5 bytes a row in the file, and up to 24 in memory while it is
    /// written. The file is of version 2.
    pub fn key(self, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { key: fields.into_iter().map(|name| name.as_ref().into()).collect(), ..self }
    }

    /// Starts a file that [`finish`](FileWriter::finish) adds to the [`Dataset`](super::Dataset) in
    /// `folder`, as [`AtomicFile::append`] does. Without a [key](Self::key), it takes the folder's.
    ///
    /// # Errors
    /// Those of [`stream`](Self::stream) and [`AtomicFile::append`], or the folder's newest file does
    /// not open. It is `finish` that holds the schema and the key to those of the older files.
    pub fn append(&self, folder: impl AsRef<Path>, desc: &TupleDesc) -> Result<FileWriter> {
        let (folder, mut options) = (folder.as_ref(), self.clone());
        if let Some(key) = Dataset::newest_in(folder)?.as_ref().and_then(|file| file.key())
            && self.key.is_empty()
        {
            options = options.key(key.fields().iter().map(|field| field.name()));
        }
        let mut writer = options.stream(AtomicFile::append(folder)?, desc)?;
        writer.pages.path = Some(folder.into());
        Ok(writer)
    }

    /// Starts an [`AtomicFile`] at `path` for all the stored fields of `desc`.
    ///
    /// # Errors
    /// Those of [`stream`](Self::stream) and [`AtomicFile::create`].
    pub fn create(&self, path: impl AsRef<Path>, desc: &TupleDesc) -> Result<FileWriter> {
        let mut writer = self.stream(AtomicFile::create(&path)?, desc)?;
        writer.pages.path = Some(path.as_ref().into());
        Ok(writer)
    }

    /// Starts a file that goes to `out`, to be ended by [`FileWriter::into_inner`]. It never seeks.
    ///
    /// # Errors
    /// The page size is not valid, or a field of the key is unknown, repeated or nested.
    pub fn stream<W: Write>(&self, out: W, desc: &TupleDesc) -> Result<FileWriter<W>> {
        let page_size = format::check_page_size(self.page_size as u64)?;
        let desc = desc.unprojected()?;
        let indexer = (!self.key.is_empty()).then(|| Indexer::new(&desc, &self.key)).transpose()?;
        let is_plain = indexer.is_none()
            && desc.fields().all(|field| format::is_in_version_1(field.data_type()));
        let (version, descriptor) = (if is_plain { 1 } else { FORMAT_VERSION }, desc.descriptor());
        let mut pages = Pages::new(out, page_size, desc.fingerprint());
        if !is_plain {
            pages.put_descriptor(PageKind::Head, &descriptor)?;
        }
        let (fanout, posts) = (format::max_fanout(page_size), vec![Post::new(0, pages.next, 0)]);
        Ok(FileWriter {
            pages,
            gate: Gate::new(&desc),
            version,
            descriptor,
            indexer,
            fanout,
            posts,
            rows: 0,
        })
    }
}

/// Writes a `.tv` file a row at a time. The [module's page](super) has an example.
///
/// It holds 4 MiB, one page, 20 bytes for each page so far, and any [index](WriteOptions::key).
/// Equal input gives equal bytes. A row
/// that is refused leaves the writer usable; after an I/O error every call gives that error.
#[must_use = "the file is discarded unless it is finished"]
pub struct FileWriter<W = AtomicFile> {
    pages: Pages<W>,
    gate: Gate,
    version: u32,
    descriptor: Vec<u8>,
    indexer: Option<Indexer>,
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
        self.gate.desc()
    }

    /// The rows so far.
    pub fn row_count(&self) -> u64 {
        self.rows
    }

    /// Adds a row and returns its number. Nested values, and fields that a projection hides, are
    /// checked first, so no invalid tuple is ever stored. Bytes that trail the tuple are left out.
    /// A row of the same schema in other bytes, as from an [`Evolution`](crate::Evolution), is converted.
    ///
    /// # Errors
    /// The row has another schema, is stamped, is not valid or comes within a page of 4 GiB,
    /// or a write fails.
    #[inline]
    pub fn push(&mut self, row: TupleView<'_>) -> Result<u64> {
        let tuple = self.gate.admit(row).map_err(|error| error.in_row(self.rows))?;
        self.append(&tuple)
    }

    /// Validates a tuple at all levels, adds it and returns its number.
    ///
    /// # Errors
    /// The bytes are a stamped tuple, or go on after the tuple's end; the tuple is not valid or
    /// comes within a page of 4 GiB; or a write fails.
    #[inline]
    pub fn push_bytes(&mut self, tuple: &[u8]) -> Result<u64> {
        self.gate.admit_bytes(tuple).map_err(|error| error.in_row(self.rows))?;
        self.append(tuple)
    }

    /// Adds rows from memory, which need no second validation.
    ///
    /// # Errors
    /// Those of [`push`](Self::push). The rows before the one that failed have been added.
    pub fn push_rows(&mut self, rows: &Rows) -> Result<()> {
        let are_checked = rows.desc() == self.desc();
        rows.iter().try_for_each(|row| {
            if are_checked { self.append(row.as_bytes()) } else { self.push(row) }.map(drop)
        })
    }

    /// Ends the file and returns the flushed output. An [`AtomicFile`] is then still to be committed.
    ///
    /// # Errors
    /// A write fails.
    pub fn into_inner(mut self) -> Result<W> {
        self.pages.check_alive()?;
        self.end_data_page()?;
        let root = Root {
            version: self.version.into(),
            fanout: (self.fanout as u32).into(),
            data_pages: (self.posts.len() as u64 - 1).into(),
            descriptor_len: (self.descriptor.len() as u64).into(),
        };
        let Self { mut pages, posts, fanout, .. } = self;
        pages.put_descriptor(PageKind::Descriptor, &self.descriptor)?;
        let mut top = Cow::Borrowed(&posts[..]);
        while top.len() - 1 > fanout {
            top = pages.put_level(&top, fanout)?.into();
        }
        let index = self.indexer.map(|indexer| {
            indexer.finish(&posts, pages.page_size, |seal, record| pages.put_section(seal, record))
        });
        let index = index.transpose()?;
        let records = [root.as_bytes(), top.as_bytes()].into_iter().chain(index.as_deref());
        pages.put(PageKind::Root, &records.collect::<Vec<_>>())?;
        pages.finish()
    }

    fn append(&mut self, tuple: &[u8]) -> Result<u64> {
        let row = self.rows;
        let mut page = match self.pages.open_page() {
            Some(page) if page.fits(tuple.len()) => page,
            _ => self.start_data_page(tuple.len())?,
        };
        page.push(0, row, tuple)?;
        self.rows += 1;
        if let Some(indexer) = &mut self.indexer {
            indexer.add(tuple)?;
        }
        if tuple.len() > max_record_len(self.pages.page_size) {
            self.end_data_page()?;
        }
        Ok(row)
    }

    fn start_data_page(&mut self, tuple_len: usize) -> Result<OpenPage<'_>> {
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
        if self.pages.open_page().is_some() {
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
            .field("desc", self.gate.desc())
            .field("rows", &self.rows)
            .finish_non_exhaustive()
    }
}
