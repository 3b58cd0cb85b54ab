//! Records as a table: named columns, and rows that fit them.

use std::collections::{HashMap, HashSet};
use std::io::BufRead;

use super::dialect::Dialect;
use super::names::Names;
use super::records::{BACKSLASH_HINT, Record, Records};
use crate::console::{count, quoted};
use crate::failure::{Failure, Result};
use crate::lines::not_utf8;
use crate::pack::options::Args;

pub struct Sheet<'a, R> {
    records: Records<R>,
    args: &'a Args,
    pub dialect: Dialect,
    pub header: Header,
}

#[derive(Default)]
pub struct Header {
    pub line: u64,
    /// Each named column's position and name. The others must stay empty.
    pub columns: Vec<(usize, String)>,
    unnamed: Vec<usize>,
    /// Cells that a row must have: up to the last named one.
    width: usize,
    /// Every name is quoted, so the quotes of a row like that tell nothing.
    is_all_quoted: bool,
    /// Every delimiter has a space after it, which is then no part of a cell.
    pub is_spaced: bool,
}

/// What a cell holds, before its column's type is known.
#[derive(Clone, Copy)]
pub enum Entry<'a> {
    /// Named by `--null`.
    Null,
    /// Nothing at all, not even quotes that mean something.
    Empty,
    Text(&'a str),
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub line: u64,
    record: Record<'a>,
    header: &'a Header,
    args: &'a Args,
    quotes_count: bool,
}

impl<'a, R: BufRead> Sheet<'a, R> {
    /// Reads the header. `sample` is the start of the input, which shows how it is laid out.
    pub fn open(input: R, sample: &[u8], args: &'a Args) -> Result<Self> {
        let known = args.known_schema().map(Names::of);
        let dialect = Dialect::find(sample, &args.csv, known.as_ref())?;
        // A table refuses a name in another case, unless the column would be dropped unseen.
        let fields = known.as_ref().filter(|_| args.schema.is_some() || args.drop_extra);
        let has_escapes = args.csv.backslash_escapes;
        let mut records = Records::new(input, dialect.delimiter, dialect.skip, has_escapes)?;
        records.gives_blank_lines = args.csv.verbatim;
        let header = match (args.csv.no_header, args.known_schema()) {
            (false, _) if args.csv.verbatim => records
                .next()?
                .map_or(Ok(Header::default()), |record| Header::read(record, args, None))?,
            (false, _) => first_record(&mut records, |record| Header::read(record, args, fields))?,
            (true, Some(schema)) => {
                Header::given(schema.fields().iter().map(|field| field.name().into()))
            }
            (true, None) => first_record(
                &mut Records::new(sample, dialect.delimiter, dialect.skip, has_escapes)?,
                |record| {
                    let header = Header::given((0..record.len()).map(numbered));
                    Ok(Header { is_all_quoted: record.is_all_quoted(), ..header })
                },
            )?,
        };
        // With more columns, a row of NULLs has delimiters.
        records.gives_blank_lines = header.width <= 1;
        Ok(Self { records, args, dialect, header })
    }

    /// Whether a row with nothing in it is a row of NULLs. With one column that is how NULL is
    /// written, unless the schema allows none.
    pub fn keeps_empty_rows(&self) -> bool {
        let Args { csv, schema, .. } = self.args;
        let is_required = |name| {
            schema.as_ref().and_then(|it| it.field(name)).is_some_and(|it| !it.is_nullable())
        };
        csv.keeps_empty_rows()
            || matches!(&self.header.columns[..], [(0, name)] if !csv.skip_empty_rows && !is_required(name))
    }

