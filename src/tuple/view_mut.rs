//! Overwriting fixed-length fields in place.

use core::fmt;

use super::desc::{TupleDesc, TupleView};
use crate::build::{SetKey, with_fixed_bytes};
use crate::error::{ErrorKind, Result};
use crate::layout::Place;
use crate::view::Value;

/// A validated tuple whose fixed-length fields can be overwritten. It stays valid throughout.
///
/// If the tuple lies in a page, the page's checksums are the caller's to renew.
///
/// ```
/// use tupleview::{TupleBuilder, TupleDesc, TupleViewMut};
///
/// let desc = TupleDesc::new(&"hits:i64, url:text".parse()?)?;
/// let hits = desc.column::<i64>("hits")?;
/// let mut bytes = TupleBuilder::new(&desc).set(hits, 41)?.set("url", "/")?.finish()?.to_vec();
///
/// let mut tuple = TupleViewMut::new(&desc, &mut bytes)?;
/// tuple.set(hits, tuple.view().get(hits) + 1)?;
/// assert_eq!(tuple.view().get(hits), 42);
/// # Ok::<(), tupleview::Error>(())
/// ```
pub struct TupleViewMut<'a> {
    desc: &'a TupleDesc,
    bytes: &'a mut [u8],
}

impl<'a> TupleViewMut<'a> {
    /// Validates `bytes` as [`TupleView::new`](crate::View::new) does.
    ///
    /// # Errors
    /// The first fault, with its field and byte offset.
    pub fn new(desc: &'a TupleDesc, bytes: &'a mut [u8]) -> Result<Self> {
        TupleView::new(desc, bytes)?;
        Ok(Self { desc, bytes })
    }

    /// The view to read fields from, in O(1).
    #[allow(unsafe_code)]
    #[inline]
    pub fn view(&self) -> TupleView<'_> {
        // SAFETY: `new` has validated the bytes, and only `overwrite` changes them, which keeps
        // them valid.
        unsafe { TupleView::new_unchecked(self.desc, self.bytes) }
    }

    /// Overwrites a fixed-length field, in O(1). It may be NULL before or, with `None`, after.
    ///
    /// # Errors
    /// There is no such field, it is not fixed-length, or the value does not suit it. Nothing has
    /// changed then.
    ///
    /// # Panics
    /// If `key` is a handle from another descriptor.
    pub fn set<'v, V: Into<Value<'v>>>(
        &mut self,
        key: impl SetKey<V>,
        value: V,
    ) -> Result<&mut Self> {
        self.set_at(key.shown_index(self.desc)?, value.into())
    }

    /// Makes a fixed-length field NULL.
    ///
    /// # Errors
    /// There is no such field, or it is not fixed-length or not nullable.
    pub fn set_null(&mut self, key: impl crate::FieldKey) -> Result<&mut Self> {
        self.set_at(key.shown_index(self.desc)?, Value::Null)
    }

    fn set_at(&mut self, index: usize, value: Value<'_>) -> Result<&mut Self> {
        let place = self.desc.shown()[index];
        self.overwrite(place, value).map_err(|error| self.desc.blame(place, error))?;
        Ok(self)
    }

    // `view` rests on this touching only the field's own bytes and bit, with a value of its type.
    fn overwrite(&mut self, place: Place, value: Value<'_>) -> Result<()> {
        if place.width == 0 {
            let advice = "changing a variable-length field in place; use TupleBuilder::copy_from";
            return Err(ErrorKind::Unsupported(advice.into()).into());
        }
        let node = self.desc.node(place);
        let field = &mut self.bytes[place.offset as usize..][..place.width as usize];
        let null_byte = usize::from(place.null_byte);
        match value {
            Value::Null if !node.nullable => return Err(ErrorKind::UnexpectedNull.into()),
            Value::Null => {
                field.fill(0);
                self.bytes[null_byte] |= place.null_mask;
            }
            _ => {
                with_fixed_bytes(node, value, self.desc.rules().coding, |bytes| {
                    field.copy_from_slice(bytes);
                    Ok(())
                })?;
                self.bytes[null_byte] &= !place.null_mask;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for TupleViewMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
