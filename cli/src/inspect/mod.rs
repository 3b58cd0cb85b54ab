//! The `inspect` command.

mod dump;
mod json;
mod loose;
mod page;
mod screen;
mod summary;

use std::io::Write;

use clap::ValueEnum;
use tupleview::file::{FileReader, PageKind};
use tupleview::mududb::TableInfo;

pub use self::dump::dump_row;
pub use self::screen::screen;
use self::screen::{Screen, heading, name_of};
use crate::codec::Codec;
use crate::console::count;
use crate::doubts;
use crate::failure::{Failure, Result};
use crate::source::{self, Table};

#[derive(clap::Args)]
pub struct Args {
    /// Draw this page: its header, a map of its bytes and its records
    #[arg(long, value_name = "N", conflicts_with = "row")]
    page: Option<u64>,

    /// With --page, dump the record in this slot
    #[arg(long, value_name = "N", requires = "page")]
    slot: Option<usize>,

    /// Dump this row's bytes, with each range labelled
    #[arg(long, value_name = "N")]
    row: Option<u64>,

    /// The summary's form
    #[arg(long, value_enum, value_name = "FORM", default_value_t = Form::Text, conflicts_with_all = ["page", "row"])]
    to: Form,

    /// Show all the bytes of long values
    #[arg(long)]
    full: bool,

    /// With --page, which of the table's two files
    #[arg(long, value_enum, default_value_t = Half::Value, requires = "page", help_heading = "MuduDB directories")]
    file: Half,

    /// With --page, the id of the partition [default: the first]
    #[arg(long, value_name = "ID", requires = "page", help_heading = "MuduDB directories")]
    partition: Option<u128>,

    #[command(flatten)]
    source: source::Args,

    #[command(flatten)]
    doubts: doubts::Args,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Form {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Half {
    Key,
    Value,
}

pub fn run(args: &Args) -> Result<()> {
    let (out, source) = (&mut screen(), &args.source);
    if let Some(database) = source.database()? {
        let wants_table = source.table.is_some() || args.page.is_some() || args.row.is_some();
        if !wants_table && args.to == Form::Json {
            return json::print(&json::database(&database)?);
        }
        if !wants_table && database.tables().flatten().count() != 1 {
            return summary::database(out, &database);
        }
        let name = source.table_name(&database)?;
        let info = database.tables().flatten().find(|info| info.name() == name);
        let info = info.expect("the name is that of a table");
        return inspect_table(out, info, &database.table(name)?, args);
    }
    let files = match source.files() {
        Ok(files) => files,
        Err(failure) if args.to == Form::Json => return Err(failure),
        // Pages can be looked at with no schema, and with no root.
        Err(failure) if args.row.is_none() && args.slot.is_none() && source.schema.is_none() => {
            return loose::inspect(out, (&source.path, source.page_size), args.page, failure);
        }
        Err(failure) => return Err(failure),
    };
    match (args.page, args.row, args.to, source.path.is_dir()) {
        (_, Some(row), ..) => {
            let (file, row) = files.file_of(row)?;
            inspect_record(out, &format!("row {row}"), &file, file.locate(row)?, args.full)
        }
        (Some(_), .., true) => {
            Err(Failure::usage("each file has pages of its own; name one")
                .at(source.path.display()))
        }
        (Some(page), ..) => inspect_page(out, &files, page, args),
        (.., Form::Json, true) => json::print(&json::folder(&source.path, &files)?),
        (.., Form::Json, false) => json::print(&json::file(&files)?),
        (.., Form::Text, true) => summary::folder(out, &source.path, &files),
        (.., Form::Text, false) => summary::file(out, &files),
    }
}

fn inspect_table(out: &mut Screen, info: &TableInfo, table: &Table, args: &Args) -> Result<()> {
    if args.to == Form::Json {
        return json::print(&json::table(info, table)?);
    }
    let partition = |id: Option<u128>| {
        let found =
            table.partitions().iter().find(|partition| id.is_none_or(|id| id == partition.id()));
        found.ok_or_else(|| Failure::usage("the table has no such partition"))
    };
    if let Some(page) = args.page {
        let file = match args.file {
            Half::Key => partition(args.partition)?.key_file(),
            Half::Value => partition(args.partition)?.value_file(),
        };
        return inspect_page(out, file, page, args);
    }
    let Some(row) = args.row else { return summary::table(out, info, table) };
    let found = table.locate(row)?;
    let partition = partition(Some(found.partition))?;
    heading(
        out,
        format_args!("row {row} of table {}", info.name()),
        format_args!("tuple id {}, timestamp {}", found.tuple_id, found.timestamp),
    )?;
    let mut outcome = Ok(());
    for (half, record, file) in
        [("key", found.key, partition.key_file()), ("value", found.value, partition.value_file())]
    {
        if let Some(record) = record {
            writeln!(out)?;
            outcome =
                outcome.and(inspect_record(out, half, file, (record.page, record.slot), args.full));
        }
    }
    table.get(row)?;
    outcome.and(args.doubts.report(table.doubts()))
}

fn inspect_page(out: &mut Screen, file: &FileReader, number: u64, args: &Args) -> Result<()> {
    if let Some(slot) = args.slot {
        return inspect_record(out, "record", file, (number, slot), args.full);
    }
    let page = file.inspect_page(number)?;
    let codec = (page.kind == PageKind::Data).then(|| Codec::Tuple(file.desc().clone()));
    page::draw(out, &format!("page {number} of {}", name_of(file.path())), &page, codec.as_ref())
}

fn inspect_record(
    out: &mut Screen,
    title: &str,
    file: &FileReader,
    (number, slot): (u64, usize),
    full: bool,
) -> Result<()> {
    let page = file.inspect_page(number)?;
    let place = format!("page {number}, slot {slot} of {}", name_of(file.path()));
    if page.kind != PageKind::Data {
        return Err(Failure::usage("the page holds no rows").at(place));
    }
    let page_fault = page.faults.iter().find(|fault| fault.slot().is_none());
    let Some(record) = page.records().nth(slot) else {
        let missing =
            format!("no slot {slot}: there are {}, numbered from 0", page.records().len());
        return Err(page_fault.map_or(Failure::usage(missing), Failure::data).at(place));
    };
    let Some(bytes) = page.bytes.get(record.clone()) else {
        return Err(Failure::data("the slot points outside its page").at(place));
    };
    let start = page.offset + record.start as u64;
    heading(
        out,
        title,
        format_args!("{place}; {} at file offset {start}", count(bytes.len() as u64, "byte")),
    )?;
    writeln!(out)?;
    let dumped = dump_row(out, &Codec::Tuple(file.desc().clone()), bytes, full);
    dumped.map_err(|failure| failure.at(&place))?;
    page_fault.map_or(Ok(()), |fault| {
        Err(Failure::data(fault)
            .at(&place)
            .hint("the row is well formed, but its values may be wrong"))
    })
}
