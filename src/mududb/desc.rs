//! A table's key and value descriptors, derived from its columns as MuduDB does.

use std::fmt;
use std::sync::Arc;

use super::column::{ColumnDef, stored_order};
use super::{KEY, VALUE};
use crate::error::{Error, Result};
use crate::layout::MuduDbHash;
use crate::limits::MAX_TABLE_COLUMNS;
use crate::{
    Column, ColumnType, Dialect, Field, FieldKey, Layout, Schema, TupleDesc, TupleOptions,
};

/// Describes a table's columns, and how they are laid out in its key tuple and its value tuple.
/// Cloning it takes O(1).
///
/// [`Database`](super::Database) reads descriptors from the catalog. Build one yourself to read a
/// table when you have only its two files:
///
/// ```
/// use tupleview::mududb::{ColumnDef, TableDesc};
/// use tupleview::{DataType, Field};
///
/// // CREATE TABLE t (id INT PRIMARY KEY, a TEXT, b VARCHAR(64) NOT NULL, n INT)
/// let desc = TableDesc::new(
///     [Field::new("id", DataType::I32)],
///     [
///         Field::new("a", DataType::Text.nullable()).into(),
///         ColumnDef::varchar("b", 64, false),
///         Field::new("n", DataType::I32.nullable()).into(),
///     ],
/// )?;
/// let stored: Vec<_> = desc.value_desc().fields().map(|field| (field.name(), field.null_bit())).collect();
/// assert_eq!(stored, [("n", Some(1)), ("b", None), ("a", Some(0))]);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct TableDesc {
    /// All the columns, described as if they formed one tuple. This only resolves names and makes
    /// handles: no stored tuple has this layout.
    pub(super) columns: TupleDesc,
    pub(super) tuples: [TupleDesc; 2],
    /// For each shown field of `columns`, the tuple that holds it and its index in that tuple.
    pub(super) sources: Arc<[(usize, usize)]>,
}

impl TableDesc {
    /// Derives a table's layout from its columns. `key` lists the columns of the primary key, in
    /// the order of the `PRIMARY KEY` clause. `value` lists the other columns, in the order in
    /// which they were declared. The time is quadratic in the number of columns.
    ///
    /// # Errors
    /// Fails if a name is repeated, if a key column is nullable, if a column has a type that MuduDB
    /// lacks, or if there are [too many](MAX_TABLE_COLUMNS) columns.
    pub fn new(
        key: impl IntoIterator<Item = impl Into<ColumnDef>>,
        value: impl IntoIterator<Item = impl Into<ColumnDef>>,
    ) -> Result<Self> {
        let key: Vec<_> = key.into_iter().map(Into::into).collect();
        let value: Vec<_> = value.into_iter().map(Into::into).collect();
        Self::derive([&key, &value])
    }

    fn derive(lists: [&[ColumnDef]; 2]) -> Result<Self> {
        if lists[KEY].len() + lists[VALUE].len() > MAX_TABLE_COLUMNS {
            return Err(Error::limit("columns", MAX_TABLE_COLUMNS));
        }
        if let Some(column) = lists[KEY].iter().find(|column| column.field.is_nullable()) {
            let error = Error::invalid_schema("a column of the primary key cannot be nullable");
            return Err(error.in_field(column.field.name()));
        }
        let fields = lists.into_iter().flatten().map(|column| column.field.clone());
        let columns = TupleDesc::mududb(&Schema::new(fields)?)?;
        Self::join(columns, [derive_tuple(lists[KEY], b'K')?, derive_tuple(lists[VALUE], b'V')?])
    }

    fn join(columns: TupleDesc, tuples: [TupleDesc; 2]) -> Result<Self> {
        let source = |field: &Field| match tuples[KEY].schema().index_of(field.name()) {
            Some(index) => Ok((KEY, index)),
            None => Ok((VALUE, tuples[VALUE].index_of(field.name())?)),
        };
        let sources = columns.schema().fields().iter().map(source).collect::<Result<_>>()?;
        Ok(Self { columns, tuples, sources })
    }

    /// Returns the columns that rows show. Without a projection, the columns of the primary key
    /// come first, and the others follow in the order in which they were declared.
    ///
    /// This can differ from the order in `CREATE TABLE`, because MuduDB does not record where a key
    /// column was declared among the other columns.
    pub fn schema(&self) -> &Schema {
        self.columns.schema()
    }

    /// Returns the columns of the primary key, in the order of the `PRIMARY KEY` clause. Columns
    /// that a projection hides are included.
    pub fn primary_key(&self) -> &[Field] {
        &self.columns.stored_schema().fields()[..self.key_desc().schema().len()]
    }

    /// Returns a typed handle to a column, for use with [`TableRow::get`](super::TableRow::get). It
    /// works like [`Layout::column`](crate::Layout::column).
    ///
    /// # Errors
    /// Fails if there is no such column, or if the column's type is not `T`.
    pub fn column<T: ColumnType>(&self, key: impl FieldKey) -> Result<Column<T>> {
        self.columns.column(key)
    }

