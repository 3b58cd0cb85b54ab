//! bitcode with a reused `Buffer`, decoding into a struct that borrows its texts.
//!
//! It cannot borrow bytes, so it sits out the shape with binary columns.

use bitcode::{Buffer, Decode, Encode};

use crate::shared::codec::{Codec, Packed, Rows, buffered_codec, built};
use crate::shared::workload::*;

macro_rules! codec {
    ($codec:ident $value:ident $borrowed:ident $shape:ident { $($field:ident: $type:ty,)* }) => {
        mirror!(#[derive(Encode)] $value $shape { $($field: $type,)* });

        #[derive(Decode)]
        struct $borrowed<'a> {
            $($field: <$type as Field>::Borrowed<'a>,)*
        }

        buffered_codec! {
            $codec: $shape as $value, buffer: Buffer,
            build |row| buffer.encode(row),
            open |bytes| buffer.decode::<$borrowed>(bytes).unwrap().id,
            read |bytes| {
                let row: $borrowed = buffer.decode(bytes).unwrap();
                digest_all!($(row.$field),*)
            }
        }
    };
}

narrow!(codec! NarrowBitcode NarrowValue NarrowBorrowed);
wide!(codec! WideBitcode WideValue WideBorrowed);
