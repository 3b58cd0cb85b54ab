//! A layout, and the nodes of its fields, which can hold layouts in turn.
//!
//! This file has the data and says where fields lie. `plan.rs` plans their checks, `identity.rs`
//! compares layouts, and `names.rs` has their schemas and names fields in errors.

use alloc::vec::Vec;
use core::mem;

use super::hold::{Hold, Name};
use super::place::{Geometry, Place};
use super::plan::Plan;
use super::route::Route;
use crate::error::Result;
use crate::format::{Digits, Kind, Rules, Widening};
use crate::schema::{DataType, Schema};

/// The fields of a tuple, row or struct, and where each is stored. Every descriptor dereferences to
/// a `Layout`.
///
/// Two layouts are equal if they lay out the bytes in the same way and show the same fields. A
/// handle works with every layout that has the same [schema](Self::schema), and is fastest with the
/// layout that made it.
#[derive(Clone)]
pub struct Layout {
    // Validation relies on these fields agreeing with one another, so only `layout` can change
    // them.
    pub(super) id: u64,
    /// The fingerprint of the stored fields. It is 0 in a nested or constant layout, for which
    /// callers cannot ask for it.
    pub(super) fingerprint: u64,
    /// A hash of the fields that are shown.
    pub(super) signature: u64,
    #[cfg_attr(not(feature = "std"), allow(dead_code, reason = "only pages ask for it"))]
    pub(crate) mududb_hash: MuduDbHash,
    pub(super) rules: &'static Rules,
    pub(super) geometry: Geometry,
    pub(super) padded: bool,
    /// Every stored field, in stored order, then any that are shown though they are not stored.
    pub(super) nodes: Hold<[Node]>,
    pub(super) places: Hold<[Place]>,
    pub(super) shown: Hold<[Place]>,
    /// A route for each shown field. It is empty in a constant layout.
    pub(super) routes: Hold<[Route]>,
    pub(super) pointers: Hold<[Place]>,
    pub(super) plan: Plan,
    pub(super) path: Hold<str>,
    pub(super) is_matched: bool,
    /// Absent in the constant layout of a derived type, which only the hidden API can reach.
    pub(super) schemas: Option<Schemas>,
}

/// The hash that MuduDB writes in a page in place of the fingerprint. It can be computed only from
/// the columns of a MuduDB table.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "mududb"), allow(dead_code, reason = "only tables have one"))]
pub(crate) enum MuduDbHash {
    NoTable,
    /// The table has a list or a struct, and it is not known how MuduDB hashes those.
    Unknown,
    Known(u64),
}

#[derive(Clone)]
pub(super) struct Schemas {
    pub shown: Schema,
    pub stored: Schema,
}

impl Layout {
    /// Returns whether some stored fields are hidden or shown in another order.
    pub(crate) fn is_projection(&self) -> bool {
        *self.shown != *self.places
    }

    /// Returns the number of stored fields whose values lie in the fixed area.
    pub fn fixed_count(&self) -> usize {
        self.places.len() - self.var_count()
    }

    /// Returns the number of stored fields whose values lie in the variable area, behind a slot.
    pub fn var_count(&self) -> usize {
        self.pointers.len()
    }

    /// Returns the number of stored fields that can be NULL.
    pub(crate) const fn nullable_count(&self) -> usize {
        self.geometry.nullable_count
    }

    /// Returns the size in bytes of the null bitmap, which starts at offset 0.
    pub(crate) fn null_bitmap_size(&self) -> usize {
        self.geometry.bitmap_size
    }

    /// Returns the number of bytes before the variable area. No valid record is shorter.
    #[inline(always)]
    pub(crate) fn min_size(&self) -> usize {
        self.geometry.min_size
    }

    #[inline(always)]
    pub(crate) fn routes(&self) -> &[Route] {
        &self.routes
    }

