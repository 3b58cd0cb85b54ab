//! Lost pages: nothing passes for deleted, and nothing old passes for new, without an error.

use tupleview::ErrorKind;
use tupleview::mududb::{Table, TableRow};
use tupleview::page::PageBuilder;

use crate::synthetic::{PAGE, Version, delete, desc, forge, numbers, put, table_files};
use crate::table::{random_history, table_of};
use crate::{assert_says, errors, pair, table};

fn damaged(versions: &[Version], harm: impl FnOnce(&mut [Vec<u8>; 2])) -> Table {
    let mut files = table_files(&numbers(), 2, versions);
    harm(&mut files);
    let [key, value] = files;
    Table::from_bytes(&numbers(), key, value).unwrap()
}

/// Holds a table that has lost pages to its promises, given the rows that it had.
#[track_caller]
fn assert_honest<T: PartialEq + std::fmt::Debug>(
    table: &Table,
    rows: &[T],
    read: fn(TableRow<'_>) -> T,
) {
    let mut has_erred = false;
    for item in table.scan() {
        match item {
            Err(_) => has_erred = true,
            Ok(row) if row.may_be_deleted() => assert!(has_erred),
            Ok(row) if has_erred => assert!(rows.contains(&read(row)), "{row:?} is not live"),
            Ok(row) => assert_eq!(read(row), rows[row.number() as usize]),
        }
    }
    assert!(has_erred && table.verify().count() > 0);
    for (number, expected) in (0..).zip(rows) {
        for found in [table.get(number), table.scan_range(number..=number).next().unwrap()] {
            found.into_iter().for_each(|row| assert_eq!(&read(row), expected));
        }
    }
}

#[test]
fn no_loss_of_pages_from_any_history_goes_unreported() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20 {
        let (versions, live) = random_history(&mut random);
        let whole = table_files(&numbers(), 2, &versions);
        for _ in 0..20 {
            let mut files = whole.clone();
            for _ in 0..random.u8(1..4) {
                let file = &mut files[random.usize(..2)];
                let page = random.usize(..=file.len() / PAGE) * PAGE;
                match random.u8(..5) {
                    0 => file.truncate(page),
                    1 => file.truncate(page + 100),
                    _ => file.iter_mut().skip(page).take(PAGE).for_each(|byte| *byte = 0),
                }
            }
            // Two empty files are an empty table.
            if files != whole && files.iter().any(|file| !file.is_empty()) {
                let [key, value] = files;
                assert_honest(&Table::from_bytes(&numbers(), key, value).unwrap(), &live, pair);
            }
        }
    }
}

#[test]
fn no_loss_of_a_real_page_goes_unreported() {
    for case in ["all_types", "key_only", "large_values"] {
        let whole = table(case);
        let read =
            |row: TableRow<'_>| [row.key_tuple(), row.value_tuple()].map(|t| t.as_bytes().to_vec());
        let rows: Vec<_> = whole.scan().map(|row| read(row.unwrap())).collect();
        let files = [whole.partitions()[0].key_file(), whole.partitions()[0].value_file()];
        for part in 0..2 {
            for page in 0..files[part].page_count() {
                let mut bytes = files.map(|file| file.bytes().to_vec());
                bytes[part][page as usize * PAGE + 130] ^= 1;
                let [key, value] = bytes;
                let table = Table::from_bytes(whole.desc(), key, value).unwrap();
                assert_honest(&table, &rows, read);
                let error = table.row_count().unwrap_err();
                assert!(matches!(error.kind(), ErrorKind::ChecksumMismatch { .. }));
                assert_eq!(error.page(), Some(page));
            }
        }
    }
}

