//! Files on their way into a table's folder: new parts, and the commit that lists them.
//!
//! Nothing here replaces a file. A name is taken only if it is free, which is what decides a race.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::{NamedTempFile, TempPath};

use super::disk::{TEMPORARY_SUFFIX, attempt, secret_prefix, sync_folder, temporary_names};
use super::folder::{DRAFT_SUFFIX, MARKER};
use super::rights::Rights;
use crate::error::Result;

const LOCK_TRIES: u64 = 8;

/// One writer's presence in a folder.
pub struct Staging {
    /// The folder's path, with all symbolic links resolved.
    pub folder: PathBuf,
    /// Starts the names of all this writer's temporary files.
    pub prefix: String,
    /// A shared lock on the folder, which lets [`has_writers`] detect this writer. Nothing waits
    /// for the lock or relies on it.
    _presence: Option<File>,
}

impl Staging {
    /// Creates the folder if need be.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let folder = attempt("create the folder", folder, || {
            let folder = std::path::absolute(folder)?;
            let new = folder.ancestors().take_while(|path| !path.exists()).count();
            fs::create_dir_all(&folder)?;
            folder.ancestors().skip(1).take(new).try_for_each(sync_folder)?;
            fs::canonicalize(folder)
        })?;
        // `vacuum` holds the lock for an instant when it looks for writers.
        let is_locked = |folder: &File| {
            let tries = (0..LOCK_TRIES).map(|waits| {
                std::thread::sleep(Duration::from_millis(waits));
                folder.try_lock_shared()
            });
            tries
                .into_iter()
                .find(|it| !matches!(it, Err(fs::TryLockError::WouldBlock)))
                .is_some_and(|it| it.is_ok())
        };
        let presence = File::open(&folder).ok().filter(is_locked);
        Ok(Self { folder, prefix: secret_prefix(), _presence: presence })
    }

    pub fn temporary(&self) -> Result<NamedTempFile> {
        self.create(TEMPORARY_SUFFIX)
    }

    pub fn draft(&self) -> Result<Draft> {
        self.create(DRAFT_SUFFIX).map(Draft)
    }

    fn create(&self, suffix: &str) -> Result<NamedTempFile> {
        let create = || temporary_names(&self.prefix, suffix).tempfile_in(&self.folder);
        attempt("create a temporary file", &self.folder, create)
    }

    /// Brings a file into the folder under a temporary name, and syncs it. A link shares its rights with
    /// the original, so the file is copied unless it is ours and already has the table's `rights`.
    pub fn link(&self, file: &Path, rights: &Rights) -> Result<TempPath> {
        attempt("bring the file into the folder", file, || {
            let (file, names) =
                (fs::canonicalize(file)?, temporary_names(&self.prefix, TEMPORARY_SUFFIX));
            let linked = (Rights::of(&file)?.lets_in_as(rights))
                .then(|| names.make_in(&self.folder, |name| fs::hard_link(&file, name)));
            // Only its owner may set a file's time, and `vacuum` goes by that time.
            let is_ours = |link: &NamedTempFile<()>| {
                let opened = File::options().read(true).write(cfg!(windows)).open(link.path());
                opened
                    .and_then(|it| it.set_modified(SystemTime::now()).and_then(|()| it.sync_all()))
                    .is_ok()
            };
            if let Some(link) = linked.and_then(io::Result::ok).filter(is_ours) {
                return Ok(link.into_temp_path());
            }
            let mut copy = names.tempfile_in(&self.folder)?;
            io::copy(&mut File::open(&file)?, copy.as_file_mut())?;
            copy.as_file().sync_all().map(|()| copy.into_temp_path())
        })
    }

    pub fn mark(&self) -> Result<()> {
        let marker = self.folder.join(MARKER);
        attempt("mark the folder", &marker, || match File::create_new(&marker) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            created => created.map(drop),
        })
    }
}

/// Returns whether a writer is known to be working in the folder. If the folder cannot be locked,
/// writers cannot be detected, and the result is false.
pub fn has_writers(folder: &Path) -> bool {
    let Ok(folder) = File::open(folder) else { return false };
    let is_held = matches!(folder.try_lock(), Err(fs::TryLockError::WouldBlock));
    // Closing it would not unlock it if another thread has forked meanwhile.
    drop(folder.unlock());
    is_held
}

/// Gives a synced file its rights and moves it to `name`. Dropping `file` still removes it.
pub fn name_part(file: &mut TempPath, name: &Path, rights: &Rights) -> Result<()> {
    attempt("set the file's permissions", file, || {
        rights.give_to(&File::options().read(true).write(cfg!(windows)).open(&**file)?)
    })?;
    attempt("name the part", name, || {
        let mut moving = TempPath::try_from_path(&**file)?;
        moving.disable_cleanup(true);
        moving.persist_noclobber(name)?;
        *file = TempPath::try_from_path(name)?;
        Ok(())
    })
}

/// The temporary file that will become a writer's commit.
///
/// The draft is created before the writer reads the table or names a part, and `vacuum` removes
/// every draft before it deletes anything else. A commit therefore cannot depend on a file that
/// `vacuum` deleted, or reuse a version number that `vacuum` freed.
pub struct Draft(NamedTempFile);

/// What came of trying to publish a commit.
pub enum Race {
    Won,
    /// Another writer has the number. The draft can be used again.
    Lost(Draft),
    /// `vacuum` has removed the draft, and may remove the parts that were named under it.
    Fenced,
    /// Publishing reported an error, but the commit may exist anyway.
    InDoubt(crate::Error),
}

impl Draft {
    /// Creates the file `name` with these bytes, if there is none. After an error there is no commit.
    pub fn publish(self, name: &Path, bytes: &[u8], rights: &Rights) -> Result<Race> {
        let (path, mut file) = (self.0.path(), self.0.as_file());
        attempt("set the file's permissions", path, || rights.give_to(file))?;
        attempt("write the commit", path, || {
            file.set_len(0).and_then(|()| file.rewind()).and_then(|()| file.write_all(bytes))
        })?;
        attempt("sync the file", path, || file.sync_all())?;
        let mut unused = None;
        let named = attempt("name the commit", name, || {
            self.0.persist_noclobber(name).map(drop).map_err(|failure| {
                unused = Some((failure.error.kind(), failure.file));
                failure.error
            })
        });
        let Err(error) = named else { return Ok(Race::Won) };
        // NFS can create a link and still report a failure, so read the file to see what happened.
        let found =
            attempt("read the commit back (the change may be committed)", name, || match fs::read(
                name,
            ) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
                found => found.map(Some),
            });
        Ok(match (found, unused) {
            (Ok(Some(found)), _) if found == bytes => Race::Won,
            (_, Some((io::ErrorKind::NotFound, _))) => Race::Fenced,
            (Ok(_), Some((io::ErrorKind::AlreadyExists, draft))) => Race::Lost(Self(draft)),
            (Ok(_), _) => return Err(error),
            (Err(unread), _) => Race::InDoubt(unread),
        })
    }
}
