//! Layouts that are worked out at compile time, for derived types.

use super::place::{Geometry, Role, Word, arrange, choose, describe_bitmap, is_plain};
use super::{Encoding, Hold, Layout, Node, Place};

/// The arrays behind the two layouts of a type with `N` fields.
pub struct Plan<const N: usize> {
    contract: Tables<N>,
    fory: Tables<N>,
}

/// A type's fields laid out as a tuple, and as a Fory row or nested struct.
///
/// Only [`Plan::layouts`] makes one, so whoever holds it can trust both to be consistent.
pub struct Layouts {
    pub(crate) contract: Layout,
    pub(crate) fory: Layout,
}

impl<const N: usize> Plan<N> {
    /// Lays out the fields, which are in stored order.
    pub const fn new(nodes: &'static [Node; N]) -> Self {
        Self {
            contract: Tables::new(nodes, Encoding::Contract),
            fory: Tables::new(nodes, Encoding::Fory),
        }
    }

    /// The layouts, which point into this plan.
    pub const fn layouts(&'static self) -> Layouts {
        Layouts { contract: self.contract.layout(), fory: self.fory.layout() }
    }
}

/// The first `len` of `N` items. A constant cannot work out the length of its own array.
struct Prefix<T, const N: usize> {
    items: [T; N],
    len: usize,
}

impl<T, const N: usize> Prefix<T, N> {
    const fn hold(&'static self) -> Hold<[T]> {
        Hold::Constant(self.items.split_at(self.len).0)
    }
}

struct Tables<const N: usize> {
    nodes: &'static [Node; N],
    encoding: Encoding,
    geometry: Geometry,
    places: [Place; N],
    pointers: Prefix<Place, N>,
    texts: Prefix<Place, N>,
    ranged: Prefix<Place, N>,
    words: Prefix<Word, N>,
}

impl<const N: usize> Tables<N> {
    const fn new(nodes: &'static [Node; N], encoding: Encoding) -> Self {
        let mut places = [Place::NONE; N];
        let geometry = arrange(nodes, encoding, false, &mut places);
        assert!(
            N <= crate::limits::MAX_FIELDS && geometry.min_size <= crate::limits::MAX_FIXED_BYTES,
            "the struct's fields pass tupleview::limits"
        );
        let mut words = Prefix { items: [Word::NONE; N], len: 0 };
        words.len = describe_bitmap(nodes, encoding, geometry, &mut words.items);
        Self {
            nodes,
            encoding,
            geometry,
            places,
            pointers: Self::chosen(Role::Pointer, nodes, encoding, &places),
            texts: Self::chosen(Role::Text, nodes, encoding, &places),
            ranged: Self::chosen(Role::Ranged, nodes, encoding, &places),
            words,
        }
    }

    const fn chosen(
        role: Role,
        nodes: &[Node],
        encoding: Encoding,
        places: &[Place],
    ) -> Prefix<Place, N> {
        let mut items = [Place::NONE; N];
        let len = choose(role, nodes, encoding, places, &mut items);
        Prefix { items, len }
    }

    const fn layout(&'static self) -> Layout {
        let parts = self.geometry.parts(self.texts.len == self.pointers.len);
        Layout {
            id: Layout::CONSTANT_ID,
            encoding: self.encoding,
            geometry: self.geometry,
            parts,
            is_plain: is_plain(self.encoding, &parts, self.ranged.len),
            padded: false,
            nodes: Hold::Constant(self.nodes),
            places: Hold::Constant(&self.places),
            shown: Hold::Constant(&self.places),
            pointers: self.pointers.hold(),
            texts: self.texts.hold(),
            ranged: self.ranged.hold(),
            words: self.words.hold(),
            path: Hold::Constant(""),
            matched: None,
            schemas: None,
        }
    }
}
