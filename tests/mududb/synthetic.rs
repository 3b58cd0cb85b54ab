//! Writes MuduDB's files by the rules of its format, for the cases that no real directory has.
//!
//! The tests, the index benchmark and the fuzz targets share it.

#![allow(dead_code, reason = "each user needs its own part")]

use std::fs;
use std::path::Path;

use rmp::encode;
use tupleview::mududb::TableDesc;
use tupleview::page::{PageBuilder, RawPage};
use tupleview::{DataType, Schema, TupleDesc};

pub const PAGE: usize = 4096;

/// A file of chained pages. Records must come in order of timestamp.
pub struct PageFile {
    pub bytes: Vec<u8>,
    hash: u64,
    /// At most this many records go in a page.
    per_page: usize,
}

impl PageFile {
    pub fn of_keys(desc: &TableDesc, per_page: usize) -> Self {
        Self { bytes: Vec::new(), hash: schema_hash(desc.key_desc(), b'K'), per_page }
    }

    pub fn of_values(desc: &TableDesc, per_page: usize) -> Self {
        Self { bytes: Vec::new(), hash: schema_hash(desc.value_desc(), b'V'), per_page }
    }

    /// Adds pages for `records`: each a timestamp, a tuple id and its bytes.
    pub fn with(
        mut self,
        records: impl IntoIterator<Item = (u64, u64, impl AsRef<[u8]>)>,
    ) -> Vec<u8> {
        let mut records = records.into_iter().peekable();
        while records.peek().is_some() {
            let number = self.bytes.len() / PAGE;
            self.bytes.resize((number + 1) * PAGE, 0);
            let mut page =
                PageBuilder::new(&mut self.bytes[number * PAGE..], number as u64).unwrap();
            for index in 0..self.per_page {
                let fits = |record: &(_, _, _)| {
                    index == 0 || page.fits(AsRef::<[u8]>::as_ref(&record.2).len())
                };
                let Some((timestamp, tuple_id, record)) = records.next_if(fits) else { break };
                page.push(timestamp, tuple_id, record.as_ref()).unwrap();
            }
            let newer = records.peek().map(|_| number as u64 + 1);
            page.set_links(newer, (number as u64).checked_sub(1)).set_schema_hash(self.hash);
            page.finish();
        }
        self.bytes
    }
}

/// The `tuple_schema_hash`, for the types that these tables have. With a list or a struct any will do.
fn schema_hash(desc: &TupleDesc, role: u8) -> u64 {
    let number = |number: usize| (number as u32).to_le_bytes();
    let mut bytes =
        [&b"mudu.tuple.schema_hash.v1"[..], &[role], &number(desc.schema().len())].concat();
    for field in desc.fields() {
        let (type_id, parameters) = match field.data_type() {
            DataType::I32 => (0, ""),
            DataType::I64 => (1, ""),
            DataType::F64 => (3, ""),
            DataType::Text => (4, "{\n  \"length\": 65536\n}"),
            DataType::U128 => (5, ""),
            DataType::Binary => (1003, ""),
            nested if nested.is_nested() => return 0,
            other => panic!("no synthetic table has a column of {other}"),
        };
        bytes.extend(number(field.slot().start));
        bytes.extend(number(field.slot().len()));
        bytes.push(field.is_fixed_len().into());
        bytes.extend(number(type_id));
        bytes.extend(number(parameters.len()));
        bytes.extend(parameters.bytes());
    }
    let fnv = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, fnv)
}

/// Changes a page, then makes its checksum right again.
pub fn forge(file: &mut [u8], number: usize, change: impl FnOnce(&mut [u8])) {
    let page = &mut file[number * PAGE..][..PAGE];
    change(page);
    let checksum = RawPage::new(page).unwrap().computed_checksum();
    page[PAGE - 4..].copy_from_slice(&checksum.to_le_bytes());
}

/// A timestamp, a tuple id, a key and, unless it is a deletion, a value.
pub type Version = (u64, u64, Vec<u8>, Option<Vec<u8>>);

/// The key file and the value file.
pub fn table_files(desc: &TableDesc, per_page: usize, versions: &[Version]) -> [Vec<u8>; 2] {
    let keys = versions.iter().map(|(timestamp, id, key, _)| (*timestamp, *id, key));
    let values = versions
        .iter()
        .filter_map(|(timestamp, id, _, value)| Some((*timestamp, *id, value.as_ref()?)));
    [PageFile::of_keys(desc, per_page).with(keys), PageFile::of_values(desc, per_page).with(values)]
}

/// A table whose first column is its key.
pub fn desc(columns: &str) -> TableDesc {
    let columns: Schema = columns.parse().unwrap();
    let (key, value) = columns.fields().split_at(1);
    TableDesc::new(key, value).unwrap()
}

/// The table of [`put`], [`delete`] and [`numbers_entry`].
pub fn numbers() -> TableDesc {
    desc("id:i32, n:i64")
}

