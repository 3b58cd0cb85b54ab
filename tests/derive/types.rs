//! The types that fields can have, and the shapes that structs can have.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::time::{SystemTime, UNIX_EPOCH};

use tupleview::{Decimal, ErrorKind, Result, Row, RowDesc, RowView, Time, Tuple, fory};

#[derive(Row, Tuple, Debug, PartialEq)]
struct UserProfile {
    id: i64,
    username: String,
    email: Option<String>,
    scores: Vec<i32>,
}

fn bob() -> UserProfile {
    UserProfile { id: -1, username: "bob".into(), email: None, scores: vec![] }
}

#[test]
fn a_row_has_the_bytes_and_hash_of_fory() -> Result<()> {
    let expected = "0100000000000000 0000000000000000 ffffffffffffffff 0800000028000000 \
                    0300000030000000 0000000000000000 626f620000000000";
    assert_eq!(hex::encode(bob().to_row()?), expected.replace(' ', ""));
    assert_eq!(UserProfile::ROW_HASH, 506_289_541);

    let message = bob().to_framed()?;
    assert_eq!(message, [506_289_541_i64.to_le_bytes().to_vec(), bob().to_row()?].concat());
    assert_eq!(UserProfile::from_framed(&message)?, bob());
    assert_eq!(UserProfile::view_framed(&message)?.username(), "bob");
    let error = Point::from_framed(&message).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::SchemaMismatch(_)), "{error}");
    Ok(())
}

#[test]
fn a_view_is_small_shareable_and_shows_its_fields() -> Result<()> {
    fn shareable<T: Copy + Send + Sync>(view: T) -> T {
        assert!(size_of::<T>() <= 3 * size_of::<usize>());
        view
    }
    let bytes = bob().to_tuple()?;
    let name = { shareable(UserProfile::view_tuple(&bytes)?).username() };
    assert_eq!(name, "bob");
    let view = UserProfile::view_tuple(&bytes)?;
    assert_eq!(
        format!("{view:?}"),
        r#"{"id": -1, "username": "bob", "email": NULL, "scores": []}"#
    );
    assert_eq!((view.decode()?, view.as_bytes()), (bob(), &bytes[..]));
    Ok(())
}

#[derive(Row, Tuple, Debug, PartialEq)]
struct Borrowed<'a, 'b> {
    text: &'a str,
    data: &'b [u8],
    either: Cow<'a, str>,
    many: Vec<Option<&'b str>>,
}

#[test]
fn borrowed_fields_point_into_the_input() -> Result<()> {
    let value =
        Borrowed { text: "é", data: &[0, 200], either: "x".into(), many: vec![None, Some("")] };
    let (row, tuple) = (value.to_row()?, value.to_tuple()?);
    for (decoded, bytes) in
        [(Borrowed::from_row(&row)?, &row), (Borrowed::from_tuple(&tuple)?, &tuple)]
    {
        assert_eq!(decoded, value);
        for start in [decoded.text.as_ptr(), decoded.data.as_ptr(), decoded.either.as_ptr()] {
            assert!(bytes.as_ptr_range().contains(&start));
        }
    }
    assert_eq!(Borrowed::view_row(&row)?.data()?.as_bytes()?, [0, 200]);
    assert_eq!(Borrowed::view_tuple(&tuple)?.data(), [0, 200]);
    assert!(Borrowed::row_schema().to_string().starts_with("data:list<i8>?,"));
    Ok(())
}

#[derive(Row, Tuple, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Point {
    x: i32,
    label: String,
}

#[derive(Row, Tuple, Debug, PartialEq)]
struct Page<'a, T: Clone, U = i8>
where
    U: Ord,
{
    items: Vec<T>,
    first: Option<T>,
    index: BTreeMap<U, &'a str>,
}

#[test]
fn structs_can_be_generic_nested_and_map_keys() -> Result<()> {
    let point = Point { x: 3, label: "p".into() };
    let page = Page { items: vec![point.clone()], first: None, index: [(point, "one")].into() };
    let (row, tuple) = (page.to_row()?, page.to_tuple()?);
    assert_eq!(Page::from_row(&row)?, page);
    assert_eq!(Page::from_tuple(&tuple)?, page);

    let view = Page::<Point, Point>::view_tuple(&tuple)?;
    assert_eq!(view.items()?.get(0)?.label(), "p");
    assert!(view.first()?.is_none());
    assert_eq!(view.index()?.keys().get(0)?.x(), 3);

    let schema = Page::<Point, Point>::row_schema();
    assert_eq!(
        schema.to_string().replace("struct<label:text?,x:i32>", "P"),
        "first:P?, index:map<P,text?>?, items:list<P?>?"
    );
    assert_eq!(Page::<Point, Point>::ROW_HASH, fory::schema_hash(&schema)?);
    Ok(())
}