    /// Returns a descriptor of the same table that shows only the named columns, in the given
    /// order. Make new handles from it to read its rows.
    ///
    /// # Errors
    /// Fails if a name is not a column of the table, or is repeated.
    pub fn project(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let columns = self.columns.project(names)?;
        let shown = columns.schema().fields().iter().map(Field::name);
        let value = self.value_desc().project(shown.filter(|name| self.part_of(name) == VALUE))?;
        Self::join(columns, [self.key_desc().clone(), value])
    }

    /// Returns the descriptor of the key tuple. It is never a projection, because errors report the
    /// whole key.
    pub fn key_desc(&self) -> &TupleDesc {
        &self.tuples[KEY]
    }

    /// Returns the descriptor of the value tuple. If this `TableDesc` is a projection, so is the
    /// result.
    pub fn value_desc(&self) -> &TupleDesc {
        &self.tuples[VALUE]
    }

    /// Returns the `tuple_schema_hash` of the key file's pages and of the value file's pages. The
    /// hash of a tuple that contains a list or a struct is not known, and is `None`.
    pub(super) fn hashes(&self) -> [Option<u64>; 2] {
        self.tuples.each_ref().map(|tuple| match tuple.mududb_hash {
            MuduDbHash::Known(hash) => Some(hash),
            _ => None,
        })
    }

    pub(super) fn part_of(&self, name: &str) -> usize {
        if self.key_desc().schema().field(name).is_some() { KEY } else { VALUE }
    }
}

fn derive_tuple(columns: &[ColumnDef], role: u8) -> Result<TupleDesc> {
    // MuduDB assigns the null bits before it sorts the columns.
    let mut free_bits = 0..;
    let bit_of = |column: &ColumnDef| column.field.is_nullable().then(|| free_bits.next())?;
    let bits: Vec<_> = columns.iter().map(bit_of).collect();

    let order = stored_order(columns);
    let stored = || order.iter().map(|&index| &columns[index]);
    let schema = Schema::new(stored().map(|column| column.field.clone()))?;
    let options = TupleOptions::new().dialect(Dialect::MuduDb);
    let desc =
        TupleDesc::with_options(&schema, &options.null_bits(order.iter().map(|&i| bits[i])))?;
    let mut layout = Layout::clone(&desc);
    layout.mududb_hash =
        schema_hash(&desc, stored(), role).map_or(MuduDbHash::Unknown, MuduDbHash::Known);
    Ok(TupleDesc::from_layout(layout))
}

fn schema_hash<'a>(
    desc: &TupleDesc,
    stored: impl Iterator<Item = &'a ColumnDef>,
    role: u8,
) -> Option<u64> {
    const FNV_START: u64 = 0xcbf2_9ce4_8422_2325;
    const FNV_PRIME: u64 = 0x100_0000_01b3;
    let number = |number: usize| (number as u32).to_le_bytes();

    let mut bytes = b"mudu.tuple.schema_hash.v1".to_vec();
    bytes.push(role);
    bytes.extend(number(desc.schema().len()));
    for (field, column) in desc.fields().zip(stored) {
        bytes.extend(number(field.slot().start));
        bytes.extend(number(field.slot().len()));
        bytes.push(field.is_fixed_len().into());
        bytes.extend(column.type_id()?.to_le_bytes());
        bytes.extend(number(column.parameters.len()));
        bytes.extend(column.parameters.bytes());
    }
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME);
    Some(bytes.into_iter().fold(FNV_START, step))
}

/// Descriptors are equal if they show the same columns of the same files.
impl PartialEq for TableDesc {
    fn eq(&self, other: &Self) -> bool {
        (&self.columns, &self.tuples) == (&other.columns, &other.tuples)
            && self.hashes() == other.hashes()
    }
}

impl Eq for TableDesc {}

impl fmt::Debug for TableDesc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableDesc")
            .field("schema", self.schema())
            .field("primary_key", &self.primary_key())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use crate::mududb::Database;

    #[test]
    fn hashes_are_those_that_mududb_computed() {
        let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("golden/mududb");
        for case in [
            "all_types",
            "composite_key",
            "damaged_rows",
            "key_only",
            "large_values",
            "small_log",
            "wide_nulls",
        ] {
            let folder = golden.join(case);
            let layout: serde_json::Value =
                serde_json::from_slice(&fs::read(folder.join("layout.json")).unwrap()).unwrap();
            let expected = ["key", "value"].map(|part| {
                let hash = layout[part]["schema_hash"].as_str().unwrap();
                Some(u64::from_str_radix(hash.trim_start_matches("0x"), 16).unwrap())
            });
            let table = Database::open(folder.join("data")).unwrap().table(case).unwrap();
            assert_eq!(table.desc().hashes(), expected, "{case}");
        }
    }
}
