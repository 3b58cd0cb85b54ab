//! Reading rows in order, with the bytes ahead already on their way to the cache.

use core::fmt;
use core::iter::FusedIterator;
use core::ops::{Bound, Range, RangeBounds};

use super::directory::span;
use super::fetch::Fetch;
use super::format::Post;
use super::outline::Position;
use super::tuple_file::{Shared, TupleFile};
use crate::check::Batch;
use crate::error::{Error, Result};
use crate::kernel::prefetch;
use crate::page::{PageSlot, PageView};
use crate::{TupleFormat, TupleView, View};

pub(super) const CACHE_LINE: usize = 64;
/// How far ahead of a page's start to prefetch. Hardware prefetch stops at every 4 KiB.
const LOOKAHEAD: usize = 8192;
/// What one row prefetches. Spread over the rows, the requests never fill the processor's queue.
type Stride = [u8; 3 * CACHE_LINE];
/// What is still prefetched on leaving a page with too few rows for it all.
const MAX_STRIDES_LEFT: usize = 22;

impl TupleFile {
    /// All rows in order. A bad row or page is one error item, and the scan goes on after it.
    pub fn scan(&self) -> Scan<'_> {
        Scan::new(self, Runs::all(&self.shared))
    }

    /// As [`scan`](Self::scan), for some rows, so that threads can share a file. If `rows` reaches
    /// past the last row, the last item is an error.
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
    pub fn scan_range(&self, rows: impl RangeBounds<u64>) -> Scan<'_> {
        Scan::new(self, Runs::of_rows(&self.shared, rows))
    }

    /// The data pages in order; a page's header has its number. A bad page is one error item.
    pub fn pages(&self) -> impl Iterator<Item = Result<PageView<'_>>> + Clone {
        Runs::all(&self.shared).map(|run| Ok(run?.page.searchable()))
    }
}

/// Consecutive slots of one page.
struct Run<'a> {
    pub page: PageView<'a>,
    number: u64,
    /// That of slot 0.
    first_row: Option<u64>,
    slots: Range<usize>,
}

/// The pages that a scan visits.
#[derive(Clone)]
struct Runs<'a> {
    shared: &'a Shared,
    route: Route<'a>,
}

#[derive(Clone)]
enum Route<'a> {
    /// Through the directory. `posts` start at the next page, unless its node is still to be found.
    Rows { rows: Range<u64>, posts: &'a [Post] },
    /// Through a bare file, which then needs no directory. A bad page ends the row numbers.
    Pages { pages: Range<u64>, next_row: Option<u64> },
}

impl<'a> Runs<'a> {
    pub fn all(shared: &'a Shared) -> Self {
        if !shared.store.rules.bare {
            return Self::of_rows(shared, ..);
        }
        Self {
            shared,
            route: Route::Pages { pages: 0..shared.store.page_count(), next_row: Some(0) },
        }
    }

    pub fn of_rows(shared: &'a Shared, rows: impl RangeBounds<u64>) -> Self {
        let directory = shared.directory();
        let rows = resolve_rows(rows, directory.cut.is_none().then(|| directory.end().row()));
        Self { shared, route: Route::Rows { rows, posts: &[] } }
    }
}

/// An open end is `row_count`, or else far past the last known row, which is what reports the fault.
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

impl<'a> Iterator for Runs<'a> {
    type Item = Result<Run<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let shared = self.shared;
        match &mut self.route {
            Route::Rows { rows, .. } if Range::is_empty(rows) => None,
            Route::Rows { rows, posts } => {
                let row = rows.start;
                Some(
                    next_listed(shared, rows, posts)
                        .map_err(|error| shared.blame(Some(row), error)),
                )
            }
            Route::Pages { pages, next_row } => {
                let (number, first_row) = (pages.next()?, next_row.take());
                let run = shared.store.bare_page(number).map(|page| {
                    *next_row = first_row.map(|row| row + page.len() as u64);
                    Run { page, number, first_row, slots: 0..page.len() }
                });
                Some(run.map_err(|error| shared.blame(first_row, error)))
            }
        }
    }
}

