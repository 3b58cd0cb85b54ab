//! Layouts that are worked out at compile time, for derived types.

use super::group::Group;
use super::hold::Hold;
use super::place::{Geometry, Place, arrange, list_pointers};
use super::plan::{Bounded, List, Plan, Room, Summary, Word, draw};
use super::signature::constant_signature;
use super::tree::{Layout, MuduDbHash, Node, Shape};
use crate::format::{Rules, contract, fory};
use crate::limits::{MAX_FIELDS, MAX_FIXED_BYTES};

/// A type's fields laid out as a tuple, and as a Fory row or nested struct.
///
/// Only [`Tables::layouts`] makes this type, so both layouts can be trusted to be consistent.
pub struct Layouts {
    pub(crate) tuple: Layout,
    pub(crate) row: Layout,
}

impl Layouts {
    /// Returns an unnamed node for a field that holds this struct.
    pub const fn node(&'static self) -> Node {
        Node::constant(Shape::Struct(Hold::Constant(&self.row)))
    }
}

/// The arrays behind the two layouts of a type with `N` fields.
pub struct Tables<const N: usize> {
    tuple: Arrays<N>,
    row: Arrays<N>,
}

impl<const N: usize> Tables<N> {
    /// Lays out the fields, which are in stored order.
    ///
    /// The tables do not point to their nodes. The compiler would follow such a pointer again for
    /// each of the many pointers into the tables, which takes exponential time for nested types.
    pub const fn new(nodes: &[Node]) -> Self {
        let (tuple, row) = (Arrays::new(nodes, contract::RULES), Arrays::new(nodes, fory::RULES));
        Self { tuple, row }
    }

    /// Returns the layouts, which point into these tables.
    ///
    /// If `nodes` are not the nodes that the tables were made from, getters can panic, but no check
    /// is skipped.
    pub const fn layouts(&'static self, nodes: &'static [Node]) -> Layouts {
        assert!(nodes.len() == N);
        let signature = constant_signature(nodes);
        Layouts {
            tuple: self.tuple.layout(nodes, signature),
            row: self.row.layout(nodes, signature),
        }
    }
}

/// The arrays behind one layout. A constant cannot compute the length of its own array, so each
/// array has the largest possible length and only its start is used.
struct Arrays<const N: usize> {
    rules: &'static Rules,
    geometry: Geometry,
    places: [Place; N],
    pointers: ([Place; N], usize),
    words: [[Word; 2]; N],
    groups: [Group; N],
    bounded: [Bounded; N],
    texts: [u32; N],
    /// How many items of `words`, `groups`, `bounded` and `texts` are used.
    lens: [usize; 4],
    summary: Summary,
}

impl<const N: usize> Arrays<N> {
    const fn new(nodes: &[Node], rules: &'static Rules) -> Self {
        let (mut places, mut index) = ([Place::NONE; N], 0);
        while index < N {
            places[index] = nodes[index].unarranged();
            index += 1;
        }
        let geometry = arrange(rules, false, &mut places);
        assert!(
            N <= MAX_FIELDS && geometry.min_size <= MAX_FIXED_BYTES,
            "the struct's fields pass tupleview::limits"
        );
        let mut pointers = (places, 0);
        pointers.1 = list_pointers(&places, &mut pointers.0);
        let (mut words, mut groups) = ([[Word::NONE; 2]; N], [Group::NONE; N]);
        let (mut bounded, mut texts) = ([Bounded::NONE; N], [0; N]);
        let mut room = Room {
            words: List::new(words.as_flattened_mut()),
            groups: List::new(&mut groups),
            bounded: List::new(&mut bounded),
            texts: List::new(&mut texts),
        };
        let summary = draw(rules, geometry, &places, &mut room);
        let lens = [room.words.len, room.groups.len, room.bounded.len, room.texts.len];
        Self { rules, geometry, places, pointers, words, groups, bounded, texts, lens, summary }
    }

    const fn layout(&'static self, nodes: &'static [Node], signature: u64) -> Layout {
        Layout {
            id: Layout::CONSTANT_ID,
            fingerprint: 0,
            signature,
            mududb_hash: MuduDbHash::NoTable,
            rules: self.rules,
            geometry: self.geometry,
            padded: false,
            nodes: Hold::Constant(nodes),
            places: Hold::Constant(&self.places),
            shown: Hold::Constant(&self.places),
            routes: Hold::Constant(&[]),
            pointers: start(&self.pointers.0, self.pointers.1),
            plan: Plan {
                summary: self.summary,
                words: start(self.words.as_flattened(), self.lens[0]),
                groups: start(&self.groups, self.lens[1]),
                bounded: start(&self.bounded, self.lens[2]),
                texts: start(&self.texts, self.lens[3]),
            },
            path: Hold::Constant(""),
            is_matched: false,
            schemas: None,
        }
    }
}

const fn start<T>(items: &'static [T], len: usize) -> Hold<[T]> {
    Hold::Constant(items.split_at(len).0)
}
