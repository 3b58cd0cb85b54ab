//! An open file of any version. This is the one place that chooses among the versions.

use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};

use super::bare::Bare;
use super::dense::{Dense, Trailer};
use super::frame::Frame;
use super::index::{Entries, FileKey};
use super::slotted::Slotted;
use super::version::{Blocked, Facts, PageKind, Position, Span, Version};
use crate::error::{Error, Result};
use crate::file::storage::{Fetch, Role};
use crate::page::TAILER_BYTES;
use crate::tuple::TupleDesc;

enum Kind {
    Dense(Dense),
    Slotted(Slotted),
    Bare(Bare),
}

/// Evaluates `$call` with `$version` bound to whichever version the file has. The earlier ones stay
/// out of line, to keep the code that is inlined for version 3 short.
macro_rules! by_version {
    ($outline:expr, $version:ident => $call:expr) => {
        match &$outline.kind {
            Kind::Dense($version) => $call,
            Kind::Slotted($version) => apart(move || $call),
            Kind::Bare($version) => apart(move || $call),
        }
    };
}

#[cold]
#[inline(never)]
fn apart<T>(call: impl FnOnce() -> T) -> T {
    call()
}

/// A file's storage, and the way from a row's number or an entry of the index to the row's bytes.
pub struct Outline<S> {
    pub storage: S,
    pub path: Option<PathBuf>,
    pub frame: Frame,
    facts: Facts,
    kind: Kind,
}

/// One record of a checked page.
pub struct Record<B> {
    pub page: B,
    /// The record's range, which is known to lie within `page`.
    pub bytes: Range<usize>,
    pub at: Position,
}

impl<S> Deref for Outline<S> {
    type Target = Facts;

    #[inline(always)]
    fn deref(&self) -> &Facts {
        &self.facts
    }
}

impl<S: Fetch> Outline<S> {
    /// Opens a `.tv` file. `describe` gets the bytes of its descriptor, or the reason why it has none.
    pub fn open(
        storage: S,
        path: Option<&Path>,
        describe: impl FnOnce(Result<&[u8]>) -> Result<TupleDesc>,
    ) -> Result<Self> {
        let end =
            storage.read(storage.size().saturating_sub(TAILER_BYTES as u64)..storage.size())?;
        let (kind, frame, facts) = if let Some(root_len) = Trailer::root_len(&end) {
            let (dense, facts) = Dense::open(&storage, root_len, describe)?;
            (Kind::Dense(dense), Frame::Dense, facts)
        } else if let Some(root) = Slotted::find_root(&storage, &end)? {
            let (slotted, facts) = Slotted::open(&storage, &root, describe)?;
            (Kind::Slotted(slotted), Frame::Slotted, facts)
        } else {
            return Err(why_no_root(&Frame::start_at(&storage, 0)?));
        };
        drop(end);
        Ok(Self::new(storage, path, frame, facts, kind))
    }

    /// Opens a bare file whose records `stored` describes.
    pub fn open_bare(
        storage: S,
        path: Option<&Path>,
        bare: Bare,
        stored: TupleDesc,
    ) -> Result<Self> {
        if Frame::starts_described_page(&Frame::start_at(&storage, 0)?) {
            let why = "this is a .tv file, or part of one, and not a bare page file";
            return Err(Error::invalid_input(why));
        }
        let facts = bare.facts(&storage, stored);
        Ok(Self::new(storage, path, Frame::Slotted, facts, Kind::Bare(bare)))
    }

    fn new(mut storage: S, path: Option<&Path>, frame: Frame, facts: Facts, kind: Kind) -> Self {
        storage.expect_pages(facts.page_count);
        Self { storage, path: path.map(Path::to_owned), frame, facts, kind }
    }

    #[inline(always)]
    pub(super) fn dense(&self) -> Option<&Dense> {
        if let Kind::Dense(dense) = &self.kind { Some(dense) } else { None }
    }

    /// Lets the caller replace the key, so that files with the same descriptor can share one key.
    pub fn key_mut(&mut self) -> Option<&mut FileKey> {
        self.facts.index.as_mut().map(|index| &mut index.key)
    }

    pub fn is_bare(&self) -> bool {
        matches!(self.kind, Kind::Bare(_))
    }

    /// Returns the number of rows that can be addressed by number. If a bad page stopped the count
    /// of a bare file's rows, it also returns that page's error.
    #[inline(always)]
    pub fn numbered_rows(&self) -> (u64, Option<&Error>) {
        by_version!(self, version => version.numbered_rows(&self.storage))
    }

    #[cold]
    pub fn no_row(&self, row: u64) -> Error {
        let (count, cut) = self.numbered_rows();
        self.blame(
            Some(row),
            cut.cloned().unwrap_or_else(|| Error::out_of_range("row", row, count)),
        )
    }

    /// Finds the data page of `row`, which must be below [`Self::numbered_rows`]. `file` is this
    /// file's storage, or a fresh view of it.
    #[inline(always)]
    pub fn span_of_row(&self, file: &S, row: u64) -> Result<Span, Blocked> {
        by_version!(self, version => version.span_of_row(file, row))
    }

