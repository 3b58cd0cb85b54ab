//! The bare `NaN`, `Infinity` and `-Infinity` that Python writes, turned into strings of JSON.

use std::borrow::Cow;
use std::io::{self, BufRead, Cursor, Read};

const WORDS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// What stands for each of the words.
pub type Strings = [&'static str; 3];

/// A float field reads these as the floats, and a text field as the words.
pub const QUOTED: Strings = [r#""NaN""#, r#""Infinity""#, r#""-Infinity""#];

/// The same strings with a needless escape, by which inference knows that they had no quotes.
pub const MARKED: Strings = [r#""\u004eaN""#, r#""\u0049nfinity""#, r#""-\u0049nfinity""#];

/// JSON in which the words are replaced, except inside strings.
pub struct Quoting<R> {
    input: R,
    strings: Strings,
    in_string: bool,
    after_backslash: bool,
    /// The last bytes, while they could start one of the words.
    word: Vec<u8>,
    ready: Cursor<Vec<u8>>,
}

pub fn quote_line(line: &str, strings: Strings) -> io::Result<Cow<'_, str>> {
    if line.contains(WORDS[0]) || line.contains(WORDS[1]) {
        return io::read_to_string(Quoting::new(line.as_bytes(), strings)).map(Cow::Owned);
    }
    Ok(line.into())
}

impl<R: BufRead> Quoting<R> {
    pub fn new(input: R, strings: Strings) -> Self {
        let (word, ready) = Default::default();
        Self { input, strings, in_string: false, after_backslash: false, word, ready }
    }

    /// Returns whether there was more input.
    fn refill(&mut self) -> io::Result<bool> {
        self.ready.set_position(0);
        let (chunk, out) = (self.input.fill_buf()?, self.ready.get_mut());
        out.clear();
        for &byte in chunk {
            if !self.in_string && (!self.word.is_empty() || matches!(byte, b'N' | b'I' | b'-')) {
                self.word.push(byte);
                match WORDS.iter().position(|word| word.as_bytes().starts_with(&self.word)) {
                    Some(index) if WORDS[index].len() == self.word.len() => {
                        out.extend(self.strings[index].bytes());
                        self.word.clear();
                        continue;
                    }
                    Some(_) => continue,
                    None => {
                        self.word.pop();
                        out.append(&mut self.word);
                    }
                }
            }
            self.in_string ^= byte == b'"' && !self.after_backslash;
            self.after_backslash = byte == b'\\' && !self.after_backslash;
            out.push(byte);
        }
        let len = chunk.len();
        if len == 0 {
            out.append(&mut self.word);
        }
        self.input.consume(len);
        Ok(len > 0)
    }
}

impl<R: BufRead> Read for Quoting<R> {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() && self.refill()? {}
        self.ready.read(buffer)
    }
}
