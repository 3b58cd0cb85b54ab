//! One interface to the two page layouts.

use core::num::Wrapping;
use core::ops::Range;

use super::dense::Dense;
use super::dense_page::{self, Header};
use super::slotted_page::{is_marked, kind_of};
use super::version::{PageKind, check_page_size};
use crate::error::{Error, Result};
use crate::file::storage::Fetch;
use crate::limits::MIN_PAGE_BYTES;
use crate::page::{HEADER_BYTES, PageView, RawPage, Region, SLOT_BYTES, TAILER_BYTES};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    /// The page of version 3.
    Dense,
    /// MuduDB's page, as in bare files and in versions 1 and 2.
    Slotted,
}

/// What an intact page of a `.tv` file reveals about itself and about its file.
#[derive(Clone, Debug)]
pub struct Whole {
    pub kind: PageKind,
    /// The fingerprint of the schema, except in an array of version 3.
    pub owner: u64,
    pub checksum: u32,
    /// The rows of a data page.
    pub rows: Range<u64>,
    /// The file's page size, or a multiple of it.
    pub page_size: Option<usize>,
    /// In version 3, the descriptor and the root know how many rows the file has.
    pub row_count: Option<u64>,
    /// Before version 3, each page knows its number.
    pub number: Option<u64>,
    /// A root knows how long the file is.
    pub file_size: Option<u64>,
}

impl Frame {
    /// So many bytes at the start of a page are enough for [`Self::of_start`] and [`Self::claimed_len`].
    pub const START_BYTES: u64 = MIN_PAGE_BYTES as u64;

