//! A file that is all in memory, as pages, each checked on first use and then remembered.

use core::ops::Range;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytes::Bytes;

use super::fetch::{Fetch, Rules};
use super::format::Post;
use super::mark::PageKind;
use crate::error::{Error, Result};
use crate::page::PageView;

pub(super) struct Store {
    pub bytes: Bytes,
    pub rules: Rules,
    /// A bit for each page. The bytes never change, so the bits order no other memory.
    checked: Box<[AtomicU32]>,
}

impl Store {
    pub fn new(bytes: Bytes, rules: Rules) -> Self {
        let checked = (0..=bytes.len() / rules.page_size / 32).map(|_| AtomicU32::new(0)).collect();
        Self { bytes, rules, checked }
    }

    /// The data page between two posts of the directory.
    #[inline(always)]
    pub fn data_page(&self, span: &[Post; 2]) -> Result<PageView<'_>> {
        self.listed(span).map(PageView::already_checked)
    }

    /// A page of a bare file.
    pub fn bare_page(&self, number: u64) -> Result<PageView<'_>> {
        self.page(number..number + 1, PageKind::Data, |_| Ok(())).map(PageView::already_checked)
    }
}

impl Fetch for Store {
    type Bytes<'a> = &'a [u8];

    #[inline(always)]
    fn rules(&self) -> &Rules {
        &self.rules
    }

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    #[inline(always)]
    fn unchecked(&self, pages: Range<u64>) -> Result<&[u8]> {
        let rest = &self.bytes[pages.start as usize * self.rules.page_size..];
        let len = (pages.end - pages.start) as usize * self.rules.page_size;
        rest.get(..len).ok_or_else(|| Error::truncated(len, rest.len()).in_page(pages.start))
    }

    #[inline(always)]
    fn page(
        &self,
        pages: Range<u64>,
        kind: PageKind,
        more: impl FnOnce(PageView<'_>) -> Result<()>,
    ) -> Result<&[u8]> {
        let (number, bytes) = (pages.start, self.unchecked(pages)?);
        let (word, bit) = (&self.checked[number as usize / 32], 1 << (number % 32));
        if word.load(Relaxed) & bit == 0 {
            let checked = self.rules.check(bytes, number, kind).and_then(more);
            checked.map_err(|error| error.in_page(number))?;
            word.fetch_or(bit, Relaxed);
        }
        Ok(bytes)
    }

    fn afresh(&self) -> Self {
        Self::new(self.bytes.clone(), Rules { checksums: true, ..self.rules })
    }
}
