//! A folder's versions: reading one, losing one to `vacuum`, and files that are not what a commit says.

use std::fs;
use std::time::Duration;

use tupleview::file::{FileReader, Operation, ReadOptions, TupleFile};
use tupleview::{ErrorKind, Result};

use crate::tables::{Folder, assert_says, rows_of, write_file};
use crate::{golden, names_in};

fn three_parts() -> Result<Folder> {
    Folder::with("id:i64", &[&["0"], &["1"], &["2"]])
}

fn at(folder: &Folder, version: u64) -> Result<FileReader> {
    ReadOptions::new().version(version).reader(folder.path())
}

#[test]
fn a_reader_stays_at_its_version_until_it_is_refreshed() -> Result<()> {
    let folder = three_parts()?;
    let (mut reader, mut in_memory) = (folder.open()?, TupleFile::open(folder.path())?);
    folder.open()?.delete([(1,)])?;
    assert_eq!((&*rows_of(&reader)?, &*rows_of(&at(&folder, 2)?)?), ("0 1 2", "0 1"));
    reader.refresh().and_then(|()| in_memory.refresh())?;
    assert_eq!(
        (&*rows_of(&reader)?, in_memory.row_count()?, reader.folder_version()),
        ("0 2", 2, Some(4))
    );
    let history =
        Vec::from_iter(reader.history()?.iter().map(|it| (it.number, it.operation, it.rows)));
    assert_eq!(history[2..], [(3, Operation::Append, 3), (4, Operation::Delete, 2)]);
    assert_says(at(&folder, 5), &["no version 5", "1 to 4"]);
    assert_says(ReadOptions::new().version(1).reader(&folder.parts()[0]), &["only a folder"]);
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_link_that_is_turned_to_another_table_moves_no_reader() -> Result<()> {
    let (first, second, home) = (three_parts()?, Folder::with("id:i64", &[&["7"]])?, Folder::new());
    let link = home.path().join("current");
    std::os::unix::fs::symlink(first.path(), &link).unwrap();
    let mut table = FileReader::open(&link)?;
    fs::remove_file(&link).and_then(|()| std::os::unix::fs::symlink(second.path(), &link)).unwrap();
    assert_eq!(rows_of(&table)?, "0 1 2");
    table.delete([(0,)])?;
    assert_eq!((&*rows_of(&table)?, &*second.rows()?), ("1 2", "7"));
    Ok(())
}

#[test]
fn vacuum_deletes_only_what_no_recent_version_needs_and_a_reader_is_told() -> Result<()> {
    let folder = three_parts()?;
    let (mut stale, in_memory, mut table) =
        (folder.open()?, TupleFile::open(folder.path())?, folder.open()?);
    stale.get(0)?;
    table.compact()?;
    fs::write(folder.path().join(".tupleview-killed.tmp"), "half").unwrap();
    fs::write(folder.path().join("notes.txt"), "not ours").unwrap();
    let names = names_in(folder.path());
    for age in [None, Some(Duration::from_secs(3600)), Some(Duration::MAX)] {
        assert_eq!((table.vacuum(age)?, &names_in(folder.path())), (Default::default(), &names));
    }
    let gone = table.vacuum(Duration::ZERO)?;
    assert_eq!((gone.versions, gone.files, names_in(folder.path()).len()), (3, 4, 4));
    assert_eq!(in_memory.scan().filter(Result::is_ok).count(), 3);
    assert_says(stale.get(1), &["vacuum", "version 3", "refresh", "part-00000002"]);
    assert_says(at(&folder, 3), &["vacuum"]);
    stale.refresh()?;
    assert_eq!(rows_of(&stale)?, "0 1 2");
    Ok(())
}

#[test]
fn opening_and_finding_read_no_part_that_they_do_not_need() -> Result<()> {
    let folder = three_parts()?;
    let parts = folder.parts();
    fs::remove_file(&parts[0]).and_then(|()| fs::copy(&parts[1], &parts[2])).unwrap();
    let table = folder.open()?;
    assert_eq!((table.row_count()?, table.find((1,))?.map(Result::unwrap).count()), (3, 1));
    assert!(table.get(1).is_ok() && table.is_in_key_order()?);
    assert_says(table.find((0,))?.next().unwrap(), &["part-00000001", "missing", "restore"]);
    assert_says(table.get(2), &["part-00000003", "not the file", "restore"]);
    assert_eq!(Vec::from_iter(table.scan().map(|row| row.is_ok())), [false, true, false]);
    assert_eq!(table.verify().count(), 2);
    assert!(TupleFile::open(folder.path()).is_err() && folder.open()?.compact().is_err());
    Ok(())
}

#[test]
fn a_file_that_no_commit_accounts_for_is_named() -> Result<()> {
    let (folder, other) = (three_parts()?, three_parts()?);
    let foreign = other.parts().remove(0);
    let own = folder.parts()[0].file_name().unwrap().to_str().unwrap().to_owned();
    let names = [
        foreign.file_name().unwrap().to_str().unwrap(),
        "part-00000003.tv",
        "X.TV",
        &own.replace("01-", "02-"),
    ];
    for name in names {
        fs::copy(&foreign, folder.path().join(name)).unwrap();
        assert!(matches!(folder.open().unwrap_err().kind(), ErrorKind::StrayFile(_)));
        assert_says(folder.append("id:i64", &["3"]), &[name, "move it out"]);
        fs::remove_file(folder.path().join(name)).unwrap();
    }
    for path in [folder.path().join("all.tv"), folder.parts().remove(0)] {
        assert_says(write_file(&path, "id:i64", &[]), &["takes files only by a commit"]);
    }
    assert_eq!(folder.rows()?, "0 1 2");
    Ok(())
}

#[test]
fn lost_or_damaged_commits_are_an_error_and_no_earlier_table() -> Result<()> {
    let folder = three_parts()?;
    let commit = |number| folder.path().join(format!("_commit-0000000{number}"));
    let whole = fs::read(commit(3)).unwrap();
    let flipped =
        (0..whole.len()).map(|at| [&whole[..at], &[whole[at] ^ 4], &whole[at + 1..]].concat());
    let cut = (0..whole.len()).map(|len| whole[..len].to_vec());
    for bytes in flipped.chain(cut).chain([fs::read(commit(2)).unwrap()]) {
        fs::write(commit(3), bytes).unwrap();
        assert_says(folder.open(), &["_commit-00000003"]);
    }
    assert_eq!(rows_of(&at(&folder, 2)?)?, "0 1");
    for lost in [&[3, 2][..], &[1, 0]] {
        lost.iter().for_each(|&number| fs::remove_file(commit(number)).unwrap());
        assert_says(folder.open(), &["commits are not in the folder"]);
    }
    Ok(())
}

#[test]
fn the_released_folder_takes_a_commit_and_keeps_its_rows() -> Result<()> {
    let folder = Folder::copy_of(&golden("released/folder"));
    let before = folder.open()?;
    let (rows, names) = (rows_of(&before)?, before.schema().fields().iter().map(|it| it.name()));
    folder.open()?.compact()?;
    assert_eq!(rows_of(&folder.open()?.project(names)?)?, rows);
    assert_eq!(folder.open()?.find(("nut",))?.count(), 3);
    Ok(())
}

#[test]
fn each_version_of_the_golden_folder_reads_in_full_and_takes_a_commit() -> Result<()> {
    use Operation::*;
    let folder = Folder::copy_of(&golden("folder"));
    let versions: [(Operation, &str); 7] = [
        (TakeIn, r#"id:i32, name:text, old:i8? | 2;"b";5 1;"a";6 3;"c";NULL"#),
        (
            Append,
            r#"id:i32, name:text, old:i8?, tags:list<text?>?, level:u8 | 2;"b";5;NULL;7 1;"a";6;NULL;7 3;"c";NULL;NULL;7 4;"d";NULL;[];1"#,
        ),
        (
            Alter,
            r#"id:i32, title:text, tags:list<text?>?, level:u8 | 2;"b";NULL;7 1;"a";NULL;7 3;"c";NULL;7 4;"d";[];1"#,
        ),
        (
            Upsert,
            r#"id:i32, title:text, tags:list<text?>?, level:u8 | 2;"b";NULL;7 1;"a";NULL;7 3;"C";NULL;7 4;"d";[];1 5;"e";NULL;7"#,
        ),
        (
            Delete,
            r#"id:i32, title:text, tags:list<text?>?, level:u8 | 2;"b";NULL;7 1;"a";NULL;7 3;"C";NULL;7 5;"e";NULL;7"#,
        ),
        (
            Compact,
            r#"id:i32, title:text, tags:list<text?>?, level:u8 | 2;"b";NULL;7 1;"a";NULL;7 3;"C";NULL;7 5;"e";NULL;7"#,
        ),
        (Overwrite, "id:text, n:f64? | \"é\";NULL"),
    ];
    let history = folder.open()?.history()?;
    assert_eq!(history.len(), versions.len());
    for (info, (operation, expected)) in history.into_iter().zip(versions) {
        let table = at(&folder, info.number)?;
        assert_eq!(
            (info.operation, &*format!("{} | {}", table.schema(), rows_of(&table)?)),
            (operation, expected)
        );
        for row in table.scan() {
            assert_eq!(table.find((row?.view().value("id")?,))?.map(Result::unwrap).count(), 1);
        }
    }
    folder.infer("id:text, n:bool", &["\"z\";true"])?;
    assert_eq!(folder.shown()?, "id:text, n:bool? | \"é\";NULL \"z\";true");
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_tables_new_files_let_in_just_those_who_can_read_all_its_parts() -> Result<()> {
    use crate::rights::{mode, set_mode};

    for (modes, expected) in
        [([0o600, 0o644], 0o600), ([0o644, 0o640], 0o640), ([0o666, 0o666], 0o666)]
    {
        let table = Folder::with("id:i32", &[&["1"], &["2"]])?;
        table.parts().iter().zip(modes).for_each(|(part, mode)| set_mode(part, mode));
        let staged = table.staged("id:i32", &["4"])?;
        table.append("id:i32", &["3"])?;
        FileReader::add_files(table.path(), &[staged])?;
        table.open()?.compact()?;
        let commits = (3..6).map(|number| table.path().join(format!("_commit-0000000{number}")));
        let new = Vec::from_iter(
            table.parts().split_off(2).into_iter().chain(commits).map(|it| mode(&it)),
        );
        assert_eq!(new, [expected; 6]);
    }
    Ok(())
}
