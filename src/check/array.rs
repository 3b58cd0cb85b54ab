//! The items of a list, or the keys or values of a map: Fory's array or MuduDB's list.

#![allow(unsafe_code)]

use core::hint::assert_unchecked;
use core::slice;

use super::cell::CheckedCell;
use super::exact::{self, Area};
use super::handle::{Expected, Expects};
use super::quick;
use crate::error::{Error, ErrorKind, Result};
use crate::format::{
    AnyFormat, Dialects, Kind, LIST_HEADER, Lists, PREFIX, Rules, WORD, load, with_rules,
};
use crate::kernel::rarely;
use crate::layout::{Cell, Node};

/// The most common rules. Loops over items are compiled separately for them.
const COMMON_RULES: &Rules = AnyFormat::DIALECTS[0];

/// An array whose bytes are known to have room for its count. Its items are not checked yet.
#[derive(Clone, Copy)]
pub(crate) struct Array<'a> {
    pub item: &'a Node,
    pub bytes: &'a [u8],
    pub rules: &'static Rules,
    pub len: usize,
    pub items_at: usize,
    /// Where the array starts in the outermost tuple or row.
    pub base: usize,
    kind: Kind,
    width: u32,
}

impl<'a> Array<'a> {
    /// Checks the header, in O(1).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn open(
        item: &'a Node,
        rules: &'static Rules,
        bytes: &'a [u8],
        base: usize,
    ) -> Result<Self> {
        exact::container_size(bytes, LIST_HEADER)?;
        let kind = item.kind();
        let width = rules.item_width(kind, item.digits());
        let (count, count_at) = match rules.lists {
            Lists::Slotted => (u64::from_le_bytes(load(bytes, 0)), 0),
            Lists::Packed => (u32::from_be_bytes(load(bytes, PREFIX)).into(), PREFIX),
        };
        let too_large = || {
            Error::from(ErrorKind::CountTooLarge { count, bytes: bytes.len() as u64 }).at(count_at)
        };
        // Every item takes at least a byte, and the size fits 32 bits. So after this test, the
        // arithmetic below cannot overflow.
        if count > bytes.len() as u64 {
            return Err(too_large());
        }
        let len = count as usize;
        let items_at = rules.items_at(len);
        let least_size = items_at as u64 + count * rules.least_item_size(width) as u64;
        if least_size > bytes.len() as u64 {
            return Err(too_large());
        }
        if rules.contiguous && width != 0 && least_size != bytes.len() as u64 {
            return Err(Error::wrong_size(least_size, bytes.len()).at(count_at));
        }
        Ok(Self { item, bytes, rules, len, items_at, base, kind, width })
    }

    /// Fails if `list`, the node that owns the array, has a fixed length that the array lacks.
    #[inline(always)]
    pub fn as_long_as(self, list: &Node) -> Result<Self> {
        match list.length as usize {
            length if length == 0 || length == self.len => Ok(self),
            length => Err(Error::count_mismatch(length, self.len).at(0)),
        }
    }

    /// Returns the same array with `rules`, and with the kind and width that `expected` implies, so
    /// that the compiler sees them as constants. The items must not be widened.
    #[inline(always)]
    fn refined(self, expected: Expected, rules: &'static Rules) -> Self {
        debug_assert!(expected.admits(self.kind) && rules.is(self.rules));
        let width =
            expected.kind().map_or(self.width, |kind| rules.item_width(kind, self.item.digits()));
        Self { rules, width, kind: expected.kind().unwrap_or(self.kind), ..self }
    }

    /// Returns whether an item can be found only by walking over the items before it.
    #[inline(always)]
    fn is_packed(&self) -> bool {
        self.rules.packs_lists() && self.width == 0
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        if self.width == 0 { WORD } else { self.width as usize }
    }

    #[inline(always)]
    pub fn data_at(&self) -> usize {
        self.items_at + if self.is_packed() { 0 } else { self.len * self.stride() }
    }

    /// Returns the cell of item `index`. In a packed list, `packed_at` must be where that item
    /// starts.
    #[inline(always)]
    pub fn cell(&self, index: usize, packed_at: usize) -> Cell<'a> {
        Cell {
            container: self.bytes,
            rules: self.rules,
            base: self.base,
            at: if self.is_packed() { packed_at } else { self.items_at + index * self.stride() },
            width: self.width,
            lacks_slot: self.rules.packs_lists(),
            kind: self.kind,
            digits: self.item.digits(),
            widening: self.item.widening,
            null_byte: LIST_HEADER + index / 8,
            null_mask: u8::from(!self.rules.packs_lists()) << (index % 8),
            nodes: slice::from_ref(self.item),
            index: 0,
        }
    }

    /// Returns where the item after `cell` starts in a packed list. `cell` must have been checked.
    #[inline(always)]
    pub fn after(&self, cell: Cell<'_>) -> usize {
        if self.is_packed() { cell.range().end } else { 0 }
    }

    /// Checks only the item at `index`, which must be less than `len`. This takes O(1), or O(index)
    /// in a packed list.
    pub fn check_item(&self, index: usize, required: bool) -> Result<CheckedCell<'a>> {
        let mut area = Area::new(self.bytes, self.data_at());
        let mut admit = |index| {
            let cell = self.cell(index, area.next());
            area.admit(cell, required).map(|()| cell).map_err(|error| self.blame(index, error))
        };
        if self.is_packed() {
            (0..index).try_for_each(|earlier| admit(earlier).map(drop))?;
        }
        let cell = admit(index)?;
        exact::content(cell).map_err(|error| self.blame(index, error))?;
        // SAFETY: its content has just been checked.
        Ok(unsafe { CheckedCell::new(cell) })
    }

    /// Checks every item. With `required`, NULL is an error.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check(self, required: bool, expected: Expected) -> Result<CheckedItems<'a>> {
        let is_widened = self.item.widening.is_some();
        let is_good = !is_widened
            && with_rules::<AnyFormat, _>(
                self.rules,
                #[inline(always)]
                |rules| {
                    assert!(expected.admits(self.kind));
                    self.refined(expected, rules).check_quickly(required)
                },
            );
        if !is_good {
            self.check_exactly(required)?;
        } else if cfg!(fuzzing) {
            self.check_exactly(required).expect("the quick pass accepted a bad list");
        }
        let nulls_are_plain =
            if expected.may_be_null { !self.item.null_is_empty } else { required };
        let is_as_wide = is_widened || expected.small_size().is_none_or(|size| size == self.width);
        const { assert!(!COMMON_RULES.packs_lists()) };
        Ok(CheckedItems {
            array: self,
            index: 0,
            packed_at: self.items_at,
            proven: (nulls_are_plain && is_as_wide).then_some(expected),
            is_common: self.rules.is(COMMON_RULES) && !is_widened,
        })
    }

    #[inline(always)]
    fn may_have_nulls(&self) -> bool {
        let bitmap = self.bytes[LIST_HEADER..self.items_at].as_chunks().0;
        // Lists of up to 128 items take the same branches.
        match bitmap {
            [] => false,
            [first, ..] if bitmap.len() <= 2 => has_bits(&[*first, bitmap[bitmap.len() - 1]]),
            _ => has_bits(bitmap),
        }
    }

    /// Returns the bytes of the items, if they are stored inline as little-endian numbers and none
    /// is NULL.
    #[inline]
    pub fn plain_numbers(&self) -> Option<&'a [u8]> {
        let coding = self.rules.coding;
        let is_plain = self.width != 0
            && self.item.widening.is_none()
            && !coding.is_big_endian()
            && !coding.recodes(self.kind);
        (is_plain && !self.may_have_nulls()).then(|| &self.bytes[self.items_at..self.data_at()])
    }

    #[inline(always)]
    pub(super) fn check_quickly(&self, required: bool) -> bool {
        if self.is_packed() || (required && self.may_have_nulls()) {
            return false;
        }
        let items = &self.bytes[self.items_at..self.data_at()];
        match (self.kind, self.width) {
            (Kind::Number(_) | Kind::FixedBinary(_), 1..) => true,
            (_, 1..) => quick::inline_items(self.rules, self.item, items),
            (kind, 0) => {
                quick::items(self.rules, self.bytes, (self.items_at, self.len), kind.is_text())
                    && (kind.size().is_none()
                        || quick::sized_items(self.rules, self.item, self.bytes, items))
            }
        }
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
        area.finish(self.rules)
    }

    #[cold]
    pub fn blame(self, index: usize, error: Error) -> Error {
        error.in_field(&self.item.name).in_item(index)
    }
}

