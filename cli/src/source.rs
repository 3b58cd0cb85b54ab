//! What a PATH argument names: a `.tv` file, a bare page file or a MuduDB data directory.

use std::fs;
use std::path::{Path, PathBuf};

use tupleview::arrow::BatchReader;
use tupleview::file::{ReadOptions, TupleFile};
use tupleview::mududb::{Database, Table, TableRow};
use tupleview::{ErrorKind, Schema, TupleView, Value};

use crate::codec::{TupleArgs, TupleFormat};
use crate::console::{listed, quoted};
use crate::failure::{Failure, Result};
use crate::limits::MAX_COPIED_TABLE_BYTES;
use crate::output::{reached_by, refuse_same_file};
use crate::parse::{parse_page_size, require_fields};

#[derive(clap::Args)]
#[group(id = "source")]
pub struct Args {
    /// A .tv file, a bare page file or a MuduDB data directory
    pub path: PathBuf,

    /// The table to read, unless the directory holds only one
    #[arg(
        long,
        value_name = "NAME",
        help_heading = "MuduDB directories",
        conflicts_with = "schema"
    )]
    pub table: Option<String>,

    /// Read into memory, not through a mapping; needed while a file may change or a server runs
    #[arg(long, help_heading = None)]
    no_map: bool,

    /// The fields in stored order, as schema text or @FILE
    #[arg(long, value_parser = crate::parse::parse_schema, requires = "format", help_heading = "Bare page files")]
    pub schema: Option<Schema>,

    /// The format of the tuples
    #[arg(long, value_enum, requires = "schema", help_heading = "Bare page files")]
    format: Option<TupleFormat>,

    /// Bytes in each page
    #[arg(long, value_name = "BYTES", default_value = "4096", value_parser = parse_page_size, help_heading = "Bare page files")]
    pub page_size: usize,

    #[command(flatten, next_help_heading = "Bare page files")]
    tuple: TupleArgs,
}

impl Args {
    /// `None` if the path is no directory.
    pub fn database(&self) -> Result<Option<Database>> {
        let is_directory = metadata(&self.path)?.is_dir();
        let misuse = match is_directory {
            true if self.schema.is_some() => {
                "--schema is for a bare page file, and this is a directory"
            }
            false if self.table.is_some() => {
                "--table is for a MuduDB data directory, and this is a file"
            }
            false => return Ok(None),
            true => return self.open_database().map(Some).map_err(unopened),
        };
        Err(Failure::usage(misuse).at(self.path.display()))
    }

    fn open_database(&self) -> tupleview::Result<Database> {
        let database = Database::open(&self.path)?;
        if self.no_map || database.table_bytes() <= MAX_COPIED_TABLE_BYTES {
            return Ok(database);
        }
        // SAFETY: the help and the manual say that the server of so large a directory must be stopped.
        #[allow(unsafe_code)]
        unsafe {
            Database::map(&self.path)
        }
    }

    pub fn file(&self) -> Result<TupleFile> {
        let bare = self.schema.as_ref().zip(self.format).map(|(schema, format)| {
            let desc = self.tuple.describe(schema, format.dialect());
            desc.map(|desc| ReadOptions::bare(&desc).page_size(self.page_size))
        });
        open_file(&self.path, bare.transpose()?, self.no_map, "--schema and --format")
    }

    /// The table that `--table` names, or the only one.
    pub fn table_name<'a>(&'a self, database: &'a Database) -> Result<&'a str> {
        let names: Vec<_> = database.tables().flatten().map(|info| info.name()).collect();
        if let Some(name) = self.table.as_deref().filter(|name| names.contains(name)) {
            return Ok(name);
        }
        // A fault in the catalog may hide the table that is meant.
        database.tables().try_for_each(|info| info.map(drop))?;
        let cause = match (&self.table, &names[..]) {
            (None, [only]) => return Ok(only),
            (_, []) => "the directory holds no table".into(),
            (None, _) => format!("choose a table with --table: {}", listed(names)),
            (Some(name), _) => {
                format!("there is no table {}; the tables are {}", quoted(name), listed(names))
            }
        };
        Err(Failure::usage(cause).at(self.path.display()))
    }

    /// For rows that go to `output`, which may be none of the files that are read.
    pub fn open(&self, output: &Path) -> Result<Source> {
        refuse_same_file(output, &self.path)?;
        Ok(match self.database()? {
            Some(database) if database.owns(reached_by(output)) => {
                let cause = "the output is one of MuduDB's own files; give it another name";
                return Err(Failure::usage(cause).at(output.display()));
            }
            Some(database) => Source::Table(database.table(self.table_name(&database)?)?),
            None => Source::File(self.file()?),
        })
    }
}

