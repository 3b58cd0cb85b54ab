//! An open table, and reading single rows from it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use super::index::{DoubtfulDeletion, Index, State};
use super::partition::{Partition, Spot, Survey};
use super::{KEY, OwnedTableRow, RecordLocation, RowLocation, TableDesc, TableRow, VALUE};
use crate::error::mududb::Problem;
use crate::error::{Error, Result};
use crate::file::{Memory, Positioned, ReadOptions, Storage};
use crate::page::PageView;
use crate::{Schema, TupleView};

/// The live rows of a MuduDB table. For each key, the live row is the version that committed last,
/// unless that version is a deletion.
///
/// Opening a table checks every page and indexes the rows. That takes O(n log n) for n records, and
/// the index keeps 12 bytes per row. A table is `Send` and `Sync`, and cloning it takes O(1). Rows
/// are numbered from 0, by partition and then in the order in which their keys were first inserted.
/// A broken row has a number like any other row.
///
/// `S` is the table's [`Storage`]. A table from [`Database::reader`](super::Database::reader) uses
/// positioned reads, and returns its rows as copies.
///
/// [`Database::table`](super::Database::table) opens a table by name. You can also open a table's
/// two files without a catalog:
///
/// ```
/// use tupleview::Schema;
/// use tupleview::mududb::{Table, TableDesc};
///
/// # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/mududb/small_log/data/relation");
/// # let path = |n| format!("{folder}/0.70354655444474072831685211845811580241.{n}.dat");
/// # let (key_path, value_path) = (path(0), path(1));
/// let columns: Schema = "id:i32, n:i64?, msg:text?".parse()?;
/// let (key, value) = columns.fields().split_at(1);
/// let table = Table::open(&TableDesc::new(key, value)?, key_path, value_path)?;
/// assert_eq!(table.row_count()?, 8);
/// assert_eq!(table.get(0)?.try_get::<&str>("msg")?, "tuple héllo");
/// # Ok::<(), tupleview::Error>(())
/// ```
///
/// # Doubts
///
/// Only the transaction log records which version of a key committed last. If the log cannot tell,
/// or there is no log because the two files were opened on their own, the row is a guess.
/// [`doubts`](Self::doubts) lists these keys.
///
/// # Lost pages
///
/// A page is lost if it is damaged, stale or cut off. The table still opens, but it may then be
/// uncertain which rows are live, and therefore what their numbers are. [`get`](Self::get) fails
/// for the first uncertain row and for every row after it. When a scan reaches that row, it yields
/// an error for each lost page, and then all the remaining rows. A partition whose files are
/// missing counts as a lost page.
pub struct Table<S = Memory> {
    pub(super) index: Arc<Index<S>>,
    desc: TableDesc,
}

/// The most recently read page of each of the two files, with its partition id and page number.
pub(super) type Pages = [Option<((u128, u32), Bytes)>; 2];

impl Table {
    /// Reads a table's key file (`*.0.dat`) and value file (`*.1.dat`) into memory.
    ///
    /// If `desc` has the wrong types, its schema hash differs from the hash in the pages, and every
    /// page counts as [lost](Self#lost-pages). The hash does not cover the names of the columns or
    /// which of them are nullable.
    ///
    /// # Errors
    /// Fails if either file cannot be read or is a `.tv` file.
    pub fn open(desc: &TableDesc, key: impl AsRef<Path>, value: impl AsRef<Path>) -> Result<Self> {
        let files = [key.as_ref(), value.as_ref()];
        Ok(Self::of_pages(desc, Survey::open(0, desc, files, ReadOptions::open)?))
    }

