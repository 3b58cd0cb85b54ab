//! The options of `pack`, and what they decide for every kind of input.

use std::path::PathBuf;

use tupleview::file::{FileWriter, FolderWriter, WriteMode, WriteOptions};
use tupleview::{DataType, Field, Schema, TupleDesc, json};

use super::csv::options::CsvArgs;
use super::input::Kind;
use super::table::Table;
use crate::console::{self, listed, quoted};
use crate::failure::{Failure, Result};
use crate::limits::{DEFAULT_MAX_MEMORY, MAX_ROW_BYTES};
use crate::output::Output;
use crate::parse::{key_columns, parse_page_size, require_fields};

pub const DROP_HINT: &str = "add it to --schema, or leave it out with --drop-extra";

#[derive(clap::Args, Clone)]
#[command(group(clap::ArgGroup::new("known").args(["schema", "append", "upsert"]).multiple(true)))]
pub struct Args {
    /// The files to read as one: each a file, a folder of Parquet files, or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<PathBuf>,

    /// The .tv file to write or, with --append or --upsert, the folder
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,

    /// Add the rows to the table in a folder, or start one
    #[arg(long)]
    append: bool,

    /// As --append, but each row replaces those that have its key
    #[arg(long, conflicts_with = "append")]
    upsert: bool,

    #[arg(skip)]
    table: Option<Table>,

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
    pub drop_extra: bool,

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
    pub fn mode(&self) -> Option<WriteMode> {
        self.append.then_some(WriteMode::Append).or(self.upsert.then_some(WriteMode::Upsert))
    }

    /// Opens the folder that the rows go to, if they go to one. Its key stands for a `--key` that was left out.
    pub fn with_table(&self) -> Result<Self> {
        let mut args = self.clone();
        if self.mode().is_none() {
            return Ok(args);
        }
        let mut writer = crate::folder::writer(|| FolderWriter::open(&self.output))?;
        match &self.schema {
            Some(schema) => drop(writer.schema_for(schema)?),
            None => {
                writer =
                    writer.inferred(self.types.iter().flat_map(Schema::fields).map(Field::name))
            }
        }
        if args.key.is_empty() {
            args.key = writer.schema().map(|schema| writer.key_for(schema)).unwrap_or_default();
        }
        if self.upsert && args.key.is_empty() {
            let failure = Failure::usage("--upsert needs a key, and the table has none")
                .at(self.output.display());
            return Err(if writer.schema().is_none() {
                failure.hint("give one with --key")
            } else {
                failure
            });
        }
        args.table = Some(Table { settled: writer.settled_schema(), writer });
        Ok(args)
    }

    pub fn start_output(&self) -> Result<Output> {
        let Some((table, mode)) = self.table.as_ref().zip(self.mode()) else {
            return Output::create(&self.output);
        };
        Ok(Output::joining(table.writer.clone().file(mode).map_err(Failure::usage)?, &self.output))
    }

    /// The schema of the table that the rows go to, if there is one yet.
    pub fn table_schema(&self) -> Option<&Schema> {
        self.table.as_ref()?.writer.schema()
    }

    /// The columns that the input is expected to have.
    pub fn known_schema(&self) -> Option<&Schema> {
        self.schema.as_ref().or(self.table_schema())
    }

    /// The type that a column has in the table, unless it is still to take that of its first values.
    pub fn settled(&self, name: &str) -> Option<&DataType> {
        self.table.as_ref()?.settled.field(name).map(Field::data_type)
    }

    /// Whether a column of the input is left out, so that its type does not matter.
    pub fn drops(&self, name: &str) -> bool {
        self.drop_extra && self.table_schema().is_some_and(|schema| schema.field(name).is_none())
    }

    /// Whether a column of the input has a field to go to, or will get one.
    pub fn keeps(&self, name: &str) -> bool {
        self.schema.as_ref().map_or(!self.drops(name), |schema| schema.field(name).is_some())
    }

    /// The field that `--type` gives for a column.
    pub fn typed(&self, name: &str) -> Option<&Field> {
        self.types.iter().rev().find_map(|types| types.field(name))
    }

    /// Puts the table's columns and the types of `--type` over the fields that were inferred, and prints the result.
    pub fn settle(&self, inferred: impl IntoIterator<Item = Field>) -> Result<Schema> {
        let as_typed = |field: Field| self.typed(field.name()).cloned().unwrap_or(field);
        let mut schema = Schema::new(inferred.into_iter().map(as_typed))?;
        if let Some(table) = &self.table {
            let planned = table.schema_for(schema, self.drop_extra)?;
            schema = Schema::new(planned.fields().iter().cloned().map(as_typed))?;
        }
        require_fields(&schema, self.types.iter().flat_map(Schema::fields).map(Field::name))?;
        if self.table_schema().is_none() {
            console::status("schema", &schema);
        }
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
