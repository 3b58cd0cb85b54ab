//! Rows by number: one, many, or a range of them in order.

use core::fmt;
use core::iter::{Fuse, FusedIterator};
use core::ops::{Range, RangeBounds};

use super::batch::{BATCH, load_records, load_together};
use super::part::Part;
use super::parts::Table;
use super::storage::Storage;
use crate::OwnedTuple;
use crate::error::Result;
use crate::file::format::{Record, Span};
use crate::file::storage::Memory;

impl<S: Storage> Part<S> {
    /// Validates and returns the row in a slot. The caller ensures that the page has this slot.
    #[inline(always)]
    pub(super) fn row(&self, span: &Span, slot: usize) -> Result<S::Row<'_>> {
        let Record { page, bytes, at } = self.file.record(span, slot)?;
        S::row(&self.reading, &page, bytes).map_err(|error| self.file.blame_record(at, error))
    }
}

impl<S: Storage> Table<S> {
    /// The part, the data page and the slot of a row.
    #[inline(always)]
    pub(super) fn place_of(&self, row: u64) -> Result<(&Part<S>, Span, usize)> {
        let part = self.part_at(row)?;
        let (span, slot) = part.file.place_of_row(row - part.first_row)?;
        Ok((part, span, slot))
    }

    /// Returns the row with this number, counted from 0, after validating it. Finding the row
    /// within a file takes O(1). To read many rows of a [`TupleFile`](super::TupleFile),
    /// [`get_many`](Self::get_many) is faster.
    ///
    /// # Errors
    /// Fails if there is no such row, if the row or a page needed to reach it is damaged, or if a
    /// read fails.
    #[inline]
    pub fn get(&self, row: u64) -> Result<S::Row<'_>> {
        let part = self.part_at(row)?;
        part.file.guess_posts(row - part.first_row);
        let (span, slot) = part.file.place_of_row(row - part.first_row)?;
        part.file.guess_record(&span, slot);
        part.row(&span, slot)
    }

    /// Returns a row like [`get`](Self::get), but the row does not borrow from the table. If the
    /// table is in memory, the row shares the file's bytes instead of copying them, and so keeps
    /// the whole file alive.
    ///
    /// # Errors
    /// Fails if there is no such row, if the row or a page needed to reach it is damaged, or if a
    /// read fails.
    pub fn get_owned(&self, row: u64) -> Result<OwnedTuple> {
        let (Part { file, reading, .. }, span, slot) = self.place_of(row)?;
        let Record { page, bytes, at } = file.record(&span, slot)?;
        reading.owned(file.storage.share(page, bytes)).map_err(|it| file.blame_record(at, it))
    }

    /// Reads the rows with these numbers, and yields the results of [`get`](Self::get) in the same
    /// order.
    ///
    /// If the table is in memory, the rows are fetched 32 at a time, so that their CPU cache misses
    /// overlap, and nothing is allocated.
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
    pub fn get_many<I: IntoIterator<Item = u64>>(&self, rows: I) -> GetMany<'_, I::IntoIter, S> {
        GetMany { table: self, wanted: rows.into_iter().fuse(), rows: [0; BATCH], ready: 0..0 }
    }

    /// Prefetches these rows. Errors are ignored, because they occur again when the row is read.
    #[inline(never)]
    fn load_rows(&self, rows: &[u64]) {
        load_together(rows.iter().map(|&row| {
            self.part_at(row).map_or(&[][..], |part| part.file.posts_of_row(row - part.first_row))
        }));
        load_records(rows.iter().map(|&row| self.place_of(row).ok()));
    }

    /// Returns an iterator over all the rows, in order. It yields one error for each damaged row or
    /// page, and then carries on.
    pub fn scan(&self) -> S::Scan<'_> {
        self.scan_range(..)
    }

    /// Scans a range of row numbers like [`scan`](Self::scan), which lets several threads divide a
    /// table between them. If `rows` extends past the last row, the last item is an error.
    ///
    /// ```
    /// # use tupleview::file::{TupleFile, WriteOptions};
    /// # let desc = tupleview::TupleDesc::new(&"n:i64".parse()?)?;
    /// # let mut writer = WriteOptions::new().stream(Vec::new(), &desc)?;
    /// # (0..1000_i64).try_for_each(|n| writer.push_bytes(&n.to_le_bytes()).map(drop))?;
    /// # let file = TupleFile::from_bytes(writer.into_inner()?)?;
    /// let n = file.desc().column::<i64>("n")?;
    /// let sum = |rows| file.scan_range(rows).map(|row| Ok(row?.get(n))).sum::<tupleview::Result<i64>>();
    /// let (low, high) = std::thread::scope(|scope| {
    ///     let low = scope.spawn(|| sum(0..500));
    ///     let high = sum(500..1000);
    ///     (low.join().unwrap(), high)
    /// });
    /// assert_eq!(low? + high?, 499_500);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    pub fn scan_range(&self, rows: impl RangeBounds<u64>) -> S::Scan<'_> {
        S::scan(self, rows)
    }
}

/// An iterator over rows chosen by number, returned by [`Table::get_many`].
#[must_use = "no row is read until this is iterated"]
pub struct GetMany<'a, I, S = Memory> {
    table: &'a Table<S>,
    wanted: Fuse<I>,
    rows: [u64; BATCH],
    /// The positions in `rows` that belong to the current batch and have not been yielded yet.
    ready: Range<usize>,
}

impl<'a, I: Iterator<Item = u64>, S: Storage> Iterator for GetMany<'a, I, S> {
    type Item = Result<S::Row<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty() {
            let len =
                self.rows.iter_mut().zip(&mut self.wanted).map(|(place, row)| *place = row).count();
            if S::IS_IN_MEMORY
                || self.table.only_part().is_some_and(|it| it.file.storage.keeps_rows())
            {
                self.table.load_rows(&self.rows[..len]);
            }
            self.ready = 0..len;
        }
        let place = self.table.place_of(self.rows[self.ready.next()?]);
        Some(place.and_then(|(part, span, slot)| part.row(&span, slot)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (low, high) = self.wanted.size_hint();
        (
            low.saturating_add(self.ready.len()),
            high.and_then(|high| high.checked_add(self.ready.len())),
        )
    }
}

impl<I: ExactSizeIterator<Item = u64>, S: Storage> ExactSizeIterator for GetMany<'_, I, S> {}

impl<I: Iterator<Item = u64>, S: Storage> FusedIterator for GetMany<'_, I, S> {}

impl<I: Clone, S> Clone for GetMany<'_, I, S> {
    fn clone(&self) -> Self {
        Self { wanted: self.wanted.clone(), ready: self.ready.clone(), ..*self }
    }
}

impl<I, S> fmt::Debug for GetMany<'_, I, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GetMany")
            .field("fetched", &&self.rows[self.ready.clone()])
            .finish_non_exhaustive()
    }
}
