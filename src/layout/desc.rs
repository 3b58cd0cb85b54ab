//! Descriptors: a shared layout, tagged with its format.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;
use core::ops::Deref;

use super::tree::{Layout, Shape};
use crate::error::Result;
use crate::format::{AnyFormat, Format};
use crate::schema::Schema;

/// A schema laid out in a format: all that is needed to read and write its bytes.
///
/// Use it as [`TupleDesc`](crate::TupleDesc), [`RowDesc`](crate::RowDesc) or
/// [`SparkDesc`](crate::SparkDesc). Make it once and share it: a clone is O(1) and accepts the same
/// handles.
#[derive(Clone)]
pub struct Desc<F> {
    layout: Arc<Layout>,
    format: PhantomData<fn(F) -> F>,
}

/// The descriptor of a nested struct, from [`Desc::nested`].
pub type StructDesc = Desc<AnyFormat>;

impl<F: Format> Desc<F> {
    pub(crate) fn from_layout(layout: Layout) -> Self {
        Self { layout: Arc::new(layout), format: PhantomData }
    }

    /// The same descriptor, for a caller that knows its rules to be among those of `G`.
    pub(crate) fn retagged<G>(&self) -> Desc<G> {
        Desc { layout: Arc::clone(&self.layout), format: PhantomData }
    }

    /// A descriptor of the same bytes that shows only these fields, in this order.
    ///
    /// Its views check every slot, but only the values that they show, so reading an integer never
    /// pays for a long text beside it. Its schema differs, so it has handles of its own.
    ///
    /// ```
    /// use tupleview::{TupleBuilder, TupleDesc, TupleView};
    ///
    /// let desc = TupleDesc::new(&"body:text, id:i64".parse()?)?;
    /// let mut builder = TupleBuilder::new(&desc);
    /// let bytes = builder.set("id", 7)?.set("body", "a long text")?.finish()?;
    ///
    /// let only_id = desc.project(["id"])?;
    /// assert_eq!(TupleView::new(&only_id, bytes)?.try_get::<i64>(0)?, 7);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// A name is unknown or repeated.
    pub fn project(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let fields = names
            .into_iter()
            .map(|name| Ok(self.schema().fields()[self.index_of(name.as_ref())?].clone()));
        let schema = Schema::new(fields.collect::<Result<Vec<_>>>()?)?;
        self.showing(schema).map(Self::from_layout)
    }

    /// A descriptor that shows all stored fields: a clone, unless this is a projection.
    ///
    /// # Errors
    /// The process has used up the ids of descriptors: 2^43, or 2^32 on a 32-bit target.
    pub(crate) fn unprojected(&self) -> Result<Self> {
        if !self.is_projection() {
            return Ok(self.clone());
        }
        self.showing(self.stored_schema().clone()).map(Self::from_layout)
    }

    /// The descriptor of the struct in a field, looking through lists and the values of maps.
    ///
    /// Its handles work on the [`StructView`](crate::StructView)s that this descriptor's views give.
    ///
    /// ```
    /// use tupleview::{RowBuilder, RowDesc, RowView, StructView};
    ///
    /// let desc = RowDesc::new(&"at:struct<x:i32>".parse()?)?;
    /// let x = desc.nested("at")?.column::<i32>("x")?;
    ///
    /// let mut builder = RowBuilder::new(&desc);
    /// let mut row = builder.start();
    /// let mut at = row.structure("at")?;
    /// at.set(x, 3)?;
    /// at.finish()?;
    /// assert_eq!(RowView::new(&desc, row.finish()?)?.try_get::<StructView>("at")?.get(x), 3);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// The name is unknown, or the field holds no struct.
    pub fn nested(&self, name: &str) -> Result<StructDesc> {
        let place = self.shown()[self.index_of(name)?];
        let mut node = self.node(place);
        loop {
            node = match &node.shape {
                Shape::Struct(layout) => return Ok(Desc::from_layout(Layout::clone(layout))),
                Shape::List(item) => item,
                Shape::Map(entry) => &entry[1],
                Shape::Scalar(_) => {
                    return Err(self.blame(place, self.node(place).wrong_type("a struct")));
                }
            };
        }
    }
}

impl<F> Deref for Desc<F> {
    type Target = Layout;

    #[inline(always)]
    fn deref(&self) -> &Layout {
        &self.layout
    }
}

impl<F> PartialEq for Desc<F> {
    fn eq(&self, other: &Self) -> bool {
        *self.layout == *other.layout
    }
}

impl<F> Eq for Desc<F> {}

impl<F> fmt::Debug for Desc<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.layout.fmt(f)
    }
}
