//! Opening a directory, and catalogs that are damaged or say what no real one does.

use std::fs;

use tempfile::TempDir;
use tupleview::ErrorKind;
use tupleview::mududb::Database;

use crate::synthetic::Packed::{self, Array, Nil, Number};
use crate::synthetic::{PAGE, catalog_entry, column, desc, numbers_entry, put, write_catalog};
use crate::{TABLE, assert_says, copy_of, directory_of, edit, errors, golden};

/// A directory with the good table `t`, and then these rows in its catalog.
fn with_rows(rows: &[(u128, Option<Vec<u8>>)]) -> (TempDir, Database) {
    let folder = directory_of(&[put(1, 1, 10)]);
    let good = (TABLE, Some(numbers_entry(TABLE, "t").bytes()));
    write_catalog(folder.path(), &[&[good], rows].concat());
    let database = Database::open(folder.path()).unwrap();
    (folder, database)
}

fn with_entry(entry: &Packed) -> (TempDir, Database) {
    with_rows(&[(7, Some(entry.bytes()))])
}

fn with_column(other: Packed) -> (TempDir, Database) {
    with_entry(&catalog_entry(7, "a", vec![column("id", "I32", "", true), other]))
}

fn replaced(array: Packed, index: usize, item: Packed) -> Packed {
    let Array(mut items) = array else { panic!("not an array") };
    items[index] = item;
    Array(items)
}

fn names(database: &Database) -> Vec<&str> {
    database.tables().flatten().map(|info| info.name()).collect()
}

#[test]
fn what_is_no_data_directory_says_so() {
    let open = |path| Database::open(golden(path)).unwrap_err();
    assert_says(&open("small_log"), "not a MuduDB data directory");
    for path in ["nothing", "ordering.json"] {
        assert!(matches!(open(path).kind(), ErrorKind::Io { .. }));
        assert_eq!(open(path).path(), Some(&*golden(path)));
    }
}

