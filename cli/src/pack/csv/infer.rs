//! The type and spelling of each column, from all of its cells.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::BufRead;

use tupleview::{DataType, Field, FieldType};

use super::codes::Codes;
use super::options::CsvArgs;
use super::sheet::{Entry, Sheet};
use super::spelling::Spelling::{self, *};
use super::spelling::null_word;
use crate::console::{self, quoted};
use crate::failure::{Failure, Result};
use crate::pack::guess::{Guess, Tally, Witness, is_guessed};
use crate::pack::options::Args;

/// A column's cells under one spelling.
#[derive(Default)]
struct Reading {
    tally: Tally,
    /// The first cell that is not spelled the plain way, and what it then means.
    first_changed: Option<Box<(Witness, String)>>,
}

#[derive(Default)]
struct Column {
    readings: [Reading; Spelling::ALL.len()],
    has_null: bool,
    /// Such as `NA`, which is NULL unless the column is text.
    null_word: Option<&'static str>,
    /// In a cell that some spelling changes.
    has_comma: bool,
    has_point: bool,
}

pub fn infer(
    mut sheet: Sheet<'_, impl BufRead>,
    delimiter: u8,
    args: &Args,
    codes: &mut Codes,
) -> Result<Vec<(Field, Spelling)>> {
    let mut columns: Vec<_> = sheet.header.columns.iter().map(|_| Column::default()).collect();
    if columns.is_empty() {
        if let Some(schema) = args.table_schema() {
            return Ok(schema.fields().iter().map(|field| (field.clone(), Plain)).collect());
        }
        return Err(
            Failure::data("there is no header to infer a schema from").hint("give --schema")
        );
    }
    let mut first_line = None;
    sheet.for_each_row(|row| {
        first_line.get_or_insert(row.line);
        for (index, (column, entry)) in columns.iter_mut().zip(row.entries()).enumerate() {
            column.add(entry, row.line);
            if let Entry::Text(text) = entry
                && column.readings[Plain as usize].tally.has_fractions_or_signs()
            {
                codes.remember(index, text.trim_ascii());
            }
        }
        Ok(())
    })?;
    let header = sheet.into_header();

    let is_unguided =
        args.csv.skip.is_none() && args.types.is_empty() && args.table_schema().is_none();
    if let Some(line) = first_line.filter(|_| is_unguided) {
        check_first_row(&columns, line)?;
    }

    let has_decimal_comma = columns
        .iter()
        .any(|column| !column.holds(Plain) && column.has_comma && column.holds(DecimalComma));
    let context = Context { args: &args.csv, delimiter, has_decimal_comma };
    let mut looks_like_data = false;
    let mut fields = Vec::new();
    for (index, (column, (_, name))) in columns.iter().zip(&header.columns).enumerate() {
        if let Some(settled) = args.settled(name).filter(|_| args.typed(name).is_none()) {
            let (field, spelling) = column.beside(settled, name, &context)?;
            if !is_guessed(settled) || spelling != Plain {
                codes.forget(index);
            }
            fields.push((field, spelling));
            continue;
        }
        if args.drops(name) {
            continue;
        }
        let spelling =
            if args.typed(name).is_some() { Plain } else { column.spelling(name, &context)? };
        let data_type = column.readings[spelling as usize].tally.data_type();
        let is_text = data_type == DataType::Text;
        if args.typed(name).is_none() {
            let tally =
                if is_text { column.closest() } else { &column.readings[spelling as usize].tally };
            tally.explain(name);
            if let Some(word) = column.null_word.filter(|word| is_text && !word.is_empty()) {
                let name = quoted(name);
                console::note(format_args!(
                    "in column {name}, {word} stays text; --null '{word}' makes it NULL"
                ));
            }
        }
        // Another spelling has had a note with the same advice.
        if is_text || spelling != Plain || args.typed(name).is_some() {
            codes.forget(index);
        }
        let is_value =
            spelling.to_plain(name).is_some_and(|plain| Guess::of(&plain) != Guess::Text);
        let is_code = name.starts_with('0') && name.len() > 1 && name.parse::<f64>().is_ok();
        looks_like_data |= (!is_text && is_value) || is_code;
        let is_unseen =
            column.readings[Plain as usize].tally.is_empty() && column.null_word.is_none();
        let nullable = column.has_null || is_unseen || (column.null_word.is_some() && !is_text);
        fields.push((Field::new(name, FieldType::new(data_type, nullable)), spelling));
    }
    if looks_like_data {
        let line = header.line;
        console::note(format_args!(
            "line {line} was taken as the header; if it is a row, use --no-header"
        ));
    }
    Ok(fields)
}

