//! Making the parts of the next version: describing a file, and rewriting parts under the table's columns.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use bytes::Bytes;
use tempfile::TempPath;

use crate::error::{Error, Result};
use crate::evolution::Terms;
use crate::file::format::columns::Columns;
use crate::file::format::commit::{Commit, Entry, Ids, cut};
use crate::file::format::index::FileKey;
use crate::file::storage::AtomicFile;
use crate::file::storage::staging::Staging;
use crate::file::table::files::{facts_of, key_fields_of};
use crate::file::table::{FileReader, ReadOptions};
use crate::file::write::rewrite::rewrite;
use crate::file::write::writer::{FileWriter, WriteOptions};
use crate::layout::Pairs;
use crate::{Field, TupleView};

/// A rewrite starts a new part at either limit. The first bounds the memory of the index, and both
/// bound what a later change to one row has to write.
pub const MOST_PART_ROWS: u64 = 1 << 22;
pub const MOST_PART_BYTES: u64 = 256 << 20;

/// Enough for the directory of a part that is read from front to back.
const SCAN_CACHE_BYTES: usize = 4 << 20;
const LOOKUP_CACHE_BYTES: usize = 32 << 20;
/// Rows between two reports of progress.
const REPORT_EVERY: u64 = 4096;

pub type Report = dyn Fn(u64, u64) + Send + Sync;

/// A file that no commit lists yet. It is removed when the last of those who need it lets go.
pub struct Staged {
    pub path: RefCell<TempPath>,
    /// Which of the writer's drafts it has been named under.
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
    /// Its name counts only if the part is not staged.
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
        Entry {
            name,
            facts: self.entry.facts,
            ids: self.entry.ids.clone(),
            bounds: self.entry.bounds.clone(),
        }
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

    /// One part, under the descriptor that it stores.
    pub fn open(&self, index: usize) -> Result<FileReader> {
        self.0.file(index)
    }
}

/// What a change works with.
pub struct Workshop<'a> {
    pub staging: &'a Staging,
    report: Option<&'a Report>,
    /// The rows that have been gone through, and those that are known to be needed.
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

    /// Writes all the rows of a file anew under `columns`.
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

    /// Gives `put` the stored bytes of each row of a file, and the row under `columns`.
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

fn pairs(file: &FileReader, ids: &Ids, columns: &Columns, terms: Terms) -> Result<Pairs> {
    let positions = columns.positions_among(ids.iter());
    columns
        .evolution_to(&columns.desc)?
        .pairs(terms, file.desc(), &positions)
        .map_err(|it| file.blame(it))
}

/// Checks that a file's rows read in place as those of the table.
pub fn check_in_place(file: &FileReader, ids: &Ids, columns: &Columns) -> Result<()> {
    pairs(file, ids, columns, Terms::Folder).map(drop)
}

/// A file's key, if its index serves for the table's: the same columns, of the same types.
pub fn usable_key<'f>(file: &'f FileReader, ids: &Ids, columns: &Columns) -> Option<&'f FileKey> {
    let (outline, ids) = (file.only_file().ok()?, Vec::from_iter(ids.iter()));
    let stored = key_fields_of(outline).iter().map(|field| {
        (outline.stored.schema().index_of(field.name()).map(|at| ids[at]), field.data_type())
    });
    let wanted =
        columns.key.iter().zip(columns.key_fields()).map(|(&id, it)| (Some(id), it.data_type()));
    outline.index.as_ref().map(|index| &index.key).filter(|_| stored.eq(wanted))
}

/// Gives `visit` the fields of each row's key, for as long as it asks for more.
pub fn each_key(
    file: &FileReader,
    key: &FileKey,
    rows: std::ops::Range<u64>,
    mut visit: impl FnMut(TupleView<'_>) -> Result<bool>,
) -> Result<()> {
    let mut rows = file.with_desc(&key.shown)?.scan_range(rows);
    while let Some(row) = rows.next_view()
        && visit(row?)?
    {}
    Ok(())
}

/// What a commit says of a file that has rows. If its keys are in order, two of them are read. Otherwise
/// all are, unless they are known to lie `within` some bounds.
pub fn describe(
    file: &FileReader,
    ids: Ids,
    columns: &Columns,
    within: Option<&[Bytes; 2]>,
) -> Result<Entry> {
    let (facts, mut bounds) = (facts_of(file.only_file()?), [Vec::new(), Vec::new()]);
    if let Some(key) = usable_key(file, &ids, columns) {
        let (rows, mut encoded) = (facts.rows.get(), Vec::new());
        let is_in_order = facts.is_in_order == 1 && !key.has_floats();
        let needed = match within {
            _ if is_in_order => [0..1, rows - 1..rows],
            None => [0..1, 1..rows],
            Some(within) => {
                bounds = within.each_ref().map(|bound| bound.to_vec());
                [0..0, 0..0]
            }
        };
        for rows in needed {
            each_key(file, key, rows, |row| {
                encoded.clear();
                key.desc.encode_united(row, &mut encoded);
                let (key, [low, high]) = (cut(&encoded), &mut bounds);
                if low.is_empty() || *key < **low {
                    key.clone_into(low);
                }
                if *key > **high {
                    key.clone_into(high);
                }
                Ok(true)
            })?;
        }
    }
    let name = file.path().and_then(|path| path.file_name()?.to_str());
    let name =
        name.ok_or_else(|| file.blame(Error::invalid_input("its name is not UTF-8; rename it")))?;
    Ok(Entry { name: name.into(), facts, ids, bounds: bounds.map(Bytes::from) })
}

/// Writes rows of the table's columns to as many parts as they need. No rows make no part.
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
