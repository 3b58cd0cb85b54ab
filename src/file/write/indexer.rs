//! Making the index of a file that is being written.

use core::iter;

use zerocopy::little_endian::{U32, U64};

use crate::error::Result;
use crate::file::format::Post;
use crate::file::format::dense::Locators;
use crate::file::format::index::{FileKey, Index};
use crate::tuple::{TupleDesc, TupleView};

/// Tracks whether rows arrive in key order.
#[derive(Default)]
pub struct Sortedness {
    pub is_broken: bool,
    last: Vec<u8>,
    next: Vec<u8>,
}

impl Sortedness {
    /// Adds a row, which must be viewed with the key's descriptor.
    #[inline]
    pub fn add(&mut self, key: &FileKey, row: TupleView<'_>) -> Result<()> {
        if !self.is_broken {
            self.next.clear();
            key.desc.encode(row, &mut self.next)?;
            self.is_broken = self.next < self.last;
            core::mem::swap(&mut self.last, &mut self.next);
        }
        Ok(())
    }
}

pub(super) struct Indexer {
    key: FileKey,
    pub fields: Vec<U32>,
    sortedness: Sortedness,
    /// The hash of each row's key, in row order.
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
        let row = self.key.view(tuple)?;
        self.hashes.push(self.key.desc.united_hash(row));
        self.sortedness.add(&self.key, row)
    }

    /// Returns the number of places in the index. Nearly a fifth are spare, so that most entries
    /// lie within a cache line of their home place. More spare places would take the index, with
    /// its page headers, over 10 bytes per row.
    pub fn places(&self) -> u64 {
        let rows = self.hashes.len() as u64;
        rows + rows / 5 + rows / 32
    }

    /// Returns the record that describes the index in the root page, and the entry for each place.
    /// `posts` are the directory entries of the data pages.
    pub fn finish(self, posts: &[Post]) -> (Vec<u8>, impl Iterator<Item = U64> + use<>) {
        let (locators, places, mut entries) =
            (Locators::for_pages(posts), self.places(), self.hashes);
        let (mask, is_in_order) =
            (locators.mask(posts.len() as u64 - 1), !self.sortedness.is_broken);
        for (page, pair) in (0..).zip(posts.windows(2)) {
            for (slot, entry) in
                (0..).zip(&mut entries[pair[0].row() as usize..pair[1].row() as usize])
            {
                *entry = *entry & !mask | locators.of(page, slot);
            }
        }
        entries.sort_unstable();
        let index = Index { key: self.key, is_in_order, places, mask, unites_floats: true };
        (locators.record(places, is_in_order, &self.fields), spread(entries, index))
    }
}

/// Spreads the sorted entries over the places of the index. Each entry is repeated up to the next
/// entry's home place, or until the remaining entries need all the remaining places.
fn spread(entries: Vec<u64>, index: Index) -> impl Iterator<Item = U64> {
    let mut filled = 0;
    (0..entries.len()).flat_map(move |at| {
        let later = &entries[at + 1..];
        let next_home = later.first().map_or(index.places, |&next| index.home(next));
        let end = next_home.clamp(filled + 1, index.places - later.len() as u64);
        iter::repeat_n(entries[at].into(), (end - core::mem::replace(&mut filled, end)) as usize)
    })
}
