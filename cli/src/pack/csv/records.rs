//! Records of CSV, with what a parser leaves out: their lines, their quotes and a limit on size.

use std::io::BufRead;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use tupleview::limits::MAX_FIELDS;

use crate::failure::{Failure, Result};
use crate::limits::MAX_LINE_BYTES;
use crate::lines::{not_utf8, too_long};

pub const BACKSLASH_HINT: &str =
    "if a backslash stands before a quote in a cell, as Spark writes it, use --backslash-escapes";

pub struct Records<R> {
    input: R,
    parser: Reader,
    has_escapes: bool,
    /// Whether a blank line is a record of no cells, or is passed over.
    pub gives_blank_lines: bool,
    lines: LineCounter,
    /// The record as it was written.
    raw: Vec<u8>,
    /// Its cells, back to back, and where each ends.
    cells: Vec<u8>,
    ends: Vec<usize>,
    /// For each cell, or empty if none is.
    quoted: Vec<bool>,
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// The line that it starts on, from 1.
    pub line: u64,
    cells: &'a str,
    ends: &'a [usize],
    quoted: &'a [bool],
}

#[derive(Clone, Copy, Default)]
pub struct Cell<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
}

/// Counts LF, CRLF and CR alike.
#[derive(Clone, Copy)]
struct LineCounter {
    line: u64,
    after_cr: bool,
}

impl LineCounter {
    fn pass(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_cr));
            self.after_cr = byte == b'\r';
        }
    }
}

fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

impl<R: BufRead> Records<R> {
    /// The records after the first `skip` lines, which need not be CSV.
    pub fn new(input: R, delimiter: u8, skip: u64, has_escapes: bool) -> Result<Self> {
        let mut records = Self {
            input,
            parser: ReaderBuilder::new()
                .delimiter(delimiter)
                .escape(has_escapes.then_some(b'\\'))
                .build(),
            has_escapes,
            gives_blank_lines: false,
            lines: LineCounter { line: 1, after_cr: false },
            raw: Vec::new(),
            cells: vec![0; 1024],
            ends: vec![0; 64],
            quoted: Vec::new(),
        };
        records.skip_while(|line, _| line <= skip)?;
        Ok(records)
    }

    fn skip_while(&mut self, is_skipped: impl Fn(u64, u8) -> bool) -> Result<()> {
        while let Some(&byte) =
            self.input.fill_buf()?.first().filter(|&&byte| is_skipped(self.lines.line, byte))
        {
            self.lines.pass(&[byte]);
            self.input.consume(1);
        }
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<Record<'_>>> {
        let (first, one_only) = (self.lines.line, self.gives_blank_lines);
        self.skip_while(|line, byte| is_line_break(byte) && !(one_only && line > first))?;
        if one_only && self.lines.line > first {
            return Ok(Some(Record { line: first, cells: "", ends: &[], quoted: &[] }));
        }
        let start = self.lines;
        let Some(len) = self.parse().map_err(|failure| failure.at_line(start.line))? else {
            return Ok(None);
        };
        let ends = &self.ends[..len];
        // The raw bytes are checked too, as the halves of a character could lie in two cells.
        let cells =
            str::from_utf8(&self.raw).and_then(|_| str::from_utf8(&self.cells[..ends[len - 1]]));
        let cells = cells.map_err(|cause| {
            let mut lines = start;
            lines.pass(&self.raw[..cause.valid_up_to()]);
            not_utf8().at_line(lines.line)
        })?;
        self.quoted.clear();
        if self.raw.contains(&b'"') {
            self.lines.pass(&self.raw);
            let record = Record { line: start.line, cells, ends, quoted: &[] };
            find_quotes(&self.raw, record, self.has_escapes, &mut self.quoted)?;
        } else {
            self.lines.pass(&self.raw[self.raw.len().saturating_sub(2)..]);
        }
        Ok(Some(Record { line: start.line, cells, ends, quoted: &self.quoted }))
    }

    /// Fills the buffers with the next record, and returns its number of cells.
    fn parse(&mut self) -> Result<Option<usize>> {
        self.raw.clear();
        let (mut bytes, mut len) = (0, 0);
        loop {
            let input = self.input.fill_buf()?;
            let (result, read, written, ended) =
                self.parser.read_record(input, &mut self.cells[bytes..], &mut self.ends[len..]);
            self.raw.extend_from_slice(&input[..read]);
            self.input.consume(read);
            (bytes, len) = (bytes + written, len + ended);
            if self.raw.len() > MAX_LINE_BYTES + 1 {
                let failure = too_long("row", MAX_LINE_BYTES);
                let spans_lines = self.raw.contains(&b'\n');
                return Err(if spans_lines {
                    failure.hint("a quote on this line may never be closed")
                } else {
                    failure
                });
            }
            if len > MAX_FIELDS {
                return Err(Failure::data(format_args!("the row has over {MAX_FIELDS} cells")));
            }
            match result {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => {
                    self.cells.resize((2 * bytes).min(MAX_LINE_BYTES + 2), 0)
                }
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * len, 0),
                ReadRecordResult::Record => return Ok(Some(len)),
                ReadRecordResult::End => return Ok(None),
            }
        }
    }
}

/// Notes which cells were quoted. The parser accepts anything, even a quote that swallows the rest
/// of the file, so each such cell must be what quoting its text would give.
fn find_quotes(
    mut raw: &[u8],
    record: Record<'_>,
    has_escapes: bool,
    quoted: &mut Vec<bool>,
) -> Result<()> {
    for (index, Cell { text, .. }) in record.cells().enumerate() {
        let (is_quoted, mut len) = (raw.starts_with(b"\""), text.len());
        if is_quoted {
            let escaped = text.bytes().flat_map(|byte| match byte {
                b'"' | b'\\' if has_escapes => [Some(b'\\'), Some(byte)],
                _ => [(byte == b'"').then_some(byte), Some(byte)],
            });
            len = escaped.clone().flatten().count() + 2;
            if !raw.iter().copied().take(len).skip(1).eq(escaped.flatten().chain(*b"\"")) {
                let cause =
                    format!("the quote that opens cell {} does not close at its end", index + 1);
                let hint = match raw.windows(2).any(|pair| pair == br#"\""#) {
                    _ if has_escapes => r#"inside quotes, put a backslash before each " and \"#,
                    true => BACKSLASH_HINT,
                    false => r#"close it there, and double any quote inside it: "a ""b"" c""#,
                };
                return Err(Failure::data(cause).hint(hint).at_line(record.line));
            }
        }
        quoted.push(is_quoted);
        raw = raw.get(len + 1..).unwrap_or_default();
    }
    Ok(())
}

impl<'a> Record<'a> {
    pub fn len(self) -> usize {
        self.ends.len()
    }

    /// A cell past the end is empty.
    pub fn cell(self, index: usize) -> Cell<'a> {
        let Some(&end) = self.ends.get(index) else { return Cell::default() };
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        Cell { text: &self.cells[start..end], is_quoted: self.quoted.get(index) == Some(&true) }
    }

    pub fn cells(self) -> impl Iterator<Item = Cell<'a>> {
        (0..self.len()).map(move |index| self.cell(index))
    }

    /// Whether there are only separators, quotes and spaces.
    pub fn is_blank(self) -> bool {
        self.cells.trim_ascii_start().is_empty()
    }

    pub fn has_quotes(self) -> bool {
        self.quoted.contains(&true)
    }

    pub fn is_all_quoted(self) -> bool {
        !self.quoted.is_empty() && !self.quoted.contains(&false)
    }
}
