use bytes::Bytes;
use tupleview::ErrorKind;
use tupleview::file::{ReadOptions, TupleFile};

use super::{reseal, with_a_bad_note, write};
use crate::damage::assert_caught;
use crate::{PAGE, notes, notes_desc};

/// 130 data pages of one row each, the descriptor, two directory pages and the root.
fn two_levels(first_id: u64) -> (Vec<u8>, Vec<Vec<u8>>) {
    let tuples = notes(first_id, [2000; 130]);
    (write(&notes_desc(), PAGE, &tuples), tuples)
}

const DESCRIPTOR: usize = 130;
const LEAF: usize = 131;
const ROOT: usize = 133;

fn page(number: usize) -> std::ops::Range<usize> {
    number * PAGE..(number + 1) * PAGE
}

#[test]
fn every_bit_flip_is_caught() {
    let tuples = notes(0, [5]);
    let good = write(&notes_desc(), PAGE, &tuples);
    for bit in 0..good.len() * 8 {
        let mut bytes = good.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(assert_caught(bytes, &tuples), &[0][..usize::from(bit / 8 < PAGE)], "bit {bit}");
    }
}

#[test]
fn every_truncation_and_extension_is_refused() {
    let good = Bytes::from(write(&notes_desc(), PAGE, &notes(0, [5, 5000, 5])));
    for options in [ReadOptions::new(), ReadOptions::new().desc(&notes_desc()).checksums(false)] {
        for len in 0..good.len() {
            let error = options.open_bytes(good.slice(..len)).unwrap_err();
            assert!(matches!(error.kind(), ErrorKind::Corrupt(_)), "{len} bytes: {error}");
        }
        assert!(options.open_bytes(good.slice(PAGE..)).is_err());
        for extra in [&[0][..], &[0; PAGE], &good] {
            assert!(options.open_bytes([&good, extra].concat()).is_err());
        }
    }
}

#[test]
fn swapped_pages_are_caught() {
    let (good, tuples) = two_levels(0);
    let chosen = [0, 1, 129, DESCRIPTOR, LEAF, LEAF + 1, ROOT];
    for (index, &low) in chosen.iter().enumerate() {
        for &high in &chosen[index + 1..] {
            let mut bytes = good.clone();
            bytes[page(low)].copy_from_slice(&good[page(high)]);
            bytes[page(high)].copy_from_slice(&good[page(low)]);
            let opens = ![low, high].iter().any(|page| [DESCRIPTOR, ROOT].contains(page));
            assert_eq!(
                assert_caught(bytes, &tuples),
                &[low as u64, high as u64][..if opens { 2 } else { 0 }]
            );
        }
    }
}

#[test]
fn a_page_from_another_file_of_the_same_shape_is_caught() {
    let ((good, tuples), (other, _)) = (two_levels(0), two_levels(1000));
    for (number, at_fault) in [(0, &[0][..]), (129, &[129]), (LEAF, &[131]), (ROOT, &[131, 132])] {
        let mut bytes = good.clone();
        bytes[page(number)].copy_from_slice(&other[page(number)]);
        assert_eq!(assert_caught(bytes, &tuples), at_fault);
    }
}

#[test]
fn a_stale_page_is_caught_with_or_without_its_directory_page() {
    let (stale, mut tuples) = two_levels(0);
    *tuples[7].last_mut().unwrap() = b'!';
    let mut bytes = write(&notes_desc(), PAGE, &tuples);
    for number in [7, LEAF] {
        bytes[page(number)].copy_from_slice(&stale[page(number)]);
        assert_eq!(assert_caught(bytes.clone(), &tuples), [number as u64]);
    }
}

#[test]
fn a_scan_goes_on_after_each_fault_and_verify_lists_them_all() {
    let (mut bytes, _) = two_levels(0);
    bytes[page(0)].fill(0);
    bytes[5 * PAGE + 200] = 0xFF;
    bytes[129 * PAGE + 100] ^= 1;
    bytes[(LEAF + 1) * PAGE + 100] ^= 1;
    let file = TupleFile::from_bytes(bytes).unwrap();
    let errors: Vec<_> =
        file.scan().filter_map(Result::err).map(|error| (error.row(), error.page())).collect();
    assert_eq!(errors, [(Some(0), Some(0)), (Some(5), Some(5)), (Some(128), Some(132))]);
    assert_eq!(file.scan().flatten().count(), 126);

    let faults: Vec<_> = file.verify().map(|fault| (fault.page().unwrap(), fault.row())).collect();
    // On page 5: the page's checksum, the record's, and the text.
    assert_eq!(
        faults,
        [(0, None), (5, None), (5, Some(5)), (5, Some(5)), (129, None), (132, None)]
    );
    assert_eq!(file.inspect_page(129).unwrap().slotted().unwrap().header().page_id(), 129);
}

