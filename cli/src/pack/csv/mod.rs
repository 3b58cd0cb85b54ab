//! CSV in, as people and their programs save it.

mod dialect;
mod infer;
mod records;
mod sheet;
mod spelling;

use clap::ValueEnum;
use tupleview::{DataType, Field, TupleBuilder, json};

use self::dialect::Dialect;
use self::sheet::{Entry, Sheet};
use self::spelling::Spelling;
use super::input::Input;
use crate::console::{self, count, quoted};
use crate::failure::{Failure, Result};
use crate::limits::MAX_ROW_BYTES;
use crate::lines::too_long;
use crate::output::Output;

#[derive(clap::Args, Default, PartialEq)]
#[group(id = "csv")]
#[command(next_help_heading = "CSV")]
pub struct Args {
    /// What separates cells: a character, or tab [default: found among , ; tab |]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    delimiter: Option<u8>,

    /// Lines to pass over before the header, such as a title
    #[arg(long, value_name = "LINES")]
    skip: Option<u64>,

    /// There is no header: the columns are those of --schema, or column1, column2, ...
    #[arg(long)]
    no_header: bool,

    /// The decimal mark; the other may then separate thousands
    #[arg(long, value_enum, value_name = "MARK")]
    decimal: Option<Mark>,

    /// The order of day, month and year in dates such as 01/02/2024
    #[arg(long, value_enum, value_name = "ORDER")]
    date_order: Option<Order>,

    /// Take the cells that a short row lacks as empty
    #[arg(long)]
    pad_rows: bool,

    /// Keep the spaces around text even if the header has one after each delimiter
    #[arg(long)]
    keep_spaces: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Order {
    Dmy,
    Mdy,
    Ymd,
}

fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !matches!(byte, b'"' | b'\r' | b'\n') => Ok(byte),
        _ => Err("expected tab, or one ASCII character that is no quote or line break"),
    }
}

impl Args {
    fn decimal(&self) -> Option<Spelling> {
        self.decimal.map(|mark| match mark {
            Mark::Point => Spelling::DecimalPoint,
            Mark::Comma => Spelling::DecimalComma,
        })
    }

    fn date_order(&self) -> Option<Spelling> {
        self.date_order.map(|order| match order {
            Order::Dmy => Spelling::DayFirst,
            Order::Mdy => Spelling::MonthFirst,
            Order::Ymd => Spelling::YearFirst,
        })
    }

    /// For a column whose type was given rather than inferred.
    fn spelling_of(&self, data_type: &DataType) -> Spelling {
        use DataType::*;
        match data_type {
            Date | Timestamp | TimestampTz => self.date_order().unwrap_or(Spelling::YearFirst),
            Bool | Time | Text | Binary | FixedBinary(_) | List(_) | Map(..) | Struct(_) => {
                Spelling::Plain
            }
            _ => self.decimal().unwrap_or(Spelling::Plain),
        }
    }
}

/// The trimmed cell, if it means NULL in a column that is not text.
fn null_word(text: &str) -> Option<&'static str> {
    ["", "NA", "N/A", "#N/A", "NULL", "null", "\\N"].into_iter().find(|&word| word == text)
}

/// Where the cells of one column go.
struct Target<'a> {
    index: usize,
    field: &'a Field,
    spelling: Spelling,
}