    #[inline(always)]
    pub(crate) fn rules(&self) -> &'static Rules {
        self.rules
    }

    #[inline(always)]
    pub(crate) const fn nodes(&self) -> &[Node] {
        self.nodes.held()
    }

    /// Returns every stored field, in stored order.
    #[inline(always)]
    pub(crate) fn places(&self) -> &[Place] {
        &self.places
    }

    /// Returns the shown fields, in the caller's order. Getters can read only these fields, and
    /// only their values are validated.
    #[inline(always)]
    pub(crate) fn shown(&self) -> &[Place] {
        &self.shown
    }

    /// Returns every stored field that has a slot.
    #[inline(always)]
    pub(crate) fn pointers(&self) -> &[Place] {
        &self.pointers
    }

    #[inline(always)]
    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Returns whether a field with a slot takes room even when NULL, as Spark's wide decimals do.
    #[inline]
    pub(crate) fn reserves(&self, place: Place) -> bool {
        self.rules.reserves_decimals && place.kind == Kind::Decimal
    }

    pub(crate) fn reserves_room(&self) -> bool {
        self.rules.reserves_decimals && self.pointers.iter().any(|&place| self.reserves(place))
    }

    pub(crate) fn has_padding(&self) -> bool {
        self.padded
    }

    /// Returns whether this is a matched layout: one made to show the fields of another layout.
    #[inline(always)]
    pub(crate) fn is_matched(&self) -> bool {
        self.is_matched
    }

    /// Returns whether the bytes store this shown field. If not, its value lies in its [`Route`].
    #[inline(always)]
    pub(crate) fn stores(&self, place: Place) -> bool {
        (place.index as usize) < self.places.len()
    }

    #[inline(always)]
    pub(crate) fn node(&self, place: Place) -> &Node {
        &self.nodes[place.index as usize]
    }
}

/// A field, a list's item (with an empty name), or a map's key or value.
#[derive(Clone)]
pub struct Node {
    pub(crate) name: Name,
    /// The path from the outermost record to this node, for the errors of a nested view or builder.
    pub(crate) path: Hold<str>,
    pub(crate) shape: Shape,
    /// `kind` and `digits` describe the stored type. In a matched layout, that can be narrower than
    /// the type in `shape`.
    pub(super) kind: Kind,
    pub(super) digits: Digits,
    pub(crate) widening: Option<Widening>,
    /// The number of items that a list must have, or 0 if it may have any number.
    pub(crate) length: u32,
    pub(crate) nullable: bool,
    /// Only in a derived type: a NULL reads as the empty text, binary, list or map.
    pub(crate) null_is_empty: bool,
    /// Only in a derived type: the names that the field once had.
    pub(crate) aliases: &'static [&'static str],
    /// Only in a derived type: writes the default as a record of the given one-field layout.
    pub(crate) default: Option<WriteDefault>,
    /// Only in a derived type: the name of the enum that this struct stores, with one field for
    /// each variant.
    pub(crate) enum_name: Option<&'static str>,
}

pub(crate) type WriteDefault = fn(&Layout) -> Result<Vec<u8>>;

#[derive(Clone)]
pub enum Shape {
    /// Any type that is not nested.
    Scalar(DataType),
    List(Hold<Node>),
    Map(Hold<[Node; 2]>),
    Struct(Hold<Layout>),
}

impl Node {
    /// Returns a node that has no name and is not nullable.
    pub(crate) const fn constant(shape: Shape) -> Self {
        let (name, path) = (Name::Constant(""), Hold::Constant(""));
        let (kind, digits) = match &shape {
            Shape::Scalar(data_type) => (Kind::of(data_type), Digits::of(data_type)),
            _ => (Kind::Nested, Digits::NONE),
        };
        Self {
            name,
            path,
            shape,
            kind,
            digits,
            widening: None,
            length: 0,
            nullable: false,
            null_is_empty: false,
            aliases: &[],
            default: None,
            enum_name: None,
        }
    }

    /// Names a constant node.
    pub const fn named(mut self, name: &'static str) -> Self {
        // A constant cannot run the old names' destructors, which would do nothing.
        mem::forget(mem::replace(&mut self.name, Name::Constant(name)));
        mem::forget(mem::replace(&mut self.path, Hold::Constant(name)));
        self
    }

    #[inline(always)]
    pub(crate) const fn scalar(&self) -> Option<&DataType> {
        match &self.shape {
            Shape::Scalar(data_type) => Some(data_type),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) const fn kind(&self) -> Kind {
        self.kind
    }

    #[inline(always)]
    pub(crate) const fn digits(&self) -> Digits {
        self.digits
    }

    /// Returns the layout of the struct, if this node is a struct.
    pub(crate) fn fields(&self) -> Option<&Layout> {
        match &self.shape {
            Shape::Struct(layout) => Some(layout),
            _ => None,
        }
    }

    /// Returns the node of a list's item, or of a map's key (index 0) or value (index 1).
    pub(super) fn child(&self, index: usize) -> &Self {
        match &self.shape {
            Shape::List(item) => item,
            Shape::Map(entry) => &entry[index],
            _ => unreachable!("only a list or a map has items"),
        }
    }

    /// Returns the node's place in a record, with the positions still to be filled in by `arrange`.
    pub(super) const fn unarranged(&self) -> Place {
        Place::unarranged(self.kind, self.digits, self.nullable)
    }
}
