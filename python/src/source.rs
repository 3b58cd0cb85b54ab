//! Where rows come from: a table of `.tv` files or one of MuduDB's, each read by position or mapped.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Bound, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyo3::PyResult;
use tupleview::arrow::BatchReader;
use tupleview::file::{Storage, Table};
use tupleview::mududb::{self, Database};
use tupleview::{
    Error, ErrorKind, OwnedTuple, OwnedValue, Result, Schema, TupleBuilder, TupleDesc, TupleView,
};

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

/// A row with its number.
pub type Numbered<'a> = (Held<'a>, u64);

/// The first fields of a key, as one end of a range.
pub type KeyBound<'a, 'py> = Bound<Vec<Given<'a, 'py>>>;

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
    fn commit(&self) -> Option<u64> {
        self.folder().map(|(_, version)| version).filter(|&version| version > 0)
    }

    /// The path and the version of a folder.
    fn folder(&self) -> Option<(&Path, u64)> {
        None
    }

    fn refreshed(&self) -> Result<Arc<dyn Source>> {
        Err(invalid("a MuduDB table cannot be refreshed; open it again".into()))
    }

    fn project(&self, names: &[String]) -> Result<Arc<dyn Source>>;

    fn get(&self, row: u64) -> Result<Held<'_>>;

    /// The rows all lie as [`Self::desc`] says, which Arrow needs.
    fn get_many(&self, rows: &[u64]) -> Result<Vec<Numbered<'_>>>;

    /// The row itself if it lies as [`Self::desc`] says, or else a copy that does.
    fn in_common_layout<'a>(&'a self, row: Held<'a>, _number: u64) -> Result<Held<'a>> {
        Ok(row)
    }

    /// Shows each row with the key to `visit`, until that fails.
    fn find(
        &self,
        _key: &[Given<'_, '_>],
        _visit: &mut dyn FnMut(Held<'_>, u64) -> PyResult<()>,
    ) -> Result<PyResult<()>> {
        Err(no_index())
    }

    /// Shows each row or error that a key leads to, with the position of that key.
    fn find_many<'a>(
        &'a self,
        _keys: &[&[OwnedValue]],
        _visit: &mut dyn FnMut(usize, Result<Numbered<'a>>) -> Result<()>,
    ) -> Result<()> {
        Err(no_index())
    }

    fn key_range<'a, 'py>(
        &self,
        _low: KeyBound<'a, 'py>,
        _high: KeyBound<'a, 'py>,
    ) -> Result<Range<u64>> {
        Err(no_index())
    }

    fn is_in_key_order(&self) -> Result<bool> {
        Ok(false)
    }

    /// The file that holds a row, and the row's number there.
    fn file_of(&self, row: u64) -> (Option<PathBuf>, u64);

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

fn no_index() -> Error {
    ErrorKind::NoIndex("a MuduDB table has no index; write it to a file with a key".into()).into()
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
        match self.commit() {
            Some(_) => Ok(vec![self.row_count()?]),
            None => self.files().map(|file| file?.row_count()).collect(),
        }
    }

    /// A commit stands for all its parts. Without one, each file has a pin of its own.
    fn pins(&self) -> Vec<Pin> {
        let pin =
            |table: &Self| (table.path().unwrap_or(Path::new("")).into(), table.checksum().into());
        match self.commit() {
            Some(_) => vec![pin(self)],
            None => self.files().flatten().map(|file| pin(&file)).collect(),
        }
    }

    fn check_output(&self, path: &Path) -> Result<()> {
        self.folder_version().map_or(Ok(()), |_| self.check_output(path))
    }

    fn folder(&self) -> Option<(&Path, u64)> {
        self.path().zip(self.folder_version())
    }

    fn refreshed(&self) -> Result<Arc<dyn Source>> {
        let mut newest = self.clone();
        newest.refresh()?;
        Ok(Arc::new(newest))
    }

    fn project(&self, names: &[String]) -> Result<Arc<dyn Source>> {
        Ok(Arc::new(self.project(names)?))
    }

    fn get(&self, row: u64) -> Result<Held<'_>> {
        self.get(row).map(Into::into)
    }

    fn get_many(&self, numbers: &[u64]) -> Result<Vec<Numbered<'_>>> {
        let mut rows = Vec::with_capacity(numbers.len());
        for (row, &number) in self.get_many(numbers.iter().copied()).zip(numbers) {
            rows.push((self.in_common_layout(row?.into(), number)?, number));
        }
        Ok(rows)
    }

    #[inline]
    fn in_common_layout<'a>(&'a self, row: Held<'a>, number: u64) -> Result<Held<'a>> {
        if row.view().layout() == &**self.desc() {
            Ok(row)
        } else {
            self.get_owned(number).map(Held::Copied)
        }
    }

    fn find(
        &self,
        key: &[Given<'_, '_>],
        visit: &mut dyn FnMut(Held<'_>, u64) -> PyResult<()>,
    ) -> Result<PyResult<()>> {
        let mut found = self.find(key)?;
        while let Some(row) = found.next() {
            if let failure @ Err(_) = visit(row?.into(), found.row().unwrap_or(0)) {
                return Ok(failure);
            }
        }
        Ok(Ok(()))
    }

    fn find_many<'a>(
        &'a self,
        keys: &[&[OwnedValue]],
        visit: &mut dyn FnMut(usize, Result<Numbered<'a>>) -> Result<()>,
    ) -> Result<()> {
        self.find_many(keys).enumerate().try_for_each(|(at, found)| match found {
            Ok(mut found) => {
                while let Some(row) = found.next() {
                    visit(at, row.map(|row| (row.into(), found.row().unwrap_or(0))))?;
                }
                Ok(())
            }
            Err(error) => visit(at, Err(error)),
        })
    }

    fn key_range<'a, 'py>(
        &self,
        low: KeyBound<'a, 'py>,
        high: KeyBound<'a, 'py>,
    ) -> Result<Range<u64>> {
        self.key_range::<Vec<Given<'_, '_>>>((low, high))
    }

    fn is_in_key_order(&self) -> Result<bool> {
        self.is_in_key_order()
    }

    fn file_of(&self, row: u64) -> (Option<PathBuf>, u64) {
        Table::file_of(self, row)
            .map_or((None, row), |(file, row)| (file.path().map(Into::into), row))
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

    fn get_many(&self, rows: &[u64]) -> Result<Vec<Numbered<'_>>> {
        rows.iter().map(|&row| Ok((self.get(row)?, row))).collect()
    }

    fn file_of(&self, row: u64) -> (Option<PathBuf>, u64) {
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
