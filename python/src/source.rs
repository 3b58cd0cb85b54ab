//! Where rows come from: a table of `.tv` files or one of MuduDB's, each read by position or mapped.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tupleview::arrow::BatchReader;
use tupleview::file::{Storage, Table};
use tupleview::mududb::{self, Database};
use tupleview::{Error, ErrorKind, OwnedTuple, Result, Schema, TupleBuilder, TupleDesc, TupleView};

use crate::from_python::Given;

/// A path, and a number that changes with what lies there.
pub type Pin = (PathBuf, u64);

pub enum Held<'a> {
    Mapped(TupleView<'a>),
    Copied(OwnedTuple),
}

impl Held<'_> {
    pub fn view(&self) -> TupleView<'_> {
        match self {
            Self::Mapped(view) => *view,
            Self::Copied(tuple) => tuple.view(),
        }
    }
}

impl<'a> From<TupleView<'a>> for Held<'a> {
    fn from(view: TupleView<'a>) -> Self {
        Self::Mapped(view)
    }
}

impl From<OwnedTuple> for Held<'_> {
    fn from(tuple: OwnedTuple) -> Self {
        Self::Copied(tuple)
    }
}

/// A table whose storage is known only at run time.
pub trait Source: Send + Sync {
    fn desc(&self) -> &TupleDesc;

    fn key(&self) -> Option<&Schema>;

    fn row_count(&self) -> Result<u64>;

    /// The rows in each of the files that [`Self::pins`] lists.
    fn rows_by_pin(&self) -> Result<Vec<u64>>;

    fn pins(&self) -> Vec<Pin>;

    /// Refuses an output that would become a part of the table's folder.
    fn check_output(&self, _path: &Path) -> Result<()> {
        Ok(())
    }

    /// The version of a folder, if a commit has made it.
    fn version(&self) -> Option<u64> {
        None
    }

    fn project(&self, names: &[String]) -> Result<Arc<dyn Source>>;

    fn get(&self, row: u64) -> Result<Held<'_>>;

    /// The rows all lie as [`Self::desc`] says, which Arrow needs.
    fn get_many(&self, rows: &[u64]) -> Result<Vec<Held<'_>>>;

    /// Each row with its number.
    fn find(&self, key: &[Given<'_, '_>]) -> Result<Vec<(Held<'_>, u64)>>;

    /// The file that holds a row, and the row's number there.
    fn locate(&self, row: u64) -> (Option<PathBuf>, u64);

    fn batches(&self, rows: Range<u64>) -> BatchReader<'static>;

    /// The faults of each page or other short step in turn.
    fn verify(&self) -> Box<dyn Iterator<Item = Vec<Error>> + Send + '_>;

    /// The keys whose live version the files do not decide.
    fn doubts(&self) -> Vec<Error> {
        Vec::new()
    }

    /// The name of a MuduDB table.
    fn name(&self) -> Option<&str> {
        None
    }
}

fn invalid(why: String) -> Error {
    ErrorKind::InvalidInput(why.into()).into()
}

pub fn changed(path: &Path) -> Error {
    invalid(format!("{} has changed since it was opened", path.display()))
}

impl<S: Storage> Source for Table<S>
where
    for<'a> S::Row<'a>: Into<Held<'a>>,
{
    fn desc(&self) -> &TupleDesc {
        self.desc()
    }

    fn key(&self) -> Option<&Schema> {
        self.key()
    }

    fn row_count(&self) -> Result<u64> {
        self.row_count()
    }

    fn rows_by_pin(&self) -> Result<Vec<u64>> {
        match Source::version(self) {
            Some(_) => Ok(vec![self.row_count()?]),
            None => self.files().map(|file| file?.row_count()).collect(),
        }
    }

    /// A commit stands for all its parts. Without one, each file has a pin of its own.
    fn pins(&self) -> Vec<Pin> {
        let pin =
            |table: &Self| (table.path().unwrap_or(Path::new("")).into(), table.checksum().into());
        match Source::version(self) {
            Some(_) => vec![pin(self)],
            None => self.files().flatten().map(|file| pin(&file)).collect(),
        }
    }

    fn check_output(&self, path: &Path) -> Result<()> {
        self.folder_version().map_or(Ok(()), |_| self.check_output(path))
    }

    fn version(&self) -> Option<u64> {
        self.folder_version().filter(|&version| version > 0)
    }

    fn project(&self, names: &[String]) -> Result<Arc<dyn Source>> {
        Ok(Arc::new(self.project(names)?))
    }

    fn get(&self, row: u64) -> Result<Held<'_>> {
        self.get(row).map(Into::into)
    }

