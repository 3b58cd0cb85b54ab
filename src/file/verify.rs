//! Looking at every page and row, good or bad.

use std::collections::BTreeMap;
use std::ops::Range;

use super::TupleFile;
use super::format::Post;
use super::mark::PageKind;
use super::open::read_descriptor;
use super::reader::{Position, Shared, check_starts_page};
use super::store::{Rules, Store};
use crate::TupleView;
use crate::error::{Error, Result};
use crate::page::{PageView, RawPage};

impl TupleFile {
    /// Every fault in the file, in order of page, in linear time and little memory.
    ///
    /// It checks all that reading does, each record's own checksum, and every level of every stored
    /// field. It compares checksums even if the file was opened without them.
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
        Verifier::new(&self.shared)
    }

    /// Any page, unchecked, for looking at one that [`page`](Self::page) refuses or at metadata.
    ///
    /// # Errors
    /// There is no such page, or it is cut short.
    pub fn raw_page(&self, number: u64) -> Result<RawPage<'_>> {
        let shared = &*self.shared;
        let found = || {
            if number >= self.page_count() {
                return Err(Error::out_of_range("page", number, self.page_count()));
            }
            let (pages, _) = extent(shared, &shared.store, number);
            check_starts_page(number, pages.start)?;
            RawPage::new(shared.store.slice(pages)?)
        };
        found().map_err(|error| shared.blame(None, error))
    }
}

/// What the directory says of a data page.
type Listing = Option<Result<[Post; 2]>>;

/// The positions that the page at `number` takes up.
fn extent(shared: &Shared, store: &Store, number: u64) -> (Range<u64>, Listing) {
    if store.rules.bare || number >= shared.data_end() {
        return (number..number + 1, None);
    }
    match shared.directory().span_of_page(store, number) {
        Ok(&span) => (span[0].page()..span[1].page(), Some(Ok(span))),
        Err(blocked) => {
            // Under a bad directory page, all there is to go by is the size that the page claims.
            let first = store
                .slice(number..number + 1)
                .and_then(RawPage::new)
                .ok()
                .filter(RawPage::has_magic);
            let claimed =
                first.map_or(1, |page| page.header().lsn() / store.rules.page_size as u64);
            let len =
                if (1..=blocked.end.page() - number).contains(&claimed) { claimed } else { 1 };
            (number..number + len, Some(Err(blocked.error)))
        }
    }
}

struct Verifier<'a> {
    shared: &'a Shared,
    /// Of its own: with checksums, and taking no page on trust.
    store: Store,
    next_page: u64,
    /// Counted for a bare file, until a page is bad.
    next_row: Option<u64>,
    /// Faults of metadata pages that were met on the way to earlier pages.
    deferred: BTreeMap<Option<u64>, Error>,
}

impl<'a> Verifier<'a> {
    fn new(shared: &'a Shared) -> Self {
        let rules = Rules { checksums: true, ..shared.store.rules };
        let store = Store::new(shared.store.bytes.clone(), rules);
        let descriptor =
            (!rules.bare).then(|| read_descriptor(&store, shared.descriptor_pages.clone()));
        let deferred = descriptor
            .and_then(Result::err)
            .map(|error| (error.page(), error))
            .into_iter()
            .collect();
        Self { shared, store, next_page: 0, next_row: rules.bare.then_some(0), deferred }
    }

    fn kind_of(&self, number: u64) -> PageKind {
        match number {
            _ if number < self.shared.data_end() => PageKind::Data,
            _ if self.shared.descriptor_pages.contains(&number) => PageKind::Descriptor,
            _ if number + 1 < self.store.page_count() => PageKind::Directory,
            _ => PageKind::Root,
        }
    }

    fn faults(&mut self, pages: Range<u64>, span: Option<[Post; 2]>) -> Result<Vec<Error>> {
        let (number, kind) = (pages.start, self.kind_of(pages.start));
        let (counted_row, deferred) = (self.next_row.take(), self.deferred.remove(&Some(number)));
        let page = RawPage::new(self.store.slice(pages)?)?;
        let mut faults = page.faults();
        let belongs = self.store.check_belongs(page, number, kind).and_then(|()| match &span {
            Some(span) => self.store.check_listed(page, span),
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
                    let fault = TupleView::new(&self.shared.stored, bytes)
                        .and_then(|view| view.verify())
                        .err()?;
                    Some(fault.in_slot(slot))
                });
                let name_row = |fault: Error| match fault.slot() {
                    Some(slot) => self.shared.blame_record(at(slot), fault),
                    None => fault,
                };
                faults = faults.into_iter().chain(invalid).map(name_row).collect();
            }
            _ => {}
        }
        Ok(faults)
    }
}

impl Iterator for Verifier<'_> {
    type Item = (u64, Vec<Error>);

    fn next(&mut self) -> Option<Self::Item> {
        if self.next_page >= self.store.page_count() {
            return None;
        }
        let (pages, listing) = extent(self.shared, &self.store, self.next_page);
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
                .map(|fault| self.shared.blame(None, fault.in_page(number)))
                .collect(),
        ))
    }
}
