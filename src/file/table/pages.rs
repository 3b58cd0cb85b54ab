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
    /// The file of a table that has only one, as page numbers count within a file.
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

    /// The same page with an owner.
    #[cfg(feature = "mududb")]
    pub(crate) fn shared_page(&self, number: u64) -> Result<Bytes> {
        Ok(self.only_file()?.storage.share_whole(self.slotted_page(number)?))
    }

    /// The page and the slot of a row, within [its file](Self::file_of). Neither is checked.
    ///
    /// # Errors
    /// Fails if there is no such row, or if a page on the way to it is bad.
    pub fn locate(&self, row: u64) -> Result<(u64, usize)> {
        self.place_of(row).map(|(_, span, slot)| (span.number, slot))
    }

    /// Validates the row in a slot of a data page.
    ///
    /// # Errors
    /// Fails if the table has several files, if there is no such page or slot, or if the page or the row is bad.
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

    /// The bytes in all the files.
    pub fn size(&self) -> u64 {
        self.total(|part| part.size, |file| file.storage.size())
    }

    /// The pages of all the files, metadata included. In versions 1 and 2, an oversized page counts as several.
    pub fn page_count(&self) -> u64 {
        self.total(|part| part.pages, |file| file.page_count)
    }

    /// The pages of all the files that hold rows.
    pub fn data_page_count(&self) -> u64 {
        self.total(|part| part.data_pages, |file| file.data_page_count)
    }

    /// The [page size](crate::file::WriteOptions::page_size) of the file, or of a folder's latest rows.
    pub fn page_size(&self) -> usize {
        match &self.shared.files {
            Files::Open(files) => files[files.len() - 1].page_size,
            Files::Listed(listed) => listed.commit.page_size,
        }
    }

    /// The version of the file's format, or 0 for a bare file. A folder gives that of its new parts;
    /// its own is [`folder_version`](Self::folder_version).
    pub fn version(&self) -> u32 {
        self.shared.files.newest().map_or(FORMAT_VERSION, |file| file.version)
    }

    /// Whether the file is pages only, with no descriptor or directory.
    pub fn is_bare(&self) -> bool {
        self.shared.files.newest().is_some_and(Outline::is_bare)
    }

    /// The checksum of the file's root or the folder's commit, which depends on all its rows. It is
    /// 0 for a bare file. A folder that has no commits gives that of its newest file.
    pub fn checksum(&self) -> u32 {
        match &self.shared.files {
            Files::Open(files) => files[files.len() - 1].checksum,
            Files::Listed(listed) => listed.commit.checksum as u32,
        }
    }
}

impl TupleFile {
    /// A checked page of a bare file. A data page of a `.tv` file of version 1 or 2 has that layout too.
    ///
    /// # Errors
    /// Fails if the table is of another kind, if there is no such data page, or if the page is bad.
    pub fn page(&self, number: u64) -> Result<PageView<'_>> {
        self.slotted_page(number).map(|page| PageView::already_checked(page).searchable())
    }

    /// What [`page`](Self::page) gives for each data page, in order.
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

    /// All the bytes of the file. A folder has none of its own; [`files`](Self::files) gives its parts.
    #[inline]
    pub fn bytes(&self) -> &Bytes {
        static NONE: Bytes = Bytes::new();
        let file = self.shared.files.newest().filter(|_| self.shared.origin.folder.is_none());
        file.map_or(&NONE, |file| &file.storage.bytes)
    }
}
