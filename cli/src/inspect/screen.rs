//! Headings, facts and grids on standard output.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use tupleview::TimestampTz;
use tupleview::file::{Operation, VersionInfo};
use unicode_width::UnicodeWidthStr;

use crate::console::{BOLD, DIM, FAULT, escaped};
use crate::width::pad;

/// Standard output, which drops colours unless it is a terminal. All stored text must be escaped.
pub type Screen = anstream::AutoStream<io::StdoutLock<'static>>;

pub fn screen() -> Screen {
    anstream::stdout().lock()
}

pub fn name_of(path: Option<&Path>) -> String {
    path.map(|path| path.display().to_string()).unwrap_or_default()
}

pub fn heading(out: &mut Screen, title: impl Display, detail: impl Display) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}: {}", escaped(&title.to_string()), escaped(&detail.to_string()))
}

pub fn fact(out: &mut Screen, name: &str, value: impl Display) -> io::Result<()> {
    writeln!(out, "  {name:<14}{}", escaped(&value.to_string()))
}

pub fn fault(out: &mut Screen, message: impl Display) -> io::Result<()> {
    writeln!(out, "  {FAULT}fault: {}{FAULT:#}", escaped(&message.to_string()))
}

/// Writes cells in aligned columns under a header. One that starts with `>` is aligned right.
pub fn grid(out: &mut Screen, header: &[&str], rows: &[Vec<String>]) -> io::Result<()> {
    let titles: Vec<String> =
        header.iter().map(|title| title.trim_start_matches('>').into()).collect();
    let lines = || std::iter::once(&titles).chain(rows);
    let widths: Vec<_> = (0..header.len())
        .map(|column| lines().map(|line| line[column].width()).max().unwrap_or(0))
        .collect();
    for (index, cells) in lines().enumerate() {
        let mut line = Vec::new();
        for ((cell, &width), title) in cells.iter().zip(&widths).zip(header) {
            line.extend(b"  ");
            pad(&mut line, cell, width, title.starts_with('>'))?;
        }
        let style = if index == 0 { DIM } else { anstyle::Style::new() };
        writeln!(out, "{style}{}{style:#}", String::from_utf8_lossy(&line).trim_end())?;
    }
    Ok(())
}

/// The time of a version, to the second, and the change that made it.
pub fn when_and_what(version: &VersionInfo) -> (String, String) {
    let seconds = version.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let time =
        TimestampTz::from_micros(seconds.saturating_mul(1_000_000).min(i64::MAX as u64) as i64);
    let operation = match version.operation {
        Operation::TakeIn => "take-in".into(),
        other => format!("{other:?}").to_lowercase(),
    };
    (time.to_string(), operation)
}