    /// Like [`open`](Self::open), but memory-maps the files.
    ///
    /// # Safety
    /// No process may change or truncate the files while the table, a clone of it or any bytes from
    /// it are alive. A running MuduDB rewrites pages in place, so it must be stopped. See
    /// [`Database::map`](super::Database::map).
    ///
    /// # Errors
    /// Fails if either file cannot be mapped or is a `.tv` file.
    #[allow(unsafe_code)]
    pub unsafe fn map(
        desc: &TableDesc,
        key: impl AsRef<Path>,
        value: impl AsRef<Path>,
    ) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        let map = |options: &ReadOptions, path| unsafe { options.map(path) };
        Ok(Self::of_pages(desc, Survey::open(0, desc, [key.as_ref(), value.as_ref()], map)?))
    }

    /// Like [`open`](Self::open), but takes the bytes of the two files. The bytes are not copied.
    ///
    /// # Errors
    /// Fails if `key` or `value` holds a `.tv` file.
    pub fn from_bytes(
        desc: &TableDesc,
        key: impl Into<Bytes>,
        value: impl Into<Bytes>,
    ) -> Result<Self> {
        let files = [key.into(), value.into()];
        Ok(Self::of_pages(desc, Survey::open(0, desc, files, ReadOptions::open_bytes)?))
    }

    /// Finds and validates a row by its number, in O(log p) for p partitions.
    ///
    /// # Errors
    /// Fails if there is no such row, if a [lost page](Self#lost-pages) makes the row uncertain, or
    /// if the row is broken. The error for a broken row includes the row's [key](Error::key).
    #[inline]
    pub fn get(&self, row: u64) -> Result<TableRow<'_>> {
        if row < self.index.certain_rows() {
            self.read(row as usize)
        } else {
            Err(self.no_row(row))
        }
    }

    /// Reads and validates a row. `row` must be below the number of entries in the index.
    #[inline(always)]
    pub(super) fn read(&self, row: usize) -> Result<TableRow<'_>> {
        self.validate(row, self.records(row)?)
    }

    #[inline(always)]
    pub(super) fn records(&self, row: usize) -> Result<[&[u8]; 2]> {
        let ([key, value], partition) = (self.spots(row)?, self.index.partition_of(row));
        Ok([partition.record_in_place(KEY, key), partition.record_in_place(VALUE, value)])
    }
}

impl Table<Positioned> {
    /// Finds a row by its number, validates it and copies it.
    ///
    /// # Errors
    /// Fails if there is no such row, if a [lost page](Self#lost-pages) makes the row uncertain, if
    /// the row is broken, or if its page has changed since the table was opened.
    pub fn get(&self, row: u64) -> Result<OwnedTableRow> {
        if row >= self.index.certain_rows() {
            return Err(self.no_row(row));
        }
        self.read_through(&mut Pages::default(), row as usize).map(OwnedTableRow::copy_of)
    }
}

impl<S: Storage> Table<S> {
    pub(super) fn of_pages(desc: &TableDesc, survey: Survey<S>) -> Self {
        Self::new(desc, Index::of_pages(survey))
    }

    pub(super) fn new(desc: &TableDesc, index: Index<S>) -> Self {
        Self { index: Arc::new(index), desc: desc.clone() }
    }

    /// Returns the descriptor that rows are read with. Use it to make column handles.
    #[inline]
    pub fn desc(&self) -> &TableDesc {
        &self.desc
    }

    /// Returns the columns that the rows show, in the order given by [`TableDesc::schema`].
    pub fn schema(&self) -> &Schema {
        self.desc.schema()
    }

    /// Returns a table that shows only the named columns, as [`TableDesc::project`] does for a
    /// descriptor. The new table shares this table's index.
    ///
    /// # Errors
    /// Fails if a name is not a column of the table, or is repeated.
    pub fn project(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        Ok(Self { index: Arc::clone(&self.index), desc: self.desc.project(names)? })
    }

    /// Returns the table's partitions. Use their files to inspect pages and old versions of rows.
    pub fn partitions(&self) -> &[Partition<S>] {
        &self.index.partitions
    }

    /// Returns the ids of the partitions whose files were once created and are now missing.
    ///
    /// If one of the table's [ranges](super::Partitioning::ranges) is neither in this list nor
    /// among the [`partitions`](Self::partitions), MuduDB never opened it, and it is empty.
    pub fn lost_partitions(&self) -> &[u128] {
        &self.index.lost_partitions
    }

