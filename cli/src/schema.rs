//! Schemas as arguments, and the `schema` command.

use std::fs::File;
use std::io::{Read, Write};

use clap::ValueEnum;
use tupleview::limits::MAX_SCHEMA_BYTES;
use tupleview::{Schema, fory};

use crate::console::quoted;
use crate::failure::{Failure, Result};
use crate::hex_rows::parse_hex;
use crate::lines::BYTE_ORDER_MARK;
use crate::output::Output;

const NAMES_LISTED: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// Schema text, or @FILE
    #[arg(value_parser = parse, required_unless_present = "from_fory")]
    schema: Option<Schema>,

    /// Read the schema from Fory's schema bytes instead
    #[arg(long, value_name = "HEX", conflicts_with = "schema")]
    from_fory: Option<String>,

    /// What to print
    #[arg(long, value_enum, value_name = "FORM", default_value_t = Form::Text)]
    to: Form,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// Schema text
    Text,
    /// Fory's schema bytes, in hex
    Fory,
    /// Fory's schema hash, in decimal
    ForyHash,
}

pub fn run(args: &Args) -> Result<()> {
    let schema = match &args.from_fory {
        Some(hex) => fory::schema_from_bytes(&parse_hex(hex)?)?,
        None => args.schema.clone().unwrap_or_default(),
    };
    let text = match args.to {
        Form::Text => Ok(schema.to_string()),
        Form::Fory => fory::schema_to_bytes(&schema).map(hex::encode),
        Form::ForyHash => fory::schema_hash(&schema).map(|hash| hash.to_string()),
    };
    let mut out = Output::stdout();
    writeln!(out, "{}", text.map_err(Failure::usage)?)?;
    out.finish()
}

/// Schema text, or `@` and the path of a file that holds it.
pub fn parse(argument: &str) -> Result<Schema> {
    let Some(path) = argument.strip_prefix('@') else { return Ok(argument.parse()?) };
    let mut text = String::new();
    File::open(path)?.take(MAX_SCHEMA_BYTES as u64 + 1).read_to_string(&mut text)?;
    Ok(text.trim_start_matches(BYTE_ORDER_MARK).parse()?)
}

/// Names for a hint, but not thousands of them.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(NAMES_LISTED).map(quoted).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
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
