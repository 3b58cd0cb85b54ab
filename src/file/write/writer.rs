//! Writing a `.tv` file from front to back.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::indexer::Indexer;
use super::pages::Pages;
use crate::error::{Error, Result};
use crate::file::format::dense::{Dense, FORMAT_VERSION, MAX_DATA_PAGES, Root, Trailer, row_map};
use crate::file::format::dense_page::{Identity, MAX_RECORD_BYTES, page_len};
use crate::file::format::{PageKind, Post, check_page_size};
use crate::file::storage::AtomicFile;
use crate::kernel::{Crc64, Overlay};
use crate::limits::MIN_PAGE_BYTES;
use crate::tuple::Gate;
use crate::{Rows, TupleDesc, TupleView};

/// Caps the rows in a page. With more, a page of small rows would be large enough to need wider
/// offsets, which would cost too much relative to the rows.
const MOST_ROWS_IN_PAGE: usize = 4096;

/// Options for writing a `.tv` file, with methods that start a writer on a path, a stream or a
/// folder.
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
    pub(super) key: Vec<String>,
    /// The files that the rows come from. Only those who can read them may read the new file.
    pub(in crate::file) sources: Vec<PathBuf>,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self { page_size: MIN_PAGE_BYTES, key: Vec::new(), sources: Vec::new() }
    }
}

impl WriteOptions {
    /// Returns the default options: pages of 4096 bytes, and no key.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the target size of a page. It must be a multiple of 4096, and at most
    /// [`MAX_PAGE_BYTES`](crate::limits::MAX_PAGE_BYTES).
    ///
    /// Pages are not padded. A page ends after the row that takes the file to or past the next
    /// multiple of this size, or after 4,096 rows. Larger pages make the page directory smaller,
    /// but more bytes must then be read and checked to get one row.
    pub fn page_size(self, bytes: usize) -> Self {
        Self { page_size: bytes, ..self }
    }

    /// Makes these fields the key, and indexes the rows by it for
    /// [`find`](crate::file::Table::find). The fields may have any type that is not nested. Keys
    /// need not be unique, and rows need not be sorted. If the rows are written in key order,
    /// [`key_range`](crate::file::Table::key_range) works too.
    ///
    /// The index takes less than 10 bytes per row in the file, and up to 24 bytes per row in memory
    /// while the file is being written.
    pub fn key(self, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { key: fields.into_iter().map(|name| name.as_ref().into()).collect(), ..self }
    }

    /// Returns a writer for a new [`AtomicFile`] at `path`. If `desc` is a projection, the file
    /// also stores the fields that it hides.
    ///
    /// # Errors
    /// Fails if the page size is not valid, or if a field of the key is unknown, repeated or
    /// nested. Also fails if [`AtomicFile::create`] cannot create the file: its folder is not
    /// writable, `path` names something other than a regular file, or `path` is a `.tv` file in a
    /// folder that has commits.
    pub fn create(&self, path: impl AsRef<Path>, desc: &TupleDesc) -> Result<FileWriter> {
        self.stream_to(AtomicFile::create_from(&path, &self.sources)?, path.as_ref(), desc)
    }

    /// Like [`Self::stream`], but write errors name `path`.
    pub(super) fn stream_to(
        &self,
        file: AtomicFile,
        path: &Path,
        desc: &TupleDesc,
    ) -> Result<FileWriter> {
        let mut writer = self.stream(file, desc)?;
        writer.pages.path = Some(path.into());
        Ok(writer)
    }

    /// Returns a writer that sends a `.tv` file to `out`, and never seeks. Call
    /// [`FileWriter::into_inner`] to complete the file.
    ///
    /// # Errors
    /// Fails if the page size is not valid, or if a field of the key is unknown, repeated or
    /// nested.
    pub fn stream<W: Write>(&self, out: W, desc: &TupleDesc) -> Result<FileWriter<W>> {
        let page_size = check_page_size(self.page_size as u64)?;
        let desc = desc.unprojected()?;
        let indexer = (!self.key.is_empty()).then(|| Indexer::new(&desc, &self.key)).transpose()?;
        let (mut pages, descriptor, fingerprint) =
            (Pages::new(out), desc.descriptor(), desc.fingerprint());
        let head = Identity { kind: PageKind::Head, label: page_size as u64, owner: fingerprint };
        pages.put_records(head, &[&descriptor])?;
        Ok(FileWriter {
            posts: vec![Post::new(0, pages.size, 0)],
            next_mark: (pages.size + 1).next_multiple_of(page_size as u64),
            pages,
            gate: Gate::new(&desc),
            descriptor,
            fingerprint,
            page_size,
            indexer,
            tuples: Vec::new(),
            ends: Vec::new(),
            rows: 0,
        })
    }
}

