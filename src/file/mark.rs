//! How a page says that it is part of a `.tv` file.

use super::format::check_page_size;
use crate::page::RawPage;

/// The first seven bytes of every page's flags. The eighth is its [`PageKind`].
const MARK: [u8; 7] = *b"TUPVIEW";

/// What a page of a `.tv` file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[non_exhaustive]
pub enum PageKind {
    /// Rows. The tuple id of each is its number.
    Data = b'D',
    /// Part of the schema and its layout.
    Descriptor = b'S',
    /// A node of the tree that finds a row's page.
    Directory = b'I',
    /// The last page, from which all others are found.
    Root = b'R',
    /// Part of the copy of the descriptor that starts a file of version 2.
    Head = b'H',
    /// Part of a section, such as the index of the key.
    Section = b'X',
}

impl PageKind {
    #[inline]
    pub(super) fn flags(self) -> u64 {
        let [a, b, c, d, e, f, g] = MARK;
        u64::from_le_bytes([a, b, c, d, e, f, g, self as u8])
    }
}

/// What a page of a `.tv` file says of itself, unchecked, for looking into damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PageMark {
    /// `None` if this release has no such kind.
    pub kind: Option<PageKind>,
    /// Its bytes, unless that is no valid page size.
    pub size: Option<usize>,
}

impl PageMark {
    /// `None` for a page of a bare file. The start of a larger page will do.
    pub fn of(page: RawPage<'_>) -> Option<Self> {
        use PageKind::*;
        let (flags, size) = (page.header().page_flags(), page.header().lsn());
        is_marked(page).then(|| Self {
            kind: [Data, Descriptor, Directory, Root, Head, Section]
                .into_iter()
                .find(|kind| kind.flags() == flags),
            size: check_page_size(size).ok(),
        })
    }
}

#[inline]
pub(super) fn is_marked(page: RawPage<'_>) -> bool {
    page.header().page_flags().to_le_bytes().starts_with(&MARK)
}
