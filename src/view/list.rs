//! The view of a list, in Fory's layout or MuduDB's.

use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::from_field::{ColumnType, FromField, outcome};
use super::value::{ListView, Shown};
use crate::check::{self, Array, CheckedCell, CheckedItems, Expected, Expects};
use crate::error::{Error, Result};
use crate::format::Rules;
use crate::layout::{Node, Shape};

impl<'a, T> ListView<'a, T> {
    /// `T` must accept the array's items.
    #[inline(always)]
    pub(crate) fn of_array(owner: &'a Node, array: Array<'a>) -> Self {
        Self { owner, array, item: PhantomData }
    }

    /// `T` must accept the items of `owner`, a list.
    #[inline(always)]
    pub(crate) fn open(
        owner: &'a Node,
        rules: &'static Rules,
        bytes: &'a [u8],
        base: usize,
    ) -> Result<Self> {
        let Shape::List(item) = &owner.shape else { unreachable!("only a list field is accepted") };
        match Array::open(item, rules, bytes, base).and_then(|array| array.as_long_as(owner)) {
            Ok(array) => Ok(Self::of_array(owner, array)),
            Err(error) => Err(error.located(&owner.path, base)),
        }
    }

    /// Returns the number of items.
    #[inline]
    pub fn len(&self) -> usize {
        self.array.len
    }

    /// Returns whether the list has no items.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Checks all items and everything nested in them, in linear time.
    ///
    /// # Errors
    /// Fails if an item is not valid at any level. The error describes the first fault, with its
    /// field path and byte offset.
    pub fn verify(&self) -> Result<()> {
        check::verify_array(self.array).map_err(|error| self.locate(error))
    }

    pub(crate) fn array(&self) -> Array<'a> {
        self.array
    }

    /// Returns the same list, with its items read as `Value`s.
    #[inline]
    pub(crate) fn erased(&self) -> ListView<'a> {
        ListView::of_array(self.owner, self.array)
    }

    #[inline(always)]
    pub(super) fn locate(&self, error: Error) -> Error {
        error.located(&self.owner.path, self.array.base)
    }
}

impl<'a, T: FromField<'a>> ListView<'a, T> {
    #[inline(always)]
    fn refuses_null(&self) -> bool {
        let item = self.array.item;
        !((T::EXPECTED.may_be_null && item.nullable) || item.null_is_empty)
    }

    /// Checks and reads the item at `index`. This takes O(1), or O(index) if the list is in
    /// MuduDB's dialect and its items vary in length.
    ///
    /// This method cannot detect that two items share their bytes. To walk a whole nested value
    /// from untrusted bytes in linear time, use [`iter`](Self::iter), or call
    /// [`verify`](Self::verify) first.
    ///
    /// # Errors
    /// Fails if `index` is past the end, if the item is not valid, or if the item is NULL and `T`
    /// cannot hold a NULL.
    #[inline]
    pub fn get(&self, index: usize) -> Result<T> {
        if index >= self.len() {
            return Err(Error::out_of_range("item", index as u64, self.len() as u64)
                .in_field(&self.owner.path));
        }
        let cell = self
            .array
            .check_item(index, self.refuses_null())
            .map_err(|error| self.locate(error))?;
        T::read(cell.or_empty()).map_err(|error| name_item(self.owner, index, error))
    }

    /// Checks the items once, in linear time, and returns an iterator over them. What is nested in
    /// an item is checked when that item is read.
    ///
    /// As with [`View::get`](crate::View::get), the iterator yields scalars as plain values, and
    /// nested items in a `Result`.
    ///
    /// # Errors
    /// Fails if an item is not valid, or if an item is NULL and `T` cannot hold a NULL. The error
    /// describes the first fault.
    #[inline(always)]
    #[allow(clippy::iter_not_returning_iterator, reason = "the check comes first, and can fail")]
    pub fn iter(&self) -> Result<ListIter<'a, T>> {
        let items = self.array.check(self.refuses_null(), T::EXPECTED);
        let items = items.map_err(|error| self.locate(error))?;
        Ok(ListIter { owner: self.owner, items, item: PhantomData })
    }
}

/// Adds the list's path and the item's index to an error that names no field. That happens in a
/// derived type, where a list's item has no path of its own.
#[cold]
fn name_item(owner: &Node, index: usize, error: Error) -> Error {
    if error.field().is_some() { error } else { error.in_item(index).in_field(&owner.path) }
}

impl<T: ColumnType> ColumnType for ListView<'_, T> {
    #[inline]
    fn accepts(node: &Node) -> bool {
        matches!(&node.shape, Shape::List(item) if T::accepts(item))
    }
}

impl<'a, T: FromField<'a>> FromField<'a> for ListView<'a, T> {
    outcome!(fallible);

    #[inline(always)]
    fn read(cell: CheckedCell<'a>) -> Result<Self> {
        let (bytes, base) = cell.nested();
        Self::open(cell.node(), cell.rules.nested(), bytes, base)
    }
}

impl<T> Clone for ListView<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ListView<'_, T> {}

impl<T> fmt::Debug for ListView<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.erased().iter() {
            Ok(items) => f.debug_list().entries(items.map(Shown)).finish(),
            Err(error) => error.fmt(f),
        }
    }
}

/// An iterator over the items of a checked list. [`ListView::iter`] returns it.
pub struct ListIter<'a, T> {
    owner: &'a Node,
    items: CheckedItems<'a>,
    item: PhantomData<fn() -> T>,
}

impl<T: ColumnType> Expects for ListIter<'_, T> {
    const EXPECTED: Expected = T::EXPECTED;
}

impl<'a, T: FromField<'a>> ListIter<'a, T> {
    /// Returns the next item in a `Result` whatever its type, for use in generic code.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn next_result(&mut self) -> Option<Result<T>> {
        let (owner, index) = (self.owner, self.items.index());
        let item = self.items.read_next(
            T::EXPECTED,
            #[inline(always)]
            |cell| T::read(cell),
        )?;
        Some(item.map_err(|error| name_item(owner, index, error)))
    }

    #[inline(always)]
    fn as_small_items(&self) -> Option<impl Iterator<Item = T::Outcome<T>> + use<'a, T>> {
        let owner = self.owner;
        self.items.as_small_items::<Self, _>(
            #[inline(always)]
            move |index, cell| {
                T::outcome(T::read(cell).map_err(|error| name_item(owner, index, error)))
            },
        )
    }
}

impl<'a, T: FromField<'a>> Iterator for ListIter<'a, T> {
    type Item = T::Outcome<T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.next_result().map(T::outcome)
    }

    /// `sum` and `for_each` are built on this method. Inlining it keeps the iterator in registers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut state: B, mut step: F) -> B {
        if let Some(items) = self.as_small_items() {
            return items.fold(state, step);
        }
        for item in self {
            state = step(state, item);
        }
        state
    }

    /// Collects through an iterator of the standard library where possible, because only those can
    /// fill a `Vec` in one go.
    #[inline]
    fn collect<B: FromIterator<Self::Item>>(self) -> B {
        match self.as_small_items() {
            Some(items) => B::from_iter(items),
            None => B::from_iter(self),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.items.len();
        (left, Some(left))
    }
}

impl<'a, T: FromField<'a>> ExactSizeIterator for ListIter<'a, T> {}

impl<'a, T: FromField<'a>> FusedIterator for ListIter<'a, T> {}

impl<T> Clone for ListIter<'_, T> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<T> fmt::Debug for ListIter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ListIter").field("left", &self.items.len()).finish()
    }
}
