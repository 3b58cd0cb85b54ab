//! Making the parts of the next version: staging new files, and rewriting rows to match the table's
//! columns.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use bytes::Bytes;
use tempfile::TempPath;

use super::describe::{describe, pairs};
use crate::error::Result;
use crate::evolution::Terms;
use crate::file::format::columns::Columns;
use crate::file::format::commit::{Commit, Entry, Ids};
use crate::file::storage::AtomicFile;
use crate::file::storage::staging::Staging;
use crate::file::table::{FileReader, ReadOptions};
use crate::file::write::rewrite::{REPORT_EVERY, rewrite};
use crate::file::write::writer::{FileWriter, WriteOptions};
use crate::{Field, TupleView};

/// A rewrite starts a new part when it reaches either limit. The row limit bounds the memory of the
/// index, and both limits bound how much a later change to one row must rewrite.
pub const MOST_PART_ROWS: u64 = 1 << 22;
pub const MOST_PART_BYTES: u64 = 256 << 20;

/// Enough for the directory of a part that is read from front to back.
const SCAN_CACHE_BYTES: usize = 4 << 20;
const LOOKUP_CACHE_BYTES: usize = 32 << 20;

pub type Report = dyn Fn(u64, u64) + Send + Sync;

/// A file that no commit lists yet. It is deleted when the last reference to it is dropped.
pub struct Staged {
    pub path: RefCell<TempPath>,
    /// The number of the writer's draft under which the file got its name as a part, if it has one.
    pub draft: Cell<Option<usize>>,
}

impl Staged {
    pub fn new(path: TempPath) -> Rc<Self> {
        Rc::new(Self { path: path.into(), draft: None.into() })
    }

    pub fn open(&self) -> Result<FileReader> {
        open_alone(self.path.borrow().to_path_buf())
    }
}

pub fn open_alone(path: PathBuf) -> Result<FileReader> {
    ReadOptions::new().cache_bytes(SCAN_CACHE_BYTES).reader(path)
}

/// A part of the next version.
#[derive(Clone)]
pub struct Planned {
    /// For a staged part, the name in this entry may be out of date; use `entry_now`.
    pub entry: Entry,
    pub staged: Option<Rc<Staged>>,
}

impl Planned {
    pub fn kept(entry: &Entry) -> Self {
        Self { entry: entry.clone(), staged: None }
    }

    /// The entry with the name that the file has now.
    pub fn entry_now(&self) -> Entry {
        let name =
            |staged: &Rc<Staged>| Some(staged.path.borrow().file_name()?.to_str()?.to_owned());
        let name = self.staged.as_ref().and_then(name).unwrap_or_else(|| self.entry.name.clone());
        Entry { name, ..self.entry.clone() }
    }
}

/// The version that a change is applied to.
pub struct Base(FileReader);

impl Base {
    pub fn new(staging: &Staging, commit: Commit) -> Result<Self> {
        ReadOptions::new()
            .cache_bytes(LOOKUP_CACHE_BYTES)
            .reader_at(&staging.folder, commit)
            .map(Self)
    }

    pub fn commit(&self) -> &Commit {
        self.0.shared.files.commit().expect("it was made from a commit")
    }

    pub fn table(&self) -> &FileReader {
        &self.0
    }

    /// Opens one part with the descriptor that it stores.
    pub fn open(&self, index: usize) -> Result<FileReader> {
        self.0.file(index)
    }
}

/// What a change needs in order to write parts: the staging area and the progress counters.
pub struct Workshop<'a> {
    pub staging: &'a Staging,
    report: Option<&'a Report>,
    /// The number of rows processed so far. `total` is the number known to need processing.
    done: Cell<u64>,
    total: Cell<u64>,
}

impl<'a> Workshop<'a> {
    pub fn new(staging: &'a Staging, report: Option<&'a Report>) -> Self {
        Self { staging, report, done: 0.into(), total: 0.into() }
    }

    pub fn expect(&self, rows: u64) {
        self.total.set(self.total.get() + rows);
    }

    #[inline]
    pub fn advance(&self, rows: u64) {
        let (before, total) = (self.done.replace(self.done.get() + rows), self.total.get());
        let done = before + rows;
        if let Some(report) =
            self.report.filter(|_| done == total || done / REPORT_EVERY != before / REPORT_EVERY)
        {
            report(done, total);
        }
    }

    pub fn parts<'w>(&'w self, columns: &'w Columns, page_size: usize) -> PartWriter<'w> {
        let key = columns.key_fields().into_iter().map(Field::name);
        let options = WriteOptions::new().page_size(page_size).key(key);
        PartWriter {
            shop: self,
            columns,
            options,
            within: None,
            current: None,
            bytes: 0,
            finished: Vec::new(),
        }
    }

    /// Rewrites all the rows of a file to match `columns`.
    pub fn rewritten(
        &self,
        file: &FileReader,
        ids: &Ids,
        columns: &Columns,
    ) -> Result<Vec<Planned>> {
        let mut out = self.parts(columns, file.page_size());
        self.expect(file.row_count()?);
        self.copy(file, ids, columns, |_, row| out.push(row))?;
        out.finish()
    }

    /// Calls `put` for each row of a file, with its stored bytes and the row converted to
    /// `columns`.
    pub fn copy(
        &self,
        file: &FileReader,
        ids: &Ids,
        columns: &Columns,
        mut put: impl FnMut(&[u8], TupleView<'_>) -> Result<()>,
    ) -> Result<()> {
        let pairs = pairs(file, ids, columns, Terms::Rewrite)?;
        rewrite((file, ..), (&columns.desc, &pairs), |stored, row| {
            self.advance(1);
            put(stored, row)
        })
    }
}

/// Writes rows with the table's columns to as many parts as they need, which is none for no rows.
pub struct PartWriter<'a> {
    shop: &'a Workshop<'a>,
    columns: &'a Columns,
    options: WriteOptions,
    /// Bounds that enclose all the keys, if some are known.
    pub within: Option<&'a [Bytes; 2]>,
    current: Option<FileWriter>,
    bytes: u64,
    finished: Vec<Planned>,
}

impl PartWriter<'_> {
    #[inline]
    pub fn push(&mut self, row: TupleView<'_>) -> Result<()> {
        let writer = match &mut self.current {
            Some(writer) => writer,
            None => self.start_part()?,
        };
        let rows = writer.push(row)? + 1;
        self.bytes += row.as_bytes().len() as u64;
        if rows == MOST_PART_ROWS || self.bytes >= MOST_PART_BYTES {
            self.end_part()
        } else {
            Ok(())
        }
    }

    fn start_part(&mut self) -> Result<&mut FileWriter> {
        let staging = self.shop.staging;
        let file = AtomicFile::joining(staging.temporary()?, &staging.folder, None);
        Ok(self.current.insert(self.options.stream_to(
            file,
            &staging.folder,
            &self.columns.desc,
        )?))
    }

    fn end_part(&mut self) -> Result<()> {
        let Some(writer) = self.current.take() else { return Ok(()) };
        let staged = Staged::new(writer.into_inner()?.into_temporary()?);
        let entry =
            describe(&staged.open()?, Ids::new(self.columns.ids()), self.columns, self.within)?;
        self.finished.push(Planned { entry, staged: Some(staged) });
        self.bytes = 0;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Planned>> {
        self.end_part().map(|()| self.finished)
    }
}
