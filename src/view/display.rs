//! Formats values for people to read.

use alloc::format;
use alloc::string::String;
use core::fmt::{self, Debug, Display, Formatter};
use core::iter;

use super::tree::{InPlace, Level, Tree};
use super::value::{OwnedValue, Value};
use crate::schema::write_name;

impl Display for Value<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_whole(InPlace::Opened(*self), f)
    }
}

impl Display for OwnedValue {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_whole(self, f)
    }
}

fn write_whole<'a>(tree: impl Tree<'a>, f: &mut Formatter<'_>) -> fmt::Result {
    match tree.level() {
        Level::Flat(value) => write_flat(value, f),
        _ => write_padded(format_args!("{}", Inner(tree)), f),
    }
}

/// Applies the formatter's width to all of `text`, and not to each of its parts.
fn write_padded(text: fmt::Arguments<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    let Some(width) = f.width() else { return f.write_fmt(text) };
    // `Formatter::pad` would cut the text to a precision that was meant for floats.
    let text = format!("{text}");
    let spare = width.saturating_sub(text.chars().count());
    let before = match f.align() {
        None | Some(fmt::Alignment::Left) => 0,
        Some(fmt::Alignment::Center) => spare / 2,
        Some(fmt::Alignment::Right) => spare,
    };
    let fill = |count| iter::repeat_n(f.fill(), count).collect::<String>();
    let (before, after) = (fill(before), fill(spare - before));
    write!(f, "{before}{text}{after}")
}

fn write_flat(value: Value<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    match value {
        Value::Text(text) => f.pad(text),
        Value::Binary(bytes) => write_padded(format_args!("{}", Hex(bytes)), f),
        // `Debug` would give them a `.0` or an exponent.
        Value::F32(x) => Display::fmt(&x, f),
        Value::F64(x) => Display::fmt(&x, f),
        // Integers and decimals align to the right, and take a sign and leading zeros.
        number if number.number().is_some() => Debug::fmt(&number, f),
        other => write_padded(format_args!("{other:?}"), f),
    }
}

struct Hex<'a>(&'a [u8]);

impl Display for Hex<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// Displays a value that is nested in another. Texts are quoted and binaries start with `0x`, so
/// that neither looks like a number.
struct Inner<T>(T);

impl<'a, T: Tree<'a>> Display for Inner<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0.level() {
            Level::Flat(Value::Text(text)) => Debug::fmt(text, f),
            Level::Flat(Value::Binary(bytes)) => write!(f, "0x{}", Hex(bytes)),
            Level::Flat(value) => write_flat(value, f),
            Level::List(items) => write_each(["[", "]"], items, f, |item, f| Inner(item).fmt(f)),
            Level::Map(entries) => write_each(["{", "}"], entries, f, |(key, value), f| {
                write!(f, "{}: {}", Inner(key), Inner(value))
            }),
            Level::Struct(names, fields) => {
                write_each(["{", "}"], names.zip(fields), f, |(name, field), f| {
                    write_name(f, name)?;
                    write!(f, ": {}", Inner(field))
                })
            }
            Level::Invalid(_) => f.write_str("<invalid>"),
        }
    }
}

fn write_each<T>(
    [open, close]: [&str; 2],
    parts: impl Iterator<Item = T>,
    f: &mut Formatter<'_>,
    write: impl Fn(T, &mut Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, part) in parts.enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        write(part, f)?;
    }
    f.write_str(close)
}
