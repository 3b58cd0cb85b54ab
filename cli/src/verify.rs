//! The `verify` command.

use std::io::Write;

use tupleview::file::TupleFile;
use tupleview::mududb::Finding;

use crate::console::{self, Progress, count, escaped};
use crate::doubts::doubt_of;
use crate::failure::{Faults, Result};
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
        None => check_file(&source.file()?, &mut found.faults)?,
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

fn check_file(file: &TupleFile, faults: &mut Faults) -> Result<String> {
    let mut progress = Progress::new("verifying", Some(file.page_count()));
    for (page, found) in file.verify_pages() {
        found.into_iter().try_for_each(|fault| faults.add(fault))?;
        progress.tick(page);
    }
    let rows = count(file.row_count().unwrap_or(0), "row");
    Ok(format!("{rows} in {}", count(file.page_count(), "page")))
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
