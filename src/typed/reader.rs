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

/// Reads tuples that were written under another descriptor as the struct `T`. See [`Reader`].
pub type TupleReader<T> = Reader<T, TupleFormat>;

/// Reads Fory rows that were written under another descriptor as the struct `T`. See [`Reader`].
pub type RowReader<T> = Reader<T, RowFormat>;

/// Reads bytes as the struct `T`, which need not be the type that wrote them.
///
/// Use it through the alias [`TupleReader`] or [`RowReader`]. It is `Send` and `Sync`, and cloning
/// it takes O(1).
///
/// Stored fields are matched to the fields of `T` by the rules of an [`Evolution`]. The renames and
/// defaults come from the `alias` and `default` attributes of `T`, and of the structs and enums
/// nested in `T`.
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
    /// Creates a reader for bytes that were written under `stored`, in O(n log n) for n fields. `T`
    /// is matched against all stored fields, even if `stored` is a projection.
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) if the stored fields cannot
    /// be read as `T`. The error lists every difference. Also fails if the default of a field
    /// cannot be written as that field's stored type.
    pub fn new(stored: &Desc<F>) -> Result<Self> {
        let matched = Evolution::to(T::LAYOUTS.desc()?).reader_on(Terms::Derived, stored)?;
        Ok(Self { matched, record: PhantomData })
    }

    /// Validates bytes that were written under the stored descriptor, and returns the derived view.
    ///
    /// # Errors
    /// Fails if the bytes are not valid. The error gives the field and byte offset of the first
    /// fault.
    #[inline(always)]
    pub fn view<'a>(&'a self, bytes: &'a [u8]) -> Result<MatchedViewOf<'a, T, F>> {
        Ok(typed::<T, F>(self.matched.view(bytes)?))
    }

    /// Validates the bytes as [`view`](Self::view) does, and decodes them into a `T`, nested values
    /// included.
    ///
    /// # Errors
    /// Fails if the record or a value nested in it is not valid, or if a stored value does not fit
    /// the Rust type of its field.
    pub fn decode<'a>(&'a self, bytes: &'a [u8]) -> Result<T>
    where
        T: DecodeRecord<'a, F>,
    {
        self.view(bytes)?.into_inner().decode()
    }
}

impl<T: Tuple> TupleReader<T> {
    /// Checks that `message` starts with the fingerprint of the stored descriptor, then validates
    /// the tuple that follows and returns the derived view.
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) if the stamp is another
    /// fingerprint. Also fails if `message` is too short to hold a stamp, or if the tuple is not
    /// valid. The offset of a fault in the tuple counts from the end of the stamp.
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

/// Reads stamped tuples as the struct `T`, whether `T` itself wrote them or one of a list of other
/// versions did.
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
    /// Creates a reader for the tuples of `T` and of each descriptor in `others`. The descriptors
    /// may be older or newer than `T`, and may be listed more than once.
    ///
    /// # Errors
    /// Fails if a version cannot be read as `T`, for the same reasons as [`Reader::new`]. A
    /// mismatch names the fingerprint of that version. Also fails if two different descriptors have
    /// the same fingerprint.
    pub fn new<'d>(others: impl IntoIterator<Item = &'d TupleDesc>) -> Result<Self> {
        let versions = Evolution::to(T::LAYOUTS.desc()?).versions_on(Terms::Derived, others)?;
        Ok(Self { versions, record: PhantomData })
    }

    /// Looks up the version that the stamp names, in O(log n) for n versions, then validates the
    /// tuple under that version and returns the derived view.
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) if the stamp belongs to no
    /// known version. Also fails if `message` is too short to hold a stamp, or if the tuple is not
    /// valid. The offset of a fault in the tuple counts from the end of the stamp.
    #[inline(always)]
    pub fn view_stamped<'a>(&'a self, message: &'a [u8]) -> Result<MatchedViewOf<'a, T>> {
        Ok(typed::<T, _>(self.versions.view_stamped(message)?))
    }

    /// Validates a message as [`view_stamped`](Self::view_stamped) does, and returns a view that
    /// owns the tuple's bytes. The bytes are not copied.
    ///
    /// # Errors
    /// Fails if the stamp is missing or belongs to no known version, or if the tuple is not valid.
    pub fn owned_stamped(&self, message: impl Into<Bytes>) -> Result<OwnedView<T>> {
        self.versions.owned(message.into()).map(OwnedView::of_matched)
    }

    /// Validates a message as [`view_stamped`](Self::view_stamped) does, and decodes the tuple into
    /// a `T`, nested values included.
    ///
    /// # Errors
    /// Fails if the stamp is missing or belongs to no known version, if the tuple or a value nested
    /// in it is not valid, or if a stored value does not fit the Rust type of its field.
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
