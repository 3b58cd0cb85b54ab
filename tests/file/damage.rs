//! Flips, cuts, swaps and forgeries, in files of version 3.

use bytes::Bytes;
use tupleview::file::{PageKind, ReadOptions, TupleFile, WriteOptions};
use tupleview::{ErrorKind, Result};

use crate::files::dense;
use crate::keys::ids;
use crate::{PAGE, notes, notes_desc, pages, with_a_bad_note, write, write_keyed};

/// Asserts that the damage is found and that no read gives a wrong row. Returns the pages at fault.
pub fn assert_caught(bytes: Vec<u8>, tuples: &[Vec<u8>]) -> Vec<u64> {
    let Ok(file) = TupleFile::from_bytes(bytes) else { return Vec::new() };
    assert_eq!(file.row_count().unwrap(), tuples.len() as u64);
    let read = file.get_many(0..tuples.len() as u64).zip(tuples);
    let good: Vec<_> =
        read.filter_map(|(row, tuple)| Some((row.ok()?.as_bytes(), &**tuple))).collect();
    assert!(good.iter().all(|(read, written)| read == written));
    // A scan needs no row map, so it may reach more rows than their numbers do.
    let (scanned, mut written) = (Vec::from_iter(file.scan()), tuples.iter());
    assert!(scanned.iter().flatten().all(|row| written.any(|tuple| tuple == row.as_bytes())));
    assert!(scanned.iter().flatten().count() >= good.len());
    assert!(scanned.len() == tuples.len() || scanned.iter().any(Result::is_err));
    let mut pages: Vec<_> = file.verify().map(|fault| fault.page().unwrap()).collect();
    pages.dedup();
    assert!(!pages.is_empty());
    pages
}

/// 258 data pages of one row each, and then the pages below. The last page of the index is short.
fn two_directory_pages(first_id: u64) -> (Vec<u8>, Vec<Vec<u8>>) {
    let tuples = notes(first_id, [4100; 258]);
    let mut writer = WriteOptions::new().key(["id"]).stream(Vec::new(), &notes_desc()).unwrap();
    tuples.iter().for_each(|tuple| _ = writer.push_bytes(tuple).unwrap());
    (writer.into_inner().unwrap(), tuples)
}

const HEAD: usize = 258;
const DESCRIPTOR: usize = 259;
const ROW_MAP: usize = 260;
const DIRECTORY: usize = 261;
const INDEX: usize = 263;
const ROOT: usize = 264;
/// Where the only record of a page starts.
const RECORD: usize = 36;

#[test]
fn each_page_is_of_the_kind_that_its_number_says() -> Result<()> {
    use PageKind::*;
    let (bytes, _) = two_directory_pages(0);
    let (file, pages) = (TupleFile::from_bytes(bytes.clone())?, pages(&bytes));
    let kinds = [Data, Head, Descriptor, RowMap, Directory, Directory, Section, Root];
    for (number, kind) in (HEAD - 1..).zip(kinds) {
        let page = file.inspect_page(number as u64)?;
        assert_eq!((page.kind, page.offset as usize), (kind, pages[number].start));
        assert!(page.faults.is_empty() && page.bytes == bytes[pages[number].clone()]);
    }
    assert_eq!(file.page_count(), ROOT as u64 + 1);
    Ok(())
}

#[test]
fn every_bit_flip_is_caught_at_its_page_and_no_answer_is_wrong() {
    let tuples = notes(0, [1, 2, 1]);
    let good = write_keyed(&tuples);
    let pages = pages(&good);
    for bit in 0..good.len() * 8 {
        let mut bytes = good.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        let page = pages.iter().position(|page| page.contains(&(bit / 8))).unwrap() as u64;
        if let Ok(file) = TupleFile::from_bytes(bytes.clone()) {
            assert!(ids(&file, 1).ok().is_none_or(|ids| ids == [0, 2]), "bit {bit}");
        }
        let opens = page != 2 && page != 6;
        assert_eq!(assert_caught(bytes, &tuples), &[page][..opens.into()], "bit {bit}");
    }
}

