//! Replacing and removing rows by key. The changes are stored in indexed files, so memory holds
//! only a few bits for each of them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::describe::{each_key, usable_key};
use super::filter::Filter;
use super::workshop::{Base, Planned, Workshop};
use crate::error::{ErrorKind, Result};
use crate::file::format::columns::Columns;
use crate::file::format::commit::{Commit, Entry, Ids, cut};
use crate::file::format::index::FileKey;
use crate::file::storage::Positioned;
use crate::file::table::files::odd_key;
use crate::file::table::{FileReader, Find};
use crate::{OwnedTuple, TupleView};

/// One index lookup costs about as much as scanning this many keys.
const SCANNED_PER_LOOKUP: u64 = 32;

/// The changes (the rows of an upsert, or the keys of a deletion) and the work done on them so far.
pub struct Keyed {
    /// `true` for the rows of an upsert, and `false` for the keys of a deletion.
    has_rows: bool,
    changes: Vec<Planned>,
    /// The columns of the files in `changes`.
    columns: Arc<Columns>,
    all: Filter,
    repeated: Filter,
    /// One bit for each row of the changes, set once a row with its key has been written to the
    /// table.
    placed: Vec<u64>,
    /// This is `None` before the first attempt, and after an attempt that failed partway.
    done: Option<Done>,
}

/// The result of an attempt. A retry can reuse it as long as every part that held one of the keys
/// is still in the table.
#[derive(Default)]
struct Done {
    /// What happened to each part of the table, by the part's name.
    outcomes: HashMap<String, Outcome>,
    /// The new parts that hold the rows whose keys were not in the table.
    added: Option<Vec<Planned>>,
}

#[derive(Default)]
struct Outcome {
    /// `None` if the part stays as it is.
    parts: Option<Vec<Planned>>,
    matches: u64,
}

/// What becomes of a row that has one of the keys.
enum Fate {
    Replaced(OwnedTuple),
    Removed,
}

impl Keyed {
    /// `changes` must be readable as `columns` without conversion, and be indexed by their key.
    pub fn new(
        shop: &Workshop<'_>,
        changes: Vec<Planned>,
        columns: Arc<Columns>,
        has_rows: bool,
    ) -> Result<Self> {
        let count = changes.iter().map(|part| part.entry.facts.rows.get()).sum();
        let (all, repeated) = (Filter::for_hashes(count), Filter::for_hashes(count));
        let placed = vec![0; count.div_ceil(64) as usize];
        let mut this = Self { has_rows, changes, columns, all, repeated, placed, done: None };
        let changes = this.open(shop)?;
        let Self { all, repeated, .. } = &mut this;
        each_change(&changes, |key, row| {
            let hash = key.desc.united_hash(row);
            if all.may_have(hash) {
                repeated.add(hash)
            } else {
                all.add(hash)
            }
            Ok(true)
        })?;
        Ok(this)
    }

    /// Opens the changes as a table. Committing renames their files, so each attempt opens them
    /// again.
    fn open(&self, shop: &Workshop<'_>) -> Result<Base> {
        let parts = self.changes.iter().map(Planned::entry_now).collect();
        Base::new(
            shop.staging,
            Commit { parts, columns: Arc::clone(&self.columns), ..Commit::void(0) },
        )
    }

    /// Returns how many rows of the table had one of the keys in the last call to `apply`.
    pub fn matches(&self) -> u64 {
        self.done
            .iter()
            .flat_map(|done| done.outcomes.values())
            .map(|outcome| outcome.matches)
            .sum()
    }

