//! Versions 1 and 2, which are made of slotted pages. They are read, and no longer written.
//!
//! ```text
//! | head | data pages | descriptor | directory | sections | root |
//! ```
//!
//! Version 1 has no head and no sections. A page's number is its offset over the page size.

use core::ops::Range;

use zerocopy::little_endian::{U32, U64};

use super::index::{self, Entries, Index};
use super::slotted_page::{Rules, kind_of};
use super::tree::{Tree, holds_one_record};
use super::version::*;
use crate::error::{Error, Result};
use crate::file::storage::{Fetch, Role};
use crate::kernel::{Overlay, overlay};
use crate::page::{HEADER_BYTES, PageView, RawPage, SLOT_BYTES, Tailer, max_record_len};
use crate::tuple::TupleDesc;

overlay! {
    /// The first record of the root. The second is the directory's top node, and any others are sections.
    struct Root {
        version: U32,
        fanout: U32,
        data_pages: U64,
        descriptor_len: U64,
    }
}

overlay! {
    /// The index's own part of its record in the root. The number of each of the key's fields follows.
    struct IndexHead {
        places: U64,
        /// A value that every page of the index also holds. It ties those pages to this file's
        /// rows.
        seal: U64,
        is_in_order: U32,
    }
}

/// Where everything lies, which follows from the root. The ranges are of page numbers.
pub struct Slotted {
    rules: Rules,
    tree: Tree,
    head: Range<u64>,
    descriptor: Range<u64>,
    sections: Range<u64>,
    index: Range<u64>,
    places: u64,
    seal: u64,
}

impl Slotted {
    /// The last page, if a file that ends in these bytes has one that says it is a root.
    pub(super) fn find_root<'a, F: Fetch>(file: &'a F, end: &[u8]) -> Result<Option<F::Bytes<'a>>> {
        let size = Tailer::overlay_end(end).map(|tailer| tailer.lsn.get());
        let size =
            size.filter(|&size| check_page_size(size).is_ok() && file.size().is_multiple_of(size));
        let page = size.map(|size| file.read(file.size() - size..file.size())).transpose()?;
        Ok(page.filter(|page| RawPage::new(page).ok().and_then(kind_of) == Some(PageKind::Root)))
    }

    /// Reads the root, and gives the bytes of the descriptor to `describe`.
    pub(super) fn open(
        file: &impl Fetch,
        root: &[u8],
        describe: impl FnOnce(Result<&[u8]>) -> Result<TupleDesc>,
    ) -> Result<(Self, Facts)> {
        let last = file.size() / root.len() as u64 - 1;
        let in_root = |error: Error| error.in_page(last);
        let page = PageView::checked(root, file.compares_checksums()).map_err(in_root)?;
        let (mut this, root, index) = Self::parse(page, last).map_err(in_root)?;
        let encoded = this.read_descriptor(file, PageKind::Descriptor);
        let stored = describe(encoded.as_deref().map_err(Error::clone)).map_err(|error| {
            let number = error.page().unwrap_or(this.descriptor.start);
            error.in_page(number)
        })?;
        let index = index.map(|own| this.read_index(own, &stored)).transpose().map_err(in_root)?;
        let facts = Facts {
            version: root.version.get(),
            stored,
            page_size: page.as_bytes().len(),
            page_count: last + 1,
            data_pages: this.head.end..this.descriptor.start,
            data_page_count: root.data_pages.get(),
            data_offset: this.rules.bytes_of(this.head.clone()).end,
            index,
            checksum: page.stored_checksum(),
        };
        Ok((this, facts))
    }

    /// Parses the root, which is page `number`. It also gives the index's own part of the root.
    fn parse(page: PageView<'_>, number: u64) -> Result<(Self, &Root, Option<&[u8]>)> {
        let (page_size, schema_hash) = (page.as_bytes().len(), Some(page.header().schema_hash()));
        let rules = Rules { page_size: page_size as u64, is_bare: false, schema_hash };
        let record = page.record(0).map_err(|_| malformed_root())?;
        let version = read_version(record, &[1, 2])?;
        rules.check_belongs(*page, number, PageKind::Root)?;

        let root = Root::overlay(record).ok_or_else(malformed_root)?;
        let most_records = if version == 1 { 2 } else { usize::MAX };
        if !(2..=most_records).contains(&page.len())
            || !(2..=page_size / SLOT_BYTES).contains(&(root.fanout.get() as usize))
        {
            return Err(malformed_root());
        }
        let (mut sections, mut index, mut own) = (number..number, 0..0, None);
        for (_, record) in page.records().skip(2).rev() {
            let (section, body) = Section::read(record)?;
            let start = sections.start.checked_sub(section.len.get()).ok_or_else(malformed_root)?;
            if section.tag == Section::INDEX && own.is_none() {
                (index, own) = (start..sections.start, Some(body));
            }
            sections.start = start;
        }
        let top = Post::overlay_all(page.record(1)?).ok_or_else(malformed_root)?;
        let data_end = top.last().ok_or_else(malformed_root)?.start();
        let parts = root.descriptor_len.get().div_ceil(max_record_len(page_size) as u64);
        let descriptor = data_end..data_end.saturating_add(parts);
        let head = 0..if version == 1 { 0 } else { parts };
        let (data, fanout) = ((head.end, root.data_pages.get()), root.fanout.get().into());
        let tree = Tree::new(rules, top, data, fanout, descriptor.end..sections.start)?;
        Ok((Self { rules, tree, head, descriptor, sections, index, places: 0, seal: 0 }, root, own))
    }

    fn read_index(&mut self, own: &[u8], stored: &TupleDesc) -> Result<Index> {
        let (head, fields) = IndexHead::overlay_start(own).ok_or_else(index::malformed)?;
        (self.places, self.seal) = (head.places.get(), head.seal.get());
        let pages = self.places.div_ceil(self.places_per_page());
        if self.places < self.tree.rows() || pages != self.index.end - self.index.start {
            return Err(index::malformed());
        }
        Ok(Index {
            key: index::read_key(fields, stored)?,
            is_in_order: head.is_in_order.get() != 0,
            places: self.places,
            mask: index::mask_below(self.tree.rows()),
            unites_floats: false,
        })
    }

    fn places_per_page(&self) -> u64 {
        (max_record_len(self.rules.page_size as usize) / size_of::<u64>()) as u64
    }

    fn places_in(&self, number: u64) -> Range<u64> {
        let first = (number - self.index.start) * self.places_per_page();
        first..self.places.min(first + self.places_per_page())
    }

    /// Puts together the head or the descriptor.
    fn read_descriptor(&self, file: &impl Fetch, kind: PageKind) -> Result<Vec<u8>> {
        let pages = if kind == PageKind::Head { &self.head } else { &self.descriptor };
        let (mut encoded, checksums) = (Vec::new(), file.compares_checksums());
        for number in pages.clone() {
            let bytes = file.read(self.locate_page(number).1).map_err(|it| it.in_page(number))?;
            let page = self.rules.check(&bytes, (number, kind), checksums);
            let parts = page.map_err(|error| error.in_page(number))?.records();
            parts.for_each(|(_, part)| encoded.extend_from_slice(part));
        }
        if let Some(hash) = self.rules.schema_hash.filter(|_| checksums) {
            check_descriptor(&encoded, hash).map_err(|error| error.in_page(pages.start))?;
        }
        Ok(encoded)
    }

    #[inline(never)]
    fn check_entries(&self, page: &[u8], number: u64, checksums: bool) -> Result<()> {
        let page = self.rules.check(page, (number, PageKind::Section), checksums)?;
        if page.header().tuple_flags() != self.seal {
            return Err(Error::corrupt("the page is of the index of another file"));
        }
        if !holds_one_record(page, self.places_in(number).count() * size_of::<u64>()) {
            let why = "the page of the index does not hold one record of the right size";
            return Err(Error::corrupt(why));
        }
        Ok(())
    }
}

