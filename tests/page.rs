//! Pages: MuduDB's own, random ones, and damaged ones.
#![cfg(feature = "std")]

use std::fs;
use std::path::{Path, PathBuf};

use tupleview::ErrorKind;
use tupleview::page::{PageBuilder, PageView, RawPage, max_record_len};

const SIZE: usize = 4096;
const SLOT_0: usize = SIZE - 12 - 32;
const SLOT_1: usize = SLOT_0 - 32;

fn page_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found = paths.flat_map(|path| if path.is_dir() { page_files(&path) } else { vec![path] });
    found.filter(|path| path.extension().is_some_and(|extension| extension == "dat")).collect()
}

/// Records of 5 bytes at 128 and 100 bytes at 136.
fn sample() -> Vec<u8> {
    let mut buffer = vec![0; SIZE];
    let mut builder = PageBuilder::new(&mut buffer, 0).unwrap();
    builder.push(1, 1, b"first").unwrap();
    builder.push(1, 2, &[7; 100]).unwrap();
    builder.finish();
    buffer
}

/// The sample with some 32-bit numbers replaced, under a checksum that is right.
fn forged(edits: &[(usize, u32)]) -> Vec<u8> {
    let mut page = sample();
    for &(at, number) in edits {
        page[at..at + 4].copy_from_slice(&number.to_le_bytes());
    }
    reseal(&mut page);
    page
}

fn reseal(page: &mut [u8]) {
    let checksum = RawPage::new(page).unwrap().computed_checksum();
    page[SIZE - 4..].copy_from_slice(&checksum.to_le_bytes());
}

#[test]
fn mududb_pages_are_rebuilt_byte_for_byte() {
    let mut pages = 0;
    for path in page_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("golden/mududb")) {
        for (number, bytes) in fs::read(&path).unwrap().chunks(SIZE).enumerate() {
            let page = PageView::new(bytes).unwrap();
            assert!(page.faults().is_empty(), "{path:?} page {number}: {:?}", page.faults());

            let header = page.header();
            let mut buffer = vec![0xAA; SIZE];
            let mut builder = PageBuilder::new(&mut buffer, number as u64).unwrap();
            builder.set_links(header.previous(), header.next()).set_lsn(header.lsn());
            builder.set_schema_hash(header.schema_hash());
            let mut records: Vec<_> = page.records().collect();
            records.sort_by_key(|(slot, _)| slot.offset());
            for (slot, record) in records {
                builder.push(slot.timestamp(), slot.tuple_id(), record).unwrap();
            }
            assert!(builder.finish().as_bytes() == bytes, "{path:?} page {number}");
            pages += 1;
        }
    }
    assert!(pages > 50, "only {pages} pages were found");
}

#[test]
fn random_pages_read_back_in_slot_order_at_any_alignment() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..64 {
        let mut storage = vec![0xFF; [4096, 4099, 8192, 12288][round % 4] + round % 9];
        let buffer = &mut storage[round % 9..];
        let mut builder = PageBuilder::new(buffer, 9).unwrap();
        let mut expected = Vec::new();
        loop {
            let record = vec![random.u8(..); random.usize(..400) * random.usize(..2)];
            let key = (random.u64(..4), random.u64(..4));
            let fits = builder.fits(record.len());
            let pushed = builder.push(key.0, key.1, &record);
            assert_eq!(pushed.is_ok(), fits);
            let Ok(index) = pushed else { break };
            expected.insert(index, (key, record));
            if random.u8(..8) == 0 {
                builder.finish();
                builder = PageBuilder::resume(buffer).unwrap();
            }
        }
        builder.finish();

        let page = PageView::new(buffer).unwrap();
        assert!(page.faults().is_empty(), "{:?}", page.faults());
        assert!(!page.is_empty());
        let read = page
            .records()
            .map(|(slot, record)| ((slot.timestamp(), slot.tuple_id()), record.to_vec()));
        assert_eq!(read.collect::<Vec<_>>(), expected);
        assert!(expected.is_sorted_by_key(|(key, _)| key));
        assert_eq!(page.record(1).unwrap(), expected[1].1);
        assert!(matches!(
            page.record(page.len()).unwrap_err().kind(),
            ErrorKind::OutOfRange { .. }
        ));
    }
}

#[test]
fn the_largest_record_fills_the_page() {
    let mut buffer = [0; SIZE];
    let mut builder = PageBuilder::new(&mut buffer, 0).unwrap();
    assert_eq!(max_record_len(SIZE), 3924);
    assert!(!builder.fits(usize::MAX));
    assert_eq!(
        builder.push(0, 0, &[1; 3925]).unwrap_err().kind(),
        &ErrorKind::NoRoom { needed: 3957, available: 3956 }
    );
    builder.push(0, 0, &[1; 3924]).unwrap();
    assert!(!builder.fits(0));
    assert_eq!(builder.finish().header().free_bytes(), 0);
}

#[test]
fn a_short_buffer_is_no_page() {
    let truncated = ErrorKind::Truncated { needed: 4096, found: 4095 };
    assert_eq!(PageView::new(&sample()[..SIZE - 1]).unwrap_err().kind(), &truncated);
    assert_eq!(PageBuilder::new(&mut [0; SIZE - 1], 0).unwrap_err().kind(), &truncated);
}

