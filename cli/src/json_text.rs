//! What `pack` and `encode` say of JSON text before and after the library reads it.

use tupleview::json::for_each_member;
use tupleview::{Error, ErrorKind};

use crate::failure::{Failure, Result};

/// Refuses text with more than `limit` arrays and objects inside one another, in one pass.
pub fn refuse_deep_json(json: &str, limit: usize) -> Result<()> {
    let (mut depth, mut in_string, mut bytes) = (0_usize, false, json.bytes());
    while let Some(byte) = bytes.next().filter(|_| depth <= limit && json.len() > limit) {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => drop(bytes.next()),
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    if depth > limit { Err(past_limit("levels of nesting", limit)) } else { Ok(()) }
}

pub fn past_limit(what: &'static str, limit: usize) -> Failure {
    Error::from(ErrorKind::LimitExceeded { what, limit: limit as u64 }).into()
}

/// Adds the way out for JSON that is not one object a line.
pub fn explain_json(error: impl Into<Failure>, line: &str) -> Failure {
    let failure = error.into();
    let is_malformed = || for_each_member(line, |_, _| Ok::<(), Error>(())).is_err();
    let has_bare = |word| [": ", ":"].iter().any(|colon| line.contains(&format!("{colon}{word}")));
    match line.as_bytes() {
        [b'{', ..] if line.contains("}\r{") => {
            failure.hint("lines must end in LF or CRLF; `tr '\\r' '\\n'` converts them")
        }
        [b'{', ..]
            if ["NaN", "Infinity", "-Infinity"].into_iter().any(has_bare) && is_malformed() =>
        {
            failure.hint(r#"JSON has no bare NaN or Infinity; write "NaN", "inf" or "-inf""#)
        }
        [b'[', ..] => failure.hint("each line must be one object; `jq -c '.[]'` splits an array"),
        [b'{', .., b'}'] => failure,
        [b'{', ..] => failure
            .hint("each line must be one whole object; `jq -c .` joins those that span lines"),
        _ => failure,
    }
}
