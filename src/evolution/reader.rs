//! Reading bytes of one descriptor as another schema.

use core::fmt;
use core::ops::Deref;

use crate::error::Result;
use crate::format::{Format, TupleFormat};
use crate::layout::descriptor::open_stamp;
use crate::layout::{Desc, Layout};
use crate::view::View;

/// Reads tuples or rows that were written under one descriptor as another schema, in place.
///
/// An [`Evolution`](crate::Evolution) makes it, and says how fields are matched. Its views take the
/// handles and keys of any descriptor of that schema. For a derived struct, use a
/// [`TupleReader`](crate::typed::TupleReader).
///
/// It derefs to the [`Layout`] of its views, whose own handles are the fastest. A clone is O(1).
///
/// ```
/// use tupleview::{SchemaReader, TupleBuilder, TupleDesc, TupleView};
///
/// let old = TupleDesc::new(&"id:i64, fax:text?".parse()?)?;
/// let new = TupleDesc::new(&"email:text?, id:i64".parse()?)?;
/// let bytes = TupleBuilder::new(&old).set("id", 7)?.finish()?.to_vec();
///
/// let reader = SchemaReader::new(&old, new.schema())?;
/// let (id, email) = (new.column::<i64>("id")?, new.column::<Option<&str>>("email")?);
/// let view = reader.view(&bytes)?;
/// assert_eq!((view.get(id), view.get(email)), (7, None));
///
/// let mut builder = TupleBuilder::new(&new);
/// assert_eq!(TupleView::new(&new, builder.convert(view)?)?, view);
/// # Ok::<(), tupleview::Error>(())
/// ```
// The descriptor stays inside, as what takes one counts on every shown field being stored.
#[derive(Clone)]
pub struct SchemaReader<F>(pub(crate) Desc<F>);

impl<F: Format> SchemaReader<F> {
    /// Validates bytes of the stored descriptor, as [`View::new`] does.
    ///
    /// The view's [`as_bytes`](View::as_bytes) are still in the writer's layout.
    /// [`Builder::convert`](crate::Builder::convert) gives those of the new schema.
    ///
    /// # Errors
    /// The first fault, with its field and byte offset.
    #[inline(always)]
    pub fn view<'a>(&'a self, bytes: &'a [u8]) -> Result<View<'a, F>> {
        View::new(&self.0, bytes)
    }
}

impl SchemaReader<TupleFormat> {
    /// As [`view`](Self::view), for a tuple that is stamped with the stored descriptor's fingerprint.
    ///
    /// # Errors
    /// Those of [`TupleDesc::view_stamped`](crate::TupleDesc::view_stamped).
    #[inline(always)]
    pub fn view_stamped<'a>(&'a self, message: &'a [u8]) -> Result<View<'a, TupleFormat>> {
        self.view(open_stamp(self.stored_fingerprint(), message)?)
    }
}

impl<F> Deref for SchemaReader<F> {
    type Target = Layout;

    #[inline(always)]
    fn deref(&self) -> &Layout {
        &self.0
    }
}

impl<F> fmt::Debug for SchemaReader<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SchemaReader").field(&self.0).finish()
    }
}
