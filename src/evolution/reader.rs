//! Reading bytes of one descriptor as another schema.

use core::fmt;
use core::ops::Deref;

use crate::error::Result;
use crate::format::{Format, TupleFormat};
use crate::layout::descriptor::open_stamp;
use crate::layout::{Desc, Layout};
use crate::view::View;

/// Reads tuples or rows that were written under one descriptor as if they had another schema,
/// without copying them.
///
/// An [`Evolution`](crate::Evolution) makes the reader, and its page says how fields are matched.
/// The reader's views accept the handles and keys of any descriptor that has the target schema. For
/// a derived struct, use a [`TupleReader`](crate::typed::TupleReader) instead.
///
/// The reader dereferences to the [`Layout`] of its views. Handles that you make from that layout
/// are the fastest way to read them. Cloning a reader takes O(1).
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
// The descriptor is not exposed, because code that takes a descriptor assumes that every field it
// shows is also stored.
#[derive(Clone)]
pub struct SchemaReader<F>(pub(crate) Desc<F>);

impl<F: Format> SchemaReader<F> {
    /// Validates bytes that were written under the stored descriptor, as [`View::new`] does, and
    /// returns a view with the target schema.
    ///
    /// The view's [`as_bytes`](View::as_bytes) still returns bytes in the writer's layout. To get
    /// bytes in the layout of the target schema, use [`Builder::convert`](crate::Builder::convert).
    ///
    /// # Errors
    /// Fails if the bytes are not valid. The error gives the field and byte offset of the first
    /// fault.
    #[inline(always)]
    pub fn view<'a>(&'a self, bytes: &'a [u8]) -> Result<View<'a, F>> {
        View::new(&self.0, bytes)
    }
}

impl SchemaReader<TupleFormat> {
    /// Checks that `message` starts with the fingerprint of the stored descriptor, then validates
    /// the tuple that follows and returns its [view](Self::view).
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) if the stamp is another
    /// fingerprint. Also fails if `message` is too short to hold a stamp, or if the tuple is not
    /// valid. The offset of a fault in the tuple counts from the end of the stamp.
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
