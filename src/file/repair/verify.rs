//! Checking every page and row of a table, and reporting all the faults.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::audit::Audit;
use crate::TupleView;
use crate::error::{Error, Result};
use crate::file::format::{Outline, Span, Sweep};
use crate::file::storage::Fetch;
use crate::file::table::{Storage, Table};

impl<S: Storage> Table<S> {
    /// Checks the whole table and yields every fault that it finds, ordered by file and then by
    /// page. The check takes linear time and little memory.
    ///
    /// It makes all the checks that reading makes, validates every stored field down to its
    /// innermost values, and compares the index with the rows. In a folder, it also checks that
    /// each part exists, is the file that the commit lists and has its columns.
    /// Every page is read afresh, and
    /// checksums are compared even if the table was opened with checksums turned off.
    ///
    /// ```
    /// # use tupleview::file::{TupleFile, WriteOptions};
    /// # let desc = tupleview::TupleDesc::new(&"n:i64".parse()?)?;
    /// # let mut writer = WriteOptions::new().stream(Vec::new(), &desc)?;
    /// # (0..1000_i64).try_for_each(|n| writer.push_bytes(&n.to_le_bytes()).map(drop))?;
    /// # let mut bytes = writer.into_inner()?;
    /// bytes[5000] ^= 1;
    /// let faults: Vec<_> = TupleFile::from_bytes(bytes)?.verify().collect();
    /// assert_eq!((faults.len(), faults[0].page()), (1, Some(1)));
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    pub fn verify(&self) -> impl Iterator<Item = Error> + Send {
        self.verify_pages().flatten()
    }

    /// Makes the same checks as [`verify`](Self::verify), but yields one item per page, so that the
    /// caller can show progress. Each item lists the faults found, and is empty if there are none.
    pub fn verify_pages(&self) -> impl Iterator<Item = Vec<Error>> + Send {
        let (files, mut odd_key) = (&self.shared.files, self.shared.odd_key.clone());
        let pages = (0..files.len()).flat_map(|index| {
            let file = files.visit(index);
            // A part can be intact and still not have the columns that the commit gives it.
            let fault = file.clone().and_then(|file| self.read_as_part(index, file)).err();
            let pages = file.ok().map(Verifier::new).into_iter().flatten();
            fault.map(|fault| vec![fault]).into_iter().chain(pages)
        });
        pages.map(move |faults| odd_key.take().into_iter().chain(faults).collect())
    }
}

/// Returns the faults of a page. `belongs` is the result of checking that this is the page which
/// the file expects here; its error is added only if the page is otherwise intact.
pub(super) fn faults_of<S: Fetch>(
    file: &Outline<S>,
    page: &[u8],
    belongs: Result<()>,
) -> Vec<Error> {
    let mut faults = file.frame.faults(page);
    // A damaged page also fails the `belongs` check, which would report the same damage twice.
    if faults.iter().all(|fault| fault.slot().is_some()) {
        faults.extend(belongs.err().filter(|fault| fault.slot().is_none()));
    }
    faults
}

struct Verifier<S> {
    file: Arc<Outline<S>>,
    /// A fresh handle that always compares checksums, and skips no page as already checked.
    storage: S,
    audit: Audit,
    sweep: Sweep,
    /// The number of the next page to check that is not a data page.
    next_other: u64,
    /// The first row of the next data page, for pages that no directory lists. It is found by
    /// counting rows, so it is unknown after a damaged page.
    next_row: Option<u64>,
    /// Faults found in later pages, such as the directory, while locating data pages. Each is
    /// reported when the check reaches its page.
    deferred: BTreeMap<u64, Error>,
}

impl<S: Fetch> Verifier<S> {
    fn new(file: Arc<Outline<S>>) -> Self {
        Self {
            storage: file.storage.afresh(),
            audit: Audit::default(),
            sweep: Sweep::new(&file),
            file,
            next_other: 0,
            next_row: Some(0),
            deferred: BTreeMap::new(),
        }
    }

    /// Saves the fault for later if its page has not been reached yet. Otherwise returns it.
    fn defer(&mut self, fault: Error) -> Option<Error> {
        let Some(page) = fault.page().filter(|&page| page >= self.file.data_pages.end) else {
            return Some(fault);
        };
        self.deferred.entry(page).or_insert(fault);
        None
    }

    fn check_rows(&mut self, span: &Span) -> Result<Vec<Error>> {
        let (file, counted_row) = (&*Arc::clone(&self.file), self.next_row.take());
        let is_listed = span.checksum.is_some();
        let unmapped = is_listed.then(|| file.check_mapped(&self.storage, span).err()).flatten();
        let unmapped = unmapped.and_then(|fault| self.defer(fault));
        let page = self.storage.read(span.bytes.clone())?;
        let mut faults = faults_of(file, &page, file.check_rows(&page, span.clone(), true));
        let first_row = span.position(0).row.or(counted_row);
        if faults.iter().all(|fault| fault.slot().is_some()) {
            self.next_row = first_row.map(|row| row + file.frame.count(&page) as u64);
        }
        // The rows of a page whose checksum is wrong can still show where it is damaged.
        if file.check_rows(&page, span.clone(), false).is_ok() {
            faults.extend(file.frame.records(&page).enumerate().filter_map(|(slot, tuple)| {
                let fault =
                    TupleView::new(&file.stored, tuple).and_then(|row| row.verify()).err()?;
                Some(fault.in_slot(slot))
            }));
        }
        if is_listed && faults.is_empty() {
            self.audit.add_rows(file, &page, span)?;
        }
        let name_row = |fault: Error| match first_row.zip(fault.slot()) {
            Some((first, slot)) => fault.in_row(first + slot as u64),
            None => fault,
        };
        Ok(faults.into_iter().chain(unmapped).map(name_row).collect())
    }

    fn check_other(&mut self, number: u64) -> Result<Vec<Error>> {
        let deferred = self.deferred.remove(&number);
        let page = self.storage.read(self.file.locate_page(number).1)?;
        let belongs = self.file.check_other(&self.storage, number, &page);
        let faults = faults_of(&self.file, &page, belongs.and(deferred.map_or(Ok(()), Err)));
        if faults.is_empty() {
            self.audit.add_page(&self.file, &self.storage, number)?;
        }
        Ok(faults)
    }
}

impl<S: Fetch> Iterator for Verifier<S> {
    type Item = Vec<Error>;

    fn next(&mut self) -> Option<Vec<Error>> {
        let file = &*Arc::clone(&self.file);
        let is_rows_turn = self.next_other == file.data_pages.start;
        let (number, faults) =
            match is_rows_turn.then(|| self.sweep.next(file, &self.storage)).flatten() {
                Some(Ok(span)) => (span.number, self.check_rows(&span)),
                Some(Err(fault)) => {
                    return Some(Vec::from_iter(self.defer(fault).map(|it| file.blame(None, it))));
                }
                None => {
                    let number = if is_rows_turn { file.data_pages.end } else { self.next_other };
                    self.next_other = Some(number + 1).filter(|&next| next <= file.page_count)?;
                    (number, self.check_other(number))
                }
            };
        let faults = faults.unwrap_or_else(|fault| vec![fault]).into_iter();
        Some(faults.map(|fault| file.blame(None, fault.in_page(number))).collect())
    }
}
