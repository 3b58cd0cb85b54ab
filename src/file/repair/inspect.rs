//! Any one page as it lies in its file, sound or not.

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

/// A page as it lies in its file, for looking into damage. Nothing in it can be trusted if it has faults.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PageReport {
    /// Its offset in the file.
    pub offset: u64,
    /// All its bytes.
    pub bytes: Bytes,
    /// What it holds. For a file that does not open, this is only what the page claims.
    pub kind: PageKind,
    /// The number of its first row, if it claims one.
    pub first_row: Option<u64>,
    /// What is wrong with it as a page. Its rows are not validated.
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

    /// Where each slot claims that its record lies in [`bytes`](Self::bytes), which may be outside them.
    pub fn records(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        let outside = usize::MAX..usize::MAX;
        (0..self.frame.count(&self.bytes))
            .map(move |slot| self.frame.record(&self.bytes, slot).unwrap_or(outside.clone()))
    }

    /// What each part of the page is, as far as it lies within the page.
    pub fn regions(&self) -> Vec<(Region, Range<usize>)> {
        self.frame.regions(&self.bytes)
    }

    /// Its header and slots, if it has MuduDB's layout, as in a bare file and in versions 1 and 2.
    pub fn slotted(&self) -> Option<RawPage<'_>> {
        RawPage::new(&self.bytes).ok().filter(|_| self.frame == Frame::Slotted)
    }
}

impl<S: Storage> Table<S> {
    /// Any page of a table that has one file, with its faults.
    ///
    /// # Errors
    /// Fails if the table has several files, if there is no such page, or if it cannot be found or read.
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

/// The data page of this number, even if a bad page of the directory hides it.
fn find_rows<S: Fetch>(file: &Outline<S>, number: u64) -> Result<Span> {
    file.data_span(number).or_else(|error| {
        let mut sweep = Sweep::new(file);
        let mut spans = std::iter::from_fn(|| sweep.next(file, &file.storage)).flatten();
        spans.find(|span| span.next > number).filter(|span| span.number == number).ok_or(error)
    })
}

/// The pages of a file that does not open: a bare one whose schema is not known, or a `.tv` file with no root.
#[derive(Debug)]
pub struct LoosePages {
    path: PathBuf,
    file: Positioned,
    frame: Frame,
    is_bare: bool,
    /// That of a file whose pages have one size.
    page_size: u64,
}

impl LoosePages {
    /// Opens a file that starts with a page. If it is a bare one, its pages have `bare_page_size` bytes.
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

    /// Whether it is a bare page file, and not a `.tv` file.
    pub fn is_bare(&self) -> bool {
        self.is_bare
    }

    /// The size of its pages, unless they differ in size, as they do in version 3.
    pub fn page_size(&self) -> Option<u64> {
        (self.frame == Frame::Slotted).then_some(self.page_size)
    }

    /// The page of this number. In version 3 only data pages are found, each by the length of the one before it.
    ///
    /// # Errors
    /// Fails if there is no such page, if a page on the way to it is damaged, or if a read fails.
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

    /// The offset of a data page. The first one follows the head.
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
