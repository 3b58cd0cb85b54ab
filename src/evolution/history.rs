//! Today's descriptor with its past, from which every reader is made.

use alloc::collections::BTreeMap;
use alloc::format;
use core::fmt;

use super::changes::Changes;
use super::matcher::{Pinned, pair};
use super::reader::SchemaReader;
use super::terms::Terms;
use super::versions::SchemaVersions;
use crate::build::ToField;
use crate::error::{Error, Result};
use crate::format::{Format, TupleFormat, contract};
use crate::layout::{Desc, Layout, Pairs};
use crate::schema::Schema;

/// Says how rows of any earlier schema read as today's, in place and with today's handles and keys.
///
/// Fields are matched by name, in nested structs too. Stored fields that today's schema lacks are
/// ignored. A field that is not stored reads as its [default](Self::default), or else as NULL. A
/// required field may become nullable, and a number may take any type that holds all its values.
/// `docs/versions.md` has the table.
///
/// ```
/// use tupleview::key::{KeyDesc, Order};
/// use tupleview::{Evolution, TupleBuilder, TupleDesc, TupleView};
///
/// let old = TupleDesc::new(&"id:i32, name:text".parse()?)?;
/// let now = TupleDesc::new(&"id:i64, title:text, logins:u32, email:text?".parse()?)?;
/// let (id, logins) = (now.column::<i64>("id")?, now.column::<u32>("logins")?);
/// let reader = Evolution::to(&now).rename("name", "title").default("logins", 0u32).reader(&old)?;
///
/// let stored = TupleBuilder::new(&old).set("id", 7)?.set("name", "alice")?.finish()?.to_vec();
/// let row = reader.view(&stored)?; // no copy
/// assert_eq!((row.get(id), row.get(logins)), (7, 0));
///
/// let fresh = TupleBuilder::new(&now).set(id, 7)?.set("title", "bob")?.set(logins, 1)?.finish()?.to_vec();
/// let key = KeyDesc::new(&now, [("id", Order::ASCENDING)])?;
/// assert_eq!(key.hash(row), key.hash(TupleView::new(&now, &fresh)?));
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Evolution<F = TupleFormat> {
    today: Desc<F>,
    /// Or the first call that was wrong, which is reported when a reader is made.
    changes: Result<Changes>,
}

impl<F: Format> Evolution<F> {
    /// An evolution to the fields that `today` shows. If that is the [descriptor](crate::Tuple::desc)
    /// of a derived struct, it starts with the struct's `alias` and `default` attributes.
    pub fn to(today: &Desc<F>) -> Self {
        Self { today: today.clone(), changes: Ok(Changes::default()) }
    }

    /// Says that the field `new` was once called `old`. Rows that already have the new name read as they are.
    ///
    /// For a nested field, `new` is its path, such as `"address.city"` or `"items[].price"`, and `old`
    /// is the name that it had in that struct. List the renames in the order in which they were made:
    /// a field may be renamed more than once. Two fields cannot swap their names.
    pub fn rename(mut self, old: impl AsRef<str>, new: impl AsRef<str>) -> Self {
        self.changes = self.changes.and_then(|mut changes| {
            changes.rename(&self.today, old.as_ref(), new.as_ref()).map(|()| changes)
        });
        self
    }

    /// Gives a field the value that it has in rows which do not store it. A stored NULL stays NULL.
    ///
    /// `field` is a name or a path, and `value` is anything that a builder takes for that field.
    pub fn default(mut self, field: impl AsRef<str>, value: impl ToField) -> Self {
        self.changes = self.changes.and_then(|mut changes| {
            changes.set_default(&self.today, field.as_ref(), &value).map(|()| changes)
        });
        self
    }

    /// The descriptor that rows are read as.
    pub fn desc(&self) -> &Desc<F> {
        &self.today
    }

    /// A reader of the rows of `stored`, which may be of any dialect or format. It takes O(n log n).
    ///
    /// # Errors
    /// [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch), which lists every difference with the
    /// call that would settle it; or a rename or a default names no field, or a default does not suit
    /// its field.
    pub fn reader<G: Format>(&self, stored: &Desc<G>) -> Result<SchemaReader<G>> {
        self.reader_on(Terms::Reader, stored)
    }

