//! Finding rows by key, wherever the pages come from. The index only suggests; the row decides.

use core::cmp::Ordering;
use core::ops::{Bound, Deref, Range, RangeBounds};

use super::fetch::Fetch;
use super::index::{Index, Probe};
use super::outline::{Outline, Position};
use crate::error::{ErrorKind, Result};
use crate::key::{Given, KeyValues};
use crate::page::PageView;

pub(super) struct Search<'a, B> {
    pub index: &'a Index,
    pub hash: u64,
    given: Given,
    probe: Probe<B>,
}

impl Outline {
    #[inline(always)]
    fn require_index(&self) -> Result<&Index> {
        let why = "the file has no key; write it again with one";
        self.index.as_ref().ok_or_else(|| self.blame(None, ErrorKind::NoIndex(why.into()).into()))
    }

    #[inline]
    pub fn search<B>(&self, values: &impl KeyValues) -> Result<Search<'_, B>> {
        let (index, mut given) = (self.require_index()?, Given::default());
        index.key.desc.give(values, &mut given)?;
        let hash = index.key.desc.hash_given(&given)?;
        Ok(Search { index, hash, given, probe: index.probe(hash) })
    }

    /// Two binary searches over the rows.
    pub fn key_range<K: KeyValues>(
        &self,
        pages: &impl Fetch,
        keys: impl RangeBounds<K>,
    ) -> Result<Range<u64>> {
        let index = self.require_index()?;
        if !index.is_in_order {
            let why =
                "a range of keys needs rows that were written in key order, and these were not";
            return Err(self.blame(None, ErrorKind::NoIndex(why.into()).into()));
        }
        // The first row that does not come before the bound.
        let search = |values: &K, is_before: fn(Ordering) -> bool| {
            let (mut rows, mut given) = (0..index.rows, Given::default());
            index.key.desc.give(values, &mut given)?;
            while !rows.is_empty() {
                let middle = rows.start.midpoint(rows.end);
                let (page, at) = self.page_of_row(pages, middle)?;
                if is_before(self.compare(index, &page, at, &given)?) {
                    rows.start = middle + 1;
                } else {
                    rows.end = middle;
                }
            }
            Result::<u64>::Ok(rows.start)
        };
        let start = match keys.start_bound() {
            Bound::Included(values) => search(values, Ordering::is_lt)?,
            Bound::Excluded(values) => search(values, Ordering::is_le)?,
            Bound::Unbounded => 0,
        };
        let end = match keys.end_bound() {
            Bound::Included(values) => search(values, Ordering::is_le)?,
            Bound::Excluded(values) => search(values, Ordering::is_lt)?,
            Bound::Unbounded => index.rows,
        };
        Ok(start..end.max(start))
    }

    #[inline(always)]
    fn compare(&self, index: &Index, page: &[u8], at: Position, given: &Given) -> Result<Ordering> {
        let view = index.key.view(PageView::already_checked(page).known_record(at.slot));
        Ok(index.key.desc.compare_given(view.map_err(|error| self.blame_record(at, error))?, given))
    }
}

impl<B: Deref<Target = [u8]>> Search<'_, B> {
    /// The page and the position of the next row with the key. A row that may have it, but cannot
    /// be read, is an error.
    #[inline(always)]
    pub fn next<'a, F: Fetch<Bytes<'a> = B>>(
        &mut self,
        outline: &Outline,
        pages: &'a F,
    ) -> Result<Option<(B, Position)>> {
        while let Some(row) =
            self.probe.next_row(self.index, pages).map_err(|error| outline.blame(None, error))?
        {
            let (page, at) = outline.page_of_row(pages, row)?;
            if outline.compare(self.index, &page, at, &self.given)?.is_eq() {
                return Ok(Some((page, at)));
            }
        }
        Ok(None)
    }
}
