//! Parses JSON one level at a time and leaves the members as text, so that no number is rounded and
//! no tree is built.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{Error, Result};

/// Calls `visit` with each key and value of a JSON object, or with each item of a JSON array. For
/// an array, the key is `None`.
///
/// Each value is passed as its JSON text, without the surrounding whitespace. The function takes
/// linear time. It allocates only for keys that contain escapes, and to track the depth of nesting.
///
/// ```
/// let mut members = Vec::new();
/// tupleview::json::for_each_member(r#"{"a": 1.10, "b": [2]}"#, |key, value| {
///     members.push((key.map(str::to_owned), value));
///     Ok::<(), tupleview::Error>(())
/// })?;
/// assert_eq!(members, [(Some("a".into()), "1.10"), (Some("b".into()), "[2]")]);
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// # Errors
/// Stops at the first error that `visit` returns, and returns that error. Also fails if `json` is
/// not exactly one well-formed object or array.
pub fn for_each_member<'a, E: From<Error>>(
    json: &'a str,
    mut visit: impl FnMut(Option<&str>, &'a str) -> Result<(), E>,
) -> Result<(), E> {
    if !json.trim_ascii_start().starts_with(['{', '[']) {
        return Err(Error::invalid_input("expected a JSON object or array").into());
    }
    let mut failure = None;
    let mut go_on =
        |key: Option<&str>, value| visit(key, value).map_err(|error| failure = Some(error)).is_ok();
    let mut parser = serde_json::Deserializer::from_str(json);
    let parsed = parser.deserialize_any(Members(&mut go_on)).and_then(|()| parser.end());
    failure.map_or_else(|| parsed.map_err(|cause| malformed(&cause).into()), Err)
}

/// Checks that `json` is one well-formed value, and returns it without the surrounding whitespace.
pub(super) fn checked(json: &str) -> Result<&str> {
    serde_json::from_str(json).map(RawValue::get).map_err(|cause| malformed(&cause))
}

/// Returns the content of a JSON string. The string must be well formed, except that its escapes
/// may hold half of a surrogate pair.
pub(super) fn unquote(json: &str) -> Result<Cow<'_, str>> {
    if !json.contains('\\') {
        return Ok(json[1..json.len() - 1].into());
    }
    serde_json::from_str::<String>(json)
        .map(Cow::Owned)
        .map_err(|_| Error::invalid_input("the string has half of a surrogate pair"))
}

fn malformed(cause: &serde_json::Error) -> Error {
    // Callers number the lines of their own input, which a second "line 1" would contradict.
    let message = cause.to_string().replace(" at line 1 column ", " at column ");
    Error::invalid_input(format!("invalid JSON: {message}"))
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Stops the parser when its function returns false.
struct Members<'f, 'a>(&'f mut dyn FnMut(Option<&str>, &'a str) -> bool);

impl<'a> Members<'_, 'a> {
    fn give<E: de::Error>(&mut self, key: Option<&str>, value: &'a RawValue) -> Result<(), E> {
        if (self.0)(key, value.get()) { Ok(()) } else { Err(E::custom("stopped")) }
    }
}

impl<'a> Visitor<'a> for Members<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or array")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.give(None, item)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut entries: A) -> Result<(), A::Error> {
        while let Some((Key(key), value)) = entries.next_entry()? {
            self.give(Some(&key), value)?;
        }
        Ok(())
    }
}
