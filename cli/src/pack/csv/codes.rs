//! Cells that differ as text and are equal as numbers, such as the codes `1.1` and `1.10`.

use std::collections::HashMap;

use crate::console::quoted;

/// Spellings that are remembered, for all columns together.
const MOST_SPELLINGS: usize = 200_000;
/// As many again are kept for columns with fewer than this, so that no column starves the others.
const FEW_SPELLINGS: usize = 1000;
const LONGEST_SPELLING: usize = 64;

/// Of two such cells one is not the shortest spelling of its number. The first pass keeps those. If
/// a shortest one could be equal to any, another pass looks the cells up among them.
#[derive(Default)]
pub struct Codes {
    /// From a number to its first long spelling.
    long: HashMap<Number, Box<str>>,
    /// A bit for each count of decimal places that the numbers of either spelling need.
    long_places: u64,
    short_places: u64,
    /// The first two cells that are one number, for a message.
    pub clash: Option<String>,
}

/// Whether it is negative, its significant digits, and the place of the last of them.
type Number = (bool, u128, i64);

impl Codes {
    /// `text` is a number with either decimal mark, and `remembered` counts the spellings of all columns.
    #[inline]
    pub fn remember(&mut self, text: &str, remembered: &mut usize) {
        let bit = |places: u64| 1 << places.min(63);
        let point = text.bytes().rev().position(|byte| matches!(byte, b'.' | b','));
        let is_long = text.starts_with(['+', '.', ','])
            || text.starts_with("-.")
            || (point.is_some() && text.ends_with(['0', '.', ',']))
            || text.bytes().any(|byte| matches!(byte, b'e' | b'E'));
        if !is_long {
            return self.short_places |= bit(point.unwrap_or(0) as u64);
        }
        let Some(number @ (.., place)) = number(text) else { return };
        let most =
            if self.long.len() < FEW_SPELLINGS { 2 * MOST_SPELLINGS } else { MOST_SPELLINGS };
        if !self.compare(number, text) && *remembered < most {
            *remembered += 1;
            self.long_places |= bit(place.min(0).unsigned_abs());
            self.long.insert(number, text.into());
        }
    }

    /// Prices with two places, or floats as any one program prints them, need no second look.
    pub fn needs_second_look(&self) -> bool {
        self.clash.is_none() && self.long_places & self.short_places != 0
    }

    pub fn look_again(&mut self, text: &str) {
        if let Some(number) = number(text) {
            self.compare(number, text);
        }
    }

    /// Returns whether the number is remembered.
    fn compare(&mut self, number: Number, text: &str) -> bool {
        let Some(other) = self.long.get(&number) else { return false };
        if **other != *text {
            self.clash.get_or_insert_with(|| format!("{} and {}", quoted(text), quoted(other)));
        }
        true
    }
}

fn number(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if text.len() > LONGEST_SPELLING
        || !unsigned.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '.' | ','))
    {
        return None;
    }
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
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