    fn get_many(&self, rows: &[u64]) -> Result<Vec<Held<'_>>> {
        let held = self.get_many(rows.iter().copied()).zip(rows).map(|(row, &number)| match row? {
            row if S::view(&row).layout() == &**self.desc() => Ok(row.into()),
            _ => self.get_owned(number).map(Held::Copied),
        });
        held.collect()
    }

    fn find(&self, key: &[Given<'_, '_>]) -> Result<Vec<(Held<'_>, u64)>> {
        let (mut found, mut rows) = (self.find(key)?, Vec::new());
        while let Some(row) = found.next() {
            rows.push((row?.into(), found.row().unwrap_or(0)));
        }
        Ok(rows)
    }

    fn locate(&self, row: u64) -> (Option<PathBuf>, u64) {
        self.file_of(row).map_or((None, row), |(file, row)| (file.path().map(Into::into), row))
    }

    fn batches(&self, rows: Range<u64>) -> BatchReader<'static> {
        BatchReader::from_file_range(self, rows)
    }

    fn verify(&self) -> Box<dyn Iterator<Item = Vec<Error>> + Send + '_> {
        Box::new(self.verify_pages())
    }
}

/// Single rows of a MuduDB table are copied into tuples of `desc`.
pub struct Mududb<S> {
    table: mududb::Table<S>,
    desc: TupleDesc,
    directory: PathBuf,
    name: String,
}

impl<S: Storage> Mududb<S> {
    /// The name may be left out if there is only one table.
    pub fn open(database: &Database<S>, name: Option<&str>) -> Result<Arc<dyn Source>> {
        let only = || match database
            .tables()
            .map(|info| Ok(info?.name()))
            .collect::<Result<Vec<_>>>()?[..]
        {
            [only] => Ok(only),
            ref names => Err(invalid(format!("choose one of the tables {names:?} with `table=`"))),
        };
        let name = name.map_or_else(only, Ok)?;
        Self::of_table(database.table(name)?, database.path(), name)
    }

    fn of_table(table: mududb::Table<S>, directory: &Path, name: &str) -> Result<Arc<dyn Source>> {
        let (desc, directory) = (TupleDesc::new(table.schema())?, directory.into());
        Ok(Arc::new(Self { table, desc, directory, name: name.into() }))
    }
}

impl<S: Storage> Source for Mududb<S> {
    fn desc(&self) -> &TupleDesc {
        &self.desc
    }

    fn key(&self) -> Option<&Schema> {
        None
    }

    fn row_count(&self) -> Result<u64> {
        self.table.row_count()
    }

    fn rows_by_pin(&self) -> Result<Vec<u64>> {
        Ok(vec![self.row_count()?])
    }

    /// No one page of a MuduDB table speaks for the rest, so this is a hash of all its rows.
    fn pins(&self) -> Vec<Pin> {
        let (mut hasher, mut scan) = (DefaultHasher::new(), self.table.scan());
        while let Some(row) = scan.next_view() {
            let tuples =
                row.ok().map(|row| [row.key_tuple().as_bytes(), row.value_tuple().as_bytes()]);
            tuples.hash(&mut hasher);
        }
        vec![(self.directory.clone(), hasher.finish())]
    }

    fn project(&self, names: &[String]) -> Result<Arc<dyn Source>> {
        Self::of_table(self.table.project(names)?, &self.directory, &self.name)
    }

    fn get(&self, row: u64) -> Result<Held<'_>> {
        let (mut builder, mut scan) =
            (TupleBuilder::new(&self.desc), self.table.scan_range(row..=row));
        let found = scan.next_view().ok_or_else(|| invalid(format!("there is no row {row}")))?;
        let mut tuple = builder.start();
        for (name, value) in found?.fields() {
            tuple.set(name, value?)?;
        }
        tuple.finish_owned().map(Held::Copied)
    }

    fn get_many(&self, rows: &[u64]) -> Result<Vec<Held<'_>>> {
        rows.iter().map(|&row| self.get(row)).collect()
    }

    fn find(&self, _: &[Given<'_, '_>]) -> Result<Vec<(Held<'_>, u64)>> {
        let why = "a MuduDB table has no index; write it to a file with a key";
        Err(ErrorKind::NoIndex(why.into()).into())
    }

    fn locate(&self, row: u64) -> (Option<PathBuf>, u64) {
        (None, row)
    }

    fn batches(&self, rows: Range<u64>) -> BatchReader<'static> {
        BatchReader::from_table_range(&self.table, rows)
    }

    fn verify(&self) -> Box<dyn Iterator<Item = Vec<Error>> + Send + '_> {
        Box::new(self.table.verify().map(|fault| vec![fault]))
    }

    fn doubts(&self) -> Vec<Error> {
        self.table.doubts().collect()
    }

    fn name(&self) -> Option<&str> {
        Some(&self.name)
    }
}
