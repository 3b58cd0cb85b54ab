//! An open table, and reading single rows from it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use super::index::{DoubtfulDeletion, Index, State};
use super::partition::{Partition, READ, Spot, Survey, mapping};
use super::{KEY, RecordLocation, RowLocation, TableDesc, TableRow, VALUE};
use crate::error::{Error, ErrorKind, Result};
use crate::file::ReadOptions;
use crate::{Schema, TupleView};

/// The live rows of a table: the version of each key that committed last, unless it is a deletion.
///
/// Opening checks every page and indexes the rows, in O(n log n) for n records, and keeps 12 bytes
/// a row. It is `Send` and `Sync`, and a clone is O(1). Rows are numbered from 0, by partition and
/// then by when their key was first inserted. A broken row has a number like any other.
///
/// [`Database::table`](super::Database::table) opens one by name. Without a catalog:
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
/// Only the transaction log says which version of a key committed last. Where it cannot, as for two
/// files with no directory, the row is a guess: see [`doubts`](Self::doubts).
///
/// # Lost pages
///
/// A page that is damaged, stale or cut off does not stop the table from opening, but it can leave
/// in doubt which rows are live, and so their numbers. From the first row in doubt on,
/// [`get`](Self::get) fails, and a scan gives an error for each such page and then all that is left.
/// A partition whose files are lost counts as such a page.
#[derive(Clone)]
pub struct Table {
    pub(super) index: Arc<Index>,
    desc: TableDesc,
}

