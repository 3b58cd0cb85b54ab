//! Version 3, which every writer writes. docs/file-format.md specifies it.
//!
//! ```text
//! | head | data pages | descriptor | row map | directory | sections | root |
//! ```
//!
//! The data pages are numbered from 0. The head comes next by number, and then the others in order.

use core::ops::Range;

use zerocopy::little_endian::{U32, U64};

use super::array::{Array, ITEMS_AT};
use super::dense_page::{self, Identity, page_len};
use super::index::{self, Entries, Index};
use super::version::*;
use crate::error::{Error, Result};
use crate::file::storage::Fetch;
use crate::kernel::{Overlay, overlay};
use crate::tuple::TupleDesc;

/// The version of the `.tv` format that is written. Files of every earlier version are read.
pub const FORMAT_VERSION: u32 = 3;

/// The rows that one word of the row map covers. Its lower half has a bit for each, which is set if
/// the row starts a page. Its upper half counts the pages that start before these rows.
pub(super) const ROWS_PER_CELL: u64 = 32;

/// The most data pages, as the row map counts them in 32 bits.
pub const MAX_DATA_PAGES: usize = u32::MAX as usize;

overlay! {
    /// The first record of the root. Any sections follow it, and the last record is the [`Trailer`].
    pub struct Root {
        pub version: U32,
        pub page_size: U32,
        pub rows: U64,
        pub data_pages: U64,
        /// The offset at which the last data page ends.
        pub data_end: U64,
        pub descriptor_len: U64,
        /// The `owner` value of every page between the descriptor and the root. It ties those pages
        /// to this file's rows.
        pub seal: U64,
    }
}

overlay! {
    /// The last bytes of the file.
    pub struct Trailer {
        root_len: U32,
        magic: [u8; 4],
    }
}

impl Trailer {
    /// This differs from a page's magic number. Otherwise a file that was cut just after the start
    /// of a page would seem to end in a root.
    const MAGIC: [u8; 4] = *b"TVE3";
    /// Limits the root's size, so that a damaged length cannot cause a large allocation.
    const MOST_ROOT_BYTES: u64 = u16::MAX as u64;

    /// Returns the trailer for a root in which it follows `records`.
    pub fn after(records: &[&[u8]]) -> Self {
        let bytes = records.iter().map(|record| record.len()).sum::<usize>() + size_of::<Self>();
        let root_len = page_len(records.len() as u64 + 1, bytes as u64) as u32;
        Self { root_len: root_len.into(), magic: Self::MAGIC }
    }

    /// The length of the root, if a file that ends in these bytes is of this version.
    pub(super) fn root_len(end: &[u8]) -> Option<u64> {
        let trailer = Self::overlay_end(end)?;
        let len = trailer.root_len.get().into();
        (trailer.magic == Self::MAGIC && (1..=Self::MOST_ROOT_BYTES).contains(&len)).then_some(len)
    }
}

overlay! {
    /// The index's own part of its record in the root. The number of each of the key's fields follows.
    struct IndexHead {
        is_in_order: U32,
        slot_bits: U32,
    }
}

/// How the lower bits of an entry of the index name a data page and, below that, a slot.
#[derive(Clone, Copy, Default)]
pub struct Locators {
    pub(super) slot_bits: u32,
}

impl Locators {
    /// With just enough bits for the slots of these pages.
    pub fn for_pages(posts: &[Post]) -> Self {
        let most = posts.windows(2).map(|pair| pair[1].row() - pair[0].row()).max();
        Self { slot_bits: index::mask_below(most.unwrap_or(0)).count_ones() }
    }

    pub fn mask(self, data_pages: u64) -> u64 {
        self.of(index::mask_below(data_pages), (1 << self.slot_bits) - 1)
    }

    #[inline(always)]
    pub fn of(self, page: u64, slot: u64) -> u64 {
        page << self.slot_bits | slot
    }

    #[inline(always)]
    pub(super) fn split(self, locator: u64) -> (u64, u64) {
        (locator >> self.slot_bits, locator & ((1 << self.slot_bits) - 1))
    }

    /// The root's record of an index.
    pub fn record(self, places: u64, is_in_order: bool, fields: &[U32]) -> Vec<u8> {
        let section = Section { tag: Section::INDEX, is_required: U32::ZERO, len: places.into() };
        let head = IndexHead {
            is_in_order: u32::from(is_in_order).into(),
            slot_bits: self.slot_bits.into(),
        };
        [section.stored_bytes(), head.stored_bytes(), U32::bytes_of(fields)].concat()
    }
}

