//! Sorts rows by their encoded keys, a few bytes at a time, so that each comparison is one of integers.
//!
//! ```text
//! entry: | 11 bytes of the key, with zeros after its end | the row's index: 5 bytes |
//! ```
//!
//! The index makes the sort stable. Entries that tie are given their keys' next bytes, and sorted again.

use alloc::vec;
use alloc::vec::Vec;

use crate::key::KeyDesc;
use crate::tuple::TupleView;

const KEY_BYTES: usize = 11;

/// The bits that hold a row's index. They are enough: 2^40 rows would take 8 TiB for their end
/// offsets alone.
const INDEX_BITS: u32 = u128::BITS - 8 * KEY_BYTES as u32;

/// Returns the indexes of the rows, in the order of their keys. The rows must have the key's
/// schema.
pub(super) fn sorted_order<'a>(
    rows: impl ExactSizeIterator<Item = TupleView<'a>>,
    key: &KeyDesc,
) -> impl ExactSizeIterator<Item = usize> {
    let (mut keys, mut starts) = (Vec::new(), Vec::with_capacity(rows.len() + 1));
    starts.push(0);
    for row in rows {
        key.encode(row, &mut keys).expect("the row has the key's schema");
        starts.push(keys.len());
    }
    // The padding lets a whole entry be loaded from the last key too.
    keys.extend([0; size_of::<u128>()]);
    let entry_of = |index: usize, depth: usize| {
        let at = starts[index] + depth;
        let bytes = u128::from_be_bytes(*keys[at..].first_chunk().expect("zeros follow the keys"));
        let len = (starts[index + 1] - at).min(KEY_BYTES);
        bytes & !(u128::MAX >> (8 * len)) | index as u128
    };

    let mut entries: Vec<_> = (0..starts.len() - 1).map(|index| entry_of(index, 0)).collect();
    // An explicit stack, because keys can be long enough for recursion to overflow the call stack.
    let mut unsorted = vec![(0..entries.len(), 0)];
    while let Some((range, depth)) = unsorted.pop() {
        let (mut start, depth) = (range.start, depth + KEY_BYTES);
        entries[range.clone()].sort_unstable();
        for ties in entries[range].chunk_by_mut(|a, b| a >> INDEX_BITS == b >> INDEX_BITS) {
            // No key is a prefix of another, so if one of the tied keys ends here, they all do.
            let first = index_of(ties[0]);
            if ties.len() > 1 && starts[first] + depth < starts[first + 1] {
                ties.iter_mut().for_each(|entry| *entry = entry_of(index_of(*entry), depth));
                unsorted.push((start..start + ties.len(), depth));
            }
            start += ties.len();
        }
    }
    entries.into_iter().map(index_of)
}

fn index_of(entry: u128) -> usize {
    (entry & ((1 << INDEX_BITS) - 1)) as usize
}
