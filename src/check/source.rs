//! How checked bytes find their layout again: by a reference or, in a derived view, by their type.

#![allow(unsafe_code)]

use core::marker::PhantomData;

use crate::format::Format;
use crate::layout::{Layout, Route};

/// Gives a record's layout, and its position for errors.
///
/// # Safety
/// [`layout`](Self::layout) gives the same layout for a value, its copies, and all that they can be
/// coerced to. So the type is invariant in each parameter that chooses the layout. The
/// [routes](Self::routes) are that layout's.
pub(crate) unsafe trait LayoutSource<'a>: Copy {
    type Format: Format;

    fn layout(self) -> &'a Layout;

    /// Those of the layout, or the first of them.
    #[inline(always)]
    fn routes(self) -> &'a [Route] {
        self.layout().routes()
    }

    /// Where the record starts in the outermost tuple or row.
    fn base(self) -> usize;
}

/// A layout that was made at run time.
#[derive(Debug)]
pub struct Borrowed<'a, F> {
    layout: &'a Layout,
    base: usize,
    format: PhantomData<fn(F) -> F>,
}

impl<'a, F> Borrowed<'a, F> {
    #[inline(always)]
    pub(crate) fn new(layout: &'a Layout, base: usize) -> Self {
        Self { layout, base, format: PhantomData }
    }
}

impl<F> Clone for Borrowed<'_, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Borrowed<'_, F> {}

// SAFETY: the layout is the one in the field, which is private and never assigned.
unsafe impl<'a, F: Format> LayoutSource<'a> for Borrowed<'a, F> {
    type Format = F;

    #[inline(always)]
    fn layout(self) -> &'a Layout {
        self.layout
    }

    #[inline(always)]
    fn base(self) -> usize {
        self.base
    }
}
