//! Committing a change: the one place that gives a version its number.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use bytes::Bytes;

use super::take_in::take_in;
use super::workshop::{Base, Planned};
use crate::error::{Error, ErrorKind, Result};
use crate::file::format::columns::Columns;
use crate::file::format::commit::{Commit, Operation};
use crate::file::storage::Rights;
use crate::file::storage::disk::{attempt, sync_folder};
use crate::file::storage::folder::{Listing, PartName, commit_path};
use crate::file::storage::staging::{Race, Staging, name_part};
use crate::file::table::versions::{self, Contents, is_not_found};

/// The limit on commit attempts. Every lost race means that another writer committed, so the limit
/// is reached only if other writers never pause.
const MOST_RACES: usize = 10_000;

/// The next version, as a change has planned it.
pub struct Next {
    pub operation: Operation,
    pub columns: Arc<Columns>,
    pub parts: Vec<Planned>,
    pub page_size: usize,
}

pub struct Committer {
    pub staging: Staging,
    /// For a folder without commits: its files, and the version 0 that was computed from them.
    taken_in: Mutex<Option<(Vec<PathBuf>, Commit)>>,
}

impl Committer {
    pub fn new(staging: Staging) -> Self {
        Self { staging, taken_in: None.into() }
    }

    /// Returns the newest version, and the folder listing in which it was found. For a folder
    /// without commits, it computes version 0 but does not write it.
    pub fn newest(&self) -> Result<(Commit, Listing)> {
        let (paths, listing) = match versions::newest(&self.staging.folder)? {
            (Contents::Committed(commit), listing) => return Ok((commit, listing)),
            (Contents::Loose(paths), listing) => (paths, listing),
        };
        let mut known = self.taken_in.lock().unwrap_or_else(PoisonError::into_inner);
        let commit = match known.take() {
            Some((same, commit)) if same == paths => commit,
            _ => take_in(&paths)?,
        };
        *known = Some((paths, commit.clone()));
        Ok((commit, listing))
    }

    /// Applies `change` to the newest version and commits the result, unless `change` returns
    /// `None`. If another writer commits first, `change` is applied again to that writer's version.
    /// Only those who can read `sources` may read the new files.
    pub fn commit(
        &self,
        sources: &[PathBuf],
        change: &mut dyn FnMut(&Base) -> Result<Option<Next>>,
    ) -> Result<()> {
        let (folder, mut draft, mut drafts, mut known_rights) =
            (&*self.staging.folder, None, 0, None);
        let sync = |action| attempt(action, folder, || sync_folder(folder));
        for _ in 0..MOST_RACES {
            drafts += usize::from(draft.is_none());
            let own_draft = draft.take().map_or_else(|| self.staging.draft(), Ok)?;
            let (newest, listing) = self.newest()?;
            let base = Base::new(&self.staging, newest)?;
            let next = match change(&base) {
                Ok(Some(next)) => next,
                // A later version replaced one of the parts and `vacuum` deleted it, so try again.
                Err(error)
                    if is_not_found(&error) && Listing::of(folder)?.newest() > listing.newest() =>
                {
                    continue;
                }
                outcome => return outcome.map(drop),
            };
            let (base, is_first) = (base.commit(), listing.newest().is_none());
            let rights = known_rights.take().map_or_else(|| self.rights(base, sources), Ok)?;
            self.staging.mark()?;
            let commit = if is_first {
                base.clone()
            } else {
                self.name_parts(&next, base, drafts, &rights)?;
                successor(base, &next, &listing)?
            };
            // A commit that did not parse would shut everyone out of the table.
            let bytes = Bytes::from(commit.to_bytes());
            Commit::parse(bytes.clone(), commit.number)?;
            let race = own_draft.publish(&commit_path(folder, commit.number), &bytes, &rights)?;
            known_rights = Some(rights).filter(|_| !base.parts.is_empty());
            if !is_first && matches!(race, Race::Won | Race::InDoubt(_)) {
                next.parts
                    .iter()
                    .flat_map(|part| &part.staged)
                    .for_each(|it| it.path.borrow_mut().disable_cleanup(true));
            }
            match race {
                Race::Won if is_first => sync("sync the folder")?,
                Race::Won => {
                    return sync(
                        "sync the folder (the change is committed, but a crash may undo that)",
                    );
                }
                Race::Lost(unused) => draft = Some(unused),
                Race::Fenced => {}
                Race::InDoubt(error) => return Err(error),
            }
        }
        Err(conflict(format!("other writers were first {MOST_RACES} times in a row"))
            .in_file(folder))
    }

    /// Returns the permissions for new files, which admit only those who can read all the parts.
    /// They apply to commit files too, because a commit contains key values.
    pub fn rights(&self, base: &Commit, sources: &[PathBuf]) -> Result<Rights> {
        let folder = &self.staging.folder;
        attempt("read the table's permissions", folder, || {
            let mut shared =
                Rights::shared_by(base.parts.iter().map(|part| folder.join(&part.name)))?;
            if shared.is_none() {
                let retired = base.retired.iter().map(|name| folder.join(name));
                shared = Rights::shared_by(retired.chain([commit_path(folder, base.number)]))?;
            }
            Rights::for_new_file(folder, shared, sources)
        })
    }

    /// Gives the staged parts their final names, and syncs the folder, because the names must be
    /// durable before a commit lists them.
    fn name_parts(&self, next: &Next, base: &Commit, draft: usize, rights: &Rights) -> Result<()> {
        let (folder, mut is_synced) = (&self.staging.folder, true);
        for staged in next.parts.iter().flat_map(|part| &part.staged) {
            if staged.draft.replace(Some(draft)) != Some(draft) {
                let name = PartName::new(base.table, base.number.saturating_add(1)).path_in(folder);
                name_part(&mut staged.path.borrow_mut(), &name, rights)?;
                is_synced = false;
            }
        }
        if is_synced { Ok(()) } else { attempt("sync the folder", folder, || sync_folder(folder)) }
    }
}

fn successor(base: &Commit, next: &Next, listing: &Listing) -> Result<Commit> {
    let number = base
        .number
        .checked_add(1)
        .ok_or_else(|| Error::corrupt("no number is left for another version"))?;
    let parts = Vec::from_iter(next.parts.iter().map(Planned::entry_now));
    let is_taken_in =
        |name: &&str| PartName::parse(OsStr::new(name)).is_none_or(|it| !it.is_of(base.table));
    let mut retired: HashSet<_> = base.names().filter(is_taken_in).collect();
    parts.iter().for_each(|part| _ = retired.remove(&*part.name));
    let still_there =
        listing.parts.iter().filter_map(|name| name.to_str()).filter(|name| retired.contains(name));
    let mut retired = Vec::from_iter(still_there.map(String::from));
    retired.sort_unstable();
    Ok(Commit {
        table: base.table,
        number,
        time: SystemTime::now(),
        operation: next.operation,
        last_overwrite: if next.operation == Operation::Overwrite {
            number
        } else {
            base.last_overwrite
        },
        page_size: next.page_size,
        columns: Arc::clone(&next.columns),
        parts,
        retired,
        checksum: 0,
    })
}

pub fn conflict(why: impl Into<std::borrow::Cow<'static, str>>) -> Error {
    ErrorKind::Conflict(why.into()).into()
}
