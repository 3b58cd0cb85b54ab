//! Deleting what no recent version needs. Nothing else deletes a commit or a committed part.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use super::race::{Committer, Next};
use super::workshop::Planned;
use crate::error::Result;
use crate::file::format::commit::{Commit, Operation};
use crate::file::storage::disk::{TEMPORARY_SUFFIX, attempt, sync_folder};
use crate::file::storage::folder::{DRAFT_SUFFIX, Listing, PartName, commit_path};
use crate::file::storage::staging::{Staging, has_writers};
use crate::file::table::versions::{self, Contents, is_not_found};
use crate::limits::RETENTION;

/// Counts what a call to [`vacuum`](crate::file::Dataset::vacuum) deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Vacuumed {
    /// The number of versions that were deleted, and so can no longer be read.
    pub versions: u64,
    /// The number of parts deleted, plus the number of files that failed writers had left behind.
    pub files: u64,
    /// The total size in bytes of those files and of the deleted versions' commit files.
    pub bytes: u64,
}

pub fn vacuum(folder: &Path, older_than: Duration) -> Result<Vacuumed> {
    let (now, (contents, listing)) = (SystemTime::now(), versions::newest(folder)?);
    let is_past = |time, age| now.duration_since(time).unwrap_or_default() >= age;
    let mut numbers = listing.commits.clone();
    numbers.sort_unstable();
    // A version is needed until its successor is old enough.
    let mut expired = 0;
    for &successor in numbers.iter().skip(1) {
        if unless_gone(versions::read_info(folder, successor))?
            .is_some_and(|it| !is_past(it.time, older_than))
        {
            break;
        }
        expired += 1;
    }
    let expired = &numbers[..expired];

    let mut unneeded = HashSet::<&OsStr>::new();
    if let Contents::Committed(newest) = &contents {
        let retired: HashSet<_> = newest.retired.iter().map(OsStr::new).collect();
        let is_ours = |name: &&OsStr| {
            retired.contains(name) || PartName::parse(name).is_some_and(|it| it.is_of(newest.table))
        };
        unneeded.extend(listing.parts.iter().map(|name| &**name).filter(is_ours));
        newest.parts.iter().for_each(|part| _ = unneeded.remove(OsStr::new(&part.name)));
    }
    // A file that no commit lists may belong to a writer that is still running.
    let grace = if has_writers(folder) { older_than.max(RETENTION) } else { older_than };
    let is_left_over = |path: &Path| {
        fs::symlink_metadata(path).and_then(|it| it.modified()).is_ok_and(|it| is_past(it, grace))
    };
    let mut young: HashSet<_> =
        unneeded.iter().copied().filter(|name| !is_left_over(&folder.join(name))).collect();
    for &number in expired {
        if !young.is_empty()
            && let Ok(commit) = versions::read(folder, number)
        {
            commit.names().for_each(|name| _ = young.remove(OsStr::new(name)));
        }
    }
    unneeded.retain(|name| !young.contains(name));
    let is_temporary =
        |path: &&PathBuf| ends_with(path, TEMPORARY_SUFFIX) || ends_with(path, DRAFT_SUFFIX);
    let left_over = Vec::from_iter(
        listing.temporaries.iter().filter(is_temporary).filter(|it| is_left_over(it)),
    );

    let mut vacuumed = Vacuumed::default();
    for path in left_over {
        vacuumed.files += remove(path, &mut vacuumed.bytes)?;
    }
    if expired.is_empty() && unneeded.is_empty() {
        return Ok(vacuumed);
    }
    // Removing the drafts makes every commit in progress start again, so that none can depend on a
    // file that is deleted below.
    for draft in
        Listing::of(folder)?.temporaries.iter().filter(|path| ends_with(path, DRAFT_SUFFIX))
    {
        remove(draft, &mut 0)?;
    }
    spare_needed(folder, expired.last().copied(), &mut unneeded)?;
    // Delete the oldest first, so that the remaining commits have no gaps if this is interrupted.
    for &number in expired {
        let is_table = versions::read_info(folder, number).is_ok_and(|info| !info.is_void());
        vacuumed.versions +=
            remove(&commit_path(folder, number), &mut vacuumed.bytes)? * u64::from(is_table);
    }
    attempt("sync the folder", folder, || sync_folder(folder))?;
    for name in &unneeded {
        vacuumed.files += remove(&folder.join(name), &mut vacuumed.bytes)?;
    }
    if unneeded.iter().any(|name| PartName::parse(name).is_none()) {
        forget_deleted(folder)?;
    }
    Ok(vacuumed)
}

/// Makes a commit that only drops the names of deleted files from the `retired` list, as every
/// commit does. While such a name is listed, an unrelated file with that name would go unnoticed.
fn forget_deleted(folder: &Path) -> Result<()> {
    Committer::new(Staging::in_folder(folder)?).commit(&[], &mut |base| {
        let Commit { columns, parts, page_size, .. } = base.commit();
        let (columns, parts) = (columns.clone(), parts.iter().map(Planned::kept).collect());
        Ok(Some(Next { operation: Operation::Vacuum, columns, parts, page_size: *page_size }))
    })
}

/// Takes the parts of all the versions after `last_expired` out of `unneeded`.
fn spare_needed(
    folder: &Path,
    last_expired: Option<u64>,
    unneeded: &mut HashSet<&OsStr>,
) -> Result<()> {
    let mut spare = |commit: &Commit| {
        commit.parts.iter().for_each(|part| _ = unneeded.remove(OsStr::new(&part.name)));
        unneeded.is_empty()
    };
    let (Contents::Committed(newest), listing) = versions::newest(folder)? else { return Ok(()) };
    let mut is_done = spare(&newest);
    for &number in
        listing.commits.iter().filter(|&&it| Some(it) > last_expired && it < newest.number)
    {
        is_done =
            is_done || unless_gone(versions::read(folder, number))?.is_some_and(|it| spare(&it));
    }
    Ok(())
}

/// Turns a "not found" error into `None`, because another `vacuum` may have deleted the file.
fn unless_gone<T>(found: Result<T>) -> Result<Option<T>> {
    match found {
        Err(error) if is_not_found(&error) => Ok(None),
        found => found.map(Some),
    }
}

fn ends_with(path: &Path, suffix: &str) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes())
}

/// Deletes a file and adds its size to `bytes`. Returns 1, or 0 if the file was already gone.
fn remove(path: &Path, bytes: &mut u64) -> Result<u64> {
    let size = attempt("delete the file", path, || -> io::Result<_> {
        let size = fs::symlink_metadata(path)?.len();
        fs::remove_file(path).map(|()| size)
    });
    Ok(unless_gone(size)?.inspect(|size| *bytes += size).map_or(0, |_| 1))
}
