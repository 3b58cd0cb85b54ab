//! Typed files, and reading one as a struct that has changed since.

use std::collections::BTreeMap;

use tupleview::file::{TupleFile, WriteOptions};
use tupleview::typed::{TypedFile, TypedWriter};
use tupleview::{ErrorKind, Result, Tuple, TupleBuilder, TupleDesc};

#[derive(Tuple, Clone, Debug, PartialEq)]
struct Old {
    id: i64,
    fax: Option<String>,
    name: String,
    homes: Vec<OldHome>,
    by_year: BTreeMap<i16, OldHome>,
}

#[derive(Tuple, Clone, Debug, PartialEq)]
struct OldHome {
    zip: u32,
    city: String,
}

fn old(id: i64) -> Old {
    let home = OldHome { zip: 1, city: format!("city {id}") };
    let by_year = [(2001, home.clone())].into();
    Old { id, fax: Some("fax".into()), name: format!("user {id}"), homes: vec![home], by_year }
}

fn old_file(rows: i64) -> Result<TupleFile> {
    let writer = WriteOptions::new().stream(Vec::new(), &TupleDesc::new(&Old::tuple_schema())?)?;
    let mut writer = TypedWriter::<Old, _>::new(writer)?;
    (0..rows).try_for_each(|id| writer.push(&old(id)).map(drop))?;
    TupleFile::from_bytes(writer.into_inner()?)
}

#[test]
fn rows_come_back_by_number_and_in_order() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.tv");
    let rows: Vec<Old> = (0..300).map(old).collect();
    assert_eq!(TypedFile::<Old>::write(&path, &rows)?, 300);

    let file = TypedFile::<Old>::open(&path)?;
    assert_eq!((file.row_count()?, file.get(299)?.name()), (300, "user 299"));
    assert_eq!(file.decode_all().collect::<Result<Vec<_>>>()?, rows);
    assert!(file.scan().map(|row| row.unwrap().id()).eq(0..300));
    assert!(file.scan_range(7..9).map(|row| row.unwrap().id()).eq(7..9));
    let found = file.get_many([250, 300, 3]).map(|row| row.ok().map(|row| row.id()));
    assert!(found.eq([Some(250), None, Some(3)]));
    Ok(())
}

#[test]
fn fields_are_matched_by_name_at_every_level() -> Result<()> {
    #[derive(Tuple, Debug, PartialEq)]
    struct New<'a> {
        by_year: BTreeMap<i16, NewHome<'a>>,
        email: Option<&'a str>,
        homes: Vec<Option<NewHome<'a>>>,
        name: Option<&'a str>,
        pets: Option<Vec<i8>>,
        id: i64,
    }
    #[derive(Tuple, Clone, Debug, PartialEq)]
    struct NewHome<'a> {
        floor: Option<i8>,
        city: &'a str,
    }
    let file = TypedFile::<New>::new(old_file(3)?)?;
    let row = file.get(2)?;
    assert_eq!((row.id(), row.name(), row.email()), (2, Some("user 2"), None));
    let home = NewHome { floor: None, city: "city 2" };
    let (by_year, homes) = ([(2001, home.clone())].into(), vec![Some(home)]);
    assert_eq!(
        row.decode()?,
        New { by_year, email: None, homes, name: row.name(), pets: None, id: 2 }
    );
    Ok(())
}

#[test]
fn one_error_lists_every_other_difference() -> Result<()> {
    #[derive(Tuple)]
    struct Wrong {
        id: i32,
        fax: String,
        age: u8,
        homes: Vec<WrongHome>,
        name: Vec<u8>,
    }
    #[derive(Tuple)]
    struct WrongHome {
        zip: String,
    }
    let error = TypedFile::<Wrong>::new(old_file(0)?).unwrap_err();
    let expected = [
        r#""id" is stored as i64, not i32: keep the stored type, or rewrite the rows with a `Migration`"#,
        r#""fax" is required, but is stored as nullable: make it an `Option` or, if no row has a NULL there, use a `Migration`"#,
        r#""age" is required, but is not stored: give it `#[tupleview(default)]`"#,
        r#""homes[].zip" is stored as u32, not text: keep the stored type, or give the field a new name"#,
        r#""name" is stored as text, not binary: keep the stored type, or rewrite the rows with a `Migration`"#,
    ];
    assert_eq!(error.kind(), &ErrorKind::SchemaMismatch(expected.join("; ").into()));
    Ok(())
}

#[test]
fn the_dialect_does_not_matter() -> Result<()> {
    #[derive(Tuple, Debug, PartialEq)]
    struct Item {
        at: Spot,
        tags: Vec<String>,
        qty: i32,
    }
    #[derive(Tuple, Debug, PartialEq)]
    struct Spot {
        y: i64,
    }
    let desc = TupleDesc::mududb(&"qty:i32, tags:list<text>, at:struct<x:text,y:i64>".parse()?)?;
    let mut builder = TupleBuilder::new(&desc);
    let mut tuple = builder.start();
    let mut at = tuple.set("qty", -2)?.set("tags", ["a", "bc"])?.structure("at")?;
    at.set("x", "left")?.set("y", 9)?;
    at.finish()?;
    let mut writer = WriteOptions::new().stream(Vec::new(), &desc)?;
    writer.push_bytes(tuple.finish()?)?;

    let file = TypedFile::<Item>::from_bytes(writer.into_inner()?)?;
    let expected = Item { at: Spot { y: 9 }, tags: vec!["a".into(), "bc".into()], qty: -2 };
    assert_eq!(file.get(0)?.decode()?, expected);

    let error =
        TypedWriter::<Item, _>::new(WriteOptions::new().stream(Vec::new(), &desc)?).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::SchemaMismatch(_)), "{error}");
    Ok(())
}

#[test]
fn a_bad_row_is_one_error_that_says_where() -> Result<()> {
    let mut bytes = old_file(3)?.bytes().to_vec();
    let at = bytes.windows(6).position(|text| text == b"city 1").unwrap();
    bytes[at] = 0xff;
    let unchecked = tupleview::file::ReadOptions::new().checksums(false).open_bytes(bytes)?;
    let file = TypedFile::<Old>::new(unchecked)?;
    let [Ok(_), Err(error), Ok(_)] = &file.decode_all().collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!((error.row(), error.field()), (Some(1), Some("homes[0].city")));

    let mut scan = file.scan();
    let nested = scan.nth(1).unwrap()?.homes()?.get(0).unwrap_err();
    assert_eq!(scan.blame(nested).row(), Some(1));
    Ok(())
}
