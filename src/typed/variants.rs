//! What `#[derive(Stored)]` needs for an enum with data.

use super::placement::{Nests, Placement};
use super::record::{Fields, Record, under};
use super::wrapper::{Wrappable, Wrapper};
use crate::check::CheckedCell;
use crate::error::{Error, Result};
use crate::layout::{Node, Shape};
use crate::schema::DataType;
use crate::view::{ColumnType, FromField, outcome};

/// The derived view of an enum.
pub trait Variants: Sized {
    /// The struct that has a field for each variant.
    type Stored;

    fn choose(stored: Self::Stored) -> Result<Self>;
}

pub struct Chosen<V>(pub V);

impl<V> Wrappable for Chosen<V> {}

impl<V: Variants<Stored: ColumnType>> ColumnType for Chosen<V> {
    #[inline(always)]
    fn accepts(node: &Node) -> bool {
        V::Stored::accepts(node)
    }
}

impl<'a, V: Variants<Stored: FromField<'a>>> FromField<'a> for Chosen<V> {
    outcome!(fallible);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(cell: CheckedCell<'a>) -> Result<Self> {
        V::choose(V::Stored::read(cell)?).map(Self).map_err(|error| match error.field() {
            Some(_) => under(&cell.node().path, error),
            None => cell.blame(error),
        })
    }
}

impl<'a, T: Record<F>, F, P: Nests<'a>> Fields<'a, T, F, P> {
    /// Reads the field that [`variant`](Self::variant) has found.
    #[inline(always)]
    pub fn chosen<V: FromField<'a>>(&self, index: usize) -> Result<V> {
        Ok(self.read::<Option<V>>(index)?.expect("the variant is not NULL"))
    }

    /// A variant without data is stored as `true`.
    #[inline(always)]
    pub fn chosen_unit(&self, index: usize, type_name: &'static str) -> Result<()> {
        if self.chosen(index)? { Ok(()) } else { Err(Error::unknown_variant(type_name, false)) }
    }
}

/// The node of a variant without data.
pub const UNIT: Node = Node::constant(Shape::Scalar(DataType::Bool));

/// Adds `path` to an error from decoding a variant's field, unless the error already has a path.
#[cold]
pub fn in_variant(path: &str, error: Error) -> Error {
    if error.field().is_some() { error } else { error.in_field(path) }
}

#[cold]
pub fn unknown_discriminant(type_name: &'static str, value: impl core::fmt::Debug) -> Error {
    Error::unknown_variant(type_name, value)
}

/// The view of a record that only an enum's own code reads.
pub struct Bare<'a, T, F, P: Placement>(Fields<'a, T, F, P>);

impl<'a, T, F, P: Placement> Wrapper for Bare<'a, T, F, P> {
    type Inner = Fields<'a, T, F, P>;

    fn wrap(inner: Self::Inner) -> Self {
        Self(inner)
    }

    fn into_inner(self) -> Self::Inner {
        self.0
    }
}

impl<T, F, P: Placement> Clone for Bare<'_, T, F, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, F, P: Placement> Copy for Bare<'_, T, F, P> {}

impl<T: Record<F>, F, P: Placement> core::fmt::Debug for Bare<'_, T, F, P> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.0.fmt(f)
    }
}
