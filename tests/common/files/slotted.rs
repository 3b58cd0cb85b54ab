//! Writes versions 1 and 2, and bare files, from the specification. The library only reads those.

use tupleview::page::{PageBuilder, RawPage};

use super::contents::{Contents, Post, bits_below, bytes_of_posts};
use super::forge::Forger;

const HEADER_BYTES: usize = 128;
const SLOT_BYTES: usize = 32;
const TAILER_BYTES: usize = 12;
const FRAME_BYTES: usize = HEADER_BYTES + SLOT_BYTES + TAILER_BYTES;

struct Press<'c, 'a, 'd> {
    contents: Contents<'c>,
    forger: Forger<'a, 'd>,
    is_bare: bool,
    bytes: Vec<u8>,
}

impl Press<'_, '_, '_> {
    fn next_number(&self) -> u64 {
        (self.bytes.len() / self.contents.page_size) as u64
    }

    /// Returns the checksum that the directory is to list.
    fn put(&mut self, kind: u8, (first_id, seal): (u64, u64), mut records: Vec<Vec<u8>>) -> u32 {
        let len = (FRAME_BYTES + records[0].len()).next_multiple_of(self.contents.page_size);
        let (number, start) = (self.next_number(), self.bytes.len());
        let mut forger = self.forger.strike(kind, &mut records);

        self.bytes.resize(start + len, 0);
        let page = &mut self.bytes[start..];
        let mut builder = PageBuilder::new(page, number).unwrap();
        let mark = u64::from_le_bytes(*b"TUPVIEW\0") | u64::from(kind) << 56;
        let is_marked = !self.is_bare || forger.as_mut().is_some_and(|dice| dice.one_in(4));
        builder.set_flags(if is_marked { mark } else { 0 }, seal);
        builder.set_lsn(len as u64).set_schema_hash(self.contents.desc.fingerprint());
        // A forged record may not fit.
        (first_id..).zip(&records).for_each(|(id, record)| _ = builder.push(0, id, record));
        let sound = builder.finish().stored_checksum();

        let Some(dice) = forger else { return sound };
        let at = match dice.one_in(2) {
            true => len - 1 - dice.below(TAILER_BYTES + 2 * SLOT_BYTES),
            false => dice.below(HEADER_BYTES),
        };
        page[at] ^= dice.byte();
        let forged = reseal(page);
        // Or the directory lists another page than this.
        if dice.one_in(4) { sound } else { forged }
    }

    fn put_parts(&mut self, kind: u8, seal: u64, bytes: &[u8], part_len: usize) {
        bytes.chunks(part_len).for_each(|part| _ = self.put(kind, (0, seal), vec![part.into()]));
    }

    fn put_rows(&mut self) -> Vec<Post> {
        let (mut posts, mut row, Contents { rows, page_size, .. }) = (Vec::new(), 0, self.contents);
        while row < rows.len() {
            let mut end = HEADER_BYTES;
            let fitting = rows[row..].iter().zip(1..).take_while(|(tuple, count)| {
                end = end.next_multiple_of(8) + tuple.len();
                end + count * SLOT_BYTES + TAILER_BYTES <= page_size
            });
            let (count, number) = (fitting.count().max(1), self.next_number());
            let checksum = self.put(b'D', (row as u64, 0), rows[row..row + count].into());
            posts.push((row as u64, number, checksum));
            row += count;
        }
        posts.push((row as u64, self.next_number(), 0));
        posts
    }

    /// Returns the top node.
    fn put_directory(&mut self, mut posts: Vec<Post>, fanout: usize) -> Vec<u8> {
        while let last = posts.len() - 1
            && last > fanout
        {
            let above = (0..last).step_by(fanout).map(|first| {
                let node = bytes_of_posts(&posts[first..=last.min(first + fanout)]);
                (posts[first].0, posts[first].1, self.put(b'I', (0, 0), vec![node]))
            });
            posts = above.chain([posts[last]]).collect();
        }
        bytes_of_posts(&posts)
    }

    /// Returns the root's record of it.
    fn put_index(&mut self, seal: u64) -> Vec<u8> {
        let (rows, first) = (self.contents.rows.len() as u64, self.next_number());
        let places = rows + rows / 4;
        let (index, is_in_order) = self.contents.index(places, bits_below(rows), 0..);
        self.put_parts(b'X', seal, &index, (self.contents.page_size - FRAME_BYTES) / 8 * 8);
        let numbers = [self.next_number() - first, places, seal].map(u64::to_le_bytes).concat();
        [&b"KEYS\0\0\0\0"[..], &numbers, &is_in_order.to_le_bytes(), &self.contents.key_numbers()]
            .concat()
    }
}

/// Makes a page's checksum right again, and returns it.
pub fn reseal(page: &mut [u8]) -> u32 {
    let checksum = RawPage::new(page).unwrap().computed_checksum();
    *page.last_chunk_mut().unwrap() = checksum.to_le_bytes();
    checksum
}

pub fn bare(contents: Contents<'_>, forger: Forger<'_, '_>) -> Vec<u8> {
    let mut press = Press { contents, forger, is_bare: true, bytes: Vec::new() };
    press.put_rows();
    press.bytes
}

/// Version 2 if there is a key or a type in nanoseconds, and otherwise version 1.
pub fn described(contents: Contents<'_>, fanout: usize, forger: Forger<'_, '_>) -> Vec<u8> {
    let mut press = Press { contents, forger, is_bare: false, bytes: Vec::new() };
    let (descriptor, part_len) = (contents.descriptor(), contents.page_size - FRAME_BYTES);
    let is_keyed = !contents.key.is_empty();
    let is_second = is_keyed || contents.desc.schema().to_string().contains("_ns");
    if is_second {
        press.put_parts(b'H', 0, &descriptor, part_len);
    }
    let mut posts = press.put_rows();
    press.forger.move_post(&mut posts);
    press.put_parts(b'S', 0, &descriptor, part_len);
    let first = [
        [1 + u32::from(is_second), fanout as u32].map(u32::to_le_bytes).concat(),
        [posts.len() - 1, descriptor.len()].map(|count| (count as u64).to_le_bytes()).concat(),
    ];
    let seal = contents.seal(&posts);
    let mut root = vec![first.concat(), press.put_directory(posts, fanout)];
    root.extend(is_keyed.then(|| press.put_index(seal)));
    press.put(b'R', (0, 0), root);
    press.bytes
}
