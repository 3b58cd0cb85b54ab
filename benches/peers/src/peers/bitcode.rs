//! bitcode with a reused `Buffer`, decoding into a struct that borrows its texts.
//!
//! It cannot borrow bytes, so it sits out the shape with binary columns.

use bitcode::{Buffer, Decode, Encode};

use crate::shared::codec::{Codec, Packed, Rows, built};
use crate::shared::workload::*;

macro_rules! codec {
    ($codec:ident $value:ident $borrowed:ident $shape:ident { $($field:ident: $type:ty,)* }) => {
        mirror!(#[derive(Encode)] $value $shape { $($field: $type,)* });

        #[derive(Decode)]
        struct $borrowed<'a> {
            $($field: <$type as Field>::Borrowed<'a>,)*
        }

        pub struct $codec {
            values: Table<$value>,
            buffer: Buffer,
        }

        impl $codec {
            pub fn new(values: &[$shape; ROWS]) -> Self {
                Self { values: table(values.iter().map(Into::into)), buffer: Buffer::new() }
            }
        }

        impl Codec for $codec {
            #[inline(never)]
            fn build(&mut self, order: &[u32], mut keep: Option<&mut Packed>) -> u64 {
                sum_over(&self.values, order, |row| built(self.buffer.encode(row), &mut keep))
            }

            #[inline(never)]
            fn open(&mut self, rows: &Rows, order: &[u32]) -> u64 {
                sum_over(rows, order, |bytes| self.buffer.decode::<$borrowed>(bytes).unwrap().id.digest())
            }

            #[inline(never)]
            fn read(&mut self, rows: &Rows, order: &[u32]) -> u64 {
                sum_over(rows, order, |bytes| {
                    let row: $borrowed = self.buffer.decode(bytes).unwrap();
                    digest_all!($(row.$field),*)
                })
            }
        }
    };
}

narrow!(codec! NarrowBitcode NarrowValue NarrowBorrowed);
wide!(codec! WideBitcode WideValue WideBorrowed);
