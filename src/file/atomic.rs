//! Output that appears whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// Asked before each operation on the disk, so that tests can fail them one after another.
pub(super) type Gate = fn() -> io::Result<()>;

/// A file that takes its name, replacing any earlier one, only when it is committed.
///
/// Until then it is `.tupleview-*.tmp` in the same folder. Dropping it removes that; a killed
/// process leaves it behind. It does not buffer. It keeps the permissions of a file that it
/// replaces, and it replaces the target of a symbolic link rather than the link.
///
/// ```
/// use std::io::Write;
/// use tupleview::file::AtomicFile;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("out.csv");
/// let mut out = AtomicFile::create(&path)?;
/// out.write_all(b"id\n7\n")?;
/// assert!(!path.exists());
/// out.commit()?;
/// assert_eq!(std::fs::read(&path)?, b"id\n7\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "the file is discarded unless it is committed"]
pub struct AtomicFile {
    temporary: NamedTempFile,
    /// Absolute, so that a change of the working directory does not move it.
    target: PathBuf,
    /// Kept because a `BufWriter` that is dropped swallows it.
    failed_write: Option<Error>,
    gate: Gate,
}

impl AtomicFile {
    /// Starts the file.
    ///
    /// # Errors
    /// The folder cannot be written to, or `path` names something other than a regular file.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_gate(path.as_ref(), || Ok(())).map_err(|error| error.in_file(path.as_ref()))
    }

    pub(super) fn with_gate(path: &Path, gate: Gate) -> Result<Self> {
        let (target, earlier) =
            attempt(gate, "look at the output's path", || match fs::metadata(path) {
                Ok(earlier) => Ok((fs::canonicalize(path), Some(earlier))),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                    Ok((std::path::absolute(path), None))
                }
                Err(cause) => Err(cause),
            })?;
        // A rename would put a plain file in the place of a device or a pipe.
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            return Err(Error::invalid_input("the output exists and is not a regular file"));
        }
        let target = target.map_err(|cause| Error::io("resolve the output's path", &cause))?;
        let permissions = earlier.map(|earlier| earlier.permissions());

        let mut builder = tempfile::Builder::new();
        builder.prefix(".tupleview-").suffix(".tmp");
        // The umask applies to this, as it does for `File::create`.
        #[cfg(unix)]
        builder.permissions(
            permissions.clone().unwrap_or(std::os::unix::fs::PermissionsExt::from_mode(0o666)),
        );
        let temporary =
            attempt(gate, "create a temporary file", || builder.tempfile_in(folder_of(&target)))?;
        if let Some(permissions) = permissions {
            attempt(gate, "keep the file's permissions", || {
                temporary.as_file().set_permissions(permissions)
            })?;
        }
        Ok(Self { temporary, target, failed_write: None, gate })
    }

    /// Syncs the file, gives it its name, and syncs the folder.
    ///
    /// # Errors
    /// A write has failed, or one of these steps does. Any earlier file is then as it was, unless
    /// only the folder's sync failed, as the message says: the new file is then whole and in place.
    pub fn commit(self) -> Result<()> {
        let Self { temporary, target, failed_write, gate } = self;
        let steps = || {
            failed_write.map_or(Ok(()), Err)?;
            attempt(gate, "sync the file", || temporary.as_file().sync_all())?;
            // Only Unix can open a folder to sync it.
            let open_folder = || cfg!(unix).then(|| fs::File::open(folder_of(&target))).transpose();
            let folder = attempt(gate, "open the folder", open_folder)?;
            attempt(gate, "rename the temporary file", || {
                temporary.persist(&target).map_err(|failure| failure.error)
            })?;
            let action = "sync the folder (the new file is in place, but a crash may undo that)";
            attempt(gate, action, || folder.map_or(Ok(()), |folder| folder.sync_all()))
        };
        steps().map_err(|error| error.in_file(&target))
    }
}

fn attempt<T>(
    gate: Gate,
    action: &'static str,
    operation: impl FnOnce() -> io::Result<T>,
) -> Result<T> {
    gate().and_then(|()| operation()).map_err(|cause| Error::io(action, &cause))
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.gate)().and_then(|()| self.temporary.as_file_mut().write(bytes)).inspect_err(
            |cause| {
                if cause.kind() != io::ErrorKind::Interrupted {
                    self.failed_write = Some(Error::io("write the file", cause));
                }
            },
        )
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
