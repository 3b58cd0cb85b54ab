//! Merging small neighbouring parts, and rewriting those that still store a dropped column.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::race::Next;
use super::workshop::{Base, MOST_PART_BYTES, MOST_PART_ROWS, Planned, Workshop};
use crate::Field;
use crate::error::Result;
use crate::file::format::columns::{Column, Columns};
use crate::file::format::commit::{Commit, Entry, Ids, Operation};

pub struct Compaction<'a> {
    pub shop: &'a Workshop<'a>,
    pub merges: Vec<Merge>,
}

/// Neighbouring parts, and what was written in their place.
pub struct Merge {
    /// The name and column ids of each merged part. The name alone is not enough, because an
    /// overwrite can keep a part and give its fields other ids.
    sources: Vec<(String, Ids)>,
    columns: Arc<Columns>,
    parts: Vec<Planned>,
}

impl Compaction<'_> {
    /// Plans the compaction of `base`. On a retry, it keeps the merges whose source parts are still
    /// in the table, and starts afresh only if no merge is left.
    pub fn apply(&mut self, base: &Base) -> Result<Option<Next>> {
        let commit = base.commit();
        let positions: HashMap<_, _> =
            commit.parts.iter().map(|part| &part.name).zip(0..).collect();
        self.merges.retain(|merge| merge.is_good_for(commit, &positions));
        if self.merges.is_empty() {
            let groups = groups(commit);
            let grouped = groups.iter().flat_map(|group| &commit.parts[group.clone()]);
            self.shop.expect(grouped.map(|part| part.facts.rows.get()).sum());
            self.merges =
                groups.into_iter().map(|group| self.merge(base, group)).collect::<Result<_>>()?;
        }
        let (mut parts, mut rest) = (Vec::new(), 0);
        for merge in &self.merges {
            let start: usize = positions[&merge.sources[0].0];
            parts.extend(
                commit.parts[rest..start]
                    .iter()
                    .map(Planned::kept)
                    .chain(merge.parts.iter().cloned()),
            );
            rest = start + merge.sources.len();
        }
        parts.extend(commit.parts[rest..].iter().map(Planned::kept));
        let (columns, page_size) = (Arc::clone(&commit.columns), commit.page_size);
        Ok(Some(Next { operation: Operation::Compact, columns, parts, page_size })
            .filter(|_| rest > 0))
    }

    fn merge(&self, base: &Base, group: Range<usize>) -> Result<Merge> {
        let Commit { columns, parts, page_size, .. } = base.commit();
        let mut out = self.shop.parts(columns, *page_size);
        for index in group.clone() {
            self.shop
                .copy(&base.open(index)?, &parts[index].ids, columns, |_, row| out.push(row))?;
        }
        let sources =
            parts[group].iter().map(|part| (part.name.clone(), part.ids.clone())).collect();
        Ok(Merge { sources, columns: Arc::clone(columns), parts: out.finish()? })
    }
}

impl Merge {
    fn is_good_for(&self, commit: &Commit, positions: &HashMap<&String, usize>) -> bool {
        let now =
            positions.get(&self.sources[0].0).map_or(&[][..], |&start| &commit.parts[start..]);
        let today = commit.columns.fields_by_id();
        let is_unchanged = |(field, column): (&Field, &Column)| {
            today.get(&column.id).is_none_or(|now| now.data_type() == field.data_type())
        };
        let same = now
            .iter()
            .zip(&self.sources)
            .filter(|(part, (name, ids))| (&part.name, &part.ids) == (name, ids));
        same.count() == self.sources.len()
            && self.columns.key == commit.columns.key
            && self.columns.iter().all(is_unchanged)
    }
}

/// Returns the runs of parts to rewrite. Only parts below half of both size limits are merged, so
/// that the same rows are not rewritten by every compaction.
fn groups(commit: &Commit) -> Vec<Range<usize>> {
    let live: HashSet<_> = commit.columns.ids().collect();
    let is_outdated = |part: &Entry| {
        (!commit.columns.key.is_empty() && !part.is_indexed())
            || part.ids.iter().any(|id| !live.contains(&id))
    };
    let (mut groups, mut filled) = (Vec::<Range<usize>>::new(), None);
    for (index, part) in commit.parts.iter().enumerate() {
        let (rows, size) = (part.facts.rows.get(), part.facts.size.get());
        let is_small = rows < MOST_PART_ROWS / 2 && size < MOST_PART_BYTES / 2;
        let together = filled
            .filter(|_| is_small)
            .map(|(all_rows, all_size)| (all_rows + rows, size.saturating_add(all_size)));
        filled = match (together, groups.last_mut()) {
            (Some((rows, size)), Some(group))
                if rows <= MOST_PART_ROWS && size <= MOST_PART_BYTES =>
            {
                group.end += 1;
                together
            }
            _ => {
                groups.push(index..index + 1);
                is_small.then_some((rows, size))
            }
        };
    }
    groups.retain(|group| group.len() > 1 || is_outdated(&commit.parts[group.start]));
    groups
}
