//! Reads JSON into builders.

use std::cell::Cell;

use super::members::{checked, for_each_member, unquote};
use super::scalar::write_scalar;
use crate::error::{Error, ErrorKind, Result};
use crate::format::WORD;
use crate::layout::{Node, Shape};
use crate::limits::MAX_TUPLE_BYTES;
use crate::{Builder, DataType, Format, Schema, Sink, ToField};

/// Builds a row from a JSON object, with the default [`ReadOptions`].
///
/// # Errors
/// Fails if `json` is not exactly one object, if a key is unknown or repeated, if a required field
/// is missing, or if a value does not suit its field. The error gives the path of the field.
pub fn read_row<'b, F: Format>(json: &str, builder: &'b mut Builder<F>) -> Result<&'b [u8]> {
    ReadOptions::new().read_row(json, builder)
}

/// Options for reading JSON. By default, every key must name a field, and every value must suit the
/// type of its field.
///
/// Reading makes a few linear passes over the text for each level of nesting in the schema, and
/// does not build a tree.
///
/// ```
/// use tupleview::{RowBuilder, RowDesc, RowView, json};
///
/// let desc = RowDesc::new(&"code:text, age:i32?".parse()?)?;
/// let mut builder = RowBuilder::new(&desc);
/// let options = json::ReadOptions::new().ignore_unknown(true).any_as_text(true).nulls(["?"]);
/// let bytes = options.read_row(r#"{"code": 1.10, "age": "?", "note": []}"#, &mut builder)?;
/// assert_eq!(json::to_string(RowView::new(&desc, bytes)?)?, r#"{"code":"1.10","age":null}"#);
///
/// let bytes = builder.set("code", options.value(r#""a\tb""#))?.set("age", options.plain("42"))?.finish()?;
/// assert_eq!(RowView::new(&desc, bytes)?.try_get::<&str>("code")?, "a\tb");
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct ReadOptions {
    ignore_unknown: bool,
    any_as_text: bool,
    nulls: Vec<String>,
    max_bytes: usize,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            ignore_unknown: false,
            any_as_text: false,
            nulls: Vec::new(),
            max_bytes: MAX_TUPLE_BYTES,
        }
    }
}

impl ReadOptions {
    /// Returns the default options, which are strict.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether keys that name no field are ignored, at any level. By default they are an
    /// error.
    pub fn ignore_unknown(self, ignore_unknown: bool) -> Self {
        Self { ignore_unknown, ..self }
    }

    /// Sets whether a `text` field also accepts a number, bool, array or object, and stores its
    /// JSON text. By default such a value is an error.
    pub fn any_as_text(self, any_as_text: bool) -> Self {
        Self { any_as_text, ..self }
    }

    /// Sets additional spellings of NULL, which apply at any level. A JSON string is NULL if its
    /// content equals one of `nulls`. Any other value, such as a number, is NULL if its JSON text
    /// does.
    pub fn nulls(self, nulls: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { nulls: nulls.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets the most bytes that the texts, list items and structs of one row or value may take. A
    /// larger row or value is refused before the excess is allocated.
    ///
    /// Set this limit for untrusted JSON, because the two bytes `{}` can stand for a wide struct.
    pub fn max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Builds a row from a JSON object.
    ///
    /// # Errors
    /// Fails if `json` is not exactly one object, if a key is unknown or repeated, if a required
    /// field is missing, if a value does not suit its field, or if the row exceeds
    /// [`max_bytes`](Self::max_bytes). The error gives the path of the field.
    pub fn read_row<'b, F: Format>(
        &self,
        json: &str,
        builder: &'b mut Builder<F>,
    ) -> Result<&'b [u8]> {
        let mut row = builder.start();
        if !json.trim_ascii_start().starts_with('{') {
            return Err(Error::invalid_input("expected a JSON object"));
        }
        let (reader, schema) = (Reader::new(self), row.desc().schema());
        reader.fields(json, schema, |index, value| row.set(index, value).map(drop))?;
        row.finish()
    }

    /// Wraps one JSON value so that you can pass it to a builder's `set` or `push`. That call
    /// parses the JSON, and reports any error in it.
    pub fn value<'a>(&'a self, json: &'a str) -> impl ToField + use<'a> {
        Deferred(move |sink: Sink<'_>| Reader::new(self).value(checked(json)?, sink))
    }

    /// Wraps a value in the unquoted form that [`write_plain`](super::write_plain) writes, such as
    /// a CSV cell, so that you can pass it to a builder's `set` or `push`.
    ///
    /// For a scalar, text or binary field, the value is never NULL. A bool may also be spelt `t`,
    /// `f`, `1` or `0`, or in upper case. For a list, map or struct field, `text` is read as JSON.
    pub fn plain<'a>(&'a self, text: &'a str) -> impl ToField + use<'a> {
        Deferred(move |sink: Sink<'_>| Reader::new(self).plain(text, sink))
    }
}

/// A value that is produced only once the type of its field is known.
struct Deferred<W>(W);

impl<W: Fn(Sink<'_>) -> Result<()>> ToField for Deferred<W> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        self.0(sink)
    }
}

/// Well-formed JSON with no space around it.
struct Member<'a>(&'a Reader<'a>, &'a str);

impl ToField for Member<'_> {
    fn write_to(&self, sink: Sink<'_>) -> Result<()> {
        self.0.value(self.1, sink)
    }
}

struct Reader<'a> {
    options: &'a ReadOptions,
    bytes_left: Cell<usize>,
}

