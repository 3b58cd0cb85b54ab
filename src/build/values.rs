//! The Rust types that can be written to fields.

use alloc::borrow::{Cow, ToOwned};
use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::sink::Sink;
use super::to_field::{Private, ToField, plain, write_items};
use crate::error::Result;
use crate::format::{Format, Scalar, for_scalar_types};
use crate::scalar::Decimal;
use crate::schema::DataType;
use crate::view::{ListView, MapView, OwnedValue, Value, View};

#[inline(always)]
fn write_numbers<T: Scalar + ToField>(items: &[T], sink: Sink<'_>) -> Result<()> {
    match sink.node.list_item() {
        Some(item) if item.scalar().is_some_and(T::is) => sink.scalars(item, items),
        _ => write_items(items, sink),
    }
}

macro_rules! writable_as_stored {
    ($($type:ty: $variant:ident),*) => {$(
        impl ToField for $type {
            plain!(is_plain);

            #[inline(always)]
            fn write_to(&self, sink: Sink<'_>) -> Result<()> {
                if sink.node().scalar().is_some_and(Self::is) { sink.stored(*self) } else { sink.converted((*self).into()) }
            }

            #[inline(always)]
            fn write_slice_to(items: &[Self], sink: Sink<'_>) -> Result<()> {
                writable_as_stored!(@$variant items, sink)
            }
        }
    )*};
    (@U8 $bytes:ident, $sink:ident) => {
        match $sink.node().scalar() {
            Some(DataType::Binary | DataType::FixedBinary(_) | DataType::Uuid) => $sink.binary($bytes),
            Some(_) => Err($sink.refuse("binary")),
            None => write_numbers($bytes, $sink),
        }
    };
    (@$other:ident $items:ident, $sink:ident) => {
        write_numbers($items, $sink)
    };
}

for_scalar_types!(writable_as_stored);

macro_rules! writable_as_widest {
    ($($type:ty: $widest:ty),*) => {$(
        impl ToField for $type {
            plain!(is_plain);

            #[inline]
            fn write_to(&self, sink: Sink<'_>) -> Result<()> {
                (*self as $widest).write_to(sink)
            }
        }
    )*};
}

writable_as_widest!(usize: u64, isize: i64);

impl ToField for Decimal {
    plain!(is_plain);

    #[inline(always)]
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        sink.decimal(*self)
    }
}

impl ToField for str {
    plain!(is_plain);

    #[inline(always)]
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        if sink.target.kind.is_text() {
            sink.text(self)
        } else {
            Err(sink.node().wrong_type("text"))
        }
    }
}

impl ToField for char {
    plain!(is_plain);

    #[inline]
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        str::write_to(self.encode_utf8(&mut [0; 4]), sink)
    }
}

impl<T: ToField> ToField for [T] {
    /// An empty slice is not plain: the item type's `write_slice_to` still runs, and there is no
    /// item to ask whether that is this crate's code.
    #[inline(always)]
    fn is_plain(&self, private: Private) -> bool {
        !self.is_empty() && self.iter().all(|item| item.is_plain(private))
    }

    #[inline(always)]
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        T::write_slice_to(self, sink)
    }
}

macro_rules! writable_as_target {
    ($([$($generics:tt)*] $type:ty => $target:ty;)*) => {$(
        impl<$($generics)*> ToField for $type {
            #[inline(always)]
            fn is_plain(&self, private: Private) -> bool {
                <$target>::is_plain(self, private)
            }

            #[inline(always)]
            fn write_to(&self, sink: Sink<'_>) -> Result<()> {
                <$target>::write_to(self, sink)
            }
        }
    )*};
}

writable_as_target! {
    [] String => str;
    [T: ToField] Vec<T> => [T];
    [T: ToField, const N: usize] [T; N] => [T];
    [] bytes::Bytes => [u8];
    [T: ToField + ?Sized] &T => T;
    [T: ToField + ?Sized] Box<T> => T;
    [T: ToField] Arc<T> => T;
}

/// Writes the value that the `Cow` borrows or owns. It never counts as needing no validation,
/// because another crate's `Borrow` could return one value when asked and another when written.
impl<T: ToField + ToOwned + ?Sized> ToField for Cow<'_, T> {
    #[inline(always)]
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        T::write_to(self, sink)
    }
}

impl<T: ToField> ToField for Option<T> {
    #[inline(always)]
    fn is_plain(&self, private: Private) -> bool {
        self.as_ref().is_none_or(|value| value.is_plain(private))
    }

    #[inline(always)]
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        match self {
            Some(value) => value.write_to(sink),
            None => sink.null(),
        }
    }
}

impl<K: ToField, V: ToField> ToField for BTreeMap<K, V> {
    #[inline(always)]
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        sink.map(self.len())?.finish_with(self.iter())
    }
}

/// Writes the entries in order of key, so that equal maps give equal bytes. Sorting them allocates.
#[cfg(feature = "std")]
impl<K: ToField + Ord, V: ToField, S> ToField for std::collections::HashMap<K, V, S> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        self.iter().collect::<BTreeMap<_, _>>().write_to(sink)
    }
}

impl ToField for Value<'_> {
    plain!(is_plain);

    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        match self {
            Self::Null => sink.null(),
            Self::Text(text) => text.write_to(sink),
            Self::Binary(bytes) => sink.binary(bytes),
            Self::Uuid(bytes) => sink.binary(*bytes),
            Self::List(list) => list.write_to(sink),
            Self::Map(map) => map.write_to(sink),
            Self::Struct(fields) => fields.write_to(sink),
            scalar => sink.converted(*scalar),
        }
    }
}

impl ToField for OwnedValue {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        macro_rules! flat {
            ($($type:ty: $variant:ident),*) => {
                match self {
                    Self::Null => Value::Null,
                    $(Self::$variant(value) => Value::$variant(*value),)*
                    Self::Decimal(value) => Value::Decimal(*value),
                    Self::Text(text) => Value::Text(text),
                    Self::Binary(bytes) => Value::Binary(bytes),
                    Self::Uuid(bytes) => Value::Uuid(bytes),
                    Self::List(items) => return write_owned_list(items, sink),
                    Self::Map(entries) => return write_owned_map(entries, sink),
                    Self::Struct(fields) => return write_owned_struct(fields, sink),
                }
            };
        }
        for_scalar_types!(flat).write_to(sink)
    }
}

// These are separate functions so that, in an unoptimised build, each level of nesting uses the
// stack space of only one builder.

fn write_owned_list(items: &[OwnedValue], sink: Sink<'_>) -> Result<()> {
    write_items(items, sink)
}

fn write_owned_map(entries: &[(OwnedValue, OwnedValue)], sink: Sink<'_>) -> Result<()> {
    sink.map(entries.len())?.finish_with(entries.iter().map(|(key, value)| (key, value)))
}

fn write_owned_struct(fields: &[(Arc<str>, OwnedValue)], sink: Sink<'_>) -> Result<()> {
    let mut record = sink.structure()?;
    for (name, value) in fields {
        record.set(&**name, value)?;
    }
    record.finish()
}

impl<T> ToField for ListView<'_, T> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        sink.copy_of_list(self.erased())
    }
}

impl<K, V> ToField for MapView<'_, K, V> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        let mut map = sink.map(self.len())?;
        map.keys_sink()?.copy_of_list(self.keys().erased())?;
        map.values_sink()?.copy_of_list(self.values().erased())?;
        map.finish()
    }
}

impl<F: Format> ToField for View<'_, F> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        let mut record = sink.structure()?;
        for (name, value) in self.fields() {
            record.set(name, value?)?;
        }
        record.finish()
    }
}
