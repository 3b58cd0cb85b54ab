//! Checked tuples, end to end in one buffer.

use alloc::vec::Vec;
use core::fmt;
use core::iter::FusedIterator;
use core::ops::Range;

use super::sort::sorted_order;
use super::splice::Splice;
use crate::error::{ErrorKind, Result};
use crate::format::append_whole;
use crate::key::KeyDesc;
use crate::tuple::{Gate, TupleDesc, TupleView};

/// An in-memory collection of tuples that share one descriptor. Each tuple is validated once,
/// nested values included, when it is added, and never again.
///
/// The tuples are stored end to end in one buffer, and a second buffer holds one `usize` for each.
/// The buffers grow by a sixteenth at a time, so they never have much spare capacity. A push that
/// fails changes nothing.
///
/// ```
/// use tupleview::key::{KeyDesc, Order};
/// use tupleview::{Rows, TupleBuilder, TupleDesc};
///
/// let desc = TupleDesc::new(&"city:text, points:i64".parse()?)?;
/// let (score, points) = (desc.columns::<(&str, i64)>(["city", "points"])?, desc.column::<i64>("points")?);
/// let (mut rows, mut builder) = (Rows::new(&desc), TupleBuilder::new(&desc));
/// for values in [("Oslo", 3), ("Bern", 9), ("Rome", -1)] {
///     rows.push(builder.write_view(&score, values)?)?;
/// }
///
/// rows.retain(|row| row.get(points) > 0);
/// rows.sort_by_key(&KeyDesc::new(&desc, [("city", Order::ASCENDING)])?);
/// assert!(rows.iter().map(|row| row.get(&score)).eq([("Bern", 9), ("Oslo", 3)]));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct Rows {
    gate: Gate,
    bytes: Vec<u8>,
    /// Where each row ends, which is where the next starts.
    ends: Vec<usize>,
}

impl Rows {
    /// Creates an empty collection, which keeps a clone of `desc`.
    ///
    /// If `desc` is a projection, the collection still stores whole tuples, and validates only the
    /// fields that the projection shows. To store only some fields, use a [`Splice`].
    pub fn new(desc: &TupleDesc) -> Self {
        Self { gate: Gate::new(desc), bytes: Vec::new(), ends: Vec::new() }
    }

    /// Returns the descriptor of the rows, which holds the schema and makes handles.
    #[inline]
    pub fn desc(&self) -> &TupleDesc {
        self.gate.desc()
    }

    /// Returns the number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Returns `true` if there are no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Adds a copy of a row. A view is already validated except for its lists, maps and structs, so
    /// only those are checked here.
    ///
    /// A row that shows the same schema but is stored differently, such as one from an
    /// [`Evolution`](crate::Evolution), is rewritten in the layout of this collection's descriptor.
    ///
    /// # Errors
    /// Fails if the row has another schema, if it is stamped (its bytes start with the descriptor's
    /// fingerprint), or if it has a nested value that is not valid.
    #[inline]
    pub fn push(&mut self, row: TupleView<'_>) -> Result<()> {
        let tuple = self.gate.admit(row)?;
        self.append(&tuple);
        Ok(())
    }

    /// Validates a tuple, nested values included, and adds a copy of it.
    ///
    /// # Errors
    /// Fails if the tuple is stamped (it starts with the descriptor's fingerprint), if more bytes
    /// follow the end of the tuple, or if the tuple is not valid.
    #[inline]
    pub fn push_bytes(&mut self, tuple: &[u8]) -> Result<()> {
        self.gate.admit_bytes(tuple).map(|()| self.append(tuple))
    }

    /// Adds the row that `splice` builds from `inputs`, which holds one row for each input of the
    /// splice. [`Splice`] has an example.
    ///
    /// # Errors
    /// Fails if this collection's descriptor is not [`Splice::desc`], or if a nested value is not
    /// valid. Like [`Splice::write`], it also fails if there is not exactly one row for each input,
    /// if a row does not have the schema of its input, or if the tuple would be too large for its
    /// offsets.
    #[inline]
    pub fn push_spliced<'a>(
        &mut self,
        splice: &Splice,
        inputs: impl AsRef<[TupleView<'a>]>,
    ) -> Result<()> {
        let (Self { gate, bytes, ends }, inputs) = (self, inputs.as_ref());
        if splice.desc() != gate.desc() {
            let why = "these rows are not of the splice's descriptor: make them with `Rows::new(splice.desc())`";
            return Err(ErrorKind::SchemaMismatch(why.into()).into());
        }
        let copied: usize = inputs.iter().map(|input| input.as_bytes().len()).sum();
        make_room(bytes, gate.desc().min_size() + copied);
        make_room(ends, 1);
        let start = bytes.len();
        append_whole(bytes, |bytes| {
            splice.write(inputs, bytes)?;
            #[allow(unsafe_code)]
            // SAFETY: a splice writes a valid tuple of its descriptor, which is equal to this one.
            gate.check_nested(unsafe { TupleView::new_unchecked(gate.desc(), &bytes[start..]) })
        })?;
        ends.push(bytes.len());
        Ok(())
    }

