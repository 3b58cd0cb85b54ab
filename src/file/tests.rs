//! What the public API cannot set up: a failing disk.

use std::path::Path;
use std::{fs, io};

use super::storage::disk::hook;
use super::{AtomicFile, WriteOptions};
use crate::{ErrorKind, Result, TupleBuilder, TupleDesc};

/// Writes a row of each length.
fn write<W: io::Write>(out: W, lengths: &[usize]) -> Result<W> {
    let desc = TupleDesc::new(&"body:binary".parse()?)?;
    let (mut writer, mut builder) =
        (WriteOptions::new().stream(out, &desc)?, TupleBuilder::new(&desc));
    for &len in lengths {
        writer.push_bytes(builder.set(0, vec![7_u8; len])?.finish()?)?;
    }
    writer.into_inner()
}

/// Runs `work`, and fails its operation of this number.
pub fn failing_at<T>(number: usize, work: impl FnOnce() -> T) -> T {
    let mut numbers = 0..;
    let fail = move |_: &str, _: &Path| match numbers.next() == Some(number) {
        true => Err(io::ErrorKind::StorageFull.into()),
        false => Ok(()),
    };
    hook::during(fail, work)
}

#[test]
fn whichever_operation_fails_a_whole_file_is_left_and_the_error_says_which() {
    let folder = tempfile::tempdir().unwrap();
    let (path, lengths) = (folder.path().join("a.tv"), [5 << 20, 1]);
    let new = write(Vec::new(), &lengths).unwrap();
    let mut failed = Vec::new();
    loop {
        fs::write(&path, "old").unwrap();
        let outcome =
            failing_at(failed.len(), || write(AtomicFile::create(&path)?, &lengths)?.commit());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        let left = fs::read(&path).unwrap();
        let Err(error) = outcome else { break assert!(left == new) };
        let &ErrorKind::Io { action, kind: io::ErrorKind::StorageFull, .. } = error.kind() else {
            panic!("{error}")
        };
        assert!(
            left == if action.contains("the new file is in place") { &new[..] } else { b"old" },
            "{error}"
        );
        failed.push(action.split(' ').next().unwrap());
    }
    assert_eq!(
        failed,
        ["look", "create", "keep", "write", "write", "sync", "open", "rename", "sync"]
    );
}

#[test]
fn a_write_error_that_was_ignored_still_stops_the_commit() {
    let folder = tempfile::tempdir().unwrap();
    let mut out = AtomicFile::create(folder.path().join("a")).unwrap();
    assert!(failing_at(0, || io::Write::write_all(&mut out, b"lost")).is_err());
    assert!(out.commit().unwrap_err().to_string().contains("cannot write the file"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
