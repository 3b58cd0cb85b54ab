//! Who can read a file that replaces another, or is made from another.
#![cfg(unix)]

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use tupleview::Result;
use tupleview::file::{AtomicFile, FileReader, Migration, Salvage};

use crate::{PAGE, notes, notes_desc, write};

pub fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn permissions_and_links_are_as_after_an_ordinary_write() {
    let folder = tempfile::tempdir().unwrap();
    let [plain, atomic, link] = ["plain", "atomic", "link"].map(|name| folder.path().join(name));
    fs::write(&plain, "").unwrap();
    AtomicFile::create(&atomic).unwrap().commit().unwrap();
    assert_eq!(mode(&atomic), mode(&plain));

    set_mode(&atomic, 0o660);
    symlink("atomic", &link).unwrap();
    let mut out = AtomicFile::create(&link).unwrap();
    out.write_all(b"new").unwrap();
    out.commit().unwrap();
    assert_eq!(
        (fs::read(&atomic).unwrap(), mode(&atomic), link.is_symlink()),
        (b"new".to_vec(), 0o660, true)
    );
}

/// Writes `output` from `source` by a migration and by a salvage, and returns its mode after each.
pub fn modes_of_copies(source: &Path, output: &Path, prepare: impl Fn()) -> Result<[u32; 2]> {
    prepare();
    Migration::new(&notes_desc()).run(&FileReader::open(source)?, output)?;
    let migrated = mode(output);
    prepare();
    Salvage::open(source)?.write_options().create(output, &notes_desc())?.finish()?;
    let folder = tempfile::tempdir().unwrap();
    Salvage::open(source)?.write_options().append(&folder, &notes_desc())?.finish()?;
    assert_eq!(mode(&folder.path().join("_commit-00000001")) & !mode(output), 0);
    Ok([migrated, mode(output)])
}

#[test]
fn rows_reach_no_one_who_could_not_read_them() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let [source, output] = ["source.tv", "output.tv"].map(|name| folder.path().join(name));
    fs::write(&source, write(&notes_desc(), PAGE, &notes(0, [1]))).unwrap();
    let ordinary = mode(&source);
    for (private, allowed) in [(0o600, 0o700), (0o640, 0o770), (0o604, 0o707), (0o644, 0o777)] {
        set_mode(&source, private);
        let remove = || _ = fs::remove_file(&output);
        assert_eq!(modes_of_copies(&source, &output, remove)?, [ordinary & allowed; 2]);
        let open_to_all = || set_mode(&output, 0o666);
        assert_eq!(modes_of_copies(&source, &output, open_to_all)?, [0o666 & allowed; 2]);
    }
    Ok(())
}

#[test]
fn rows_of_a_private_folder_or_of_one_private_part_stay_private() -> Result<()> {
    let home = tempfile::tempdir().unwrap();
    let [folder, output] = ["table", "output.tv"].map(|name| home.path().join(name));
    fs::create_dir(&folder).unwrap();
    let parts = ["a.tv", "b.tv"].map(|name| folder.join(name));
    parts.iter().for_each(|part| fs::write(part, write(&notes_desc(), PAGE, &[])).unwrap());
    for (private, allowed) in [(&folder, 0o700), (&folder, 0o744), (&parts[0], 0o700)] {
        let before = mode(private);
        set_mode(private, before & allowed);
        Migration::new(&notes_desc()).run(&FileReader::open(&folder)?, &output)?;
        assert_eq!(mode(&output) & 0o077, 0);
        set_mode(private, before);
        fs::remove_file(&output).unwrap();
    }
    let table = tupleview::file::TupleFile::open(&folder)?;
    fs::remove_dir_all(&folder).unwrap();
    Migration::new(&notes_desc()).run(&table, &output)?;
    assert_eq!(mode(&output) & 0o077, 0, "nothing says who could read rows whose files are gone");
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn an_access_control_list_is_kept_and_its_mask_is_given_to_no_group() -> Result<()> {
    use rustix::fs::{XattrFlags, getxattr, setxattr};

    const NAME: &str = "system.posix_acl_access";
    // The owner and one other user can read and write. The group and all others cannot.
    let entries: [(u16, u16, u32); 5] =
        [(1, 6, !0), (2, 6, 60001), (4, 0, !0), (0x10, 6, !0), (0x20, 0, !0)];
    let entries = entries.map(|(tag, rights, id)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    });
    let list = [&2_u32.to_le_bytes()[..], &entries.concat()].concat();
    let folder = tempfile::tempdir().unwrap();
    let [listed, output] = ["listed.tv", "output.tv"].map(|name| folder.path().join(name));
    fs::write(&listed, "").unwrap();
    match setxattr(&listed, NAME, &list, XattrFlags::empty()) {
        Err(rustix::io::Errno::NOTSUP) => {
            {
                eprintln!("this file system has no such lists");
                return Ok(());
            };
        }
        set => set.unwrap(),
    }

    tupleview::file::FileWriter::create(&listed, &notes_desc())?.finish()?;
    let mut kept = [0; 64];
    let len = getxattr(&listed, NAME, &mut kept[..]).unwrap();
    assert_eq!(kept[..len], list);
    let remove = || _ = fs::remove_file(&output);
    assert_eq!(modes_of_copies(&listed, &output, remove)?, [0o600; 2]);
    Ok(())
}
