//! Values as they are typed in arguments and lines: schemas, column names, keys, sizes, ages and hex.

use std::fs::File;
use std::io::Read;
use std::time::Duration;

use tupleview::file::WriteOptions;
use tupleview::limits::{MAX_PAGE_BYTES, MAX_SCHEMA_BYTES, MIN_PAGE_BYTES};
use tupleview::{Field, Schema, ToField, TupleDesc, json};

use crate::console::{count, listed, quoted};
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

/// The values of a key as they were typed, one for each of its columns.
pub fn key_values<'a>(
    key: Option<&Schema>,
    texts: &'a [String],
    null: Option<&str>,
    options: &'a json::ReadOptions,
) -> Result<Vec<Option<impl ToField + 'a>>> {
    let no_key =
        || Failure::usage("it has no key").hint("write it with `pack --key` or `migrate --key`");
    let key = key.ok_or_else(no_key)?;
    if texts.len() != key.len() {
        let (given, names) =
            (count(texts.len() as u64, "value"), listed(key.fields().iter().map(Field::name)));
        return Err(Failure::usage(format_args!("got {given} for the key {names}")));
    }
    Ok(texts.iter().map(|text| (Some(&**text) != null).then(|| options.plain(text))).collect())
}

pub fn parse_rename(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(_, new)| !new.is_empty())
        .map(|(old, new)| (old.into(), new.into()))
        .ok_or("expected OLD=NEW")
}

/// A whole number and its unit. Only 0 needs none.
pub fn parse_age(text: &str) -> Result<Duration, &'static str> {
    let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('w', 7 * 86_400)];
    let seconds =
        |(unit, seconds)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(seconds);
    let age = units.into_iter().find_map(seconds).or((text == "0").then_some(0));
    age.map(Duration::from_secs).ok_or("expected a whole number and s, m, h, d or w, such as 7d")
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
