//! One live row, read as one record over its two tuples.

use std::fmt;
use std::path::Path;

use bytes::Bytes;

use super::{KEY, TableDesc, VALUE};
use crate::error::Result;
use crate::error::mududb::Doubt;
use crate::{Column, FieldKey, FromField, OwnedTuple, Schema, TupleView, Value};

/// A validated row of a [`Table`](super::Table). Its columns are read in place, like the fields of
/// a [`TupleView`].
///
/// Column names, indexes and handles come from the table's [`TableDesc`]. The [module
/// documentation](super) has an example.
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
    /// Returns the tuple that holds a column, and the column's index in that tuple.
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
    /// Panics if `column` is a handle for a different schema.
    #[inline(always)]
    #[track_caller]
    pub fn get<T: FromField<'a>>(&self, column: Column<T>) -> T::Outcome<T> {
        let (tuple, index) = self.source(column.handle.ticket().index_or_panic(&self.desc.columns));
        T::outcome(tuple.read_at(index))
    }

    /// Reads a column by name or index, checking its type on each call.
    ///
    /// # Errors
    /// Fails if there is no such column, if its type is not `T`, if it is NULL and `T` is not an
    /// `Option`, or if it is nested and the outermost level of its value is not valid.
    #[inline]
    pub fn try_get<T: FromField<'a>>(&self, key: impl FieldKey) -> Result<T> {
        self.find(key).and_then(|(tuple, at)| tuple.try_get(at))
    }

    /// Reads a column of any type.
    ///
    /// # Errors
    /// Fails if there is no such column, or if the column is nested and the outermost level of its
    /// value is not valid.
    pub fn value(&self, key: impl FieldKey) -> Result<Value<'a>> {
        self.try_get(key)
    }

    /// Returns the name and the value of every column, in order. Only a nested value can be an
    /// error.
    pub fn fields(
        &self,
    ) -> impl ExactSizeIterator<Item = (&'a str, Result<Value<'a>>)> + Clone + use<'a> {
        let (row, fields) = (*self, self.schema().fields().iter());
        fields.enumerate().map(move |(index, field)| (field.name(), row.value(index)))
    }

    /// Returns whether a column is NULL.
    ///
    /// # Errors
    /// Fails if there is no such column.
    pub fn is_null(&self, key: impl FieldKey) -> Result<bool> {
        self.find(key).and_then(|(tuple, at)| tuple.is_null(at))
    }

    /// Returns a column's bytes as they are stored, including any length prefix, or `None` if the
    /// column is NULL.
    ///
    /// # Errors
    /// Fails if there is no such column.
    pub fn raw(&self, key: impl FieldKey) -> Result<Option<&'a [u8]>> {
        self.find(key).and_then(|(tuple, at)| tuple.raw(at))
    }

    /// Returns the columns that the row shows.
    pub fn schema(&self) -> &'a Schema {
        self.desc.schema()
    }

    /// Returns the whole key tuple, which [`TableDesc::key_desc`] describes.
    pub fn key_tuple(&self) -> TupleView<'a> {
        self.tuples[KEY]
    }

    /// Returns the value tuple, which [`TableDesc::value_desc`] describes.
    pub fn value_tuple(&self) -> TupleView<'a> {
        self.tuples[VALUE]
    }

    /// Returns the row's number in its table, counting from 0.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Returns whether a lost page of the key file could hold a deletion or a later version of this
    /// row.
    ///
    /// Only a scan returns such a row, and only after it has yielded the errors for the lost pages.
    pub fn may_be_deleted(&self) -> bool {
        self.may_be_deleted
    }

    /// Returns the reason why this row may not be the last committed version of its key, or `None`
    /// if the files leave no doubt.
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

/// An owned copy of a row. Tables that use positioned reads return their rows in this form.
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

    /// Returns a view of the row, without validating it again.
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

/// The place where the live version of a row is stored, as returned by
/// [`Table::locate`](super::Table::locate).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RowLocation<'a> {
    /// The [id](super::Partition::id) of the row's partition.
    pub partition: u128,
    /// The number that all versions of the row's key share within the partition.
    pub tuple_id: u64,
    /// The number of the transaction that wrote this version.
    pub timestamp: u64,
    /// The record in the key file. If that record is lost, this is the record of another version of
    /// the same key, or `None` if there is no other.
    pub key: Option<RecordLocation<'a>>,
    /// The record in the value file, or `None` if that record is lost.
    pub value: Option<RecordLocation<'a>>,
}

/// The position and the bytes of the key record or the value record in a [`RowLocation`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordLocation<'a> {
    /// The path of the file, or `None` if the table was opened from bytes.
    pub path: Option<&'a Path>,
    /// The page's number in the file.
    pub page: u64,
    /// The slot's number in the page.
    pub slot: usize,
    /// The tuple's bytes as they are stored. They have not been validated.
    pub bytes: Bytes,
}
