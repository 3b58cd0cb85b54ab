//! Rows by number, by place and by scan, from memory and by position.

use std::io;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use tupleview::file::{ReadAt, ReadOptions, TupleFile};
use tupleview::{OwnedTuple, Result, TupleDesc, TupleView};

use super::PAGE;
use crate::Dice;

/// Each row by its number, or `None` if it cannot be read.
pub type Rows<'a> = Vec<Option<&'a [u8]>>;

pub type Bounds<T> = (Bound<T>, Bound<T>);

pub fn bytes_of(row: Result<TupleView<'_>>) -> Option<&[u8]> {
    row.ok().map(|row| row.as_bytes())
}

pub fn copy_of(row: Result<OwnedTuple>) -> Option<Vec<u8>> {
    row.ok().map(|row| row.as_bytes().to_vec())
}

pub fn any_range<T: Clone>(dice: &mut Dice<'_>, any: impl Fn(&mut Dice<'_>) -> T) -> Bounds<T> {
    let mut bound = || {
        let value = any(dice);
        dice.pick(&[Bound::Included(value.clone()), Bound::Excluded(value), Bound::Unbounded])
    };
    (bound(), bound())
}

/// Whether a scan gives just the rows that have numbers. It needs no row map, so it may give more.
pub fn scans_as_numbered(file: &TupleFile) -> bool {
    file.version() != 3 || (0..file.row_count().unwrap()).all(|row| file.locate(row).is_ok())
}

/// A scan of a range gives the rows in it that can be read.
fn scans_a_range(file: &TupleFile, rows: &Rows<'_>, dice: &mut Dice<'_>) {
    let range = any_range(dice, |dice| dice.below(rows.len() + 3) as u64);
    let (mut scan, mut has_failed, mut given) =
        (file.scan_range(range), false, vec![None; rows.len()]);
    while let Some(row) = scan.next() {
        match (row, scan.row()) {
            (Ok(row), Some(number)) if number < rows.len() as u64 => {
                assert!(
                    range.contains(&number) && given[number as usize..].iter().all(Option::is_none)
                );
                given[number as usize] = Some(row.as_bytes());
            }
            (row, _) => has_failed |= row.is_err() || !file.is_bare(),
        }
    }
    let is_exact = scans_as_numbered(file);
    for (number, (given, row)) in (0..).zip(given.into_iter().zip(rows)) {
        let row = row.filter(|_| range.contains(&number));
        assert!(given == row || (!is_exact && (row.is_none() || (has_failed && given.is_none()))));
    }
}

pub fn by_number(file: &TupleFile) -> Rows<'_> {
    // In a damaged bare file, as far as rows have numbers.
    let numbered = || (0..).take_while(|&row| file.locate(row).is_ok()).count() as u64;
    let count = file.row_count().unwrap_or_else(|_| numbered());
    assert!(count <= file.size() / 2 && file.data_page_count() <= file.page_count());
    (0..count).map(|row| bytes_of(file.get(row))).collect()
}

/// Batches, places, scans and the reports on pages agree with the rows by number.
pub fn in_every_way(file: &TupleFile, rows: &Rows<'_>, dice: &mut Dice<'_>) {
    let count = rows.len() as u64;
    assert_eq!(file.get_many(0..count).size_hint().0, rows.len());
    assert!(file.get_many(0..=count).map(bytes_of).eq(rows.iter().copied().chain([None])));
    for (number, row) in (0..).zip(rows) {
        let placed = file.locate(number).and_then(|(page, slot)| file.record(page, slot));
        assert_eq!((bytes_of(placed), copy_of(file.get_owned(number)).as_deref()), (*row, *row));
    }
    scans_a_range(file, rows, dice);

    let scanned = Vec::from_iter(file.scan());
    let total: usize = scanned.iter().flatten().map(|row| row.as_bytes().len()).sum();
    assert!(total <= file.bytes().len());
    if file.verify().count() == 0 {
        assert!(scanned.iter().all(|row| row.as_ref().is_ok_and(|row| row.verify().is_ok())));
        assert!(scanned.into_iter().map(bytes_of).eq(rows.iter().copied()));
    }
    for number in 0..=file.page_count() {
        let report = file.inspect_page(number);
        let len = report.as_ref().map_or(0, |page| page.records().len());
        assert!(report.is_ok() || file.record(number, 0).is_err());
        assert!(file.record(number, len).is_err());
        assert!(file.page(number).ok().is_none_or(|page| page.len() == len));
        if let Ok(page) = &report {
            assert!(page.regions().into_iter().all(|(_, bytes)| page.bytes.get(bytes).is_some()));
        }
    }
    let other = dice.pick(&["id:i64", "id:i32?", "id:i32?, tags:list<text>?, b:binary"]);
    let other = TupleDesc::new(&other.parse().unwrap()).unwrap();
    assert_eq!(file.with_desc(&other).is_ok(), *file.desc() == other);
    if let Ok(ids) = file.project(["id"]) {
        assert!((0..).zip(rows).all(|(number, row)| row.is_none() || ids.get(number).is_ok()));
    }
}

