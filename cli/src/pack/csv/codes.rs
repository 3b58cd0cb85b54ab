//! Cells that differ as text and are equal as numbers, such as the codes `1.1` and `1.10`.

use std::collections::HashMap;

use crate::console::{self, quoted};

/// Spellings that are remembered, for all columns together.
const MOST_SPELLINGS: usize = 200_000;
const LONGEST_SPELLING: usize = 64;

/// Of two such cells one is not the shortest spelling. The first pass keeps those, and the second
/// looks every cell up among them.
#[derive(Default)]
pub struct Codes {
    /// For each column, from a number to its first long spelling.
    columns: Vec<HashMap<Number, Box<str>>>,
    len: usize,
}

/// Whether it is negative, its significant digits, and the place of the last of them.
type Number = (bool, u128, i64);

impl Codes {
    #[inline]
    pub fn remember(&mut self, column: usize, text: &str) {
        let is_long = text.starts_with(['+', '.'])
            || text.starts_with("-.")
            || (text.ends_with(['0', '.']) && text.contains('.'))
            || text.contains(['e', 'E']);
        if let Some(number) = (is_long && self.len < MOST_SPELLINGS).then(|| number(text)).flatten()
        {
            self.columns.resize_with(self.columns.len().max(column + 1), HashMap::new);
            self.columns[column].entry(number).or_insert_with(|| {
                self.len += 1;
                text.into()
            });
        }
    }

    pub fn forget(&mut self, column: usize) {
        self.columns.get_mut(column).map(std::mem::take);
    }

    /// Warns once for a column, if `text` merges with another of its cells.
    #[inline]
    pub fn check(&mut self, column: usize, text: &str, as_text: impl FnOnce() -> tupleview::Field) {
        let Some(known) = self.columns.get(column).filter(|known| !known.is_empty()) else {
            return;
        };
        if let Some(other) =
            number(text).and_then(|n| known.get(&n)).filter(|other| ***other != *text)
        {
            let field = as_text();
            console::warning(format_args!(
                "in column {}, the distinct cells {} and {} merge as the same number; if they are \
                 codes, --type '{field}' keeps them apart",
                quoted(field.name()),
                quoted(other),
                quoted(text)
            ));
            self.forget(column);
        }
    }
}

fn number(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if text.len() > LONGEST_SPELLING
        || !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.')
    {
        return None;
    }
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut digits = whole.chars().chain(fraction.chars());
    let zeros = digits.clone().rev().take_while(|&digit| digit == '0').count();
    let significant = digits
        .by_ref()
        .take(whole.len() + fraction.len() - zeros)
        .try_fold(0_u128, |sum, digit| {
            sum.checked_mul(10)?.checked_add(digit.to_digit(10)?.into())
        })?;
    let place = i64::from(exponent.parse::<i32>().ok()?) + zeros as i64 - fraction.len() as i64;
    Some((text.starts_with('-'), significant, if significant == 0 { 0 } else { place }))
}
