//! Where the fields of a record lie. Validation, views and builders all read this one description.
//!
//! A record is a tuple of either dialect, a Fory row, or a struct nested in one of them.

#![allow(
    missing_debug_implementations,
    reason = "the types that lack it cannot be named outside the crate"
)]

mod cell;
mod compile;
mod constant;
mod desc;
mod encoding;
mod node;
pub(crate) mod place;
mod stored;

use core::fmt;
use core::ops::Range;

pub(crate) use cell::Cell;
pub(crate) use compile::Carrier;
pub use constant::{Layouts, Plan};
pub use desc::{AnyFormat, Desc, Format, RowFormat, StructDesc, TupleFormat};
pub(crate) use encoding::{Encoding, PREFIX, Span, WORD, bitmap_size, load};
pub use node::Node;
pub(crate) use node::{Hold, Shape};
pub(crate) use place::Place;
use place::{Geometry, Word};
pub(crate) use stored::{Stored, Unscaled, for_stored_types};

use crate::error::{Error, ErrorKind, Result};
use crate::kernel::TupleParts;
use crate::schema::{DataType, Field, Schema};

/// The fields of a tuple, row or struct and where each lies. Every descriptor derefs to one.
///
/// Two layouts are equal if they show the same fields of the same bytes. Handles are stricter: they
/// work only with the layout that made them, and its clones.
#[derive(Clone)]
pub struct Layout {
    pub(crate) id: usize,
    pub(crate) encoding: Encoding,
    pub(crate) geometry: Geometry,
    /// The geometry again, as the kernels take it.
    pub(crate) parts: TupleParts,
    /// A contract tuple with text, and nothing else that needs a check: one kernel settles it.
    pub(crate) is_plain: bool,
    pub(crate) padded: bool,
    /// Every stored field, in stored order.
    pub(crate) nodes: Hold<[Node]>,
    pub(crate) places: Hold<[Place]>,
    /// The fields that getters reach, in the caller's order.
    pub(crate) shown: Hold<[Place]>,
    /// Every stored field that lies in the variable area.
    pub(crate) pointers: Hold<[Place]>,
    /// The shown fields whose content must be checked.
    pub(crate) texts: Hold<[Place]>,
    pub(crate) ranged: Hold<[Place]>,
    pub(crate) words: Hold<[Word]>,
    pub(crate) path: Hold<str>,
    /// If the layout was matched to a derived type, where each of that type's fields lies.
    pub(crate) matched: Option<Hold<[Option<Place>]>>,
    /// Absent in the constant layout of a derived type, which only the hidden API can reach.
    pub(crate) schemas: Option<Schemas>,
}

#[derive(Clone)]
pub(crate) struct Schemas {
    shown: Schema,
    stored: Schema,
}

impl Layout {
    /// The id of every constant layout. No handle has it.
    pub(crate) const CONSTANT_ID: usize = 0;

    /// Turns that each id has to itself: one for each field, and one for the end.
    pub(crate) const TURNS: u64 = (crate::limits::MAX_FIELDS as u64 + 1).next_power_of_two();

    const EMPTY: Self = Self {
        id: Self::CONSTANT_ID,
        encoding: Encoding::Contract,
        geometry: Geometry::NONE,
        parts: Geometry::NONE.parts(true),
        is_plain: false,
        padded: false,
        nodes: Hold::Constant(&[]),
        places: Hold::Constant(&[]),
        shown: Hold::Constant(&[]),
        pointers: Hold::Constant(&[]),
        texts: Hold::Constant(&[]),
        ranged: Hold::Constant(&[]),
        words: Hold::Constant(&[]),
        path: Hold::Constant(""),
        matched: None,
        schemas: None,
    };

    fn schemas(&self) -> &Schemas {
        self.schemas.as_ref().expect("a layout that callers can reach was made from a schema")
    }

    /// The fields that getters reach. Indexes count in this schema.
    pub fn schema(&self) -> &Schema {
        &self.schemas().shown
    }

    /// All the fields in the bytes, including those that a projection hides.
    pub fn stored_schema(&self) -> &Schema {
        &self.schemas().stored
    }

    /// Whether some stored fields are hidden or shown in another order.
    pub fn is_projection(&self) -> bool {
        *self.shown != *self.places
    }

