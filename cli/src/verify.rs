//! The `verify` command.

use std::io::Write;

use tupleview::file::TupleFile;
use tupleview::mududb::{Database, Finding};

use crate::console::{self, Progress, count, escaped};
use crate::failure::{Faults, Result};
use crate::output::Output;
use crate::source;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: source::Args,
}

pub fn run(Args { source }: &Args) -> Result<()> {
    let mut faults = Faults::new(true);
    let checked = match source.database()? {
        None => check_file(&source.file()?, &mut faults)?,
        Some(database) if source.table.is_none() => check_database(&database, &mut faults)?,
        Some(database) => {
            let table = database.table(source.table_name(&database)?)?;
            table.verify().try_for_each(|fault| faults.add(fault))?;
            count(table.row_count().unwrap_or(0), "row")
        }
    };
    faults.conclude(Ok(()))?;
    let mut out = Output::stdout();
    writeln!(out, "{}: ok, {checked}", escaped(&source.path.to_string_lossy()))?;
    out.finish()
}

fn check_file(file: &TupleFile, faults: &mut Faults) -> Result<String> {
    let mut progress = Progress::new("verifying", Some(file.page_count()));
    for (page, found) in file.verify_pages() {
        found.into_iter().try_for_each(|fault| faults.add(fault))?;
        progress.tick(page);
    }
    let rows = count(file.row_count().unwrap_or(0), "row");
    Ok(format!("{rows} in {}", count(file.page_count(), "page")))
}

fn check_database(database: &Database, faults: &mut Faults) -> Result<String> {
    let mut warnings = 0;
    for finding in database.verify() {
        match finding {
            Finding::Fault(fault) => faults.add(fault)?,
            warning => {
                console::warning(warning.error());
                warnings += 1;
            }
        }
    }
    let tables = count(database.tables().count() as u64, "table");
    Ok(format!("{tables}, the catalog and the log, with {}", count(warnings, "warning")))
}
