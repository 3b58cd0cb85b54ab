//! A file's bytes as pages, each checked on first use and then remembered.

use core::ops::Range;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytes::Bytes;

use super::format::Post;
use super::mark::{PageKind, is_marked};
use crate::error::{Error, ErrorKind, Result};
use crate::page::{PageView, RawPage, compare_checksums};

const TUPLE_VERSIONS: &[u32] = &[1];

/// What every page of a file must agree with.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub page_size: usize,
    pub bare: bool,
    pub checksums: bool,
    pub schema_hash: Option<u64>,
}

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

    /// A last page that is cut short counts.
    pub fn page_count(&self) -> u64 {
        self.bytes.len().div_ceil(self.rules.page_size) as u64
    }

    /// For `pages` within [`Self::page_count`].
    #[inline(always)]
    pub fn slice(&self, pages: Range<u64>) -> Result<&[u8]> {
        let rest = &self.bytes[pages.start as usize * self.rules.page_size..];
        let len = (pages.end - pages.start) as usize * self.rules.page_size;
        rest.get(..len).ok_or_else(|| Error::truncated(len, rest.len()).in_page(pages.start))
    }

    /// The page that takes up `pages`. It is checked, also by `more`, unless it has passed before.
    #[inline(always)]
    pub fn page<'a>(
        &'a self,
        pages: Range<u64>,
        kind: PageKind,
        more: impl FnOnce(PageView<'a>) -> Result<()>,
    ) -> Result<PageView<'a>> {
        let (number, bytes) = (pages.start, self.slice(pages)?);
        let (word, bit) = (&self.checked[number as usize / 32], 1 << (number % 32));
        if word.load(Relaxed) & bit == 0 {
            self.check(bytes, number, kind)
                .and_then(more)
                .map_err(|error| error.in_page(number))?;
            word.fetch_or(bit, Relaxed);
        }
        Ok(PageView::already_checked(bytes))
    }

    /// The data page between two posts of the directory.
    #[inline(always)]
    pub fn data_page(&self, span: &[Post; 2]) -> Result<PageView<'_>> {
        self.page(span[0].page()..span[1].page(), PageKind::Data, |page| {
            self.check_listed(*page, span)
        })
    }

    /// A page of a bare file.
    pub fn bare_page(&self, number: u64) -> Result<PageView<'_>> {
        self.page(number..number + 1, PageKind::Data, |_| Ok(()))
    }

    #[inline(never)]
    fn check<'a>(&self, bytes: &'a [u8], number: u64, kind: PageKind) -> Result<PageView<'a>> {
        let page = PageView::checked(bytes, self.rules.checksums)?;
        self.check_belongs(*page, number, kind)?;
        Ok(page)
    }

    /// Checks that a page which is good in itself is the one that this file needs at `number`.
    #[inline]
    pub fn check_belongs(&self, page: RawPage<'_>, number: u64, kind: PageKind) -> Result<()> {
        let header = page.header();
        if header.page_id() != number {
            return Err(Error::corrupt(format!(
                "the page is out of place: it says it is page {}",
                header.page_id()
            )));
        }
        if self.rules.bare && is_marked(page) {
            return Err(Error::corrupt("the page belongs to a .tv file, not a bare one"));
        }
        if !self.rules.bare
            && (header.page_flags(), header.lsn()) != (kind.flags(), page.as_bytes().len() as u64)
        {
            return Err(Error::corrupt(format!(
                "the page is not marked as a {kind:?} page of this size"
            )));
        }
        let found = header.tuple_format_version();
        if !TUPLE_VERSIONS.contains(&found) {
            return Err(ErrorKind::UnsupportedFormatVersion {
                format: "tuple",
                found,
                supported: TUPLE_VERSIONS,
            }
            .into());
        }
        match self.rules.schema_hash {
            Some(hash) if hash != header.schema_hash() => {
                let why = format!(
                    "the page's schema hash is {:#018x}, not {hash:#018x}",
                    header.schema_hash()
                );
                Err(ErrorKind::SchemaMismatch(why.into()).into())
            }
            _ => Ok(()),
        }
    }

    /// Checks that a data page is the one that the directory lists between these posts.
    #[inline]
    pub fn check_listed(&self, page: RawPage<'_>, [start, end]: &[Post; 2]) -> Result<()> {
        self.check_link(page, start)?;
        let (expected, found) = (end.row() - start.row(), page.header().record_count().into());
        if expected == found {
            Ok(())
        } else {
            Err(ErrorKind::CountMismatch { expected, found }.into())
        }
    }

    /// Catches a stale or foreign page, whose own checksum is right.
    #[inline]
    pub fn check_link(&self, page: RawPage<'_>, post: &Post) -> Result<()> {
        if !self.rules.checksums {
            return Ok(());
        }
        compare_checksums(
            "not the page that the directory lists: its",
            post.checksum.get(),
            page.stored_checksum(),
        )
    }
}