    /// As [`reader`](Self::reader), for a catalog that gives each column an id which is never used again.
    ///
    /// `stored_ids` has one for each field of `stored`, and `ids` one for each of today's. They take
    /// the place of the top-level names, so a column that was dropped and added again is a new one.
    ///
    /// ```
    /// use tupleview::{Evolution, TupleBuilder, TupleDesc};
    ///
    /// let desc = TupleDesc::new(&"id:i64, note:text?".parse()?)?;
    /// let bytes = TupleBuilder::new(&desc).set("id", 7)?.set("note", "dropped")?.finish()?.to_vec();
    /// let reader = Evolution::to(&desc).reader_by_ids(&desc, &[1, 2], &[1, 3])?;
    /// assert!(reader.view(&bytes)?.is_null("note")?);
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`reader`](Self::reader), or a list does not have one id of its own for each field.
    pub fn reader_by_ids<G: Format>(
        &self,
        stored: &Desc<G>,
        stored_ids: &[u64],
        ids: &[u64],
    ) -> Result<SchemaReader<G>> {
        let stored = stored.unprojected()?;
        let positions = positions_by_id(&stored, stored_ids, "stored_ids")?;
        positions_by_id(&self.today, ids, "ids")?;
        if stored_ids == ids && !self.today.is_projection() && self.is_today(&stored)? {
            return Ok(SchemaReader(self.today.retagged()));
        }
        let pinned = ids.iter().map(|id| positions.get(id).copied()).enumerate().collect();
        self.read(&stored, &self.pairs(Terms::Reader, &stored, &pinned)?)
    }

    pub(crate) fn reader_on<G: Format>(
        &self,
        terms: Terms,
        stored: &Desc<G>,
    ) -> Result<SchemaReader<G>> {
        if self.is_today(stored)? {
            return Ok(SchemaReader(self.today.retagged()));
        }
        let stored = stored.unprojected()?;
        self.read(&stored, &self.pairs(terms, &stored, &Pinned::new())?)
    }

    /// Today's rows are read under today's own layout, so they pay nothing.
    fn is_today(&self, stored: &Layout) -> Result<bool> {
        self.changes().map(|_| stored.stores_like(&self.today))
    }

    fn read<G: Format>(&self, stored: &Desc<G>, pairs: &Pairs) -> Result<SchemaReader<G>> {
        stored.read_as(&self.today, pairs).map(Desc::from_layout).map(SchemaReader)
    }

    /// Where each of today's fields gets its value.
    pub(crate) fn pairs(&self, terms: Terms, stored: &Layout, pinned: &Pinned) -> Result<Pairs> {
        pair(stored, &self.today, (self.changes()?, terms), pinned)
    }

    pub(crate) fn changes(&self) -> Result<&Changes> {
        let changes = self.changes.as_ref().map_err(Error::clone)?;
        changes.check().map(|()| changes)
    }

    /// For a caller that writes today's rows, and so needs all their fields.
    #[cfg(feature = "std")]
    pub(crate) fn of_whole_rows(&self) -> Result<&Self> {
        if self.today.is_projection() {
            return Err(Error::invalid_input(
                "rows cannot be written by an evolution to a projection",
            ));
        }
        Ok(self)
    }
}

impl Evolution {
    /// A reader of stamped tuples: today's, and those of these descriptors, which may repeat.
    /// [`SchemaVersions`] has an example.
    ///
    /// # Errors
    /// Those of [`reader`](Self::reader), with the version's fingerprint, or two descriptors that
    /// differ have the same one.
    pub fn versions<'d>(
        &self,
        others: impl IntoIterator<Item = &'d Desc<TupleFormat>>,
    ) -> Result<SchemaVersions> {
        self.versions_on(Terms::Reader, others)
    }

    pub(crate) fn versions_on<'d>(
        &self,
        terms: Terms,
        others: impl IntoIterator<Item = &'d Desc<TupleFormat>>,
    ) -> Result<SchemaVersions> {
        SchemaVersions::new(&self.today, others, |stored| self.reader_on(terms, stored))
    }
}

impl<F: Format> SchemaReader<F> {
    /// The reader of an [`Evolution`] to `schema` that has no renames and no defaults.
    ///
    /// # Errors
    /// Those of [`Evolution::reader`].
    pub fn new(stored: &Desc<F>, schema: &Schema) -> Result<Self> {
        // The contract's tuples carry every type.
        let today = Desc::<TupleFormat>::from_layout(Layout::new(schema, contract::RULES, false)?);
        Evolution::to(&today).reader(stored)
    }
}

fn positions_by_id(layout: &Layout, ids: &[u64], argument: &str) -> Result<BTreeMap<u64, usize>> {
    let positions: BTreeMap<_, _> = ids.iter().copied().zip(0..).collect();
    let count = layout.shown().len();
    if (ids.len(), positions.len()) != (count, count) {
        let (given, distinct) = (ids.len(), positions.len());
        let why = format!(
            "{count} fields need an id each, but `{argument}` has {given}, of which {distinct} differ"
        );
        return Err(Error::invalid_input(why));
    }
    Ok(positions)
}

impl<F> fmt::Debug for Evolution<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evolution").field("to", &self.today).finish_non_exhaustive()
    }
}
