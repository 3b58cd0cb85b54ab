//! The changes that bring rows: appending, upserting and overwriting.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::admit::{Admission, Claims, conformed, names_by_ids};
use super::keyed::Keyed;
use super::merge::Occasion;
use super::race::{Next, conflict};
use super::workshop::{Base, Planned, Staged, Workshop};
use crate::Field;
use crate::error::{Error, ErrorKind, Result};
use crate::file::format::columns::{Column, Columns};
use crate::file::format::commit::{Commit, Operation};
use crate::file::table::FileReader;

/// How new rows are combined with the rows that a table already has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteMode {
    /// The new rows are added after the existing rows.
    Append,
    /// Each new row replaces all the existing rows that have its key, or is added at the end if
    /// there are none. If several new rows have the same key, the last one wins.
    Upsert,
    /// The new rows replace the rows, the schema and the key of the version that the writer started
    /// from. Rows that others have appended since that version are kept.
    Overwrite,
}

pub struct Load<'a> {
    pub shop: &'a Workshop<'a>,
    pub mode: WriteMode,
    pub files: Vec<Rc<Staged>>,
    pub claims: &'a Claims,
    /// The version that the rows were made for.
    pub seen: &'a Commit,
    pub admitted: Option<Admitted>,
}

/// Work that a retry can reuse, as long as the table's columns have not changed.
pub struct Admitted {
    earlier: Arc<Columns>,
    columns: Arc<Columns>,
    recast: HashSet<u32>,
    emptied: HashSet<u32>,
    page_size: usize,
    parts: Vec<Planned>,
    keyed: Option<Keyed>,
    /// The replacements that were written for parts of the table, by the name of the replaced part.
    rewritten: HashMap<String, Vec<Planned>>,
}

