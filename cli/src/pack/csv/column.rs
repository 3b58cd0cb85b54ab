//! What the cells of one column show of its type and spelling.

use std::borrow::Cow;

use tupleview::{DataType, Field, FieldType};

use super::codes::Codes;
use super::options::CsvArgs;
use super::sheet::Entry;
use super::spelling::Spelling::{self, *};
use super::spelling::{groups_with_points, null_word};
use crate::console::{self, quoted};
use crate::failure::{Failure, Result};
use crate::pack::guess::{Guess, Tally, Witness, is_number};

/// A column's cells under one spelling.
#[derive(Default)]
struct Reading {
    tally: Tally,
    /// The first cell that is not spelled the plain way, and what it then means.
    first_changed: Option<Box<(Witness, String)>>,
}

#[derive(Default)]
pub struct Column {
    readings: [Reading; Spelling::ALL.len()],
    pub has_null: bool,
    /// A word such as `NA` that was seen. It is NULL unless the column is text.
    null_word: Option<&'static str>,
    /// Whether a cell has a comma that some spelling would read as part of a number.
    has_comma: bool,
    has_point: bool,
    /// Whether points group the thousands of a cell, as in `1.480.000`.
    pub has_point_groups: bool,
    /// Some cell has one point or none, as `3.250` and `875` do.
    has_few_points: bool,
    pub codes: Codes,
}

/// What the rest of the file and the options say about a column.
pub struct Context<'a> {
    pub args: &'a CsvArgs,
    pub is_between_commas: bool,
    pub has_decimal_comma: bool,
    pub has_point_groups: bool,
}

impl Column {
    /// `remembered` is for [`Codes::remember`].
    pub fn add(&mut self, entry: Entry<'_>, line: u64, remembered: &mut usize) {
        let Entry::Text(text) = entry else { return self.has_null = true };
        // Most cells are such integers. What the plain spelling covers, a decimal point does too.
        let [plain, point, comma, ..] = &mut self.readings;
        if plain.tally.covers(text) && comma.tally.covers(text) {
            self.codes.remember(text, remembered);
            self.has_few_points = true;
            return [plain, point, comma]
                .into_iter()
                .for_each(|reading| reading.tally.add_covered());
        }
        let text = text.trim_ascii();
        if let Some(word) = null_word(text) {
            return self.null_word = self.null_word.max(Some(word));
        }
        self.has_point_groups = self.has_point_groups || groups_with_points(text);
        self.has_few_points = self.has_few_points || text.matches('.').nth(1).is_none();
        let mut as_written = None;
        for (spelling, reading) in Spelling::ALL.into_iter().zip(&mut self.readings) {
            if reading.tally.is_settled() {
                continue;
            }
            let guess = match spelling.to_plain(text) {
                Some(Cow::Borrowed(_)) => {
                    match *as_written.get_or_insert_with(|| Guess::of(text)) {
                        // Ruling the dates out spares every later cell of a numeric column the try.
                        Guess::Number(_)
                            if matches!(spelling, YearFirst | DayFirst | MonthFirst) =>
                        {
                            Guess::Text
                        }
                        guess => guess,
                    }
                }
                Some(Cow::Owned(plain)) => {
                    self.has_comma |= text.contains(',');
                    self.has_point |= text.contains('.');
                    reading
                        .first_changed
                        .get_or_insert_with(|| (Witness::new(line, text), quoted(&plain)).into());
                    Guess::of(&plain)
                }
                None => Guess::Text,
            };
            reading.tally.add(guess, line, text);
        }
        if self.has_only_numbers() {
            self.codes.remember(text, remembered);
        }
    }

    pub fn has_only_numbers(&self) -> bool {
        [Plain, DecimalComma].iter().any(|&it| self.readings[it as usize].tally.has_only_numbers())
    }

    /// Two distinct cells that would be one number. A column that groups thousands holds no codes.
    fn clash(&self, spelling: Spelling) -> Option<&str> {
        let is_ungrouped =
            if spelling == DecimalComma { !self.has_point } else { self.holds(Plain) };
        self.codes.clash.as_deref().filter(|_| is_ungrouped)
    }

    pub fn has_decimal_comma(&self) -> bool {
        !self.holds(Plain) && self.has_comma && self.holds(DecimalComma)
    }

    /// The plainest of the readings that the most cells fit.
    pub fn closest(&self) -> &Tally {
        let tallies = self.readings.iter().map(|reading| &reading.tally);
        tallies.rev().max_by_key(|tally| tally.fitting()).expect("there are several spellings")
    }

    /// Whether every cell is a value of one type under `spelling`, and that changes some.
    fn holds(&self, spelling: Spelling) -> bool {
        let reading = &self.readings[spelling as usize];
        reading.tally.data_type() != DataType::Text
            && (spelling == Plain || reading.first_changed.is_some())
    }

