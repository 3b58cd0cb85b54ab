//! What a file, a table or a data directory holds, without reading its rows.

use std::io::Write;

use indicatif::{HumanBytes, HumanCount};
use tupleview::file::FileReader;
use tupleview::mududb::{Partitioning, TableInfo};
use tupleview::{Dialect, Field, TupleDesc};

use super::screen::{Screen, fact, fault, grid, heading, name_of, when_and_what};
use crate::console::{count, escaped};
use crate::failure::Result;
use crate::source::{Database, Table};
use crate::width::cut;

const NAME_WIDTH: usize = 60;

pub fn file(out: &mut Screen, file: &FileReader) -> Result<()> {
    let (desc, rows) = (file.desc(), file.row_count());
    heading(
        out,
        name_of(file.path()),
        if file.is_bare() { "a bare page file" } else { "a .tv file" },
    )?;
    fact(out, "rows", shown_count(&rows))?;
    fact(out, "size", HumanBytes(file.size()))?;
    let (all, data) = (HumanCount(file.page_count()), HumanCount(file.data_page_count()));
    let about = if file.version() >= 3 { "about " } else { "" };
    fact(
        out,
        "pages",
        format_args!("{all} of {about}{} bytes, {data} with rows", file.page_size()),
    )?;
    if !file.is_bare() {
        fact(out, "version", file.version())?;
    }
    let format = if desc.dialect() == Dialect::MuduDb { "mududb" } else { "tuple" };
    fact(
        out,
        "format",
        format_args!("{format}{}", if desc.is_padded() { ", padded" } else { "" }),
    )?;
    if let Some(key) = file.key() {
        let order = if file.is_in_key_order()? { "; the rows are in its order" } else { "" };
        fact(out, "key", format_args!("{}{order}", joined(key.fields())))?;
    }
    fact(out, "schema", desc.schema())?;
    writeln!(out)?;
    layout(out, desc)?;
    Ok(rows.map(drop)?)
}

pub fn folder(out: &mut Screen, path: &std::path::Path, table: &FileReader) -> Result<()> {
    let files = table.files();
    heading(
        out,
        path.display(),
        format_args!("a folder of {}", count(files.len() as u64, ".tv file")),
    )?;
    fact(out, "version", table.folder_version().unwrap_or(0))?;
    fact(out, "rows", shown_count(&table.row_count()))?;
    fact(out, "size", HumanBytes(table.size()))?;
    table.key().map_or(Ok(()), |key| fact(out, "key", joined(key.fields())))?;
    fact(out, "schema", table.schema())?;
    let versions = Vec::from_iter(table.history()?.iter().map(|version| {
        let (time, operation) = when_and_what(version);
        let [rows, parts] = [version.rows, version.parts].map(|it| HumanCount(it).to_string());
        vec![version.number.to_string(), time, operation, rows, parts]
    }));
    if !versions.is_empty() {
        writeln!(out)?;
        grid(out, &[">version", "committed", "by", ">rows", ">files"], &versions)?;
    }
    writeln!(out)?;
    let (mut lines, mut faults) = (Vec::new(), Vec::new());
    for file in files {
        let Ok(file) = file.map_err(|error| faults.push(error)) else { continue };
        let name =
            file.path().and_then(|path| path.file_name()).unwrap_or_default().to_string_lossy();
        let schema = if file.desc().schema() == table.schema() { "" } else { "another" };
        let (rows, size) = (shown_count(&file.row_count()), HumanBytes(file.size()).to_string());
        lines.push(vec![shown(&name), rows, size, schema.into()]);
    }
    grid(out, &["file", ">rows", ">size", "schema"], &lines)?;
    end_with(out, faults)
}

fn end_with(out: &mut Screen, mut faults: Vec<tupleview::Error>) -> Result<()> {
    let last = faults.pop();
    faults.iter().try_for_each(|error| fault(out, error))?;
    last.map_or(Ok(()), |error| Err(error.into()))
}

fn joined(fields: &[Field]) -> String {
    fields.iter().map(Field::name).collect::<Vec<_>>().join(", ")
}

