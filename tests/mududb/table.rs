//! Which rows are live, and the ways to read them.

use std::collections::BTreeMap;

use tupleview::limits::MAX_TABLE_COLUMNS;
use tupleview::mududb::{ColumnDef, Database, Log, Partition, Table, TableDesc, TableRow};
use tupleview::{DataType, ErrorKind, Field, ListView, TupleBuilder, Value};

use crate::synthetic::{Version, delete, desc, numbers, put, table_files, write_pair};
use crate::{TABLE, assert_says, directory_of, errors, pair, table};

pub fn table_of(desc: &TableDesc, versions: &[Version]) -> Table {
    let [key, value] = table_files(desc, 3, versions);
    Table::from_bytes(desc, key, value).unwrap()
}

/// Writes to a few keys, with the copies that a restart leaves, and the rows that are live after them.
pub fn random_history(random: &mut fastrand::Rng) -> (Vec<Version>, Vec<(i32, i64)>) {
    let (mut versions, mut live) = (Vec::new(), BTreeMap::new());
    for timestamp in 1..random.u64(2..25) {
        for id in random.choose_multiple(1..20, 1 + timestamp as usize % 3) {
            let n = random.i64(..);
            let version = if random.u8(..3) == 0 && live.remove(&id).is_some() {
                delete(timestamp, id)
            } else {
                live.insert(id, n);
                put(timestamp, id, n)
            };
            versions.extend(vec![version; 1 + usize::from(random.u8(..8) == 0)]);
        }
    }
    (versions, live.into_iter().collect())
}

#[test]
fn any_history_leaves_the_newest_version_of_each_key() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let (versions, live) = random_history(&mut random);
        let table = table_of(&numbers(), &versions);
        assert_eq!(table.scan().map(|row| pair(row.unwrap())).collect::<Vec<_>>(), live);
        assert_eq!((table.row_count().unwrap(), table.verify().count()), (live.len() as u64, 0));
    }
}

#[test]
fn ranges_and_numbers_past_the_end() {
    let table = table_of(&numbers(), &[put(1, 1, 10), put(2, 2, 20), put(3, 3, 30)]);
    let numbers = |rows| {
        table.scan_range(rows).map(|row| row.ok().map(|row| row.number())).collect::<Vec<_>>()
    };
    assert_eq!(numbers(1..3), [Some(1), Some(2)]);
    assert_eq!(numbers(2..u64::MAX), [Some(2), None]);
    assert_eq!(numbers(7..7), []);
    assert_eq!((table.scan_range(3..).count(), errors(table.scan_range(4..)).len()), (0, 1));
    for error in [table.get(3).unwrap_err(), table.locate(3).unwrap_err()] {
        assert_eq!(error.kind(), &ErrorKind::OutOfRange { what: "row", index: 3, len: 3 });
    }
}

