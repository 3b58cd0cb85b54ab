//! Where a spreadsheet would find a formula in a cell of CSV.

const SIGNS: [char; 4] = ['=', '+', '-', '@'];

/// A spreadsheet that does not split at commas does not see our quotes either, and splits here.
const BREAKS: [char; 4] = [';', '\t', '\r', '\n'];

pub fn starts(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(SIGNS)
}

/// Excel takes the delimiter from a file that starts like this.
pub fn names_delimiter(text: &str) -> bool {
    let text = text.trim_start_matches(crate::lines::BYTE_ORDER_MARK);
    text.get(.."sep=".len()).is_some_and(|start| start.eq_ignore_ascii_case("sep="))
}

/// Whether one of its quotes, or the one that closes it, would start a cell.
pub fn opens_quotes(text: &str) -> bool {
    text.split(BREAKS).skip(1).any(|cell| cell.starts_with('"')) || text.ends_with(BREAKS)
}

/// `text` in pieces, of which each but the first would start a cell with a formula.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let mut cells = text.match_indices(BREAKS).map(|(at, _)| at + 1);
        let end = cells.find(|&at| is_formula(text[at..].split(BREAKS).next().unwrap_or_default()));
        rest = end.map(|end| &text[end..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

/// A number with a sign is none.
fn is_formula(cell: &str) -> bool {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == '"');
    let is_number = |digits: &str| {
        let is_plain = |c: char| c.is_ascii_digit() || " .,%\"]}".contains(c);
        digits.chars().all(is_plain)
            || (digits.starts_with(is_plain) && digits.parse::<f64>().is_ok())
    };
    cell.starts_with(SIGNS) && !cell.strip_prefix(['+', '-']).is_some_and(is_number)
}