/// Writes a `.tv` file one row at a time. The [module documentation](crate::file) has an example.
///
/// The writer keeps in memory a 4 MiB output buffer, the current page, 20 bytes for each page
/// written so far, and the [index](WriteOptions::key) if there is a key. The same input always
/// produces the same bytes.
///
/// If a row is refused, the writer stays usable. After an I/O error, every later attempt to write
/// returns that error.
#[must_use = "the file is discarded unless it is finished"]
pub struct FileWriter<W = AtomicFile> {
    pages: Pages<W>,
    gate: Gate,
    descriptor: Vec<u8>,
    fingerprint: u64,
    page_size: usize,
    /// The file offset, a multiple of the page size, at which the current page is due to end.
    /// Ending pages near these marks keeps them from drifting, so a reader can guess where a row is
    /// before it has read the directory.
    next_mark: u64,
    indexer: Option<Indexer>,
    /// The rows of the page that is being filled, and where each of them ends.
    tuples: Vec<u8>,
    ends: Vec<u32>,
    /// The directory entries of the finished data pages, followed by the entry of the current page.
    posts: Vec<Post>,
    rows: u64,
}

impl FileWriter {
    /// Returns a writer for a new file, with the default [`WriteOptions`]. The file does not appear
    /// at `path` until [`finish`](Self::finish) is called.
    ///
    /// # Errors
    /// Fails if [`AtomicFile::create`] cannot create the file: its folder is not writable, `path`
    /// names something other than a regular file, or `path` is a `.tv` file in a folder that has
    /// commits.
    pub fn create(path: impl AsRef<Path>, desc: &TupleDesc) -> Result<Self> {
        WriteOptions::new().create(path, desc)
    }

    /// Completes the file, [commits](AtomicFile::commit) it, and returns the number of rows
    /// written.
    ///
    /// # Errors
    /// Fails if the file cannot be written, synced or renamed. [`AtomicFile::commit`] describes
    /// what is on the disk in each case. A writer that adds rows to a folder also fails if the
    /// table refuses the rows, or if they conflict with another writer's change.
    pub fn finish(self) -> Result<u64> {
        let rows = self.rows;
        self.into_inner()?.commit().map(|()| rows)
    }
}

impl<W: Write> FileWriter<W> {
    /// Returns the descriptor of the rows that this writer stores.
    pub fn desc(&self) -> &TupleDesc {
        self.gate.desc()
    }

    /// Returns the number of rows added so far.
    pub fn row_count(&self) -> u64 {
        self.rows
    }

    /// Adds a row and returns its row number.
    ///
    /// Nested values, and fields that a projection hides, are validated first, so an invalid tuple
    /// is never stored. Any bytes after the end of the tuple are left out. A row that has the same
    /// schema but a different byte layout, such as one read through an
    /// [`Evolution`](crate::Evolution), is converted.
    ///
    /// # Errors
    /// Fails if the row has a different schema, is a stamped tuple (one prefixed with its
    /// descriptor's fingerprint), is not valid, or is too large: the limit is 40 bytes short of 4
    /// GiB. Also fails on an I/O error.
    #[inline]
    pub fn push(&mut self, row: TupleView<'_>) -> Result<u64> {
        let tuple = self.gate.admit(row).map_err(|error| error.in_row(self.rows))?;
        self.append(&tuple)
    }

    /// Validates a tuple, including its nested values, adds it, and returns its row number.
    ///
    /// # Errors
    /// Fails if the bytes are a stamped tuple (one prefixed with its descriptor's fingerprint), are
    /// not a valid tuple, continue past the end of the tuple, or are too many: the limit is 40
    /// bytes short of 4 GiB. Also fails on an I/O error.
    #[inline]
    pub fn push_bytes(&mut self, tuple: &[u8]) -> Result<u64> {
        self.gate.admit_bytes(tuple).map_err(|error| error.in_row(self.rows))?;
        self.append(tuple)
    }

