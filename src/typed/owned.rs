//! A derived view that owns its bytes and keeps its validation.

use core::fmt;
use core::marker::PhantomData;

use bytes::Bytes;

use super::record::{MatchedViewOf, typed};
use super::tuple::Tuple;
use crate::error::Result;
use crate::tuple::OwnedTuple;

/// The bytes of a `T`, checked once and free of lifetimes. It is `Send` and `Sync`, and a clone is O(1).
///
/// It is for a message that is cut from a network frame and put in a queue or sent to another task.
/// [`Versions::owned_stamped`](super::Versions::owned_stamped) makes one from any version of `T`.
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
    /// Its layout shows the fields of `T`.
    tuple: OwnedTuple,
    record: PhantomData<fn() -> T>,
}

impl<T: Tuple> OwnedView<T> {
    /// Validates a tuple as [`Tuple::view_tuple`] does, and keeps it without a copy.
    ///
    /// # Errors
    /// The bytes are a stamped tuple, or the first fault, with its field and byte offset.
    pub fn new(bytes: impl Into<Bytes>) -> Result<Self> {
        let (desc, bytes) = (T::LAYOUTS.desc()?, bytes.into());
        desc.refuse_stamped(&bytes)?;
        OwnedTuple::new(desc, bytes).map(Self::of_matched)
    }

    /// The same for a tuple that is [stamped](Tuple::to_stamped) with the fingerprint of `T`.
    ///
    /// # Errors
    /// Those of [`Tuple::view_stamped`].
    pub fn from_stamped(message: impl Into<Bytes>) -> Result<Self> {
        OwnedTuple::from_stamped(T::LAYOUTS.desc()?, message).map(Self::of_matched)
    }

    pub(super) fn of_matched(tuple: OwnedTuple) -> Self {
        Self { tuple, record: PhantomData }
    }

    /// The derived view, in O(1).
    #[inline(always)]
    pub fn view(&self) -> MatchedViewOf<'_, T> {
        typed::<T, _>(self.tuple.view())
    }
}

impl<T> OwnedView<T> {
    /// The tuple's bytes, without a stamp. Those of another version are in the writer's layout.
    pub fn as_bytes(&self) -> &[u8] {
        self.tuple.as_bytes()
    }

    /// Gives up the validation and returns [those bytes](Self::as_bytes).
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
