//! MuduDB data directories: real ones, damaged copies of them, and made-up ones.
#![cfg(feature = "mududb")]

mod catalog;
mod damage;
mod golden;
mod log;
mod order;
mod partitions;
mod positioned;
mod synthetic;
mod table;
#[path = "../common/vectors.rs"]
mod vectors;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tupleview::mududb::{Database, Table, TableRow};
use tupleview::{Error, Result};

/// An id that no table of MuduDB's own has.
const TABLE: u128 = 1 << 100;

fn golden(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("golden/mududb").join(path)
}

fn database(case: &str) -> Database {
    Database::open(golden(case).join("data")).unwrap()
}

fn table(case: &str) -> Table {
    database(case).table(case).unwrap()
}

fn copy_of(case: &str) -> TempDir {
    fn copy(from: &Path, to: &Path) {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let (from, to) = (entry.path(), to.join(entry.file_name()));
            if from.is_dir() {
                copy(&from, &to)
            } else {
                fs::write(to, fs::read(from).unwrap()).unwrap()
            }
        }
    }
    let folder = tempfile::tempdir().unwrap();
    copy(&golden(case).join("data"), folder.path());
    folder
}

/// A directory with one table of [`synthetic::numbers`], named `t`, and no log.
fn directory_of(versions: &[synthetic::Version]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let entry = synthetic::numbers_entry(TABLE, "t").bytes();
    synthetic::write_catalog(folder.path(), &[(TABLE, Some(entry))]);
    let files = synthetic::table_files(&synthetic::numbers(), 2, versions);
    synthetic::write_pair(&folder.path().join("relation"), 0, TABLE, files);
    folder
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

/// A row of [`synthetic::numbers`].
fn pair(row: TableRow<'_>) -> (i32, i64) {
    (row.try_get("id").unwrap(), row.try_get("n").unwrap())
}

fn errors<T>(items: impl Iterator<Item = Result<T>>) -> Vec<Error> {
    items.filter_map(Result::err).collect()
}

#[track_caller]
fn assert_says(error: &impl ToString, words: &str) {
    assert!(error.to_string().contains(words), "{:?} lacks {words:?}", error.to_string());
}
