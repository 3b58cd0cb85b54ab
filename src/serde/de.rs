//! Any `Deserialize` value from a view. Text and bytes can be borrowed.
//!
//! Each field gives what [`ser`](crate::ser) takes for it. No number is rounded or cut.

use alloc::string::ToString;

use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Visitor};
use serde::forward_to_deserialize_any;

use crate::error::{Error, Result};
use crate::format::Format;
use crate::layout::{Node, Shape};
use crate::schema::DataType;
use crate::view::{ListView, StructView, Value, View};

/// Reads the fields that `view` shows, by name, in linear time. Those that `T` lacks are ignored.
///
/// ```
/// use tupleview::{TupleBuilder, TupleDesc, TupleView};
///
/// #[derive(serde::Deserialize)]
/// struct Note<'a> { body: &'a str }
///
/// let desc = TupleDesc::new(&"id:i64, body:text".parse()?)?;
/// let mut builder = TupleBuilder::new(&desc);
/// let view = TupleView::new(&desc, builder.set("id", 1)?.set("body", "hi")?.finish()?)?;
/// assert_eq!(tupleview::de::from_view::<Note, _>(view)?.body, "hi");
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// # Errors
/// A nested value is not valid, or `T` refuses a value. The error names the field.
pub fn from_view<'a, T: Deserialize<'a>, F: Format>(view: View<'a, F>) -> Result<T> {
    T::deserialize(Reader(Value::Struct(view.as_struct())))
}

#[derive(Clone, Copy)]
struct Reader<'a>(Value<'a>);

/// A value, and the path of the node that it belongs to.
type Member<'a> = (Result<Value<'a>>, &'a str);

fn read<'a, R>((value, path): Member<'a>, read: impl FnOnce(Reader<'a>) -> Result<R>) -> Result<R> {
    // The innermost value has given its whole path.
    value.map(Reader).and_then(read).map_err(|error| match error.field() {
        Some(_) => error,
        None => error.in_field(path),
    })
}

fn items<'a>(list: ListView<'a>) -> Result<impl ExactSizeIterator<Item = Member<'a>>> {
    Ok(list.iter()?.map(move |item| (item, &*list.item_node().path)))
}

fn field<'a>(view: StructView<'a>, index: usize) -> (&'a str, Member<'a>) {
    let node = view.layout().node(view.layout().shown()[index]);
    (&node.name, (view.read_at(index), &node.path))
}

fn fields(view: StructView<'_>) -> impl ExactSizeIterator<Item = (&str, Member<'_>)> {
    (0..view.layout().shown().len()).map(move |index| field(view, index))
}

impl<'a> Reader<'a> {
    /// serde's own visitors would round.
    fn exactly<V: Visitor<'a>>(self, float: DataType, visitor: V) -> Result<V::Value> {
        let value = self.0.converted(&Node::constant(Shape::Scalar(float)))?;
        de::Deserializer::deserialize_any(Self(value), visitor)
    }
}

