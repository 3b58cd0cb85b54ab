//! Turns one level of a `Serialize` value into events.
//!
//! A stored list starts with its count and a stored map with all its keys, so each level is walked
//! more than once. A walk does not descend into the members, which keeps the total time linear.

use core::any::type_name;

use serde::ser::{self, Serialize};

use crate::error::{Error, Result};
use crate::view::Value;

#[derive(Clone, Copy)]
pub(super) enum Event<'a> {
    /// The whole value is this scalar, which may be NULL.
    Scalar(Value<'a>),
    /// The whole value is this variant without data.
    UnitVariant(&'static str),
    /// The value is a variant. Its data follows: either one `Member`, or a `Start` and any number
    /// of members.
    Variant(&'static str),
    /// The value is a map or a struct if `has_keys` is set, and otherwise a sequence or a tuple.
    Start {
        has_keys: bool,
    },
    /// The entries of this map that follow are mixed with fields, as by `flatten` or a tag. serde
    /// reads such entries through its buffer.
    Mixed,
    /// The next key is the name of a field or a variant, and not the key of a map.
    Name,
    /// The key of the `Member` that follows.
    Key(&'a dyn Walk),
    Member(&'a dyn Walk),
}

pub(super) type Visit<'v> = &'v mut dyn FnMut(Event<'_>) -> Result<()>;

pub(super) trait Walk {
    /// `as_text` picks the readable form of a value that has two, such as a UUID.
    fn walk(&self, as_text: bool, visit: Visit<'_>) -> Result<()>;
}

impl<T: Serialize> Walk for T {
    fn walk(&self, as_text: bool, visit: Visit<'_>) -> Result<()> {
        self.serialize(Walker { as_text, in_some: false, visit })
    }
}

struct Walker<'v> {
    as_text: bool,
    in_some: bool,
    visit: Visit<'v>,
}

impl Walker<'_> {
    fn send(&mut self, event: Event<'_>) -> Result<()> {
        (self.visit)(event)
    }

    fn start(mut self, variant: Option<&'static str>, has_keys: bool) -> Result<Self> {
        variant.map_or(Ok(()), |name| self.send(Event::Variant(name)))?;
        self.send(Event::Start { has_keys }).map(|()| self)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(mut self, value: $type) -> Result<()> {
            self.send(Event::Scalar(value.into()))
        }
    )*};
}

impl ser::Serializer for Walker<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    scalars! {
        serialize_bool: bool, serialize_f32: f32, serialize_f64: f64, serialize_str: &str, serialize_bytes: &[u8],
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_i128: i128,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64, serialize_u128: u128
    }

    fn is_human_readable(&self) -> bool {
        self.as_text
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_none(mut self) -> Result<()> {
        if self.in_some {
            return Err(Error::invalid_input(
                "there is only one NULL, so this would read back as None",
            ));
        }
        self.send(Event::Scalar(Value::Null))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(Self { in_some: true, ..self })
    }

    fn serialize_unit(self) -> Result<()> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &str) -> Result<()> {
        self.serialize_none()
    }

    fn serialize_unit_variant(mut self, _: &str, _: u32, variant: &'static str) -> Result<()> {
        self.send(Event::UnitVariant(variant))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        mut self,
        _: &str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<()> {
        self.send(Event::Variant(variant))?;
        self.send(Event::Member(&value))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self> {
        self.start(None, false)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self> {
        self.start(None, false)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self> {
        self.start(None, false)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self> {
        self.start(Some(variant), false)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Self> {
        let mut map = self.start(None, true)?;
        // A struct with flattened fields does not know its length, and nearly every map does.
        len.map_or_else(|| map.send(Event::Mixed), |_| Ok(())).map(|()| map)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self> {
        self.start(None, true)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self> {
        self.start(Some(variant), true)
    }
}

macro_rules! members {
    ($($name:ident { $($method:ident($($key:ident)?) => $event:ident),* })*) => {$(
        impl ser::$name for Walker<'_> {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result<()> {
                $(self.send(Event::Key(&$key))?;)?
                self.send(Event::$event(&value))
            })*

            fn end(self) -> Result<()> {
                Ok(())
            }
        }
    )*};
}

members! {
    SerializeSeq { serialize_element() => Member }
    SerializeTuple { serialize_element() => Member }
    SerializeTupleStruct { serialize_field() => Member }
    SerializeTupleVariant { serialize_field() => Member }
    SerializeStruct { serialize_field(key) => Member }
    SerializeStructVariant { serialize_field(key) => Member }
}

impl ser::SerializeMap for Walker<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        // serde's derive passes field and variant names as an unsized `str`, which cannot be the
        // key type of a real map.
        if type_name::<T>() == "str" {
            self.send(Event::Mixed)?;
            self.send(Event::Name)?;
        }
        self.send(Event::Key(&key))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.send(Event::Member(&value))
    }

    fn serialize_entry<K, V>(&mut self, key: &K, value: &V) -> Result<()>
    where
        K: Serialize + ?Sized,
        V: Serialize + ?Sized,
    {
        self.serialize_key(key)?;
        // This is how a flattened variant without data arrives. As a NULL it would leave no trace.
        match (type_name::<K>(), type_name::<V>()) {
            ("str", "()") => self.serialize_value(&true),
            _ => self.serialize_value(value),
        }
    }

    fn end(self) -> Result<()> {
        Ok(())
    }
}