fn metadata(path: &Path) -> Result<fs::Metadata> {
    fs::metadata(path).map_err(|cause| Failure::usage(cause).at(path.display()))
}

/// The library calls it invalid input when a path is not of the kind that the arguments say.
fn unopened(error: tupleview::Error) -> Failure {
    if matches!(error.kind(), ErrorKind::InvalidInput(_)) {
        Failure::usage(error)
    } else {
        error.into()
    }
}

/// Opens a `.tv` file, or a bare one if there are options for that, which `bare_flags` give.
pub fn open_file(
    path: &Path,
    bare: Option<ReadOptions>,
    no_map: bool,
    bare_flags: &str,
) -> Result<TupleFile> {
    if !metadata(path)?.is_file() {
        return Err(Failure::usage("pages can only be read from a regular file").at(path.display()));
    }
    let advice = if bare.is_some() { "leave out" } else { "give" };
    let options = bare.unwrap_or_default();
    // SAFETY: page files are replaced by renaming, never changed in place, as the manual requires.
    #[allow(unsafe_code)]
    let file = if no_map { options.open(path) } else { unsafe { options.map(path) } };
    file.map_err(|error| match unopened(error) {
        misuse @ Failure::Usage(_) => misuse.hint(format_args!("{advice} {bare_flags}")),
        failure => failure,
    })
}

pub enum Source {
    File(TupleFile),
    Table(Table),
}

#[derive(Clone, Copy)]
pub enum Row<'a> {
    Tuple(TupleView<'a>),
    Table(TableRow<'a>),
}

impl Source {
    pub fn schema(&self) -> &Schema {
        match self {
            Self::File(file) => file.desc().schema(),
            Self::Table(table) => table.schema(),
        }
    }

    pub fn project(&self, names: &[String]) -> Result<Self> {
        require_fields(self.schema(), names.iter().map(String::as_str))?;
        let projected = match self {
            Self::File(file) => file.project(names).map(Self::File),
            Self::Table(table) => table.project(names).map(Self::Table),
        };
        projected.map_err(Failure::usage)
    }

    /// The number of rows, if it is known without reading them.
    pub fn known_rows(&self) -> Option<u64> {
        match self {
            Self::File(file) if file.is_bare() => None,
            Self::File(file) => file.row_count().ok(),
            Self::Table(table) => table.row_count().ok(),
        }
    }

    /// The keys whose live version the files do not decide.
    pub fn doubts(&self) -> impl Iterator<Item = tupleview::Error> {
        let table = if let Self::Table(table) = self { Some(table) } else { None };
        table.into_iter().flat_map(Table::doubts)
    }

    /// A row that is valid at all levels.
    pub fn get(&self, number: u64) -> Result<Row<'_>> {
        let row = match self {
            Self::File(file) => Row::Tuple(file.get(number)?),
            Self::Table(table) => Row::Table(table.get(number)?),
        };
        row.verified().map_err(|error| Failure::from(error).at(format_args!("row {number}")))
    }

    /// Every row that is valid at all levels, and an error for each row or page that is not.
    pub fn scan(&self) -> Box<dyn Iterator<Item = tupleview::Result<Row<'_>>> + '_> {
        match self {
            Self::File(file) => {
                let mut scan = file.scan();
                Box::new(std::iter::from_fn(move || {
                    let row = scan.next()?;
                    Some(row.and_then(|row| {
                        Row::Tuple(row).verified().map_err(|error| scan.blame(error))
                    }))
                }))
            }
            Self::Table(table) => {
                let mut scan = table.scan();
                Box::new(std::iter::from_fn(move || {
                    let row = scan.next()?;
                    Some(row.and_then(|row| {
                        Row::Table(row).verified().map_err(|error| scan.blame(error))
                    }))
                }))
            }
        }
    }

    pub fn batches(&self) -> BatchReader<'static> {
        match self {
            Self::File(file) => BatchReader::from_file(file),
            Self::Table(table) => BatchReader::from_table(table),
        }
    }
}

impl<'a> Row<'a> {
    pub fn values(self) -> impl ExactSizeIterator<Item = tupleview::Result<Value<'a>>> {
        let schema = match self {
            Self::Tuple(tuple) => tuple.layout().schema(),
            Self::Table(row) => row.schema(),
        };
        (0..schema.len()).map(move |index| match self {
            Self::Tuple(tuple) => tuple.value(index),
            Self::Table(row) => row.value(index),
        })
    }

    fn verified(self) -> tupleview::Result<Self> {
        match self {
            Self::Tuple(tuple) => tuple.verify()?,
            Self::Table(row) => row.key_tuple().verify().and(row.value_tuple().verify())?,
        }
        Ok(self)
    }
}