pub fn table(out: &mut Screen, info: &TableInfo, table: &Table) -> Result<()> {
    let (desc, rows) = (table.desc(), table.row_count());
    heading(out, info.name(), "a MuduDB table")?;
    fact(out, "live rows", shown_count(&rows))?;
    if let Some(doubts) = doubts(table) {
        fact(out, "in doubt", format_args!("{doubts}, which `verify` names"))?;
    }
    fact(out, "primary key", joined(desc.primary_key()))?;
    fact(out, "schema", desc.schema())?;
    for partition in table.partitions() {
        for (label, file) in
            [("key file", partition.key_file()), ("value file", partition.value_file())]
        {
            fact(
                out,
                label,
                format_args!("{}, {}", name_of(file.path()), count(file.page_count(), "page")),
            )?;
        }
    }
    if let Ok(Some(partitioning)) = info.partitioning() {
        writeln!(out)?;
        partitions(out, partitioning, table)?;
    }
    for (title, tuple) in [("key tuple", desc.key_desc()), ("value tuple", desc.value_desc())] {
        writeln!(out)?;
        heading(
            out,
            title,
            format_args!("{} in stored order", count(tuple.schema().len() as u64, "field")),
        )?;
        layout(out, tuple)?;
    }
    Ok(rows.and(info.partitioning()).map(drop)?)
}

fn partitions(out: &mut Screen, partitioning: &Partitioning, table: &Table) -> Result<()> {
    let Partitioning { rule, columns, ranges, .. } = partitioning;
    heading(out, "partitions", format_args!("by the rule {rule}, on {}", columns.join(", ")))?;
    let bound = |literals: &Option<Vec<String>>, open: &str| {
        literals.as_ref().map_or(open.into(), |literals| shown(&literals.join(", ")))
    };
    let lines = ranges.iter().map(|range| {
        let opened = table.partitions().binary_search_by_key(&range.id, |partition| partition.id());
        let files = match opened.map(|index| table.partitions()[index].key_file().page_count()) {
            Ok(0) => "empty",
            Ok(_) => "written",
            Err(_) if table.lost_partitions().binary_search(&range.id).is_ok() => "LOST",
            Err(_) => "never opened",
        };
        vec![
            shown(&range.name),
            bound(&range.start, "MINVALUE"),
            bound(&range.end, "MAXVALUE"),
            files.into(),
            range.id.to_string(),
            range.worker.map(|worker| worker.to_string()).unwrap_or_default(),
        ]
    });
    Ok(grid(out, &["name", "from", "below", "files", "id", "worker"], &lines.collect::<Vec<_>>())?)
}

fn doubts(table: &Table) -> Option<String> {
    Some(table.doubts().count() as u64).filter(|&keys| keys > 0).map(|keys| count(keys, "key"))
}

pub fn database(out: &mut Screen, database: &Database) -> Result<()> {
    let tables = count(database.tables().flatten().count() as u64, "table");
    heading(out, database.path().display(), format_args!("a MuduDB data directory with {tables}"))?;
    let (mut lines, mut faults) =
        (Vec::new(), Vec::from_iter(database.tables().filter_map(Result::err)));
    for (info, table) in database.open_tables() {
        let doubts = table.as_ref().ok().and_then(doubts).unwrap_or_default();
        let rows = table.and_then(|table| table.row_count());
        let schema = info.desc().map(|desc| desc.schema().to_string()).unwrap_or_default();
        let rule = info.partitioning().ok().flatten().map(|partitioning| {
            shown(&format!("{} by {}", partitioning.ranges.len(), partitioning.rule))
        });
        let rule = rule.unwrap_or_default();
        lines.push(vec![shown(info.name()), shown_count(&rows), doubts, rule, shown(&schema)]);
        faults.extend(rows.and(info.partitioning()).err());
    }
    writeln!(out)?;
    grid(out, &["table", ">live rows", ">in doubt", "partitions", "schema"], &lines)?;
    end_with(out, faults)
}

fn shown(text: &str) -> String {
    cut(&escaped(text), NAME_WIDTH)
}

fn shown_count(rows: &tupleview::Result<u64>) -> String {
    rows.as_ref().map_or("unknown".into(), |&rows| HumanCount(rows).to_string())
}

fn layout(out: &mut Screen, desc: &TupleDesc) -> Result<()> {
    let lines = desc.fields().zip(desc.schema().fields()).map(|(place, field)| {
        vec![
            shown(field.name()),
            shown(&field.field_type().to_string()),
            if place.is_fixed_len() { "value" } else { "slot" }.into(),
            place.slot().start.to_string(),
            place.slot().len().to_string(),
            place.null_bit().map(|bit| bit.to_string()).unwrap_or_default(),
        ]
    });
    Ok(grid(
        out,
        &["field", "type", "part", ">offset", ">bytes", ">null bit"],
        &lines.collect::<Vec<_>>(),
    )?)
}
