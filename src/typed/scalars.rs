//! The field types that hold no others: numbers, times, text and bytes.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use bytes::Bytes;
use zerocopy::FromBytes;

use super::placement::Placement;
use super::storable::{
    Decode, Digits, Field, Key, Present, Rows, Style, Tuples, container, ordinary, present,
};
use super::try_from::{as_field, convert};
use crate::build::{Sink, ToField};
use crate::error::{Error, Result};
use crate::format::{Coding, Scalar};
use crate::kernel::read_each;
use crate::layout::{Hold, Node, Shape};
use crate::scalar::{
    Date, Decimal, Duration, DurationNs, Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs,
};
use crate::schema::DataType;
use crate::view::ListView;

/// Calls `$each!` with the generics and the name of each style that may hold a type, and makes the
/// type a map key where it may be one.
macro_rules! in_styles {
    (both_as_key, $each:ident, $type:ty, $($rest:tt)*) => {
        in_styles!(both, $each, $type, $($rest)*);
        #[diagnostic::do_not_recommend]
        impl<const B: bool, const N: bool> Key<Rows<B, N>> for $type {}
    };
    (both, $each:ident, $type:ty, $($rest:tt)*) => {
        in_styles!(tuples, $each, $type, $($rest)*);
        $each!([const B: bool, const N: bool] Rows<B, N>, $type, $($rest)*);
        in_styles!(@ordinary $each [const B: bool, const N: bool] $type, Rows<B, N>);
    };
    (@ordinary stored $($rest:tt)*) => { ordinary!(by_value $($rest)*); };
    (@ordinary $other:ident $($rest:tt)*) => { ordinary!($($rest)*); };
    (tuples, $each:ident, $type:ty, $($rest:tt)*) => {
        $each!([D] Tuples<D>, $type, $($rest)*);
        in_styles!(@ordinary $each [D] $type, Tuples<D>);
    };
}

/// A tuple's map takes any key that is not NULL.
#[diagnostic::do_not_recommend]
impl<T: Present<Tuples<D>>, D> Key<Tuples<D>> for T {}

/// Types whose getter gives the value itself.
macro_rules! stored {
    ([$($generics:tt)*] $style:ty, $type:ty, $variant:ident) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Field<$style> for $type {
            const NODE: Node = Node::constant(Shape::Scalar(DataType::$variant));

            type View<'a, P: Placement> = Self;

            #[inline(always)]
            fn write(&self, sink: Sink<'_>) -> Result<()> {
                sink.stored(*self)
            }

            #[inline(always)]
            fn write_option(value: Option<&Self>, sink: Sink<'_>) -> Result<()> {
                sink.stored_or_null::<_, true>(value)
            }

            #[inline(always)]
            fn write_list(items: &[Self], sink: Sink<'_>) -> Result<()> {
                items.write_to(sink)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Decode<'_, $style> for $type {
            #[inline(always)]
            fn decode<P: Placement>(view: Self) -> Result<Self> {
                Ok(view)
            }

            #[inline]
            fn decode_list<P: Placement>(view: ListView<'_, Self>) -> Result<Vec<Self>> {
                let items = view.iter()?;
                Ok(match view.array().plain_numbers() {
                    Some(bytes) => read_each(bytes, |item| Scalar::decode(item, Coding::LittleEndian)),
                    None => items.collect(),
                })
            }

            #[inline]
            fn decode_array<P: Placement, const LEN: usize>(view: ListView<'_, Self>) -> Result<[Self; LEN]> {
                let mut array = [Self::default(); LEN];
                // The zip of two iterators would not run on the list's own `fold`.
                view.iter()?.enumerate().for_each(|(index, item)| array[index] = item);
                Ok(array)
            }
        }
    };
    ($styles:ident: $($type:ty: $variant:ident),*) => {
        $(in_styles!($styles, stored, $type, $variant);)*
    };
}

stored!(both_as_key: bool: Bool, i8: I8, i16: I16, i32: I32, i64: I64, f32: F32, f64: F64, Date: Date);
stored!(both: Timestamp: Timestamp, TimestampTz: TimestampTz, Duration: Duration);
stored!(tuples: i128: I128, u16: U16, u32: U32, u64: U64, u128: U128, Time: Time);
stored!(tuples: TimestampNs: TimestampNs, TimestampTzNs: TimestampTzNs, DurationNs: DurationNs);
stored!([D] Tuples<D>, u8, U8);

present!(by_value [D] u8, Tuples<D>);

as_field!(in_place [D] Tuples<D>, usize => u64, convert);
as_field!(in_place [D] Tuples<D>, isize => i64, convert);
as_field!(in_place [const B: bool, const N: bool] Rows<B, N>, isize => i64, convert);

#[diagnostic::do_not_recommend]
impl<const B: bool, const N: bool> Key<Rows<B, N>> for isize {}

#[diagnostic::do_not_recommend]
impl<const DIGITS: u8, const SCALE: u8, U> Field<Tuples<(Digits<DIGITS, SCALE>, U)>> for Decimal {
    const NODE: Node =
        Node::constant(Shape::Scalar(DataType::Decimal { precision: DIGITS, scale: SCALE }));

    type View<'a, P: Placement> = Self;

    #[inline(always)]
    fn write(&self, sink: Sink<'_>) -> Result<()> {
        sink.decimal(*self)
    }

    #[inline(always)]
    fn write_option(value: Option<&Self>, sink: Sink<'_>) -> Result<()> {
        sink.decimal_or_null::<true>(value)
    }
}