#[test]
fn every_truncation_and_extension_is_refused() {
    let good = Bytes::from(write_keyed(&notes(0, [5, 5000, 5])));
    for options in [ReadOptions::new(), ReadOptions::new().desc(&notes_desc()).checksums(false)] {
        for len in 0..good.len() {
            let error = options.open_bytes(good.slice(..len)).unwrap_err();
            assert!(matches!(error.kind(), ErrorKind::Corrupt(_)), "{len} bytes: {error}");
            assert!(options.open_bytes(good.slice(len + 1..)).is_err());
        }
        for extra in [&[0][..], &[0; PAGE], &good] {
            assert!(options.open_bytes([&good, extra].concat()).is_err());
        }
    }
}

#[test]
fn swapped_pages_are_caught() {
    let (good, tuples) = two_directory_pages(0);
    let (pages, mut chosen) = (pages(&good), Vec::from_iter([0, 1].into_iter().chain(257..=ROOT)));
    chosen.sort_by_key(|&number| pages[number].start);
    for (index, &low) in chosen.iter().enumerate() {
        for &high in &chosen[index + 1..] {
            let (first, second) = (pages[low].clone(), pages[high].clone());
            let order = [
                0..first.start,
                second.clone(),
                first.end..second.start,
                first,
                second.end..good.len(),
            ];
            let at_fault = assert_caught(order.map(|part| &good[part]).concat(), &tuples);
            if high < HEAD && low < HEAD {
                assert_eq!(at_fault, [low as u64, high as u64]);
            }
        }
    }
}

#[test]
fn a_page_from_another_file_of_the_same_shape_is_caught() {
    let ((good, tuples), (other, _)) = (two_directory_pages(0), two_directory_pages(1000));
    for number in [0, 257, ROW_MAP, DIRECTORY, DIRECTORY + 1, INDEX, ROOT] {
        let (mut bytes, page) = (good.clone(), pages(&good)[number].clone());
        bytes[page.clone()].copy_from_slice(&other[page]);
        let at_fault = if number == ROOT { ROW_MAP..ROOT } else { number..number + 1 };
        assert!(assert_caught(bytes, &tuples).into_iter().eq(at_fault.map(|page| page as u64)));
    }
}

#[test]
fn a_stale_page_is_caught_with_or_without_its_directory_page() {
    let mut tuples = notes(0, [4100; 258]);
    let stale = write(&notes_desc(), PAGE, &tuples);
    *tuples[7].last_mut().unwrap() = b'!';
    let mut bytes = write(&notes_desc(), PAGE, &tuples);
    for number in [7, DIRECTORY] {
        let page = pages(&stale)[number].clone();
        bytes[page.clone()].copy_from_slice(&stale[page]);
        assert_eq!(assert_caught(bytes.clone(), &tuples), [number as u64]);
    }
}

#[test]
fn a_scan_goes_on_after_each_fault_and_verify_lists_them_all() {
    let (mut bytes, _) = two_directory_pages(0);
    let pages = pages(&bytes);
    bytes[pages[0].clone()].fill(0);
    bytes[pages[5].start + 200] = 0xFF;
    bytes[pages[257].start + 200] ^= 1;
    bytes[pages[DIRECTORY + 1].start + 50] ^= 1;
    let file = TupleFile::from_bytes(bytes).unwrap();
    let errors = file.scan().filter_map(Result::err).map(|error| (error.row(), error.page()));
    assert!(errors.eq([(Some(0), Some(0)), (Some(5), Some(5)), (Some(256), Some(262))]));
    assert_eq!(file.scan().flatten().count(), 254);

    let faults = Vec::from_iter(file.verify().map(|fault| (fault.page().unwrap(), fault.row())));
    // On page 5: the page's checksum, and the text.
    assert_eq!(faults, [(0, None), (5, None), (5, Some(5)), (257, None), (262, None)]);
    assert_eq!(file.inspect_page(5).unwrap().faults.len(), 1);
}

#[test]
fn a_bad_page_of_the_row_map_hides_its_rows_only_from_their_numbers() -> Result<()> {
    let (mut bytes, _) = two_directory_pages(0);
    let at = pages(&bytes)[ROW_MAP].start + RECORD;
    bytes[at] ^= 1;
    let file = TupleFile::from_bytes(bytes)?;
    assert_eq!(file.get(9).unwrap_err().page(), Some(ROW_MAP as u64));
    assert_eq!((file.scan().flatten().count(), file.find((9,))?.flatten().count()), (258, 1));
    Ok(())
}

