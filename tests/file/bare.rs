use std::fs;

use serde_json::Value as Json;
use tupleview::file::{ReadOptions, TupleFile};
use tupleview::page::PageBuilder;
use tupleview::{Dialect, ErrorKind, Field, FieldType, Schema, TupleDesc, TupleOptions};

use crate::earlier::{self, reseal};
use crate::{PAGE, bytes_of, golden, notes, notes_desc, write};

/// Opens the key or value file of a table that MuduDB wrote.
fn mududb_file(table: &str, half: &str) -> TupleFile {
    let folder = golden("mududb").join(table);
    let layout: Json =
        serde_json::from_slice(&fs::read(folder.join("layout.json")).unwrap()).unwrap();
    let text = |json: &Json| json.as_str().unwrap().to_owned();
    let fields = layout[half]["fields"].as_array().unwrap();
    let schema = Schema::new(fields.iter().map(|field| {
        Field::new(
            text(&field["name"]),
            FieldType::new(text(&field["type"]).parse().unwrap(), field["nullable"] == true),
        )
    }));
    let null_bits = fields.iter().map(|field| field["null_bit"].as_u64().map(|bit| bit as u32));
    let options = TupleOptions::new().dialect(Dialect::MuduDb).null_bits(null_bits);
    let desc = TupleDesc::with_options(&schema.unwrap(), &options).unwrap();
    let hash = u64::from_str_radix(&text(&layout[half]["schema_hash"])[2..], 16).unwrap();
    ReadOptions::bare(&desc)
        .schema_hash(hash)
        .open(folder.join(text(&layout[half]["file"])))
        .unwrap()
}

fn bare(page_size: usize, pages: &[&[Vec<u8>]]) -> Vec<u8> {
    let mut bytes = vec![0; pages.len() * page_size];
    for ((number, buffer), tuples) in (0..).zip(bytes.chunks_mut(page_size)).zip(pages) {
        let mut page = PageBuilder::new(buffer, number).unwrap();
        for tuple in *tuples {
            page.push(1, 1, tuple).unwrap();
        }
        page.finish();
    }
    bytes
}

fn open(bytes: Vec<u8>) -> TupleFile {
    ReadOptions::bare(&notes_desc()).open_bytes(bytes).unwrap()
}

#[test]
fn mududb_files_read_by_scan_and_by_number() {
    for table in
        ["all_types", "composite_key", "key_only", "large_values", "small_log", "wide_nulls"]
    {
        let live_rows = fs::read_to_string(golden("mududb").join(table).join("expected.jsonl"))
            .unwrap()
            .lines()
            .count();
        for file in [mududb_file(table, "key"), mududb_file(table, "value")] {
            let scanned = bytes_of(file.scan());
            assert!(scanned.len() >= live_rows, "{table}");
            assert_eq!(bytes_of(file.get_many(0..file.row_count().unwrap())), scanned);
            assert_eq!(file.verify().count(), 0, "{table}");
        }
    }
}

#[test]
fn a_bad_row_in_a_good_page_is_one_error_that_says_where() {
    let file = mududb_file("damaged_rows", "value");
    let bad: Vec<_> =
        (0..).zip(file.scan()).filter_map(|(row, item)| Some((row, item.err()?))).collect();
    assert_eq!(bad.len(), 4);
    assert_eq!(file.verify().count(), 4);
    for ((row, error), verified) in bad.into_iter().zip(file.verify()) {
        let (page, slot) = file.locate(row).unwrap();
        assert_eq!((error.row(), error.page(), error.slot()), (Some(row), Some(page), Some(slot)));
        assert_eq!(error.path(), file.path());
        assert_eq!(file.record(page, slot).unwrap_err().kind(), error.kind());
        for same in [
            verified,
            file.get(row).unwrap_err(),
            file.get_many([row]).next().unwrap().unwrap_err(),
        ] {
            assert_eq!(same.to_string(), error.to_string());
        }
    }
}

#[test]
fn pages_may_be_large_empty_or_absent() {
    let tuples = notes(0, [1, 2, 5000]);
    let bytes = bare(8192, &[&[], &tuples[..2], &[], &[], &tuples[2..], &[]]);
    let file = ReadOptions::bare(&notes_desc()).page_size(8192).open_bytes(bytes).unwrap();
    assert_eq!(bytes_of(file.scan()), tuples);
    assert_eq!(bytes_of(file.scan_range(1..)), tuples[1..]);
    assert_eq!(bytes_of(file.get_many(0..3)), tuples);

    let empty = open(Vec::new());
    assert_eq!(
        (empty.row_count().unwrap(), empty.scan().count(), empty.verify().count()),
        (0, 0, 0)
    );
}