/// The words of the row map, for the data pages between these posts.
pub fn row_map(posts: &[Post]) -> impl Iterator<Item = U64> {
    let (end, pages) = posts.split_last().expect("a post follows the last page");
    let mut before = 0;
    (0..end.row().div_ceil(ROWS_PER_CELL)).map(move |cell| {
        let inside = pages[before..].iter().take_while(|post| post.row() / ROWS_PER_CELL == cell);
        let starts = inside.fold(0_u32, |bits, post| bits | 1 << (post.row() % ROWS_PER_CELL));
        let word = (before as u64) << 32 | u64::from(starts);
        before += starts.count_ones() as usize;
        word.into()
    })
}

/// The data page that a word of the row map claims for one of its rows.
#[inline(always)]
pub(super) fn page_in_word(word: u64, row: u64) -> u64 {
    let starts_so_far = (word as u32) << (ROWS_PER_CELL - 1 - row % ROWS_PER_CELL);
    ((word >> 32) + u64::from(starts_so_far.count_ones())).wrapping_sub(1)
}

/// Where everything lies, which follows from the root.
pub struct Dense {
    rows: u64,
    data: Range<u64>,
    fingerprint: u64,
    page_size: u64,
    /// This and `row_bytes` are averages for prefetch guesses. This one is in units of 2^-32.
    pub(super) pages_per_row: u64,
    pub(super) row_bytes: u64,
    pub row_map: Array<U64>,
    pub directory: Array<Post>,
    pub sections: Vec<Array<U64>>,
    /// The position of the index among the sections.
    index: usize,
    pub(super) locators: Locators,
    /// The number and the offset of the root.
    root: (u64, u64),
    size: u64,
}

impl Dense {
    /// Lays out a file, given the number of words in each section. Returns `None` if the file would
    /// be impossibly large.
    pub fn new(root: &Root, fingerprint: u64, sections: &[u64]) -> Option<Self> {
        let (rows, seal, data_end) = (root.rows.get(), root.seal.get(), root.data_end.get());
        let descriptor_len =
            Some(root.descriptor_len.get()).filter(|&len| len <= MOST_DESCRIPTOR_BYTES as u64);
        let descriptor = page_len(1, descriptor_len?);
        let mut next = (root.data_pages.get().checked_add(2)?, data_end.checked_add(descriptor)?);
        let row_map = Array::new(PageKind::RowMap, rows.div_ceil(ROWS_PER_CELL), seal, &mut next);
        let directory = Array::new(PageKind::Directory, root.data_pages.get(), seal, &mut next);
        let section = |&words: &u64| Array::new(PageKind::Section, words, seal, &mut next);
        let sections = sections.iter().map(section).collect();
        (next.1 <= i64::MAX as u64).then_some(Self {
            rows,
            pages_per_row: (root.data_pages.get() << 32) / rows.max(1),
            row_bytes: (data_end / rows.max(1)).min(1 << 30).saturating_sub(2),
            data: descriptor..data_end,
            fingerprint,
            page_size: root.page_size.get().into(),
            row_map,
            directory,
            sections,
            index: 0,
            locators: Locators::default(),
            root: next,
            size: 0,
        })
    }

    /// Parses a root page that has passed its own checks. Also returns the body of the index's
    /// record, if there is one.
    fn parse(page: &[u8], fingerprint: u64) -> Result<(Self, Option<&[u8]>)> {
        let mut records = dense_page::records(page);
        let first = records.next().ok_or_else(malformed_root)?;
        read_version(first, &[FORMAT_VERSION])?;
        let root = Root::overlay(first).ok_or_else(malformed_root)?;
        if records.next_back().is_none_or(|trailer| trailer.len() != size_of::<Trailer>()) {
            return Err(malformed_root());
        }
        let sections = records.map(Section::read).collect::<Result<Vec<_>>>()?;
        let words = Vec::from_iter(sections.iter().map(|(section, _)| section.len.get()));
        let mut this = Self::new(root, fingerprint, &words).ok_or_else(miscounted_root)?;
        let index = sections.iter().position(|(section, _)| section.tag == Section::INDEX);
        (this.index, this.size) = (index.unwrap_or(0), this.root.1 + page.len() as u64);
        Ok((this, index.map(|index| sections[index].1)))
    }

    /// Returns the size of the file that this root was written for.
    pub(super) fn claimed_size(root: &[u8]) -> Option<u64> {
        Self::parse(root, 0).ok().map(|(this, _)| this.size)
    }

