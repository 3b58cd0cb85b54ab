//! Derived types beside descriptors: their own, views in both directions, and owned views.

use tupleview::file::{Destination, Migration, TupleFile, WriteOptions};
use tupleview::typed::{Matched, TupleReader, Versions};
use tupleview::{
    AnyFormat, ErrorKind, Evolution, OwnedView, Result, Row, Rows, Stored, Tuple, TupleBuilder,
    TupleDesc, TupleView,
};

#[derive(Tuple, Row)]
struct OldSpot {
    a: i16,
}

#[derive(Tuple, Row)]
struct Old {
    id: i32,
    name: String,
    spot: OldSpot,
    scores: Vec<f32>,
}

#[derive(Tuple, Row, Debug, PartialEq)]
#[row(declaration_order)]
struct Spot {
    #[tupleview(alias = "a")]
    x: i64,
    #[tupleview(default)]
    tags: Vec<String>,
}

#[derive(Tuple, Row, Debug, PartialEq)]
struct New {
    id: Option<i64>,
    #[tupleview(alias = "name")]
    title: String,
    spot: Spot,
    scores: Vec<f64>,
    #[tupleview(default = "three")]
    logins: i32,
}

fn three() -> i32 {
    3
}

fn old() -> Old {
    Old { id: -7, name: "alice".into(), spot: OldSpot { a: -2 }, scores: vec![0.5, 2.0] }
}

fn new() -> New {
    let spot = Spot { x: -2, tags: vec![] };
    New { id: Some(-7), title: "alice".into(), spot, scores: vec![0.5, 2.0], logins: 3 }
}

#[test]
fn a_descriptor_is_made_once_for_each_type() -> Result<()> {
    #[derive(Tuple)]
    struct Cell<T> {
        value: T,
    }
    assert_eq!(New::desc(), &TupleDesc::new(&New::tuple_schema())?);
    assert_eq!(New::desc().fingerprint(), New::tuple_fingerprint());
    let of_threads =
        [(); 4].map(|()| std::thread::spawn(Cell::<u8>::desc)).map(|it| it.join().unwrap());
    assert!(of_threads.iter().all(|&desc| std::ptr::eq(desc, of_threads[0])));
    assert_eq!(
        [of_threads[0], Cell::<String>::desc()].map(|it| it.schema().to_string()),
        ["value:u8", "value:text"]
    );
    Ok(())
}

#[test]
fn types_of_one_schema_keep_their_own_defaults() -> Result<()> {
    #[derive(Tuple)]
    struct Zero {
        #[tuple(default)]
        n: i32,
    }
    #[derive(Tuple)]
    struct Three {
        #[tuple(default = "three")]
        n: i32,
    }
    let empty = TupleDesc::new(&"".parse()?)?;
    let (zero, three) = (TupleReader::<Zero>::new(&empty)?, TupleReader::<Three>::new(&empty)?);
    assert_eq!((zero.view(&[])?.n(), three.view(&[])?.n()), (0, 3));
    Ok(())
}

#[test]
fn readers_widen_at_every_level() -> Result<()> {
    assert_eq!(TupleReader::<New>::new(Old::desc())?.decode(&old().to_tuple()?)?, new());
    let rows =
        tupleview::typed::RowReader::<New>::new(&tupleview::RowDesc::new(&Old::row_schema())?)?;
    assert_eq!(rows.decode(&old().to_row()?)?, new());
    Ok(())
}

#[test]
fn views_pass_both_ways_with_the_attributes_as_an_evolution() -> Result<()> {
    let (bytes, fresh) = (old().to_tuple()?, new().to_tuple()?);
    let (reader, logins) =
        (Evolution::to(New::desc()).reader(Old::desc())?, New::desc().column::<i32>("logins")?);
    let equal = TupleDesc::new(&New::tuple_schema())?;
    for row in
        [reader.view(&bytes)?, New::view_tuple(&fresh)?.as_view(), TupleView::new(&equal, &fresh)?]
    {
        let typed = New::view_of(row)?;
        assert_eq!((typed.decode()?, typed.as_view().get(logins)), (new(), 3));
    }
    let error = New::view_of(Old::view_tuple(&bytes)?.as_view()).unwrap_err();
    assert!(
        error
            .to_string()
            .contains(r#"the row has "id" of i32 where the descriptor has "id" of i64?"#),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_nested_struct_of_another_version_is_never_read_at_todays_offsets() -> Result<()> {
    let (bytes, reader) = (old().to_tuple()?, Evolution::to(New::desc()).reader(Old::desc())?);
    let fixed = New::desc().column::<SpotRowView>("spot")?;
    let error = reader.view(&bytes)?.get(fixed).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::SchemaMismatch(_)), "{error}");
    let matched = New::desc().column::<SpotTupleView<Matched<AnyFormat>>>("spot")?;
    assert_eq!(reader.view(&bytes)?.get(matched)?.x(), -2);
    Ok(())
}

