//! The catalogs: tables like any other, except that their values are MessagePack and not tuples.

use std::collections::BTreeMap;
use std::path::Path;

use super::messagepack::Reader;
use super::partitioning::{Binding, Rule, decode_placement};
use super::{ColumnDef, Partitioning, Table, TableDesc, VALUE, paths};
use crate::error::{Error, Result};
use crate::{DataType, Field};

// The ids of the catalogs themselves.
const TABLES: u128 = 1;
const RULES: u128 = 2;
const BINDINGS: u128 = 3;
const PLACEMENTS: u128 = 4;

/// The catalog's description of one table. [`Database`](super::Database) has an example.
#[derive(Clone, Debug)]
pub struct TableInfo {
    id: u128,
    name: String,
    desc: Result<TableDesc>,
    partitioning: Result<Option<Partitioning>>,
}

impl TableInfo {
    /// Returns the table's id, which appears in the names of its files.
    pub fn id(&self) -> u128 {
        self.id
    }

    /// Returns the table's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the table's columns and their layout.
    ///
    /// # Errors
    /// Fails if a column has an unsupported type, or if the catalog's column definitions contradict
    /// each other.
    pub fn desc(&self) -> Result<&TableDesc> {
        self.desc.as_ref().map_err(Error::clone)
    }

