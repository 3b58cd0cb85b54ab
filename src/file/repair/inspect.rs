//! Reading a single page exactly as its file stores it, whether or not it is damaged.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::verify::faults_of;
use crate::error::{Error, Result};
use crate::file::format::{Frame, Outline, PageKind, Span, Sweep};
use crate::file::storage::{Cache, Fetch, Positioned, open_regular};
use crate::file::table::{Storage, Table};
use crate::page::{RawPage, Region};

/// One page exactly as its file stores it, for investigating damage. If the page has
/// [`faults`](Self::faults), nothing read from it can be trusted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PageReport {
    /// The byte offset of the page in its file.
    pub offset: u64,
    /// All the bytes of the page.
    pub bytes: Bytes,
    /// What the page holds. In a report from [`LoosePages`], this is only what the page itself
    /// claims.
    pub kind: PageKind,
    /// The number of the page's first row, if the page states one.
    pub first_row: Option<u64>,
    /// The faults of the page itself. The rows in it are not validated.
    pub faults: Vec<Error>,
    frame: Frame,
}

impl PageReport {
    fn new(
        frame: Frame,
        offset: u64,
        bytes: Bytes,
        kind: Option<PageKind>,
        faults: Vec<Error>,
    ) -> Self {
        let claim = frame.claimed_role(&bytes);
        let kind = kind.or(claim.map(|(kind, _)| kind)).unwrap_or(PageKind::Data);
        let first_row = claim.filter(|&(kind, _)| kind == PageKind::Data).map(|(_, row)| row);
        Self { offset, bytes, kind, first_row, faults, frame }
    }

    /// Returns, for each slot, the range of [`bytes`](Self::bytes) in which the slot says that its
    /// record lies. In a damaged page, a range may be out of bounds.
    pub fn records(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        let outside = usize::MAX..usize::MAX;
        (0..self.frame.count(&self.bytes))
            .map(move |slot| self.frame.record(&self.bytes, slot).unwrap_or(outside.clone()))
    }

    /// Returns the regions of the page, each with its byte range. Anything that would lie outside
    /// the page is left out.
    pub fn regions(&self) -> Vec<(Region, Range<usize>)> {
        self.frame.regions(&self.bytes)
    }

    /// Returns a view of the page's header and slots, or `None` if the page does not have MuduDB's
    /// layout. Bare files and `.tv` files of format versions 1 and 2 have that layout.
    pub fn slotted(&self) -> Option<RawPage<'_>> {
        RawPage::new(&self.bytes).ok().filter(|_| self.frame == Frame::Slotted)
    }
}

impl<S: Storage> Table<S> {
    /// Reads a page of any kind, damaged or not, and returns it with its faults. The table must
    /// consist of one file.
    ///
    /// # Errors
    /// Fails if the table has several files, if there is no page with this number, or if the page
    /// cannot be located or read.
    pub fn inspect_page(&self, number: u64) -> Result<PageReport> {
        let file = self.only_file()?;
        let report = || {
            if number >= file.page_count {
                return Err(Error::out_of_range("page", number, file.page_count));
            }
            let span =
                file.data_pages.contains(&number).then(|| find_rows(file, number)).transpose()?;
            let (kind, bytes) = (span.as_ref()).map_or_else(
                || file.locate_page(number),
                |span| (PageKind::Data, span.bytes.clone()),
            );
            let page = file.storage.read(bytes.clone()).map_err(|error| error.in_page(number))?;
            let belongs = match span {
                Some(span) => file.check_rows(&page, span, true),
                None => file.check_other(&file.storage, number, &page),
            };
            let faults = faults_of(file, &page, belongs);
            Ok(PageReport::new(
                file.frame,
                bytes.start,
                file.storage.share_whole(page),
                Some(kind),
                faults,
            ))
        };
        report().map_err(|error| self.blame(error))
    }
}

