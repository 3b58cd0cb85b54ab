//! Prints the rows of every table in a MuduDB data directory, and names the rows that are broken.
//!
//! `cargo run --features mududb --example mududb_table [DIRECTORY]`

use std::env;

use tupleview::mududb::Database;

/// Written by MuduDB, whose `UPDATE` broke four of the rows.
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/mududb/damaged_rows/data");

fn main() -> tupleview::Result<()> {
    let database = Database::open(env::args_os().nth(1).unwrap_or(SAMPLE.into()))?;
    // Damage to the catalog can hide a table.
    database.tables().try_for_each(|info| info.map(drop))?;
    for (info, table) in database.open_tables() {
        let (name, table) = (info.name(), table?);
        println!("table {name:?} ({})", table.schema());
        for row in table.scan() {
            match row {
                Ok(row) => println!("{row:?}"),
                // One row or page is lost, and the scan goes on.
                Err(error) => eprintln!("{error}"),
            }
        }
    }

    // These name the keys whose live version is in doubt, and commits that are only in the log.
    for warning in database.verify().filter(|finding| !finding.is_fault()) {
        eprintln!("{warning}");
    }
    Ok(())
}