impl Version for Slotted {
    fn numbered_rows(&self, _: &impl Fetch) -> (u64, Option<&Error>) {
        (self.tree.rows(), None)
    }

    fn span_of_row(&self, file: &impl Fetch, row: u64) -> Result<Span, Blocked> {
        self.tree.descend(file, row, Post::row)
    }

    fn span_of_page(&self, file: &impl Fetch, number: u64) -> Result<Span, Blocked> {
        self.tree.descend(file, number, Post::start)
    }

    fn check_rows(&self, page: &[u8], span: &Span, checksums: bool) -> Result<()> {
        self.rules.check_rows(page, span, checksums)
    }

    fn entries<'a, F: Fetch>(&self, file: &'a F, place: u64) -> Result<Entries<F::Bytes<'a>>> {
        let number = self.index.start + place / self.places_per_page();
        let check = |page: &[u8]| self.check_entries(page, number, file.compares_checksums());
        let page = file.page(number, self.rules.bytes_of(number..number + 1), Role::Guide, check);
        let page = page.map_err(|error| error.in_page(number))?;
        Ok(Entries { page, start: HEADER_BYTES, places: self.places_in(number) })
    }

    /// Here a locator is the number of a row.
    fn follow(&self, file: &impl Fetch, row: u64) -> Result<(Span, usize)> {
        if row >= self.tree.rows() {
            return Err(index::dangling());
        }
        let span = self.span_of_row(file, row).map_err(|blocked| blocked.error)?;
        let slot = (row - span.rows.start) as usize;
        Ok((span, slot))
    }

    fn locator(&self, span: &Span, slot: usize) -> Option<u64> {
        Some(span.rows.start + slot as u64)
    }

    fn first_place(&self, number: u64) -> Option<u64> {
        self.index.contains(&number).then(|| self.places_in(number).start)
    }

    fn locate_page(&self, number: u64) -> (PageKind, Range<u64>) {
        let kind = match number {
            _ if number < self.head.end => PageKind::Head,
            _ if number < self.descriptor.end => PageKind::Descriptor,
            _ if number < self.sections.start => PageKind::Directory,
            _ if number < self.sections.end => PageKind::Section,
            _ => PageKind::Root,
        };
        (kind, self.rules.bytes_of(number..number + 1))
    }

    /// The link from a directory page's parent is not checked here, but on the way to its data
    /// pages.
    fn check_other(&self, file: &impl Fetch, number: u64, page: &[u8]) -> Result<()> {
        let kind = self.locate_page(number).0;
        if self.index.contains(&number) {
            return self.check_entries(page, number, true);
        }
        self.rules.check(page, (number, kind), true)?;
        if kind == PageKind::Head && number == 0
            || kind == PageKind::Descriptor && number == self.descriptor.start
        {
            // A fault in a later page of the descriptor is reported when that page is checked.
            let fault = self.read_descriptor(file, kind).err();
            return fault.filter(|fault| fault.page() == Some(number)).map_or(Ok(()), Err);
        }
        Ok(())
    }
}
