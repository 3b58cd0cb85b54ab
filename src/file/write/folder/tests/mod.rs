//! Commits against what the public API cannot set up: a failure, a crash or another writer at any step.

#[cfg(unix)]
mod faults;
mod interleaved;

use std::path::Path;

use crate::file::{Dataset, FolderWriter, WriteMode, WriteOptions};
use crate::{Result, TupleBuilder, TupleDesc};

/// The rows of a table in order, as keys and values.
type Pairs = Vec<(i64, i64)>;

fn desc(schema: &str) -> TupleDesc {
    TupleDesc::new(&schema.parse().unwrap()).unwrap()
}

fn write_as(
    writer: &FolderWriter,
    mode: WriteMode,
    schema: &str,
    rows: &[(i64, i64)],
) -> Result<()> {
    let desc = desc(schema);
    let mut writer = writer.clone().rows(mode, &WriteOptions::new().key(["k"]), &desc)?;
    let mut builder = TupleBuilder::new(&desc);
    for &(key, value) in rows {
        writer.push_bytes(builder.set(0, key)?.set(1, value)?.finish()?)?;
    }
    writer.finish().map(drop)
}

fn pairs_of(table: &Dataset) -> Result<Pairs> {
    let number = |row: &crate::OwnedTuple, at: usize| {
        Ok::<_, crate::Error>(row.view().value(at)?.to_string().parse().unwrap())
    };
    table.scan().map(|row| row.and_then(|row| Ok((number(&row, 0)?, number(&row, 1)?)))).collect()
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap());
    let files = entries.filter(|entry| entry.path().is_file());
    let mut names = Vec::from_iter(files.map(|entry| entry.file_name().into_string().unwrap()));
    names.sort();
    names
}
