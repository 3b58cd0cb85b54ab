//! A slow, plain checker of a commit, written from docs/folders.md.

use crc_fast::CrcAlgorithm::Crc64Xz;
use tupleview::{DataType, TupleDesc};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::rules::{is_page_size, le, require};

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn number(&mut self, size: usize) -> Option<u64> {
        le(self.0.split_off(..size)?, 0, size)
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.number(4)?;
        self.0.split_off(..len as usize)
    }

    fn name(&mut self) -> Option<&'a str> {
        let name = str::from_utf8(self.bytes()?).ok()?;
        let is_part = name.to_ascii_lowercase().ends_with(".tv") && !name.starts_with(['.', '_']);
        (is_part && !name.contains('/')).then_some(name)
    }

    /// Returns the ids of the columns.
    fn columns(&mut self, last_id: u64) -> Option<Vec<u64>> {
        let (descriptor, mut ids) = (self.bytes()?, Vec::new());
        let fingerprint = crc_fast::checksum(Crc64Xz, descriptor).to_le_bytes();
        let desc = TupleDesc::from_bytes(&[&fingerprint, descriptor].concat()).ok()?;
        for field in desc.schema() {
            let (id, flags) = (self.number(4)?, self.number(1)?);
            require((1..=last_id).contains(&id) && !ids.contains(&id) && flags < 4)?;
            self.0.split_off(..types_in(field.data_type()))?;
            if flags >= 2 {
                self.bytes()?;
            }
            ids.push(id);
        }
        Some(ids)
    }

    /// Returns the name of a part, and its size, rows, pages and data pages.
    fn part(&mut self, last_id: u64) -> Option<(&'a str, [u64; 4])> {
        let counts = [self.number(8)?, self.number(8)?, self.number(8)?, self.number(8)?];
        self.number(8)?;
        let (name, mut runs, mut fields) = (self.name()?, Fields(self.bytes()?), 0);
        while !runs.0.is_empty() {
            let (first, count) = (runs.number(4)?, runs.number(4)?);
            require(first + count <= last_id + 1)?;
            fields += count;
        }
        require(counts[1] > 0 && fields <= 100_000 && self.bytes()? <= self.bytes()?)?;
        Some((name, counts))
    }
}

fn types_in(data_type: &DataType) -> usize {
    1 + match data_type {
        DataType::List(item) | DataType::FixedList(item, _) => types_in(item.data_type()),
        DataType::Map(key, value) => types_in(key.data_type()) + types_in(value.data_type()),
        DataType::Struct(fields) => fields.fields().iter().map(|it| types_in(it.data_type())).sum(),
        _ => 0,
    }
}

/// `None` means that the bytes break a rule of commit `number`.
pub fn read(bytes: &[u8], number: u64) -> Option<()> {
    let (content, checksum) = bytes.split_last_chunk()?;
    require(xxh3_64(content).to_le_bytes() == *checksum)?;
    let mut fields = Fields(content.strip_prefix(b"TVCOMMIT\x01\0\0\0")?);
    let (operation, _table, own_number, _time) =
        (fields.number(4)?, fields.number(8)?, fields.number(8)?, fields.number(8)?);
    let (rows, parts) = (fields.number(8)?, fields.number(8)?);
    require(operation <= 8 && own_number == number && fields.number(8)? == xxh3_64(&bytes[..56]))?;
    let (page_size, _last_overwrite, last_id) =
        (fields.number(4)?, fields.number(8)?, fields.number(4)?);
    require(is_page_size(page_size))?;

    let mut unused = fields.columns(last_id)?;
    for _ in 0..fields.number(4)? {
        let id = fields.number(4)?;
        unused.swap_remove(unused.iter().position(|&it| it == id)?);
    }
    let (mut names, mut totals) = (Vec::new(), [0_u64; 4]);
    for _ in 0..parts {
        let (name, counts) = fields.part(last_id)?;
        require(!names.contains(&name))?;
        names.push(name);
        for (total, count) in totals.iter_mut().zip(counts) {
            *total = total.checked_add(count)?;
        }
    }
    for _ in 0..fields.number(4)? {
        fields.name()?;
    }
    require(totals[1] == rows && fields.0.is_empty())
}
