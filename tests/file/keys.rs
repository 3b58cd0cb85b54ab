//! Finding rows by key, in files of version 2.

use std::ops::Bound::{Excluded, Included};

use tupleview::bytes::Bytes;
use tupleview::file::{Migration, ReadOptions, TupleFile, WriteOptions};
use tupleview::page::{PageBuilder, RawPage};
use tupleview::typed::{TypedFile, TypedWriter};
use tupleview::{ErrorKind, Result, Tuple, TupleBuilder};

use crate::{PAGE, desc, notes, notes_desc, reseal, write, write_keyed};

fn ids(file: &TupleFile, len: usize) -> Result<Vec<u64>> {
    file.find(("n".repeat(len),))?.map(|row| row?.try_get("id")).collect()
}

#[test]
fn every_key_gives_its_rows_in_order_however_they_repeat() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    for (rows, keys) in
        [(0, 1), (1, 1), (2, 9), (3, 2), (392, 400), (393, 3), (1024, 1), (3000, 250)]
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
fn the_index_takes_at_most_12_bytes_a_row() {
    for keys in [1, 100] {
        let tuples = notes(0, (0..20_000).map(|row| row % keys));
        assert!(
            write_keyed(&tuples).len() - write(&notes_desc(), PAGE, &tuples).len()
                <= 12 * tuples.len()
        );
    }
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
    Migration::new(&desc("text:text, id:u64")).rename("note", "text").stream(
        &old,
        &mut new,
        |_| {},
    )?;
    let file = TypedFile::<Note>::from_bytes(new)?;
    assert_eq!(file.find(("a",))?.next().unwrap()?.id(), 7);
    assert!(file.find_many([("b",), ("a",)]).map(|rows| rows.unwrap().count()).eq([0, 1]));
    assert_eq!(
        Migration::new(&desc("id:u64")).stream(&old, Vec::new(), |_| {}).unwrap_err().field(),
        Some("note")
    );
    Ok(())
}

#[test]
fn every_flipped_bit_is_found_and_no_answer_is_wrong() {
    let mut bytes = write_keyed(&notes(0, [1, 2, 1]));
    assert_eq!(bytes.len(), 5 * PAGE);
    for at in 0..bytes.len() {
        bytes[at] ^= 1 << (at % 8);
        if let Ok(file) = TupleFile::from_bytes(bytes.clone()) {
            assert!(file.verify().next().is_some(), "byte {at}");
            assert!(ids(&file, 1).ok().is_none_or(|ids| ids == [0, 2]), "byte {at}");
        }
        bytes[at] ^= 1 << (at % 8);
    }
}

#[test]
fn the_index_of_another_file_is_an_error_and_a_forged_one_fails_verification() -> Result<()> {
    let (good, other) = (write_keyed(&notes(0, [2, 1])), write_keyed(&notes(0, [3, 4])));
    let mut bytes = good.clone();
    bytes[3 * PAGE..4 * PAGE].copy_from_slice(&other[3 * PAGE..4 * PAGE]);
    let file = TupleFile::from_bytes(bytes)?;
    assert_eq!((ids(&file, 1).unwrap_err().page(), file.verify().count()), (Some(3), 1));

    let order_at = RawPage::new(&good[4 * PAGE..])?.slot(2)?.offset() as usize + 32;
    let forgeries = [
        (3, 128, 1, "does not list"),
        (3, 135, 0xff, "out of order"),
        (4, order_at, 1, "key order"),
    ];
    for (page, at, bits, message) in forgeries {
        let mut bytes = good.clone();
        let byte = &mut bytes[page * PAGE + at];
        *byte = if bits == 1 { *byte ^ 1 } else { bits };
        rebuild(&mut bytes, page, &[]);
        let faults: Vec<_> = TupleFile::from_bytes(bytes)?.verify().collect();
        assert!(faults.len() == 1 && faults[0].to_string().contains(message), "{faults:?}");
    }
    Ok(())
}

