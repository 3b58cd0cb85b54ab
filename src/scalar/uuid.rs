//! The text of a UUID: 32 hex digits, in groups of 8, 4, 4, 4 and 12.

use core::fmt::{self, Display, Formatter};

pub struct Hyphenated<'a>(pub &'a [u8; 16]);

impl Display for Hyphenated<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, byte)| {
            write!(f, "{}{byte:02x}", if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" })
        })
    }
}

/// Parses a UUID in upper or lower case, with all four hyphens or with none.
#[cfg(any(feature = "serde", feature = "json", feature = "arrow"))]
pub fn parse(text: &str) -> crate::Result<[u8; 16]> {
    let is_hyphen = |at| text.len() == 36 && matches!(at, 8 | 13 | 18 | 23);
    let add = |sum: u128, (at, c): (usize, char)| match is_hyphen(at) {
        true => (c == '-').then_some(sum),
        false => Some(sum << 4 | u128::from(c.to_digit(16)?)),
    };
    let number =
        matches!(text.len(), 32 | 36).then(|| text.char_indices().try_fold(0, add)).flatten();
    let why = "expected a UUID such as 67e55044-10b1-426f-9247-bb680e5fe0c8";
    number.map(u128::to_be_bytes).ok_or_else(|| crate::Error::invalid_input(why))
}
