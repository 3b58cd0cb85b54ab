//! What a PATH argument names: a `.tv` file or a folder of them, a bare page file or a MuduDB data directory.

use std::fs;
use std::path::{Path, PathBuf};

use tupleview::arrow::BatchReader;
use tupleview::file::{FileReader, Positioned, ReadOptions};
use tupleview::mududb::{self, TableRow};
use tupleview::{ErrorKind, Schema, TupleView, Value};

use crate::codec::{TupleArgs, TupleFormat};
use crate::console::{listed, quoted};
use crate::failure::{Failure, Result};
use crate::limits::MUDUDB_CACHE_BYTES;
use crate::output::{is_dash, reached_by, refuse_same_file};
use crate::parse::{parse_page_size, require_fields};

pub type Database = mududb::Database<Positioned>;
pub type Table = mududb::Table<Positioned>;

#[derive(clap::Args)]
#[group(id = "source")]
pub struct Args {
    /// A .tv file or a folder of them, a bare page file, or a MuduDB data directory
    pub path: PathBuf,

    /// Read this version of a folder, as `inspect` lists them [default: the newest]
    #[arg(long, value_name = "N")]
    version: Option<u64>,

    /// The table to read, unless the directory holds only one
    #[arg(
        long,
        value_name = "NAME",
        help_heading = "MuduDB directories",
        conflicts_with = "schema"
    )]
    pub table: Option<String>,

    /// Keep every page of a MuduDB table in memory, so that a running server cannot interrupt the command
    #[arg(long, help_heading = "MuduDB directories")]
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
    /// `None` if the path is no MuduDB directory.
    pub fn database(&self) -> Result<Option<Database>> {
        let is_directory = metadata(&self.path)?.is_dir();
        let misuse = match is_directory {
            true if self.schema.is_some() => {
                "--schema is for a bare page file, and this is a directory"
            }
            true if self.version.is_some() && mududb::is_data_directory(&self.path) => {
                "--version is for a folder of .tv files, and this is MuduDB's"
            }
            true if self.table.is_some() || mududb::is_data_directory(&self.path) => {
                return self.open_database().map(Some).map_err(usage_or_data);
            }
            false if self.table.is_some() => {
                "--table is for a MuduDB data directory, and this is a file"
            }
            _ => return Ok(None),
        };
        Err(Failure::usage(misuse).at(self.path.display()))
    }

    fn open_database(&self) -> tupleview::Result<Database> {
        Database::reader(&self.path, if self.no_map { usize::MAX } else { MUDUDB_CACHE_BYTES })
    }

    /// For a path that is no MuduDB directory.
    pub fn files(&self) -> Result<FileReader> {
        let bare = self.schema.as_ref().zip(self.format).map(|(schema, format)| {
            let desc = self.tuple.describe(schema, format.dialect());
            desc.map(|desc| ReadOptions::bare(&desc).page_size(self.page_size))
        });
        open_files(&self.path, bare.transpose()?, self.version, "--schema and --format")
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
            None => {
                let files = self.files()?;
                refuse_own_file(output, &files).map(|()| Source::Files(files))?
            }
        })
    }
}

fn metadata(path: &Path) -> Result<fs::Metadata> {
    fs::metadata(path).map_err(|cause| Failure::usage(cause).at(path.display()))
}

/// The library calls it invalid input when a path is not of the kind that the arguments say.
pub fn usage_or_data(error: tupleview::Error) -> Failure {
    if matches!(error.kind(), ErrorKind::InvalidInput(_)) {
        Failure::usage(error)
    } else {
        error.into()
    }
}

pub fn refuse_own_file(output: &Path, files: &FileReader) -> Result<()> {
    // Looking at each of a folder's files takes long, and most outputs are a pipe or a terminal.
    if is_dash(output) && !reached_by(output).is_file() {
        return Ok(());
    }
    files.paths().iter().try_for_each(|path| refuse_same_file(output, path))?;
    files.check_output(output).map_err(Failure::usage)
}

pub fn is_tv(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("tv"))
}