    /// Returns an [`InDoubt`](super::Problem::InDoubt) error for each key whose live version cannot
    /// be determined from the files. This takes linear time.
    ///
    /// Keys that the table returns as rows come first, and their errors have a [`row`](Error::row).
    /// The remaining keys are treated as deleted, so they appear nowhere else.
    ///
    /// ```
    /// use tupleview::mududb::{Database, Doubt};
    ///
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/mududb/two_workers/data");
    /// let table = Database::open(path)?.table("two_workers")?;
    /// let doubt = table.doubts().next().unwrap();
    /// assert_eq!(doubt.key(), Some(r#"{"id": 101}"#));
    /// assert_eq!(table.get(doubt.row().unwrap())?.doubt(), Some(Doubt::SeveralLogs));
    /// # Ok::<(), tupleview::Error>(())
    /// ```
    pub fn doubts(&self) -> impl Iterator<Item = Error> {
        let rows = self.index.entries.iter().enumerate().filter_map(|(row, entry)| {
            let kind = Problem::InDoubt { doubt: entry.doubt()?, is_taken_as_deleted: false };
            Some(self.blame(row, VALUE, kind.into()))
        });
        let deletions = self.index.doubtful_deletions.iter();
        rows.chain(deletions.map(|&DoubtfulDeletion { partition, key, doubt }| {
            let error = Problem::InDoubt { doubt, is_taken_as_deleted: true }.into();
            self.blame_record(&self.partitions()[partition], [Some(key), None], KEY, error)
        }))
    }

    /// Returns the number of live rows, including broken rows, in O(1).
    ///
    /// # Errors
    /// Fails if any page is [lost](Self#lost-pages).
    pub fn row_count(&self) -> Result<u64> {
        self.index.damage.first().cloned().map_or(Ok(self.index.entries.len() as u64), Err)
    }

