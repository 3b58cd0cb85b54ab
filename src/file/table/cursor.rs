//! The cursor behind every scan. It steps through the parts, their pages, and the rows of each
//! page.

use core::borrow::Borrow;
use core::ops::{Bound, Range, RangeBounds};

use super::part::{Part, Reading};
use super::parts::Table;
use crate::error::{Error, Result};
use crate::file::format::{Finder, Position, Seek, Span, Walk};
use crate::file::storage::{Fetch, Memory, Window};
use crate::kernel::prefetch;
use crate::{OwnedTuple, TupleView};

/// How far ahead of a row to prefetch. The processor's own prefetch stops at every 4 KiB.
const LOOKAHEAD: usize = 4096;
/// The number of cache lines to prefetch per row. Spreading the prefetches over the rows keeps them
/// from filling the CPU's queue.
const LINES_PER_ROW: usize = 3;

/// Turns range bounds into a range of rows. An open end becomes `row_count`. If the count is
/// unknown, or the start is beyond it, the end becomes `u64::MAX`, so that the scan runs past the
/// last known row and reports the error there.
pub(crate) fn resolve_rows(rows: impl RangeBounds<u64>, row_count: Option<u64>) -> Range<u64> {
    let start = match rows.start_bound() {
        Bound::Included(&row) => row,
        Bound::Excluded(&row) => row.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match rows.end_bound() {
        Bound::Included(&row) => row.saturating_add(1),
        Bound::Excluded(&row) => row,
        Bound::Unbounded => row_count.filter(|&count| start <= count).unwrap_or(u64::MAX),
    };
    start..end
}

/// A position in a scan of a table. `T` is that table, owned or borrowed.
#[derive(Clone)]
pub(crate) struct Cursor<T: Holder> {
    table: T,
    /// The table's rows that come after those of the current part.
    later: Range<u64>,
    /// The current part, which is `None` until the first row is requested.
    part: Option<T::Part>,
    /// The wanted rows of the current part whose pages have not been reached yet. `end_of_rows` is
    /// the byte offset at which the last of those pages ends.
    rows: Range<u64>,
    end_of_rows: u64,
    walk: Option<Walk>,
    /// The first row of the next page, found by counting. In a bare file it is unknown after a
    /// damaged page.
    counted_row: Option<u64>,
    window: Window,
    /// The offset of the current, checked page in the window. `first` is the position of its first
    /// wanted slot.
    page: usize,
    first: Position,
    finder: Finder,
    /// The slots of the current page that have not been yielded yet.
    slots: Range<usize>,
}

/// An owned or borrowed table. `table` must return the same table every time.
pub(crate) trait Holder {
    type Storage: Fetch;
    /// The cursor keeps its part at hand, so that a row need not look it up.
    type Part: Borrow<Part<Self::Storage>> + Clone;

    fn table(&self) -> &Table<Self::Storage>;

    fn part(&self, index: usize) -> Result<Self::Part>;
}

impl<S: Fetch> Holder for Table<S> {
    type Storage = S;
    type Part = Part<S>;

    fn table(&self) -> &Self {
        self
    }

    fn part(&self, index: usize) -> Result<Part<S>> {
        self.visit(index)
    }
}

impl<'a, S: Fetch> Holder for &'a Table<S> {
    type Storage = S;
    type Part = &'a Part<S>;

    fn table(&self) -> &Table<S> {
        self
    }

    fn part(&self, index: usize) -> Result<&'a Part<S>> {
        Table::part(self, index)
    }
}

impl<T: Holder> Cursor<T> {
    pub fn new(table: T, rows: impl RangeBounds<u64>) -> Self {
        let (is_open, whole) = (rows.end_bound() == Bound::Unbounded, 0..u64::MAX);
        let bounds = (rows.start_bound(), rows.end_bound());
        // Scanning a whole bare file needs no row numbers, so skip the pass that counts its rows.
        let walks_pages = table.table().shared.files.newest().is_some_and(|file| file.is_bare())
            && is_open
            && resolve_rows(bounds, None) == whole;
        Self {
            later: if walks_pages {
                0..0
            } else {
                resolve_rows(rows, table.table().row_count().ok())
            },
            part: walks_pages.then(|| table.part(0).ok()).flatten(),
            table,
            rows: whole,
            end_of_rows: u64::MAX,
            walk: walks_pages.then(|| Walk::from(Seek::Page(0))),
            counted_row: Some(0),
            window: Window::default(),
            page: 0,
            first: Position { row: None, page: 0, slot: 0 },
            finder: Finder::Short,
            slots: 0..0,
        }
    }

    #[inline(always)]
    pub fn table(&self) -> &Table<T::Storage> {
        self.table.table()
    }

    #[inline(always)]
    fn part(&self) -> &Part<T::Storage> {
        self.part.as_ref().expect("a row has been asked for").borrow()
    }

