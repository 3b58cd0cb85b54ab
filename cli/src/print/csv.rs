//! CSV that keeps NULL apart from empty text, and that a spreadsheet will not run.
//!
//! Quoting is decided for each cell and cells are streamed, which CSV libraries do not offer.

use std::io::{self, Write};
use std::mem;

use tupleview::DataType::{Binary, Text};
use tupleview::{Schema, Value, json};

use super::formula;
use super::options::TextArgs;
use crate::console;
use crate::failure::Result;
use crate::lines::BYTE_ORDER_MARK;
use crate::output::Output;
use crate::source::Row;

pub struct Csv {
    null: String,
    verbatim: bool,
    has_guarded: bool,
    /// Whether a spreadsheet that splits elsewhere still sees the quotes of this cell. It does for
    /// the first of a line, unless an earlier cell has left it inside quotes.
    quotes_hold: bool,
    quotes_may_be_open: bool,
    /// Whether NULL is a blank line, as `""` is the empty text of the only column.
    null_is_blank: bool,
    has_blank_line: bool,
    /// A value that has to be looked at before it is written.
    spelled: Vec<u8>,
}

impl Csv {
    pub fn start(schema: &Schema, args: &TextArgs, out: &mut Output) -> Result<Self> {
        let null = args.null.clone().unwrap_or_default();
        let null_is_blank = null.is_empty()
            && matches!(schema.fields(), [only] if matches!(only.data_type(), Text | Binary));
        let mut csv = Self {
            null,
            verbatim: args.verbatim,
            has_guarded: false,
            quotes_hold: true,
            quotes_may_be_open: false,
            null_is_blank,
            has_blank_line: false,
            spelled: Vec::new(),
        };
        for (index, name) in schema.fields().iter().map(|field| field.name()).enumerate() {
            csv.start_cell(index, out)?;
            let is_directive = index == 0 && formula::names_delimiter(name);
            let must_quote = is_directive || name.starts_with(BYTE_ORDER_MARK);
            csv.text(name, must_quote, is_directive, out)?;
        }
        out.write_all(b"\n")?;
        Ok(csv)
    }

    pub fn row(&mut self, row: Row<'_>, out: &mut Output) -> Result<()> {
        let is_alone = row.values().len() == 1;
        for (index, cell) in row.values().enumerate() {
            self.start_cell(index, out)?;
            match cell? {
                Value::Null => self.null(is_alone, out)?,
                Value::Text(text) => self.text(text, false, false, out)?,
                Value::Binary([]) => out.write_all(b"\"\"")?,
                nested @ (Value::List(_) | Value::Map(_) | Value::Struct(_)) => {
                    self.nested(nested, out)?
                }
                scalar if self.null.is_empty() => json::write_plain(scalar, &mut *out)?,
                scalar => {
                    self.spelled.clear();
                    json::write_plain(scalar, &mut self.spelled)?;
                    let looks_null = self.spelled == self.null.as_bytes();
                    in_quotes(looks_null, out, |out| out.write_all(&self.spelled))?;
                }
            }
        }
        Ok(out.write_all(b"\n")?)
    }

    fn start_cell(&mut self, index: usize, out: &mut Output) -> io::Result<()> {
        self.quotes_hold = index == 0 && !self.quotes_may_be_open;
        if index > 0 { out.write_all(b",") } else { Ok(()) }
    }

    fn null(&mut self, is_alone: bool, out: &mut Output) -> io::Result<()> {
        if self.null_is_blank && !mem::replace(&mut self.has_blank_line, true) {
            console::note(
                "with one column of text, NULL is a blank line, which pandas and some other readers \
                 skip; --null TEXT writes that text instead",
            );
        }
        // Some readers skip a blank line, so an only cell is bare and empty only where it must be.
        let must_quote =
            (is_alone && self.null.is_empty() && !self.null_is_blank) || needs_quotes(&self.null);
        in_quotes(must_quote, out, |out| out.write_all(self.null.as_bytes()))
    }

    fn text(&mut self, text: &str, quote: bool, guard: bool, out: &mut Output) -> io::Result<()> {
        let has_specials = needs_quotes(text);
        in_quotes(quote || has_specials || text.is_empty() || text == self.null, out, |out| {
            if !self.verbatim && (guard || formula::starts(text)) {
                self.guard(out)?;
            }
            if self.verbatim || self.quotes_hold || !has_specials {
                return out.write_all(text.as_bytes());
            }
            self.quotes_may_be_open |= formula::opens_quotes(text);
            formula::split(text).enumerate().try_for_each(|(index, piece)| {
                if index > 0 {
                    self.guard(out)?;
                }
                out.write_all(piece.as_bytes())
            })
        })
    }

    fn nested(&mut self, value: Value<'_>, out: &mut Output) -> Result<()> {
        self.spelled.clear();
        json::write_value(value, &mut self.spelled)?;
        let json = String::from_utf8_lossy(&self.spelled);
        Ok(in_quotes(true, out, |out| {
            if self.verbatim || self.quotes_hold {
                return out.write_all(&self.spelled);
            }
            self.quotes_may_be_open |= formula::opens_quotes(&json);
            // Only a semicolon in a string can end a piece, and JSON has another spelling for it.
            formula::split(&json).try_for_each(|piece| match piece.strip_suffix(';') {
                Some(start) => write!(out, "{start}\\u003b"),
                None => out.write_all(piece.as_bytes()),
            })
        })?)
    }

    fn guard(&mut self, out: &mut impl Write) -> io::Result<()> {
        if !mem::replace(&mut self.has_guarded, true) {
            console::note(
                "text that a spreadsheet would run as a formula has an apostrophe before it; \
                 --verbatim turns that off",
            );
        }
        out.write_all(b"'")
    }
}

fn needs_quotes(text: &str) -> bool {
    text.bytes().any(|byte| matches!(byte, b'"' | b',' | b';' | b'\t' | b'\r' | b'\n'))
}

fn in_quotes(
    is_quoted: bool,
    out: &mut Output,
    write: impl FnOnce(&mut DoubledQuotes<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let quote = if is_quoted { "\"" } else { "" };
    out.write_all(quote.as_bytes())?;
    write(&mut DoubledQuotes(out))?;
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
