//! How checked bytes find their layout: through a reference or, in a derived view, through their
//! type.

#![allow(unsafe_code)]

use core::marker::PhantomData;

use crate::format::Format;
use crate::layout::{Layout, Route};

/// Provides a record's layout, and the record's position for errors.
///
/// # Safety
/// [`layout`](Self::layout) must return the same layout for a value, for its copies, and for
/// everything that they can be coerced to. So the type must be invariant in each parameter that
/// chooses the layout. The [routes](Self::routes) must belong to that layout.
pub(crate) unsafe trait LayoutSource<'a>: Copy {
    type Format: Format;

    fn layout(self) -> &'a Layout;

    /// Returns the layout's routes, or a prefix of them.
    #[inline(always)]
    fn routes(self) -> &'a [Route] {
        self.layout().routes()
    }

    /// Returns where the record starts in the outermost tuple or row.
    fn base(self) -> usize;
}

/// A reference to a layout that is known only at run time.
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
