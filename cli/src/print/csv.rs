//! CSV that keeps NULL apart from empty text, and that a spreadsheet will not run.
//!
//! Quoting is decided for each cell and cells are streamed, which CSV libraries do not offer.

use std::io::{self, Write};

use tupleview::{Schema, Value, json};

use super::TextArgs;
use crate::console;
use crate::failure::Result;
use crate::output::Output;
use crate::source::Row;

pub struct Csv {
    null: String,
    verbatim: bool,
    has_guarded: bool,
}

impl Csv {
    pub fn start(schema: &Schema, args: &TextArgs, out: &mut Output) -> Result<Self> {
        let null = args.null.clone().unwrap_or_default();
        let mut csv = Self { null, verbatim: args.verbatim, has_guarded: false };
        csv.line(schema.fields().iter().map(|field| Ok(field.name().into())), out)?;
        Ok(csv)
    }

    pub fn row(&mut self, row: Row<'_>, out: &mut Output) -> Result<()> {
        self.line(row.values(), out)
    }

    fn line<'a>(
        &mut self,
        cells: impl ExactSizeIterator<Item = tupleview::Result<Value<'a>>>,
        out: &mut Output,
    ) -> Result<()> {
        let is_alone = cells.len() == 1;
        for (index, cell) in cells.enumerate() {
            if index > 0 {
                out.write_all(b",")?;
            }
            match cell? {
                // Readers skip a blank line, so an only cell is never bare and empty.
                Value::Null => write_cell("", &self.null, is_alone && self.null.is_empty(), out)?,
                Value::Text(text) => {
                    let looks_null = text.is_empty() || text == self.null;
                    write_cell(self.guard(text), text, looks_null, out)?;
                }
                Value::Binary([]) => out.write_all(b"\"\"")?,
                nested @ (Value::List(_) | Value::Map(_) | Value::Struct(_)) => {
                    out.write_all(b"\"")?;
                    json::write_value(nested, DoubledQuotes(out))?;
                    out.write_all(b"\"")?;
                }
                scalar => json::write_plain(scalar, &mut *out)?,
            }
        }
        Ok(out.write_all(b"\n")?)
    }

    /// What must go before `text` for it to stay text.
    fn guard(&mut self, text: &str) -> &'static str {
        let is_formula =
            text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
        if self.verbatim || !is_formula {
            return "";
        }
        if !std::mem::replace(&mut self.has_guarded, true) {
            console::note(
                "text that a spreadsheet would run as a formula has a leading apostrophe; \
                 --verbatim turns that off",
            );
        }
        "'"
    }
}

fn write_cell(prefix: &str, text: &str, must_quote: bool, out: &mut Output) -> io::Result<()> {
    // Some spreadsheets split at semicolons or tabs, after which a formula could start.
    let is_special = |byte| matches!(byte, b'"' | b',' | b';' | b'\t' | b'\r' | b'\n');
    let quote = if must_quote || text.bytes().any(is_special) { "\"" } else { "" };
    out.write_all(quote.as_bytes())?;
    out.write_all(prefix.as_bytes())?;
    DoubledQuotes(out).write_all(text.as_bytes())?;
    out.write_all(quote.as_bytes())
}

struct DoubledQuotes<'a>(&'a mut Output);

impl Write for DoubledQuotes<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|&byte| byte == b'"') {
            self.0.write_all(piece)?;
            if piece.ends_with(b"\"") {
                self.0.write_all(b"\"")?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
