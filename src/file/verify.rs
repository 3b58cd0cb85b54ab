//! Looking at every page and row, good or bad.

use std::collections::BTreeMap;
use std::ops::Range;

use bytes::Bytes;

use super::audit::Audit;
use super::dataset::Dataset;
use super::fetch::Fetch;
use super::format::Post;
use super::mark::PageKind;
use super::outline::{Outline, Position, check_starts_page};
use super::reader::FileReader;
use super::root::read_descriptor;
use super::tuple_file::TupleFile;
use crate::TupleView;
use crate::error::{Error, Result};
use crate::page::{PageView, RawPage};

impl TupleFile {
    /// Every fault in the file, in order of page, in linear time and little memory.
    ///
    /// It checks all that reading does, each record's own checksum, every level of every stored
    /// field, and the index against the rows. It compares checksums even if the file was opened without them.
    ///
    /// ```
    /// # use tupleview::file::{TupleFile, WriteOptions};
    /// # let desc = tupleview::TupleDesc::new(&"n:i64".parse()?)?;
    /// # let mut writer = WriteOptions::new().stream(Vec::new(), &desc)?;
    /// # (0..1000_i64).try_for_each(|n| writer.push_bytes(&n.to_le_bytes()).map(drop))?;
    /// # let mut bytes = writer.into_inner()?;
    /// bytes[2 * 4096 + 100] ^= 1;
    /// let faults: Vec<_> = TupleFile::from_bytes(bytes)?.verify().collect();
    /// assert_eq!((faults.len(), faults[0].page()), (1, Some(2)));
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    pub fn verify(&self) -> impl Iterator<Item = Error> {
        self.verify_pages().flat_map(|(_, faults)| faults)
    }

    /// As [`verify`](Self::verify), but with an item for every page, to show progress by: its number
    /// and its faults.
    pub fn verify_pages(&self) -> impl Iterator<Item = (u64, Vec<Error>)> {
        Verifier::new(&self.shared, &self.shared.store)
    }

    /// Any page, unchecked, for looking at one that [`page`](Self::page) refuses or at metadata.
    ///
    /// # Errors
    /// There is no such page, or it is cut short.
    pub fn raw_page(&self, number: u64) -> Result<RawPage<'_>> {
        RawPage::new(raw_page(&self.shared, &self.shared.store, number)?)
    }
}

impl FileReader {
    /// As [`TupleFile::verify`]. It reads every page anew.
    pub fn verify(&self) -> impl Iterator<Item = Error> {
        self.verify_pages().flat_map(|(_, faults)| faults)
    }

    /// As [`TupleFile::verify_pages`].
    pub fn verify_pages(&self) -> impl Iterator<Item = (u64, Vec<Error>)> {
        Verifier::new(&self.opened.outline, &self.opened.pages)
    }

    /// The bytes of any page, unchecked, as for [`TupleFile::raw_page`].
    ///
    /// # Errors
    /// There is no such page, or a read fails.
    pub fn raw_page(&self, number: u64) -> Result<Bytes> {
        raw_page(&self.opened.outline, &self.opened.pages, number).map(Bytes::from_owner)
    }
}

impl Dataset {
    /// As [`TupleFile::verify`], one file after another.
    pub fn verify(&self) -> impl Iterator<Item = Error> {
        self.check_keys().err().into_iter().chain(self.files().flat_map(FileReader::verify))
    }
}

fn raw_page<'a, F: Fetch>(outline: &Outline, pages: &'a F, number: u64) -> Result<F::Bytes<'a>> {
    let found = || {
        if number >= pages.page_count() {
            return Err(Error::out_of_range("page", number, pages.page_count()));
        }
        let (extent, _) = extent(outline, pages, number);
        check_starts_page(number, extent.start)?;
        pages.unchecked(extent)
    };
    found().map_err(|error| outline.blame(None, error))
}

/// What the directory says of a data page.
type Listing = Option<Result<[Post; 2]>>;

/// The positions that the page at `number` takes up.
fn extent(outline: &Outline, pages: &impl Fetch, number: u64) -> (Range<u64>, Listing) {
    if pages.rules().bare || !outline.data_pages.contains(&number) {
        return (number..number + 1, None);
    }
    match outline.listed().span_of_page(pages, number) {
        Ok(span) => (span[0].page()..span[1].page(), Some(Ok(span))),
        Err(blocked) => {
            // Under a bad directory page, all there is to go by is the size that the page claims.
            let bytes = pages.unchecked(number..number + 1).ok();
            let first = bytes
                .as_deref()
                .and_then(|bytes| RawPage::new(bytes).ok())
                .filter(RawPage::has_magic);
            let claimed =
                first.map_or(1, |page| page.header().lsn() / pages.rules().page_size as u64);
            let len =
                if (1..=blocked.end.page() - number).contains(&claimed) { claimed } else { 1 };
            (number..number + len, Some(Err(blocked.error)))
        }
    }
}

