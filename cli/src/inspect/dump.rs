//! A row as a hex dump, with each range labelled and the fault marked.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use tupleview::explain::{Label, Part, Step};
use tupleview::{Error, Value};
use unicode_width::UnicodeWidthStr;

use super::screen::{Screen, fault};
use crate::codec::Codec;
use crate::console::{DIM, FAULT, count, escaped};
use crate::failure::Result;
use crate::width::{first_columns, pad, preview};

const LINE_BYTES: usize = 8;
const HEX_WIDTH: usize = 3 * LINE_BYTES;
const OFFSET_WIDTH: usize = 8;
const NAME_WIDTH: usize = 24;
/// The lines of a long range that are shown at its start. Its last and its fault's are too.
const FIRST_LINES: usize = 4;
const MEANING_WIDTH: usize = 44;
/// The ranges that are shown inside one field, besides that of a fault.
const NESTED_RANGES: usize = 40;

/// Fails, after the dump, if the row is not valid.
pub fn dump_row(out: &mut Screen, codec: &Codec, bytes: &[u8], full: bool) -> Result<()> {
    let (mut name_width, mut brevity) = ("field".len(), Brevity::default());
    let verdict = codec.explain(bytes, |label| {
        if full || brevity.shows(&label) {
            name_width = name_width.max(shown_name(&label).width());
        }
    });
    writeln!(
        out,
        "{DIM}{:>OFFSET_WIDTH$}  {:<HEX_WIDTH$} part     {:<name_width$}  meaning{DIM:#}",
        "offset", "bytes", "field"
    )?;

    let mut dump = Dump { out, bytes, name_width, full, origin: 0, passed_over: 0 };
    let (mut brevity, mut written, mut is_marked) = (Brevity::default(), Ok(()), false);
    _ = codec.explain(bytes, |label| {
        is_marked |= label.fault.is_some();
        if !full && !brevity.shows(&label) {
            dump.passed_over += label.range.len();
        } else if written.is_ok() {
            written = dump.range(&label);
        }
    });
    written.and_then(|()| dump.gap())?;
    verdict.as_ref().err().filter(|_| !is_marked).map_or(Ok(()), |error| fault(out, error))?;
    Ok(verdict?)
}

/// Passes over most of a large nested value.
#[derive(Default)]
struct Brevity {
    /// Where the name of the last range's top-level field lies, which tells it from the others.
    field: Option<*const str>,
    ranges: usize,
}

impl Brevity {
    fn shows(&mut self, label: &Label<'_>) -> bool {
        let field = match label.path.steps().first() {
            Some(&Step::Field(name)) => Some(std::ptr::from_ref(name)),
            _ => return true,
        };
        self.ranges =
            if std::mem::replace(&mut self.field, field) == field { self.ranges + 1 } else { 0 };
        self.ranges < NESTED_RANGES || label.fault.is_some()
    }
}

fn shown_name(label: &Label<'_>) -> String {
    first_columns(NAME_WIDTH, |out| write!(out, "{}", label.path))
}

fn name_and_style(part: &Part<'_>) -> (&'static str, Style) {
    let (name, color) = match part {
        Part::Hash(_) => ("hash", AnsiColor::Blue),
        Part::Size(_) => ("size", AnsiColor::Blue),
        Part::Count(_) => ("count", AnsiColor::Blue),
        Part::Bitmap(_) => ("bitmap", AnsiColor::Magenta),
        Part::Slot(_) | Part::NullSlot | Part::MissingSlot => ("slot", AnsiColor::Cyan),
        Part::Value(_) | Part::Invalid(_) => ("field", AnsiColor::Green),
        Part::Padding => return ("padding", DIM),
        _ => ("unused", AnsiColor::Yellow),
    };
    (name, color.on_default())
}