pub fn pack(input: &mut Input, args: &super::Args, out: &mut Output) -> Result<u64> {
    let sample = input.head().to_vec();
    let dialect = Dialect::find(&sample, &args.csv)?;
    let (schema, spellings) = match &args.schema {
        Some(schema) => (schema.clone(), Vec::new()),
        None => {
            let sheet = Sheet::open(input.first_pass()?, &sample, &dialect, args)?;
            let (fields, spellings): (Vec<_>, _) =
                infer::infer(sheet, dialect.delimiter, args)?.into_iter().unzip();
            (args.settle(fields)?, spellings)
        }
    };

    let mut sheet = Sheet::open(input.last_pass()?, &sample, &dialect, args)?;
    let names: Vec<_> = sheet.header.columns.iter().map(|(_, name)| name.as_str()).collect();
    let fields =
        if names.is_empty() { Ok(Vec::new()) } else { args.match_columns(&schema, &names) };
    let fields = fields.map_err(|failure| match dialect.likely_header {
        Some(line) if line > sheet.header.line => {
            failure.hint(format_args!("if the header is on line {line}, use --skip {}", line - 1))
        }
        _ => failure,
    });
    let target = |index: usize| {
        let field = &schema.fields()[index];
        let inferred = spellings.get(index).filter(|_| args.typed(field.name()).is_none());
        Target {
            index,
            field,
            spelling: inferred.copied().unwrap_or(args.csv.spelling_of(field.data_type())),
        }
    };
    let fields = fields.map_err(|failure| failure.at_line(sheet.header.line))?;
    let targets: Vec<_> = fields.into_iter().map(|index| index.map(target)).collect();
    if sheet.header.is_spaced {
        console::note(
            "the header has a space after each delimiter, so cells are trimmed; --keep-spaces turns that off",
        );
    }

    let options = args.json_options();
    args.write(&schema, out, |writer| {
        let mut builder = TupleBuilder::new(writer.desc());
        let empty_rows = sheet.for_each_row(|row| {
            for (target, entry) in targets.iter().zip(row.entries()) {
                target
                    .as_ref()
                    .map_or(Ok(()), |target| target.set(entry, &options, &mut builder))?;
            }
            Ok(writer.push_bytes(builder.finish()?).map(drop)?)
        })?;
        if empty_rows > 0 {
            console::note(format_args!("skipped {}", count(empty_rows, "empty row")));
        }
        Ok(())
    })
}

impl Target<'_> {
    fn set(
        &self,
        entry: Entry<'_>,
        options: &json::ReadOptions,
        builder: &mut TupleBuilder,
    ) -> Result<()> {
        let (data_type, nullable) = (self.field.data_type(), self.field.is_nullable());
        let has_empty_value = matches!(data_type, DataType::Text | DataType::Binary);
        let text = match entry {
            Entry::Text(text)
                if *data_type == DataType::Text || (has_empty_value && text.is_empty()) =>
            {
                text
            }
            Entry::Text(text) if null_word(text.trim_ascii()).is_none() => text.trim_ascii(),
            Entry::Empty if has_empty_value && !nullable => "",
            _ if nullable => return Ok(()),
            _ => {
                let hint = format!("allow NULL with a ?, as in '{}?'", self.field);
                return Err(Failure::data(format_args!(
                    "column {} has no value",
                    quoted(self.field.name())
                ))
                .hint(hint));
            }
        };
        let Some(plain) = self.spelling.to_plain(text) else {
            let cause = format!(
                "field {}: not a number under {}",
                quoted(self.field.name()),
                self.spelling.flag()
            );
            return Err(self.refusal(cause, text, options, builder));
        };
        if let Err(error) = builder.set(self.index, options.plain(&plain)) {
            return Err(self.refusal(error.to_string(), text, options, builder));
        }
        // The library bounds each nested value, but not their sum.
        if data_type.is_nested() && builder.encoded_len() > MAX_ROW_BYTES {
            return Err(too_long("packed row", MAX_ROW_BYTES));
        }
        Ok(())
    }

    /// Names the cell, and the options under which it could be read.
    #[cold]
    fn refusal(
        &self,
        cause: String,
        text: &str,
        options: &json::ReadOptions,
        builder: &mut TupleBuilder,
    ) -> Failure {
        let would_work = |spelling: &Spelling| {
            spelling
                .to_plain(text)
                .is_some_and(|plain| builder.set(self.index, options.plain(&plain)).is_ok())
        };
        let flags: Vec<_> = Spelling::ALL
            .into_iter()
            .skip(1)
            .filter(would_work)
            .map(Spelling::flag)
            .take(2)
            .collect();
        let failure = Failure::data(format_args!("{cause}; the cell is {}", quoted(text)));
        match flags[..] {
            [] => failure
                .hint("change the column's type or, if this means no value, name it with --null"),
            _ => failure.hint(format_args!("use {}", flags.join(" or "))),
        }
    }
}
