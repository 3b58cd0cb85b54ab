//! The type aliases for Fory's rows, and the constructors of their descriptors.

use alloc::vec::Vec;

use crate::build::{Builder, StructBuilder};
use crate::error::Result;
use crate::format::{RowFormat, fory};
use crate::layout::{Desc, Layout};
use crate::schema::Schema;
use crate::view::{Owned, View};

/// A schema laid out as a Fory row. It derefs to a [`Layout`](crate::Layout), which makes handles.
pub type RowDesc = Desc<RowFormat>;

/// A validated Fory row whose fields can be read in place, with the same methods as the fields of a
/// tuple.
///
/// ```
/// use tupleview::{ListView, RowBuilder, RowDesc, RowView};
///
/// let desc = RowDesc::new(&"id:i64, scores:list<i32>?, username:text?".parse()?)?;
/// let mut builder = RowBuilder::new(&desc);
/// let bytes = builder.set("id", 12345)?.set("username", "alice")?.set("scores", [95, 87])?.finish()?;
///
/// let row = RowView::new(&desc, bytes)?;
/// assert_eq!(row.try_get::<&str>("username")?, "alice");
/// assert_eq!(row.try_get::<ListView<i32>>("scores")?.get(1)?, 87);
/// # Ok::<(), tupleview::Error>(())
/// ```
pub type RowView<'a> = View<'a, RowFormat>;

/// A reusable builder that writes one Fory row after another. [`RowView`] has an example.
pub type RowBuilder = Builder<RowFormat>;

/// A validated Fory row that owns its bytes as [`Bytes`](bytes::Bytes), so it is cheap to clone and
/// to send to another thread.
pub type OwnedRow = Owned<RowFormat>;

impl RowDesc {
    /// Lays out `schema` as a Fory row, in time linear in its size.
    ///
    /// # Errors
    /// Fails if a map key is nullable, or if a field has a type that Fory lacks: an unsigned or
    /// 128-bit integer, `decimal`, `time`, `binary(n)`, `uuid`, `list<T,n>` or a nanosecond type.
    /// The error names the field.
    pub fn new(schema: &Schema) -> Result<Self> {
        Layout::new(schema, fory::RULES, false).map(Self::from_layout)
    }

    /// Returns a 64-bit fingerprint of the format and the stored fields, as
    /// [`TupleDesc::fingerprint`](crate::TupleDesc::fingerprint) does for a tuple. Unlike Fory's
    /// own [hash](crate::fory::schema_hash), it covers field names and nullability.
    pub fn fingerprint(&self) -> u64 {
        self.stored_fingerprint()
    }

    /// Serializes the descriptor, as [`TupleDesc::to_bytes`](crate::TupleDesc::to_bytes) does for a
    /// tuple. Fory's own libraries cannot read these bytes, so send them [Fory's schema
    /// encoding](crate::fory::schema_to_bytes) instead.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.stamped_descriptor()
    }

    /// Reads a descriptor from the bytes that [`to_bytes`](Self::to_bytes) returned, in linear
    /// time.
    ///
    /// # Errors
    /// Fails if the bytes are truncated or damaged, if they describe a format other than a Fory
    /// row, or if the schema exceeds the [`limits`](crate::limits).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Layout::described(bytes, fory::RULES).map(Self::from_layout)
    }

    /// Starts a row at the end of your own buffer. What the buffer already holds stays as it is.
    ///
    /// ```
    /// let desc = tupleview::RowDesc::new(&"id:i64".parse()?)?;
    /// let mut message = b"head".to_vec();
    /// let mut row = desc.append_to(&mut message);
    /// row.set("id", 7)?;
    /// row.finish()?;
    /// assert_eq!(tupleview::RowView::new(&desc, &message[4..])?.try_get::<i64>("id")?, 7);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    pub fn append_to<'w>(&'w self, buffer: &'w mut Vec<u8>) -> StructBuilder<'w> {
        StructBuilder::of_root(self, buffer)
    }
}
