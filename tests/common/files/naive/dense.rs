//! Version 3, as docs/file-format.md has it.

use super::parts::{Reading, has_fingerprint, is_key, posts, section, slice};
use crate::files::contents::Post;
use crate::model::rules::{is_page_size, le, require};

struct Page<'a> {
    /// The kind, the label and the owner.
    role: (u8, u64, u64),
    checksum: u32,
    records: Vec<&'a [u8]>,
}

fn page(bytes: &[u8]) -> Option<Page<'_>> {
    let (len, checksum) = (le(bytes, 8, 4)?, le(bytes, 4, 4)? as u32);
    require(bytes.starts_with(b"TVP3") && crc_fast::crc32_iscsi(&bytes[8..]) == checksum)?;
    require(len == bytes.len() as u64 && le(bytes, 12, 4)? == len ^ 0xffff_ffff)?;
    let width = (2..=4).find(|width| len < 1 << (8 * width))?;
    let table = slice(bytes, 32, le(bytes, 32, width)?.checked_sub(32)?)?;
    let offsets: Vec<u64> =
        table.chunks(width).map(|it| le(it, 0, width)).collect::<Option<_>>()?;
    require(*offsets.last()? == len)?;
    let records =
        offsets.windows(2).map(|pair| slice(bytes, pair[0], pair[1].checked_sub(pair[0])?));
    let role = (bytes[23], le(bytes, 16, 7)?, le(bytes, 24, 8)?);
    Some(Page { role, checksum, records: records.collect::<Option<_>>()? })
}

/// Walks over the pages behind the descriptor.
struct Arrays<'a> {
    file: &'a [u8],
    seal: u64,
    number: u64,
    offset: u64,
}

impl<'a> Arrays<'a> {
    /// The record of each page of the next array, or `None` for a bad page. Each page has
    /// `overlap` items more than its share.
    fn take(
        &mut self,
        kind: u8,
        count: u64,
        (item_bytes, per_page, overlap): (u64, u64, u64),
    ) -> Option<Vec<Option<&'a [u8]>>> {
        let mut records = Vec::new();
        for first in (0..count).step_by(per_page as usize) {
            let len = 36 + (per_page.min(count - first) + overlap) * item_bytes;
            let page = page(slice(self.file, self.offset, len)?);
            let page = page.filter(|it| it.role == (kind, self.number, self.seal));
            records.push(page.filter(|it| it.records.len() == 1).map(|it| it.records[0]));
            (self.number, self.offset) = (self.number + 1, self.offset + len);
        }
        Some(records)
    }
}

const WORDS: (u64, u64, u64) = (8, 512, 0);
const POSTS: (u64, u64, u64) = (20, 256, 1);

fn root(file: &[u8]) -> Option<(Page<'_>, u64)> {
    let len =
        le(file.strip_suffix(b"TVE3")?.last_chunk::<4>()?, 0, 4).filter(|&len| len < 1 << 16)?;
    Some((page(slice(file, (file.len() as u64).checked_sub(len)?, len)?)?, len))
}

/// The version in a root that is intact in itself, as that of a later release would be.
pub fn version(file: &[u8]) -> Option<u64> {
    let (root, _) = root(file).filter(|(root, _)| root.role.0 == b'R')?;
    le(root.records.first()?, 0, 4)
}

pub fn read(file: &[u8], fields: u64) -> Option<Reading<'_>> {
    let (size, (root, root_len)) = (file.len() as u64, root(file)?);
    let [first, sections @ .., trailer] = &root.records[..] else { return None };
    require(first.len() == 48 && trailer.len() == 8 && le(first, 0, 4)? == 3)?;
    let [rows, pages, data_end, descriptor_len, seal] =
        [8, 16, 24, 32, 40].map(|at| le(first, at, 8).unwrap());
    let (page_size, fingerprint) = (le(first, 4, 4)?, root.role.2);
    require(root.role == (b'R', rows, fingerprint) && is_page_size(page_size))?;

    let head_len = descriptor_len.checked_add(36)?;
    let data_bytes = data_end.checked_sub(head_len)?;
    require(
        data_end < size
            && rows <= data_bytes / 2
            && pages <= rows
            && (pages == 0) == (data_bytes == 0),
    )?;
    let copy = |at, kind, label| {
        let page =
            page(slice(file, at, head_len)?).filter(|it| it.role == (kind, label, fingerprint))?;
        page.records.first().copied().filter(|it| has_fingerprint(it, fingerprint).is_some())
    };
    copy(data_end, b'S', rows)?;

    let mut arrays = Arrays { file, seal, number: pages + 2, offset: data_end + head_len };
    let row_map = arrays.take(b'M', rows.div_ceil(32), WORDS)?;
    let directory = arrays.take(b'I', pages, POSTS)?;
    let (mut is_sound, mut index) = (copy(0, b'H', page_size).is_some(), None);
    for record in sections {
        let (words, own) = section(record)?;
        is_sound &= !arrays.take(b'X', words, WORDS)?.contains(&None);
        index = index.or(own.zip(Some(words)));
    }
    require(arrays.offset + root_len == size)?;
    if let Some((own, words)) = index {
        require(words >= rows && le(own, 4, 4)? < 32)?;
        is_key(&own[8..], fields)?;
    }

    let posts_of = |(at, bytes): (usize, &Option<&[u8]>)| {
        let posts = posts((*bytes)?)?;
        let (first, last) = (posts[0], posts[posts.len() - 1]);
        require(if at == 0 {
            (first.0, first.1) == (0, head_len)
        } else {
            first.0 > 0 && first.1 > head_len
        })?;
        let is_last = at + 1 == directory.len();
        require(if is_last {
            (last.0, last.1) == (rows, data_end)
        } else {
            last.0 < rows && last.1 < data_end
        })?;
        Some(posts)
    };
    let nodes: Vec<Option<Vec<Post>>> = directory.iter().enumerate().map(posts_of).collect();
    let ends = |node: &Option<Vec<Post>>| {
        node.as_ref().map(|it| [it[0], it[it.len() - 1]].map(|post| (post.0, post.1)))
    };
    is_sound &= nodes
        .windows(2)
        .all(|pair| ends(&pair[0]).map(|it| it[1]) == ends(&pair[1]).map(|it| it[0]));

    let data_page = |number: usize| {
        let [start, end] = *nodes[number / 256].as_ref()?[number % 256..].first_chunk()?;
        let page = page(slice(file, start.1, end.1 - start.1)?)?;
        require(page.role == (b'D', start.0, fingerprint) && page.checksum == start.2)?;
        (page.records.len() as u64 == end.0 - start.0).then_some((start.0, page.records))
    };
    let data: Vec<_> = (0..pages as usize).map(data_page).collect();
    let row = |row: u64| {
        let cell = row as usize / 32;
        let word = le(row_map[cell / 512]?, cell % 512 * 8, 8)?;
        let starts = (0..=row % 32).filter(|bit| word >> bit & 1 == 1).count() as u64;
        let (first, records) =
            data.get(((word >> 32) + starts).checked_sub(1)? as usize)?.as_ref()?;
        records.get(row.checked_sub(*first)? as usize).copied()
    };
    let rows: Vec<_> = (0..rows).map(row).collect();
    Some(Reading { is_sound: is_sound && !rows.contains(&None) && !data.contains(&None), rows })
}