    /// Reads `START_BYTES` from `offset`, where a page may start, or fewer at the end of the file.
    pub fn start_at<F: Fetch>(file: &F, offset: u64) -> Result<F::Bytes<'_>> {
        file.read(offset.min(file.size())..file.size().min(offset + Self::START_BYTES))
    }

    /// Whether a page could start with this byte.
    pub fn may_start_with(byte: u8) -> bool {
        byte == dense_page::MAGIC[0] || byte == crate::page::MAGIC[0]
    }

    /// Returns the layout of the page that starts with `bytes`, even if the page is damaged.
    pub fn of_start(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(&dense_page::MAGIC) {
            return Some(Self::Dense);
        }
        RawPage::new(bytes).is_ok_and(|page| page.has_magic()).then_some(Self::Slotted)
    }

    /// Returns whether `bytes` start a page of a `.tv` file, as opposed to a bare file.
    pub fn starts_described_page(bytes: &[u8]) -> bool {
        bytes.starts_with(&dense_page::MAGIC) || RawPage::new(bytes).is_ok_and(is_marked)
    }

    /// The length that a page of a `.tv` file claims, if a page can be so long.
    pub fn claimed_len(self, start: &[u8]) -> Option<u64> {
        match self {
            Self::Dense => Header::of(start).map(Header::page_len),
            Self::Slotted => {
                let len = RawPage::new(start).ok().filter(|&page| is_marked(page))?.header().lsn();
                let is_possible = (1..u32::MAX.into()).contains(&len);
                (is_possible && len.is_multiple_of(MIN_PAGE_BYTES as u64)).then_some(len)
            }
        }
    }

    /// The kind that a page of a `.tv` file claims, and for a data page its first row.
    pub fn claimed_role(self, start: &[u8]) -> Option<(PageKind, u64)> {
        match self {
            Self::Dense => Header::of(start)?.identity().map(|it| (it.kind, it.label)),
            Self::Slotted => {
                let page = RawPage::new(start).ok()?;
                Some((kind_of(page)?, page.slot(0).map_or(0, |slot| slot.tuple_id())))
            }
        }
    }

    /// `None` unless these bytes are a whole page of a `.tv` file.
    pub fn identify(self, page: &[u8]) -> Option<Whole> {
        let (kind, label) = self.claimed_role(page)?;
        let rows = label..label.checked_add(self.count(page) as u64)?;
        let is_root = kind == PageKind::Root;
        Some(match self {
            Self::Dense => {
                let (header, identity) = dense_page::check(page, true).ok()?;
                Whole {
                    kind,
                    owner: identity.owner,
                    checksum: header.checksum.get(),
                    rows,
                    page_size: check_page_size(label).ok().filter(|_| kind == PageKind::Head),
                    row_count: (is_root || kind == PageKind::Descriptor).then_some(label),
                    number: None,
                    file_size: is_root.then(|| Dense::claimed_size(page)).flatten(),
                }
            }
            Self::Slotted => {
                let view = PageView::checked(page, true).ok()?;
                // The tuple ids of a data page are the numbers of its rows.
                view.slots().map(|slot| slot.tuple_id()).eq(rows.clone()).then_some(())?;
                let (number, len) = (view.header().page_id(), page.len() as u64);
                Whole {
                    kind,
                    owner: view.header().schema_hash(),
                    checksum: view.stored_checksum(),
                    rows,
                    page_size: check_page_size(len).ok(),
                    row_count: None,
                    number: Some(number),
                    file_size: is_root.then(|| number.checked_add(1)?.checked_mul(len)).flatten(),
                }
            }
        })
    }

    /// The number of records that a page claims, as far as it has room for them.
    #[inline]
    pub fn count(self, page: &[u8]) -> usize {
        match self {
            Self::Dense => dense_page::count(page),
            Self::Slotted => RawPage::new(page).map_or(0, |page| page.stored_slots().len()),
        }
    }

    /// Where a page claims that a record lies. In a checked page, each of its records lies within it.
    #[inline(always)]
    pub fn record(self, page: &[u8], slot: usize) -> Option<Range<usize>> {
        match self {
            Self::Dense => dense_page::record(page, slot),
            Self::Slotted => slotted_record(page, slot),
        }
    }

    pub fn finder(self, page_len: usize) -> Finder {
        match self {
            Self::Dense if page_len <= dense_page::MOST_NARROW_BYTES => Finder::Short,
            _ => Finder::Other(self, page_len),
        }
    }

    /// Returns the offset of a slot in a page of `len` bytes and `count` records, and an offset a
    /// little before the likely start of the slot's record.
    #[inline(always)]
    pub(super) fn guess(self, len: u32, count: u32, slot: u32) -> [u32; 2] {
        let [len, count, slot] = [len, count, slot].map(Wrapping);
        let of = |bytes: usize| Wrapping(bytes as u32);
        let (at, first, end) = match self {
            Self::Dense => {
                let offset = |index| of(dense_page::HEADER_BYTES) + of(2) * index;
                (offset(slot), offset(count), len)
            }
            Self::Slotted => {
                let slot_at = |index| len - of(TAILER_BYTES) - of(SLOT_BYTES) * (index + of(1));
                (slot_at(slot), of(HEADER_BYTES), slot_at(count))
            }
        };
        [at.0, (first + slot * (end - first) / count.max(of(1))).0.saturating_sub(48)]
    }

    /// The records of a checked page.
    pub fn records(self, page: &[u8]) -> impl Iterator<Item = &[u8]> {
        (0..self.count(page)).filter_map(move |slot| page.get(self.record(page, slot)?))
    }

    /// What each part of any page is, as far as it lies within the page.
    pub fn regions(self, page: &[u8]) -> Vec<(Region, Range<usize>)> {
        if self == Self::Slotted {
            return RawPage::new(page).iter().flat_map(RawPage::regions).collect();
        }
        let records = (0..self.count(page))
            .filter_map(|slot| Some((Region::Record(slot), self.record(page, slot)?)));
        let others = [
            (Region::Slots, dense_page::offsets(page)),
            (Region::Header, 0..dense_page::HEADER_BYTES),
        ];
        let within = |bytes: Range<usize>| {
            bytes.start.min(page.len())..bytes.end.clamp(bytes.start.min(page.len()), page.len())
        };
        records.chain(others).map(|(region, bytes)| (region, within(bytes))).collect()
    }

    /// Every fault that a page has in itself.
    pub fn faults(self, page: &[u8]) -> Vec<Error> {
        match self {
            Self::Dense => Vec::from_iter(dense_page::check(page, true).err()),
            Self::Slotted => {
                RawPage::new(page).map_or_else(|fault| vec![fault], |page| page.faults())
            }
        }
    }
}

#[inline(never)]
fn slotted_record(page: &[u8], slot: usize) -> Option<Range<usize>> {
    let slot = RawPage::new(page).ok()?.stored_slots().iter().nth_back(slot)?;
    Some(slot.offset() as usize..slot.offset().checked_add(slot.size())? as usize)
}

/// The choice of layout that [`Frame::record`] makes, made once for all the records of a page.
#[derive(Clone, Copy)]
pub enum Finder {
    /// The usual page, which is dense and has offsets of two bytes.
    Short,
    Other(Frame, usize),
}

impl Finder {
    /// Where one of a checked page's records lies, in bytes that start with that page.
    #[inline(always)]
    pub fn record(self, onward: &[u8], slot: usize) -> Range<usize> {
        const CHECKED: &str = "the page has been checked";
        #[inline(never)]
        fn other(frame: Frame, page: &[u8], slot: usize) -> Range<usize> {
            frame.record(page, slot).expect(CHECKED)
        }
        match self {
            Self::Short => dense_page::narrow_record(onward, slot).expect(CHECKED),
            Self::Other(frame, len) => other(frame, &onward[..len], slot),
        }
    }
}
