//! The header, slot and tailer of a page, and its checksums. Readers and the builder share them.

use core::fmt;
use core::ops::Range;

use zerocopy::little_endian::{U16, U32, U64};

use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{Crc16, crc32c, overlay};
use crate::limits::MIN_PAGE_BYTES;

/// Bytes in the header, and so the offset of the first record.
pub(crate) const HEADER_BYTES: usize = size_of::<PageHeader>();
/// Bytes in each slot.
pub(crate) const SLOT_BYTES: usize = size_of::<PageSlot>();
/// Bytes in the tailer, which ends the page.
pub(crate) const TAILER_BYTES: usize = size_of::<Tailer>();

const _: () = assert!(HEADER_BYTES == 128 && SLOT_BYTES == 32 && TAILER_BYTES == 12);

pub(crate) const MAGIC: [u8; 4] = *b"EGAP";
pub(super) const VERSION: u32 = 1;
pub(super) const NO_PAGE: u64 = u64::MAX;
pub(super) const RECORD_ALIGN: usize = 8;
/// The slot flags that mark a part of a record. MuduDB defines them and never writes them.
pub(super) const FRAGMENT_FLAGS: u16 = 0b11;

/// Returns the size in bytes of the largest record that fits in a page of `page_size` bytes. For a
/// page of 4096 bytes, that is 3924.
pub const fn max_record_len(page_size: usize) -> usize {
    page_size.saturating_sub(HEADER_BYTES + SLOT_BYTES + TAILER_BYTES)
}

overlay! {
    /// The header of a page: its first 128 bytes, as they are stored.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct PageHeader {
        pub(super) magic: [u8; 4],
        pub(super) version: U32,
        pub(super) page_id: U64,
        pub(super) previous: U64,
        pub(super) next: U64,
        pub(super) lsn: U64,
        pub(super) page_flags: U64,
        pub(super) tuple_flags: U64,
        pub(super) record_count: U32,
        pub(super) first_free: U32,
        pub(super) free_bytes: U32,
        pub(super) last_record: U32,
        pub(super) tuple_format_version: U32,
        pub(super) schema_hash: U64,
        reserved: [u8; 44],
    }
}

overlay! {
    /// A slot as it is stored. It gives the position of one record in the page, and says which
    /// version of which row that record is.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct PageSlot {
        pub(super) offset: U32,
        pub(super) size: U32,
        pub(super) timestamp: U64,
        pub(super) tuple_id: U64,
        pub(super) checksum: U16,
        pub(super) flags: U16,
        pub(super) reserved: [u8; 4],
    }
}

overlay! {
    #[derive(Clone, Copy)]
    pub(crate) struct Tailer {
        pub lsn: U64,
        pub checksum: U32,
    }
}

