//! Whether a folder takes new files, and under which names.

use std::path::{Path, PathBuf};

use super::cache::Cache;
use super::dataset::Dataset;
use super::folder;
use super::reader::FileReader;
use crate::error::Result;

impl Dataset {
    /// The newest file of a folder, whose schema and key are the table's, without opening the others.
    /// It is `None` if there is no such folder, or no file in it.
    ///
    /// # Errors
    /// The folder cannot be listed, or that file does not open.
    pub fn newest_in(folder: impl AsRef<Path>) -> Result<Option<FileReader>> {
        let newest =
            if folder.as_ref().is_dir() { folder::list(folder.as_ref())?.pop() } else { None };
        newest.map(|path| Ok(Self::of_files(&[path], &Cache::new(0))?.newest().clone())).transpose()
    }
}

/// For the holder of the folder's lock: the name for `new`, if the folder can be read with it as
/// its newest file.
pub(super) fn admit(folder: &Path, new: &Path) -> Result<PathBuf> {
    let (mut paths, cache) = (folder::list(folder)?, Cache::new(0));
    let name = folder::next_path(folder, paths.last().map(PathBuf::as_path))?;
    paths.push(new.into());
    let last_two = Dataset::of_files(&paths[paths.len().saturating_sub(2)..], &cache)?;
    last_two.check_keys()?;
    // Under the same schema, the older files read as they did.
    if last_two.parts[0].upgrade.is_some() {
        Dataset::of_files(&paths, &cache)?;
    }
    Ok(name)
}
