//! The commands and their help pages. Each command's options lie beside its code.

use clap::{Parser, Subcommand};

use crate::{cat, folder, hex_rows, inspect, migrate, pack, salvage, schema, verify};

/// Pack, print, verify and inspect files of binary rows
#[derive(Parser)]
#[command(name = "tupleview", version, max_term_width = 100)]
#[command(after_help = "\
Examples:
  tupleview pack flights.csv -o flights.tv
  tupleview cat flights.tv --columns carrier,dep_delay --limit 5
  tupleview cat mudu/data --table orders -o orders.parquet

Exit status: 0 on success, 1 on bad data, 2 on bad usage.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Pack CSV, JSON, Parquet or Arrow IPC into a .tv file, or into the table in a folder
    #[command(after_help = "\
Without --schema, the types are inferred from the whole input and printed.

Examples:
  tupleview pack flights.csv -o flights.tv
  tupleview pack shops.csv -o shops.tv --type zip:text --null n/a
  tupleview pack january.csv february.csv -o winter.tv
  tupleview pack monday.csv --append -o days
  tupleview pack prices.csv --upsert --key sku -o prices
  tupleview pack events.jsonl.gz -o events.tv --schema 'id:i64, tags:list<text>?'")]
    Pack(pack::Args),

    /// Print rows, or export them as JSON Lines, CSV, Arrow IPC or Parquet
    #[command(after_help = "\
Examples:
  tupleview cat flights.tv --columns carrier,dep_delay --limit 5
  tupleview cat mudu/data --table orders -o orders.parquet
  tupleview cat pages.dat --schema 'id:i32, name:text?' --format mududb --keep-going")]
    Cat(cat::CatArgs),

    /// Print rows by number, without a scan
    #[command(after_help = "\
Example:
  tupleview get flights.tv 0 250000 --columns carrier,flight")]
    Get(cat::GetArgs),

    /// Print the rows that have a key, without a scan
    #[command(after_help = "\
Finding no row is no error. Put -- before a value that starts with a dash.

Example:
  tupleview pack flights.csv -o flights.tv --key carrier,flight
  tupleview find flights.tv UA 1545")]
    Find(cat::FindArgs),

    /// Remove the rows that have a key from the table in a folder
    #[command(after_help = "\
Finding no row is no error. Put -- before a value that starts with a dash.

Example:
  tupleview delete prices A-1041")]
    Delete(folder::DeleteArgs),

    /// Drop or rename columns of the table in a folder, without rewriting a row
    #[command(after_help = "\
All the changes are one commit, and each takes the names that the columns had before it.

Example:
  tupleview alter prices --drop fax --rename cost=price")]
    Alter(folder::AlterArgs),

    /// Merge the small parts of the table in a folder
    #[command(after_help = "\
The rows and their order stay the same, and others may write meanwhile. `vacuum` frees the space.

Example:
  tupleview compact prices")]
    Compact(folder::Args),

    /// Delete a folder's old versions, and the files that only they need
    #[command(after_help = "\
The newest version always stays. A program that still reads a deleted version gets an error.

Examples:
  tupleview vacuum prices
  tupleview vacuum prices --older-than 12h")]
    Vacuum(folder::VacuumArgs),

    /// Check every checksum and every row, and list each fault
    #[command(after_help = "\
Examples:
  tupleview verify flights.tv
  tupleview verify mudu/data --table orders")]
    Verify(verify::Args),

    /// Show a summary and a folder's versions, the map of a page, or the labelled bytes of a row
    #[command(after_help = "\
Damaged pages and rows are shown too, with the fault marked.

Examples:
  tupleview inspect flights.tv
  tupleview inspect flights.tv --page 3
  tupleview inspect flights.tv --row 70")]
    Inspect(inspect::Args),

    /// Rewrite a file, or merge a folder, under a new schema or key, without changing a value
    #[command(after_help = "\
Fields are matched by name. One that the new schema lacks is dropped, a new nullable one is NULL,
and a type may change if every value comes through exactly.

Example:
  tupleview migrate v1.tv -o v2.tv --schema 'id:i64, name:text, email:text?' --rename login=name")]
    Migrate(migrate::Args),

    /// Copy every row that is whole out of a damaged or cut file
    #[command(after_help = "\
It lists the rows that are lost, and exits with 1 if there are any. NEW is written either way.

Example:
  tupleview salvage cut.tv -o whole.tv")]
    Salvage(salvage::Args),

    /// Turn one JSON object a line into one hex row a line
    #[command(after_help = r#"It reads standard input and writes standard output.

Example:
  echo '{"id":7,"name":"alice"}' | tupleview encode --schema 'id:i32, name:text' --format fory"#)]
    Encode(hex_rows::Args),

    /// Turn one hex row a line into one JSON object a line
    #[command(after_help = "\
It reads standard input and writes standard output. An empty line is a row of zero bytes.

Examples:
  echo 00000007 | tupleview decode --schema id:i32 --format mududb
  echo 0702 | tupleview decode --schema 'id:i8, active:bool' --format tuple --explain")]
    Decode(hex_rows::DecodeArgs),

    /// Convert a schema to and from Apache Fory's schema bytes, or give its hash
    #[command(after_help = "\
A schema is name:type pairs with commas between, and ? after a type allows NULL. The types:
  bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 decimal(p,s) text binary binary(n)
  date time timestamp timestamptz timestamp_ns timestamptz_ns duration duration_ns uuid
  list<T> list<T,n> map<K,V> struct<a:T,b:T>

Examples:
  tupleview schema 'id:i64, tags:list<text>?' --to fory
  tupleview schema --from-fory 010105a06006")]
    Schema(schema::Args),

    /// Print a completion script for a shell
    #[command(after_help = "\
Example:
  tupleview completions bash > ~/.local/share/bash-completion/completions/tupleview")]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}
