use std::collections::BTreeMap;
use std::fs;

use tupleview::file::{Destination, Migration, ReadOptions, TupleFile};
use tupleview::{
    Date, Decimal, ErrorKind, Result, Scoped, TimestampTzNs, ToField, TupleBuilder, TupleDesc,
    TupleFormat,
};

use crate::{PAGE, desc, names_in, notes, notes_desc, write};

fn one_row(
    schema: &str,
    fill: impl FnOnce(&mut Scoped<'_, TupleFormat>) -> Result<()>,
) -> TupleFile {
    let mut builder = TupleBuilder::new(&desc(schema));
    let mut row = builder.start();
    fill(&mut row).unwrap();
    TupleFile::from_bytes(write(&desc(schema), PAGE, &[row.finish().unwrap().to_vec()])).unwrap()
}

fn migrated(source: &TupleFile, migration: Migration) -> Result<TupleFile> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new.tv");
    let outcome = migration.run(source, &path);
    assert_eq!(names_in(folder.path()).len(), usize::from(outcome.is_ok()));
    assert_eq!(outcome?, source.row_count()?);
    TupleFile::open(path)
}

fn first_row(file: Result<TupleFile>) -> String {
    format!("{:?}", file.unwrap().get(0).unwrap())
}

/// The value after a change of type, or `None` if it does not fit.
fn changed(from: &str, value: impl ToField, to: &str) -> Option<String> {
    let source = one_row(&format!("v:{from}"), |row| row.set("v", value).map(drop));
    match migrated(&source, Migration::new(&desc(&format!("v:{to}")))) {
        Ok(file) => Some(format!("{:?}", file.get(0).unwrap().value("v").unwrap())),
        Err(error) => {
            assert!(error.row() == Some(0) && error.field().unwrap().starts_with('v'), "{error}");
            None
        }
    }
}

#[test]
fn fields_are_added_dropped_renamed_and_reordered() {
    let source = one_row("a:i32, b:i32, gone:bool, name:text", |row| {
        row.set("a", 1)?.set("b", 2)?.set("gone", true)?.set("name", "x").map(drop)
    });
    let target = desc("title:text, b:i64, added:date?, a:i32?, name:text?");
    let migration =
        Migration::new(&target).rename("name", "title").rename("a", "b").rename("b", "a");
    assert_eq!(
        first_row(migrated(&source, migration)),
        r#"{"title": "x", "b": 1, "added": NULL, "a": 2, "name": NULL}"#
    );
}

#[test]
fn dialect_and_page_size_change_and_change_back() {
    let schema = "id:i64, tags:list<text>, note:text?";
    let source = one_row(schema, |row| row.set("id", -7)?.set("tags", ["a", "bc"]).map(drop));
    let mududb = TupleDesc::mududb(&schema.parse().unwrap()).unwrap();
    let there = migrated(&source, Migration::new(&mududb).page_size(2 * PAGE)).unwrap();
    assert_eq!((there.desc(), there.get(0).unwrap()), (&mududb, source.get(0).unwrap()));
    assert_eq!(migrated(&there, Migration::new(source.desc())).unwrap().page_size(), 2 * PAGE);
    assert_eq!(
        migrated(&there, Migration::new(source.desc()).page_size(PAGE)).unwrap().bytes(),
        source.bytes()
    );
}

#[test]
fn a_value_changes_type_exactly_or_not_at_all() {
    let cents = Decimal::new(1250, 2).unwrap();
    let outcomes = [
        (changed("i32", -5, "i128"), Some("-5")),
        (changed("i32", -5, "u64"), None),
        (changed("u64", 255, "u8"), Some("255")),
        (changed("u64", 256, "u8"), None),
        (changed("i32", 0, "f32"), Some("0.0")),
        (changed("i32", (1 << 24) + 1, "f32"), None),
        (changed("i64", (1_i64 << 53) - 1, "f64"), Some("9007199254740991.0")),
        (changed("i64", (1_i64 << 53) + 1, "f64"), None),
        (changed("u128", u128::MAX, "f64"), None),
        (changed("i16", 99, "decimal(4,2)"), Some("99.00")),
        (changed("i16", 100, "decimal(4,2)"), None),
        (changed("f32", 0.5, "f64"), Some("0.5")),
        (changed("f64", 0.1, "f32"), None),
        (changed("decimal(4,2)", cents, "decimal(3,1)"), Some("12.5")),
        (changed("decimal(4,2)", cents, "decimal(9,0)"), None),
        (
            changed("date", Date::from_ymd(2024, 2, 29).unwrap(), "timestamp"),
            Some("2024-02-29T00:00:00.000000"),
        ),
        (changed("date", Date::from_ymd(400_000, 1, 1).unwrap(), "timestamp"), None),
        (changed("date", Date::from_days(1), "date"), Some("1970-01-02")),
        (
            changed("timestamptz_ns", TimestampTzNs::from_nanos(1000), "timestamptz"),
            Some("1970-01-01T00:00:00.000001Z"),
        ),
        (changed("timestamptz_ns", TimestampTzNs::from_nanos(1001), "timestamptz"), None),
        (changed("text", "hi", "binary(2)"), Some("[104, 105]")),
        (changed("binary", [1_u8], "binary(2)"), None),
        (changed("i8?", None::<i8>, "f32?"), Some("NULL")),
        (changed("i8?", None::<i8>, "i8"), None),
        (changed("list<i8?>", [Some(1), None], "list<f32?>"), Some("[1.0, NULL]")),
        (changed("list<i8?>", [Some(1), None], "list<i8>"), None),
        (
            changed("map<i8,list<i8>>", BTreeMap::from([(1, [2])]), "map<i64,list<f64>>"),
            Some("{1: [2.0]}"),
        ),
    ];
    for (index, (outcome, expected)) in outcomes.iter().enumerate() {
        assert_eq!(outcome.as_deref(), *expected, "case {index}");
    }
}