/// Renews all the checksums of a page, and adds a record unless it is empty.
fn rebuild(file: &mut [u8], number: usize, more: &[u8]) {
    reseal(file, number);
    let mut page = PageBuilder::resume(&mut file[number * PAGE..][..PAGE]).unwrap();
    for (id, record) in (0..).zip(page.view().records().map(|it| it.1.to_vec()).collect::<Vec<_>>())
    {
        page.replace(0, id, &record).unwrap();
    }
    if !more.is_empty() {
        page.push(0, 9, more).unwrap();
    }
    page.finish();
}

#[test]
fn an_unknown_section_is_ignored_unless_it_is_required() -> Result<()> {
    let with_section = |is_required: u8| {
        let mut bytes = write_keyed(&notes(0, [1]));
        rebuild(&mut bytes, 4, &[&b"NEXT"[..], &[is_required, 0, 0, 0], &[0; 8], b"body"].concat());
        TupleFile::from_bytes(bytes)
    };
    let file = with_section(0)?;
    assert_eq!((ids(&file, 1)?, file.verify().count()), (vec![0], 0));
    assert!(matches!(
        with_section(1).unwrap_err().kind(),
        ErrorKind::UnknownSection { tag: [b'N', ..], .. }
    ));
    Ok(())
}

/// The file with one record of a page changed, under checksums that are right.
fn with_record(
    good: &[u8],
    page: usize,
    id: u64,
    change: impl FnOnce(&mut Vec<u8>),
) -> Result<TupleFile> {
    let mut bytes = good.to_vec();
    let mut page = PageBuilder::resume(&mut bytes[page * PAGE..][..PAGE])?;
    let mut record = page.view().find(0, id).unwrap().to_vec();
    change(&mut record);
    page.replace(0, id, &record)?;
    page.finish();
    TupleFile::from_bytes(bytes)
}

#[test]
fn a_forged_index_is_refused_where_it_is_used() -> Result<()> {
    let good = write_keyed(&notes(0, [1, 1, 1]));
    // Too few places for the rows, too many for the pages, no field, and no such field.
    let changes: [fn(&mut Vec<u8>); 4] =
        [|it| it[16] = 2, |it| it[17] = 9, |it| it.truncate(36), |it| it[36] = 2];
    for change in changes {
        assert!(
            with_record(&good, 4, 2, change)
                .unwrap_err()
                .to_string()
                .ends_with("the key is malformed")
        );
    }
    let refusal = |file| ids(&file, 1).unwrap_err().to_string();
    assert!(
        refusal(with_record(&good, 3, 0, |places| places.truncate(16))?)
            .ends_with("of the right size")
    );
    assert!(
        refusal(with_record(&good, 3, 0, |places| places[16] |= 3)?)
            .ends_with("a row that the file lacks")
    );
    Ok(())
}

#[test]
fn an_index_of_several_pages_is_held_to_the_rows() -> Result<()> {
    let good = write_keyed(&notes(0, 0..500));
    let file = with_record(&good, good.len() / PAGE - 2, 0, |places| {
        places.last_chunk_mut::<8>().unwrap().fill(0xff)
    })?;
    assert!(file.verify().any(|fault| fault.to_string().contains("does not list")));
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
    let old = ReadOptions::new().reader_from(Bytes::from(write(
        &notes_desc(),
        PAGE,
        &notes(0, [2, 1]),
    )))?;
    assert_eq!((old.version(), old.is_in_key_order()), (1, false));
    for (key, is_in_order) in [("id", true), ("note", false)] {
        let mut new = Vec::new();
        assert_eq!(
            Migration::new(old.desc()).key([key]).stream_dataset(
                &old.clone().into(),
                &mut new,
                |_| {}
            )?,
            2
        );
        let new = ReadOptions::new().reader_from(Bytes::from(new))?;
        assert_eq!((new.version(), new.is_in_key_order()), (2, is_in_order));
        assert!(new.key_range((true,)..).is_err());
        assert!(
            new.page(0).unwrap_err().to_string().ends_with("holds the descriptor, and no rows")
        );
    }
    Ok(())
}
