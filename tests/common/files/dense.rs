//! Writes version 3 from the specification alone, and takes such a file apart.

use std::ops::Range;

use super::contents::{Contents, Post, bits_below, bytes_of_posts};
use super::forge::Forger;

const HEADER_BYTES: usize = 32;

/// The bytes in each offset of a page, and in the whole page.
fn measure(records: usize, bytes: usize) -> (usize, usize) {
    let lens = (2..=4).map(|width| (width, HEADER_BYTES + width * (records + 1) + bytes));
    lens.clone().find(|&(width, len)| (len as u64) < 1 << (8 * width)).unwrap()
}

/// A page whose checksum is right.
pub fn page(kind: u8, label: u64, owner: u64, records: &[Vec<u8>]) -> Vec<u8> {
    let bytes = records.concat();
    let (width, len) = measure(records.len(), bytes.len());
    let mut page = b"TVP3\0\0\0\0".to_vec();
    page.extend([len as u32, !len as u32].map(u32::to_le_bytes).concat());
    page.extend([u64::from(kind) << 56 | label, owner].map(u64::to_le_bytes).concat());
    let mut offset = len - bytes.len();
    for record_len in [0].into_iter().chain(records.iter().map(Vec::len)) {
        offset += record_len;
        page.extend(&offset.to_le_bytes()[..width]);
    }
    page.extend(bytes);
    reseal(&mut page);
    page
}

/// Makes a page's checksum right again, and returns it.
pub fn reseal(page: &mut [u8]) -> u32 {
    let checksum = crc_fast::crc32_iscsi(&page[8..]);
    page[4..8].copy_from_slice(&checksum.to_le_bytes());
    checksum
}

/// Where each page of a sound file lies, in the order of the file.
pub fn pages_of(file: &[u8]) -> Vec<Range<usize>> {
    let mut start = 0;
    let next = || {
        let len = u32::from_le_bytes(*file.get(start + 8..)?.first_chunk()?) as usize;
        start += len;
        Some(start - len..start)
    };
    std::iter::from_fn(next).collect()
}

struct Press<'a, 'd> {
    forger: Forger<'a, 'd>,
    bytes: Vec<u8>,
    pages: u64,
    most_rows: usize,
}

impl Press<'_, '_> {
    /// Returns the checksum that the directory is to list.
    fn put(&mut self, kind: u8, label: u64, owner: u64, mut records: Vec<Vec<u8>>) -> u32 {
        let mut forger = self.forger.strike(kind, &mut records);
        if kind == b'R' {
            let padding = vec![0; usize::from(forger.as_mut().is_some_and(|dice| dice.one_in(8)))];
            let len =
                measure(records.len() + 1, records.concat().len() + padding.len() + 8).1 as u32;
            records.push([&padding[..], &len.to_le_bytes(), b"TVE3"].concat());
        }
        let mut page = page(kind, label, owner, &records);
        let mut listed = reseal(&mut page);
        if let Some(dice) = forger {
            let at = match dice.one_in(6) {
                true => page.len() - 1 - dice.below(8),
                false => dice.below(page.len().min(HEADER_BYTES + 8)),
            };
            page[at] ^= dice.byte();
            // Or the directory lists another page than this.
            listed = dice.pick(&[reseal(&mut page), reseal(&mut page), listed]);
        }
        self.bytes.extend(page);
        self.pages += 1;
        listed
    }

    fn put_array(&mut self, kind: u8, seal: u64, parts: impl Iterator<Item = Vec<u8>>) {
        parts.for_each(|part| _ = self.put(kind, self.pages, seal, vec![part]));
    }

