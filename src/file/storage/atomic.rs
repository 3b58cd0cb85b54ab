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

/// Commits a finished file to a table.
pub type Committal = Box<dyn FnOnce(TempPath) -> Result<()> + Send + Sync>;

/// An output file that appears at its path only when it is committed. It then replaces any existing
/// file at that path.
///
/// Until then, the bytes go to a file named `.tupleview-*.tmp` in the same folder. Dropping the
/// `AtomicFile` removes that temporary file, but a killed process leaves it behind. Writes are not
/// buffered. If the path is a symbolic link, the link's target is written, even if the target does
/// not exist yet.
///
/// The new file keeps the permissions of the file that it replaces, except for the setuid, setgid
/// and sticky bits. It also keeps the owner and the group as far as the system allows, and on Linux
/// the access control list.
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
    /// If this is set, the file is committed to a table, and `target` is the table's folder.
    commit: Option<Committal>,
    /// The error of a failed write. It is kept because dropping a `BufWriter` discards such errors.
    failed_write: Option<Error>,
}

impl AtomicFile {
    /// Creates the temporary file that [`commit`](Self::commit) will move to `path`.
    ///
    /// # Errors
    /// Fails if the folder is not writable, or if `path` names something other than a regular file.
    /// A path to an open file descriptor, such as `/dev/stdout`, is rejected even if it leads to a
    /// regular file. Also fails if `path` is a `.tv` file in a folder that has commits, because the
    /// file would not become part of that folder's table.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::create_from(path, &[] as &[&Path])
    }

    /// Like [`create`](Self::create), for a file whose contents come from the files or folders in
    /// `sources`. On Unix, a user who cannot read all the sources cannot read the new file either.
    /// If a source no longer exists, only the user who writes the new file can read it.
    ///
    /// # Errors
    /// Fails if the permissions of a source cannot be read. Like [`create`](Self::create), it also
    /// fails if the folder is not writable, if `path` is not a regular file, or if `path` is a
    /// `.tv` file in a folder that has commits.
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

    /// Wraps a file that will join the table in `folder`. If `commit` is `None`, the caller must
    /// finish the file with [`Self::into_temporary`].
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

    /// Returns the path of the temporary file, so that a signal handler can remove it.
    pub fn temporary_path(&self) -> &Path {
        self.temporary.path()
    }

    /// Syncs the file, renames it to its final path, and on Unix syncs the folder.
    ///
    /// A file from [`FolderWriter::file`](crate::file::FolderWriter::file) is committed to its
    /// table instead.
    ///
    /// # Errors
    /// Fails if an earlier write failed, or if one of these steps fails. Any existing file at the
    /// path is then unchanged, with one exception: if only the sync of the folder failed, the new
    /// file is complete and in place, and the error message says so.
    pub fn commit(mut self) -> Result<()> {
        let (target, commit) = (self.target.clone(), self.commit.take());
        let temporary = self.into_temporary()?;
        if let Some(commit) = commit {
            return commit(temporary);
        }
        // Open the folder first, so that a failure to do so comes before the old file is replaced.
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

/// Returns the names by which a file written to `path` could be reached: `path` itself, and its
/// target if it is a link.
pub fn names_reached_by(path: &Path) -> impl Iterator<Item = PathBuf> {
    let names = [std::path::absolute(path).ok(), follow_links(path).ok().flatten()];
    let canonical =
        |name: PathBuf| Some(fs::canonicalize(folder_of(&name)).ok()?.join(name.file_name()?));
    names.into_iter().flatten().filter_map(canonical)
}

/// Returns the path that a write to `path` would reach, or `None` if the links lead through an open
/// file descriptor.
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
