//! The live version is the one that committed last, and a guess is marked as one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use tupleview::ErrorKind;
use tupleview::mududb::{Database, Doubt, Operation, Problem, Table};

use crate::golden::{canonical, json_lines, spelled};
use crate::log::{chunk, committing, write_log};
use crate::synthetic::{PAGE, Version, delete, frame, logged, put};
use crate::{TABLE, copy_of, database, directory_of, edit, pair, table};

/// A directory whose pages hold `history`, which is in order of commit, and whose log has `logged`.
fn directory(history: &[Version], in_log: &[Version]) -> tempfile::TempDir {
    let mut by_timestamp = history.to_vec();
    by_timestamp.sort();
    let folder = directory_of(&by_timestamp);
    let entries: Vec<_> = in_log.iter().map(|v| committing(v.0, vec![logged(TABLE, v)])).collect();
    write_log(folder.path(), &entries);
    folder
}

fn open(folder: &Path) -> Table {
    Database::open(folder).unwrap().table("t").unwrap()
}

fn rows(table: &Table) -> Vec<((i32, i64), Option<Doubt>)> {
    table.scan().map(Result::unwrap).map(|row| (pair(row), row.doubt())).collect()
}

/// Each key in doubt, why, and whether it is taken as deleted.
fn doubts(table: &Table) -> Vec<(i32, Doubt, bool)> {
    let read = |error: tupleview::Error| match *error.kind() {
        ErrorKind::MuduDb(Problem::InDoubt { doubt, is_taken_as_deleted, .. }) => {
            assert_eq!(error.row().is_none(), is_taken_as_deleted);
            let id = error.key().unwrap().trim_matches(|c: char| !c.is_ascii_digit());
            (id.parse().unwrap(), doubt, is_taken_as_deleted)
        }
        _ => panic!("{error}"),
    };
    table.doubts().map(read).collect()
}

#[test]
fn real_directories_give_what_select_gave() {
    for case in ["overlapping", "partitioned", "deltas", "release_catalog"] {
        let (database, expected) = (database(case), json_lines(&format!("{case}/expected.jsonl")));
        for table in [table(case), database.open_tables().next().unwrap().1.unwrap()] {
            let found = table.scan().map(|row| spelled(row.unwrap()));
            assert_eq!(canonical(found), canonical(expected.clone()), "{case}");
            assert_eq!(doubts(&table), [], "{case}");
        }
        let findings: Vec<_> = database.verify().collect();
        assert!(findings.is_empty(), "{case}: {findings:?}");
    }
}

#[test]
fn a_key_in_the_logs_of_two_workers_is_in_doubt_and_the_others_are_right() {
    let (table, ambiguous) = (table("two_workers"), json_lines("two_workers/ambiguous.jsonl"));
    let mut expected = json_lines("two_workers/expected.jsonl");
    expected.retain(|row| ambiguous.iter().all(|key| key["id"] != row["id"]));
    let certain = table.scan().map(Result::unwrap).filter(|row| row.doubt().is_none());
    assert_eq!(canonical(certain.map(spelled)), canonical(expected));
    assert_eq!(doubts(&table), [101, 102].map(|id| (id, Doubt::SeveralLogs, false)));
    let findings: Vec<_> = database("two_workers").verify().map(|f| f.is_fault()).collect();
    assert_eq!(findings, [false; 2]);
}

#[test]
fn two_workers_that_use_one_number_for_one_key_leave_it_in_doubt() {
    let history = [put(5, 1, 10), put(6, 2, 20)];
    let folder = directory(&history, &history);
    let other = committing(5, vec![logged(TABLE, &delete(5, 1))]);
    fs::write(folder.path().join("other.0.xl"), frame(0, 0, &other)).unwrap();
    assert_eq!(rows(&open(folder.path())), [((1, 10), Some(Doubt::SeveralLogs)), ((2, 20), None)]);
}

#[test]
fn a_delta_is_a_write_with_no_value() {
    let database = database("deltas");
    let first = database.log().unwrap().find_map(|record| match record.unwrap().operation {
        Operation::Update(write) => Some(write),
        _ => None,
    });
    let write = first.unwrap();
    assert_eq!(write.key_tuple().unwrap().try_get::<i32>("id").unwrap(), 3);
    let add_one_to_n = [0x91, 0x93, 3, 2, 0x94, 0, 0, 0, 1];
    assert_eq!((write.value_bytes(), write.delta_bytes()), (None, Some(&add_one_to_n[..])));
}

