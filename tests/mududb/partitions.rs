//! The partition catalogs, and partitions that have no files.

use std::fs;
use std::path::Path;

use tupleview::mududb::{Database, PartitionRange, Partitioning, Table};

use crate::{assert_says, copy_of, database, edit, errors};

fn partitioning(database: &Database) -> Partitioning {
    database.tables().next().unwrap().unwrap().partitioning().unwrap().unwrap().clone()
}

fn open(folder: &Path) -> Table {
    Database::open(folder).unwrap().table("partitioned").unwrap()
}

fn remove_all(folder: &Path, is_meant: impl Fn(&str) -> bool) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        if is_meant(entry.file_name().to_str().unwrap()) {
            fs::remove_file(entry.path()).unwrap();
        }
    }
}

#[test]
fn rules_bounds_and_placements_are_read() {
    let rule = partitioning(&database("two_workers"));
    assert_eq!((&*rule.rule, &rule.columns[..]), ("halves", &["id".to_owned()][..]));
    let show = |range: &PartitionRange| {
        format!("{} {:?} {:?} {:x}", range.name, range.start, range.end, range.worker.unwrap())
    };
    assert_eq!(
        rule.ranges.iter().map(show).collect::<Vec<_>>(),
        [
            r#"below None Some(["100"]) 4658db5b02ab4a82aa427dac5db9b50d"#,
            r#"above Some(["100"]) None ebaca2838bea4286b595d72a1c22da09"#
        ]
    );
    let plain = database("overlapping");
    assert_eq!(plain.tables().next().unwrap().unwrap().partitioning().unwrap(), None);
}

#[test]
fn a_lost_partition_is_told_from_one_that_was_never_opened() {
    let ranges = partitioning(&database("partitioned")).ranges;
    let mid = ranges.iter().find(|range| range.name == "mid").unwrap().id;
    for (keep_page_logs, keep_log) in [(true, true), (true, false), (false, true)] {
        let folder = copy_of("partitioned");
        remove_all(&folder.path().join("relation_wal"), |_| !keep_page_logs);
        remove_all(folder.path(), |name| !keep_log && name.ends_with(".xl"));
        let whole = open(folder.path());
        assert_eq!((whole.row_count().unwrap(), whole.lost_partitions()), (21, &[][..]));

        remove_all(&folder.path().join("relation"), |name| name.starts_with(&format!("{mid}.")));
        let table = open(folder.path());
        assert_eq!(table.lost_partitions(), [mid]);
        assert_says(&table.row_count().unwrap_err(), r#"partition "mid" is lost"#);
        assert_eq!(errors(table.scan()).len(), 1);
        let elsewhere = (0..21).filter(|&row| whole.locate(row).unwrap().partition != mid);
        assert_eq!(table.scan().flatten().count(), elsewhere.count());
        for row in (0..21).flat_map(|row| table.get(row)) {
            assert_eq!(row.key_tuple(), whole.get(row.number()).unwrap().key_tuple());
        }
        assert!(Database::open(folder.path()).unwrap().verify().any(|found| found.is_fault()));
    }
}

#[test]
fn damage_to_a_partition_catalog_is_a_fault_and_the_log_stands_in_for_it() {
    for file in ["0.2.1.dat", "0.3.1.dat"] {
        let folder = copy_of("partitioned");
        edit(&folder.path().join("meta/relation").join(file), |bytes| bytes[200] ^= 1);
        let database = Database::open(folder.path()).unwrap();
        assert!(database.tables().next().unwrap().unwrap().partitioning().is_err());
        assert!(database.verify().next().unwrap().error().path().unwrap().ends_with(file));
        assert_eq!(open(folder.path()).row_count().unwrap(), 21);
        remove_all(folder.path(), |name| name.ends_with(".xl"));
        assert!(open(folder.path()).row_count().is_err());
    }
}
