//! The view of an array field.

use core::fmt;
use core::ops::Deref;

use crate::check::CheckedCell;
use crate::error::{Error, Result};
use crate::layout::Node;
use crate::view::{ColumnType, FromField, ListView, outcome};

/// A view of a list that has been checked to have exactly `N` items.
///
/// The getter of a `[T; N]` field returns it. It dereferences to a [`ListView`].
pub struct ArrayView<'a, T, const N: usize>(ListView<'a, T>);

impl<'a, T, const N: usize> Deref for ArrayView<'a, T, N> {
    type Target = ListView<'a, T>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: ColumnType, const N: usize> ColumnType for ArrayView<'_, T, N> {
    #[inline]
    fn accepts(node: &Node) -> bool {
        ListView::<T>::accepts(node)
    }
}

impl<'a, T: FromField<'a>, const N: usize> FromField<'a> for ArrayView<'a, T, N> {
    outcome!(fallible);

    #[inline(always)]
    fn read(cell: CheckedCell<'a>) -> Result<Self> {
        match ListView::read(cell)? {
            list if list.len() == N => Ok(Self(list)),
            list => Err(cell.blame(Error::count_mismatch(N, list.len()))),
        }
    }
}

impl<T, const N: usize> Clone for ArrayView<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for ArrayView<'_, T, N> {}

impl<T, const N: usize> PartialEq for ArrayView<'_, T, N> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T, const N: usize> fmt::Debug for ArrayView<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
