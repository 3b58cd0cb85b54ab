//! The current descriptor together with its renames and defaults, from which every reader is made.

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

/// Describes how to read rows of any earlier schema as the current schema.
///
/// Its readers read the old bytes in place, and their views accept the handles and keys of the
/// current descriptor.
///
/// Fields are matched by name, in nested structs too. A stored field that the current schema lacks
/// is ignored. A field that is not stored reads as its [default](Self::default), or as NULL if it
/// has no default and is nullable. A required field may become nullable, and a number may change to
/// any type that holds all values of its old type. `docs/versions.md` has the full table of allowed
/// changes.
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
    /// The renames and defaults, or the error of the first invalid call, which is reported when a
    /// reader is made.
    changes: Result<Changes>,
}

impl<F: Format> Evolution<F> {
    /// Starts an evolution to the current descriptor, `today`. If that is a projection, only the
    /// projected fields are read.
    ///
    /// If `today` is the [descriptor](crate::Tuple::desc) of a derived struct, the evolution starts
    /// with the renames and defaults from the struct's `alias` and `default` attributes.
    pub fn to(today: &Desc<F>) -> Self {
        Self { today: today.clone(), changes: Ok(Changes::default()) }
    }

    /// Records that the field `new` used to be called `old`. Rows that already have the new name
    /// are not affected.
    ///
    /// For a nested field, `new` is its path, such as `"address.city"` or `"items[].price"`, and
    /// `old` is the name that it had inside the same struct. A field may be renamed more than once,
    /// so list the renames in the order in which they were made. Two fields cannot swap their
    /// names.
    ///
    /// An invalid rename is reported when you make a reader.
    pub fn rename(mut self, old: impl AsRef<str>, new: impl AsRef<str>) -> Self {
        self.changes = self.changes.and_then(|mut changes| {
            changes.rename(&self.today, old.as_ref(), new.as_ref()).map(|()| changes)
        });
        self
    }

    /// Sets the value that a field has in rows that do not store the field. A stored NULL stays
    /// NULL.
    ///
    /// `field` is a name or a path, and `value` is anything that a builder accepts for that field.
    /// An invalid default is reported when you make a reader.
    pub fn default(mut self, field: impl AsRef<str>, value: impl ToField) -> Self {
        self.changes = self.changes.and_then(|mut changes| {
            changes.set_default(&self.today, field.as_ref(), &value).map(|()| changes)
        });
        self
    }

    /// Returns the current descriptor, which rows are read as.
    pub fn desc(&self) -> &Desc<F> {
        &self.today
    }

    /// Makes a reader for rows that were written under `stored`, which may have any dialect or
    /// format. It takes O(n log n) for n fields.
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) if the stored schema cannot
    /// be read as the current one. The error lists every difference, each with the call that would
    /// resolve it. Also fails if a rename or a default names no field, if renames swap two names or
    /// move a field to another struct, or if a default does not suit its field.
    pub fn reader<G: Format>(&self, stored: &Desc<G>) -> Result<SchemaReader<G>> {
        self.reader_on(Terms::Reader, stored)
    }

    /// Makes a reader like [`reader`](Self::reader), but matches the top-level fields by id instead
    /// of by name. Use it with a catalog that gives each column an id and never reuses one.
    ///
    /// `stored_ids` has an id for each field of `stored`, and `ids` has an id for each field of the
    /// current descriptor. A column that was dropped and then added again under the same name has a
    /// new id, and so counts as a new column.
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
    /// Fails if either list does not have exactly one distinct id for each field. Also fails, as
    /// [`reader`](Self::reader) does, if the schemas do not match or if a rename or a default is
    /// invalid.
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

    /// Whether `stored` is the current layout. Such rows need no matching, and so cost nothing
    /// extra to read.
    fn is_today(&self, stored: &Layout) -> Result<bool> {
        self.changes().map(|_| stored.stores_like(&self.today))
    }

    fn read<G: Format>(&self, stored: &Desc<G>, pairs: &Pairs) -> Result<SchemaReader<G>> {
        stored.read_as(&self.today, pairs).map(Desc::from_layout).map(SchemaReader)
    }

    /// Works out where each field of the current schema gets its value.
    pub(crate) fn pairs(&self, terms: Terms, stored: &Layout, pinned: &Pinned) -> Result<Pairs> {
        pair(stored, &self.today, (self.changes()?, terms), pinned)
    }

    pub(crate) fn changes(&self) -> Result<&Changes> {
        let changes = self.changes.as_ref().map_err(Error::clone)?;
        changes.check().map(|()| changes)
    }

    /// Refuses an evolution to a projection, for a caller that writes rows and so needs every
    /// field.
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
    /// Makes a reader for stamped tuples of the current descriptor and of each descriptor in
    /// `others`. A descriptor may be listed more than once. [`SchemaVersions`] has an example.
    ///
    /// # Errors
    /// Fails if a version cannot be read as the current schema, in which case the error names that
    /// version's fingerprint. Also fails if a rename or a default is invalid, or if two different
    /// descriptors have the same fingerprint.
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
    /// Makes a reader that reads rows written under `stored` as `schema`. It follows the rules of
    /// an [`Evolution`] that has no renames and no defaults.
    ///
    /// # Errors
    /// Fails with [`SchemaMismatch`](crate::ErrorKind::SchemaMismatch) if the stored schema cannot
    /// be read as `schema`. The error lists every difference.
    pub fn new(stored: &Desc<F>, schema: &Schema) -> Result<Self> {
        // The contract dialect supports every type, so it can describe any `schema`.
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
