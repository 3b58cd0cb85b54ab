//! Items of one size in pages of version 3. All its pages but the last are equally long, so an item's
//! place in the file follows from its number.

use core::marker::PhantomData;
use core::ops::Range;

use zerocopy::little_endian::U64;

use super::dense_page::{self, Identity, page_len};
use super::version::{PageKind, Post};
use crate::error::{Error, Result};
use crate::file::storage::{Fetch, Role};
use crate::kernel::Overlay;

/// Where the only record of a page starts.
pub(super) const ITEMS_AT: usize = page_len(1, 0) as usize;

pub trait Item: Overlay + Copy {
    const PER_PAGE: u64;
    /// How many items of the next page are repeated at the end of each page.
    const OVERLAP: u64;
}

impl Item for U64 {
    const PER_PAGE: u64 = 512;
    const OVERLAP: u64 = 0;
}

/// The overlap keeps the start post and the end post of a data page in the same directory page.
impl Item for Post {
    const PER_PAGE: u64 = 256;
    const OVERLAP: u64 = 1;
}

pub struct Array<T> {
    pub kind: PageKind,
    pub len: u64,
    seal: u64,
    first_page: u64,
    offset: u64,
    item: PhantomData<T>,
}

impl<T: Item> Array<T> {
    const STRIDE: u64 = Self::page_len(T::PER_PAGE);

    /// The array starts at `next`, a page number and an offset, which it moves past its own pages.
    pub fn new(kind: PageKind, len: u64, seal: u64, next: &mut (u64, u64)) -> Self {
        let (first_page, offset) = *next;
        let last = Some(len % T::PER_PAGE).filter(|&items| items > 0).map_or(0, Self::page_len);
        let bytes = (len / T::PER_PAGE).saturating_mul(Self::STRIDE).saturating_add(last);
        *next =
            (first_page.saturating_add(len.div_ceil(T::PER_PAGE)), offset.saturating_add(bytes));
        Self { kind, len, seal, first_page, offset, item: PhantomData }
    }

    const fn page_len(items: u64) -> u64 {
        ITEMS_AT as u64 + (items + T::OVERLAP) * size_of::<T>() as u64
    }

    pub fn pages(&self) -> Range<u64> {
        self.first_page..self.first_page + self.len.div_ceil(T::PER_PAGE)
    }

    /// The number of the page that holds an item.
    #[inline(always)]
    pub fn page_of(&self, item: u64) -> u64 {
        self.first_page + item / T::PER_PAGE
    }

    /// The items of one of its pages, without those that the next page repeats.
    #[inline(always)]
    pub fn items_in(&self, number: u64) -> Range<u64> {
        let first = (number - self.first_page) * T::PER_PAGE;
        first..self.len.min(first + T::PER_PAGE)
    }

    #[inline(always)]
    pub fn bytes_of(&self, number: u64) -> Range<u64> {
        let (start, items) =
            (self.offset + (number - self.first_page) * Self::STRIDE, self.items_in(number));
        start..start + Self::page_len(items.end - items.start)
    }

    /// Returns the unchecked bytes of `count` items from `first` on, or nothing if they are not in
    /// memory. `first` may be out of range.
    #[inline(always)]
    pub fn peek<'a>(&self, file: &'a impl Fetch, first: u64, count: usize) -> &'a [u8] {
        let item = first.min(self.len);
        let within = ITEMS_AT as u64 + item % T::PER_PAGE * size_of::<T>() as u64;
        let start = self.offset + item / T::PER_PAGE * Self::STRIDE;
        file.peek(self.page_of(item), start, within)
            .get(..count * size_of::<T>())
            .unwrap_or_default()
    }

    pub fn identity(&self, number: u64) -> Identity {
        Identity { kind: self.kind, label: number, owner: self.seal }
    }

    /// The page that holds an item. On first use it is checked, and so are its items, by `check`.
    #[inline(always)]
    pub fn page<'a, F: Fetch>(
        &self,
        file: &'a F,
        item: u64,
        check: impl FnOnce(&[T]) -> Result<()>,
    ) -> Result<F::Bytes<'a>> {
        let number = self.page_of(item);
        let check = |page: &[u8]| check(self.check(page, number, file.compares_checksums())?);
        file.page(number, self.bytes_of(number), Role::Guide, check)
            .map_err(|it| it.in_page(number))
    }

    /// This item and those after it, from the page that holds it.
    #[inline(always)]
    pub fn at<const COUNT: usize>(page: &[u8], item: u64) -> [T; COUNT] {
        let bytes = &page[ITEMS_AT + (item % T::PER_PAGE) as usize * size_of::<T>()..];
        let items = T::overlay_all(&bytes[..COUNT * size_of::<T>()]);
        *items.and_then(<[T]>::first_chunk).expect("these are whole items")
    }

    #[inline(never)]
    pub fn check<'p>(&self, page: &'p [u8], number: u64, checksums: bool) -> Result<&'p [T]> {
        let (_, identity) = dense_page::check(page, checksums)?;
        if identity.owner != self.seal {
            return Err(Error::corrupt("the page is of another file"));
        }
        if identity != self.identity(number) {
            return Err(Error::corrupt("the page is out of place"));
        }
        let items = (dense_page::count(page) == 1).then(|| T::overlay_all(&page[ITEMS_AT..]));
        items
            .flatten()
            .ok_or_else(|| Error::corrupt("the page does not hold one record of the right size"))
    }
}
