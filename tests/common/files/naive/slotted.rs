//! The slotted page, bare files and versions 1 and 2, as docs/slotted-pages.md has them.

use std::cell::Cell;

use crc_fast::CrcAlgorithm::Crc16IbmSdlc;

use super::parts::{Reading, has_fingerprint, is_key, posts, section, slice};
use crate::files::contents::Post;
use crate::model::rules::{is_page_size, le, require};

pub struct Page<'a> {
    bytes: &'a [u8],
    pub records: Vec<&'a [u8]>,
    /// Whether it also keeps the rules that only `verify` checks.
    pub is_regular: bool,
}

impl Page<'_> {
    fn at(&self, at: usize, size: usize) -> u64 {
        le(self.bytes, at, size).unwrap()
    }

    fn checksum(&self) -> u32 {
        self.at(self.bytes.len() - 4, 4) as u32
    }

    fn has_one_record(&self, len: u64) -> bool {
        self.records.len() == 1
            && (self.at(self.bytes.len() - 44, 4), self.records[0].len() as u64) == (128, len)
    }
}

pub fn page(bytes: &[u8]) -> Option<Page<'_>> {
    require(bytes.len() >= 4096 && bytes.starts_with(b"EGAP\x01\0\0\0"))?;
    let tailer = bytes.len() - 12;
    require(le(bytes, tailer + 8, 4)? == u64::from(crc_fast::crc32_iscsi(&bytes[..tailer])))?;
    let (count, first_free) = (le(bytes, 56, 4)?, le(bytes, 60, 4)?);
    require(le(bytes, 32, 8) == le(bytes, tailer, 8) && first_free >= 128)?;
    require(first_free + le(bytes, 64, 4)? + 32 * count == tailer as u64)?;
    let (mut page, mut before) = (Page { bytes, records: Vec::new(), is_regular: true }, (0, 0, 0));
    for slot in bytes[..tailer].rchunks(32).take(count as usize) {
        let (offset, size) = (le(slot, 0, 4)?, le(slot, 4, 4)?);
        require(offset >= 128 && offset + size <= first_free && slot[26] & 3 == 0)?;
        let (record, order) =
            (slice(bytes, offset, size)?, (le(slot, 8, 8)?, le(slot, 16, 8)?, offset));
        page.is_regular &= offset % 8 == 0
            && before <= order
            && le(slot, 24, 2)? == crc_fast::checksum(Crc16IbmSdlc, record);
        page.records.push(record);
        before = order;
    }
    (page.records.iter().map(|it| it.len() as u64).sum::<u64>() <= first_free - 128).then_some(page)
}

/// Only the rows before the first bad page have numbers.
pub fn read_bare(file: &[u8], page_size: usize) -> Reading<'_> {
    let mut reading = Reading { rows: Vec::new(), is_sound: true };
    for (number, bytes) in (0..).zip(file.chunks(page_size)) {
        let is_own = |it: &Page<'_>| {
            (it.at(8, 8), it.at(72, 4), bytes.len()) == (number, 1, page_size)
                && !bytes[40..].starts_with(b"TUPVIEW")
        };
        let Some(page) = page(bytes).filter(is_own) else {
            return Reading { is_sound: false, ..reading };
        };
        reading.is_sound &= page.is_regular;
        reading.rows.extend(page.records.into_iter().map(Some));
    }
    reading
}

struct File<'a> {
    bytes: &'a [u8],
    page_size: u64,
    fingerprint: u64,
    /// Cleared by any bad page that is looked at.
    is_sound: Cell<bool>,
}

