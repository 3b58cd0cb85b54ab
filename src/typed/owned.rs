//! A derived view that owns its bytes and remembers that they are valid.

use core::fmt;
use core::marker::PhantomData;

use bytes::Bytes;

use super::record::{MatchedViewOf, typed};
use super::tuple::Tuple;
use crate::error::Result;
use crate::tuple::OwnedTuple;

/// A validated tuple of the struct `T` that owns its bytes, and so has no lifetime. It is `Send`
/// and `Sync`, and cloning it takes O(1).
///
/// Use it for a message that you slice out of a network frame and then put in a queue or send to
/// another task. [`Versions::owned_stamped`](super::Versions::owned_stamped) makes an `OwnedView`
/// from a tuple that another version of `T` may have written.
///
/// ```
/// use tupleview::{OwnedView, Tuple};
///
/// #[derive(Tuple)]
/// struct Score { city: String, points: i64 }
///
/// let message = OwnedView::<Score>::new(Score { city: "Rome".into(), points: 2 }.to_tuple()?)?;
/// assert_eq!(std::thread::spawn(move || message.view().points()).join().unwrap(), 2);
/// # Ok::<(), tupleview::Error>(())
/// ```
pub struct OwnedView<T> {
    /// The layout of this tuple always shows exactly the fields of `T`.
    tuple: OwnedTuple,
    record: PhantomData<fn() -> T>,
}

impl<T: Tuple> OwnedView<T> {
    /// Validates a tuple as [`Tuple::view_tuple`] does, and keeps its bytes without copying them.
    ///
    /// # Errors
    /// Fails if `bytes` is a stamped tuple of `T`, which needs
    /// [`from_stamped`](Self::from_stamped). Also fails if the tuple is not valid, in which case
    /// the error gives the field and byte offset of the first fault.
    pub fn new(bytes: impl Into<Bytes>) -> Result<Self> {
        let (desc, bytes) = (T::LAYOUTS.desc()?, bytes.into());
        desc.refuse_stamped(&bytes)?;
        OwnedTuple::new(desc, bytes).map(Self::of_matched)
    }

    /// Validates a tuple that is [stamped](Tuple::to_stamped) with the fingerprint of `T`, and
    /// keeps its bytes without copying them.
    ///
    /// # Errors
    /// Fails if the stamp is missing or is another fingerprint, or if the tuple is not valid.
    pub fn from_stamped(message: impl Into<Bytes>) -> Result<Self> {
        OwnedTuple::from_stamped(T::LAYOUTS.desc()?, message).map(Self::of_matched)
    }

    pub(super) fn of_matched(tuple: OwnedTuple) -> Self {
        Self { tuple, record: PhantomData }
    }

    /// Returns the derived view, in O(1).
    #[inline(always)]
    pub fn view(&self) -> MatchedViewOf<'_, T> {
        typed::<T, _>(self.tuple.view())
    }
}

impl<T> OwnedView<T> {
    /// Returns the bytes of the tuple, without any stamp. If another version of `T` wrote the
    /// tuple, they are in that version's layout.
    pub fn as_bytes(&self) -> &[u8] {
        self.tuple.as_bytes()
    }

    /// Consumes the view and returns the same bytes as [`as_bytes`](Self::as_bytes). To read them
    /// later, you must validate them again.
    pub fn into_bytes(self) -> Bytes {
        self.tuple.into_bytes()
    }
}

impl<T> Clone for OwnedView<T> {
    fn clone(&self) -> Self {
        Self { tuple: self.tuple.clone(), record: PhantomData }
    }
}

impl<T> PartialEq for OwnedView<T> {
    fn eq(&self, other: &Self) -> bool {
        self.tuple == other.tuple
    }
}

impl<T> fmt::Debug for OwnedView<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tuple.fmt(f)
    }
}