#[test]
fn a_row_reads_by_handle_name_and_index_over_both_tuples() {
    let table = table("small_log");
    let (row, desc) = (table.get(2).unwrap(), table.desc());
    assert_eq!(format!("{row:?}"), r#"{"id": 3, "n": NULL, "msg": NULL}"#);
    assert_eq!(row.get(desc.column::<i32>("id").unwrap()), 3);
    assert_eq!(row.get(desc.column::<Option<&str>>(2).unwrap()), None);
    assert!(matches!((row.value(0), row.is_null("n")), (Ok(Value::I32(3)), Ok(true))));
    assert_eq!(row.raw("id").unwrap(), Some(row.key_tuple().as_bytes()));
    assert_eq!(row.try_get::<i64>("n").unwrap_err().kind(), &ErrorKind::UnexpectedNull);
    assert_eq!(row.try_get::<i64>("msg").unwrap_err().field(), Some("msg"));
    assert_eq!(row.value("nothing").unwrap_err().kind(), &ErrorKind::UnknownField);

    let text: &str = table.get(0).unwrap().try_get("msg").unwrap();
    let file = table.partitions()[0].value_file().bytes();
    assert!(file.as_ptr_range().contains(&text.as_ptr()), "the text was copied");
}

#[test]
fn a_projection_checks_only_its_columns_and_verify_checks_all() {
    let desc = desc("id:i32, a:text, n:i64");
    let mut builder = TupleBuilder::new(desc.value_desc());
    let mut value = builder.set("a", "x").unwrap().set("n", 5).unwrap().finish().unwrap().to_vec();
    *value.last_mut().unwrap() = 0xFF;
    let table = table_of(&desc, &[(1, 1, vec![0, 0, 0, 7], Some(value))]);

    let projected = table.project(["n", "id"]).unwrap();
    assert_eq!(format!("{:?}", projected.get(0).unwrap()), r#"{"n": 5, "id": 7}"#);
    assert!(projected.get(0).unwrap().value("a").is_err() && projected.project(["a"]).is_err());
    assert!(table.project(["n", "n"]).is_err());
    let only_text = table.project(["a"]).unwrap();
    for error in [only_text.get(0).unwrap_err(), projected.verify().next().unwrap()] {
        assert_eq!((error.kind(), error.key()), (&ErrorKind::InvalidUtf8, Some(r#"{"id": 7}"#)));
    }

    let [key, value] = [Partition::key_file, Partition::value_file]
        .map(|f| f(&table.partitions()[0]).bytes().clone());
    let opened_projected = Table::from_bytes(projected.desc(), key, value).unwrap();
    assert_eq!((errors(opened_projected.scan()).len(), opened_projected.verify().count()), (0, 1));
}

#[test]
#[should_panic(expected = "made by another descriptor")]
fn a_handle_cannot_reach_a_column_that_a_projection_left_unchecked() {
    let table = table("small_log");
    let message = table.desc().column::<Option<&str>>("msg").unwrap();
    table.project(["id"]).unwrap().get(0).unwrap().get(message);
}

#[test]
fn a_scan_adds_its_row_to_the_callers_error() {
    let table = table_of(&numbers(), &[put(1, 1, 10), put(2, 2, 20)]);
    let mut scan = table.scan();
    let error = scan.nth(1).unwrap().unwrap().try_get::<&str>("n").unwrap_err();
    let error = scan.blame(error);
    assert_eq!((error.row(), error.key(), error.slot()), (Some(1), Some(r#"{"id": 2}"#), Some(1)));
}

#[test]
fn partitions_follow_one_another_and_have_tuple_ids_of_their_own() {
    let folder = directory_of(&[put(1, 1, 10)]);
    let other_key = |(timestamp, id, _, value): Version| (timestamp, id, vec![0, 0, 0, 9], value);
    for (partition, versions) in [(10, vec![other_key(put(2, 1, 90))]), (9, vec![])] {
        let files = table_files(&numbers(), 2, &versions);
        write_pair(&folder.path().join("relation"), partition, TABLE, files);
    }
    let table = Database::open(folder.path()).unwrap().table("t").unwrap();
    assert_eq!(table.partitions().iter().map(Partition::id).collect::<Vec<_>>(), [0, 9, 10]);
    assert_eq!(table.scan().map(|row| pair(row.unwrap())).collect::<Vec<_>>(), [(1, 10), (9, 90)]);
    let at = table.locate(1).unwrap();
    assert_eq!((at.partition, at.tuple_id, at.timestamp), (10, 1, 2));
}

#[test]
fn time_types_sort_by_precision_and_hash_it() {
    let time =
        |name, precision| ColumnDef::with_precision(Field::new(name, DataType::Time), precision);
    let key = [Field::new("id", DataType::I32)];
    let derive =
        |a, b| TableDesc::new(&key, [time("a", a).unwrap(), time("b", b).unwrap()]).unwrap();
    let order =
        |desc: TableDesc| desc.value_desc().fields().map(|field| field.name()).collect::<String>();
    assert_eq!([order(derive(6, 3)), order(derive(6, 6))], ["ba", "ab"]);
    // The same layout, so only the hashes differ.
    assert_eq!(derive(3, 3).value_desc(), derive(6, 6).value_desc());
    assert_ne!(derive(3, 3), derive(6, 6));
    assert_eq!(derive(6, 6), desc("id:i32, a:time, b:time"));
    assert!(ColumnDef::with_precision(key[0].clone(), 3).is_err());
}

#[test]
fn nested_columns_read_without_a_hash() {
    let desc = desc("id:i32, b:binary?, s:struct<x:i32>?, l:list<i32>, t:text?");
    let order: String = desc.value_desc().fields().map(|field| field.name()).collect();
    assert_eq!(order, "tlsb");
    let mut builder = TupleBuilder::new(desc.value_desc());
    let value = builder.set("l", vec![4, 5]).unwrap().finish().unwrap().to_vec();
    let table = table_of(&desc, &[(1, 1, vec![0; 4], Some(value))]);
    let list: ListView<'_, i32> = table.get(0).unwrap().try_get("l").unwrap();
    assert_eq!(list.get(1).unwrap(), 5);
}

#[test]
fn a_column_list_that_mududb_cannot_have_is_refused() {
    let refuse = |key: &str, value: &str| {
        let [key, value] = [key, value].map(|text| text.parse::<tupleview::Schema>().unwrap());
        TableDesc::new(key.fields(), value.fields()).unwrap_err()
    };
    assert_says(&refuse("id:i32?", ""), "cannot be nullable");
    assert_says(&refuse("id:i32", "id:i64"), "repeated");
    assert_eq!(refuse("id:i32", "flag:bool").field(), Some("flag"));
    let many: Vec<_> = (0..MAX_TABLE_COLUMNS).map(|n| format!("c{n}:i32")).collect();
    assert!(matches!(refuse("id:i32", &many.join(",")).kind(), ErrorKind::LimitExceeded { .. }));
}

#[test]
fn everything_can_go_to_another_thread() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Database, Table, TableRow<'_>, Log<'_>)>();
}
