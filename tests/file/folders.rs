//! Folders of files as one table, with commits and without.

use std::fs;
use std::path::Path;

use tupleview::file::{Dataset, Destination, Migration, ReadOptions, TupleFile, WriteOptions};
use tupleview::{ErrorKind, Result, TupleBuilder};

use crate::{desc, names_in, notes, notes_desc, with_a_bad_note, write_keyed};

fn append(folder: &Path, options: WriteOptions, schema: &str, ids: &[i32]) -> Result<u64> {
    let desc = desc(schema);
    let (mut writer, mut builder) = (options.append(folder, &desc)?, TupleBuilder::new(&desc));
    for id in ids {
        writer.push_bytes(builder.set("id", id)?.finish()?)?;
    }
    writer.finish()
}

/// A file that is put in the folder as earlier releases did, with no commit.
fn put(folder: &Path, name: &str, key: &[&str], schema: &str, ids: &[i32]) -> Result<u64> {
    let desc = desc(schema);
    let mut writer = WriteOptions::new().key(key).create(folder.join(name), &desc)?;
    let mut builder = TupleBuilder::new(&desc);
    for id in ids {
        writer.push_bytes(builder.set("id", id)?.finish()?)?;
    }
    writer.finish()
}

fn ids(rows: impl Iterator<Item = Result<tupleview::OwnedTuple>>) -> Vec<i32> {
    rows.map(|row| row.unwrap().view().try_get("id").unwrap()).collect()
}

#[test]
fn files_without_a_commit_read_as_the_newest() -> Result<()> {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    put(folder, "zebra.tv", &["id"], "id:i32, gone:text?", &[1, 2])?;
    put(folder, "part-9.tv", &["id"], "id:i32", &[])?;
    put(folder, "part-10.tv", &["id"], "more:i8?, id:i32?", &[3, 1])?;
    for marker in ["_SUCCESS", ".hidden.tv", "_staged.tv", "README"] {
        fs::write(folder.join(marker), "no table").unwrap();
    }

    let table = Dataset::open(folder)?;
    let id = table.desc().column::<Option<i32>>("id")?;
    assert_eq!((table.row_count()?, table.get(1)?.view().get(id)), (4, Some(2)));
    assert_eq!(format!("{:?}", table.get(0)?), r#"{"more": NULL, "id": 1}"#);
    assert_eq!(
        (ids(table.scan()), ids(table.project(["id"])?.scan_range(1..3))),
        (vec![1, 2, 3, 1], vec![2, 3])
    );
    assert_eq!((ids(table.find((1,))?), table.find((None::<i32>,))?.count()), (vec![1, 1], 0));
    assert!(table.get(4).is_err() && table.scan_range(3..5).last().unwrap().is_err());
    assert_eq!(table.verify().count(), 0);

    let mut merged = Vec::new();
    assert_eq!(Migration::new(table.desc()).run(&table, Destination::Stream(&mut merged))?, 4);
    assert_eq!(TupleFile::from_bytes(merged)?.find((1,))?.count(), 2);
    Ok(())
}

#[test]
fn the_first_commit_gives_the_key_to_files_that_lack_it() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), "a.tv", &[], "id:i32", &[1, 2])?;
    put(folder.path(), "b.tv", &["id"], "id:i32", &[2])?;
    let mut table = Dataset::open(&folder)?;
    assert!(matches!(table.find((2,)).unwrap_err().kind(), ErrorKind::NoIndex(_)));
    table.compact()?;
    assert_eq!((ids(table.scan()), table.find((2,))?.count()), (vec![1, 2, 2], 2));
    Ok(())
}

#[test]
fn a_refused_first_commit_leaves_the_files_as_they_were() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), "a.tv", &[], "id:i32", &[1])?;
    let error = append(folder.path(), WriteOptions::new().key(["id"]), "id:i32", &[3]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::NoIndex(_)), "{error}");
    assert_eq!(names_in(folder.path()), ["a.tv"]);

    fs::write(folder.path().join("junk.tv"), "junk").unwrap();
    assert!(Dataset::open(&folder).unwrap_err().path().unwrap().ends_with("junk.tv"));
    Ok(())
}

#[test]
fn many_files_keep_few_open_and_their_numeric_order() -> Result<()> {
    let (folder, desc) = (tempfile::tempdir().unwrap(), desc("id:i32"));
    for id in 0..10_000_i32 {
        let bytes = crate::write(&desc, crate::PAGE, &[id.to_le_bytes().into()]);
        fs::write(folder.path().join(format!("part-{id}.tv")), bytes).unwrap();
    }
    append(folder.path(), WriteOptions::new(), "id:i32", &[10_000])?;
    let table = Dataset::open(&folder)?;
    assert_eq!(ids(table.scan()), Vec::from_iter(0..=10_000));
    if let Ok(open) = fs::read_dir("/proc/self/fd") {
        assert!(open.count() < 200);
    }
    Ok(())
}

