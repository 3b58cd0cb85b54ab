//! A table in a temporary folder, whose rows the tests write as the JSON of their values.

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use tupleview::file::{Dataset, FileWriter, FolderWriter, WriteMode, WriteOptions};
use tupleview::{Result, TupleBuilder, json};

use crate::{desc, names_in};

pub struct Folder {
    home: tempfile::TempDir,
    staged: Cell<u32>,
}

/// Each row is its values with semicolons between, in the order of the writer's fields.
fn fill<W: Write>(mut writer: FileWriter<W>, rows: &[&str]) -> Result<FileWriter<W>> {
    let (mut builder, schema) = (TupleBuilder::new(writer.desc()), writer.desc().schema().clone());
    for row in rows {
        let members = schema.fields().iter().zip(row.split(';'));
        let members = members.map(|(field, value)| format!("{:?}:{value}", field.name()));
        let object = format!("{{{}}}", Vec::from_iter(members).join(","));
        writer.push_bytes(json::ReadOptions::new().read_row(&object, &mut builder)?)?;
    }
    Ok(writer)
}

/// The column `id` is the key.
fn options(schema: &str) -> WriteOptions {
    WriteOptions::new().key(desc(schema).schema().field("id").map(|_| "id"))
}

pub fn write(writer: &FolderWriter, mode: WriteMode, schema: &str, rows: &[&str]) -> Result<()> {
    fill(writer.clone().rows(mode, &options(schema), &desc(schema))?, rows)?.finish().map(drop)
}

pub fn write_file(path: &Path, schema: &str, rows: &[&str]) -> Result<()> {
    fill(options(schema).create(path, &desc(schema))?, rows)?.finish().map(drop)
}

/// The rows of a table as [`fill`] takes them, with spaces between. The table must have no fault.
pub fn rows_of(table: &Dataset) -> Result<String> {
    table.verify().try_for_each(Err)?;
    let text = |row: tupleview::OwnedTuple| {
        let values = (0..table.schema().len()).map(|at| Ok(format!("{:?}", row.view().value(at)?)));
        Ok(values.collect::<Result<Vec<_>>>()?.join(";"))
    };
    Ok(table.scan().map(|row| text(row?)).collect::<Result<Vec<_>>>()?.join(" "))
}

impl Folder {
    pub fn new() -> Self {
        Self { home: tempfile::tempdir().unwrap(), staged: Cell::new(0) }
    }

    /// A table with one append for each list of rows.
    pub fn with(schema: &str, parts: &[&[&str]]) -> Result<Self> {
        let this = Self::new();
        parts.iter().try_for_each(|rows| this.append(schema, rows)).map(|()| this)
    }

    pub fn copy_of(source: &Path) -> Self {
        let this = Self::new();
        for name in names_in(source) {
            fs::copy(source.join(&name), this.path().join(name)).unwrap();
        }
        this
    }

    pub fn path(&self) -> &Path {
        self.home.path()
    }

    pub fn open(&self) -> Result<Dataset> {
        Dataset::open(self.path())
    }

    pub fn writer(&self) -> Result<FolderWriter> {
        FolderWriter::open(self.path())
    }

    pub fn append(&self, schema: &str, rows: &[&str]) -> Result<()> {
        write(&self.writer()?, WriteMode::Append, schema, rows)
    }

    pub fn upsert(&self, schema: &str, rows: &[&str]) -> Result<()> {
        write(&self.writer()?, WriteMode::Upsert, schema, rows)
    }

    /// Appends rows whose types a program has inferred.
    pub fn infer(&self, schema: &str, rows: &[&str]) -> Result<()> {
        write(&self.writer()?.inferred(None::<String>), WriteMode::Append, schema, rows)
    }

    pub fn staged(&self, schema: &str, rows: &[&str]) -> Result<PathBuf> {
        let path = self.path().join(format!("_{}.tv", self.staged.replace(self.staged.get() + 1)));
        write_file(&path, schema, rows).map(|()| path)
    }

    /// All the parts in the folder, in the order in which they were written.
    pub fn parts(&self) -> Vec<PathBuf> {
        let names = names_in(self.path()).into_iter().filter(|name| name.starts_with("part-"));
        names.map(|name| self.path().join(name)).collect()
    }

    pub fn rows(&self) -> Result<String> {
        rows_of(&self.open()?)
    }

    /// The schema and the rows.
    pub fn shown(&self) -> Result<String> {
        Ok(format!("{} | {}", self.open()?.schema(), self.rows()?))
    }
}

#[track_caller]
pub fn assert_says<T>(outcome: Result<T>, words: &[&str]) {
    let message = outcome.map(drop).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}
