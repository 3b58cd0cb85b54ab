//! One live row, read as one record over its two tuples.

use std::fmt;
use std::path::Path;

use bytes::Bytes;

use super::{KEY, TableDesc, VALUE};
use crate::error::Result;
use crate::error::mududb::Doubt;
use crate::{Column, FieldKey, FromField, OwnedTuple, Schema, TupleView, Value};

/// A validated row of a [`Table`](super::Table). It reads as a [`TupleView`] does, with no copy.
///
/// Names, indexes and handles are those of the table's [`TableDesc`]. The [module's page](super) has
/// an example.
#[derive(Clone, Copy)]
pub struct TableRow<'a> {
    pub(super) desc: &'a TableDesc,
    /// Validated under the two tuple descriptors of `desc`.
    pub(super) tuples: [TupleView<'a>; 2],
    pub(super) number: u64,
    pub(super) may_be_deleted: bool,
    pub(super) doubt: Option<Doubt>,
}

impl<'a> TableRow<'a> {
    /// The tuple that has a column, and its index there.
    #[inline(always)]
    fn source(&self, column: usize) -> (TupleView<'a>, usize) {
        let (part, index) = self.desc.sources[column];
        (self.tuples[part], index)
    }

    #[inline(always)]
    fn find(&self, key: impl FieldKey) -> Result<(TupleView<'a>, usize)> {
        Ok(self.source(key.shown_index(&self.desc.columns)?))
    }

    /// Reads a column by handle, in O(1).
    ///
    /// # Panics
    /// If `column` is of another schema.
    #[inline(always)]
    #[track_caller]
    pub fn get<T: FromField<'a>>(&self, column: Column<T>) -> T::Outcome<T> {
        let (tuple, index) = self.source(column.handle.ticket().index_or_panic(&self.desc.columns));
        T::outcome(tuple.read_at(index))
    }

    /// Reads a column by name or index, checking its type on each call.
    ///
    /// # Errors
    /// Those of [`View::try_get`](crate::View::try_get).
    #[inline]
    pub fn try_get<T: FromField<'a>>(&self, key: impl FieldKey) -> Result<T> {
        self.find(key).and_then(|(tuple, at)| tuple.try_get(at))
    }

    /// Reads a column of any type.
    ///
    /// # Errors
    /// There is no such column, or it is nested and its own level is not valid.
    pub fn value(&self, key: impl FieldKey) -> Result<Value<'a>> {
        self.try_get(key)
    }

    /// Every column's name and value, in order. Only a nested value can be an error.
    pub fn fields(
        &self,
    ) -> impl ExactSizeIterator<Item = (&'a str, Result<Value<'a>>)> + Clone + use<'a> {
        let (row, fields) = (*self, self.schema().fields().iter());
        fields.enumerate().map(move |(index, field)| (field.name(), row.value(index)))
    }

    /// Whether a column is NULL.
    ///
    /// # Errors
    /// There is no such column.
    pub fn is_null(&self, key: impl FieldKey) -> Result<bool> {
        self.find(key).and_then(|(tuple, at)| tuple.is_null(at))
    }

    /// A column's bytes as stored, with their length prefix if they have one. `None` is NULL.
    ///
    /// # Errors
    /// There is no such column.
    pub fn raw(&self, key: impl FieldKey) -> Result<Option<&'a [u8]>> {
        self.find(key).and_then(|(tuple, at)| tuple.raw(at))
    }

    /// The columns that the row shows.
    pub fn schema(&self) -> &'a Schema {
        self.desc.schema()
    }

    /// The whole key tuple, under [`TableDesc::key_desc`].
    pub fn key_tuple(&self) -> TupleView<'a> {
        self.tuples[KEY]
    }

    /// The value tuple, under [`TableDesc::value_desc`].
    pub fn value_tuple(&self) -> TupleView<'a> {
        self.tuples[VALUE]
    }

    /// The row's number in its table, from 0.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Whether a lost page of the key file could hold the row's deletion or a later version.
    ///
    /// Only a scan gives such a row, and only after the errors for the lost pages.
    pub fn may_be_deleted(&self) -> bool {
        self.may_be_deleted
    }

    /// Why this may not be the version of its key that committed last, if the files do not decide.
    pub fn doubt(&self) -> Option<Doubt> {
        self.doubt
    }
}

/// Shows the columns. An invalid nested value shows as its error.
impl fmt::Debug for TableRow<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut map = f.debug_map();
        for (name, value) in self.fields() {
            match value {
                Ok(value) => map.entry(&name, &value),
                Err(error) => map.entry(&name, &error),
            };
        }
        map.finish()
    }
}

/// A copy of a row, from a table that is read by position. It borrows nothing.
#[derive(Clone)]
pub struct OwnedTableRow {
    desc: TableDesc,
    tuples: [OwnedTuple; 2],
    number: u64,
    may_be_deleted: bool,
    doubt: Option<Doubt>,
}

impl OwnedTableRow {
    pub(super) fn copy_of(row: TableRow<'_>) -> Self {
        let TableRow { desc, tuples, number, may_be_deleted, doubt } = row;
        let tuples = [KEY, VALUE].map(|part| OwnedTuple::copy_of(&desc.tuples[part], tuples[part]));
        Self { desc: desc.clone(), tuples, number, may_be_deleted, doubt }
    }

    /// The row, with no second validation.
    pub fn view(&self) -> TableRow<'_> {
        let &Self { ref desc, ref tuples, number, may_be_deleted, doubt } = self;
        TableRow {
            desc,
            tuples: tuples.each_ref().map(OwnedTuple::view),
            number,
            may_be_deleted,
            doubt,
        }
    }
}

impl fmt::Debug for OwnedTableRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}

/// Where the live version of a row lies, from [`Table::locate`](super::Table::locate).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RowLocation<'a> {
    /// The [id](super::Partition::id) of its partition.
    pub partition: u128,
    /// The number that all versions of its key share within the partition.
    pub tuple_id: u64,
    /// The number of the transaction that wrote it.
    pub timestamp: u64,
    /// The key record; if that is lost, another one for the same key; or none.
    pub key: Option<RecordLocation<'a>>,
    /// The value record, unless it is lost.
    pub value: Option<RecordLocation<'a>>,
}

/// One record of a [`RowLocation`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordLocation<'a> {
    /// The file, unless the table came from bytes.
    pub path: Option<&'a Path>,
    /// The page's number in the file.
    pub page: u64,
    /// The slot's number in the page.
    pub slot: usize,
    /// The tuple as stored, which is not validated.
    pub bytes: Bytes,
}
