//! tupleview with layouts that are derived at compile time.

use tupleview::{Result, Row, Tuple};

use crate::shared::codec::{Codec, Packed, Rows, buffered_codec, built};
use crate::shared::tables::*;
use crate::shared::workload::*;

macro_rules! codec {
    ($codec:ident $value:ident, $write:ident, $view:ident, $shape:ident) => {
        buffered_codec! {
            $codec: $shape as $value, buffer: Vec<u8>,
            build |row| {
                buffer.clear();
                row.$write(buffer).unwrap();
                buffer
            },
            open |bytes| $value::$view(bytes).unwrap().id(),
            read |bytes| $value::digest_bytes(bytes).unwrap()
        }
    };
}

macro_rules! tuple_codec {
    ($codec:ident $value:ident $shape:ident $fields:tt) => {
        tuple_codec!($codec $value 15 $shape $fields);
    };
    ($codec:ident $value:ident $digits:tt $shape:ident { $($field:ident: $type:ty,)* }) => {
        // The attribute has no effect on a field that holds no decimal.
        mirror!(#[derive(Tuple)] $value $shape { $(#[tuple(decimal($digits, 2))] $field: $type,)* });
        codec!($codec $value, write_tuple, view_tuple, $shape);

        impl $value {
            #[inline(always)]
            fn digest_bytes(bytes: &[u8]) -> Result<u64> {
                let view = Self::view_tuple(bytes)?;
                Ok(digest_all!($(view.$field()),*))
            }
        }
    };
}

narrow!(tuple_codec! NarrowDerived NarrowValue);
wide!(tuple_codec! WideDerived WideValue);
lineitem!(tuple_codec! LineitemDerived LineitemValue);
ticks!(tuple_codec! TicksDerived TicksValue);
accounts!(tuple_codec! AccountsDerived AccountsValue);
hits!(tuple_codec! HitsDerived HitsValue);
numbers!(tuple_codec! NumbersDerived NumbersValue);
payments!(tuple_codec! PaymentsDerived PaymentsValue);
edges!(tuple_codec! EdgesDerived EdgesValue);
rides!(tuple_codec! RidesDerived RidesValue 10);

nested!(mirror! #[derive(Row)] #[row(declaration_order)] NestedValue);
codec!(NestedDerived NestedValue, write_row, view_row, Nested);

impl NestedValue {
    #[inline(always)]
    fn digest_bytes(bytes: &[u8]) -> Result<u64> {
        let view = Self::view_row(bytes)?;
        let scores = view.scores()?.as_slice()?.iter().map(|score| score.get());
        Ok(digest_all!(view.id(), view.username(), view.email())
            .wrapping_add(digest_items(scores))
            .wrapping_add(digest_items(view.tags()?.iter()?)))
    }
}

#[inline(never)]
pub fn get_integer(views: &[NarrowValueTupleView; ROWS], order: &[u32]) -> u64 {
    sum_over(views, order, |view| view.id().digest())
}

macro_rules! read_unchecked {
    ($shape:ident { $($field:ident: $type:ty,)* }) => {
        /// # Safety
        /// `rows` are from the [`pack`](Codec::pack) of a [`NarrowDerived`].
        #[inline(never)]
        pub unsafe fn read_narrow_unchecked(rows: &Rows, order: &[u32]) -> u64 {
            sum_over(rows, order, |bytes| {
                // SAFETY: the caller promises bytes that this type wrote.
                let view = unsafe { NarrowValue::view_tuple_unchecked(bytes) };
                digest_all!($(view.$field()),*)
            })
        }
    };
}

narrow!(read_unchecked!);
