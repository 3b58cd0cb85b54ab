//! tupleview with a run-time descriptor, and one handle for all the fields of a row.

use tupleview::{Column, Columns, TupleBuilder, TupleDesc, TupleFormat, TupleView};

use super::codec::{Codec, Packed, Rows, built};
use super::handles::{Describe, describe};
use super::tables::*;
use super::workload::*;

macro_rules! by_columns {
    ($codec:ident $shape:ident { $($field:ident: $type:ty,)* }) => {
        pub struct $codec {
            desc: TupleDesc,
            id: Column<i64>,
            all: Columns<($(<$type as Field>::Borrowed<'static>,)*)>,
            builder: TupleBuilder,
            values: Table<$shape>,
        }

        impl $codec {
            pub fn new(values: &[$shape; ROWS], format: Describe<TupleFormat>) -> Self {
                let desc = describe::<$shape, _>(format);
                let (id, all) = (desc.column("id").unwrap(), desc.columns([$(stringify!($field)),*]).unwrap());
                Self { builder: TupleBuilder::new(&desc), values: table(values.iter().cloned()), id, all, desc }
            }
        }

        impl Codec for $codec {
            #[inline(never)]
            fn build(&mut self, order: &[u32], mut keep: Option<&mut Packed>) -> u64 {
                sum_over(&self.values, order, |row| {
                    let values = ($(row.$field.borrowed(),)*);
                    built(self.builder.write(&self.all, values).unwrap(), &mut keep)
                })
            }

            #[inline(never)]
            fn open(&mut self, rows: &Rows, order: &[u32]) -> u64 {
                sum_over(rows, order, |bytes| TupleView::new(&self.desc, bytes).unwrap().get(self.id).digest())
            }

            #[inline(never)]
            fn read(&mut self, rows: &Rows, order: &[u32]) -> u64 {
                sum_over(rows, order, |bytes| {
                    let ($($field,)*) = TupleView::new(&self.desc, bytes).unwrap().get(&self.all);
                    digest_all!($($field),*)
                })
            }
        }
    };
}

edges!(by_columns! EdgesTogether);
ticks!(by_columns! TicksTogether);
rides!(by_columns! RidesTogether);
lineitem!(by_columns! LineitemTogether);
accounts!(by_columns! AccountsTogether);
hits!(by_columns! HitsTogether);
numbers!(by_columns! NumbersTogether);
payments!(by_columns! PaymentsTogether);
