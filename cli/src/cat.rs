//! The `cat`, `get` and `find` commands.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tupleview::json;

use crate::console::Progress;
use crate::doubts;
use crate::failure::{Failure, Faults, Result};
use crate::output::Output;
use crate::parse::column_names;
use crate::parse::key_values;
use crate::print::{BatchWriter, Form, Printer, TextArgs};
use crate::source::{self, Row, Source};

const BATCH_ROWS: u64 = 8192;

#[derive(clap::Args)]
pub struct CatArgs {
    #[command(flatten)]
    selection: Selection,

    /// Start at this row, counted from 0
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true, help_heading = None)]
    offset: u64,

    /// Stop after this many rows
    #[arg(long, value_name = "N", help_heading = None)]
    limit: Option<u64>,

    /// The output's form [default: by the extension of OUT; a table on a terminal; else jsonl]
    #[arg(long, value_enum, value_name = "FORM", help_heading = None)]
    to: Option<Form>,

    /// Write to this file, which appears whole or not at all
    #[arg(short, long, value_name = "OUT", help_heading = None)]
    output: Option<PathBuf>,

    /// Print every good row and name every bad one, then exit with 1
    #[arg(long, help_heading = None)]
    keep_going: bool,

    #[command(flatten)]
    text: TextArgs,
}

#[derive(clap::Args)]
pub struct GetArgs {
    #[command(flatten)]
    selection: Selection,

    /// Row numbers, from 0
    #[arg(value_name = "ROW", required = true, help_heading = None)]
    rows: Vec<u64>,

    #[command(flatten)]
    printing: Printing,
}

#[derive(clap::Args)]
pub struct FindArgs {
    #[command(flatten)]
    selection: Selection,

    /// A value for each column of the key; the text of --null is NULL
    #[arg(value_name = "VALUE", required = true, allow_negative_numbers = true, help_heading = None)]
    values: Vec<String>,

    #[command(flatten)]
    printing: Printing,
}

#[derive(clap::Args)]
struct Printing {
    /// The output's form [default: a table on a terminal, else jsonl]
    #[arg(long, value_name = "FORM", help_heading = None)]
    #[arg(value_parser = PossibleValuesParser::new(["table", "jsonl", "csv"]).try_map(|name| Form::from_str(&name, false)))]
    to: Option<Form>,

    #[command(flatten)]
    text: TextArgs,
}

impl Printing {
    fn print(
        &self,
        source: &Source,
        rows: impl FnOnce(&mut dyn FnMut(Row<'_>) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        Output::stdout().fill(|out| {
            let form = self.to.unwrap_or_else(|| default_form(out));
            let mut printer = Printer::start(form, source.schema(), &self.text, out)?;
            // A table still holds the good rows before a fault.
            rows(&mut |row| printer.row(row, out)).and(printer.finish(out))
        })
    }
}

#[derive(clap::Args)]
struct Selection {
    /// Only these columns, in this order
    #[arg(long, value_name = "A,B")]
    columns: Vec<String>,

    #[command(flatten)]
    source: source::Args,

    #[command(flatten)]
    doubts: doubts::Args,
}

impl Selection {
    fn open(&self, output: &Path) -> Result<Source> {
        let source = self.source.open(output)?;
        if self.columns.is_empty() {
            return Ok(source);
        }
        source.project(&column_names(source.schema(), &self.columns))
    }
}

fn default_form(out: &Output) -> Form {
    if out.is_terminal() { Form::Table } else { Form::Jsonl }
}

pub fn cat(args: &CatArgs) -> Result<()> {
    let path = args.output.as_deref().unwrap_or(Path::new("-"));
    let (source, out) = (args.selection.open(path)?, Output::create(path)?);
    let by_extension = args.output.as_deref().and_then(Form::of_extension);
    let form = args.to.or(by_extension).unwrap_or_else(|| default_form(&out));
    if args.output.as_deref().is_some_and(crate::source::is_tv) {
        crate::console::warning(format_args!(
            "the output is named .tv, but is no such file; `migrate` writes those"
        ));
    }
    let (offset, limit) = (args.offset, args.limit.unwrap_or(u64::MAX));
    let certainty = args.selection.doubts.report(source.doubts());
    let progress = match out.is_terminal() {
        true => Progress::hidden(),
        false => Progress::new(
            "writing",
            source.known_rows().map(|rows| rows.saturating_sub(offset).min(limit)),
        ),
    };
    let mut job =
        Job { source, form, offset, limit, progress, faults: Faults::new(args.keep_going) };
    let written =
        out.fill(|out| if form.is_binary() { job.batches(out) } else { job.rows(&args.text, out) });
    match job.faults.conclude(written) {
        Ok(()) | Err(Failure::ClosedPipe) => certainty,
        failed => failed,
    }
}

struct Job {
    source: Source,
    form: Form,
    offset: u64,
    limit: u64,
    progress: Progress,
    faults: Faults,
}

impl Job {
    fn rows(&mut self, text: &TextArgs, out: &mut Output) -> Result<()> {
        let mut printer = Printer::start(self.form, self.source.schema(), text, out)?;
        if self.limit == 0 {
            return printer.finish(out);
        }
        let mut done = 0;
        let outcome = self.source.scan(self.offset, |row| {
            match row {
                Ok(row) => {
                    printer.row(row, out)?;
                    done += 1;
                    self.progress.tick(done);
                }
                Err(fault) => self.faults.add(fault)?,
            }
            Ok(done < self.limit)
        });
        // A table still holds the good rows before a fault.
        outcome.and(printer.finish(out))
    }

    fn batches(&mut self, out: &mut Output) -> Result<()> {
        let mut reader =
            self.source.batches(self.offset).max_rows(self.limit.min(BATCH_ROWS) as usize);
        let (mut writer, mut done) = (BatchWriter::start(self.form, reader.schema(), out)?, 0);
        while done < self.limit {
            match reader.next_batch() {
                Some(Ok(batch)) => {
                    let rows = (self.limit - done).min(batch.num_rows() as u64);
                    writer.write(&batch.slice(0, rows as usize))?;
                    done += rows;
                    self.progress.show(done);
                }
                Some(Err(fault)) => self.faults.add(fault)?,
                None => break,
            }
        }
        writer.finish()
    }
}

pub fn get(args: &GetArgs) -> Result<()> {
    let source = args.selection.open(Path::new("-"))?;
    // No row is printed unless all can be.
    args.rows.iter().try_for_each(|&number| source.get(number, |_| Ok(())))?;
    let certainty = args.selection.doubts.report(source.doubts());
    let written = args.printing.print(&source, |print| {
        args.rows.iter().try_for_each(|&number| source.get(number, &mut *print))
    });
    certainty.and(written)
}

pub fn find(args: &FindArgs) -> Result<()> {
    let (source, path) =
        (args.selection.open(Path::new("-"))?, args.selection.source.path.display());
    let Source::Files(files) = &source else {
        let failure = Failure::usage("a MuduDB table has no key to find rows by").at(path);
        return Err(failure.hint("write a .tv file with `pack --key`"));
    };
    let options = json::ReadOptions::new();
    let key = key_values(files.key(), &args.values, args.printing.text.null.as_deref(), &options);
    let rows = files.find(key.map_err(|failure| failure.at(path))?).map_err(Failure::usage)?;
    args.printing.print(&source, |print| {
        rows.into_iter().try_for_each(|row| print(Row::Tuple(row?.view()).verified()?))
    })
}
