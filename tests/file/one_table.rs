//! Every way to open a table has the same methods, and gives the same answers.
#![allow(unsafe_code)]

use std::fs;

use tupleview::file::{FileReader, Migration, Storage, Table, TupleFile, WriteOptions};
use tupleview::{ErrorKind, Result, Tuple};

use crate::{PAGE, earlier};

#[derive(Tuple, Debug, PartialEq)]
struct User {
    id: i64,
    email: String,
}

fn user(id: i64) -> User {
    User { id, email: format!("u{id}@example.com") }
}

#[test]
fn a_typed_folder_reads_by_position_and_mapped() -> Result<(), Box<dyn std::error::Error>> {
    let home = tempfile::tempdir()?;
    for day in 0..3 {
        let mut writer =
            WriteOptions::new().key(["id"]).append(home.path(), User::desc())?.typed::<User>()?;
        for id in day * 100..(day + 1) * 100 {
            writer.push(&User { id, email: format!("u{id}@example.com") })?;
        }
        writer.finish()?;
    }

    let safe = FileReader::open(home.path())?.typed::<User>()?;
    assert_eq!(safe.get(250)?.view().email(), "u250@example.com");
    assert_eq!(safe.find_many([(5,), (205,)]).count(), 2);
    // SAFETY: nothing changes the files while they are mapped.
    let mapped = unsafe { TupleFile::map(home.path()) }?.typed::<User>()?;
    assert_eq!(mapped.find((150,))?.next().unwrap()?.email(), "u150@example.com");
    assert_eq!(mapped.key_range((98,)..(103,))?, 98..103);
    assert!(safe.decode_all().map(Result::unwrap).eq((0..300).map(user)));
    Ok(())
}

/// For a table whose row `n` has the id `2n`, and that has 300 rows.
fn assert_answers<S: Storage>(table: &Table<S>) -> Result<()> {
    let id = table.desc().column::<i64>("id")?;
    let id_of = |row: Result<S::Row<'_>>| S::view(&row.unwrap()).get(id);
    assert_eq!((table.row_count()?, table.verify().count(), id_of(table.get(150))), (300, 0, 300));
    assert!(table.get_many([299, 0, 100]).map(id_of).eq([598, 0, 200]));
    assert!(table.scan().map(id_of).eq((0..600).step_by(2)));
    assert!(table.scan_range(table.key_range((197,)..=(202,))?).map(id_of).eq([198, 200, 202]));
    for (key, found) in (0..600).zip(table.find_many((0..600).map(|key| (key,)))) {
        for mut found in [found?, table.find((key,))?] {
            let first = (found.next().map(id_of), found.row());
            assert_eq!(first, (key % 2 == 0).then_some((key, key as u64 / 2)).unzip());
            assert!(found.next().is_none());
        }
    }
    let emails = table.project(["email"])?;
    let row = emails.find((10,))?.next().unwrap()?;
    assert_eq!(format!("{:?}", S::view(&row)), r#"{"email": "u10@example.com"}"#);
    Ok(())
}

#[test]
fn files_and_folders_of_any_versions_answer_alike_over_both_storages() -> Result<()> {
    let rows = Vec::from_iter((0..300).map(|row| user(2 * row).to_tuple().unwrap().to_vec()));
    let current = |rows: &[Vec<u8>]| {
        let mut writer = WriteOptions::new().key(["id"]).stream(Vec::new(), User::desc()).unwrap();
        rows.iter().for_each(|row| _ = writer.push_bytes(row).unwrap());
        writer.into_inner().unwrap()
    };
    let second = |rows| earlier::write_with_key(User::desc(), PAGE, &["id"], rows);
    let parts =
        vec![second(&rows[..100]), current(&[]), current(&rows[100..101]), current(&rows[101..])];
    for files in [vec![current(&rows)], vec![second(&rows)], parts] {
        let folder = tempfile::tempdir().unwrap();
        let paths =
            Vec::from_iter((0..files.len()).map(|at| folder.path().join(format!("part-{at}.tv"))));
        paths.iter().zip(&files).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        let path = if let [only] = &paths[..] { only } else { folder.path() };
        assert_answers(&FileReader::open(path)?)?;
        assert_answers(&TupleFile::open(path)?)?;
        // SAFETY: nothing changes the files while they are mapped.
        assert_answers(&unsafe { TupleFile::map(path) }?)?;
    }
    Ok(())
}

#[test]
fn sorted_parts_that_overlap_have_no_ranges() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    for ids in [[1, 5], [4, 9]] {
        let mut writer =
            WriteOptions::new().key(["id"]).append(&folder, User::desc())?.typed::<User>()?;
        ids.into_iter().try_for_each(|id| writer.push(&user(id)).map(drop))?;
        writer.finish()?;
    }
    let table = FileReader::open(&folder)?;
    assert!(
        !table.is_in_key_order()?
            && table.files().all(|file| file.unwrap().is_in_key_order().unwrap())
    );
    assert!(matches!(table.key_range((2,)..).unwrap_err().kind(), ErrorKind::NoIndex(_)));
    Ok(())
}

#[test]
fn a_structs_alias_and_default_reach_the_older_parts_of_a_folder() -> Result<()> {
    fn seven() -> Option<u8> {
        Some(7)
    }

    #[derive(Tuple, Debug, PartialEq)]
    struct Member {
        id: i64,
        #[tuple(alias = "email")]
        address: Option<String>,
        #[tuple(default = "seven")]
        level: Option<u8>,
    }

    let folder = tempfile::tempdir().unwrap();
    let mut writer =
        WriteOptions::new().key(["id"]).append(&folder, User::desc())?.typed::<User>()?;
    writer.push(&user(1)).and_then(|_| writer.finish())?;
    let mut writer = WriteOptions::new().append(&folder, Member::desc())?.typed::<Member>()?;
    let newer = Member { id: 2, address: None, level: None };
    writer.push(&newer).and_then(|_| writer.finish())?;

    let expected = [Member { id: 1, address: Some(user(1).email), level: Some(7) }, newer];
    let (safe, in_memory) = (
        FileReader::open(&folder)?.typed::<Member>()?,
        TupleFile::open(&folder)?.typed::<Member>()?,
    );
    assert_eq!(safe.decode_all().collect::<Result<Vec<_>>>()?, expected);
    assert_eq!(in_memory.decode_all().collect::<Result<Vec<_>>>()?, expected);
    assert_eq!(safe.find((1,))?.next().unwrap()?.view().address(), Some("u1@example.com"));
    assert_eq!((safe.get(0)?.view().level(), in_memory.get(0)?.level()), (Some(7), Some(7)));

    let merged = folder.path().join("_merged.tv");
    Migration::new(Member::desc()).run(safe.file(), &merged)?;
    let merged = TupleFile::open(merged)?.typed::<Member>()?;
    assert_eq!(merged.decode_all().collect::<Result<Vec<_>>>()?, expected);
    let error =
        Migration::new(Member::desc()).run(safe.file(), folder.path().join("all.tv")).unwrap_err();
    assert!(error.to_string().contains("would become a part"), "{error}");
    Ok(())
}
