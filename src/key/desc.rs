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

/// A key: some fields of a descriptor, each with an [`Order`]. The [module's page](super) has an
/// example.
///
/// Like a [`Column`](crate::Column), a key works with every view that has the schema of the
/// descriptor it was made from. That includes older rows read through an
/// [`Evolution`](crate::Evolution). Given a view of another schema, a method that returns a
/// `Result` fails, and any other method panics.
#[derive(Clone)]
pub struct KeyDesc<F = TupleFormat> {
    /// The id of the descriptor's layout. It is `NO_LAYOUT` if a join widens a field, because such
    /// a field can never be used as it is stored.
    layout_id: u64,
    rules: &'static Rules,
    pub(super) desc: Desc<F>,
    /// For each part, its position among the shown fields, and the widening to the type that a join
    /// gave it.
    fields: Box<[(usize, Option<Widening>)]>,
    pub(super) parts: Box<[Part]>,
    /// The parts at the start of the key that are [`Plain`]. They decide most comparisons.
    pub(super) leading: Box<[Plain]>,
    /// The part after `leading`, if it is a text or a binary that is never NULL.
    pub(super) text_after_leading: Option<Part>,
    pub(super) head: Head,
    /// The descriptor of a tuple of only the key's fields, for keys that are decoded or given as
    /// values.
    pub(super) alone: TupleDesc,
    pub(super) alone_parts: Box<[Part]>,
}

impl<F: Format> KeyDesc<F> {
    /// Creates a key from these fields of `desc`, each given by name, index or handle. Rows are
    /// ordered by the first field, then by the second, and so on.
    ///
    /// # Errors
    /// Fails if a field is unknown or repeated, or is a list, map or struct. It also fails for a
    /// time or decimal in a Spark row, and for a scalar of up to 8 bytes in a nested struct of
    /// MuduDB's dialect, which keys do not support.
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

    /// Returns the key made of the first `len` fields of this key. For any row, the shorter key's
    /// encoding is a prefix of this key's encoding.
    ///
    /// # Errors
    /// Fails if this key has fewer than `len` fields.
    pub fn prefix(&self, len: usize) -> Result<Self> {
        let too_many = || Error::count_mismatch(self.parts.len(), len);
        let parts = self.parts.get(..len).ok_or_else(too_many)?;
        let schema = Schema::new(self.schema().fields()[..len].iter().cloned())?;
        Self::of_parts(&self.desc, &self.fields[..len], parts, &schema)
    }

    /// Returns the same key with its fields read as `types`. Each type must be the field's own type
    /// or a wider one.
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

    /// Returns the schema of the key's fields, in key order.
    pub fn schema(&self) -> &Schema {
        self.alone.schema()
    }

    /// Returns the descriptor of the tuples that [`decode`](Self::decode) returns. Use it to make
    /// handles for their fields.
    pub fn decoded_desc(&self) -> &TupleDesc {
        &self.alone
    }

    /// Returns whether a record of `layout` stores the key's fields where and how the parts say. If
    /// not, the fields must be [read](Self::read) through the view.
    #[inline(always)]
    pub(super) fn lies_in(&self, layout: &Layout) -> bool {
        layout.id() == self.layout_id || self.lies_in_other(layout)
    }

    #[cold]
    #[inline(never)]
    fn lies_in_other(&self, layout: &Layout) -> bool {
        self.layout_id != NO_LAYOUT && *layout == *self.desc
    }

    /// Reads the key's fields from any view that has the descriptor's schema.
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
