//! The `verify` command.

use std::io::Write;

use tupleview::file::FileReader;
use tupleview::mududb::{Finding, Problem};

use crate::console::{self, Progress, count, escaped};
use crate::failure::{Failure, Faults, Result};
use crate::output::Output;
use crate::source;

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

fn check_files(table: &FileReader, faults: &mut Faults) -> Result<String> {
    let (pages, parts) = (table.page_count(), table.files().len() as u64);
    let mut progress = Progress::new("verifying", Some(pages));
    for (done, found) in (0..).zip(table.verify_pages()) {
        found.into_iter().try_for_each(|fault| faults.add(Failure::data(fault)))?;
        progress.tick(done);
    }
    let parts = if parts > 1 { format!(" of {}", count(parts, "file")) } else { String::new() };
    Ok(format!(
        "{} in {}{parts}",
        count(table.row_count().unwrap_or(0), "row"),
        count(pages, "page")
    ))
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
        self.doubts += u64::from(matches!(
            finding.error().kind(),
            tupleview::ErrorKind::MuduDb(Problem::InDoubt { .. })
        ));
        Ok(())
    }
}
