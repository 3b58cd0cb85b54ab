//! The options of `pack`, and what they decide for every kind of input.

use std::path::PathBuf;

use tupleview::file::{Dataset, FileWriter, WriteOptions};
use tupleview::{Field, Schema, TupleDesc, json};

use super::csv::options::CsvArgs;
use super::input::Kind;
use crate::console::{self, listed, quoted};
use crate::failure::{Failure, Result};
use crate::limits::{DEFAULT_MAX_MEMORY, MAX_ROW_BYTES};
use crate::output::Output;
use crate::parse::{key_columns, parse_page_size, require_fields};

pub const DROP_HINT: &str = "add it to --schema, or leave it out with --drop-extra";

#[derive(clap::Args, Clone)]
#[command(group(clap::ArgGroup::new("known").args(["schema", "append"]).multiple(true)))]
pub struct Args {
    /// The file to read, a folder of Parquet files, or - for standard input
    pub input: PathBuf,

    /// The .tv file to write or, with --append, the folder
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,

    /// Add a file to a folder, with the schema and key of its newest
    #[arg(long)]
    pub append: bool,

    /// Index the rows by these columns, for `find`
    #[arg(long, value_name = "A,B")]
    pub key: Vec<String>,

    /// The kind of input [default: by its extension or first bytes]
    #[arg(long, value_enum, value_name = "KIND")]
    pub from: Option<Kind>,

    /// The whole schema, as text or @FILE; columns are matched by name
    #[arg(long, value_parser = crate::parse::parse_schema)]
    pub schema: Option<Schema>,

    /// The type of a column, while the others are inferred; may be repeated
    #[arg(long = "type", value_name = "NAME:TYPE", value_parser = crate::parse::parse_schema, conflicts_with = "schema")]
    pub types: Vec<Schema>,

    /// Leave out the columns that --schema, or the folder, lacks
    #[arg(long, requires = "known")]
    drop_extra: bool,

    /// Text that means NULL in every column; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub null: Vec<String>,

    /// The bytes that each page aims at, a multiple of 4096
    #[arg(long, value_name = "BYTES", default_value = "4096", value_parser = parse_page_size)]
    page_size: usize,

    /// Memory that Parquet or Arrow input may expand to, beyond four times its size
    #[arg(long, value_name = "MIB", default_value_t = DEFAULT_MAX_MEMORY, value_parser = clap::value_parser!(u32).range(1..))]
    pub max_memory: u32,

    #[command(flatten)]
    pub csv: CsvArgs,
}

impl Args {
    /// With `--append`, the folder's schema and key stand for the options that were left out.
    pub fn inheriting(&self) -> Result<Self> {
        let newest = if self.append { Dataset::newest_in(&self.output)? } else { None };
        let Some(newest) = newest else { return Ok(self.clone()) };
        let mut args = self.clone();
        if args.schema.is_none() {
            require_fields(
                newest.schema(),
                self.types.iter().flat_map(Schema::fields).map(Field::name),
            )?;
            let fields = newest
                .schema()
                .fields()
                .iter()
                .map(|field| self.typed(field.name()).unwrap_or(field));
            (args.schema, args.types) = (Some(Schema::new(fields.cloned())?), Vec::new());
        }
        let is_hidden =
            |name: &&str| self.schema.as_ref().is_some_and(|schema| schema.field(name).is_none());
        let hidden: Vec<_> =
            newest.schema().fields().iter().map(Field::name).filter(is_hidden).collect();
        if !hidden.is_empty() {
            let names = crate::console::listed(hidden);
            crate::console::warning(format_args!(
                "--schema lacks {names}, which the whole folder will then not show"
            ));
        }
        if args.key.is_empty() {
            args.key =
                newest.key().into_iter().flatten().map(|field| field.name().into()).collect();
        }
        Ok(args)
    }

    pub fn start_output(&self) -> Result<Output> {
        if self.append { Output::append(&self.output) } else { Output::create(&self.output) }
    }

    /// The field that `--type` gives for a column.
    pub fn typed(&self, name: &str) -> Option<&Field> {
        self.types.iter().rev().find_map(|types| types.field(name))
    }

    /// Puts the types of `--type` over the fields that were inferred, and prints the result.
    pub fn settle(&self, inferred: impl IntoIterator<Item = Field>) -> Result<Schema> {
        let fields =
            inferred.into_iter().map(|field| self.typed(field.name()).cloned().unwrap_or(field));
        let schema = Schema::new(fields)?;
        require_fields(&schema, self.types.iter().flat_map(Schema::fields).map(Field::name))?;
        console::status("schema", &schema);
        Ok(schema)
    }

    /// The field of `schema` for each of the input's columns, unless the column is left out.
    pub fn match_columns(&self, schema: &Schema, names: &[&str]) -> Result<Vec<Option<usize>>> {
        let fields: Vec<_> = names.iter().map(|name| schema.index_of(name)).collect();
        let mut is_filled = vec![false; schema.len()];
        fields.iter().flatten().for_each(|&index| is_filled[index] = true);
        let unfilled = schema.fields().iter().zip(&is_filled).filter(|(_, is_filled)| !**is_filled);
        let unfilled: Vec<_> = unfilled.map(|(field, _)| field).collect();
        if let Some(field) = unfilled.iter().find(|field| !field.is_nullable()) {
            let failure =
                Failure::data(format_args!("there is no column {}", quoted(field.name())));
            return Err(
                failure.hint(format_args!("the columns are {}", listed(names.iter().copied())))
            );
        }
        if let Some(extra) = fields.iter().position(Option::is_none).filter(|_| !self.drop_extra) {
            let name = quoted(names[extra]);
            return Err(
                Failure::data(format_args!("column {name} is not in the schema")).hint(DROP_HINT)
            );
        }
        if !unfilled.is_empty() {
            let names = listed(unfilled.into_iter().map(Field::name));
            console::note(format_args!("not in the input, and so NULL in every row: {names}"));
        }
        Ok(fields)
    }

    pub fn json_options(&self) -> json::ReadOptions {
        json::ReadOptions::new()
            .any_as_text(true)
            .ignore_unknown(self.drop_extra)
            .max_bytes(MAX_ROW_BYTES)
    }

    /// Writes a file whose rows `fill` pushes, and returns their number.
    pub fn write(
        &self,
        schema: &Schema,
        out: &mut Output,
        fill: impl FnOnce(&mut FileWriter<&mut Output>) -> Result<()>,
    ) -> Result<u64> {
        let desc = TupleDesc::new(schema).map_err(Failure::usage)?;
        let mut writer = WriteOptions::new()
            .page_size(self.page_size)
            .key(key_columns(schema, &self.key)?)
            .stream(out, &desc)?;
        fill(&mut writer)?;
        let rows = writer.row_count();
        writer.into_inner()?;
        Ok(rows)
    }
}