/// The safe reader gives what the file in memory gives.
pub fn by_position(file: &TupleFile, options: ReadOptions, rows: &Rows<'_>, dice: &mut Dice<'_>) {
    let options = options.cache_bytes(dice.pick(&[0, 4, 1000]) * PAGE).desc(file.desc());
    let reader = options.reader_from(file.bytes().clone()).unwrap();
    assert_eq!(
        (reader.row_count().ok(), reader.data_page_count(), reader.page_size(), reader.key()),
        (file.row_count().ok(), file.data_page_count(), file.page_size(), file.key())
    );
    for (number, row) in (0..).zip(rows.iter().chain([&None])) {
        assert_eq!(copy_of(reader.get(number)).as_deref(), *row);
        assert_eq!(reader.locate(number).ok(), file.locate(number).ok());
    }
    assert_eq!(reader.page_count(), file.page_count());
    for number in 0..=file.page_count() {
        let [theirs, ours] = [reader.inspect_page(number), file.inspect_page(number)]
            .map(|page| page.ok().map(|page| (page.bytes, page.kind, page.faults.len())));
        assert!(theirs == ours);
    }
    let range = any_range(dice, |dice| dice.below(rows.len() + 3) as u64);
    let ours = file.scan_range(range).map(|row| bytes_of(row).map(Vec::from));
    assert!(reader.scan_range(range).map(copy_of).eq(ours));
    assert!(
        reader
            .verify()
            .map(|fault| fault.to_string())
            .eq(file.verify().map(|fault| fault.to_string()))
    );

    let id = dice.below(7) as i32;
    assert_eq!(reader.key_range((id,)..).ok(), file.key_range((id,)..).ok());
    if let (Ok(theirs), Ok(ours)) = (reader.find((id,)), file.find((id,))) {
        assert!(theirs.filter_map(copy_of).eq(ours.filter_map(bytes_of)));
    }
}

/// Fails for whatever lies past `end`.
struct Failing {
    bytes: Bytes,
    end: AtomicUsize,
    failure: io::ErrorKind,
}

impl ReadAt for Failing {
    fn size(&self) -> io::Result<u64> {
        self.bytes.size()
    }

    fn fill_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        match offset as usize + buffer.len() <= self.end.load(Relaxed) {
            true => self.bytes.fill_at(buffer, offset),
            false => Err(self.failure.into()),
        }
    }
}

/// A file that is cut, or a disk that fails, after the opening: the old rows or an error.
pub fn while_it_fails(file: &TupleFile, rows: &Rows<'_>, dice: &mut Dice<'_>) {
    let failure = dice.pick(&[io::ErrorKind::UnexpectedEof, io::ErrorKind::Other]);
    let source = Arc::new(Failing { bytes: file.bytes().clone(), end: usize::MAX.into(), failure });
    let reader = ReadOptions::new().reader_from(Arc::clone(&source)).unwrap();
    // The cache keeps the way to this row.
    assert_eq!(reader.get(0).is_ok(), file.get(0).is_ok());
    source.end.store(file.bytes().len() * dice.below(64) / 64, Relaxed);

    let given = Vec::from_iter(reader.scan().map(copy_of));
    let mut old = file.scan().filter_map(bytes_of);
    assert!(given.iter().flatten().all(|row| old.any(|old| old == row)));
    assert!(given.contains(&None) || given.len() == rows.len());
    assert!(
        (0..)
            .zip(rows)
            .all(|(number, old)| copy_of(reader.get(number))
                .is_none_or(|row| Some(&row[..]) == *old))
    );
    assert!(reader.verify().count() > 0 && ReadOptions::new().reader_from(source).is_err());
}