#[inline(always)]
fn has_bits(bitmap: &[[u8; WORD]]) -> bool {
    bitmap.iter().fold(0, |bits, word| bits | u64::from_ne_bytes(*word)) != 0
}

/// A cursor over the items of an array that has passed [`Array::check`].
#[derive(Clone, Copy)]
pub(crate) struct CheckedItems<'a> {
    array: Array<'a>,
    index: usize,
    packed_at: usize,
    /// The expectation that was proven for every item. It is `None` if none was, for example
    /// because a NULL reads as empty.
    proven: Option<Expected>,
    /// Whether the rules are the common ones, and the items are not widened.
    is_common: bool,
}

impl<'a> CheckedItems<'a> {
    /// Returns how many items are left.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.array.len - self.index
    }

    /// Returns the index of the next item.
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.index
    }

    /// Passes the next item to `read`. A NULL is replaced by an [empty
    /// value](CheckedCell::or_empty) if the item's node asks for that.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read_next<R>(
        &mut self,
        expected: Expected,
        read: impl FnOnce(CheckedCell<'a>) -> R,
    ) -> Option<R> {
        if self.index >= self.array.len {
            return None;
        }
        let index = self.index;
        self.index += 1;
        if expected.small_size().is_some() {
            assert!(self.proven == Some(expected), "the items were checked as another type");
            // SAFETY: the index is below the length, `expected` is proven, and these are the
            // array's rules. An item that widens to a small scalar is a smaller scalar, so it is
            // inline too.
            return Some(unsafe {
                match self.is_common {
                    true => read(
                        Array { rules: COMMON_RULES, ..self.array }.small_item(expected, index),
                    ),
                    false if self.array.item.widening.is_some() => {
                        read(CheckedCell::new(self.array.cell(index, 0)))
                    }
                    false => read(self.array.small_item(expected, index)),
                }
            });
        }
        if self.is_common && self.proven == Some(expected) {
            let cell = self.array.refined(expected, COMMON_RULES).cell(index, 0);
            let null_mask = if expected.may_be_null { cell.null_mask } else { 0 };
            // SAFETY: `check` has passed each item, and has found that `expected` holds for it.
            return Some(read(unsafe {
                CheckedCell::new(Cell { null_mask, widening: None, ..cell })
            }));
        }
        rarely();
        let cell = self.array.cell(index, self.packed_at);
        self.packed_at = self.array.after(cell);
        // SAFETY: `check` has passed each item, at the same position.
        Some(read(unsafe { CheckedCell::new(cell) }.or_empty()))
    }

    /// Returns an iterator over the remaining items that compiles to a loop as simple as one over a
    /// slice. Returns `None` unless the items are small scalars under the common rules.
    ///
    /// The expectation is passed as a type, so that it stays a constant even if the loop is not
    /// inlined.
    #[inline(always)]
    pub fn as_small_items<E: Expects, R>(
        self,
        mut read: impl FnMut(usize, CheckedCell<'a>) -> R,
    ) -> Option<impl ExactSizeIterator<Item = R>> {
        let is_plain = E::EXPECTED.small_size().is_some()
            && self.is_common
            && self.proven == Some(E::EXPECTED);
        let Array { item, bytes, len, items_at, base, .. } = self.array;
        // The closure captures only what the loop needs, because all of it may be passed to a call.
        let item = move |index| {
            let (rules, kind, width) = (COMMON_RULES, Kind::Nested, 0);
            let array = Array { item, bytes, rules, len: 0, items_at, base, kind, width };
            // SAFETY: the index is below the length, `E::EXPECTED` is proven, and these are the
            // array's rules.
            read(index, unsafe { array.small_item(E::EXPECTED, index) })
        };
        is_plain.then(|| (self.index..len).map(item))
    }
}

