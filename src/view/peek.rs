//! Reading one field of bytes that have not been validated.

use super::column::Column;
use super::from_field::FromField;
use crate::error::Result;
use crate::format::Format;
use crate::layout::Desc;

impl<F: Format> Desc<F> {
    /// Reads one field of unvalidated bytes, in time that depends on that field alone.
    ///
    /// This checks that the bytes hold the fixed area, and it checks the field's own null bit, slot
    /// and value by the rules of [`View::new`](crate::View::new). So it returns the value that a
    /// view would, but it can succeed where making a view would fail: it cannot detect a fault in
    /// another field, nor that two fields share bytes. To read more than one or two fields, a view
    /// is faster.
    ///
    /// ```
    /// use tupleview::{TupleBuilder, TupleDesc};
    ///
    /// let desc = TupleDesc::new(&"id:i64, name:text, body:text".parse()?)?;
    /// let name = desc.column::<&str>("name")?;
    /// let mut builder = TupleBuilder::new(&desc);
    /// let bytes = builder.set("id", 7)?.set(name, "alice")?.set("body", "long")?.finish()?;
    ///
    /// assert_eq!(desc.peek(bytes, name)?, "alice");
    /// assert!(desc.peek(&bytes[..9], name).is_err());
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails if the bytes are too short or the field is not valid, in which case the error gives
    /// the field's name and the byte offset. Also fails if `column` was made for another schema.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn peek<'a, T: FromField<'a>>(&'a self, bytes: &'a [u8], column: Column<T>) -> Result<T> {
        column.handle.peek::<F, _>(self, bytes, T::EXPECTED, T::read)
    }
}