    /// Finds the data page at `number`, which must be in [`Facts::data_pages`].
    #[inline(always)]
    pub fn span_of_page(&self, file: &S, number: u64) -> Result<Span, Blocked> {
        by_version!(self, version => version.span_of_page(file, number))
    }

    /// Finds the data page that starts at `number`. Fails if no data page starts there.
    pub fn data_span(&self, number: u64) -> Result<Span> {
        if number >= self.data_pages.end {
            return Err(Error::out_of_range("data page", number, self.data_pages.end));
        }
        if number < self.data_pages.start {
            let why = format!("page {number} holds the descriptor, and no rows");
            return Err(Error::invalid_input(why));
        }
        match self.span_of_page(&self.storage, number).map_err(|blocked| blocked.error)? {
            span if span.number == number => Ok(span),
            Span { number: start, .. } => Err(Error::invalid_input(format!(
                "page {number} is only a part of the oversized page {start}"
            ))),
        }
    }

    /// The data page and the slot of any row.
    #[inline(always)]
    pub fn place_of_row(&self, row: u64) -> Result<(Span, usize)> {
        by_version!(self, version => {
            if row >= version.numbered_rows(&self.storage).0 {
                return Err(self.no_row(row));
            }
            let span = version.span_of_row(&self.storage, row);
            let span = span.map_err(|blocked| self.blame(Some(row), blocked.error))?;
            let slot = (row - span.rows.start) as usize;
            Ok((span, slot))
        })
    }

    /// The data page and the slot that a locator from the index leads to.
    #[inline(always)]
    pub fn follow(&self, locator: u64) -> Result<(Span, usize)> {
        by_version!(self, version => version.follow(&self.storage, locator))
            .map_err(|error| self.blame(None, error))
    }

    pub fn locator(&self, span: &Span, slot: usize) -> Option<u64> {
        by_version!(self, version => version.locator(span, slot))
    }

    /// Returns the first index place in page `number`, or `None` if that is not an index page.
    pub fn first_place(&self, number: u64) -> Option<u64> {
        by_version!(self, version => version.first_place(number))
    }

    #[inline(always)]
    pub fn entries<'a>(&self, file: &'a S, place: u64) -> Result<Entries<S::Bytes<'a>>> {
        by_version!(self, version => version.entries(file, place))
    }

    #[inline(never)]
    pub fn check_rows(&self, page: &[u8], span: Span, checksums: bool) -> Result<()> {
        by_version!(self, version => version.check_rows(page, &span, checksums))
    }

    /// A checked data page.
    #[inline(always)]
    pub fn data_page(&self, span: &Span) -> Result<S::Bytes<'_>> {
        let check =
            |page: &[u8]| self.check_rows(page, span.clone(), self.storage.compares_checksums());
        let page = self.storage.page(span.number, span.bytes.clone(), Role::Rows, check);
        page.map_err(|error| error.in_page(span.number))
    }

    /// Reads the record in `slot` of a data page. The slot must exist.
    #[inline(always)]
    pub fn record(&self, span: &Span, slot: usize) -> Result<Record<S::Bytes<'_>>> {
        let at = span.position(slot);
        let page = self.data_page(span).map_err(|error| self.blame(at.row, error))?;
        Ok(Record { bytes: self.record_in(&page, at)?, page, at })
    }

    /// Where a record lies in its checked page.
    #[inline(always)]
    pub fn record_in(&self, page: &[u8], at: Position) -> Result<Range<usize>> {
        let bytes =
            self.frame.record(page, at.slot).filter(|bytes| page.get(bytes.clone()).is_some());
        bytes.ok_or_else(|| self.blame_record(at, Error::corrupt("the page has changed")))
    }

    /// Returns the kind and the byte range of a page that is not in [`Facts::data_pages`].
    pub fn locate_page(&self, number: u64) -> (PageKind, Range<u64>) {
        by_version!(self, version => version.locate_page(number))
    }

    /// Fully checks a page that is not a data page.
    pub fn check_other(&self, file: &S, number: u64, page: &[u8]) -> Result<()> {
        by_version!(self, version => version.check_other(file, number, page))
    }

    /// Checks that every row of a data page is found there by its number.
    pub fn check_mapped(&self, file: &S, span: &Span) -> Result<()> {
        self.dense().map_or(Ok(()), |dense| dense.check_mapped(file, span))
    }

    #[cold]
    pub fn blame(&self, row: Option<u64>, error: Error) -> Error {
        let error = row.into_iter().fold(error, Error::in_row);
        error.in_file_if_any(self.path.as_deref())
    }

    #[cold]
    pub fn blame_record(&self, at: Position, error: Error) -> Error {
        self.blame(at.row, error.in_page(at.page).in_slot(at.slot))
    }
}

fn why_no_root(start: &[u8]) -> Error {
    if Frame::starts_described_page(start) {
        Error::corrupt("the .tv file is cut short, or its end is damaged")
    } else if Frame::of_start(start).is_some() {
        Error::invalid_input("this is a bare page file, which needs a descriptor")
    } else {
        Error::corrupt("not a .tv file, or one that is cut short")
    }
}
