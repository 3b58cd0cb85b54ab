//! Upserting, deleting, overwriting and compacting.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tupleview::file::{Dataset, FileReader, WriteMode, WriteOptions};
use tupleview::{ErrorKind, Result, Rows, TupleBuilder, TupleDesc};

use crate::desc;
use crate::tables::{Folder, assert_says, write};

const SCHEMA: &str = "id:i64, n:i64";

#[test]
fn a_table_is_changed_while_a_reader_keeps_its_version() -> Result<()> {
    let home = tempfile::tempdir().unwrap();
    let desc = TupleDesc::new(&"id:i64, score:f64".parse()?)?;
    let mut builder = TupleBuilder::new(&desc);
    for id in 0..4 {
        let mut writer = WriteOptions::new().key(["id"]).append(home.path(), &desc)?;
        writer.push_bytes(builder.set("id", id)?.set("score", 0.0)?.finish()?)?;
        writer.finish()?;
    }
    let before = FileReader::open(home.path())?;

    let mut table = Dataset::open(home.path())?;
    let mut changed = Rows::new(&desc);
    changed.push_bytes(builder.set("id", 2)?.set("score", 9.5)?.finish()?)?;
    table.upsert(&changed)?;
    table.delete([(0,)])?;
    table.rename_column("score", "rating")?;
    table.compact()?;

    assert_eq!(table.row_count()?, 3);
    assert_eq!(table.find((2,))?.next().unwrap()?.view().try_get::<f64>("rating")?, 9.5);
    assert_eq!(before.scan().count(), 4);
    Ok(())
}

#[test]
fn an_upsert_leaves_one_row_for_each_of_its_keys_and_rewrites_only_their_parts() -> Result<()> {
    let folder = Folder::with(SCHEMA, &[&["1;0", "2;0", "2;0"], &["0;0", "9;0", "9;0"], &["2;0"]])?;
    let untouched = folder.parts().remove(1);
    folder.upsert(SCHEMA, &["7;1", "2;2", "7;3", "2;4", "8;5"])?;
    assert_eq!(folder.rows()?, "1;0 2;4 0;0 9;0 9;0 7;3 8;5");
    assert!(folder.open()?.paths().iter().any(|path| path.file_name() == untouched.file_name()));

    let fresh = Folder::new();
    fresh.upsert(SCHEMA, &["1;1", "1;2"])?;
    fresh.upsert("id:i128, more:i8, n:i8", &["1;3;3"])?;
    assert_eq!(fresh.shown()?, "id:i128, n:i64, more:i8? | 1;3;3");
    assert_says(Folder::with("n:i8", &[&["1"]])?.upsert("n:i8", &["1"]), &["key"]);
    Ok(())
}

#[test]
fn replacing_rows_keeps_a_table_in_key_order() -> Result<()> {
    let folder = Folder::with(SCHEMA, &[&["1;0", "2;0"], &["3;0", "4;0"]])?;
    folder.upsert(SCHEMA, &["3;1", "1;1", "5;1"])?;
    assert_eq!(folder.open()?.key_range((2,)..=(4,))?, 1..4);
    Ok(())
}

#[test]
fn a_deletion_counts_its_rows_and_commits_nothing_if_there_are_none() -> Result<()> {
    let folder = Folder::with(SCHEMA, &[&["1;0", "2;0"], &["2;0"]])?;
    let mut table = folder.open()?;
    assert_eq!((table.delete([(7,)])?, table.folder_version()), (0, Some(2)));
    assert_says(table.delete([("two",)]), &["\"id\""]);
    assert_says(table.delete([(1, 2)]), &["expected 1"]);
    assert_eq!((table.delete([(2,), (2,), (7,)])?, &*folder.rows()?), (2, "1;0"));
    assert_eq!((table.delete([(1,)])?, table.row_count()?, table.files().len()), (1, 0, 0));
    assert_eq!(
        (table.scan().count(), table.find((1,))?.count(), table.key_range((0,)..)?),
        (0, 0, 0..0)
    );
    assert!(table.get(0).is_err() && table.get_many([0]).all(|row| row.is_err()));
    folder.append(SCHEMA, &["3;0"])?;
    assert_eq!(folder.shown()?, "id:i64, n:i64 | 3;0");
    Ok(())
}

#[test]
fn keys_match_as_they_do_for_find_whatever_the_bounds() -> Result<()> {
    let floats =
        Folder::with("id:f64?, n:i8", &[&["-0.0;0"], &["\"NaN\";0", "-5;0"], &["null;0"]])?;
    floats.upsert("id:f64?, n:i8", &["0.0;1", "null;2"])?;
    assert_eq!(floats.open()?.delete([(-f64::NAN,)])?, 1);
    assert_eq!(
        (&*floats.rows()?, floats.open()?.find((-0.0,))?.count()),
        ("0.0;1 -5.0;0 NULL;2", 1)
    );

    let keys = ["a", "c", "b"].map(|end| format!("{}{end}", "x".repeat(300)));
    let long = Folder::new();
    keys.iter().try_for_each(|key| long.append("id:text", &[&format!("{key:?}")]))?;
    assert_eq!(long.open()?.delete([(&keys[1],)])?, 1);
    let table = long.open()?;
    assert_eq!(keys.each_ref().map(|key| table.find((key,)).unwrap().count()), [1, 0, 1]);
    assert!(table.is_in_key_order()?);
    Ok(())
}

