//! The validated bytes inside every derived view.

use core::fmt;
use core::marker::PhantomData;

use super::field::{Decode, Field, Output};
use super::placement::{Nests, Placement};
use super::record::{DecodeRecord, Record};
use crate::check;
use crate::error::{Error, Result};
use crate::kernel;
use crate::layout::{Cell, Layout, Node, Shape};
use crate::value::{ColumnType, FromField, StructView, outcome};

/// Bytes that are valid as a `T` in format `F`.
pub struct Fields<'a, T, F, P: Placement + 'a> {
    placement: P,
    bytes: &'a [u8],
    // Invariant: a subtype can have another `Record` impl, and so another layout.
    record: PhantomData<fn(T, F) -> T>,
}

impl<'a, T: Record<F>, F, P: Placement> Fields<'a, T, F, P> {
    #[inline(always)]
    pub(super) fn open(placement: P, bytes: &'a [u8]) -> Result<Self> {
        let layout = placement.layout(T::LAYOUTS);
        check::record(layout, P::encoding(layout), bytes)?;
        Ok(Self { placement, bytes, record: PhantomData })
    }

    #[inline(always)]
    fn layout(&self) -> &'a Layout {
        self.placement.layout(T::LAYOUTS)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read<V: FromField<'a>>(&self, index: usize) -> Result<V> {
        let layout = self.layout();
        let Some(place) = P::place(layout, index) else {
            assert!(V::NULLABLE, "only an Option can stand for a missing field");
            return V::read(Cell::NULL);
        };
        let bytes = kernel::already_measured(self.bytes, layout.geometry.min_size);
        let cell = Cell::of_field(layout, P::encoding(layout), bytes, place);
        let node = cell.node();
        // With a constant layout this costs nothing.
        assert!(
            V::accepts(node) && (V::NULLABLE || !node.nullable || node.null_is_empty),
            "the getter's type is not that of its field"
        );
        V::read(Cell { base: self.placement.base(), ..cell }.or_empty())
    }

    #[inline(always)]
    pub fn get<X: Field<S>, S>(&self, index: usize) -> Output<'a, X, S, P> {
        <X::View<'a, P>>::outcome(self.read(index))
    }

    #[inline(always)]
    pub fn decode_field<X: Decode<'a, S>, S>(&self, index: usize) -> Result<X> {
        self.read(index).and_then(X::decode::<P>).map_err(|error| match error.field() {
            Some(_) => error,
            None => error.in_field(&T::LAYOUTS.fory.nodes[index].name),
        })
    }

    #[inline]
    pub fn decode(self) -> Result<T>
    where
        T: DecodeRecord<'a, F>,
    {
        T::decode_fields(self).map_err(|error| self.with_whole_path(error))
    }

    /// A nested view knows only the last step of its path, while a walk from here knows them all.
    #[cold]
    fn with_whole_path(self, error: Error) -> Error {
        self.verify().err().unwrap_or(error)
    }

    pub fn verify(&self) -> Result<()> {
        self.untyped().verify()
    }

    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Not for callers: a constant layout has no schema to give them.
    fn untyped(&self) -> StructView<'a> {
        StructView::already_checked(self.layout(), self.bytes).starting_at(self.placement.base())
    }
}

impl<T, F, P: Placement> Clone for Fields<'_, T, F, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, F, P: Placement> Copy for Fields<'_, T, F, P> {}

impl<T: Record<F>, F, P: Placement> fmt::Debug for Fields<'_, T, F, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.untyped().fmt(f)
    }
}

impl<'a, T: Record<F>, F, P: Nests<'a>> ColumnType for Fields<'a, T, F, P> {
    #[inline(always)]
    fn accepts(node: &Node) -> bool {
        matches!(&node.shape, Shape::Struct(stored) if P::accepts(stored, T::LAYOUTS))
    }
}

impl<'a, T: Record<F>, F, P: Nests<'a>> FromField<'a> for Fields<'a, T, F, P> {
    outcome!(fallible);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(cell: Cell<'a>) -> Result<Self> {
        let node = cell.node();
        let Shape::Struct(stored) = &node.shape else {
            unreachable!("only a struct field is accepted")
        };
        let (bytes, base) = cell.nested();
        Self::open(P::nested(stored, base), bytes).map_err(|error| error.located(&node.path, base))
    }
}

/// Only [`Fields`] has it. A handle's type can turn into a supertype with another [`Wrapper`] impl,
/// so whatever a wrapper holds must check the bytes for itself.
pub trait ChecksItself {}

impl<T, F, P: Placement> ChecksItself for Fields<'_, T, F, P> {}

/// A derived view: a name and getters around [`Fields`]. It can be read from any struct field.
pub trait Wrapper {
    type Inner: ChecksItself;

    fn wrap(inner: Self::Inner) -> Self;

    fn into_inner(self) -> Self::Inner;
}

#[diagnostic::do_not_recommend]
impl<V: Wrapper<Inner: ColumnType>> ColumnType for V {
    #[inline(always)]
    fn accepts(node: &Node) -> bool {
        V::Inner::accepts(node)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, V: Wrapper<Inner: FromField<'a>>> FromField<'a> for V {
    outcome!(fallible);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(cell: Cell<'a>) -> Result<Self> {
        V::Inner::read(cell).map(V::wrap)
    }
}
