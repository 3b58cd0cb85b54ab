//! The builder of a map: its keys as one list, then its values as another.

use core::fmt;

use super::list::ListBuilder;
use super::pending::Pending;
use super::sink::{NodeOf, Sink, Target};
use super::to_field::ToField;
use crate::error::{Error, Result};
use crate::format::WORD;
use crate::kernel;
use crate::layout::{Node, Shape};

const KEYS: usize = 0;
const VALUES: usize = 1;
const DONE: usize = 2;

impl<'w> Sink<'w> {
    /// Starts a map of exactly `len` entries.
    ///
    /// # Errors
    /// Fails if the sink's type is not a map.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn map(self, len: usize) -> Result<MapBuilder<'w>> {
        match &self.node().shape {
            Shape::Map(_) => Ok(MapBuilder::start(self, len)),
            _ => Err(self.refuse("a map")),
        }
    }
}

impl ListBuilder<'_> {
    /// Starts the next item, a map of exactly `len` entries.
    ///
    /// # Errors
    /// Fails if the list already has all its items, or if the item type is not a map.
    pub fn map(&mut self, len: usize) -> Result<MapBuilder<'_>> {
        self.next_sink(true)?.map(len)
    }
}

/// A builder that writes all the keys of a map and then all its values. If it is dropped
/// unfinished, everything written to the map is discarded.
///
/// You can pass a `BTreeMap` or a `HashMap` straight to `set`. Use this builder to write the
/// entries in an order of your own.
///
/// ```
/// use tupleview::{RowBuilder, RowDesc, RowView};
///
/// let desc = RowDesc::new(&"stock:map<text,i64>".parse()?)?;
/// let mut builder = RowBuilder::new(&desc);
/// let mut row = builder.start();
/// row.map("stock", 2)?.finish_with([("nut", 25), ("bolt", 40)])?;
/// assert_eq!(format!("{:?}", RowView::new(&desc, row.finish()?)?), r#"{"stock": {"nut": 25, "bolt": 40}}"#);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[must_use = "the map is discarded unless it is finished"]
pub struct MapBuilder<'w> {
    pending: Pending<'w>,
    node: &'w Node,
    len: usize,
    /// How many of the two lists, keys and values, are finished. It is also the index of the next
    /// list's node in the map's entry.
    stage: usize,
}

impl<'w> MapBuilder<'w> {
    #[inline(always)]
    fn start(sink: Sink<'w>, len: usize) -> Self {
        let (node, pending) = (sink.node(), Pending::new(sink));
        kernel::append(pending.sink.buffer, &[], &[0; WORD], false);
        Self { pending, node, len, stage: KEYS }
    }

    /// Starts the list of keys, which must be finished before the values are started.
    ///
    /// # Errors
    /// Fails if the keys are already finished, or if there are too many for the format's offsets.
    #[inline(always)]
    pub fn keys(&mut self) -> Result<ListBuilder<'_>> {
        let len = self.len;
        self.keys_sink()?.list(len)
    }

    /// Returns the sink for the keys. It must be given a list with one item for each entry of the
    /// map.
    #[inline(always)]
    pub(crate) fn keys_sink(&mut self) -> Result<Sink<'_>> {
        self.require(KEYS)?;
        Ok(self.half(KEYS))
    }

    /// Starts the list of values, which must be written in the order of their keys.
    ///
    /// # Errors
    /// Fails if the keys are not finished yet, if the values are already finished, or if there are
    /// too many values for the format's offsets.
    #[inline(always)]
    pub fn values(&mut self) -> Result<ListBuilder<'_>> {
        let len = self.len;
        self.values_sink()?.list(len)
    }

    /// Returns the sink for the values. It must be given a list with one item for each entry of the
    /// map.
    #[inline(always)]
    pub(crate) fn values_sink(&mut self) -> Result<Sink<'_>> {
        self.require(VALUES)?;
        let (start, buffer) = (self.pending.start, &mut *self.pending.sink.buffer);
        let keys_size = (buffer.len() - start - WORD) as u64;
        buffer[start..start + WORD].copy_from_slice(&keys_size.to_le_bytes());
        Ok(self.half(VALUES))
    }

    /// Finishes the map, which becomes the value of the field or item that it was started for.
    ///
    /// # Errors
    /// Fails if the values are not finished, or if the map is too large for the offsets of its
    /// container.
    #[inline(always)]
    pub fn finish(self) -> Result<()> {
        self.require(DONE)?;
        self.pending.finish()
    }

    /// Writes the keys and values of `entries` and finishes the map. It iterates over `entries`
    /// twice.
    ///
    /// # Errors
    /// Fails if the number of entries is not the length that the map was started with, or if a key
    /// or value does not suit its type.
    #[inline(always)]
    pub fn finish_with<K: ToField, V: ToField>(
        self,
        entries: impl IntoIterator<Item = (K, V), IntoIter: Clone>,
    ) -> Result<()> {
        self.finish_by(
            entries.into_iter(),
            #[inline(always)]
            |key, sink| key.write_to(sink),
            #[inline(always)]
            |value, sink| value.write_to(sink),
        )
    }

    #[inline(always)]
    pub(crate) fn finish_by<K, V>(
        mut self,
        entries: impl Iterator<Item = (K, V)> + Clone,
        write_key: impl Fn(K, Sink<'_>) -> Result<()>,
        write_value: impl Fn(V, Sink<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut keys = self.keys()?;
        for (key, _) in entries.clone() {
            keys.push_with(
                #[inline(always)]
                |sink| write_key(key, sink),
            )?;
        }
        keys.finish()?;
        let mut values = self.values()?;
        for (_, value) in entries {
            values.push_with(
                #[inline(always)]
                |sink| write_value(value, sink),
            )?;
        }
        values.finish()?;
        self.finish()
    }

    #[inline(always)]
    fn require(&self, stage: usize) -> Result<()> {
        if self.stage == stage {
            return Ok(());
        }
        Err(self.pending.locate(Error::invalid_input(
            "a map needs its keys finished, then its values, once each",
        )))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn half(&mut self, stage: usize) -> Sink<'_> {
        let Sink { ref mut buffer, names_itself, .. } = self.pending.sink;
        let node = NodeOf::Half(self.node, stage as u8);
        let target = Target::appended(self.pending.sink.target.rules.nested(), self.pending.start);
        Sink { buffer, target, node, tally: Some(&mut self.stage), names_itself }
    }
}

impl fmt::Debug for MapBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MapBuilder")
            .field("len", &self.len)
            .field("finished_halves", &self.stage)
            .finish()
    }
}
