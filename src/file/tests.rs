//! What the public API cannot set up: a deep directory in a small file, and a failing disk.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fs, io};

use bytes::Bytes;

use super::{AtomicFile, ReadAt, ReadOptions, TupleFile, WriteOptions};
use crate::{ErrorKind, Result, TupleBuilder, TupleDesc};

/// Writes a row for each length, with the row's number in each of its bytes.
fn write<W: io::Write>(out: W, fanout: usize, lengths: &[usize]) -> Result<W> {
    let desc = TupleDesc::new(&"body:binary".parse()?)?;
    let mut builder = TupleBuilder::new(&desc);
    let mut writer = WriteOptions::new().stream(out, &desc)?;
    writer.fanout = fanout;
    for (row, &len) in lengths.iter().enumerate() {
        writer.push_bytes(builder.set(0, vec![row as u8; len])?.finish()?)?;
    }
    writer.into_inner()
}

#[test]
fn directories_of_every_shape_find_every_row() {
    let lengths = [3000, 1, 2, 5000, 3000].repeat(9);
    for (fanout, rows) in
        [2, 3].into_iter().flat_map(|fanout| (0..lengths.len()).map(move |rows| (fanout, rows)))
    {
        let file =
            TupleFile::from_bytes(write(Vec::new(), fanout, &lengths[..rows]).unwrap()).unwrap();
        assert_eq!((file.verify().count(), file.scan().count()), (0, rows));
        for (row, scanned) in file.scan().enumerate() {
            let (page, slot) = file.locate(row as u64).unwrap();
            for view in [scanned, file.get(row as u64), file.record(page, slot)] {
                assert_eq!(
                    view.unwrap().try_get::<&[u8]>(0).unwrap(),
                    vec![row as u8; lengths[row]]
                );
            }
        }
    }
}

#[test]
fn a_bad_directory_page_at_any_level_is_one_fault_and_hides_only_its_rows() {
    let good = write(Vec::new(), 2, &[5000; 16]).unwrap();
    // After 16 pages of double size and the descriptor: nodes over 2 rows, then 4, then 8.
    let rows_below = [[2].repeat(8), [4].repeat(4), [8].repeat(2)].concat();
    for (number, hidden) in (33..).zip(rows_below) {
        let mut bytes = good.clone();
        bytes[number * 4096 + 100] ^= 1;
        let file = TupleFile::from_bytes(bytes).unwrap();
        assert_eq!(
            file.verify().map(|fault| fault.page()).collect::<Vec<_>>(),
            [Some(number as u64)]
        );
        assert_eq!(
            (file.scan().flatten().count(), file.scan().count()),
            (16 - hidden, 17 - hidden)
        );
    }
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
    let new = write(Vec::new(), 2, &lengths).unwrap();
    let mut failed = Vec::new();
    loop {
        fs::write(&path, "old").unwrap();
        OPERATIONS_BEFORE_FAILURE.set(failed.len() as isize);
        let outcome = AtomicFile::with_gate(&path, fail_once)
            .and_then(|out| write(out, 2, &lengths)?.commit());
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
    let mut out = AtomicFile::with_gate(&folder.path().join("a"), fail_once).unwrap();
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
        let outcome = AtomicFile::append_with_gate(folder.path(), fail_once).and_then(|out| {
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

#[test]
fn pages_that_all_claim_the_rest_of_the_file_cost_linear_work() {
    struct Counting(Bytes, AtomicUsize);
    impl ReadAt for Counting {
        fn size(&self) -> io::Result<u64> {
            self.0.size()
        }
        fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
            self.1.fetch_add(buffer.len(), Relaxed);
            self.0.fill_at(buffer, offset)
        }
    }
    let mut bytes = write(Vec::new(), 128, &[3000; 100]).unwrap();
    for (page, left) in bytes.chunks_mut(4096).zip((2..=100_u64).rev()) {
        page[32..40].copy_from_slice(&(left * 4096).to_le_bytes());
    }
    let source = Arc::new(Counting(bytes.into(), 0.into()));
    let reader = ReadOptions::new().reader_from(Arc::clone(&source)).unwrap();
    super::census::Census::take(&reader.opened.pages).unwrap();
    assert!(source.1.load(Relaxed) <= 6 * source.0.len());
}