struct Verifier<'a, F> {
    outline: &'a Outline,
    /// Of its own: with checksums, and taking no page on trust.
    store: F,
    audit: Option<Audit<'a>>,
    next_page: u64,
    /// Counted for a bare file, until a page is bad.
    next_row: Option<u64>,
    /// Faults of metadata pages that were met on the way to earlier pages.
    deferred: BTreeMap<Option<u64>, Error>,
}

impl<'a, F: Fetch> Verifier<'a, F> {
    fn new(outline: &'a Outline, pages: &F) -> Self {
        let (store, is_bare) = (pages.afresh(), pages.rules().bare);
        let copies = [
            (0..outline.data_pages.start, PageKind::Head),
            (outline.descriptor_pages.clone(), PageKind::Descriptor),
        ];
        let copies = copies.into_iter().filter(|(pages, _)| !pages.is_empty());
        let faults = copies.filter_map(|(pages, kind)| read_descriptor(&store, pages, kind).err());
        let deferred = faults.map(|error| (error.page(), error)).collect();
        let audit = outline.index.as_ref().map(Audit::new);
        Self { outline, store, audit, next_page: 0, next_row: is_bare.then_some(0), deferred }
    }

    fn kind_of(&self, number: u64) -> PageKind {
        let Outline { data_pages, descriptor_pages, section_pages, .. } = self.outline;
        match number {
            _ if number < data_pages.start => PageKind::Head,
            _ if number < data_pages.end => PageKind::Data,
            _ if number < descriptor_pages.end => PageKind::Descriptor,
            _ if number < section_pages.start => PageKind::Directory,
            _ if number < section_pages.end => PageKind::Section,
            _ => PageKind::Root,
        }
    }

    fn faults(&mut self, pages: Range<u64>, span: Option<[Post; 2]>) -> Result<Vec<Error>> {
        let (number, kind) = (pages.start, self.kind_of(pages.start));
        let (counted_row, deferred) = (self.next_row.take(), self.deferred.remove(&Some(number)));
        let (bytes, rules) = (self.store.unchecked(pages)?, self.store.rules());
        let page = RawPage::new(&bytes)?;
        let mut faults = page.faults();
        let belongs = rules.check_belongs(page, number, kind).and_then(|()| match &span {
            Some(span) => rules.check_listed(page, span),
            None => deferred.map_or(Ok(()), Err),
        });
        match (belongs, PageView::without_checksum(page.as_bytes())) {
            // A damaged page is out of place only as a result.
            (Err(fault), _) if faults.iter().all(|fault| fault.slot().is_some()) => {
                faults.push(fault)
            }
            (Ok(()), Ok(page)) if kind == PageKind::Data => {
                self.next_row =
                    counted_row.filter(|_| faults.is_empty()).map(|row| row + page.len() as u64);
                let first_row = span.map(|[start, _]| start.row()).or(counted_row);
                let at = |slot: usize| Position {
                    row: first_row.map(|row| row + slot as u64),
                    page: number,
                    slot,
                };
                let invalid = page.records().enumerate().filter_map(|(slot, (_, bytes))| {
                    let fault = TupleView::new(&self.outline.stored, bytes)
                        .and_then(|view| view.verify())
                        .err()?;
                    Some(fault.in_slot(slot))
                });
                let name_row = |fault: Error| match fault.slot() {
                    Some(slot) => self.outline.blame_record(at(slot), fault),
                    None => fault,
                };
                faults = faults.into_iter().chain(invalid).map(name_row).collect();
                if let Some((audit, first_row)) =
                    self.audit.as_mut().zip(first_row).filter(|_| faults.is_empty())
                {
                    audit.add_rows(page, first_row)?;
                }
            }
            (Ok(()), Ok(_)) if faults.is_empty() => {
                faults.extend(
                    self.audit.as_mut().and_then(|audit| audit.add_page(&self.store, number).err()),
                );
            }
            _ => {}
        }
        Ok(faults)
    }
}

impl<F: Fetch> Iterator for Verifier<'_, F> {
    type Item = (u64, Vec<Error>);

    fn next(&mut self) -> Option<Self::Item> {
        if self.next_page >= self.store.page_count() {
            return None;
        }
        let (pages, listing) = extent(self.outline, &self.store, self.next_page);
        let span = listing.and_then(|listing| {
            listing.map_err(|fault| self.deferred.insert(fault.page(), fault)).ok()
        });
        let number = pages.start;
        self.next_page = pages.end;
        let faults = self.faults(pages, span).unwrap_or_else(|fault| vec![fault]);
        Some((
            number,
            faults
                .into_iter()
                .map(|fault| self.outline.blame(None, fault.in_page(number)))
                .collect(),
        ))
    }
}
