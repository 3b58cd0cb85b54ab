//! Reading bytes that another version of a struct wrote.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use core::fmt;
use core::marker::PhantomData;

use super::placement::Matched;
use super::record::{DecodeRecord, Fields, Record};
use super::tuple::{FromTuple, Tuple};
use super::wrapper::Wrapper;
use crate::check::{Expected, Handle};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Format, RowFormat, TupleFormat};
use crate::layout::Desc;
use crate::layout::descriptor::{split_stamp, wrong_stamp};
use crate::tuple::TupleDesc;
use crate::view::{SchemaReader, View};

/// Reads tuples of any descriptor as a `T`. See [`Reader`].
pub type TupleReader<T> = Reader<T, TupleFormat>;

/// Reads Fory rows of any descriptor as a `T`. See [`Reader`].
pub type RowReader<T> = Reader<T, RowFormat>;

/// The derived view of a `T` from a [`Reader`] or [`Versions`], for generic code.
pub type MatchedViewOf<'a, T, F = TupleFormat> = <T as Record<F>>::View<'a, Matched<'a, F>>;

/// Reads bytes as a `T`, which need not be the type that wrote them. Use it as [`TupleReader`] or
/// [`RowReader`]. It is `Send` and `Sync`, and a clone is O(1).
///
/// Fields are matched by name or `alias`, once, in nested structs and enums too. Their order and
/// the dialect do not matter. Stored fields that `T` lacks are ignored. A field that is not stored
/// reads as its `default` or, if it is an `Option`, as `None`.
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
    pub(super) matched: SchemaReader<F>,
    pub(super) handles: Arc<[Handle]>,
    record: PhantomData<fn() -> T>,
}

impl<T: Record<F>, F: Format> Reader<T, F> {
    /// Matches `T` with all the fields that `stored` stores, in O(n log n).
    ///
    /// # Errors
    /// Those of [`SchemaReader::new`], or a default cannot be written.
    pub fn new(stored: &Desc<F>) -> Result<Self> {
        let wanted = &T::LAYOUTS.row;
        let matched = SchemaReader::of_layout(stored, wanted)?;
        let handles = wanted.nodes().iter().enumerate().map(|(index, node)| {
            Handle::new(&matched, index, Expected::of_node(node)).expect("it is no constant")
        });
        Ok(Self { handles: handles.collect(), matched, record: PhantomData })
    }

    /// Validates bytes of the stored descriptor, and gives the derived view.
    ///
    /// # Errors
    /// The first fault, with its field and byte offset.
    #[inline(always)]
    pub fn view<'a>(&'a self, bytes: &'a [u8]) -> Result<MatchedViewOf<'a, T, F>> {
        Ok(typed::<T, F>(self.matched.view(bytes)?, &self.handles))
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
        Ok(typed::<T, _>(self.matched.view_stamped(message)?, &self.handles))
    }
}

/// For a view and the handles of one [`Reader`].
#[inline(always)]
pub(super) fn typed<'a, T: Record<F>, F: Format>(
    view: View<'a, F>,
    handles: &'a [Handle],
) -> MatchedViewOf<'a, T, F> {
    Wrapper::wrap(Fields::of_matched(view, handles))
}

impl<T, F: Format> Clone for Reader<T, F> {
    fn clone(&self) -> Self {
        Self { matched: self.matched.clone(), handles: self.handles.clone(), record: PhantomData }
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
    /// In order of fingerprint.
    readers: Box<[(u64, TupleReader<T>)]>,
}

impl<T: Tuple> Versions<T> {
    /// Matches `T` with each descriptor. They may be older or newer than it, and may repeat.
    ///
    /// # Errors
    /// Those of [`Reader::new`], with the fingerprint, or two descriptors that differ have the same one.
    pub fn new<'d>(others: impl IntoIterator<Item = &'d TupleDesc>) -> Result<Self> {
        let own = TupleDesc::new(&T::LAYOUTS.tuple.to_schema()?)?;
        let mut descs = BTreeMap::from([(own.fingerprint(), own)]);
        for desc in others {
            if !descs.entry(desc.fingerprint()).or_insert_with(|| desc.clone()).stores_like(desc) {
                return Err(Error::invalid_input("two descriptors have the same fingerprint"));
            }
        }
        let readers = descs.into_iter().map(|(stamp, desc)| match Reader::new(&desc) {
            Ok(reader) => Ok((stamp, reader)),
            Err(error) => Err(in_version(stamp, error)),
        });
        Ok(Self { readers: readers.collect::<Result<_>>()? })
    }

    /// Finds the version by the stamp, in O(log n), and validates the tuple under it.
    ///
    /// # Errors
    /// [`SchemaMismatch`](ErrorKind::SchemaMismatch), with the stamp and `T`'s own
    /// fingerprint, or the tuple's first fault, whose offset counts from the tuple.
    #[inline(always)]
    pub fn view_stamped<'a>(&'a self, message: &'a [u8]) -> Result<MatchedViewOf<'a, T>> {
        let (stamp, tuple) = split_stamp(message)?;
        match self.readers.binary_search_by_key(&stamp, |&(known, _)| known) {
            Ok(index) => self.readers[index].1.view(tuple),
            Err(_) => Err(wrong_stamp(T::tuple_fingerprint(), stamp)),
        }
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

fn in_version(stamp: u64, error: Error) -> Error {
    match error.kind() {
        ErrorKind::SchemaMismatch(why) => {
            let why = alloc::format!("in the version {stamp:#018x}, {why}");
            ErrorKind::SchemaMismatch(why.into()).into()
        }
        _ => error,
    }
}

impl<T> Clone for Versions<T> {
    fn clone(&self) -> Self {
        Self { readers: self.readers.clone() }
    }
}

impl<T> fmt::Debug for Versions<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Versions").field(&self.readers).finish()
    }
}
