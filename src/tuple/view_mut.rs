//! Overwriting fields in place.

use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use super::desc::{TupleDesc, TupleView};
use crate::build::{SetKey, Sink, ToField, with_fixed_bytes};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Kind;
use crate::layout::{Cell, Place};
use crate::view::Value;

/// A validated tuple whose fields can be overwritten in place, as long as no field changes its
/// size. The tuple stays valid after every call.
///
/// To change a tuple in a page, get this view from
/// [`PageBuilder::edit`](crate::page::PageBuilder::edit), so that the page's checksums are updated.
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
    /// Fails if the bytes are a stamped tuple (they start with the descriptor's fingerprint), or if
    /// they are not a valid tuple. A validation error gives the field and byte offset of the first
    /// problem.
    #[inline]
    pub fn new(desc: &'a TupleDesc, bytes: &'a mut [u8]) -> Result<Self> {
        desc.refuse_stamped(bytes)?;
        TupleView::new(desc, bytes)?;
        Ok(Self { desc, bytes })
    }

    /// Returns a view for reading the fields, in O(1).
    #[allow(unsafe_code)]
    #[inline]
    pub fn view(&self) -> TupleView<'_> {
        // SAFETY: `new` has validated the bytes, and only `overwrite` and `behind_slot` let them
        // change, both of which keep them valid.
        unsafe { TupleView::new_unchecked(self.desc, self.bytes) }
    }

    /// Overwrites a field.
    ///
    /// A fixed-length field is overwritten in O(1). It may be NULL beforehand, and passing `None`
    /// makes it NULL.
    ///
    /// A value that is stored through a slot, such as a decimal or a text, can be replaced only by
    /// a value of the same size. That also scans the other slots, to check that no value overlaps
    /// it.
    ///
    /// # Errors
    /// Fails if there is no such field, or if the value does not suit the field's type. Fails with
    /// [`Unsupported`](ErrorKind::Unsupported) if the value's size would change, or if another
    /// value overlaps this one. The tuple is unchanged after an error.
    #[inline]
    pub fn set<'v, V: Into<Value<'v>>>(
        &mut self,
        key: impl SetKey<V>,
        value: V,
    ) -> Result<&mut Self> {
        self.set_at(key.shown_index(self.desc)?, value.into())
    }

    /// Overwrites a list, map or struct with any value that a builder accepts for the field. As
    /// with [`set`](Self::set), the new value must have the same size as the old one. It allocates,
    /// because it has to encode the value to find that size.
    ///
    /// # Errors
    /// Fails if there is no such field, if the field is not a list, map or struct, or if the value
    /// does not suit the field's type. Fails with [`Unsupported`](ErrorKind::Unsupported) if the
    /// value's size would change, or if another value overlaps this one. The tuple is unchanged
    /// after an error.
    pub fn set_nested(
        &mut self,
        key: impl crate::FieldKey,
        value: impl ToField,
    ) -> Result<&mut Self> {
        let place = self.desc.shown()[key.shown_index(self.desc)?];
        self.overwrite_nested(place, &value).map_err(|error| self.desc.blame(place, error))?;
        Ok(self)
    }

    /// Makes a fixed-length field NULL.
    ///
    /// # Errors
    /// Fails if there is no such field, or if the field is not fixed-length or not nullable.
    pub fn set_null(&mut self, key: impl crate::FieldKey) -> Result<&mut Self> {
        self.set_at(key.shown_index(self.desc)?, Value::Null)
    }

    #[inline]
    fn set_at(&mut self, index: usize, value: Value<'_>) -> Result<&mut Self> {
        let place = self.desc.shown()[index];
        self.overwrite(place, value).map_err(|error| self.desc.blame(place, error))?;
        Ok(self)
    }

    // The safety of `view` depends on this changing only the field's own bytes and null bit, and
    // writing only a value of the field's type.
    #[inline]
    fn overwrite(&mut self, place: Place, value: Value<'_>) -> Result<()> {
        let (node, coding) = (self.desc.node(place), self.desc.rules().coding);
        if place.width == 0 {
            return match (place.kind, value) {
                (_, Value::Null) => Err(resized()),
                (Kind::Text, Value::Text(text)) => self.behind_slot(place, text.as_bytes()),
                (Kind::Binary, Value::Binary(bytes)) => self.behind_slot(place, bytes),
                (Kind::Nested, _) => self.overwrite_nested(place, &value),
                _ => with_fixed_bytes(node, value, coding, |bytes| self.behind_slot(place, bytes)),
            };
        }
        let field = &mut self.bytes[place.offset as usize..][..place.width as usize];
        let null_byte = usize::from(place.null_byte);
        match value {
            Value::Null if !node.nullable => return Err(ErrorKind::UnexpectedNull.into()),
            Value::Null => {
                field.fill(0);
                self.bytes[null_byte] |= place.null_mask;
            }
            _ => {
                with_fixed_bytes(node, value, coding, |bytes| {
                    field.copy_from_slice(bytes);
                    Ok(())
                })?;
                self.bytes[null_byte] &= !place.null_mask;
            }
        }
        Ok(())
    }

    fn overwrite_nested(&mut self, place: Place, value: &dyn ToField) -> Result<()> {
        let (node, rules) = (self.desc.node(place), self.desc.rules());
        if place.kind != Kind::Nested {
            return Err(node.wrong_type("a list, map or struct"));
        }
        let mut bytes = Vec::new();
        Sink::of_root(node, rules, &mut bytes).unnamed().filled_by(value)?;
        self.behind_slot(place, bytes.get(rules.prefix_size()..).ok_or_else(resized)?)
    }

    /// Overwrites the value that the field's slot points at. `content` must be valid for the field.
    /// Any size prefix is kept, since the size does not change.
    fn behind_slot(&mut self, place: Place, content: &[u8]) -> Result<()> {
        let rules = self.desc.rules();
        let range_of = |place| {
            let cell = Cell::of_field(self.desc.nodes(), rules, self.bytes, place);
            (!cell.is_null()).then(|| cell.range())
        };
        let range =
            range_of(place).filter(|range| range.len() == rules.prefix_size() + content.len());
        let Range { start, end } = range.ok_or_else(resized)?;
        // Values in a valid tuple may share bytes, and overwriting one could make another, such as
        // a text, invalid.
        let others = self.desc.pointers().iter().filter(|other| other.index != place.index);
        if others
            .filter_map(|&other| range_of(other))
            .any(|other| other.start.max(start) < other.end.min(end))
        {
            let why =
                "changing a value in place that another overlaps; use TupleBuilder::copy_from";
            return Err(ErrorKind::Unsupported(why.into()).into());
        }
        self.bytes[end - content.len()..end].copy_from_slice(content);
        Ok(())
    }
}

fn resized() -> Error {
    ErrorKind::Unsupported(
        "changing the size of a value in place; use TupleBuilder::copy_from".into(),
    )
    .into()
}

impl fmt::Debug for TupleViewMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
