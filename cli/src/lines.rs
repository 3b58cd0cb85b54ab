//! Text input a line at a time, in bounded memory.

use std::io::{BufRead, Read};

use crate::failure::{Failure, Result};

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Lines<R> {
    input: R,
    limit: usize,
    buffer: Vec<u8>,
    number: u64,
}

pub struct Line<'a> {
    /// From 1.
    pub number: u64,
    bytes: &'a [u8],
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R, limit: usize) -> Self {
        Self { input, limit, buffer: Vec::new(), number: 0 }
    }

    pub fn input(&self) -> &R {
        &self.input
    }

    pub fn next(&mut self) -> Result<Option<Line<'_>>> {
        self.buffer.clear();
        self.number += 1;
        (&mut self.input).take(self.limit as u64 + 1).read_until(b'\n', &mut self.buffer)?;
        let bytes = self.buffer.strip_suffix(b"\n").unwrap_or(&self.buffer);
        if bytes.len() > self.limit {
            return Err(too_long("line", self.limit).at_line(self.number));
        }
        Ok((!self.buffer.is_empty()).then_some(Line { number: self.number, bytes }))
    }
}

impl<'a> Line<'a> {
    /// Without the space around it. Files that were joined have a byte-order mark on any line.
    pub fn text(&self) -> Result<&'a str> {
        let text = str::from_utf8(self.bytes).map_err(|_| not_utf8())?;
        Ok(text.trim_start_matches(BYTE_ORDER_MARK).trim_ascii())
    }
}

pub fn too_long(what: &str, limit: usize) -> Failure {
    Failure::data(format_args!("the {what} is longer than the limit of {} MiB", limit >> 20))
}

pub fn not_utf8() -> Failure {
    Failure::data("the text is not UTF-8").hint(
        "save it as UTF-8, or convert it, as with `iconv -f WINDOWS-1252 -t UTF-8` (or -f UTF-16)",
    )
}
