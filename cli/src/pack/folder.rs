//! The files in a folder of Parquet, as Spark, Dask, DuckDB and pyarrow write a table.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::guess::split_digits;
use crate::console::{listed, quoted};
use crate::failure::{Failure, Result};

/// The logs of writers that also leave files which are no part of the table.
const TABLE_LOGS: [&str; 3] = ["_delta_log", ".hoodie", "_spark_metadata"];
const HIVE_NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The columns that the folders above a file name, as in `year=2024/region=x`. `None` is NULL.
pub type Partition = Vec<(String, Option<String>)>;

/// Lists the parts with numbers in their order, so 2 comes before 10. A name that starts with `_` or `.` is a marker or a checksum.
pub fn list_parts(root: &Path) -> Result<Vec<(PathBuf, Partition)>> {
    let (mut parts, mut seen) = (Vec::new(), HashSet::new());
    let mut folders = vec![(root.to_owned(), Partition::new())];
    while let Some((folder, partition)) = folders.pop() {
        let mut list = || {
            if !seen.insert(folder.canonicalize()?) {
                return Err(Failure::data("a link leads to this folder a second time"));
            }
            for entry in fs::read_dir(&folder)?.collect::<io::Result<Vec<_>>>()? {
                let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
                refuse_log(&name)?;
                let is_folder = path.is_dir();
                // The name of a partition's column may start with `_`.
                let is_partition = is_folder && name.contains('=');
                if name.starts_with('.') || (name.starts_with('_') && !is_partition) {
                    continue;
                }
                match is_folder {
                    true => folders.push((path, inside(&partition, &name)?)),
                    false => parts.push((path, partition.clone())),
                }
            }
            Ok(())
        };
        list().map_err(|failure| failure.at(folder.display()))?;
    }
    parts.sort_by_cached_key(|(path, _)| {
        (Vec::from_iter(path.iter().map(|name| natural(&name.to_string_lossy()))), path.clone())
    });
    let Some((first, expected)) = parts.first() else {
        return Err(Failure::data("the folder holds no files").at(root.display()));
    };
    if let Some((path, other)) = parts.iter().find(|(_, it)| !names(it).eq(names(expected))) {
        let (other, expected) = (listed(names(other)), listed(names(expected)));
        let cause = format!(
            "its folders name the columns [{other}], but those of {} name [{expected}]",
            first.display()
        );
        return Err(Failure::data(cause).at(path.display()).hint("move one of them away"));
    }
    Ok(parts)
}

fn names(partition: &Partition) -> impl Iterator<Item = &str> {
    partition.iter().map(|(name, _)| name.as_str())
}

fn refuse_log(name: &str) -> Result<()> {
    let cause = match name {
        log if TABLE_LOGS.contains(&log) => "says which of the files are live, and is not read",
        "_temporary" => "shows that a job has not finished writing",
        _ => return Ok(()),
    };
    Err(Failure::data(format_args!("{} {cause}", quoted(name)))
        .hint("read the table with the program that wrote it, and write it as plain Parquet files"))
}

/// The partition of the folder `name`, which lies in that of `outer`.
fn inside(outer: &Partition, name: &str) -> Result<Partition> {
    let refusal = |cause| {
        Failure::data(format_args!("the folder {} {cause}", quoted(name)))
            .hint("move it away, or give each folder of files as an input of its own")
    };
    let pair = name.split_once('=').filter(|(column, _)| !column.is_empty());
    let (column, value) = pair.ok_or_else(|| refusal("is not named COLUMN=VALUE"))?;
    let (column, text) =
        unescaped(column).zip(unescaped(value)).ok_or_else(|| refusal("is not named in UTF-8"))?;
    if names(outer).any(|name| name == column) {
        return Err(refusal("names the column of a folder above it"));
    }
    Ok([outer.clone(), vec![(column, (value != HIVE_NULL).then_some(text))]].concat())
}

/// As in Hive, a `%` that starts no escape stands for itself, and so does a `+`.
fn unescaped(text: &str) -> Option<String> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return None;
    }
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        match piece.split_at_checked(2).map(|(digits, rest)| (hex::decode(digits), rest)) {
            Some((Ok(byte), rest)) => bytes.extend(byte.into_iter().chain(rest.bytes())),
            _ => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8(bytes).ok()
}

/// A key under which each run of digits sorts as its number: a `0`, its length, and its digits.
fn natural(mut name: &str) -> Vec<u8> {
    let mut key = Vec::new();
    while !name.is_empty() {
        let (text, rest) =
            name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        let (digits, rest) = split_digits(rest);
        key.extend(text.bytes());
        if !digits.is_empty() {
            let digits = digits.trim_start_matches('0');
            key.extend([b'0', u8::try_from(digits.len()).unwrap_or(u8::MAX)]);
            key.extend(digits.bytes());
        }
        name = rest;
    }
    key
}
