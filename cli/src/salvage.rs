//! The `salvage` command.

use std::path::PathBuf;

use tupleview::Schema;
use tupleview::file::Salvage;

use crate::console::{self, count};
use crate::failure::{Failure, Result};
use crate::output::{Output, refuse_same_file};
use crate::parse::{key_columns, parse_schema};

#[derive(clap::Args)]
pub struct Args {
    /// The damaged .tv file, which stays as it is
    file: PathBuf,

    /// The .tv file to write
    #[arg(short, long, value_name = "NEW")]
    output: PathBuf,

    /// The file's schema, as text or @FILE, for when no copy of it is left
    #[arg(long, value_parser = parse_schema)]
    schema: Option<Schema>,

    /// Index the new file by these columns [default: the key of FILE, if its root is whole]
    #[arg(long, value_name = "A,B")]
    key: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    refuse_same_file(&args.output, &args.file)?;
    if !args.file.is_file() {
        return Err(Failure::usage("there is no such regular file").at(args.file.display()));
    }
    let damaged = Salvage::open(&args.file)?;
    let desc = match (&args.schema, damaged.stored_desc()) {
        (Some(schema), _) => damaged.desc_for(schema).map_err(Failure::usage)?,
        (None, Some(desc)) => desc.clone(),
        (None, None) => {
            let failure = Failure::usage("no copy of its schema is left").at(args.file.display());
            return Err(failure.hint("give it with --schema"));
        }
    };
    let mut options = damaged.write_options();
    if !args.key.is_empty() {
        options = options.key(key_columns(desc.schema(), &args.key)?);
    }
    let (rows, losses) = Output::create_from(&args.output, std::slice::from_ref(&args.file))?
        .fill(|out| {
            out.refuse_terminal()?;
            let mut writer = options.stream(out, &desc)?;
            let (losses, rows) = (damaged.copy_to(&mut writer)?, writer.row_count());
            writer.into_inner()?;
            Ok((rows, losses))
        })?;
    console::status(
        "salvaged",
        format_args!("{} into {}", count(rows, "row"), args.output.display()),
    );
    // Only the root names the key.
    if args.key.is_empty() && options == options.clone().key([""; 0]) {
        console::note(format_args!(
            "the new file has no key; if the old one had, give it with --key"
        ));
    }
    for lost in &losses.rows {
        match lost.end - lost.start {
            1 => console::warning(format_args!("lost row {}", lost.start)),
            _ => console::warning(format_args!("lost rows {} to {}", lost.start, lost.end - 1)),
        }
    }
    let known: u64 = losses.rows.iter().map(|lost| lost.end - lost.start).sum();
    let lost = match (losses.from_row, known) {
        (None, 0) => None,
        (None, _) => Some(format!("lost {}", count(known, "row"))),
        (Some(row), 0) => Some(format!("the end is gone: any rows from row {row} on are lost")),
        (Some(row), _) => Some(format!(
            "the end is gone: any rows from row {row} on are lost, and {} before",
            count(known, "row")
        )),
    };
    let stray = (losses.stray_pages > 0).then(|| {
        let pages = count(losses.stray_pages, "whole page");
        format!("left behind {pages} of rows, of another file or in conflict with those taken")
    });
    match Vec::from_iter(lost.into_iter().chain(stray)).join("; ") {
        none if none.is_empty() => Ok(()),
        all => Err(Failure::data(all)),
    }
}
