//! Writes any `Serialize` value as a tuple or a row.
//!
//! The descriptor decides how each value is stored.
//!
//! | Type of the field | Accepts |
//! |---|---|
//! | the whole record, or a `struct` | a struct or a map, matched by name; or a tuple, matched by position |
//! | a `struct` of nullable fields | also an enum, in the form in which [`Stored`](crate::Stored) stores an enum with data |
//! | an integer, a float, `bool` | a value of the same kind that the field can hold exactly |
//! | `text` | a string, a `char`, or the name of a variant without data |
//! | `decimal`, dates and times | the value as text, which is how the types of this crate, chrono and `rust_decimal` serialize |
//! | `duration` | a number of microseconds, or a [`DurationNs`] that is a whole number of microseconds |
//! | `duration_ns` | a [`DurationNs`] or its text, such as `1500ns`. A bare number is refused, because it has no unit. |
//! | `binary`, `binary(n)` | bytes, a sequence of `u8`, or a UUID |
//! | `uuid` | the same as `binary`, or the text of a UUID |
//! | `list`, `map` | a sequence or a map, respectively, stored in the order given. A `list<T,n>` needs exactly `n` items. |
//! | `bool` | also a flattened variant without data, or a `()` field next to flattened fields. Both are stored as `true`. |
//! | any nullable type | also `None`, `()`, or no value at all |
//!
//! A value that is written [reads back](crate::de) unchanged, even if its type uses
//! `skip_serializing_if`, `flatten` or any kind of enum tag. Values that would not read back
//! unchanged are refused: `Some(None)`, a variant whose data is `None`, and a `None` in a map that
//! is flattened or does not report its length.
//!
//! The table below lists the exceptions. The serializer cannot refuse them, because it sees only a
//! value and not how its type deserializes. In each case, either two values are stored in the same
//! way, or the value cannot pass through the buffer that serde uses for `flatten` and for tags.
//!
//! | Type | How it reads back |
//! |---|---|
//! | an `Option` whose `default` is not `None` | It reads as `None` if it was skipped. In a flattened struct, or in a tagged or untagged enum, a `None` can read as the default. |
//! | an untagged enum, or a flattened `Option` | The enum reads as the first variant that the stored fields allow, and the `Option` as `Some` if they allow that. NULL fields count as missing. |
//! | a flattened enum with two variants that hold an `Option` | Reading fails if the variant held `None`. |
//! | a map of `Option`s or a JSON object, stored in a `struct` | It gains a NULL for each field that it lacked. In a flattened struct or an enum, it loses its NULLs instead. |
//! | text stored in a decimal or time field | It reads in the field's own spelling, which for a `timestamptz` is in UTC. |
//! | a 128-bit integer, or an IP address stored as `binary`, in a flattened struct or a tagged enum | Reading fails. |
//!
//! The `serialize` method of a container is called several times, usually no more than three, and
//! must produce the same members each time.

use alloc::vec::Vec;

use serde::Serialize;

use super::events::{Event, Walk};
use crate::build::{Builder, ListBuilder, Sink, ToField};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Format;
use crate::layout::{Desc, Layout, Shape};
use crate::scalar::{
    Date, Decimal, Duration, DurationNs, Time, Timestamp, TimestampNs, TimestampTz, TimestampTzNs,
};
use crate::schema::DataType;
use crate::view::Value;

/// Writes `value` as one record of `desc`, in a new buffer.
///
/// ```
/// #[derive(serde::Serialize)]
/// struct Note<'a> { id: i64, body: &'a str }
///
/// let desc = tupleview::TupleDesc::new(&"id:i64, body:text".parse()?)?;
/// let bytes = tupleview::ser::to_bytes(&desc, &Note { id: 1, body: "hi" })?;
/// assert_eq!(tupleview::TupleView::new(&desc, &bytes)?.try_get::<&str>("body")?, "hi");
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// # Errors
/// Fails if `value` has a field that the descriptor lacks, if it lacks a field that the descriptor
/// requires, or if a value does not suit its field.
pub fn to_bytes<F: Format, T: Serialize + ?Sized>(desc: &Desc<F>, value: &T) -> Result<Vec<u8>> {
    build(&mut Builder::new(desc), value).map(<[u8]>::to_vec)
}

