//! Writes views as JSON.

use std::io::{self, Write};

use serde::Serialize;

use crate::error::{Error, Result};
use crate::{Format, Value, View};

/// Writes a row as one JSON object, with no spaces and no line break. It takes linear time and does
/// not allocate.
///
/// It makes many small writes, so `out` should be buffered. The [module's page](super) shows how
/// each type is written.
///
/// # Errors
/// Fails if a nested value is not valid, in which case nothing has been written. Also fails if
/// writing to `out` fails.
pub fn write_row<F: Format>(row: View<'_, F>, out: impl Write) -> Result<()> {
    write_value(Value::Struct(row.as_struct()), out)
}

/// Returns a row as a string that holds one JSON object, as [`write_row`] writes it.
///
/// # Errors
/// Fails if a nested value is not valid.
pub fn to_string<F: Format>(row: View<'_, F>) -> Result<String> {
    let mut json = Vec::new();
    write_row(row, &mut json)?;
    String::from_utf8(json).map_err(|_| crate::ErrorKind::InvalidUtf8.into())
}

/// Writes pairs of names and values as one JSON object, in the same form as [`write_row`]. Use it,
/// for example, for the `fields` of a row in a MuduDB table.
///
/// # Errors
/// Fails if one of the values is an error or holds an invalid nested value, in which case nothing
/// has been written. Also fails if writing to `out` fails.
pub fn write_fields<'a>(
    fields: impl Iterator<Item = (&'a str, Result<Value<'a>>)> + Clone,
    mut out: impl Write,
) -> Result<()> {
    fields.clone().try_for_each(|(_, value)| verify(value?))?;
    Writer(&mut out).record(fields)
}

/// Writes one value as JSON, in the same form as [`write_row`].
///
/// # Errors
/// Fails if the value is a list, map or struct that is not valid, in which case nothing has been
/// written. Also fails if writing to `out` fails.
pub fn write_value(value: Value<'_>, mut out: impl Write) -> Result<()> {
    verify(value)?;
    Writer(&mut out).value(value)
}

/// Writes one value as plain text, for a cell of a table.
///
/// A scalar or a text is written without quotes or escapes, and NULL is written as nothing. A list,
/// map or struct is written as JSON, as by [`write_value`].
/// [`ReadOptions::plain`](super::ReadOptions::plain) reads this form.
///
/// ```
/// let mut cell = Vec::new();
/// tupleview::json::write_plain(b"\x00\xff".into(), &mut cell)?;
/// assert_eq!(cell, b"00ff");
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// # Errors
/// Fails if the value is a list, map or struct that is not valid, in which case nothing has been
/// written. Also fails if writing to `out` fails.
pub fn write_plain(value: Value<'_>, mut out: impl Write) -> Result<()> {
    match value {
        Value::List(_) | Value::Map(_) | Value::Struct(_) => write_value(value, out),
        scalar => plain(scalar, &mut out).map_err(failed),
    }
}

fn verify(value: Value<'_>) -> Result<()> {
    match value {
        Value::List(list) => list.verify(),
        Value::Map(map) => map.verify(),
        Value::Struct(fields) => fields.verify(),
        _ => Ok(()),
    }
}

#[cold]
fn failed(cause: io::Error) -> Error {
    Error::io("write the output", &cause)
}

fn token(value: impl Serialize, out: &mut impl Write) -> io::Result<()> {
    Ok(serde_json::to_writer(out, &value)?)
}

fn plain(scalar: Value<'_>, out: &mut impl Write) -> io::Result<()> {
    match scalar {
        Value::Bool(value) => token(value, out),
        Value::I8(n) => token(n, out),
        Value::I16(n) => token(n, out),
        Value::I32(n) => token(n, out),
        Value::I64(n) => token(n, out),
        Value::I128(n) => token(n, out),
        Value::U8(n) => token(n, out),
        Value::U16(n) => token(n, out),
        Value::U32(n) => token(n, out),
        Value::U64(n) => token(n, out),
        Value::U128(n) => token(n, out),
        Value::F32(x) => plain(Value::F64(x.into()), out),
        Value::F64(x) if x.is_finite() => token(x, out),
        Value::F64(x) => write!(out, "{x}"),
        Value::Decimal(value) => write!(out, "{value}"),
        Value::Date(value) => write!(out, "{value}"),
        Value::Time(value) => write!(out, "{value}"),
        Value::Timestamp(value) => write!(out, "{value}"),
        Value::TimestampTz(value) => write!(out, "{value}"),
        Value::TimestampNs(value) => write!(out, "{value}"),
        Value::TimestampTzNs(value) => write!(out, "{value}"),
        Value::Duration(value) => token(value.micros(), out),
        Value::DurationNs(value) => token(value.nanos(), out),
        Value::Uuid(_) => write!(out, "{scalar}"),
        Value::Text(text) => out.write_all(text.as_bytes()),
        Value::Binary(bytes) => bytes.chunks(64).try_for_each(|chunk| {
            let digits = &mut [0; 128][..2 * chunk.len()];
            hex::encode_to_slice(chunk, digits).map_err(io::Error::other)?;
            out.write_all(digits)
        }),
        Value::Null | Value::List(_) | Value::Map(_) | Value::Struct(_) => Ok(()),
    }
}

fn is_quoted(scalar: Value<'_>) -> bool {
    use Value::*;
    match scalar {
        F32(x) => !x.is_finite(),
        F64(x) => !x.is_finite(),
        I128(_) | U128(_) | Decimal(_) | Binary(_) | TimestampNs(_) | TimestampTzNs(_) => true,
        other => matches!(other, Date(_) | Time(_) | Timestamp(_) | TimestampTz(_) | Uuid(_)),
    }
}

struct Writer<'w, W>(&'w mut W);

impl<W: Write> Writer<'_, W> {
    #[inline]
    fn put(&mut self, text: &str) -> Result<()> {
        self.0.write_all(text.as_bytes()).map_err(failed)
    }

    fn value(&mut self, value: Value<'_>) -> Result<()> {
        match value {
            Value::Null => self.put("null"),
            Value::Text(text) => token(text, self.0).map_err(failed),
            Value::List(list) => self.joined(["[", "]"], list.iter()?, |to, item| to.value(item?)),
            Value::Map(map) => self.joined(["[", "]"], map.iter()?, |to, (key, value)| {
                to.joined(["[", "]"], [key?, value?].into_iter(), Self::value)
            }),
            Value::Struct(record) => self.record(record.fields()),
            scalar if is_quoted(scalar) => {
                self.put("\"")?;
                plain(scalar, self.0).map_err(failed)?;
                self.put("\"")
            }
            scalar => plain(scalar, self.0).map_err(failed),
        }
    }

    fn record<'a>(
        &mut self,
        fields: impl Iterator<Item = (&'a str, Result<Value<'a>>)>,
    ) -> Result<()> {
        self.joined(["{", "}"], fields, |to, (name, value)| {
            token(name, to.0).map_err(failed)?;
            to.put(":")?;
            to.value(value?)
        })
    }

    #[inline]
    fn joined<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.put(open)?;
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.put(",")?;
            }
            write(self, item)?;
        }
        self.put(close)
    }
}