#[test]
fn without_checksums_only_structure_is_checked_except_by_verify() {
    let (mut bytes, _) = two_directory_pages(0);
    let pages = pages(&bytes);
    bytes[pages[3].start + 200] = b'!';
    bytes[pages[4].start + 200] = 0xFF;
    bytes[pages[DESCRIPTOR].start + RECORD + 13] = b'I';
    dense::reseal(&mut bytes[pages[DESCRIPTOR].clone()]);
    let error = TupleFile::from_bytes(bytes.clone()).unwrap_err().to_string();
    assert!(error.contains("descriptor's checksum"), "{error}");
    bytes[pages[DESCRIPTOR].start + RECORD + 13] = b'4';

    let file = ReadOptions::new().checksums(false).open_bytes(bytes).unwrap();
    assert!(file.get(3).unwrap().try_get::<&str>("note").unwrap().contains('!'));
    assert_eq!(file.get(4).unwrap_err().kind(), &ErrorKind::InvalidUtf8);
    let only_id = file.project(["id"]).unwrap();
    assert_eq!(only_id.get(4).unwrap().try_get::<u64>(0).unwrap(), 4);
    assert_eq!(Vec::from_iter(only_id.verify().map(|fault| fault.page().unwrap())), [3, 4, 4, 259]);
}

/// The file with some bytes of a page changed, and that page's own checksum right.
fn forged(good: &[u8], number: usize, at: usize, new: &[u8]) -> Vec<u8> {
    let mut bytes = good.to_vec();
    let page = &mut bytes[pages(good)[number].clone()];
    page[at..at + new.len()].copy_from_slice(new);
    dense::reseal(page);
    bytes
}

/// Where the first record of a root with an index starts, and where that of the index does.
const COUNTS: usize = 40;
const KEYS: usize = COUNTS + 48;

#[test]
fn an_unknown_version_is_named() {
    let bytes = forged(&two_directory_pages(0).0, ROOT, COUNTS, &[4]);
    let expected =
        ErrorKind::UnsupportedFormatVersion { format: "file", found: 4, supported: &[1, 2, 3] };
    assert_eq!(TupleFile::from_bytes(bytes).unwrap_err().kind(), &expected);
}

#[test]
fn forged_metadata_is_refused_with_no_help_from_checksums() {
    let (good, huge) = (two_directory_pages(0).0, &[0xFF; 8][..]);
    let cases: [(usize, usize, &[u8], &str); 32] = [
        (ROOT, COUNTS, &[2], "root page is malformed"),
        (ROOT, COUNTS + 4, &[1], "root page is malformed"),
        (ROOT, COUNTS + 8, huge, "counts do not match"),
        (ROOT, COUNTS + 8, &[1], "more rows or pages"),
        (ROOT, COUNTS + 8, &[3], "out of place"),
        (ROOT, COUNTS + 16, huge, "counts do not match"),
        (ROOT, COUNTS + 16, &[1], "counts do not match"),
        (ROOT, COUNTS + 24, huge, "counts do not match"),
        (ROOT, COUNTS + 32, huge, "counts do not match"),
        (ROOT, COUNTS + 40, huge, "of another file"),
        (ROOT, KEYS + 8, huge, "counts do not match"),
        (ROOT, KEYS + 20, &[32], "the key is malformed"),
        (ROOT, KEYS + 24, &[2], "the key is malformed"),
        (ROOT, 23, b"S", "out of place"),
        (DESCRIPTOR, 16, &[9], "out of place"),
        (DESCRIPTOR, RECORD, &[2], "descriptor is malformed"),
        (DESCRIPTOR, RECORD + 8, b"?", "invalid schema"),
        (ROW_MAP, RECORD, &[0], "does not agree with the directory"),
        (ROW_MAP, RECORD + 4, &[1], "does not agree with the directory"),
        (ROW_MAP, RECORD + 4, &huge[..4], "does not agree with the directory"),
        (DIRECTORY, RECORD, &[1], "do not ascend"),
        (DIRECTORY, RECORD + 8, &[0], "do not ascend"),
        (DIRECTORY, RECORD + 20, &[2], "do not ascend"),
        (DIRECTORY, RECORD + 28, huge, "do not ascend"),
        (DIRECTORY, RECORD + 256 * 20, huge, "do not ascend"),
        (DIRECTORY, 16, &[9], "out of place"),
        (0, 8, &[0], "length is wrong"),
        (0, 16, &[1], "out of place"),
        (0, 23, b"?", "no known kind"),
        (0, 24, huge, "schema hash"),
        (0, 32, &[38], "offsets do not ascend"),
        (0, 34, &[0], "offsets do not ascend"),
    ];
    for (number, at, new, message) in cases {
        let file = ReadOptions::new().checksums(false).open_bytes(forged(&good, number, at, new));
        let error = file.and_then(|file| file.get_owned(0)).unwrap_err().to_string();
        assert!(error.contains(message), "page {number}, byte {at}: {error} is not {message}");
    }
}

