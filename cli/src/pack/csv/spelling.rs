//! The local ways to write numbers and dates, turned into the one way that the library reads.

use std::borrow::Cow;

use crate::pack::guess::split_digits;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// `1234.5`, `2024-12-31`
    Plain,
    /// `1,234.5`
    DecimalPoint,
    /// `1.234,5`
    DecimalComma,
    /// `2024/12/31`, and `31 Dec 2024`, whose order is not in doubt either
    YearFirst,
    /// `31/12/2024`
    DayFirst,
    /// `12/31/2024`
    MonthFirst,
}

impl Spelling {
    /// In the order of their discriminants.
    pub const ALL: [Self; 6] = [
        Self::Plain,
        Self::DecimalPoint,
        Self::DecimalComma,
        Self::YearFirst,
        Self::DayFirst,
        Self::MonthFirst,
    ];

    pub fn flag(self) -> &'static str {
        match self {
            Self::Plain | Self::DecimalPoint => "--decimal point",
            Self::DecimalComma => "--decimal comma",
            Self::YearFirst => "--date-order ymd",
            Self::DayFirst => "--date-order dmy",
            Self::MonthFirst => "--date-order mdy",
        }
    }

    /// The plain spelling of `text`, borrowed if it is the same. `None` if it breaks this one's rules.
    pub fn to_plain(self, text: &str) -> Option<Cow<'_, str>> {
        match self {
            Self::Plain => Some(text.into()),
            Self::DecimalPoint => number(text, b'.', ','),
            Self::DecimalComma => number(text, b',', '.'),
            Self::YearFirst => {
                Some(self.date(text).or_else(|| named_month(text)).map_or(text.into(), Cow::Owned))
            }
            _ => Some(self.date(text).map_or(text.into(), Cow::Owned)),
        }
    }

    fn date(self, text: &str) -> Option<String> {
        let (first, rest) = split_digits(text);
        let separator = rest.chars().next().filter(|c| matches!(c, '/' | '.' | '-'))?;
        let (second, rest) = split_digits(&rest[1..]);
        let (third, rest) = split_digits(rest.strip_prefix(separator)?);
        let [year, month, day] = match self {
            Self::DayFirst => [third, second, first],
            Self::MonthFirst => [third, first, second],
            _ => [first, second, third],
        };
        let has_iso_clock = rest.is_empty()
            || (rest.as_bytes().get(3) == Some(&b':') && !rest.ends_with(['M', 'm']));
        let is_iso = self == Self::YearFirst
            && separator == '-'
            && month.len() + day.len() == 4
            && has_iso_clock;
        if year.len() != 4 || is_iso {
            return None;
        }
        let mut plain = format!("{year}-{month:0>2}-{day:0>2}");
        if !rest.is_empty() {
            plain += &clock(rest.trim_start_matches(',').strip_prefix([' ', 'T'])?)?;
        }
        Some(plain)
    }
}

/// The trimmed cell, if it means NULL in a column that is not text.
pub fn null_word(text: &str) -> Option<&'static str> {
    ["", "NA", "N/A", "#N/A", "NULL", "null", "\\N"].into_iter().find(|&word| word == text)
}

/// Whether the cell is a number such as `1.480.000`, with any unit, whose points can only group
/// thousands. `192.168.100.200` is rather an address.
pub fn groups_with_points(text: &str) -> bool {
    const LENGTHS: std::ops::RangeInclusive<usize> = "1.000.000".len()..=48;
    if !LENGTHS.contains(&text.len()) || text.bytes().filter(|&byte| byte == b'.').count() < 2 {
        return false;
    }
    let digits = text.trim_matches(|c: char| !c.is_ascii_digit());
    let groups = || digits.split('.');
    let is_address = groups().count() == 4 && groups().all(|group| group.parse::<u8>().is_ok());
    groups().count() > 2
        && !is_address
        && number(digits, b',', '.').is_some_and(|plain| plain.parse::<f64>().is_ok())
}

/// `31 Dec 2024`, `31-Dec-2024` or `December 31, 2024`, with any time after it.
fn named_month(text: &str) -> Option<String> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let mut parts = text.splitn(3, [' ', '-']);
    let (first, second, rest) = (parts.next()?, parts.next()?, parts.next()?);
    let (day, name) = match second.strip_suffix(',').unwrap_or(second) {
        day if day.starts_with(|c: char| c.is_ascii_digit()) => (day, first),
        name => (first, name),
    };
    let is_named =
        |month: &&str| name.eq_ignore_ascii_case(month) || name.eq_ignore_ascii_case(&month[..3]);
    let month = MONTHS.iter().position(is_named)? + 1;
    Spelling::DayFirst.date(&format!("{day}/{month}/{rest}"))
}

/// `9:05 PM` as `T21:05`.
fn clock(text: &str) -> Option<String> {
    let (hour, rest) = split_digits(text);
    let (hour, rest) = (hour.parse::<u8>().ok()?, rest.to_ascii_uppercase());
    let half = [("AM", 0), ("PM", 12)]
        .into_iter()
        .find_map(|(mark, start)| Some((rest.strip_suffix(mark)?, start)));
    match half {
        Some((rest, start)) if (1..=12).contains(&hour) => {
            Some(format!("T{:02}{}", hour % 12 + start, rest.trim_end()))
        }
        Some(_) => None,
        None => Some(format!("T{hour:02}{rest}")),
    }
}

fn number(text: &str, point: u8, thousands: char) -> Option<Cow<'_, str>> {
    if let Some(magnitude) = text.strip_prefix('−').filter(|rest| !rest.starts_with('−')) {
        return Some(format!("-{}", number(magnitude, point, thousands)?).into());
    }
    let at = text.bytes().position(|byte| byte == point);
    let (whole, fraction) = at.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])));
    // Without a fraction, digits in groups with spaces between are more likely a telephone number.
    let is_mark = |c| {
        c == thousands
            || matches!(c, '\'' | '’' | '\u{a0}' | '\u{202f}')
            || (c == ' ' && at.is_some())
    };
    if whole.contains(is_mark) {
        let mut groups = whole.strip_prefix(['-', '+']).unwrap_or(whole).split(is_mark);
        let first = groups.next()?;
        let is_grouped = (1..=3).contains(&first.len()) && groups.all(|group| group.len() == 3);
        if !is_grouped || first.starts_with('0') {
            return None;
        }
    } else if fraction.is_none() || point == b'.' {
        return Some(text.into());
    }
    let mut plain = whole.replace(is_mark, "");
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    Some(plain.into())
}
