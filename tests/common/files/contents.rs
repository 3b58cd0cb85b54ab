//! What a file is to hold, and the parts of docs/file-format.md that all versions share.

use crc_fast::CrcAlgorithm::Crc64Xz;
use tupleview::key::{KeyDesc, Order};
use tupleview::{TupleDesc, TupleView};

#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub desc: &'a TupleDesc,
    pub page_size: usize,
    pub key: &'a [&'a str],
    pub rows: &'a [Vec<u8>],
}

/// A row, a page's number or offset, and a checksum.
pub type Post = (u64, u64, u32);

pub fn bytes_of_posts(posts: &[Post]) -> Vec<u8> {
    let post = |(row, start, checksum): &Post| {
        [&row.to_le_bytes()[..], &start.to_le_bytes(), &checksum.to_le_bytes()].concat()
    };
    posts.iter().flat_map(post).collect()
}

/// The bits that the numbers below `count` need.
pub fn bits_below(count: u64) -> u32 {
    u64::BITS - count.saturating_sub(1).leading_zeros()
}

impl Contents<'_> {
    pub fn descriptor(&self) -> Vec<u8> {
        self.desc.to_bytes().split_off(8)
    }

    pub fn key_numbers(&self) -> Vec<u8> {
        let numbers = self.key.iter().map(|name| self.desc.schema().index_of(name).unwrap());
        numbers.flat_map(|number| (number as u32).to_le_bytes()).collect()
    }

    pub fn seal(&self, posts: &[Post]) -> u64 {
        crc_fast::checksum(Crc64Xz, &[bytes_of_posts(posts), self.key_numbers()].concat())
    }

    /// The bytes of the index, and whether the rows are in key order. It hashes floats by their bits.
    pub fn index(
        &self,
        places: u64,
        bits: u32,
        locators: impl Iterator<Item = u64>,
    ) -> (Vec<u8>, u32) {
        let key =
            KeyDesc::new(self.desc, self.key.iter().map(|&it| (it, Order::ASCENDING))).unwrap();
        let rows = self.rows.iter().map(|row| TupleView::new(self.desc, row).unwrap());
        let is_in_order = rows.clone().is_sorted_by(|&a, &b| key.compare(a, b).is_le());
        let upper = |hash: u64| hash >> bits << bits;
        let mut entries =
            Vec::from_iter(rows.zip(locators).map(|(row, locator)| upper(key.hash(row)) | locator));
        entries.sort_unstable();

        let home = |entry| ((u128::from(upper(entry)) * u128::from(places)) >> 64) as usize;
        let mut spread = Vec::new();
        for (at, entry) in entries.iter().enumerate() {
            let later = &entries[at + 1..];
            let last = places as usize - later.len();
            let end = later.first().map_or(last, |&next| home(next));
            spread.resize(end.clamp(spread.len() + 1, last), entry.to_le_bytes());
        }
        (spread.concat(), is_in_order.into())
    }
}