/// A title with as many cells as the header passes for it, and the header then makes all text.
fn check_first_row(columns: &[Column], line: u64) -> Result<()> {
    let misfits = columns.iter().filter_map(|column| column.closest().sole_misfit());
    let names: BTreeSet<_> =
        misfits.filter(|cell| cell.line == line).map(|cell| &cell.quoted).collect();
    if names.is_empty()
        || columns.iter().any(|column| column.closest().data_type() != DataType::Text)
    {
        return Ok(());
    }
    let doubt = format!("line {line} looks like a header, or like units");
    let way_out = format!(
        "use --skip {} if a title stands above it, or --skip 0 to take it as a row",
        line - 1
    );
    if names.len() > 1 {
        return Err(Failure::data(doubt).hint(way_out));
    }
    console::note(format_args!("{doubt}; {way_out}"));
    Ok(())
}

/// What the rest of the file and the options say about a column.
struct Context<'a> {
    args: &'a CsvArgs,
    delimiter: u8,
    has_decimal_comma: bool,
}

impl Column {
    fn add(&mut self, entry: Entry<'_>, line: u64) {
        let Entry::Text(text) = entry else { return self.has_null = true };
        // Most cells are such integers. What the plain spelling covers, a decimal point does too.
        let [plain, point, comma, ..] = &mut self.readings;
        if plain.tally.covers(text) && comma.tally.covers(text) {
            return [plain, point, comma]
                .into_iter()
                .for_each(|reading| reading.tally.add_covered());
        }
        let text = text.trim_ascii();
        if let Some(word) = null_word(text) {
            return self.null_word = self.null_word.max(Some(word));
        }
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
    }

    /// The plainest of the readings that the most cells fit.
    fn closest(&self) -> &Tally {
        let tallies = self.readings.iter().map(|reading| &reading.tally);
        tallies.rev().max_by_key(|tally| tally.fitting()).expect("there are several spellings")
    }

    /// Whether every cell is a value of one type under `spelling`, and that changes some.
    fn holds(&self, spelling: Spelling) -> bool {
        let reading = &self.readings[spelling as usize];
        reading.tally.data_type() != DataType::Text
            && (spelling == Plain || reading.first_changed.is_some())
    }

    fn spelling(&self, name: &str, context: &Context<'_>) -> Result<Spelling> {
        let Context { args, delimiter, has_decimal_comma } = *context;
        if let Some(chosen) = [args.decimal(), args.date_order()]
            .into_iter()
            .flatten()
            .find(|&chosen| self.holds(chosen))
        {
            return Ok(chosen);
        }
        let is_open = |spelling| match spelling {
            Plain | YearFirst => true,
            DecimalPoint => args.decimal().is_none(),
            // With no comma in sight, 1.234 is a fraction and 192.168.100.200 an address.
            DecimalComma => {
                args.decimal().is_none()
                    && (self.has_comma || (self.has_point && has_decimal_comma))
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
            [DecimalComma] if delimiter == b',' => Err(self.ambiguous(name, &open)),
            [only] => {
                if let Some((cell, plain)) = self.readings[only as usize].first_changed.as_deref() {
                    console::note(format_args!(
                        "in column {}, {} is read as {plain}; --type '{}' keeps it as text",
                        quoted(name),
                        cell.quoted,
                        self.as_text(name)
                    ));
                }
                Ok(only)
            }
            _ => Err(self.ambiguous(name, &open)),
        }
    }

    /// The field to offer to a table whose column has the type `settled`, and how the cells are spelled.
    fn beside(
        &self,
        settled: &DataType,
        name: &str,
        context: &Context<'_>,
    ) -> Result<(Field, Spelling)> {
        let spelling = match if is_guessed(settled) { self.spelling(name, context)? } else { Plain }
        {
            Plain => context.args.spelling_of(settled),
            shown => shown,
        };
        let data_type = self.readings[spelling as usize].tally.type_beside(settled, name)?;
        let is_nullable = self.has_null || (self.null_word.is_some() && *settled != DataType::Text);
        Ok((Field::new(name, FieldType::new(data_type, is_nullable)), spelling))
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
                "use {}, or keep it as text with --type '{}'",
                flags.join(" or "),
                self.as_text(name)
            ))
            .at_line(cell.line)
    }
}
