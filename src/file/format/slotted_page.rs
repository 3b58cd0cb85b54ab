//! MuduDB's slotted page as a part of a file: a bare one, or a `.tv` file of version 1 or 2.

use core::ops::Range;

use super::version::{PageKind, Span, check_fingerprint};
use crate::error::{Error, ErrorKind, Result};
use crate::page::{PageView, RawPage};

const TUPLE_VERSIONS: &[u32] = &[1];

/// The first seven bytes of the flags of a page of a `.tv` file. The eighth is its [`PageKind`].
const MARK: [u8; 7] = *b"TUPVIEW";

#[inline]
pub(super) fn is_marked(page: RawPage<'_>) -> bool {
    page.header().page_flags().to_le_bytes().starts_with(&MARK)
}

#[inline]
pub(super) fn kind_of(page: RawPage<'_>) -> Option<PageKind> {
    PageKind::of_letter(page.header().page_flags().to_le_bytes()[MARK.len()])
        .filter(|_| is_marked(page))
}

/// What every page of a file must agree with.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub page_size: u64,
    pub is_bare: bool,
    pub schema_hash: Option<u64>,
}

impl Rules {
    #[inline(always)]
    pub fn bytes_of(&self, pages: Range<u64>) -> Range<u64> {
        pages.start * self.page_size..pages.end * self.page_size
    }

    #[inline(never)]
    pub fn check<'a>(
        &self,
        bytes: &'a [u8],
        (number, kind): (u64, PageKind),
        checksums: bool,
    ) -> Result<PageView<'a>> {
        let page = PageView::checked(bytes, checksums)?;
        self.check_belongs(*page, number, kind).map(|()| page)
    }

    pub fn check_rows(&self, bytes: &[u8], span: &Span, checksums: bool) -> Result<()> {
        let page = self.check(bytes, (span.number, PageKind::Data), checksums)?;
        span.check_listed(checksums.then(|| page.stored_checksum()), page.len())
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
        if self.is_bare && is_marked(page) {
            return Err(Error::corrupt("the page belongs to a .tv file, not a bare one"));
        }
        if !self.is_bare
            && (kind_of(page), header.lsn()) != (Some(kind), page.as_bytes().len() as u64)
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
        self.schema_hash.map_or(Ok(()), |hash| check_fingerprint(hash, header.schema_hash()))
    }
}