    /// `wanted` is the column's type, if it has one already.
    fn spelling(
        &self,
        name: &str,
        wanted: Option<&DataType>,
        context: &Context<'_>,
    ) -> Result<Spelling> {
        let Context { args, is_between_commas, has_decimal_comma, has_point_groups } = *context;
        let wants_integers = wanted.is_some_and(|it| {
            is_number(it) && !matches!(it, DataType::F32 | DataType::F64 | DataType::Decimal { .. })
        });
        if let Some(chosen) = [args.decimal(), args.date_order()]
            .into_iter()
            .flatten()
            .find(|&chosen| self.holds(chosen))
        {
            return Ok(chosen);
        }
        let could_be_fractions = self.holds(Plain) || self.holds(DecimalPoint);
        // With no other sign, 1.234 is a fraction, and cells that are all like 12.345.678 are codes.
        let points_may_group = match could_be_fractions {
            true => has_decimal_comma || has_point_groups || wants_integers,
            false => {
                self.has_point_groups
                    && (self.has_few_points || has_decimal_comma || wanted.is_some())
            }
        };
        let is_open = |spelling| match spelling {
            Plain | YearFirst => true,
            DecimalPoint => args.decimal().is_none(),
            DecimalComma => {
                args.decimal().is_none() && (self.has_comma || (self.has_point && points_may_group))
            }
            DayFirst | MonthFirst => args.date_order().is_none(),
        };
        let open: Vec<_> = Spelling::ALL
            .into_iter()
            .filter(|&spelling| is_open(spelling) && self.holds(spelling))
            .collect();
        match open[..] {
            [] | [Plain] => Ok(Plain),
            // Between commas, "1,2" is as likely to be a list.
            [DecimalComma] if is_between_commas && self.has_comma && wanted.is_none() => {
                Err(self.ambiguous(name, &open))
            }
            [only] => {
                let changed = self.readings[only as usize].first_changed.as_deref();
                if let Some((cell, plain)) = changed.filter(|_| self.clash(only).is_none()) {
                    let way_out = match wanted {
                        None => format!("; --type '{}' keeps it as text", self.as_text(name)),
                        Some(_) => String::new(),
                    };
                    let (name, cell) = (quoted(name), &cell.quoted);
                    console::note(format_args!(
                        "in column {name}, {cell} is read as {plain}{way_out}"
                    ));
                }
                Ok(only)
            }
            _ => Err(self.ambiguous(name, &open)),
        }
    }

    /// For a column that has its type already.
    pub fn spelling_as(
        &self,
        data_type: &DataType,
        name: &str,
        context: &Context<'_>,
    ) -> Result<Spelling> {
        let is_open = context.args.leaves_open(data_type);
        Ok(match if is_open { self.spelling(name, Some(data_type), context)? } else { Plain } {
            Plain => context.args.spelling_of(data_type),
            shown => shown,
        })
    }

    /// The field that holds every cell unchanged, and how the cells are spelled.
    pub fn inferred(&self, name: &str, context: &Context<'_>) -> Result<(Field, Spelling)> {
        let mut spelling = self.spelling(name, None, context)?;
        let tally = &self.readings[spelling as usize].tally;
        let (mut data_type, shown) = (tally.data_type(), quoted(name));
        match self.clash(spelling) {
            _ if data_type == DataType::Text => self.closest().explain(name),
            Some(cells) => {
                let is_nullable = self.has_null || self.null_word.is_some();
                let field = Field::new(name, FieldType::new(data_type, is_nullable));
                console::note(format_args!(
                    "column {shown} is text, because the distinct cells {cells} would be one number; \
                     if they are amounts and no codes, use --type '{field}'"
                ));
                (data_type, spelling) = (DataType::Text, Plain);
            }
            None => tally.explain(name),
        }
        let is_text = data_type == DataType::Text;
        if let Some(word) = self.null_word.filter(|word| is_text && !word.is_empty()) {
            console::note(format_args!(
                "in column {shown}, {word} stays text; --null '{word}' makes it NULL"
            ));
        }
        let is_unseen = self.readings[Plain as usize].tally.is_empty() && self.null_word.is_none();
        let nullable = self.has_null || is_unseen || (self.null_word.is_some() && !is_text);
        Ok((Field::new(name, FieldType::new(data_type, nullable)), spelling))
    }

    /// The field to offer to a table whose column has the type `settled`, and how the cells are spelled.
    pub fn beside(
        &self,
        settled: &DataType,
        name: &str,
        context: &Context<'_>,
    ) -> Result<(Field, Spelling)> {
        let spelling = self.spelling_as(settled, name, context)?;
        let data_type = self.readings[spelling as usize].tally.type_beside(settled, name)?;
        let is_nullable = self.has_null || (self.null_word.is_some() && *settled != DataType::Text);
        // A table with a decimal column has said that it holds amounts.
        let may_be_codes = is_number(settled) && !matches!(settled, DataType::Decimal { .. });
        let field = Field::new(name, FieldType::new(data_type, is_nullable));
        if let Some(cells) = self.clash(spelling).filter(|_| may_be_codes) {
            return Err(Failure::data(format_args!(
                "column {} is {settled} in the table, where the distinct cells {cells} would be one number",
                quoted(name)
            ))
            .hint(format_args!(
                "if they are amounts, use --type '{field}'; codes need a table whose column is text"
            )));
        }
        Ok((field, spelling))
    }

    fn as_text(&self, name: &str) -> Field {
        Field::new(name, FieldType::new(DataType::Text, self.has_null))
    }

    fn ambiguous(&self, name: &str, open: &[Spelling]) -> Failure {
        let mut changed = open
            .iter()
            .filter_map(|&spelling| self.readings[spelling as usize].first_changed.as_deref());
        let (cell, _) =
            changed.next().expect("only the plain spelling holds without changing a cell");
        let cause = match open[0] {
            DayFirst => "could have the day or the month first",
            _ if open.len() == 1 => "could have a decimal comma, or be text",
            _ => "could have a decimal mark or a thousands separator",
        };
        let flags: Vec<_> = open.iter().map(|spelling| spelling.flag()).collect();
        Failure::data(format_args!("{} in column {} {cause}", cell.quoted, quoted(name)))
            .hint(format_args!(
                "use {}, or keep it as text, as with --type '{}'",
                flags.join(" or "),
                self.as_text(name)
            ))
            .at_line(cell.line)
    }
}
