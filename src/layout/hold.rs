//! One type for the tables of a derived layout and for those of a run-time one.

use alloc::boxed::Box;
use core::ops::Deref;

/// Data that is either a constant or owned.
pub enum Hold<T: ?Sized + 'static> {
    Constant(&'static T),
    Owned(Box<T>),
}

impl<T: ?Sized> Hold<T> {
    #[inline(always)]
    pub(crate) const fn held(&self) -> &T {
        match self {
            Self::Constant(constant) => constant,
            Self::Owned(owned) => owned,
        }
    }

    pub(crate) fn own(owned: impl Into<Box<T>>) -> Self {
        Self::Owned(owned.into())
    }
}

impl<T: ?Sized> Deref for Hold<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.held()
    }
}

impl<T: ?Sized> Clone for Hold<T>
where
    Box<T>: Clone,
{
    fn clone(&self) -> Self {
        match self {
            Self::Constant(constant) => Self::Constant(constant),
            Self::Owned(owned) => Self::Owned(owned.clone()),
        }
    }
}