/// `len` is that of all the bytes.
fn meaning(label: &Label<'_>, len: usize) -> String {
    match label.part {
        Part::Hash(hash) => hash.map(|hash| hash.to_string()).unwrap_or_default(),
        Part::Size(bytes) => count(bytes, "byte"),
        Part::Count(items) => count(items as u64, "item"),
        Part::Bitmap([]) => "no NULLs".into(),
        Part::Bitmap([first, others @ ..]) => first_columns(MEANING_WIDTH, |out| {
            write!(out, "NULL: {first}")?;
            others.iter().try_for_each(|other| write!(out, ", {other}"))
        }),
        Part::Slot(ref at) => format!("{} at {}", count(at.end - at.start, "byte"), at.start),
        Part::NullSlot | Part::Value(Value::Null) => "NULL".into(),
        Part::Value(value) => preview(value, MEANING_WIDTH),
        Part::MissingSlot => "past the end".into(),
        Part::Invalid(_) if label.range.end > len => {
            format!("runs {} past the end", label.range.end - len.max(label.range.start))
        }
        Part::Invalid(data_type) => {
            first_columns(MEANING_WIDTH, |out| write!(out, "not a valid {data_type}"))
        }
        _ => String::new(),
    }
}

struct Dump<'a> {
    out: &'a mut Screen,
    bytes: &'a [u8],
    name_width: usize,
    full: bool,
    /// The offsets of a framed row, as in its slots and errors, count from after the hash.
    origin: usize,
    /// Bytes that were not shown since the last line.
    passed_over: usize,
}

impl Dump<'_> {
    fn gap(&mut self) -> Result<()> {
        if let bytes @ 1.. = std::mem::take(&mut self.passed_over) {
            let bytes = count(bytes as u64, "byte");
            writeln!(self.out, "{:OFFSET_WIDTH$}  {DIM}… {bytes} more{DIM:#}", "")?;
        }
        Ok(())
    }

    fn range(&mut self, label: &Label<'_>) -> Result<()> {
        if let Part::Hash(_) = label.part {
            self.origin = label.range.end;
        }
        let (bytes, fault) = (self.bytes, label.fault);
        let start = label.range.start;
        let present = bytes.len().saturating_sub(start).min(label.range.len());
        let lines =
            (present + usize::from(present < label.range.len())).div_ceil(LINE_BYTES).max(1);
        let fault_line = fault.map(|(at, _)| (at - start) / LINE_BYTES);
        let first_lines = if self.full || lines <= FIRST_LINES + 2 { lines } else { FIRST_LINES };
        let mut next = 0;
        for line in (0..first_lines).chain(fault_line).chain([lines - 1]) {
            if line < next {
                continue;
            }
            self.passed_over += (line - next) * LINE_BYTES;
            self.gap()?;
            self.line(
                label,
                start + line * LINE_BYTES,
                fault.filter(|_| fault_line == Some(line)),
            )?;
            next = line + 1;
        }
        Ok(())
    }

    fn line(
        &mut self,
        label: &Label<'_>,
        start: usize,
        fault: Option<(usize, &Error)>,
    ) -> Result<()> {
        let (part, style) = name_and_style(&label.part);
        let offsets = start..label.range.end.min(start + LINE_BYTES);
        let shown_start = start as i64 - self.origin as i64;
        let mut text = Vec::new();
        write!(text, "{DIM}{shown_start:>OFFSET_WIDTH$}{DIM:#} ")?;
        for offset in offsets.clone() {
            let style =
                if fault.is_some_and(|(at, _)| at == offset) { FAULT.invert() } else { style };
            let digits = self.bytes.get(offset).map_or("--".into(), |byte| format!("{byte:02x}"));
            write!(text, " {style}{digits}{style:#}")?;
        }
        if start == label.range.start {
            write!(text, "{:1$}  {style}{part}{style:#}", "", HEX_WIDTH - 3 * offsets.len())?;
            write!(text, "{:1$}", "", "padding  ".len() - part.len())?;
            pad(&mut text, &shown_name(label), self.name_width, false)?;
            write!(text, "  {}", meaning(label, self.bytes.len()))?;
        }
        writeln!(self.out, "{}", String::from_utf8_lossy(&text).trim_end())?;
        if let Some((at, error)) = fault {
            let (indent, cause) = (OFFSET_WIDTH + 2 + 3 * (at - start), error.kind().to_string());
            writeln!(self.out, "{:indent$}{FAULT}^^ {}{FAULT:#}", "", escaped(&cause))?;
        }
        Ok(())
    }
}
