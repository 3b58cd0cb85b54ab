//! The files in `golden/released/`, which a release wrote. Its README describes them.

use std::fmt::Debug;
use std::fs;
use std::path::PathBuf;

use tupleview::file::{Dataset, FileReader, ReadOptions, TupleFile};
use tupleview::key::KeyValues;
use tupleview::page::PageView;
use tupleview::{Result, Schema, TupleView};

use crate::{desc, golden};

fn path(name: &str) -> PathBuf {
    golden("released").join(name)
}

/// Every row has an `id` that no other row of its file has.
fn id(row: TupleView<'_>) -> Result<u32> {
    row.try_get("id")
}

fn names(key: Option<&Schema>) -> Vec<&str> {
    key.unwrap().fields().iter().map(|field| field.name()).collect()
}

/// One file, open over both storages.
struct Stored {
    file: TupleFile,
    reader: FileReader,
}

impl Stored {
    fn open(name: &str, schema: &str) -> Result<Self> {
        let (file, reader) = (TupleFile::open(path(name))?, FileReader::open(path(name))?);
        assert_eq!((file.desc(), reader.desc()), (&desc(schema), &desc(schema)), "{name}");
        let faults: Vec<_> = file.verify().chain(reader.verify()).collect();
        assert!(faults.is_empty(), "{faults:?}");
        Ok(Self { file, reader })
    }

