//! What MuduDB itself wrote.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value as Json, json};
use tupleview::mududb::{ColumnDef, Database, Operation, Problem, TableDesc, TableRow, log_frames};
use tupleview::{DataType, ErrorKind, Field, TupleView};

use crate::vectors::spell;
use crate::{database, errors, golden, table};

const CASES: [&str; 7] = [
    "all_types",
    "composite_key",
    "damaged_rows",
    "key_only",
    "large_values",
    "small_log",
    "wide_nulls",
];

fn json_file(path: &str) -> Json {
    serde_json::from_slice(&fs::read(golden(path)).unwrap()).unwrap()
}

pub fn json_lines(path: &str) -> Vec<Json> {
    let text = fs::read_to_string(golden(path)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// As sorted text, since the order is not promised and JSON numbers hold 0.0 and -0.0 equal.
pub fn canonical(rows: impl IntoIterator<Item = Json>) -> Vec<String> {
    let with_sorted_keys = |mut row: Json| {
        row.sort_all_objects();
        row.to_string()
    };
    let mut rows: Vec<_> = rows.into_iter().map(with_sorted_keys).collect();
    rows.sort();
    rows
}

pub fn spelled(row: TableRow<'_>) -> Json {
    row.fields().map(|(name, value)| (name, spell(value.unwrap()).unwrap())).collect()
}

#[test]
fn every_directory_gives_exactly_its_rows() {
    for case in CASES {
        let table = table(case);
        let expected = canonical(json_lines(&format!("{case}/expected.jsonl")));
        assert_eq!(canonical(table.scan().flatten().map(spelled)), expected, "{case}");
        let by_number = (0..table.row_count().unwrap()).flat_map(|row| table.get(row));
        assert_eq!(canonical(by_number.map(spelled)), expected, "{case}");
        assert_eq!(errors(table.scan()).len(), if case == "damaged_rows" { 4 } else { 0 });
    }
}

#[test]
#[allow(unsafe_code)]
fn a_mapped_directory_reads_the_same() {
    for case in ["all_types", "key_only"] {
        // SAFETY: nothing writes to the golden files.
        let mapped = unsafe { Database::map(golden(case).join("data")) }.unwrap();
        let rows = |database: &Database| -> Vec<Json> {
            let tables =
                database.tables().map(|info| database.table(info.unwrap().name()).unwrap());
            tables.map(|table| table.scan().map(|row| spelled(row.unwrap())).collect()).collect()
        };
        assert_eq!(rows(&mapped), rows(&database(case)));
    }
}

#[test]
fn layouts_are_derived_from_the_catalog() {
    for case in CASES {
        let (layout, table) = (json_file(&format!("{case}/layout.json")), table(case));
        let (desc, files) = (table.desc(), &table.partitions()[0]);
        for (expected, tuple, file) in [
            (&layout["key"], desc.key_desc(), files.key_file()),
            (&layout["value"], desc.value_desc(), files.value_file()),
        ] {
            let field = |field: tupleview::FieldDesc<'_>| {
                json!({"name": field.name(), "type": field.data_type().to_string(),
                    "nullable": field.is_nullable(), "null_bit": field.null_bit()})
            };
            assert_eq!(tuple.fields().map(field).collect::<Json>(), expected["fields"], "{case}");
            assert!(file.path().unwrap().ends_with(expected["file"].as_str().unwrap()));
        }
    }
}

#[test]
fn a_column_list_gives_what_the_catalog_does() {
    for case in CASES {
        let table = table(case);
        let define = |field: &Field| match (case, field.name()) {
            ("all_types", "name") => ColumnDef::varchar("name", 64, false),
            ("all_types", "tag") => ColumnDef::varchar("tag", 40, true),
            _ => field.into(),
        };
        let key = table.desc().primary_key();
        let others = table.schema().fields()[key.len()..].iter().map(define);
        assert_eq!(&TableDesc::new(key, others).unwrap(), table.desc(), "{case}");
    }
    let key = table("composite_key").desc().primary_key().to_vec();
    assert_eq!(key.iter().map(Field::name).collect::<Vec<_>>(), ["city", "seq", "day"]);
}

#[test]
fn fields_sort_as_mududb_sorts_them() {
    for case in json_file("ordering.json").as_array().unwrap() {
        let field = |(index, name): (usize, &Json)| {
            Field::new(index.to_string(), name.as_str().unwrap().parse::<DataType>().unwrap())
        };
        let declared = case["declared"].as_array().unwrap().iter().enumerate().map(field);
        let desc = TableDesc::new([Field::new("id", DataType::I32)], declared).unwrap();
        let stored = desc.value_desc().fields().map(|field| field.name().parse::<u64>().unwrap());
        assert_eq!(stored.collect::<Json>(), case["physical"], "{case}");
    }
}

#[test]
fn broken_rows_are_named_by_key_and_can_be_found() {
    let table = table("damaged_rows");
    let broken = errors(table.scan());
    let keys = broken.iter().map(|error| serde_json::from_str(error.key().unwrap()).unwrap());
    assert_eq!(canonical(keys), canonical(json_lines("damaged_rows/unreadable.jsonl")));
    for error in &broken {
        let row = error.row().unwrap();
        assert_eq!(table.get(row).unwrap_err().to_string(), error.to_string());
        let value = table.locate(row).unwrap().value.unwrap();
        let place = (value.path, Some(value.page), Some(value.slot));
        assert_eq!(place, (error.path(), error.page(), error.slot()));
        let again = TupleView::new(table.desc().value_desc(), &value.bytes).unwrap_err();
        assert_eq!(again.kind(), error.kind());
    }
}

#[test]
fn dropped_tables_are_not_listed_and_empty_ones_are() {
    let database = database("key_only");
    let rows = |name| database.table(name).unwrap().row_count().unwrap();
    let mut counts: Vec<_> = database.tables().map(|info| rows(info.unwrap().name())).collect();
    counts.sort();
    assert_eq!(counts, [0, 406]);
}

#[test]
fn verify_finds_only_what_is_wrong() {
    for case in CASES {
        let (faults, warnings): (Vec<_>, Vec<_>) =
            database(case).verify().partition(|f| f.is_fault());
        let expected = match case {
            "damaged_rows" => (4, 0),
            "large_values" => (0, 2),
            _ => (0, 0),
        };
        assert_eq!((faults.len(), warnings.len()), expected, "{case}: {faults:?} {warnings:?}");
        assert!(
            warnings
                .iter()
                .all(|w| matches!(w.error().kind(), ErrorKind::MuduDb(Problem::NotInPages { .. })))
        );
    }
}

#[test]
fn frames_split_as_mududb_splits_them() {
    for chunk in json_file("log_frames.json").as_array().unwrap() {
        let bytes = fs::read(golden(chunk["file"].as_str().unwrap())).unwrap();
        let frames = log_frames(&bytes).map(Result::unwrap).map(|frame| {
            json!({"offset": frame.offset, "lsn": frame.lsn, "n_part": frame.frames_to_come,
                "payload": hex::encode(frame.payload)})
        });
        assert_eq!(frames.collect::<Json>(), chunk["frames"]);
    }
}

#[test]
fn the_log_lists_its_writes() {
    let (database, mut writes) = (database("small_log"), Vec::new());
    for record in database.log().unwrap().map(Result::unwrap) {
        let (operation, write) = match &record.operation {
            Operation::Insert(write) => ("Insert", write),
            Operation::Delete(write) => ("Delete", write),
            _ => continue,
        };
        writes.push(json!({
            "xid": record.transaction, "op": operation, "table_id": write.table_id().to_string(),
            "key": hex::encode(write.key_tuple().unwrap()),
            "value": write.value_tuple().unwrap().map(hex::encode),
        }));
    }
    let expected = json_lines("small_log/log_writes.jsonl");
    assert_eq!(writes, expected);
}

#[test]
fn replaying_the_log_gives_the_live_rows() {
    for case in CASES.into_iter().filter(|&case| case != "large_values") {
        let (database, table) = (database(case), table(case));
        let (mut rows, mut broken) = (BTreeMap::new(), Vec::new());
        for record in database.log().unwrap() {
            let (Operation::Insert(write) | Operation::Delete(write)) = record.unwrap().operation
            else {
                continue;
            };
            broken.extend(write.value_tuple().err().map(|error| error.key().unwrap().to_owned()));
            if write.table().unwrap().name() == case {
                rows.insert(write.key_bytes().to_vec(), write.value_bytes().map(<[u8]>::to_vec));
            }
        }
        rows.retain(|_, value| value.is_some());
        let stored = (0..table.row_count().unwrap()).map(|row| table.locate(row).unwrap());
        let stored =
            stored.map(|at| (at.key.unwrap().bytes.into(), at.value.map(|v| v.bytes.into())));
        assert!(rows == stored.collect(), "{case}");
        assert_eq!(broken.len(), errors(table.scan()).len(), "{case}");
    }
}
