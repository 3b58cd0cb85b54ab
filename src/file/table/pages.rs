//! A table as pages: how many there are, and which rows lie in them.

use bytes::Bytes;
use zerocopy::little_endian::U64;

use super::files::Files;
use super::parts::{Table, TupleFile};
use super::storage::Storage;
use crate::error::{Error, Result};
use crate::file::format::commit::PartFacts;
use crate::file::format::{FORMAT_VERSION, Frame, Outline, Seek, Walk};
use crate::page::PageView;

impl<S: Storage> Table<S> {
    /// Returns the table's only file. Fails if there are several, because page numbers are per
    /// file.
    pub(in crate::file) fn only_file(&self) -> Result<&Outline<S>> {
        if self.slots.len() != 1 {
            return Err(
                self.blame(Error::invalid_input("each file has pages of its own; name one"))
            );
        }
        Ok(&self.part(0)?.file)
    }

    /// A checked data page of MuduDB's layout.
    pub(crate) fn slotted_page(&self, number: u64) -> Result<S::Bytes<'_>> {
        let file = self.only_file()?;
        if file.frame != Frame::Slotted {
            let why = "the file's pages are not of MuduDB's layout; `inspect_page` shows any page";
            return Err(self.blame(Error::invalid_input(why)));
        }
        file.data_span(number).and_then(|span| file.data_page(&span)).map_err(|it| self.blame(it))
    }

    /// Like `slotted_page`, but returns bytes that do not borrow from the table.
    #[cfg(feature = "mududb")]
    pub(crate) fn shared_page(&self, number: u64) -> Result<Bytes> {
        Ok(self.only_file()?.storage.share_whole(self.slotted_page(number)?))
    }

    /// Returns the page number and the slot of a row within [its file](Self::file_of). Neither that
    /// page nor the row is validated.
    ///
    /// # Errors
    /// Fails if there is no such row, or if a page needed to locate it is damaged.
    pub fn locate(&self, row: u64) -> Result<(u64, usize)> {
        self.place_of(row).map(|(_, span, slot)| (span.number, slot))
    }

    /// Returns the row in this slot of this data page, after validating it.
    ///
    /// # Errors
    /// Fails if the table has several files, if there is no such page or slot, or if the page or
    /// the row is damaged.
    pub fn record(&self, page: u64, slot: usize) -> Result<S::Row<'_>> {
        let file = self.only_file()?;
        let found =
            file.data_span(page).and_then(|span| match file.frame.count(&file.data_page(&span)?) {
                count if slot < count => Ok(span),
                count => Err(Error::out_of_range("slot", slot as u64, count as u64).in_page(page)),
            });
        self.part(0)?.row(&found.map_err(|error| self.blame(error))?, slot)
    }

    fn total(&self, listed: fn(&PartFacts) -> U64, open: fn(&Outline<S>) -> u64) -> u64 {
        match &self.shared.files {
            Files::Open(files) => files.iter().map(|file| open(file)).sum(),
            Files::Listed(it) => it.commit.parts.iter().map(|part| listed(&part.facts).get()).sum(),
        }
    }

    /// Returns the total size of the table's files, in bytes.
    pub fn size(&self) -> u64 {
        self.total(|part| part.size, |file| file.storage.size())
    }

    /// Returns the number of pages in all the table's files, including pages of metadata. In format
    /// versions 1 and 2, an oversized page counts as several.
    pub fn page_count(&self) -> u64 {
        self.total(|part| part.pages, |file| file.page_count)
    }

    /// Returns the number of pages that hold rows, in all the table's files.
    pub fn data_page_count(&self) -> u64 {
        self.total(|part| part.data_pages, |file| file.data_page_count)
    }

    /// Returns the file's [page size](crate::file::WriteOptions::page_size). For a folder, it is
    /// the page size of the rows that were added last.
    pub fn page_size(&self) -> usize {
        match &self.shared.files {
            Files::Open(files) => files[files.len() - 1].page_size,
            Files::Listed(listed) => listed.commit.page_size,
        }
    }

    /// Returns the file's format version, or 0 for a bare file.
    ///
    /// For a folder with commits, it is the format version in which new parts are written. For a
    /// folder without commits, it is the format version of the newest file. To get the version of a
    /// folder's contents, use [`folder_version`](Self::folder_version).
    pub fn version(&self) -> u32 {
        self.shared.files.newest().map_or(FORMAT_VERSION, |file| file.version)
    }

    /// Returns `true` if the table is a bare file: one that holds only pages, with no descriptor or
    /// page directory.
    pub fn is_bare(&self) -> bool {
        self.shared.files.newest().is_some_and(Outline::is_bare)
    }

    /// Returns a checksum that depends on all the table's rows: the checksum of the file's root
    /// page, or the low 32 bits of the checksum of the folder's commit.
    ///
    /// It is 0 for a bare file. For a folder without commits, it is the checksum of the newest file
    /// alone.
    pub fn checksum(&self) -> u32 {
        match &self.shared.files {
            Files::Open(files) => files[files.len() - 1].checksum,
            Files::Listed(listed) => listed.commit.checksum as u32,
        }
    }
}

impl TupleFile {
    /// Returns a data page in MuduDB's layout, after validating it. Bare files and `.tv` files of
    /// format versions 1 and 2 have that layout.
    ///
    /// # Errors
    /// Fails if the table has several files, if its pages have another layout, if there is no such
    /// data page, or if the page is damaged.
    pub fn page(&self, number: u64) -> Result<PageView<'_>> {
        self.slotted_page(number).map(|page| PageView::already_checked(page).searchable())
    }

    /// Returns an iterator that yields the result of [`page`](Self::page) for each data page, in
    /// order.
    pub fn pages(&self) -> impl Iterator<Item = Result<PageView<'_>>> + Clone {
        let (file, mut failure) =
            self.only_file().map_or_else(|it| (None, Some(it)), |it| (Some(it), None));
        let mut walk = Walk::from(Seek::Page(file.map_or(0, |file| file.data_pages.start)));
        std::iter::from_fn(move || {
            let Some(file) = file else { return failure.take().map(Err) };
            let span = walk.next(file, &file.storage)?.map_err(|error| self.blame(error));
            Some(span.and_then(|span| self.page(span.number)))
        })
    }

    /// Returns all the bytes of the file. For a folder the result is empty; use
    /// [`files`](Self::files) to get at its parts.
    #[inline]
    pub fn bytes(&self) -> &Bytes {
        static NONE: Bytes = Bytes::new();
        let file = self.shared.files.newest().filter(|_| self.shared.origin.folder.is_none());
        file.map_or(&NONE, |file| &file.storage.bytes)
    }
}
