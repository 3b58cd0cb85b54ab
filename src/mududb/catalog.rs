//! The catalog: a table like any other, except that its values are MessagePack and not tuples.

use std::collections::BTreeMap;

use super::messagepack::Reader;
use super::{ColumnDef, Table, TableDesc, VALUE};
use crate::error::{Error, Result};
use crate::{DataType, Field};

/// What the catalog says of a table. [`Database`](super::Database) has an example.
#[derive(Clone, Debug)]
pub struct TableInfo {
    id: u128,
    name: String,
    desc: Result<TableDesc>,
}

impl TableInfo {
    /// The number in the names of the table's files.
    pub fn id(&self) -> u128 {
        self.id
    }

    /// The table's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The table's columns and their layout.
    ///
    /// # Errors
    /// A column has a type that is not supported, or the columns contradict each other.
    pub fn desc(&self) -> Result<&TableDesc> {
        self.desc.as_ref().map_err(Error::clone)
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader(bytes);
        reader.record("a table", 5)?;
        let (id, name) = (reader.id()?, reader.text()?.to_owned());
        let columns = reader.list(StoredColumn::decode)?;
        let (key, value) = (reader.list(Reader::number)?, reader.list(Reader::number)?);
        reader.end()?;
        Ok(Self { id, name, desc: describe(&columns, &key, &value) })
    }
}

struct StoredColumn<'a> {
    name: &'a str,
    kind: &'a str,
    parameters: &'a str,
    nullable: bool,
}

impl<'a> StoredColumn<'a> {
    fn decode(reader: &mut Reader<'a>) -> Result<Self> {
        reader.record("a column", 8)?;
        let (_id, name, kind) = (reader.id()?, reader.text()?, reader.text()?);
        reader.record("a type", 2)?;
        let (_kind_again, parameters) = (reader.text()?, reader.text()?);
        // Its positions, which the table's two lists give as well.
        reader.skip().and_then(|()| reader.skip())?;
        let nullable = reader.bool()?;
        // Set for a filesystem column, which is stored as any other u128.
        reader.skip()?;
        Ok(Self { name, kind, parameters, nullable })
    }
}

fn describe(columns: &[StoredColumn<'_>], key: &[u64], value: &[u64]) -> Result<TableDesc> {
    let mut positions = [key, value].concat();
    positions.sort_unstable();
    if !positions.into_iter().eq(0..columns.len() as u64) {
        return Err(Error::corrupt("the key and value lists do not name each column once"));
    }
    let list = |positions: &[u64], allows_null: bool| {
        let define = |&position: &u64| {
            let StoredColumn { name, kind, parameters, nullable } = columns[position as usize];
            ColumnDef::stored(name, kind, parameters, nullable && allows_null)
        };
        positions.iter().map(define).collect::<Result<Vec<_>>>()
    };
    TableDesc::new(list(key, false)?, list(value, true)?)
}

pub(super) struct Catalog {
    pub table: Table,
    /// Sorted by name.
    pub live: Vec<TableInfo>,
    /// Each of these may hide a table.
    pub faults: Vec<Error>,
    /// Every table that any version describes, so that the log of a dropped one can be read.
    pub ever: BTreeMap<u128, TableInfo>,
}

impl Catalog {
    pub const TABLE_ID: u128 = 1;

    /// The descriptor whose hashes the catalog's pages have.
    pub fn desc() -> Result<TableDesc> {
        let definition = Field::new("definition", DataType::Binary.nullable());
        TableDesc::new([Field::new("table", DataType::U128)], [definition])
    }

    pub fn new(table: Table) -> Self {
        let (mut live, mut faults) = (Vec::new(), table.index.damage.clone());
        for row in 0..table.index.entries.len() {
            match read_row(&table, row) {
                Ok(info) => live.push(info),
                Err(fault) => faults.push(fault),
            }
        }
        live.sort_by(|a, b| a.name.cmp(&b.name));

        let mut ever: BTreeMap<_, _> = live.iter().map(|info| (info.id, info.clone())).collect();
        let pages = table.partitions().iter().flat_map(|partition| partition.value_file().pages());
        let records = pages.flatten().flat_map(|page| page.records());
        for info in records.flat_map(|(_, record)| TableInfo::decode(record)) {
            ever.entry(info.id).or_insert(info);
        }
        Self { table, live, faults, ever }
    }
}

fn read_row(catalog: &Table, row: usize) -> Result<TableInfo> {
    let blame = |error| catalog.blame(row, VALUE, error);
    let [key, value] = catalog.records(row)?;
    let info = TableInfo::decode(value).map_err(blame)?;
    if key != info.id.to_be_bytes() {
        return Err(blame(Error::corrupt("the row describes a table other than that of its key")));
    }
    if catalog.index.entries[row].is_doubtful {
        let why = format!("a lost page may have dropped the table {:?}", info.name);
        return Err(blame(Error::corrupt(why)));
    }
    Ok(TableInfo { desc: info.desc.map_err(blame), ..info })
}
