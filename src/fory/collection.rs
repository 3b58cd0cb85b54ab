//! Fory arrays and maps that stand alone, with no row around them.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use crate::build::{Sink, ToField};
use crate::error::Result;
use crate::format::append_whole;
use crate::format::fory;
use crate::layout::Node;
use crate::schema::{DataType, Field, Schema};
use crate::view::{ColumnType, FromField, ListView, MapView};

/// The descriptor of a list or map that is a whole Fory message, with no row around it. Fory's
/// array and map encoders in Java write such messages.
///
/// ```
/// use tupleview::{CollectionDesc, ListView};
///
/// let desc = CollectionDesc::new(&"list<text>".parse()?)?;
/// let mut bytes = Vec::new();
/// desc.encode(["a", "b"], &mut bytes)?;
/// assert_eq!(ListView::<&str>::new(&desc, &bytes)?.get(1)?, "b");
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct CollectionDesc(Arc<Node>);

impl CollectionDesc {
    /// Creates the descriptor of a `list<T>` or a `map<K,V>`.
    ///
    /// # Errors
    /// Fails if `data_type` is neither a list nor a map, if it contains a type that Fory lacks or a
    /// nullable map key, or if it exceeds the [`limits`](crate::limits).
    pub fn new(data_type: &DataType) -> Result<Self> {
        let schema = Schema::new([Field::new("", data_type.clone())])?;
        let node = Node::root(schema.fields()[0].field_type(), fory::RULES)?;
        match data_type {
            DataType::List(_) | DataType::Map(..) => Ok(Self(Arc::new(node))),
            _ => Err(node.wrong_type("a list or a map")),
        }
    }

    /// Returns the list or map type that this descriptor describes.
    pub fn data_type(&self) -> DataType {
        self.0.field_type().data_type().clone()
    }

    /// Encodes a slice, `Vec`, map or view, and appends it to `buffer`. After an error or a panic,
    /// `buffer` is unchanged.
    ///
    /// # Errors
    /// Fails if the value does not suit this descriptor's type.
    pub fn encode(&self, value: impl ToField, buffer: &mut Vec<u8>) -> Result<()> {
        append_whole(buffer, |buffer| self.append_to(buffer).filled_by(&value))
    }

    /// Returns a sink that appends to `buffer`, so that you can write the value item by item with
    /// [`Sink::list`] or [`Sink::map`].
    pub fn append_to<'w>(&'w self, buffer: &'w mut Vec<u8>) -> Sink<'w> {
        Sink::of_root(&self.0, fory::RULES, buffer)
    }

    fn node_for<T: ColumnType>(&self) -> Result<&Node> {
        if T::accepts(&self.0) { Ok(&self.0) } else { Err(self.0.not_a::<T>("")) }
    }
}

impl PartialEq for CollectionDesc {
    fn eq(&self, other: &Self) -> bool {
        self.data_type() == other.data_type()
    }
}

impl Eq for CollectionDesc {}

impl fmt::Debug for CollectionDesc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CollectionDesc({})", self.0.field_type())
    }
}

impl<'a, T: FromField<'a>> ListView<'a, T> {
    /// Opens a list that is a whole Fory message, in O(1).
    ///
    /// # Errors
    /// Fails if `desc` does not describe a list of `T`, or if `bytes` is too short for the number
    /// of items that it declares.
    pub fn new(desc: &'a CollectionDesc, bytes: &'a [u8]) -> Result<Self> {
        Self::open(desc.node_for::<Self>()?, fory::RULES, bytes, 0)
    }
}

impl<'a, K: FromField<'a>, V: FromField<'a>> MapView<'a, K, V> {
    /// Opens a map that is a whole Fory message, in O(1).
    ///
    /// # Errors
    /// Fails if `desc` does not describe a map from `K` to `V`, if the numbers of keys and values
    /// differ, or if `bytes` is too short for the number of entries that it declares.
    pub fn new(desc: &'a CollectionDesc, bytes: &'a [u8]) -> Result<Self> {
        Self::open(desc.node_for::<Self>()?, fory::RULES, bytes, 0)
    }
}
