//! Rows out, as text or as Arrow record batches.

mod batches;
mod csv;
mod formula;
mod options;
mod table;

use std::io::Write;

use tupleview::{Schema, json};

pub use self::batches::BatchWriter;
use self::csv::Csv;
pub use self::options::{Form, TextArgs};
use self::table::Table;
use crate::failure::Result;
use crate::output::Output;
use crate::source::Row;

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