impl<'a> de::Deserializer<'a> for Reader<'a> {
    type Error = Error;

    forward_to_deserialize_any! {
        <W: Visitor<'a>> bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 char str string bytes byte_buf
        unit unit_struct map struct identifier
    }

    fn is_human_readable(&self) -> bool {
        !matches!(self.0, Value::Binary(_))
    }

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            Value::I8(value) => visitor.visit_i8(value),
            Value::I16(value) => visitor.visit_i16(value),
            Value::I32(value) => visitor.visit_i32(value),
            Value::I64(value) => visitor.visit_i64(value),
            Value::I128(value) => visitor.visit_i128(value),
            Value::U8(value) => visitor.visit_u8(value),
            Value::U16(value) => visitor.visit_u16(value),
            Value::U32(value) => visitor.visit_u32(value),
            Value::U64(value) => visitor.visit_u64(value),
            Value::U128(value) => visitor.visit_u128(value),
            Value::F32(value) => visitor.visit_f32(value),
            Value::F64(value) => visitor.visit_f64(value),
            Value::Decimal(value) => visitor.visit_string(value.to_string()),
            Value::Date(value) => visitor.visit_string(value.to_string()),
            Value::Time(value) => visitor.visit_string(value.to_string()),
            Value::Timestamp(value) => visitor.visit_string(value.to_string()),
            Value::TimestampTz(value) => visitor.visit_string(value.to_string()),
            Value::TimestampNs(value) => visitor.visit_string(value.to_string()),
            Value::TimestampTzNs(value) => visitor.visit_string(value.to_string()),
            Value::Duration(value) => visitor.visit_i64(value.micros()),
            Value::Text(text) => visitor.visit_borrowed_str(text),
            Value::Binary(bytes) => visitor.visit_borrowed_bytes(bytes),
            Value::List(list) => visit_all(items(list)?, visitor),
            Value::Map(map) => {
                visitor.visit_map(Entries(items(map.keys())?.zip(items(map.values())?), None))
            }
            Value::Struct(view) => {
                let named = fields(view).map(|(name, value)| ((Ok(Value::Text(name)), ""), value));
                visitor.visit_map(Entries(named, None))
            }
        }
    }

    fn deserialize_f32<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.exactly(DataType::F32, visitor)
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.exactly(DataType::F64, visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if matches!(self.0, Value::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Binary(bytes) => {
                SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor)
            }
            Value::Struct(view) => visit_all(fields(view).map(|(_, value)| value), visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.0 {
            Value::Text(variant) => visitor.visit_enum(BorrowedStrDeserializer::new(variant)),
            Value::Struct(view) => visitor.visit_enum(Variant(field(view, view.0.variant(name)?))),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }
}

/// A visitor that stops early, as that of an array does, has not read the value.
fn visit_all<'a, V: Visitor<'a>>(
    members: impl ExactSizeIterator<Item = Member<'a>>,
    visitor: V,
) -> Result<V::Value> {
    let (len, mut items) = (members.len(), Items(members));
    let value = visitor.visit_seq(&mut items)?;
    if items.0.len() == 0 {
        Ok(value)
    } else {
        Err(Error::count_mismatch(len - items.0.len(), len))
    }
}

struct Items<I>(I);

impl<'a, I: ExactSizeIterator<Item = Member<'a>>> de::SeqAccess<'a> for Items<I> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.0.next().map(|item| read(item, |item| seed.deserialize(item))).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

/// With the value of the key that was given last.
struct Entries<'a, I>(I, Option<Member<'a>>);

impl<'a, I: Iterator<Item = (Member<'a>, Member<'a>)>> de::MapAccess<'a> for Entries<'a, I> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some((key, value)) = self.0.next() else { return Ok(None) };
        self.1 = Some(value);
        read(key, |key| seed.deserialize(key)).map(Some)
    }

    fn next_value_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<T::Value> {
        let value =
            self.1.take().ok_or_else(|| Error::invalid_input("a value needs its key first"))?;
        read(value, |value| seed.deserialize(value))
    }
}

struct Variant<'a>((&'a str, Member<'a>));

impl<'a> de::EnumAccess<'a> for Variant<'a> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'a>>(self, seed: T) -> Result<(T::Value, Self)> {
        Ok((seed.deserialize(Reader(Value::Text(self.0.0)))?, self))
    }
}

impl<'a> de::VariantAccess<'a> for Variant<'a> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        read(self.0.1, |data| match data.0 {
            Value::Bool(true) => Ok(()),
            _ => Err(Error::invalid_input("a variant without data is stored as true")),
        })
    }

    fn newtype_variant_seed<T: DeserializeSeed<'a>>(self, seed: T) -> Result<T::Value> {
        read(self.0.1, |data| seed.deserialize(data))
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value> {
        read(self.0.1, |data| de::Deserializer::deserialize_seq(data, visitor))
    }

    fn struct_variant<V: Visitor<'a>>(self, _: &[&str], visitor: V) -> Result<V::Value> {
        read(self.0.1, |data| de::Deserializer::deserialize_any(data, visitor))
    }
}
