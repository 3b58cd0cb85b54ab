//! The narrowest type that holds some values with none of them changed.

use tupleview::{DataType, Date, Decimal, Time, Timestamp, TimestampTz};

use crate::console::{self, quoted};
use crate::failure::{Failure, Result};

/// Any number of this many digits comes back from an `f64` as it went in.
const F64_DIGITS: usize = f64::DIGITS as usize;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Guess {
    #[default]
    Nothing,
    Bool,
    Number(Numbers),
    Date,
    Time,
    Timestamp,
    TimestampTz,
    Text,
}

/// What some number has or needs. The default is that of no number at all.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Numbers {
    /// As opposed to words alone, such as `Nan`, which could be text.
    is_certain: bool,
    has_nan_or_infinity: bool,
    has_fraction: bool,
    has_minus: bool,
    has_plus: bool,
    exceeds_i64: bool,
    exceeds_u64: bool,
    in_f64: Fidelity,
    whole_digits: u32,
    places: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Fidelity {
    /// It prints as the same number.
    #[default]
    Same,
    /// It is an `f64` printed with more digits than it needs, as `%.17g` does.
    Overlong,
    Changed,
}

impl Guess {
    pub fn of(text: &str) -> Self {
        if let Some(numbers) = Numbers::of(text) {
            Self::Number(numbers)
        } else if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") {
            Self::Bool
        } else {
            Self::of_date_or_time(text)
        }
    }

    /// For a JSON string, whose quotes say that it is no bool and no finite number.
    pub fn of_string(text: &str) -> Self {
        if matches!(text, "NaN" | "inf" | "-inf") {
            Self::of(text)
        } else {
            Self::of_date_or_time(text)
        }
    }

    /// For a `NaN` or `Infinity` that JSON has without quotes.
    pub fn bare_float() -> Self {
        Self::Number(Numbers { is_certain: true, has_nan_or_infinity: true, ..Numbers::default() })
    }

    fn of_date_or_time(text: &str) -> Self {
        // Without its seconds, a time could as well be a score or a length of minutes.
        const SHORTEST: usize = "00:00:00".len();
        if text.len() < SHORTEST || !text.as_bytes()[1].is_ascii_digit() {
            Self::Text
        } else if text.parse::<TimestampTz>().is_ok() {
            Self::TimestampTz
        } else if text.parse::<Date>().is_ok() {
            Self::Date
        } else if text.parse::<Timestamp>().is_ok() {
            Self::Timestamp
        } else if text.parse::<Time>().is_ok() {
            Self::Time
        } else {
            Self::Text
        }
    }

    fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Number(ours), Self::Number(theirs)) => Self::Number(ours.with(theirs)),
            (Self::Nothing, only) => only,
            (Self::Date, Self::Timestamp) | (Self::Timestamp, Self::Date) => Self::Timestamp,
            _ if self == other => self,
            _ => Self::Text,
        }
    }

    fn data_type(self) -> DataType {
        match self {
            Self::Bool => DataType::Bool,
            Self::Number(numbers) => numbers.data_type(),
            Self::Date => DataType::Date,
            Self::Time => DataType::Time,
            Self::Timestamp => DataType::Timestamp,
            Self::TimestampTz => DataType::TimestampTz,
            Self::Nothing | Self::Text => DataType::Text,
        }
    }
}

