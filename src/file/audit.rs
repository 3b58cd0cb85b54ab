//! Holding an index to the rows of its file, in one pass and no memory.
//!
//! Each side adds up its entries, mixed by a secret that no file can have been made for.

use std::hash::{BuildHasher, RandomState};

use super::fetch::Fetch;
use super::index::Index;
use super::indexer::Sortedness;
use crate::error::{Error, Result};
use crate::page::PageView;

/// It is given the pages that have no other fault, in order.
pub(super) struct Audit<'a> {
    index: &'a Index,
    secret: RandomState,
    /// What the rows have added, less what the index has.
    balance: u64,
    rows: u64,
    pages: u64,
    last_entry: Option<u64>,
    sortedness: Sortedness,
}

impl<'a> Audit<'a> {
    pub fn new(index: &'a Index) -> Self {
        let (secret, sortedness) = Default::default();
        Self { index, secret, balance: 0, rows: 0, pages: 0, last_entry: None, sortedness }
    }

    pub fn add_rows(&mut self, page: PageView<'_>, first_row: u64) -> Result<()> {
        for (row, (_, tuple)) in (first_row..).zip(page.records()) {
            let entry = self.sortedness.add(&self.index.key, tuple)? & !self.index.row_mask | row;
            self.balance = self.balance.wrapping_add(self.secret.hash_one(entry));
            self.rows += 1;
        }
        Ok(())
    }

    /// Takes any page but one of rows. The root, which is the last, settles the account.
    pub fn add_page(&mut self, pages: &impl Fetch, number: u64) -> Result<()> {
        if number + 1 == pages.page_count() {
            return self.settle();
        }
        if !self.index.pages.contains(&number) {
            return Ok(());
        }
        for entry in self.index.page(pages, number - self.index.pages.start)?.entries() {
            match self.last_entry.replace(entry.get()) {
                Some(last) if last > entry.get() => {
                    return Err(Error::corrupt("the index is out of order"));
                }
                Some(last) if last == entry.get() => {}
                _ => self.balance = self.balance.wrapping_sub(self.secret.hash_one(entry.get())),
            }
        }
        self.pages += 1;
        Ok(())
    }

    fn settle(&self) -> Result<()> {
        let Index { rows, pages, is_in_order, .. } = self.index;
        let has_seen_all = (self.rows, self.pages) == (*rows, pages.end - pages.start);
        if has_seen_all && self.balance != 0 {
            return Err(Error::corrupt("the index does not list the keys of the rows"));
        }
        if *is_in_order && self.sortedness.is_broken {
            return Err(Error::corrupt("the rows are not in the key order that the root claims"));
        }
        Ok(())
    }
}
