//! Opening a file: the options, the three ways in, and the root of a `.tv` file.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use bytes::Bytes;
use memmap2::Mmap;
use zerocopy::FromBytes;

use super::directory::Directory;
use super::format::{self, FORMAT_VERSION, Post, Root};
use super::mark::{PageKind, is_marked};
use super::reader::{Shared, TupleFile};
use super::store::{Rules, Store};
use crate::TupleDesc;
use crate::error::{Error, ErrorKind, Result};
use crate::layout::descriptor::{Descriptor, checksum};
use crate::limits::MIN_PAGE_BYTES;
use crate::page::{PageView, RawPage, Tailer, compare_checksums};

/// How to open a [`TupleFile`]. By default it is a `.tv` file, read with checksums.
///
/// ```
/// use tupleview::TupleDesc;
/// use tupleview::file::ReadOptions;
/// use tupleview::page::PageBuilder;
///
/// let mut page = vec![0; 4096];
/// let mut builder = PageBuilder::new(&mut page, 0)?;
/// builder.push(1, 1, &7_i32.to_be_bytes())?;
/// builder.finish();
///
/// let desc = TupleDesc::mududb(&"id:i32".parse()?)?;
/// let file = ReadOptions::bare(&desc).open_bytes(page)?;
/// assert_eq!(file.get(0)?.try_get::<i32>("id")?, 7);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReadOptions {
    desc: Option<TupleDesc>,
    bare: bool,
    skip_checksums: bool,
    page_size: Option<usize>,
    schema_hash: Option<u64>,
}

impl ReadOptions {
    /// For a `.tv` file, under the descriptor that it stores.
    pub fn new() -> Self {
        Self::default()
    }

    /// For a bare file of pages whose records `desc` describes. It may be a projection.
    pub fn bare(desc: &TupleDesc) -> Self {
        Self { bare: true, ..Self::new().desc(desc) }
    }

    /// Reads under `desc`, which must equal a `.tv` file's own descriptor or be a projection of it.
    ///
    /// The handles of `desc` then work on every file that is opened so.
    pub fn desc(self, desc: &TupleDesc) -> Self {
        Self { desc: Some(desc.clone()), ..self }
    }

    /// Whether to compare checksums, which is the default. Structure is checked either way.
    ///
    /// Without them a damaged file is still safe to read, but can give wrong values.
    pub fn checksums(self, checksums: bool) -> Self {
        Self { skip_checksums: !checksums, ..self }
    }

    /// The page size of a bare file, 4096 by default. A `.tv` file knows its own.
    pub fn page_size(self, bytes: usize) -> Self {
        Self { page_size: Some(bytes), ..self }
    }

    /// A schema hash that every page of a bare file must have. A `.tv` file knows its own.
    pub fn schema_hash(self, hash: u64) -> Self {
        Self { schema_hash: Some(hash), ..self }
    }

    /// Reads the whole file into memory and opens that. Later changes to the file do no harm.
    ///
    /// # Errors
    /// The file cannot be read, or those of [`open_bytes`](Self::open_bytes).
    pub fn open(&self, path: impl AsRef<Path>) -> Result<TupleFile> {
        self.opened(path.as_ref(), "read the file", fs::read(&path).map(Bytes::from))
    }

    /// Maps the file and opens that, in time and memory that do not depend on its size.
    ///
    /// # Safety
    /// No process may change or truncate the file while the result, a clone of it or any bytes from
    /// it are alive. Renaming another file over it, as [`FileWriter`](super::FileWriter) does, and
    /// removing it are fine. An I/O error under a mapping ends the process with a signal.
    ///
    /// # Errors
    /// The file cannot be mapped, or those of [`open_bytes`](Self::open_bytes).
    #[allow(unsafe_code)]
    pub unsafe fn map(&self, path: impl AsRef<Path>) -> Result<TupleFile> {
        // SAFETY: the caller promises that the file stays as it is, which is all that `Mmap` asks.
        let mapping = fs::File::open(&path).and_then(|file| unsafe { Mmap::map(&file) });
        self.opened(path.as_ref(), "map the file", mapping.map(Bytes::from_owner))
    }

    /// Opens a file's bytes without copying them. It reads only the root and the descriptor of a
    /// `.tv` file, and the first header of a bare one.
    ///
    /// # Errors
    /// The file is of the other kind, of an unknown version or cut short, its root or descriptor is
    /// damaged, its descriptor is not the one given, or the page size given is not valid.
    pub fn open_bytes(&self, bytes: impl Into<Bytes>) -> Result<TupleFile> {
        self.build(bytes.into(), None)
    }

    fn opened(
        &self,
        path: &Path,
        action: &'static str,
        bytes: io::Result<Bytes>,
    ) -> Result<TupleFile> {
        let bytes = bytes.map_err(|cause| Error::io(action, &cause));
        bytes.and_then(|bytes| self.build(bytes, Some(path))).map_err(|error| error.in_file(path))
    }

    fn build(&self, bytes: Bytes, path: Option<&Path>) -> Result<TupleFile> {
        let mut shared = match &self.desc {
            Some(desc) if self.bare => self.open_bare(bytes, desc)?,
            _ => open_described(bytes, !self.skip_checksums)?,
        };
        shared.path = path.map(Path::to_owned);
        let desc = self.desc.as_ref().unwrap_or(&shared.stored).clone();
        check_same_tuples(&shared.stored, &desc)?;
        Ok(TupleFile { shared: Arc::new(shared), desc })
    }

