//! Finding the rows in a range of keys, by binary search over a table that is sorted by its key.

use core::cmp::Ordering;
use core::ops::{Bound, Range, RangeBounds};

use super::files::Files;
use super::parts::Table;
use super::storage::Storage;
use crate::error::{ErrorKind, Result};
use crate::file::format::Record;
use crate::key::KeyValues;
use crate::tuple::TupleView;

impl<S: Storage> Table<S> {
    /// Returns the numbers of the rows whose keys lie in a range, in O(log n). Pass the result to
    /// [`scan_range`](Self::scan_range) to read the rows. A bound may give values for only the
    /// first fields of the key. Keys sort in ascending order, with NULL first.
    ///
    /// A number, a timestamp or a byte string in a bound need not fit its field: for a `u8` key,
    /// `(-1,)..(300,)` covers every row. If the last value of a bound is a float zero, it stands
    /// for both `0.0` and `-0.0`. A NaN stands only for its own bit pattern, which sorts before all
    /// numbers if its sign is negative, and after them otherwise. For a field that stores
    /// microseconds, a time from `std::time`, jiff or chrono is truncated just as it was when the
    /// row was written.
    ///
    /// # Errors
    /// Fails with [`NoIndex`](ErrorKind::NoIndex) unless the table
    /// [is in key order](Self::is_in_key_order). Also fails if a value has the wrong type for its
    /// field, or if a row that the search reads is damaged.
    pub fn key_range<K: KeyValues>(&self, keys: impl RangeBounds<K>) -> Result<Range<u64>> {
        let key = self.searchable_key()?;
        if !self.is_in_key_order()? {
            let why =
                "a range of keys needs rows that were written in key order, and these were not";
            return Err(self.blame(ErrorKind::NoIndex(why.into()).into()));
        }
        // The first row that does not come before the bound.
        let search = |values: &K, is_before: fn(Ordering) -> bool| {
            let (mut rows, limit) = (0..self.numbered_rows(), key.desc.limit(values)?);
            while !rows.is_empty() {
                let middle = rows.start.midpoint(rows.end);
                if is_before(
                    self.with_key(middle, |it| Ok(key.desc.compare_with_limit(it, &limit)))?,
                ) {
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
            Bound::Unbounded => self.numbered_rows(),
        };
        Ok(start..end.max(start))
    }

    /// Returns `true` if the table has a key and its rows are sorted by that key, as
    /// [`key_range`](Self::key_range) requires.
    ///
    /// # Errors
    /// Fails if a row that must be compared is damaged. Rows are read only by the first call, and
    /// only in a table of several files: it compares the last row of each part with the first row
    /// of the next, unless the key bounds in the commit already show their order.
    pub fn is_in_key_order(&self) -> Result<bool> {
        let Ok(key) = self.searchable_key() else { return Ok(false) };
        if let Some(&known) = self.shared.is_in_order.get() {
            return Ok(known);
        }
        let mut is_in_order = match &self.shared.files {
            Files::Open(files) => files.iter().flat_map(|it| &it.index).all(|it| it.is_in_order),
            Files::Listed(listed) => listed.commit.parts.iter().all(|it| it.facts.is_in_order == 1),
        };
        // The bounds in a commit treat both zeros as equal, and all NaNs too, but key order tells
        // them apart. So the bounds cannot be used for a key that has floats.
        let parts = self.shared.files.commit().filter(|_| !key.has_floats()).map(|it| &it.parts);
        let is_plain = |at: usize| parts.is_some_and(|it| it[at - 1].bounds[1] < it[at].bounds[0]);
        let mut seams =
            (1..self.slots.len()).filter(|&at| !is_plain(at)).map(|at| self.slots[at].first_row);
        while is_in_order
            && let Some(row) = seams.find(|row| (1..self.numbered_rows()).contains(row))
        {
            is_in_order = self.with_key(row - 1, |before| {
                self.with_key(row, |after| Ok(key.desc.compare(before, after).is_le()))
            })?;
        }
        Ok(*self.shared.is_in_order.get_or_init(|| is_in_order))
    }

    /// Validates the fields of a row's key, and gives them to `read`.
    fn with_key<T>(&self, row: u64, read: impl FnOnce(TupleView<'_>) -> Result<T>) -> Result<T> {
        let (part, span, slot) = self.place_of(row)?;
        let Record { page, bytes, at } = part.file.record(&span, slot)?;
        let view = part.reading.key_of(&page[bytes]);
        read(view.map_err(|error| part.file.blame_record(at, error))?)
    }
}
