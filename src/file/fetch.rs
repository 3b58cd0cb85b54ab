//! Where pages come from, and what each must agree with. All that knows the format is built on this.

use core::ops::{Deref, Range};

use super::format::Post;
use super::mark::{PageKind, is_marked};
use crate::error::{Error, ErrorKind, Result};
use crate::page::{PageView, RawPage, compare_checksums};

const TUPLE_VERSIONS: &[u32] = &[1];

/// The pages of one file. Every range lies within [`Self::page_count`].
pub(super) trait Fetch {
    type Bytes<'a>: Deref<Target = [u8]>
    where
        Self: 'a;

    fn rules(&self) -> &Rules;

    fn size(&self) -> u64;

    fn unchecked(&self, pages: Range<u64>) -> Result<Self::Bytes<'_>>;

    /// The page that takes up `pages`. It is checked, also by `more`, unless it has passed before.
    fn page(
        &self,
        pages: Range<u64>,
        kind: PageKind,
        more: impl FnOnce(PageView<'_>) -> Result<()>,
    ) -> Result<Self::Bytes<'_>>;

    /// The same file, with checksums, and with no page taken on trust.
    fn afresh(&self) -> Self;

    /// A last page that is cut short counts.
    fn page_count(&self) -> u64 {
        self.size().div_ceil(self.rules().page_size as u64)
    }

    /// The data page between two posts of the directory.
    #[inline(always)]
    fn listed(&self, span: &[Post; 2]) -> Result<Self::Bytes<'_>> {
        self.page(span[0].page()..span[1].page(), PageKind::Data, |page| {
            self.rules().check_listed(*page, span)
        })
    }
}

/// What every page of a file must agree with.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub page_size: usize,
    pub bare: bool,
    pub checksums: bool,
    pub schema_hash: Option<u64>,
}

impl Rules {
    #[inline(never)]
    pub fn check<'a>(&self, bytes: &'a [u8], number: u64, kind: PageKind) -> Result<PageView<'a>> {
        let page = PageView::checked(bytes, self.checksums)?;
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
        if self.bare && is_marked(page) {
            return Err(Error::corrupt("the page belongs to a .tv file, not a bare one"));
        }
        if !self.bare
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
        match self.schema_hash {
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
        if !self.checksums {
            return Ok(());
        }
        compare_checksums(
            "not the page that the directory lists: its",
            post.checksum.get(),
            page.stored_checksum(),
        )
    }
}
