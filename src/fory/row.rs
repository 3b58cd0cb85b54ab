//! The names of the types for Fory's rows, and making their descriptors.

use alloc::vec::Vec;

use crate::build::{Builder, StructBuilder};
use crate::error::Result;
use crate::format::{RowFormat, fory};
use crate::layout::{Desc, Layout};
use crate::schema::Schema;
use crate::view::{Owned, View};

/// A schema laid out as a Fory row. It derefs to a [`Layout`](crate::Layout), which makes handles.
pub type RowDesc = Desc<RowFormat>;

/// A validated Fory row whose fields can be read in place, just as those of a tuple.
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

/// Writes one Fory row after another. [`RowView`] has an example.
pub type RowBuilder = Builder<RowFormat>;

/// A validated Fory row over [`Bytes`](bytes::Bytes), cheap to clone and send.
pub type OwnedRow = Owned<RowFormat>;

impl RowDesc {
    /// Lays out `schema` as a Fory row, in time linear in its size.
    ///
    /// # Errors
    /// Fory has no such type (unsigned and 128-bit integers, `decimal`, `time`, `binary(n)`,
    /// `uuid`, `list<T,n>`, nanoseconds), or a map key is nullable. The error names the field.
    pub fn new(schema: &Schema) -> Result<Self> {
        Layout::new(schema, fory::RULES, false).map(Self::from_layout)
    }

    /// As [`TupleDesc::fingerprint`](crate::TupleDesc::fingerprint). Unlike Fory's own
    /// [hash](crate::fory::schema_hash), it covers names and nullability.
    pub fn fingerprint(&self) -> u64 {
        self.stored_fingerprint()
    }

    /// As [`TupleDesc::to_bytes`](crate::TupleDesc::to_bytes). Fory's languages read
    /// [their own encoding](crate::fory::schema_to_bytes), and not this one.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.stamped_descriptor()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave, in linear time.
    ///
    /// # Errors
    /// The bytes are cut or damaged, describe no Fory row, or pass the [`limits`](crate::limits).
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
