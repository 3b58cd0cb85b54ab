//! The names in a table's folder, and what each of them is.
//!
//! ```text
//! _tupleview                            says that the folder has commits
//! _commit-00000007                      version 7 of the table
//! part-00000007-5e1f09c2d4a7b3f0.tv     a part that was written for version 7
//! .tupleview-*.tmp                      a file that is being written
//! .tupleview-*.draft                    a commit that is being written
//! ```

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::disk::{TEMPORARY_PREFIX, attempt, random};
use crate::error::{Error, Result};

/// The name of a marker file, which lets the writer of a plain file see that a folder has commits
/// without listing the folder.
pub const MARKER: &str = "_tupleview";
pub const DRAFT_SUFFIX: &str = ".draft";
const COMMIT_PREFIX: &str = "_commit-";

/// What a folder held while it was read. A name that came or went meanwhile may be missing.
#[derive(Default)]
pub struct Listing {
    /// The numbers of the commits, in no order.
    pub commits: Vec<u64>,
    /// The `.tv` files, in no order.
    pub parts: Vec<std::ffi::OsString>,
    pub temporaries: Vec<PathBuf>,
}

impl Listing {
    pub fn of(folder: &Path) -> Result<Self> {
        if is_mududbs(folder) {
            let why = "this is a MuduDB data directory, and no folder of .tv files";
            return Err(Error::invalid_input(why).in_file(folder));
        }
        attempt("list the folder", folder, || {
            let mut listing = Self::default();
            for entry in fs::read_dir(folder)? {
                let name = entry?.file_name();
                if let Some(number) = commit_number(&name) {
                    listing.commits.push(number);
                } else if is_part(&name) {
                    listing.parts.push(name);
                } else if name.as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes()) {
                    listing.temporaries.push(folder.join(name));
                }
            }
            Ok(listing)
        })
    }

    pub fn newest(&self) -> Option<u64> {
        self.commits.iter().copied().max()
    }

    /// The files of a folder that has no commit, in the order of its rows.
    pub fn loose_parts(&self, folder: &Path) -> Vec<PathBuf> {
        let number =
            |path: &Path| path.file_stem()?.to_str()?.strip_prefix("part-")?.parse::<u64>().ok();
        let mut paths = Vec::from_iter(self.parts.iter().map(|name| folder.join(name)));
        paths.sort_by_cached_key(|path| (number(path), path.clone()));
        paths
    }
}

/// Whether a file of this name would count as a part of the folder that it lies in.
pub fn is_part(name: &OsStr) -> bool {
    match name.as_encoded_bytes() {
        [b'.' | b'_', ..] => false,
        [.., b'.', t, v] => [*t, *v].eq_ignore_ascii_case(b"tv"),
        _ => false,
    }
}

/// Whether a path is a MuduDB data directory, and so no folder of `.tv` files.
pub fn is_mududbs(path: &Path) -> bool {
    path.join("meta/relation").exists()
}

pub fn commit_path(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{COMMIT_PREFIX}{number:08}"))
}

pub fn commit_number(name: &OsStr) -> Option<u64> {
    version_in(name.as_encoded_bytes().strip_prefix(COMMIT_PREFIX.as_bytes())?)
}

/// Only the spelling that we write counts, so that no version has two names.
fn version_in(digits: &[u8]) -> Option<u64> {
    let is_padded_right = digits.len() == 8 || (digits.len() > 8 && digits[0] != b'0');
    let digit = |byte: &u8| char::from(*byte).to_digit(10).map(u64::from);
    let number =
        digits.iter().try_fold(0_u64, |sum, it| sum.checked_mul(10)?.checked_add(digit(it)?));
    number.filter(|_| is_padded_right)
}

/// The name that a commit gives to a new part.
///
/// The name ends with a check value that depends on the table's id. The check distinguishes our own
/// parts that are not committed yet, or are no longer live, from files that someone else has put in
/// the folder.
pub struct PartName {
    pub version: u64,
    random: u32,
    check: u32,
}

impl PartName {
    pub fn new(table: u64, version: u64) -> Self {
        let mut name = Self { version, random: random() as u32, check: 0 };
        name.check = name.check_for(table);
        name
    }

    pub fn parse(name: &OsStr) -> Option<Self> {
        let stem = name.as_encoded_bytes().strip_prefix(b"part-")?.strip_suffix(b".tv")?;
        let (version, [b'-', hex @ ..]) = stem.split_last_chunk::<17>()? else { return None };
        let digit = |byte: &u8| char::from(*byte).to_digit(16).map(u64::from);
        let both = hex.iter().try_fold(0, |sum, byte| Some(sum << 4 | digit(byte)?))?;
        Some(Self {
            version: version_in(version)?,
            random: (both >> 32) as u32,
            check: both as u32,
        })
    }

    pub fn is_of(&self, table: u64) -> bool {
        self.check == self.check_for(table)
    }

    fn check_for(&self, table: u64) -> u32 {
        let words = [self.version.to_le_bytes(), u64::from(self.random).to_le_bytes()];
        xxh3_64_with_seed(words.as_flattened(), table) as u32
    }

    pub fn path_in(&self, folder: &Path) -> PathBuf {
        folder.join(format!("part-{:08}-{:08x}{:08x}.tv", self.version, self.random, self.check))
    }
}