#[diagnostic::do_not_recommend]
impl<const DIGITS: u8, const SCALE: u8, U> Decode<'_, Tuples<(Digits<DIGITS, SCALE>, U)>>
    for Decimal
{
    #[inline(always)]
    fn decode<P: Placement>(view: Self) -> Result<Self> {
        Ok(view)
    }
}

ordinary!(by_value [const DIGITS: u8, const SCALE: u8, U] Decimal, Tuples<(Digits<DIGITS, SCALE>, U)>);

macro_rules! fixed_bytes {
    ([$($generics:tt)*] $style:ty, $data_type:expr, $write:ident) => {
        #[diagnostic::do_not_recommend]
        impl<const LEN: usize, $($generics)*> Field<$style> for [u8; LEN] {
            const NODE: Node = {
                assert!(LEN > 0 && LEN <= u32::MAX as usize, "binary(n) needs n of at least 1");
                Node::constant(Shape::Scalar($data_type))
            };

            type View<'a, P: Placement> = &'a [u8];

            #[inline(always)]
            fn write(&self, sink: Sink<'_>) -> Result<()> {
                sink.$write(self)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<const LEN: usize, $($generics)*> Decode<'_, $style> for [u8; LEN] {
            #[inline]
            fn decode<P: Placement>(view: &[u8]) -> Result<Self> {
                view.try_into().map_err(|_| Error::wrong_size(LEN as u64, view.len()))
            }
        }

        ordinary!([const LEN: usize, $($generics)*] [u8; LEN], $style);
    };
}

fixed_bytes!([D] Tuples<D>, DataType::FixedBinary(LEN as u32), encoded);
fixed_bytes!([const N: bool] Rows<true, N>, DataType::Binary, binary);

macro_rules! text {
    ([$($generics:tt)*] $style:ty, $type:ty, $own:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Field<$style> for $type {
            const NODE: Node = container::<$style>(Shape::Scalar(DataType::Text));

            type View<'a, P: Placement> = &'a str;

            #[inline(always)]
            fn write(&self, sink: Sink<'_>) -> Result<()> {
                sink.text(self)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a: 'b, 'b, $($generics)*> Decode<'a, $style> for $own {
            #[inline]
            fn decode<P: Placement>(view: &'a str) -> Result<Self> {
                Ok(view.into())
            }
        }
    };
}

in_styles!(both_as_key, text, String, String);
in_styles!(both_as_key, text, Box<str>, Box<str>);
in_styles!(both_as_key, text, &str, &'b str);
in_styles!(both_as_key, text, Cow<'_, str>, Cow<'b, str>);

/// How a style stores bytes: as `binary`, or as the `list<i8>` of Java and Go.
pub trait ByteStyle: Style {
    const NODE: Node;

    type View<'a>: crate::FromField<'a>;

    fn write(bytes: &[u8], sink: Sink<'_>) -> Result<()>;

    fn read<'a>(view: Self::View<'a>) -> Result<&'a [u8]>;
}

macro_rules! bytes_as_binary {
    ($([$($generics:tt)*] $style:ty),*) => {$(
        impl<$($generics)*> ByteStyle for $style {
            const NODE: Node = container::<Self>(Shape::Scalar(DataType::Binary));

            type View<'a> = &'a [u8];

            #[inline(always)]
            fn write(bytes: &[u8], sink: Sink<'_>) -> Result<()> {
                sink.binary(bytes)
            }

            #[inline(always)]
            fn read<'a>(view: Self::View<'a>) -> Result<&'a [u8]> {
                Ok(view)
            }
        }
    )*};
}

bytes_as_binary!([D] Tuples<D>, [const N: bool] Rows<true, N>);

impl<const N: bool> ByteStyle for Rows<false, N> {
    const NODE: Node =
        container::<Self>(Shape::List(Hold::Constant(const { &<i8 as Field<Self>>::NODE })));

    type View<'a> = ListView<'a, i8>;

    #[inline(always)]
    fn write(bytes: &[u8], sink: Sink<'_>) -> Result<()> {
        <[i8]>::ref_from_bytes(bytes)
            .unwrap_or_else(|_| unreachable!("every byte is an i8"))
            .write_to(sink)
    }

    #[inline(always)]
    fn read<'a>(view: Self::View<'a>) -> Result<&'a [u8]> {
        view.as_bytes()
    }
}

macro_rules! bytes {
    ($($type:ty: $from:expr),*) => {$(
        bytes!(@in [D] Tuples<D>, $type, $from);
        bytes!(@in [const N: bool] Rows<true, N>, $type, $from);
        bytes!(@in [const N: bool] Rows<false, N>, $type, $from);
    )*};
    (@in [$($generics:tt)*] $style:ty, $type:ty, $from:expr) => {
        #[diagnostic::do_not_recommend]
        impl<'b, $($generics)*> Field<$style> for $type {
            const NODE: Node = <$style as ByteStyle>::NODE;

            type View<'a, P: Placement> = <$style as ByteStyle>::View<'a>;

            #[inline(always)]
            fn write(&self, sink: Sink<'_>) -> Result<()> {
                <$style as ByteStyle>::write(self, sink)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a: 'b, 'b, $($generics)*> Decode<'a, $style> for $type {
            #[inline]
            fn decode<P: Placement>(view: Self::View<'a, P>) -> Result<Self> {
                <$style as ByteStyle>::read(view).map($from)
            }
        }

        ordinary!(['b, $($generics)*] $type, $style);
    };
}

bytes!(
    Vec<u8>: Self::from,
    Box<[u8]>: Self::from,
    Bytes: Self::copy_from_slice,
    Cow<'b, [u8]>: Self::Borrowed,
    &'b [u8]: core::convert::identity
);