    /// The next row, which lives until the one after it is asked for.
    #[inline(always)]
    pub fn next_view(&mut self) -> Option<Result<TupleView<'_>>> {
        // A closure here may not be inlined, which slows every row.
        Some(match self.next_slot()? {
            Ok(slot) => self.lend(slot),
            Err(error) => Err(error),
        })
    }

    /// A copy of the next row, which is not validated a second time.
    #[inline]
    pub fn next_owned(&mut self) -> Option<Result<OwnedTuple>> {
        Some(self.next_slot()?.and_then(|slot| {
            self.part().reading.copy_of(self.lend(slot)?).map_err(|error| self.blame(error))
        }))
    }

    #[inline(always)]
    fn next_slot(&mut self) -> Option<Result<usize>> {
        loop {
            if let Some(slot) = self.slots.next() {
                return Some(Ok(slot));
            }
            if let Err(error) = self.turn_page()? {
                return Some(Err(error));
            }
        }
    }

    #[inline(always)]
    fn lend(&self, slot: usize) -> Result<TupleView<'_>> {
        let Part { file, reading, .. } = self.part();
        self.validate(reading, file.storage.in_window(&self.window), slot)
    }

    /// The row in a slot of the current page.
    #[inline(always)]
    fn validate<'a>(
        &self,
        reading: &'a Reading,
        window: &'a [u8],
        slot: usize,
    ) -> Result<TupleView<'a>> {
        let onward = &window[self.page..];
        let tuple = &onward[self.finder.record(onward, slot)];
        if T::Storage::IS_IN_MEMORY {
            prefetch::<LINES_PER_ROW>(tuple.as_ptr().wrapping_add(LOOKAHEAD));
        }
        TupleView::new(&reading.shown, tuple).map_err(|error| self.blame(error))
    }

    /// Moves to the next page or part, whether or not it can be read.
    #[inline(never)]
    fn turn_page(&mut self) -> Option<Result<()>> {
        let Some(part) = &self.part else { return self.next_part() };
        let file = &*part.borrow().file;
        let (row, walk) = (self.rows.start, self.walk.as_mut().filter(|_| !self.rows.is_empty()));
        self.slots = 0..0;
        let span = match walk.and_then(|walk| walk.next(file, &file.storage)) {
            Some(Ok(span)) if span.rows.start < self.rows.end => span,
            Some(Err(error)) => return Some(Err(file.blame(Some(row), error))),
            _ => return self.next_part(),
        };
        let first_row = span.position(0).row.or(self.counted_row.take());
        self.rows.start = row.max(span.rows.end);
        let page = file.storage.slide(&mut self.window, span.bytes.clone(), self.end_of_rows);
        let count = page.and_then(|page| {
            let bytes = &file.storage.in_window(&self.window)[page.clone()];
            let check = || file.check_rows(bytes, span.clone(), file.storage.compares_checksums());
            file.storage.check_once(span.number, check)?;
            (self.page, self.finder) = (page.start, file.frame.finder(page.len()));
            Ok(file.frame.count(bytes) as u64)
        });
        let Span { number, rows, .. } = span;
        let wanted = first_row.map(|first| first.max(row));
        Some(count.map_err(|error| file.blame(wanted, error.in_page(number))).map(|count| {
            let slot = |row: u64| row.saturating_sub(rows.start).min(count) as usize;
            let start = if span.checksum.is_some() { slot(row) } else { 0 };
            self.slots = start..slot(self.rows.end).max(start);
            self.first = Position { row: first_row, page: number, slot: start };
            self.counted_row = first_row.map(|row| row + count);
        }))
    }

    #[inline(never)]
    fn next_part(&mut self) -> Option<Result<()>> {
        let Range { start, end } = Some(self.later.clone()).filter(|rows| !rows.is_empty())?;
        (self.later.start, self.walk) = (end, None);
        Some(self.table.table().part_of(start).and_then(|index| {
            let first_row = self.table.table().slots[index].first_row;
            self.later.start = end.min(first_row + self.table.table().shared.files.rows(index));
            let part: &Part<_> = Borrow::borrow(&*self.part.insert(self.table.part(index)?));
            let file = &part.file;
            self.rows = start - first_row..self.later.start - first_row;
            let last = file.span_of_row(&file.storage, self.rows.end - 1);
            self.end_of_rows = last.map_or(u64::MAX, |span| span.bytes.end);
            // Row 0 is in the first data page, so the row map need not be read.
            let first = if self.rows.start == 0 {
                Seek::Page(file.data_pages.start)
            } else {
                Seek::Row(self.rows.start)
            };
            self.walk = Some(Walk::from(first));
            self.window.clear();
            Ok(())
        }))
    }

    /// Where the row that was given last lies in its file.
    fn position(&self) -> Option<Position> {
        let slot = self.slots.start.checked_sub(1);
        let slot = slot.filter(|&slot| slot >= self.first.slot)?;
        Some(Position { row: self.first.row.map(|row| row + slot as u64), slot, ..self.first })
    }

    /// The number of the row that was given last, among the table's rows.
    pub fn row(&self) -> Option<u64> {
        Some(self.position()?.row? + self.part().first_row)
    }

    /// Adds the file, row, page and slot of the row that was given last to an error about it.
    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        match self.position() {
            Some(at) => self.part().file.blame_record(at, error),
            None if self.part.is_some() => self.part().file.blame(None, error),
            None => self.table().blame(error),
        }
    }
}

impl<'a> Cursor<&'a Table<Memory>> {
    /// In memory the window is the whole file, so a row lives as long as the table does.
    #[inline(always)]
    pub fn next_in_place(&mut self) -> Option<Result<TupleView<'a>>> {
        Some(match self.next_slot()? {
            Ok(slot) => {
                let part = self.part?;
                self.validate(&part.reading, &part.file.storage.bytes, slot)
            }
            Err(error) => Err(error),
        })
    }
}