    /// Where each field of [`schema`](Self::schema) lies: the contract's `slot_all`.
    pub fn fields(
        &self,
    ) -> impl ExactSizeIterator<Item = FieldDesc<'_>> + DoubleEndedIterator + Clone {
        self.schema()
            .fields()
            .iter()
            .zip(self.shown.iter())
            .map(|(field, &place)| FieldDesc { field, place })
    }

    /// Stored fields that lie in the fixed area.
    pub fn fixed_count(&self) -> usize {
        self.places.len() - self.var_count()
    }

    /// Stored fields that lie in the variable area, behind a slot.
    pub fn var_count(&self) -> usize {
        self.pointers.len()
    }

    /// Stored fields that allow NULL.
    pub fn nullable_count(&self) -> usize {
        self.geometry.nullable_count
    }

    /// Bytes in the null bitmap, which starts at offset 0.
    pub fn null_bitmap_size(&self) -> usize {
        self.words.len() * WORD
    }

    /// Bytes before the variable area. Nothing shorter is valid.
    pub fn min_size(&self) -> usize {
        self.geometry.min_size
    }

    /// A number for the stored field at `index` that no field of another layout has. A builder
    /// counts through them, so one comparison says that a handle is its own and comes next.
    #[inline(always)]
    pub(crate) fn turn(&self, index: usize) -> u64 {
        self.id as u64 * Self::TURNS + index as u64
    }

    /// Whether bytes written under either layout read the same under the other.
    pub(crate) fn stores_like(&self, other: &Self) -> bool {
        self.id == other.id
            || ((self.encoding, self.geometry, &*self.places)
                == (other.encoding, other.geometry, &*other.places)
                && self.stored_schema() == other.stored_schema())
    }

    #[inline(always)]
    pub(crate) fn node(&self, place: Place) -> &Node {
        &self.nodes[place.index as usize]
    }

    #[inline(always)]
    pub(crate) fn place_at(&self, index: usize) -> Result<Place> {
        match self.shown.get(index) {
            Some(&place) => Ok(place),
            None => Err(Error::out_of_range("field", index as u64, self.shown.len() as u64)),
        }
    }

    pub(crate) fn index_of(&self, name: &str) -> Result<usize> {
        let found = match &self.schemas {
            Some(schemas) => schemas.shown.index_of(name),
            None => self.nodes.iter().position(|node| *node.name == *name),
        };
        found.ok_or_else(|| Error::from(ErrorKind::UnknownField).in_field(name))
    }

    /// Names the field at `place`, with the way to this record, in an error.
    #[inline(always)]
    pub(crate) fn blame(&self, place: Place, error: Error) -> Error {
        self.blame_index(place.index, error)
    }

    #[cold]
    fn blame_index(&self, index: u32, error: Error) -> Error {
        error.in_field(&self.nodes[index as usize].name).in_field(&self.path)
    }
}

impl PartialEq for Layout {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id || (self.stores_like(other) && *self.shown == *other.shown)
    }
}

impl Eq for Layout {}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Layout")
            .field("encoding", &self.encoding)
            .field("schema", self.schema())
            .field("min_size", &self.min_size())
            .finish_non_exhaustive()
    }
}

/// One field of a [`Layout`] and where it lies: the contract's `FieldDesc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldDesc<'a> {
    field: &'a Field,
    place: Place,
}

impl<'a> FieldDesc<'a> {
    /// The field's name.
    pub fn name(&self) -> &'a str {
        self.field.name()
    }

    /// The type of the values other than NULL.
    pub fn data_type(&self) -> &'a DataType {
        self.field.data_type()
    }

    /// Whether NULL is allowed.
    pub fn is_nullable(&self) -> bool {
        self.field.is_nullable()
    }

    /// Whether the value lies in the fixed area rather than behind a slot.
    pub fn is_fixed_len(&self) -> bool {
        self.place.width != 0
    }

    /// The bytes of the value if it is fixed-length, else those of its 8-byte slot.
    pub fn slot(&self) -> Range<usize> {
        let start = self.place.offset as usize;
        start..start + if self.is_fixed_len() { self.place.width as usize } else { WORD }
    }

    /// The field's bit in the null bitmap. In a Fory row every field has one.
    pub fn null_bit(&self) -> Option<u32> {
        self.place.null_bit()
    }
}
