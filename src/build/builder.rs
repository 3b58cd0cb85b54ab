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

/// Writes one row after another. Fields come in any order and the bytes are canonical.
///
/// Use it as [`TupleBuilder`](crate::TupleBuilder) or [`RowBuilder`](crate::RowBuilder). Each of
/// its methods begins a new row, and the row is ended through what that method returns. So a row
/// that is given up, by a `?`, a `continue` or a panic, leaves nothing for the next.
///
/// It allocates only to grow past the most room that a row has needed, which is more than the row's
/// size if values come out of order or twice. It is fastest by [`write`](Self::write), and
/// next by handle in stored order.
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
    /// Makes a builder. It keeps a clone of `desc`, and so accepts its handles.
    ///
    /// With a projection it still writes whole rows, but only [`copy_from`](Self::copy_from) can
    /// give a hidden field its value.
    pub fn new(desc: &Desc<F>) -> Self {
        Self { desc: desc.clone(), record: Record::new(desc) }
    }

    /// The descriptor that is being written, which has the schema and makes handles.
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

    /// Begins a row with one field set. Chain the other fields and `finish` on to it.
    ///
    /// # Errors
    /// There is no such field, the value does not suit it, or the offsets cannot hold it.
    #[inline(always)]
    pub fn set<K: SetKey<V>, V>(&mut self, key: K, value: V) -> Result<Chain<'_, F>> {
        Chain(self.start()).set(key, value)
    }

    /// Builds a whole row from a value for each of `columns`, and returns its bytes. The other fields
    /// are NULL. [`Columns`] has an example.
    ///
    /// It is the fastest way to build, if the texts, decimals and nested fields come in the order
    /// of the schema.
    ///
    /// # Errors
    /// `columns` lack a required field, a value does not suit its field, or the offsets cannot hold it.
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

    /// As [`write`](Self::write), but gives a view of the row, as [`Scoped::finish_view`] does.
    ///
    /// # Errors
    /// Those of [`write`](Self::write).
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

    /// Begins a row with one field set to NULL.
    ///
    /// # Errors
    /// There is no such field, or it is not nullable.
    pub fn set_null(&mut self, key: impl FieldKey) -> Result<Chain<'_, F>> {
        Chain(self.start()).set_null(key)
    }

    /// Begins a row as a [copy](Scoped::copy_from) of `view`, to change a few of its fields.
    ///
    /// # Errors
    /// Those of [`Scoped::copy_from`].
    pub fn copy_from(&mut self, view: View<'_, F>) -> Result<Chain<'_, F>> {
        let mut row = self.start();
        row.copy_from(view)?;
        Ok(Chain(row))
    }

    /// Builds a whole row from the fields that `view` shows, matched by name.
    ///
    /// `view` can be of any format and schema, such as one from a [`SchemaReader`](crate::SchemaReader).
    ///
    /// # Errors
    /// This descriptor lacks one of its fields or requires another, or a value is not valid or does
    /// not suit its field.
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
