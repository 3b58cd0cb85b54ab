//! Where rows come from: `.tv` files, read by position or mapped, or a MuduDB table.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tupleview::arrow::BatchReader;
use tupleview::file::{Dataset, FileReader, ReadOptions, TupleFile};
use tupleview::key::KeyValues;
use tupleview::mududb::{Database, Table};
use tupleview::page::RawPage;
use tupleview::{ErrorKind, OwnedTuple, Result, Schema, TupleBuilder, TupleDesc, TupleView};

/// A path, and a number that changes with what lies there.
pub type Pin = (PathBuf, u64);

#[derive(Clone)]
pub enum Source {
    /// `maps` has all the files, each with its first row, or none.
    Files { table: Dataset, maps: Arc<[(u64, TupleFile)]> },
    /// Single rows are copied into tuples of `desc`.
    Mududb { table: Table, desc: TupleDesc },
}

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

fn invalid(why: String) -> tupleview::Error {
    ErrorKind::InvalidInput(why.into()).into()
}

pub fn changed(path: &Path) -> tupleview::Error {
    invalid(format!("{} has changed since it was opened", path.display()))
}

/// A file's last page holds the checksums of all its rows.
fn pin(file: &FileReader) -> Result<Pin> {
    let checksum = RawPage::new(&file.raw_page(file.page_count() - 1)?)?.stored_checksum();
    Ok((file.path().unwrap_or(Path::new("")).into(), checksum.into()))
}

/// No one page of a MuduDB table speaks for the rest.
fn hash_of_rows(table: &Table) -> u64 {
    let mut hasher = DefaultHasher::new();
    for row in table.scan() {
        row.ok()
            .map(|row| [row.key_tuple().as_bytes(), row.value_tuple().as_bytes()])
            .hash(&mut hasher);
    }
    hasher.finish()
}

impl Source {
    /// Files of an earlier schema are converted as they are read, so such a table is not mapped.
    pub fn of_files(table: Dataset, is_mapped: bool) -> Result<(Self, Vec<Pin>)> {
        let pins = table.files().map(pin).collect::<Result<Vec<_>>>()?;
        let is_uniform =
            table.files().all(|file| file.desc() == table.desc() && file.key() == table.key());
        let (mut maps, mut first_row) = (Vec::new(), 0);
        for (path, checksum) in pins.iter().filter(|_| is_mapped && is_uniform) {
            // SAFETY: by `mmap=True` the caller promises that no file changes, as `open` says.
            #[allow(unsafe_code)]
            let file = unsafe { ReadOptions::new().desc(table.desc()).map(path) }?;
            if u64::from(file.raw_page(file.page_count() - 1)?.stored_checksum()) != *checksum {
                return Err(changed(path));
            }
            let rows = file.row_count()?;
            maps.push((first_row, file));
            first_row += rows;
        }
        Ok((Self::Files { table, maps: maps.into() }, pins))
    }

    /// Gives the table's name too, which may be left out if there is only one.
    pub fn of_mududb(
        path: &Path,
        name: Option<&str>,
        is_mapped: bool,
    ) -> Result<(Self, Pin, String)> {
        #[allow(unsafe_code)]
        let database = match is_mapped {
            // SAFETY: as above.
            true => unsafe { Database::map(path) }?,
            false => Database::open(path)?,
        };
        let name = match name {
            Some(name) => name,
            None => {
                match database.tables().map(|info| Ok(info?.name())).collect::<Result<Vec<_>>>()?[..]
                {
                    [only] => only,
                    ref names => {
                        return Err(invalid(format!(
                            "choose one of the tables {names:?} with `table=`"
                        )));
                    }
                }
            }
        };
        let table = database.table(name)?;
        let pin = (path.into(), hash_of_rows(&table));
        Ok((Self::of_table(table)?, pin, name.into()))
    }

    fn of_table(table: Table) -> Result<Self> {
        Ok(Self::Mududb { desc: TupleDesc::new(table.schema())?, table })
    }