#[test]
fn a_struct_changes_as_a_row_does() {
    let source = one_row("at:struct<x:i8,gone:bool>", |row| {
        let mut at = row.structure("at")?;
        at.set("x", 3)?.set("gone", true)?;
        at.finish()
    });
    let migration = Migration::new(&desc("at:struct<added:text?,x:f32>"));
    assert_eq!(first_row(migrated(&source, migration)), r#"{"at": {"added": NULL, "x": 3.0}}"#);
}

#[test]
fn a_nested_value_that_does_not_fit_is_named() {
    let source = one_row("m:map<i16,i16>, s:struct<x:i16?>", |row| {
        row.set("m", BTreeMap::from([(-1, -1)]))?;
        let mut inner = row.structure("s")?;
        inner.set("x", -1)?;
        inner.finish()
    });
    for target in ["m:map<u8,i16>", "m:map<i16,u8>", "s:struct<x:u8?>"] {
        let error = migrated(&source, Migration::new(&desc(target))).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::DoesNotFit { .. }), "{error}");
    }
}

#[test]
fn it_stops_at_the_row_that_cannot_be_written() {
    let file = TupleFile::from_bytes(write(&notes_desc(), PAGE, &notes(0, [5 << 20]))).unwrap();
    let reader = ReadOptions::new().reader_from(file.bytes().clone()).unwrap();
    let migration = Migration::new(file.desc()).progress(|rows| panic!("{rows} rows are reported"));
    assert!(migration.run(&file, Destination::Stream(&mut &mut [][..])).is_err());
    assert!(migration.run(&reader, Destination::Stream(&mut &mut [][..])).is_err());
}

#[test]
fn every_mismatch_is_listed_before_any_row() {
    let source = TupleFile::from_bytes(write(&desc("a:text, b:struct<x:f64>"), PAGE, &[])).unwrap();
    let refusal = |migration| migrated(&source, migration).unwrap_err().to_string();
    assert_eq!(
        refusal(Migration::new(&desc("a:i64, b:struct<x:i64>, c:bool"))),
        r#"schemas differ: "a" cannot change from text to i64; "b.x" cannot change from f64 to i64; "c" is new, so it must be nullable"#
    );
    let migration = Migration::new(&desc("z:text?"));
    assert!(
        refusal(migration.clone().rename("nope", "z")).ends_with("the source has no such field")
    );
    assert!(
        refusal(migration.clone().rename("a", "nope")).ends_with("the target has no such field")
    );
    assert!(refusal(migration.rename("a", "z").rename("b", "z")).ends_with("renamed to that too"));
}

#[test]
fn a_failure_leaves_the_source_and_an_earlier_output_as_they_were() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old.tv", "new.tv"].map(|name| folder.path().join(name));
    let mut bytes = write(&notes_desc(), PAGE, &notes(0, [1; 300]));
    fs::write(&old, &bytes).unwrap();
    fs::write(&new, "earlier").unwrap();
    let source = TupleFile::open(&old).unwrap();

    let error = Migration::new(&desc("id:u8")).run(&source, &new).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::DoesNotFit { .. }));
    assert_eq!((error.row(), error.field(), error.path()), (Some(256), Some("id"), Some(&*old)));
    let migration = Migration::new(&desc("id:u16"));
    assert!(
        migration
            .run(&source, folder.path().join("./old.tv"))
            .unwrap_err()
            .to_string()
            .contains("is the source")
    );
    assert_eq!(fs::read(&old).unwrap(), bytes);

    bytes[PAGE + 500] ^= 1;
    assert_eq!(
        migration.run(&TupleFile::from_bytes(bytes).unwrap(), &new).unwrap_err().page(),
        Some(1)
    );
    assert_eq!(fs::read(&new).unwrap(), b"earlier");
    assert_eq!(names_in(folder.path()), ["new.tv", "old.tv"]);
}

#[test]
fn progress_counts_rows() {
    let source = TupleFile::from_bytes(write(&desc(""), PAGE, &vec![vec![]; 9000])).unwrap();
    let (reporter, reports) = std::sync::mpsc::channel();
    let migration =
        Migration::new(&desc("added:i8?")).progress(move |rows| reporter.send(rows).unwrap());
    migration.run(&source, Destination::Stream(&mut std::io::sink())).unwrap();
    assert_eq!(Vec::from_iter(reports.try_iter()), [4096, 8192, 9000]);
}

#[test]
fn vectors_uuids_and_durations_change_only_if_the_value_fits() {
    assert_eq!(changed("list<i8>", [1, 2], "list<f32,2>").unwrap(), "[1.0, 2.0]");
    assert_eq!(changed("list<i8>", [1], "list<i8,2>"), None);
    assert_eq!(changed("binary", [0_u8; 16], "uuid").unwrap().len(), 36);
    assert_eq!(changed("binary", [0_u8; 15], "uuid"), None);
    let nanos = tupleview::DurationNs::from_nanos;
    assert_eq!(changed("duration_ns", nanos(2000), "duration").unwrap(), "2µs");
    assert_eq!(changed("duration_ns", nanos(2001), "duration"), None);
}
