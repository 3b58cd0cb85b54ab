//! Reading rows by number, a batch at a time.
//!
//! A row costs three cache misses in a chain: its posts, its slot, its record. Each step is asked
//! for over the whole batch before any is waited for.

use core::fmt;
use core::iter::{Fuse, FusedIterator};
use core::ops::Range;

use zerocopy::IntoBytes;

use super::directory::span;
use super::format::Post;
use super::outline::Position;
use super::scan::CACHE_LINE;
use super::tuple_file::TupleFile;
use crate::TupleView;
use crate::error::Result;
use crate::kernel::prefetch;
use crate::page::slot_at;

pub(super) const BATCH: usize = 32;
/// Of a longer record, the hardware fetches the rest once reading has begun.
const LINES_PER_RECORD: usize = 4;

/// The rows of [`TupleFile::get_many`].
///
/// ```
/// # use tupleview::file::{TupleFile, WriteOptions};
/// # let desc = tupleview::TupleDesc::new(&"n:i64".parse()?)?;
/// # let mut writer = WriteOptions::new().stream(Vec::new(), &desc)?;
/// # (0..1000_i64).try_for_each(|n| writer.push_bytes(&n.to_le_bytes()).map(drop))?;
/// # let file = TupleFile::from_bytes(writer.into_inner()?)?;
/// let n = file.desc().column::<i64>("n")?;
/// let found = file.get_many([900, 3, 5000, 3]).map(|row| row.ok().map(|row| row.get(n)));
/// assert!(found.eq([Some(900), Some(3), None, Some(3)]));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "no row is read until this is iterated"]
pub struct GetMany<'a, I> {
    file: &'a TupleFile,
    wanted: Fuse<I>,
    rows: [u64; BATCH],
    /// `None` where something failed. Reading that row alone then makes the error.
    records: [Option<&'a [u8]>; BATCH],
    ready: Range<usize>,
}

impl TupleFile {
    /// What [`get`](Self::get) gives for each of `rows`, in their order, with no allocation.
    ///
    /// It takes 32 numbers at a time and overlaps their cache misses.
    pub fn get_many<I: IntoIterator<Item = u64>>(&self, rows: I) -> GetMany<'_, I::IntoIter> {
        GetMany {
            file: self,
            wanted: rows.into_iter().fuse(),
            rows: [0; BATCH],
            records: [None; BATCH],
            ready: 0..0,
        }
    }
}

#[cold]
#[inline(never)]
fn read_alone(file: &TupleFile, row: u64) -> Result<TupleView<'_>> {
    file.get(row)
}

#[inline(never)]
pub(super) fn fetch<'a>(
    file: &'a TupleFile,
    rows: &[u64],
    records: &mut [Option<&'a [u8]>; BATCH],
) {
    let (store, directory) = (&file.shared.store, file.shared.directory());

    let mut leads = [None; BATCH];
    for (lead, &row) in leads.iter_mut().zip(rows) {
        *lead = directory
            .leaf_of_row(store, row)
            .ok()
            .map(|leaf| leaf.into_lead(row))
            .inspect(|lead| prefetch_ends(lead.likely().as_bytes()));
    }

    let mut places = [None; BATCH];
    for ((place, lead), &row) in places.iter_mut().zip(&leads).zip(rows) {
        *place = lead.as_ref().and_then(|lead| {
            let span = span(lead.follow(row, Post::row));
            let (page, slot) = (store.data_page(span).ok()?, Position::of_row(row, span).slot);
            prefetch(&page.as_bytes()[slot_at(page.as_bytes().len(), slot)]);
            Some((page, slot))
        });
    }

    for (record, place) in records.iter_mut().zip(&places[..rows.len()]) {
        *record = place
            .map(|(page, slot)| page.known_record(slot))
            .inspect(|record| prefetch_record(record));
    }
}

#[inline(always)]
fn prefetch_ends(bytes: &[u8]) {
    prefetch(&bytes[0]);
    prefetch(&bytes[bytes.len() - 1]);
}

#[inline(always)]
fn prefetch_record(record: &[u8]) {
    // Clamped rather than counted: a loop on the length would be mispredicted.
    if let Some(last) = record.len().checked_sub(1) {
        (0..LINES_PER_RECORD).for_each(|line| prefetch(&record[last.min(line * CACHE_LINE)]));
    }
}

impl<'a, I: Iterator<Item = u64>> Iterator for GetMany<'a, I> {
    type Item = Result<TupleView<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty() {
            let len =
                self.rows.iter_mut().zip(&mut self.wanted).map(|(place, row)| *place = row).count();
            fetch(self.file, &self.rows[..len], &mut self.records);
            self.ready = 0..len;
        }
        let index = self.ready.next()?;
        if let Some(record) = self.records[index]
            && let Ok(row) = TupleView::new(&self.file.desc, record)
        {
            return Some(Ok(row));
        }
        Some(read_alone(self.file, self.rows[index]))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (low, high) = self.wanted.size_hint();
        (
            low.saturating_add(self.ready.len()),
            high.and_then(|high| high.checked_add(self.ready.len())),
        )
    }
}

impl<I: ExactSizeIterator<Item = u64>> ExactSizeIterator for GetMany<'_, I> {}

impl<I: Iterator<Item = u64>> FusedIterator for GetMany<'_, I> {}

impl<I> fmt::Debug for GetMany<'_, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GetMany")
            .field("fetched", &&self.rows[self.ready.clone()])
            .finish_non_exhaustive()
    }
}
