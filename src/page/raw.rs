//! An unchecked page, and the checks that turn it into a `PageView`.

use core::fmt;
use core::mem::offset_of;
use core::ops::Range;

use super::layout::{
    FRAGMENT_FLAGS, HEADER_BYTES, MAGIC, PageHeader, PageSlot, RECORD_ALIGN, SLOT_BYTES,
    TAILER_BYTES, Tailer, VERSION, check_len, compare_checksums, page_checksum, record_checksum,
    slot_at,
};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::Overlay;

/// Identifies a part of a page in the result of [`RawPage::regions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the module's page names them")]
pub enum Region {
    Header,
    /// The record that belongs to the slot with this index.
    Record(usize),
    Slots,
    Tailer,
}

/// An unchecked page. Only its length has been checked, so any number read from it may be wrong.
///
/// Use it to inspect a page that [`PageView`](super::PageView) rejects.
///
/// ```
/// use tupleview::page::{PageBuilder, RawPage};
///
/// let mut buffer = [0; 4096];
/// let mut builder = PageBuilder::new(&mut buffer, 0)?;
/// builder.push(1, 1, b"a record")?;
/// builder.finish();
/// buffer[130] ^= 1;
///
/// let page = RawPage::new(&buffer)?;
/// assert_eq!(page.slot(0)?.offset(), 128);
/// let slots_at_fault: Vec<_> = page.faults().iter().map(|fault| fault.slot()).collect();
/// assert_eq!(slots_at_fault, [None, Some(0)]); // the page's checksum, then the record's
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct RawPage<'a> {
    pub(super) bytes: &'a [u8],
}