#[test]
fn a_page_with_other_rows_than_the_directory_lists_is_refused() {
    let tuples = notes(0, [5, 5]);
    let mut bytes = write(&notes_desc(), PAGE, &tuples);
    let one =
        dense::page(b'D', 0, notes_desc().fingerprint(), &[[tuples.concat(), vec![0; 2]].concat()]);
    bytes.splice(pages(&bytes)[0].clone(), one);
    let file = ReadOptions::new().checksums(false).open_bytes(bytes).unwrap();
    assert_eq!(
        file.get(1).unwrap_err().kind(),
        &ErrorKind::CountMismatch { expected: 2, found: 1 }
    );
}

#[test]
fn a_forged_index_fails_verification_and_leads_to_no_wrong_row() -> Result<()> {
    let good = write_keyed(&notes(0, [2, 1, 1]));
    let first = good[pages(&good)[5].start + RECORD];
    let cases = [
        (5, RECORD, first ^ 8, "does not list"),
        (5, RECORD + 7, 0xff, "out of order"),
        (6, KEYS + 16, 1, "key order"),
        (6, KEYS + 20, 1, "too few bits"),
    ];
    for (number, at, new, message) in cases {
        let file = TupleFile::from_bytes(forged(&good, number, at, &[new]))?;
        let faults = Vec::from_iter(file.verify());
        assert!(faults.len() == 1 && faults[0].to_string().contains(message), "{faults:?}");
        assert!(ids(&file, 1).iter().flatten().all(|id| [1, 2].contains(id)));
    }
    let file = TupleFile::from_bytes(forged(
        &good,
        5,
        RECORD + 16,
        &[good[pages(&good)[5].start + RECORD + 16] | 3],
    ))?;
    let errors = [1, 2].map(|len| ids(&file, len).err());
    assert!(
        errors
            .iter()
            .flatten()
            .any(|error| error.to_string().ends_with("a row that the file lacks"))
    );
    Ok(())
}

#[test]
fn an_unknown_section_is_ignored_unless_it_is_required() -> Result<()> {
    let with_section = |is_required: u8| {
        let mut bytes = write_keyed(&notes(0, [1]));
        let root = bytes.split_off(pages(&bytes)[6].start);
        let seal = u64::from_le_bytes(*root[KEYS - 8..].first_chunk().unwrap());
        bytes.extend(dense::page(b'X', 6, seal, &[vec![7; 16]]));
        let section =
            [&b"NEXT"[..], &[is_required, 0, 0, 0], &2_u64.to_le_bytes(), b"own"].concat();
        let trailer = [(root.len() as u32 + 21).to_le_bytes(), *b"TVE3"].concat();
        let records =
            [root[COUNTS..KEYS].into(), root[KEYS..root.len() - 8].into(), section, trailer];
        bytes.extend(dense::page(b'R', 1, notes_desc().fingerprint(), &records));
        TupleFile::from_bytes(bytes)
    };
    let file = with_section(0)?;
    assert_eq!((ids(&file, 1)?, file.verify().count(), file.page_count()), (vec![0], 0, 8));
    let error = with_section(1).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::UnknownSection { tag: [b'N', ..], .. }));
    Ok(())
}

#[test]
fn a_bad_row_has_its_number_however_it_is_reached() {
    let file = TupleFile::from_bytes(with_a_bad_note()).unwrap();
    let errors = [file.record(1, 2).err(), file.scan().find_map(Result::err), file.verify().next()];
    assert_eq!(errors.map(|error| error.unwrap().row()), [Some(5); 3]);
}

#[test]
fn accidents_and_forgeries_are_contained() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..6000 {
        use crate::files::Pool::*;
        let mut input = [0; 60];
        random.fill(&mut input);
        crate::files::harm_is_contained([Bare, Version1, Version2, Version3][round % 4], &input);
        if round % 20 == 0 {
            crate::files::harm_is_contained(Large, &input);
            crate::files::harm_in_a_folder_is_contained(
                [Version1, Version2, Version3][round % 3],
                &input,
            );
        }
    }
}
