//! Letting new files into a table: what they make of its columns, and what must be rewritten for that.

use std::collections::HashSet;
use std::rc::Rc;

use super::describe::{check_in_place, describe, usable_key};
use super::merge::{self, Merged, Occasion, Offer, default_of};
use super::survey::{self, Survey};
use super::workshop::{Planned, Staged, Workshop};
use crate::error::{Error, ErrorKind, Result};
use crate::file::format::columns::{Columns, NO_COLUMN};
use crate::file::format::commit::Ids;
use crate::file::table::FileReader;
use crate::layout::DefaultRecord;
use crate::{Field, Schema, TupleDesc, Value, View};

/// What the writer of some rows has said of their fields.
#[derive(Clone, Default)]
pub struct Claims {
    /// The fields whose types a user gave, if a program inferred the others.
    pub declared: Option<HashSet<String>>,
    /// The descriptor of the rows. That of a derived struct has its aliases and defaults.
    pub desc: Option<TupleDesc>,
}

/// The name that each field of some rows has in the table, or `None` for a column that has been dropped.
pub type Names = Vec<Option<String>>;

impl Claims {
    /// The rows were made for the columns `seen`. A column that was renamed since then takes them along.
    pub fn names(&self, schema: &Schema, seen: &Columns, now: &Columns) -> Names {
        let today = now.fields_by_id();
        let name = |(at, field): (usize, &Field)| {
            let aliases = self.desc.iter().flat_map(|desc| desc.nodes()[at].aliases).copied();
            let mut names =
                [field.name()].into_iter().chain(aliases.filter(|it| schema.field(it).is_none()));
            let Some(column) = names.find_map(|name| seen.named(name)) else {
                return Some(field.name().into());
            };
            today.get(&column.id).map(|field| field.name().into())
        };
        schema.fields().iter().enumerate().map(name).collect()
    }

    /// One for each field that has a name, with its position.
    pub fn offers(&self, schema: &Schema, names: &Names) -> Result<(Vec<usize>, Vec<Offer>)> {
        let named = schema.fields().iter().zip(names).enumerate();
        let offers = named.filter_map(|(at, (field, name))| Some((at, field, name.as_ref()?))).map(
            |(at, field, name)| {
                let is_declared =
                    self.declared.as_ref().is_none_or(|names| names.contains(field.name()));
                let node = self.desc.as_ref().map(|desc| &desc.nodes()[at]);
                let record = node
                    .and_then(|node| Some(DefaultRecord::new(node, node.default?)))
                    .transpose()?;
                let value =
                    record.as_ref().map(|record| View(record.checked()).value(0)).transpose()?;
                let default = value
                    .filter(|value| !matches!(value, Value::Null))
                    .map(|it| default_of(field.field_type(), it));
                let field = Field::new(name, field.field_type().clone());
                Ok((at, Offer { field, is_declared, default: default.transpose()?, survey: None }))
            },
        );
        offers.collect()
    }
}

/// A table's columns while files are let in, one after another.
pub struct Admission {
    /// There are none before the first file of a new table.
    pub columns: Option<Columns>,
    pub last_id: u32,
    /// For each file so far, the column of each of its fields.
    pub ids: Vec<Ids>,
    /// As in [`Merged`].
    pub recast: HashSet<u32>,
    pub emptied: HashSet<u32>,
}

impl Admission {
    pub fn to(columns: Option<&Columns>, last_id: u32) -> Self {
        Self {
            columns: columns.cloned(),
            last_id,
            ids: Vec::new(),
            recast: HashSet::new(),
            emptied: HashSet::new(),
        }
    }

    /// Merges the schema of a file into the table's.
    pub fn add(
        &mut self,
        file: &FileReader,
        (claims, names): (&Claims, &Names),
        occasion: Occasion,
    ) -> Result<()> {
        let (positions, mut offers) = claims.offers(file.schema(), names)?;
        for offer in &mut offers {
            let ours = self.columns.as_ref().and_then(|table| {
                let at = table.desc.schema().index_of(offer.field.name())?;
                Some((table.desc.schema().fields()[at].field_type(), &table.each[at].filled))
            });
            offer.survey = Some(Survey::new(offer.field.field_type(), ours)?);
        }
        survey::take(
            file,
            positions.iter().copied().zip(offers.iter_mut().flat_map(|it| &mut it.survey)),
        )?;
        let Merged { mut columns, ids, recast, emptied } = match &self.columns {
            Some(table) => merge::merge(table, &offers, occasion)?,
            None => merge::first(file.desc(), &offers, self.last_id)?,
        };
        let mut all_ids = vec![NO_COLUMN; names.len()];
        positions.iter().zip(ids).for_each(|(&at, id)| all_ids[at] = id);
        let key = Vec::from_iter(
            file.key().into_iter().flatten().filter_map(|it| file.schema().index_of(it.name())),
        );
        let key_ids = Vec::from_iter(key.iter().map(|&at| all_ids[at]));
        if self.columns.is_none() {
            columns.key = key_ids;
        } else if !key.is_empty() && key_ids != columns.key && occasion != Occasion::Stored {
            return Err(other_key(file.key().into_iter().flatten(), &columns));
        }
        self.recast.extend(recast);
        self.columns = Some(columns);
        if !emptied.is_empty() {
            let emptied = HashSet::from_iter(emptied);
            self.ids.iter_mut().for_each(|ids| *ids = ids.without(&emptied));
            self.emptied.extend(emptied);
        }
        self.ids.push(Ids::new(all_ids));
        Ok(())
    }
}

fn other_key<'a>(theirs: impl IntoIterator<Item = &'a Field>, table: &Columns) -> Error {
    let listed =
        |fields: Vec<&Field>| Vec::from_iter(fields.into_iter().map(Field::name)).join(", ");
    let ours = match table.key_fields() {
        none if none.is_empty() => "no key".into(),
        fields => format!("the key ({})", listed(fields)),
    };
    let theirs = listed(theirs.into_iter().collect());
    let why = format!(
        "the new rows have the key ({theirs}), and the table {ours}; a table keeps its key, so write its rows to a new folder to change that"
    );
    ErrorKind::NoIndex(why.into()).into()
}

/// The parts that a file becomes: itself if it reads in place and has the table's index, and else a rewrite.
pub fn conformed(
    shop: &Workshop<'_>,
    (file, staged): (&FileReader, Option<&Rc<Staged>>),
    ids: Ids,
    columns: &Columns,
) -> Result<Vec<Planned>> {
    let is_indexed = columns.key.is_empty() || usable_key(file, &ids, columns).is_some();
    if file.row_count()? > 0 && is_indexed && check_in_place(file, &ids, columns).is_ok() {
        return Ok(vec![Planned {
            entry: describe(file, ids, columns, None)?,
            staged: staged.cloned(),
        }]);
    }
    shop.rewritten(file, &ids, columns)
}

/// The names that the fields of a listed part have today.
pub fn names_by_ids(ids: &Ids, columns: &Columns) -> Names {
    let today = columns.fields_by_id();
    ids.iter().map(|id| today.get(&id).map(|field| field.name().into())).collect()
}
