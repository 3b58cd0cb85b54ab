//! The `pack` command.

mod batches;
mod csv;
mod guess;
mod input;
mod json_rows;
mod jsonl;
mod options;
mod table;

use self::csv::options::CsvArgs;
use self::input::{Input, Kind};
pub use self::options::Args;
use crate::console::{self, count};
use crate::failure::{Failure, Result};
use crate::output::{is_dash, refuse_same_file};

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
    if !is_dash(&args.input) {
        // A mistyped input must not leave a new folder behind.
        args.input.metadata().map_err(|cause| Failure::usage(cause).at(args.input.display()))?;
    }
    let args = &args.with_table()?;
    let is_folder = !is_dash(&args.input) && args.input.is_dir();
    let rows = if is_folder { pack_folder(args) } else { pack_file(args) }?;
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

fn pack_file(args: &Args) -> Result<u64> {
    refuse_same_file(&args.output, &args.input)?;
    args.start_output()?.fill(|out| {
        out.refuse_terminal()?;
        let mut input = Input::open(&args.input, out.scratch_folder())?;
        let kind = args.from.unwrap_or_else(|| input.kind());
        check_csv_options(kind, args)?;
        let rows = match kind {
            Kind::Csv => csv::pack(&mut input, args, out),
            Kind::Jsonl => jsonl::pack(&mut input, args, out),
            Kind::Parquet | Kind::Arrow => batches::pack(&mut input, kind, args, out),
        };
        rows.map_err(|failure| failure.at(input.name()))
    })
}

fn pack_folder(args: &Args) -> Result<u64> {
    let folder = &args.input;
    if args.from.is_some_and(|kind| kind != Kind::Parquet) {
        return Err(Failure::usage("only Parquet can be read from a folder").at(folder.display()));
    }
    check_csv_options(Kind::Parquet, args)?;
    let parts = batches::list_parts(folder).map_err(|failure| failure.at(folder.display()))?;
    parts.iter().try_for_each(|part| refuse_same_file(&args.output, part))?;
    args.start_output()?.fill(|out| {
        out.refuse_terminal()?;
        batches::pack_folder(folder, &parts, args, out)
    })
}

fn check_csv_options(kind: Kind, args: &Args) -> Result<()> {
    if kind != Kind::Csv && args.csv != CsvArgs::default() {
        let failure = Failure::usage("an option for CSV was given, but the input is not CSV");
        return Err(failure.hint("if it is, say so with --from csv"));
    }
    Ok(())
}
