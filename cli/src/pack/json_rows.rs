//! The objects of JSON input, each as its own text: one a line, or the items of one array.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, Read};

use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::bare_floats::{Quoting, Strings, quote_line};
use crate::failure::{Failure, Result};
use crate::limits::MAX_LINE_BYTES;
use crate::lines::{Lines, too_long};

/// `visit` gets the line on which the object starts. `floats` replace the bare words for floats.
pub fn for_each_row(
    input: impl BufRead,
    is_array: bool,
    floats: Strings,
    mut visit: impl FnMut(u64, &str) -> Result<()>,
) -> Result<()> {
    if is_array {
        return for_each_item(Quoting::new(input, floats), &mut visit);
    }
    let mut lines = Lines::new(input, MAX_LINE_BYTES);
    while let Some(line) = lines.next()? {
        let visit = |text: &str| {
            if text.is_empty() { Ok(()) } else { visit(line.number, &quote_line(text, floats)?) }
        };
        line.text().and_then(visit).map_err(|failure| failure.at_line(line.number))?;
    }
    Ok(())
}

fn for_each_item(input: impl Read, visit: &mut dyn FnMut(u64, &str) -> Result<()>) -> Result<()> {
    let (place, mut failure) = (Place::default(), None);
    let mut parser = serde_json::Deserializer::from_reader(Counted { input, place: &place });
    let parsed = parser.deserialize_seq(Items { place: &place, visit, failure: &mut failure });
    match (parsed.and_then(|()| parser.end()), failure) {
        (_, Some(failure)) => Err(failure),
        (Ok(()), None) => Ok(()),
        (Err(_), None) if place.item_bytes.get() > MAX_LINE_BYTES => {
            Err(too_long("item", MAX_LINE_BYTES).at_line(place.line()))
        }
        (Err(cause), None) if cause.is_io() => Err(Failure::data(cause)),
        (Err(cause), None) => Err(Failure::data(format_args!("invalid JSON: {cause}"))),
    }
}

/// How far the parser has read, which it does a byte at a time.
#[derive(Default)]
struct Place {
    line_ends: Cell<u64>,
    item_bytes: Cell<usize>,
}

impl Place {
    fn line(&self) -> u64 {
        self.line_ends.get() + 1
    }
}

struct Counted<'a, R> {
    input: R,
    place: &'a Place,
}

impl<R: Read> Read for Counted<'_, R> {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (len, Place { line_ends, item_bytes }) = (self.input.read(buffer)?, self.place);
        line_ends.set(line_ends.get() + count_line_ends(&buffer[..len]));
        item_bytes.set(item_bytes.get() + len);
        if item_bytes.get() > MAX_LINE_BYTES { Err(io::ErrorKind::Other.into()) } else { Ok(len) }
    }
}

fn count_line_ends(bytes: &[u8]) -> u64 {
    bytes.iter().filter(|&&byte| byte == b'\n').count() as u64
}

struct Items<'a> {
    place: &'a Place,
    visit: &'a mut dyn FnMut(u64, &str) -> Result<()>,
    failure: &'a mut Option<Failure>,
}

impl<'de> Visitor<'de> for Items<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            self.place.item_bytes.set(0);
            let line = self.place.line() - count_line_ends(item.get().as_bytes());
            if let Err(failure) = (self.visit)(line, item.get()) {
                *self.failure = Some(failure.at_line(line));
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}