#[test]
fn changes_of_any_size_to_parts_that_overlap_agree_with_a_map() -> Result<()> {
    let (folder, desc, mut dice) = (Folder::new(), desc(SCHEMA), fastrand::Rng::with_seed(7));
    let (mut model, mut builder) = (BTreeMap::new(), TupleBuilder::new(&desc));
    folder.append(SCHEMA, &[])?;
    let mut table = folder.open()?;
    for round in 0..40 {
        let (start, count) = (dice.i64(0..4000), 1 << dice.u32(0..11));
        let keys = Vec::from_iter((0..count).map(|_| start + dice.i64(0..2000)));
        if round % 4 == 3 {
            let known = keys.iter().filter_map(|key| model.remove(key)).count();
            assert_eq!(table.delete(keys.iter().map(|key| (key,)))?, known as u64);
        } else {
            let mut rows = Rows::new(&desc);
            for (key, n) in keys.into_iter().zip(round << 16..) {
                rows.push_bytes(builder.set(0, key)?.set(1, n)?.finish()?)?;
                model.insert(key, n);
            }
            table.upsert(&rows)?;
        }
        assert_eq!(table.row_count()?, model.len() as u64);
    }
    for key in 0..6000_i64 {
        let found = table.find((key,))?.map(|row| row?.view().try_get::<i64>("n"));
        assert_eq!(found.collect::<Result<Vec<_>>>()?, Vec::from_iter(model.get(&key).copied()));
    }
    Ok(())
}

#[test]
fn an_overwrite_keeps_what_was_appended_since_its_version_or_fails_as_a_conflict() -> Result<()> {
    let folder = Folder::with(SCHEMA, &[&["1;0"], &["2;0"]])?;
    let read = folder.open()?;
    let merged = folder.staged(SCHEMA, &["1;0", "2;0"])?;
    folder.append("id:i64, n:i64, late:i8", &["3;0;1"])?;
    read.writer()?.add_files(WriteMode::Overwrite, &[merged])?;
    assert_eq!(folder.rows()?, "1;0;NULL 2;0;NULL 3;0;1");

    let others: [fn(&Folder) -> Result<()>; 4] = [
        |folder| folder.open()?.delete([(1,)]).map(drop),
        |folder| folder.open()?.drop_column("n"),
        |folder| folder.append(SCHEMA, &["3;0"]),
        |folder| write(&folder.writer()?, WriteMode::Overwrite, "id:i64, x:i8", &[]),
    ];
    for other in others {
        let folder = Folder::with(SCHEMA, &[&["1;0"]])?;
        let slow = folder.writer()?;
        other(&folder)?;
        let before = folder.shown()?;
        let error = write(&slow, WriteMode::Overwrite, "id:i64, x:i8", &["9;9"]).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Conflict(_)), "{error}");
        assert_eq!(folder.shown()?, before);
    }
    Ok(())
}

#[test]
fn an_overwrite_cannot_start_from_loose_files_that_have_been_added_to() -> Result<()> {
    let (folder, desc) = (Folder::new(), desc("id:i64"));
    let put = |name: &str| {
        let mut writer = WriteOptions::new().create(folder.path().join(name), &desc)?;
        writer.push_bytes(&[0; 8]).and_then(|_| writer.finish())
    };
    put("a.tv")?;
    let mut table = folder.open()?;
    let overwrite = |table: &tupleview::file::Dataset| {
        write(&table.writer()?, WriteMode::Overwrite, "id:i64", &["9"])
    };
    put("b.tv")?;
    let error = overwrite(&table).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Conflict(_)), "{error}");
    assert!(error.path().unwrap().ends_with("b.tv"));
    assert_eq!(folder.rows()?, "0 0");
    table.refresh()?;
    overwrite(&table)?;
    assert_eq!(folder.rows()?, "9");
    Ok(())
}

#[test]
fn a_version_of_anything_but_a_folder_is_refused() -> Result<()> {
    let (home, options) = (Folder::new(), tupleview::file::ReadOptions::new().version(1));
    let path = home.path().join("a.tv");
    WriteOptions::new().create(&path, &desc("id:i64"))?.finish()?;
    let bytes = std::fs::read(&path).unwrap();
    let errors = [
        options.reader(&path).err(),
        options.reader_of(&[&path]).err(),
        options.open_bytes(bytes).err(),
    ];
    assert!(
        errors.iter().all(|it| it
            .as_ref()
            .unwrap()
            .to_string()
            .ends_with("only a folder has versions"))
    );
    Ok(())
}

#[test]
fn compacting_reports_its_progress_and_commits_only_if_there_is_something_to_merge() -> Result<()> {
    let (folder, reports) =
        (Folder::with(SCHEMA, &[&["2;0"], &["1;0", "3;0"]])?, Arc::new(Mutex::new(Vec::new())));
    let listener = Arc::clone(&reports);
    let writer =
        folder.writer()?.progress(move |done, total| listener.lock().unwrap().push((done, total)));
    writer.clone().compact().and_then(|()| writer.compact())?;
    assert_eq!((&*folder.rows()?, folder.open()?.folder_version()), ("2;0 1;0 3;0", Some(3)));
    assert_eq!(*reports.lock().unwrap(), [(3, 3)]);
    Ok(())
}

#[test]
#[ignore = "it writes 10 million rows"]
fn a_rewrite_splits_a_large_part() -> Result<()> {
    let (folder, desc) = (Folder::new(), desc("id:i32"));
    let mut writer = WriteOptions::new().key(["id"]).append(folder.path(), &desc)?;
    (0..5_000_000_i32).try_for_each(|id| writer.push_bytes(&id.to_le_bytes()).map(drop))?;
    writer.finish()?;
    let mut table = folder.open()?;
    assert_eq!((table.delete([(17,)])?, table.files().len()), (1, 2));
    table.compact()?;
    assert_eq!(
        (table.folder_version(), table.key_range((4_999_998,)..)?),
        (Some(2), 4_999_997..4_999_999)
    );
    Ok(())
}
