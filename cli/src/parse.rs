//! Values as they are typed in arguments and lines: schemas, column names, page sizes and hex.

use std::fs::File;
use std::io::Read;

use tupleview::file::WriteOptions;
use tupleview::limits::{MAX_PAGE_BYTES, MAX_SCHEMA_BYTES, MIN_PAGE_BYTES};
use tupleview::{Schema, TupleDesc};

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

/// The names in lists with commas between. A column's own name may hold commas or spaces.
pub fn column_names(schema: &Schema, lists: &[String]) -> Vec<String> {
    let is_name = |text: &str| schema.field(text).is_some();
    let parts =
        lists.iter().flat_map(|list| list.splitn(if is_name(list) { 1 } else { usize::MAX }, ','));
    parts.map(|part| if is_name(part) { part } else { part.trim() }.to_owned()).collect()
}

/// Those of `--key`, which must be able to make a key.
pub fn key_columns(schema: &Schema, lists: &[String]) -> Result<Vec<String>> {
    let names = column_names(schema, lists);
    require_fields(schema, names.iter().map(String::as_str))?;
    let trial = TupleDesc::new(schema)
        .and_then(|desc| WriteOptions::new().key(&names).stream(std::io::sink(), &desc));
    trial.map(|_| names).map_err(|error| Failure::usage(error).at("--key"))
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