    /// Returns the files, pages, slots and bytes of a row. This works even if the row is broken or
    /// in doubt.
    ///
    /// # Errors
    /// Fails if `row` is past the last row that a scan yields, counting broken rows. With
    /// positioned reads, it also fails if one of the row's pages has changed or cannot be read.
    pub fn locate(&self, row: u64) -> Result<RowLocation<'_>> {
        let entry = usize::try_from(row).ok().and_then(|row| self.index.entries.get(row));
        let entry = entry.ok_or_else(|| self.no_row(row))?;
        let partition = self.index.partition_of(row as usize);
        let [key, value] = [KEY, VALUE].map(|part| {
            entry.spot(part).map(|spot| {
                let (path, page, slot) =
                    (partition.files[part].path(), spot.page.into(), spot.slot.into());
                partition.record(part, spot).map(|bytes| RecordLocation { path, page, slot, bytes })
            })
        });
        let (key, value) = (key.transpose()?, value.transpose()?);
        let part = if value.is_some() { VALUE } else { KEY };
        let (spot, page) = (entry.spots[part], partition.page(part, entry.spots[part])?);
        let slot = PageView::already_checked(&page).slot(spot.slot.into())?;
        let (tuple_id, timestamp) = (slot.tuple_id(), slot.timestamp());
        Ok(RowLocation { partition: partition.id, tuple_id, timestamp, key, value })
    }

    /// Returns every fault in the table: first the lost pages, then the page faults that lose no
    /// records, and then the broken rows.
    ///
    /// This takes linear time and checks every column, including those that a projection hides.
    /// Versions that are no longer live are checked as page records, but are not validated as
    /// tuples. [`doubts`](Self::doubts) do not count as faults.
    pub fn verify(&self) -> impl Iterator<Item = Error> {
        let (rows, mut pages) = (0..self.index.entries.len(), Pages::default());
        let rows = rows.filter_map(move |row| self.verify_row(&mut pages, row).err());
        self.index.damage.iter().cloned().chain(self.harmless_faults()).chain(rows)
    }

    /// The faults that lose no record.
    pub(super) fn harmless_faults(&self) -> impl Iterator<Item = Error> {
        let files = self.partitions().iter().flat_map(|partition| &partition.files);
        let in_pages = files.flat_map(|file| {
            (0..file.page_count()).flat_map(move |number| {
                let page = file.slotted_page(number);
                let faults = page.map(|page| PageView::already_checked(&page).faults());
                faults.into_iter().flatten().map(move |fault| file.blame(fault.in_page(number)))
            })
        });
        self.index.disorder.iter().cloned().chain(in_pages)
    }

    fn verify_row(&self, pages: &mut Pages, row: usize) -> Result<()> {
        let files = &self.index.partition_of(row).files;
        let records = self.records_through(pages, row)?;
        [KEY, VALUE].into_iter().try_for_each(|part| {
            TupleView::new(files[part].desc(), records[part])
                .and_then(|tuple| tuple.verify())
                .map_err(|error| self.blame(row, part, error))
        })
    }

    /// Reads and validates a row, and keeps its pages in `pages`. Here and in the methods below,
    /// `row` must be below the number of entries in the index.
    #[inline]
    pub(super) fn read_through<'p>(
        &'p self,
        pages: &'p mut Pages,
        row: usize,
    ) -> Result<TableRow<'p>> {
        self.validate(row, self.records_through(pages, row)?)
    }

    #[inline]
    fn records_through<'p>(&self, pages: &'p mut Pages, row: usize) -> Result<[&'p [u8]; 2]> {
        let (spots, partition) = (self.spots(row)?, self.index.partition_of(row));
        let mut records = [&[][..]; 2];
        for ((part, held), spot) in [KEY, VALUE].into_iter().zip(pages).zip(spots) {
            let id = (partition.id, spot.page);
            let page = match held.take() {
                Some((same, page)) if same == id => page,
                _ => partition.page(part, spot).map_err(|error| error.in_row(row as u64))?,
            };
            records[part] =
                PageView::already_checked(&held.insert((id, page)).1).record(spot.slot.into())?;
        }
        Ok(records)
    }

    #[inline(always)]
    fn validate<'a>(&'a self, row: usize, [key, value]: [&'a [u8]; 2]) -> Result<TableRow<'a>> {
        let key = TupleView::new(self.desc.key_desc(), key).map_err(|e| self.blame(row, KEY, e))?;
        let value =
            TupleView::new(self.desc.value_desc(), value).map_err(|e| self.blame(row, VALUE, e))?;
        let entry = self.index.entries[row];
        Ok(TableRow {
            desc: &self.desc,
            tuples: [key, value],
            number: row as u64,
            may_be_deleted: entry.may_be_deleted,
            doubt: entry.doubt(),
        })
    }

    #[inline(always)]
    fn spots(&self, row: usize) -> Result<[Spot; 2]> {
        let entry = self.index.entries[row];
        let (part, why) = match entry.state {
            State::Whole(_) => return Ok(entry.spots),
            State::NoKey => (VALUE, "the row's live version has no record in the key file"),
            State::NoValue => (KEY, "the row is either deleted or has its value in a lost page"),
            State::Ambiguous => (VALUE, "the row's live version is stored twice, and differs"),
        };
        Err(self.blame(row, part, Error::corrupt(why)))
    }

    /// Adds to `error` the row's number, its key, and the position of its record in the file
    /// `part`.
    #[cold]
    pub(super) fn blame(&self, row: usize, part: usize, error: Error) -> Error {
        let spots = [KEY, VALUE].map(|part| self.index.entries[row].spot(part));
        self.blame_record(self.index.partition_of(row), spots, part, error.in_row(row as u64))
    }

    fn blame_record(
        &self,
        partition: &Partition<S>,
        spots: [Option<Spot>; 2],
        part: usize,
        mut error: Error,
    ) -> Error {
        let key = spots[KEY].and_then(|spot| partition.record(KEY, spot).ok());
        if let Some(Ok(key)) = key.as_deref().map(|key| TupleView::new(self.desc.key_desc(), key)) {
            error = error.with_key(key);
        }
        if let Some(spot) = spots[part] {
            error = error.in_page(spot.page.into()).in_slot(spot.slot.into());
        }
        partition.files[part].blame(error)
    }

    #[cold]
    pub(super) fn no_row(&self, row: u64) -> Error {
        self.row_count().map_or_else(|damage| damage, |len| Error::out_of_range("row", row, len))
    }
}

impl<S> Clone for Table<S> {
    fn clone(&self) -> Self {
        Self { index: Arc::clone(&self.index), desc: self.desc.clone() }
    }
}

impl<S: Storage> fmt::Debug for Table<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("desc", &self.desc)
            .field("row_count", &self.row_count())
            .finish_non_exhaustive()
    }
}
