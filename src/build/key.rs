//! What `set` takes: a handle with a value of its type, or a name or index with any value.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use bytes::Bytes;

use super::sink::Sink;
use super::to_field::{Private, ToField, plain};
use crate::error::Result;
use crate::format::{Rules, for_scalar_types};
use crate::layout::{Layout, Place};
use crate::scalar::Decimal;
use crate::view::{Column, ColumnType, FieldKey, ListView, MapView, StructView, Value, turn_of};

/// Names a field that can be set to a `V`. It is sealed.
///
/// A [`Column<T>`] takes what [`Fits<T>`], checked at compile time. A name or an index takes any
/// [`ToField`] value, checked when it is set.
pub trait SetKey<V>: FieldKey + Writes<V> {}

impl<V: ToField> SetKey<V> for usize {}
impl<V: ToField> SetKey<V> for &str {}
impl<V: ToField> SetKey<V> for &String {}
impl<T: ColumnType, V: Fits<T>> SetKey<V> for Column<T> {}

pub trait Writes<V> {
    fn write(value: &V, sink: Sink<'_>) -> Result<()>;

    /// Whether writing `value` to a record of `layout` surely leaves that valid.
    fn is_trusted(&self, value: &V, layout: &Layout) -> bool;

    /// The field's place, if this is a handle for the one at a builder's `position` under `rules`.
    #[inline(always)]
    fn place_in_turn(&self, _position: u64, _rules: &Rules) -> Option<Place> {
        None
    }
}

macro_rules! untyped_keys {
    ($($key:ty),*) => {$(
        impl<V: ToField> Writes<V> for $key {
            #[inline(always)]
            fn write(value: &V, sink: Sink<'_>) -> Result<()> {
                sink.filled_by(value)
            }

            #[inline(always)]
            fn is_trusted(&self, value: &V, _: &Layout) -> bool {
                value.is_plain(Private)
            }
        }
    )*};
}

untyped_keys!(usize, &str, &String);

impl<T: ColumnType, V: Fits<T>> Writes<V> for Column<T> {
    #[inline(always)]
    fn place_in_turn(&self, position: u64, rules: &Rules) -> Option<Place> {
        (self.turn == turn_of(position, rules)).then_some(in_turn::<T>(self.handle.place(), rules))
    }

    #[inline(always)]
    fn write(value: &V, sink: Sink<'_>) -> Result<()> {
        value.write_by_handle(sink)
    }

    #[inline(always)]
    fn is_trusted(&self, value: &V, layout: &Layout) -> bool {
        value.fits_plainly(Private) && self.handle.is_of(layout)
    }
}

/// The place of a handle that has a turn, with what the compiler cannot see of it, though `T` tells.
#[inline(always)]
pub(super) fn in_turn<T: ColumnType>(place: Place, rules: &Rules) -> Place {
    let (place, nullable) = (T::EXPECTED.refine(place, rules), T::EXPECTED.may_be_null);
    let null_mask = if nullable || rules.has_bit_per_field() { place.null_mask } else { 0 };
    Place { nullable, null_mask, ..place }
}

/// A value for a [`Column<T>`].
///
/// That is a `T` or a reference to one; a bare value for an `Option`; the owned forms of text and
/// binary; and for a list, map, struct or [`Value`] anything, which is then checked when it is set.
///
/// An empty impl lets a [`ToField`] type of your own be set by handle: `impl Fits<i64> for UserId {}`.
#[diagnostic::on_unimplemented(
    message = "a `Column<{T}>` cannot be set to a `{Self}`",
    note = "a handle takes the type that it names, and only a name converts a value",
    note = "if it is an `Option` of a `String` or a `Vec<u8>`, call `as_deref()`"
)]
pub trait Fits<T>: ToField {
    /// May rely on the handle's check that the field is a `T`.
    #[doc(hidden)]
    #[inline(always)]
    fn write_by_handle(&self, sink: Sink<'_>) -> Result<()> {
        sink.filled_by(self)
    }

    /// As [`ToField::is_plain`], for a write by handle.
    #[doc(hidden)]
    #[inline(always)]
    fn fits_plainly(&self, _: Private) -> bool {
        false
    }
}

