//! Writing a derived struct: on its own, or as a field of another.

use alloc::vec::Vec;

use super::placement::Placement;
use super::record::{DecodeRecord, Record};
use super::record_writer::RecordWriter;
use super::storable::{Decode, Field, Rows, Tuples, ordinary};
use super::wrapper::Wrapper;
use crate::build::Sink;
use crate::error::Result;
use crate::format::{RowFormat, TupleFormat, append_whole};
use crate::kernel::in_registers;
use crate::layout::{Layout, Node};

/// Appends `value` to `buffer`, which is unchanged after an error or a panic.
#[inline(always)]
pub(super) fn append<T: Record<F>, F>(
    value: &T,
    layout: &'static Layout,
    buffer: &mut Vec<u8>,
) -> Result<()> {
    #[allow(unsafe_code)]
    // SAFETY: writers and sinks only append to a buffer, and cut it back.
    unsafe {
        in_registers(
            buffer,
            #[inline(always)]
            |buffer| {
                append_whole(
                    buffer,
                    #[inline(always)]
                    |buffer: &mut Vec<u8>| {
                        let start = RecordWriter::blank(layout, buffer);
                        value.write_fields(RecordWriter::new(layout, buffer, start))
                    },
                )
            },
        )
    }
}

macro_rules! nestable {
    ([$($generics:tt)*] $style:ty, $format:ty) => {
        #[diagnostic::do_not_recommend]
        impl<T: Record<$format>, $($generics)*> Field<$style> for T {
            const NODE: Node = T::LAYOUTS.node();

            type View<'a, P: Placement> = T::View<'a, P::Inner<'a>>;

            #[inline(always)]
            fn write(&self, sink: Sink<'_>) -> Result<()> {
                RecordWriter::nested(
                    T::LAYOUTS,
                    sink,
                    #[inline(always)]
                    |writer| self.write_fields(writer),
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
