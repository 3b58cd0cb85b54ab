//! Admitting new files to a table: how they change its columns, and what must then be rewritten.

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

/// What the writer of some new rows has stated about their fields.
#[derive(Clone, Default)]
pub struct Claims {
    /// The fields whose types a user declared; the others were inferred. `None` means that all were
    /// declared.
    pub declared: Option<HashSet<String>>,
    /// The descriptor of the rows. If it comes from a derived struct, it has the struct's aliases
    /// and defaults.
    pub desc: Option<TupleDesc>,
}

/// The name that each field of some rows has in the table, or `None` for a column that has been dropped.
pub type Names = Vec<Option<String>>;

impl Claims {
    /// Returns the current column name for each field of `schema`. The rows were made for the
    /// columns `seen`, so a field follows its column through any rename since then.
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

    /// Returns the positions of the fields whose columns have not been dropped, and an offer for
    /// each.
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

/// The state of a table's columns while new files are admitted one after another.
pub struct Admission {
    /// This is `None` until the first file of a new table has been admitted.
    pub columns: Option<Columns>,
    pub last_id: u32,
    /// For each file so far, the column of each of its fields.
    pub ids: Vec<Ids>,
    /// `recast` and `emptied` collect the fields of the same names in [`Merged`], over all the
    /// files.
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

/// Returns the parts that a new file becomes. The file is used as it is if its rows can be read
/// without conversion and it has the table's index. Otherwise it is rewritten.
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

/// Returns the current column name for each field of a committed part.
pub fn names_by_ids(ids: &Ids, columns: &Columns) -> Names {
    let today = columns.fields_by_id();
    ids.iter().map(|id| today.get(&id).map(|field| field.name().into())).collect()
}
