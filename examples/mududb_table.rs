//! Prints the rows of every table in a MuduDB data directory, and names the rows that are broken.
//!
//! `cargo run --features mududb --example mududb_table [DIRECTORY]`

use std::env;

use tupleview::mududb::Database;

/// Written by MuduDB, whose `UPDATE` broke four of the rows.
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/mududb/damaged_rows/data");

fn main() -> tupleview::Result<()> {
    let database = Database::open(env::args_os().nth(1).unwrap_or(SAMPLE.into()))?;
    for info in database.tables() {
        let name = info?.name();
        let table = database.table(name)?;
        println!("table {name:?} ({})", table.schema());
        for row in table.scan() {
            match row {
                Ok(row) => println!("{row:?}"),
                // One row or page is lost, and the scan goes on.
                Err(error) => eprintln!("{error}"),
            }
        }
    }

    // Rows come from the pages. After a kill, the last commits may be only in the log.
    for warning in database.verify().filter(|finding| !finding.is_fault()) {
        eprintln!("{warning}");
    }
    Ok(())
}