    #[inline]
    fn append(&mut self, tuple: &[u8]) {
        make_room(&mut self.bytes, tuple.len());
        make_room(&mut self.ends, 1);
        self.bytes.extend_from_slice(tuple);
        self.ends.push(self.bytes.len());
    }

    /// Returns the row at `index` in O(1), or `None` if `index` is out of range.
    #[inline]
    pub fn get(&self, index: usize) -> Option<TupleView<'_>> {
        (index < self.len()).then(|| self.row(index))
    }

    #[inline(always)]
    fn row(&self, index: usize) -> TupleView<'_> {
        #[allow(unsafe_code)]
        // SAFETY: each range is that of a tuple which passed the gate or came from a splice, and
        // rows only ever move whole.
        unsafe {
            TupleView::new_unchecked(self.desc(), &self.bytes[self.range(index)])
        }
    }

    #[inline(always)]
    fn range(&self, index: usize) -> Range<usize> {
        self.start(index)..self.ends[index]
    }

    #[inline(always)]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    /// Returns an iterator over the rows, in order.
    #[inline]
    pub fn iter(&self) -> RowsIter<'_> {
        RowsIter { rows: self, rest: 0..self.len() }
    }

    /// Keeps only the rows for which `keep` returns true, without changing their order. It takes
    /// linear time.
    pub fn retain(&mut self, keep: impl FnMut(TupleView<'_>) -> bool) {
        // No row is moved until `keep` has seen them all, so a panic in `keep` loses no row.
        let verdicts: Vec<bool> = self.iter().map(keep).collect();
        let (mut start, mut kept) = (0, 0);
        for (index, is_kept) in verdicts.into_iter().enumerate() {
            let end = self.ends[index];
            if is_kept {
                let to = self.start(kept);
                self.bytes.copy_within(start..end, to);
                self.ends[kept] = to + (end - start);
                kept += 1;
            }
            start = end;
        }
        self.truncate(kept);
    }

    /// Keeps the first `len` rows, or all if there are fewer.
    pub fn truncate(&mut self, len: usize) {
        self.ends.truncate(len);
        self.bytes.truncate(self.start(self.len()));
    }

    /// Removes all rows, but keeps the memory for reuse.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Sorts the rows by `key`, in O(n log n). Rows with equal keys keep their order.
    ///
    /// While it runs, the sort needs 24 extra bytes for each row, plus room first for the encoded
    /// keys and then for a copy of the rows.
    ///
    /// # Panics
    /// Panics if `key` was made from a descriptor with another schema.
    #[track_caller]
    pub fn sort_by_key(&mut self, key: &KeyDesc) {
        key.assert_shown_by(self.desc());
        let order = sorted_order(self.iter(), key);
        let mut bytes = Vec::with_capacity(self.bytes.len());
        let ends = order.map(|index| {
            bytes.extend_from_slice(&self.bytes[self.range(index)]);
            bytes.len()
        });
        self.ends = ends.collect();
        self.bytes = bytes;
    }

    /// Returns the number of bytes that the rows hold on the heap, including spare capacity. It
    /// takes O(1).
    pub fn memory_size(&self) -> usize {
        self.bytes.capacity() + self.ends.capacity() * size_of::<usize>()
    }

    /// Frees the spare capacity.
    pub fn shrink_to_fit(&mut self) {
        self.bytes.shrink_to_fit();
        self.ends.shrink_to_fit();
    }
}

/// Reserves room for `more` items. Doubling would leave up to half of the memory unused, so only a
/// small vector doubles.
#[inline(always)]
fn make_room<T>(items: &mut Vec<T>, more: usize) {
    if items.capacity() - items.len() < more {
        let doubled = items.len().min(4096 / size_of::<T>());
        items.reserve_exact(more.max(doubled).max(items.len() / 16));
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

impl<'a> IntoIterator for &'a Rows {
    type Item = TupleView<'a>;
    type IntoIter = RowsIter<'a>;

    #[inline]
    fn into_iter(self) -> RowsIter<'a> {
        self.iter()
    }
}

/// An iterator over the rows of a [`Rows`], returned by [`Rows::iter`].
#[derive(Clone)]
pub struct RowsIter<'a> {
    rows: &'a Rows,
    rest: Range<usize>,
}

impl<'a> Iterator for RowsIter<'a> {
    type Item = TupleView<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some(self.rows.row(self.rest.next()?))
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        Some(self.rows.row(self.rest.nth(skipped)?))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.size_hint()
    }
}

impl DoubleEndedIterator for RowsIter<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        Some(self.rows.row(self.rest.next_back()?))
    }
}

impl ExactSizeIterator for RowsIter<'_> {}

impl FusedIterator for RowsIter<'_> {}

impl fmt::Debug for RowsIter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RowsIter").field("left", &self.rest.len()).finish()
    }
}