    /// Reads the root, and gives the bytes of the descriptor to `describe`.
    pub(super) fn open(
        file: &impl Fetch,
        root_len: u64,
        describe: impl FnOnce(Result<&[u8]>) -> Result<TupleDesc>,
    ) -> Result<(Self, Facts)> {
        let page = file.read(file.size().saturating_sub(root_len)..file.size())?;
        let (header, identity) = dense_page::check(&page, file.compares_checksums())
            .map_err(|fault| Error::corrupt(format!("the root page is damaged: {fault}")))?;
        let (mut this, index) = Self::parse(&page, identity.owner)?;
        let (pages, bytes) = (this.directory.len, this.data.end.checked_sub(this.data.start));
        if this.size != file.size() {
            return Err(miscounted_root());
        }
        if !(this.rows.min(1)..=this.rows.min(MAX_DATA_PAGES as u64)).contains(&pages)
            || bytes.is_none_or(|bytes| this.rows > bytes / 2 || (pages == 0 && bytes > 0))
        {
            return Err(overfull_root());
        }
        let page_size = check_page_size(this.page_size).map_err(|_| malformed_root())?;
        this.check_identity(identity, this.root.0)?;

        let descriptor = file.read(this.locate_page(pages + 1).1);
        let encoded = descriptor
            .as_ref()
            .map_err(Error::clone)
            .and_then(|page| this.check_descriptor(page, pages + 1, file.compares_checksums()));
        let stored = describe(encoded).map_err(|error| error.in_page(pages + 1))?;
        let index = index.map(|own| this.read_index(own, &stored)).transpose()?;
        let facts = Facts {
            version: FORMAT_VERSION,
            stored,
            page_size,
            page_count: this.root.0 + 1,
            data_pages: 0..pages,
            data_page_count: pages,
            data_offset: this.data.start,
            index,
            checksum: header.checksum.get(),
        };
        Ok((this, facts))
    }

    fn read_index(&mut self, own: &[u8], stored: &TupleDesc) -> Result<Index> {
        let (head, fields) = IndexHead::overlay_start(own).ok_or_else(index::malformed)?;
        let (array, slot_bits) = (&self.sections[self.index], head.slot_bits.get());
        if array.len < self.rows || slot_bits >= u32::BITS {
            return Err(index::malformed());
        }
        self.locators = Locators { slot_bits };
        Ok(Index {
            key: index::read_key(fields, stored)?,
            is_in_order: head.is_in_order.get() != 0,
            places: array.len,
            mask: self.locators.mask(self.directory.len),
            unites_floats: true,
        })
    }

    /// Returns the identity that the head, the descriptor or the root must have.
    pub fn identity(&self, kind: PageKind) -> Identity {
        let label = if kind == PageKind::Head { self.page_size } else { self.rows };
        Identity { kind, label, owner: self.fingerprint }
    }

    fn check_identity(&self, found: Identity, number: u64) -> Result<()> {
        check_place(self.identity(self.locate_page(number).0), found)
    }

    fn check_descriptor<'p>(
        &self,
        page: &'p [u8],
        number: u64,
        checksums: bool,
    ) -> Result<&'p [u8]> {
        self.check_identity(dense_page::check(page, checksums)?.1, number)?;
        let encoded = dense_page::records(page).next().unwrap_or_default();
        if checksums {
            check_descriptor(encoded, self.fingerprint)?;
        }
        Ok(encoded)
    }

    /// Checks the posts of the directory's page that lists this data page.
    #[inline(never)]
    fn check_posts(&self, page: u64, posts: &[Post]) -> Result<()> {
        let pages = self.directory.items_in(self.directory.page_of(page));
        let (start, end) =
            (Post::new(0, self.data.start, 0), Post::new(self.rows, self.data.end, 0));
        let (first, last) = (&posts[0], &posts[posts.len() - 1]);
        let starts_right =
            if pages.start == 0 { start.meets(first) } else { start.is_before(first) };
        let ends_right =
            if pages.end == self.directory.len { last.meets(&end) } else { last.is_before(&end) };
        let is_sound = starts_right && ends_right && posts.is_sorted_by(Post::is_before);
        is_sound.then_some(()).ok_or_else(disordered_posts)
    }

    #[cold]
    fn blocked_row(&self, row: u64, error: Error) -> Blocked {
        let page = self.row_map.page_of(row / ROWS_PER_CELL);
        let resume = Seek::Row(self.row_map.items_in(page).end * ROWS_PER_CELL);
        Blocked { error: error.in_page(page), resume }
    }

    /// Checks that the row map leads every row of a data page to that page.
    pub(super) fn check_mapped(&self, file: &impl Fetch, span: &Span) -> Result<()> {
        let Range { start, end } = span.rows;
        // The page number never decreases within a word, so checking both ends of each is enough.
        let words =
            (start / ROWS_PER_CELL + 1..end.div_ceil(ROWS_PER_CELL)).map(|it| it * ROWS_PER_CELL);
        let mut rows = words.flat_map(|row| [row - 1, row]).chain([start, end - 1]);
        rows.try_for_each(|row| self.span_of_row(file, row).map(drop))
            .map_err(|blocked| blocked.error)
    }

    /// Returns the index's array. The file must have an index.
    #[inline(always)]
    pub(super) fn index(&self) -> &Array<U64> {
        &self.sections[self.index]
    }
}

