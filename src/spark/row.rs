//! The names of the types for Spark's rows, and making their descriptors.

use alloc::vec::Vec;

use crate::build::{Builder, StructBuilder};
use crate::error::Result;
use crate::format::{SparkFormat, spark};
use crate::layout::{Desc, Layout};
use crate::schema::Schema;
use crate::view::{Owned, View};

/// A schema laid out as Spark's UnsafeRow. It derefs to a [`Layout`], which makes handles.
pub type SparkDesc = Desc<SparkFormat>;

/// A validated UnsafeRow whose fields can be read in place, just as those of a tuple.
///
/// ```
/// use tupleview::{Decimal, SparkBuilder, SparkDesc, SparkView};
///
/// let desc = SparkDesc::new(&"id:i64, total:decimal(24,2)?".parse()?)?;
/// let (mut builder, total) = (SparkBuilder::new(&desc), "-1.50".parse::<Decimal>()?);
/// let bytes = builder.set("id", 7)?.set("total", total)?.finish()?;
/// assert_eq!(SparkView::new(&desc, bytes)?.try_get::<Decimal>("total")?, total);
/// # Ok::<(), tupleview::Error>(())
/// ```
pub type SparkView<'a> = View<'a, SparkFormat>;

/// Writes one UnsafeRow after another. [`SparkView`] has an example.
pub type SparkBuilder = Builder<SparkFormat>;

/// A validated UnsafeRow over [`Bytes`](bytes::Bytes), cheap to clone and send.
pub type OwnedSparkRow = Owned<SparkFormat>;

impl SparkDesc {
    /// Lays out `schema` as an UnsafeRow, in time linear in its size.
    ///
    /// # Errors
    /// Spark has no such type (unsigned and 128-bit integers, nanoseconds, `binary(n)`, `uuid`,
    /// `list<T,n>`), or a map key is nullable. The error names the field.
    pub fn new(schema: &Schema) -> Result<Self> {
        Layout::new(schema, spark::RULES, false).map(Self::from_layout)
    }

    /// As [`TupleDesc::fingerprint`](crate::TupleDesc::fingerprint).
    pub fn fingerprint(&self) -> u64 {
        self.stored_fingerprint()
    }

    /// As [`TupleDesc::to_bytes`](crate::TupleDesc::to_bytes). Spark does not read them.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.stamped_descriptor()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave, in linear time.
    ///
    /// # Errors
    /// The bytes are cut or damaged, describe no UnsafeRow, or pass the [`limits`](crate::limits).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Layout::described(bytes, spark::RULES).map(Self::from_layout)
    }

    /// As [`RowDesc::append_to`](crate::RowDesc::append_to): starts a row at the end of your own buffer.
    pub fn append_to<'w>(&'w self, buffer: &'w mut Vec<u8>) -> StructBuilder<'w> {
        StructBuilder::of_root(self, buffer)
    }
}
