//! Predicts the bytes that a read is about to need, so that its cache misses can overlap. Nothing
//! here changes a result.
//!
//! A single read guesses the addresses and prefetches them. A batch works in stages instead, and
//! loads exactly the bytes that the next stage needs. It does not prefetch, because a processor
//! drops prefetches that come in a burst. It does not guess, because loading a wrong guess could
//! wait for the disk.

use super::dense::{ROWS_PER_CELL, page_in_word};
use super::dense_page::{HEADER_BYTES, page_len};
use super::index::NEAR;
use super::outline::Outline;
use super::version::Span;
use crate::file::storage::Fetch;
use crate::kernel::prefetch;

/// The cache lines that cover a narrow row and the error of a guess.
const ROW_LINES: usize = 5;

#[inline(always)]
fn guess<const LINES: usize>(bytes: &[u8]) {
    if !bytes.is_empty() {
        prefetch::<LINES>(bytes.as_ptr());
    }
}

impl<S: Fetch> Outline<S> {
    /// Prefetches the directory posts that the row map will lead to, assuming that all pages hold
    /// the same number of rows. Call it before reading the row map.
    #[inline(always)]
    pub fn guess_posts(&self, row: u64) {
        if let Some(dense) = self.dense() {
            let page = row.wrapping_mul(dense.pages_per_row) >> 32;
            guess::<ROW_LINES>(dense.directory.peek(&self.storage, page.saturating_sub(8), 1));
        }
    }

    /// Prefetches the row of a locator, assuming that each page ended at the next multiple of the
    /// page size. A page really starts about half a row later, which leaves room for error. Call it
    /// before reading the directory.
    #[inline(always)]
    pub fn guess_page(&self, locator: u64) {
        if let Some(dense) = self.dense().filter(|_| self.storage.keeps_rows()) {
            let (number, slot) = dense.locators.split(locator);
            let mark = number.wrapping_mul(self.page_size as u64);
            let row = page_len(1 << dense.locators.slot_bits, slot * dense.row_bytes);
            guess::<2>(self.storage.peek(number, mark, HEADER_BYTES as u64 + 2 * slot));
            guess::<ROW_LINES>(self.storage.peek(number, mark, row));
        }
    }

    /// Prefetches a slot and its row, assuming that all rows in the page have the same length.
    #[inline(always)]
    pub fn guess_record(&self, Span { number, bytes, rows, .. }: &Span, slot: usize) {
        if self.storage.keeps_rows() {
            let (len, count) = ((bytes.end - bytes.start) as u32, (rows.end - rows.start) as u32);
            let [slot, row] = self.frame.guess(len, count, slot as u32);
            guess::<1>(self.storage.peek(*number, bytes.start, slot.into()));
            guess::<ROW_LINES>(self.storage.peek(*number, bytes.start, row.into()));
        }
    }

    /// The posts of the page that holds a row.
    #[inline(always)]
    pub fn posts_of_row(&self, row: u64) -> &[u8] {
        let posts = self.dense().and_then(|dense| {
            let word = dense.row_map.peek(&self.storage, row / ROWS_PER_CELL, 1).first_chunk()?;
            let number = page_in_word(u64::from_le_bytes(*word), row);
            Some(dense.directory.peek(&self.storage, number, 2))
        });
        posts.unwrap_or_default()
    }

    #[inline(always)]
    pub fn posts_of_locator(&self, locator: u64) -> &[u8] {
        let posts = self
            .dense()
            .map(|it| it.directory.peek(&self.storage, it.locators.split(locator).0, 2));
        posts.unwrap_or_default()
    }

    /// The entries that a probe of the index reads first.
    #[inline(always)]
    pub fn entries_near(&self, place: u64) -> &[u8] {
        let entries =
            self.dense().map(|it| it.index().peek(&self.storage, place.saturating_sub(1), NEAR));
        entries.unwrap_or_default()
    }

    /// The start of a slot.
    #[inline(always)]
    pub fn slot_ahead(&self, Span { number, bytes, .. }: &Span, slot: usize) -> &[u8] {
        let [within, _] = self.frame.guess((bytes.end - bytes.start) as u32, 1, slot as u32);
        self.storage.peek(*number, bytes.start, within.into()).get(..4).unwrap_or_default()
    }

    /// A record, where its slot claims that it is.
    #[inline(always)]
    pub fn record_ahead(&self, Span { number, bytes, .. }: &Span, slot: usize) -> &[u8] {
        let page =
            self.storage.peek(*number, bytes.start, 0).get(..(bytes.end - bytes.start) as usize);
        page.and_then(|page| page.get(self.frame.record(page, slot)?)).unwrap_or_default()
    }
}
