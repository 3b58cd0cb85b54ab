//! The disk operations that publish a file. Each goes through [`attempt`], so that tests can
//! intercept it.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// Starts the name of every file that is still being written.
pub const TEMPORARY_PREFIX: &str = ".tupleview-";
pub const TEMPORARY_SUFFIX: &str = ".tmp";

/// Runs one operation on the file or folder at `path`. `action` completes the words "cannot ...".
pub fn attempt<T>(
    action: &'static str,
    path: &Path,
    operation: impl FnOnce() -> io::Result<T>,
) -> Result<T> {
    let outcome = intercept(action, path).and_then(|()| operation());
    outcome.map_err(|cause| Error::io(action, &cause).in_file(path))
}

#[cfg(test)]
pub use hook::intercept;

/// Does nothing. In tests, this is replaced by a hook that can fail the operation.
#[cfg(not(test))]
pub fn intercept(_action: &'static str, _path: &Path) -> io::Result<()> {
    Ok(())
}

/// Makes the names in a folder durable. Only Unix can open a folder to do that.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// Names for temporary files, which only their owner can open.
pub fn temporary_names<'a>(prefix: &'a str, suffix: &'a str) -> tempfile::Builder<'a, 'a> {
    let mut names = tempfile::Builder::new();
    names.prefix(prefix).suffix(suffix);
    names
}

/// Returns a prefix for temporary files that no other process can guess, so that no one can take
/// the names first.
pub fn secret_prefix() -> String {
    format!("{TEMPORARY_PREFIX}{:016x}-", random())
}

/// Returns a random number. A forked process inherits the keys of `RandomState`, so the process id
/// and the time are hashed too.
pub fn random() -> u64 {
    RandomState::new().hash_one((std::process::id(), SystemTime::now()))
}

/// A temporary file with the rights that `File::create` would give it.
pub fn ordinary_temporary(folder: &Path) -> io::Result<NamedTempFile> {
    let prefix = secret_prefix();
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut names = temporary_names(&prefix, TEMPORARY_SUFFIX);
    #[cfg(unix)]
    names.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    names.tempfile_in(folder)
}

#[cfg(test)]
pub mod hook {
    use std::cell::Cell;
    use std::io;
    use std::path::Path;

    type Hook = Box<dyn FnMut(&'static str, &Path) -> io::Result<()>>;

    thread_local! {
        static HOOK: Cell<Option<Hook>> = const { Cell::new(None) };
    }

    /// Runs `work`, and calls `hook` before each of its operations. An error fails the operation.
    /// Disk operations made by the hook itself are not intercepted.
    pub fn during<T>(
        hook: impl FnMut(&'static str, &Path) -> io::Result<()> + 'static,
        work: impl FnOnce() -> T,
    ) -> T {
        let outer = HOOK.replace(Some(Box::new(hook)));
        let outcome = work();
        HOOK.set(outer);
        outcome
    }

    pub fn intercept(action: &'static str, path: &Path) -> io::Result<()> {
        let Some(mut hook) = HOOK.take() else { return Ok(()) };
        let outcome = hook(action, path);
        HOOK.set(Some(hook));
        outcome
    }
}
