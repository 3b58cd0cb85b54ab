//! Layouts that show the same bytes as other fields: some of the stored ones, or another layout's.

use super::tree::Layout;
use crate::error::Result;
use crate::schema::Schema;
#[cfg(feature = "std")]
use {
    super::hold::Hold,
    super::place::Place,
    super::tree::{Node, Shape},
    crate::schema::Field,
    crate::schema::matching::{Match, Pairs},
};

impl Layout {
    /// The same record, showing the fields of `schema`, which are all stored ones.
    pub(super) fn showing(&self, schema: Schema) -> Result<Self> {
        let stored = |name| self.stored_schema().index_of(name);
        let indexes = schema.fields().iter().filter_map(|field| stored(field.name()));
        self.showing_places(indexes.map(|index| self.places[index]).collect(), schema)
    }

    /// The same record, showing the fields of `wanted` at every level. `pairs` has their sources
    /// among the stored fields.
    #[cfg(feature = "std")]
    pub(crate) fn matched(&self, wanted: &Self, pairs: &Pairs) -> Result<Self> {
        let (mut nodes, mut shown, mut fields) = (self.nodes.to_vec(), Vec::new(), Vec::new());
        for (node, pair) in wanted.nodes.iter().zip(pairs) {
            let place = match pair {
                Some((index, parts)) => {
                    match_node(&mut nodes[*index], node, parts)?;
                    self.places[*index]
                }
                None => {
                    nodes.push(node.clone());
                    Place { index: nodes.len() as u32 - 1, ..node.unarranged() }
                }
            };
            fields.push(Field::new(&*node.name, nodes[place.index as usize].field_type()));
            shown.push(place);
        }
        let layout = self.showing_places(shown, Schema::new(fields)?)?;
        Ok(Self { nodes: Hold::own(nodes), is_matched: true, ..layout })
    }
}

/// Puts matched layouts in place of those nested in `stored`.
#[cfg(feature = "std")]
fn match_node(stored: &mut Node, wanted: &Node, parts: &Match) -> Result<()> {
    let item = |stored: &Node, wanted, parts| {
        let mut item = stored.clone();
        match_node(&mut item, wanted, parts).map(|()| item)
    };
    stored.shape = match (&stored.shape, &wanted.shape, parts) {
        (Shape::List(ours), Shape::List(theirs), Match::List(parts)) => {
            Shape::List(Hold::own(item(ours, theirs, parts)?))
        }
        (Shape::Map(ours), Shape::Map(theirs), Match::Map(parts)) => {
            let half = |at: usize| item(&ours[at], &theirs[at], &parts[at]);
            Shape::Map(Hold::own([half(0)?, half(1)?]))
        }
        (Shape::Struct(ours), Shape::Struct(theirs), Match::Struct(pairs)) => {
            Shape::Struct(Hold::own(ours.matched(theirs, pairs)?))
        }
        _ => return Ok(()),
    };
    Ok(())
}