#[test]
fn whatever_part_of_the_log_is_left_every_wrong_key_is_in_doubt() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..30 {
        let mut timestamps: Vec<_> = (1..20).collect();
        random.shuffle(&mut timestamps);
        let mut live = BTreeMap::new();
        let write = |timestamp| match (random.i32(1..9), random.u8(..3)) {
            (id, 0) if live.remove(&id).is_some() => delete(timestamp, id),
            (id, _) => put(timestamp, id, *live.entry(id).insert_entry(timestamp as i64).get()),
        };
        let history: Vec<_> = timestamps.into_iter().map(write).collect();
        let cut = random.usize(1..history.len());
        for in_log in [&history[..], &[], &history[..cut], &history[cut..]] {
            let table = open(directory(&history, in_log).path());
            let doubtful: BTreeSet<_> = doubts(&table).into_iter().map(|(id, ..)| id).collect();
            assert!(doubtful.is_empty() || in_log.len() < history.len());
            let certain = rows(&table).into_iter().filter(|(_, doubt)| doubt.is_none());
            let mut expected = live.clone();
            expected.retain(|id, _| !doubtful.contains(id));
            assert_eq!(certain.map(|(row, _)| row).collect::<BTreeMap<_, _>>(), expected);
        }
    }
}

#[test]
fn each_guess_is_the_documented_one() {
    use Doubt::*;
    let history = [put(5, 1, 10), put(6, 2, 20), put(7, 3, 30), put(9, 1, 11), delete(10, 2)];
    let no_log = open(directory(&history, &[]).path());
    assert_eq!(rows(&no_log), [((1, 11), Some(NoLog)), ((3, 30), None)]);
    assert_eq!(doubts(&no_log), [(1, NoLog, false), (2, NoLog, true)]);

    let cut = directory(&history, &history[..3]);
    let fallen_back = [((1, 10), Some(NotInLog)), ((2, 20), Some(NotInLog)), ((3, 30), None)];
    assert_eq!(rows(&open(cut.path())), fallen_back);
    edit(&chunk(cut.path(), 0), |log| log.extend(b"LGF"));
    assert_eq!(rows(&open(cut.path())), [((1, 11), Some(NotInLog)), ((3, 30), None)]);

    let anew = directory(&[put(5, 1, 10), put(2, 1, 11)], &[put(2, 1, 11)]);
    assert_eq!(rows(&open(anew.path())), [((1, 11), Some(NotInLog))]);

    let logged = [put(1, 1, 10), put(2, 1, 11), put(3, 1, 12)];
    assert_eq!(rows(&open(directory(&logged[..2], &logged).path())), [((1, 11), Some(NotInPages))]);
    let without_value = directory(&[put(1, 1, 10), delete(2, 1)], &logged[..2]);
    assert_eq!(doubts(&open(without_value.path())), [(1, NotInPages, true)]);
}

#[test]
fn two_bare_files_have_no_log() {
    let whole = table("overlapping");
    let files = &whole.partitions()[0];
    let [key, value] = [files.key_file(), files.value_file()].map(|file| file.bytes().clone());
    let mut found = doubts(&Table::from_bytes(whole.desc(), key, value).unwrap());
    found.sort_by_key(|(id, ..)| *id);
    assert_eq!(found.iter().map(|d| d.0).collect::<Vec<_>>(), [1, 2, 3, 4, 5, 6, 7, 10]);
    assert!(found.iter().all(|(_, doubt, _)| *doubt == Doubt::NoLog));
}

#[test]
fn a_lost_deletion_with_a_low_timestamp_is_not_passed_over() {
    let history = [put(2, 2, 20), put(5, 3, 30), put(6, 1, 10), delete(1, 1)];
    let folder = directory(&history, &history);
    edit(&folder.path().join(format!("relation/0.{TABLE}.0.dat")), |keys| keys[PAGE / 2] ^= 1);
    let table = open(folder.path());
    let found: Vec<_> =
        table.scan().flatten().map(|row| (pair(row), row.may_be_deleted())).collect();
    assert_eq!(found, [((1, 10), true), ((3, 30), false)]);
}

#[test]
fn with_the_log_removed_the_wrong_keys_of_a_real_directory_are_in_doubt() {
    let folder = copy_of("overlapping");
    fs::remove_file(folder.path().join("imRUhDw5FmPbnRCxeibdi8.0.xl")).unwrap();
    let table = Database::open(folder.path()).unwrap().table("overlapping").unwrap();
    let certain = table.scan().flatten().filter(|row| row.doubt().is_none());
    assert_eq!(certain.map(|row| row.try_get("id").unwrap()).collect::<Vec<i32>>(), [8, 9]);
}
