//! The view of a map: a list of keys beside a list of values.

use core::fmt;
use core::iter::FusedIterator;

use super::from_field::{ColumnType, FromField, outcome};
use super::list::ListIter;
use super::value::{ListView, MapView, Shown};
use crate::check::{self, CheckedCell};
use crate::error::Result;
use crate::format::Rules;
use crate::layout::{Node, Shape};

impl<'a, K, V> MapView<'a, K, V> {
    /// `K` and `V` must accept the entries of `owner`, a map.
    #[inline(always)]
    pub(crate) fn open(
        owner: &'a Node,
        rules: &'static Rules,
        bytes: &'a [u8],
        base: usize,
    ) -> Result<Self> {
        let Shape::Map(entry) = &owner.shape else { unreachable!("only a map field is accepted") };
        let [keys, values] = check::open_map(entry, rules, bytes, base)
            .map_err(|error| error.located(&owner.path, base))?;
        Ok(Self {
            keys: ListView::of_array(owner, keys),
            values: ListView::of_array(owner, values),
        })
    }

    /// Returns the number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Returns whether the map has no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Returns the keys as a list. Key `i` goes with value `i`.
    #[inline]
    pub fn keys(&self) -> ListView<'a, K> {
        self.keys
    }

    /// Returns the values as a list. Value `i` goes with key `i`.
    #[inline]
    pub fn values(&self) -> ListView<'a, V> {
        self.values
    }

    /// Checks all entries and everything nested in them, in linear time.
    ///
    /// # Errors
    /// Fails if a key or a value is not valid at any level. The error describes the first fault,
    /// with its field path and byte offset.
    pub fn verify(&self) -> Result<()> {
        self.keys.verify().and_then(|()| self.values.verify())
    }

    pub(crate) fn erased(&self) -> MapView<'a> {
        MapView { keys: self.keys.erased(), values: self.values.erased() }
    }
}

impl<'a, K: FromField<'a>, V: FromField<'a>> MapView<'a, K, V> {
    /// Returns the value for `key`, or `None` if the map lacks that key. This takes time linear in
    /// the size of the keys.
    ///
    /// If the key is repeated, its last value is returned, as when Fory decodes into a native map.
    ///
    /// # Errors
    /// Fails if any key is not valid, or if the value that was found is not valid.
    pub fn get<Q>(&self, key: Q) -> Result<Option<V>>
    where
        K: PartialEq<Q>,
    {
        let mut keys = self.keys.iter()?;
        let mut found = None;
        for (index, stored) in core::iter::from_fn(|| keys.next_result()).enumerate() {
            if stored? == key {
                found = Some(index);
            }
        }
        found.map(|index| self.values.get(index)).transpose()
    }

    /// Checks the keys and the values once, in linear time, and returns an iterator over the
    /// entries. What is nested in a key or a value is checked when its entry is read.
    ///
    /// As with [`View::get`](crate::View::get), the iterator yields scalars as plain values, and
    /// nested keys and values in a `Result`.
    ///
    /// # Errors
    /// Fails if a key or a value is not valid, or is NULL where its Rust type cannot hold a NULL.
    /// The error describes the first fault.
    #[inline(always)]
    pub fn iter(&self) -> Result<MapIter<'a, K, V>> {
        Ok(MapIter { keys: self.keys.iter()?, values: self.values.iter()? })
    }
}

impl<K: ColumnType, V: ColumnType> ColumnType for MapView<'_, K, V> {
    #[inline]
    fn accepts(node: &Node) -> bool {
        matches!(&node.shape, Shape::Map(entry) if K::accepts(&entry[0]) && V::accepts(&entry[1]))
    }
}

impl<'a, K: FromField<'a>, V: FromField<'a>> FromField<'a> for MapView<'a, K, V> {
    outcome!(fallible);

    #[inline(always)]
    fn read(cell: CheckedCell<'a>) -> Result<Self> {
        let (bytes, base) = cell.nested();
        Self::open(cell.node(), cell.rules.nested(), bytes, base)
    }
}

impl<K, V> Clone for MapView<'_, K, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K, V> Copy for MapView<'_, K, V> {}

impl<K, V> fmt::Debug for MapView<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.erased().iter() {
            Ok(entries) => f
                .debug_map()
                .entries(entries.map(|(key, value)| (Shown(key), Shown(value))))
                .finish(),
            Err(error) => error.fmt(f),
        }
    }
}

/// An iterator over the entries of a checked map. [`MapView::iter`] returns it.
#[derive(Clone, Debug)]
pub struct MapIter<'a, K, V> {
    keys: ListIter<'a, K>,
    values: ListIter<'a, V>,
}

impl<'a, K: FromField<'a>, V: FromField<'a>> Iterator for MapIter<'a, K, V> {
    type Item = (K::Outcome<K>, V::Outcome<V>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some((self.keys.next()?, self.values.next()?))
    }

    /// `sum` and `for_each` are built on this method. Inlining it keeps the iterator in registers.
    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut state: B, mut step: F) -> B {
        for entry in self {
            state = step(state, entry);
        }
        state
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.keys.size_hint()
    }
}

impl<'a, K: FromField<'a>, V: FromField<'a>> ExactSizeIterator for MapIter<'a, K, V> {}

impl<'a, K: FromField<'a>, V: FromField<'a>> FusedIterator for MapIter<'a, K, V> {}