#[test]
fn without_checksums_only_structure_is_checked_except_by_verify() {
    let (mut bytes, _) = two_levels(0);
    bytes[3 * PAGE + 200] = b'!';
    bytes[4 * PAGE + 200] = 0xFF;
    let name_at = DESCRIPTOR * PAGE + 128 + 8;
    bytes[name_at] = b'I';
    reseal(&mut bytes, DESCRIPTOR);
    assert!(
        TupleFile::from_bytes(bytes.clone())
            .unwrap_err()
            .to_string()
            .contains("descriptor's checksum")
    );

    let file = ReadOptions::new().checksums(false).open_bytes(bytes).unwrap();
    assert!(file.get(3).unwrap().try_get::<&str>("note").unwrap().contains('!'));
    assert_eq!(file.get(4).unwrap_err().kind(), &ErrorKind::InvalidUtf8);
    let only_id = file.project(["Id"]).unwrap();
    assert_eq!(only_id.get(4).unwrap().try_get::<u64>(0).unwrap(), 4);
    assert_eq!(
        only_id.verify().map(|fault| fault.page().unwrap()).collect::<Vec<_>>(),
        [3, 3, 4, 4, 4, 130, 130]
    );
}

#[test]
fn an_unknown_version_is_named() {
    let good = write(&notes_desc(), PAGE, &notes(0, [5]));
    for (format, number, at) in
        [("page", 2, 4), ("page", 0, 4), ("tuple", 2, 72), ("tuple", 0, 72), ("file", 2, 128)]
    {
        let mut bytes = good.clone();
        bytes[number * PAGE + at] = 4;
        reseal(&mut bytes, number);
        let error = TupleFile::from_bytes(bytes).and_then(|file| file.get_owned(0)).unwrap_err();
        assert_eq!(
            error.kind(),
            &ErrorKind::UnsupportedFormatVersion {
                format,
                found: 4,
                supported: if format == "file" { &[1, 2, 3] } else { &[1] }
            }
        );
    }
}

#[test]
fn forged_metadata_is_refused_with_no_help_from_checksums() {
    let (good, _) = two_levels(0);
    let (root, top, leaf, descriptor) =
        (ROOT * PAGE + 128, ROOT * PAGE + 152, LEAF * PAGE + 128, DESCRIPTOR * PAGE + 128);
    let huge = &[0xFF; 8][..];
    let cases: [(usize, &[u8], &str); 21] = [
        (root + 4, &[1], "root page is malformed"),
        (root + 4, &[129], "root page is malformed"),
        (root + 4, &[64], "counts do not match"),
        (root + 8, huge, "counts do not match"),
        (root + 8, &[131], "more rows or pages"),
        (root + 16, huge, "counts do not match"),
        (top, &[1], "do not ascend"),
        (top + 20, &[130], "do not ascend"),
        (top + 40, huge, "more rows or pages"),
        (top + 42, &[1], "more rows or pages"),
        (leaf + 28, &[0], "do not ascend"),
        (top + 48, huge, "counts do not match"),
        (top + 20, &[129], "do not ascend"),
        (leaf + 20, &[2], "do not ascend"),
        (leaf + 28, huge, "do not ascend"),
        ((LEAF + 1) * PAGE - 40, &[0], "one node of the right size"),
        (LEAF * PAGE + 47, b"D", "not marked as a Directory page"),
        (descriptor, &[2], "descriptor is malformed"),
        (descriptor + 1, &[2], "descriptor is malformed"),
        (descriptor + 4, &huge[..4], "descriptor is malformed"),
        (descriptor + 8, b"?", "invalid schema"),
    ];
    for (at, forged, message) in cases {
        let mut bytes = good.clone();
        bytes[at..at + forged.len()].copy_from_slice(forged);
        let read = ReadOptions::new()
            .checksums(false)
            .open_bytes(bytes)
            .and_then(|file| file.get_owned(0));
        let error = read.unwrap_err().to_string();
        assert!(error.contains(message), "byte {at}: {error} is not {message}");
    }
}

#[test]
fn a_page_with_fewer_rows_than_the_directory_lists_is_refused() {
    let mut bytes = write(&notes_desc(), PAGE, &notes(0, [5, 5]));
    bytes[page(0)].copy_from_slice(&write(&notes_desc(), PAGE, &notes(0, [5]))[page(0)]);
    let error =
        ReadOptions::new().checksums(false).open_bytes(bytes).unwrap().get_owned(1).unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::CountMismatch { expected: 2, found: 1 });
}

#[test]
fn a_bad_row_has_its_number_however_it_is_reached() {
    let mut bare = with_a_bad_note();
    let file = TupleFile::from_bytes(bare.clone()).unwrap();
    bare.truncate(2 * PAGE);
    for number in 0..2 {
        bare[number * PAGE + 40..][..8].fill(0);
        reseal(&mut bare, number);
    }
    let bare = ReadOptions::bare(&notes_desc()).open_bytes(bare).unwrap();
    let errors = [file.record(1, 2).err(), bare.scan().find_map(Result::err), bare.verify().next()];
    assert_eq!(errors.map(|error| error.unwrap().row()), [Some(5); 3]);
}