#[test]
fn a_derived_view_reads_a_matching_struct_of_a_run_time_row() -> Result<()> {
    let desc =
        RowDesc::new(&"at:struct<label:text?,x:i32?>, other:struct<label:text,x:i64>?".parse()?)?;
    let mut builder = tupleview::RowBuilder::new(&desc);
    let mut row = builder.start();
    let mut at = row.structure("at")?;
    at.set("x", 5)?.set("label", "here")?;
    at.finish()?;
    let row = RowView::new(&desc, row.finish()?)?;
    assert_eq!(row.try_get::<PointRowView>("at")?.label(), "here");
    let error = row.try_get::<Option<PointRowView>>("other").unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::WrongType { .. }), "{error}");
    Ok(())
}

#[test]
fn equal_hash_maps_give_equal_bytes() -> Result<()> {
    #[derive(Row, Debug, PartialEq)]
    struct Stock<M> {
        counts: M,
    }
    let entries = || (0..50).map(|n| (format!("item {n}"), n));
    let hashed = Stock { counts: entries().collect::<HashMap<String, i32>>() };
    let sorted = Stock { counts: entries().collect::<BTreeMap<String, i32>>() };
    assert_eq!(hashed.to_row()?, sorted.to_row()?);
    assert_eq!(Stock::from_row(&sorted.to_row()?)?, hashed);
    Ok(())
}

#[derive(Tuple, Debug, PartialEq)]
struct Ledger {
    small: u8,
    big: u128,
    count: usize,
    #[tuple(decimal(6, 2))]
    prices: Vec<Decimal>,
    hash: [u8; 3],
    hashes: Vec<[u8; 3]>,
    blob: bytes::Bytes,
    gaps: Vec<Option<u8>>,
    opens: Time,
    #[tuple(micros)]
    seen: SystemTime,
    took: std::time::Duration,
}

#[test]
fn a_tuple_takes_the_types_that_fory_lacks() -> Result<()> {
    let mut ledger = Ledger {
        small: 255,
        big: u128::MAX,
        count: 9,
        prices: vec!["12.50".parse()?],
        hash: *b"abc",
        hashes: vec![*b"def"],
        blob: "blob".into(),
        gaps: vec![None, Some(7)],
        opens: "09:30:00".parse()?,
        seen: UNIX_EPOCH - std::time::Duration::from_secs(1),
        took: std::time::Duration::from_micros(5),
    };
    assert_eq!(
        Ledger::tuple_schema().to_string(),
        "small:u8, big:u128, count:u64, prices:list<decimal(6,2)>, hash:binary(3), \
         hashes:list<binary(3)>, blob:binary, gaps:list<u8?>, opens:time, seen:timestamptz, took:duration"
    );
    let mut buffer = ledger.to_tuple()?;
    assert_eq!(Ledger::from_tuple(&buffer)?, ledger);

    let before = buffer.clone();
    ledger.prices.push("0.001".parse()?);
    let error = ledger.write_tuple(&mut buffer).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::DoesNotFit { .. }), "{error}");
    assert_eq!((error.field(), buffer), (Some("prices[1]"), before));
    Ok(())
}

#[test]
fn a_value_that_the_rust_type_cannot_hold_names_its_field() -> Result<()> {
    #[derive(Row, Debug)]
    struct Wait<T> {
        pause: T,
    }
    let bytes = Wait { pause: tupleview::Duration::from_micros(-1) }.to_row()?;
    let error = Wait::<std::time::Duration>::from_row(&bytes).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::DoesNotFit { .. }), "{error}");
    assert_eq!(error.field(), Some("pause"));
    Ok(())
}

#[cfg(feature = "jiff")]
#[test]
fn jiff_types_are_stored_as_ours() -> Result<()> {
    #[derive(Row, Tuple, Debug, PartialEq)]
    struct Event {
        #[tuple(micros)]
        at: jiff::Timestamp,
        day: jiff::civil::Date,
    }
    let at = jiff::Timestamp::from_second(86_400).unwrap();
    let event = Event { at, day: jiff::civil::date(1970, 1, 3) };
    let bytes = event.to_row()?;
    let view = Event::view_row(&bytes)?;
    assert_eq!((view.at().micros(), view.day().days()), (86_400_000_000, 2));
    assert_eq!(Event::from_tuple(&event.to_tuple()?)?, event);
    assert_eq!(Event::row_schema().to_string(), "at:timestamp?, day:date?");
    Ok(())
}

#[test]
fn a_struct_without_fields_has_no_bytes() -> Result<()> {
    #[derive(Row, Tuple, Debug, PartialEq)]
    struct Nothing;
    assert_eq!((Nothing.to_row()?, Nothing.to_tuple()?), (vec![], vec![]));
    assert_eq!((Nothing::from_row(&[])?, Nothing::ROW_HASH), (Nothing, 17));
    Ok(())
}

#[test]
fn a_field_may_take_any_name() -> Result<()> {
    #[derive(Tuple)]
    struct Awkward {
        r#type: i8,
        decode: i8,
        clone: i8,
        writer: i8,
        fields: i8,
    }
    let bytes = Awkward { r#type: 1, decode: 2, clone: 3, writer: 4, fields: 5 }.to_tuple()?;
    let view = Awkward::view_tuple(&bytes)?;
    assert_eq!((view.r#type(), view.decode(), view.fields()), (1, 2, 5));
    assert_eq!(Awkward::tuple_schema().fields()[0].name(), "type");
    Ok(())
}
