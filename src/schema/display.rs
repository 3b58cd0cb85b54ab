//! Writes schema text.

use alloc::format;
use alloc::string::String;
use core::fmt::{self, Display, Formatter, Write};

use super::parse::is_word_char;
use super::types::{DataType, Field, FieldType, Schema};

impl Schema {
    /// Describes, for an error message, the field that each schema has at the first position where
    /// the two differ.
    pub(crate) fn first_difference(&self, other: &Self) -> Option<[String; 2]> {
        let at =
            self.fields().iter().zip(other).take_while(|(ours, theirs)| ours == theirs).count();
        let describe = |schema: &Self| match schema.fields().get(at) {
            Some(field) => format!("{:?} of {}", field.name(), field.field_type()),
            None => "no more fields".into(),
        };
        (self != other).then(|| [self, other].map(describe))
    }
}

impl Display for Schema {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_fields(f, self, ", ")
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({self})")
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_name(f, self.name())?;
        write!(f, ":{}", self.field_type())
    }
}

impl Display for FieldType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.data_type(), if self.is_nullable() { "?" } else { "" })
    }
}

impl Display for DataType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Self::FixedBinary(len) => write!(f, "binary({len})"),
            Self::List(item) => write!(f, "list<{item}>"),
            Self::FixedList(item, len) => write!(f, "list<{item},{len}>"),
            Self::Map(key, value) => write!(f, "map<{key},{value}>"),
            Self::Struct(schema) => {
                f.write_str("struct<")?;
                write_fields(f, schema, ",")?;
                f.write_char('>')
            }
            plain => f.write_str(plain.word()),
        }
    }
}

fn write_fields(f: &mut Formatter<'_>, schema: &Schema, separator: &str) -> fmt::Result {
    for (index, field) in schema.fields().iter().enumerate() {
        write!(f, "{}{field}", if index == 0 { "" } else { separator })?;
    }
    Ok(())
}

/// Quotes a name unless it is a plain word.
pub(crate) fn write_name(f: &mut Formatter<'_>, name: &str) -> fmt::Result {
    if name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_word_char) {
        return f.write_str(name);
    }
    f.write_char('"')?;
    for c in name.chars() {
        match c {
            '"' | '\\' => write!(f, "\\{c}")?,
            '\n' => f.write_str("\\n")?,
            '\r' => f.write_str("\\r")?,
            '\t' => f.write_str("\\t")?,
            _ if c.is_control() => write!(f, "\\u{:04x}", u32::from(c))?,
            _ => f.write_char(c)?,
        }
    }
    f.write_char('"')
}