#[test]
fn rows_past_a_bad_page_are_read_but_never_numbered() {
    let tuples = notes(0, [1; 6]);
    let mut bytes = bare(PAGE, &[&tuples[..2], &tuples[2..4], &tuples[4..]]);
    bytes[PAGE + 56] = 1;
    let file = open(bytes);
    assert_eq!(
        file.scan().map(|row| row.is_ok()).collect::<Vec<_>>(),
        [true, true, false, true, true]
    );
    assert_eq!(file.scan_range(1..).map(|row| row.is_ok()).collect::<Vec<_>>(), [true, false]);
    assert_eq!(file.get(1).unwrap().as_bytes(), tuples[1]);
    assert_eq!(file.record(2, 0).unwrap().as_bytes(), tuples[4]);
    assert_eq!(
        (file.get(4).unwrap_err().page(), file.row_count().unwrap_err().page()),
        (Some(1), Some(1))
    );
}

#[test]
fn checksums_are_checked_unless_switched_off() {
    let mut bytes = bare(PAGE, &[&notes(0, [1])]);
    bytes[PAGE - 1] ^= 1;
    let error = open(bytes.clone()).get(0).unwrap_err();
    assert!(error.to_string().contains("checksum"), "{error}");
    let file = ReadOptions::bare(&notes_desc()).checksums(false).open_bytes(bytes).unwrap();
    assert_eq!(bytes_of(file.scan()), notes(0, [1]));
}

#[test]
fn a_page_that_does_not_belong_is_refused() {
    let tuples = notes(0, [1]);
    let good = bare(PAGE, &[&tuples, &tuples]);
    let second_page = |change: &dyn Fn(&mut Vec<u8>)| {
        let mut bytes = good.clone();
        change(&mut bytes);
        let file = ReadOptions::bare(&notes_desc()).schema_hash(0).open_bytes(bytes).unwrap();
        let error = file.scan().nth(1).unwrap().unwrap_err();
        assert_eq!(
            file.verify().map(|fault| fault.kind().clone()).collect::<Vec<_>>(),
            [error.kind().clone()]
        );
        assert_eq!(error.page(), Some(1));
        error.kind().to_string()
    };
    let forge = |at: usize, byte| {
        second_page(&|bytes| {
            bytes[PAGE + at] = byte;
            reseal(bytes, 1);
        })
    };
    assert!(second_page(&|bytes| bytes.truncate(PAGE + 9)).starts_with("truncated"));
    assert!(second_page(&|bytes| bytes.copy_within(..PAGE, PAGE)).contains("out of place"));
    let described = earlier::write(&notes_desc(), PAGE, &notes(0, [3000, 3000]));
    assert!(
        second_page(&|bytes| bytes[PAGE..].copy_from_slice(&described[PAGE..2 * PAGE]))
            .contains(".tv file")
    );
    assert_eq!(forge(72, 2), "unsupported tuple format version 2; supported: [1]");
    assert!(forge(76, 1).contains("schema hash"));
}

#[test]
fn neither_kind_of_file_passes_for_the_other() {
    let error = TupleFile::from_bytes(bare(PAGE, &[&[]])).unwrap_err();
    assert_eq!(error.to_string(), "this is a bare page file, which needs a descriptor");
    let error = TupleFile::from_bytes(vec![7; PAGE]).unwrap_err();
    assert!(error.to_string().ends_with("not a .tv file, or one that is cut short"), "{error}");
    for write in [write, earlier::write] {
        let cut = write(&notes_desc(), PAGE, &notes(0, [5000]))[..PAGE].to_vec();
        let error = ReadOptions::bare(&notes_desc()).open_bytes(cut).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::InvalidInput(_)));
    }
}

#[test]
fn a_bare_file_that_is_cut_under_a_reader_gives_old_rows_or_errors() {
    let (tuples, path) = (notes(0, [1; 6]), tempfile::NamedTempFile::new().unwrap());
    fs::write(&path, bare(PAGE, &[&tuples[..2], &tuples[2..4], &tuples[4..]])).unwrap();
    let reader = ReadOptions::bare(&notes_desc()).reader(&path).unwrap();
    assert_eq!(reader.get(3).unwrap().as_bytes(), tuples[3]);
    path.as_file().set_len(PAGE as u64).unwrap();
    assert_eq!(reader.get(3).unwrap().as_bytes(), tuples[3]);
    assert!(reader.get(4).unwrap_err().to_string().contains("cut short"));
    assert_eq!(Vec::from_iter(reader.scan().map(|row| row.is_ok())), [true, true, false, false]);
}
