//! Output that appears whole or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use tempfile::NamedTempFile;

use super::rights::Rights;
use crate::error::{Error, Result};

/// Asked before each operation on the disk, so that tests can fail them one after another.
pub type Gate = fn() -> io::Result<()>;

/// Chooses the name of a finished file, given its folder and its temporary path. It also returns a
/// lock, which is held until the file has that name.
pub type Namer = Box<dyn FnOnce(&Path, &Path) -> Result<(PathBuf, fs::File)> + Send + Sync>;

/// A file that takes its name, replacing any earlier one, only when it is committed.
///
/// Until then it is `.tupleview-*.tmp` in the same folder. Dropping it removes that; a killed
/// process leaves it behind. It does not buffer. It writes through a symbolic link, even one that
/// dangles. It keeps the permissions of a file that it replaces, but not its setuid, setgid or sticky
/// bit. It also keeps the owner and the group as far as the system allows, and on Linux the access
/// control list.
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
#[must_use = "the file is discarded unless it is committed"]
pub struct AtomicFile {
    temporary: NamedTempFile,
    /// Absolute, so that a change of the working directory does not move it.
    target: PathBuf,
    /// If there is one, the name in `target` is only a stand-in.
    pub(in crate::file) namer: Option<Namer>,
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
        Self::create_from(path, &[] as &[&Path])
    }

    /// As [`create`](Self::create), for a file that is made from the files or folders in `sources`.
    /// On Unix, no one who cannot read all of those can read it. If one is gone, only the writer can.
    ///
    /// # Errors
    /// Fails as [`create`](Self::create) does, or if the permissions of a source cannot be read.
    pub fn create_from(path: impl AsRef<Path>, sources: &[impl AsRef<Path>]) -> Result<Self> {
        let sources = Vec::from_iter(sources.iter().map(AsRef::as_ref));
        Self::with_gate(path.as_ref(), &sources, || Ok(()))
            .map_err(|error| error.in_file(path.as_ref()))
    }

    pub(in crate::file) fn with_gate(path: &Path, sources: &[&Path], gate: Gate) -> Result<Self> {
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

        let is_ordinary = earlier.is_none() && sources.is_empty();
        let temporary =
            attempt(gate, "create a temporary file", || temporary_beside(&target, is_ordinary))?;
        if !is_ordinary {
            attempt(gate, "keep the file's permissions", || {
                rights_for(&target, earlier.is_some(), sources)?.give_to(temporary.as_file())
            })?;
        }
        Ok(Self { temporary, target, namer: None, failed_write: None, gate })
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
        let Self { temporary, target, namer, failed_write, gate } = self;
        let blamed = if namer.is_some() { folder_of(&target) } else { &target };
        let steps = || {
            failed_write.map_or(Ok(()), Err)?;
            attempt(gate, "sync the file", || temporary.as_file().sync_all())?;
            // Only Unix can open a folder to sync it.
            let open_folder = || cfg!(unix).then(|| fs::File::open(folder_of(&target))).transpose();
            let folder = attempt(gate, "open the folder", open_folder)?;
            let named = namer.map(|namer| namer(blamed, temporary.path())).transpose()?;
            let name = named.as_ref().map_or(&target, |(name, _lock)| name);
            attempt(gate, "rename the temporary file", || {
                temporary.persist(name).map_err(|failure| failure.error)
            })?;
            let action = "sync the folder (the new file is in place, but a crash may undo that)";
            attempt(gate, action, || folder.map_or(Ok(()), |folder| folder.sync_all()))
        };
        steps().map_err(|error| if error.path().is_some() { error } else { error.in_file(blamed) })
    }
}

pub fn attempt<T>(
    gate: Gate,
    action: &'static str,
    operation: impl FnOnce() -> io::Result<T>,
) -> Result<T> {
    gate().and_then(|()| operation()).map_err(|cause| Error::io(action, &cause))
}

/// The names that a file would have if it were written to `path`: that of a link, and that of its target.
pub fn names_reached_by(path: &Path) -> impl Iterator<Item = PathBuf> {
    let names = [std::path::absolute(path).ok(), follow_links(path).ok().flatten()];
    let canonical =
        |name: PathBuf| Some(fs::canonicalize(folder_of(&name)).ok()?.join(name.file_name()?));
    names.into_iter().flatten().filter_map(canonical)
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

/// An ordinary file gets the rights that `File::create` would give it. Any other starts as private.
fn temporary_beside(target: &Path, is_ordinary: bool) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".tupleview-").suffix(".tmp");
    if is_ordinary {
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    builder.tempfile_in(folder_of(target))
}

fn rights_for(target: &Path, replaces: bool, sources: &[&Path]) -> io::Result<Rights> {
    let rights_of = |path: &&Path| match Rights::of(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    };
    let sources = sources.iter().map(rights_of).collect::<io::Result<Vec<_>>>()?;
    let mut rights = if replaces {
        Rights::of(target)?
    } else {
        // An empty file shows what the umask and the folder give to a new one.
        let mut ordinary = Rights::of(temporary_beside(target, true)?.path())?;
        sources.iter().flatten().for_each(|source| ordinary.join_group_of(source));
        ordinary
    };
    sources.iter().for_each(|source| rights.narrow_to(source.as_ref()));
    Ok(rights)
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

impl fmt::Debug for AtomicFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AtomicFile").field("target", &self.target).finish_non_exhaustive()
    }
}
