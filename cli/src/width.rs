//! Text that is fitted to the columns of a screen.

use std::io::{self, Write};

use tupleview::{Value, json};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::console;

/// A valid value as JSON spells it, on one line of at most `width` columns.
pub fn preview(value: Value<'_>, width: usize) -> String {
    first_columns(width, |out| json::write_value(value, out))
}

/// The start of what `write` writes, at a cost that does not depend on the rest.
pub fn first_columns<E>(
    width: usize,
    write: impl FnOnce(&mut &mut [u8]) -> Result<(), E>,
) -> String {
    let mut buffer = vec![0; (width + 1) * char::MAX.len_utf8()];
    let mut room = &mut buffer[..];
    let is_whole = write(&mut room).is_ok();
    let unused = room.len();
    let start =
        buffer[..buffer.len() - unused].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    cut(&format!("{}{}", console::escaped(start), if is_whole { "" } else { "…" }), width)
}

/// Escaped `text`, with an ellipsis in place of all that would pass `width` columns.
pub fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// Writes `text` and the spaces that make it `width` columns wide.
pub fn pad(out: &mut impl Write, text: &str, width: usize, to_right: bool) -> io::Result<()> {
    let spaces = " ".repeat(width.saturating_sub(text.width()));
    if to_right { write!(out, "{spaces}{text}") } else { write!(out, "{text}{spaces}") }
}
