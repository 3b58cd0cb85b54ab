//! Apache Fory's Standard Row Format. Its schema bytes, hash and frames are in [`fory`](crate::fory).

mod collection;

use alloc::vec::Vec;

pub use collection::CollectionDesc;

use crate::error::Result;
use crate::layout::{Carrier, Desc, Encoding, RowFormat};
use crate::schema::{DataType, Schema};
use crate::value::{Owned, View};
use crate::write::{Builder, StructBuilder};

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

const FORY: Carrier = Carrier {
    name: "Fory's row format",
    carries: |data_type| {
        use DataType::*;
        !matches!(
            data_type,
            I128 | U8 | U16 | U32 | U64 | U128 | Decimal { .. } | Time | FixedBinary(_)
        )
    },
};

impl RowDesc {
    /// Lays out `schema` as a Fory row, in time linear in its size.
    ///
    /// # Errors
    /// Fory has no such type (unsigned and 128-bit integers, `decimal`, `time`, `binary(n)`), or a
    /// map key is nullable. The error names the field.
    pub fn new(schema: &Schema) -> Result<Self> {
        FORY.layout(schema, Encoding::Fory, false, "").map(Self::from_layout)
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