    fn put_rows(&mut self, Contents { desc, page_size, rows, .. }: Contents<'_>) -> Vec<Post> {
        let (mut posts, mut first, mut bytes) = (Vec::new(), 0, 0);
        for (end, tuple) in (1..).zip(rows) {
            bytes += tuple.len();
            let (start, len) = (self.bytes.len(), measure(end - first, bytes).1);
            let is_full =
                (start + len) / page_size > start / page_size || end - first == self.most_rows;
            if is_full || rows.get(end).is_none_or(|next| next.len() > 2 * page_size) {
                let (row, offset) = (first as u64, self.bytes.len() as u64);
                let checksum = self.put(b'D', row, desc.fingerprint(), rows[first..end].into());
                posts.push((row, offset, checksum));
                (first, bytes) = (end, 0);
            }
        }
        posts.push((rows.len() as u64, self.bytes.len() as u64, 0));
        posts
    }

    /// Returns the root's record of it.
    fn put_index(&mut self, contents: Contents<'_>, posts: &[Post], seal: u64) -> Vec<u8> {
        let counts = posts.windows(2).map(|pair| pair[1].0 - pair[0].0);
        let slot_bits = bits_below(counts.clone().max().unwrap_or(0));
        let locators = (0..)
            .zip(counts)
            .flat_map(|(page, count)| (0..count).map(move |slot| page << slot_bits | slot));
        let (rows, page_bits) = (contents.rows.len() as u64, bits_below(posts.len() as u64 - 1));
        let places = rows + rows / 5 + rows / 32;
        let (index, is_in_order) = contents.index(places, page_bits + slot_bits, locators);
        self.put_array(b'X', seal, index.chunks(4096).map(Vec::from));
        let own = [is_in_order, slot_bits].map(u32::to_le_bytes).concat();
        [&b"KEYS\0\0\0\0"[..], &places.to_le_bytes(), &own, &contents.key_numbers()].concat()
    }
}

fn row_map(pages: &[Post], rows: u64) -> Vec<u8> {
    let mut words = vec![0_u64; rows.div_ceil(32) as usize];
    pages
        .iter()
        .filter(|page| page.0 < rows)
        .for_each(|(row, ..)| words[*row as usize / 32] |= 1 << (row % 32));
    let with_count = |(cell, word): (u64, &u64)| {
        (word | (pages.partition_point(|page| page.0 < cell * 32) as u64) << 32).to_le_bytes()
    };
    (0..).zip(&words).flat_map(with_count).collect()
}

/// The writer ends a page after this many rows.
pub const MOST_ROWS: usize = 4096;

/// Writes a file whose pages have at most `most_rows` rows.
pub fn described(contents: Contents<'_>, most_rows: usize, forger: Forger<'_, '_>) -> Vec<u8> {
    let mut press = Press { forger, bytes: Vec::new(), pages: 0, most_rows };
    let (descriptor, fingerprint) = (contents.descriptor(), contents.desc.fingerprint());
    press.put(b'H', contents.page_size as u64, fingerprint, vec![descriptor.clone()]);
    let true_posts = press.put_rows(contents);
    let mut posts = true_posts.clone();
    press.forger.move_post(&mut posts);
    let (pages, seal) = (posts.len() - 1, contents.seal(&posts));
    let (rows, data_end, _) = posts[pages];
    press.put(b'S', rows, fingerprint, vec![descriptor.clone()]);
    press.put_array(b'M', seal, row_map(&posts[..pages], rows).chunks(4096).map(Vec::from));
    let directory = (0..pages).step_by(256).map(|first| &posts[first..=pages.min(first + 256)]);
    press.put_array(b'I', seal, directory.map(bytes_of_posts));
    let first = [
        [3, contents.page_size as u32].map(u32::to_le_bytes).concat(),
        [rows, pages as u64, data_end, descriptor.len() as u64, seal]
            .map(u64::to_le_bytes)
            .concat(),
    ];
    let mut root = vec![first.concat()];
    root.extend((!contents.key.is_empty()).then(|| press.put_index(contents, &true_posts, seal)));
    press.put(b'R', rows, fingerprint, root);
    press.bytes
}