#[inline]
fn check_place(expected: Identity, found: Identity) -> Result<()> {
    if (expected.kind, expected.label) != (found.kind, found.label) {
        return Err(Error::corrupt("the page is out of place"));
    }
    check_fingerprint(expected.owner, found.owner)
}

impl Version for Dense {
    #[inline(always)]
    fn numbered_rows(&self, _: &impl Fetch) -> (u64, Option<&Error>) {
        (self.rows, None)
    }

    #[inline(always)]
    fn span_of_row(&self, file: &impl Fetch, row: u64) -> Result<Span, Blocked> {
        let cell = row / ROWS_PER_CELL;
        let page = self.row_map.page(file, cell, |_| Ok(()));
        let [word] = Array::<U64>::at(&page.map_err(|error| self.blocked_row(row, error))?, cell);
        let number = page_in_word(word.get(), row);
        if number < self.directory.len
            && let span = self.span_of_page(file, number)?
            && span.rows.contains(&row)
        {
            return Ok(span);
        }
        Err(self.blocked_row(row, Error::corrupt("the row map does not agree with the directory")))
    }

    #[inline(always)]
    fn span_of_page(&self, file: &impl Fetch, number: u64) -> Result<Span, Blocked> {
        let page = self.directory.page(file, number, |posts| self.check_posts(number, posts));
        let page = page.map_err(|error| {
            let resume = Seek::Page(self.directory.items_in(self.directory.page_of(number)).end);
            Blocked { error, resume }
        })?;
        let [start, end] = Array::<Post>::at(&page, number);
        Ok(Span {
            number,
            next: number + 1,
            bytes: start.start()..end.start(),
            rows: start.row()..end.row(),
            checksum: Some(start.checksum.get()),
        })
    }

    #[inline(never)]
    fn check_rows(&self, page: &[u8], span: &Span, checksums: bool) -> Result<()> {
        let (header, found) = dense_page::check(page, checksums)?;
        let label = span.position(0).row.unwrap_or(found.label);
        check_place(Identity { label, ..self.identity(PageKind::Data) }, found)?;
        span.check_listed(checksums.then(|| header.checksum.get()), dense_page::count(page))
    }

    #[inline(always)]
    fn entries<'a, F: Fetch>(&self, file: &'a F, place: u64) -> Result<Entries<F::Bytes<'a>>> {
        let array = self.index();
        let page = array.page(file, place, |_| Ok(()))?;
        Ok(Entries { page, start: ITEMS_AT, places: array.items_in(array.page_of(place)) })
    }

    #[inline(always)]
    fn follow(&self, file: &impl Fetch, locator: u64) -> Result<(Span, usize)> {
        let (number, slot) = self.locators.split(locator);
        if number < self.directory.len
            && let span = self.span_of_page(file, number).map_err(|blocked| blocked.error)?
            && slot < span.rows.end - span.rows.start
        {
            return Ok((span, slot as usize));
        }
        Err(index::dangling())
    }

    fn locator(&self, span: &Span, slot: usize) -> Option<u64> {
        (slot >> self.locators.slot_bits == 0).then(|| self.locators.of(span.number, slot as u64))
    }

    fn first_place(&self, number: u64) -> Option<u64> {
        let array =
            self.sections.get(self.index).filter(|array| array.pages().contains(&number))?;
        Some(array.items_in(number).start)
    }

    fn locate_page(&self, number: u64) -> (PageKind, Range<u64>) {
        match (number - self.directory.len, self.words_in(number)) {
            (0, _) => (PageKind::Head, 0..self.data.start),
            (1, _) => (PageKind::Descriptor, self.data.end..self.data.end + self.data.start),
            (_, Some(array)) => (array.kind, array.bytes_of(number)),
            _ if number == self.root.0 => (PageKind::Root, self.root.1..self.size),
            _ => (PageKind::Directory, self.directory.bytes_of(number)),
        }
    }

    fn check_other(&self, _: &impl Fetch, number: u64, page: &[u8]) -> Result<()> {
        match (self.locate_page(number).0, self.words_in(number)) {
            (_, Some(array)) => array.check(page, number, true).map(drop),
            (PageKind::Directory, _) => {
                let posts = self.directory.check(page, number, true)?;
                self.check_posts(self.directory.items_in(number).start, posts)
            }
            (PageKind::Root, _) => self.check_identity(dense_page::check(page, true)?.1, number),
            _ => self.check_descriptor(page, number, true).map(drop),
        }
    }
}

impl Dense {
    /// Returns the row map or the section that contains page `number`.
    fn words_in(&self, number: u64) -> Option<&Array<U64>> {
        let section = self.sections.partition_point(|array| array.pages().end <= number);
        let mut arrays = [&self.row_map].into_iter().chain(self.sections.get(section));
        arrays.find(|array| array.pages().contains(&number))
    }
}
