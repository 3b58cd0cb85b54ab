//! Checks that an index matches the rows of its file, in one pass and constant memory.
//!
//! The entries that the rows imply and the entries that the index holds are each hashed and summed,
//! and the two sums must be equal. The hash has a random key, so a file cannot be crafted to make
//! different entries give the same sum.

use std::hash::{BuildHasher, RandomState};

use crate::error::{Error, Result};
use crate::file::format::index::Index;
use crate::file::format::{Outline, Span};
use crate::file::storage::Fetch;
use crate::file::write::Sortedness;

/// The state of the check. It must be given, in order, the pages that have no other fault.
#[derive(Default)]
pub(super) struct Audit {
    secret: RandomState,
    /// The sum of the hashes from the rows, minus the sum of the hashes from the index.
    balance: u64,
    rows: u64,
    places: u64,
    last_entry: Option<u64>,
    sortedness: Sortedness,
}

impl Audit {
    pub fn add_rows<S: Fetch>(
        &mut self,
        file: &Outline<S>,
        page: &[u8],
        span: &Span,
    ) -> Result<()> {
        let Some(Index { key, mask, unites_floats, .. }) = &file.index else { return Ok(()) };
        let too_narrow = || Error::corrupt("the index has too few bits for the slots of this page");
        for (slot, tuple) in file.frame.records(page).enumerate() {
            let row = key.view(tuple)?;
            self.sortedness.add(key, row)?;
            let hash = if *unites_floats { key.desc.united_hash(row) } else { key.desc.hash(row) };
            let entry = hash & !mask | file.locator(span, slot).ok_or_else(too_narrow)?;
            self.balance = self.balance.wrapping_add(self.secret.hash_one(entry));
            self.rows += 1;
        }
        Ok(())
    }

    /// Adds a page that is not a data page. The root page comes last, and triggers the final
    /// comparison.
    pub fn add_page<S: Fetch>(
        &mut self,
        file: &Outline<S>,
        storage: &S,
        number: u64,
    ) -> Result<()> {
        let Some(index) = &file.index else { return Ok(()) };
        if number + 1 == file.page_count {
            return self.settle(file.numbered_rows().0, index);
        }
        let Some(first) = file.first_place(number) else { return Ok(()) };
        for entry in file.entries(storage, first)?.starting_at(first) {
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

    fn settle(&self, rows: u64, index: &Index) -> Result<()> {
        let has_seen_all = (self.rows, self.places) == (rows, index.places);
        if has_seen_all && self.balance != 0 {
            return Err(Error::corrupt("the index does not list the keys of the rows"));
        }
        if index.is_in_order && self.sortedness.is_broken {
            return Err(Error::corrupt("the rows are not in the key order that the root claims"));
        }
        Ok(())
    }
}
