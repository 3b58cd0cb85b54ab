//! Layouts that show the same bytes as other fields: some of the stored ones, or another layout's.

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;

use super::hold::Hold;
use super::matching::{Match, Pairs, Terms};
use super::place::Place;
use super::tree::{Fallback, Layout, Node, Shape};
use crate::error::Result;
use crate::schema::DataType::{Timestamp, TimestampTz};
use crate::schema::Schema;

/// A view reads values in place, so no type may change.
const IN_PLACE: Terms = Terms {
    missing: "is required, but is not stored",
    nullable: Some("is required, but is stored as nullable"),
    converts: |_, _| false,
    differs: |stored, wanted| format!("is stored as {stored}, not {wanted}"),
};

/// Fory's languages disagree on what is nullable, so it is a row's NULL that is refused, and not
/// its schema. They have one type for both timestamps.
const IN_PLACE_BY_BITS: Terms = Terms {
    nullable: None,
    converts: |from, to| matches!((from, to), (Timestamp | TimestampTz, Timestamp | TimestampTz)),
    ..IN_PLACE
};

impl Layout {
    /// The same record, showing the fields of `schema`, which are all stored ones.
    pub(super) fn showing(&self, schema: Schema) -> Result<Self> {
        let stored = |name| self.stored_schema().index_of(name);
        let indexes = schema.fields().iter().filter_map(|field| stored(field.name()));
        let shown = indexes.map(|index| self.places[index]).collect();
        self.showing_places(self.places.to_vec(), shown, schema)
    }

    /// The same record, showing the fields of `wanted` at every level, by name.
    ///
    /// # Errors
    /// One that lists every difference that a view cannot read past.
    pub(crate) fn read_as(&self, wanted: &Self) -> Result<Self> {
        // A derived type can pass the limits, on which the rest relies.
        wanted.to_schema()?;
        let terms = if self.rules.has_bit_per_field() { IN_PLACE_BY_BITS } else { IN_PLACE };
        self.matched(wanted, &terms.pair(self, wanted, &|name| self.index_of(name).ok())?)
    }

    fn matched(&self, wanted: &Self, pairs: &Pairs) -> Result<Self> {
        let (mut nodes, mut places) = (self.nodes.to_vec(), self.places.to_vec());
        let mut shown = Vec::new();
        for (node, pair) in wanted.nodes.iter().zip(pairs) {
            shown.push(match pair {
                Some((index, parts)) => {
                    let index = self.shown[*index].index as usize;
                    nodes[index] = matched_node(&nodes[index], node, parts)?;
                    places[index].nullable = nodes[index].nullable;
                    places[index]
                }
                None => {
                    nodes.push(absent_node(node)?);
                    Place { index: nodes.len() as u32 - 1, ..node.unarranged() }
                }
            });
        }
        let layout = self.showing_places(places, shown, wanted.to_schema()?)?;
        Ok(Self { nodes: Hold::own(nodes), is_matched: true, ..layout })
    }
}

/// `stored` under the name of `wanted`, with matched layouts in place of its nested ones.
fn matched_node(stored: &Node, wanted: &Node, parts: &Match) -> Result<Node> {
    let shape = match (&stored.shape, &wanted.shape, parts) {
        (Shape::List(ours), Shape::List(theirs), Match::List(parts)) => {
            Shape::List(Hold::own(matched_node(ours, theirs, parts)?))
        }
        (Shape::Map(ours), Shape::Map(theirs), Match::Map(parts)) => {
            let half = |at: usize| matched_node(&ours[at], &theirs[at], &parts[at]);
            Shape::Map(Hold::own([half(0)?, half(1)?]))
        }
        (Shape::Struct(ours), Shape::Struct(theirs), Match::Struct(pairs)) => {
            Shape::Struct(Hold::own(ours.matched(theirs, pairs)?))
        }
        (_, scalar, _) => scalar.clone(),
    };
    let mut node = Node::constant(shape);
    (node.name, node.path) = (wanted.name.clone(), stored.path.clone());
    node.nullable = stored.nullable && wanted.nullable;
    node.null_is_empty = stored.nullable && wanted.null_is_empty;
    Ok(node)
}

/// Writes the default of a field that is not stored, if it has one, so that views can point into it.
fn absent_node(wanted: &Node) -> Result<Node> {
    let mut node = wanted.clone();
    if let Fallback::Default(write) = wanted.fallback {
        let alone = Layout::of_one(wanted)?;
        let record = (alone.read_as(&alone)?, write(&alone)?);
        node.fallback = Fallback::Record(Box::new(record));
    }
    Ok(node)
}
