//! A folder of Parquet files, as Spark, Dask and DuckDB write a table.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tupleview::{Field, FieldType};

use super::nanos::Nanos;
use crate::console::quoted;
use crate::failure::{Failure, Result};
use crate::pack::options::Args;

/// The logs of table formats, whose folders also hold the files of earlier versions.
const TABLE_LOGS: [&str; 2] = ["_delta_log", ".hoodie"];

/// In order of name. One that starts with `_` or `.` is a marker or a checksum.
pub fn list_parts(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut parts = Vec::new();
    for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_hidden = name.starts_with(['_', '.']);
        let cause = match &*name {
            log if TABLE_LOGS.contains(&log) => "says which of the files are live, and is not read",
            "_temporary" => "shows that a job has not finished writing",
            _ if !is_hidden && entry.path().is_dir() => "is a folder, whose name may hold a column",
            _ => {
                parts.extend((!is_hidden).then(|| entry.path()));
                continue;
            }
        };
        return Err(Failure::data(format_args!("{} {cause}", quoted(&name)))
            .hint("write the table again as plain Parquet files in one folder"));
    }
    if parts.is_empty() {
        return Err(Failure::data("the folder holds no files"));
    }
    parts.sort();
    Ok(parts)
}

/// The columns of all the parts, in the order first seen.
#[derive(Default)]
pub struct Union {
    parts: usize,
    columns: Vec<Column>,
    by_name: HashMap<String, usize>,
}

struct Column {
    field: Field,
    /// Whether some part gives it a type. One in which it is always NULL need not.
    is_typed: bool,
    /// The parts that have it and allow no NULL.
    required_in: usize,
}

impl Union {
    pub fn add(&mut self, part: &arrow_schema::Schema, nanos: &Nanos, args: &Args) -> Result<()> {
        self.parts += 1;
        for (field, theirs) in nanos.fields(part)?.iter().zip(part.fields()) {
            let index = *self.by_name.entry(field.name().into()).or_insert_with(|| {
                self.columns.push(Column { field: field.clone(), is_typed: false, required_in: 0 });
                self.columns.len() - 1
            });
            let column = &mut self.columns[index];
            column.required_in += usize::from(!field.is_nullable());
            if theirs.data_type().is_null() || args.typed(field.name()).is_some() {
                continue;
            }
            let (earlier, own) = (column.field.data_type(), field.data_type());
            if column.is_typed && earlier != own {
                let name = quoted(field.name());
                let cause =
                    format!("column {name} is {own} here, and {earlier} in the files before");
                return Err(Failure::data(cause).hint("give it a type that holds both with --type"));
            }
            (column.field, column.is_typed) = (field.clone(), true);
        }
        Ok(())
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.columns.iter().map(|Column { field, required_in, .. }| {
            let nullable = *required_in < self.parts;
            Field::new(field.name(), FieldType::new(field.data_type().clone(), nullable))
        })
    }
}
