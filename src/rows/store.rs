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

/// Tuples of one descriptor in memory. Each is checked at all levels on its way in, and never again.
///
/// They lie end to end in one buffer, and each takes one `usize` more. The buffers grow by a
/// sixteenth, so little room is ever spare. A push that fails changes nothing.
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
    /// No rows. It keeps a clone of `desc`.
    ///
    /// With a projection it keeps whole tuples, and checks only the fields that are shown. To keep
    /// only some fields, use a [`Splice`].
    pub fn new(desc: &TupleDesc) -> Self {
        Self { gate: Gate::new(desc), bytes: Vec::new(), ends: Vec::new() }
    }

    /// The descriptor of the rows, which has the schema and makes handles.
    #[inline]
    pub fn desc(&self) -> &TupleDesc {
        self.gate.desc()
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Adds a copy of a row. Only its lists, maps and structs still need a check.
    ///
    /// A row of the same schema in other bytes, as from an [`Evolution`](crate::Evolution), is
    /// written anew under this descriptor.
    ///
    /// # Errors
    /// The row has another schema, is stamped, or has a nested value that is not valid.
    #[inline]
    pub fn push(&mut self, row: TupleView<'_>) -> Result<()> {
        let tuple = self.gate.admit(row)?;
        self.append(&tuple);
        Ok(())
    }

    /// Validates a tuple at all levels, and adds a copy.
    ///
    /// # Errors
    /// The bytes are a stamped tuple, go on after the tuple's end, or are not valid.
    #[inline]
    pub fn push_bytes(&mut self, tuple: &[u8]) -> Result<()> {
        self.gate.admit_bytes(tuple).map(|()| self.append(tuple))
    }

    /// Adds the row that `splice` makes of one row for each of its inputs. [`Splice`] has an example.
    ///
    /// # Errors
    /// Those of [`Splice::write`], these rows are not of [`Splice::desc`], or a nested value is not valid.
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

    /// The row at `index`, in O(1), or `None` past the last.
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

    /// The rows in order.
    #[inline]
    pub fn iter(&self) -> RowsIter<'_> {
        RowsIter { rows: self, rest: 0..self.len() }
    }

    /// Keeps the rows for which `keep` is true, in their order and in linear time.
    pub fn retain(&mut self, keep: impl FnMut(TupleView<'_>) -> bool) {
        // Nothing moves before all are asked, so a panic in `keep` leaves every row.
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

    /// Removes all rows, and keeps their memory for the next.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Sorts the rows by `key`, in O(n log n). Rows with equal keys keep their order.
    ///
    /// While it runs it needs 24 bytes a row, and room for the encoded keys and then for a copy of the rows.
    ///
    /// # Panics
    /// If `key` was made from a descriptor of another schema.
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

    /// The bytes that the rows hold on the heap, with the room that is spare. It takes O(1).
    pub fn memory_size(&self) -> usize {
        self.bytes.capacity() + self.ends.capacity() * size_of::<usize>()
    }

    /// Gives back the room that is spare.
    pub fn shrink_to_fit(&mut self) {
        self.bytes.shrink_to_fit();
        self.ends.shrink_to_fit();
    }
}

/// Doubling would leave up to half of the memory unused, so only a small vector doubles.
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

/// The rows of [`Rows::iter`].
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