    /// Returns the parts of `base` with the changes applied. If a part must be rewritten before it
    /// can be searched, `conform` returns its replacements. Parts that an earlier call handled are
    /// not read again.
    pub fn apply(
        &mut self,
        shop: &Workshop<'_>,
        base: &Base,
        columns: &Columns,
        conform: &dyn Fn(usize) -> Result<Option<Vec<Planned>>>,
    ) -> Result<Vec<Planned>> {
        let (changes, parts) = (self.open(shop)?, &base.commit().parts);
        let live: HashSet<_> = parts.iter().map(|part| &*part.name).collect();
        let is_stale =
            |(name, outcome): (&String, &Outcome)| outcome.matches > 0 && !live.contains(&**name);
        let good = self.done.take().filter(|done| !done.outcomes.iter().any(is_stale));
        if good.is_none() {
            self.placed.fill(0);
        }
        let Done { mut outcomes, added } = good.unwrap_or_default();
        let unseen =
            Vec::from_iter((0..parts.len()).filter(|&at| !outcomes.contains_key(&parts[at].name)));
        let reached = unseen.iter().map(|&at| &parts[at]).filter(|part| self.reaches(part));
        shop.expect(reached.map(|part| part.facts.rows.get()).sum());
        for index in unseen {
            let outcome = match conform(index)? {
                None if !self.reaches(&parts[index]) => Outcome::default(),
                None => {
                    self.apply_to(shop, &changes, (&base.open(index)?, &parts[index]), columns)?
                }
                Some(conformed) => {
                    let (mut parts, mut matches) = (Vec::new(), 0);
                    for part in conformed {
                        let file =
                            part.staged.as_ref().expect("it has just been written").open()?;
                        shop.expect(part.entry.facts.rows.get());
                        let outcome =
                            self.apply_to(shop, &changes, (&file, &part.entry), columns)?;
                        parts.extend(outcome.parts.unwrap_or_else(|| vec![part]));
                        matches += outcome.matches;
                    }
                    Outcome { parts: Some(parts), matches }
                }
            };
            outcomes.insert(parts[index].name.clone(), outcome);
        }
        let added = added.map_or_else(|| self.unplaced(shop, &changes), Ok)?;
        let rewritten = |part: &Entry| outcomes[&part.name].parts.clone();
        let parts = parts
            .iter()
            .flat_map(|part| rewritten(part).unwrap_or_else(|| vec![Planned::kept(part)]));
        let parts = parts.chain(added.iter().cloned()).collect();
        self.done = Some(Done { outcomes, added: Some(added) });
        Ok(parts)
    }

    fn reaches(&self, Entry { bounds: [low, high], .. }: &Entry) -> bool {
        self.changes.iter().any(|it| it.entry.bounds[0] <= *high && *low <= it.entry.bounds[1])
    }

    fn apply_to(
        &mut self,
        shop: &Workshop<'_>,
        changes: &Base,
        (file, part): (&FileReader, &Entry),
        columns: &Columns,
    ) -> Result<Outcome> {
        let key = usable_key(file, &part.ids, columns).ok_or_else(|| file.blame(odd_key()))?;
        if !self.is_any_in(changes, (file, part), key)? {
            shop.advance(part.facts.rows.get());
            return Ok(Outcome::default());
        }
        let (mut out, mut matches) = (shop.parts(columns, file.page_size()), 0);
        out.within = Some(&part.bounds);
        shop.copy(file, &part.ids, columns, |stored, row| {
            let own = key.view(stored)?;
            let fate =
                self.all.may_have(key.desc.united_hash(own)).then(|| self.take(changes, own));
            let Some(fate) = fate.transpose()?.flatten() else { return out.push(row) };
            matches += 1;
            if let Fate::Replaced(new) = fate { out.push(new.view()) } else { Ok(()) }
        })?;
        Ok(Outcome { parts: Some(out.finish()?), matches })
    }

    /// Returns whether the part holds any of the changed keys. It looks up the keys of the smaller
    /// side in the other side, and stops at the first match.
    fn is_any_in(
        &self,
        changes: &Base,
        (file, part): (&FileReader, &Entry),
        key: &FileKey,
    ) -> Result<bool> {
        let (rows, mut is_found, mut encoded) = (part.facts.rows.get(), false, Vec::new());
        if changes.table().row_count()?.saturating_mul(SCANNED_PER_LOOKUP) < rows {
            each_change(changes, |key, row| {
                encoded.clear();
                key.desc.encode_united(row, &mut encoded);
                is_found = (&*part.bounds[0]..=&*part.bounds[1]).contains(&cut(&encoded))
                    && has_key(file, row)?;
                Ok(!is_found)
            })?;
        } else {
            each_key(file, key, 0..rows, |row| {
                is_found =
                    self.all.may_have(key.desc.united_hash(row)) && has_key(changes.table(), row)?;
                Ok(!is_found)
            })?;
        }
        Ok(is_found)
    }