#[test]
fn a_flip_in_any_byte_is_refused_and_can_still_be_looked_at() {
    let mut page = sample();
    for at in 0..SIZE {
        page[at] ^= 1 << (at % 8);
        assert!(PageView::new(&page).is_err(), "byte {at}");
        let raw = RawPage::new(&page).unwrap();
        assert!(!raw.faults().is_empty() && raw.slots().len() <= 123, "byte {at}");
        page[at] ^= 1 << (at % 8);
    }
}

#[test]
fn structure_is_checked_under_a_right_checksum() {
    let cases: [(&[(usize, u32)], &str); 16] = [
        (&[(0, 0)], "byte 0: not a page"),
        (&[(4, 2)], "unsupported page format version 2; supported: [1]"),
        (&[(32, 5)], "byte 4084: the LSNs"),
        (&[(56, u32::MAX)], "byte 56: 4294967295 items cannot fit"),
        (&[(56, 124)], "byte 56: 124 items cannot fit in 3956 bytes"),
        (&[(56, 123)], "byte 60: the free space"),
        (&[(SLOT_0, 232)], "slot 0, byte 4052: 5 bytes at 232 lie outside"),
        (
            &[(SLOT_0, 237), (SLOT_0 + 4, 0), (SLOT_1 + 4, 0), (SLOT_1 + 24, 0)],
            "slot 0, byte 4052: 0 bytes at 237 lie outside",
        ),
        (&[(60, 127), (64, 3893)], "byte 60: the free space"),
        (&[(60, 4021)], "byte 60: the free space"),
        (&[(64, 0)], "byte 64: the count of free bytes"),
        (&[(SLOT_0, 120)], "slot 0, byte 4052: 5 bytes at 120 lie outside"),
        (&[(SLOT_1 + 4, 101)], "slot 1, byte 4020: 101 bytes at 136 lie outside"),
        (&[(SLOT_1, u32::MAX)], "slot 1, byte 4020: 100 bytes at 4294967295 lie outside"),
        (&[(SLOT_0 + 4, 9)], "values overlap"),
        (&[(SLOT_1 + 26, 1)], "slot 1, byte 4020: not supported: a record that is split"),
    ];
    for (edits, message) in cases {
        let mut page = forged(edits);
        let faults = RawPage::new(&page).unwrap().faults();
        assert_eq!(faults.len(), 1, "{faults:?}");
        let refusals =
            [PageView::new(&page).unwrap_err(), PageBuilder::resume(&mut page).unwrap_err()];
        for error in refusals.iter().chain(&faults) {
            assert!(error.to_string().starts_with(message), "{error} is not {message}");
        }
    }
}

#[test]
fn faults_lists_what_reading_does_not_need() {
    let page = forged(&[(SLOT_0, 129), (SLOT_1 + 16, 0), (140, 0)]);
    let faults: Vec<_> =
        PageView::new(&page).unwrap().faults().iter().map(ToString::to_string).collect();
    assert_eq!(faults.len(), 3, "{faults:?}");
    assert!(faults[0].starts_with("slot 0") && faults[0].contains("multiple of 8"));
    assert!(faults[1].starts_with("slot 1") && faults[1].contains("record's checksum"));
    assert!(faults[2].starts_with("slot 1") && faults[2].contains("sorts below"));
}

#[test]
fn a_page_with_a_bad_checksum_opens_only_raw() {
    let mut page = sample();
    page[128] = b'F';
    assert!(matches!(PageView::new(&page).unwrap_err().kind(), ErrorKind::ChecksumMismatch { .. }));
    let raw = RawPage::new(&page).unwrap();
    assert_eq!(raw.claimed_record(raw.slots().next().unwrap()).unwrap(), b"First");
}

#[test]
fn resuming_clears_the_free_space() {
    let mut page = forged(&[(236, u32::MAX)]);
    PageBuilder::resume(&mut page).unwrap().finish();
    assert_eq!(page, sample());
}

#[test]
fn a_page_out_of_order_is_searched_but_not_edited() {
    let mut bytes = forged(&[(SLOT_0 + 16, 9)]);
    assert_eq!(PageView::new(&bytes).unwrap().find(1, 9), Some(&b"first"[..]));
    let mut page = PageBuilder::resume(&mut bytes).unwrap();
    assert!(matches!(page.remove(1, 2).unwrap_err().kind(), ErrorKind::Corrupt(_)));
    page.push(1, 5, b"more").unwrap();
    let page = page.finish();
    assert!([2, 5, 9].into_iter().all(|id| page.find(1, id).is_some()));
}

#[test]
fn a_record_that_another_overlaps_is_not_edited() {
    let mut bytes = forged(&[(SLOT_0, 144)]);
    let mut page = PageBuilder::resume(&mut bytes).unwrap();
    for id in [1, 2] {
        let error = page.replace(1, id, b"").unwrap_err();
        assert_eq!(
            (error.slot(), error.to_string().ends_with("overlaps it")),
            (Some(id as usize - 1), true)
        );
    }
}