    /// Returns how the table is partitioned, or `None` if it is not partitioned.
    ///
    /// # Errors
    /// Fails if the partition catalogs are damaged so that the answer is not known.
    pub fn partitioning(&self) -> Result<Option<&Partitioning>> {
        self.partitioning.as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    fn decode(reader: &mut Reader<'_>, partitions: &Partitions) -> Result<(u128, Self)> {
        reader.record("a table", 5)?;
        let (id, name) = (reader.id()?, reader.text()?.to_owned());
        let columns = reader.list(StoredColumn::decode)?;
        let (key, value) = (reader.list(Reader::number)?, reader.list(Reader::number)?);
        let names: Vec<_> = columns.iter().map(|column| column.name).collect();
        let (desc, partitioning) = (describe(&columns, &key, &value), partitions.of(id, &names));
        Ok((id, Self { id, name, desc, partitioning }))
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
        let items = reader.grown_record("a column", 6..=8)?;
        let (_id, name, kind) = (reader.id()?, reader.text()?, reader.text()?);
        reader.record("a type", 2)?;
        let (_kind_again, parameters) = (reader.text()?, reader.text()?);
        // Skip the column's positions, which the table's key and value lists also give.
        reader.skip().and_then(|()| reader.skip())?;
        let nullable = items < 7 || reader.bool()?;
        // The last item marks a filesystem column, which is stored like any other u128.
        (7..items).try_for_each(|_| reader.skip())?;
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

/// The live rows of one catalog, by id.
struct Rows<T> {
    by_id: BTreeMap<u128, T>,
    /// The faults in the catalog. Each may hide a row.
    faults: Vec<Error>,
}

/// Opens a catalog. Catalog writes are not in the transaction log, but their timestamps come from a
/// clock, so the highest timestamp identifies the live version.
fn open(folder: &Path, id: u128) -> Result<Table> {
    let definition = Field::new("definition", DataType::Binary.nullable());
    let desc = TableDesc::new([Field::new("table", DataType::U128)], [definition])?;
    let [key, value] = paths::pair(folder, id, 0);
    Table::open(&desc, key, value)
}

impl<T> Rows<T> {
    /// Decodes every live row. The second argument of `decode` adds the row's position to an error,
    /// for errors that `decode` stores in its result instead of returning.
    fn read(
        catalog: &Table,
        what: impl Fn(&T) -> String,
        decode: impl Fn(&mut Reader<'_>, &dyn Fn(Error) -> Error) -> Result<(u128, T)>,
    ) -> Self {
        let read_row = |row| {
            let blame = |error| catalog.blame(row, VALUE, error);
            let [key, value] = catalog.records(row)?;
            let mut reader = Reader(value);
            let (id, item) = decode(&mut reader, &blame).map_err(blame)?;
            reader.end().map_err(blame)?;
            let why = if key != id.to_be_bytes() {
                format!("the row describes {}, other than that of its key", what(&item))
            } else if catalog.index.entries[row].may_be_deleted {
                format!("a lost page may have dropped {}", what(&item))
            } else {
                return Ok((id, item));
            };
            Err(blame(Error::corrupt(why)))
        };
        let mut rows = Self { by_id: BTreeMap::new(), faults: catalog.index.damage.clone() };
        for row in 0..catalog.index.entries.len() {
            match read_row(row) {
                Ok((id, item)) => drop(rows.by_id.insert(id, item)),
                Err(fault) => rows.faults.push(fault),
            }
        }
        rows
    }

    /// Reads a catalog that a directory need not have. If the catalog opens, it is added to
    /// `opened`.
    fn read_optional(
        folder: &Path,
        id: u128,
        opened: &mut Vec<Table>,
        decode: impl Fn(&mut Reader<'_>) -> Result<(u128, T)>,
    ) -> Self {
        match paths::was_made(folder, id, 0).then(|| open(folder, id)).transpose() {
            Ok(Some(catalog)) => {
                let rows = Self::read(&catalog, |_| "an entry".into(), |reader, _| decode(reader));
                opened.push(catalog);
                rows
            }
            other => Self { by_id: BTreeMap::new(), faults: Vec::from_iter(other.err()) },
        }
    }
}

struct Partitions {
    rules: Rows<Rule>,
    /// The bindings, by table id.
    bindings: Rows<Binding>,
}

impl Partitions {
    fn of(&self, table: u128, columns: &[&str]) -> Result<Option<Partitioning>> {
        let Some(binding) = self.bindings.by_id.get(&table) else {
            return self.bindings.faults.first().cloned().map_or(Ok(None), Err);
        };
        binding.resolve(&self.rules.by_id, columns).map(Some).ok_or_else(|| {
            let unknown =
                || Error::corrupt("the table's partition rule or its columns are unknown");
            self.rules.faults.first().cloned().unwrap_or_else(unknown)
        })
    }
}

pub(super) struct Catalog {
    /// The catalogs themselves.
    pub opened: Vec<Table>,
    /// Sorted by name.
    pub live: Vec<TableInfo>,
    /// The faults in the catalog of tables. Each may hide a table.
    pub faults: Vec<Error>,
    pub partition_faults: Vec<Error>,
    /// Every table that any version of a catalog row describes, including dropped tables, so that
    /// their writes in the log can still be decoded.
    pub ever: BTreeMap<u128, TableInfo>,
}

impl Catalog {
    pub fn open(folder: &Path) -> Result<Self> {
        let (tables, mut opened) = (open(folder, TABLES)?, Vec::new());
        let workers = Rows::read_optional(folder, PLACEMENTS, &mut opened, decode_placement);
        let rule = |reader: &mut Reader<'_>| Rule::decode(reader, &workers.by_id);
        let partitions = Partitions {
            rules: Rows::read_optional(folder, RULES, &mut opened, rule),
            bindings: Rows::read_optional(folder, BINDINGS, &mut opened, Binding::decode),
        };

        let what = |info: &TableInfo| format!("the table {:?}", info.name);
        let Rows { by_id: mut ever, faults } = Rows::read(&tables, what, |reader, blame| {
            let (id, info) = TableInfo::decode(reader, &partitions)?;
            Ok((id, TableInfo { desc: info.desc.map_err(blame), ..info }))
        });
        let mut live: Vec<_> = ever.values().cloned().collect();
        live.sort_by(|a, b| a.name.cmp(&b.name));
        let pages = tables.partitions().iter().flat_map(|partition| partition.value_file().pages());
        for (_, record) in pages.flatten().flat_map(|page| page.records()) {
            if let Ok((id, info)) = TableInfo::decode(&mut Reader(record), &partitions) {
                ever.entry(id).or_insert(info);
            }
        }

        opened.insert(0, tables);
        let partition_faults =
            [partitions.rules.faults, partitions.bindings.faults, workers.faults].concat();
        Ok(Self { opened, live, faults, partition_faults, ever })
    }
}
