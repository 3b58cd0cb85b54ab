//! What separates the cells and where the header is, from the start of the input.

use super::names::Names;
use super::options::CsvArgs;
use super::records::Records;
use crate::failure::{Failure, Result};

const DELIMITERS: [u8; 4] = *b",;\t|";
const SAMPLE_ROWS: usize = 100;
const TITLE_ROWS: usize = 20;

pub struct Dialect {
    pub delimiter: u8,
    /// Lines before the header.
    pub skip: u64,
    /// Whether those were found to be a title, with no option to say so.
    pub has_title: bool,
    /// The line of the first row that looks whole, to suggest if the first is no header.
    pub likely_header: Option<u64>,
}

/// The rows at the start, as one delimiter splits them.
struct Sample {
    delimiter: u8,
    rows: Vec<Shape>,
}

#[derive(Clone, Copy)]
struct Shape {
    line: u64,
    cells: usize,
    filled: usize,
}

impl Dialect {
    /// `known` are the columns that the input is expected to have.
    pub fn find(head: &[u8], args: &CsvArgs, known: Option<&Names<'_>>) -> Result<Self> {
        // Excel names the delimiter in a line of its own.
        let declared = match head {
            [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..]
                if delimiter.is_ascii() && !args.verbatim =>
            {
                Some(*delimiter)
            }
            _ => None,
        };
        let skip = args.skip.unwrap_or(0).max(declared.is_some().into());
        let given = args.delimiter.or(declared).or(args.verbatim.then_some(b','));
        let known = known.filter(|_| args.skip.is_none() && !args.no_header && !args.verbatim);
        let candidates = given.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref);
        let below_title = candidates.iter().find_map(|&delimiter| {
            Some((delimiter, header_below_title(head, delimiter, skip, args, known?)?))
        });
        if let Some((delimiter, line)) = below_title {
            return Ok(Self { delimiter, skip: line - 1, has_title: true, likely_header: None });
        }
        let sample = match given {
            Some(delimiter) => Sample::take(head, delimiter, skip, args),
            None => Sample::best(head, skip, args)?,
        };
        let widest = sample.rows.iter().map(|row| row.filled).max().unwrap_or(0);
        let whole = sample.rows.iter().find(|row| row.filled == widest);
        Ok(Self {
            delimiter: sample.delimiter,
            skip,
            has_title: false,
            likely_header: whole.map(|row| row.line),
        })
    }
}

/// The line of a row that mostly names known columns, if there are rows above it and each has too
/// few cells to be data.
fn header_below_title(
    head: &[u8],
    delimiter: u8,
    skip: u64,
    args: &CsvArgs,
    known: &Names<'_>,
) -> Option<u64> {
    let mut records = Records::new(head, delimiter, skip, args.backslash_escapes).ok()?;
    let mut widest = 0;
    for _ in 0..=TITLE_ROWS {
        let record = records.next().ok()??;
        let cells = record.cells().map(|cell| cell.text.trim()).filter(|text| !text.is_empty());
        let cells: Vec<_> = cells.collect();
        let named = cells.iter().filter(|text| known.find(text).is_some()).count();
        if named >= known.len().min(2) && 2 * named > cells.len() {
            return (1..cells.len()).contains(&widest).then_some(record.line);
        }
        widest = widest.max(cells.len());
    }
    None
}

impl Sample {
    fn take(head: &[u8], delimiter: u8, skip: u64, args: &CsvArgs) -> Self {
        let mut rows = Vec::new();
        // An error only ends the sample: it may come of the wrong delimiter, or of the head's end.
        if let Ok(mut records) = Records::new(head, delimiter, skip, args.backslash_escapes) {
            while let Some(record) =
                records.next().ok().flatten().filter(|_| rows.len() < SAMPLE_ROWS)
            {
                let filled =
                    record.cells().filter(|cell| !cell.text.trim_ascii().is_empty()).count();
                if filled > 0 {
                    rows.push(Shape { line: record.line, cells: record.len(), filled });
                }
            }
        }
        Self { delimiter, rows }
    }

    fn best(head: &[u8], skip: u64, args: &CsvArgs) -> Result<Self> {
        let mut samples =
            Vec::from(DELIMITERS.map(|delimiter| Self::take(head, delimiter, skip, args)));
        samples.sort_by_key(|sample| std::cmp::Reverse(sample.score()));
        let score @ (splits_header, ..) = samples[0].score();
        if splits_header && score == samples[1].score() {
            let [one, other] = [0, 1].map(|rank| char::from(samples[rank].delimiter));
            let failure =
                Failure::data(format_args!("both {one:?} and {other:?} could separate the cells"));
            return Err(failure.hint("choose with --delimiter").at_line(samples[0].rows[0].line));
        }
        Ok(samples.swap_remove(0))
    }

    /// Whether the first row is split, how many rows are split alike, and into how many cells.
    fn score(&self) -> (bool, usize, usize) {
        let alike = |cells| self.rows.iter().filter(|row| row.cells == cells).count();
        match self.rows[..] {
            [first, ..] if first.cells > 1 => (true, alike(first.cells), first.cells),
            // One column, unless a title stands above rows that are mostly split alike.
            [_, _, _, ..] if self.delimiter != b'|' => {
                let cells = self.rows[self.rows.len() / 2].cells;
                let is_table = cells > 1 && 2 * alike(cells) > self.rows.len();
                if is_table { (false, alike(cells), cells) } else { (false, 0, 0) }
            }
            _ => (false, 0, 0),
        }
    }
}