pub fn put(timestamp: u64, id: i32, n: i64) -> Version {
    (timestamp, id as u64, id.to_be_bytes().into(), Some(n.to_be_bytes().into()))
}

pub fn delete(timestamp: u64, id: i32) -> Version {
    (timestamp, id as u64, id.to_be_bytes().into(), None)
}

/// A MessagePack value.
#[derive(Clone, Debug)]
pub enum Packed {
    Nil,
    Bool(bool),
    Number(u64),
    Id(u128),
    Text(String),
    Array(Vec<Packed>),
    Variant(String, Box<Packed>),
}
use Packed::{Array, Bool, Id, Nil, Number};

pub fn text(text: &str) -> Packed {
    Packed::Text(text.into())
}

pub fn variant(name: &str, value: Packed) -> Packed {
    Packed::Variant(name.into(), value.into())
}

impl Packed {
    pub fn bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(&mut out);
        out
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Nil => encode::write_nil(out).unwrap(),
            Bool(value) => encode::write_bool(out, *value).unwrap(),
            Number(number) => _ = encode::write_uint(out, *number).unwrap(),
            Id(id) => encode::write_bin(out, &id.to_be_bytes()).unwrap(),
            Self::Text(text) => encode::write_str(out, text).unwrap(),
            Array(items) => {
                encode::write_array_len(out, items.len() as u32).unwrap();
                items.iter().for_each(|item| item.write(out));
            }
            Self::Variant(name, value) => {
                encode::write_map_len(out, 1).unwrap();
                encode::write_str(out, name).unwrap();
                value.write(out);
            }
        }
    }
}

pub fn column(name: &str, kind: &str, parameters: &str, nullable: bool) -> Packed {
    let with_parameters = Array(vec![text(kind), text(parameters)]);
    Array(vec![Id(9), text(name), text(kind), with_parameters, Number(0), Nil, Bool(nullable), Nil])
}

/// A row of the catalog, for a table whose first column is its key.
pub fn catalog_entry(id: u128, name: &str, columns: Vec<Packed>) -> Packed {
    let others = Array((1..columns.len() as u64).map(Number).collect());
    Array(vec![Id(id), text(name), Array(columns), Array(vec![Number(0)]), others])
}

pub fn numbers_entry(id: u128, name: &str) -> Packed {
    catalog_entry(id, name, vec![column("id", "I32", "", false), column("n", "I64", "", false)])
}

pub fn write_pair(folder: &Path, partition: u128, table: u128, files: [Vec<u8>; 2]) {
    fs::create_dir_all(folder).unwrap();
    for (part, bytes) in files.into_iter().enumerate() {
        fs::write(folder.join(format!("{partition}.{table}.{part}.dat")), bytes).unwrap();
    }
}

/// Writes a page for each row: a table's id and, unless the table is dropped, its entry.
pub fn write_catalog(directory: &Path, rows: &[(u128, Option<Vec<u8>>)]) {
    let version = |(timestamp, (table, entry)): (u64, &(u128, Option<Vec<u8>>))| {
        let tuple_id = rows.iter().position(|row| row.0 == *table).unwrap() as u64 + 1;
        (timestamp, tuple_id, table.to_be_bytes().into(), entry.clone())
    };
    let versions: Vec<Version> = (1..).zip(rows).map(version).collect();
    let files = table_files(&desc("table:u128, entry:binary?"), 1, &versions);
    write_pair(&directory.join("meta/relation"), 0, 1, files);
}

/// The operation that logs a version.
pub fn logged(table: u128, (_, _, key, value): &Version) -> Packed {
    let numbers = |bytes: &Vec<u8>| Array(bytes.iter().map(|&byte| Number(byte.into())).collect());
    let mut fields = vec![Id(table), Id(0), Number(0), numbers(key)];
    fields.extend(value.as_ref().map(numbers));
    variant("Write", variant(if value.is_some() { "Insert" } else { "Delete" }, Array(fields)))
}

pub fn log_entry(transactions: Vec<(u64, Vec<Packed>)>) -> Vec<u8> {
    let transaction = |(number, operations)| Array(vec![Number(number), Array(operations)]);
    Array(vec![Array(transactions.into_iter().map(transaction).collect())]).bytes()
}

pub fn frame(lsn: u64, frames_to_come: u32, payload: &[u8]) -> Vec<u8> {
    let checksum = crc_fast::checksum(crc_fast::CrcAlgorithm::Crc64Xz, payload) as u32;
    let (len, to_come) = ((payload.len() as u32).to_be_bytes(), frames_to_come.to_be_bytes());
    let header = [&b"LGFM\0\0\0\x01"[..], &lsn.to_be_bytes(), &len, &to_come].concat();
    [&header, payload, &to_come, &checksum.to_be_bytes()].concat()
}
