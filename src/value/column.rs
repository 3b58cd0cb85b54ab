//! Typed handles, and the other ways to name a field.

use alloc::string::String;
use core::fmt;
use core::marker::PhantomData;

use super::ColumnType;
use crate::error::{Error, Result};
use crate::kernel;
use crate::layout::{Encoding, Layout, Place};

/// A field whose name, type and nullability were checked once, by [`Layout::column`].
///
/// It is `Copy` and borrows nothing: a handle for text is a `Column<&'static str>`. It works with
/// the descriptor that made it and with that one's clones. Any other use is a programming error,
/// and panics.
pub struct Column<T> {
    layout_id: usize,
    /// `layout_id` again if the layout is little-endian and the field is nullable just when `T` is.
    /// One comparison then settles all three.
    usual_id: usize,
    /// The field's [turn](Layout::turn), if it is nullable just when `T` is. It is inverted in a
    /// MuduDB tuple.
    turn: u64,
    place: Place,
    // Covariant, so that a `Column<&'static str>` reads text of any lifetime.
    value: PhantomData<fn() -> T>,
}

/// No layout has this id.
const UNUSUAL: usize = usize::MAX;
/// No builder has this turn or its inverse.
const NO_TURN: u64 = 0;

impl<T> Column<T> {
    /// The place, in the usual case that `usual_id` describes.
    #[inline(always)]
    pub(crate) fn usual_place(self, layout_id: usize) -> Option<Place> {
        if self.usual_id == layout_id {
            Some(self.place)
        } else {
            kernel::rarely();
            None
        }
    }

    /// The place, if `turn` is this field's.
    #[inline(always)]
    pub(crate) fn place_in_turn(self, turn: u64) -> Option<Place> {
        (self.turn == turn).then_some(self.place)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn place_in(self, layout: &Layout) -> Place {
        if self.layout_id != layout.id {
            foreign_handle();
        }
        self.place
    }
}

#[cold]
#[track_caller]
fn foreign_handle() -> ! {
    panic!("this column handle was made by another descriptor; a projection has handles of its own")
}

impl<T> Clone for Column<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Column<T> {}

impl<T> fmt::Debug for Column<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Column<{}>({})", core::any::type_name::<T>(), self.place.index)
    }
}

impl Layout {
    /// A handle that reads and writes a field as a `T`. [`FromField`](crate::FromField) lists the types.
    ///
    /// A nullable field needs an `Option`; a required one may be read as an `Option` too.
    ///
    /// # Errors
    /// There is no such field, or its type is not `T`.
    pub fn column<T: ColumnType>(&self, key: impl FieldKey) -> Result<Column<T>> {
        // All derived types share this id, so a handle could pass from one to another.
        if self.id == Self::CONSTANT_ID {
            return Err(Error::invalid_input("the layout of a derived type has no handles"));
        }
        let place = key.place(self)?;
        let node = self.node(place);
        if !T::accepts(node) || (node.nullable && !T::NULLABLE) {
            let advice = if T::accepts(node) { "; use an Option" } else { "" };
            return Err(self.blame(place, node.not_a::<T>(advice)));
        }
        let turn = self.turn(place.index as usize);
        let (usual_id, turn) = match self.encoding {
            Encoding::Contract | Encoding::Fory if node.nullable == T::NULLABLE => (self.id, turn),
            Encoding::MuduTuple if node.nullable == T::NULLABLE => (UNUSUAL, !turn),
            _ => (UNUSUAL, NO_TURN),
        };
        Ok(Column { layout_id: self.id, usual_id, turn, place, value: PhantomData })
    }
}

/// Names a field: a [`Column`] or an index, in O(1), or a name, in O(log n). It is sealed.
///
/// # Panics
/// Every method that takes a key panics if it is a handle from another descriptor.
pub trait FieldKey {
    #[doc(hidden)]
    fn place(&self, layout: &Layout) -> Result<Place>;
}

impl FieldKey for usize {
    #[inline(always)]
    fn place(&self, layout: &Layout) -> Result<Place> {
        layout.place_at(*self)
    }
}

impl FieldKey for &str {
    #[inline]
    fn place(&self, layout: &Layout) -> Result<Place> {
        layout.place_at(layout.index_of(self)?)
    }
}

impl FieldKey for &String {
    #[inline]
    fn place(&self, layout: &Layout) -> Result<Place> {
        self.as_str().place(layout)
    }
}

impl<T> FieldKey for Column<T> {
    #[inline(always)]
    #[track_caller]
    fn place(&self, layout: &Layout) -> Result<Place> {
        Ok(self.place_in(layout))
    }
}