/// Opens a file or a folder by position. It is a bare file if there are options for that, which `bare_flags` give.
pub fn open_files(
    path: &Path,
    bare: Option<ReadOptions>,
    version: Option<u64>,
    bare_flags: &str,
) -> Result<FileReader> {
    let found = metadata(path)?;
    if !(found.is_file() || (found.is_dir() && bare.is_none())) {
        return Err(Failure::usage("pages can only be read from a regular file").at(path.display()));
    }
    let advice = if bare.is_some() { "leave out" } else { "give" };
    let opened =
        version.into_iter().fold(bare.unwrap_or_default(), ReadOptions::version).reader(path);
    let is_damage = |error: &tupleview::Error| {
        error.path().is_some_and(is_tv)
            && matches!(error.kind(), ErrorKind::Corrupt(_) | ErrorKind::ChecksumMismatch { .. })
    };
    opened.map_err(|error| match (is_damage(&error), usage_or_data(error)) {
        (true, failure) => {
            failure.hint("`tupleview salvage` copies what is whole out of a damaged file")
        }
        (_, misuse @ Failure::Usage(_)) if found.is_file() && version.is_none() => {
            misuse.hint(format_args!("{advice} {bare_flags}"))
        }
        (_, failure) => failure,
    })
}

/// The rows of a MuduDB table are two tuples each, and those of a file are one.
pub enum Source {
    Files(FileReader),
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
            Self::Files(files) => files.schema(),
            Self::Table(table) => table.schema(),
        }
    }

    pub fn project(&self, names: &[String]) -> Result<Self> {
        require_fields(self.schema(), names.iter().map(String::as_str))?;
        let projected = match self {
            Self::Files(files) => files.project(names).map(Self::Files),
            Self::Table(table) => table.project(names).map(Self::Table),
        };
        projected.map_err(Failure::usage)
    }

    /// The number of rows, if it is known without reading them.
    pub fn known_rows(&self) -> Option<u64> {
        match self {
            Self::Files(files) => (!files.is_bare()).then(|| files.row_count().ok()).flatten(),
            Self::Table(table) => table.row_count().ok(),
        }
    }

    /// An offset past the last row is that of no rows.
    fn first_row(&self, offset: u64) -> u64 {
        let rows = match self {
            Self::Files(files) if offset > 0 => files.row_count().ok(),
            _ => self.known_rows(),
        };
        offset.min(rows.unwrap_or(u64::MAX))
    }

    /// The keys whose live version the files do not decide.
    pub fn doubts(&self) -> impl Iterator<Item = tupleview::Error> {
        let table = if let Self::Table(table) = self { Some(table) } else { None };
        table.into_iter().flat_map(Table::doubts)
    }

    /// Gives `visit` a row that is valid at all levels.
    pub fn get(&self, number: u64, visit: impl FnOnce(Row<'_>) -> Result<()>) -> Result<()> {
        let (owned, copy);
        let row = match self {
            Self::Files(files) => {
                owned = files.get(number)?;
                Row::Tuple(owned.view())
            }
            Self::Table(table) => {
                copy = table.get(number)?;
                Row::Table(copy.view())
            }
        };
        visit(
            row.verified()
                .map_err(|error| Failure::from(error).at(format_args!("row {number}")))?,
        )
    }

    /// Gives `visit` every row from `offset` on that is valid at all levels, and an error for each
    /// row or page that is not, for as long as it asks for more.
    pub fn scan(
        &self,
        offset: u64,
        mut visit: impl FnMut(tupleview::Result<Row<'_>>) -> Result<bool>,
    ) -> Result<()> {
        macro_rules! visit_all {
            ($scan:expr, $row:path) => {{
                let (mut scan, mut wants_more) = ($scan, true);
                while wants_more && let Some(row) = scan.next_view() {
                    wants_more = match row.map(|row| $row(row).verified()) {
                        Ok(Ok(row)) => visit(Ok(row)),
                        Ok(Err(nested)) => visit(Err(scan.blame(nested))),
                        Err(fault) => visit(Err(fault)),
                    }?;
                }
            }};
        }
        let rows = self.first_row(offset)..;
        match self {
            Self::Files(files) => visit_all!(files.scan_range(rows), Row::Tuple),
            Self::Table(table) => visit_all!(table.scan_range(rows), Row::Table),
        }
        Ok(())
    }

    pub fn batches(&self, offset: u64) -> BatchReader<'static> {
        let rows = self.first_row(offset)..;
        match self {
            Self::Files(files) => BatchReader::from_file_range(files, rows),
            Self::Table(table) => BatchReader::from_table_range(table, rows),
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

    pub fn verified(self) -> tupleview::Result<Self> {
        match self {
            Self::Tuple(tuple) => tuple.verify()?,
            Self::Table(row) => row.key_tuple().verify().and(row.value_tuple().verify())?,
        }
        Ok(self)
    }
}
