//! The forms that rows go out in, and their options.

use std::path::Path;

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Form {
    Table,
    Jsonl,
    Csv,
    Arrow,
    ArrowStream,
    Parquet,
}

impl Form {
    pub fn of_extension(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_ascii_lowercase().to_str()? {
            "csv" => Self::Csv,
            "arrow" | "feather" | "ipc" => Self::Arrow,
            "arrows" => Self::ArrowStream,
            "parquet" => Self::Parquet,
            _ => return None,
        })
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Self::Arrow | Self::ArrowStream | Self::Parquet)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Tables and CSV")]
pub struct TextArgs {
    /// Cut the cells of a table to this many characters
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = clap::value_parser!(u16).range(2..))]
    pub max_width: u16,

    /// Write NULL as this text [default: NULL in a table, nothing in CSV]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub null: Option<String>,

    /// In CSV, put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    pub verbatim: bool,
}
