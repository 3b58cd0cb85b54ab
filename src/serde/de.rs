//! Reads any `Deserialize` value from a view. The value can borrow text and bytes from the view.
//!
//! Each type of field deserializes as the kinds of value that [`ser`](crate::ser) accepts for it.
//! No number is rounded or truncated.
//!
//! A NULL reads as `None` if the target type accepts `None`. Otherwise the field counts as missing,
//! so `#[serde(default)]` applies. Flattened fields and tagged or untagged enums do not see NULL
//! fields, unless they cannot be read without them. Such a value can have several interpretations.
//! If the likeliest one fails, up to 1,024 others are tried before the first error is returned.

use alloc::string::ToString;
use alloc::vec::Vec;
use core::cell::Cell;
use core::marker::PhantomData;

use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Visitor};
use serde::forward_to_deserialize_any;

use super::failure::{Clue, Failure, Outcome};
use super::readings::{Null, Readings, is_buffer};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::layout::{Node, Shape};
use crate::schema::DataType;
use crate::view::{ListView, StructView, Value, View};

/// Deserializes a `T` from the fields of `view`, which are matched by name. Fields that `T` lacks
/// are ignored.
///
/// One pass takes time linear in the size of the row. A struct is read again from its start for
/// each NULL field that turns out to count as missing, and for each other interpretation that is
/// [tried](self).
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
/// Fails if a nested value is not valid, or if `T` refuses a value. The error names the field.
pub fn from_view<'a, T: Deserialize<'a>, F: Format>(view: View<'a, F>) -> Result<T> {
    let context = Context::default();
    let reader = Reader::new(&context, Value::Struct(view.as_struct()), &NO_FIELD);
    reader.settled().map_err(|failure| failure.error)
}

/// A placeholder node for the whole row and for a field's name, neither of which has a node.
static NO_FIELD: Node = Node::constant(Shape::Scalar(DataType::Text));

#[derive(Default)]
struct Context<'a> {
    readings: Readings<'a>,
    /// Whether the last key was read as the name of a field, and not as the key of a map.
    key_was_name: Cell<bool>,
}

impl Context<'_> {
    fn leave_out_all(&self, holder: StructView<'_>) {
        holder.layout().nodes().iter().for_each(|node| self.readings.leave_out(node));
    }
}

#[derive(Clone, Copy)]
struct Reader<'a, 'c> {
    context: &'c Context<'a>,
    value: Value<'a>,
    node: &'a Node,
    /// Whether a NULL is passed to the visitor as `None` and not as a unit. A variant without data
    /// accepts only the unit.
    null_is_none: bool,
}

impl<'a, 'c> Reader<'a, 'c> {
    fn new(context: &'c Context<'a>, value: Value<'a>, node: &'a Node) -> Self {
        Self { context, value, node, null_is_none: false }
    }

    fn member(self, value: Result<Value<'a>>, node: &'a Node) -> Outcome<Self> {
        let value = value.map_err(|error| named(error.into(), node))?;
        Ok(Self::new(self.context, value, node))
    }

    fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    fn items(self, list: ListView<'a>) -> Outcome<impl ExactSizeIterator<Item = Outcome<Self>>> {
        Ok(list.iter()?.map(move |item| self.member(item, list.array().item)))
    }

    fn field(self, view: StructView<'a>, index: usize) -> Outcome<Self> {
        self.member(view.read_at(index), view.layout().node(view.layout().shown()[index]))
    }

    /// Returns the field as the visitor should see it, or `None` for a NULL that is to be left out.
    fn shown(self, holder: StructView<'a>, is_buffered: bool) -> Option<Self> {
        if !self.is_null() {
            return Some(self);
        }
        let null =
            self.context.readings.null(self.node, holder.as_bytes().as_ptr().addr(), is_buffered);
        (null != Null::Absent).then_some(Self { null_is_none: null == Null::None, ..self })
    }

