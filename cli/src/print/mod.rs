//! Rows out, as text or as Arrow record batches.

mod batches;
mod csv;
mod table;

use std::io::{self, Write};
use std::path::Path;

use clap::ValueEnum;
use tupleview::{Schema, Value, json};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub use self::batches::BatchWriter;
use self::csv::Csv;
use self::table::Table;
use crate::console;
use crate::failure::Result;
use crate::output::Output;
use crate::source::Row;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Form {
    Table,
    Jsonl,
    Csv,
    Arrow,
    ArrowStream,
    Parquet,
}

impl Form {
    pub fn of_extension(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_ascii_lowercase().to_str()? {
            "csv" => Self::Csv,
            "arrow" | "feather" | "ipc" => Self::Arrow,
            "arrows" => Self::ArrowStream,
            "parquet" => Self::Parquet,
            _ => return None,
        })
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Self::Arrow | Self::ArrowStream | Self::Parquet)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Tables and CSV")]
pub struct TextArgs {
    /// Cut the cells of a table to this many characters
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = clap::value_parser!(u16).range(2..))]
    max_width: u16,

    /// Write NULL as this text [default: NULL in a table, nothing in CSV]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Option<String>,

    /// In CSV, put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    verbatim: bool,
}

/// Writes rows that are valid at all levels, as text.
pub enum Printer {
    Table(Table),
    Jsonl,
    Csv(Csv),
}

impl Printer {
    pub fn start(form: Form, schema: &Schema, args: &TextArgs, out: &mut Output) -> Result<Self> {
        Ok(match form {
            Form::Table => Self::Table(Table::new(schema, args, out.is_terminal())),
            Form::Csv => Self::Csv(Csv::start(schema, args, out)?),
            _ => Self::Jsonl,
        })
    }

    pub fn row(&mut self, row: Row<'_>, out: &mut Output) -> Result<()> {
        match self {
            Self::Table(table) => table.row(row, out),
            Self::Csv(csv) => csv.row(row, out),
            Self::Jsonl => {
                match row {
                    Row::Tuple(tuple) => json::write_row(tuple, &mut *out)?,
                    Row::Table(row) => json::write_fields(row.fields(), &mut *out)?,
                }
                Ok(out.write_all(b"\n")?)
            }
        }
    }

    pub fn finish(self, out: &mut Output) -> Result<()> {
        match self {
            Self::Table(table) => table.finish(out),
            Self::Jsonl | Self::Csv(_) => Ok(()),
        }
    }
}

/// A valid value as JSON spells it, on one line of at most `width` columns.
pub fn preview(value: Value<'_>, width: usize) -> String {
    first_columns(width, |out| json::write_value(value, out))
}

/// The start of what `write` writes, at a cost that does not depend on the rest.
fn first_columns(
    width: usize,
    write: impl FnOnce(&mut &mut [u8]) -> tupleview::Result<()>,
) -> String {
    let mut buffer = vec![0; (width + 1) * char::MAX.len_utf8()];
    let mut room = &mut buffer[..];
    let is_whole = write(&mut room).is_ok();
    let unused = room.len();
    let start =
        buffer[..buffer.len() - unused].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    cut(&format!("{}{}", console::escaped(start), if is_whole { "" } else { "…" }), width)
}

/// Escaped `text`, with an ellipsis in place of all that would pass `width` columns.
pub fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// Writes `text` and the spaces that make it `width` columns wide.
pub fn pad(out: &mut impl Write, text: &str, width: usize, to_right: bool) -> io::Result<()> {
    let spaces = " ".repeat(width.saturating_sub(text.width()));
    if to_right { write!(out, "{spaces}{text}") } else { write!(out, "{text}{spaces}") }
}
