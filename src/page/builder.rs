//! Writing a page in the caller's buffer.

use core::{fmt, mem};

use super::layout::{
    HEADER_BYTES, MAGIC, NO_PAGE, PageHeader, PageSlot, RECORD_ALIGN, SLOT_BYTES, TAILER_BYTES,
    Tailer, VERSION, check_len, page_checksum, record_checksum, slot_at,
};
use super::raw::RawPage;
use super::view::PageView;
use crate::error::{ErrorKind, Result};
use crate::kernel::Overlay;

/// Creates or edits a page in your buffer, producing the bytes that MuduDB would write. It never
/// allocates.
///
/// The page is valid once the builder is gone: [`finish`](Self::finish) updates the checksums, and
/// so does dropping the builder, for example after a `?` or a panic. A call that fails changes
/// nothing, but earlier calls stay in effect.
///
/// Records are identified by timestamp and tuple id, as in [`PageView::find`]. They stay packed:
/// removing or resizing a record moves the records above it. The free space is therefore always
/// contiguous, and it is filled with zeros.
///
/// ```
/// use tupleview::page::PageBuilder;
///
/// let mut buffer = vec![0; 8192];
/// let mut builder = PageBuilder::new(&mut buffer, 3)?;
/// builder.set_links(None, Some(2)).set_lsn(40).push(1, 1, b"first")?;
/// builder.finish();
///
/// let mut builder = PageBuilder::resume(&mut buffer)?;
/// builder.set_lsn(41).push(2, 1, b"second")?;
/// builder.replace(2, 1, b"a longer one")?;
/// builder.remove(1, 1)?;
/// assert_eq!(builder.finish().find(2, 1), Some(&b"a longer one"[..]));
/// # Ok::<(), tupleview::Error>(())
/// ```
pub struct PageBuilder<'a> {
    // A push keeps all its state in the header, so a writer can let go of the buffer between records.
    pub(super) bytes: &'a mut [u8],
    pub(super) is_regular: bool,
    /// Whether it is known that no records overlap, which spares an edit a look at every slot.
    pub(super) is_disjoint: bool,
    /// The slot of a record that was lent out, and whose checksum is still to be renewed.
    pub(super) lent: Option<usize>,
}

impl<'a> PageBuilder<'a> {
    /// Clears all of `buffer` and starts an empty page in it. The page has no links and uses tuple
    /// format 1. Its LSN, flags and schema hash are 0.
    ///
    /// # Errors
    /// Fails if `buffer` is shorter than 4096 bytes, or longer than `u32::MAX` bytes.
    pub fn new(buffer: &'a mut [u8], page_id: u64) -> Result<Self> {
        check_len(buffer.len())?;
        buffer.fill(0);
        let free_bytes = buffer.len() - HEADER_BYTES - TAILER_BYTES;
        let mut builder = Self::of_own(buffer);
        let header = builder.set_links(None, None).set_tuple_format_version(1).header_mut();
        header.magic = MAGIC;
        header.version.set(VERSION);
        header.page_id.set(page_id);
        header.first_free.set(HEADER_BYTES as u32);
        header.last_record.set(HEADER_BYTES as u32);
        header.free_bytes.set(free_bytes as u32);
        Ok(builder)
    }

    /// Checks the existing page in `buffer`, and returns a builder that edits it. To edit a page
    /// repeatedly and check it only once, use a [`Frame`](super::Frame).
    ///
    /// # Errors
    /// Fails if `buffer` does not hold a page that [`PageView::new`] accepts. The buffer is then
    /// left unchanged.
    #[inline]
    pub fn resume(buffer: &'a mut [u8]) -> Result<Self> {
        let page = PageView::new(buffer)?;
        let (free_space, is_regular) = (page.free_space(), page.is_regular);
        buffer[free_space].fill(0);
        Ok(Self { bytes: buffer, is_regular, is_disjoint: false, lent: None })
    }

    /// Wraps a page that a builder has started, without checking it. Its checksums may be stale.
    #[inline]
    pub(crate) fn of_own(bytes: &'a mut [u8]) -> Self {
        Self { bytes, is_regular: true, is_disjoint: true, lent: None }
    }

    /// Returns the header in its current state.
    #[inline]
    pub fn header(&self) -> &PageHeader {
        self.raw().header()
    }

