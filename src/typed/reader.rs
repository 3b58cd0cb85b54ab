//! Reading bytes that another version of a struct wrote.

use core::fmt;
use core::marker::PhantomData;

use bytes::Bytes;

use super::owned::OwnedView;
use super::record::{DecodeRecord, MatchedViewOf, Record, typed};
use super::tuple::{FromTuple, Tuple};
use super::wrapper::Wrapper;
use crate::error::Result;
use crate::evolution::{Evolution, SchemaReader, SchemaVersions, Terms};
use crate::format::{Format, RowFormat, TupleFormat};
use crate::layout::Desc;
use crate::tuple::TupleDesc;

/// Reads tuples of any descriptor as a `T`. See [`Reader`].
pub type TupleReader<T> = Reader<T, TupleFormat>;

/// Reads Fory rows of any descriptor as a `T`. See [`Reader`].
pub type RowReader<T> = Reader<T, RowFormat>;

/// Reads bytes as a `T`, which need not be the type that wrote them. Use it as [`TupleReader`] or
/// [`RowReader`]. It is `Send` and `Sync`, and a clone is O(1).
///
/// It is the reader of an [`Evolution`] to `T`, whose renames and defaults are the `alias` and
/// `default` attributes of `T` and of the structs and enums in it.
///
/// ```
/// use tupleview::typed::TupleReader;
/// use tupleview::{Tuple, TupleDesc};
///
/// #[derive(Tuple)]
/// struct Old { id: i64, mail: String }
///
/// #[derive(Tuple)]
/// struct New {
///     #[tuple(alias = "mail")]
///     email: String,
///     #[tuple(default)]
///     logins: u32,
/// }
///
/// let reader = TupleReader::<New>::new(&TupleDesc::new(&Old::tuple_schema())?)?;
/// let bytes = Old { id: 7, mail: "a@example.com".into() }.to_tuple()?;
/// let user = reader.view(&bytes)?;
/// assert_eq!((user.email(), user.logins()), ("a@example.com", 0));
///
/// assert_eq!(user.as_bytes(), bytes); // still the writer's layout
/// assert_eq!(New::view_tuple(&New::tuple_from_view(user)?)?.email(), "a@example.com");
/// # Ok::<(), tupleview::Error>(())
/// ```
pub struct Reader<T, F> {
    matched: SchemaReader<F>,
    record: PhantomData<fn() -> T>,
}

impl<T: Record<F>, F: Format> Reader<T, F> {
    /// Matches `T` with all the fields that `stored` stores, in O(n log n).
    ///
    /// # Errors
    /// Those of [`Evolution::reader`], or a default cannot be written.
    pub fn new(stored: &Desc<F>) -> Result<Self> {
        let matched = Evolution::to(T::LAYOUTS.desc()?).reader_on(Terms::Derived, stored)?;
        Ok(Self { matched, record: PhantomData })
    }

    /// Validates bytes of the stored descriptor, and gives the derived view.
    ///
    /// # Errors
    /// The first fault, with its field and byte offset.
    #[inline(always)]
    pub fn view<'a>(&'a self, bytes: &'a [u8]) -> Result<MatchedViewOf<'a, T, F>> {
        Ok(typed::<T, F>(self.matched.view(bytes)?))
    }

    /// As [`view`](Self::view), but decodes the record at all levels.
    ///
    /// # Errors
    /// Those of [`Tuple::from_tuple`].
    pub fn decode<'a>(&'a self, bytes: &'a [u8]) -> Result<T>
    where
        T: DecodeRecord<'a, F>,
    {
        self.view(bytes)?.into_inner().decode()
    }
}

impl<T: Tuple> TupleReader<T> {
    /// As [`view`](Self::view), for a tuple that is stamped with the stored descriptor's fingerprint.
    ///
    /// # Errors
    /// Those of [`TupleDesc::view_stamped`].
    #[inline(always)]
    pub fn view_stamped<'a>(&'a self, message: &'a [u8]) -> Result<MatchedViewOf<'a, T>> {
        Ok(typed::<T, _>(self.matched.view_stamped(message)?))
    }
}

impl<T, F: Format> Clone for Reader<T, F> {
    fn clone(&self) -> Self {
        Self { matched: self.matched.clone(), record: PhantomData }
    }
}

impl<T, F> fmt::Debug for Reader<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reader").field(&*self.matched).finish()
    }
}

/// Reads stamped tuples as a `T`: its own, and those of the other versions that were listed.
///
/// ```
/// use tupleview::typed::Versions;
/// use tupleview::{Tuple, TupleDesc};
///
/// #[derive(Tuple)]
/// struct Old { id: i64 }
///
/// #[derive(Tuple)]
/// struct New { id: i64, note: Option<String> }
///
/// let any = Versions::<New>::new([&TupleDesc::new(&Old::tuple_schema())?])?;
/// assert_eq!(any.view_stamped(&Old { id: 7 }.to_stamped()?)?.id(), 7);
/// assert_eq!(any.view_stamped(&New { id: 8, note: None }.to_stamped()?)?.id(), 8);
/// # Ok::<(), tupleview::Error>(())
/// ```
pub struct Versions<T> {
    versions: SchemaVersions,
    record: PhantomData<fn() -> T>,
}

impl<T: Tuple> Versions<T> {
    /// Matches `T` with each descriptor. They may be older or newer than it, and may repeat.
    ///
    /// # Errors
    /// Those of [`Reader::new`], with the fingerprint, or two descriptors that differ have the same one.
    pub fn new<'d>(others: impl IntoIterator<Item = &'d TupleDesc>) -> Result<Self> {
        let versions = Evolution::to(T::LAYOUTS.desc()?).versions_on(Terms::Derived, others)?;
        Ok(Self { versions, record: PhantomData })
    }

    /// Finds the version by the stamp, in O(log n), and validates the tuple under it.
    ///
    /// # Errors
    /// Those of [`SchemaVersions::view_stamped`].
    #[inline(always)]
    pub fn view_stamped<'a>(&'a self, message: &'a [u8]) -> Result<MatchedViewOf<'a, T>> {
        Ok(typed::<T, _>(self.versions.view_stamped(message)?))
    }

    /// As [`view_stamped`](Self::view_stamped), but keeps the tuple's bytes, without a copy.
    ///
    /// # Errors
    /// Those of [`SchemaVersions::view_stamped`].
    pub fn owned_stamped(&self, message: impl Into<Bytes>) -> Result<OwnedView<T>> {
        self.versions.owned(message.into()).map(OwnedView::of_matched)
    }

    /// As [`view_stamped`](Self::view_stamped), but decodes the tuple at all levels.
    ///
    /// # Errors
    /// Those of [`view_stamped`](Self::view_stamped) and [`Tuple::from_tuple`].
    pub fn decode_stamped<'a>(&'a self, message: &'a [u8]) -> Result<T>
    where
        T: FromTuple<'a>,
    {
        self.view_stamped(message)?.into_inner().decode()
    }
}

impl<T> Clone for Versions<T> {
    fn clone(&self) -> Self {
        Self { versions: self.versions.clone(), record: PhantomData }
    }
}

impl<T> fmt::Debug for Versions<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Versions").field(&self.versions).finish()
    }
}
