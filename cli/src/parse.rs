//! Values as they are typed in arguments and lines: schemas, column names, page sizes and hex.

use std::fs::File;
use std::io::Read;

use tupleview::Schema;
use tupleview::limits::{MAX_PAGE_BYTES, MAX_SCHEMA_BYTES, MIN_PAGE_BYTES};

use crate::console::{listed, quoted};
use crate::failure::{Failure, Result};
use crate::lines::BYTE_ORDER_MARK;

/// Schema text, or `@` and the path of a file that holds it.
pub fn parse_schema(argument: &str) -> Result<Schema> {
    let Some(path) = argument.strip_prefix('@') else { return Ok(argument.parse()?) };
    let mut text = String::new();
    File::open(path)?.take(MAX_SCHEMA_BYTES as u64 + 1).read_to_string(&mut text)?;
    Ok(text.trim_start_matches(BYTE_ORDER_MARK).parse()?)
}

/// Refuses the first of `names` that is no field, and lists those that are.
pub fn require_fields<'a>(schema: &Schema, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let Some(name) = names.into_iter().find(|name| schema.field(name).is_none()) else {
        return Ok(());
    };
    let known = listed(schema.fields().iter().map(|field| field.name()));
    Err(Failure::usage(format_args!("there is no column {}", quoted(name)))
        .hint(format_args!("the columns are {known}")))
}

pub fn parse_page_size(text: &str) -> Result<usize, String> {
    let is_valid =
        |size: &usize| size.is_multiple_of(MIN_PAGE_BYTES) && (1..=MAX_PAGE_BYTES).contains(size);
    let size = text.parse().ok().filter(is_valid);
    size.ok_or_else(|| format!("expected a multiple of {MIN_PAGE_BYTES}, up to {MAX_PAGE_BYTES}"))
}

/// Hex as tools print it: in either case, with spaces, and with `0x` or `\x` before any group.
pub fn parse_hex(text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for group in text.split_ascii_whitespace() {
        let digits = ["0x", "0X", "\\x"].iter().find_map(|prefix| group.strip_prefix(prefix));
        let (digits, start) = (digits.unwrap_or(group), bytes.len());
        bytes.resize(start + digits.len() / 2, 0);
        hex::decode_to_slice(digits, &mut bytes[start..]).map_err(|_| {
            Failure::data(match digits.chars().find(|c| !c.is_ascii_hexdigit()) {
                Some(c) => format!("{c:?} is not a hex digit"),
                None => "the hex has an odd number of digits".into(),
            })
        })?;
    }
    Ok(bytes)
}
