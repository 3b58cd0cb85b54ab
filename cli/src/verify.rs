//! The `verify` command.

use std::io::Write;

use tupleview::file::FileReader;
use tupleview::mududb::Finding;

use crate::console::{self, Progress, count, escaped};
use crate::doubts::doubt_of;
use crate::failure::{Failure, Faults, Result};
use crate::output::Output;
use crate::source::{self, Files};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: source::Args,
}

pub fn run(Args { source }: &Args) -> Result<()> {
    let mut found = Found { faults: Faults::new(true), warnings: 0, doubts: 0 };
    let checked = match source.database()? {
        None => check_files(&source.files()?, &mut found.faults)?,
        Some(database) if source.table.is_none() => {
            database.verify().try_for_each(|finding| found.add(finding))?;
            let tables = count(database.tables().count() as u64, "table");
            format!("{tables}, the catalog and the log, with {}", count(found.warnings, "warning"))
        }
        Some(database) => {
            let table = database.table(source.table_name(&database)?)?;
            let findings = table.verify().map(Finding::Fault);
            findings.chain(table.doubts().map(Finding::Warning)).try_for_each(|f| found.add(f))?;
            count(table.row_count().unwrap_or(0), "row")
        }
    };
    found.faults.conclude(Ok(()))?;
    let verdict = match found.doubts {
        0 => "ok".into(),
        keys => format!("no fault, but {} in doubt", count(keys, "key")),
    };
    let path = source.path.to_string_lossy();
    Output::stdout().fill(|out| Ok(writeln!(out, "{}: {verdict}, {checked}", escaped(&path))?))
}

fn check_files(files: &Files, faults: &mut Faults) -> Result<String> {
    let (rows, pages, parts) = match files {
        Files::Bare(file) => {
            check_pages(file.verify_pages().map(|(_, found)| found), file.page_count(), faults)?;
            (file.row_count(), file.page_count(), 1)
        }
        Files::Described(table) => {
            table.check_keys().or_else(|fault| faults.add(Failure::data(fault)))?;
            let pages = table.files().map(FileReader::page_count).sum();
            check_pages(
                table.files().flat_map(FileReader::verify_pages).map(|(_, found)| found),
                pages,
                faults,
            )?;
            (table.row_count(), pages, table.files().len() as u64)
        }
    };
    let parts = if parts > 1 { format!(" of {}", count(parts, "file")) } else { String::new() };
    Ok(format!("{} in {}{parts}", count(rows.unwrap_or(0), "row"), count(pages, "page")))
}

fn check_pages(
    pages: impl Iterator<Item = Vec<tupleview::Error>>,
    total: u64,
    faults: &mut Faults,
) -> Result<()> {
    let mut progress = Progress::new("verifying", Some(total));
    for (done, found) in (0..).zip(pages) {
        found.into_iter().try_for_each(|fault| faults.add(fault))?;
        progress.tick(done);
    }
    Ok(())
}

struct Found {
    faults: Faults,
    warnings: u64,
    doubts: u64,
}

impl Found {
    fn add(&mut self, finding: Finding) -> Result<()> {
        if let Finding::Fault(fault) = finding {
            return self.faults.add(fault);
        }
        console::warning(finding.error());
        self.warnings += 1;
        self.doubts += u64::from(doubt_of(finding.error()).is_some());
        Ok(())
    }
}
