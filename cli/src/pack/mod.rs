//! The `pack` command.

mod bare_floats;
mod batches;
mod csv;
mod folder;
mod guess;
mod input;
mod inputs;
mod json_rows;
mod jsonl;
mod options;
mod table;

use self::csv::options::CsvArgs;
use self::input::Kind;
use self::inputs::Inputs;
pub use self::options::Args;
use crate::console::{self, count};
use crate::failure::{Failure, Result};
use crate::output::is_dash;

pub fn run(args: &Args) -> Result<()> {
    if args.mode().is_some() && (is_dash(&args.output) || args.output.is_file()) {
        return Err(Failure::usage("--append and --upsert add rows to a folder, and this is none")
            .at(args.output.display()));
    }
    if args.mode().is_none() && args.output.is_dir() {
        return Err(Failure::usage("it is a folder")
            .at(args.output.display())
            .hint("add rows to it with --append"));
    }
    // A mistyped input must not leave a new folder behind.
    let mut inputs = Inputs::list(&args.inputs, args.from, &args.output)?;
    let args = &args.with_table()?;
    let rows = args.start_output()?.fill(|out| {
        out.refuse_terminal()?;
        inputs.scratch = out.scratch_folder();
        let kind = inputs.kind()?;
        check_csv_options(kind, args)?;
        match kind {
            Kind::Csv => csv::pack(&mut inputs, args, out),
            Kind::Jsonl => jsonl::pack(&mut inputs, args, out),
            Kind::Parquet | Kind::Arrow => batches::pack(&mut inputs, args, out),
        }
    })?;
    if let Some(before) = args.table_schema()
        && let Ok(table) = tupleview::file::Dataset::open(&args.output)
        && table.schema() != before
    {
        console::status("schema", table.schema());
    }
    console::status(
        "packed",
        format_args!("{} into {}", count(rows, "row"), args.output.display()),
    );
    Ok(())
}

fn check_csv_options(kind: Kind, args: &Args) -> Result<()> {
    if kind != Kind::Csv && args.csv != CsvArgs::default() {
        let failure = Failure::usage("an option for CSV was given, but the input is not CSV");
        return Err(failure.hint("if it is, say so with --from csv"));
    }
    Ok(())
}
