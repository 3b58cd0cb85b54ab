//! A record that owns its bytes and keeps its validation.

use core::fmt;

use bytes::Bytes;

use super::record::View;
use crate::error::Result;
use crate::format::Format;
use crate::layout::Desc;

/// Validated bytes with their descriptor, free of lifetimes. Cloning is O(1).
///
/// Use it as [`OwnedTuple`](crate::OwnedTuple) or [`OwnedRow`](crate::OwnedRow), for a record that
/// is cut from a network frame or a log entry and sent to another task.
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
    // `Bytes` and no generic owner, whose `AsRef` could give other bytes the second time.
    bytes: Bytes,
}

impl<F: Format> Owned<F> {
    /// Validates `bytes` as [`View::new`] does, and keeps them without a copy.
    ///
    /// # Errors
    /// Those of [`View::new`].
    pub fn new(desc: &Desc<F>, bytes: impl Into<Bytes>) -> Result<Self> {
        let bytes = bytes.into();
        View::new(desc, &bytes)?;
        Ok(Self { desc: desc.clone(), bytes })
    }

    /// For a view that was made under `desc` itself.
    pub(crate) fn copy_of(desc: &Desc<F>, view: View<'_, F>) -> Self {
        assert!(core::ptr::eq(view.layout(), &**desc));
        Self { desc: desc.clone(), bytes: Bytes::copy_from_slice(view.as_bytes()) }
    }

    /// The view to read fields from, in O(1).
    #[allow(unsafe_code)]
    #[inline]
    pub fn view(&self) -> View<'_, F> {
        // SAFETY: both constructors have bytes that are valid under this descriptor,
        // neither field is ever assigned, and `Bytes` cannot change.
        unsafe { View::new_unchecked(&self.desc, &self.bytes) }
    }

    /// The descriptor that the bytes were validated under.
    pub fn desc(&self) -> &Desc<F> {
        &self.desc
    }

    /// All of the record's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Gives up the validation and returns the bytes.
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
