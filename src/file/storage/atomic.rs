//! Output that appears whole or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use tempfile::{NamedTempFile, TempPath};

use super::disk::{
    TEMPORARY_SUFFIX, attempt, intercept, ordinary_temporary, secret_prefix, sync_folder,
    temporary_names,
};
use super::folder::{MARKER, commit_number, is_part};
use super::rights::Rights;
use crate::error::{Error, ErrorKind, Result};

/// Takes a finished file into a table.
pub type Committal = Box<dyn FnOnce(TempPath) -> Result<()> + Send + Sync>;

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
    /// If there is one, `target` is the table's folder.
    commit: Option<Committal>,
    /// Kept because a `BufWriter` that is dropped swallows it.
    failed_write: Option<Error>,
}

impl AtomicFile {
    /// Starts the file.
    ///
    /// # Errors
    /// The folder cannot be written to, or `path` names something other than a regular file. An open
    /// descriptor, such as `/dev/stdout`, counts as that even if a file is behind it. A `.tv` file
    /// is refused in a folder that has commits, as it would be no part of that table.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::create_from(path, &[] as &[&Path])
    }

    /// As [`create`](Self::create), for a file that is made from the files or folders in `sources`.
    /// On Unix, no one who cannot read all of those can read it. If one is gone, only the writer can.
    ///
    /// # Errors
    /// Fails as [`create`](Self::create) does, or if the permissions of a source cannot be read.
    pub fn create_from(path: impl AsRef<Path>, sources: &[impl AsRef<Path>]) -> Result<Self> {
        Self::start(path.as_ref(), sources).map_err(|error| error.in_file(path.as_ref()))
    }

    fn start(path: &Path, sources: &[impl AsRef<Path>]) -> Result<Self> {
        let (target, earlier) = attempt("look at the output's path", path, || {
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

        if names_reached_by(path).any(|name| belongs_to_a_table(&name)) {
            let why = "this folder is a table, which takes files only by a commit; append to the \
                       folder, or write the file elsewhere";
            return Err(ErrorKind::Unsupported(why.into()).into());
        }

        let (is_ordinary, folder) = (earlier.is_none() && sources.is_empty(), folder_of(&target));
        let temporary = attempt("create a temporary file", folder, || match is_ordinary {
            true => ordinary_temporary(folder),
            false => temporary_names(&secret_prefix(), TEMPORARY_SUFFIX).tempfile_in(folder),
        })?;
        if !is_ordinary {
            attempt("keep the file's permissions", &target, || {
                let replaced = earlier.map(|_| Rights::of(&target)).transpose()?;
                Rights::for_new_file(folder, replaced, sources)?.give_to(temporary.as_file())
            })?;
        }
        Ok(Self { temporary, target, commit: None, failed_write: None })
    }

    /// A file for the table in `folder`. Without `commit`, it is to be ended by [`Self::into_temporary`].
    pub(in crate::file) fn joining(
        temporary: NamedTempFile,
        folder: &Path,
        commit: Option<Committal>,
    ) -> Self {
        Self { temporary, target: folder.into(), commit, failed_write: None }
    }

    /// Syncs and closes the file, which keeps its temporary name.
    pub(in crate::file) fn into_temporary(self) -> Result<TempPath> {
        self.failed_write.map_or(Ok(()), Err)?;
        let synced =
            attempt("sync the file", self.temporary.path(), || self.temporary.as_file().sync_all());
        synced
            .map_err(|error| error.in_file(&self.target))
            .map(|()| self.temporary.into_temp_path())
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
    /// The file of a [`FolderWriter`](crate::file::FolderWriter::file) is committed to its table instead.
    pub fn commit(mut self) -> Result<()> {
        let (target, commit) = (self.target.clone(), self.commit.take());
        let temporary = self.into_temporary()?;
        if let Some(commit) = commit {
            return commit(temporary);
        }
        // A folder that cannot be synced must show that before the earlier file is gone.
        let open_folder = || cfg!(unix).then(|| fs::File::open(folder_of(&target))).transpose();
        attempt("open the folder", &target, open_folder)?;
        attempt("rename the temporary file", &target, || Ok(temporary.persist(&target)?))?;
        let action = "sync the folder (the new file is in place, but a crash may undo that)";
        attempt(action, &target, || sync_folder(folder_of(&target)))
    }
}

fn belongs_to_a_table(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_part(name) || commit_number(name).is_some())
        && folder_of(path).join(MARKER).exists()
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

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = intercept("write the file", self.temporary.path())
            .and_then(|()| self.temporary.as_file_mut().write(bytes));
        written.inspect_err(|cause| {
            if cause.kind() != io::ErrorKind::Interrupted {
                self.failed_write = Some(Error::io("write the file", cause).in_file(&self.target));
            }
        })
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