/// Writes `value` as one record with `builder`, and returns the record's bytes. Unlike
/// [`to_bytes`], it lets you reuse one builder for many records.
///
/// # Errors
/// Fails if `value` has a field that the builder's descriptor lacks, if it lacks a field that the
/// descriptor requires, or if a value does not suit its field.
pub fn build<'b, F: Format, T: Serialize + ?Sized>(
    builder: &'b mut Builder<F>,
    value: &T,
) -> Result<&'b [u8]> {
    let mut record = builder.start();
    let desc = record.desc();
    Source::whole(&value).fields(desc, &mut |index, value| record.set(index, value).map(drop))?;
    record.finish()
}

#[derive(Clone, Copy)]
struct Source<'a> {
    value: &'a dyn Walk,
    /// Whether `value` is an enum variant of which only the data is to be written.
    is_data: bool,
}

/// The shape of a value, as a first walk over it finds it.
#[derive(Default)]
struct Outline {
    variant: Option<&'static str>,
    /// Whether the members have keys. It is `None` for a scalar, and for a variant with no more
    /// than one unnamed field.
    has_keys: Option<bool>,
    members: usize,
}

impl<'a> Source<'a> {
    fn whole(value: &'a dyn Walk) -> Self {
        Self { value, is_data: false }
    }

    /// Walks the value once to find its shape. If the value is a scalar, it is passed to `scalar`.
    fn outline(
        self,
        as_text: bool,
        mut scalar: impl FnMut(Value<'_>) -> Result<()>,
    ) -> Result<Outline> {
        let mut outline = Outline::default();
        self.value.walk(as_text, &mut |event| {
            match event {
                Event::Scalar(value) => return scalar(value),
                Event::UnitVariant(name) | Event::Variant(name) if !self.is_data => {
                    outline.variant = Some(name);
                }
                Event::Start { has_keys } => outline.has_keys = Some(has_keys),
                Event::Member(_) => outline.members += 1,
                _ => {}
            }
            Ok(())
        })?;
        Ok(outline)
    }

    fn each_member(
        self,
        as_text: bool,
        mut visit: impl FnMut(Source<'_>) -> Result<()>,
    ) -> Result<()> {
        self.value.walk(as_text, &mut |event| match event {
            Event::Member(member) => visit(Source::whole(member)),
            _ => Ok(()),
        })
    }

    fn fields(self, layout: &Layout, set: Set<'_>) -> Result<()> {
        let outline = self.outline(true, |value| Err(not_a_record(value.kind_name())))?;
        self.outlined_fields(&outline, layout, set)
    }

    fn outlined_fields(self, outline: &Outline, layout: &Layout, set: Set<'_>) -> Result<()> {
        if let Some(name) = outline.variant {
            let index = layout.index_of(name)?;
            return match (outline.has_keys, outline.members) {
                (Some(_), _) => set(index, &Self { is_data: true, ..self }),
                (None, 0) => set(index, &true),
                (None, _) => self.each_member(true, |data| set(index, &Required(data))),
            };
        }
        let (mut index, mut seen) = (0, alloc::vec![false; layout.shown().len()]);
        let (mut is_mixed, mut is_named) = (false, false);
        self.value.walk(true, &mut |event| match event {
            Event::Mixed => {
                is_mixed = true;
                Ok(())
            }
            Event::Name => {
                is_named = true;
                Ok(())
            }
            Event::Key(key) => key.walk(true, &mut |event| match event {
                Event::Scalar(Value::Text(name)) | Event::UnitVariant(name) => {
                    index = layout.index_of(name)?;
                    match core::mem::replace(&mut seen[index], true) {
                        true => Err(Error::invalid_input("the key is repeated").in_field(name)),
                        false => Ok(()),
                    }
                }
                _ => Err(not_a_record("a map whose keys are not text")),
            }),
            Event::Member(member) => {
                index += 1;
                match (is_mixed, core::mem::take(&mut is_named)) {
                    (true, false) => set(index - 1, &Flattened(Source::whole(member))),
                    _ => set(index - 1, &Source::whole(member)),
                }
            }
            _ => Ok(()),
        })
    }

    fn push_all(self, mut list: ListBuilder<'_>, keys: bool) -> Result<()> {
        self.value.walk(true, &mut |event| match (event, keys) {
            (Event::Key(item), true) | (Event::Member(item), false) => {
                list.push(Source::whole(item)).map(drop)
            }
            _ => Ok(()),
        })?;
        list.finish()
    }

    fn bytes(self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.each_member(false, |member| {
            member.value.walk(false, &mut |event| {
                let Event::Scalar(Value::U8(byte)) = event else {
                    return Err(Error::invalid_input("binary takes a sequence only of u8"));
                };
                bytes.push(byte);
                Ok(())
            })
        })?;
        Ok(bytes)
    }
}

type Set<'s> = &'s mut dyn FnMut(usize, &dyn ToField) -> Result<()>;

fn not_a_record(found: &'static str) -> Error {
    ErrorKind::WrongType { field_type: "a struct".into(), used_as: found.into() }.into()
}

impl ToField for Source<'_> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        let node = sink.node();
        let is_binary = matches!(
            node.scalar(),
            Some(DataType::Binary | DataType::FixedBinary(_) | DataType::Uuid)
        );
        let mut sink = Some(sink);
        let outline = self.outline(!is_binary, |value| {
            sink.take().map_or(Ok(()), |sink| write_scalar(value, sink))
        })?;
        let Some(sink) = sink else { return Ok(()) };
        let len = outline.members;
        match (&node.shape, outline.variant, outline.has_keys) {
            (Shape::Struct(layout), ..) => {
                let mut record = sink.structure()?;
                self.outlined_fields(&outline, layout, &mut |index, value| {
                    record.set(index, value).map(drop)
                })?;
                record.finish()
            }
            (Shape::List(_), None, Some(false)) => self.push_all(sink.list(len)?, false),
            (Shape::Map(_), None, Some(true)) => {
                let mut map = sink.map(len)?;
                self.push_all(map.keys()?, true)?;
                self.push_all(map.values()?, false)?;
                map.finish()
            }
            (_, None, Some(false)) if is_binary => sink.binary(&self.bytes()?),
            (Shape::Scalar(DataType::Text), Some(name), None) if len == 0 => sink.text(name),
            // serde numbers variants by their position, which is not their discriminant.
            (_, Some(_), _) => {
                Err(node.wrong_type("an enum, which needs a struct, or text if it has no data"))
            }
            (_, _, Some(true)) => Err(node.wrong_type("a map or a struct")),
            _ => Err(node.wrong_type("a sequence")),
        }
    }
}

