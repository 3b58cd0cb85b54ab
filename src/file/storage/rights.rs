//! Chooses the permissions of a new file. No one may read it who could not read the file that it
//! replaces, or the files that it is made from.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::disk::ordinary_temporary;

impl Rights {
    /// Returns the rights of `model`, or of an ordinary new file in `folder` if there is no model,
    /// minus any access that one of `sources` denies.
    pub fn for_new_file(
        folder: &Path,
        model: Option<Self>,
        sources: &[impl AsRef<Path>],
    ) -> io::Result<Self> {
        let sources = sources.iter().map(|path| Self::if_present(path.as_ref()));
        let sources = sources.collect::<io::Result<Vec<_>>>()?;
        let mut rights = match model {
            Some(model) => model,
            None => {
                // An empty file shows what the umask and the folder give to a new one.
                let mut ordinary = Self::of(ordinary_temporary(folder)?.path())?;
                sources.iter().flatten().for_each(|source| ordinary.join_group_of(source));
                ordinary
            }
        };
        sources.iter().for_each(|source| rights.narrow_to(source.as_ref()));
        Ok(rights)
    }

    /// Returns rights that admit only users who can read all of `files`, or `None` if none of the
    /// files exists. The writer's umask is ignored, because otherwise one user could lock the
    /// others out of a table.
    pub fn shared_by(files: impl Iterator<Item = impl AsRef<Path>>) -> io::Result<Option<Self>> {
        let mut shared: Option<Self> = None;
        for file in files {
            match (Self::if_present(file.as_ref())?, &mut shared) {
                (Some(own), Some(shared)) if !shared.is_public() => shared.narrow_to(Some(&own)),
                (Some(own), Some(_)) if own.is_public() => {}
                (Some(own), _) => shared = Some(own),
                (None, _) => {}
            }
        }
        Ok(shared)
    }

    fn if_present(path: &Path) -> io::Result<Option<Self>> {
        match Self::of(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }
}

/// The owner, the group, the mode and the access control list of a file.
#[cfg(unix)]
#[derive(Clone)]
pub struct Rights {
    /// `None` leaves the new file to the user who writes it.
    owner: Option<u32>,
    group: u32,
    mode: u32,
    acl: Option<Vec<u8>>,
}

#[cfg(unix)]
impl Rights {
    /// Reads the rights of `path`, leaving out the setuid, setgid and sticky bits.
    pub fn of(path: &Path) -> io::Result<Self> {
        use std::os::unix::fs::MetadataExt;
        let found = fs::metadata(path)?;
        let (group, mut mode) = (found.gid(), found.mode() & 0o777);
        if found.is_dir() {
            // A class of users that cannot enter a folder cannot read its files either.
            mode &= mode << 2 & 0o444 | 0o333;
        }
        Ok(Self { owner: Some(found.uid()), group, mode, acl: acl::read(path)? })
    }

    pub fn lets_in_as(&self, other: &Self) -> bool {
        (self.group, self.mode, &self.acl) == (other.group, other.mode, &other.acl)
    }

    /// Takes the group of `source`, so that its members can go on reading.
    pub fn join_group_of(&mut self, source: &Self) {
        if self.acl.is_none() && !source.is_public() && self.group != source.group {
            (self.group, self.mode) = (source.group, self.mode & (source.mode | 0o707));
        }
    }

    fn is_public(&self) -> bool {
        self.acl.is_none() && self.mode & 0o044 == 0o044
    }

    /// Shuts out all who cannot read `source`, or all but the writer if its rights are not known.
    pub fn narrow_to(&mut self, source: Option<&Self>) {
        let Some(source) = source else {
            self.owner = None;
            return self.make_private();
        };
        if source.is_public() {
            return;
        }
        self.owner.take_if(|owner| Some(*owner) != source.owner);
        if let (Some(ours), Some(theirs)) = (&mut self.acl, &source.acl) {
            if self.group != source.group || ours != theirs {
                let mut theirs = theirs.clone();
                [&mut *ours, &mut theirs].into_iter().for_each(|list| shut_out_owning_group(list));
                if *ours != theirs {
                    self.make_private();
                }
            }
            return;
        }
        if self.acl.is_some() || source.acl.is_some() || self.group != source.group {
            return self.make_private();
        }
        for class in [0o070, 0o007] {
            if source.mode & class & 0o044 == 0 {
                self.mode &= !class;
            }
        }
    }