#[test]
fn a_nested_struct_of_another_dialect_is_never_read_at_forys_offsets() -> Result<()> {
    #[derive(tupleview::Row)]
    struct Spot {
        a: i32,
    }
    let mududb = TupleDesc::mududb(&"spot:struct<a:i32>".parse()?)?;
    let spot = TupleDesc::new(mududb.schema())?.column::<SpotRowView>("spot")?;
    let mut builder = TupleBuilder::new(&mududb);
    let mut tuple = builder.start();
    let mut fields = tuple.structure("spot")?;
    fields.set("a", 1)?;
    fields.finish()?;
    let error = tuple.finish_view()?.get(spot).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::SchemaMismatch(_)), "{error}");
    Ok(())
}

#[test]
fn a_stored_field_is_not_read_as_two() -> Result<()> {
    #[derive(Tuple)]
    struct Split {
        #[tuple(alias = "name")]
        title: String,
        bytes: Vec<u8>,
    }
    let evolution = Evolution::to(Split::desc()).rename("name", "bytes");
    let reader = evolution.reader(&TupleDesc::new(&"name:binary".parse()?)?);
    assert!(matches!(reader.unwrap_err().kind(), ErrorKind::SchemaMismatch(_)));
    Ok(())
}

#[test]
fn a_variant_that_was_dropped_fails_its_row_however_that_is_copied() -> Result<()> {
    #[derive(Stored)]
    enum Mark {
        Kept(i8),
    }
    #[derive(Tuple)]
    struct Marked {
        mark: Mark,
    }
    let old = TupleDesc::new(&"mark:struct<Kept:i8?, Gone:i8?>".parse()?)?;
    let evolution = Evolution::to(Marked::desc());
    let reader = evolution.reader(&old)?;
    for (variant, is_kept) in [("Kept", true), ("Gone", false)] {
        let mut builder = TupleBuilder::new(&old);
        let mut tuple = builder.start();
        let mut mark = tuple.structure("mark")?;
        mark.set(variant, 1)?;
        mark.finish()?;
        let mut stored = Rows::new(&old);
        stored.push_bytes(tuple.finish()?)?;
        let row = reader.view(stored.get(0).unwrap().as_bytes())?;
        let migration = Migration::with_evolution(&evolution);
        let outcomes = [
            row.verify(),
            row.value("mark").map(drop),
            Rows::new(Marked::desc()).push(row),
            migration.run(&file_of(&stored, &old)?, Destination::Stream(&mut Vec::new())).map(drop),
        ];
        for outcome in outcomes {
            assert_eq!(outcome.is_ok(), is_kept);
            assert!(outcome.err().is_none_or(|error| error.to_string().contains("Gone")));
        }
    }
    Ok(())
}

#[test]
fn an_owned_view_is_checked_once_and_crosses_threads() -> Result<()> {
    let any = Versions::<New>::new([Old::desc()])?;
    let all = [
        OwnedView::<New>::new(new().to_tuple()?)?,
        OwnedView::from_stamped(new().to_stamped()?)?,
        any.owned_stamped(old().to_stamped()?)?,
    ];
    assert_eq!(all[2].as_bytes(), old().to_tuple()?);
    for owned in all {
        assert_eq!(std::thread::spawn(move || owned.view().decode()).join().unwrap()?, new());
    }
    assert!(OwnedView::<New>::new(vec![0; 3]).is_err());
    assert!(OwnedView::<OldSpot>::new(OldSpot { a: 1 }.to_stamped()?).is_err());
    assert!(OwnedView::<New>::from_stamped(old().to_stamped()?).is_err());
    Ok(())
}

fn file_of(rows: &Rows, desc: &TupleDesc) -> Result<TupleFile> {
    let mut writer = WriteOptions::new().stream(Vec::new(), desc)?;
    writer.push_rows(rows)?;
    TupleFile::from_bytes(writer.into_inner()?)
}

fn old_rows() -> Result<Rows> {
    let mut rows = Rows::new(Old::desc());
    (0..2).try_for_each(|_| rows.push_bytes(&old().to_tuple()?))?;
    Ok(rows)
}

#[test]
fn a_migration_and_a_writer_take_an_evolution() -> Result<()> {
    let (evolution, mut migrated) = (Evolution::to(New::desc()), Vec::new());
    Migration::with_evolution(&evolution)
        .run(&file_of(&old_rows()?, Old::desc())?, Destination::Stream(&mut migrated))?;

    let (reader, mut writer) =
        (evolution.reader(Old::desc())?, WriteOptions::new().stream(Vec::new(), New::desc())?);
    old_rows()?.iter().try_for_each(|row| writer.push(reader.view(row.as_bytes())?).map(drop))?;
    assert_eq!(writer.into_inner()?, migrated);
    assert_eq!(TupleFile::from_bytes(migrated)?.get(1)?.as_bytes(), new().to_tuple()?);
    assert!(file_of(&old_rows()?, New::desc()).is_err());
    Ok(())
}

#[cfg(feature = "arrow")]
#[test]
fn a_batch_of_rows_comes_back_through_an_evolution() -> Result<()> {
    let batch = old_rows()?.batches().next_batch().unwrap()?;
    let mut rows =
        tupleview::arrow::BatchRows::with_evolution(&Evolution::to(New::desc()), &batch)?;
    assert_eq!((batch.num_rows(), rows.next_row().unwrap()?), (2, &new().to_tuple()?[..]));
    Ok(())
}
