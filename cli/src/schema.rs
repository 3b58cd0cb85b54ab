//! The `schema` command.

use std::io::Write;

use clap::ValueEnum;
use tupleview::{Schema, fory};

use crate::failure::{Failure, Result};
use crate::output::Output;
use crate::parse::{parse_hex, parse_schema};

#[derive(clap::Args)]
pub struct Args {
    /// Schema text, or @FILE
    #[arg(value_parser = parse_schema, required_unless_present = "from_fory")]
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
    Output::stdout().fill(|out| Ok(writeln!(out, "{}", text.map_err(Failure::usage)?)?))
}
