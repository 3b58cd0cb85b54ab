//! Logs that are torn, damaged, or ahead of the pages.

use std::fs;
use std::path::{Path, PathBuf};

use tupleview::ErrorKind;
use tupleview::mududb::{Database, Finding, Operation, Problem, log_frames};

use crate::synthetic::Packed::{self, Array, Nil};
use crate::synthetic::{Version, delete, frame, log_entry, logged, put, text, variant};
use crate::{TABLE, assert_says, copy_of, directory_of, edit, errors};

pub fn chunk(directory: &Path, sequence: u32) -> PathBuf {
    directory.join(format!("dZ5iPyGoUfdfXRnxrHvdpa.{sequence}.xl"))
}

/// The transactions that commit, and the faults.
fn read(directory: &Path) -> (Vec<u64>, Vec<tupleview::Error>) {
    let database = Database::open(directory).unwrap();
    let commits = database.log().unwrap().flatten();
    let commits = commits.filter(|record| matches!(record.operation, Operation::Commit));
    (commits.map(|record| record.transaction).collect(), errors(database.log().unwrap()))
}

pub fn committing(transaction: u64, operations: Vec<Packed>) -> Vec<u8> {
    log_entry(vec![(transaction, [vec![text("Begin")], operations, vec![text("Commit")]].concat())])
}

pub fn write_log(directory: &Path, entries: &[Vec<u8>]) {
    let frames: Vec<_> = (0..).zip(entries).map(|(lsn, entry)| frame(lsn, 0, entry)).collect();
    fs::write(chunk(directory, 0), frames.concat()).unwrap();
}

fn findings(in_pages: &[Version], entries: &[Vec<u8>]) -> Vec<Finding> {
    let folder = directory_of(in_pages);
    write_log(folder.path(), entries);
    Database::open(folder.path()).unwrap().verify().collect()
}

#[test]
fn a_log_that_is_cut_anywhere_keeps_its_whole_entries() {
    let folder = copy_of("small_log");
    let chunks: Vec<_> = (0..5).map(|n| fs::read(chunk(folder.path(), n)).unwrap()).collect();
    let (mut entry_ends, mut start) = (vec![0], 0);
    for bytes in &chunks {
        let last_frames = log_frames(bytes).flatten().filter(|frame| frame.frames_to_come == 0);
        entry_ends.extend(last_frames.map(|frame| start + frame.offset + 32 + frame.payload.len()));
        start += bytes.len();
    }
    for (sequence, bytes) in chunks.iter().enumerate().rev() {
        start -= bytes.len();
        for len in (0..bytes.len()).step_by(23).rev() {
            fs::write(chunk(folder.path(), sequence as u32), &bytes[..len]).unwrap();
            let (commits, faults) = read(folder.path());
            let whole = entry_ends.partition_point(|&end| end <= start + len) - 1;
            assert_eq!(commits, (2..).take(whole).collect::<Vec<_>>());
            let bytes = (start + len - entry_ends[whole]) as u64;
            let expected = Vec::from_iter(
                (bytes > 0).then_some(ErrorKind::MuduDb(Problem::TornLog { bytes })),
            );
            assert_eq!(
                faults.iter().map(|fault| fault.kind().clone()).collect::<Vec<_>>(),
                expected
            );
        }
    }
}

#[test]
fn a_torn_tail_is_a_warning_and_damage_before_it_a_fault() {
    let verify = |sequence, change: fn(&mut Vec<u8>)| {
        let folder = copy_of("small_log");
        edit(&chunk(folder.path(), sequence), change);
        let mut findings: Vec<_> = Database::open(folder.path()).unwrap().verify().collect();
        findings.retain(|finding| {
            !matches!(finding.error().kind(), ErrorKind::MuduDb(Problem::InDoubt { .. }))
        });
        assert_eq!(findings.len(), 1, "{findings:?}");
        assert_eq!(findings[0].error().path(), Some(&*chunk(folder.path(), sequence)));
        (findings[0].is_fault(), read(folder.path()).0)
    };
    assert_eq!(verify(4, |bytes| bytes.extend([0; 100])), (false, (2..=11).collect()));
    assert_eq!(verify(4, |bytes| bytes[500] ^= 1), (false, (2..=10).collect()));
    assert_eq!(verify(4, |bytes| bytes[30] ^= 1), (true, (2..=8).collect()));
    assert_eq!(
        verify(0, |bytes| bytes[440] ^= 1),
        (true, [2, 3].into_iter().chain(5..=11).collect())
    );
}

