//! Which fields of a descriptor a key has.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use super::head::Head;
use super::operand::Read;
use super::order::Order;
use super::part::{Class, Part, Plain};
use crate::error::{Error, Result};
use crate::format::{Format, Rules, TupleFormat, Widening, with_rules};
use crate::layout::{Desc, Layout};
use crate::schema::{DataType, Field, FieldType, Schema};
use crate::tuple::TupleDesc;
use crate::view::{FieldKey, View};

/// No layout has this id.
const NO_LAYOUT: u64 = u64::MAX;

/// Some fields of a descriptor, each with an [`Order`]. The [module's page](super) has an example.
///
/// Like a [`Column`](crate::Column), it works with every view that has the schema of the descriptor
/// that made it, so with older rows from an [`Evolution`](crate::Evolution) too. A view of another
/// schema is an error, or a panic in the methods that have no error to give.
#[derive(Clone)]
pub struct KeyDesc<F = TupleFormat> {
    /// That of the descriptor, unless a field is widened and so never lies as its part says.
    layout_id: u64,
    rules: &'static Rules,
    pub(super) desc: Desc<F>,
    /// For each part: its position among the shown fields, and its way to the type that a join gave it.
    fields: Box<[(usize, Option<Widening>)]>,
    pub(super) parts: Box<[Part]>,
    /// The first parts, as far as they are plain. They decide most comparisons.
    pub(super) leading: Box<[Plain]>,
    /// The part after those, if it is a text or a binary that is never NULL.
    pub(super) text_after_leading: Option<Part>,
    pub(super) head: Head,
    /// A tuple of the key's fields alone, for keys that are decoded or given as values.
    pub(super) alone: TupleDesc,
    pub(super) alone_parts: Box<[Part]>,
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
        let (mut parts, mut schema, mut found) = (Vec::new(), Vec::new(), Vec::new());
        for (field, order) in fields {
            let index = field.shown_index(desc)?;
            let part = Part::new(desc, index, order);
            parts.push(part.map_err(|error| desc.blame(desc.shown()[index], error))?);
            schema.push(desc.schema().fields()[index].clone());
            found.push((index, None));
        }
        Self::of_parts(desc, &found, &parts, &Schema::new(schema)?)
    }

    fn of_parts(
        desc: &Desc<F>,
        fields: &[(usize, Option<Widening>)],
        parts: &[Part],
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
            layout_id: if fields.iter().any(|(_, way)| way.is_some()) {
                NO_LAYOUT
            } else {
                desc.id()
            },
            rules: desc.rules(),
            desc: desc.clone(),
            fields: fields.into(),
            leading,
            text_after_leading,
            head: Head::new(parts),
            parts: parts.into(),
            alone,
            alone_parts,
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
        Self::of_parts(&self.desc, &self.fields[..len], parts, &schema)
    }

    /// The same key with its fields in these types, each of which is its own or a wider one.
    pub(super) fn widened(&self, types: &[DataType]) -> Result<Self> {
        let (mut fields, mut schema) = (Vec::new(), Vec::new());
        for (&(index, _), wide) in self.fields.iter().zip(types) {
            let field = &self.desc.schema().fields()[index];
            let widening = Widening::between(field.data_type(), wide);
            fields.push((index, widening.filter(|widening| !widening.changes_nothing())));
            schema
                .push(Field::new(field.name(), FieldType::new(wide.clone(), field.is_nullable())));
        }
        Self::of_parts(&self.desc, &fields, &self.parts, &Schema::new(schema)?)
    }

    /// The key's fields, in its order.
    pub fn schema(&self) -> &Schema {
        self.alone.schema()
    }

    /// The descriptor of the tuples that [`decode`](Self::decode) gives, which makes their handles.
    pub fn decoded_desc(&self) -> &TupleDesc {
        &self.alone
    }

    /// Whether the key's fields lie in a record of `layout` as its parts say. If not, they are [read](Self::read).
    #[inline(always)]
    pub(super) fn lies_in(&self, layout: &Layout) -> bool {
        layout.id() == self.layout_id || self.lies_in_other(layout)
    }

    #[cold]
    #[inline(never)]
    fn lies_in_other(&self, layout: &Layout) -> bool {
        self.layout_id != NO_LAYOUT && *layout == *self.desc
    }

    /// The key's fields in any view that has the descriptor's schema.
    #[inline]
    pub(super) fn read<'a>(&'a self, view: View<'a, F>) -> impl Iterator<Item = Read<'a>> {
        let fields = self.alone_parts.iter().zip(&self.fields);
        fields.map(move |(part, &(index, widening))| {
            Read::new(part, view.as_struct(), index, widening)
        })
    }

    /// Panics unless `layout` has the descriptor's schema.
    #[inline]
    #[track_caller]
    pub(crate) fn assert_shown_by(&self, layout: &Layout) {
        if let Err(error) = self.desc.check_shown_by(layout) {
            panic!(
                "this key was made by another descriptor; two tables need a `Join`, which takes the \
                 left table's row first: {error}"
            );
        }
    }

    /// Calls `run` with the descriptor's rules, as a constant.
    #[inline(always)]
    pub(super) fn with_rules<R>(&self, run: impl FnOnce(&'static Rules) -> R) -> R {
        with_rules::<F, R>(self.rules, run)
    }
}

impl<F> fmt::Debug for KeyDesc<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = self.alone.schema().fields().iter().zip(&self.parts);
        f.debug_map().entries(fields.map(|(field, part)| (field.name(), part.order))).finish()
    }
}
