//! The commands that change a folder's table without new rows: `delete`, `alter`, `compact` and `vacuum`.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::HumanBytes;
use tupleview::file::{Dataset, FolderWriter};
use tupleview::json;

use crate::console::{self, Progress, count};
use crate::failure::{Failure, Result};
use crate::interrupt;
use crate::parse::{column_names, key_values, parse_age, parse_rename, require_fields};
use crate::source::{open_files, usage_or_data};

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds the table
    folder: PathBuf,
}

#[derive(clap::Args)]
pub struct DeleteArgs {
    #[command(flatten)]
    table: Args,

    /// A value for each column of the key; the text of --null is NULL
    #[arg(value_name = "VALUE", required = true, allow_negative_numbers = true)]
    values: Vec<String>,

    /// The VALUE that means NULL
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Option<String>,
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("change").args(["drop", "rename"]).multiple(true).required(true)))]
pub struct AlterArgs {
    #[command(flatten)]
    table: Args,

    /// Remove these columns; may be repeated
    #[arg(long, value_name = "A,B")]
    drop: Vec<String>,

    /// Give the column OLD the name NEW; may be repeated
    #[arg(long, value_name = "OLD=NEW", value_parser = parse_rename)]
    rename: Vec<(String, String)>,
}

#[derive(clap::Args)]
pub struct VacuumArgs {
    #[command(flatten)]
    table: Args,

    /// Keep every version that was the newest within this time, in s, m, h, d or w [default: 7d]
    #[arg(long, value_name = "AGE", value_parser = parse_age)]
    older_than: Option<Duration>,
}

impl Args {
    fn open(&self) -> Result<Dataset> {
        if self.folder.is_file() {
            let failure =
                Failure::usage("only a folder's table can be changed, and this is a file");
            return Err(failure.at(self.folder.display()).hint("`pack --append` starts a folder"));
        }
        open_files(&self.folder, None, None, "")
    }

    fn say(&self, verb: &str, what: impl std::fmt::Display) {
        console::status(verb, format_args!("{what} in {}", self.folder.display()));
    }
}

/// A writer that shows its progress, and whose temporary files a signal does not leave behind.
pub fn writer(start: impl FnOnce() -> tupleview::Result<FolderWriter>) -> Result<FolderWriter> {
    let writer =
        interrupt::create(start, FolderWriter::temporary_prefix)?.map_err(usage_or_data)?;
    let progress = Progress::new("rewriting", Some(0));
    Ok(writer.progress(move |done, total| progress.show_of(done, total)))
}

pub fn delete(args: &DeleteArgs) -> Result<()> {
    let (table, options) = (args.table.open()?, json::ReadOptions::new());
    let key = key_values(table.key(), &args.values, args.null.as_deref(), &options)
        .map_err(|failure| failure.at(args.table.folder.display()))?;
    let rows = writer(|| table.writer())?.delete([key]).map_err(|error| {
        // Only a fault in a stored row has a page.
        if error.field().is_some() && error.page().is_none() {
            Failure::usage(error)
        } else {
            error.into()
        }
    })?;
    args.table.say("deleted", count(rows, "row"));
    Ok(())
}

pub fn alter(args: &AlterArgs) -> Result<()> {
    let table = args.table.open()?;
    let drops = column_names(table.schema(), &args.drop);
    let drops = Vec::from_iter(drops.iter().map(String::as_str));
    let renames = Vec::from_iter(args.rename.iter().map(|(old, new)| (old.as_str(), new.as_str())));
    require_fields(
        table.schema(),
        drops.iter().copied().chain(renames.iter().map(|(old, _)| *old)),
    )?;
    writer(|| table.writer())?.alter(&drops, &renames).map_err(usage_or_data)?;
    console::status("schema", args.table.open()?.schema());
    Ok(())
}

pub fn compact(args: &Args) -> Result<()> {
    let mut table = args.open()?;
    let before = count(table.files().len() as u64, "part");
    writer(|| table.writer())?.compact()?;
    table.refresh()?;
    args.say("compacted", format_args!("{before} to {}", table.files().len()));
    Ok(())
}

pub fn vacuum(args: &VacuumArgs) -> Result<()> {
    let gone = args.table.open()?.vacuum(args.older_than)?;
    let (versions, files) = (count(gone.versions, "version"), count(gone.files, "file"));
    args.table
        .say("deleted", format_args!("{versions} and {files}, of {},", HumanBytes(gone.bytes)));
    Ok(())
}
