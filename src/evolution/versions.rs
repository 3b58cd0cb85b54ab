//! Reading stamped tuples of several versions.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use bytes::Bytes;

use super::reader::SchemaReader;
use crate::error::{Error, ErrorKind, Result};
use crate::format::TupleFormat;
use crate::layout::Desc;
use crate::layout::descriptor::split_stamp;
use crate::view::{Owned, View};

/// With up to this many versions, a linear search of the stamps is faster than a binary search.
const FEW: usize = 8;

/// Reads stamped tuples of several schema versions as the current schema.
///
/// [`Evolution::versions`](crate::Evolution::versions) creates it. For a derived struct, use
/// [`typed::Versions`](crate::typed::Versions) instead.
///
/// It is `Send` and `Sync`, and cloning it takes O(1).
///
/// ```
/// use tupleview::{Evolution, TupleBuilder, TupleDesc};
///
/// let old = TupleDesc::new(&"id:i32".parse()?)?;
/// let now = TupleDesc::new(&"id:i64, note:text?".parse()?)?;
/// let (id, any) = (now.column::<i64>("id")?, Evolution::to(&now).versions([&old])?);
///
/// for desc in [&old, &now] {
///     let mut message = Vec::new();
///     TupleBuilder::new(desc).set("id", 7)?.finish_stamped(&mut message)?;
///     assert_eq!(any.view_stamped(&message)?.get(id), 7);
/// }
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct SchemaVersions {
    /// In order of fingerprint.
    readers: Arc<[(u64, SchemaReader<TupleFormat>)]>,
    own_stamp: u64,
}

impl SchemaVersions {
    pub(super) fn new<'d>(
        today: &Desc<TupleFormat>,
        others: impl IntoIterator<Item = &'d Desc<TupleFormat>>,
        reader_of: impl Fn(&Desc<TupleFormat>) -> Result<SchemaReader<TupleFormat>>,
    ) -> Result<Self> {
        let own_stamp = today.stored_fingerprint();
        let mut descs = BTreeMap::from([(own_stamp, today)]);
        for desc in others {
            if !descs.entry(desc.stored_fingerprint()).or_insert(desc).stores_like(desc) {
                return Err(Error::invalid_input("two descriptors have the same fingerprint"));
            }
        }
        let readers = descs.into_iter().map(|(stamp, desc)| match reader_of(desc) {
            Ok(reader) => Ok((stamp, reader)),
            Err(error) => Err(error.about(format_args!("in the version {stamp:#018x}"))),
        });
        Ok(Self { readers: readers.collect::<Result<Vec<_>>>()?.into(), own_stamp })
    }

    /// Looks up the version that the stamp names, in O(log n) for n versions, then validates the
    /// tuple under that version and returns a view with the current schema.
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](ErrorKind::SchemaMismatch) if the stamp belongs to no known
    /// version. That error gives the stamp and the current fingerprint. Also fails if `message` is
    /// too short to hold a stamp, or if the tuple is not valid. The offset of a fault in the tuple
    /// counts from the end of the stamp.
    #[inline(always)]
    pub fn view_stamped<'a>(&'a self, message: &'a [u8]) -> Result<View<'a, TupleFormat>> {
        let (stamp, tuple) = split_stamp(message)?;
        self.reader(stamp)?.view(tuple)
    }

    /// As [`view_stamped`](Self::view_stamped), but keeps the tuple's bytes, without a copy.
    pub(crate) fn owned(&self, message: Bytes) -> Result<Owned<TupleFormat>> {
        let (stamp, tuple) = split_stamp(&message)?;
        Owned::new(&self.reader(stamp)?.0, message.slice(message.len() - tuple.len()..))
    }

    #[inline(always)]
    fn reader(&self, stamp: u64) -> Result<&SchemaReader<TupleFormat>> {
        let near = if self.readers.len() <= FEW { &self.readers } else { self.candidate(stamp) };
        match near.iter().find(|(known, _)| *known == stamp) {
            Some((_, reader)) => Ok(reader),
            None => Err(unknown_version(self.own_stamp, stamp)),
        }
    }

    /// Finds, by binary search, the only version that could have this stamp. The slice is empty if
    /// every fingerprint is smaller.
    #[inline(never)]
    fn candidate(&self, stamp: u64) -> &[(u64, SchemaReader<TupleFormat>)] {
        let at = self.readers.partition_point(|&(known, _)| known < stamp);
        self.readers.get(at..=at).unwrap_or(&[])
    }
}

#[cold]
fn unknown_version(today: u64, found: u64) -> Error {
    let why = format!(
        "unknown version: the fingerprint {found:#018x} is neither today's ({today:#018x}) nor that of \
         a listed version; list the writer's descriptor, and check that the tuple is stamped"
    );
    Error::from(ErrorKind::SchemaMismatch(why.into())).at(0)
}

impl fmt::Debug for SchemaVersions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SchemaVersions").field(&self.readers).finish()
    }
}
