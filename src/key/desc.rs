//! Which fields of a descriptor a key has.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use super::head::Head;
use super::order::Order;
use super::part::{Class, Part, Plain};
use crate::error::{Error, Result};
use crate::format::{Format, Rules, TupleFormat, with_rules};
use crate::layout::Desc;
use crate::schema::Schema;
use crate::tuple::TupleDesc;
use crate::view::{FieldKey, View};

/// Some fields of a descriptor, each with an [`Order`]. The [module's page](super) has an example.
///
/// Like a [`Column`](crate::Column), it works with the views of the descriptor that made it and of
/// that one's clones. Any other view is a programming error, and panics.
#[derive(Clone)]
pub struct KeyDesc<F = TupleFormat> {
    layout_id: u64,
    rules: &'static Rules,
    pub(super) parts: Box<[Part]>,
    /// The first parts, as far as they are plain. They decide most comparisons.
    pub(super) leading: Box<[Plain]>,
    /// The part after those, if it is a text or a binary that is never NULL.
    pub(super) text_after_leading: Option<Part>,
    pub(super) head: Head,
    /// A tuple of the key's fields alone, for keys that are decoded or given as values.
    pub(super) alone: TupleDesc,
    pub(super) alone_parts: Box<[Part]>,
    format: PhantomData<fn(F) -> F>,
}

impl<F: Format> KeyDesc<F> {
    /// A key of these fields, given by name, index or handle. The first decides first.
    ///
    /// # Errors
    /// A field is unknown or repeated, or is a list, map or struct.
    pub fn new<K: FieldKey>(
        desc: &Desc<F>,
        fields: impl IntoIterator<Item = (K, Order)>,
    ) -> Result<Self> {
        let (mut parts, mut schema) = (Vec::new(), Vec::new());
        for (field, order) in fields {
            let index = field.shown_index(desc)?;
            let part = Part::new(desc, index, order);
            parts.push(part.map_err(|error| desc.blame(desc.shown()[index], error))?);
            schema.push(desc.schema().fields()[index].clone());
        }
        Self::of_parts(desc.id(), desc.rules(), parts.into(), &Schema::new(schema)?)
    }

    fn of_parts(
        layout_id: u64,
        rules: &'static Rules,
        parts: Box<[Part]>,
        schema: &Schema,
    ) -> Result<Self> {
        let alone = TupleDesc::new(schema)?;
        let alone_parts =
            parts.iter().enumerate().map(|(at, part)| Part::new(&alone, at, part.order));
        let alone_parts = alone_parts.collect::<Result<_>>()?;
        let leading: Box<[_]> = parts.iter().map_while(Part::as_plain).collect();
        let text_after_leading = (parts.get(leading.len()).copied()).filter(|part| {
            matches!(part.class, Class::Text | Class::Binary) && !part.place.nullable
        });
        Ok(Self {
            layout_id,
            rules,
            leading,
            text_after_leading,
            head: Head::new(&parts),
            parts,
            alone,
            alone_parts,
            format: PhantomData,
        })
    }

    /// The key of the first `len` fields. What it encodes is the start of what this one does.
    ///
    /// # Errors
    /// There are fewer.
    pub fn prefix(&self, len: usize) -> Result<Self> {
        let too_many = || Error::count_mismatch(self.parts.len(), len);
        let parts = self.parts.get(..len).ok_or_else(too_many)?;
        let schema = Schema::new(self.schema().fields()[..len].iter().cloned())?;
        Self::of_parts(self.layout_id, self.rules, parts.into(), &schema)
    }

    /// The key's fields, in its order.
    pub fn schema(&self) -> &Schema {
        self.alone.schema()
    }

    /// The descriptor of the tuples that [`decode`](Self::decode) gives, which makes their handles.
    pub fn decoded_desc(&self) -> &TupleDesc {
        &self.alone
    }

    /// The view's bytes. Panics if it is of another descriptor.
    #[inline(always)]
    #[track_caller]
    pub(super) fn bytes_of<'a>(&self, view: View<'a, F>) -> &'a [u8] {
        if view.layout().id() != self.layout_id {
            foreign_view();
        }
        view.as_bytes()
    }

    /// Calls `run` with the descriptor's rules, as a constant.
    #[inline(always)]
    pub(super) fn with_rules<R>(&self, run: impl FnOnce(&'static Rules) -> R) -> R {
        with_rules::<F, R>(self.rules, run)
    }
}

#[cold]
#[track_caller]
fn foreign_view() -> ! {
    panic!("this key was made by another descriptor: make it from the view's own, or use a `Join`")
}

impl<F> fmt::Debug for KeyDesc<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = self.alone.schema().fields().iter().zip(&self.parts);
        f.debug_map().entries(fields.map(|(field, part)| (field.name(), part.order))).finish()
    }
}
