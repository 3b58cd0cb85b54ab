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

/// A handle, name or index that selects a field to be set to a value of type `V`. This trait is
/// sealed.
///
/// A [`Column<T>`] handle accepts the values that implement [`Fits<T>`], which is checked at
/// compile time. A name or an index accepts any [`ToField`] value, whose type is checked when the
/// field is set.
pub trait SetKey<V>: FieldKey + Writes<V> {}

impl<V: ToField> SetKey<V> for usize {}
impl<V: ToField> SetKey<V> for &str {}
impl<V: ToField> SetKey<V> for &String {}
impl<T: ColumnType, V: Fits<T>> SetKey<V> for Column<T> {}

pub trait Writes<V> {
    fn write(value: &V, sink: Sink<'_>) -> Result<()>;

    /// Returns whether writing `value` to a record of `layout` is certain to leave the record
    /// valid.
    fn is_trusted(&self, value: &V, layout: &Layout) -> bool;

    /// Returns the field's place if this key is a handle for the field that the builder expects
    /// next, which is the one at `position` under `rules`.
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

/// Returns the place of a handle that has a turn (see `turn_of`), with the details that `T` implies
/// replaced by constants, so that the compiler can optimise for them.
#[inline(always)]
pub(super) fn in_turn<T: ColumnType>(place: Place, rules: &Rules) -> Place {
    let (place, nullable) = (T::EXPECTED.refine(place, rules), T::EXPECTED.may_be_null);
    let null_mask = if nullable || rules.has_bit_per_field() { place.null_mask } else { 0 };
    Place { nullable, null_mask, ..place }
}

/// A value that can be written to a field through a [`Column<T>`] handle.
///
/// A `Column<T>` accepts a `T` or a reference to one. A handle for an `Option` also accepts the
/// value without `Some`, and a handle for text or binary also accepts owned forms such as `String`
/// and `Vec<u8>`. A handle for a list, map, struct or [`Value`] accepts any [`ToField`] value,
/// whose type is then checked when the field is set.
///
/// To set a [`ToField`] type of your own by handle, give it an empty impl:
/// `impl Fits<i64> for UserId {}`.
#[diagnostic::on_unimplemented(
    message = "a `Column<{T}>` cannot be set to a `{Self}`",
    note = "a handle takes the type that it names, and only a name converts a value",
    note = "if it is an `Option` of a `String` or a `Vec<u8>`, call `as_deref()`"
)]
pub trait Fits<T>: ToField {
    /// Writes the value. It may assume that the field is a `T`, which was checked when the handle
    /// was made.
    #[doc(hidden)]
    #[inline(always)]
    fn write_by_handle(&self, sink: Sink<'_>) -> Result<()> {
        sink.filled_by(self)
    }

    /// Does for a write by handle what [`ToField::is_plain`] does for a write by name.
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

        // Only one `Option` type fits each column, so that the type of a bare `None` can be
        // inferred.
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

/// Implements `Fits` for references. A bare `None` is not a reference, so any number of these impls
/// can exist without making its type ambiguous.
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

/// Implements `Fits` for values whose type is checked when they are set, as in a write by name.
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