/// Defines a getter for each stored number, and a `Debug` that shows the getters listed after
/// `also` and then those numbers.
macro_rules! getters {
    ($type:ident also [$($other:ident),*] $($(#[$doc:meta])* $field:ident: $number:ty,)*) => {
        impl $type {
            $($(#[$doc])*
            #[inline]
            pub fn $field(&self) -> $number {
                self.$field.get()
            })*
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($type))
                    $(.field(stringify!($other), &self.$other()))*
                    $(.field(stringify!($field), &self.$field()))*
                    .finish()
            }
        }
    };
}

getters! {
    PageHeader also [magic, previous, next]
    /// Returns the version of the page layout, which is 1 in a valid page.
    version: u32,
    /// Returns the page's number in its file, counting from 0.
    page_id: u64,
    /// Returns the log sequence number (LSN) of the last change to the page. A `.tv` file of
    /// version 1 or 2 stores the page's size in bytes here instead.
    lsn: u64,
    /// Returns the page flags, which are 0 in MuduDB's pages. A `.tv` file of version 1 or 2 uses
    /// them to mark the page as its own and to give the page's kind.
    page_flags: u64,
    /// Returns the tuple flags, which are 0 in MuduDB's pages. In a `.tv` file of version 2, each
    /// index page stores the index's seal here: a value that ties the page to the file's rows.
    tuple_flags: u64,
    /// Returns the number of slots.
    record_count: u32,
    /// Returns the offset at which the highest record ends, or 128 if there are no records.
    first_free: u32,
    /// Returns the number of bytes between [`first_free`](Self::first_free) and the slots.
    free_bytes: u32,
    /// Returns the offset at which the highest record starts, or 128 if there are no records.
    last_record: u32,
    /// Returns the version of the tuple format that the records use.
    tuple_format_version: u32,
    /// Returns the hash of the descriptor that the records were written with.
    schema_hash: u64,
}

getters! {
    PageSlot also []
    /// Returns the offset of the record from the start of the page.
    offset: u32,
    /// Returns the size of the record in bytes, which may be 0.
    size: u32,
    /// Returns the number of the transaction that wrote the record.
    timestamp: u64,
    /// Returns the id of the row that the record is a version of.
    tuple_id: u64,
    /// Returns the CRC-16/X-25 of the record, as stored in the slot.
    checksum: u16,
    /// Returns the slot's flags, which are 0 for a whole record. The low two bits mark fragments of
    /// a record, which are not supported.
    flags: u16,
}

impl PageHeader {
    /// The bytes `EGAP` in a good page.
    fn magic(&self) -> [u8; 4] {
        self.magic
    }

    /// Returns the number of the previous page in the table's chain of pages, if there is one.
    pub fn previous(&self) -> Option<u64> {
        Some(self.previous.get()).filter(|&page| page != NO_PAGE)
    }

    /// Returns the number of the next page in the table's chain of pages, if there is one.
    pub fn next(&self) -> Option<u64> {
        Some(self.next.get()).filter(|&page| page != NO_PAGE)
    }
}

impl PageSlot {
    pub(super) const EMPTY: Self = Self {
        offset: U32::ZERO,
        size: U32::ZERO,
        timestamp: U64::ZERO,
        tuple_id: U64::ZERO,
        checksum: U16::ZERO,
        flags: U16::ZERO,
        reserved: [0; 4],
    };

    /// The record's bytes, for a slot that is known to lie inside its page.
    #[inline(always)]
    pub(super) fn range(&self) -> Range<usize> {
        self.offset() as usize..self.offset() as usize + self.size() as usize
    }

    #[inline(always)]
    pub(super) fn id(&self) -> (u64, u64) {
        (self.timestamp(), self.tuple_id())
    }

    /// Returns the key by which the slots of a page are sorted, in ascending order.
    #[inline(always)]
    pub(super) fn order(&self) -> (u64, u64, u32) {
        (self.timestamp(), self.tuple_id(), self.offset())
    }
}

/// Returns the offset of slot `index` in a page of `page_len` bytes. The slot must fit in the page.
#[inline(always)]
pub(crate) fn slot_at(page_len: usize, index: usize) -> usize {
    page_len - TAILER_BYTES - (index + 1) * SLOT_BYTES
}

#[inline]
pub(super) fn check_len(len: usize) -> Result<()> {
    if len < MIN_PAGE_BYTES {
        return Err(Error::truncated(MIN_PAGE_BYTES, len));
    }
    u32::try_from(len).map(drop).map_err(|_| Error::limit("bytes in one page", u32::MAX as usize))
}

pub(super) fn page_checksum(page: &[u8]) -> u32 {
    crc32c(&page[..page.len() - TAILER_BYTES])
}

pub(super) fn record_checksum(record: &[u8]) -> u16 {
    Crc16::of(record)
}

#[inline]
pub(crate) fn compare_checksums<T: Into<u64>>(
    what: &'static str,
    stored: T,
    computed: T,
) -> Result<()> {
    let (stored, computed) = (stored.into(), computed.into());
    if stored == computed {
        Ok(())
    } else {
        Err(ErrorKind::ChecksumMismatch { what, stored, computed }.into())
    }
}
