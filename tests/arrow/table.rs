//! Tables that MuduDB wrote, as batches.

use tupleview::arrow::BatchReader;
use tupleview::mududb::{Database, Table};
use tupleview::{TupleDesc, TupleView};

use crate::to_rows;

fn golden(name: &str) -> Table {
    let path = format!("{}/golden/mududb/{name}/data", env!("CARGO_MANIFEST_DIR"));
    Database::open(path).unwrap().table(name).unwrap()
}

/// Each row's names and values, or its error, after a trip through Arrow.
fn through_arrow(table: &Table, mut reader: BatchReader<'static>) -> Vec<Result<String, String>> {
    let desc = TupleDesc::new(table.schema()).unwrap();
    let show = |bytes: Vec<u8>| format!("{:?}", TupleView::new(&desc, &bytes).unwrap());
    let rows = std::iter::from_fn(|| reader.next_batch()).flat_map(|item| match item {
        Ok(batch) => to_rows(&desc, &batch).into_iter().map(|row| Ok(show(row.unwrap()))).collect(),
        Err(error) => vec![Err(error.to_string())],
    });
    rows.collect()
}

fn scanned(table: &Table) -> Vec<Result<String, String>> {
    let rows = table.scan();
    rows.map(|row| row.map(|row| format!("{row:?}")).map_err(|error| error.to_string())).collect()
}

#[test]
fn batches_hold_what_a_scan_gives() {
    for (name, is_damaged) in [
        ("all_types", false),
        ("composite_key", false),
        ("key_only", false),
        ("damaged_rows", true),
    ] {
        let (table, expected) = (golden(name), scanned(&golden(name)));
        assert!(expected.iter().any(Result::is_ok));
        assert_eq!(expected.iter().any(Result::is_err), is_damaged);
        assert_eq!(through_arrow(&table, BatchReader::from_table(&table).max_rows(100)), expected);
    }
}

#[test]
fn a_projection_mixes_key_and_value_columns_over_a_range() {
    let table = golden("composite_key");
    let names = table.schema().fields().iter().rev().step_by(2).map(|field| field.name());
    let table = table.project(names).unwrap();
    assert!(
        table.desc().primary_key().iter().any(|key| table.schema().field(key.name()).is_some())
    );
    let reader = BatchReader::from_table_range(&table, 10..90);
    assert_eq!(through_arrow(&table, reader), scanned(&table)[10..90]);
}