    /// Adds all of `rows`. If they have the writer's descriptor, they are not validated again.
    ///
    /// # Errors
    /// Fails if a write fails, or at the first row that [`push`](Self::push) would refuse, such as
    /// one with a different schema. The rows before that row have then been added.
    pub fn push_rows(&mut self, rows: &Rows) -> Result<()> {
        let are_checked = rows.desc() == self.desc();
        rows.iter().try_for_each(|row| {
            if are_checked { self.append(row.as_bytes()) } else { self.push(row) }.map(drop)
        })
    }

    /// Completes the file, flushes the output and returns it. If the output is an [`AtomicFile`],
    /// you must still commit it.
    ///
    /// # Errors
    /// Fails if a write fails now, or if an earlier write failed.
    pub fn into_inner(mut self) -> Result<W> {
        self.pages.check_alive()?;
        self.end_page(&[])?;
        let Self { mut pages, posts, indexer, descriptor, .. } = self;
        let mut seal = Crc64::new();
        seal.update(Overlay::bytes_of(&posts));
        indexer.iter().for_each(|indexer| seal.update(Overlay::bytes_of(&indexer.fields)));
        let root = Root {
            version: FORMAT_VERSION.into(),
            page_size: (self.page_size as u32).into(),
            rows: self.rows.into(),
            data_pages: (posts.len() as u64 - 1).into(),
            data_end: pages.size.into(),
            descriptor_len: (descriptor.len() as u64).into(),
            seal: seal.finalize().into(),
        };
        let places = indexer.as_ref().map(Indexer::places);
        let file =
            Dense::new(&root, self.fingerprint, places.as_slice()).expect("it has been written");
        pages.put_records(file.identity(PageKind::Descriptor), &[&descriptor])?;
        pages.put_array(&file.row_map, row_map(&posts))?;
        pages.put_array(&file.directory, posts.iter().copied())?;
        let index = indexer.map(|indexer| {
            let (record, entries) = indexer.finish(&posts);
            pages.put_array(&file.sections[0], entries).map(|()| record)
        });
        let index = index.transpose()?;
        let mut records = Vec::from_iter([root.stored_bytes()].into_iter().chain(index.as_deref()));
        let trailer = Trailer::after(&records);
        records.push(trailer.stored_bytes());
        pages.put_records(file.identity(PageKind::Root), &records)?;
        pages.finish()
    }

    #[inline]
    fn append(&mut self, tuple: &[u8]) -> Result<u64> {
        self.pages.check_alive()?;
        if tuple.len() > 2 * self.page_size || self.posts.len() > MAX_DATA_PAGES {
            self.start_large_page(tuple.len())?;
        }
        if let Some(indexer) = &mut self.indexer {
            indexer.add(tuple)?;
        }
        let end = self.tuples.len() + tuple.len();
        self.ends.push(end as u32);
        self.rows += 1;
        let reach = self.pages.size + page_len(self.ends.len() as u64, end as u64);
        if reach >= self.next_mark || self.ends.len() == MOST_ROWS_IN_PAGE {
            self.end_page(tuple)?;
        } else {
            self.tuples.extend_from_slice(tuple);
        }
        Ok(self.rows - 1)
    }

    /// A large row gets a page to itself, so that its neighbours can be read without it.
    #[cold]
    fn start_large_page(&mut self, tuple_len: usize) -> Result<()> {
        if tuple_len > MAX_RECORD_BYTES {
            return Err(
                Error::limit("bytes in a row of a file", MAX_RECORD_BYTES).in_row(self.rows)
            );
        }
        self.end_page(&[])?;
        if self.posts.len() > MAX_DATA_PAGES {
            return Err(Error::limit("pages of rows in a file", MAX_DATA_PAGES).in_row(self.rows));
        }
        Ok(())
    }

    /// Writes the current page, if it has rows. `last` is the page's last tuple, or is empty if
    /// that tuple is already in `tuples`.
    fn end_page(&mut self, last: &[u8]) -> Result<()> {
        if self.ends.is_empty() {
            return Ok(());
        }
        let post = self.posts.last_mut().expect("the next page always has a post");
        let identity =
            Identity { kind: PageKind::Data, label: post.row(), owner: self.fingerprint };
        post.checksum = self.pages.put(identity, &self.ends, &[&self.tuples, last])?.into();
        self.posts.push(Post::new(self.rows, self.pages.size, 0));
        self.next_mark = (self.pages.size + 1).next_multiple_of(self.page_size as u64);
        self.tuples.clear();
        self.ends.clear();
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
