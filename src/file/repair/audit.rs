//! Holding an index to the rows of its file, in one pass and no memory.
//!
//! Each side adds up its entries, mixed by a secret that no file can have been made for.

use std::hash::{BuildHasher, RandomState};

use crate::error::{Error, Result};
use crate::file::format::index::Index;
use crate::file::format::{Outline, Span};
use crate::file::storage::Fetch;
use crate::file::write::Sortedness;

/// It is given the pages that have no other fault, in order.
pub(super) struct Audit<'a, S> {
    file: &'a Outline<S>,
    index: &'a Index,
    secret: RandomState,
    /// What the rows have added, less what the index has.
    balance: u64,
    rows: u64,
    places: u64,
    last_entry: Option<u64>,
    sortedness: Sortedness,
}

impl<'a, S: Fetch> Audit<'a, S> {
    /// `None` if the file has no index.
    pub fn new(file: &'a Outline<S>) -> Option<Self> {
        let (index, (secret, sortedness)) = (file.index.as_ref()?, Default::default());
        Some(Self {
            file,
            index,
            secret,
            balance: 0,
            rows: 0,
            places: 0,
            last_entry: None,
            sortedness,
        })
    }

    pub fn add_rows(&mut self, page: &[u8], span: &Span) -> Result<()> {
        let Index { key, mask, unites_floats, .. } = self.index;
        let too_narrow = || Error::corrupt("the index has too few bits for the slots of this page");
        for (slot, tuple) in self.file.frame.records(page).enumerate() {
            let row = key.view(tuple)?;
            self.sortedness.add(key, row)?;
            let hash = if *unites_floats { key.desc.united_hash(row) } else { key.desc.hash(row) };
            let entry = hash & !mask | self.file.locator(span, slot).ok_or_else(too_narrow)?;
            self.balance = self.balance.wrapping_add(self.secret.hash_one(entry));
            self.rows += 1;
        }
        Ok(())
    }

    /// Takes any page but one of rows. The root, which is the last, settles the account.
    pub fn add_page(&mut self, storage: &S, number: u64) -> Result<()> {
        if number + 1 == self.file.page_count {
            return self.settle();
        }
        let Some(first) = self.file.first_place(number) else { return Ok(()) };
        for entry in self.file.entries(storage, first)?.starting_at(first) {
            let entry = u64::from_le_bytes(*entry);
            match self.last_entry.replace(entry) {
                Some(last) if last > entry => {
                    return Err(Error::corrupt("the index is out of order"));
                }
                Some(last) if last == entry => {}
                _ => self.balance = self.balance.wrapping_sub(self.secret.hash_one(entry)),
            }
            self.places += 1;
        }
        Ok(())
    }

    fn settle(&self) -> Result<()> {
        let has_seen_all =
            (self.rows, self.places) == (self.file.numbered_rows().0, self.index.places);
        if has_seen_all && self.balance != 0 {
            return Err(Error::corrupt("the index does not list the keys of the rows"));
        }
        if self.index.is_in_order && self.sortedness.is_broken {
            return Err(Error::corrupt("the rows are not in the key order that the root claims"));
        }
        Ok(())
    }
}