impl Table {
    /// Reads a table's key file (`*.0.dat`) and value file (`*.1.dat`) into memory.
    ///
    /// A descriptor with the wrong types makes every page a lost one, as its hash differs. The hash
    /// covers neither names nor which columns are nullable.
    ///
    /// # Errors
    /// A file cannot be read, or is a `.tv` file.
    pub fn open(desc: &TableDesc, key: impl AsRef<Path>, value: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::of_pages(desc, Survey::open(0, desc, [key.as_ref(), value.as_ref()], READ)?))
    }

    /// As [`open`](Self::open), but maps the files.
    ///
    /// # Safety
    /// That of [`Database::map`](super::Database::map).
    ///
    /// # Errors
    /// A file cannot be mapped, or is a `.tv` file.
    #[allow(unsafe_code)]
    pub unsafe fn map(
        desc: &TableDesc,
        key: impl AsRef<Path>,
        value: impl AsRef<Path>,
    ) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        let map = unsafe { mapping() };
        Ok(Self::of_pages(desc, Survey::open(0, desc, [key.as_ref(), value.as_ref()], map)?))
    }

    /// As [`open`](Self::open), for the bytes of the two files, which it does not copy.
    ///
    /// # Errors
    /// One is a `.tv` file.
    pub fn from_bytes(
        desc: &TableDesc,
        key: impl Into<Bytes>,
        value: impl Into<Bytes>,
    ) -> Result<Self> {
        let files = [key.into(), value.into()];
        Ok(Self::of_pages(desc, Survey::open(0, desc, files, ReadOptions::open_bytes)?))
    }

    pub(super) fn of_pages(desc: &TableDesc, survey: Survey) -> Self {
        Self::new(desc, Index::of_pages(survey))
    }

    pub(super) fn new(desc: &TableDesc, index: Index) -> Self {
        Self { index: Arc::new(index), desc: desc.clone() }
    }

    /// The descriptor that rows are read under, which makes handles.
    #[inline]
    pub fn desc(&self) -> &TableDesc {
        &self.desc
    }

    /// The columns that rows show: see [`TableDesc::schema`].
    pub fn schema(&self) -> &Schema {
        self.desc.schema()
    }

    /// The same table showing only these columns, as [`TableDesc::project`] does. It shares the index.
    ///
    /// # Errors
    /// A name is unknown or repeated.
    pub fn project(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        Ok(Self { index: Arc::clone(&self.index), desc: self.desc.project(names)? })
    }

    /// The files, for looking at pages and at old versions.
    pub fn partitions(&self) -> &[Partition] {
        &self.index.partitions
    }

    /// The ids of the partitions whose files were made and are gone. One of the table's
    /// [ranges](super::Partitioning::ranges) that is neither here nor among the
    /// [`partitions`](Self::partitions) was never opened, and is empty.
    pub fn lost_partitions(&self) -> &[u128] {
        &self.index.lost_partitions
    }

    /// An [`InDoubt`](ErrorKind::InDoubt) for each key whose live version the files do not decide, in
    /// linear time. Those that are given as rows come first, and have a [`row`](Error::row). The
    /// others are taken as deleted, so this is the only sign of them.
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
            let kind = ErrorKind::InDoubt { doubt: entry.doubt()?, is_taken_as_deleted: false };
            Some(self.blame(row, VALUE, kind.into()))
        });
        let deletions = self.index.doubtful_deletions.iter();
        rows.chain(deletions.map(|&DoubtfulDeletion { partition, key, doubt }| {
            let error = ErrorKind::InDoubt { doubt, is_taken_as_deleted: true }.into();
            self.blame_record(&self.partitions()[partition], [Some(key), None], KEY, error)
        }))
    }

    /// The number of live rows, broken ones included, in O(1).
    ///
    /// # Errors
    /// A page is [lost](Self#lost-pages).
    pub fn row_count(&self) -> Result<u64> {
        self.index.damage.first().cloned().map_or(Ok(self.index.entries.len() as u64), Err)
    }

    /// Finds and validates a row by its number, in O(log p) for p partitions.
    ///
    /// # Errors
    /// There is no such row, a [lost page](Self#lost-pages) leaves it in doubt, or it is broken. The
    /// error then has its [key](Error::key).
    #[inline]
    pub fn get(&self, row: u64) -> Result<TableRow<'_>> {
        if row < self.index.certain_rows() {
            self.read(row as usize)
        } else {
            Err(self.no_row(row))
        }
    }

    /// The files, pages, slots and bytes of a row, even a broken one or one in doubt.
    ///
    /// # Errors
    /// No scan gives a row or an error with this number.
    pub fn locate(&self, row: u64) -> Result<RowLocation<'_>> {
        let entry = usize::try_from(row).ok().and_then(|row| self.index.entries.get(row));
        let entry = entry.ok_or_else(|| self.no_row(row))?;
        let partition = self.index.partition_of(row as usize);
        let [key, value] = [KEY, VALUE].map(|part| {
            entry.spot(part).map(|spot| RecordLocation {
                path: partition.files[part].path(),
                page: spot.page.into(),
                slot: spot.slot.into(),
                bytes: partition.record(part, spot),
            })
        });
        let part = if value.is_some() { VALUE } else { KEY };
        let spot = entry.spots[part];
        let slot = partition.page(part, spot).slot(spot.slot.into())?;
        let (tuple_id, timestamp) = (slot.tuple_id(), slot.timestamp());
        Ok(RowLocation { partition: partition.id, tuple_id, timestamp, key, value })
    }

    /// Every fault in the table: lost pages, then pages that break a lesser rule, then broken rows.
    ///
    /// It takes linear time and checks every column, whatever the projection. Versions that are no
    /// longer live are checked as records, but not as tuples. [`doubts`](Self::doubts) are no faults.
    pub fn verify(&self) -> impl Iterator<Item = Error> {
        let rows = (0..self.index.entries.len()).filter_map(|row| self.verify_row(row).err());
        self.index.damage.iter().cloned().chain(self.harmless_faults()).chain(rows)
    }

    /// The faults that lose no record.
    pub(super) fn harmless_faults(&self) -> impl Iterator<Item = Error> {
        let files = self.partitions().iter().flat_map(|partition| &partition.files);
        let in_pages = files.flat_map(|file| {
            file.pages().flatten().flat_map(move |page| {
                let number = page.header().page_id();
                page.faults().into_iter().map(move |fault| file.blame(fault.in_page(number)))
            })
        });
        self.index.disorder.iter().cloned().chain(in_pages)
    }

    fn verify_row(&self, row: usize) -> Result<()> {
        let files = &self.index.partition_of(row).files;
        let records = self.records(row)?;
        [KEY, VALUE].into_iter().try_for_each(|part| {
            TupleView::new(files[part].desc(), records[part])
                .and_then(|tuple| tuple.verify())
                .map_err(|error| self.blame(row, part, error))
        })
    }

    /// For one of the index's entries, as are the two below.
    #[inline(always)]
    pub(super) fn read(&self, row: usize) -> Result<TableRow<'_>> {
        let [key, value] = self.records(row)?;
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
    pub(super) fn records(&self, row: usize) -> Result<[&[u8]; 2]> {
        let (entry, partition) = (self.index.entries[row], self.index.partition_of(row));
        let (part, why) = match entry.state {
            State::Whole(_) => {
                let [key, value] = entry.spots;
                return Ok([partition.record(KEY, key), partition.record(VALUE, value)]);
            }
            State::NoKey => (VALUE, "the row's live version has no record in the key file"),
            State::NoValue => (KEY, "the row is either deleted or has its value in a lost page"),
            State::Ambiguous => (VALUE, "the row's live version is stored twice, and differs"),
        };
        Err(self.blame(row, part, Error::corrupt(why)))
    }

    /// Names the row, its key, and its record in one of the files.
    #[cold]
    pub(super) fn blame(&self, row: usize, part: usize, error: Error) -> Error {
        let spots = [KEY, VALUE].map(|part| self.index.entries[row].spot(part));
        self.blame_record(self.index.partition_of(row), spots, part, error.in_row(row as u64))
    }

    fn blame_record(
        &self,
        partition: &Partition,
        spots: [Option<Spot>; 2],
        part: usize,
        mut error: Error,
    ) -> Error {
        let key = spots[KEY].map(|spot| partition.record(KEY, spot));
        if let Some(Ok(key)) = key.map(|key| TupleView::new(self.desc.key_desc(), key)) {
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

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("desc", &self.desc)
            .field("row_count", &self.row_count())
            .finish_non_exhaustive()
    }
}
