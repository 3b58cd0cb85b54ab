//! The type aliases for Spark's rows, and the constructors of their descriptors.

use alloc::vec::Vec;

use crate::build::{Builder, StructBuilder};
use crate::error::Result;
use crate::format::{SparkFormat, spark};
use crate::layout::{Desc, Layout};
use crate::schema::Schema;
use crate::view::{Owned, View};

/// A schema laid out as Spark's UnsafeRow. It derefs to a [`Layout`], which makes handles.
pub type SparkDesc = Desc<SparkFormat>;

/// A validated UnsafeRow whose fields can be read in place, with the same methods as the fields of
/// a tuple.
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

/// A reusable builder that writes one UnsafeRow after another. [`SparkView`] has an example.
pub type SparkBuilder = Builder<SparkFormat>;

/// A validated UnsafeRow that owns its bytes as [`Bytes`](bytes::Bytes), so it is cheap to clone
/// and to send to another thread.
pub type OwnedSparkRow = Owned<SparkFormat>;

impl SparkDesc {
    /// Lays out `schema` as an UnsafeRow, in time linear in its size.
    ///
    /// # Errors
    /// Fails if a map key is nullable, or if a field has a type that Spark lacks: an unsigned or
    /// 128-bit integer, a nanosecond type, `binary(n)`, `uuid` or `list<T,n>`. The error names the
    /// field.
    pub fn new(schema: &Schema) -> Result<Self> {
        Layout::new(schema, spark::RULES, false).map(Self::from_layout)
    }

    /// Returns a 64-bit fingerprint of the format and the stored fields, as
    /// [`TupleDesc::fingerprint`](crate::TupleDesc::fingerprint) does for a tuple.
    pub fn fingerprint(&self) -> u64 {
        self.stored_fingerprint()
    }

    /// Serializes the descriptor, as [`TupleDesc::to_bytes`](crate::TupleDesc::to_bytes) does for a
    /// tuple. Spark itself cannot read these bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.stamped_descriptor()
    }

    /// Reads a descriptor from the bytes that [`to_bytes`](Self::to_bytes) returned, in linear
    /// time.
    ///
    /// # Errors
    /// Fails if the bytes are truncated or damaged, if they describe a format other than an
    /// UnsafeRow, or if the schema exceeds the [`limits`](crate::limits).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Layout::described(bytes, spark::RULES).map(Self::from_layout)
    }

    /// Starts a row at the end of your own buffer, and leaves the bytes already there unchanged.
    /// [`RowDesc::append_to`](crate::RowDesc::append_to) has an example.
    pub fn append_to<'w>(&'w self, buffer: &'w mut Vec<u8>) -> StructBuilder<'w> {
        StructBuilder::of_root(self, buffer)
    }
}