impl<'a> Reader<'a> {
    fn new(options: &'a ReadOptions) -> Self {
        Self { options, bytes_left: options.max_bytes.into() }
    }

    fn spend(&self, bytes: usize) -> Result<()> {
        let left = self.bytes_left.get().checked_sub(bytes);
        let too_large = || Error::limit("bytes in one row", self.options.max_bytes);
        left.map(|left| self.bytes_left.set(left)).ok_or_else(too_large)
    }

    fn plain(&self, text: &str, sink: Sink<'_>) -> Result<()> {
        match sink.node().scalar() {
            Some(data_type) => {
                self.spend(if data_type.size().is_none() { text.len() } else { 0 })?;
                write_scalar(text, data_type, sink)
            }
            None => self.value(checked(text)?, sink),
        }
    }

    fn value(&self, json: &str, sink: Sink<'_>) -> Result<()> {
        use DataType::*;
        let (node, first) = (sink.node(), json.as_bytes()[0]);
        let text = if first == b'"' { unquote(json)? } else { json.into() };
        if first == b'n' || self.options.nulls.iter().any(|null| *null == text) {
            return sink.null();
        }
        let found = match (first, &node.shape) {
            (b'[', Shape::List(item)) => return self.list(json, item, sink),
            (b'[' | b'{', Shape::Map(entry)) => return self.map(json, entry, sink),
            (b'{', Shape::Struct(layout)) => {
                self.spend(layout.min_size())?;
                let mut record = sink.structure()?;
                self.fields(json, layout.schema(), |index, value| {
                    record.set(index, value).map(drop)
                })?;
                return record.finish();
            }
            (_, Shape::Scalar(Text)) if self.options.any_as_text => return self.plain(&text, sink),
            (b't' | b'f', Shape::Scalar(Bool)) => return self.plain(&text, sink),
            (b't' | b'f', _) => "a JSON bool",
            (b'[', _) => "a JSON array",
            (b'{', _) => "a JSON object",
            (b'"', Shape::Scalar(scalar)) if *scalar != Bool => return self.plain(&text, sink),
            (b'"', _) => "a JSON string",
            (_, Shape::Scalar(scalar))
                if !matches!(scalar, Bool | Text | Binary | FixedBinary(_) | Uuid) =>
            {
                return self.plain(&text, sink);
            }
            _ => "a JSON number",
        };
        Err(node.wrong_type(found))
    }

    fn fields(
        &self,
        json: &str,
        schema: &Schema,
        mut set: impl FnMut(usize, Member<'_>) -> Result<()>,
    ) -> Result<()> {
        let (fields, mut seen, mut next) = (schema.fields(), vec![false; schema.len()], 0);
        for_each_member(json, |key, value| {
            let key = key.unwrap_or_default();
            // Keys mostly come in the order of the schema.
            let in_order = fields.get(next).is_some_and(|field| field.name() == key);
            let Some(index) = in_order.then_some(next).or_else(|| schema.index_of(key)) else {
                let unknown = || Err(Error::from(ErrorKind::UnknownField).in_field(key));
                return if self.options.ignore_unknown { Ok(()) } else { unknown() };
            };
            if std::mem::replace(&mut seen[index], true) {
                return Err(Error::invalid_input("the key is repeated").in_field(key));
            }
            next = index + 1;
            set(index, Member(self, value))
        })?;
        match fields.iter().zip(seen).find(|(field, seen)| !seen && !field.is_nullable()) {
            Some((field, _)) => Err(Error::from(ErrorKind::MissingValue).in_field(field.name())),
            None => Ok(()),
        }
    }

    /// Counts the members of `json`, and charges the byte limit for one array of that length for
    /// each node in `items`.
    fn reserve(&self, json: &str, items: &[Node]) -> Result<usize> {
        let width =
            |item: &Node| item.scalar().and_then(DataType::size).map_or(WORD, |n| n as usize);
        let (size, mut len) = (items.iter().map(width).fold(0, usize::saturating_add), 0);
        self.spend(2 * WORD * items.len())?;
        for_each_member(json, |_, _| {
            len += 1;
            self.spend(size)
        })?;
        Ok(len)
    }

    fn list(&self, json: &str, item: &Node, sink: Sink<'_>) -> Result<()> {
        let mut list = sink.list(self.reserve(json, std::slice::from_ref(item))?)?;
        for_each_member(json, |_, item| list.push(Member(self, item)).map(drop))?;
        list.finish()
    }

    fn map(&self, json: &str, entry: &[Node; 2], sink: Sink<'_>) -> Result<()> {
        let mut map = sink.map(self.reserve(json, entry)?)?;
        let mut keys = map.keys()?;
        for_each_member(json, |key, member| match key {
            Some(key) => keys.push(Deferred(|sink: Sink<'_>| self.plain(key, sink))).map(drop),
            None => keys.push(Member(self, pair(member)?[0])).map(drop),
        })?;
        keys.finish()?;
        let mut values = map.values()?;
        for_each_member(json, |key, member| {
            let value = if key.is_some() { member } else { pair(member)?[1] };
            values.push(Member(self, value)).map(drop)
        })?;
        values.finish()?;
        map.finish()
    }
}

fn pair(json: &str) -> Result<[&str; 2]> {
    serde_json::from_str::<[&serde_json::value::RawValue; 2]>(json)
        .map(|pair| pair.map(|half| half.get()))
        .map_err(|_| Error::invalid_input("expected a map's entries as [key, value] pairs"))
}
