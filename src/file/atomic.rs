//! Output that appears whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::append::admit;
use super::dataset::Dataset;
use super::folder;
use crate::Schema;
use crate::error::{Error, Result};

/// Asked before each operation on the disk, so that tests can fail them one after another.
pub(super) type Gate = fn() -> io::Result<()>;

/// A file that takes its name, replacing any earlier one, only when it is committed.
///
/// Until then it is `.tupleview-*.tmp` in the same folder. Dropping it removes that; a killed
/// process leaves it behind. It does not buffer. It writes through a symbolic link, even one that
/// dangles. It keeps the permissions of a file that it replaces, but not its setuid, setgid or sticky
/// bit, and its owner and group as far as the system allows.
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
    /// Whether the name is only a stand-in, for the next one of its folder.
    appends: bool,
    /// That of the folder, when this was started.
    seen: Option<Schema>,
    /// Kept because a `BufWriter` that is dropped swallows it.
    failed_write: Option<Error>,
    gate: Gate,
}

impl AtomicFile {
    /// Starts the file.
    ///
    /// # Errors
    /// The folder cannot be written to, or `path` names something other than a regular file. An open
    /// descriptor, such as `/dev/stdout`, counts as that even if a file is behind it.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_gate(path.as_ref(), || Ok(())).map_err(|error| error.in_file(path.as_ref()))
    }

    /// Starts a `.tv` file that is added to a [`Dataset`](super::Dataset) when it is committed, and
    /// named then. It creates the folder if need be. Several processes may append at once.
    ///
    /// # Errors
    /// The folder cannot be created or written to.
    pub fn append(folder: impl AsRef<Path>) -> Result<Self> {
        Self::append_with_gate(folder.as_ref(), || Ok(()))
            .map_err(|error| error.in_file(folder.as_ref()))
    }

    pub(super) fn append_with_gate(folder: &Path, gate: Gate) -> Result<Self> {
        attempt(gate, "create the folder", || {
            let folder = std::path::absolute(folder)?;
            let new = folder.ancestors().take_while(|path| !path.exists()).count();
            fs::create_dir_all(&folder)?;
            let mut parents = folder.ancestors().skip(1).take(if cfg!(unix) { new } else { 0 });
            parents.try_for_each(|parent| fs::File::open(parent)?.sync_all())
        })?;
        let seen = Dataset::newest_in(folder)?.map(|file| file.schema().clone());
        Ok(Self { appends: true, seen, ..Self::with_gate(&folder.join(".next.tv"), gate)? })
    }

    pub(super) fn with_gate(path: &Path, gate: Gate) -> Result<Self> {
        let (target, earlier) = attempt(gate, "look at the output's path", || {
            let earlier = match fs::metadata(path) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
                other => Some(other?),
            };
            Ok((follow_links(path)?, earlier))
        })?;
        // A rename would put a plain file in the place of a device or a pipe, or cut a log off from
        // those who append to it.
        let Some(target) = target.filter(|_| earlier.as_ref().is_none_or(fs::Metadata::is_file))
        else {
            return Err(Error::invalid_input("the output exists and is not a regular file"));
        };

        let mut builder = tempfile::Builder::new();
        builder.prefix(".tupleview-").suffix(".tmp");
        // The umask applies to this, as it does for `File::create`. By default it is private.
        #[cfg(unix)]
        if earlier.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let temporary =
            attempt(gate, "create a temporary file", || builder.tempfile_in(folder_of(&target)))?;
        if let Some(earlier) = earlier {
            attempt(gate, "keep the file's permissions", || {
                inherit(temporary.as_file(), &earlier)
            })?;
        }
        Ok(Self { temporary, target, appends: false, seen: None, failed_write: None, gate })
    }

    /// Where the file is until it is committed, so that a handler of signals can remove it.
    pub fn temporary_path(&self) -> &Path {
        self.temporary.path()
    }

    /// Syncs the file, gives it its name, and on Unix syncs the folder.
    ///
    /// # Errors
    /// A write has failed, or one of these steps does. Any earlier file is then as it was, unless
    /// only the folder's sync failed, as the message says: the new file is then whole and in place.
    ///
    /// A folder refuses a file under whose schema an older one cannot be read, or whose key differs.
    pub fn commit(self) -> Result<()> {
        let Self { temporary, target, appends, seen, failed_write, gate } = self;
        let blamed = if appends { folder_of(&target) } else { &target };
        let steps = || {
            failed_write.map_or(Ok(()), Err)?;
            attempt(gate, "sync the file", || temporary.as_file().sync_all())?;
            // Only Unix can open a folder to sync it.
            let open_folder = || cfg!(unix).then(|| fs::File::open(folder_of(&target))).transpose();
            let folder = attempt(gate, "open the folder", open_folder)?;
            let lock = appends.then(|| attempt(gate, "lock the folder", || folder::lock(blamed)));
            let (_lock, name) = match lock.transpose()? {
                Some(lock) => (Some(lock), admit(blamed, temporary.path(), seen.as_ref())?),
                None => (None, target.clone()),
            };
            attempt(gate, "rename the temporary file", || {
                temporary.persist(name).map_err(|failure| failure.error)
            })?;
            let action = "sync the folder (the new file is in place, but a crash may undo that)";
            attempt(gate, action, || folder.map_or(Ok(()), |folder| folder.sync_all()))
        };
        steps().map_err(|error| if error.path().is_some() { error } else { error.in_file(blamed) })
    }
}

fn attempt<T>(
    gate: Gate,
    action: &'static str,
    operation: impl FnOnce() -> io::Result<T>,
) -> Result<T> {
    gate().and_then(|()| operation()).map_err(|cause| Error::io(action, &cause))
}

/// The name that a write to `path` would reach, or `None` if the way there is an open descriptor.
fn follow_links(path: &Path) -> io::Result<Option<PathBuf>> {
    const MOST_LINKS: usize = 64;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let folder = fs::canonicalize(folder_of(&path))?;
        if (folder.starts_with("/proc") && folder.ends_with("fd")) || folder == Path::new("/dev/fd")
        {
            return Ok(None);
        }
        if !path.is_symlink() {
            return Ok(Some(path));
        }
        path = folder.join(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

#[cfg(unix)]
fn inherit(file: &fs::File, earlier: &fs::Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    let mut mode = earlier.mode() & 0o777;
    if fchown(file, None, Some(earlier.gid())).is_err() {
        // Another group gets only what everyone had.
        mode &= 0o707 | (mode & 0o007) << 3;
    }
    file.set_permissions(fs::Permissions::from_mode(mode))?;
    // Only root may give a file away.
    fchown(file, Some(earlier.uid()), None).or(Ok(()))
}

#[cfg(not(unix))]
fn inherit(file: &fs::File, earlier: &fs::Metadata) -> io::Result<()> {
    file.set_permissions(earlier.permissions())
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