#[test]
fn a_change_to_any_byte_of_a_frame_is_reported() {
    let folder = directory_of(&[]);
    let good = [frame(0, 0, &committing(1, vec![])), frame(1, 0, &committing(2, vec![]))].concat();
    for at in 0..good.len() {
        let mut bytes = good.clone();
        bytes[at] ^= 2;
        fs::write(chunk(folder.path(), 0), bytes).unwrap();
        let faults = read(folder.path()).1;
        assert!(!faults.is_empty(), "byte {at}");
        if at % (good.len() / 2) == 7 {
            assert_says(&faults[0], "unsupported log frame format version 3");
        }
    }
}

#[test]
fn a_missing_chunk_costs_only_its_entries() {
    for (sequence, lost) in [(0, 2..=4), (1, 5..=5), (2, 5..=5), (3, 5..=8)] {
        let folder = copy_of("small_log");
        fs::remove_file(chunk(folder.path(), sequence)).unwrap();
        let (commits, faults) = read(folder.path());
        assert_eq!(commits, (2..=11).filter(|n| !lost.contains(n)).collect::<Vec<_>>());
        assert_says(&faults[0], "belongs");
    }
}

#[test]
fn an_entry_that_is_left_unfinished_does_not_swallow_the_next() {
    let folder = directory_of(&[]);
    let bytes = [frame(0, 2, b"\x91"), frame(1, 0, &committing(2, vec![]))].concat();
    fs::write(chunk(folder.path(), 0), bytes).unwrap();
    let (commits, faults) = read(folder.path());
    assert_eq!((commits, faults.len()), (vec![2], 1));
}

#[test]
fn chunks_go_by_number_and_each_worker_has_a_log() {
    let folder = directory_of(&[]);
    for (lsn, byte) in (0..).zip(committing(1, vec![])) {
        let to_come = committing(1, vec![]).len() as u32 - 1 - lsn;
        fs::write(chunk(folder.path(), lsn), frame(lsn.into(), to_come, &[byte])).unwrap();
    }
    let two = log_entry(vec![(2, vec![text("Commit")]), (3, vec![]), (4, vec![text("Commit")])]);
    fs::write(folder.path().join("other.0.xl"), frame(0, 0, &two)).unwrap();
    let (commits, faults) = read(folder.path());
    assert_eq!((commits, faults.len()), (vec![1, 2, 4], 0));
}