    fn make_private(&mut self) {
        (self.mode, self.acl) = (self.mode & 0o700, None);
    }

    /// Applies these rights to `file`, which until now only its owner must be able to open.
    pub fn give_to(&self, file: &File) -> io::Result<()> {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
        let mut given = self.clone();
        drop(fchown(file, None, Some(self.group)));
        if file.metadata()?.gid() != self.group {
            match &mut given.acl {
                Some(list) => shut_out_owning_group(list),
                // Another group gets only what everyone had.
                None if self.is_public() => given.mode &= 0o707 | (self.mode & 0o007) << 3,
                None => given.make_private(),
            }
        }
        // Writing an ACL also sets the mode. An inherited ACL must be removed before the mode is
        // set, or the mode would admit the users in that ACL.
        acl::write(file, given.acl.as_deref())?;
        if given.acl.is_none() {
            file.set_permissions(fs::Permissions::from_mode(given.mode))?;
        }
        // Only root may give a file away.
        fchown(file, self.owner, None).or(Ok(()))
    }
}

/// Leaves the file's own group no more than others have, and others no more than that group had.
/// A list is a version of 4 bytes, and then entries of a tag (2 bytes), rights (2) and an id (4).
#[cfg(unix)]
fn shut_out_owning_group(list: &mut [u8]) {
    const OWNING_GROUP: u8 = 0x04;
    const OTHERS: u8 = 0x20;
    let entries = list.get_mut(4..).unwrap_or_default().as_chunks_mut::<8>().0;
    let is_either = |entry: &[u8; 8]| matches!(entry[0], OWNING_GROUP | OTHERS);
    let common = entries.iter().filter(|it| is_either(it)).fold(0o7, |rights, it| rights & it[2]);
    entries.iter_mut().filter(|it| is_either(it)).for_each(|entry| entry[2] = common);
}

/// Linux keeps the list in an extended attribute, and shows its mask as the group's rights.
#[cfg(target_os = "linux")]
mod acl {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
    use rustix::io::Errno;

    use super::{File, Path, io};

    const NAME: &str = "system.posix_acl_access";
    const MOST_BYTES: usize = 64 << 10;

    pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
        // Most files have none, and asking for the length needs no buffer.
        if let Err(Errno::NODATA | Errno::NOTSUP) = getxattr(path, NAME, &mut [0_u8; 0]) {
            return Ok(None);
        }
        let mut list = vec![0; MOST_BYTES];
        let len = getxattr(path, NAME, &mut list[..])?;
        Ok(Some(list[..len].to_vec()))
    }

    pub fn write(file: &File, list: Option<&[u8]>) -> io::Result<()> {
        match list {
            Some(list) => Ok(fsetxattr(file, NAME, list, XattrFlags::empty())?),
            None => match fremovexattr(file, NAME) {
                Err(Errno::NODATA | Errno::NOTSUP) => Ok(()),
                removed => Ok(removed?),
            },
        }
    }
}

#[cfg(all(unix, not(target_os = "linux")))]
mod acl {
    use super::{File, Path, io};

    pub fn read(_: &Path) -> io::Result<Option<Vec<u8>>> {
        Ok(None)
    }

    pub fn write(_: &File, _: Option<&[u8]>) -> io::Result<()> {
        Ok(())
    }
}

/// Elsewhere `std` knows only whether a file is read-only.
#[cfg(not(unix))]
pub struct Rights(fs::Permissions);

#[cfg(not(unix))]
impl Rights {
    pub fn of(path: &Path) -> io::Result<Self> {
        fs::metadata(path).map(|found| Self(found.permissions()))
    }

    pub fn lets_in_as(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    pub fn join_group_of(&mut self, _: &Self) {}

    pub fn narrow_to(&mut self, _: Option<&Self>) {}

    fn is_public(&self) -> bool {
        true
    }

    pub fn give_to(&self, file: &File) -> io::Result<()> {
        file.set_permissions(self.0.clone())
    }
}
