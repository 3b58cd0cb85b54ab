//! The three catalogs that say how tables are partitioned: rules, bindings and placements.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::messagepack::Reader;
use crate::error::{Error, ErrorKind, Result};

/// Describes how a table is split into ranges.
/// [`TableInfo::partitioning`](super::TableInfo::partitioning) returns it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Partitioning {
    /// The name of the partition rule. Several tables can share one rule.
    pub rule: String,
    /// The columns whose values choose a row's partition.
    pub columns: Vec<String>,
    /// The partitions, in the order in which the rule lists them.
    pub ranges: Arc<[PartitionRange]>,
}

/// One partition of a rule. Each bound holds the text of an SQL literal for each partitioning
/// column, or is `None` if the range is unbounded on that side.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartitionRange {
    /// The partition's [id](super::Partition::id). MuduDB creates the partition's files when it
    /// first uses the partition.
    pub id: u128,
    /// The partition's name in the rule.
    pub name: String,
    /// The lower bound, which is inclusive.
    pub start: Option<Vec<String>>,
    /// The upper bound, which is exclusive.
    pub end: Option<Vec<String>>,
    /// The id of the worker that the partition is placed on, if the catalog names one.
    pub worker: Option<u128>,
}

pub(super) struct Rule {
    name: String,
    ranges: Arc<[PartitionRange]>,
}

impl Rule {
    /// Decodes a rule and its id. `workers` maps each partition to the worker that it is placed on.
    pub fn decode(reader: &mut Reader<'_>, workers: &BTreeMap<u128, u128>) -> Result<(u128, Self)> {
        reader.record("a partition rule", 6)?;
        let (id, name, kind) = (reader.id()?, reader.text()?.to_owned(), reader.text()?);
        if kind != "Range" {
            return Err(ErrorKind::Unsupported(format!("partitions by {kind:?}").into()).into());
        }
        // The columns' types, which MuduDB guesses from the literals.
        reader.skip()?;
        let ranges = reader.list(|reader| {
            reader.record("a partition", 4)?;
            let (id, name) = (reader.id()?, reader.text()?.to_owned());
            let (start, end, worker) = (bound(reader)?, bound(reader)?, workers.get(&id).copied());
            Ok(PartitionRange { id, name, start, end, worker })
        })?;
        let _version = reader.number()?;
        Ok((id, Self { name, ranges: ranges.into() }))
    }
}

fn bound(reader: &mut Reader<'_>) -> Result<Option<Vec<String>>> {
    let literal = |reader: &mut Reader<'_>| Ok(String::from_utf8_lossy(&reader.bytes()?).into());
    match reader.variant()? {
        ("Unbounded", false) => Ok(None),
        ("Value", true) => reader.list(literal).map(Some),
        (other, _) => Err(Error::corrupt(format!("{other:?} is no bound of a partition"))),
    }
}

pub(super) struct Binding {
    rule: u128,
    columns: Vec<u64>,
}

impl Binding {
    /// Decodes a binding, and returns it with the id of its table.
    pub fn decode(reader: &mut Reader<'_>) -> Result<(u128, Self)> {
        reader.record("a table's partition rule", 3)?;
        Ok((reader.id()?, Self { rule: reader.id()?, columns: reader.list(Reader::number)? }))
    }

    /// Looks up the rule and names its columns. `columns` lists the table's columns in catalog
    /// order.
    pub fn resolve(&self, rules: &BTreeMap<u128, Rule>, columns: &[&str]) -> Option<Partitioning> {
        let Rule { name, ranges } = rules.get(&self.rule)?;
        let column = |&at: &u64| Some(columns.get(usize::try_from(at).ok()?)?.to_string());
        let named = self.columns.iter().take(columns.len() + 1).map(column);
        let columns = named.collect::<Option<Vec<_>>>().filter(|all| all.len() <= columns.len())?;
        Some(Partitioning { rule: name.clone(), columns, ranges: Arc::clone(ranges) })
    }
}

/// Decodes a placement into the ids of a partition and of its worker.
pub(super) fn decode_placement(reader: &mut Reader<'_>) -> Result<(u128, u128)> {
    reader.record("a partition's placement", 2)?;
    Ok((reader.id()?, reader.id()?))
}