    /// Decides what becomes of a row with this key, or returns `None` if no change has the key. In
    /// an upsert, the first such row is replaced by the last change with the key, and later ones
    /// are removed.
    #[inline(never)]
    fn take(&mut self, changes: &Base, key: TupleView<'_>) -> Result<Option<Fate>> {
        let (Some(mut found), mut last) = (find(changes.table(), key)?, None) else {
            return Ok(None);
        };
        while let Some(row) = found.next().transpose()? {
            if !self.has_rows || self.place(found.row().unwrap_or(0)) {
                return Ok(Some(Fate::Removed));
            }
            last = Some(row);
        }
        Ok(last.map(Fate::Replaced))
    }

    /// Marks a row of the changes as placed, and says whether it already was.
    fn place(&mut self, row: u64) -> bool {
        let (word, bit) = (&mut self.placed[(row / 64) as usize], 1 << (row % 64));
        std::mem::replace(word, *word | bit) & bit != 0
    }

    /// Writes a row for each key that no part had.
    fn unplaced(&mut self, shop: &Workshop<'_>, changes: &Base) -> Result<Vec<Planned>> {
        let (columns, mut number) = (Arc::clone(&self.columns), 0);
        let Some(first) =
            self.changes.first().filter(|_| self.has_rows).and_then(|it| it.staged.clone())
        else {
            return Ok(Vec::new());
        };
        let mut out = shop.parts(&columns, first.open()?.page_size());
        shop.expect(changes.table().row_count()?);
        for (index, part) in changes.commit().parts.iter().enumerate() {
            let file = changes.open(index)?;
            let key = key_of_change(&file, &part.ids, &columns);
            shop.copy(&file, &part.ids, &columns, |stored, row| {
                number += 1;
                let own = key.view(stored)?;
                if !self.repeated.may_have(key.desc.united_hash(own)) {
                    return if self.place(number - 1) { Ok(()) } else { out.push(row) };
                }
                if let Some(Fate::Replaced(last)) = self.take(changes, own)? {
                    out.push(last.view())
                } else {
                    Ok(())
                }
            })?;
        }
        out.finish()
    }
}

fn key_of_change<'f>(file: &'f FileReader, ids: &Ids, columns: &Columns) -> &'f FileKey {
    usable_key(file, ids, columns).expect("the changes have been given the table's key")
}

/// Calls `visit` with the key of each change, until it returns `false`.
fn each_change(
    changes: &Base,
    mut visit: impl FnMut(&FileKey, TupleView<'_>) -> Result<bool>,
) -> Result<()> {
    let (Commit { parts, columns, .. }, mut wants_more) = (changes.commit(), true);
    for (index, part) in parts.iter().enumerate() {
        if wants_more {
            let file = changes.open(index)?;
            let key = key_of_change(&file, &part.ids, columns);
            each_key(&file, key, 0..part.facts.rows.get(), |row| {
                visit(key, row).inspect(|&more| wants_more = more)
            })?;
        }
    }
    Ok(())
}

/// Looks up a key. Returns `None` if the key has a NULL that the table's column does not allow,
/// which happens when the rows were written before the column became nullable.
fn find<'t>(table: &'t FileReader, key: TupleView<'_>) -> Result<Option<Find<'t, Positioned>>> {
    let values = (0..key.layout().schema().len()).map(|at| key.value(at));
    match table.find(values.collect::<Result<Vec<_>>>()?) {
        Err(error) if matches!(error.kind(), ErrorKind::UnexpectedNull) => Ok(None),
        found => found.map(Some),
    }
}

fn has_key(table: &FileReader, key: TupleView<'_>) -> Result<bool> {
    Ok(find(table, key)?.into_iter().flatten().next().transpose()?.is_some())
}
