//! A row as a hex dump, with each range labelled and the fault marked.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use tupleview::Error;
use unicode_width::UnicodeWidthStr;

use super::ranges::{Labelled, Part, label};
use super::{Screen, fault};
use crate::codec::Codec;
use crate::console::{DIM, FAULT, count, escaped};
use crate::failure::Result;
use crate::print::{cut, pad};

const LINE_BYTES: usize = 8;
const HEX_WIDTH: usize = 3 * LINE_BYTES;
const OFFSET_WIDTH: usize = 8;
const NAME_WIDTH: usize = 24;
/// The lines of a long range that are shown at its start. Its last and its fault's are too.
const FIRST_LINES: usize = 4;

/// Fails, after the dump, if the row is not valid.
pub fn dump_row(out: &mut Screen, codec: &Codec, message: &[u8], full: bool) -> Result<()> {
    let verdict = codec.view(message).map(drop);
    let expected_frame = codec.frame();
    let (frame, row) = message.split_at(expected_frame.len().min(message.len()));
    let labels = label(codec, row);
    let name_width =
        labels.iter().map(|label| shown_name(label).width()).fold("field".len(), usize::max);
    writeln!(
        out,
        "{DIM}{:>OFFSET_WIDTH$}  {:<HEX_WIDTH$} part     {:<name_width$}  meaning{DIM:#}",
        "offset", "bytes", "field"
    )?;

    let mut dump = Dump { out, name_width, full };
    let mut unmarked = verdict.as_ref().err();
    if !expected_frame.is_empty() {
        let meaning =
            frame.try_into().map(|hash| i64::from_le_bytes(hash).to_string()).unwrap_or_default();
        let hash =
            Labelled { range: 0..expected_frame.len(), part: Part::Hash, field: "", meaning };
        dump.range(
            &hash,
            frame,
            unmarked.take_if(|_| frame != expected_frame).map(|error| (0, error)),
        )?;
    }
    let at = unmarked.and_then(Error::offset).map_or(usize::MAX, |offset| offset as usize);
    let holders = || labels.iter().enumerate().filter(|(_, label)| label.range.contains(&at));
    // Where ranges overlap, the error's field tells which is meant.
    let named = holders().find(|(_, label)| unmarked.and_then(Error::field) == Some(label.field));
    let culprit = named.or(holders().next()).map(|(index, _)| index);
    for (index, label) in labels.iter().enumerate() {
        dump.range(
            label,
            row,
            unmarked.take_if(|_| culprit == Some(index)).map(|error| (at, error)),
        )?;
    }
    unmarked.map_or(Ok(()), |error| fault(out, error))?;
    Ok(verdict?)
}

fn shown_name(label: &Labelled<'_>) -> String {
    cut(&escaped(label.field), NAME_WIDTH)
}

impl Part {
    fn name_and_style(self) -> (&'static str, Style) {
        match self {
            Self::Hash => ("hash", AnsiColor::Blue.on_default()),
            Self::Bitmap => ("bitmap", AnsiColor::Magenta.on_default()),
            Self::Slot => ("slot", AnsiColor::Cyan.on_default()),
            Self::Field => ("field", AnsiColor::Green.on_default()),
            Self::Padding => ("padding", DIM),
            Self::Unused => ("unused", AnsiColor::Yellow.on_default()),
        }
    }
}

struct Dump<'a> {
    out: &'a mut Screen,
    name_width: usize,
    full: bool,
}

impl Dump<'_> {
    /// `fault` is an offset in the range, and what is wrong there.
    fn range(
        &mut self,
        label: &Labelled<'_>,
        bytes: &[u8],
        fault: Option<(usize, &Error)>,
    ) -> Result<()> {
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
            if line > next {
                let skipped = count(((line - next) * LINE_BYTES) as u64, "byte");
                writeln!(self.out, "{:OFFSET_WIDTH$}  {DIM}… {skipped} more{DIM:#}", "")?;
            }
            self.line(
                label,
                bytes,
                start + line * LINE_BYTES,
                fault.filter(|_| fault_line == Some(line)),
            )?;
            next = line + 1;
        }
        Ok(())
    }

    fn line(
        &mut self,
        label: &Labelled<'_>,
        bytes: &[u8],
        start: usize,
        fault: Option<(usize, &Error)>,
    ) -> Result<()> {
        let (part, style) = label.part.name_and_style();
        let offsets = start..label.range.end.min(start + LINE_BYTES);
        // The offsets of a framed row, as in its slots and errors, count from after the hash.
        let shown_start =
            if label.part == Part::Hash { -(LINE_BYTES as i64) } else { start as i64 };
        let mut text = Vec::new();
        write!(text, "{DIM}{shown_start:>OFFSET_WIDTH$}{DIM:#} ")?;
        for offset in offsets.clone() {
            let style =
                if fault.is_some_and(|(at, _)| at == offset) { FAULT.invert() } else { style };
            let digits = bytes.get(offset).map_or("--".into(), |byte| format!("{byte:02x}"));
            write!(text, " {style}{digits}{style:#}")?;
        }
        if start == label.range.start {
            write!(text, "{:1$}  {style}{part}{style:#}", "", HEX_WIDTH - 3 * offsets.len())?;
            write!(text, "{:1$}", "", "padding  ".len() - part.len())?;
            pad(&mut text, &shown_name(label), self.name_width, false)?;
            write!(text, "  {}", label.meaning)?;
        }
        writeln!(self.out, "{}", String::from_utf8_lossy(&text).trim_end())?;
        if let Some((at, error)) = fault {
            let (indent, cause) = (OFFSET_WIDTH + 2 + 3 * (at - start), error.kind().to_string());
            writeln!(self.out, "{:indent$}{FAULT}^^ {}{FAULT:#}", "", escaped(&cause))?;
        }
        Ok(())
    }
}
