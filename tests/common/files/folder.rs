//! The file as the older part of a folder.

use std::fs;
use std::ops::RangeBounds;

use tupleview::file::{Dataset, TupleFile, WriteOptions};
use tupleview::{OwnedTuple, Result, Schema, TupleBuilder, TupleDesc};

use super::read::{Rows, any_range};
use super::sample::Sample;
use crate::Dice;

fn id_of(row: Result<OwnedTuple>) -> Option<Option<i32>> {
    row.and_then(|row| row.view().try_get("id")).ok()
}

/// A part of one row, whose id is 1. Its schema is the file's with `added`, and it may have a key.
fn newer_part(file: &TupleFile, added: &Schema, is_keyed: bool) -> Result<Vec<u8>> {
    let desc = match added.is_empty() {
        true => file.desc().clone(),
        false => TupleDesc::new(&Schema::new(
            file.schema().fields().iter().chain(added.fields()).cloned(),
        )?)?,
    };
    let mut builder = TupleBuilder::new(&desc);
    let mut row = builder.start();
    row.set("id", 1)?.set(2, b"")?;
    if !added.is_empty() {
        row.set("added", true)?;
    }
    let mut writer = WriteOptions::new().key(is_keyed.then_some("id")).stream(Vec::new(), &desc)?;
    writer.push_bytes(row.finish()?)?;
    writer.into_inner()
}

pub fn reads_as_its_files(
    file: &TupleFile,
    rows: &Rows<'_>,
    truth: Option<&Sample>,
    dice: &mut Dice<'_>,
) {
    let added = dice.pick(&[Schema::new([]), "added:bool?".parse(), "added:bool".parse()]).unwrap();
    let (has_same_key, folder) = (!dice.one_in(4), tempfile::tempdir().unwrap());
    let newer = newer_part(file, &added, file.key().is_some() == has_same_key).unwrap();
    assert!(Dataset::open(&folder).is_err());
    for (name, bytes) in [("part-9.tv", &file.bytes()[..]), ("part-10.tv", &newer), ("_x.tv", b"")]
    {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    if dice.one_in(16) {
        // MuduDB's catalog, or a part that is no file.
        fs::create_dir_all(folder.path().join(dice.pick(&["meta/relation", "part-1.tv"]))).unwrap();
        return assert!(Dataset::open(&folder).is_err());
    }
    let table = match Dataset::open(&folder) {
        Ok(table) => table,
        Err(error) => {
            assert!(added.fields().iter().any(|field| !field.is_nullable()), "{error}");
            return assert!(error.path().unwrap().ends_with("part-9.tv"));
        }
    };
    let table = if dice.one_in(2) { table.project(["id"]).unwrap() } else { table };

    let count = table.row_count().unwrap();
    let ids = Vec::from_iter((0..=count).map(|row| id_of(table.get(row))));
    assert_eq!(ids[rows.len()..], [Some(Some(1)), None]);
    assert_eq!(table.file_of(count - 1).unwrap().1, 0);
    let mut keys =
        table.files().map(|file| Some(file.unwrap().key()?.fields()[0].name().to_owned()));
    let keys_agree = keys.next() == keys.next() && file.key().is_none_or(|key| key.len() == 1);
    let range = any_range(dice, |dice| dice.below(ids.len() + 1) as u64);
    let within = (0..).zip(&ids).filter(|(row, _)| range.contains(row));
    assert!(table.scan_range(range).filter_map(id_of).eq(within.filter_map(|(_, id)| *id)));
    assert_eq!(table.verify().count(), file.verify().count() + usize::from(!keys_agree));

    let found = table.find((1,)).and_then(Iterator::collect::<Result<Vec<_>>>);
    let Some(truth) = truth else { return };
    assert_eq!(keys_agree, has_same_key);
    assert!(
        ids.iter().zip(&truth.ids).zip(rows).all(|((id, right), row)| *id == row.map(|_| *right))
    );
    match found {
        Ok(found) => assert_eq!(found.len(), 1 + truth.numbers_in((Some(1),)..=(Some(1),)).len()),
        Err(error) => {
            assert!(!(has_same_key && truth.is_keyed) || file.verify().count() > 0, "{error}")
        }
    }
}
