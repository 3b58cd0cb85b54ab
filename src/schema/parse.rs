//! Reads schema text, in one pass. An error's offset is the byte of the text at fault.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::str::FromStr;

use super::types::{DataType, Extent, Field, FieldType, PLAIN_TYPES, Schema, check_growth};
use crate::error::{Error, Result};
use crate::limits::MAX_SCHEMA_BYTES;

impl FromStr for Schema {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::whole(text, |parser| parser.schema(0), "`,` or the end")
    }
}

impl FromStr for FieldType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::whole(text, |parser| parser.field_type(0), "the end")
    }
}

impl FromStr for DataType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::whole(text, |parser| parser.data_type(0), "the end")
    }
}

pub(crate) const fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

struct Parser<'a> {
    rest: &'a str,
    text_len: usize,
    fields_seen: usize,
}

impl<'a> Parser<'a> {
    fn whole<T>(
        text: &'a str,
        parse: impl FnOnce(&mut Self) -> Result<T>,
        follows: &str,
    ) -> Result<T> {
        if text.len() > MAX_SCHEMA_BYTES {
            return Err(Error::limit("bytes of schema text", MAX_SCHEMA_BYTES));
        }
        let mut parser = Self { rest: text, text_len: text.len(), fields_seen: 0 };
        let parsed = parse(&mut parser)?;
        match parser.peek() {
            None => Ok(parsed),
            Some(_) => Err(parser.expected(follows)),
        }
    }

    fn schema(&mut self, depth: usize) -> Result<Schema> {
        let mut fields = Vec::new();
        let mut more = !matches!(self.peek(), None | Some('>'));
        while more {
            let name = self.name()?;
            if !self.eat(':') {
                let hint = "`:` and a type (a name with other signs goes in double quotes)";
                return Err(self.expected(hint).in_field(&name));
            }
            let field_type = self.field_type(depth).map_err(|error| error.in_field(&name))?;
            fields.push(Field::new(name, field_type));
            more = self.eat(',');
        }
        Schema::new(fields)
    }

    fn field_type(&mut self, depth: usize) -> Result<FieldType> {
        Ok(FieldType::new(self.data_type(depth)?, self.eat('?')))
    }

    fn data_type(&mut self, depth: usize) -> Result<DataType> {
        let word = self.word();
        let start = self.offset() - word.len();
        let depth = depth + usize::from(matches!(word, "list" | "map" | "struct"));
        self.fields_seen += 1;
        check_growth(self.fields_seen, depth).map_err(|error| error.at(start))?;
        let data_type = match word {
            "list" => self.between('<', '>', |parser| {
                let item = parser.field_type(depth)?;
                if parser.peek() != Some(',') {
                    return Ok(DataType::list(item));
                }
                parser.require(',')?;
                let len = parser.number()?;
                // Only the length is checked, with a stand-in for the item. The item has already
                // been checked, and checking it again at each level would take quadratic time.
                Extent::default()
                    .add(&DataType::fixed_list(DataType::Bool, len), 0)
                    .map_err(|error| error.at(start))?;
                Ok(DataType::fixed_list(item, len))
            })?,
            "map" => {
                let (key, value) = self
                    .between('<', '>', |parser| parser.pair(|parser| parser.field_type(depth)))?;
                DataType::map(key, value)
            }
            "struct" => DataType::Struct(self.between('<', '>', |parser| parser.schema(depth))?),
            "decimal" if self.peek() != Some('(') => {
                return Err(self.expected("`(`, a precision and a scale, as in `decimal(10,2)`"));
            }
            "decimal" => {
                let (precision, scale) =
                    self.between('(', ')', |parser| parser.pair(Self::number))?;
                DataType::Decimal { precision, scale }
            }
            "binary" if self.peek() == Some('(') => {
                DataType::FixedBinary(self.between('(', ')', Self::number)?)
            }
            _ => match PLAIN_TYPES.into_iter().find(|&(known, _)| known == word) {
                Some((_, plain)) => plain,
                None => return Err(unknown_type(word).at(start)),
            },
        };
        if !data_type.is_nested() {
            Extent::default().add(&data_type, 0).map_err(|error| error.at(start))?;
        }
        Ok(data_type)
    }

    fn between<T>(
        &mut self,
        open: char,
        close: char,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.require(open)?;
        let inside = parse(self)?;
        self.require(close)?;
        Ok(inside)
    }

    fn pair<T>(&mut self, parse: impl Fn(&mut Self) -> Result<T>) -> Result<(T, T)> {
        let first = parse(self)?;
        self.require(',')?;
        Ok((first, parse(self)?))
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        let word = self.word();
        word.parse().map_err(|_| self.expected("a number in range").at(self.offset() - word.len()))
    }

    fn name(&mut self) -> Result<String> {
        match self.peek() {
            Some('"') => self.quoted_name(),
            Some(first) if is_word_char(first) && !first.is_ascii_digit() => Ok(self.word().into()),
            _ => Err(self.expected("a field name, plain or in double quotes")),
        }
    }

    fn quoted_name(&mut self) -> Result<String> {
        self.require('"')?;
        let mut name = String::new();
        loop {
            let start = self.offset();
            name.push(match self.next_char() {
                Some('"') => return Ok(name),
                Some('\\') => {
                    self.escape().ok_or_else(|| self.expected("an escape as in JSON").at(start))?
                }
                Some(c) => c,
                None => return Err(self.expected("`\"` to close the name")),
            });
        }
    }

    fn escape(&mut self) -> Option<char> {
        match self.next_char()? {
            c @ ('"' | '\\' | '/') => Some(c),
            'b' => Some('\u{8}'),
            'f' => Some('\u{c}'),
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            'u' => {
                let first = self.code_unit()?;
                char::from_u32(first.into()).or_else(|| {
                    self.rest = self.rest.strip_prefix("\\u")?;
                    char::decode_utf16([first, self.code_unit()?]).next()?.ok()
                })
            }
            _ => None,
        }
    }

    fn code_unit(&mut self) -> Option<u16> {
        (0..4).try_fold(0, |unit, _| Some(unit << 4 | self.next_char()?.to_digit(16)? as u16))
    }

    fn next_char(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    /// Skips spaces and shows the next character.
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    fn eat(&mut self, sign: char) -> bool {
        self.peek() == Some(sign) && self.next_char().is_some()
    }

    fn require(&mut self, sign: char) -> Result<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        self.rest = text.trim_start_matches(is_word_char);
        &text[..text.len() - self.rest.len()]
    }

    fn offset(&self) -> usize {
        self.text_len - self.rest.len()
    }

    fn expected(&self, what: &str) -> Error {
        Error::invalid_schema(format!("expected {what}")).at(self.offset())
    }
}

fn unknown_type(word: &str) -> Error {
    let problem = if word.is_empty() {
        "expected a type".into()
    } else {
        format!("unknown type `{word:.40}`")
    };
    let plain = PLAIN_TYPES.map(|(known, _)| known).join(" ");
    Error::invalid_schema(format!(
        "{problem}; the types are {plain} binary(n) decimal(p,s) list<T> map<K,V> struct<a:T>"
    ))
}