/// Locates the data page with this number, even if a damaged directory page prevents a direct
/// lookup.
fn find_rows<S: Fetch>(file: &Outline<S>, number: u64) -> Result<Span> {
    file.data_span(number).or_else(|error| {
        let mut sweep = Sweep::new(file);
        let mut spans = std::iter::from_fn(|| sweep.next(file, &file.storage)).flatten();
        spans.find(|span| span.next > number).filter(|span| span.number == number).ok_or(error)
    })
}

/// Reads single pages of a file that cannot be opened as a table, such as a bare file whose schema
/// is unknown, or a `.tv` file that has lost its root page.
#[derive(Debug)]
pub struct LoosePages {
    path: PathBuf,
    file: Positioned,
    frame: Frame,
    is_bare: bool,
    /// The size of every page if the file's pages have one size, and otherwise the size of the
    /// first page.
    page_size: u64,
}

impl LoosePages {
    /// Opens a file that starts with a page. `bare_page_size` is the page size, in bytes, to assume
    /// if the file is a bare one.
    ///
    /// # Errors
    /// Fails if the file cannot be read, or does not start with a page.
    pub fn open(path: impl AsRef<Path>, bare_page_size: usize) -> Result<Self> {
        let path = path.as_ref();
        let open = || {
            let source = open_regular(path).map_err(|cause| Error::io("open the file", &cause))?;
            let file = Positioned::new(Arc::new(source), &Cache::new(0))?;
            let start = Frame::start_at(&file, 0)?.to_vec();
            let frame = Frame::of_start(&start)
                .ok_or_else(|| Error::corrupt("it does not start with a page"))?;
            let page_size = frame.claimed_len(&start).unwrap_or(bare_page_size.max(1) as u64);
            let is_bare = !Frame::starts_described_page(&start);
            Ok(Self { path: path.into(), file, frame, is_bare, page_size })
        };
        open().map_err(|error: Error| error.in_file(path))
    }

    /// Returns `true` for a bare page file, and `false` for a `.tv` file.
    pub fn is_bare(&self) -> bool {
        self.is_bare
    }

    /// Returns the size of the file's pages, or `None` if they vary in size, as they do in format
    /// version 3.
    pub fn page_size(&self) -> Option<u64> {
        (self.frame == Frame::Slotted).then_some(self.page_size)
    }

    /// Reads the page with this number, and returns it with its faults.
    ///
    /// In format version 3, only data pages can be found. The search starts at the first data page
    /// and follows the length of each page to the next.
    ///
    /// # Errors
    /// Fails if there is no such page, if a damaged page before it stops the search, or if a read
    /// fails.
    pub fn page(&self, number: u64) -> Result<PageReport> {
        let report = || {
            let offset = match self.page_size() {
                Some(size) if number < self.file.size() / size => number * size,
                Some(size) => {
                    return Err(Error::out_of_range("page", number, self.file.size() / size));
                }
                None => self.walk_to(number)?,
            };
            let len = self
                .frame
                .claimed_len(&Frame::start_at(&self.file, offset)?)
                .unwrap_or(self.page_size);
            let page = self.file.read(offset..self.file.size().min(offset + len))?;
            let faults = self.frame.faults(&page);
            Ok(PageReport::new(self.frame, offset, self.file.share_whole(page), None, faults))
        };
        report().map_err(|error: Error| error.in_file(&self.path))
    }

    /// Finds the offset of a data page by walking from the first one, which follows the head page.
    fn walk_to(&self, number: u64) -> Result<u64> {
        let mut offset = self.page_size;
        for count in 0.. {
            let start = Frame::start_at(&self.file, offset)?;
            match (self.frame.claimed_role(&start), self.frame.claimed_len(&start)) {
                (Some((PageKind::Data, _)), _) if count == number => break,
                (Some((PageKind::Data, _)), Some(len)) => offset += len,
                _ => return Err(Error::out_of_range("page", number, count)),
            }
        }
        Ok(offset)
    }
}