impl Load<'_> {
    pub fn apply(&mut self, base: &Base) -> Result<Option<Next>> {
        let (shop, commit) = (self.shop, base.commit());
        let is_good =
            |it: &Admitted| it.earlier == commit.columns && self.mode != WriteMode::Overwrite;
        let admitted = self.admitted.take().filter(is_good).map_or_else(|| self.admit(base), Ok)?;
        let Admitted { columns, recast, emptied, page_size, parts: new, keyed, rewritten, .. } =
            self.admitted.insert(admitted);
        let conform = |index| conform(shop, base, index, columns, recast);
        let (operation, mut parts): (_, Vec<Planned>) = match (self.mode, keyed) {
            (WriteMode::Overwrite, _) => (Operation::Overwrite, new.clone()),
            (_, Some(keyed)) => (Operation::Upsert, keyed.apply(shop, base, columns, &conform)?),
            (_, None) => {
                let mut parts = Vec::new();
                for (index, part) in commit.parts.iter().enumerate() {
                    let known = rewritten.get(&part.name).cloned();
                    match known.map_or_else(|| conform(index), |known| Ok(Some(known)))? {
                        Some(new) => parts
                            .extend_from_slice(rewritten.entry(part.name.clone()).or_insert(new)),
                        None => parts.push(Planned::kept(part)),
                    }
                }
                (Operation::Append, parts.into_iter().chain(new.iter().cloned()).collect())
            }
        };
        if !emptied.is_empty() && self.mode != WriteMode::Overwrite {
            let kept = parts.iter_mut().filter(|part| part.staged.is_none());
            kept.for_each(|part| part.entry.ids = part.entry.ids.without(emptied));
        }
        Ok(Some(Next { operation, columns: Arc::clone(columns), parts, page_size: *page_size }))
    }

    fn admit(&self, base: &Base) -> Result<Admitted> {
        let (commit, overwrites) = (base.commit(), self.mode == WriteMode::Overwrite);
        let table = Some(&*commit.columns).filter(|_| !overwrites && !commit.info().is_void());
        let (mut admission, none) = (Admission::to(table, commit.columns.last_id), Columns::none());
        let seen = match table {
            Some(_) if commit.last_overwrite == self.seen.last_overwrite => &self.seen.columns,
            Some(table) => table,
            None => &none,
        };
        let mut page_size = commit.page_size;
        for staged in &self.files {
            let file = staged.open()?;
            let names = self.claims.names(file.schema(), seen, table.unwrap_or(&none));
            admission.add(&file, (self.claims, &names), occasion_of(&file)?)?;
            page_size = file.page_size();
        }
        let survivors = if overwrites { self.appended_since(commit)? } else { Vec::new() };
        for &index in &survivors {
            let claims = Claims { declared: Some(HashSet::new()), desc: None };
            let names = names_by_ids(&commit.parts[index].ids, &commit.columns);
            admission
                .add(&base.open(index)?, (&claims, &names), Occasion::Stored)
                .map_err(unfit_survivor)?;
        }
        let columns = Arc::new(admission.columns.expect("there is at least one file"));
        if self.mode == WriteMode::Upsert && columns.key.is_empty() {
            return Err(no_key("an upsert"));
        }
        let staged = self.files.iter().map(|staged| (staged.open(), Some(staged)));
        let files = staged.chain(survivors.iter().map(|&index| (base.open(index), None)));
        let mut parts = Vec::new();
        for ((file, staged), ids) in files.zip(admission.ids) {
            parts.extend(conformed(self.shop, (&file?, staged), ids, &columns)?);
        }
        let keyed = (self.mode == WriteMode::Upsert)
            .then(|| Keyed::new(self.shop, parts.clone(), Arc::clone(&columns), true));
        let (earlier, recast, keyed) =
            (Arc::clone(&commit.columns), admission.recast, keyed.transpose()?);
        Ok(Admitted {
            earlier,
            columns,
            recast,
            emptied: admission.emptied,
            page_size,
            parts,
            keyed,
            rewritten: HashMap::new(),
        })
    }

    /// Returns the positions of the parts that were appended since the overwrite started. Fails if
    /// another writer did more than append, because the new parts could then hold rows that the
    /// overwrite is meant to replace.
    fn appended_since(&self, now: &Commit) -> Result<Vec<usize>> {
        let seen: HashSet<_> = self.seen.parts.iter().map(|part| &part.name).collect();
        let new =
            Vec::from_iter((0..now.parts.len()).filter(|&at| !seen.contains(&now.parts[at].name)));
        let today = now.columns.fields_by_id();
        let is_altered = |(field, column): (&Field, &Column)| {
            today.get(&column.id).is_none_or(|now| now.name() != field.name())
        };
        // A part that relies on a column's default cannot be kept, because the overwrite's columns
        // do not have that default.
        let reads_default = |&at: &usize| {
            let mut with_default =
                now.columns.each.iter().filter(|column| column.default.is_some());
            with_default.any(|column| !now.parts[at].ids.iter().any(|id| id == column.id))
        };
        if now.last_overwrite != self.seen.last_overwrite
            || new.iter().any(reads_default)
            || now.parts.len() - new.len() != seen.len()
            || self.seen.columns.iter().any(is_altered)
        {
            return Err(conflict(format!(
                "another writer has done more than append since version {}, and the overwrite would \
                 undo that; start it again",
                self.seen.number
            )));
        }
        Ok(new)
    }
}

fn occasion_of(file: &FileReader) -> Result<Occasion> {
    Ok(if file.row_count()? == 0 { Occasion::NoRows } else { Occasion::NewRows })
}

fn unfit_survivor(error: Error) -> Error {
    match error.kind() {
        ErrorKind::SchemaMismatch(_) => conflict(format!(
            "rows that were appended during the overwrite do not suit its schema ({error})"
        )),
        _ => error,
    }
}

pub fn no_key(change: &str) -> Error {
    ErrorKind::NoIndex(format!("{change} needs a table that has a key, and this has none").into())
        .into()
}

/// Rewrites a part of the table that lacks the index of the key, or stores one of the `recast` columns.
pub fn conform(
    shop: &Workshop<'_>,
    base: &Base,
    index: usize,
    columns: &Columns,
    recast: &HashSet<u32>,
) -> Result<Option<Vec<Planned>>> {
    let part = &base.commit().parts[index];
    let lacks_index = !columns.key.is_empty() && !part.is_indexed();
    let is_recast = !recast.is_empty() && part.ids.iter().any(|id| recast.contains(&id));
    (lacks_index || is_recast)
        .then(|| shop.rewritten(&base.open(index)?, &part.ids, columns))
        .transpose()
}
