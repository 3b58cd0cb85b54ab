//! The summaries as JSON, for scripts.

use std::io::Write;

use serde_json::{Value, json};
use tupleview::file::Dataset;
use tupleview::mududb::{Database, Table, TableInfo};
use tupleview::{Dialect, Field, Schema};

use super::paged::Paged;
use super::screen::name_of;
use crate::failure::Result;
use crate::output::Output;

pub fn print(summary: &Value) -> Result<()> {
    Output::stdout().fill(|out| Ok(writeln!(out, "{summary}")?))
}

fn names(fields: &[Field]) -> Value {
    fields.iter().map(Field::name).collect()
}

fn columns(schema: &Schema) -> Value {
    let column = |field: &Field| json!({"name": field.name(), "type": field.data_type().to_string(), "nullable": field.is_nullable()});
    schema.fields().iter().map(column).collect()
}

/// All but the columns.
fn outline(file: Paged<'_>) -> Result<Value> {
    let (desc, described) =
        (file.desc(), if let Paged::Described(file) = file { Some(file) } else { None });
    Ok(json!({
        "kind": if described.is_some() { "file" } else { "bare" },
        "path": name_of(file.path()),
        "version": described.map(|file| file.version()),
        "rows": file.row_count()?,
        "bytes": file.bytes(),
        "page_size": file.page_size(),
        "pages": file.page_count(),
        "data_pages": file.data_page_count(),
        "format": if desc.dialect() == Dialect::MuduDb { "mududb" } else { "tuple" },
        "padded": desc.is_padded(),
        "fingerprint": format!("{:016x}", desc.fingerprint()),
        "key": described.and_then(|file| file.key()).map(|key| names(key.fields())),
        "in_key_order": described.is_some_and(|file| file.is_in_key_order()),
        "schema": desc.schema().to_string(),
    }))
}

pub fn file(file: Paged<'_>) -> Result<Value> {
    let mut summary = outline(file)?;
    summary["columns"] = columns(file.desc().schema());
    Ok(summary)
}

pub fn folder(path: &std::path::Path, table: &Dataset) -> Result<Value> {
    let files = table.files().map(Paged::Described);
    Ok(json!({
        "kind": "folder",
        "path": name_of(Some(path)),
        "rows": table.row_count()?,
        "bytes": files.clone().map(Paged::bytes).sum::<u64>(),
        "key": table.key().map(|key| names(key.fields())),
        "schema": table.schema().to_string(),
        "columns": columns(table.schema()),
        "files": files.map(outline).collect::<Result<Value>>()?,
    }))
}

pub fn table(info: &TableInfo, table: &Table) -> Result<Value> {
    Ok(json!({
        "kind": "table",
        "name": info.name(),
        "rows": table.row_count()?,
        "keys_in_doubt": table.doubts().count(),
        "partitions": table.partitions().len(),
        "key": names(table.desc().primary_key()),
        "schema": table.schema().to_string(),
        "columns": columns(table.schema()),
    }))
}

pub fn database(database: &Database) -> Result<Value> {
    database.tables().try_for_each(|info| info.map(drop))?;
    let tables = database.open_tables().map(|(info, opened)| table(info, &opened?));
    Ok(
        json!({"kind": "mududb", "path": name_of(Some(database.path())), "tables": tables.collect::<Result<Value>>()?}),
    )
}
