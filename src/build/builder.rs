//! The reusable builder of whole tuples and rows.

use core::fmt;

use super::key::SetKey;
use super::record::Record;
use super::scoped::{ByHandles, Chain, Scoped, view_of_built};
use super::whole_row::RowValues;
use crate::error::Result;
use crate::format::Format;
use crate::layout::Desc;
use crate::view::{ColumnTypes, Columns, FieldKey, View};

/// A reusable builder that writes one row after another. Fields can be set in any order, and the
/// bytes are canonical: the same values always give the same bytes.
///
/// Use it as [`TupleBuilder`](crate::TupleBuilder) or [`RowBuilder`](crate::RowBuilder). Every
/// method that writes begins a new row, and either finishes the row itself or returns the value
/// through which you finish it. So a row that is abandoned, by a `?`, a `continue` or a panic,
/// leaves nothing behind for the next row.
///
/// The builder allocates only when a row needs more room than any row before it. A row needs more
/// room than its final size if its values are set out of order or set twice. The fastest way to
/// build is [`write`](Self::write), and the next fastest is to set the fields by handle in the
/// order in which they are stored.
///
/// ```
/// use tupleview::{TupleBuilder, TupleDesc, TupleView};
///
/// let desc = TupleDesc::new(&"id:i64, name:text".parse()?)?;
/// let (mut builder, mut old) = (TupleBuilder::new(&desc), Vec::new());
/// builder.set("name", "alice")?.set("id", 7)?.finish_into(&mut old)?;
///
/// let new = builder.copy_from(TupleView::new(&desc, &old)?)?.set("name", "bob")?.finish()?;
/// assert_eq!(format!("{:?}", TupleView::new(&desc, new)?), r#"{"id": 7, "name": "bob"}"#);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct Builder<F> {
    desc: Desc<F>,
    record: Record,
}

impl<F: Format> Builder<F> {
    /// Creates a builder for rows of `desc`. The builder keeps a clone of `desc`, so it accepts the
    /// handles that `desc` makes.
    ///
    /// If `desc` is a projection, the builder still writes whole rows, but only
    /// [`copy_from`](Self::copy_from) can give a value to a field that the projection hides.
    pub fn new(desc: &Desc<F>) -> Self {
        Self { desc: desc.clone(), record: Record::new(desc) }
    }

    /// Returns the descriptor of the rows being built, which holds the schema and makes handles.
    #[inline]
    pub fn desc(&self) -> &Desc<F> {
        &self.desc
    }

    /// Begins an empty row, whose fields can be set over several statements.
    ///
    /// ```
    /// use tupleview::{TupleBuilder, TupleDesc, TupleView};
    ///
    /// let desc = TupleDesc::new(&"note:text?, age:u8".parse()?)?;
    /// let mut builder = TupleBuilder::new(&desc);
    /// for (note, age) in [(Some("a typo"), 300), (None, 30)] {
    ///     let mut tuple = builder.start();
    ///     if let Some(note) = note {
    ///         tuple.set("note", note)?;
    ///     }
    ///     if tuple.set("age", age).is_err() {
    ///         continue;
    ///     }
    ///     assert!(TupleView::new(&desc, tuple.finish()?)?.is_null("note")?);
    /// }
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    #[inline(always)]
    pub fn start(&mut self) -> Scoped<'_, F> {
        Scoped::begin(&self.desc, &mut self.record)
    }

    /// Begins a row and sets one field. Chain the calls that set the other fields, and then
    /// `finish`, on to the result.
    ///
    /// # Errors
    /// Fails if there is no such field, if the value does not suit the field's type, or if the row
    /// would grow too large for the format's offsets.
    #[inline(always)]
    pub fn set<K: SetKey<V>, V>(&mut self, key: K, value: V) -> Result<Chain<'_, F>> {
        Chain(self.start()).set(key, value)
    }

    /// Builds a whole row from one value for each of `columns`, and returns its bytes. Fields that
    /// are not in `columns` are NULL. [`Columns`] has an example.
    ///
    /// This is the fastest way to build a row, provided that `columns` lists the text, decimal and
    /// nested fields in the order of the schema.
    ///
    /// # Errors
    /// Fails if `columns` leaves out a field that is not nullable, if a value does not suit its
    /// field, or if the row would grow too large for the format's offsets.
    #[inline(always)]
    pub fn write<T: ColumnTypes>(
        &mut self,
        columns: &Columns<T>,
        values: impl RowValues<T>,
    ) -> Result<&[u8]> {
        match self.record.write_whole::<F, T, _>(&self.desc, columns, values) {
            Ok(written) => written?,
            Err(values) => self.write_in_any_order(columns, values)?,
        }
        Ok(self.record.as_bytes())
    }

    /// Builds a whole row as [`write`](Self::write) does, and returns a view of it.
    /// [`Scoped::finish_view`] says when the new row has to be validated.
    ///
    /// # Errors
    /// Fails if `columns` leaves out a field that is not nullable, if a value does not suit its
    /// field, if the row would grow too large for the format's offsets, or if the row has to be
    /// validated and is not valid.
    #[inline(always)]
    pub fn write_view<T: ColumnTypes>(
        &mut self,
        columns: &Columns<T>,
        values: impl RowValues<T>,
    ) -> Result<View<'_, F>> {
        let is_trusted = values.are_plain() && columns.handles.get(0).is_of(&self.desc);
        self.write(columns, values)?;
        #[allow(unsafe_code)]
        // SAFETY: the record has just been written, and is trusted only if all its values are.
        unsafe {
            view_of_built(&self.desc, self.record.as_bytes(), is_trusted)
        }
    }

    #[inline(never)]
    fn write_in_any_order<T>(
        &mut self,
        columns: &Columns<T>,
        values: impl RowValues<T>,
    ) -> Result<()> {
        let mut row = ByHandles(self.start(), &columns.handles);
        values.write_to(&mut row)?;
        row.0.finish().map(drop)
    }

    /// Begins a row and sets one field to NULL.
    ///
    /// # Errors
    /// Fails if there is no such field, or if the field is not nullable.
    pub fn set_null(&mut self, key: impl FieldKey) -> Result<Chain<'_, F>> {
        Chain(self.start()).set_null(key)
    }

    /// Begins a row as a [copy](Scoped::copy_from) of `view`, so that you can change a few of its
    /// fields.
    ///
    /// # Errors
    /// Fails if `view` neither shows nor stores the fields of this builder's descriptor, or if a
    /// value has to be converted and is not valid.
    pub fn copy_from(&mut self, view: View<'_, F>) -> Result<Chain<'_, F>> {
        let mut row = self.start();
        row.copy_from(view)?;
        Ok(Chain(row))
    }

    /// Builds a whole row from the fields that `view` shows, matching them by name, and returns its
    /// bytes.
    ///
    /// `view` can have any format and schema. For example, it can come from a
    /// [`SchemaReader`](crate::SchemaReader).
    ///
    /// # Errors
    /// Fails if `view` has a field that this builder's descriptor lacks, if `view` lacks a field
    /// that the descriptor requires, or if a value is not valid or does not suit its new field.
    pub fn convert<G: Format>(&mut self, view: View<'_, G>) -> Result<&[u8]> {
        let mut row = self.start();
        for (name, value) in view.fields() {
            row.set(name, value?)?;
        }
        row.finish()
    }
}

impl<F: Format> fmt::Debug for Builder<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Builder").field(&self.desc).finish()
    }
}
