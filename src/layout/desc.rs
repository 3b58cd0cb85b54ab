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

/// A descriptor: a schema laid out in one format. It holds everything needed to read and write rows
/// of that schema.
///
/// Use it as [`TupleDesc`](crate::TupleDesc), [`RowDesc`](crate::RowDesc) or
/// [`SparkDesc`](crate::SparkDesc). Make it once and share it: cloning takes O(1), and a clone
/// accepts the same handles.
#[derive(Clone)]
pub struct Desc<F> {
    layout: Arc<Layout>,
    format: PhantomData<fn(F) -> F>,
}

/// The descriptor of a nested struct. [`Desc::nested`] returns it.
pub type StructDesc = Desc<AnyFormat>;

impl<F: Format> Desc<F> {
    pub(crate) fn from_layout(layout: Layout) -> Self {
        Self { layout: Arc::new(layout), format: PhantomData }
    }

    /// Returns the same descriptor, tagged with format `G`. The caller must know that the layout's
    /// rules are among the rules of `G`.
    pub(crate) fn retagged<G>(&self) -> Desc<G> {
        Desc { layout: Arc::clone(&self.layout), format: PhantomData }
    }

    /// Returns a projection: a descriptor of the same bytes that shows only the named fields, in
    /// the order given.
    ///
    /// A view of a projection checks every slot, but only the values of the fields that it shows.
    /// So reading an integer never pays for validating a long text beside it. A projection has a
    /// different schema, so it needs its own handles.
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
    /// Fails if a name is unknown or repeated.
    pub fn project(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let fields = names
            .into_iter()
            .map(|name| Ok(self.schema().fields()[self.index_of(name.as_ref())?].clone()));
        let schema = Schema::new(fields.collect::<Result<Vec<_>>>()?)?;
        self.showing(schema).map(Self::from_layout)
    }

    /// Returns a descriptor that shows all the stored fields. Unless `self` is a projection, that
    /// is a clone of `self`.
    ///
    /// # Errors
    /// Fails if the process has used up its descriptor ids. There are 2^43, or 2^32 on a 32-bit
    /// target.
    pub(crate) fn unprojected(&self) -> Result<Self> {
        if !self.is_projection() {
            return Ok(self.clone());
        }
        self.showing(self.stored_schema().clone()).map(Self::from_layout)
    }

    /// Returns the descriptor of the struct that a field holds. The struct may be the field itself,
    /// or lie inside its list items or map values.
    ///
    /// The handles of the returned descriptor work on the [`StructView`](crate::StructView)s that
    /// you read from that field.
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
    /// Fails if there is no such field, or if the field holds no struct.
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
