//! Finding rows by key.

use std::ops::Bound::{Excluded, Included};

use tupleview::bytes::Bytes;
use tupleview::file::{Destination, Migration, ReadOptions, TupleFile, WriteOptions};
use tupleview::typed::{TypedFile, TypedWriter};
use tupleview::{ErrorKind, Result, Tuple, TupleBuilder};

use crate::{PAGE, desc, earlier, notes, notes_desc, write, write_keyed};

pub fn ids(file: &TupleFile, len: usize) -> Result<Vec<u64>> {
    file.find(("n".repeat(len),))?.map(|row| row?.try_get("id")).collect()
}

#[test]
fn every_key_gives_its_rows_in_order_however_they_repeat() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let shapes =
        [(0, 1), (1, 1), (2, 9), (3, 2), (392, 400), (393, 3), (417, 9), (1024, 1), (3000, 250)];
    let writers = [write_keyed, earlier::write_keyed];
    for (write_keyed, (rows, keys)) in
        writers.into_iter().flat_map(|it| shapes.map(|shape| (it, shape)))
    {
        let lengths: Vec<_> = (0..rows).map(|_| random.usize(..keys)).collect();
        let bytes = Bytes::from(write_keyed(&notes(0, lengths.clone())));
        let (file, reader) = (
            TupleFile::from_bytes(bytes.clone())?,
            ReadOptions::new().cache_bytes(0).reader_from(bytes)?,
        );
        assert_eq!((file.verify().count(), reader.verify().count()), (0, 0));
        let (only_id, mut batched) =
            (file.project(["id"])?, file.find_many((0..=keys).map(|len| ("n".repeat(len),))));
        for len in 0..=keys {
            let expected: Vec<_> =
                (0..).zip(&lengths).filter(|it| *it.1 == len).map(|it| it.0).collect();
            assert_eq!(ids(&only_id, len)?, expected);
            assert!(
                batched
                    .next()
                    .unwrap()?
                    .map(|row| row.unwrap().try_get::<u64>("id").unwrap())
                    .eq(expected.clone())
            );
            assert_eq!(
                reader.find(("n".repeat(len),))?.map(Result::unwrap).count(),
                expected.len()
            );
        }
    }
    Ok(())
}

#[test]
fn a_range_needs_rows_in_key_order() -> Result<()> {
    let desc = desc("a:i32?, b:text");
    let file = |rows: &[(Option<i32>, &str)]| {
        let (mut writer, mut builder) = (
            WriteOptions::new().key(["a", "b"]).stream(Vec::new(), &desc)?,
            TupleBuilder::new(&desc),
        );
        for (a, b) in rows {
            writer.push_bytes(builder.set(0, a)?.set(1, b)?.finish()?)?;
        }
        TupleFile::from_bytes(writer.into_inner()?)
    };
    let sorted =
        file(&[(None, "z"), (Some(-1), "a"), (Some(2), "a"), (Some(2), "a"), (Some(2), "b")])?;
    assert_eq!(sorted.key_range((2,)..=(2,))?, 2..5);
    assert_eq!(sorted.key_range(..(-1,))?, 0..1);
    assert_eq!(sorted.key_range((Excluded((2, "a")), Included((9, ""))))?, 4..5);
    assert!(sorted.key_range((2,)..(0,))?.is_empty());
    let mut nulls = sorted.find((None::<i32>, "z"))?;
    assert!(nulls.next().is_some() && nulls.row() == Some(0));
    assert!(matches!(sorted.find((2,)).unwrap_err().kind(), ErrorKind::CountMismatch { .. }));

    let unsorted = file(&[(Some(2), "b"), (Some(2), "a")])?;
    assert!(matches!(unsorted.key_range((2,)..).unwrap_err().kind(), ErrorKind::NoIndex(_)));
    let plain = TupleFile::from_bytes(write(&notes_desc(), PAGE, &[]))?;
    assert!(matches!(plain.find((1,)).unwrap_err().kind(), ErrorKind::NoIndex(_)));
    Ok(())
}

#[test]
fn a_typed_file_finds_and_a_migration_keeps_the_key() -> Result<()> {
    #[derive(Tuple)]
    struct Note<'a> {
        id: u64,
        #[tuple(alias = "text")]
        note: &'a str,
    }

    let mut writer = TypedWriter::<Note, _>::new(
        WriteOptions::new().key(["note"]).stream(Vec::new(), &notes_desc())?,
    )?;
    writer.push(&Note { id: 7, note: "a" })?;
    let (old, mut new) = (TupleFile::from_bytes(writer.into_inner()?)?, Vec::new());
    Migration::new(&desc("text:text, id:u64"))
        .rename("note", "text")
        .run(&old, Destination::Stream(&mut new))?;
    let file = TypedFile::<Note>::from_bytes(new)?;
    assert_eq!(file.find(("a",))?.next().unwrap()?.id(), 7);
    assert!(file.find_many([("b",), ("a",)]).map(|rows| rows.unwrap().count()).eq([0, 1]));
    assert_eq!(
        Migration::new(&desc("id:u64"))
            .run(&old, Destination::Stream(&mut Vec::new()))
            .unwrap_err()
            .field(),
        Some("note")
    );
    Ok(())
}

#[test]
fn a_key_has_at_most_64_fields() {
    let names = Vec::from_iter((0..65).map(|index| format!("f{index}")));
    let desc = desc(&(names.join(":u8,") + ":u8"));
    let start = |len| WriteOptions::new().key(&names[..len]).stream(Vec::new(), &desc);
    assert!(start(64).is_ok());
    assert!(matches!(start(65).unwrap_err().kind(), ErrorKind::LimitExceeded { .. }));
}

#[test]
fn a_migration_sets_a_key_and_a_reader_tells_its_order() -> Result<()> {
    let old = ReadOptions::new().reader_from(Bytes::from(earlier::write(
        &notes_desc(),
        PAGE,
        &notes(0, [2, 1]),
    )))?;
    assert_eq!((old.version(), old.is_in_key_order()?), (1, false));
    for (key, is_in_order) in [("id", true), ("note", false)] {
        let mut new = Vec::new();
        assert_eq!(
            Migration::new(old.desc()).key([key]).run(&old, Destination::Stream(&mut new))?,
            2
        );
        let new = ReadOptions::new().reader_from(Bytes::from(new))?;
        assert_eq!((new.version(), new.is_in_key_order()?), (3, is_in_order));
        assert!(new.key_range((true,)..).is_err());
    }
    Ok(())
}
