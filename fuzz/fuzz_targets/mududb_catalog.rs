//! Writes a catalog and one table, damages their records and pages, and reads all that opens.
#![no_main]

#[path = "../../tests/mududb/synthetic.rs"]
mod synthetic;

use std::collections::BTreeMap;

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use synthetic::{PAGE, Version};
use tupleview::mududb::{Database, Table};

const TABLE: u128 = 1 << 100;
const TYPES: [(&str, &str); 9] = [
    ("I32", ""),
    ("F64", ""),
    ("U128", ""),
    ("Date", ""),
    ("Binary", ""),
    ("String", "{\n  \"length\": 8\n}"),
    ("Numeric", "{\n  \"precision\": 9,\n  \"scale\": 2\n}"),
    ("Time", "{\n  \"precision\": 3\n}"),
    ("TimestampTz", "{\n  \"precision\": 6\n}"),
];

/// Each column's type, and whether it is nullable.
type Columns = Vec<(u8, bool)>;

#[derive(Arbitrary, Debug)]
struct Input {
    /// A table's id, and unless it is dropped, its columns.
    catalog: Vec<(u8, Option<Columns>)>,
    /// In the catalog's last entry: where, how many bytes go, and what takes their place.
    splices: Vec<(u16, u8, Vec<u8>)>,
    /// A key, and unless it is deleted, its value.
    writes: Vec<(u8, Option<i8>)>,
    /// In the table's files. Offsets count from the end of a page if negative, where the slots are.
    edits: Vec<(bool, u8, i8, u8)>,
    reseal: bool,
    value_pages_kept: Option<u8>,
}

fn catalog_rows(input: &Input) -> Vec<(u128, Option<Vec<u8>>)> {
    let row = |(id, columns): &(u8, Option<Columns>)| {
        let column = |(index, &(kind, nullable)): (usize, &(u8, bool))| {
            let (kind, parameters) = TYPES[usize::from(kind) % TYPES.len()];
            synthetic::column(&format!("c{index}"), kind, parameters, nullable)
        };
        let entry = columns.as_ref().map(|columns| {
            let columns = [&(0, false)].into_iter().chain(columns).take(30).enumerate().map(column);
            synthetic::catalog_entry((*id).into(), &format!("t{id}"), columns.collect()).bytes()
        });
        (u128::from(*id), entry)
    };
    let mut rows = vec![(TABLE, Some(synthetic::numbers_entry(TABLE, "numbers").bytes()))];
    rows.extend(input.catalog.iter().take(8).map(row));
    let entry = rows.iter_mut().rev().find_map(|(_, entry)| entry.as_mut()).unwrap();
    for (at, removed, added) in &input.splices {
        let start = usize::from(*at) % (entry.len() + 1);
        entry.splice(start..entry.len().min(start + usize::from(*removed)), added.iter().copied());
    }
    entry.truncate(tupleview::page::max_record_len(PAGE));
    rows
}

fn harm(files: &mut [Vec<u8>; 2], input: &Input) {
    for &(is_value, page, at, byte) in input.edits.iter().take(16) {
        let file = &mut files[usize::from(is_value)];
        let Some(page) = usize::from(page).checked_rem(file.len() / PAGE) else { continue };
        file[page * PAGE + isize::from(at).rem_euclid(PAGE as isize) as usize] = byte;
        if input.reseal {
            synthetic::forge(file, page, |_| ());
        }
    }
    files[1].truncate(input.value_pages_kept.map_or(usize::MAX, |kept| usize::from(kept) * PAGE));
}

/// `live` is what the table held, unless its pages were forged.
fn read(table: &Table, live: Option<Vec<(u8, i8)>>) {
    let mut has_erred = false;
    let mut rows = Vec::new();
    for item in table.scan() {
        match item {
            Ok(row) => {
                assert!(row.fields().all(|(_, value)| value.is_ok()));
                assert!(has_erred || table.get(row.number()).is_ok());
                let at = table.locate(row.number()).unwrap();
                assert_eq!(at.value.unwrap().bytes, row.value_tuple().as_bytes());
                rows.push(format!("{row:?}"));
            }
            Err(error) => {
                has_erred = true;
                assert!(error.row().is_none_or(|row| table.locate(row).is_ok()));
            }
        }
    }
    assert!(!has_erred || table.verify().next().is_some());
    if let Some(live) = live.filter(|_| !has_erred) {
        let spelled = live.iter().map(|(id, n)| format!(r#"{{"id": {id}, "n": {n}}}"#));
        assert_eq!(rows, spelled.collect::<Vec<_>>());
    }
}

fuzz_target!(|input: Input| {
    let folder = tempfile::tempdir().unwrap();
    let rows = catalog_rows(&input);
    synthetic::write_catalog(folder.path(), &rows);

    let writes = || input.writes.iter().copied().take(24);
    let version = |(timestamp, (id, n)): (u64, (u8, Option<i8>))| match n {
        Some(n) => synthetic::put(timestamp, id.into(), n.into()),
        None => synthetic::delete(timestamp, id.into()),
    };
    let versions: Vec<Version> = (1..).zip(writes()).map(version).collect();
    let mut files = synthetic::table_files(&synthetic::numbers(), 3, &versions);
    harm(&mut files, &input);
    synthetic::write_pair(&folder.path().join("relation"), 0, TABLE, files);

    let database = Database::open(folder.path()).unwrap();
    if input.splices.is_empty() {
        let newest: BTreeMap<_, _> = rows.into_iter().collect();
        let live = newest.into_iter().filter_map(|(id, entry)| entry.and(Some(id)));
        let usable = database.tables().map(Result::unwrap).filter(|info| info.desc().is_ok());
        let mut listed: Vec<_> = usable.map(|info| info.id()).collect();
        listed.sort_unstable();
        assert_eq!(listed, live.collect::<Vec<_>>());
    }
    for table in database.tables().flatten().flat_map(|info| database.table(info.name())) {
        let newest: BTreeMap<_, _> = writes().collect();
        let live = newest.into_iter().filter_map(|(id, n)| Some((id, n?))).collect();
        read(&table, (input.splices.is_empty() && !input.reseal).then_some(live));
    }
    let has_fault = database.verify().filter(|finding| finding.is_fault()).count() > 0;
    assert!(has_fault || database.tables().all(|info| info.is_ok_and(|info| info.desc().is_ok())));
});