    fn seeded<T: DeserializeSeed<'a>>(self, seed: T) -> Outcome<T::Value> {
        seed.deserialize(self).map_err(|failure| named(failure, self.node))
    }

    /// Reads a `T`, and tries other readings if the first fails. That needs a type, because a seed
    /// can be used only once. serde's buffer accepts any reading, so it is read once, and the value
    /// that holds the buffer finds out whether the reading was right.
    fn settled<T: Deserialize<'a>>(self) -> Outcome<T> {
        let read = || self.seeded(PhantomData);
        if is_buffer::<T>() { read() } else { self.context.readings.settle(read) }
    }

    /// Converts the value to `float` exactly, or fails. serde's own visitors would round it.
    fn exactly<V: Visitor<'a>>(self, float: DataType, visitor: V) -> Outcome<V::Value> {
        let value = self.value.converted(&Node::constant(Shape::Scalar(float)))?;
        de::Deserializer::deserialize_any(Self { value, ..self }, visitor)
    }

    /// Visits a struct as a map. `known` lists the field names that the visitor expects, if it has
    /// declared them.
    fn visit_fields<V: Visitor<'a>>(
        self,
        view: StructView<'a>,
        known: Option<&[&str]>,
        visitor: V,
    ) -> Outcome<V::Value> {
        let is_buffered = is_buffer::<V>();
        let entries = (0..view.layout().shown().len()).filter_map(|index| {
            let field = match self.field(view, index) {
                Ok(field) => field,
                Err(failure) => return Some(Err(failure)),
            };
            if field.is_null() && known.is_some_and(|known| !known.contains(&&*field.node.name)) {
                return None;
            }
            let name = Self::new(self.context, Value::Text(&field.node.name), &NO_FIELD);
            Some(Ok((name, field.shown(view, is_buffered)?)))
        });
        let outcome = visitor.visit_map(Entries { entries, value: None, holder: Some(view) });
        // A field and its alias are both in the schema, and one of them is NULL.
        if outcome.as_ref().is_err_and(|failure| matches!(failure.clue, Clue::DuplicateField)) {
            self.context.leave_out_all(view);
        }
        outcome
    }

    /// Visits a struct as a sequence. Trailing NULLs may be fields that were skipped, or fields
    /// that the Rust tuple lacks.
    fn visit_by_position<V: Visitor<'a>>(
        self,
        view: StructView<'a>,
        visitor: V,
    ) -> Outcome<V::Value> {
        let fields = (0..view.layout().shown().len()).map(|index| self.field(view, index));
        let mut fields = fields.collect::<Outcome<Vec<_>>>()?;
        while fields.pop_if(|last| last.shown(view, is_buffer::<V>()).is_none()).is_some() {}
        let spare = fields.iter().rev().take_while(|field| field.is_null()).count();
        visit_all(fields.into_iter().map(Ok), spare, visitor)
    }

    /// Turns a `uuid` into bytes, for a visitor that asks for bytes. Other visitors get its text.
    fn uuid_as_bytes(self) -> Self {
        match self.value {
            Value::Uuid(bytes) => Self { value: Value::Binary(bytes), ..self },
            _ => self,
        }
    }

    /// Passes a value that has two possible forms to serde's buffer, in the form that the current
    /// reading has chosen.
    fn visit_buffer<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        let is_other = |is_bool| self.context.readings.takes_other_form(self.node, is_bool);
        let is_uuid_sized =
            matches!(self.node.scalar(), Some(DataType::FixedBinary(16) | DataType::Uuid));
        let is_numbered = |view: StructView<'_>| view.layout().index_of("0").is_ok();
        match self.value {
            Value::Bool(true) if is_other(true) => visitor.visit_unit(),
            Value::Binary(_) if is_other(false) == is_uuid_sized => {
                de::Deserializer::deserialize_seq(self, visitor)
            }
            Value::Struct(view) if is_other(false) != is_numbered(view) => {
                self.visit_by_position(view, visitor)
            }
            _ => self.visit(visitor),
        }
    }

    fn visit<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match self.value {
            Value::Null if self.null_is_none => visitor.visit_none(),
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            // Few visitors take 128 bits, even if the number is small.
            Value::I128(wide) if i64::try_from(wide).is_ok() => visitor.visit_i64(wide as i64),
            Value::I128(wide) if u64::try_from(wide).is_ok() => visitor.visit_u64(wide as u64),
            Value::U128(wide) if u64::try_from(wide).is_ok() => visitor.visit_u64(wide as u64),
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
            Value::DurationNs(value) => visitor.visit_string(value.to_string()),
            Value::Uuid(_) => visitor.visit_string(self.value.to_string()),
            Value::Text(text) => visitor.visit_borrowed_str(text),
            Value::Binary(bytes) => visitor.visit_borrowed_bytes(bytes),
            Value::List(list) => visit_all(self.items(list)?, 0, visitor),
            Value::Map(map) => {
                let entries = self.items(map.keys())?.zip(self.items(map.values())?);
                let entries = entries.map(|(key, value)| Ok((key?, value?)));
                visitor.visit_map(Entries { entries, value: None, holder: None })
            }
            Value::Struct(view) => self.visit_fields(view, None, visitor),
        }
    }
}

