//! A buffer that is known to hold a whole page.

use core::fmt;

use super::builder::PageBuilder;
use super::layout::PageSlot;
use super::view::PageView;
use crate::error::Result;

/// A buffer that holds a validated page, like a frame of a buffer pool. The page is validated once,
/// and can then be read and changed any number of times without another check.
///
/// `B` can be any buffer that returns the same bytes each time it is borrowed, such as a
/// `Box<[u8]>` or a `&mut [u8]`.
///
/// ```
/// use tupleview::page::{Frame, PageBuilder};
///
/// let mut from_disk = vec![0; 4096];
/// PageBuilder::new(&mut from_disk, 3)?.finish();
///
/// let mut frame = Frame::new(from_disk)?; // the one check
/// for id in 0..3 {
///     frame.resume().push(0, id, b"a record")?;
/// }
/// assert_eq!(frame.view().len(), 3);
/// assert!(Frame::new(frame.into_inner()).is_ok()); // it can go back to the disk as it is
/// # Ok::<(), tupleview::Error>(())
/// ```
pub struct Frame<B> {
    buffer: B,
    is_regular: bool,
    is_disjoint: bool,
}

impl<B: AsRef<[u8]> + AsMut<[u8]>> Frame<B> {
    /// Takes `buffer` and validates the page in it, as [`PageBuilder::resume`] does.
    ///
    /// # Errors
    /// Fails if `buffer` does not hold a valid page, and reports the first problem found. The
    /// buffer is dropped on an error, so pass a mutable reference if you want to keep it.
    pub fn new(buffer: B) -> Result<Self> {
        let page = PageView::new(buffer.as_ref())?;
        let mut ranges: Vec<_> = page.slots().map(PageSlot::range).collect();
        ranges.sort_unstable_by_key(|range| (range.start, range.end));
        let is_disjoint = ranges.is_sorted_by(|lower, upper| lower.end <= upper.start);
        let (is_regular, free_space) = (page.is_regular, page.free_space());
        let mut frame = Self { buffer, is_regular, is_disjoint };
        // A builder needs the free space to be zero, and clearing it changes the checksum.
        let free_space = &mut frame.buffer.as_mut()[free_space];
        if free_space.iter().fold(0, |bits, byte| bits | byte) != 0 {
            free_space.fill(0);
            frame.resume().finish();
        }
        Ok(frame)
    }

    /// Returns a view of the page, in O(1).
    #[inline]
    pub fn view(&self) -> PageView<'_> {
        PageView::already_checked(self.buffer.as_ref()).with_regularity(self.is_regular)
    }

    /// Returns a builder that changes the page, in O(1). The builder updates the checksums when it
    /// is finished or dropped.
    #[inline]
    pub fn resume(&mut self) -> PageBuilder<'_> {
        let Self { is_regular, is_disjoint, .. } = *self;
        PageBuilder { bytes: self.buffer.as_mut(), is_regular, is_disjoint, lent: None }
    }

    /// Consumes the frame and returns its buffer.
    pub fn into_inner(self) -> B {
        self.buffer
    }
}

impl<B: AsRef<[u8]> + AsMut<[u8]>> fmt::Debug for Frame<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Frame").field(&*self.view()).finish()
    }
}
