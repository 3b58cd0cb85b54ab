//! Directories that are read by position, while a server may be at work in them.

use std::fs;

use tupleview::Result;
use tupleview::mududb::Database;

use crate::golden::spelled;
use crate::{assert_says, copy_of, database, edit, golden};

#[test]
fn every_directory_gives_what_it_gives_in_memory_whatever_the_cache_holds() -> Result<()> {
    let cases = fs::read_dir(golden("")).unwrap().map(|entry| entry.unwrap().file_name());
    let cases = cases.map(|case| case.into_string().unwrap());
    let cases =
        Vec::from_iter(cases.filter(|case| golden(case).join("data/meta/relation").exists()));
    assert!(cases.len() >= 10);
    for (case, cache_bytes) in cases.iter().flat_map(|case| [(case, 0), (case, 1 << 20)]) {
        let (in_memory, by_position) =
            (database(case), Database::reader(golden(case).join("data"), cache_bytes)?);
        for name in in_memory.tables().flatten().map(|info| info.name()) {
            let (Ok(expected), table) = (in_memory.table(name), by_position.table(name)) else {
                continue;
            };
            let (table, text) = (table?, |error: tupleview::Error| error.to_string());
            let mut scan = table.scan();
            for row in expected.scan() {
                assert_eq!(
                    scan.next_view().unwrap().map(spelled).map_err(text),
                    row.map(spelled).map_err(text)
                );
            }
            assert!(scan.next_view().is_none());
            for number in (0..expected.row_count().unwrap_or(0)).step_by(7) {
                let copy = table.get(number).map(|row| spelled(row.view()));
                assert_eq!(copy.map_err(text), expected.get(number).map(spelled).map_err(text));
            }
            assert!(table.doubts().map(text).eq(expected.doubts().map(text)));
            assert!(table.verify().map(text).eq(expected.verify().map(text)));
        }
    }
    Ok(())
}

#[test]
fn a_page_that_is_rewritten_or_cut_gives_its_old_rows_or_an_error() -> Result<()> {
    let folder = copy_of("all_types");
    let [forgetful, keeping] =
        [0, usize::MAX].map(|bytes| Database::reader(&folder, bytes)?.table("all_types"));
    let (forgetful, keeping) = (forgetful?, keeping?);
    let (old, value) = (spelled(keeping.get(0)?.view()), keeping.locate(0)?.value.unwrap());
    let path = value.path.unwrap();

    // The page stays whole, as it does when the server writes it.
    edit(path, |bytes| {
        let page = &mut bytes[value.page as usize * 4096..][..4096];
        tupleview::page::PageBuilder::resume(page).unwrap().set_lsn(u64::MAX);
    });
    assert_says(&forgetful.get(0).unwrap_err(), "has changed since the table was opened");
    edit(path, Vec::clear);
    assert_says(&forgetful.get(0).unwrap_err(), "cut short");
    assert_eq!(spelled(keeping.get(0)?.view()), old);
    Ok(())
}