/// Adds the path of `node` to an error that has no path yet. The innermost node has the full path,
/// so the outer ones add nothing.
fn named(failure: Failure, node: &Node) -> Failure {
    match failure.error.field() {
        Some(_) => failure,
        None => Failure { error: failure.error.in_field(&node.path), ..failure },
    }
}

impl<'a> de::Deserializer<'a> for Reader<'a, '_> {
    type Error = Failure;

    forward_to_deserialize_any! {
        <W: Visitor<'a>> bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 char str string unit_struct map
    }

    fn is_human_readable(&self) -> bool {
        !matches!(self.value, Value::Binary(_) | Value::Uuid(_))
    }

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match self.value {
            Value::Bool(_) | Value::Binary(_) | Value::Uuid(_) | Value::Struct(_)
                if is_buffer::<V>() =>
            {
                self.uuid_as_bytes().visit_buffer(visitor)
            }
            _ => self.visit(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.uuid_as_bytes().deserialize_any(visitor)
    }

    fn deserialize_byte_buf<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.context.key_was_name.set(true);
        self.visit(visitor)
    }

    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        if matches!(self.value, Value::Bool(true)) {
            visitor.visit_unit()
        } else {
            self.visit(visitor)
        }
    }

    fn deserialize_f32<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.exactly(DataType::F32, visitor)
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.exactly(DataType::F64, visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Outcome<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match self.uuid_as_bytes().value {
            Value::Binary(bytes) => {
                SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor)
            }
            Value::Struct(view) => self.visit_by_position(view, visitor),
            _ => self.visit(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Outcome<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Outcome<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        match self.value {
            Value::Struct(view) => self.visit_fields(view, Some(known), visitor),
            _ => self.visit(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        _: &[&str],
        visitor: V,
    ) -> Outcome<V::Value> {
        match self.value {
            Value::Text(variant) => visitor.visit_enum(BorrowedStrDeserializer::new(variant)),
            Value::Struct(view) => visitor.visit_enum(self.field(view, view.0.variant(name)?)?),
            _ => self.visit(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }
}

/// Visits `members` as a sequence. A visitor can stop early, as an array's does. That is an error
/// unless it leaves no more than the last `spare` members.
fn visit_all<'a: 'c, 'c, V: Visitor<'a>>(
    members: impl ExactSizeIterator<Item = Outcome<Reader<'a, 'c>>>,
    spare: usize,
    visitor: V,
) -> Outcome<V::Value> {
    let (len, mut items) = (members.len(), Items { members, spare });
    let value = visitor.visit_seq(&mut items)?;
    match items.members.len() {
        left if left <= spare => Ok(value),
        left => Err(Error::count_mismatch(len - left, len).into()),
    }
}

struct Items<I> {
    members: I,
    spare: usize,
}

impl<'a: 'c, 'c, I: ExactSizeIterator<Item = Outcome<Reader<'a, 'c>>>> Items<I> {
    fn read<R>(&mut self, read: impl FnOnce(Reader<'a, 'c>) -> Outcome<R>) -> Outcome<Option<R>> {
        let Some(item) = self.members.next().transpose()? else { return Ok(None) };
        let outcome = read(item);
        if outcome.is_err() && self.members.len() < self.spare {
            item.context.readings.leave_out(item.node);
            self.members
                .by_ref()
                .flatten()
                .for_each(|item| item.context.readings.leave_out(item.node));
        }
        outcome.map(Some)
    }
}

impl<'a: 'c, 'c, I: ExactSizeIterator<Item = Outcome<Reader<'a, 'c>>>> de::SeqAccess<'a>
    for Items<I>
{
    type Error = Failure;

    fn next_element<T: Deserialize<'a>>(&mut self) -> Outcome<Option<T>> {
        self.read(Reader::settled)
    }

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Outcome<Option<T::Value>> {
        self.read(|item| item.seeded(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.members.len())
    }
}

struct Entries<'a, 'c, I> {
    entries: I,
    /// The value of the key that was returned last.
    value: Option<Reader<'a, 'c>>,
    /// The struct whose fields these are, unless they are the entries of a map.
    holder: Option<StructView<'a>>,
}

impl<'a, 'c, I> Entries<'a, 'c, I> {
    fn read<T, R>(&mut self, read: impl FnOnce(Reader<'a, 'c>) -> Outcome<R>) -> Outcome<R> {
        let value =
            self.value.take().ok_or_else(|| Error::invalid_input("a value needs its key first"))?;
        let outcome = read(value);
        if self.holder.is_some() && value.is_null() && (outcome.is_err() || is_buffer::<T>()) {
            // The visitor is reading a map, whose values all have one type, so every NULL must be
            // left out.
            if !value.context.key_was_name.get() {
                self.holder.into_iter().for_each(|holder| value.context.leave_out_all(holder));
            }
            value.context.readings.leave_out(value.node);
        }
        outcome
    }
}

impl<'a, 'c, I> de::MapAccess<'a> for Entries<'a, 'c, I>
where
    I: Iterator<Item = Outcome<(Reader<'a, 'c>, Reader<'a, 'c>)>>,
{
    type Error = Failure;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Outcome<Option<K::Value>> {
        let Some((key, value)) = self.entries.next().transpose()? else { return Ok(None) };
        self.value = Some(value);
        key.context.key_was_name.set(is_buffer::<K>());
        let outcome = key.seeded(seed);
        if outcome.is_err() && value.is_null() {
            self.holder.into_iter().for_each(|holder| key.context.leave_out_all(holder));
        }
        outcome.map(Some)
    }

    fn next_value<T: Deserialize<'a>>(&mut self) -> Outcome<T> {
        self.read::<T, _>(Reader::settled)
    }

    fn next_value_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Outcome<T::Value> {
        self.read::<T, _>(|value| value.seeded(seed))
    }

    fn next_entry<K: Deserialize<'a>, T: Deserialize<'a>>(&mut self) -> Outcome<Option<(K, T)>> {
        self.next_key()?.map(|key| Ok((key, self.next_value()?))).transpose()
    }
}

/// A reader of the one field of an enum's struct that is not NULL.
impl<'a> de::EnumAccess<'a> for Reader<'a, '_> {
    type Error = Failure;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'a>>(self, seed: T) -> Outcome<(T::Value, Self)> {
        Ok((Self::new(self.context, Value::Text(&self.node.name), &NO_FIELD).seeded(seed)?, self))
    }
}

impl<'a> de::VariantAccess<'a> for Reader<'a, '_> {
    type Error = Failure;

    fn unit_variant(self) -> Outcome<()> {
        let why = "a variant without data is stored as true";
        match self.value {
            Value::Bool(true) => Ok(()),
            _ => Err(named(Error::invalid_input(why).into(), self.node)),
        }
    }

    fn newtype_variant<T: Deserialize<'a>>(self) -> Outcome<T> {
        self.settled()
    }

    fn newtype_variant_seed<T: DeserializeSeed<'a>>(self, seed: T) -> Outcome<T::Value> {
        self.seeded(seed)
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Outcome<V::Value> {
        de::Deserializer::deserialize_seq(self, visitor)
            .map_err(|failure| named(failure, self.node))
    }

    fn struct_variant<V: Visitor<'a>>(
        self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        de::Deserializer::deserialize_struct(self, "", known, visitor)
            .map_err(|failure| named(failure, self.node))
    }
}