impl Numbers {
    fn of(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        let (fraction, tail) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            let is_special =
                ["nan", "inf", "infinity"].iter().any(|word| unsigned.eq_ignore_ascii_case(word));
            return is_special.then(|| Self { has_nan_or_infinity: true, ..Self::default() });
        }
        // A leading zero marks a code, such as 007.
        if whole.len() > 1 && whole.starts_with('0') {
            return None;
        }
        let exponent: i16 =
            if tail.is_empty() { 0 } else { tail.strip_prefix(['e', 'E'])?.parse().ok()? };
        let is_short = whole.len() + fraction.len() <= F64_DIGITS && exponent == 0;
        let whole_digits = if whole == "0" { 0 } else { whole.len() as i64 };
        Some(Self {
            is_certain: true,
            has_nan_or_infinity: false,
            has_fraction: !rest.is_empty() || text == "-0",
            has_minus: text.starts_with('-'),
            has_plus: text.starts_with('+'),
            exceeds_i64: !is_short && text.parse::<i64>().is_err(),
            exceeds_u64: !is_short && text.parse::<u64>().is_err(),
            in_f64: if is_short { Fidelity::Same } else { Fidelity::of(unsigned) },
            whole_digits: (whole_digits + i64::from(exponent)).max(0) as u32,
            places: (fraction.len() as i64 - i64::from(exponent)).max(0) as u32,
        })
    }

    fn with(self, other: Self) -> Self {
        Self {
            is_certain: self.is_certain | other.is_certain,
            has_nan_or_infinity: self.has_nan_or_infinity | other.has_nan_or_infinity,
            has_fraction: self.has_fraction | other.has_fraction,
            has_minus: self.has_minus | other.has_minus,
            has_plus: self.has_plus | other.has_plus,
            exceeds_i64: self.exceeds_i64 | other.exceeds_i64,
            exceeds_u64: self.exceeds_u64 | other.exceeds_u64,
            in_f64: self.in_f64.max(other.in_f64),
            whole_digits: self.whole_digits.max(other.whole_digits),
            places: self.places.max(other.places),
        }
    }

    /// From eight digits on, an `f32` lacks some of the integers.
    fn exceed_f32(self, column: &DataType) -> bool {
        *column == DataType::F32 && self.whole_digits >= 8
    }

    fn as_decimal(self) -> Option<DataType> {
        let precision = u8::try_from(self.whole_digits + self.places).ok()?.max(1);
        (precision <= Decimal::MAX_DIGITS)
            .then_some(DataType::Decimal { precision, scale: self.places as u8 })
    }

    fn data_type(self) -> DataType {
        let are_integers = !self.has_fraction && !self.has_nan_or_infinity;
        let are_decimals = !self.has_nan_or_infinity
            && self.whole_digits + self.places <= Decimal::MAX_DIGITS.into();
        match self.in_f64 {
            _ if !self.is_certain => DataType::Text,
            // Telephone numbers, unless some are negative.
            _ if are_integers && self.has_plus && !self.has_minus => DataType::Text,
            _ if are_integers && !self.exceeds_i64 => DataType::I64,
            _ if are_integers && !self.exceeds_u64 && !self.has_minus => DataType::U64,
            _ if are_integers && are_decimals => DataType::I128,
            _ if are_integers => DataType::Text,
            Fidelity::Same => DataType::F64,
            _ if are_decimals => {
                DataType::Decimal { precision: Decimal::MAX_DIGITS, scale: self.places as u8 }
            }
            Fidelity::Overlong => DataType::F64,
            Fidelity::Changed => DataType::Text,
        }
    }
}

impl Fidelity {
    fn of(unsigned: &str) -> Self {
        /// More than any program prints for a float.
        const MOST_DIGITS: usize = 40;
        let significant = |text: &str| {
            let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
            mantissa.replace('.', "").trim_matches('0').to_owned()
        };
        let digits = significant(unsigned);
        match unsigned.parse::<f64>() {
            Ok(float) if significant(&format!("{float:e}")) == digits => Self::Same,
            Ok(float)
                if (1..=MOST_DIGITS).contains(&digits.len())
                    && significant(&format!("{float:.*e}", digits.len() - 1)) == digits =>
            {
                Self::Overlong
            }
            _ => Self::Changed,
        }
    }
}

pub fn is_number(data_type: &DataType) -> bool {
    use DataType::*;
    matches!(
        data_type,
        I8 | I16 | I32 | I64 | I128 | U8 | U16 | U32 | U64 | U128 | F32 | F64 | Decimal { .. }
    )
}

/// Whether the way that values are written tells anything about a column of this type.
pub fn is_guessed(data_type: &DataType) -> bool {
    use DataType::*;
    is_number(data_type)
        || matches!(data_type, Date | Timestamp | TimestampTz | TimestampNs | TimestampTzNs)
}

pub fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// A value and its line, for a message. The line is 0 for a value that stands on none.
#[derive(Clone)]
pub struct Witness {
    pub line: u64,
    pub quoted: String,
}

impl Witness {
    pub fn new(line: u64, text: &str) -> Self {
        Self { line, quoted: quoted(text) }
    }
}

/// The guesses about one column's values, and the first value that does not fit the others.
#[derive(Default)]
pub struct Tally {
    guess: Guess,
    fitting: u64,
    misfits: u64,
    first_misfit: Option<Box<Witness>>,
}

