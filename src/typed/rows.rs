//! The adapter that turns any iterator over a table's rows into an iterator over typed rows.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::Deref;

use super::owned::OwnedView;
use super::record::{MatchedViewOf, typed};
use super::tuple::Tuple;
use crate::error::Result;
use crate::file::OwnedScan;
use crate::tuple::{OwnedTuple, TupleView};

/// A row of a table that has been matched to `T`.
pub trait AsTyped<T> {
    type Typed;

    fn as_typed(row: Self) -> Self::Typed;
}

impl<'a, T: Tuple> AsTyped<T> for TupleView<'a> {
    type Typed = MatchedViewOf<'a, T>;

    #[inline(always)]
    fn as_typed(row: Self) -> Self::Typed {
        typed::<T, _>(row)
    }
}

impl<T: Tuple> AsTyped<T> for OwnedTuple {
    type Typed = OwnedView<T>;

    #[inline(always)]
    fn as_typed(row: Self) -> OwnedView<T> {
        OwnedView::of_matched(row)
    }
}

/// An iterator that reads rows of a [`TypedTable`](super::TypedTable) as the struct `T`. The
/// table's scans, `get_many` and `find` return it.
///
/// It dereferences to the untyped iterator `I`, for methods such as `row` and `blame`.
#[must_use = "no row is read until this is iterated"]
pub struct TypedRows<T, I> {
    rows: I,
    row: PhantomData<fn() -> T>,
}

impl<T, I> TypedRows<T, I> {
    #[inline(always)]
    pub(super) fn new(rows: I) -> Self {
        Self { rows, row: PhantomData }
    }
}

impl<T: Tuple> TypedRows<T, OwnedScan> {
    /// Returns a view of the next row without copying it, or `None` after the last row. The view
    /// borrows the iterator, so it lasts only until you ask for another row.
    #[inline(always)]
    pub fn next_view(&mut self) -> Option<Result<MatchedViewOf<'_, T>>> {
        Some(self.rows.next_view()?.map(typed::<T, _>))
    }
}

impl<T, R: AsTyped<T>, I: Iterator<Item = Result<R>>> Iterator for TypedRows<T, I> {
    type Item = Result<R::Typed>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some(self.rows.next()?.map(R::as_typed))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }
}

impl<T, R: AsTyped<T>, I: FusedIterator<Item = Result<R>>> FusedIterator for TypedRows<T, I> {}

impl<T, R: AsTyped<T>, I: ExactSizeIterator<Item = Result<R>>> ExactSizeIterator
    for TypedRows<T, I>
{
}

impl<T, I> Deref for TypedRows<T, I> {
    type Target = I;

    fn deref(&self) -> &I {
        &self.rows
    }
}

impl<T, I: Clone> Clone for TypedRows<T, I> {
    fn clone(&self) -> Self {
        Self::new(self.rows.clone())
    }
}

impl<T, I: fmt::Debug> fmt::Debug for TypedRows<T, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TypedRows").field(&self.rows).finish()
    }
}