#[test]
fn an_unknown_name_lists_the_known_ones() {
    let (_folder, database) = with_entry(&numbers_entry(7, "a"));
    assert_says(&database.table("T").unwrap_err(), r#"the tables are ["a", "t"]"#);
}

#[test]
fn a_name_may_be_used_again_but_not_twice_at_once() {
    let entry = |id| (id, Some(numbers_entry(id, "a").bytes()));
    let (_folder, database) = with_rows(&[entry(7), (7, None), entry(8)]);
    assert_eq!(database.tables().map(|info| info.unwrap().id()).collect::<Vec<_>>(), [8, TABLE]);
    assert_says(&with_rows(&[entry(7), entry(8)]).1.table("a").unwrap_err(), "more than one");
}

#[test]
fn a_missing_file_is_never_an_empty_table() {
    for parts in [&[0][..], &[1], &[0, 1]] {
        let folder = directory_of(&[put(1, 1, 10)]);
        let path = |part| folder.path().join(format!("relation/0.{TABLE}.{part}.dat"));
        parts.iter().for_each(|&part| fs::remove_file(path(part)).unwrap());
        let database = Database::open(folder.path()).unwrap();
        assert_eq!(database.table("t").unwrap_err().path(), Some(&*path(parts[0])));
        assert_eq!(database.verify().filter(|finding| finding.is_fault()).count(), 1);
    }
}

#[test]
fn files_that_other_programs_leave_are_passed_over() {
    let folder = copy_of("small_log");
    for name in [".DS_Store", "._dZ5iPyGoUfdfXRnxrHvdpa.0.xl", "a.0.xl.bak", "relation/._0.6.0.dat"]
    {
        fs::write(folder.path().join(name), "junk").unwrap();
    }
    assert_eq!(Database::open(folder.path()).unwrap().verify().count(), 0);
}

#[test]
fn every_type_of_the_catalog_is_known() {
    let columns = vec![
        column("id", "U128", "", true),
        column("b", "Binary", "", true),
        column("d", "Numeric", "{\n  \"precision\": 9,\n  \"scale\": 4\n}", false),
        // A filesystem column.
        replaced(column("f", "U128", "", false), 7, Array(vec![Number(1), Nil])),
    ];
    let (_folder, database) = with_entry(&catalog_entry(7, "a", columns));
    let info = database.tables().next().unwrap().unwrap();
    assert_eq!(info.desc().unwrap(), &desc("id:u128, b:binary?, d:decimal(9,4), f:u128"));
}

#[test]
fn a_table_that_cannot_be_laid_out_is_listed_with_the_reason() {
    for ((_folder, database), why) in [
        (
            with_column(column("x", "Array", "{}", true)),
            r#"not supported: a column of the type "Array""#,
        ),
        (with_column(column("x", "Time", "", true)), "no precision"),
        (with_column(column("x", "Numeric", r#"{"precision": 39}"#, true)), "1 to 38"),
        (with_column(column("id", "I64", "", true)), "repeated"),
        (
            with_entry(&replaced(numbers_entry(7, "a"), 4, Array(vec![Number(2)]))),
            "each column once",
        ),
    ] {
        assert_eq!(names(&database), ["a", "t"]);
        assert_says(&database.table("a").unwrap_err(), why);
        assert_says(&database.verify().next().unwrap(), why);
        assert_eq!(database.table("t").unwrap().row_count().unwrap(), 1);
    }
}

#[test]
fn a_row_that_does_not_decode_is_one_error_and_hides_no_other_table() {
    let good = numbers_entry(7, "a").bytes();
    let mut rows: Vec<_> = (0..good.len()).step_by(7).map(|len| good[..len].to_vec()).collect();
    rows.push([&good[..], &[0]].concat());
    rows.push(numbers_entry(8, "a").bytes());
    // After the id and the name, an array that claims four billion columns.
    rows.push([&good[..21], &[0xDD, 0xFF, 0xFF, 0xFF, 0xFF]].concat());
    for row in rows {
        let (_folder, database) = with_rows(&[(7, Some(row))]);
        let [error] = &errors(database.tables())[..] else { panic!("{:?}", names(&database)) };
        assert_eq!((error.page(), error.key()), (Some(1), Some(r#"{"table": 7}"#)));
        assert_eq!(database.table("a").unwrap_err().to_string(), error.to_string());
        assert!(database.table("t").is_ok());
    }
}

#[test]
fn nesting_is_bounded() {
    let nested = |depth| {
        let deep = (0..depth).fold(Nil, |inner, _| Array(vec![inner]));
        errors(with_column(replaced(column("x", "I32", "", true), 7, deep)).1.tables())
    };
    assert!(nested(32).is_empty());
    assert!(matches!(nested(33)[0].kind(), ErrorKind::LimitExceeded { .. }));
}

#[test]
fn a_dropped_table_does_not_come_back_with_the_loss_of_a_page() {
    let (folder, _) = with_rows(&[(TABLE, None), (7, Some(numbers_entry(7, "a").bytes()))]);
    edit(&folder.path().join("meta/relation/0.1.0.dat"), |bytes| bytes[PAGE + 130] ^= 1);
    let database = Database::open(folder.path()).unwrap();
    assert_eq!(names(&database), ["a"]);
    assert!(matches!(database.table("t").unwrap_err().kind(), ErrorKind::ChecksumMismatch { .. }));
}

#[test]
fn rows_of_a_table_that_the_catalog_lacks_are_a_fault() {
    let folder = directory_of(&[put(1, 1, 10)]);
    write_catalog(folder.path(), &[]);
    let findings: Vec<_> = Database::open(folder.path()).unwrap().verify().collect();
    assert!(findings.len() == 1 && findings[0].is_fault());
    assert_says(&findings[0], &format!("0.{TABLE}.0.dat"));
}