impl Tally {
    /// Whether so much is text that further values need no look.
    pub fn is_settled(&self) -> bool {
        const PATIENCE: u64 = 16;
        self.misfits > self.fitting + PATIENCE
    }

    pub fn add(&mut self, guess: Guess, line: u64, text: &str) {
        match self.guess.with(guess) {
            Guess::Text => {
                self.misfits += 1;
                self.first_misfit.get_or_insert_with(|| Witness::new(line, text).into());
            }
            wider => (self.guess, self.fitting) = (wider, self.fitting + 1),
        }
    }

    /// Whether `text` is an integer that needs nothing more than the numbers so far, which is
    /// far cheaper to tell than a guess is to make.
    #[inline]
    pub fn covers(&self, text: &str) -> bool {
        let Guess::Number(numbers) = &self.guess else { return false };
        let digits = text.strip_prefix('-').filter(|_| numbers.has_minus).unwrap_or(text);
        (1..=F64_DIGITS.min(numbers.whole_digits as usize)).contains(&digits.len())
            && (text == "0" || !digits.starts_with('0'))
            && digits.bytes().all(|byte| byte.is_ascii_digit())
    }

    /// For a value that this [covers](Self::covers).
    pub fn add_covered(&mut self) {
        self.fitting += 1;
    }

    pub fn has_only_numbers(&self) -> bool {
        self.misfits == 0 && matches!(self.guess, Guess::Number(_))
    }

    pub fn is_empty(&self) -> bool {
        self.fitting + self.misfits == 0
    }

    pub fn fitting(&self) -> u64 {
        self.fitting
    }

    pub fn data_type(&self) -> DataType {
        if self.misfits > 0 { DataType::Text } else { self.guess.data_type() }
    }

    /// The type to offer to a table whose column has the type `settled`. It refuses the values that
    /// reading them as that type would change without an error.
    pub fn type_beside(&self, settled: &DataType, name: &str) -> Result<DataType> {
        let (own, is_float) = (self.data_type(), matches!(settled, DataType::F32 | DataType::F64));
        let numbers =
            if let Guess::Number(numbers) = self.guess { numbers } else { Numbers::default() };
        let (line, cause) = match self.first_misfit.as_deref() {
            _ if (settled, &own) == (&DataType::Date, &DataType::Timestamp) => return Ok(own),
            _ if !is_number(settled) || self.is_empty() => return Ok(settled.clone()),
            Some(Witness { line, quoted }) => (
                Some(*line).filter(|&line| line > 0),
                format!("{quoted} is text, and no plain number"),
            ),
            None if is_float
                && (numbers.in_f64 == Fidelity::Changed || numbers.exceed_f32(settled)) =>
            {
                (None, "the input has numbers that it would round".into())
            }
            None if is_float => return Ok(DataType::F64),
            None if numbers.has_plus && own == DataType::Text => {
                (None, "the input has numbers with a plus sign, which it would lose".into())
            }
            None if matches!(settled, DataType::Decimal { .. }) => {
                return Ok(numbers.as_decimal().unwrap_or(own));
            }
            None => return Ok(own),
        };
        let failure = Failure::data(format_args!(
            "column {} is {settled} in the table, but {cause}",
            quoted(name)
        ));
        let hint = "mend the input, name the text for no value with --null, or give the column's type \
                    with --type to read it as that type all the same";
        Err(line.into_iter().fold(failure, Failure::at_line).hint(hint))
    }

    /// The one value but for which several others would have a type.
    pub fn sole_misfit(&self) -> Option<&Witness> {
        let is_sole =
            self.misfits == 1 && self.fitting > 1 && self.guess.data_type() != DataType::Text;
        self.first_misfit.as_deref().filter(|_| is_sole)
    }

    /// Says why a column has a type that most of its values do not suggest.
    pub fn explain(&self, name: &str) {
        let most = self.guess.data_type();
        if matches!(self.data_type(), DataType::Decimal { .. }) {
            console::note(format_args!(
                "column {} is a decimal, because f64 would change some digits; --type overrides that",
                quoted(name)
            ));
        }
        if let Some(Witness { line, quoted: value }) = self.first_misfit.as_deref()
            && self.fitting >= self.misfits
            && most != DataType::Text
        {
            console::note(format_args!(
                "column {} is text, not {most}, because line {line} has {value}; \
                 if that means no value, name it with --null",
                quoted(name)
            ));
        }
    }
}