#[test]
fn an_operation_that_is_not_known_is_named_and_stepped_over() {
    let folder = directory_of(&[]);
    let update = variant("Write", variant("Merge", Array(vec![Nil; 5])));
    let misshapen = variant("Write", variant("Insert", Nil));
    write_log(folder.path(), &[committing(1, vec![update, text("Prepare"), misshapen])]);
    let (commits, faults) = read(folder.path());
    assert_eq!((commits, faults.len()), (vec![1], 3));
    assert_says(&faults[0], r#"not supported: the operation "Merge" of transaction 1"#);
    assert_says(&faults[1], r#""Prepare""#);
    assert_says(&faults[2], "expected a write");
}

#[test]
fn lengths_and_nesting_in_an_entry_are_bounded() {
    let folder = directory_of(&[]);
    let huge = [0xDD, 0xFF, 0xFF, 0xFF, 0xFF];
    let start = b"\x91\x91\x92\x01";
    let entries = [
        [&start[..1], &huge].concat(),
        [&start[..], &huge].concat(),
        [&start[..], b"\x91\xDB\xFF\xFF\xFF\xFF"].concat(),
        [&start[..], &[0x91; 100_000]].concat(),
        [&log_entry(vec![])[..], &[0]].concat(),
        vec![],
        committing(2, vec![]),
    ];
    write_log(folder.path(), &entries);
    let (commits, faults) = read(folder.path());
    assert_eq!((commits, faults.len()), (vec![2], 6));
    assert!(matches!(faults[3].kind(), ErrorKind::LimitExceeded { .. }));
}

#[test]
fn each_commit_that_did_not_reach_the_pages_is_a_warning() {
    let history = [put(1, 1, 10), put(2, 1, 11), delete(3, 1), put(4, 2, 20)];
    let log: Vec<_> = history.iter().map(|v| committing(v.0, vec![logged(TABLE, v)])).collect();
    let missing = |in_pages: &[Version]| -> Vec<u64> {
        let transaction = |finding| match finding {
            Finding::Warning(error) if error.key().is_some() => match error.kind() {
                ErrorKind::MuduDb(Problem::NotInPages { transaction, .. }) => *transaction,
                _ => panic!("{error}"),
            },
            other => panic!("{other}"),
        };
        findings(in_pages, &log).into_iter().map(transaction).collect()
    };
    for written in 0..=history.len() {
        assert_eq!(missing(&history[..written]), (written as u64 + 1..=4).collect::<Vec<_>>());
    }
    // Only the key was written, which reads as a deletion; then another value than the log has.
    assert_eq!(missing(&[put(1, 1, 10), delete(2, 1), delete(3, 1), put(4, 2, 21)]), [2, 4]);
}

#[test]
fn only_the_last_write_to_a_key_of_a_committed_transaction_must_be_in_the_pages() {
    let write = |version| logged(TABLE, &version);
    let entries = [
        log_entry(vec![(1, vec![text("Begin"), write(put(1, 1, 9))])]),
        log_entry(vec![(2, vec![text("Begin"), write(put(2, 2, 20)), text("Abort")])]),
        log_entry(vec![(3, vec![text("Begin"), write(put(3, 3, 30))])]),
        log_entry(vec![(1, vec![write(put(1, 1, 10)), text("Commit")])]),
    ];
    assert_eq!(findings(&[put(1, 1, 10)], &entries).len(), 0);
    assert_eq!(findings(&[], &entries).len(), 1);
}

#[test]
fn writes_outside_the_known_tables_are_warned_of() {
    let writes = [(0, 1), (0, 2), (TABLE + 1, 1)].map(|(table, id)| logged(table, &put(1, id, 0)));
    let found = findings(&[], &[committing(1, writes.into())]);
    assert!(found.len() == 2 && !found.iter().any(Finding::is_fault));
    assert_says(&found[0], "own table 0");
    assert_says(&found[1], &format!("table {} is not in the pages", TABLE + 1));
}

#[test]
fn the_frames_of_page_logs_are_checked() {
    let folder = copy_of("small_log");
    let path = folder.path().join("meta/relation_wal/111HkbgyD18YeLHsPuYKuG.0.xl");
    edit(&path, |bytes| bytes[30] ^= 1);
    let finding = Database::open(folder.path()).unwrap().verify().next().unwrap();
    assert_eq!((finding.is_fault(), finding.error().path()), (true, Some(&*path)));
}

#[test]
fn a_log_that_ends_before_the_pages_is_a_warning() {
    let history = [put(1, 1, 10), put(2, 2, 20)];
    let log: Vec<_> = history.iter().map(|v| committing(v.0, vec![logged(TABLE, v)])).collect();
    for kept in 0..log.len() {
        let [warning] = &findings(&history, &log[..kept])[..] else { panic!("{kept}") };
        assert_says(warning, "warning: ");
        assert_says(warning, "ends before transaction 2");
    }
}
