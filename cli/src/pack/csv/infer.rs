//! The type and spelling of each column, from all of its cells.

use std::collections::{BTreeSet, HashMap};

use tupleview::{DataType, Field, Schema};

use super::column::{Column, Context};
use super::sheet::{Entry, Sheet};
use super::spelling::Spelling;
use crate::console;
use crate::failure::{Failure, Result};
use crate::pack::guess::Guess;
use crate::pack::inputs::Inputs;
use crate::pack::options::Args;

/// By the name of the column. One that is missing is spelled as the options say.
pub type Spellings = HashMap<String, Spelling>;

/// The columns of all the inputs, in the order first seen.
#[derive(Default)]
struct Survey {
    names: Vec<String>,
    columns: Vec<Column>,
    by_name: HashMap<String, usize>,
    is_between_commas: bool,
    /// The lines of the first header and of the first row.
    header_line: Option<u64>,
    first_line: Option<u64>,
}

pub fn infer(inputs: &mut Inputs, args: &Args) -> Result<(Schema, Spellings)> {
    if let Some(schema) = &args.schema
        && !schema.fields().iter().any(|field| args.csv.leaves_open(field.data_type()))
    {
        return Ok((schema.clone(), Spellings::new()));
    }
    let mut survey = Survey::take(inputs, args)?;
    if args.schema.is_none() {
        survey.look_for_codes(inputs, args)?;
    }
    survey.conclude(args).map_err(|failure| failure.at(&inputs.name))
}

impl Survey {
    fn take(inputs: &mut Inputs, args: &Args) -> Result<Self> {
        let (mut survey, mut remembered) = (Self::default(), 0);
        // How many of the inputs with a header have each column.
        let (mut headers, mut found_in) = (0, Vec::new());
        inputs.for_each(|input, _| {
            let sample = input.head().to_vec();
            let mut sheet = Sheet::open(input.first_pass()?, &sample, args)?;
            let places: Vec<_> =
                sheet.header.columns.iter().map(|(_, name)| survey.place(name)).collect();
            if places.is_empty() {
                return Ok(());
            }
            headers += 1;
            found_in.resize(survey.columns.len(), 0);
            places.iter().for_each(|&place| found_in[place] += 1);
            survey.is_between_commas |= sheet.dialect.delimiter == b',';
            survey.header_line.get_or_insert(sheet.header.line);
            let rows = sheet.for_each_row(|row| {
                survey.first_line.get_or_insert(row.line);
                for (&place, entry) in places.iter().zip(row.entries()) {
                    survey.columns[place].add(entry, row.line, &mut remembered);
                }
                Ok(())
            });
            rows.map(drop)
        })?;
        for (column, found_in) in survey.columns.iter_mut().zip(found_in) {
            column.has_null |= found_in < headers;
        }
        Ok(survey)
    }

    fn place(&mut self, name: &str) -> usize {
        *self.by_name.entry(name.into()).or_insert_with(|| {
            self.names.push(name.into());
            self.columns.push(Column::default());
            self.columns.len() - 1
        })
    }

    fn look_for_codes(&mut self, inputs: &mut Inputs, args: &Args) -> Result<()> {
        let mut suspects = self.by_name.clone();
        suspects.retain(|name, &mut place| {
            let column = &self.columns[place];
            column.has_only_numbers()
                && column.codes.needs_second_look()
                && args.typed(name).is_none()
        });
        if suspects.is_empty() {
            return Ok(());
        }
        inputs.for_each(|input, _| {
            let sample = input.head().to_vec();
            let mut sheet = Sheet::open(input.first_pass()?, &sample, args)?;
            let places: Vec<_> =
                sheet.header.columns.iter().map(|(_, name)| suspects.get(name)).collect();
            let rows = sheet.for_each_row(|row| {
                for (place, entry) in places.iter().zip(row.entries()) {
                    if let (Some(&place), Entry::Text(text)) = (*place, entry) {
                        self.columns[place].codes.look_again(text.trim_ascii());
                    }
                }
                Ok(())
            });
            rows.map(drop)
        })
    }

    fn conclude(&self, args: &Args) -> Result<(Schema, Spellings)> {
        let Some(header_line) = self.header_line else {
            let failure = Failure::data("there is no header to infer a schema from");
            let schema = args.known_schema().ok_or(failure.hint("give --schema"))?;
            return Ok((schema.clone(), Spellings::new()));
        };
        let is_unguided =
            args.csv.skip.is_none() && args.types.is_empty() && args.known_schema().is_none();
        if let Some(line) = self.first_line.filter(|_| is_unguided) {
            check_first_row(&self.columns, line)?;
        }
        let context = Context {
            args: &args.csv,
            is_between_commas: self.is_between_commas,
            has_decimal_comma: self.columns.iter().any(Column::has_decimal_comma),
            has_point_groups: self.columns.iter().any(|column| column.has_point_groups),
        };
        let (mut fields, mut spellings, mut looks_like_data) =
            (Vec::new(), Spellings::new(), false);
        for (name, column) in
            self.names.iter().zip(&self.columns).filter(|(name, _)| args.keeps(name))
        {
            let declared =
                args.schema.as_ref().map_or(args.typed(name), |schema| schema.field(name));
            let (field, spelling) = match (declared, args.settled(name)) {
                (Some(field), _) => {
                    (field.clone(), column.spelling_as(field.data_type(), name, &context)?)
                }
                (None, Some(settled)) => column.beside(settled, name, &context)?,
                (None, None) => {
                    let (field, spelling) = column.inferred(name, &context)?;
                    looks_like_data |= is_named_like_a_cell(&field, spelling);
                    (field, spelling)
                }
            };
            fields.push(field);
            spellings.insert(name.clone(), spelling);
        }
        if looks_like_data {
            console::note(format_args!(
                "line {header_line} was taken as the header; if it is a row, use --no-header"
            ));
        }
        Ok((args.schema.clone().map_or_else(|| args.settle(fields), Ok)?, spellings))
    }
}

fn is_named_like_a_cell(field: &Field, spelling: Spelling) -> bool {
    let name = field.name();
    let is_value = spelling.to_plain(name).is_some_and(|plain| Guess::of(&plain) != Guess::Text);
    let is_code = name.starts_with('0') && name.len() > 1 && name.parse::<f64>().is_ok();
    (*field.data_type() != DataType::Text && is_value) || is_code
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
