//! The `migrate` command.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tupleview::file::{Destination, Migration, ReadOptions};
use tupleview::{ErrorKind, Schema, TupleDesc, TupleOptions};

use crate::codec::{TupleArgs, TupleFormat};
use crate::console::{self, Progress, count, listed};
use crate::failure::{Failure, Result};
use crate::output::{Output, is_dash, refuse_same_file};
use crate::parse::{key_columns, parse_page_size, parse_rename};
use crate::source::{open_files, refuse_own_file};

#[derive(clap::Args)]
pub struct Args {
    /// The .tv file to read, or a folder of them to merge; it stays as it is
    file: PathBuf,

    /// The .tv file to write
    #[arg(short, long, value_name = "NEW")]
    output: PathBuf,

    /// The new schema, as text or @FILE [default: that of FILE]
    #[arg(long, value_parser = crate::parse::parse_schema)]
    schema: Option<Schema>,

    /// Index the new file by these columns [default: the key of FILE]
    #[arg(long, value_name = "A,B")]
    key: Vec<String>,

    /// Give the new file no key
    #[arg(long, conflicts_with = "key")]
    no_key: bool,

    /// Fill the field NEW from the field OLD; may be repeated
    #[arg(long, value_name = "OLD=NEW", value_parser = parse_rename)]
    rename: Vec<(String, String)>,

    /// The format of the new tuples [default: that of FILE]
    #[arg(long, value_enum)]
    format: Option<TupleFormat>,

    /// The bytes that each new page aims at, a multiple of 4096 [default: that of FILE]
    #[arg(long, value_name = "BYTES", value_parser = parse_page_size)]
    page_size: Option<usize>,

    /// Read this version of a folder [default: the newest]
    #[arg(long, value_name = "N")]
    version: Option<u64>,

    /// Read FILE as bare pages of 4096 bytes with this schema
    #[arg(long, value_name = "SCHEMA", value_parser = crate::parse::parse_schema, requires = "from_format")]
    from_schema: Option<Schema>,

    /// The format of the tuples in those pages
    #[arg(long, value_enum, value_name = "FORMAT", requires = "from_schema")]
    from_format: Option<TupleFormat>,
}

pub fn run(args: &Args) -> Result<()> {
    // Here a dash is a file's name like any other.
    let output = if is_dash(&args.output) { "./-".as_ref() } else { args.output.as_path() };
    refuse_same_file(output, &args.file)?;
    let bare = args.from_schema.as_ref().zip(args.from_format);
    let bare = bare.map(|(schema, format)| {
        TupleArgs::default().describe(schema, format.dialect()).map(|desc| ReadOptions::bare(&desc))
    });
    let source =
        open_files(&args.file, bare.transpose()?, args.version, "--from-schema and --from-format")?;
    refuse_own_file(output, &source)?;
    let (old, total) = (source.desc(), source.row_count());

    let schema = args.schema.as_ref().unwrap_or(old.schema());
    let dialect = args.format.map_or(old.dialect(), TupleFormat::dialect);
    let options =
        TupleOptions::new().dialect(dialect).padded(old.is_padded() && dialect == old.dialect());
    let target = TupleDesc::with_options(schema, &options).map_err(Failure::usage)?;
    let mut migration =
        args.page_size.into_iter().fold(Migration::new(&target), Migration::page_size);
    if args.no_key || !args.key.is_empty() {
        migration = migration.key(key_columns(schema, &args.key)?);
    }
    let migration = args.rename.iter().fold(migration, |plan, (old, new)| plan.rename(old, new));

    let rows = Output::create_from(output, &source.paths())?.fill(|out| {
        out.refuse_terminal()?;
        let progress = Progress::new("migrating", total.ok());
        let rows = migration
            .progress(move |rows| progress.show(rows))
            .run(&source, Destination::Stream(out));
        rows.map_err(|error| match error.kind() {
            ErrorKind::SchemaMismatch(_) | ErrorKind::InvalidInput(_) if error.page().is_none() => {
                Failure::usage(error)
            }
            _ => error.into(),
        })
    })?;

    let (olds, news): (BTreeSet<_>, BTreeSet<_>) =
        args.rename.iter().map(|(old, new)| (old.as_str(), new.as_str())).unzip();
    let (is_old, is_new) = (|name: &str| olds.contains(name), |name: &str| news.contains(name));
    let is_kept = |name: &str| !is_old(name) && !is_new(name);
    note_unmatched("dropped", old.schema(), |name| {
        is_old(name) || (is_kept(name) && schema.field(name).is_some())
    });
    note_unmatched("new, and NULL in every row", schema, |name| {
        is_new(name) || (is_kept(name) && old.schema().field(name).is_some())
    });
    console::status(
        "migrated",
        format_args!("{} to {}", count(rows, "row"), args.output.display()),
    );
    Ok(())
}

fn note_unmatched(fate: &str, schema: &Schema, is_matched: impl Fn(&str) -> bool) {
    let names = schema.fields().iter().map(|field| field.name()).filter(|name| !is_matched(name));
    if names.clone().next().is_some() {
        console::note(format_args!("{fate}: {}", listed(names)));
    }
}
