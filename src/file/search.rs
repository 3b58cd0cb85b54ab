//! Finding rows by key, wherever the pages come from. The index only suggests; the row decides.

use core::cmp::Ordering;
use core::ops::{Bound, Deref, Range, RangeBounds};

use super::fetch::Fetch;
use super::index::{Index, Probe};
use super::outline::{Outline, Position};
use crate::error::{ErrorKind, Result};
use crate::key::{Given, Hashes, KeyValues};
use crate::page::PageView;
use crate::tuple::TupleView;

pub(super) struct Search<'a, B> {
    pub index: &'a Index,
    given: Given,
    candidates: Candidates<B>,
}

/// The rows that may have the key, in order.
enum Candidates<B> {
    OfHash(u64, Probe<B>),
    /// Each probe with the row that it gave last, if that is still to be looked at.
    OfHashes(Vec<(Probe<B>, Option<u64>)>),
    All(Range<u64>),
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
        let candidates = match index.key.desc.hashes_of(&given)? {
            Hashes::One(hash) => Candidates::OfHash(hash, index.probe(hash)),
            Hashes::Several(hashes) => {
                Candidates::OfHashes(hashes.iter().map(|&hash| (index.probe(hash), None)).collect())
            }
            Hashes::Any => Candidates::All(0..index.rows),
        };
        Ok(Search { index, given, candidates })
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
            let (mut rows, limit) = (0..index.rows, index.key.desc.limit(values)?);
            while !rows.is_empty() {
                let middle = rows.start.midpoint(rows.end);
                let (page, at) = self.page_of_row(pages, middle)?;
                let key = self.key_of(index, &page, at)?;
                if is_before(index.key.desc.compare_with_limit(key, &limit)) {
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
    fn key_of<'a>(&self, index: &'a Index, page: &'a [u8], at: Position) -> Result<TupleView<'a>> {
        let view = index.key.view(PageView::already_checked(page).known_record(at.slot));
        view.map_err(|error| self.blame_record(at, error))
    }
}

impl<B: Deref<Target = [u8]>> Search<'_, B> {
    /// The hash of the key, if it has only one.
    pub fn hash(&self) -> Option<u64> {
        if let Candidates::OfHash(hash, _) = self.candidates { Some(hash) } else { None }
    }

    /// The page and the position of the next row with the key. A row that may have it, but cannot
    /// be read, is an error.
    #[inline(always)]
    pub fn next<'a, F: Fetch<Bytes<'a> = B>>(
        &mut self,
        outline: &Outline,
        pages: &'a F,
    ) -> Result<Option<(B, Position)>> {
        while let Some(row) =
            self.next_candidate(pages).map_err(|error| outline.blame(None, error))?
        {
            let (page, at) = outline.page_of_row(pages, row)?;
            if self.index.key.desc.matches(outline.key_of(self.index, &page, at)?, &self.given) {
                return Ok(Some((page, at)));
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn next_candidate<'a, F: Fetch<Bytes<'a> = B>>(&mut self, pages: &'a F) -> Result<Option<u64>> {
        match &mut self.candidates {
            Candidates::OfHash(_, probe) => probe.next_row(self.index, pages),
            Candidates::OfHashes(probes) => least_row(probes, self.index, pages),
            Candidates::All(rows) => Ok(rows.next()),
        }
    }
}

/// Takes the row from every probe that has it, as two hashes can share their entries.
#[cold]
fn least_row<'a, F: Fetch>(
    probes: &mut [(Probe<F::Bytes<'a>>, Option<u64>)],
    index: &Index,
    pages: &'a F,
) -> Result<Option<u64>> {
    for (probe, row) in probes.iter_mut().filter(|(_, row)| row.is_none()) {
        *row = probe.next_row(index, pages)?;
    }
    let least = probes.iter().filter_map(|&(_, row)| row).min();
    probes.iter_mut().filter(|(_, row)| *row == least).for_each(|(_, row)| *row = None);
    Ok(least)
}
