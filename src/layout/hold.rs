//! Lets the same types hold the constant tables of a derived layout and the allocated tables of a
//! run-time layout.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::ops::Deref;

use crate::error::Error;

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

/// A field's name. A name given at run time can be long, so errors share it instead of copying it.
#[derive(Clone)]
pub enum Name {
    Constant(&'static str),
    Shared(Arc<str>),
}

impl Name {
    /// Returns the name of a derived type's field. Panics if the name was given at run time.
    pub(crate) const fn constant(&self) -> &'static str {
        match self {
            Self::Constant(name) => name,
            Self::Shared(_) => panic!("a constant cannot share a name"),
        }
    }

    /// Puts the name in front of an error's field path.
    #[cold]
    pub(crate) fn blame(&self, error: Error) -> Error {
        match self {
            Self::Constant(name) => error.in_field(name),
            Self::Shared(name) => error.in_shared_field(name),
        }
    }
}

impl Deref for Name {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Self::Constant(name) => name,
            Self::Shared(name) => name,
        }
    }
}
