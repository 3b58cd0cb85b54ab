//! Framed messages: the schema hash, then a row.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;

use super::compare::{Compare, compare_schemas, mismatch};
use super::hash::schema_hash;
use super::row::{OwnedRow, RowDesc, RowView};
use crate::build::StructBuilder;
use crate::error::{Error, Result};
use crate::format::append_whole;

pub(crate) const HASH_BYTES: usize = size_of::<i64>();

/// Appends `hash`, then whatever `write_row` appends. After an error or a panic, `buffer` is as it was.
#[inline]
pub(crate) fn write_frame(
    hash: i64,
    buffer: &mut Vec<u8>,
    write_row: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    append_whole(buffer, |buffer| {
        buffer.extend_from_slice(&hash.to_le_bytes());
        write_row(buffer)
    })
}

/// Checks that `message` starts with `hash`, and returns the row after it without validating the
/// row.
#[inline]
pub(crate) fn open_frame(hash: i64, message: &[u8]) -> Result<&[u8]> {
    match message.split_first_chunk::<HASH_BYTES>() {
        Some((&found, row)) if i64::from_le_bytes(found) == hash => Ok(row),
        Some((&found, _)) => Err(wrong_hash(hash, i64::from_le_bytes(found))),
        None => Err(Error::truncated(HASH_BYTES, message.len())),
    }
}

#[cold]
fn wrong_hash(expected: i64, found: i64) -> Error {
    mismatch(format!("expected a frame with schema hash {expected}, found {found}")).at(0)
}

/// Reads and writes the framed messages that Fory's `encode` and `decode` exchange. A message is
/// the [schema hash](schema_hash) followed by a row.
///
/// Create a framer once and share it: cloning is O(1). The views and builders that it gives you
/// accept the handles of its descriptor.
///
/// ```
/// use tupleview::RowDesc;
/// use tupleview::fory::Framer;
///
/// let desc = RowDesc::new(&"id:i64, username:text?".parse()?)?;
/// let framer = Framer::new(&desc);
///
/// let mut message = Vec::new();
/// framer.encode_with(&mut message, |row| {
///     row.set("id", 7)?.set("username", "alice")?;
///     Ok(())
/// })?;
/// assert_eq!(framer.view(&message)?.try_get::<&str>("username")?, "alice");
///
/// let other = Framer::new(&RowDesc::new(&"id:i32, username:text?".parse()?)?);
/// assert!(other.view(&message).is_err());
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Framer {
    desc: RowDesc,
    hash: i64,
    /// The [class](crate::Schema::class) of the last schema that `encode` took, or 0.
    accepted: Arc<AtomicUsize>,
}

impl PartialEq for Framer {
    fn eq(&self, other: &Self) -> bool {
        self.desc == other.desc
    }
}

impl Eq for Framer {}

impl Framer {
    /// Creates a framer for rows of `desc`. It hashes the schema, in time linear in the number of
    /// fields. A projection has the same hash as the descriptor of the whole row.
    pub fn new(desc: &RowDesc) -> Self {
        let hash = schema_hash(desc.stored_schema()).expect("a row holds only Fory's types");
        Self { desc: desc.clone(), hash, accepted: Arc::default() }
    }

    /// Returns the descriptor of the rows.
    pub fn desc(&self) -> &RowDesc {
        &self.desc
    }

    /// Returns the schema hash that starts every message.
    pub fn hash(&self) -> i64 {
        self.hash
    }

    /// Checks the hash at the start of `message`, validates the row that follows as
    /// [`RowView::new`] does, and returns a view of the row.
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) if the message has another
    /// hash. It also fails if the message is shorter than a hash, or if the row is not valid. The
    /// byte offset of a validation error counts from the start of the row, which is 8 bytes into
    /// the message.
    #[inline]
    pub fn view<'a>(&'a self, message: &'a [u8]) -> Result<RowView<'a>> {
        RowView::new(&self.desc, open_frame(self.hash, message)?)
    }

    /// Checks and validates a message as [`view`](Self::view) does, and takes ownership of the
    /// row's bytes without copying them.
    ///
    /// # Errors
    /// Fails if `message` does not start with this framer's hash, or if the row after the hash is
    /// not valid.
    pub fn view_owned(&self, message: impl Into<Bytes>) -> Result<OwnedRow> {
        let message = message.into();
        open_frame(self.hash, &message)?;
        OwnedRow::new(&self.desc, message.slice(HASH_BYTES..))
    }

    /// Appends the hash and a copy of a row's bytes to `buffer`.
    ///
    /// # Errors
    /// Fails if the row's fields differ from those of this framer's descriptor in anything but
    /// nullability. `buffer` is then unchanged.
    pub fn encode(&self, row: RowView<'_>, buffer: &mut Vec<u8>) -> Result<()> {
        let (ours, theirs) = (self.desc.stored_schema(), row.layout().stored_schema());
        if theirs.class() != Some(self.accepted.load(Relaxed)) && ours != theirs {
            compare_schemas(ours, theirs, Compare::IgnoreNullability)?;
            self.accepted.store(theirs.class().unwrap_or(0), Relaxed);
        }
        write_frame(self.hash, buffer, |buffer| {
            buffer.extend_from_slice(row.as_bytes());
            Ok(())
        })
    }

    /// Appends the hash to `buffer`, and then builds a row directly after it. `fill` sets the row's
    /// fields.
    ///
    /// # Errors
    /// Fails if `fill` returns an error, or if a field that is not nullable has no value. `buffer`
    /// is then unchanged.
    pub fn encode_with(
        &self,
        buffer: &mut Vec<u8>,
        fill: impl FnOnce(&mut StructBuilder<'_>) -> Result<()>,
    ) -> Result<()> {
        write_frame(self.hash, buffer, |buffer| {
            let mut row = self.desc.append_to(buffer);
            fill(&mut row)?;
            row.finish()
        })
    }
}
