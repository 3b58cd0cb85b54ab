//! Layouts that show other fields than the bytes store. A projection shows some of the stored
//! fields, and a matched layout shows the fields of another layout.

use alloc::vec::Vec;
use alloc::{format, vec};
use core::mem;

use super::compile::stored_route;
use super::hold::Hold;
use super::pairs::{Match, Pairs, Source};
use super::place::Place;
use super::route::Route;
use super::signature::signature;
use super::tree::{Layout, Node, Shape};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Widening, contract};
use crate::schema::Schema;

/// The record to read a field from if it is not stored and has no default. Its first bit is a null
/// bit that is set. It is as long as the widest scalar, because a getter loads the value before it
/// looks at the null bit.
const NULL_RECORD: [u8; 16] = 1_u128.to_le_bytes();

impl Layout {
    /// Returns a layout of the same bytes that shows the fields of `schema`, all of which must be
    /// stored.
    pub(super) fn showing(&self, schema: Schema) -> Result<Self> {
        let stored = |name| self.stored_schema().index_of(name);
        let indexes = schema.fields().iter().filter_map(|field| stored(field.name()));
        let shown: Vec<_> = indexes.map(|index| self.places[index]).collect();
        let signature = signature(shown.iter().map(|&place| self.node(place)));
        let routes =
            shown.iter().map(|&place| stored_route(signature, self.rules, place, self.node(place)));
        let routes = Hold::own(routes.collect::<Vec<_>>());
        Ok(Self { signature, routes, ..self.showing_places(self.places.to_vec(), shown, schema)? })
    }

    /// Returns a matched layout: a layout of the same bytes that shows the fields of `wanted` at
    /// every level.
    pub(crate) fn read_as(&self, wanted: &Self, pairs: &Pairs) -> Result<Self> {
        let (mut nodes, mut places) = (self.nodes.to_vec(), self.places.to_vec());
        let (mut shown, mut routes, signature) = (Vec::new(), Vec::new(), wanted.signature);
        let mut is_taken = vec![false; places.len()];
        for (&place, source) in wanted.shown.iter().zip(pairs) {
            let (node, index) = (wanted.node(place), nodes.len() as u32);
            let route = match source {
                Source::Stored(at, parts) => {
                    let at = self.shown[*at].index as usize;
                    // A stored field has one node and one check, so it cannot be read as two
                    // fields.
                    if mem::replace(&mut is_taken[at], true) {
                        return Err(read_twice(&self.nodes[at], &nodes[at], node));
                    }
                    nodes[at] = matched_node(&self.nodes[at], node, parts)?;
                    places[at].nullable = nodes[at].nullable;
                    let place = Place { widening: nodes[at].widening, ..places[at] };
                    stored_route(signature, self.rules, place, &nodes[at])
                }
                Source::Default(default) => {
                    let place = Place { index, ..default.layout().places[0] };
                    nodes.push(default.layout().nodes[0].clone());
                    let record = Some(default.bytes().into());
                    Route::new(signature, contract::RULES, place, record, node.null_is_empty)
                }
                Source::Null => {
                    let place = Place { index, null_mask: 1, nullable: true, ..node.unarranged() };
                    nodes.push(node.clone());
                    let record = Some(NULL_RECORD.into());
                    Route::new(signature, self.rules, place, record, node.null_is_empty)
                }
            };
            shown.push(route.place());
            routes.push(route);
        }
        let layout = self.showing_places(places, shown, wanted.schema().clone())?;
        let (nodes, routes) = (Hold::own(nodes), Hold::own(routes));
        Ok(Self { nodes, routes, signature, is_matched: true, ..layout })
    }
}

fn read_twice(stored: &Node, first: &Node, second: &Node) -> Error {
    let (stored, first, second) = (&*stored.path, &*first.name, &*second.name);
    let why = format!(
        "the stored {stored:?} would be both {first:?} and {second:?}: remove a rename or an alias"
    );
    ErrorKind::SchemaMismatch(why.into()).into()
}

/// Returns the node `stored` with the name and type of `wanted`, and with matched layouts in place
/// of its nested layouts.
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
            Shape::Struct(Hold::own(ours.read_as(theirs, pairs)?))
        }
        (_, scalar, _) => scalar.clone(),
    };
    let types = stored.scalar().zip(wanted.scalar());
    let widening = types.and_then(|(from, to)| Widening::between(from, to));
    Ok(Node {
        name: wanted.name.clone(),
        path: stored.path.clone(),
        kind: stored.kind,
        digits: stored.digits,
        length: wanted.length,
        widening: widening.filter(|widening| !widening.changes_nothing()),
        nullable: stored.nullable && wanted.nullable,
        null_is_empty: stored.nullable && wanted.null_is_empty,
        enum_name: wanted.enum_name,
        ..Node::constant(shape)
    })
}
