//! Rows of an earlier schema, read as today's.

use tupleview::key::{KeyDesc, Order};
use tupleview::{
    Decimal, ErrorKind, Evolution, ListView, Result, RowBuilder, RowDesc, SchemaReader, StructView,
    Timestamp, TimestampNs, ToField, TupleBuilder, TupleDesc, TupleView,
};

use crate::{assert_fails, contract, mududb, schema};

fn tuple(desc: &TupleDesc, values: &[&dyn ToField]) -> Vec<u8> {
    let mut builder = TupleBuilder::new(desc);
    let mut tuple = builder.start();
    for (index, value) in values.iter().enumerate() {
        tuple.set(index, value).unwrap();
    }
    tuple.finish().unwrap().to_vec()
}

/// What a tuple of these `i8`s, with these names, reads as.
fn shown(evolution: &Evolution, names: &[&str]) -> Result<String> {
    let old = contract(&Vec::from_iter(names.iter().map(|name| format!("{name}:i8"))).join(","));
    let bytes = Vec::from_iter(1..=names.len() as u8);
    Ok(format!("{:?}", evolution.reader(&old)?.view(&bytes)?))
}

#[test]
fn todays_handles_read_every_kind_of_change_in_both_dialects() -> Result<()> {
    let text = "id:i32, name:text, price:decimal(5,1), gone:text";
    let now =
        contract("title:text, id:i64?, price:decimal(9,3), logins:u32, city:text, email:text?");
    let evolution =
        Evolution::to(&now).rename("name", "title").default("logins", 4).default("city", "Oslo");
    type All = (&'static str, Option<i64>, Decimal, u32, &'static str, Option<&'static str>);
    let all = now.columns::<All>(0..6_usize)?;
    for old in [contract(text), mududb(text)] {
        let bytes = tuple(&old, &[&-7, &"alice", &"1.5".parse::<Decimal>()?, &"x"]);
        let reader = evolution.reader(&old)?;
        let row = reader.view(&bytes)?;
        assert_eq!(row.get(&all), ("alice", Some(-7), "1.5".parse()?, 4, "Oslo", None));
        assert_eq!(row.get(now.column::<Decimal>("price")?).to_string(), "1.500");
        assert_eq!(row.try_get::<i64>(now.column::<Option<i64>>("id")?)?, -7);
        assert!(bytes.as_ptr_range().contains(&row.get(&all).0.as_ptr()));
        assert_fails!(row.try_get::<i32>("id"), ErrorKind::WrongType { .. }, "id");
    }
    Ok(())
}

#[test]
fn a_type_widens_only_to_one_that_holds_all_its_values() {
    let reads = |old: &str, new: &str| {
        SchemaReader::new(&contract(&format!("a:{old}")), &schema(&format!("a:{new}"))).is_ok()
    };
    let taken = "u8>i16 u64>i128 i16>f32 u32>f64 i32>decimal(12,2) u64>decimal(20,0) decimal(5,1)>decimal(6,2) \
        timestamptz>timestamptz_ns duration>duration_ns list<i8>>list<i64?> map<i8,f32>>map<i16,f64>";
    let refused = "i64>i32 i8>u64 u32>i32 u128>i128 i32>f32 i64>f64 f64>f32 f32>decimal(38,0) i32>decimal(11,2) \
        u64>decimal(19,0) decimal(5,1)>decimal(5,2) decimal(5,2)>decimal(9,1) decimal(5,0)>i64 bool>i8 \
        timestamp>timestamptz timestamp>timestamptz_ns timestamp_ns>timestamp timestamp>decimal(38,0) date>i64 \
        text>binary i8?>i16 duration_ns>duration duration>timestamp_ns";
    for (cases, expected) in [(taken, true), (refused, false)] {
        for case in cases.split_whitespace() {
            let at = case.find(">>").map_or_else(|| case.find('>').unwrap(), |at| at + 1);
            assert_eq!(reads(&case[..at], &case[at + 1..]), expected, "{case}");
        }
    }
}

#[test]
fn a_timestamp_that_nanoseconds_cannot_hold_fails_its_row_or_its_list() -> Result<()> {
    let (old, now) = (
        contract("at:timestamp?, all:list<timestamp>"),
        contract("at:timestamp_ns?, all:list<timestamp_ns>"),
    );
    let reader = Evolution::to(&now).reader(&old)?;
    let (at, all) =
        (now.column::<Option<TimestampNs>>("at")?, now.column::<ListView<TimestampNs>>("all")?);
    let [last, beyond] = [0, 1].map(|more| Timestamp::from_micros(i64::MAX / 1000 + more));

    let bytes = tuple(&old, &[&last, &[last, beyond]]);
    let row = reader.view(&bytes)?;
    assert_eq!(row.get(at).map(TimestampNs::nanos), Some(i64::MAX / 1000 * 1000));
    assert_eq!(row.get(all)?.get(0).ok(), row.get(at));
    assert_fails!(row.get(all)?.iter(), ErrorKind::DoesNotFit { .. }, "all[1]");
    assert_fails!(
        reader.view(&tuple(&old, &[&beyond, &[last]])),
        ErrorKind::DoesNotFit { .. },
        "at"
    );
    Ok(())
}

#[test]
fn a_widened_list_is_iterated_but_is_no_slice() -> Result<()> {
    let (old, now) = (contract("a:list<i16>"), contract("a:list<i64>"));
    let (reader, bytes) = (Evolution::to(&now).reader(&old)?, tuple(&old, &[&[-1, 2, 300]]));
    let list = reader.view(&bytes)?.get(now.column::<ListView<i64>>("a")?)?;
    assert_eq!(
        (list.iter()?.sum::<i64>(), list.iter()?.collect::<Vec<_>>()),
        (301, vec![-1, 2, 300])
    );
    assert_eq!(list.iter()?.nth(2), Some(300));
    assert_fails!(list.as_slice(), ErrorKind::Unsupported(_), "a");
    Ok(())
}

#[test]
fn nested_fields_have_renames_defaults_and_todays_handles() -> Result<()> {
    let old = RowDesc::new(&schema("at:struct<a:i8>"))?;
    let now = RowDesc::new(&schema("home:struct<tags:list<text>,x:i32>"))?;
    let mut builder = RowBuilder::new(&old);
    let bytes = builder.set("at", Nested)?.finish()?;
    for earlier in ["a", "home.a"] {
        let evolution = Evolution::to(&now).rename("at", "home").rename(earlier, "home.x");
        let reader = evolution.default("home.tags", ["new"]).reader(&old)?;
        let home = reader.view(bytes)?.get(now.column::<StructView>("home")?)?;
        assert_eq!(home.get(now.nested("home")?.column::<i32>("x")?), 5);
        assert_eq!(format!("{home:?}"), r#"{"tags": ["new"], "x": 5}"#);
    }
    Ok(())
}

struct Nested;

impl ToField for Nested {
    fn write_to(&self, sink: tupleview::Sink<'_>) -> Result<()> {
        let mut at = sink.structure()?;
        at.set("a", 5)?;
        at.finish()
    }
}

#[test]
fn one_evolution_serves_every_version_of_a_name() -> Result<()> {
    let twice = Evolution::to(&contract("c:i16")).rename("a", "b").rename("b", "c");
    for name in ["a", "b", "c"] {
        assert_eq!(shown(&twice, &[name])?, r#"{"c": 1}"#);
    }

    // `b` became `c`, and then `a` took its name.
    let shifted = Evolution::to(&contract("b:i16?, c:i16")).rename("b", "c").rename("a", "b");
    for names in [["a", "b"], ["a", "c"], ["b", "c"]] {
        assert_eq!(shown(&shifted, &names)?, r#"{"b": 1, "c": 2}"#);
    }
    assert_eq!(shown(&shifted, &["b"])?, r#"{"b": NULL, "c": 1}"#);
    Ok(())
}

#[test]
fn a_name_that_is_in_doubt_is_refused() -> Result<()> {
    let renamed = Evolution::to(&contract("b:i16")).rename("a", "b");
    let error = shown(&renamed, &["a", "b"]).unwrap_err().to_string();
    assert!(error.contains(r#"could be the stored "a" or "b""#), "{error}");
    Ok(())
}

#[test]
fn a_swap_of_names_is_refused_even_where_the_schema_stayed_the_same() -> Result<()> {
    let now = contract("a:i8, b:i8");
    let direct = Evolution::to(&now).rename("a", "b").rename("b", "a");
    let by_a_third = Evolution::to(&now).rename("a", "t").rename("b", "a").rename("t", "b");
    for swapped in [direct, by_a_third] {
        let error = swapped.reader(&now).unwrap_err().to_string();
        assert!(error.contains("swap"), "{error}");
    }
    let there_and_back = Evolution::to(&now).rename("a", "t").rename("t", "a");
    assert_eq!(shown(&there_and_back, &["b", "t"])?, r#"{"a": 2, "b": 1}"#);
    Ok(())
}

#[test]
fn a_field_does_not_move_between_structs() -> Result<()> {
    let old = contract("zip:i8, addr:struct<zip:i8>");
    let now = contract("top:i8?, home:struct<zip:i8?, pc:i8?>");
    let to = || Evolution::to(&now).rename("addr", "home");
    for (earlier, path) in [("addr.zip", "home.pc"), ("addr.zip", "top"), ("zip", "home.zip")] {
        let error = to().rename(earlier, path).reader(&old).unwrap_err();
        assert_eq!(error.field(), Some(path));
        assert!(error.to_string().contains("cannot move"), "{error}");
    }
    to().rename("zip", "home.pc").reader(&old).map(drop)
}

#[test]
fn a_wrong_call_is_an_error_even_for_todays_rows() {
    let now = contract("id:u8, at:struct<x:i8>");
    let to = || Evolution::to(&now);
    assert_fails!(to().rename("id", "old").reader(&now), ErrorKind::InvalidInput(_), "old");
    assert_fails!(to().rename("a", "at.y").reader(&now), ErrorKind::InvalidInput(_), "at.y");
    assert_fails!(to().default("at.y", 1).reader(&now), ErrorKind::UnknownField, "at.y");
    assert_fails!(to().default("at.x", 300).reader(&now), ErrorKind::DoesNotFit { .. }, "at.x");
    assert_fails!(to().default("id", None::<u8>).reader(&now), ErrorKind::UnexpectedNull, "id");
}

#[test]
fn a_mismatch_lists_every_difference_with_the_call_that_settles_it() -> Result<()> {
    let old = contract("a:i64, b:text?, c:list<struct<x:i8>>, e:date");
    let error =
        SchemaReader::new(&old, &schema("a:i32, b:text, c:list<struct<y:i8>>, d:bool, e:text"));
    let expected = [
        r#""a" is stored as i64, not i32: keep the stored type, or rewrite the rows with a `Migration`"#,
        r#""b" is required, but is stored as nullable: make it nullable or, if no row has a NULL there, use a `Migration`"#,
        r#""c[].y" is required, but is not stored: call `default("c[].y", value)` on the `Evolution`, or if it was renamed call `rename("x", "c[].y")`"#,
        r#""d" is required, but is not stored: call `default("d", value)` on the `Evolution`"#,
        r#""e" is stored as date, not text: keep the stored type, or give the field a new name"#,
    ];
    assert_eq!(error.unwrap_err().kind(), &ErrorKind::SchemaMismatch(expected.join("; ").into()));
    let now = contract("c:list<struct<y:i8>>, d:bool");
    Evolution::to(&now).rename("x", "c[].y").default("d", true).reader(&old).map(drop)
}

#[test]
fn ids_take_the_place_of_names() -> Result<()> {
    let (old, now) = (contract("a:i8, b:i8, c:i8"), contract("a:i16, b:i8, c:i8"));
    let evolution = Evolution::to(&now).default("c", 9);
    let reader = evolution.reader_by_ids(&old, &[1, 2, 3], &[2, 1, 4])?;
    assert_eq!(format!("{:?}", reader.view(&[5, 6, 7])?), r#"{"a": 6, "b": 5, "c": 9}"#);
    for (stored_ids, ids) in [(&[1, 2][..], &[1, 2, 3][..]), (&[1, 2, 3], &[1, 1, 2])] {
        assert_fails!(evolution.reader_by_ids(&old, stored_ids, ids), ErrorKind::InvalidInput(_));
    }

    // The bytes are laid out as today's, and a copy must still go by what the view shows.
    let swapped = Evolution::to(&old).reader_by_ids(&old, &[1, 2, 3], &[2, 1, 3])?;
    assert_eq!(TupleBuilder::new(&old).copy_from(swapped.view(&[5, 6, 7])?)?.finish()?, [6, 5, 7]);
    Ok(())
}

#[test]
fn a_readers_handle_that_knows_a_field_to_be_required_works_with_no_other() -> Result<()> {
    let now = contract("a:i8?");
    let strict = Evolution::to(&now).reader(&contract("a:i8"))?.column::<i8>("a")?;
    let null = tuple(&now, &[]);
    assert_fails!(TupleView::new(&now, &null)?.try_get::<i8>(strict), ErrorKind::SchemaMismatch(_));
    Ok(())
}

#[test]
fn stamped_tuples_of_any_listed_version_are_read() -> Result<()> {
    let now = contract("id:i64, note:text?");
    let (id, key) = (now.column::<i64>("id")?, KeyDesc::new(&now, [("id", Order::ASCENDING)])?);
    let olds =
        Vec::from_iter((0..30).map(|version| contract(&format!("id:i32, gone{version}:u8?"))));
    let stamped =
        |desc: &TupleDesc| [&desc.fingerprint().to_le_bytes()[..], &tuple(desc, &[&7])].concat();
    for count in [0, 1, 7, 8, 29] {
        let any = Evolution::to(&now).versions(&olds[..count])?;
        for message in olds[..count].iter().chain([&now]).map(stamped) {
            let row = any.view_stamped(&message)?;
            assert_eq!((row.get(id), key.hash(row)), (7, key.hash_values((7,))?));
        }
        for unlisted in &olds[count..] {
            assert_fails!(any.view_stamped(&stamped(unlisted)), ErrorKind::SchemaMismatch(_));
        }
    }
    Ok(())
}
