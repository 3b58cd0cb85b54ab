//! The summaries as JSON, for scripts.

use std::io::Write;

use serde_json::{Value, json};
use tupleview::file::FileReader;
use tupleview::mududb::TableInfo;
use tupleview::{Dialect, Field, Schema};

use super::screen::{name_of, when_and_what};
use crate::failure::Result;
use crate::output::Output;
use crate::source::{Database, Table};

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
fn outline(file: &FileReader) -> Result<Value> {
    let desc = file.desc();
    Ok(json!({
        "kind": if file.is_bare() { "bare" } else { "file" },
        "path": name_of(file.path()),
        "version": (!file.is_bare()).then(|| file.version()),
        "rows": file.row_count()?,
        "bytes": file.size(),
        "page_size": file.page_size(),
        "pages": file.page_count(),
        "data_pages": file.data_page_count(),
        "format": if desc.dialect() == Dialect::MuduDb { "mududb" } else { "tuple" },
        "padded": desc.is_padded(),
        "fingerprint": format!("{:016x}", desc.fingerprint()),
        "key": file.key().map(|key| names(key.fields())),
        "in_key_order": file.is_in_key_order()?,
        "schema": desc.schema().to_string(),
    }))
}

pub fn file(file: &FileReader) -> Result<Value> {
    let mut summary = outline(file)?;
    summary["columns"] = columns(file.desc().schema());
    Ok(summary)
}

pub fn folder(path: &std::path::Path, table: &FileReader) -> Result<Value> {
    let versions = table.history()?.into_iter().map(|version| {
        let (time, operation) = when_and_what(&version);
        json!({"version": version.number, "time": time, "operation": operation, "rows": version.rows, "files": version.parts})
    });
    Ok(json!({
        "kind": "folder",
        "path": name_of(Some(path)),
        "version": table.folder_version(),
        "versions": versions.collect::<Value>(),
        "rows": table.row_count()?,
        "bytes": table.size(),
        "key": table.key().map(|key| names(key.fields())),
        "schema": table.schema().to_string(),
        "columns": columns(table.schema()),
        "files": table.files().map(|file| outline(&file?)).collect::<Result<Value>>()?,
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
