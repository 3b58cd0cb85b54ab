//! A record that owns its bytes and keeps its validation.

use core::fmt;

use bytes::Bytes;

use super::record::View;
use crate::error::Result;
use crate::format::Format;
use crate::layout::Desc;

/// A validated row that owns its bytes and its descriptor, and so has no lifetime. Cloning it takes
/// O(1).
///
/// Use it as [`OwnedTuple`](crate::OwnedTuple) or [`OwnedRow`](crate::OwnedRow), for example to cut
/// a row out of a network frame or a log entry and send it to another task.
///
/// ```
/// use tupleview::{OwnedTuple, TupleDesc};
///
/// let desc = TupleDesc::new(&"id:i32".parse()?)?;
/// let id = desc.column::<i32>("id")?;
/// let frame = bytes::Bytes::from_static(b"head\x07\0\0\0");
///
/// let tuple = OwnedTuple::new(&desc, frame.slice(4..))?;
/// assert_eq!(std::thread::spawn(move || tuple.view().get(id)).join().unwrap(), 7);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct Owned<F> {
    desc: Desc<F>,
    // This is not a generic owner, because its `AsRef` could return other bytes after validation.
    bytes: Bytes,
}

impl<F: Format> Owned<F> {
    /// Validates `bytes` as [`View::new`] does, and keeps them without a copy.
    ///
    /// # Errors
    /// Fails if `bytes` are not a valid row of `desc`. The error describes the first fault, with
    /// its field and byte offset.
    pub fn new(desc: &Desc<F>, bytes: impl Into<Bytes>) -> Result<Self> {
        let bytes = bytes.into();
        View::new(desc, &bytes)?;
        Ok(Self { desc: desc.clone(), bytes })
    }

    /// Copies the bytes of `view`. Panics unless the view was made with `desc` itself.
    pub(crate) fn copy_of(desc: &Desc<F>, view: View<'_, F>) -> Self {
        assert!(core::ptr::eq(view.layout(), &**desc));
        Self { desc: desc.clone(), bytes: Bytes::copy_from_slice(view.as_bytes()) }
    }

    /// Returns a view to read the fields from. This takes O(1), as the bytes are not validated
    /// again.
    #[allow(unsafe_code)]
    #[inline]
    pub fn view(&self) -> View<'_, F> {
        // SAFETY: both constructors have bytes that are valid under this descriptor,
        // neither field is ever assigned, and `Bytes` cannot change.
        unsafe { View::new_unchecked(&self.desc, &self.bytes) }
    }

    /// Returns the descriptor that the bytes were validated with.
    pub fn desc(&self) -> &Desc<F> {
        &self.desc
    }

    /// Returns all of the row's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Consumes the row and returns its bytes, which must be validated again to be read.
    pub fn into_bytes(self) -> Bytes {
        self.bytes
    }
}

impl<F: Format> AsRef<[u8]> for Owned<F> {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl<F: Format> PartialEq for Owned<F> {
    fn eq(&self, other: &Self) -> bool {
        self.view() == other.view()
    }
}

impl<F: Format> fmt::Debug for Owned<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