#[test]
fn several_files_join_or_replace_a_table_all_or_none() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let staged = |schema: &str, value: u8| {
        let path = folder.path().join(format!("_{value}.tv"));
        let mut writer = WriteOptions::new().create(&path, &crate::desc(schema)).unwrap();
        writer.push_bytes(&[value]).and_then(|_| writer.finish()).unwrap();
        path
    };
    let values = |table: &Dataset| -> Result<Vec<u8>> {
        table.scan().map(|row| Ok(row?.as_bytes()[0])).collect()
    };
    Dataset::add_files(&folder, &[staged("n:i8", 2), staged("n:i8", 1)])?;
    let first = Dataset::open(&folder)?;
    let paths: Vec<_> = first.files().flat_map(|file| file.unwrap().paths()).collect();

    let good = staged("n:i8", 3);
    assert!(Dataset::add_files(&folder, &[&good, &staged("other:i8", 4)]).is_err());
    assert!(Dataset::replace_files(&folder, &[&good, &good]).is_err());
    assert_eq!(values(&Dataset::open(&folder)?)?, [2, 1]);

    Dataset::add_files(&folder, &[&good])?;
    assert_eq!(values(&Dataset::open(&folder)?)?, [2, 1, 3]);
    assert_eq!(values(&ReadOptions::new().reader_of(&paths)?)?, [2, 1]);
    Dataset::replace_files(&folder, &[staged("other:i8", 4)])?;
    assert_eq!(values(&Dataset::open(&folder)?)?, [4]);
    assert!(
        Dataset::add_files(&folder, &paths)
            .unwrap_err()
            .to_string()
            .contains("a part of the table")
    );
    assert_eq!(Dataset::open(&folder)?.folder_version(), Some(3));
    Ok(())
}

#[test]
fn an_append_hides_no_field_that_came_after_it_started() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let early = WriteOptions::new().append(&folder, &desc("id:i32"))?;
    append(folder.path(), WriteOptions::new(), "id:i32, more:i8?", &[1])?;
    early.finish()?;
    assert_eq!(Dataset::open(&folder)?.schema().len(), 2);
    Ok(())
}

#[test]
fn what_is_no_table_is_named() {
    let (folder, none): (_, [&Path; 0]) = (tempfile::tempdir().unwrap(), []);
    let refusals = [
        (Dataset::open(&folder).map(drop), "holds no .tv file"),
        (Dataset::open(crate::golden("mududb/deltas/data")).map(drop), "MuduDB data directory"),
        (Dataset::add_files(&folder, &none), "no file to move in"),
        (ReadOptions::new().reader_of(&none).map(drop), "at least one .tv file"),
        (
            ReadOptions::bare(&notes_desc()).reader(crate::golden("files/v2.tv")).map(drop),
            "a bare page file",
        ),
    ];
    for (refusal, message) in refusals {
        assert!(refusal.unwrap_err().to_string().contains(message), "{message}");
    }
}

#[test]
fn a_bad_row_is_named_by_its_file_and_its_number_there() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["a.tv", "b.tv"].map(|name| folder.path().join(name));
    fs::write(&first, write_keyed(&notes(0, [1, 1]))).unwrap();
    fs::write(&second, with_a_bad_note()).unwrap();
    let table = Dataset::open(&folder)?;
    let (file, row) = table.file_of(7)?;
    assert_eq!((file.path(), row, table.locate(7)?), (Some(&*second), 5, (1, 2)));
    for error in [table.get(7).unwrap_err(), table.scan().find_map(Result::err).unwrap()] {
        assert_eq!(
            (error.path(), error.row(), error.page(), error.slot()),
            (Some(&*second), Some(5), Some(1), Some(2))
        );
    }
    assert!(table.project(["id"])?.get(7).is_ok());
    assert!(matches!(table.find(("n",)).err().unwrap().path(), Some(path) if path == first));
    assert_eq!(Dataset::open(&first)?.get(2).unwrap_err().path(), Some(&*first));
    Ok(())
}

#[cfg(feature = "arrow")]
#[test]
fn a_row_that_is_too_large_for_arrow_has_its_number_in_the_table() -> Result<()> {
    // A NULL of this type takes 8 bytes in a list, and over 25,000 in Arrow.
    let wide = Vec::from_iter((0..100).map(|index| format!("f{index}:binary(256)"))).join(",");
    let (folder, desc) = (tempfile::tempdir().unwrap(), desc(&format!("a:list<struct<{wide}>?>")));
    for (name, last) in [("a.tv", 0), ("b.tv", 9000)] {
        let nulls = |count| {
            TupleBuilder::new(&desc).set(0, vec![None::<i8>; count])?.finish().map(Vec::from)
        };
        let bytes = crate::write(&desc, crate::PAGE, &[nulls(0)?, nulls(0)?, nulls(last)?]);
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let mut batches =
        tupleview::arrow::BatchReader::from_scan(Dataset::open(&folder)?.scan_range(4..));
    let error = std::iter::from_fn(|| batches.next_batch()).find_map(Result::err).unwrap();
    assert!(
        matches!(error.kind(), ErrorKind::LimitExceeded { .. }) && error.row() == Some(5),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_forged_commit_causes_no_panic() {
    let mut dice = fastrand::Rng::with_seed(1);
    let mut input = || Vec::from_iter((0..dice.usize(5..12)).map(|_| dice.u8(..)));
    let opened =
        (0..400).filter(|_| crate::commits::Forgery::new(&input()).is_contained_on_disk()).count();
    assert!((40..360).contains(&opened), "{opened}");
}
