//! The `cat` and `get` commands.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::console::Progress;
use crate::doubts;
use crate::failure::{Failure, Faults, Result};
use crate::output::Output;
use crate::print::{BatchWriter, Form, Printer, TextArgs};
use crate::source::{self, Source};

const BATCH_ROWS: u64 = 8192;

#[derive(clap::Args)]
pub struct CatArgs {
    #[command(flatten)]
    selection: Selection,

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

    /// The output's form [default: a table on a terminal, else jsonl]
    #[arg(long, value_name = "FORM", help_heading = None)]
    #[arg(value_parser = PossibleValuesParser::new(["table", "jsonl", "csv"]).try_map(|name| Form::from_str(&name, false)))]
    to: Option<Form>,

    #[command(flatten)]
    text: TextArgs,
}

#[derive(clap::Args)]
struct Selection {
    /// Only these columns, in this order
    #[arg(long, value_name = "A,B")]
    columns: Vec<String>,

    #[command(flatten)]
    source: source::Args,
}

impl Selection {
    fn open(&self, output: &Path) -> Result<Source> {
        let source = self.source.open(output)?;
        if self.columns.is_empty() {
            return Ok(source);
        }
        // A column's own name may hold commas or spaces.
        let is_name = |text: &str| source.schema().field(text).is_some();
        let mut names = Vec::new();
        for list in &self.columns {
            let parts = list.splitn(if is_name(list) { 1 } else { usize::MAX }, ',');
            names.extend(
                parts.map(|part| if is_name(part) { part } else { part.trim() }.to_owned()),
            );
        }
        source.project(&names)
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
    let limit = args.limit.unwrap_or(u64::MAX);
    // A key that is taken as deleted could belong anywhere.
    let is_shown = |doubt: &tupleview::Error| doubt.row().is_none_or(|row| row < limit);
    let certainty = doubts::report(source.doubts().filter(is_shown));
    let progress = match out.is_terminal() {
        true => Progress::hidden(),
        false => Progress::new("writing", source.known_rows().map(|rows| rows.min(limit))),
    };
    let mut job = Job { source, form, limit, progress, faults: Faults::new(args.keep_going) };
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
    limit: u64,
    progress: Progress,
    faults: Faults,
}

impl Job {
    fn rows(&mut self, text: &TextArgs, out: &mut Output) -> Result<()> {
        let mut printer = Printer::start(self.form, self.source.schema(), text, out)?;
        let (mut scan, mut done, mut outcome) = (self.source.scan(), 0, Ok(()));
        while done < self.limit && outcome.is_ok() {
            match scan.next() {
                Some(Ok(row)) => {
                    printer.row(row, out)?;
                    done += 1;
                    self.progress.tick(done);
                }
                Some(Err(fault)) => outcome = self.faults.add(fault),
                None => break,
            }
        }
        // A table still holds the good rows before a fault.
        outcome.and(printer.finish(out))
    }

    fn batches(&mut self, out: &mut Output) -> Result<()> {
        let mut reader = self.source.batches().max_rows(self.limit.min(BATCH_ROWS) as usize);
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
    let rows = args.rows.iter().map(|&number| source.get(number)).collect::<Result<Vec<_>>>()?;
    let wanted = BTreeSet::from_iter(&args.rows);
    let is_shown = |doubt: &tupleview::Error| doubt.row().is_some_and(|row| wanted.contains(&row));
    let certainty = doubts::report(source.doubts().filter(is_shown));
    let written = Output::stdout().fill(|out| {
        let form = args.to.unwrap_or_else(|| default_form(out));
        let mut printer = Printer::start(form, source.schema(), &args.text, out)?;
        rows.into_iter().try_for_each(|row| printer.row(row, out))?;
        printer.finish(out)
    });
    certainty.and(written)
}