    fn open_bare(&self, bytes: Bytes, desc: &TupleDesc) -> Result<Shared> {
        let page_size = format::check_page_size(self.page_size.unwrap_or(MIN_PAGE_BYTES) as u64)?;
        if first_page(&bytes).is_some_and(is_marked) {
            return Err(Error::invalid_input(
                "this is a .tv file, or part of one, and not a bare page file",
            ));
        }
        let rules = Rules {
            page_size,
            bare: true,
            checksums: !self.skip_checksums,
            schema_hash: self.schema_hash,
        };
        let (store, stored) = (Store::new(bytes, rules), desc.unprojected()?);
        Ok(Shared { store, directory: OnceLock::new(), stored, descriptor_pages: 0..0, path: None })
    }
}

/// Says where the two differ first.
pub(super) fn check_same_tuples(stored: &TupleDesc, given: &crate::Layout) -> Result<()> {
    if stored.stores_like(given) {
        return Ok(());
    }
    let (ours, theirs) = (stored.stored_schema().fields(), given.stored_schema().fields());
    let why = match ours.iter().zip(theirs).find(|(ours, theirs)| ours != theirs) {
        Some((ours, theirs)) => format!(
            "the file has {:?} of {} where the descriptor has {:?} of {}",
            ours.name(),
            ours.field_type(),
            theirs.name(),
            theirs.field_type()
        ),
        None if ours.len() != theirs.len() => {
            format!("the file has {} fields and the descriptor {}", ours.len(), theirs.len())
        }
        None => {
            "the file has the descriptor's fields, but another dialect, padding or null bits".into()
        }
    };
    Err(ErrorKind::SchemaMismatch(why.into()).into())
}

fn first_page(bytes: &[u8]) -> Option<RawPage<'_>> {
    RawPage::new(bytes.get(..MIN_PAGE_BYTES)?).ok()
}

/// The last page, if it says that it is a root. Its tailer gives its size.
fn find_root(bytes: &[u8]) -> Option<RawPage<'_>> {
    let page_size =
        format::check_page_size(Tailer::ref_from_suffix(bytes).ok()?.1.lsn.get()).ok()?;
    let root = RawPage::new(&bytes[bytes.len().checked_sub(page_size)?..]).ok()?;
    (bytes.len().is_multiple_of(page_size) && root.header().page_flags() == PageKind::Root.flags())
        .then_some(root)
}

fn no_root(bytes: &[u8]) -> Error {
    match first_page(bytes) {
        Some(page) if is_marked(page) => {
            Error::corrupt("the .tv file is cut short, or its last page is damaged")
        }
        Some(page) if page.has_magic() => {
            Error::invalid_input("this is a bare page file, which needs a descriptor")
        }
        _ => Error::corrupt("not a .tv file, or one that is cut short"),
    }
}

fn open_described(bytes: Bytes, checksums: bool) -> Result<Shared> {
    let root = find_root(&bytes).ok_or_else(|| no_root(&bytes))?;
    let (page_size, schema_hash) = (root.as_bytes().len(), Some(root.header().schema_hash()));
    let store = Store::new(bytes, Rules { page_size, bare: false, checksums, schema_hash });
    let last = store.page_count() - 1;
    let (directory, descriptor_pages) =
        read_root(&store, last).map_err(|error| error.in_page(last))?;
    let encoded = read_descriptor(&store, descriptor_pages.clone())?;
    let stored = Descriptor::read(&encoded)
        .and_then(TupleDesc::described)
        .map_err(|error| error.in_page(descriptor_pages.start))?;
    Ok(Shared { store, directory: directory.into(), stored, descriptor_pages, path: None })
}

fn read_root(store: &Store, number: u64) -> Result<(Directory, Range<u64>)> {
    let malformed = || Error::corrupt("the root page is malformed");
    let page = PageView::checked(store.slice(number..number + 1)?, store.rules.checksums)?;
    let record = page.record(0).map_err(|_| malformed())?;
    // The version comes before all that another version could change.
    let found = u32::from_le_bytes(*record.first_chunk().ok_or_else(malformed)?);
    if found != FORMAT_VERSION {
        return Err(ErrorKind::UnsupportedFormatVersion {
            format: "file",
            found,
            supported: &[FORMAT_VERSION],
        }
        .into());
    }
    store.check_belongs(*page, number, PageKind::Root)?;

    let page_size = store.rules.page_size;
    let root = Root::ref_from_bytes(record).map_err(|_| malformed())?;
    if page.len() != 2
        || !(2..=format::max_fanout(page_size)).contains(&(root.fanout.get() as usize))
    {
        return Err(malformed());
    }
    let top = <[Post]>::ref_from_bytes(page.record(1)?).map_err(|_| malformed())?;
    let descriptor = format::descriptor_pages(
        top.last().ok_or_else(malformed)?.page(),
        root.descriptor_len.get(),
        page_size,
    );
    let directory = Directory::stored(
        top,
        root.data_pages.get(),
        root.fanout.get().into(),
        descriptor.end..number,
        page_size,
    )?;
    Ok((directory, descriptor))
}

pub(super) fn read_descriptor(store: &Store, pages: Range<u64>) -> Result<Vec<u8>> {
    let mut encoded = Vec::new();
    for number in pages.clone() {
        let page = store.page(number..number + 1, PageKind::Descriptor, |_| Ok(()))?;
        page.records().for_each(|(_, part)| encoded.extend_from_slice(part));
    }
    if let Some(hash) = store.rules.schema_hash.filter(|_| store.rules.checksums) {
        compare_checksums("the descriptor's", hash, checksum(&encoded))
            .map_err(|error| error.in_page(pages.start))?;
    }
    Ok(encoded)
}