    pub fn desc(&self) -> &TupleDesc {
        match self {
            Self::Files { table, .. } => table.desc(),
            Self::Mududb { desc, .. } => desc,
        }
    }

    pub fn key(&self) -> Option<&Schema> {
        if let Self::Files { table, .. } = self { table.key() } else { None }
    }

    pub fn row_count(&self) -> Result<u64> {
        match self {
            Self::Files { table, .. } => table.row_count(),
            Self::Mududb { table, .. } => table.row_count(),
        }
    }

    pub fn project(&self, names: &[String]) -> Result<Self> {
        match self {
            Self::Files { table, maps } => {
                let table = table.project(names)?;
                let maps =
                    maps.iter().map(|(first, file)| Ok((*first, file.with_desc(table.desc())?)));
                Ok(Self::Files { maps: maps.collect::<Result<_>>()?, table })
            }
            Self::Mududb { table, .. } => Self::of_table(table.project(names)?),
        }
    }

    #[inline]
    pub fn get(&self, row: u64) -> Result<Held<'_>> {
        match self {
            Self::Files { table, maps } if maps.is_empty() => table.get(row).map(Held::Copied),
            Self::Files { maps, .. } => {
                let (first, file) = &maps[maps.partition_point(|(first, _)| *first <= row) - 1];
                file.get(row - first).map(Held::Mapped)
            }
            Self::Mududb { table, desc } => {
                let mut builder = TupleBuilder::new(desc);
                let mut tuple = builder.start();
                for (name, value) in table.get(row)?.fields() {
                    tuple.set(name, value?)?;
                }
                tuple.finish_owned().map(Held::Copied)
            }
        }
    }

    pub fn get_many(&self, rows: &[u64]) -> Result<Vec<Held<'_>>> {
        if let Self::Files { maps, .. } = self
            && let [(_, file)] = &maps[..]
        {
            return file.get_many(rows.iter().copied()).map(|row| row.map(Held::Mapped)).collect();
        }
        rows.iter().map(|&row| self.get(row)).collect()
    }

    pub fn find(&self, key: impl KeyValues) -> Result<Vec<Held<'_>>> {
        match self {
            Self::Files { table, maps } if maps.is_empty() => {
                table.find(key)?.map(|row| row.map(Held::Copied)).collect()
            }
            Self::Files { maps, .. } => {
                let mut rows = Vec::new();
                for (_, file) in maps.iter() {
                    file.find(&key)?
                        .try_for_each(|row| row.map(|row| rows.push(Held::Mapped(row))))?;
                }
                Ok(rows)
            }
            Self::Mududb { .. } => Err(ErrorKind::NoIndex(
                "a MuduDB table has no index; write it to a file with a key".into(),
            )
            .into()),
        }
    }

    /// The file that holds a row, and the row's number there.
    pub fn locate(&self, row: u64) -> (Option<&Path>, u64) {
        match self {
            Self::Files { table, .. } => {
                table.locate(row).map_or((None, row), |(file, row)| (file.path(), row))
            }
            Self::Mududb { .. } => (None, row),
        }
    }

    pub fn batches(&self, rows: Range<u64>) -> BatchReader<'static> {
        match self {
            Self::Files { maps, .. } if maps.len() == 1 => {
                BatchReader::from_file_range(&maps[0].1, rows)
            }
            Self::Files { table, .. } => BatchReader::from_scan(table.scan_range(rows)),
            Self::Mududb { table, .. } => BatchReader::from_table_range(table, rows),
        }
    }

    /// The faults of each page or other short step in turn.
    pub fn verify(&self) -> Box<dyn Iterator<Item = Vec<tupleview::Error>> + Send + '_> {
        match self {
            Self::Files { table, .. } => Box::new(
                table
                    .files()
                    .flat_map(|file| file.verify_pages().map(|(_, faults)| faults))
                    .chain([Vec::from_iter(table.check_keys().err())]),
            ),
            Self::Mududb { table, .. } => Box::new(table.verify().map(|fault| vec![fault])),
        }
    }
}