    /// Returns a view of the page in its current state, for reading and finding records. The view
    /// is up to date, except that its checksums may be stale.
    #[inline]
    pub fn view(&self) -> PageView<'_> {
        PageView::already_checked(self.bytes).with_regularity(self.is_regular)
    }

    /// Sets the numbers of the previous and the next page in the table's chain of pages.
    pub fn set_links(&mut self, previous: Option<u64>, next: Option<u64>) -> &mut Self {
        self.header_mut().previous.set(previous.unwrap_or(NO_PAGE));
        self.header_mut().next.set(next.unwrap_or(NO_PAGE));
        self
    }

    /// Sets the log sequence number.
    pub fn set_lsn(&mut self, lsn: u64) -> &mut Self {
        self.header_mut().lsn.set(lsn);
        self
    }

    /// Sets the page flags and the tuple flags.
    pub fn set_flags(&mut self, page_flags: u64, tuple_flags: u64) -> &mut Self {
        self.header_mut().page_flags.set(page_flags);
        self.header_mut().tuple_flags.set(tuple_flags);
        self
    }

    /// Sets the version of the records' tuple format.
    pub(super) fn set_tuple_format_version(&mut self, version: u32) -> &mut Self {
        self.header_mut().tuple_format_version.set(version);
        self
    }

    /// Sets the schema hash. Pass the [fingerprint](crate::TupleDesc::fingerprint) of the records'
    /// descriptor to make [`edit`](Self::edit) reject any other descriptor. A new page has the hash
    /// 0, which means that no descriptor is specified.
    pub fn set_schema_hash(&mut self, hash: u64) -> &mut Self {
        self.header_mut().schema_hash.set(hash);
        self
    }

    /// Returns whether the page has room for a record of `len` bytes and its slot.
    #[inline]
    pub fn fits(&self, len: usize) -> bool {
        self.space_for(len) <= self.header().free_bytes().into()
    }

    /// Adds a record and returns the index of its slot.
    ///
    /// Slots stay sorted by timestamp and tuple id. If records are pushed in that order, the cost
    /// of a push depends only on the size of its record. A push out of order also moves the slots
    /// that sort after the new slot, which changes their indexes.
    ///
    /// # Errors
    /// Fails with [`NoRoom`](ErrorKind::NoRoom) if the record and its slot do not fit. The page is
    /// then left unchanged.
    #[inline]
    pub fn push(&mut self, timestamp: u64, tuple_id: u64, record: &[u8]) -> Result<usize> {
        let (needed, available) = (self.space_for(record.len()), self.header().free_bytes().into());
        if needed > available {
            return Err(ErrorKind::NoRoom { needed, available }.into());
        }
        self.renew_lent();
        let slot = PageSlot {
            timestamp: timestamp.into(),
            tuple_id: tuple_id.into(),
            checksum: record_checksum(record).into(),
            ..PageSlot::EMPTY
        };
        Ok(self.append(slot, record))
    }

    /// Adds a record, which must fit, and fills in the offset and the size of its slot.
    #[inline]
    pub(super) fn append(&mut self, slot: PageSlot, record: &[u8]) -> usize {
        let offset = self.header().first_free().next_multiple_of(RECORD_ALIGN as u32);
        let slot = PageSlot { offset: offset.into(), size: (record.len() as u32).into(), ..slot };
        self.bytes[slot.range()].copy_from_slice(record);
        let index = self.insert(&slot);
        self.set_extent(
            self.header().record_count() as usize + 1,
            offset as usize,
            slot.range().end,
        );
        index
    }

    /// Sets the number of records, and where the highest starts and ends.
    #[inline]
    pub(super) fn set_extent(&mut self, count: usize, last_record: usize, first_free: usize) {
        let slots_at = self.bytes.len() - TAILER_BYTES - count * SLOT_BYTES;
        let header = self.header_mut();
        header.record_count.set(count as u32);
        header.last_record.set(last_record as u32);
        header.first_free.set(first_free as u32);
        header.free_bytes.set((slots_at - first_free) as u32);
    }

    #[inline]
    pub(super) fn renew_lent(&mut self) {
        if let Some(index) = self.lent.take() {
            let checksum = record_checksum(self.view().known_record(index));
            self.slot_mut(index).checksum.set(checksum);
        }
    }

    #[inline]
    pub(super) fn slot_mut(&mut self, index: usize) -> &mut PageSlot {
        let at = slot_at(self.bytes.len(), index);
        PageSlot::overlay_start_mut(&mut self.bytes[at..]).expect("a slot lies before the tailer")
    }

    /// Updates the checksums, in time linear in the page size, and returns a view of the finished
    /// page.
    #[inline]
    pub fn finish(mut self) -> PageView<'a> {
        self.seal();
        let bytes: &mut [u8] = mem::take(&mut self.bytes);
        let page = PageView::already_checked(bytes).with_regularity(self.is_regular);
        mem::forget(self);
        page
    }

    #[inline]
    fn seal(&mut self) {
        self.renew_lent();
        let tailer = Tailer { lsn: self.header().lsn, checksum: page_checksum(self.bytes).into() };
        let at = self.bytes.len() - TAILER_BYTES;
        self.bytes[at..].copy_from_slice(tailer.stored_bytes());
    }

    #[inline]
    fn space_for(&self, len: usize) -> u64 {
        let padding = (self.header().first_free() as usize).wrapping_neg() % RECORD_ALIGN;
        (len as u64).saturating_add((padding + SLOT_BYTES) as u64)
    }

    #[inline]
    fn insert(&mut self, slot: &PageSlot) -> usize {
        let stored = self.raw().stored_slots();
        let (count, above) =
            (stored.len(), stored.iter().take_while(|other| other.order() > slot.order()).count());
        let (lowest_at, at) =
            (slot_at(self.bytes.len(), count), slot_at(self.bytes.len(), count - above));
        if above > 0 {
            self.bytes.copy_within(lowest_at + SLOT_BYTES..at + SLOT_BYTES, lowest_at);
        }
        self.bytes[at..at + SLOT_BYTES].copy_from_slice(slot.stored_bytes());
        count - above
    }

    #[inline]
    fn raw(&self) -> RawPage<'_> {
        RawPage { bytes: self.bytes }
    }

    #[inline]
    fn header_mut(&mut self) -> &mut PageHeader {
        PageHeader::overlay_start_mut(self.bytes).expect("a page is longer than its header")
    }
}

impl Drop for PageBuilder<'_> {
    fn drop(&mut self) {
        self.seal();
    }
}

impl fmt::Debug for PageBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PageBuilder").field(&self.raw()).finish()
    }
}
