//! How a table's columns change with new rows, and by dropping and renaming.

use std::time::Duration;

use tupleview::file::{Dataset, Destination, Migration, TupleFile, WriteMode, WriteOptions};
use tupleview::{Result, Tuple};

use crate::tables::{Folder, assert_says, rows_of, write, write_file};

/// Whether the types are declared, the schema, and one row.
type Batch = (bool, &'static str, &'static str);

const DECLARED: bool = true;
const INFERRED: bool = false;

const ONE: &str = "\"00000000000000000000000000000001\"";
const TWO_UUIDS: &str =
    "a:uuid | 00000000-0000-0000-0000-000000000001 00000000-0000-0000-0000-000000000001";

fn add(table: &Folder, (is_declared, schema, row): Batch) -> Result<()> {
    if is_declared { table.append(schema, &[row]) } else { table.infer(schema, &[row]) }
}

#[test]
fn new_rows_change_the_columns_as_far_as_they_need() -> Result<()> {
    #[rustfmt::skip]
    let cases: [(Batch, Batch, &str); 34] = [
        ((DECLARED, "a:i8", "1"), (DECLARED, "b:bool, a:i8", "true;2"), "a:i8, b:bool? | 1;NULL 2;true"),
        ((DECLARED, "a:i8, b:i8?", "1;1"), (DECLARED, "a:i8", "2"), "a:i8, b:i8? | 1;1 2;NULL"),
        ((INFERRED, "a:i8, b:i8", "1;1"), (DECLARED, "a:i8", "2"), "a:i8, b:i8? | 1;1 2;NULL"),
        ((DECLARED, "a:i8", "1"), (DECLARED, "a:i64?", "2"), "a:i64? | 1 2"),
        ((DECLARED, "a:i64", "1"), (DECLARED, "a:i8", "2"), "a:i64 | 1 2"),
        ((DECLARED, "a:u8", "200"), (DECLARED, "a:i8", "-1"), "a:i16 | 200 -1"),
        ((DECLARED, "a:u8", "1"), (INFERRED, "a:i64?", "2"), "a:u8 | 1 2"),
        ((DECLARED, "a:u8", "1"), (INFERRED, "a:i64?", "-2"), "a:i64 | 1 -2"),
        ((INFERRED, "a:i64", "1"), (INFERRED, "a:f64?", "2.0"), "a:i64 | 1 2"),
        ((INFERRED, "a:i32", "1"), (INFERRED, "a:f64", "2.5"), "a:f64 | 1.0 2.5"),
        ((INFERRED, "a:i64", "1"), (INFERRED, "a:f64", "2.5"), "a:f64 | 1.0 2.5"),
        ((DECLARED, "a:i64", "1"), (DECLARED, "a:decimal(3,1)", "2.5"), "a:decimal(3,1) | 1.0 2.5"),
        ((INFERRED, "a:i8", "1"), (INFERRED, "a:i8?", "null"), "a:i8? | 1 NULL"),
        ((INFERRED, "a:decimal(3,0)", "100"), (INFERRED, "a:decimal(2,2)", "0.25"), "a:decimal(5,2) | 100.00 0.25"),
        ((INFERRED, "a:text?", "null"), (INFERRED, "a:f64", "4.5"), "a:f64? | NULL 4.5"),
        ((DECLARED, "a:text?", "null"), (DECLARED, "a:list<i8>", "[4]"), "a:list<i8>? | NULL [4]"),
        ((INFERRED, "a:f64", "4.5"), (INFERRED, "a:text?", "null"), "a:f64? | 4.5 NULL"),
        ((INFERRED, "a:list<text?>", "[null]"), (INFERRED, "a:list<i64>", "[4]"), "a:list<i64?> | [NULL] [4]"),
        ((INFERRED, "a:list<i64>", "[4]"), (INFERRED, "a:list<text?>", "[]"), "a:list<i64> | [4] []"),
        (
            (INFERRED, "s:struct<a:i8, b:text?>", r#"{"a":1}"#), (INFERRED, "s:struct<b:bool, c:i8>", r#"{"b":true,"c":2}"#),
            r#"s:struct<a:i8?,b:bool?,c:i8?> | {"a": 1, "b": NULL, "c": NULL} {"a": NULL, "b": true, "c": 2}"#,
        ),
        (
            (DECLARED, "s:struct<a:i8, b:i8?>", r#"{"a":1,"b":5}"#), (DECLARED, "s:struct<a:i8>", r#"{"a":2}"#),
            r#"s:struct<a:i8,b:i8?> | {"a": 1, "b": 5} {"a": 2, "b": NULL}"#,
        ),
        ((DECLARED, "id:i8", "1"), (DECLARED, "id:i64", "300"), "id:i64 | 1 300"),
        ((DECLARED, "id:i64", "1"), (DECLARED, "id:u8", "2"), "id:i64 | 1 2"),
        ((INFERRED, "id:text?", "null"), (INFERRED, "id:i64", "1"), "id:i64? | NULL 1"),
        ((DECLARED, "a:list<i8>", "[1,2]"), (DECLARED, "a:list<i8,2>", "[3,4]"), "a:list<i8,2> | [1, 2] [3, 4]"),
        ((INFERRED, "a:list<i8>", "[1]"), (INFERRED, "a:list<i8,2>", "[3,4]"), "a:list<i8> | [1] [3, 4]"),
        ((INFERRED, "a:list<i8,2>", "[1,2]"), (INFERRED, "a:list<i16>", "[3,400]"), "a:list<i16,2> | [1, 2] [3, 400]"),
        ((INFERRED, "a:list<i8,2>?", "null"), (INFERRED, "a:list<i8,1>", "[3]"), "a:list<i8,1>? | NULL [3]"),
        ((INFERRED, "a:list<i8,1>", "[1]"), (INFERRED, "a:list<i8>?", "null"), "a:list<i8,1>? | [1] NULL"),
        ((DECLARED, "a:duration", "1"), (DECLARED, "a:duration_ns", "1"), "a:duration_ns | 1000ns 1ns"),
        ((INFERRED, "a:duration", "1"), (INFERRED, "a:duration_ns", "2000"), "a:duration | 1µs 2µs"),
        ((INFERRED, "a:duration_ns", "1"), (INFERRED, "a:duration", "2"), "a:duration_ns | 1ns 2000ns"),
        ((DECLARED, "a:binary(16)", ONE), (DECLARED, "a:uuid", ONE), TWO_UUIDS),
        ((INFERRED, "a:uuid", ONE), (DECLARED, "a:binary(16)", ONE), TWO_UUIDS),
    ];
    for (first, second, expected) in cases {
        let folder = Folder::new();
        add(&folder, first).and_then(|()| add(&folder, second))?;
        assert_eq!(folder.shown()?, expected, "{first:?} {second:?}");
        let mut table = folder.open()?;
        if table.key().is_some() {
            assert_eq!(table.find((1,))?.count(), 1, "{first:?} {second:?}");
        }
        table.compact()?;
        assert_eq!((folder.shown()?, table.files().len()), (expected.into(), 1));
    }
    Ok(())
}

#[test]
fn rows_that_do_not_suit_are_refused_by_name_and_change_nothing() -> Result<()> {
    #[rustfmt::skip]
    let cases: [(Batch, Batch, &[&str]); 14] = [
        ((INFERRED, "a:list<i8,2>", "[1,2]"), (INFERRED, "a:list<i8,1>", "[3]"), &["\"a\"", "2 items", "have 1"]),
        ((INFERRED, "a:list<i8,2>", "[1,2]"), (DECLARED, "a:list<i8>", "[3]"), &["\"a\"", "expected 2 items, found 1"]),
        ((DECLARED, "a:list<i8>", "[1]"), (DECLARED, "a:list<i8,2>", "[3,4]"), &["\"a\"", "expected 2 items, found 1"]),
        ((DECLARED, "a:duration", "9223372036854776"), (DECLARED, "a:duration_ns", "1"), &["\"a\"", "does not fit"]),
        ((DECLARED, "a:i8", "1"), (INFERRED, "a:i8?", "null"), &["row 0", "\"a\"", "declared as required"]),
        ((DECLARED, "a:list<i8>", "[1]"), (INFERRED, "a:list<i8?>", "[null]"), &["\"a[]\"", "required"]),
        ((DECLARED, "a:i8, b:i8", "1;1"), (DECLARED, "a:i8", "2"), &["\"b\"", "declared as required"]),
        ((INFERRED, "id:i8?, b:i8", "1;1"), (INFERRED, "b:i8", "2"), &["\"id\"", "key"]),
        ((INFERRED, "\"näme\":i8?", "1"), (INFERRED, "\"NÄME\":i8", "2"), &["\"NÄME\"", "\"näme\"", "case"]),
        ((INFERRED, "s:struct<a:i8?>", "{}"), (INFERRED, "s:struct<A:i8?>", "{}"), &["\"s.A\"", "case"]),
        ((INFERRED, "a:i64", "9007199254740993"), (INFERRED, "a:f64", "1.5"), &["\"a\"", "does not fit f64"]),
        ((DECLARED, "a:i64", "1"), (INFERRED, "a:f64", "1.5"), &["\"a\"", "i64", "f64"]),
        ((INFERRED, "a:i64", "1"), (DECLARED, "a:text", "\"01\""), &["\"a\"", "i64", "text"]),
        (
            (INFERRED, "a:timestamp", "\"9999-01-01T00:00:00\""),
            (INFERRED, "a:timestamp_ns", "\"2020-01-01T00:00:00.000000001\""),
            &["\"a\"", "does not fit"],
        ),
    ];
    for (first, second, words) in cases {
        let folder = Folder::new();
        add(&folder, first)?;
        let before = (folder.shown()?, crate::names_in(folder.path()));
        assert_says(add(&folder, second), words);
        assert_eq!((folder.shown()?, crate::names_in(folder.path())), before);
    }
    Ok(())
}

#[test]
fn a_column_gets_its_first_type_without_a_rewrite() -> Result<()> {
    let folder = Folder::new();
    folder.infer("id:i8, a:text?", &["1;null"])?;
    folder.infer("id:i8, a:f64?", &["2;0.5"])?;
    folder.infer("id:i8, a:text?", &["3;null"])?;
    assert_eq!((folder.parts().len(), &*folder.rows()?), (3, "1;NULL 2;0.5 3;NULL"));
    assert_says(folder.infer("id:i8, a:text?", &["4;\"x\""]), &["\"a\""]);
    Ok(())
}

#[test]
fn the_planned_schema_is_the_tables_where_that_holds_the_rows() -> Result<()> {
    let folder = Folder::with("id:u8, x:f32, t:text", &[&["1;1;\"a\""]])?;
    folder.infer("id:u8, x:f32, t:text, blank:text?", &["2;1;\"b\";null"])?;
    let writer = folder.writer()?.inferred(None::<String>);
    let planned = writer.schema_for(&"new:i8, t:i64?, blank:date, x:f64?, id:i64?".parse()?)?;
    assert_eq!(planned.to_string(), "id:i64, x:f32, t:text, blank:date?, new:i8?");
    assert_eq!(writer.settled_schema().to_string(), "id:u8, x:f32, t:text");
    Ok(())
}

#[test]
fn a_dropped_column_never_comes_back_and_compacting_removes_its_bytes() -> Result<()> {
    let folder = Folder::with("id:i8, note:text", &[&["1;\"secret\""]])?;
    let mut table = folder.open()?;
    table.drop_column("note")?;
    folder.append("id:i8, note:text", &["2;\"new\""])?;
    assert_eq!(folder.shown()?, "id:i8, note:text? | 1;NULL 2;\"new\"");
    let (table, mut merged) = (folder.open()?, Vec::new());
    Migration::new(table.desc()).run(&table, Destination::Stream(&mut merged))?;
    let has_secret = |bytes: &[u8]| bytes.windows(6).any(|it| it == b"secret");
    assert!(!has_secret(&merged));

    folder.open()?.delete([(2,)])?;
    folder.open()?.compact()?;
    table.vacuum(Duration::ZERO)?;
    assert!(!folder.parts().iter().any(|part| has_secret(&std::fs::read(part).unwrap())));
    Ok(())
}

#[test]
fn names_can_be_swapped_and_follow_into_projections_and_late_rows() -> Result<()> {
    let schema = "id:i8, a:i8, b:i8, c:i8";
    let folder = Folder::with(schema, &[&["1;10;20;30"]])?;
    let (late, mut shown) = (folder.writer()?, folder.open()?.project(["c", "a"])?);
    folder.writer()?.alter(&["c"], &[("a", "b"), ("b", "a"), ("id", "n")])?;
    write(&late, WriteMode::Append, schema, &["2;11;21;31"])?;
    assert_eq!(folder.shown()?, "n:i8, b:i8, a:i8 | 1;10;20 2;11;21");
    assert_eq!(
        TupleFile::open(folder.path())?.find((1,))?.next().unwrap()?.try_get::<i8>("b")?,
        10
    );
    shown.refresh()?;
    assert_eq!((shown.schema().to_string(), rows_of(&shown)?), ("b:i8".into(), "10 11".into()));

    let writer = folder.writer()?;
    assert_says(writer.clone().alter(&["n"], &[]), &["\"n\"", "key"]);
    assert_says(writer.clone().alter(&["x"], &[]), &["\"x\"", "no such field"]);
    assert_says(writer.clone().alter(&[], &[("a", "b")]), &["\"b\"", "already"]);
    assert_says(writer.clone().alter(&[], &[("a", "B")]), &["\"B\"", "case"]);
    assert_says(writer.clone().alter(&["a"], &[("a", "x")]), &["\"a\"", "two ways"]);
    assert_says(Folder::with("a:i8", &[&[]])?.writer()?.alter(&["a"], &[]), &["at least one"]);
    Ok(())
}

#[test]
fn a_structs_aliases_and_defaults_outlast_a_rewrite() -> Result<()> {
    fn seven() -> u8 {
        7
    }
    #[derive(Tuple, Debug, PartialEq)]
    struct Member {
        id: i64,
        #[tuple(alias = "email")]
        address: String,
        #[tuple(default = "seven")]
        level: u8,
    }

    let folder = Folder::with("id:i64, email:text", &[&["1;\"a\""]])?;
    let mut writer =
        WriteOptions::new().append(folder.path(), Member::desc())?.typed::<Member>()?;
    writer.push(&Member { id: 2, address: "b".into(), level: 1 }).and_then(|_| writer.finish())?;
    folder.append("id:i64, email:text", &["3;\"c\""])?;
    let mut members = folder.open()?.typed::<Member>()?;
    let before = members.decode_all().collect::<Result<Vec<_>>>()?;
    assert_eq!(folder.shown()?, r#"id:i64, email:text, level:u8 | 1;"a";7 2;"b";1 3;"c";7"#);
    folder.open()?.compact()?;
    members.refresh()?;
    assert_eq!(
        (members.decode_all().collect::<Result<Vec<_>>>()?, members.file().files().len()),
        (before, 1)
    );
    folder.append("id:i64, email:text, level:i32?", &["4;\"d\";null"])?;
    folder.infer("id:i64, email:text", &["5;\"e\""])?;
    assert!(folder.rows()?.ends_with(r#"4;"d";NULL 5;"e";7"#));
    Ok(())
}

#[test]
fn the_first_commit_keeps_the_columns_that_the_newest_file_hid() -> Result<()> {
    let folder = Folder::new();
    let put = |name, schema, rows: &[&str]| write_file(&folder.path().join(name), schema, rows);
    put(
        "part-1.tv",
        "id:i8, s:struct<a:i8, b:i8>, old:text, Name:i8",
        &[r#"1;{"a":1,"b":2};"x";5"#],
    )?;
    put("part-2.tv", "name:i8?, id:i8, s:struct<a:i8>", &[r#"6;2;{"a":3}"#])?;
    let (mut table, names) = (Dataset::open(folder.path())?, crate::names_in(folder.path()));
    assert_eq!(rows_of(&table)?, r#"NULL;1;{"a": 1} 6;2;{"a": 3}"#);
    assert_eq!((crate::names_in(folder.path()), table.folder_version()), (names, Some(0)));
    table.compact()?;
    let schema = "name:i8?, id:i8, s:struct<a:i8,b:i8?>, old:text?, Name:i8?";
    let rows = r#"NULL;1;{"a": 1, "b": 2};"x";5 6;2;{"a": 3, "b": NULL};NULL;NULL"#;
    assert_eq!(folder.shown()?, format!("{schema} | {rows}"));
    assert_eq!(table.vacuum(Duration::ZERO)?.files, 2);
    std::fs::copy(&folder.parts()[0], folder.path().join("part-1.tv")).unwrap();
    assert_says(folder.open(), &["part-1.tv", "move it out"]);
    Ok(())
}

#[test]
fn late_rows_follow_a_column_through_its_first_type_and_a_rename() -> Result<()> {
    let folder = Folder::new();
    folder.infer("id:i8, note:text?", &["1;null"])?;
    let late = folder.writer()?;
    folder.infer("id:i8, note:i64", &["2;5"])?;
    folder.open()?.rename_column("note", "memo")?;
    write(&late, WriteMode::Append, "id:i8, note:i64", &["3;7"])?;
    assert_eq!(folder.shown()?, "id:i8, memo:i64? | 1;NULL 2;5 3;7");
    Ok(())
}

#[test]
fn the_first_commit_takes_in_empty_files_and_narrows_nothing() -> Result<()> {
    let folder = Folder::new();
    write_file(&folder.path().join("a.tv"), "id:i32, x:i32?", &["1;1"])?;
    write_file(&folder.path().join("b.tv"), "id:i64, x:i64?", &[])?;
    folder.infer("id:i64", &["2"])?;
    assert_eq!(folder.shown()?, "id:i64, x:i64? | 1;1 2;NULL");
    assert_eq!(folder.open()?.find((1,))?.count(), 1);
    Ok(())
}

#[test]
fn a_key_of_sixteen_bytes_becomes_a_uuid() -> Result<()> {
    let folder = Folder::with("id:binary(16), n:i8", &[&[&format!("{ONE};1")]])?;
    folder.upsert("id:uuid, n:i8", &[&format!("{ONE};2")])?;
    assert_eq!(folder.shown()?, "id:uuid, n:i8 | 00000000-0000-0000-0000-000000000001;2");
    assert_eq!(folder.open()?.find((1_u128.to_be_bytes(),))?.count(), 1);
    Ok(())
}

#[test]
fn loose_files_are_read_as_plain_lists_but_not_as_fixed_ones() -> Result<()> {
    let folder = Folder::new();
    write_file(&folder.path().join("1.tv"), "a:list<i8,2>", &["[1,2]"])?;
    write_file(&folder.path().join("2.tv"), "a:list<i8>", &["[3]"])?;
    let newest = folder.path().join("3.tv");
    write_file(&newest, "a:list<i8,2>", &["[4,5]"])?;
    assert_says(folder.open(), &["2.tv", "is stored as list<i8>, not list<i8,2>"]);

    std::fs::remove_file(newest).unwrap();
    folder.append("a:list<i8>", &["[]"])?;
    assert_eq!(folder.shown()?, "a:list<i8> | [1, 2] [3] []");
    Ok(())
}
