//! Making the index of a file that is being written.

use core::iter;

use zerocopy::IntoBytes;
use zerocopy::little_endian::U32;

use super::format::{Post, Section};
use super::index::{FileKey, IndexHead, TAG, home, places_per_page, row_mask};
use crate::error::Result;
use crate::layout::descriptor::CRC;
use crate::tuple::TupleDesc;

/// Follows whether rows come in the order of their keys.
#[derive(Default)]
pub(super) struct Sortedness {
    pub is_broken: bool,
    last: Vec<u8>,
    next: Vec<u8>,
}

impl Sortedness {
    /// Returns the hash of the tuple's key.
    #[inline]
    pub fn add(&mut self, key: &FileKey, tuple: &[u8]) -> Result<u64> {
        let view = key.view(tuple)?;
        if !self.is_broken {
            self.next.clear();
            key.desc.encode(view, &mut self.next)?;
            self.is_broken = self.next < self.last;
            core::mem::swap(&mut self.last, &mut self.next);
        }
        Ok(key.desc.hash(view))
    }
}

pub(super) struct Indexer {
    key: FileKey,
    fields: Vec<U32>,
    sortedness: Sortedness,
    /// By row.
    hashes: Vec<u64>,
}

impl Indexer {
    pub fn new(stored: &TupleDesc, names: &[String]) -> Result<Self> {
        let key = FileKey::new(stored, names.iter().map(String::as_str))?;
        let fields = names.iter().filter_map(|name| stored.schema().index_of(name));
        let fields = fields.map(|index| U32::new(index as u32)).collect();
        Ok(Self { key, fields, sortedness: Sortedness::default(), hashes: Vec::new() })
    }

    #[inline]
    pub fn add(&mut self, tuple: &[u8]) -> Result<()> {
        self.sortedness.add(&self.key, tuple).map(|hash| self.hashes.push(hash))
    }

    /// Gives `put` the seal and the record of each page, and returns the section's record. `posts`
    /// are those of the data pages.
    pub fn finish(
        self,
        posts: &[Post],
        page_size: usize,
        mut put: impl FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let (mut entries, mut seal) = (self.hashes, CRC.digest());
        let (rows, per_page) = (entries.len() as u64, places_per_page(page_size));
        seal.update(posts.as_bytes());
        seal.update(self.fields.as_bytes());
        let (seal, row_mask) = (seal.finalize(), row_mask(rows));
        entries.iter_mut().zip(0..).for_each(|(entry, row)| *entry = *entry & !row_mask | row);
        entries.sort_unstable();

        // With a fifth of the places spare, most entries lie within a cache line of their home.
        let places = rows + rows / 4;
        let (mut spread, mut record) = (spread(&entries, row_mask, places), Vec::new());
        for _ in 0..places.div_ceil(per_page) {
            record.clear();
            record.extend(spread.by_ref().take(per_page as usize).map(u64::to_le_bytes));
            put(seal, record.as_flattened())?;
        }
        let section =
            Section { tag: TAG, is_required: U32::ZERO, pages: places.div_ceil(per_page).into() };
        let is_in_order = u32::from(!self.sortedness.is_broken).into();
        let head = IndexHead { places: places.into(), seal: seal.into(), is_in_order };
        Ok([section.as_bytes(), head.as_bytes(), self.fields.as_bytes()].concat())
    }
}

/// Each entry is repeated until the next one's home, or until the places left are all needed.
fn spread(entries: &[u64], row_mask: u64, places: u64) -> impl Iterator<Item = u64> {
    let mut filled = 0;
    entries.iter().enumerate().flat_map(move |(index, &entry)| {
        let later = &entries[index + 1..];
        let next_home = later.first().map_or(places, |&next| home(next, row_mask, places));
        let end = next_home.clamp(filled + 1, places - later.len() as u64);
        iter::repeat_n(entry, (end - core::mem::replace(&mut filled, end)) as usize)
    })
}
