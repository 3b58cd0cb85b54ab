//! Finds a folder's current version and its earlier versions. Nothing here writes or takes a lock.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::file::format::commit::{Commit, HEADER_BYTES, VersionInfo};
use crate::file::storage::disk::attempt;
use crate::file::storage::folder::{Listing, PartName, commit_path};
use crate::file::storage::open_regular;

/// The most times that a folder is listed. A listing can be out of date if a commit arrives while
/// it is being made, so an error is retried for as long as new commits appear, up to this limit.
const MOST_LOOKS: usize = 1000;

pub enum Contents {
    /// The folder has no commit. These are its files, in the order of their rows.
    Loose(Vec<PathBuf>),
    Committed(Commit),
}

/// Returns the newest version, and the listing that it was found in.
pub fn newest(folder: &Path) -> Result<(Contents, Listing)> {
    let (mut listing, mut looks) = (Listing::of(folder)?, 1);
    loop {
        let error = match contents(folder, &listing) {
            Ok(contents) => return Ok((contents, listing)),
            Err(error) => error,
        };
        let again = Listing::of(folder)?;
        if again.newest() == listing.newest() || looks == MOST_LOOKS {
            return Err(error);
        }
        (listing, looks) = (again, looks + 1);
    }
}

fn contents(folder: &Path, listing: &Listing) -> Result<Contents> {
    let Some(number) = listing.newest() else {
        return match listing.parts.iter().find(|name| PartName::parse(name).is_some()) {
            Some(name) => Err(commits_are_missing(&folder.join(name))),
            None => Ok(Contents::Loose(listing.loose_parts(folder))),
        };
    };
    let (commit, mut strangers) = (read(folder, number)?, HashSet::new());
    for name in &listing.parts {
        match PartName::parse(name).filter(|name| name.is_of(commit.table)) {
            Some(own) if own.version.saturating_sub(1) > number => {
                return Err(commits_are_missing(&folder.join(name)));
            }
            Some(_) => {}
            None => drop(strangers.insert(name.as_os_str())),
        }
    }
    if !strangers.is_empty() {
        for known in commit.names().map(OsStr::new) {
            strangers.remove(known);
        }
    }
    let Some(name) = strangers.into_iter().min() else { return Ok(Contents::Committed(commit)) };
    let why = "no commit of this table lists this file; move it out of the folder, and append its \
               rows if the table should have them";
    Err(stray(why, &folder.join(name)))
}

fn commits_are_missing(part: &Path) -> Error {
    let why = "this part was written for a version whose commits are not in the folder; restore \
               the table's _commit files, or move the part out of the folder";
    stray(why, part)
}

fn stray(why: &'static str, file: &Path) -> Error {
    Error::from(ErrorKind::StrayFile(why.into())).in_file(file)
}

pub fn read(folder: &Path, number: u64) -> Result<Commit> {
    read_start(folder, number, u64::MAX, |bytes| Commit::parse(bytes.into(), number))
}

pub fn read_info(folder: &Path, number: u64) -> Result<VersionInfo> {
    read_start(folder, number, HEADER_BYTES as u64, |bytes| VersionInfo::parse(&bytes, number))
}

fn read_start<T>(
    folder: &Path,
    number: u64,
    most: u64,
    parse: impl FnOnce(Vec<u8>) -> Result<T>,
) -> Result<T> {
    let path = commit_path(folder, number);
    let bytes = attempt("read the commit", &path, || {
        let (file, mut bytes) = (open_regular(&path)?, Vec::new());
        bytes
            .try_reserve_exact(file.metadata()?.len().min(most).try_into().unwrap_or(usize::MAX))?;
        file.take(most).read_to_end(&mut bytes).map(|_| bytes)
    })?;
    let explained = |error: Error| match error.kind() {
        ErrorKind::UnsupportedFormatVersion { .. } => error,
        _ => Error::corrupt(format!(
            "the commit is damaged ({error}); restore it from a copy, or read another version"
        )),
    };
    parse(bytes).map_err(|error| explained(error).in_file(&path))
}

/// Reads the version that the user asked for. Only a writer sets `wants_void`, which also accepts
/// version 0 of a folder that had no files and so was not yet a table.
pub fn numbered(folder: &Path, number: u64, wants_void: bool) -> Result<Contents> {
    match read(folder, number) {
        Err(error) if is_not_found(&error) => {}
        Ok(commit) if commit.info().is_void() && !wants_void => {}
        found => return found.map(Contents::Committed),
    }
    let versions = history(folder)?;
    let why = match (versions.first(), versions.last()) {
        (Some(first), Some(last)) if number < first.number && number > 0 => format!(
            "version {number} has been removed by vacuum; versions {} to {} are left",
            first.number, last.number
        ),
        (Some(first), Some(last)) => {
            format!(
                "there is no version {number}; the table has {} to {}",
                first.number, last.number
            )
        }
        _ if number == 0 => return newest(folder).map(|(contents, _)| contents),
        _ => format!("there is no version {number}; a folder with no commits has only version 0"),
    };
    Err(Error::invalid_input(why).in_file(folder))
}

/// Returns the versions that can be read, oldest first.
pub fn history(folder: &Path) -> Result<Vec<VersionInfo>> {
    let mut numbers = Listing::of(folder)?.commits;
    numbers.sort_unstable();
    let versions = numbers.into_iter().map(|number| read_info(folder, number));
    versions
        .filter(|it| it.as_ref().map_or_else(|error| !is_not_found(error), |it| !it.is_void()))
        .collect()
}

pub fn is_not_found(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Io { kind: io::ErrorKind::NotFound, .. })
}
