//! What the public API cannot set up: a failing disk.

use std::cell::Cell;
use std::{fs, io};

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

thread_local! {
    static OPERATIONS_BEFORE_FAILURE: Cell<isize> = const { Cell::new(0) };
}

fn fail_once() -> io::Result<()> {
    let left = OPERATIONS_BEFORE_FAILURE.replace(OPERATIONS_BEFORE_FAILURE.get() - 1);
    if left == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
}

#[test]
fn whichever_operation_fails_a_whole_file_is_left_and_the_error_says_which() {
    let folder = tempfile::tempdir().unwrap();
    let (path, lengths) = (folder.path().join("a.tv"), [5 << 20, 1]);
    let new = write(Vec::new(), &lengths).unwrap();
    let mut failed = Vec::new();
    loop {
        fs::write(&path, "old").unwrap();
        OPERATIONS_BEFORE_FAILURE.set(failed.len() as isize);
        let outcome = AtomicFile::with_gate(&path, &[], fail_once)
            .and_then(|out| write(out, &lengths)?.commit());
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
    OPERATIONS_BEFORE_FAILURE.set(2);
    let mut out = AtomicFile::with_gate(&folder.path().join("a"), &[], fail_once).unwrap();
    assert!(io::Write::write_all(&mut out, b"lost").is_err());
    assert!(out.commit().unwrap_err().to_string().contains("cannot write the file"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn whichever_operation_of_an_append_fails_the_folder_stays_whole() {
    let folder = tempfile::tempdir().unwrap();
    let desc = TupleDesc::new(&"n:u8".parse().unwrap()).unwrap();
    let (mut rows, mut failures) = (0, 0);
    for operations in [-1].into_iter().chain(0..12) {
        OPERATIONS_BEFORE_FAILURE.set(operations);
        let outcome = AtomicFile::append_with_gate(folder.path(), &[], fail_once).and_then(|out| {
            let mut writer = WriteOptions::new().key(["n"]).stream(out, &desc)?;
            writer.push_bytes(&[7])?;
            writer.finish()
        });
        failures += usize::from(outcome.is_err());
        rows +=
            usize::from(outcome.err().is_none_or(|error| error.to_string().contains("in place")));
        assert_eq!(super::Dataset::open(&folder).unwrap().find((7,)).unwrap().count(), rows);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), rows + 1, "the files and the lock");
    }
    assert_eq!(failures, 9);
}