impl<'a> RawPage<'a> {
    /// Treats all of `bytes` as one page, in O(1).
    ///
    /// # Errors
    /// Fails if `bytes` is shorter than 4096 bytes, or longer than `u32::MAX` bytes.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        check_len(bytes.len())?;
        Ok(Self { bytes })
    }

    /// Returns all of the page's bytes.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Returns the page's header.
    #[inline]
    pub fn header(&self) -> &'a PageHeader {
        PageHeader::overlay_start(self.bytes).expect("a page is longer than its header").0
    }

    /// Returns the slots in index order. Slot 0 is stored nearest to the end of the page. If the
    /// header claims more slots than fit in the page, only the slots that fit are returned.
    pub fn slots(
        &self,
    ) -> impl ExactSizeIterator<Item = &'a PageSlot> + DoubleEndedIterator + Clone + use<'a> {
        self.stored_slots().iter().rev()
    }

    /// Returns the slot at `index` among the [`slots`](Self::slots), in O(1).
    ///
    /// # Errors
    /// Fails if there is no such slot.
    #[inline]
    pub fn slot(&self, index: usize) -> Result<&'a PageSlot> {
        let mut slots = self.stored_slots().iter();
        let len = slots.len() as u64;
        slots.nth_back(index).ok_or_else(|| Error::out_of_range("slot", index as u64, len))
    }

    /// Returns the bytes that `slot` points to, or `None` if they extend past the end of the page.
    pub fn claimed_record(&self, slot: &PageSlot) -> Option<&'a [u8]> {
        self.bytes.get(slot.offset() as usize..)?.get(..slot.size() as usize)
    }

    /// Returns the byte range that the page claims for each of its parts, clipped to the page. The
    /// records come first, followed by the slots, the header and the tailer. Bytes that no range
    /// covers are free space or padding.
    pub fn regions(&self) -> impl Iterator<Item = (Region, Range<usize>)> + use<'a> {
        let (len, tailer) = (self.bytes.len(), self.bytes.len() - TAILER_BYTES);
        let records = self.slots().enumerate().map(move |(index, slot)| {
            let start = len.min(slot.offset() as usize);
            (Region::Record(index), start..start + (len - start).min(slot.size() as usize))
        });
        records.chain([
            (Region::Slots, tailer - size_of_val(self.stored_slots())..tailer),
            (Region::Header, 0..HEADER_BYTES),
            (Region::Tailer, tailer..len),
        ])
    }

    /// The tailer's copy of the header's [`lsn`](PageHeader::lsn). They differ after a torn write.
    #[inline]
    fn tailer_lsn(&self) -> u64 {
        self.tailer().lsn.get()
    }

    /// Returns the CRC-32C that is stored in the tailer.
    #[inline]
    pub fn stored_checksum(&self) -> u32 {
        self.tailer().checksum.get()
    }

    /// Computes the CRC-32C of all the bytes before the tailer, in time linear in the page size.
    pub fn computed_checksum(&self) -> u32 {
        page_checksum(self.bytes)
    }

    /// Returns every fault in the page, in time linear in the page size.
    ///
    /// In addition to the checks of [`PageView::new`](super::PageView::new), this checks each
    /// record's CRC-16 and alignment, and the order of the slots. A check is skipped if it depends
    /// on one that has failed. For example, no slot is checked if the header is bad.
    pub fn faults(&self) -> Vec<Error> {
        let faults = self.faults_of_layout();
        let older = faults.first().and_then(|_| self.older_header());
        older.map_or(faults, |older| vec![older])
    }

    /// Returns a better error for a page that has failed its checks, if the page seems to have the
    /// older header with 32-bit ids and LSN. In that header a link occupies the upper half of our
    /// page id, and the later fields are at other offsets.
    #[cold]
    pub(super) fn older_header(&self) -> Option<Error> {
        let header = self.header();
        let why = "the older page header of MuduDB's releases of May 2026, with 32-bit ids and LSN";
        (self.has_magic() && header.page_id() >> 32 != 0 && header.tuple_format_version() != 1)
            .then(|| ErrorKind::Unsupported(why.into()).into())
    }

    fn faults_of_layout(&self) -> Vec<Error> {
        if let Err(fault) = self.check_version() {
            return vec![fault];
        }
        let mut faults = Vec::from_iter(self.check_checksum().err());
        faults.extend(self.check_lsn().err());
        if let Err(fault) = self.check_header() {
            faults.push(fault);
            return faults;
        }
        // Aliased records could make the checksums below quadratic.
        let placed = || self.slots().enumerate().filter(|&(_, slot)| self.holds(slot));
        if let Err(fault) = self.check_total(placed().map(|(_, slot)| u64::from(slot.size())).sum())
        {
            faults.push(fault);
            return faults;
        }
        let mut before = None;
        for (index, slot) in self.slots().enumerate() {
            let mut report = |result: Result<()>| {
                faults.extend(result.err().map(|fault| self.blame(index, fault)))
            };
            report(self.check_slot(slot).and_then(|()| self.check_record(slot)));
            if before.replace(slot.order()) > Some(slot.order()) {
                report(Err(Error::corrupt("the slot sorts below the one before it")));
            }
        }
        faults
    }

    #[inline]
    fn tailer(&self) -> &'a Tailer {
        Tailer::overlay_end(self.bytes).expect("a page is longer than its tailer")
    }

    /// The slots as they lie in memory, the last one first.
    #[inline]
    pub(crate) fn stored_slots(&self) -> &'a [PageSlot] {
        let body = &self.bytes[HEADER_BYTES..self.bytes.len() - TAILER_BYTES];
        let count = (self.header().record_count() as usize).min(body.len() / SLOT_BYTES);
        PageSlot::overlay_all(&body[body.len() - count * SLOT_BYTES..])
            .expect("these are whole slots")
    }

    /// Returns whether the page starts with the magic number, `EGAP`.
    #[inline]
    pub fn has_magic(&self) -> bool {
        self.header().magic == MAGIC
    }

    /// Checks the magic number and the version. This must be the first check, because another
    /// version may keep its checksum elsewhere.
    #[inline]
    pub(super) fn check_version(&self) -> Result<()> {
        if !self.has_magic() {
            return Err(Error::corrupt("not a page: the magic number is wrong").at(0));
        }
        match self.header().version() {
            VERSION => Ok(()),
            found => Err(ErrorKind::UnsupportedFormatVersion {
                format: "page",
                found,
                supported: &[VERSION],
            }
            .into()),
        }
    }

    #[inline]
    pub(super) fn check_checksum(&self) -> Result<()> {
        compare_checksums("the page's", self.stored_checksum(), self.computed_checksum())
    }

    #[inline]
    pub(super) fn check_lsn(&self) -> Result<()> {
        if self.header().lsn() == self.tailer_lsn() {
            return Ok(());
        }
        Err(Error::corrupt("the LSNs of header and tailer differ")
            .at(self.bytes.len() - TAILER_BYTES))
    }

    #[inline]
    pub(super) fn check_header(&self) -> Result<()> {
        let header = self.header();
        let (count, body) = (header.record_count(), self.bytes.len() - HEADER_BYTES - TAILER_BYTES);
        if count as usize > body / SLOT_BYTES {
            let kind = ErrorKind::CountTooLarge { count: count.into(), bytes: body as u64 };
            return Err(Error::from(kind).at(offset_of!(PageHeader, record_count)));
        }
        let slots_at = self.bytes.len() - TAILER_BYTES - count as usize * SLOT_BYTES;
        let first_free = header.first_free() as usize;
        if !(HEADER_BYTES..=slots_at).contains(&first_free) {
            let fault = Error::corrupt("the free space starts inside the header or past the slots");
            return Err(fault.at(offset_of!(PageHeader, first_free)));
        }
        if header.free_bytes() as usize != slots_at - first_free {
            return Err(Error::corrupt("the count of free bytes is wrong")
                .at(offset_of!(PageHeader, free_bytes)));
        }
        Ok(())
    }

    /// Checks the slots. The header must have been checked already.
    #[inline]
    pub(super) fn check_slots(&self) -> Result<()> {
        // One pass with no branch on the data; only a bad page is searched for its fault.
        let first_free = u64::from(self.header().first_free());
        // The top bit of `outside` marks a bad slot.
        let (mut outside, mut flags, mut total) = (0, 0, 0);
        for slot in self.stored_slots() {
            let (offset, size) = (u64::from(slot.offset()), u64::from(slot.size()));
            outside |=
                offset.wrapping_sub(HEADER_BYTES as u64) | first_free.wrapping_sub(offset + size);
            (flags, total) = (flags | slot.flags(), total + size);
        }
        if outside >> 63 != 0 || flags & FRAGMENT_FLAGS != 0 {
            let check =
                |(index, slot)| self.check_slot(slot).map_err(|fault| self.blame(index, fault));
            self.slots().enumerate().try_for_each(check)?;
        }
        self.check_total(total)
    }

    /// Whether the slots are in order and the records aligned, as every builder leaves them.
    #[inline]
    pub(super) fn is_regular(&self) -> bool {
        let slots = self.stored_slots();
        let offsets = slots.iter().fold(0, |bits, slot| bits | slot.offset());
        (offsets as usize).is_multiple_of(RECORD_ALIGN)
            && slots.is_sorted_by(|later, earlier| later.order() >= earlier.order())
    }

    #[inline(always)]
    fn holds(&self, slot: &PageSlot) -> bool {
        let end = u64::from(slot.offset()) + u64::from(slot.size());
        (slot.offset() as usize >= HEADER_BYTES) & (end <= self.header().first_free().into())
    }

    fn check_slot(&self, slot: &PageSlot) -> Result<()> {
        if !self.holds(slot) {
            let (offset, len, end) =
                (slot.offset().into(), slot.size().into(), self.header().first_free().into());
            return Err(ErrorKind::SlotOutOfBounds {
                offset,
                len,
                start: HEADER_BYTES as u64,
                end,
            }
            .into());
        }
        if slot.flags() & FRAGMENT_FLAGS != 0 {
            return Err(
                ErrorKind::Unsupported("a record that is split into fragments".into()).into()
            );
        }
        Ok(())
    }

    #[inline]
    fn check_total(&self, record_bytes: u64) -> Result<()> {
        let area = u64::from(self.header().first_free()) - HEADER_BYTES as u64;
        if record_bytes > area { Err(ErrorKind::Overlap { area }.into()) } else { Ok(()) }
    }

    fn check_record(&self, slot: &PageSlot) -> Result<()> {
        if !(slot.offset() as usize).is_multiple_of(RECORD_ALIGN) {
            return Err(Error::corrupt("the record does not start at a multiple of 8"));
        }
        compare_checksums(
            "the record's",
            slot.checksum(),
            record_checksum(&self.bytes[slot.range()]),
        )
    }

    #[cold]
    fn blame(&self, index: usize, fault: Error) -> Error {
        fault.in_slot(index).at(slot_at(self.bytes.len(), index))
    }
}

/// Shows the size and the header, but no record.
impl fmt::Debug for RawPage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page")
            .field("size", &self.bytes.len())
            .field("header", self.header())
            .finish()
    }
}
