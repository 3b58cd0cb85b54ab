//! The items of a list, or the keys or values of a map: Fory's array or MuduDB's list.

use core::slice;

use super::exact::{self, Area};
use super::quick;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel;
use crate::layout::{Cell, Encoding, Node, PREFIX, WORD, bitmap_size, load};

/// Bytes before the bitmap or the items: Fory's count, or MuduDB's size and count.
pub(crate) const LIST_HEADER: usize = 8;

/// An array whose count has been held to its bytes. Its items are not checked yet.
#[derive(Clone, Copy)]
pub(crate) struct Array<'a> {
    pub item: &'a Node,
    pub bytes: &'a [u8],
    pub encoding: Encoding,
    pub len: usize,
    pub width: u32,
    pub items_at: usize,
}

impl<'a> Array<'a> {
    /// Checks the header, in O(1).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn open(item: &'a Node, encoding: Encoding, bytes: &'a [u8]) -> Result<Self> {
        exact::container_size(bytes, LIST_HEADER)?;
        let width = item.width(encoding);
        let (count, count_at, least_item) = match encoding {
            Encoding::Fory => (u64::from_le_bytes(load(bytes, 0)), 0, WORD),
            _ => (u32::from_be_bytes(load(bytes, PREFIX)).into(), PREFIX, PREFIX),
        };
        let too_large = || {
            Error::from(ErrorKind::CountTooLarge { count, bytes: bytes.len() as u64 }).at(count_at)
        };
        // Every item takes a byte or more, and the size fits 32 bits, so what follows cannot overflow.
        if count > bytes.len() as u64 {
            return Err(too_large());
        }
        let len = count as usize;
        let items_at = LIST_HEADER + if encoding == Encoding::Fory { bitmap_size(len) } else { 0 };
        let least_size =
            items_at as u64 + count * if width == 0 { least_item as u64 } else { width.into() };
        if least_size > bytes.len() as u64 {
            return Err(too_large());
        }
        if encoding == Encoding::MuduList && width != 0 && least_size != bytes.len() as u64 {
            return Err(Error::wrong_size(least_size, bytes.len()).at(count_at));
        }
        Ok(Self { item, bytes, encoding, len, width, items_at })
    }

    /// Whether items can be found only by walking over those before them.
    #[inline(always)]
    pub fn is_packed(&self) -> bool {
        self.encoding == Encoding::MuduList && self.width == 0
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        if self.width == 0 { WORD } else { self.width as usize }
    }

    #[inline(always)]
    fn data_at(&self) -> usize {
        self.items_at + if self.is_packed() { 0 } else { self.len * self.stride() }
    }

    /// Item `index`. In a packed list it starts at `packed_at`.
    #[inline(always)]
    pub fn cell(&self, index: usize, packed_at: usize) -> Cell<'a> {
        Cell {
            container: self.bytes,
            encoding: self.encoding,
            base: 0,
            at: if self.is_packed() { packed_at } else { self.items_at + index * self.stride() },
            width: self.width,
            null_byte: LIST_HEADER + index / 8,
            null_mask: u8::from(self.encoding == Encoding::Fory) << (index % 8),
            nodes: slice::from_ref(self.item),
            index: 0,
        }
    }

    /// Where the item after `cell`, a checked one, starts in a packed list.
    #[inline(always)]
    pub fn after(&self, cell: Cell<'_>) -> usize {
        if self.is_packed() { cell.range().end } else { 0 }
    }

    /// Checks item `index < len` alone: in O(1), or O(index) in a packed list.
    pub fn check_item(&self, index: usize, required: bool) -> Result<Cell<'a>> {
        let mut area = Area::new(self.bytes, self.data_at());
        let mut admit = |index| {
            let cell = self.cell(index, area.next());
            area.admit(cell, required).map(|()| cell).map_err(|error| self.blame(index, error))
        };
        if self.is_packed() {
            (0..index).try_for_each(|earlier| admit(earlier).map(drop))?;
        }
        let cell = admit(index)?;
        exact::content(cell).map(|()| cell).map_err(|error| self.blame(index, error))
    }

    /// Checks every item. With `required`, NULL is an error.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check(&self, required: bool) -> Result<()> {
        if self.check_quickly(required) { Ok(()) } else { self.check_exactly(required) }
    }

    #[inline(always)]
    pub(super) fn check_quickly(&self, required: bool) -> bool {
        if self.is_packed() || self.item.is_ranged(self.encoding) {
            return false;
        }
        if self.encoding != Encoding::Fory {
            return true;
        }
        let bytes = self.bytes;
        let nulls = move |word: usize| u64::from_le_bytes(load(bytes, LIST_HEADER + word * WORD));
        if self.len == 0 {
            return true;
        }
        if required
            && (nulls(0) != 0 || (self.len > 64 && has_bits(&bytes[LIST_HEADER..self.items_at])))
        {
            return false;
        }
        if self.width != 0 {
            return true;
        }
        let slots = kernel::slots(bytes, self.items_at, self.len);
        quick::fory_slots(
            bytes,
            self.data_at(),
            slots,
            move |word| !nulls(word),
            self.item.is_text(),
        )
    }

    #[inline(never)]
    pub(super) fn check_exactly(self, required: bool) -> Result<()> {
        let mut area = Area::new(self.bytes, self.data_at());
        for index in 0..self.len {
            let cell = self.cell(index, area.next());
            area.admit(cell, required)
                .and_then(|()| exact::content(cell))
                .map_err(|error| self.blame(index, error))?;
        }
        area.finish(self.encoding)
    }

    #[cold]
    pub fn blame(self, index: usize, error: Error) -> Error {
        error.in_field(&self.item.name).in_item(index)
    }
}

#[inline(never)]
fn has_bits(bitmap: &[u8]) -> bool {
    bitmap.iter().fold(0, |bits, byte| bits | byte) != 0
}

/// Checks the headers of a map, in O(1). Gives the keys and the values, each with its offset.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn open_map<'a>(
    [key, value]: &'a [Node; 2],
    bytes: &'a [u8],
) -> Result<[(Array<'a>, usize); 2]> {
    exact::container_size(bytes, WORD)?;
    let keys_len = u64::from_le_bytes(load(bytes, 0));
    let Some((keys, values)) =
        usize::try_from(keys_len).ok().and_then(|len| bytes[WORD..].split_at_checked(len))
    else {
        let (start, end) = (WORD as u64, bytes.len() as u64);
        return Err(Error::from(ErrorKind::SlotOutOfBounds {
            offset: start,
            len: keys_len,
            start,
            end,
        })
        .at(0));
    };
    let values_at = WORD + keys.len();
    let keys = Array::open(key, Encoding::Fory, keys).map_err(|error| error.shifted(WORD))?;
    let values =
        Array::open(value, Encoding::Fory, values).map_err(|error| error.shifted(values_at))?;
    if keys.len != values.len {
        return Err(Error::count_mismatch(keys.len, values.len).at(values_at));
    }
    Ok([(keys, WORD), (values, values_at)])
}