#[test]
fn a_split_halves_the_bytes_and_keeps_equal_ids_together() {
    let (mut lower, mut upper) = ([0; SIZE], [0; SIZE]);
    let (mut lower, mut upper) =
        (PageBuilder::new(&mut lower, 0).unwrap(), PageBuilder::new(&mut upper, 1).unwrap());
    lower.set_schema_hash(5).push(0, 1, &[1; 900]).unwrap();
    lower.push(0, 1, &[2; 900]).unwrap();
    assert!(matches!(lower.split_into(&mut upper).unwrap_err().kind(), ErrorKind::InvalidInput(_)));
    (2..12).for_each(|id| _ = lower.push(0, id, &[3; 100]).unwrap());
    assert_eq!(lower.split_into(&mut upper).unwrap(), (0, 2));
    assert!(upper.split_into(&mut lower).is_err());
    assert_eq!(lower.view().find(0, 1), Some(&[2; 900][..]));
    assert_eq!((upper.view().len(), upper.header().schema_hash()), (10, 5));
}

#[test]
fn two_faults_do_not_cancel() {
    assert!(PageView::new(&forged(&[(SLOT_0 + 26, 1), (SLOT_1 + 26, 1)])).is_err());
    assert!(
        PageView::new(&forged(&[(SLOT_1, 127), (SLOT_1 + 4, 110), (SLOT_0 + 4, 0)]))
            .unwrap_err()
            .slot()
            .is_some()
    );
    let mut misaligned = forged(&[(SLOT_0, 129), (SLOT_1, 137), (SLOT_1 + 4, 99)]);
    let error = PageBuilder::resume(&mut misaligned).unwrap().remove(1, 1).unwrap_err();
    assert!(error.to_string().ends_with("misaligned"), "{error}");
}

#[test]
fn a_damaged_page_shows_what_lies_within_it() {
    let page = forged(&[(SLOT_1 + 4, 5000)]);
    let raw = RawPage::new(&page).unwrap();
    assert!(raw.slots().map(|slot| raw.claimed_record(slot)).eq([Some(&b"first"[..]), None]));
    assert_eq!((raw.regions().nth(1).unwrap().1, &raw.as_bytes()[..4]), (136..SIZE, &b"EGAP"[..]));
    assert_eq!(RawPage::new(&forged(&[(56, 200)])).unwrap().slots().len(), 123);
}

#[test]
fn the_older_header_is_named_only_if_every_sign_of_it_is_there() {
    let is_named =
        |edits: &[_]| PageView::new(&forged(edits)).unwrap_err().to_string().contains("older");
    let [any_fault, high_id, no_tuple_version, no_magic] = [(64, 0), (12, 1), (72, 0), (0, 0)];
    assert!(is_named(&[any_fault, high_id, no_tuple_version]));
    assert!(!is_named(&[any_fault, high_id]) && !is_named(&[any_fault, no_tuple_version]));
    assert!(!is_named(&[no_magic, high_id, no_tuple_version]));
}

#[test]
fn a_record_grows_into_all_the_room_there_is() {
    let mut bytes = sample();
    let page = PageBuilder::resume(&mut bytes).unwrap();
    // The slots start at 4020. The first record must leave the second a place at a multiple of 8.
    assert_eq!([1, 2].map(|id| page.room_to_replace(1, id).unwrap()), [3920 - 128, 4020 - 136]);
}

#[test]
fn a_split_needs_an_empty_page_of_its_size_and_records_that_would_fit_one() {
    let split = |lower: &mut [u8], upper_len: usize, record: Option<&[u8]>| {
        let mut upper = vec![0; upper_len];
        let mut upper = PageBuilder::new(&mut upper, 1).unwrap();
        record.inspect(|record| _ = upper.push(0, 0, record).unwrap());
        PageBuilder::resume(lower)
            .unwrap()
            .split_into(&mut upper)
            .map_err(|error| error.to_string())
    };
    let filled = |page_len: usize, lens: &[usize]| {
        let mut bytes = vec![0; page_len];
        let mut page = PageBuilder::new(&mut bytes, 0).unwrap();
        (0..).zip(lens).for_each(|(id, &len)| _ = page.push(0, id, &vec![1; len]).unwrap());
        page.finish();
        bytes
    };
    assert!(
        split(&mut sample(), SIZE, Some(b"")).is_err()
            && split(&mut filled(2 * SIZE, &[1, 1]), SIZE, None).is_err()
    );
    assert_eq!(split(&mut filled(SIZE, &[100; 10]), 2 * SIZE, None), Ok((0, 5)));

    // As all records start at one place, their padding is not in the page.
    let mut piled = filled(SIZE, &[1296, 1296, 1268]);
    for (slot, len) in [SLOT_0, SLOT_1, SLOT_1 - 32].into_iter().zip([1281_u32, 1289, 1289]) {
        piled[slot..slot + 8].copy_from_slice([128, len].map(u32::to_le_bytes).as_flattened());
    }
    reseal(&mut piled);
    assert!(split(&mut piled, SIZE, None).unwrap_err().ends_with("its records overlap"));
}
