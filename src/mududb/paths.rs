//! The names and locations of the files in a data directory.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{KEY, VALUE};
use crate::error::{Error, Result};

pub(super) const CATALOGS: &str = "meta/relation";
pub(super) const TABLES: &str = "relation";

/// The folder with the page logs of the files in `folder`.
pub(super) fn page_logs(folder: &Path) -> PathBuf {
    folder.with_file_name("relation_wal")
}

/// The key file and the value file.
pub(super) fn pair(folder: &Path, table: u128, partition: u128) -> [PathBuf; 2] {
    [KEY, VALUE].map(|part| folder.join(format!("{partition}.{table}.{part}.dat")))
}

/// Returns whether there is any sign that a pair of files was ever created. MuduDB creates a page
/// log with each file, so the logs are evidence even if the files are gone.
pub(super) fn was_made(folder: &Path, table: u128, partition: u128) -> bool {
    const SALT: u128 = 0x706c_5f74_735f_6669_6c65_5f77_616c;
    let page_log = |part: usize| {
        let id = partition.rotate_left(17) ^ table.rotate_left(53) ^ (part as u128).rotate_left(97);
        page_logs(folder).join(format!("{}.0.xl", log_name(id ^ SALT)))
    };
    let mut traces = pair(folder, table, partition).into_iter().chain([KEY, VALUE].map(page_log));
    traces.any(|path| path.try_exists().unwrap_or(true))
}

pub(super) fn is_owned(directory: &Path, path: &Path) -> bool {
    let has_own_name = |path: &Path| {
        ["dat", "xl", "wid", "pid"].iter().any(|own| path.extension() == Some(own.as_ref()))
    };
    let resolved = |path: &Path| fs::canonicalize(path).ok();
    let parent = std::path::absolute(path).ok().and_then(|path| resolved(path.parent()?));
    let (target, [catalogs, tables]) =
        (resolved(path), [CATALOGS, TABLES].map(|f| directory.join(f)));
    let folders = [page_logs(&catalogs), page_logs(&tables), catalogs, tables, directory.into()];
    folders.iter().any(|folder| {
        let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
        let mut own = files.filter(|file| has_own_name(file));
        (parent.is_some() && parent == resolved(folder) && has_own_name(path))
            || (target.is_some() && own.any(|file| resolved(&file) == target))
    })
}

fn log_name(id: u128) -> String {
    const DIGITS: &[u8; 58] = b"123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ";
    (0..22).rev().map(|place| char::from(DIGITS[(id / 58_u128.pow(place) % 58) as usize])).collect()
}

/// The files whose names, split at their dots, `parse` accepts. A missing folder has none.
pub(super) fn list<T>(
    folder: &Path,
    parse: impl Fn(&[&str]) -> Option<T>,
) -> Result<Vec<(T, PathBuf)>> {
    let entries = match fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.map_err(|cause| Error::io("list the folder", &cause).in_file(folder))?,
    };
    let parsed = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        Some((parse(&name.to_str()?.split('.').collect::<Vec<_>>())?, entry.path()))
    };
    Ok(entries.iter().filter_map(parsed).collect())
}

/// Returns whether `path` is a MuduDB data directory, judging by whether it contains the catalog
/// folder `meta/relation`.
pub fn is_data_directory(path: impl AsRef<Path>) -> bool {
    crate::file::is_mududbs(path.as_ref())
}
