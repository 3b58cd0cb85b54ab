//! What the derives implement, and how it makes a struct a field of another.

use alloc::vec::Vec;
use core::fmt::Debug;
use core::mem;

use super::field::{Decode, Field, Rows, Tuples, ordinary};
use super::fields::{Fields, Wrapper};
use super::placement::Placement;
use crate::error::Result;
use crate::kernel;
use crate::layout::{Hold, Layout, Layouts, Node, RowFormat, Shape, TupleFormat};
use crate::write::Sink;

/// A struct with a derive for format `F`.
pub trait Record<F>: Sized {
    const LAYOUTS: &'static Layouts;

    /// The same for structs that differ only in their lifetimes, and for no others.
    type Identity;

    type View<'a, P: Placement + 'a>: Wrapper<Inner = Fields<'a, Self, F, P>> + Copy + Debug;

    /// Puts every field, in stored order.
    fn write_fields(&self, writer: RecordWriter<'_>) -> Result<()>;
}

pub trait DecodeRecord<'a, F>: Record<F> {
    fn decode_fields<P: Placement>(fields: Fields<'a, Self, F, P>) -> Result<Self>;
}

/// Writes a record whose fields come once each and in order, which needs no bookkeeping.
pub struct RecordWriter<'w> {
    layout: &'static Layout,
    buffer: &'w mut Vec<u8>,
    start: usize,
}

impl<'w> RecordWriter<'w> {
    #[inline(always)]
    fn start(layout: &'static Layout, buffer: &'w mut Vec<u8>) -> Self {
        let start = buffer.len();
        kernel::append_zeros(buffer, layout.geometry.min_size);
        Self { layout, buffer, start }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn put<X: Field<S>, S>(&mut self, index: usize, value: &X) -> Result<()> {
        let Self { layout, start, .. } = *self;
        let place = layout.places[index];
        let sink = Sink::of_field(layout, layout.encoding, self.buffer, start, place).unused();
        value.write(sink).map_err(|error| layout.blame(place, error))
    }
}

/// Appends `value` to `buffer`, which is unchanged after an error.
#[inline(always)]
pub(super) fn append<T: Record<F>, F>(
    value: &T,
    layout: &'static Layout,
    buffer: &mut Vec<u8>,
) -> Result<()> {
    // The compiler can keep a local in registers. It must assume that any store changes `buffer`.
    let (start, mut local) = (buffer.len(), mem::take(buffer));
    let written = value.write_fields(RecordWriter::start(layout, &mut local));
    mem::forget(mem::replace(buffer, local));
    written.inspect_err(|_| buffer.truncate(start))
}

macro_rules! nestable {
    ([$($generics:tt)*] $style:ty, $format:ty) => {
        #[diagnostic::do_not_recommend]
        impl<T: Record<$format>, $($generics)*> Field<$style> for T {
            const NODE: Node = Node::constant(Shape::Struct(Hold::Constant(&T::LAYOUTS.fory)));

            type View<'a, P: Placement> = T::View<'a, P::Inner<'a>>;

            #[inline(always)]
            fn write(&self, sink: Sink<'_>) -> Result<()> {
                sink.appended_by(
                    #[inline(always)]
                    |buffer| self.write_fields(RecordWriter::start(&T::LAYOUTS.fory, buffer)),
                )
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, T: DecodeRecord<'a, $format>, $($generics)*> Decode<'a, $style> for T {
            #[inline]
            fn decode<P: Placement>(view: Self::View<'a, P>) -> Result<Self> {
                T::decode_fields(view.into_inner())
            }
        }

        ordinary!([T: Record<$format>, $($generics)*] T, $style);
    };
}

nestable!([const B: bool, const N: bool] Rows<B, N>, RowFormat);
nestable!([D] Tuples<D>, TupleFormat);
