//! Who may read a new file: no one who could not read the file that it replaces, or those it is made from.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// The owner, the group, the mode and the access control list of a file.
#[cfg(unix)]
pub(super) struct Rights {
    /// `None` leaves the new file to the user who writes it.
    owner: Option<u32>,
    group: u32,
    mode: u32,
    acl: Option<Vec<u8>>,
}

#[cfg(unix)]
impl Rights {
    /// Without the setuid, setgid and sticky bits.
    pub fn of(path: &Path) -> io::Result<Self> {
        use std::os::unix::fs::MetadataExt;
        let found = fs::metadata(path)?;
        let (group, mut mode) = (found.gid(), found.mode() & 0o777);
        if found.is_dir() {
            // The files of a folder are closed to a class that may not enter it.
            mode &= mode << 2 & 0o444 | 0o333;
        }
        Ok(Self { owner: Some(found.uid()), group, mode, acl: acl::read(path)? })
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

    /// For a file that only its owner can open so far.
    pub fn give_to(mut self, file: &File) -> io::Result<()> {
        use std::os::unix::fs::{PermissionsExt, fchown};
        if fchown(file, None, Some(self.group)).is_err() && !self.is_public() {
            self.make_private();
        }
        if std::os::unix::fs::MetadataExt::gid(&file.metadata()?) != self.group {
            // Another group gets only what everyone had.
            self.mode &= 0o707 | (self.mode & 0o007) << 3;
        }
        // This comes before the mode, which would give the users in an inherited list their rights.
        acl::write(file, self.acl.as_deref())?;
        file.set_permissions(fs::Permissions::from_mode(self.mode))?;
        // Only root may give a file away.
        fchown(file, self.owner, None).or(Ok(()))
    }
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
        let mut list = vec![0; MOST_BYTES];
        match getxattr(path, NAME, &mut list[..]) {
            Err(Errno::NODATA | Errno::NOTSUP) => Ok(None),
            len => Ok(Some(list[..len?].to_vec())),
        }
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
pub(super) struct Rights(fs::Permissions);

#[cfg(not(unix))]
impl Rights {
    pub fn of(path: &Path) -> io::Result<Self> {
        fs::metadata(path).map(|found| Self(found.permissions()))
    }

    pub fn join_group_of(&mut self, _: &Self) {}

    pub fn narrow_to(&mut self, _: Option<&Self>) {}

    pub fn give_to(self, file: &File) -> io::Result<()> {
        file.set_permissions(self.0)
    }
}
