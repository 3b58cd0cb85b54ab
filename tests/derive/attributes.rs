//! Attributes, and what happens to a NULL.

use std::collections::BTreeMap;

use tupleview::{ErrorKind, Result, Row, Tuple};

#[derive(Row, Tuple, Debug, PartialEq)]
struct Account {
    #[row(rename = "i_d")]
    #[tuple(rename = "account id")]
    id: i64,
    field10: i8,
    field2: i8,
    #[tupleview(skip)]
    cache: std::cell::Cell<u32>,
    #[row(skip)]
    checksum: u32,
    #[row(binary)]
    avatar: Vec<u8>,
}

#[test]
fn fields_are_skipped_renamed_and_sorted() -> Result<()> {
    assert_eq!(Account::row_schema().to_string(), "avatar:binary?, field10:i8, field2:i8, i_d:i64");
    assert_eq!(
        Account::tuple_schema().to_string(),
        r#""account id":i64, field10:i8, field2:i8, checksum:u32, avatar:binary"#
    );
    let account = |cache: u32, checksum| Account {
        id: 1,
        field10: 10,
        field2: 2,
        cache: cache.into(),
        checksum,
        avatar: vec![1, 2],
    };
    let row = account(5, 6).to_row()?;
    assert_eq!(Account::view_row(&row)?.avatar(), [1, 2]);
    assert_eq!(Account::from_row(&row)?, account(0, 0));
    assert_eq!(Account::from_tuple(&account(5, 6).to_tuple()?)?, account(0, 6));
    Ok(())
}

mod elsewhere {
    pub use tupleview as library;
}

#[test]
fn a_struct_can_match_the_fory_crate() {
    #[derive(Row)]
    #[row(declaration_order, binary, crate = "elsewhere::library")]
    struct Blob {
        z: i8,
        a: Vec<Vec<u8>>,
    }
    assert_eq!(Blob::row_schema().to_string(), "z:i8, a:list<binary?>?");
}

#[derive(Row, Default)]
struct Nil {
    bytes: Option<Vec<u8>>,
    counts: Option<BTreeMap<String, Option<Vec<i32>>>>,
    grid: Option<Vec<Option<Vec<i32>>>>,
    kept: Option<Vec<i32>>,
    name: Option<String>,
}

#[derive(Row, Debug, Default, PartialEq)]
#[row(null_as_empty)]
struct Lenient {
    bytes: Vec<u8>,
    counts: BTreeMap<String, Vec<i32>>,
    grid: Vec<Vec<i32>>,
    kept: Option<Vec<i32>>,
    name: String,
}

#[test]
fn null_reads_as_empty_on_request() -> Result<()> {
    let mut all_null = Nil::default().to_row()?;
    // Python leaves garbage in the slots of NULLs.
    all_null[8..].fill(0xee);
    assert_eq!(Lenient::from_row(&all_null)?, Lenient::default());
    let view = Lenient::view_row(&all_null)?;
    assert!(view.name().is_empty() && view.counts()?.is_empty() && view.kept()?.is_none());

    let counts = Some([("a".into(), None)].into());
    let inner = Nil { counts, grid: Some(vec![None, Some(vec![1])]), ..Nil::default() }.to_row()?;
    let lenient = Lenient::from_row(&inner)?;
    assert_eq!((&lenient.counts["a"], lenient.grid), (&vec![], vec![vec![], vec![1]]));
    assert!(Lenient::view_row(&inner)?.grid()?.get(0)?.is_empty());
    assert_eq!(Lenient::row_schema(), Nil::row_schema());
    Ok(())
}

#[test]
fn null_is_otherwise_an_error_that_names_the_field() -> Result<()> {
    #[derive(Row, Debug)]
    struct Outer<T> {
        people: Vec<Person<T>>,
    }
    #[derive(Row, Debug)]
    struct Person<T> {
        name: T,
    }
    let error = Person::<String>::view_row(&Person { name: None::<String> }.to_row()?).unwrap_err();
    assert_eq!((error.kind(), error.field()), (&ErrorKind::UnexpectedNull, Some("name")));

    let people = vec![Person { name: Some("a") }, Person { name: None }];
    let error = Outer::<String>::from_row(&Outer { people }.to_row()?).unwrap_err();
    assert_eq!((error.kind(), error.field()), (&ErrorKind::UnexpectedNull, Some("people[1].name")));
    Ok(())
}
