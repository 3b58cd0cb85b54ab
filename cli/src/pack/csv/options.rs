//! The options for CSV.

use clap::ValueEnum;
use tupleview::DataType;

use super::spelling::Spelling;
use crate::pack::guess::{is_guessed, is_number};

#[derive(clap::Args, Clone, Default, PartialEq)]
#[group(id = "csv")]
#[command(next_help_heading = "CSV")]
pub struct CsvArgs {
    /// What separates cells: a character, or tab [default: found among , ; tab |]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    pub delimiter: Option<u8>,

    /// Lines to pass over before the header, such as a title
    #[arg(long, value_name = "LINES")]
    pub skip: Option<u64>,

    /// There is no header: the columns are those of --schema, or column1, column2, ...
    #[arg(long)]
    pub no_header: bool,

    /// The decimal mark; the other may then separate thousands
    #[arg(long, value_enum, value_name = "MARK")]
    decimal: Option<Mark>,

    /// The order of day, month and year in dates such as 01/02/2024
    #[arg(long, value_enum, value_name = "ORDER")]
    date_order: Option<Order>,

    /// Take the cells that a short row lacks as empty
    #[arg(long)]
    pub pad_rows: bool,

    /// Keep the spaces around text even if the header has one after each delimiter
    #[arg(long)]
    pub keep_spaces: bool,

    /// Take a row with nothing but separators as a row of NULLs
    #[arg(long)]
    keep_empty_rows: bool,

    /// Skip blank lines even if there is one column, where they are otherwise NULL
    #[arg(long, conflicts_with_all = ["keep_empty_rows", "verbatim"])]
    pub skip_empty_rows: bool,

    /// A backslash stands before a quote or a backslash inside quotes, as Spark writes them
    #[arg(long)]
    pub backslash_escapes: bool,

    /// Read just what `cat --to csv --verbatim` writes: commas, every row, and no NULL in quotes
    #[arg(long)]
    pub verbatim: bool,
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

impl CsvArgs {
    pub fn keeps_empty_rows(&self) -> bool {
        self.keep_empty_rows || self.verbatim
    }

    pub fn decimal(&self) -> Option<Spelling> {
        self.decimal.map(|mark| match mark {
            Mark::Point => Spelling::DecimalPoint,
            Mark::Comma => Spelling::DecimalComma,
        })
    }

    pub fn date_order(&self) -> Option<Spelling> {
        self.date_order.map(|order| match order {
            Order::Dmy => Spelling::DayFirst,
            Order::Mdy => Spelling::MonthFirst,
            Order::Ymd => Spelling::YearFirst,
        })
    }

    /// Whether only the cells can tell how a column of this type is spelled.
    pub fn leaves_open(&self, data_type: &DataType) -> bool {
        let chosen = if is_number(data_type) { self.decimal() } else { self.date_order() };
        is_guessed(data_type) && chosen.is_none() && !self.verbatim
    }

    /// For a column whose type was given, where its cells show no other spelling.
    pub fn spelling_of(&self, data_type: &DataType) -> Spelling {
        use DataType::*;
        match data_type {
            Date | Timestamp | TimestampTz | TimestampNs | TimestampTzNs => {
                self.date_order().unwrap_or(Spelling::YearFirst)
            }
            Bool | Time | Text | Binary | FixedBinary(_) | Uuid | List(_) | FixedList(..)
            | Map(..) | Struct(_) => Spelling::Plain,
            _ => self.decimal().unwrap_or(Spelling::Plain),
        }
    }
}