macro_rules! fits {
    ($column:ty: $first:ty $(, $other:ty)* => |$value:ident, $sink:ident| $write:expr) => {
        fits!(@one $column: $first => |$value, $sink| $write);
        $(fits!(@one $column: $other => |$value, $sink| $write);)*

        // One `Option` only, so that a bare `None` has a type.
        impl Fits<Option<$column>> for Option<$first> {
            plain!(fits_plainly);

            #[inline(always)]
            fn write_by_handle(&self, $sink: Sink<'_>) -> Result<()> {
                match self {
                    Some($value) => $write,
                    None => $sink.null(),
                }
            }
        }
    };
    (@one $column:ty: $type:ty => |$value:ident, $sink:ident| $write:expr) => {
        impl Fits<$column> for $type {
            plain!(fits_plainly);

            #[inline(always)]
            fn write_by_handle(&self, $sink: Sink<'_>) -> Result<()> {
                let $value = self;
                $write
            }
        }

        impl Fits<Option<$column>> for $type {
            plain!(fits_plainly);

            #[inline(always)]
            fn write_by_handle(&self, sink: Sink<'_>) -> Result<()> {
                Fits::<$column>::write_by_handle(self, sink)
            }
        }
    };
}

/// References, which need no bare `None` to have a type.
macro_rules! fits_by_reference {
    ($($column:ty: $type:ty => |$value:ident| $direct:expr;)*) => {$(
        impl Fits<$column> for &$type {
            plain!(fits_plainly);

            #[inline(always)]
            fn write_by_handle(&self, sink: Sink<'_>) -> Result<()> {
                let $value = *self;
                Fits::<$column>::write_by_handle(&$direct, sink)
            }
        }
    )*};
}

macro_rules! fits_as_stored {
    ($($type:ty: $variant:ident),*) => {
        $(
            fits!(@one $type: $type => |value, sink| sink.stored(*value));

            fits_by_reference! {
                $type: $type => |value| *value;
                Option<$type>: $type => |value| *value;
                Option<$type>: Option<$type> => |value| *value;
            }

            impl Fits<Option<$type>> for Option<$type> {
                plain!(fits_plainly);

                #[inline(always)]
                fn write_by_handle(&self, sink: Sink<'_>) -> Result<()> {
                    sink.stored_or_null::<_, false>(self.as_ref())
                }
            }
        )*
    };
}

for_scalar_types!(fits_as_stored);
fits!(@one Decimal: Decimal => |value, sink| sink.decimal(*value));

impl Fits<Option<Decimal>> for Option<Decimal> {
    plain!(fits_plainly);

    #[inline(always)]
    fn write_by_handle(&self, sink: Sink<'_>) -> Result<()> {
        sink.decimal_or_null::<false>(self.as_ref())
    }
}

fits!(&str: &str, String, &String, Cow<'_, str>, &Cow<'_, str> => |text, sink| sink.text(text));
fits!(&[u8]: &[u8], Vec<u8>, &Vec<u8>, Bytes, &Bytes => |bytes, sink| sink.binary(bytes));
fits_by_reference! {
    Decimal: Decimal => |value| *value;
    Option<Decimal>: Decimal => |value| *value;
    Option<Decimal>: Option<Decimal> => |value| *value;
    Option<&str>: Option<String> => |text| text.as_deref();
    Option<&[u8]>: Option<Vec<u8>> => |bytes| bytes.as_deref();
}

/// Values that are checked when they are set, as by name.
macro_rules! fits_if_it_suits {
    ($([$($generics:tt)*] $column:ty: $type:ty;)*) => {$(
        impl<$($generics)*> Fits<$column> for $type {
            #[inline(always)]
            fn fits_plainly(&self, private: Private) -> bool {
                self.is_plain(private)
            }
        }
    )*};
}

fits_if_it_suits! {
    [const N: usize] &[u8]: &[u8; N];
    [const N: usize] Option<&[u8]>: &[u8; N];
    [V: ToField] Value<'_>: V;
    [V: ToField] StructView<'_>: V;
    [V: ToField] Option<StructView<'_>>: V;
    [V: ToField, T] ListView<'_, T>: V;
    [V: ToField, T] Option<ListView<'_, T>>: V;
    [V: ToField, K, T] MapView<'_, K, T>: V;
    [V: ToField, K, T] Option<MapView<'_, K, T>>: V;
}