#[test]
fn a_lost_value_page_costs_only_its_rows_and_names_them() {
    let mut versions: Vec<_> = (1..=10).map(|id| put(id as u64 * 10, id, 0)).collect();
    // Between the two lost pages, so still known to be a deletion.
    versions.insert(5, delete(55, 1));
    let table = damaged(&versions, |[_, value]| {
        value[PAGE] ^= 1;
        value[3 * PAGE] ^= 1;
    });
    let ids: Vec<_> = table.scan().flatten().map(|row| pair(row).0).collect();
    assert_eq!(ids, [2, 5, 6, 9, 10]);
    let errors = errors(table.scan());
    assert_eq!([errors[0].page(), errors[1].page()], [Some(1), Some(3)]);
    let keys: Vec<_> = errors[2..].iter().map(|error| error.key().unwrap()).collect();
    assert_eq!(keys, [3, 4, 7, 8].map(|id| format!(r#"{{"id": {id}}}"#)));
    assert_eq!((pair(table.get(0).unwrap()).0, table.get(3).is_err()), (2, true));
    assert_eq!(table.locate(1).unwrap().value, None);
}

#[test]
fn a_lost_key_page_leaves_only_older_rows_in_doubt() {
    let versions = [put(1, 1, 10), put(2, 2, 20), put(3, 1, 11), delete(4, 2), put(5, 3, 30)];
    let table = damaged(&versions, |[key, _]| key[PAGE] ^= 1);
    let rows: Vec<_> =
        table.scan().flatten().map(|row| (pair(row), row.may_be_deleted())).collect();
    assert_eq!(rows, [((2, 20), true), ((3, 30), false)]);
    let [page, doubt, updated] = &errors(table.scan())[..] else { panic!() };
    assert_eq!((page.page(), updated.key()), (Some(1), Some(r#"{"id": 1}"#)));
    assert_says(doubt, "may have deleted");
    assert_eq!(table.locate(0).unwrap().value.unwrap().bytes[..], 11_i64.to_be_bytes());
}

#[test]
fn a_value_that_was_written_without_its_key_is_an_error_for_that_row_alone() {
    let versions = [put(1, 1, 10), put(2, 2, 20), put(3, 1, 11), put(3, 3, 30)];
    let [key_before, _] = table_files(&numbers(), 2, &versions[..2]);
    let table = damaged(&versions, |[key, _]| *key = key_before);
    let keys: Vec<_> = errors(table.scan()).iter().map(|e| e.key().map(str::to_owned)).collect();
    assert_eq!(keys, [Some(r#"{"id": 1}"#.into()), None]);
    assert_eq!((pair(table.get(1).unwrap()), table.row_count().unwrap()), ((2, 20), 3));
}

#[test]
fn a_stale_page_shows_in_the_chain() {
    let versions = [put(1, 1, 10), put(2, 2, 20), put(3, 3, 30)];
    let [_, earlier] = table_files(&numbers(), 2, &versions[..1]);
    let table = damaged(&versions, |[_, value]| value[..PAGE].copy_from_slice(&earlier));
    assert_says(&table.row_count().unwrap_err(), "stale");
    assert_honest(&table, &[(1, 10), (2, 20), (3, 30)], pair);
}

#[test]
fn of_copies_that_differ_the_one_nearest_the_head_counts() {
    let copies = [put(1, 1, 10), put(1, 2, 20), put(1, 1, 11)];
    assert_eq!(pair(damaged(&copies, |_| ()).get(0).unwrap()), (1, 11));
    let reversed = damaged(&copies, |[_, value]| {
        for (page, links) in value.chunks_mut(PAGE).zip([(None, Some(1)), (Some(0), None)]) {
            let mut page = PageBuilder::resume(page).unwrap();
            page.set_links(links.0, links.1);
            page.finish();
        }
    });
    assert_eq!(pair(reversed.get(0).unwrap()), (1, 10));
}

#[test]
fn the_older_page_header_is_named() {
    let table = damaged(&[put(1, 1, 10)], |[key, _]| {
        // The id, both links and the LSN at half their width, and the rest moved up.
        let narrow = [8..12, 16..20, 24..28, 32..36, 40..128].map(|range| key[range].to_vec());
        key[8..128].fill(0);
        key[8..112].copy_from_slice(&narrow.concat());
    });
    let error = table.row_count().unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Unsupported(_)));
    assert_says(&error, "older page header");
    assert_says(&table.partitions()[0].key_file().verify().next().unwrap(), "older page header");
}

#[test]
fn copies_that_the_chain_does_not_order_must_agree() {
    let table = table_of(&numbers(), &[put(1, 1, 10), put(1, 1, 11), put(2, 2, 20)]);
    assert_says(&table.get(0).unwrap_err(), "stored twice");
    assert_eq!(pair(table.get(1).unwrap()), (2, 20));
}

#[test]
fn the_hash_of_every_page_is_checked() {
    let versions = [put(1, 1, 10), put(2, 2, 20), put(3, 3, 30)];
    let table = damaged(&versions, |[_, value]| forge(value, 1, |page| page[76] ^= 1));
    let error = table.row_count().unwrap_err();
    assert!(matches!((error.kind(), error.page()), (ErrorKind::SchemaMismatch(_), Some(1))));

    let [key, value] = table_files(&numbers(), 2, &versions);
    let same_size = Table::from_bytes(&desc("id:i32, n:f64"), key, value).unwrap();
    assert_eq!(same_size.scan().flatten().count(), 0);
}

#[test]
fn what_is_not_supported_is_named() {
    let unread = |offset: usize| {
        let table =
            damaged(&[put(1, 1, 10)], |[_, value]| forge(value, 0, |page| page[offset] = 2));
        table.scan().next().unwrap().unwrap_err()
    };
    assert_says(&unread(4), "unsupported page format version 2");
    assert_says(&unread(72), "unsupported tuple format version 2");
    assert_says(&unread(PAGE - 12 - 32 + 26), "fragments");
}

#[test]
fn faults_that_lose_nothing_are_left_to_verify() {
    let versions = [put(1, 1, 10), put(2, 2, 20), put(3, 3, 30)];
    let unlink = |[key, _]: &mut [Vec<u8>; 2]| {
        for page in key.chunks_mut(PAGE) {
            let mut page = PageBuilder::resume(page).unwrap();
            page.set_links(None, None);
            page.finish();
        }
    };
    let record_checksum = PAGE - 12 - 32 + 24;
    for (table, fault) in [
        (damaged(&versions, unlink), "one chain"),
        (damaged(&[put(3, 3, 30), put(2, 2, 20), put(1, 1, 10)], |[_, _]| ()), "newer records"),
        (
            damaged(&versions, |[key, _]| forge(key, 0, |page| page[record_checksum] ^= 1)),
            "record's",
        ),
    ] {
        assert_eq!(table.scan().map(|row| pair(row.unwrap()).0).collect::<Vec<_>>(), [1, 2, 3]);
        assert_says(&table.verify().next().unwrap(), fault);
    }
}

#[test]
fn an_emptied_file_leaves_no_row_count() {
    let versions = [put(1, 1, 10), put(2, 2, 20), delete(3, 1)];
    for part in 0..2 {
        let table = damaged(&versions, |files| files[part].clear());
        assert_says(&table.row_count().unwrap_err(), "the file is empty");
        assert_eq!(table.scan().flatten().count(), 0);
    }
}
