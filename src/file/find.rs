//! Finding rows by key in a file that is in memory or mapped.

use std::collections::VecDeque;
use std::fmt;
use std::iter::{self, FusedIterator};
use std::ops::{Range, RangeBounds};

use super::batch::{BATCH, fetch};
use super::index::Index;
use super::search::Search;
use super::tuple_file::TupleFile;
use crate::error::Result;
use crate::key::KeyValues;
use crate::page::PageView;
use crate::tuple::TupleView;

impl TupleFile {
    /// Every row whose [key](super::WriteOptions::key) has these values, in row order. Finding the
    /// first takes a page of the index beyond what [`get`](Self::get) reads.
    ///
    /// Floats match as in SQL: `0.0` finds `-0.0`, and a NaN finds every NaN. Looking for a NaN
    /// reads every row.
    ///
    /// ```
    /// use tupleview::TupleDesc;
    /// use tupleview::file::{TupleFile, WriteOptions};
    ///
    /// let desc = TupleDesc::new(&"n:i32".parse()?)?;
    /// let mut writer = WriteOptions::new().key(["n"]).stream(Vec::new(), &desc)?;
    /// [1, 5, 5, 8].into_iter().try_for_each(|n: i32| writer.push_bytes(&n.to_le_bytes()).map(drop))?;
    /// let file = TupleFile::from_bytes(writer.into_inner()?)?;
    /// assert_eq!((file.find((5,))?.count(), file.find((6,))?.count()), (2, 0));
    /// assert_eq!(file.key_range((2,)..=(8,))?, 1..4);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NoIndex`](crate::ErrorKind::NoIndex), or there is not a value that suits each field of the
    /// key. Damage that could hide a row with the key is an error item.
    #[inline]
    pub fn find(&self, key: impl KeyValues) -> Result<Find<'_>> {
        Ok(Find { file: self, search: self.shared.search(&key)?, row: None })
    }

    /// What [`find`](Self::find) gives for each of `keys`, in their order.
    ///
    /// It takes 32 keys at a time and overlaps their cache misses.
    pub fn find_many<I: IntoIterator<Item: KeyValues>>(
        &self,
        keys: I,
    ) -> impl Iterator<Item = Result<Find<'_>>> {
        let (mut keys, mut ready) = (keys.into_iter().fuse(), VecDeque::with_capacity(BATCH));
        iter::from_fn(move || {
            if ready.is_empty() {
                ready.extend(keys.by_ref().take(BATCH).map(|key| self.find(key)));
                self.prefetch_found(&ready);
            }
            ready.pop_front()
        })
    }

    /// Whatever fails here fails again when the row is asked for.
    #[inline(never)]
    fn prefetch_found(&self, finds: &VecDeque<Result<Find<'_>>>) {
        let (store, finds) = (&self.shared.store, finds.iter().flatten());
        let searches = finds.filter_map(|find| Some((find.search.index, find.search.hash()?)));
        searches.clone().for_each(|(index, hash)| index.prefetch(store, hash));
        let first = |(index, hash): (&Index, u64)| index.probe(hash).next_row(index, store).ok()?;
        let mut rows = [0; BATCH];
        let len = rows
            .iter_mut()
            .zip(searches.filter_map(first))
            .map(|(place, row)| *place = row)
            .count();
        if len > 0 {
            fetch(self, &rows[..len], &mut [None; BATCH]);
        }
    }

    /// The rows whose keys lie in a range, for [`scan_range`](Self::scan_range), in O(log n). A bound
    /// may have only the key's first fields. Keys ascend, with NULL first.
    ///
    /// A number, a timestamp or bytes need not fit their field: for a `u8`, `(-1,)..(300,)` is every
    /// key. If a bound's last value is a zero, it stands for both `0.0` and `-0.0`. A microsecond
    /// field cuts a time of `std::time`, jiff or chrono here too, as it did when the row was written.
    ///
    /// # Errors
    /// [`NoIndex`](crate::ErrorKind::NoIndex), also if the rows were not written in key order; a
    /// value is of another type than its field; or a row on the way is bad.
    pub fn key_range<K: KeyValues>(&self, keys: impl RangeBounds<K>) -> Result<Range<u64>> {
        self.shared.key_range(&self.shared.store, keys)
    }
}

/// The rows of [`TupleFile::find`].
#[must_use = "no row is read until this is iterated"]
pub struct Find<'a> {
    file: &'a TupleFile,
    search: Search<'a, &'a [u8]>,
    row: Option<u64>,
}

impl Find<'_> {
    /// The number of the row that was given last.
    pub fn row(&self) -> Option<u64> {
        self.row
    }
}

impl<'a> Iterator for Find<'a> {
    type Item = Result<TupleView<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let shared = &*self.file.shared;
        let found = self.search.next(shared, &shared.store).transpose()?;
        Some(found.and_then(|(page, at)| {
            self.row = at.row;
            let view = TupleView::new(
                &self.file.desc,
                PageView::already_checked(page).known_record(at.slot),
            );
            view.map_err(|error| shared.blame_record(at, error))
        }))
    }
}

impl FusedIterator for Find<'_> {}

impl fmt::Debug for Find<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Find").field("row", &self.row).finish_non_exhaustive()
    }
}