    /// What `read` gives for each row, in which scans and reads by number agree.
    fn rows<T: PartialEq + Debug>(&self, read: fn(TupleView<'_>) -> Result<T>) -> Result<Vec<T>> {
        let rows = self.file.scan().map(|row| read(row?)).collect::<Result<Vec<_>>>()?;
        let copies = self.reader.scan().map(|row| read(row?.view()));
        assert_eq!(copies.collect::<Result<Vec<_>>>()?, rows);
        for (number, row) in (0..).zip(&rows) {
            assert_eq!(&read(self.file.get(number)?)?, row);
            assert_eq!(&read(self.reader.get(number)?.view())?, row);
        }
        Ok(rows)
    }

    /// The ids of the rows with this key.
    fn find(&self, key: impl KeyValues + Copy) -> Result<Vec<u32>> {
        let ids = self.file.find(key)?.map(|row| id(row?)).collect::<Result<Vec<_>>>()?;
        let copies = self.reader.find(key)?.map(|row| id(row?.view()));
        assert_eq!(copies.collect::<Result<Vec<_>>>()?, ids);
        Ok(ids)
    }
}

/// The ids in a file's order. They ascend with the key, and an unsorted file steps through them.
fn ids_in(name: &str, count: u32) -> Vec<u32> {
    let step = if name.contains("unsorted") { 11 } else { 1 };
    (0..count).map(|row| row * step % count).collect()
}

fn those(ids: &[u32], wanted: impl Fn(u32) -> bool) -> Vec<u32> {
    ids.iter().copied().filter(|&id| wanted(id)).collect()
}

const CITIES: [Option<&str>; 5] = [None, Some(""), Some("Oslo"), Some("Oslo S"), Some("Århus")];

/// Three rows have each key, and either field or both may be NULL.
fn city_and_floor(id: u32) -> (Option<&'static str>, Option<i16>) {
    let floor = (id % 90 / 3) as i16;
    (CITIES[id as usize / 90], (floor > 0).then_some(floor - 10))
}

#[test]
fn composite_keys_that_repeat_or_are_null_find_their_rows() -> Result<()> {
    for name in ["keys_sorted.tv", "keys_unsorted.tv"] {
        let stored = Stored::open(name, "floor:i16?, id:u32, city:text?")?;
        assert_eq!(names(stored.file.key()), ["city", "floor"]);
        let ids = ids_in(name, 450);
        assert_eq!(stored.rows(id)?, ids);
        for (row, &id) in stored.file.scan().zip(&ids) {
            let (row, key) = (row?, city_and_floor(id));
            assert_eq!((row.try_get("city")?, row.try_get("floor")?), key);
            assert_eq!(stored.find(key)?, those(&ids, |other| other / 3 == id / 3));
        }
        assert!(stored.find(("Bergen", 1))?.is_empty());
    }
    Ok(())
}

#[test]
fn only_the_sorted_file_has_ranges_of_keys() -> Result<()> {
    let sorted = FileReader::open(path("keys_sorted.tv"))?;
    let unsorted = FileReader::open(path("keys_unsorted.tv"))?;
    assert!(sorted.is_in_key_order()? && !unsorted.is_in_key_order()?);
    assert_eq!(sorted.key_range(..("",))?, 0..90);
    assert_eq!(sorted.key_range(("Oslo", -1)..("Oslo", 2))?, 207..216);
    assert!(unsorted.key_range(..("",)).is_err());
    Ok(())
}

/// The bits of the keys, as `f64` and as `f32`, in the order in which the release sorts them.
const FLOATS: [(u64, u32); 14] = [
    (0xffff_ffff_ffff_ffff, 0xffff_ffff), // a negative NaN with every bit set
    (0xfff8_0000_0000_0000, 0xffc0_0000), // the negative quiet NaN
    (0xfff0_0000_0000_0000, 0xff80_0000), // -inf
    (0xbff8_0000_0000_0000, 0xbfc0_0000), // -1.5
    (0x8000_0000_0000_0001, 0x8000_0001), // the negative number nearest to zero
    (0x8000_0000_0000_0000, 0x8000_0000), // -0.0
    (0x0000_0000_0000_0000, 0x0000_0000), // 0.0
    (0x0000_0000_0000_0001, 0x0000_0001), // the positive number nearest to zero
    (0x3ff8_0000_0000_0000, 0x3fc0_0000), // 1.5
    (0x4059_0000_0000_0000, 0x42c8_0000), // 100.0
    (0x7ff0_0000_0000_0000, 0x7f80_0000), // inf
    (0x7ff0_0000_0000_0001, 0x7f80_0001), // a signalling NaN
    (0x7ff8_0000_0000_0000, 0x7fc0_0000), // the quiet NaN
    (0x7ff8_0000_0000_07a2, 0x7fc0_07a2), // a quiet NaN with a payload
];

/// Two rows have each float.
fn f64_bits(id: u32) -> u64 {
    FLOATS[id as usize / 2].0
}

/// Four rows have each float: two with each tag.
fn f32_bits_and_tag(id: u32) -> (u32, &'static str) {
    (FLOATS[id as usize / 4].1, ["a", "b"][id as usize / 2 % 2])
}

#[test]
fn rows_keyed_by_an_f64_keep_their_bits_and_are_found_as_in_sql() -> Result<()> {
    for name in ["f64_sorted.tv", "f64_unsorted.tv"] {
        let stored = Stored::open(name, "id:u32, x:f64")?;
        assert_eq!(names(stored.file.key()), ["x"]);
        let ids = ids_in(name, 28);
        let rows = stored.rows(|row| Ok((id(row)?, row.try_get::<f64>("x")?.to_bits())))?;
        assert_eq!(rows, Vec::from_iter(ids.iter().map(|&id| (id, f64_bits(id)))));
        for &id in &ids {
            let x = f64::from_bits(f64_bits(id));
            let equal = those(&ids, |other| equal_in_sql(x, f64::from_bits(f64_bits(other))));
            assert_eq!(stored.find((x,))?, equal);
        }
        assert!(stored.find((2.5,))?.is_empty());
    }
    Ok(())
}

fn equal_in_sql(a: f64, b: f64) -> bool {
    a == b || (a.is_nan() && b.is_nan())
}

#[test]
fn rows_keyed_by_an_f32_and_a_text_keep_their_bits_and_are_found_as_in_sql() -> Result<()> {
    for name in ["f32_text_sorted.tv", "f32_text_unsorted.tv"] {
        let stored = Stored::open(name, "id:u32, x:f32, tag:text")?;
        assert_eq!(names(stored.file.key()), ["x", "tag"]);
        let ids = ids_in(name, 56);
        assert_eq!(stored.rows(id)?, ids);
        for (row, &id) in stored.file.scan().zip(&ids) {
            let row = row?;
            let (x, tag) = (row.try_get::<f32>("x")?, row.try_get::<&str>("tag")?);
            assert_eq!((x.to_bits(), tag), f32_bits_and_tag(id));
            let equal = those(&ids, |other| {
                let (bits, their_tag) = f32_bits_and_tag(other);
                their_tag == tag && equal_in_sql(x.into(), f32::from_bits(bits).into())
            });
            assert_eq!(stored.find((x, tag))?, equal);
        }
        assert!(stored.find((1.5_f32, "c"))?.is_empty());
    }
    Ok(())
}

#[test]
fn a_folder_whose_schema_changed_reads_as_its_newest_part() -> Result<()> {
    let table = Dataset::open(path("folder"))?;
    assert_eq!(table.desc(), &desc("sku:text, note:text?, id:u32, stock:i32?"));
    assert_eq!((names(table.key()), table.files().count()), (vec!["sku"], 3));
    assert_eq!(table.verify().count(), 0);

    let expected = [
        ("nut", Some(10), None),
        ("bolt", Some(-1), None),
        ("nut", Some(20), Some("zinc")),
        ("washer", Some(0), None),
        ("bolt", None, Some("på vej")),
        ("nut", Some(i32::MAX), None),
    ];
    assert_eq!((table.row_count()?, table.scan().count()), (6, 6));
    for ((number, row), values) in (0..).zip(table.scan()).zip(expected) {
        for row in [row?, table.get(number.into())?] {
            let row = row.view();
            assert_eq!(id(row)?, number);
            assert_eq!((row.try_get("sku")?, row.try_get("stock")?, row.try_get("note")?), values);
        }
    }
    for (sku, ids) in [("nut", &[0, 2, 5][..]), ("bolt", &[1, 4]), ("washer", &[3]), ("pin", &[])] {
        let found = table.find((sku,))?.map(|row| id(row?.view()));
        assert_eq!(found.collect::<Result<Vec<_>>>()?, ids);
    }
    Ok(())
}

/// What follows the tuple of each row.
const TAILS: [&[u8]; 4] = [b"", b"\0", b"\xff\xfe\xfd", b"more than a word of text"];

#[test]
fn tuples_with_trailing_bytes_read_and_keep_them() -> Result<()> {
    let stored = Stored::open("trailing_text.tv", "id:u32, name:text")?;
    let rows = stored.rows(|row| Ok((id(row)?, row.try_get::<&str>("name")?.to_owned())))?;
    assert_eq!(rows, Vec::from_iter((0..4).map(|id| (id, format!("row {id}")))));
    for (id, tail) in (0..).zip(TAILS) {
        assert_eq!(stored.file.get(id.into())?.as_bytes()[17..], *tail);
        assert_eq!(stored.find((format!("row {id}").as_str(),))?, [id]);
    }

    let stored = Stored::open("trailing_fixed.tv", "id:u32, total:i64")?;
    let rows = stored.rows(|row| Ok((id(row)?, row.try_get::<i64>("total")?)))?;
    assert_eq!(rows, [(0, 0), (1, -100), (2, -200), (3, -300)]);
    for (row, tail) in stored.file.scan().zip(TAILS) {
        assert_eq!(row?.as_bytes()[12..], *tail);
    }
    Ok(())
}

#[test]
fn a_page_keeps_its_schema_hash_and_its_records() -> Result<()> {
    let (path, desc) = (path("hashed.page"), desc("url:text, hits:i32"));
    let bytes = fs::read(&path).unwrap();
    let page = PageView::new(&bytes)?;
    assert!(page.faults().is_empty());
    assert_eq!((page.header().schema_hash(), page.header().lsn()), (desc.fingerprint(), 42));

    let file = ReadOptions::bare(&desc).schema_hash(desc.fingerprint()).open(&path)?;
    assert_eq!((page.len(), file.row_count()?), (3, 3));
    for (number, values) in (0..).zip([("/", 1), ("/docs", 20), ("/søk", -3)]) {
        for row in [TupleView::new(&desc, page.find(7, number).unwrap())?, file.get(number)?] {
            assert_eq!((row.try_get("url")?, row.try_get("hits")?), values);
        }
    }
    Ok(())
}