impl<'a> File<'a> {
    /// The page of this kind that takes the numbers from `number` up to `next`.
    fn page(&self, kind: u8, number: u64, next: u64) -> Option<Page<'a>> {
        let found = || {
            let len = (next - number).checked_mul(self.page_size)?;
            let page = page(slice(self.bytes, number.checked_mul(self.page_size)?, len)?)?;
            require(page.bytes[40..].starts_with(b"TUPVIEW") && page.bytes[47] == kind)?;
            let said = (page.at(8, 8), page.at(32, 8), page.at(72, 4), page.at(76, 8));
            (said == (number, len, 1, self.fingerprint)).then_some(page)
        };
        let found = found();
        self.note(found.as_ref().is_some_and(|page| page.is_regular));
        found
    }

    fn note(&self, rule_holds: bool) {
        self.is_sound.set(self.is_sound.get() && rule_holds);
    }

    fn descriptor(&self, kind: u8, first: u64, pages: u64) -> Option<()> {
        let piece = |number| Some(self.page(kind, number, number + 1)?.records.concat());
        let whole = (first..first + pages).map(piece).collect::<Option<Vec<_>>>()?.concat();
        has_fingerprint(&whole, self.fingerprint)
    }

    /// Fills in the rows under `posts`, which are those of node `node`. `levels` has the first page
    /// and the number of children of each level below that node, the lowest first.
    fn descend(
        &self,
        posts: &[Post],
        node: u64,
        (fanout, levels): (u64, &[(u64, u64)]),
        rows: &mut [Option<&'a [u8]>],
    ) {
        for (child, pair) in (node * fanout..).zip(posts.windows(2)) {
            let (start, end) = (pair[0], pair[1]);
            let listed = |page: &Page<'_>| page.checksum() == start.2;
            let Some((&(first, children), lower)) = levels.split_last() else {
                let places = &mut rows[start.0 as usize..end.0 as usize];
                let page = self.page(b'D', start.1, end.1).filter(listed);
                let records = page.map(|it| it.records).filter(|it| it.len() == places.len());
                places
                    .iter_mut()
                    .zip(records.into_iter().flatten())
                    .for_each(|(row, it)| *row = Some(it));
                continue;
            };
            let len = 20 * (fanout.min(children - child * fanout) + 1);
            let page = self.page(b'I', first + child, first + child + 1).filter(listed);
            let inner = page
                .filter(|it| it.has_one_record(len))
                .and_then(|it| super::parts::posts(it.records[0]));
            let place = |post: Post| (post.0, post.1);
            let is_enclosed =
                |it: &Vec<Post>| [it[0], it[it.len() - 1]].map(place) == [start, end].map(place);
            if let Some(inner) = inner.filter(is_enclosed) {
                self.descend(&inner, child, (fanout, lower), rows);
            }
        }
    }
}

pub fn read(bytes: &[u8], fields: u64) -> Option<Reading<'_>> {
    let page_size = le(bytes.last_chunk::<12>()?, 0, 8).filter(|&size| is_page_size(size))?;
    require((bytes.len() as u64).is_multiple_of(page_size))?;
    let last = bytes.len() as u64 / page_size - 1;
    let fingerprint = le(bytes, (last * page_size) as usize + 76, 8)?;
    let file = File { bytes, page_size, fingerprint, is_sound: true.into() };
    let root = file.page(b'R', last, last + 1)?;
    let [first, top, sections @ ..] = &root.records[..] else { return None };
    let (version, fanout, top) = (le(first, 0, 4)?, le(first, 4, 4)?, posts(top)?);
    require(first.len() == 24 && (version == 2 || version == 1 && sections.is_empty()))?;
    require((2..=page_size / 32).contains(&fanout))?;

    let (rows, data_end, _) = top[top.len() - 1];
    let (pages, pieces) = (le(first, 8, 8)?, le(first, 16, 8)?.div_ceil(page_size - 172));
    let head = if version == 2 { pieces } else { 0 };
    require((top[0].0, top[0].1) == (0, head) && data_end <= last && pages <= data_end)?;
    require(rows <= data_end * (page_size / 32) && pieces <= last)?;
    file.descriptor(b'S', data_end, pieces)?;
    file.note(version == 1 || file.descriptor(b'H', 0, pieces).is_some());

    let (mut levels, mut children, mut next) = (Vec::new(), pages, data_end + pieces);
    while children > fanout {
        levels.push((next, children));
        children = children.div_ceil(fanout);
        next += children;
    }
    require(top.len() as u64 == children + 1)?;
    let mut index = None;
    for record in sections {
        let (count, own) = section(record)?;
        let pages = next..next.checked_add(count).filter(|&end| end <= last)?;
        pages.clone().for_each(|number| drop(file.page(b'X', number, number + 1)));
        (index, next) = (own.zip(Some(pages.clone())).or(index), pages.end);
    }
    require(next == last)?;
    if let Some((own, pages)) = index {
        let (words, seal, per_page) = (le(own, 0, 8)?, le(own, 8, 8)?, (page_size - 172) / 8);
        require(words >= rows && words.div_ceil(per_page) == pages.end - pages.start)?;
        is_key(own.get(20..)?, fields)?;
        for (number, first) in pages.zip((0..words).step_by(per_page as usize)) {
            let is_right = |it: Page<'_>| {
                it.at(48, 8) == seal && it.has_one_record(8 * per_page.min(words - first))
            };
            file.note(file.page(b'X', number, number + 1).is_some_and(is_right));
        }
    }

    let mut rows = vec![None; rows as usize];
    file.descend(&top, 0, (fanout, &levels), &mut rows);
    Some(Reading { is_sound: file.is_sound.get() && !rows.contains(&None), rows })
}