/// A value of a flattened map.
struct Flattened<'a>(Source<'a>);

impl ToField for Flattened<'_> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        let why = "a NULL in a flattened map would read back as no entry; leave the entry out";
        self.0.outline(true, |value| match value {
            Value::Null => Err(Error::invalid_input(why)),
            _ => Ok(()),
        })?;
        self.0.write_to(sink)
    }
}

/// The data of a variant. It must not be NULL, or the stored enum would have no variant.
struct Required<'a>(Source<'a>);

impl ToField for Required<'_> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        self.0.write_to(sink.required())
    }
}

fn write_scalar(value: Value<'_>, sink: Sink<'_>) -> Result<()> {
    match (value, sink.node().scalar()) {
        (Value::Text(text), Some(DataType::Decimal { .. })) => {
            text.parse::<Decimal>()?.write_to(sink)
        }
        (Value::Text(text), Some(DataType::Date)) => text.parse::<Date>()?.write_to(sink),
        (Value::Text(text), Some(DataType::Time)) => text.parse::<Time>()?.write_to(sink),
        (Value::Text(text), Some(DataType::Timestamp)) => text.parse::<Timestamp>()?.write_to(sink),
        (Value::Text(text), Some(DataType::TimestampTz)) => {
            text.parse::<TimestampTz>()?.write_to(sink)
        }
        (Value::Text(text), Some(DataType::TimestampNs)) => {
            text.parse::<TimestampNs>()?.write_to(sink)
        }
        (Value::Text(text), Some(DataType::TimestampTzNs)) => {
            text.parse::<TimestampTzNs>()?.write_to(sink)
        }
        (Value::I64(micros), Some(DataType::Duration)) => {
            Duration::from_micros(micros).write_to(sink)
        }
        (Value::Text(text), Some(DataType::Duration | DataType::DurationNs)) => {
            text.parse::<DurationNs>()?.write_to(sink)
        }
        (Value::Text(text), Some(DataType::Uuid)) => {
            crate::scalar::uuid::parse(text)?.write_to(sink)
        }
        (Value::Binary(bytes), None) => bytes.write_to(sink),
        _ => value.write_to(sink),
    }
}