    /// Gives `visit` each row, and returns the number of empty ones, which it gets only if they are kept.
    pub fn for_each_row(&mut self, mut visit: impl FnMut(Row<'_>) -> Result<()>) -> Result<u64> {
        let (header, keeps_empty, mut empty_rows) = (&self.header, self.keeps_empty_rows(), 0);
        while let Some(record) = self.records.next()? {
            let csv = &self.args.csv;
            let quotes_count = record.has_quotes()
                && (csv.verbatim
                    || header.width == 1
                    || !(header.is_all_quoted && record.is_all_quoted()));
            let is_empty = record.is_blank() && !quotes_count;
            empty_rows += u64::from(is_empty);
            if is_empty && !(keeps_empty && record.len().max(1) >= header.width) {
                continue;
            }
            let row = Row { line: record.line, record, header, args: self.args, quotes_count };
            let fits = header.check(record, csv.pad_rows || is_empty, &self.dialect);
            fits.and_then(|()| visit(row)).map_err(|failure| failure.at_line(row.line))?;
        }
        Ok(empty_rows)
    }
}

fn first_record(
    records: &mut Records<impl BufRead>,
    read: impl FnOnce(Record<'_>) -> Result<Header>,
) -> Result<Header> {
    while let Some(record) = records.next()? {
        if !record.is_blank() {
            return read(record).map_err(|failure| failure.at_line(record.line));
        }
    }
    Ok(Header::default())
}

fn numbered(position: usize) -> String {
    format!("column{}", position + 1)
}

impl Header {
    fn given(names: impl Iterator<Item = String>) -> Self {
        let columns: Vec<_> = names.enumerate().collect();
        Self { width: columns.len(), columns, ..Self::default() }
    }

    fn read(record: Record<'_>, args: &Args, fields: Option<&Names<'_>>) -> Result<Self> {
        let is_spaced = record.len() > 1
            && !(args.csv.keep_spaces || args.csv.verbatim)
            && record.cells().skip(1).all(|cell| !cell.is_quoted && cell.text.starts_with(' '));
        let mut header = Self {
            line: record.line,
            is_all_quoted: record.is_all_quoted(),
            is_spaced,
            ..Self::default()
        };
        header.check_spaced_quotes(record)?;
        let mut positions = HashMap::new();
        let written: HashSet<_> = record.cells().map(|cell| cell.text.trim()).collect();
        for (position, cell) in record.cells().enumerate() {
            // As in UTF-16 with no byte-order mark, which is otherwise valid UTF-8.
            if cell.text.contains('\0') && !args.csv.verbatim {
                return Err(not_utf8());
            }
            let is_exact = args.csv.verbatim
                || args.known_schema().is_some_and(|schema| schema.field(cell.text).is_some());
            let name = match if is_exact { cell.text } else { cell.text.trim() } {
                // Pandas and R leave the column of row labels without a name.
                "" if position == 0 && !is_exact => numbered(position),
                "" if !is_exact => {
                    header.unnamed.push(position);
                    continue;
                }
                // A column that has the field's very name comes first.
                name => {
                    let field = fields.and_then(|fields| fields.find(name));
                    field.filter(|field| !written.contains(field)).unwrap_or(name).into()
                }
            };
            if let Some(earlier) = positions.insert(name.clone(), position) {
                let (name, earlier, later) = (quoted(&name), earlier + 1, position + 1);
                let hint = format!(
                    "rename one, or go by position with --no-header --skip {}",
                    record.line
                );
                return Err(Failure::data(format_args!(
                    "columns {earlier} and {later} are both named {name}"
                ))
                .hint(hint));
            }
            header.columns.push((position, name));
            header.width = position + 1;
        }
        Ok(header)
    }

    fn check(&self, record: Record<'_>, pad_rows: bool, dialect: &Dialect) -> Result<()> {
        self.check_spaced_quotes(record)?;
        let unnamed = self
            .unnamed
            .iter()
            .copied()
            .take_while(|&position| position < self.width.min(record.len()));
        let stray = unnamed
            .chain(self.width..record.len())
            .find(|&position| !record.cell(position).text.trim_ascii().is_empty());
        if stray.is_none() && (record.len() >= self.width || pad_rows) {
            return Ok(());
        }
        let cells = count(record.len() as u64, "cell");
        let failure = Failure::data(match stray {
            Some(position) if self.unnamed.contains(&position) => {
                format!(
                    "cell {} has a value, but line {} has no name for it",
                    position + 1,
                    self.line
                )
            }
            _ if self.line == 0 => {
                format!("the row has {cells}, but there are {}", count(self.width as u64, "column"))
            }
            _ => format!(
                "the row has {cells}, but the header on line {} has {}",
                self.line, self.width
            ),
        });
        let other = match stray {
            None => {
                "if the last cells are left off on purpose, --pad-rows takes them as empty".into()
            }
            Some(position) if self.unnamed.contains(&position) => "name the column".into(),
            Some(_) if record.cells().any(|cell| cell.is_quoted && cell.text.ends_with('\\')) => {
                BACKSLASH_HINT.into()
            }
            Some(_) => format!(
                "put quotes around a cell that holds {:?}, or choose another --delimiter",
                char::from(dialect.delimiter)
            ),
        };
        // A ragged row further down is no reason to doubt a header that the rows above it fit.
        Err(match dialect.likely_header.filter(|&line| self.line < line && line >= record.line) {
            Some(line) if self.line > 0 => failure.hint(format_args!(
                "if line {} is a title and the header is on line {line}, use --skip {}; otherwise {other}",
                self.line,
                line - 1
            )),
            _ => failure.hint(other),
        })
    }

    /// A quote counts only at the very start of a cell, so `a, "b"` would keep its quotes.
    fn check_spaced_quotes(&self, record: Record<'_>) -> Result<()> {
        if self.is_spaced
            && record
                .cells()
                .any(|cell| !cell.is_quoted && cell.text.trim_ascii_start().starts_with('"'))
        {
            let hint = "remove the space, or keep both as text with --keep-spaces";
            return Err(Failure::data("a space stands before a cell's opening quote").hint(hint));
        }
        Ok(())
    }
}

impl<'a> Row<'a> {
    /// One for each of the header's columns.
    pub fn entries(self) -> impl Iterator<Item = Entry<'a>> {
        self.header.columns.iter().map(move |&(position, _)| {
            let cell = self.record.cell(position);
            let is_spaced = self.header.is_spaced && !cell.is_quoted;
            match if is_spaced { cell.text.trim_ascii() } else { cell.text } {
                text if cell.is_quoted && self.args.csv.verbatim => Entry::Text(text),
                text if self.args.null.iter().any(|null| null == text) => Entry::Null,
                "" if !(cell.is_quoted && self.quotes_count) => Entry::Empty,
                text => Entry::Text(text),
            }
        })
    }
}