impl<'a> Array<'a> {
    /// # Safety
    /// The array must have passed [`Self::check`] for `expected`, and the small size of `expected`
    /// must be the items' width. The items must not be widened, and there must be one at `index`.
    #[inline(always)]
    unsafe fn small_item(self, expected: Expected, index: usize) -> CheckedCell<'a> {
        let (kind, width) = (expected.kind(), expected.small_size());
        let (Some(kind), Some(width)) = (kind, width) else { unreachable!("it is a scalar") };
        let cell = Self { kind, width, ..self }.cell(index, 0);
        let (null_byte, null_mask) = match expected.may_be_null && !self.rules.packs_lists() {
            true => (cell.null_byte, cell.null_mask),
            false => (0, 0),
        };
        // SAFETY: `open` has checked that the bitmap and the items lie in the bytes, and `check`
        // has passed each item.
        unsafe {
            assert_unchecked(cell.at <= cell.at.wrapping_add(width as usize));
            assert_unchecked(cell.at.wrapping_add(width as usize) <= cell.container.len());
            assert_unchecked(null_byte < cell.container.len());
            CheckedCell::new(Cell { null_byte, null_mask, widening: None, ..cell })
        }
    }
}

/// Checks the headers of a map, in O(1), and returns the arrays of its keys and its values.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn open_map<'a>(
    [key, value]: &'a [Node; 2],
    rules: &'static Rules,
    bytes: &'a [u8],
    base: usize,
) -> Result<[Array<'a>; 2]> {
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
    let keys = Array::open(key, rules, keys, base + WORD).map_err(|error| error.shifted(WORD))?;
    let values = Array::open(value, rules, values, base + values_at)
        .map_err(|error| error.shifted(values_at))?;
    if keys.len != values.len {
        return Err(Error::count_mismatch(keys.len, values.len).at(values_at));
    }
    Ok([keys, values])
}