/// Takes the first page's worth of `rows`, whether or not it can be read.
#[inline]
fn next_listed<'a>(
    shared: &'a Shared,
    rows: &mut Range<u64>,
    posts: &mut &'a [Post],
) -> Result<Run<'a>> {
    if posts.len() < 2 {
        let row = rows.start;
        let leaf = shared.directory().leaf_of_row(&shared.store, row).map_err(|blocked| {
            rows.start = blocked.end.row();
            blocked.error
        })?;
        *posts = leaf.into_lead(row).follow(row, Post::row);
    }
    let span @ [start, end] = span(posts);
    let slots =
        (rows.start - start.row()) as usize..(rows.end.min(end.row()) - start.row()) as usize;
    (rows.start, *posts) = (end.row(), &posts[1..]);
    Ok(Run {
        page: shared.store.data_page(span)?,
        number: start.page(),
        first_row: Some(start.row()),
        slots,
    })
}

/// The rows of [`TupleFile::scan`] or [`TupleFile::scan_range`]. It allocates only for errors.
#[derive(Clone)]
#[must_use = "a scan reads nothing until it is iterated"]
pub struct Scan<'a> {
    /// The rows that have left `slots`, and come next.
    batch: Batch<'a, TupleFormat>,
    page: PageView<'a>,
    /// Those still to read, as stored: the next one is last.
    slots: &'a [PageSlot],
    ahead: &'a [Stride],
    /// Of the slot after the run's last.
    end: Position,
    runs: Runs<'a>,
}

impl<'a> Scan<'a> {
    fn new(file: &'a TupleFile, runs: Runs<'a>) -> Self {
        let end = Position { row: None, page: 0, slot: 0 };
        Self {
            batch: Batch::new(&file.desc),
            page: PageView::already_checked(&[]),
            slots: &[],
            ahead: &[],
            end,
            runs,
        }
    }

    /// Adds the path, row, page and slot of the row that was given last to an error about it, such as
    /// one from reading a nested value.
    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        let back = self.slots.len() + self.batch.len() + 1;
        let Some(slot) = self.end.slot.checked_sub(back) else {
            return self.runs.shared.blame(None, error);
        };
        let at =
            Position { row: self.end.row.map(|row| row - back as u64), page: self.end.page, slot };
        self.runs.shared.blame_record(at, error)
    }

    /// Validates the next rows of a page together. It may find none in an empty page.
    #[inline(never)]
    fn refill(&mut self) -> Option<Result<()>> {
        if self.slots.is_empty()
            && let Err(error) = self.turn_page()?
        {
            return Some(Err(error));
        }
        let (page, mut slots, mut ahead) = (self.page, self.slots, self.ahead);
        self.batch.refill(
            #[inline(always)]
            move || {
                let slot = slots.split_off_last()?;
                if let Some(stride) = ahead.split_off_first() {
                    prefetch_stride(stride);
                }
                Some(page.record_of(slot))
            },
        );
        self.slots = &self.slots[..self.slots.len() - self.batch.len()];
        self.ahead = self.ahead.get(self.batch.len()..).unwrap_or_default();
        Some(Ok(()))
    }

    #[inline]
    fn turn_page(&mut self) -> Option<Result<()>> {
        self.ahead.iter().take(MAX_STRIDES_LEFT).for_each(prefetch_stride);
        Some(self.runs.next()?.map(|Run { page, number, first_row, slots }| {
            let stored = page.stored_slots();
            self.page = page;
            self.slots = &stored[stored.len() - slots.end..stored.len() - slots.start];
            self.end = Position {
                row: first_row.map(|row| row + slots.end as u64),
                page: number,
                slot: slots.end,
            };

            let store = &self.runs.shared.store;
            let later = store.bytes[number as usize * store.rules.page_size..]
                .get(LOOKAHEAD..)
                .unwrap_or_default();
            let strides = later.as_chunks().0;
            let wanted = page.as_bytes().len().div_ceil(size_of::<Stride>());
            self.ahead = &strides[..strides.len().min(wanted)];
        }))
    }
}

#[inline(always)]
fn prefetch_stride(stride: &Stride) {
    stride.as_chunks::<CACHE_LINE>().0.iter().for_each(|line| prefetch(&line[0]));
}

impl<'a> Iterator for Scan<'a> {
    type Item = Result<TupleView<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(row) = self.batch.pop() {
                return Some(row.map(View).map_err(|error| self.blame(error)));
            }
            if let Err(error) = self.refill()? {
                return Some(Err(error));
            }
        }
    }
}

impl FusedIterator for Scan<'_> {}

impl fmt::Debug for Scan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scan").field("page", &self.end.page).finish_non_exhaustive()
    }
}
